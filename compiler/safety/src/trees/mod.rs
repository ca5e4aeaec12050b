//! A model's fault trees and causes as input for [`faultweave_fta`].

mod condition;
mod identity;
pub mod implied;
mod translate;

use faultweave_fta::{Analysis, BetaGroup, Law, Meaning, NodeId, Probability, Question, analyse};
use faultweave_model::ir::{FaultId, Figure, Model, TreeId};
use faultweave_search::Limits;
pub use translate::{Translation, disputed, translate};

/// The hours of a mission that nothing states: one year.
const DEFAULT_MISSION: f64 = 8760.0;

/// The milliseconds of an hour.
pub const MS_PER_HOUR: f64 = 3.6e6;

/// How long rates act.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mission {
    /// Its length.
    pub hours: f64,
    /// Whether nobody has stated that length.
    pub is_assumed: bool,
}

impl Mission {
    /// The hours that were `asked` for, or else those on which the model's failure tables agree, or else the default.
    /// If the tables disagree, the default is no shorter than any of theirs.
    pub fn of(model: Option<&Model>, asked: Option<f64>) -> Mission {
        let tables = model.iter().flat_map(|model| &model.tables);
        let stated = Vec::from_iter(tables.filter_map(|it| Some(it.mission_ms? as f64 / MS_PER_HOUR)));
        let agreed = stated.first().copied().filter(|first| stated.iter().all(|it| it == first));
        match asked.or(agreed) {
            Some(hours) => Mission { hours, is_assumed: false },
            None => Mission { hours: stated.into_iter().fold(DEFAULT_MISSION, f64::max), is_assumed: true },
        }
    }

    /// What to tell the user, if a result `depends` on a length that nobody has stated.
    pub fn warning(self, depends: bool) -> Option<String> {
        let hours = self.hours;
        (depends && self.is_assumed)
            .then(|| format!("the figures are for a mission of {hours}h; set another with --mission"))
    }
}

/// The analysis of one of the model's trees.
pub fn analyse_tree(model: &Model, tree: TreeId, question: &Question, limits: &Limits) -> Analysis {
    if let Err(doubt) = limits.check() {
        return Analysis::halted(doubt);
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
