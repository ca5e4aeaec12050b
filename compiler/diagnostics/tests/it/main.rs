//! Places and wording. The tests of `analysis` see that the page of each code gives that code.

use faultweave_diagnostics::Source;
use faultweave_diagnostics::wording::{listed, near_miss};

#[test]
fn a_column_counts_characters_after_any_kind_of_line_break() {
    for text in ["a\nTür x", "a\r\nTür x", "a\rTür x"] {
        let position = Source::new("a.weave", text).position(text.find('x').unwrap());
        assert_eq!((position.line, position.column), (2, 5), "{text:?}");
    }
}

#[test]
fn only_a_name_that_is_near_is_suggested() {
    let suggested = |written| near_miss(written, ["open", "close", "clove"]);
    assert_eq!(
        ["clse", "OPEN", "clone", "shut", "open"].map(suggested),
        [Some("close"), Some("open"), Some("close"), None, None]
    );
}

#[test]
fn a_long_list_is_cut_short() {
    assert_eq!(listed(["a"], "or"), "`a`");
    assert_eq!(listed(["a", "b", "c"], "or"), "`a`, `b` or `c`");
    assert!(listed((0..99).map(|it| it.to_string()), "and").ends_with("`14`, `15` and more"));
}
