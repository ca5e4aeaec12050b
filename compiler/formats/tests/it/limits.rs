//! Past a limit a file is refused, with the place and the limit. These run on a test's small stack.

use std::io::{Cursor, Write};

use faultweave_formats::limits::*;
use faultweave_formats::worksheet::{Options, from_csv, from_xlsx};
use faultweave_formats::{galileo, graphwalker};
use rust_xlsxwriter::{Format, Workbook, Worksheet};
use zip::write::SimpleFileOptions;

use crate::{assert_refused, dot, open_psa};

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn text_is_bounded() {
    assert_refused(dot(&vec![b' '; MAX_BYTES + 1]), "larger than 32 MiB");
    assert_refused(
        galileo::read(&vec![b';'; MAX_ELEMENTS + 1]),
        "line 1: this passes the limit of 2000000 words",
    );
}

#[test]
fn digraphs_are_bounded() {
    let nested =
        |depth| format!("digraph {{ {} a -> a [label=\"x/y\"] {} }}", "{".repeat(depth), "}".repeat(depth));
    assert!(dot(nested(MAX_NESTING).as_bytes()).is_ok());
    assert_refused(dot(nested(MAX_NESTING + 1).as_bytes()), "line 1: this is nested more than 200 deep");
    let nodes = numbered(MAX_TRANSITIONS.isqrt() + 1, |it| format!("s{it} "));
    assert_refused(dot(format!("digraph {{ {{{nodes}}} -> {{{nodes}}} }}").as_bytes()), "80000 edges");
    let nodes = numbered(MAX_TRANSITIONS + 1, |it| format!("s{it} "));
    assert_refused(dot(format!("digraph {{ {nodes} }}").as_bytes()), "80000 nodes");
}

#[test]
fn graphwalker_is_bounded() {
    let import = |json: String| graphwalker::from_json(&[("a".into(), json.into())], None);
    let vertex = |fields: String| {
        import(format!(r#"{{"models": [{{"startElementId": "v", "vertices": [{{"id": "v", {fields}}}]}}]}}"#))
    };
    let action = |script: String| vertex(format!(r#""actions": ["{script}"]"#));
    assert_refused(import("[".repeat(MAX_ELEMENTS + 1)), "2000000 values");
    assert_refused(
        vertex(format!(r#""properties": {}"#, "[".repeat(10_000))),
        "recursion limit exceeded at line 1",
    );
    assert_refused(
        action(numbered(MAX_VARIABLES + 1, |it| format!("v{it} = 0;"))),
        "v1000: this passes the limit",
    );
    let negations = |count| action(format!("x = {}true", "!".repeat(count)));
    assert!(negations(MAX_SCRIPT_TOKENS - 1).unwrap().warnings.is_empty());
    assert!(negations(MAX_SCRIPT_TOKENS).unwrap().warnings[0].contains("is marked TODO"));
}

#[test]
fn open_psa_is_bounded() {
    let model = |inside: &str| format!("<opsa-mef>{inside}</opsa-mef>");
    let include = |file| format!(r#"<include xmlns="http://www.w3.org/2001/XInclude" href="{file}"/>"#);
    let formula = |depth| {
        let (open, close) = ("<not>".repeat(depth - 2), "</not>".repeat(depth - 2));
        open_psa(|_| {
            model(&format!(r#"<define-gate name="g">{open}<constant value="1"/>{close}</define-gate>"#))
        })
    };
    assert_eq!(formula(MAX_XML_DEPTH).unwrap().forest.tops.len(), 1);
    assert_refused(formula(MAX_XML_DEPTH + 1), "0:1: this is nested more than 200000 deep");
    assert_refused(open_psa(|_| model(&"<a/>".repeat(MAX_ELEMENTS))), "2000000 elements");
    assert_refused(open_psa(|it| model(&include(it + 1))), "included more than 200 deep");
    let twice = |it| model(&include(it + 1).repeat(if it < 30 { 2 } else { 0 }));
    assert_refused(open_psa(twice), "10000 files");
    assert_refused(open_psa(|_| format!("\n<!DOCTYPE a [<!ENTITY e \"x\">]>{}", model(""))), "0:2: entities");

    let negated =
        |inner| format!("{}{inner}{}", "<neg>".repeat(MAX_XML_DEPTH / 2), "</neg>".repeat(MAX_XML_DEPTH / 2));
    let (outer, inner) = (negated(r#"<parameter name="p"/>"#), negated(r#"<int value="0"/>"#));
    let chain = format!(
        r#"<define-basic-event name="e">{outer}</define-basic-event><define-parameter name="p">{inner}</define-parameter>"#
    );
    assert_refused(open_psa(|_| model(&chain)), "200000 deep, counting through parameters");

    let members = numbered(17, |it| format!(r#"<basic-event name="e{it}"/>"#));
    let half = r#"<float value="0.5"/>"#;
    let factors = format!("<factor>{half}</factor>").repeat(17);
    let group = format!(
        r#"<define-CCF-group name="G" model="alpha-factor"><members>{members}</members>
        <distribution>{half}</distribution><factors>{factors}</factors></define-CCF-group>"#
    );
    assert_refused(open_psa(|_| model(&group)), "100000 common-cause events");
}

#[test]
fn sheets_are_bounded() {
    let import = |fill: &dyn Fn(&mut Worksheet)| {
        let mut book = Workbook::new();
        fill(book.add_worksheet().write_column(0, 0, ["Failure mode", "Leaks"]).unwrap());
        from_xlsx(&book.save_to_buffer().unwrap(), &Options::default())
    };
    assert_refused(
        import(&|it| _ = it.write(0, 16_383, "x")),
        "Sheet1!XFD1: this passes the limit of 1024 columns",
    );
    assert_refused(
        import(&|it| _ = it.write(999_999, 9, "x")),
        "Sheet1!J1000000: this passes the limit of 4000000 cells",
    );
    let far_formulas = |it: &mut Worksheet| {
        it.set_formula_result_default("").write_formula(0, 1, "1").unwrap();
        it.write_formula(1_000_000, 16_000, "1").unwrap();
    };
    assert_eq!(import(&far_formulas).unwrap().summary.lines().next(), Some("1 failure mode"));
    let repeated =
        |it: &mut Worksheet| _ = it.merge_range(2, 0, 1200, 0, &"x".repeat(32_000), &Format::new());
    assert_refused(import(&|it| (repeated(it), _ = it.write(1200, 1, "x")).0), "32 MiB of text");
    let long = format!("Failure mode\n{}", "x\n".repeat(MAX_MODES + 1));
    assert_refused(from_csv(long.as_bytes(), &Options::default()), "row 50002: this passes the limit");
    let wide = format!("Failure mode{}x", ",".repeat(MAX_COLUMNS));
    assert_refused(from_csv(wide.as_bytes(), &Options::default()), "1024 columns");
    let tall = format!("Failure mode{}x", "\n".repeat(MAX_ROWS));
    assert_refused(from_csv(tall.as_bytes(), &Options::default()), "A1048577: this passes the limit");
}

#[test]
fn a_workbook_is_bounded_once_unzipped() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("0", SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![0; 1 << 20]).unwrap();
    let mut one = zip.finish_into_readable().unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in 0..=MAX_UNZIPPED_BYTES >> 20 {
        zip.raw_copy_file_rename(one.by_index(0).unwrap(), name.to_string()).unwrap();
    }
    assert_refused(from_xlsx(zip.finish().unwrap().get_ref(), &Options::default()), "128 MiB once unzipped");
}
