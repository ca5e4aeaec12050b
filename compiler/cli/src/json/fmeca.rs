//! What `fmeca` writes.

use faultweave_model::ir::{self, Severity};
use faultweave_model::suite::{Status, Version};
use faultweave_safety::fmeca::without_row;
use schemars::JsonSchema;
use serde::Serialize;

use crate::render::fmeca::{Row, Worksheet, ends, tidy};

/// The worksheet of the failure tables. Money is in dollars.
#[derive(Serialize, JsonSchema)]
pub struct Fmeca<'a> {
    format: Version,
    /// The edition of MIL-STD-882 that gives the bands of loss.
    standard: String,
    test_hours: f64,
    hourly_rate: f64,
    /// Whether no limit was hit, and no cause may be hidden.
    complete: bool,
    failures: Vec<Failure<'a>>,
    /// The sums for each severity, and for all.
    classes: Vec<Class>,
    criteria: Vec<Criterion>,
    /// The faults that cause a hazard alone, and have no mitigation.
    unmitigated_single_points: Vec<&'a str>,
    faults_without_row: Vec<&'a str>,
    hazards_without_fault: &'a [String],
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Failure<'a> {
    id: &'a str,
    title: Option<&'a str>,
    table: &'a str,
    fault: &'a str,
    item: Option<&'a str>,
    cause: Option<&'a str>,
    effect: Option<&'a str>,
    note: Option<&'a str>,
    severity: Option<Severity>,
    /// Per hour.
    rate: Option<f64>,
    ratio: Option<f64>,
    loss: Option<f64>,
    mission_hours: Option<f64>,
    /// Rate x mission time x ratio x loss.
    criticality: Option<f64>,
    cost_min: Option<f64>,
    cost_max: Option<f64>,
    mitigation: Option<&'a str>,
    /// The hazards that its fault causes alone.
    hazards_alone: &'a [String],
    hazards_with_others: Vec<Joint<'a>>,
    /// Whether its fault changes an output of some behavioural test.
    shows_in_output: bool,
    /// The ids of its tests.
    tests: &'a [String],
    applies: Vec<Entry<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Joint<'a> {
    hazard: &'a str,
    /// Each set of further faults with which it causes the hazard.
    with: Vec<Vec<&'a str>>,
}

/// A state in which a failure applies.
#[derive(Serialize, JsonSchema)]
struct Entry<'a> {
    state: String,
    status: Status,
    /// Why no test covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Class {
    severity: String,
    failures: usize,
    /// How many of them lack a figure, if any do. The sums are then lower bounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    left_out: Option<usize>,
    criticality: Option<f64>,
    cost_min: Option<f64>,
    cost_max: Option<f64>,
}

/// What the tests of a failure criterion cost and return.
#[derive(Serialize, JsonSchema)]
struct Criterion {
    name: String,
    /// How many pairs of a position and a failure it chooses.
    pairs: usize,
    tests: usize,
    /// What its tests cost.
    testing: f64,
    /// What the tests of C1 that it does without would cost.
    saved: f64,
    missed_min: Option<f64>,
    missed_max: Option<f64>,
    avoided_min: Option<f64>,
    avoided_max: Option<f64>,
    roi_min: Option<f64>,
    roi_max: Option<f64>,
}

impl<'a> Fmeca<'a> {
    pub fn new(sheet: &'a Worksheet<'a>) -> Self {
        let Worksheet { model, assumptions, consequences, .. } = sheet;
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
            failures: sheet.each().map(|(failure, row)| Failure::new(sheet, failure, row)).collect(),
            classes: classes.collect(),
            criteria: criteria.collect(),
            unmitigated_single_points: model.fault_names(&consequences.unmitigated(model)),
            faults_without_row: model.fault_names(&without_row(model)),
            hazards_without_fault: &consequences.inherent,
            assumptions: sheet.assumed(),
            warnings: sheet.warnings(),
        }
    }
}

impl<'a> Failure<'a> {
    fn new(sheet: &'a Worksheet<'a>, failure: &'a ir::Failure, row: &'a Row) -> Self {
        let (model, part) = (sheet.model, &sheet.consequences.parts[failure.fault]);
        let joint = part.with_others.iter().map(|(hazard, sets)| Joint {
            hazard,
            with: sets.iter().map(|set| model.fault_names(set)).collect(),
        });
        let applies = row.entries.iter().map(|entry| Entry {
            state: model.state_name(entry.state),
            status: entry.unserved.as_ref().map_or(Status::Covered, |(status, _)| *status),
            reason: entry.unserved.as_ref().map(|(_, why)| &why[..]),
        });
        let [cost_min, cost_max] = ends(row.figures.cost);
        Failure {
            id: &failure.name,
            title: failure.title.as_deref(),
            table: &model.tables[failure.table].name,
            fault: &model.faults[failure.fault].name,
            item: failure.item.as_deref(),
            cause: failure.cause.as_deref(),
            effect: failure.effect.as_deref(),
            note: failure.note.as_deref(),
            severity: failure.severity,
            rate: row.figures.rate,
            ratio: failure.ratio,
            loss: failure.loss,
            mission_hours: row.figures.mission,
            criticality: row.figures.criticality.map(tidy),
            cost_min,
            cost_max,
            mitigation: sheet.mitigation(failure),
            hazards_alone: &part.alone,
            hazards_with_others: joint.collect(),
            shows_in_output: row.shows,
            tests: &row.tests,
            applies: applies.collect(),
        }
    }
}
