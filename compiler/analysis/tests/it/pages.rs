//! The pages of the diagnostics say what is true.

use std::{env, fs};

use faultweave_analysis::analyse_text;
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
