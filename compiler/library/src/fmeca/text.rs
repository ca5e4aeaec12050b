//! The worksheet for the terminal.

use std::fmt::{self, Display, Formatter};

use faultweave_formats::table::Cell;

use super::tables::test_range;
use super::worksheet::{Worksheet, dollars, money};
use crate::text::grid;
use crate::text::style::{BAD, STRONG};

/// How many failures stand side by side in the matrix.
const MATRIX_COLUMNS: usize = 12;

/// A criticality to four digits.
fn figure(value: Option<f64>) -> String {
    let rounded = value.and_then(|value| format!("{value:.3e}").parse().ok());
    rounded.map_or("-".into(), faultweave_formats::weave::real)
}

fn headed(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> impl Iterator<Item = Vec<String>> {
    [header.iter().map(|&it| it.to_owned()).collect()].into_iter().chain(rows)
}

impl Worksheet {
    fn write_failures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let failures = self.each().map(|(failure, row)| {
            vec![
                failure.name.clone(),
                failure.severity.map_or("-".into(), |it| it.name().to_owned()),
                figure(row.figures.criticality),
                dollars(row.figures.cost),
                self.mitigation(failure).unwrap_or("-").into(),
                failure.title.clone().unwrap_or_default(),
            ]
        });
        writeln!(f, "{STRONG}Failures{STRONG:#}")?;
        grid(f, headed(&["id", "severity", "criticality", "cost ($)", "mitigation", "mode"], failures))?;
        let classes = self.classes().into_iter();
        let classes = classes.map(|it| {
            let sum = |text: String, is_known: bool| {
                if is_known && it.left_out > 0 { format!("at least {text}") } else { text }
            };
            let sums = [
                sum(figure(it.criticality), it.criticality.is_some()),
                sum(dollars(it.cost), it.cost.is_some()),
            ];
            [[it.name, it.failures.to_string()], sums].concat()
        });
        writeln!(f, "\n{STRONG}By severity{STRONG:#}")?;
        grid(f, headed(&["class", "failures", "criticality", "cost ($)"], classes))
    }

    fn write_knowledge(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let or_none = |text: String| if text.is_empty() { "-".into() } else { text };
        let known = self.each().map(|(failure, row)| {
            vec![
                failure.name.clone(),
                or_none(test_range(&row.tests)),
                if row.shows { "yes" } else { "in no test" }.into(),
                or_none(self.consequences.parts[failure.fault].alone.join(", ")),
                or_none(self.with_others(failure.fault).join("; ")),
            ]
        });
        writeln!(f, "\n{STRONG}From the model{STRONG:#}")?;
        let tests = format!("tests ({:?})", self.criterion);
        grid(f, headed(&["id", &tests, "shows in an output", "causes alone", "causes with others"], known))?;
        let text = |cell: &Cell| match cell {
            Cell::Text(text) if !text.is_empty() => text.clone(),
            _ => ".".into(),
        };
        let matrix: Vec<Vec<_>> =
            self.matrix().rows.iter().map(|row| row.iter().map(text).collect()).collect();
        for first in (1..=self.rows.len()).step_by(MATRIX_COLUMNS).filter(|_| matrix.len() > 1) {
            writeln!(f, "\n{STRONG}Applicability{STRONG:#}")?;
            let part = matrix.iter().map(|row| {
                Vec::from_iter(row[..1].iter().chain(row[first..].iter().take(MATRIX_COLUMNS)).cloned())
            });
            grid(f, part.filter(|row| row[1..].iter().any(|mark| mark != ".")))?;
        }
        Ok(())
    }

    fn write_criteria(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names = ["", "pairs", "tests", "testing ($)", "saved ($)", "missed ($)", "avoided ($)", "ROI"];
        let mut rows = names.map(|name| vec![name.to_owned()]);
        for (name, tally, gain) in &self.criteria {
            let cells = [
                format!("{name:?}"),
                tally.pairs.iter().sum::<usize>().to_string(),
                tally.tests.to_string(),
                money(gain.testing),
                money(gain.saved),
                dollars(gain.missed),
                dollars(gain.avoided),
                gain.roi.map_or("-".into(), |(min, max)| format!("{min:.4} to {max:.4}")),
            ];
            rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
        }
        writeln!(f, "\n{STRONG}Criteria{STRONG:#}")?;
        grid(f, rows)
    }
}

impl Display for Worksheet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            writeln!(f, "The spec has no failure table.")?;
        } else {
            self.write_failures(f)?;
            self.write_knowledge(f)?;
            self.write_criteria(f)?;
            writeln!(f, "\n{STRONG}Assumptions{STRONG:#}")?;
            let wrapped = textwrap::Options::new(100).initial_indent("  ").subsequent_indent("    ");
            self.assumed().iter().try_for_each(|line| writeln!(f, "{}", textwrap::fill(line, &wrapped)))?;
        }
        let flags = self.flags();
        if !flags.is_empty() {
            writeln!(f, "\n{BAD}Flags{BAD:#}")?;
        }
        flags.iter().try_for_each(|flag| writeln!(f, "  {flag}"))
    }
}
