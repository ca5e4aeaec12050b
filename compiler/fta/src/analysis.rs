//! All that is asked of one tree.

use std::collections::hash_map::Entry;

use index_vec::{IndexVec, index_vec};
use indexmap::IndexSet;
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::chance::{self, Chance};
use crate::cut_sets::Family;
use crate::diagram::{self, Diagram};
use crate::dynamic::{self, Solution, Unsolved};
use crate::logic::{Formula, Graph, Lit};
use crate::shadow::Shadow;
use crate::{Forest, Gate, Halt, Kind, Law, Limits, NodeId};

/// How many orders, from the lowest, have their cut sets counted apart.
const ORDERS: usize = 64;

/// How many causes of doubt a reason names.
const MAX_REASONS: usize = 3;

/// What to work out besides the probability.
#[derive(Clone, Copy, Debug, Default)]
pub struct Question {
    /// The length of the mission, in hours.
    pub mission: f64,
    /// Whether to count the minimal cut sets.
    pub cut_sets: bool,
    /// How many of the most probable to list.
    pub list: usize,
    /// The size of the largest cut sets to count and list. The probability is of all.
    pub max_order: Option<usize>,
    /// Whether to work out the importance of each event.
    pub importance: bool,
}

/// The probability that a top is true at the end of the mission.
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
    /// The probability at the end of the mission.
    pub probability: Probability,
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
    pub halt: Option<Halt>,
}

/// Analyses the tree whose top is `top`.
pub fn analyse(forest: &Forest, top: NodeId, question: &Question, limits: Limits<'_>) -> Analysis {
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
    let is_timed =
        forest.nodes.iter().zip(is_read).any(|(it, is_read)| is_read && it.law().is_some_and(Law::is_timed));
    let unknown = |reason: String| Probability::Between { lower: 0.0, upper: 1.0, reason };
    let mut analysis = Analysis {
        probability: unknown(String::new()),
        peak: None,
        is_timed,
        cut_sets: None,
        importance: Vec::new(),
        halt: None,
    };
    if let Err(halt) = analyser.weigh(&clusters, &mut analysis) {
        return Analysis { probability: unknown(halt.to_string()), halt: Some(halt), ..analysis };
    }
    match question.cut_sets.then(|| analyser.cut_sets()).transpose() {
        Ok(cut_sets) => Analysis { cut_sets, ..analysis },
        Err(halt) => Analysis { halt: Some(halt), ..analysis },
    }
}

struct Analyser<'a> {
    forest: &'a Forest,
    top: NodeId,
    question: &'a Question,
    limits: Limits<'a>,
    graph: Graph,
    /// The diagrams of each formula so far. In a plain tree, one formula serves all questions.
    diagrams: FxHashMap<Lit, Vec<Diagram>>,
}

