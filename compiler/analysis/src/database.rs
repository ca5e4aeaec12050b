//! The inputs of the analysis: files, and the systems that they make up.

use std::io;
use std::path::{Component, Path, PathBuf};

use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{Parse, TextRange, parse};
use rustc_hash::{FxHashMap, FxHashSet};
pub use salsa::Database as Db;
use salsa::Setter;

use crate::limits::{MAX_FILE_BYTES, MAX_TOKENS};

/// Where files come from. Any function from a path to its text is one.
pub trait FileSystem {
    /// The text of a file.
    fn read(&self, path: &Path) -> io::Result<String>;

    /// One path for all the ways to name a file.
    fn identify(&self, path: &Path) -> PathBuf {
        normalise(path)
    }
}

impl<F: Fn(&Path) -> io::Result<String>> FileSystem for F {
    fn read(&self, path: &Path) -> io::Result<String> {
        self(path)
    }
}

/// Why a file has no text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It could not be read, for this reason.
    Io(String),
    /// It is longer than [`MAX_FILE_BYTES`].
    TooLarge,
    /// With the files that were read along with it, it passes [`MAX_FILE_BYTES`] or [`MAX_TOKENS`].
    OneTooMany,
}

/// A source file. Any number of systems may share it.
#[salsa::input(debug)]
pub struct File {
    /// What [`FileSystem::identify`] calls it.
    pub path: PathBuf,
    /// The path that messages show: the one by which it was first reached.
    pub name: PathBuf,
    /// Its text and tree, which are empty if it is unreadable.
    pub parse: Parse,
    /// Why it has no text, if it has none.
    pub unreadable: Option<Unreadable>,
    /// The files that it imports, each with the place of its `import`.
    pub imports: Vec<(TextRange, File)>,
}

/// An entry file with all that it imports.
#[salsa::input(debug)]
pub struct System {
    /// The entry file.
    #[returns(copy)]
    pub entry: File,
    /// The constants to override, each with the text of its new value. The last for a name counts.
    pub settings: Vec<(String, String)>,
}

/// Holds files and all that has been worked out about them. A clone is a snapshot for another thread.
#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: FxHashMap<PathBuf, File>,
}

#[salsa::db]
impl salsa::Database for Database {}

impl Database {
    /// A database that reports what it does, for tests of what an edit reruns.
    pub fn observed(observer: impl Fn(salsa::Event) + Send + Sync + 'static) -> Self {
        Self { storage: salsa::Storage::new(Some(Box::new(observer))), files: FxHashMap::default() }
    }

    /// The file that [`FileSystem::identify`] calls `path`, if it has been opened or imported.
    pub fn file(&self, path: &Path) -> Option<File> {
        self.files.get(path).copied()
    }

    /// The file at `path`. It and its imports are read, unless they are known already.
    pub fn open(&mut self, path: &Path, files: &dyn FileSystem) -> File {
        let mut unread = Vec::new();
        let file = self.enter(files.identify(path), path.to_owned(), &mut unread);
        self.read_all(unread, files);
        file
    }

    /// Gives a file a new text, or says that it is gone. Files that it newly imports are read.
    pub fn update(&mut self, file: File, text: io::Result<&str>, files: &dyn FileSystem) {
        if text.as_ref().is_ok_and(|it| *it == &**file.parse(self).text() && file.unreadable(self).is_none())
        {
            return;
        }
        let mut unread = Vec::new();
        self.store(file, text.map_err(|error| describe(&error)), files, &mut unread);
        self.read_all(unread, files);
    }

    fn enter(&mut self, path: PathBuf, name: PathBuf, unread: &mut Vec<File>) -> File {
        self.file(&path).unwrap_or_else(|| {
            let file = File::new(self, path.clone(), name, parse(""), None, Vec::new());
            self.files.insert(path, file);
            unread.push(file);
            file
        })
    }

    fn read_all(&mut self, mut unread: Vec<File>, files: &dyn FileSystem) {
        let (mut bytes, mut tokens) = (0, 0);
        let is_over = |bytes, tokens| bytes > MAX_FILE_BYTES || tokens > MAX_TOKENS;
        while let Some(file) = unread.pop() {
            if is_over(bytes, tokens) {
                file.set_unreadable(self).to(Some(Unreadable::OneTooMany));
                continue;
            }
            let text = files.read(file.path(self));
            // Editors do not count a byte-order mark as a column.
            let text = text.as_ref().map(|text| text.trim_start_matches('\u{feff}')).map_err(describe);
            self.store(file, text, files, &mut unread);
            bytes += file.parse(self).text().len();
            tokens += file.parse(self).token_count();
            if is_over(bytes, tokens) {
                self.store(file, Err(Unreadable::OneTooMany), files, &mut unread);
            }
        }
    }

    fn store(
        &mut self,
        file: File,
        text: Result<&str, Unreadable>,
        files: &dyn FileSystem,
        unread: &mut Vec<File>,
    ) {
        let text =
            text.and_then(|it| if it.len() > MAX_FILE_BYTES { Err(Unreadable::TooLarge) } else { Ok(it) });
        let parse = file.parse(self).reparse(text.clone().unwrap_or_default());
        let mut imports = Vec::new();
        for import in parse.file().children::<ast::Import>() {
            let Some(relative) = import.title() else { continue };
            let path = files.identify(&file.path(self).with_file_name("").join(&relative));
            let name = normalise(&file.name(self).with_file_name("").join(&relative));
            imports.push((import.range(), self.enter(path, name, unread)));
        }
        file.set_parse(self).to(parse);
        file.set_unreadable(self).to(text.err());
        file.set_imports(self).to(imports);
    }
}

fn describe(error: &io::Error) -> Unreadable {
    match error.kind() {
        io::ErrorKind::FileTooLarge => Unreadable::TooLarge,
        io::ErrorKind::NotFound => Unreadable::Io("there is no such file".into()),
        _ => Unreadable::Io(error.to_string()),
    }
}

/// `path` without its `.`, and with each `..` taking back the folder before it.
fn normalise(path: &Path) -> PathBuf {
    let mut out = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if out.file_name().is_some() => drop(out.pop()),
            _ => out.push(part),
        }
    }
    out
}

/// The files of a system, depth first: each after its imports, and the entry file last.
#[salsa::tracked(returns(deref))]
pub fn files(db: &dyn Db, system: System) -> Vec<File> {
    let entry = system.entry(db);
    let (mut order, mut begun) = (Vec::new(), FxHashSet::from_iter([entry]));
    let mut stack = vec![(entry, entry.imports(db).iter())];
    while let Some((file, imports)) = stack.last_mut() {
        match imports.find(|(_, import)| begun.insert(*import)) {
            Some(&(_, import)) => stack.push((import, import.imports(db).iter())),
            None => {
                order.push(*file);
                stack.pop();
            }
        }
    }
    order
}
