//! The probabilities of trees and the criticalities of failures that a change has moved.

use faultweave_fta::{Analysis, Probability, Question};
use faultweave_model::ir::{self, Model};
use faultweave_safety::fmeca::criticality;
use faultweave_safety::trees::{MS_PER_HOUR, Mission, analyse_tree};
use faultweave_search::Limits;
use indexmap::{IndexMap, IndexSet};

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
    /// A lower bound on it, where the new side has no upper bound.
    LowerBound,
    /// The upper bound on the probability of a hazard or tree that its causes give.
    Hazard,
    /// The probability of one cause of a hazard that has no such bound.
    Cause,
    /// The hours for which a fault in a cause of a hazard can stay hidden. The bound does not show a proof test
    /// that falls within the mission.
    Exposure,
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
    /// The tree, hazard, cause, fault or failure.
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

    /// Whether both sides have it, and it is higher on the new.
    pub fn has_risen(&self) -> bool {
        matches!(self.values, [Some(old), Some(new)] if new > old)
    }

    /// Whether only the new side has it.
    pub fn is_new(&self) -> bool {
        !self.is_open() && self.values[0].is_none()
    }

    fn has_moved(&self) -> bool {
        match self.values {
            [Some(old), Some(new)] => self.is_open() || (old - new).abs() > ROUNDING * old.max(new),
            [old, new] => old.or(new).is_some(),
        }
    }
}

pub fn compare(
    models: [&Model; 2],
    hazards: &[Hazard],
    mission: Option<f64>,
    limits: &Limits,
) -> Vec<Figure> {
    let trees = each_side(models, limits, |model, limits| {
        let question = Question { mission: Mission::of(Some(model), mission).hours, ..Question::default() };
        let trees = model.trees.iter_enumerated();
        trees
            .map(|(id, tree)| (tree.claim.name.clone(), analyse_tree(model, id, &question, limits)))
            .collect()
    });
    let of_failures =
        pairs(models.map(of_failures)).map(|((measure, name), values)| Figure { measure, name, values });
    (pairs(trees).flat_map(of_tree))
        .chain(hazards.iter().filter(|it| !it.is_cut_short.contains(&true)).flat_map(of_hazard))
        .chain(exposures(models, hazards, mission))
        .chain(of_failures)
        .filter(Figure::has_moved)
        .collect()
}

/// The headline of a tree is its probability or the upper bound of that, so the two are compared with each other.
fn of_tree((name, sides): (String, [Option<Analysis>; 2])) -> Vec<Figure> {
    let values = sides.each_ref().map(|side| match side.as_ref()? {
        Analysis { halt: Some(_), .. } => Some(f64::NAN),
        Analysis { probability: Probability::Exact(it), .. } => Some(*it),
        Analysis { probability: Probability::Between { upper, .. }, .. } => {
            Some(*upper).filter(|&it| it < 1.0)
        }
    });
    let is_bound = |it: &Analysis| it.halt.is_none() && matches!(it.probability, Probability::Between { .. });
    let measure = if sides.iter().flatten().any(is_bound) { Measure::Bound } else { Measure::Probability };
    let mut figures = vec![Figure { measure, name: name.clone(), values }];
    if let ([Some(old), Some(new)], None) = (&sides, values[1])
        && old.halt.is_none()
    {
        let values = [old, new].map(|it| Some(it.probability.bounds()[0]));
        figures.push(Figure { measure: Measure::LowerBound, name, values });
    }
    figures
}

fn of_hazard(Hazard { name, odds: [old, new], .. }: &Hazard) -> Vec<Figure> {
    let mut figures =
        vec![Figure { measure: Measure::Hazard, name: name.clone(), values: [old.bound, new.bound] }];
    if old.bound.is_none() || new.bound.is_none() {
        figures.extend(new.causes.iter().filter_map(|(faults, &after)| {
            let (name, before) = (format!("{name}: {}", faults.join(" + ")), (*old.causes.get(faults)?)?);
            Some(Figure { measure: Measure::Cause, name, values: [Some(before), after] })
        }));
    }
    figures
}

/// The exposure of each fault that is in a cause of a hazard, and is tested within the mission on either side.
fn exposures(models: [&Model; 2], hazards: &[Hazard], mission: Option<f64>) -> Vec<Figure> {
    let declared = IndexSet::<&String>::from_iter(models[1].hazards.iter().map(|it| &it.claim.name));
    let hazards = hazards.iter().filter(|it| declared.contains(&it.name));
    let in_causes = IndexSet::<&String>::from_iter(hazards.flat_map(|it| it.odds[1].causes.keys().flatten()));
    let sides = models.map(|model| {
        let mission = Mission::of(Some(model), mission).hours;
        let exposure = |fault: &ir::Fault| {
            let hours = match fault.figure? {
                ir::Figure::Probability(_) => return None,
                ir::Figure::Rate(_) => mission,
                ir::Figure::Tested(_, ms) => ms as f64 / MS_PER_HOUR,
            };
            Some((fault.name.clone(), (hours, hours < mission)))
        };
        model.faults.iter().filter(|it| in_causes.contains(&it.name)).filter_map(exposure).collect()
    });
    let figure = |(name, sides): (String, [Option<(f64, bool)>; 2])| {
        let ((old, was_within), (new, is_within)) = sides[0].zip(sides[1])?;
        (was_within || is_within).then_some(Figure {
            measure: Measure::Exposure,
            name,
            values: [Some(old), Some(new)],
        })
    };
    pairs(sides).filter_map(figure).collect()
}

fn of_failures(model: &Model) -> IndexMap<(Measure, String), f64> {
    let criticalities = model.failures.iter().filter_map(|failure| {
        let criticality = criticality(model, failure)?;
        Some(((Measure::Criticality, failure.name.clone()), criticality))
    });
    let severities = model.failures.iter().filter_map(|failure| {
        Some(((Measure::Severity, failure.name.clone()), f64::from(4 - failure.severity? as u8)))
    });
    criticalities.chain(severities).collect()
}
