//! The files of a git repository as they were at one revision.
//!
//! A path is followed a name at a time through the trees of that revision, so its links lead where they led then,
//! and a submodule is at the commit that the revision records.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use faultweave_analysis::FileSystem;
use faultweave_analysis::limits::MAX_FILE_BYTES;

use crate::files::{self, cannot_read, identify};
use crate::{Context, Error, Result};

/// How many links one path may go through, as on Linux.
const MAX_LINKS: usize = 40;

/// Git sets these for a hook. They are true only of its own repository, and in the folder where the hook starts.
const HOOK_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"];

/// Git, as it would run in `folder` outside any hook.
fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder);
    HOOK_VARIABLES.iter().for_each(|name| _ = git.env_remove(name));
    git
}

/// What a command prints; if it fails, its complaint is the error.
fn bytes_of(git: &mut Command) -> io::Result<Vec<u8>> {
    let output = git.output().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(output.stdout)
}

fn text_of(git: &mut Command) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&bytes_of(git)?).trim_end_matches('\n').to_owned())
}

#[derive(Clone)]
struct Repository {
    git_dir: PathBuf,
    /// The top of its working tree.
    root: PathBuf,
}

impl Repository {
    /// The one that holds `folder`, or else the one that the environment names.
    fn around(folder: &Path) -> io::Result<Repository> {
        let ask =
            |git: &mut Command| text_of(git.args(["rev-parse", "--absolute-git-dir", "--show-toplevel"]));
        let reply = ask(&mut git_in(folder)).or_else(|_| ask(Command::new("git").current_dir(folder)))?;
        let (git_dir, root) =
            reply.split_once('\n').ok_or(io::Error::other("git did not name the repository"))?;
        Ok(Repository { git_dir: git_dir.into(), root: identify(Path::new(root)) })
    }

    /// Whether it is `other`, or a submodule of it at any depth.
    fn belongs_to(&self, other: &Repository) -> bool {
        let superproject = |root: &PathBuf| {
            let reply = text_of(git_in(root).args(["rev-parse", "--show-superproject-working-tree"])).ok()?;
            (!reply.is_empty()).then(|| identify(Path::new(&reply)))
        };
        std::iter::successors(Some(self.root.clone()), superproject).any(|root| root == other.root)
    }

    fn git(&self, args: &[&str]) -> Command {
        // A submodule's folder may be gone, and is not needed to read its objects.
        let mut git = git_in(self.root.ancestors().find(|it| it.is_dir()).unwrap_or(&self.root));
        git.arg("--git-dir").arg(&self.git_dir).arg("--work-tree=.").args(args);
        git
    }

    /// `path` as git spells it.
    fn spell(&self, path: &Path) -> String {
        let within = path.strip_prefix(&self.root).unwrap_or(path);
        Vec::from_iter(within.iter().map(OsStr::to_string_lossy)).join("/")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Folder,
    File,
    Link,
}

/// What a path is at the revision.
#[derive(Clone)]
struct Entry {
    kind: Kind,
    object: String,
    /// The repository or submodule that has it, and the commit of that.
    repository: Repository,
    commit: String,
}

impl Entry {
    fn top(repository: Repository, commit: &str) -> Entry {
        Entry { kind: Kind::Folder, object: commit.into(), repository, commit: commit.into() }
    }

    fn content(&self) -> io::Result<Vec<u8>> {
        bytes_of(&mut self.repository.git(&["cat-file", "blob", &self.object]))
    }

    /// What this folder has at `path`.
    fn child(&self, path: &Path) -> io::Result<Option<Entry>> {
        let listing = text_of(&mut self.repository.git(&["ls-tree", "-z", &self.object]))?;
        let mut rows = listing.split('\0').filter_map(|row| row.split_once('\t'));
        let Some((about, _)) = rows.find(|(_, name)| path.file_name() == Some(name.as_ref())) else {
            return Ok(None);
        };
        let (kind, object) = match Vec::from_iter(about.split(' '))[..] {
            [_, "commit", commit] => return self.submodule(path, commit).map(Some),
            [_, "tree", object] => (Kind::Folder, object),
            ["120000", _, object] => (Kind::Link, object),
            [_, _, object] => (Kind::File, object),
            _ => return Ok(None),
        };
        Ok(Some(Entry { kind, object: object.into(), ..self.clone() }))
    }

    /// The top of the submodule that was at `path`, whether or not it is still checked out there.
    fn submodule(&self, path: &Path, commit: &str) -> io::Result<Entry> {
        let (spelled, list) = (self.repository.spell(path), format!("{}:.gitmodules", self.commit));
        let settings = text_of(&mut self.repository.git(&["config", "-z", "--list", "--blob", &list]));
        let suffix = format!(".path\n{spelled}");
        let names = settings.iter().flat_map(|it| it.split('\0'));
        let names = names.filter_map(|it| it.strip_prefix("submodule.")?.strip_suffix(&suffix));
        let kept = names.map(|name| self.repository.git_dir.join("modules").join(name));
        let mut candidates = [path.join(".git")]
            .into_iter()
            .chain(kept)
            .map(|git_dir| Repository { git_dir, root: path.into() });
        match candidates.find(|it| bytes_of(&mut it.git(&["cat-file", "-e", commit])).is_ok()) {
            Some(repository) => Ok(Entry::top(repository, commit)),
            None => Err(io::Error::other(format!(
                "the submodule {spelled} lacks the commit {commit}; check the submodule out, with its history"
            ))),
        }
    }

