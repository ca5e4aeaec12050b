//! A model's fault trees and causes as input for [`faultweave_fta`].

mod condition;
pub mod implied;
mod translate;

use faultweave_fta::{Analysis, BetaGroup, Forest, Halt, Law, Meaning, NodeId, Probability, Question};
use faultweave_model::ir::{FaultId, Figure, Model, TreeId};
use faultweave_search::Limits;
pub use translate::{Translation, disputed, translate};

/// The hours of a mission that nothing states: one year.
pub const DEFAULT_MISSION: f64 = 8760.0;

/// The milliseconds of an hour.
pub const MS_PER_HOUR: f64 = 3.6e6;

/// The hours of the mission that the model's failure tables state, if they agree.
pub fn stated_mission(model: &Model) -> Option<f64> {
    let mut missions = model.tables.iter().filter_map(|it| it.mission_ms);
    missions.next().filter(|&first| missions.all(|it| it == first)).map(|ms| ms as f64 / MS_PER_HOUR)
}

/// The hours of the mission: those that were `asked` for, or else those that the model states, or else the default.
/// If its tables disagree, the default is no shorter than any of theirs.
pub fn mission_hours(model: &Model, asked: Option<f64>) -> f64 {
    let missions = model.tables.iter().filter_map(|it| it.mission_ms).map(|ms| ms as f64 / MS_PER_HOUR);
    asked.or(stated_mission(model)).unwrap_or_else(|| missions.fold(DEFAULT_MISSION, f64::max))
}

/// [`faultweave_fta::analyse`], within the limits of a search.
pub fn analyse(forest: &Forest, top: NodeId, question: &Question, limits: &Limits) -> Analysis {
    let watch = || limits.check().err().map(|doubt| doubt.to_string());
    faultweave_fta::analyse(
        forest,
        top,
        question,
        faultweave_fta::Limits { bytes: limits.bytes, watch: &watch },
    )
}

/// The analysis of one of the model's trees.
pub fn analyse_tree(model: &Model, tree: TreeId, question: &Question, limits: &Limits) -> Analysis {
    if let Err(doubt) = limits.check() {
        return Analysis::halted(Halt::Asked(doubt.to_string()));
    }
    let forest = translate(model, &[tree]).forest;
    analyse(&forest, forest.tops[0].node, question, limits)
}

/// The words that follow "probability", and say what that of `analysis` is of.
pub fn occasion(analysis: &Analysis, mission: f64) -> String {
    match analysis.meaning {
        _ if !analysis.is_timed => String::new(),
        Meaning::End => format!(" after {mission} h"),
        Meaning::WorstMission => format!(" in the worst mission of {mission} h"),
        Meaning::WorstMoment => format!(" at the worst single moment of a mission of {mission} h"),
        Meaning::Ever => format!(" of ever being true in a mission of {mission} h"),
    }
}

/// A probability in words, in which a bound is called one.
pub fn in_words(probability: &Probability) -> String {
    match *probability {
        Probability::Exact(it) => significant(it),
        Probability::Between { lower: 0.0, upper: 1.0, .. } => "unknown".into(),
        Probability::Between { lower: 0.0, upper, .. } => format!("at most {} (a bound)", significant(upper)),
        Probability::Between { lower, upper, .. } => {
            format!("between {} and {} (bounds)", significant(lower), significant(upper))
        }
    }
}

/// A figure to six significant digits, as reports show it.
pub fn significant(value: f64) -> String {
    match format!("{value:.5e}").parse::<f64>().unwrap_or(value) {
        it if it.is_nan() => "undefined".into(),
        f64::INFINITY => "infinite".into(),
        0.0 => "0".into(),
        it if (1e-3..1e6).contains(&it.abs()) => it.to_string(),
        it => format!("{it:e}"),
    }
}

fn law(figure: Option<Figure>) -> Law {
    match figure {
        None => Law::missing(),
        Some(Figure::Probability(it)) => Law::Probability(it),
        Some(Figure::Rate(it)) => Law::Rate(it),
        Some(Figure::Tested(rate, ms)) => {
            let interval = ms as f64 / MS_PER_HOUR;
            Law::Tested { rate, first: interval, interval }
        }
    }
}

/// The model's groups, among those faults that have an `event`.
fn groups(model: &Model, event: impl Fn(FaultId) -> Option<NodeId>) -> Vec<BetaGroup> {
    let group = |it: &faultweave_model::ir::Group| BetaGroup {
        name: it.name.clone(),
        title: it.title.clone(),
        beta: it.beta,
        members: it.members.iter().filter_map(|&fault| event(fault)).collect(),
    };
    model.groups.iter().map(group).filter(|it| !it.members.is_empty()).collect()
}
