//! Worksheets: no figure is read as another.

use faultweave_formats::worksheet::{Field, Options, RateUnit, Sharing, Unit, from_csv, from_xlsx};
use faultweave_formats::{Error, Imported};
use rust_xlsxwriter::{Format, Formula, Workbook};

use crate::{assert_refused, utf16};

fn import(csv: &str) -> Result<Imported, Error> {
    from_csv(csv.as_bytes(), &Options::default())
}

/// The rate per hour that a cell under a header gives.
fn rate(header: &str, cell: &str) -> Option<f64> {
    let spec = import(&format!("Failure mode,\"{header}\"\nLeaks,{cell}\n")).ok()?.text;
    Some(spec.split_once("rate: ").unwrap().1.split_once("/h").unwrap().0.parse().unwrap())
}

#[test]
fn a_header_gives_the_unit_of_its_rates() {
    let million =
        ["per 10^6 hours", "1/10⁶ h", "x10-6/h", "E-06/h", "1e-6/h", "per 1,000,000 h", "FPMH", "1/Mh"];
    let others = [
        ("1/h", 2.0),
        ("h⁻¹", 2.0),
        ("1/1000h", 2e-3),
        ("FIT, per 10^9 h", 2e-9),
        ("per year", 2.0 / 8760.0),
    ];
    for (unit, expected) in million.map(|it| (it, 2e-6)).into_iter().chain(others) {
        assert_eq!(rate(&format!("Failure rate ({unit})"), "2"), Some(expected), "{unit}");
    }
    for unit in ["per 10 million hours", "per hundred hours", "1000 FIT", "per 6 h", "10E-6/h", "MTBF hours"]
    {
        assert_eq!(rate(&format!("Failure rate ({unit})"), "2"), None, "{unit}");
    }
    assert_eq!(RateUnit::within("million-hours"), Some(RateUnit::Hours(6)));
}

#[test]
fn a_cell_has_one_number_and_at_most_a_unit() {
    for cell in ["2e-6/h", "2 x 10^-6 /h", "2×10⁻⁶ h⁻¹", "2E−6/h", "2000 FIT", "2 failures per million hours"]
    {
        assert_eq!(rate("Failure rate", cell), Some(2e-6), "{cell}");
    }
    for cell in ["10^-6/h", "10⁻⁶/h", "5-10 FIT", "1.2 x 10^3 FIT", "5000 h", "2 FIT or more", "0.000002"]
    {
        assert_eq!(rate("Failure rate", cell), None, "{cell}");
    }
}

#[test]
fn what_could_be_another_figure_is_refused() {
    assert_refused(import("Failure mode,FIT\nLeaks,1,5\n"), "C2: \"5\" lies beyond the header");
    assert_refused(
        import("Failure mode,Severity,Severity\nLeaks,marginal,critical\n"),
        "could both be the severity",
    );
    assert_refused(
        import("Failure mode,Effect,Loss amount\nLeaks,Wet,1\n,Fire,9\n"),
        "C3: \"9\" is a second cost",
    );
}

#[test]
fn a_time_of_day_is_no_number_of_hours() {
    let import = |format: &str| {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, ["Failure mode", "Mission time (h)"]).unwrap();
        sheet.write(1, 0, "Leaks").unwrap();
        sheet.write_number_with_format(1, 1, 0.5, &Format::new().set_num_format(format)).unwrap();
        from_xlsx(&book.save_to_buffer().unwrap(), &Options::default())
    };
    assert_refused(import("hh:mm"), "Sheet1!B2");
    assert!(import("[h]:mm").unwrap().text.contains("mission 12h"));
}

#[test]
fn the_way_a_sheet_is_saved_changes_nothing() {
    let csv = "Mode de défaillance,Ratio\nFuite é,0.5\n";
    let saved = [
        utf16(&csv.replace(',', "\t").replace('\n', "\r\n")),
        csv.replace('é', "e\u{301}").into(),
        (csv.replace(',', ";").replace('.', ",").replace('\n', "\r") + "\r;\r").into(),
    ];
    for bytes in saved {
        assert_eq!(from_csv(&bytes, &Options::default()).unwrap().text, import(csv).unwrap().text);
    }
}

/// The sum of the rates that the summary gives, in FIT.
#[track_caller]
fn fit(imported: Result<Imported, Error>) -> f64 {
    let summary = imported.unwrap().summary;
    summary.split_once("/h, or ").unwrap().1.split_once(" FIT").unwrap().0.parse().unwrap()
}

const FMEDA: &str =
    "Component|Qty|Failure rate (FIT)|Failure mode|Distribution (%)|Mode failure rate (FIT)|DC|λDU