    /// The file of this commit that git takes to have been moved to `path` in the working tree.
    fn origin_of(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        // An index of our own lets git see the file even if it is not staged.
        let scratch = tempfile::tempdir()?;
        let git = |args: &[&str]| {
            text_of(self.repository.git(args).env("GIT_INDEX_FILE", scratch.path().join("index")))
        };
        let new = format!(":(literal){}", self.repository.spell(path));
        git(&["read-tree", &self.commit])?;
        git(&["add", "--intent-to-add", "--force", "--", &new])?;
        let moves = git(&[
            "diff-index",
            "-z",
            "--name-status",
            "-M30%",
            "--diff-filter=R",
            &self.commit,
            "--",
            &new,
            "*.weave",
        ])?;
        Ok(moves.split('\0').nth(1).map(|old| self.repository.root.join(old)))
    }
}

/// One revision. Its files are asked for by the absolute paths that they have in the working tree.
pub struct Revision {
    name: String,
    top: Entry,
    entries: RefCell<HashMap<PathBuf, Option<Entry>>>,
}

impl Revision {
    /// The revision `name`, and the path that `file` had in it.
    ///
    /// It is a revision of the repository of the working directory, unless the file belongs to another.
    pub fn of_file(file: &Path, name: &str) -> Result<(Revision, PathBuf)> {
        let here = identify(&env::current_dir().map_err(Error::usage)?);
        let (path, ours) = (here.join(file), Repository::around(&here).ok());
        let now = fs::canonicalize(&path).map_err(|it| cannot_read(file, it))?;
        let unknown = |cause| format!("git knows no revision `{name}` for {}: {cause}", file.display());
        let own = Repository::around(now.parent().unwrap_or(&now));
        let revision = match (ours, own) {
            (Some(ours), Ok(own)) if own.belongs_to(&ours) => Revision::new(ours, name),
            // A link may lead out of our repository now, and not have done so then.
            (ours, own) => match ours.and_then(|ours| Revision::new(ours, name).ok()) {
                Some(revision) if revision.has_file(&path).map_err(Error::usage)? => Ok(revision),
                _ => own.and_then(|own| Revision::new(own, name)),
            },
        };
        let revision = revision.map_err(unknown)?;
        for path in [path, now.clone()] {
            if revision.has_file(&path).map_err(Error::usage)? {
                let then = revision.identify(&path);
                return Ok((revision, then));
            }
        }
        let holder = now.ancestors().find_map(|folder| revision.entry(folder).ok()?);
        match holder.and_then(|holder| holder.origin_of(&now).ok()?) {
            Some(old) => Ok((revision, old)),
            None => Err(Error::Usage(format!(
                "there is nothing to compare {} with: `{name}` has no such file, and none that git takes to have been moved there",
                file.display()
            ))),
        }
    }

    fn new(repository: Repository, name: &str) -> io::Result<Revision> {
        let commit = format!("{name}^{{commit}}");
        let commit = text_of(&mut repository.git(&["rev-parse", "--verify", "--end-of-options", &commit]))?;
        Ok(Revision { name: name.into(), top: Entry::top(repository, &commit), entries: RefCell::default() })
    }

    fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.top.repository.root)
    }

    fn has_file(&self, path: &Path) -> io::Result<bool> {
        Ok(self.entry(&self.identify(path))?.is_some_and(|entry| entry.kind == Kind::File))
    }

    /// What is at `path`, which goes through no link.
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        let Some(parent) = path.parent().filter(|parent| self.holds(parent)) else {
            return Ok(self.holds(path).then(|| self.top.clone()));
        };
        if let Some(known) = self.entries.borrow().get(path) {
            return Ok(known.clone());
        }
        let entry = match self.entry(parent)? {
            Some(folder) if folder.kind == Kind::Folder => folder.child(path)?,
            _ => None,
        };
        self.entries.borrow_mut().insert(path.into(), entry.clone());
        Ok(entry)
    }

    /// Where `path` leads, if it is a link.
    fn target(&self, path: &Path) -> Option<PathBuf> {
        if !self.holds(path) {
            return fs::read_link(path).ok();
        }
        let link = self.entry(path).ok()?.filter(|entry| entry.kind == Kind::Link)?;
        Some(String::from_utf8(link.content().ok()?).ok()?.into())
    }

    /// Goes from the place that is `reached` along `path`.
    fn follow(&self, reached: &mut PathBuf, path: &Path, links_left: &mut usize) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = reached.pop(),
                _ => {
                    reached.push(part);
                    if let Some(target) = self.target(reached).filter(|_| *links_left > 0) {
                        *links_left -= 1;
                        reached.pop();
                        self.follow(reached, &target, links_left);
                    }
                }
            }
        }
    }

    /// A file's name for messages: `main:specs/pump.weave`.
    pub fn show(&self, path: &Path) -> String {
        format!("{}:{}", self.name, self.top.repository.spell(&self.identify(path)))
    }
}

impl FileSystem for Revision {
    fn read(&self, path: &Path) -> io::Result<String> {
        // A project above the repository is no part of the change, and has its say on both sides.
        if !self.holds(path) && path.ends_with(faultweave_project::FILE_NAME) {
            return Context::default().read(path);
        }
        let path = self.identify(path);
        if !self.holds(&path) {
            let problem =
                format!("it lies outside the repository, so git cannot tell what it was at `{}`", self.name);
            return Err(io::Error::other(problem));
        }
        let file =
            self.entry(&path)?.filter(|entry| entry.kind == Kind::File).ok_or(io::ErrorKind::NotFound)?;
        files::text_of(&file.content()?[..], MAX_FILE_BYTES)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        let (mut reached, mut links_left) = (PathBuf::new(), MAX_LINKS);
        self.follow(&mut reached, path, &mut links_left);
        reached
    }
}
