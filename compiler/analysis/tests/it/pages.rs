//! The pages of the diagnostics say what is true.

use std::{env, fs};

use faultweave_analysis::{analyse_text, limits};
use faultweave_diagnostics::{Code, reference};

use crate::repository;

#[test]
fn each_example_gives_its_code_and_no_other_error() {
    // A setting comes from outside the spec.
    for &code in Code::ALL.iter().filter(|&&it| it != Code::BadSetting) {
        let analysis = analyse_text(code.example().unwrap_or_else(|| panic!("{code} has no example")));
        let found: Vec<_> = analysis.diagnostics().iter().map(|it| it.code).collect();
        assert_eq!(found, [code]);
    }
}

#[test]
fn the_page_on_limits_states_them() {
    use limits::*;
    let page = Code::Limit.page().replace(',', "");
    let sizes = [
        MAX_FILE_BYTES >> 20,
        MAX_NESTING,
        MAX_INSTANCES,
        MAX_CELLS,
        MAX_DIMENSIONS,
        MAX_CONSTANT_WORK,
        MAX_PARTS,
    ];
    for limit in sizes.map(|it| it as u64).into_iter().chain([MAX_CHAIN, MAX_DEPTH, MAX_EXPANSION]) {
        assert!(page.contains(&format!("| {limit} ")), "{limit}");
    }
}

#[test]
fn the_reference_is_current() {
    let path = repository("docs/diagnostics.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap().lines().eq(reference().lines());
    assert!(
        is_current,
        "docs/diagnostics.md is stale: run `UPDATE_DOCS=1 cargo test -p faultweave-analysis`"
    );
}