R1|2|10.5|Open|80|16.8|99%|0.17
|||Short|20|4.2|0%|4.2
C1|1|4|Short|75|3|90%|0.3
|||Open|25|1|0%|1
Total|3|14.5|||25||5.67
SPFM||77%|||||
";

#[test]
fn an_fmeda_is_read_however_it_is_saved() {
    for (separator, mark) in [(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", ".")] {
        for (title, end) in [("", "\n"), ("Lamp driver\n\n", "\r\n"), ("Project:|Lamp|Rev|2\n", "\r")] {
            let csv = format!("{title}{FMEDA}").replace('.', mark).replace('|', separator).replace('\n', end);
            assert_eq!(fit(import(&csv)), 25.0, "{csv}");
        }
    }
}

#[test]
fn the_products_and_sums_of_a_sheet_are_compared() {
    assert_refused(
        import(&FMEDA.replace("|25||", "|26||")),
        "F6: \"26\" does not agree: the rows add up to 25",
    );
    assert_refused(import(&FMEDA.replace("R1|2", "R1|3")), "F2: \"16.8\" does not agree: its row gives 25.2");
    let parts =
        "Item,Failure mode,FIT\nA,Open,1\n,Short,2\nSubtotal A,,3\nB,Open,5\nSubtotal B,,5\n,Total,8\n";
    assert_eq!(fit(import(parts)), 8.0);
    assert_refused(import(&parts.replace("A,,3", "A,,4")), "--skip-rows 4");
    assert_refused(import("Item,Failure mode,FIT\nA,Open,1\nB,Open,2\nTotal,,2\n"), "add up to 3");
    assert_refused(import("Total failure rate (FIT),9\nItem,Failure mode,FIT\nA,Open,1\n"), "B1: \"9\"");
}

#[test]
fn rates_are_read_in_the_usual_layouts() {
    for (csv, expected) in [
        ("Item,Failure mode,FIT,Ratio\nA,,10,\n,Open,,0.5\n,Short,,0.5", 10.0),
        ("Item,Failure mode,FIT,Ratio\nA,Open,10,0.5\nA,Short,,0.5", 10.0),
        ("Item,Qty,Failure mode,Total FIT,Ratio\nA,10,Open,20,0.5\n,,Short,,0.5", 20.0),
        ("Item,Failure mode,Ratio,Mode failure rate (FIT)\nA,Open,80%,8\n,Short,20%,2", 10.0),
        ("Item,FIT,Failure mode,Failure mode %,FIT\nA,10,Open,80,8\n,,Short,20,2", 10.0),
        ("Ref,FIT,Failure mode,Share\nR1,10,Open,0.8\n,,Short,0.2\nR2,5,Open,1", 15.0),
        ("Item,Failure mode,Failure rate (/h)\n,,x 10^-6\nA,Open,8", 8000.0),
        ("Item,Failure mode,Effect,FIT,Ratio,Loss\nA,Open,Dark,8,1,0.9\n,,Fire,,,0.1", 8.0),
        ("Item,Part number,Failure mode,Effect,Occurrence,FIT\nA,4711,Total loss,Dark,3,8", 8.0),
    ] {
        assert_eq!(fit(import(csv)), expected, "{csv}");
    }
}

#[test]
fn what_can_change_a_rate_is_not_passed_over() {
    for (csv, message) in [
        ("Item,Määrä,Failure mode,FIT\nA,4,Open,8", "--column quantity=B"),
        ("Item,Failure mode,FIT,N\nA,Open,8,4", "--column quantity=D"),
        ("Item,Failure mode,FIT,Frequency\nA,Open,8,40%", "--column ratio=D"),
        ("Item,Failure mode,FIT,Temperature factor\nA,Open,8,2", "D1"),
        ("Item,Failure mode,FIT,Cause share\nA,Open,8,0.4", "D1"),
        (",x 10^-6\nFailure mode,Failure rate (/h)\nOpen,8", "--rate-unit"),
        ("Failure mode,FIT,Ratio,Mode failure rate (FIT)\nOpen,8,0.5,8", "its row gives 4"),
        ("Item,Failure mode,FIT,β\nA,Open,8,0.1", "D1"),
        ("Item,Failure mode,MTBF (h)\nA,Open,80000", "no column is known to hold the rates"),
        ("Item,Failure mode,FIT,Unit\nA,Open,8,FIT\nB,Open,1,1/h", "gives other units"),
        ("Item,Failure mode,FIT,Basis\nA,Open,8,FIT\nB,Open,1,per demand", "gives other units"),
        ("Item,Failure mode,FIT,Basis\nA,Open,8,datasheet\nB,Open,1,per year", "gives other units"),
        ("All failure rates x 10^-6\nFailure mode,Failure rate (/h)\nOpen,8", "--rate-unit"),
        ("Item,Failure mode,FIT\nA,Open,100\n,Short,", "--shared-rate"),
        ("Item,Failure mode,FIT,Ratio\nA,Open,10,0.6\nA,Short,10,", "--shared-rate"),
        ("Item,Failure mode,Ratio,FIT\nA,Open,80%,8\n,Short,20%,2", "--column mode-rate=D"),
        ("Item,Failure mode,FIT,Ratio (%)\nA,Open,1,0.6\n,Short,,40", "a fraction among percentages"),
        ("ID,FIT,Failure mode,Share\n1,10,Open,0.8\n2,,Short,0.2", "B3: the empty cell"),
        ("Item,Qty,Failure mode,FIT\nA,2,Open,1\nB,,Open,2", "B3: the empty cell is no quantity"),
        ("Item,Failure mode,FIT\nA,Open,1\nB,,7", "C3: \"7\" stands in a row with no failure mode"),
        ("Item,Failure mode,Effect,FIT\nA,Open,x,1\nB,Open,y,2\nBoard,All,,3", "row 4 may be a total"),
        ("Failure mode,FIT\nOpen,8\nFailure mode,Failure rate (/h)\nOpen,1", "--header-row 3"),
        ("Failure mode,FIT\nOpen,8\nFailure mode,FIT,Effect\nOpen,1,x", "each begin a table"),
    ] {
        assert_refused(import(csv), message);
    }
}

#[test]
fn one_message_lists_all_that_is_open() {
    let csv = "Failure mode,Failure rate,Ratio,Operating time,Cost of failure (€)\nOpen,8,60,10,5\n";
    for option in ["4 things", "--rate-unit", "--unit ratio=percent", "--unit mission=h", "--unit cost=N"] {
        assert_refused(import(csv), option);
    }
    let units =
        [(Field::Rate, "fit"), (Field::Ratio, "percent"), (Field::Mission, "min"), (Field::Cost, "1.1")];
    let units = units.map(|(field, unit)| (field, Unit::given(field, unit).unwrap())).into();
    let spec = from_csv(csv.as_bytes(), &Options { units, ..Options::default() }).unwrap().text;
    assert!(
        ["mission 10min", "rate: 8e-9/h", "ratio: 0.6", "cost: 5.5"].iter().all(|it| spec.contains(it)),
        "{spec}"
    );
}

#[test]
fn a_format_may_round_or_name_a_unit_but_not_scale() {
    let import = |format: &str| {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, ["Failure mode", "Failure rate (FIT)"]).unwrap();
        sheet.write(1, 0, "Leaks").unwrap();
        sheet.write_number_with_format(1, 1, 1234.56, &Format::new().set_num_format(format)).unwrap();
        from_xlsx(&book.save_to_buffer().unwrap(), &Options::default())
    };
    for format in ["0", "#,##0.0", "0.0E+00", "[Red]0.000", "0 \"FIT\"", "_(* #,##0_)"] {
        assert_eq!(fit(import(format)), 1234.56, "{format}");
    }
    assert_eq!(fit(import("0 \"FPMH\"")), 1_234_560.0);
    for format in ["0.0,", "0\"E-06\"", "0 \"k\"", "0%"] {
        assert_refused(import(format), "Sheet1!B2");
    }
}

