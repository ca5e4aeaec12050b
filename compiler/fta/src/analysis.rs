//! All that is asked of one tree.

use std::collections::hash_map::Entry;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::cut_sets::Family;
use crate::diagram::{self, Diagram};
use crate::dynamic;
use crate::encoder::BooleanEncoder;
use crate::logic::{Formula, Graph, Lit};
use crate::{Doubt, Forest, Gate, Law, Limits, Moment, NodeId, Stated};

/// How many orders, from the lowest, have their cut sets counted apart.
const ORDERS: usize = 64;

/// What to work out besides the probability.
#[derive(Clone, Copy, Debug, Default)]
pub struct Question {
    /// The length of the mission, in hours.
    pub mission: f64,
    /// The moment that the figures are of.
    pub moment: Moment,
    /// Whether to count the minimal cut sets.
    pub cut_sets: bool,
    /// How many of the most probable to list.
    pub list: usize,
    /// The size of the largest cut sets to count and list. The probability is of all.
    pub max_order: Option<usize>,
    /// Whether to work out the importance of each event.
    pub importance: bool,
}

/// What the probability of a top is that of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// That it is true at the end of the mission.
    End,
    /// That it is true at the end of the mission in which every proof test is about to be made.
    WorstMission,
    /// That it is true at the worst single moment, where there are proof tests within a mission.
    WorstMoment,
    /// That it is true at some time in a mission, where it can become false again.
    Ever,
}

/// The probability of a top.
#[derive(Clone, Debug, PartialEq)]
pub enum Probability {
    /// It is this.
    Exact(f64),
    /// It lies between two bounds, which may be 0 and 1.
    Between {
        /// It is no less.
        lower: f64,
        /// It is no more.
        upper: f64,
        /// Why there is no exact figure.
        reason: String,
    },
}

impl Probability {
    /// The least and the most that it can be.
    pub fn bounds(&self) -> [f64; 2] {
        match *self {
            Probability::Exact(it) => [it, it],
            Probability::Between { lower, upper, .. } => [lower, upper],
        }
    }
}

/// The minimal cut sets of a tree.
#[derive(Clone, Debug, PartialEq)]
pub struct CutSets {
    /// How many there are.
    pub count: BigUint,
    /// The lowest orders, each with its number of sets. Only a tree with sets of very many sizes has others.
    pub by_order: Vec<(usize, BigUint)>,
    /// The events that are a cut set on their own, by name.
    pub single_points: Vec<String>,
    /// The most probable, and among equals by size and name. If an event has no figure, the smallest.
    pub listed: Vec<CutSet>,
    /// Whether the events of a set are enough. If not, order or time must be right too.
    pub are_sufficient: bool,
    /// Whether [`Question::max_order`] left none out.
    pub are_all: bool,
}

/// One minimal cut set.
#[derive(Clone, Debug, PartialEq)]
pub struct CutSet {
    /// Its events, by name.
    pub events: Vec<String>,
    /// The product of their probabilities.
    pub probability: Option<f64>,
}

/// How much the top's probability P owes to an event. P1 is P given the event, and P0 is P without it.
///
/// A ratio of something to zero is infinite, and one of zero to zero is not a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Importance {
    /// The event.
    pub event: String,
    /// Its own probability.
    pub probability: f64,
    /// P1 - P0.
    pub birnbaum: f64,
    /// (P - P0) / P.
    pub fussell_vesely: f64,
    /// P1 / P.
    pub achievement: f64,
    /// P / P0.
    pub reduction: f64,
}

/// What is known of a tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// The headline.
    pub probability: Probability,
    /// What that is the probability of.
    pub meaning: Meaning,
    /// The probability at the end of the first mission, if it is known exactly.
    pub at_end: Option<f64>,
    /// If proof tests make the probability rise and fall, a bound on it at any one moment of the mission.
    pub peak: Option<f64>,
    /// Whether the figures depend on the length of the mission.
    pub is_timed: bool,
    /// The cut sets, if they were asked for and no limit came first.
    pub cut_sets: Option<CutSets>,
    /// By falling Fussell-Vesely importance, if asked for and the probability is exact. Events whose order matters
    /// have none.
    pub importance: Vec<Importance>,
    /// The limit that kept something from being known.
    pub halt: Option<Doubt>,
}

impl Analysis {
    fn blank() -> Analysis {
        Analysis {
            probability: Probability::Between { lower: 0.0, upper: 1.0, reason: String::new() },
            meaning: Meaning::End,
            at_end: None,
            peak: None,
            is_timed: false,
            cut_sets: None,
            importance: Vec::new(),
            halt: None,
        }
    }

    /// That of a tree of which nothing is known, as a limit came first.
    pub fn halted(halt: Doubt) -> Analysis {
        let probability = Probability::Between { lower: 0.0, upper: 1.0, reason: halt.to_string() };
        Analysis { probability, halt: Some(halt), ..Analysis::blank() }
    }
}

