//! The worksheet for spreadsheets. `import` knows the headers of the first table.

use std::collections::BTreeSet;

use faultweave_formats::table::{Cell, Table};
use faultweave_model::ir::Failure;
use faultweave_model::suite::Status;

use super::worksheet::{Row, Worksheet, ends, tidy};

fn table(name: &'static str, header: &[&str], rows: impl Iterator<Item = Vec<Cell>>) -> Table {
    Table { name, rows: [header.iter().map(|&it| it.into()).collect()].into_iter().chain(rows).collect() }
}

impl Worksheet {
    /// Every sheet of the workbook.
    #[cfg_attr(not(feature = "workbooks"), allow(dead_code))]
    pub fn tables(&self) -> Vec<Table> {
        let classes = self.classes().into_iter().map(|class| {
            let [min, max] = ends(class.cost);
            vec![
                class.name.into(),
                (class.failures as f64).into(),
                class.criticality.into(),
                min.into(),
                max.into(),
                (class.left_out as f64).into(),
            ]
        });
        let criteria = self.criteria.iter().map(|(name, tally, gain)| {
            let counts =
                [tally.pairs.iter().sum::<usize>() as f64, tally.tests as f64, gain.testing, gain.saved];
            let roi = [gain.roi.map(|it| it.0), gain.roi.map(|it| it.1)];
            let figures =
                counts.map(Some).into_iter().chain(ends(gain.missed)).chain(ends(gain.avoided)).chain(roi);
            [format!("{name:?}").into()].into_iter().chain(figures.map(Cell::from)).collect()
        });
        let returns = [
            "Criterion",
            "Pairs",
            "Tests",
            "Testing ($)",
            "Saved ($)",
            "Missed min ($)",
            "Missed max ($)",
            "Avoided min ($)",
            "Avoided max ($)",
            "ROI min",
            "ROI max",
        ];
        let remarks = [("Flag", self.flags()), ("Warning", self.warnings()), ("Assumption", self.assumed())];
        let remarks = remarks
            .into_iter()
            .flat_map(|(kind, texts)| texts.into_iter().map(move |text| vec![kind.into(), text.into()]));
        vec![
            self.failures(),
            table(
                "Severity classes",
                &["Class", "Count", "Criticality", "Cost min ($)", "Cost max ($)", "Left out of the sums"],
                classes,
            ),
            table("Criteria", &returns, criteria),
            self.matrix(),
            table("Flags and assumptions", &["Kind", "Text"], remarks),
        ]
    }

    /// A row for each failure.
    pub fn failures(&self) -> Table {
        let (model, standard) = (&self.model, self.standard());
        let single = self.consequences.unmitigated(model);
        let costs = ["min", "max"].map(|end| format!("Cost {end} ($, {standard})"));
        let tests = format!("Tests ({:?})", self.criterion);
        let header = [
            "ID",
            "Item",
            "Failure mode",
            "Cause",
            "Effect",
            "Severity",
            "Failure rate (per hour)",
            "Mode ratio",
            "Loss probability",
            "Mission time (h)",
            "Criticality",
            &costs[0],
            &costs[1],
            "Mitigation",
            "Hazards alone",
            "Hazards with others",
            "Unmitigated single point",
            "Shows in an output",
            &tests,
            "Note",
            "Least loss amount ($)",
            "Greatest loss amount ($)",
            "Model fault",
            "Failure table",
        ];
        let row = |(failure, row): (&Failure, &Row)| -> Vec<Cell> {
            let ([min, max], fault) = (ends(row.figures.cost), &model.faults[failure.fault]);
            let title = failure
                .title
                .iter()
                .chain(&fault.title)
                .find(|it| !it.trim().is_empty())
                .unwrap_or(&fault.name);
            vec![
                failure.name.as_str().into(),
                failure.item.clone().into(),
                title.as_str().into(),
                failure.cause.clone().into(),
                failure.effect.clone().into(),
                failure.severity.map(|it| it.name().to_owned()).into(),
                row.figures.rate.into(),
                failure.ratio.into(),
                failure.loss.into(),
                row.figures.mission.into(),
                row.figures.criticality.map(tidy).into(),
                min.into(),
                max.into(),
                self.mitigation(failure).into(),
                self.consequences.parts[failure.fault].alone.join(", ").into(),
                self.with_others(failure.fault).join("; ").into(),
                single.contains(&failure.fault).then_some("yes").into(),
                if row.shows { "yes" } else { "in no test" }.into(),
                test_range(&row.tests).into(),
                failure.note.clone().into(),
                failure.cost.map(|it| it.0).into(),
                failure.cost.map(|it| it.1).into(),
                fault.name.as_str().into(),
                model.tables[failure.table].name.as_str().into(),
            ]
        };
        table("Worksheet", &header, self.each().map(row))
    }

    /// The applicability matrix: a row for each state, and a column for each failure.
    pub(super) fn matrix(&self) -> Table {
        let states: BTreeSet<_> =
            self.rows.iter().flat_map(|row| &row.entries).map(|entry| entry.state).collect();
        let header: Vec<_> =
            ["State"].into_iter().chain(self.model.failures.iter().map(|it| it.name.as_str())).collect();
        let rows = states.into_iter().map(|state| {
            let marks = self.rows.iter().map(|row| {
                let entry = row.entries.iter().find(|entry| entry.state == state);
                Cell::from(entry.map(|entry| match &entry.unserved {
                    None => "x",
                    Some((Status::Infeasible, reason)) => reason.as_str(),
                    Some(_) => "unknown",
                }))
            });
            [self.model.state_name(state).into()].into_iter().chain(marks).collect()
        });
        table("Applicability", &header, rows)
    }
}

/// The tests of one failure, in short.
pub(super) fn test_range(tests: &[String]) -> String {
    match tests {
        [first, more @ ..] if !more.is_empty() => format!("{first} and {} more", more.len()),
        few => few.join(", "),
    }
}
