//! Runs the manual: each command, spec and sample of JSON on each page, and follows each link.
//!
//! A page gets a scratch folder with copies of what it may name, and its blocks are taken in order.
//!
//! | block | test |
//! | --- | --- |
//! | `sh` | each line ends with status 0, or as a comment `exits with N` says |
//! | `console` | each `$ command` prints what follows it; a line `...` stands for any lines |
//! | `weave` | it has no diagnostics, and is formatted |
//! | `json schema=NAME` | it, or each of its lines, fits that schema |
//!
//! After its language, a block may say `file=NAME` to be added to that file, `needs=A,B` for the programs without
//! which the rest of its page is skipped, and `by=SCRIPT` if it builds or installs, and that script runs it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use rayon::prelude::*;

use crate::folder::{Folder, has, repository};
use crate::formats::assert_fits;

/// Stands in for Slurm, and runs the jobs at once.
const SBATCH: &str = r#"#!/bin/sh
last=1
for word; do case $word in --array=1-*) last=${word#*1-} ;; esac; done
for task in $(seq "$last"); do SLURM_ARRAY_TASK_ID=$task sh -c "$word" >&2 || exit; done
echo 7
"#;

struct Page {
    /// From the root of the repository.
    path: PathBuf,
    blocks: Vec<Block>,
    links: Vec<String>,
    anchors: Vec<String>,
}

struct Block {
    /// The words after the opening fence.
    info: String,
    text: String,
}

impl Block {
    fn language(&self) -> &str {
        self.info.split(' ').next().unwrap()
    }

    fn option(&self, key: &str) -> Option<&str> {
        self.info.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }
}

impl Page {
    fn all() -> Vec<Page> {
        let root = repository("");
        let files = ignore::Walk::new(&root).map(|it| it.unwrap().into_path());
        let pages = files.filter(|it| it.extension().is_some_and(|ending| ending == "md"));
        // The pages of the diagnostics show mistakes, and the compiler's own tests see that each gives its code.
        let pages = pages.map(|it| it.strip_prefix(&root).unwrap().to_owned());
        pages.filter(|it| !it.starts_with("compiler")).map(Page::read).collect()
    }

    fn read(path: PathBuf) -> Page {
        let source = fs::read_to_string(repository("").join(&path)).unwrap();
        let mut page = Page { path, blocks: Vec::new(), links: Vec::new(), anchors: Vec::new() };
        let (mut info, mut text) = (String::new(), String::new());
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => {
                    (info, text) = (words.into_string(), String::new())
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { info: info.clone(), text: text.clone() })
                }
                Event::End(TagEnd::Heading(_)) => {
                    let kept =
                        text.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                    page.anchors.push(kept.replace(' ', "-"));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string())
                }
                _ => {}
            }
        }
        page
    }

    fn run(&self) {
        let mut reader =
            Reader { page: &self.path, folder: Folder::with(&[("bin/sbatch", SBATCH)]), here: ".".into() };
        fs::set_permissions(reader.folder.path("bin/sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
        ["examples", "editors", "grammar"].iter().for_each(|it| reader.folder.copy(it, it));
        if self.path.starts_with("examples") {
            reader.here = self.path.parent().unwrap().display().to_string();
        }
        for block in &self.blocks {
            if block.option("needs").is_some_and(|tools| !tools.split(',').all(has)) {
                return;
            }
            reader.take(block);
        }
    }
}

/// Someone who follows a page.
struct Reader<'a> {
    page: &'a Path,
    folder: Folder,
    /// The working directory.
    here: String,
}

impl Reader<'_> {
    fn take(&mut self, block: &Block) {
        let (page, mut text) = (self.page.display(), block.text.clone());
        if let Some(name) = block.option("file") {
            let path = self.folder.path(&self.here).join(name);
            text = fs::read_to_string(&path).map(|earlier| earlier + "\n").unwrap_or_default() + &text;
            fs::write(path, &text).unwrap();
        }
        match (block.language(), block.option("by"), block.option("schema")) {
            ("sh", Some(script), _) => {
                let script = fs::read_to_string(repository(script)).unwrap();
                let commands = text.lines().map(|line| line.split(" #").next().unwrap().trim());
                commands.for_each(|it| assert!(script.contains(it), "{page}: no script runs `{it}`"));
            }
            ("sh", ..) => {
                let checked = |line: &str| {
                    let stated = line.split_once("exits with ").map_or("0", |(_, rest)| &rest[..1]);
                    format!("{line}\n[ $? = {stated} ] || exit 1\n")
                };
                let (status, printed) =
                    self.obey(&String::from_iter(text.replace("\\\n", "").lines().map(checked)));
                assert_eq!(status, 0, "{page}\n{text}\n{printed}");
            }
            ("console", ..) => {
                for dialogue in format!("\n{text}").split("\n$ ").skip(1) {
                    let (line, shown) = dialogue.split_once('\n').unwrap_or((dialogue, ""));
                    let (status, printed) = self.obey(line);
                    assert!(status < 2 && shows(shown, &printed), "{page}: {line}\n{printed}");
                }
            }
            ("weave", ..) if !self.page.ends_with("diagnostics.md") => {
                let analysis = faultweave_analysis::analyse_text(&text);
                assert!(analysis.diagnostics().is_empty(), "{page}\n{text}\n{:#?}", analysis.diagnostics());
                assert_eq!(
                    faultweave_syntax::format::format(&faultweave_syntax::parse(&text)).unwrap(),
                    text
                );
            }
            ("json", _, schema) => {
                for json in serde_json::Deserializer::from_str(&text).into_iter() {
                    let json = json.unwrap_or_else(|error| panic!("{page}: {error}\n{text}"));
                    schema.inspect(|name| assert_fits(name, &json));
                }
            }
            _ => {}
        }
    }

    /// The exit status of some lines, and all that they print.
    fn obey(&mut self, lines: &str) -> (i32, String) {
        assert!(
            !["cargo ", "npm ", "pip "].iter().any(|it| lines.contains(it)),
            "{lines}\nneeds `by=SCRIPT`"
        );
        let script = format!("exec 2>&1; cd '{}'; trap 'pwd > ~/.here' EXIT; {lines}", self.here);
        let ended = self.folder.script(&script);
        self.here = self.folder.read(".here").trim_end().into();
        (ended.status, ended.out)
    }
}

/// Whether `printed` is `shown`, with any lines in place of each `...`.
fn shows(shown: &str, printed: &str) -> bool {
    let (shown, printed) = (format!("^\n{}\n$", shown.trim_end()), format!("^\n{}\n$", printed.trim_end()));
    shown.split("\n...").try_fold(&printed[..], |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

#[test]
fn every_block_does_what_its_page_says() {
    let pages = Page::all();
    assert!(pages.len() > 20);
    pages.par_iter().with_max_len(1).for_each(Page::run);
}

#[test]
fn every_link_leads_somewhere() {
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            assert!(repository("").join(&target).exists(), "{}: {link}", page.path.display());
            let has_anchor = || Page::read(target).anchors.iter().any(|it| it == anchor);
            assert!(anchor.is_empty() || has_anchor(), "{}: {link}", page.path.display());
        }
    }
}

#[test]
fn the_page_of_the_command_line_lists_every_command() {
    let page = fs::read_to_string(repository("docs/command-line.md")).unwrap();
    for command in crate::folder::commands() {
        assert!(page.contains(&format!("\n| `{command}")), "{command}");
    }
}
