//! The probability of a top, or bounds of it.
//!
//! The tree is encoded as one formula for each bound, and their probabilities are read off decision diagrams. If
//! both are the same formula, the figure is exact. Otherwise it is an interval, with a reason that names what is to
//! blame.

use index_vec::{IndexVec, index_vec};
use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

use crate::analysis::Analyser;
use crate::chance::{self, Chance};
use crate::dynamic::{self, Cluster, Solution, Unsolved};
use crate::encoder::BooleanEncoder;
use crate::logic::Lit;
use crate::{
    Analysis, Doubt, Forest, Gate, Importance, Kind, Law, Meaning, Moment, NodeId, Probability, Stated,
};

/// How many causes of doubt a reason names.
const MAX_REASONS: usize = 3;

/// Two bounds that agree this closely differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// What is known of the top at one [`Moment`].
struct Estimate {
    lower: f64,
    upper: f64,
    /// The formula whose probability is `upper`, if there is one, and the chances of its variables.
    formula: Option<Lit>,
    chances: Vec<Chance>,
    /// Whether `upper` is of the top's ever being true, since it can become false again.
    is_ever: bool,
    /// Whether one formula gives both bounds.
    is_tight: bool,
}

impl Estimate {
    fn exact(&self) -> Option<f64> {
        (self.upper - self.lower <= self.upper * ROUNDING).then_some(self.upper)
    }
}