#[test]
fn numerals_are_classes_only_on_the_standards_scale() {
    let has_class = |header: &str, other: &str| {
        let spec = import(&format!("Failure mode,{header}\nLeaks,II\nBurns,{other}\n")).unwrap().text;
        spec.split("\"Burns\" {").next().unwrap().contains("severity: critical")
    };
    assert!(has_class("Severity class", "IV") && has_class("Severity category", "Minor"));
    assert!(!has_class("Severity", "IV") && !has_class("Severity class", "V"));
    assert!(!has_class("Severity class", "IV - Catastrophic"));
}

fn import_with(csv: &str, options: Options) -> Result<Imported, Error> {
    from_csv(csv.as_bytes(), &options)
}

#[test]
fn the_shares_of_a_rate_are_all_of_it() {
    let csv = "Item,Failure mode,FIT,Share\nA,Open,10,0.6\n,Short,,0.3\n";
    assert_refused(import(csv), "D2: \"0.6\" begins shares of one rate that add up to less than 100%");
    let partial = |csv: &str| import_with(csv, Options { partial_shares: true, ..Options::default() });
    assert_eq!(fit(partial(csv)), 9.0);
    assert!(partial(csv).unwrap().text.contains("the shares of the item in row 2 add up to 90%"));
    for more in [",Drift,,0.2\n", ",Drift,,0.6\n,Leak,,0.5\n"] {
        assert_refused(partial(&format!("{csv}{more}")), "more than 100%");
    }
    // Another part under the same name does not hide it, and a row that an option leaves out is not missed.
    assert_refused(import(&format!("{csv}A,Open,4,1\n")), "less than 100%");
    let skipping = Options { skipped_rows: vec![3..=3], ..Options::default() };
    assert_eq!(fit(import_with(&format!("{csv},Drift,,0.1\n"), skipping)), 9.0);
}

