//! Worksheets: no figure is read as another.

use faultweave_formats::worksheet::{Options, RateUnit, from_csv, from_xlsx};
use faultweave_formats::{Error, Imported};
use rust_xlsxwriter::{Format, Workbook};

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
    for format in ["hh:mm", "[h]:mm"] {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, ["Failure mode", "Mission time (h)"]).unwrap();
        sheet.write(1, 0, "Leaks").unwrap();
        sheet.write_number_with_format(1, 1, 0.5, &Format::new().set_num_format(format)).unwrap();
        assert_refused(from_xlsx(&book.save_to_buffer().unwrap(), &Options::default()), "Sheet1!B2");
    }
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
