//! What `fta` writes.

use faultweave_fta::{BigUint, Meaning, Probability, Question};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::FiguresVersion;
use crate::render::fta::{Answer, of_higher_order};

/// The figures of fault trees.
#[derive(Serialize, JsonSchema)]
pub struct Trees<'a> {
    format: FiguresVersion,
    /// How long rates act.
    mission_hours: f64,
    /// The most events that a counted cut set has.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_faults: Option<usize>,
    trees: Vec<Tree<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Tree<'a> {
    name: &'a str,
    /// That of the top, with every event at its longest exposure; `null` if there is no exact figure.
    probability: Option<f64>,
    /// What that is the probability of.
    probability_of: Occasion,
    /// That the top is true at the end of the first mission; `null` if there is no exact figure.
    at_end: Option<f64>,
    /// How many minimal cut sets it has; `null` if that was not asked or is not known.
    cut_set_count: Option<Count>,
    /// `false` if `--max-faults` left sets out, or if a limit was reached.
    complete: bool,
    #[serde(flatten)]
    bounds: Option<Bounds<'a>>,
    /// The limit that was reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<String>,
    /// With proof tests, a bound on the probability at any moment.
    #[serde(skip_serializing_if = "Option::is_none")]
    peak_bound: Option<f64>,
    #[serde(flatten)]
    cut_sets: Option<CutSets<'a>>,
    #[serde(flatten)]
    listed: Option<Listed<'a>>,
    /// With `--importance`.
    #[serde(skip_serializing_if = "Option::is_none")]
    importance: Option<Vec<Importance<'a>>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Occasion {
    /// That the top is true at the end of the mission.
    End,
    /// That it is true at the end of the mission in which every proof test is about to be made.
    WorstMission,
    /// That it is true at the worst single moment, where there are proof tests within a mission.
    WorstMoment,
    /// That it is true at some time in a mission, where it can become false again.
    Ever,
}

#[derive(Serialize, JsonSchema)]
struct Bounds<'a> {
    /// The least that the probability can be.
    lower_bound: f64,
    /// The most.
    upper_bound: f64,
    /// Why there is no exact figure.
    reason: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct CutSets<'a> {
    /// How many sets have each number of events.
    cut_sets_by_order: Vec<Order>,
    /// The sets that those leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    cut_sets_of_higher_order: Option<Count>,
    /// `false` if order or time must be right too.
    cut_sets_sufficient: bool,
    /// The events that are cut sets alone.
    single_points: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct Order {
    order: usize,
    count: Count,
}

#[derive(Serialize, JsonSchema)]
struct Listed<'a> {
    /// With `--list` or `--top`, the most probable first.
    cut_sets: Vec<&'a [String]>,
    /// The probability of each.
    cut_set_probabilities: Vec<Option<f64>>,
    /// Whether there are no others.
    all_listed: bool,
}

#[derive(Serialize, JsonSchema)]
struct Importance<'a> {
    event: &'a str,
    probability: f64,
    birnbaum: f64,
    fussell_vesely: Ratio,
    achievement_worth: Ratio,
    reduction_worth: Ratio,
}

/// A whole number with all its digits, however many.
#[derive(Serialize, JsonSchema)]
struct Count(#[schemars(with = "u128")] Box<RawValue>);

/// A quotient. Zero over zero is `null`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Ratio {
    Finite(Option<f64>),
    /// `"Infinity"` or `"-Infinity"`, for which JSON has no number.
    Infinite(&'static str),
}

impl From<&BigUint> for Count {
    fn from(count: &BigUint) -> Count {
        Count(RawValue::from_string(count.to_string()).expect("digits are a JSON number"))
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

impl<'a> Trees<'a> {
    pub fn new(answers: &'a [Answer<'a>], question: &Question) -> Self {
        let trees = answers.iter().map(|answer| Tree::new(answer, question)).collect();
        Trees {
            format: FiguresVersion,
            mission_hours: question.mission,
            max_faults: question.max_order,
            trees,
        }
    }
}

impl<'a> Tree<'a> {
    fn new(Answer { name, analysis, .. }: &'a Answer<'a>, question: &Question) -> Self {
        let sets = analysis.cut_sets.as_ref();
        let (probability, bounds) = match analysis.probability {
            Probability::Exact(it) => (Some(it), None),
            Probability::Between { lower, upper, ref reason } => {
                (None, Some(Bounds { lower_bound: lower, upper_bound: upper, reason }))
            }
        };
        let cut_sets = sets.map(|sets| CutSets {
            cut_sets_by_order: Vec::from_iter(
                sets.by_order.iter().map(|(order, count)| Order { order: *order, count: count.into() }),
            ),
            cut_sets_of_higher_order: of_higher_order(sets).as_ref().map(Count::from),
            cut_sets_sufficient: sets.are_sufficient,
            single_points: &sets.single_points,
        });
        let listed = sets.filter(|_| question.list > 0).map(|sets| Listed {
            cut_sets: sets.listed.iter().map(|it| &it.events[..]).collect(),
            cut_set_probabilities: sets.listed.iter().map(|it| it.probability).collect(),
            all_listed: sets.count == sets.listed.len().into(),
        });
        let importance = analysis.importance.iter().map(|it| Importance {
            event: &it.event,
            probability: it.probability,
            birnbaum: it.birnbaum,
            fussell_vesely: it.fussell_vesely.into(),
            achievement_worth: it.achievement.into(),
            reduction_worth: it.reduction.into(),
        });
        Tree {
            name,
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
        }
    }
}