/// Analyses the tree whose top is `top`.
pub fn analyse(forest: &Forest, top: NodeId, question: &Question, limits: &Limits) -> Analysis {
    if let Err(halt) = limits.check() {
        return Analysis::halted(halt);
    }
    let mut forest = forest.ungrouped();
    let is_dynamic = !forest.restrictions.is_empty()
        || forest.nodes.iter().any(|it| it.gate().is_some_and(Gate::is_dynamic));
    let clusters = if is_dynamic { dynamic::clusters(forest.to_mut(), top) } else { Vec::new() };
    let mut analyser = Analyser {
        forest: &forest,
        top,
        question,
        limits,
        graph: Graph::new(),
        diagrams: FxHashMap::default(),
    };

    let is_read = dynamic::read_by(&forest, top, |_| false);
    let laws = forest.nodes.iter().zip(is_read).filter_map(|(it, is_read)| it.law().filter(|_| is_read));
    let is_timed = laws.chain(analyser.stated().into_iter().map(|it| &it.law)).any(Law::is_timed);
    let mut analysis = Analysis { is_timed, ..Analysis::blank() };
    if let Err(halt) = analyser.weigh(&clusters, &mut analysis) {
        return Analysis { is_timed, ..Analysis::halted(halt) };
    }
    match question.cut_sets.then(|| analyser.cut_sets()).transpose() {
        Ok(cut_sets) => Analysis { cut_sets, ..analysis },
        Err(halt) => Analysis { halt: Some(halt), ..analysis },
    }
}

pub(crate) struct Analyser<'a> {
    pub forest: &'a Forest,
    pub top: NodeId,
    pub question: &'a Question,
    pub limits: &'a Limits,
    pub graph: Graph,
    /// The diagrams of each formula so far. In a plain tree, one formula serves all questions.
    pub diagrams: FxHashMap<Lit, Vec<Diagram>>,
}

impl<'a> Analyser<'a> {
    /// The gates with figures of their own that the top reads.
    pub fn stated(&self) -> Vec<&'a Stated> {
        let is_read = dynamic::read_by(self.forest, self.top, |_| false);
        self.forest.stated.iter().filter(|it| is_read[it.node]).collect()
    }

    pub fn diagrams(&mut self, root: Lit) -> Result<&[Diagram], Doubt> {
        let limits = &self.limits.less(self.diagrams.values().map(|it| diagram::bytes(it)).sum());
        Ok(match self.diagrams.entry(root) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                room.insert(diagram::build(Formula { graph: self.graph.clone(), root }, limits)?)
            }
        })
    }

    fn cut_sets(&mut self) -> Result<CutSets, Doubt> {
        let forest = self.forest;
        let limits = self.limits;
        let Question { mission, moment, list, max_order, .. } = *self.question;
        let bounds = BooleanEncoder::of_names(forest, &mut self.graph).encode(self.top)[self.top];
        let family = Family::of(self.diagrams(bounds.upper)?, limits)?;
        self.diagrams.clear();

        let mut counts = family.count(ORDERS.max(max_order.map_or(0, |it| it.saturating_add(1))), limits)?;
        let (all, max_order) = (counts.total.clone(), max_order.unwrap_or(usize::MAX));
        if max_order < usize::MAX {
            counts.by_order.retain(|&(order, _)| order <= max_order);
            counts.total = counts.by_order.iter().map(|(_, count)| count).sum();
        }
        let names = |variables: &[usize]| {
            let mut names: Vec<_> = variables.iter().map(|&it| forest.nodes[it].name.clone()).collect();
            names.sort_unstable();
            names
        };
        let figure = |variable: usize| Some(forest.nodes[variable].law()?.chance(moment, mission)?.yes);
        let is_read = dynamic::read_by(forest, self.top, |_| false);
        let is_weighed = forest
            .nodes
            .iter()
            .zip(is_read)
            .all(|(it, is_read)| !is_read || !matches!(it.law(), Some(Law::Unknown(_))));
        let costs: Vec<_> =
            (0..forest.nodes.len()).map(|it| figure(it).filter(|_| is_weighed).map_or(1, cost)).collect();
        let sets =
            if list > 0 { family.cheapest(|it| costs[it], list, max_order, limits)? } else { Vec::new() };
        let mut listed: Vec<_> = (sets.iter())
            .map(|set| {
                let probability = set.iter().map(|&it| figure(it)).product();
                (set.iter().map(|&it| costs[it]).sum::<u128>(), CutSet { events: names(set), probability })
            })
            .collect();
        listed.sort_by(|(x, a), (y, b)| (x, a.events.len(), &a.events).cmp(&(y, b.events.len(), &b.events)));
        Ok(CutSets {
            are_all: counts.total == all,
            count: counts.total,
            by_order: counts.by_order,
            single_points: if max_order > 0 { names(&family.singles()) } else { Vec::new() },
            listed: listed.into_iter().map(|(_, set)| set).collect(),
            are_sufficient: bounds.lower == bounds.upper,
        })
    }
}

/// A whole number that grows as a probability shrinks, and adds where probabilities multiply.
fn cost(probability: f64) -> u128 {
    (-libm::log(probability).max(-1e9) * 1e15) as u128
}