#[test]
fn a_number_of_parts_is_seen_however_it_is_written() {
    for count in ["x4", "× 4", "4 pcs", "4 Stk.", "4 off"] {
        assert_refused(import(&format!("Fitted,Failure mode,FIT\n{count},Open,2")), "--column quantity=A");
        assert_eq!(fit(import(&format!("Qty,Failure mode,FIT\n{count},Open,2"))), 8.0);
    }
    for parts in ["\"R1, R2\"", "R1-R4", "C1..C3", "Relay (x4)", "4 x Relay", "Relay (2 off)"] {
        let csv = format!("Item,Failure mode,FIT\n{parts},Open,2");
        assert_refused(import(&csv), "names several parts");
        let columns = vec![(Field::Quantity, String::new())];
        assert_eq!(fit(import_with(&csv, Options { columns, ..Options::default() })), 2.0);
    }
    assert_eq!(fit(import("Item,Failure mode,FIT\nU1 LM317,Open,2")), 2.0);
    let csv = "Designator,Item,Qty,Failure mode,FIT\nR1,Resistor,4,Open,2\nR2,Resistor,,Open,3";
    assert_refused(import(csv), "C3: the empty cell is no quantity");
    let group = "Item,Qty,Failure mode,FIT\nChannel,2,,\nA,1,Open,10";
    assert_refused(import(group), "B2: \"2\" may multiply the quantities below it");
    assert_eq!(fit(import(&group.replace("A,1", ","))), 20.0);
}

#[test]
fn a_rate_that_every_mode_of_its_item_repeats_may_be_the_items() {
    let csv = "Item,Failure mode,FIT\nA,Open,1\nA,Short,1\nB,Open,2\nB,Short,2\nC,Open,4\nC,Short,4";
    assert_refused(import(csv), "--shared-rate");
    assert_eq!(fit(import_with(csv, Options { sharing: Some(Sharing::Even), ..Options::default() })), 7.0);
    assert_eq!(fit(import(&csv.replace("Short,4", "Short,5"))), 15.0);
}

#[test]
fn a_scale_that_is_not_worked_out_stops_until_it_is_given() {
    let given = |unit| Options {
        units: vec![(Field::Rate, Unit::given(Field::Rate, unit).unwrap())],
        ..Options::default()
    };
    for csv in [
        "Failure mode,Failure rate (FIT/pin)\nOpen,2",
        "Item,Failure mode,Failure rate (FIT)\nA,Open,2\n\nAll rates are in units of 10 FIT",
    ] {
        assert_refused(import(csv), "--unit rate=N");
        assert_eq!(fit(import_with(csv, given("1e-8"))), 20.0);
    }
    let csv = "Item,Failure mode,FIT\nA,Open,1\nValves (rates per million hours)\nB,Stuck,2";
    for options in [Options::default(), given("fit")] {
        assert_refused(
            import_with(csv, options),
            "A3: \"Valves (rates per million hours)\" may give the rates below",
        );
    }
    let skipping = Options { skipped_rows: vec![2..=2], ..Options::default() };
    assert_eq!(fit(import_with(&format!("{csv} FPMH"), skipping)), 2001.0);
}

#[test]
fn a_formula_whose_value_is_out_of_date_is_no_rate() {
    let import = |formula: &str, stored: &str, stored_base: &str| {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, ["Failure mode", "FIT"]).unwrap();
        sheet.write(1, 0, "Leaks").unwrap();
        sheet.write(1, 1, Formula::new(formula).set_result(stored)).unwrap();
        let data = book.add_worksheet().set_name("Base data").unwrap().write_row(0, 0, [2, 3]).unwrap();
        data.write(0, 2, Formula::new("SUM(A1:B1)").set_result(stored_base)).unwrap();
        from_xlsx(&book.save_to_buffer().unwrap(), &Options::default())
    };
    for formula in ["'Base data'!$C$1*10", "-2^2*(20-7.5)", "1E3*10%/2"] {
        assert_eq!(fit(import(formula, "50", "5")), 50.0);
        assert_refused(
            import(formula, "40", "5"),
            &format!("Sheet1!B2 stores 40, though ={formula} gives 50"),
        );
    }
    let lookup = "HLOOKUP(2,'Base data'!A1:C1,1)";
    assert_eq!(fit(import(lookup, "2", "5")), 2.0);
    assert_refused(
        import(lookup, "2", "4"),
        "Sheet1!B2 is a formula whose value may be out of date, since Base data!C1 stores 4",
    );
}
