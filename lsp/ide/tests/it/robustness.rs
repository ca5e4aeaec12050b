//! No question fails, at any place of a spec or of a spec that is cut short.
//!
//! A run asks at a seeded sample of the places. `FAULTWEAVE_STRIDE=1` asks at every one.

use std::fs;
use std::path::{Path, PathBuf};

use faultweave_ide::FileRange;
use faultweave_syntax::{TextRange, TextSize};

use crate::{Fixture, whole};

/// How many bytes lie between the places that are asked about.
pub fn stride(usual: usize) -> usize {
    std::env::var("FAULTWEAVE_STRIDE").map_or(usual, |it| it.parse().unwrap())
}

fn specs_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let inside = |path: PathBuf| if path.is_dir() { specs_under(&path) } else { vec![path] };
    paths.into_iter().flat_map(inside).filter(|it| it.extension().is_some_and(|it| it == "weave")).collect()
}

impl Fixture {
    pub fn ask_at(&self, offset: usize) {
        self.ask(|it, file, _| {
            let (at, all) = (TextSize::new(offset as u32), whole(it, file).range);
            assert!(
                it.completions(file, at)
                    .is_none_or(|it| all.contains_range(it.range) && it.range.contains_inclusive(at))
            );
            assert!(it.hover(file, at).is_none_or(|it| it.range.contains_inclusive(at)));
            it.signature(file, at);
            it.definitions(file, at);
            it.diagnostics_at(FileRange { file, range: TextRange::empty(at) });
            assert_eq!(it.references(file, at).is_empty(), it.renamable(file, at).is_none());
            assert_eq!(it.highlights(file, at).is_empty(), it.renamable(file, at).is_none());
        });
    }

    pub fn ask_about_the_file(&self, offset: usize) {
        self.ask(|it, file, _| {
            assert!(it.highlighting(whole(it, file)).is_sorted_by(|(a, _), (b, _)| a.end() <= b.start()));
            assert!(it.outline(file).iter().all(|it| it.range.contains_range(it.name_range)));
            it.inlay_hints(whole(it, file));
            it.folds(file);
            it.lenses(file);
            it.symbols("e");
            let _ = (it.formatted(file), it.rename(file, TextSize::new(offset as u32), "renamed"));
        });
    }
}

#[test]
fn every_question_has_an_answer() {
    let stride = stride(211);
    let (root, mut dice) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), fastrand::Rng::with_seed(1));
    for path in ["examples", "tests/specs/additions"].into_iter().flat_map(|it| specs_under(&root.join(it))) {
        let text = fs::read_to_string(&path).unwrap();
        let places = (0..=text.len()).filter(|&it| text.is_char_boundary(it));
        let (entire, mut cut) = (Fixture::new(&text), Fixture::new(""));
        for place in places.skip(dice.usize(..stride)).step_by(stride) {
            println!("{}: byte {place}", path.display());
            entire.ask_at(place);
            cut.workspace.edit(&cut.path, text[..place].to_owned());
            cut.ask_about_the_file(place);
            for back in [0, 1, dice.usize(..40), dice.usize(..=place)] {
                cut.ask_at(text.floor_char_boundary(place.saturating_sub(back)));
            }
        }
    }
}
