//! The probabilities of trees and the criticalities of failures that a change has moved.

use faultweave_fta::{Probability, Question};
use faultweave_model::Model;
use faultweave_safety::fmeca::{Figures, Standard};
use faultweave_safety::trees::{analyse, mission_hours, translate};
use faultweave_search::Limits;
use indexmap::IndexMap;

use crate::{Hazard, each_side, pairs};

/// Two figures that differ by less than this share are the same, worked out in another order.
const ROUNDING: f64 = 1e-9;

/// What a figure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The probability of a tree's top.
    Probability,
    /// An upper bound on it, where there is no exact figure.
    Bound,
    /// The upper bound on the probability of a hazard or tree that its causes give.
    Hazard,
    /// The criticality of a failure.
    Criticality,
    /// Its severity, from 1 for negligible to 4 for catastrophic.
    Severity,
}

/// A figure that is not the same on both sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// What it is.
    pub measure: Measure,
    /// The tree or the failure.
    pub name: String,
    /// Its value on each side that has one; not a number if a limit came first.
    pub values: [Option<f64>; 2],
}

impl Figure {
    /// Whether a limit kept it from being known.
    pub fn is_open(&self) -> bool {
        self.values.iter().flatten().any(|value| value.is_nan())
    }

    /// Whether it may be higher on the new side, for all that is known: that side has no figure, say.
    pub fn may_have_risen(&self) -> bool {
        self.is_open() || self.values[1].is_none()
    }

    /// Whether the new side has it, and it is higher there or new.
    pub fn has_risen(&self) -> bool {
        !self.is_open() && self.values[1] > self.values[0]
    }
}

pub fn compare(
    models: [&Model; 2],
    hazards: &[Hazard],
    mission: Option<f64>,
    limits: &Limits,
) -> Vec<Figure> {
    let mut sides = each_side(models, limits, |model, limits| figures(model, mission, limits));
    for (side, figures) in sides.iter_mut().enumerate() {
        let known = hazards.iter().filter(|it| !it.is_cut_short);
        figures.extend(known.filter_map(|it| Some(((Measure::Hazard, it.name.clone()), it.bounds[side]?))));
    }
    let is_same = |values: &[Option<f64>; 2]| matches!(*values, [Some(old), Some(new)] if (old - new).abs() <= ROUNDING * old.max(new));
    let moved = pairs(sides).filter(|(_, values)| !is_same(values));
    moved.map(|((measure, name), values)| Figure { measure, name, values }).collect()
}

fn figures(model: &Model, mission: Option<f64>, limits: &Limits) -> IndexMap<(Measure, String), f64> {
    let question = Question { mission: mission_hours(model, mission), ..Question::default() };
    let tops = model.trees.iter_enumerated().filter_map(|(id, tree)| {
        let forest = translate(model, &[id]).forest;
        let analysis = analyse(&forest, forest.tops[0].node, &question, limits);
        let (measure, value) = match analysis.probability {
            _ if analysis.halt.is_some() => (Measure::Probability, f64::NAN),
            Probability::Exact(value) => (Measure::Probability, value),
            Probability::Between { upper, .. } => (upper < 1.0).then_some((Measure::Bound, upper))?,
        };
        Some(((measure, tree.claim.name.clone()), value))
    });
    let criticalities = model.failures.iter().filter_map(|failure| {
        let criticality = Figures::of(model, failure, Standard::default()).criticality?;
        Some(((Measure::Criticality, failure.name.clone()), criticality))
    });
    let severities = model.failures.iter().filter_map(|failure| {
        Some(((Measure::Severity, failure.name.clone()), f64::from(4 - failure.severity? as u8)))
    });
    tops.chain(criticalities).chain(severities).collect()
}
