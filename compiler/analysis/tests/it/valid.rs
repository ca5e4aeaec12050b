//! Specs without errors give a model.

use faultweave_analysis::compile_text;
use faultweave_generator::{Options, spec};

use crate::{analyse_file, valid_specs};

#[test]
fn every_valid_spec_lowers() {
    for path in valid_specs() {
        analyse_file(&path).model().unwrap();
    }
}

#[test]
fn generated_specs_lower() {
    for seed in 0..300 {
        let text = spec(seed, &Options::with_additions());
        if let Err(errors) = compile_text(&text) {
            panic!("{text}\n{errors}");
        }
    }
}
