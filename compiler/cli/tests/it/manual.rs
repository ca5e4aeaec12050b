//! The specs that the reference pages show.

use faultweave_analysis::analyse_text;

fn specs(page: &str) -> Vec<String> {
    let page = page.replace("\r\n", "\n");
    let blocks = page.split("```weave\n").skip(1).filter_map(|rest| rest.split("```").next());
    let specs: Vec<String> = blocks.map(str::to_owned).collect();
    assert!(!specs.is_empty());
    specs
}

#[test]
fn they_have_no_findings_and_are_formatted() {
    let pages = [
        include_str!("../../../../docs/language.md"),
        include_str!("../../../../docs/formatting.md"),
        include_str!("../../../../docs/fault-trees.md"),
    ];
    for text in pages.into_iter().flat_map(specs) {
        let analysis = analyse_text(&text);
        assert!(analysis.diagnostics().is_empty(), "{text}\n{:#?}", analysis.diagnostics());
        assert_eq!(faultweave_syntax::format::format(&faultweave_syntax::parse(&text)).unwrap(), text);
    }
}
