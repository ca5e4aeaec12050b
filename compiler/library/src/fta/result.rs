//! The figures of fault trees.
#![allow(missing_docs, reason = "a comment on a field is its description in the schema, and some need none")]

use std::fmt;

use faultweave_fta::{Analysis, BigUint, Meaning, Probability, Question};
use faultweave_safety::trees::Mission;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::Status;
use crate::format::FiguresVersion;

/// The figures of fault trees.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Trees {
    format: FiguresVersion,
    /// How long rates act.
    pub mission_hours: f64,
    /// The most events that a counted cut set has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_faults: Option<usize>,
    pub trees: Vec<Tree>,
    #[serde(skip)]
    pub(super) question: Question,
    #[serde(skip)]
    mission: Mission,
    /// Whether a top of another tool's file was left out, since it has no figure that can be trusted.
    #[serde(skip)]
    has_refused: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tree {
    pub name: String,
    /// That of the top, with every event at its longest exposure; `null` if there is no exact figure.
    pub probability: Option<f64>,
    /// What that is the probability of.
    pub probability_of: Occasion,
    /// That the top is true at the end of the first mission; `null` if there is no exact figure.
    pub at_end: Option<f64>,
    /// How many minimal cut sets it has; `null` if that was not asked or is not known.
    pub cut_set_count: Option<Count>,
    /// `false` if `--max-faults` left sets out, or if a limit was reached.
    pub complete: bool,
    #[serde(flatten)]
    pub bounds: Option<Bounds>,
    /// The limit that was reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    /// With proof tests, a bound on the probability at any moment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_bound: Option<f64>,
    #[serde(flatten)]
    pub cut_sets: Option<CutSets>,
    #[serde(flatten)]
    pub listed: Option<Listed>,
    /// With `--importance`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<Vec<Importance>>,
    #[serde(skip)]
    pub(super) title: Option<String>,
    /// What the solver gave, less the listed cut sets.
    #[serde(skip)]
    pub(crate) analysis: Analysis,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Occasion {
    /// That the top is true at the end of the mission.
    End,
    /// That it is true at the end of the mission in which every proof test is about to be made.
    WorstMission,
    /// That it is true at the worst single moment, where there are proof tests within a mission.
    WorstMoment,
    /// That it is true at some time in a mission, where it can become false again.
    Ever,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Bounds {
    /// The least that the probability can be.
    pub lower_bound: f64,
    /// The most.
    pub upper_bound: f64,
    /// Why there is no exact figure.
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CutSets {
    /// How many sets have each number of events.
    pub cut_sets_by_order: Vec<Order>,
    /// The sets that those leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_sets_of_higher_order: Option<Count>,
    /// `false` if order or time must be right too.
    pub cut_sets_sufficient: bool,
    /// The events that are cut sets alone.
    pub single_points: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Order {
    pub order: usize,
    pub count: Count,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Listed {
    /// With `--list` or `--top`, the most probable first.
    pub cut_sets: Vec<Vec<String>>,
    /// The probability of each.
    pub cut_set_probabilities: Vec<Option<f64>>,
    /// Whether there are no others.
    pub all_listed: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Importance {
    pub event: String,
    pub probability: f64,
    pub birnbaum: f64,
    pub fussell_vesely: Ratio,
    pub achievement_worth: Ratio,
    pub reduction_worth: Ratio,
}

/// A whole number with all its digits, however many.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Count(#[schemars(with = "u128")] Box<RawValue>);

/// A quotient. Zero over zero is `null`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Ratio {
    Finite(Option<f64>),
    /// `"Infinity"` or `"-Infinity"`, for which JSON has no number.
    Infinite(&'static str),
}

impl From<&BigUint> for Count {
    fn from(count: &BigUint) -> Count {
        Count(RawValue::from_string(count.to_string()).expect("digits are a JSON number"))
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.get())
    }
}

impl From<f64> for Ratio {
    fn from(value: f64) -> Ratio {
        match value {
            f64::INFINITY => Ratio::Infinite("Infinity"),
            f64::NEG_INFINITY => Ratio::Infinite("-Infinity"),
            _ => Ratio::Finite(Some(value).filter(|it| !it.is_nan())),
        }
    }
}

impl Trees {
    pub(super) fn new(trees: Vec<Tree>, question: Question, mission: Mission, has_refused: bool) -> Trees {
        let (mission_hours, max_faults) = (mission.hours, question.max_order);
        Trees { format: FiguresVersion, mission_hours, max_faults, trees, question, mission, has_refused }
    }

    /// All is well if every tree has its figures or their bounds.
    pub fn status(&self) -> Status {
        Status::of(self.has_refused, self.trees.iter().any(|it| it.limit.is_some()))
    }

    pub(super) fn warning(&self) -> Option<String> {
        self.mission.warning(self.trees.iter().any(|it| it.analysis.is_timed))
    }
}

/// How many sets are of a higher order than those that were counted apart.
pub(super) fn of_higher_order(sets: &faultweave_fta::CutSets) -> Option<BigUint> {
    let counted: BigUint = sets.by_order.iter().map(|(_, count)| count).sum();
    (counted < sets.count).then(|| &sets.count - counted)
}

impl Tree {
    /// The cut sets that are listed, each with its probability.
    pub(crate) fn listed(&self) -> impl ExactSizeIterator<Item = (&Vec<String>, &Option<f64>)> {
        let listed = self.listed.as_ref().map(|it| (&it.cut_sets[..], &it.cut_set_probabilities[..]));
        let (sets, probabilities) = listed.unwrap_or_default();
        sets.iter().zip(probabilities)
    }

    pub(super) fn new(
        (name, title): super::Heading<'_>,
        mut analysis: Analysis,
        question: &Question,
    ) -> Tree {
        let listed = analysis.cut_sets.as_mut().filter(|_| question.list > 0).map(|sets| {
            let all_listed = sets.count == sets.listed.len().into();
            let (cut_sets, cut_set_probabilities) =
                sets.listed.drain(..).map(|it| (it.events, it.probability)).unzip();
            Listed { cut_sets, cut_set_probabilities, all_listed }
        });
        let sets = analysis.cut_sets.as_ref();
        let (probability, bounds) = match analysis.probability {
            Probability::Exact(it) => (Some(it), None),
            Probability::Between { lower, upper, ref reason } => {
                (None, Some(Bounds { lower_bound: lower, upper_bound: upper, reason: reason.clone() }))
            }
        };
        let cut_sets = sets.map(|sets| CutSets {
            cut_sets_by_order: Vec::from_iter(
                sets.by_order.iter().map(|(order, count)| Order { order: *order, count: count.into() }),
            ),
            cut_sets_of_higher_order: of_higher_order(sets).as_ref().map(Count::from),
            cut_sets_sufficient: sets.are_sufficient,
            single_points: sets.single_points.clone(),
        });
        let importance = analysis.importance.iter().map(|it| Importance {
            event: it.event.clone(),
            probability: it.probability,
            birnbaum: it.birnbaum,
            fussell_vesely: it.fussell_vesely.into(),
            achievement_worth: it.achievement.into(),
            reduction_worth: it.reduction.into(),
        });
        Tree {
            name: name.clone(),
            probability,
            probability_of: match analysis.meaning {
                Meaning::End => Occasion::End,
                Meaning::WorstMission => Occasion::WorstMission,
                Meaning::WorstMoment => Occasion::WorstMoment,
                Meaning::Ever => Occasion::Ever,
            },
            at_end: analysis.at_end,
            cut_set_count: sets.map(|sets| Count::from(&sets.count)),
            complete: analysis.halt.is_none() && sets.is_none_or(|it| it.are_all),
            bounds,
            limit: analysis.halt.as_ref().map(ToString::to_string),
            peak_bound: analysis.peak,
            cut_sets,
            listed,
            importance: question.importance.then(|| importance.collect()),
            title: title.clone(),
            analysis,
        }
    }
}