impl Analyser<'_> {
    /// Fills in the probability and what follows from it.
    pub fn weigh(&mut self, clusters: &[Cluster], analysis: &mut Analysis) -> Result<(), Doubt> {
        let forest = self.forest;
        let mission = self.question.mission;
        let moment = self.question.moment;
        let mut is_solved: IndexVec<NodeId, _> = index_vec![false; forest.nodes.len()];
        let (mut solved, mut doubts) = (Vec::new(), IndexSet::new());
        for cluster in clusters {
            match cluster.solve(forest, mission, self.limits) {
                Ok(solution) => {
                    if let Solution::Between(..) = solution {
                        doubts.insert("the order of dependent failures is left open, and matters".into());
                    }
                    solved.push((cluster, solution));
                    cluster.nodes.iter().for_each(|&id| is_solved[id] = true);
                }
                Err(Unsolved::Because(reason)) => _ = doubts.insert(reason),
                Err(Unsolved::Halted(halt)) => {
                    doubts.insert(format!("order matters, and {halt} in the Markov chain"));
                    analysis.halt = Some(halt);
                }
            }
        }
        let is_read = dynamic::read_by(forest, self.top, |id| is_solved[id]);
        let plain: Vec<_> = forest.nodes.indices().filter(|&id| is_read[id] && !is_solved[id]).collect();
        let stated = self.stated();
        let laws =
            plain.iter().filter_map(|&id| forest.nodes[id].law()).chain(stated.iter().map(|it| &it.law));
        let shortest_interval = laws.filter_map(Law::interval).reduce(f64::min);

        let mut estimate = self.estimate(moment, &solved)?;
        analysis.meaning = match shortest_interval {
            _ if estimate.is_ever => Meaning::Ever,
            Some(interval) if moment == Moment::Worst && interval < mission => Meaning::WorstMoment,
            Some(_) if moment == Moment::Worst => Meaning::WorstMission,
            _ => Meaning::End,
        };
        analysis.at_end = match analysis.meaning {
            Meaning::End => estimate.exact(),
            _ => {
                let at_end = self.estimate(Moment::End, &solved)?;
                estimate.lower = estimate.lower.max(at_end.lower).min(estimate.upper);
                at_end.exact()
            }
        };
        analysis.peak = match (moment, estimate.formula) {
            (Moment::Worst, _) => shortest_interval.map(|_| estimate.upper),
            (Moment::End, formula) => (formula.zip(peak(forest, &plain, mission, &estimate.chances)))
                .map(|(formula, chances)| chance::probability(&self.diagrams[&formula], &chances)),
        };
        if let Some(formula) = estimate.formula.filter(|_| self.question.importance && estimate.is_tight) {
            analysis.importance = self.importance(formula, &estimate, &plain);
        }
        let exact = match estimate.exact() {
            None if moment == Moment::Worst && stated.is_empty() => {
                dynamic::ever::probability(forest, self.top, mission, self.limits)?
            }
            exact => exact,
        };
        analysis.probability = exact.map(Probability::Exact).unwrap_or_else(|| {
            doubts.extend(stated.iter().take(MAX_REASONS).map(|it| {
                format!(
                    "{} states a figure, and reads a fault that another event reads",
                    forest.describe(it.node)
                )
            }));
            doubts.extend(estimate.is_ever.then(|| "the top can become true and then false again".into()));
            let reason = reason(forest, &plain, doubts);
            Probability::Between { lower: estimate.lower, upper: estimate.upper, reason }
        });
        Ok(())
    }

    fn probability(&mut self, formula: Lit, chances: &[Chance]) -> Result<f64, Doubt> {
        Ok(chance::probability(self.diagrams(formula)?, chances))
    }

    fn estimate(&mut self, moment: Moment, solved: &[(&Cluster, Solution)]) -> Result<Estimate, Doubt> {
        let (mission, stated) = (self.question.mission, self.stated());
        let mut encoder = BooleanEncoder::of_figures(self.forest, &mut self.graph, moment, mission);
        solved.iter().for_each(|(cluster, solution)| encoder.encode_cluster(cluster, solution));
        let bounds = encoder.encode(self.top);
        let chances = encoder.chances;
        let top = bounds[self.top];
        let is_ever = moment == Moment::Worst && !top.rises;
        let formula = if is_ever { top.ever } else { top.upper };
        let lower = self.probability(top.lower, &chances)?;
        let upper = if formula == top.lower { lower } else { self.probability(formula, &chances)? };

        // So far the figures of the faults alone have counted. A stated figure that they allow may narrow the
        // bounds, and one that is higher than they allow widens them.
        let (mut is_higher, mut is_lower) = (false, false);
        for Stated { node, law, .. } in &stated {
            let figure = law.chance(moment, mission).map_or(1.0, |it| it.yes);
            is_higher |= figure > self.probability(bounds[*node].upper, &chances)?;
            is_lower |= figure < self.probability(bounds[*node].lower, &chances)?;
        }
        let as_stated = match () {
            () if is_higher => {
                let bound = self.bound_as_stated(moment, &stated)?;
                if bound > upper * (1.0 + ROUNDING) { bound } else { upper }
            }
            () if is_lower || stated.is_empty() => upper,
            () => self.bound_as_stated(moment, &stated)?.clamp(lower.min(upper), upper),
        };
        let (is_tight, formula) = (formula == top.lower, (as_stated == upper).then_some(formula));
        Ok(Estimate { lower, upper: as_stated, formula, chances, is_ever, is_tight })
    }

    /// An upper bound from the figures that are `stated`, however the events that share a fault depend on each other.
    fn bound_as_stated(&mut self, moment: Moment, stated: &[&Stated]) -> Result<f64, Doubt> {
        let (forest, mission) = (self.forest, self.question.mission);
        let own = IndexMap::<NodeId, &Law>::from_iter(stated.iter().map(|it| (it.node, &it.law)));
        let mut sets = UnionFind::new(forest.nodes.len());
        for Stated { node, reads, .. } in stated {
            self.limits.check()?;
            forest.cone(reads.iter().copied()).iter().for_each(|id| _ = sets.union(node.index(), id.index()));
        }
        let mut groups =
            IndexMap::<_, Vec<_>>::from_iter(own.keys().map(|id| (sets.find(id.index()), Vec::new())));
        let is_read = dynamic::read_by(forest, self.top, |id| own.contains_key(&id));
        for id in forest.nodes.indices().filter(|&id| is_read[id]) {
            let law = own.get(&id).copied().or(forest.nodes[id].law());
            if let Some(group) = groups.get_mut(&sets.find(id.index())) {
                group.extend(law.and_then(|it| it.ever(moment, mission)).map(|chance| (id, chance.yes)));
            }
        }
        let mut encoder = BooleanEncoder::of_figures(forest, &mut self.graph, moment, mission);
        groups.into_values().for_each(|group| encoder.couple(group));
        let top = encoder.encode(self.top)[self.top];
        let chances = encoder.chances;
        self.probability(if moment == Moment::Worst && !top.rises { top.ever } else { top.upper }, &chances)
    }

    fn importance(&self, formula: Lit, estimate: &Estimate, nodes: &[NodeId]) -> Vec<Importance> {
        let Estimate { upper: whole, chances, .. } = estimate;
        let influences = chance::influences(&self.diagrams[&formula], chances);
        let events =
            nodes.iter().filter(|&&id| !matches!(self.forest.nodes[id].law(), None | Some(Law::Unknown(_))));
        let mut all = Vec::from_iter(events.map(|&id| {
            let (influence, probability) = (influences[id.index()], chances[id.index()].yes);
            Importance {
                event: self.forest.nodes[id].name.clone(),
                probability,
                birnbaum: influence.slope,
                fussell_vesely: probability * influence.slope / whole,
                achievement: influence.with.yes / whole,
                reduction: whole / influence.without.yes,
            }
        }));
        // Single precision makes equals of those that differ only by rounding.
        let weight = |it: &Importance| it.fussell_vesely as f32;
        all.sort_by(|a, b| weight(b).total_cmp(&weight(a)).then_with(|| a.event.cmp(&b.event)));
        all
    }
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
