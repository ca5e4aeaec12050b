//! The specs that are written out in the repository.

use std::fs;
use std::path::{Path, PathBuf};

/// Every `.weave` file of the repository with its text, in the order of their paths.
///
/// Folders named `mistakes` are left out, since what is in them need not even parse.
pub fn project_specs() -> Vec<(PathBuf, String)> {
    let root =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two folders down");
    let mut specs = Vec::new();
    collect(root, &mut specs);
    specs.sort();
    assert!(!specs.is_empty(), "there are no specs under {}", root.display());
    specs
}

fn collect(folder: &Path, specs: &mut Vec<(PathBuf, String)>) {
    for entry in fs::read_dir(folder).expect("the repository can be read").flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') || ["target", "node_modules", "mistakes"].contains(&name.as_str()) {
            continue;
        }
        if path.is_dir() {
            collect(&path, specs);
        } else if name.ends_with(".weave") {
            let text = fs::read_to_string(&path).expect("a spec is UTF-8");
            specs.push((path, text));
        }
    }
}
