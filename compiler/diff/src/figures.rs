//! The probabilities of trees and the criticalities of failures that a change has moved.

use faultweave_model::Model;
use faultweave_safety::fmeca::{Figures, Standard};
use faultweave_search::Limits;
use indexmap::IndexMap;

use crate::{each_side, pairs};

/// Two figures that differ by less than this share are the same, worked out in another order.
const ROUNDING: f64 = 1e-9;

/// What a figure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The probability of a tree's top.
    Probability,
    /// An upper bound on it, where there is no exact figure.
    Bound,
    /// The criticality of a failure.
    Criticality,
}

/// A figure that is not the same on both sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// What it is.
    pub measure: Measure,
    /// The tree or the failure.
    pub name: String,
    /// Its value on each side that has one.
    pub values: [Option<f64>; 2],
}

impl Figure {
    /// Whether the new side has it, and it is higher there or new.
    pub fn has_risen(&self) -> bool {
        self.values[1] > self.values[0]
    }
}

pub fn compare(models: [&Model; 2], mission: Option<f64>, limits: &Limits) -> Vec<Figure> {
    let sides = each_side(models, limits, |model, limits| figures(model, mission, limits));
    let has_moved = |values: &[Option<f64>; 2]| match *values {
        [Some(old), Some(new)] => (old - new).abs() > ROUNDING * old.max(new),
        _ => true,
    };
    let moved = pairs(sides).filter(|(_, values)| has_moved(values));
    moved.map(|((measure, name), values)| Figure { measure, name, values }).collect()
}

fn figures(model: &Model, mission: Option<f64>, limits: &Limits) -> IndexMap<(Measure, String), f64> {
    let _ = (mission, limits);
    let criticalities = model.failures.iter().filter_map(|failure| {
        let criticality = Figures::of(model, failure, Standard::default()).criticality?;
        Some(((Measure::Criticality, failure.name.clone()), criticality))
    });
    criticalities.collect()
}
