//! `import` gives a file's own figures, or stops and says why. The files are in `tests/imports`.

mod models;
mod trees;
mod worksheets;

use crate::folder::Folder;

fn files() -> Folder {
    let folder = Folder::with(&[]);
    folder.copy("tests/imports", ".");
    folder
}
