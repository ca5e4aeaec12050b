//! Worksheets, from the file to the figures that `fmeca` has.

use serde_json::{Value, json};

use super::files;

/// These fields of each failure that an import gives.
#[track_caller]
fn fields(arguments: &str, names: &str) -> Value {
    let folder = files();
    folder.faultweave(&format!("import {arguments} -o a.weave")).expect(0);
    let sheet = folder.faultweave("fmeca a.weave --format json").expect(0).json();
    let rows = sheet["failures"].as_array().unwrap().iter();
    rows.map(|row| names.split(' ').map(|name| row[name].clone()).collect::<Value>()).collect()
}

#[track_caller]
fn assert_stops(arguments: &str, messages: &[&str]) {
    let ended = files().faultweave(&format!("import {arguments}")).expect(2);
    assert!(ended.out.is_empty() && messages.iter().all(|it| ended.err.contains(it)), "{}", ended.err);
}

#[test]
fn a_formula_that_was_never_calculated_is_no_rate() {
    let messages = ["Sheet1!D2: \"0\" is a formula that may never have been calculated", "--column note=D"];
    assert_stops("xlsxwriter_formula.xlsx", &messages);
    let settled = "xlsxwriter_formula.xlsx --column rate=F --rate-unit hour";
    assert_eq!(fields(settled, "rate"), json!([[6e-6]]));
}

#[test]
fn a_format_that_shows_another_figure_stops() {
    assert_stops("numfmt.xlsx", &["Sheet!D2: \"2.5\" has a format that shows another figure", "--rate-unit"]);
    assert_eq!(fields("numfmt.xlsx --rate-unit million-hours", "rate"), json!([[2.5e-6]]));
}

#[test]
fn a_percentage_is_divided_once() {
    assert_eq!(fields("pct_mixed.xlsx", "ratio"), json!([[0.6], [0.4]]));
}

#[test]
fn a_cost_has_the_scale_of_its_header() {
    assert!(files().faultweave("import kusd.xlsx").expect(0).out.contains("cost: 500000\n"));
}

#[test]
fn a_beta_factor_is_no_loss() {
    assert_eq!(fields("beta_ccf.xlsx", "loss note"), json!([[null, "β (common cause): 0.02"]]));
}

#[test]
fn an_option_says_which_hidden_or_struck_rows_to_keep() {
    let hidden = "Sheet!A3: row 3 is hidden; give --keep-rows 3 or --skip-rows 3";
    assert_stops("hidden.xlsx", &[hidden, "Sheet!A4: row 4 is struck out"]);
    assert_eq!(fields("hidden.xlsx --keep-rows 3 --skip-rows 4", "title"), json!([["a"], ["hidden"]]));
    assert_eq!(fields("hidden.xlsx --skip-rows 3-4", "title"), json!([["a"]]));
}

#[test]
fn a_rate_that_modes_share_does_not_count_twice() {
    assert_stops("merged_rate.xlsx", &["Sheet!D2: \"100\" may be the rate of several", "--shared-rate"]);
    let shared = |how| fields(&format!("merged_rate.xlsx --shared-rate {how}"), "rate ratio");
    assert_eq!(shared("even"), json!([[1e-7, 0.5], [1e-7, 0.5]]));
    assert_eq!(shared("each"), json!([[1e-7, null], [1e-7, null]]));
    assert_eq!(shared("first"), json!([[1e-7, null], [null, null]]));
}

#[test]
fn a_quantity_multiplies_the_rate_and_the_summary_says_so() {
    assert_eq!(fields("quantity.csv", "rate"), json!([[2e-8]]));
    assert_eq!(
        files().faultweave("import quantity.csv").expect(0).err,
        r#"imported 1 failure mode
  header        row 1
  item          column A "Item"
  quantity      column B "Qty", multiplies the rate
  mode          column C "Failure Mode"
  rate          column D "Failure Rate (FIT)", in FIT
  total-rate    column E "Total Failure Rate (FIT)", in FIT, only compared
  severity      column F "Severity"
  taken         row 2
  left          no row
  sum of rates  2e-8/h, or 20 FIT
  totals agree  column E in row 2
"#
    );
}

#[test]
fn each_mode_has_its_share() {
    let expected = json!([[1e-8, 0.8], [1e-8, 0.2], [4e-9, 0.75], [4e-9, 0.25]]);
    assert_eq!(fields("failure_distribution.csv", "rate ratio"), expected);
}

#[test]
fn a_header_of_unknown_words_is_no_mode() {
    assert_eq!(
        fields("blank_then_unknown_header.csv --column mode=C", "title"),
        json!([["Ei virtausta"], ["Vuotaa"]])
    );
}

#[test]
fn an_empty_column_of_modes_is_named() {
    assert_stops("empty_mode_column.csv", &["C1 (\"Failure Mode\") has no failure modes", "--column mode="]);
    assert_eq!(fields("empty_mode_column.csv --column mode=B", "rate"), json!([[5e-10], [1.5e-9]]));
}

#[test]
fn the_worksheet_of_mil_std_1629a_is_read() {
    let names = "severity rate ratio loss";
    assert_eq!(fields("mil1629.xlsx", names), json!([["negligible", 7.2e-6, 0.3, 0.5]]));
    assert_stops(
        "mil_1629_header.csv",
        &["csv: K2: \"100\" is a time in no known unit; give --unit mission=h"],
    );
    assert_eq!(
        fields("mil_1629_header.csv --unit mission=h", names),
        json!([["catastrophic", 7.2e-6, 0.2, 0.5], ["marginal", 7.2e-6, 0.8, 1.0]])
    );
    assert_stops(
        "mil_1629_header.csv --unit mission=min",
        &["L2: \"7.2e-5\" does not agree: its row gives 1.2e-6"],
    );
}
