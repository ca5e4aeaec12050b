//! Tests of the editor features. In a fixture, `//- NAME` starts a file and `$0` is the cursor.

#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    reason = "tests read files, and say where they are"
)]

mod completion;
mod components;
mod findings;
mod reading;
mod refactoring;
mod robustness;
mod systems;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use faultweave_analysis::File;
use faultweave_ide::{FileRange, Snapshot, TextEdit, Workspace};
use faultweave_syntax::{TextRange, TextSize};

/// Files on a disk in memory. The one with the cursor is open, or else the first.
struct Fixture {
    workspace: Workspace,
    disk: Arc<Mutex<BTreeMap<PathBuf, String>>>,
    path: PathBuf,
    offset: TextSize,
}

fn path(name: &str) -> PathBuf {
    Path::new("/").join(name)
}

impl Fixture {
    fn new(text: &str) -> Self {
        let text = if text.starts_with("//- ") { text.to_owned() } else { format!("//- main.weave\n{text}") };
        let files: Vec<_> = text.split("//- ").skip(1).map(|it| it.split_once('\n').unwrap()).collect();
        let &(open, marked) = files.iter().find(|(_, text)| text.contains("$0")).unwrap_or(&files[0]);
        let disk: BTreeMap<_, _> =
            files.iter().map(|(name, text)| (path(name), text.replace("$0", ""))).collect();
        let disk = Arc::new(Mutex::new(disk));
        let shared = disk.clone();
        let read = move |path: &Path| {
            shared.lock().unwrap().get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
        };
        let mut workspace = Workspace::new(Box::new(read));
        for (name, _) in &files {
            workspace.load(&path(name));
        }
        workspace.edit(&path(open), marked.replace("$0", ""));
        Self {
            workspace,
            disk,
            path: path(open),
            offset: TextSize::new(marked.find("$0").unwrap_or(0) as u32),
        }
    }

    fn ask<T>(&self, question: impl FnOnce(&Snapshot, File, TextSize) -> T) -> T {
        let snapshot = self.workspace.snapshot();
        question(&snapshot, snapshot.file(&self.path).unwrap(), self.offset)
    }

    /// Each diagnostic as `FILE 'TEXT': MESSAGE`.
    fn diagnostics(&self) -> Vec<String> {
        let snapshot = self.workspace.snapshot();
        let all = snapshot.all_diagnostics().into_values().flatten();
        all.map(|it| format!("{}: {}", show(&snapshot, it.place), it.message)).collect()
    }

    /// Makes edits in the buffers, and gives the new text of the open file.
    fn apply(&mut self, mut edits: Vec<TextEdit>) -> String {
        edits.sort_by_key(|it| it.place.range.start());
        for TextEdit { place, text: new } in edits.into_iter().rev() {
            let (path, mut text) =
                self.ask(|it, _, _| (it.path(place.file).to_owned(), it.text(place.file).to_string()));
            text.replace_range(std::ops::Range::<usize>::from(place.range), &new);
            self.workspace.edit(&path, text);
        }
        self.workspace.buffer(&self.path).unwrap().to_owned()
    }

    /// Applies the quick fix with this title.
    fn fix(&mut self, title: &str) -> String {
        let all = self.ask(|it, file, _| it.diagnostics_at(whole(it, file)));
        let mut fixes = all.iter().flat_map(|it| &it.fixes);
        self.apply(fixes.find(|it| it.title == title).unwrap_or_else(|| panic!("{all:#?}")).edits.clone())
    }
}

fn show(snapshot: &Snapshot, place: FileRange) -> String {
    let name = snapshot.path(place.file).file_stem().unwrap().display();
    format!("{name} '{}'", &snapshot.text(place.file)[place.range])
}

fn whole(snapshot: &Snapshot, file: File) -> FileRange {
    FileRange { file, range: TextRange::up_to(TextSize::of(&**snapshot.text(file))) }
}
