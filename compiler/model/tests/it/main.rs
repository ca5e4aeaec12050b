//! Tests of the model's own parts. `tests/conformance` compares the interpreter with an independent one.

mod judge;
mod steps;

use faultweave_analysis::compile_text;

#[test]
fn a_hash_follows_what_a_spec_says_and_not_how_it_is_laid_out() {
    let text = "tick 1s  const N = 2s  machine M { initial state A { after N -> B }  final state B }";
    let hash = |text: &str| compile_text(text).unwrap().hash();
    assert_eq!(hash(text), hash(&format!("// A remark.\n{}", text.replace("  ", "\r\n\t"))));
    assert_ne!(hash(text), hash(&text.replace("2s", "3s")));
    assert_ne!(hash(text), hash(&text.replace('B', "C")));
}
