//! The worksheet as a result.
#![allow(missing_docs, reason = "a comment on a field is its description in the schema, and some need none")]

use std::fmt;

use faultweave_formats::table;
use faultweave_model::ir::{self, Severity};
use faultweave_model::suite::{Status, Version};
use faultweave_safety::fmeca::without_row;
use schemars::JsonSchema;
use serde::Serialize;

use super::worksheet::{Row, Worksheet, ends, tidy};
use crate::text::show;
use crate::{Error, Result};

/// The worksheet of the failure tables. Money is in dollars.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Fmeca {
    format: Version,
    /// The edition of MIL-STD-882 that gives the bands of loss.
    pub standard: String,
    pub test_hours: f64,
    pub hourly_rate: f64,
    /// Whether no limit was hit, and no cause may be hidden.
    pub complete: bool,
    pub failures: Vec<Failure>,
    /// The sums for each severity, and for all.
    pub classes: Vec<Class>,
    pub criteria: Vec<Criterion>,
    /// The faults that cause a hazard alone, and have no mitigation.
    pub unmitigated_single_points: Vec<String>,
    pub faults_without_row: Vec<String>,
    pub hazards_without_fault: Vec<String>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    sheet: Worksheet,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Failure {
    pub id: String,
    pub title: Option<String>,
    pub table: String,
    pub fault: String,
    pub item: Option<String>,
    pub cause: Option<String>,
    pub effect: Option<String>,
    pub note: Option<String>,
    pub severity: Option<Severity>,
    /// Per hour.
    pub rate: Option<f64>,
    pub ratio: Option<f64>,
    pub loss: Option<f64>,
    pub mission_hours: Option<f64>,
    /// Rate x mission time x ratio x loss.
    pub criticality: Option<f64>,
    pub cost_min: Option<f64>,
    pub cost_max: Option<f64>,
    pub mitigation: Option<String>,
    /// The hazards that its fault causes alone.
    pub hazards_alone: Vec<String>,
    pub hazards_with_others: Vec<Joint>,
    /// Whether its fault changes an output of some behavioural test.
    pub shows_in_output: bool,
    /// The ids of its tests.
    pub tests: Vec<String>,
    pub applies: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Joint {
    pub hazard: String,
    /// Each set of further faults with which it causes the hazard.
    pub with: Vec<Vec<String>>,
}

/// A state in which a failure applies.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    pub state: String,
    pub status: Status,
    /// Why no test covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Class {
    pub severity: String,
    pub failures: usize,
    /// How many of them lack a figure, if any do. The sums are then lower bounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<usize>,
    pub criticality: Option<f64>,
    pub cost_min: Option<f64>,
    pub cost_max: Option<f64>,
}

/// What the tests of a failure criterion cost and return.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Criterion {
    pub name: String,
    /// How many pairs of a position and a failure it chooses.
    pub pairs: usize,
    pub tests: usize,
    /// What its tests cost.
    pub testing: f64,
    /// What the tests of C1 that it does without would cost.
    pub saved: f64,
    pub missed_min: Option<f64>,
    pub missed_max: Option<f64>,
    pub avoided_min: Option<f64>,
    pub avoided_max: Option<f64>,
    pub roi_min: Option<f64>,
    pub roi_max: Option<f64>,
}

impl Fmeca {
    pub(super) fn new(sheet: Worksheet) -> Fmeca {
        let Worksheet { model, assumptions, consequences, .. } = &sheet;
        let classes = sheet.classes().into_iter().map(|it| {
            let [cost_min, cost_max] = ends(it.cost);
            Class {
                severity: it.name,
                failures: it.failures,
                left_out: Some(it.left_out).filter(|&count| count > 0),
                criticality: it.criticality,
                cost_min,
                cost_max,
            }
        });
        let criteria = sheet.criteria.iter().map(|(name, tally, gain)| {
            let ([missed_min, missed_max], [avoided_min, avoided_max]) =
                (ends(gain.missed), ends(gain.avoided));
            let (roi_min, roi_max) = gain.roi.unzip();
            Criterion {
                name: format!("{name:?}"),
                pairs: tally.pairs.iter().sum(),
                tests: tally.tests,
                testing: gain.testing,
                saved: gain.saved,
                missed_min,
                missed_max,
                avoided_min,
                avoided_max,
                roi_min,
                roi_max,
            }
        });
        Fmeca {
            format: Version,
            standard: sheet.standard(),
            test_hours: assumptions.test_hours,
            hourly_rate: assumptions.hourly_rate,
            complete: sheet.undecided == 0 && consequences.caveats.is_empty(),
            failures: sheet.each().map(|(failure, row)| Failure::new(&sheet, failure, row)).collect(),
            classes: classes.collect(),
            criteria: criteria.collect(),
            unmitigated_single_points: names(model, &consequences.unmitigated(model)),
            faults_without_row: names(model, &without_row(model)),
            hazards_without_fault: consequences.inherent.clone(),
            assumptions: sheet.assumed(),
            warnings: sheet.warnings(),
            sheet,
        }
    }

    /// All is well unless a limit was hit.
    pub fn status(&self) -> crate::Status {
        crate::Status::of(false, self.sheet.undecided > 0 || self.sheet.consequences.is_cut_short)
    }

    /// The rows of the failures as CSV.
    pub fn csv(&self) -> Result<String> {
        table::csv(&self.sheet.failures()).map_err(Error::usage)
    }

    /// A workbook with every table.
    #[cfg(feature = "workbooks")]
    pub fn xlsx(&self) -> Result<Vec<u8>> {
        table::xlsx(&self.sheet.tables()).map_err(Error::usage)
    }
}

impl fmt::Display for Fmeca {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, |f| self.sheet.fmt(f))
    }
}

fn names(model: &ir::Model, faults: &[ir::FaultId]) -> Vec<String> {
    model.fault_names(faults).into_iter().map(String::from).collect()
}

impl Failure {
    fn new(sheet: &Worksheet, failure: &ir::Failure, row: &Row) -> Self {
        let (model, part) = (&sheet.model, &sheet.consequences.parts[failure.fault]);
        let joint = part.with_others.iter().map(|(hazard, sets)| Joint {
            hazard: hazard.clone(),
            with: sets.iter().map(|set| names(model, set)).collect(),
        });
        let applies = row.entries.iter().map(|entry| Entry {
            state: model.state_name(entry.state),
            status: entry.unserved.as_ref().map_or(Status::Covered, |(status, _)| *status),
            reason: entry.unserved.as_ref().map(|(_, why)| why.to_string()),
        });
        let [cost_min, cost_max] = ends(row.figures.cost);
        Failure {
            id: failure.name.clone(),
            title: failure.title.clone(),
            table: model.tables[failure.table].name.clone(),
            fault: model.faults[failure.fault].name.clone(),
            item: failure.item.clone(),
            cause: failure.cause.clone(),
            effect: failure.effect.clone(),
            note: failure.note.clone(),
            severity: failure.severity,
            rate: row.figures.rate,
            ratio: failure.ratio,
            loss: failure.loss,
            mission_hours: row.figures.mission,
            criticality: row.figures.criticality.map(tidy),
            cost_min,
            cost_max,
            mitigation: sheet.mitigation(failure).map(String::from),
            hazards_alone: part.alone.clone(),
            hazards_with_others: joint.collect(),
            shows_in_output: row.shows,
            tests: row.tests.clone(),
            applies: applies.collect(),
        }
    }
}