impl Analyser<'_> {
    fn diagrams(&mut self, root: Lit) -> Result<&[Diagram], Halt> {
        let limits = self.limits.less(self.diagrams.values().map(|it| diagram::bytes(it)).sum());
        Ok(match self.diagrams.entry(root) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                room.insert(diagram::build(Formula { graph: self.graph.clone(), root }, limits)?)
            }
        })
    }

    /// Fills in the probability and what follows from it.
    fn weigh(&mut self, clusters: &[dynamic::Cluster], analysis: &mut Analysis) -> Result<(), Halt> {
        let (forest, mission) = (self.forest, self.question.mission);
        let mut shadow = Shadow::of_figures(forest, &mut self.graph, mission);
        let mut is_solved: IndexVec<NodeId, _> = index_vec![false; forest.nodes.len()];
        let mut doubts = IndexSet::new();
        for cluster in clusters {
            match cluster.solve(forest, mission, self.limits) {
                Ok(solution) => {
                    if let Solution::Between(..) = solution {
                        doubts.insert("the order of dependent failures is left open, and matters".into());
                    }
                    shadow.adopt(cluster, &solution);
                    cluster.nodes.iter().for_each(|&id| is_solved[id] = true);
                }
                Err(Unsolved::Because(reason)) => _ = doubts.insert(reason),
                Err(Unsolved::Halted(halt)) => {
                    doubts.insert(format!("order matters, and {halt} in the Markov chain"));
                    analysis.halt = Some(halt);
                }
            }
        }
        let (bounds, chances) = (shadow.cast(self.top), shadow.chances);
        let lower = chance::probability(self.diagrams(bounds.lower)?, &chances);
        let diagrams = self.diagrams(bounds.upper)?;
        let upper =
            if bounds.lower == bounds.upper { lower } else { chance::probability(diagrams, &chances) };

        let is_read = dynamic::read_by(forest, self.top, |id| is_solved[id]);
        let plain: Vec<_> = forest.nodes.indices().filter(|&id| is_read[id] && !is_solved[id]).collect();
        analysis.peak = peak(forest, &plain, mission, &chances)
            .map(|it| chance::probability(&self.diagrams[&bounds.upper], &it));
        analysis.probability = if lower == upper {
            Probability::Exact(upper)
        } else {
            Probability::Between { lower, upper, reason: reason(forest, &plain, doubts) }
        };
        if self.question.importance && bounds.lower == bounds.upper {
            let influences = chance::influences(&self.diagrams[&bounds.upper], &chances);
            let has_figure =
                |id: &&NodeId| forest.nodes[**id].law().is_some_and(|it| it.at(mission).is_some());
            analysis.importance.extend(plain.iter().filter(has_figure).map(|&id| {
                let (influence, probability) = (influences[id.index()], chances[id.index()].yes);
                Importance {
                    event: forest.nodes[id].name.clone(),
                    probability,
                    birnbaum: influence.slope,
                    fussell_vesely: probability * influence.slope / upper,
                    achievement: influence.with.yes / upper,
                    reduction: upper / influence.without.yes,
                }
            }));
            // Single precision makes equals of those that differ only by rounding.
            let weight = |it: &Importance| it.fussell_vesely as f32;
            analysis
                .importance
                .sort_by(|a, b| weight(b).total_cmp(&weight(a)).then_with(|| a.event.cmp(&b.event)));
        }
        Ok(())
    }

    fn cut_sets(&mut self) -> Result<CutSets, Halt> {
        let (forest, limits, Question { mission, list, max_order, .. }) =
            (self.forest, self.limits, *self.question);
        let bounds = Shadow::of_names(forest, &mut self.graph).cast(self.top);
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
        let figure = |variable: usize| forest.nodes[variable].law().and_then(|law| law.at(mission));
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

/// `chances` with each tested event at its worst, if the tree has such and none of its failures can do good.
fn peak(forest: &Forest, nodes: &[NodeId], mission: f64, chances: &[Chance]) -> Option<Vec<Chance>> {
    let mut worst = None;
    for &id in nodes {
        match &forest.nodes[id].kind {
            Kind::Gate(Gate::Not | Gate::Xor, _) => return None,
            Kind::Event { law, .. } if law.is_mended() => {
                worst.get_or_insert_with(|| chances.to_vec())[id.index()] = law.peak(mission)?;
            }
            _ => {}
        }
    }
    worst
}

/// Why there is no exact figure: `doubts`, and what is to blame among `nodes`.
fn reason(forest: &Forest, nodes: &[NodeId], doubts: IndexSet<String>) -> String {
    let blame = |&id: &NodeId| match &forest.nodes[id].kind {
        Kind::Event { law: Law::Unknown(why), .. } => Some((id, why.as_str())),
        Kind::Gate(Gate::Timed | Gate::Total, _) => Some((id, "depends on a duration")),
        Kind::Gate(Gate::Latched, _) => Some((id, "remembers what may have passed")),
        _ => None,
    };
    let mut blamed = nodes.iter().filter_map(blame);
    let mut reasons: Vec<_> = doubts.into_iter().collect();
    for (id, why) in blamed.by_ref().take(MAX_REASONS) {
        let reason = format!("{} {why}", forest.describe(id));
        reasons.extend((!reasons.iter().any(|it| it.ends_with(&reason))).then_some(reason));
    }
    let more = blamed.count() + reasons.len().saturating_sub(MAX_REASONS);
    reasons.truncate(MAX_REASONS);
    reasons.extend((more > 0).then(|| format!("and {more} more")));
    reasons.join("; ")
}
