//! A property as a deadline, in the manner of k-liveness (Claessen and Sörensson, 2012).
//!
//! A run that breaks the property stays for ever in an accepting part of the automaton of its negation. Observers follow
//! all ways through that automaton at once, and say for how long some way has been in such a part: the property is then
//! *pending*. A *round* of that is over once each promise has been kept and each channel served, and a long time has then
//! passed. A run that breaks the property has endlessly many rounds, so it holds if no run has more than a few.
//!
//! The converse is not so. A run with many rounds only suggests where to look for an endless one.

use std::collections::BTreeSet;

use faultweave_model::ir::*;
use faultweave_model::wiring::Wiring;
use faultweave_search::{Doubt, Limits};
use indexmap::IndexSet;
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;

use super::tableau::Tableau;

/// The most different conditions in a formula, and the most arcs of its automaton.
const MAX_ATOMS: usize = 10;
const MAX_ARCS: usize = 20_000;

/// For each level of patience, the rounds, and by what the sum of the model's durations is multiplied for one.
const LEVELS: [(usize, u64); 4] = [(1, 1), (4, 1), (2, 64), (8, 1024)];

/// How long a watchdog lets a property be pending.
#[derive(Clone, Copy)]
pub struct Patience {
    rounds: usize,
    ticks: u64,
}

impl Patience {
    /// The levels to try for `model`, least first.
    pub fn levels(model: &Model) -> [Patience; LEVELS.len()] {
        let wiring = Wiring::new(model);
        let debounces = model.transitions.iter().filter_map(|transition| match transition.trigger {
            Trigger::Debounce(_, wait) => Some(wait.ticks),
            _ => None,
        });
        let deadlines = model.channels.iter().filter_map(|channel| Some(channel.deadline?.ticks));
        let waits = wiring.longest_after.iter().chain(&wiring.longest_start).chain(&wiring.periods).copied();
        let sum = waits.chain(debounces).chain(deadlines).fold(1, u64::saturating_add);
        LEVELS.map(|(rounds, factor)| Patience { rounds, ticks: sum.saturating_mul(factor).min(1 << 40) })
    }
}

/// The observers of one property.
pub struct Watchdog {
    pub is_pending: NodeId,
    /// True once its patience is at an end.
    pub barks: NodeId,
}

/// A step of the automaton.
struct Arc {
    /// The value of each atom in it.
    atoms: Vec<bool>,
    put_off: BTreeSet<usize>,
}

/// The states of a tableau, of which the first is that before the start.
pub struct Automaton {
    tableau: Tableau,
    arcs: DiGraph<(), Arc>,
    /// For each state in an accepting part, the number of that: a run can stay there and keep every promise.
    parts: Vec<Option<usize>>,
}

impl Automaton {
    /// The automaton of the runs of which `ltl` is false.
    pub fn of_negation(ltl: &Ltl, limits: &Limits) -> Result<Automaton, Doubt> {
        let (tableau, negation) = Tableau::of_negation(ltl);
        if tableau.atoms.len() > MAX_ATOMS {
            return Err(Doubt::TooMany(MAX_ATOMS, "conditions in the formula"));
        }
        let (mut states, mut arcs, mut from) =
            (IndexSet::from([BTreeSet::from([negation])]), DiGraph::new(), 0);
        arcs.add_node(());
        while from < states.len() {
            for values in 0..1u32 << tableau.atoms.len() {
                limits.check()?;
                let atoms = Vec::from_iter((0..tableau.atoms.len()).map(|atom| values >> atom & 1 == 1));
                for way in tableau.ways(&states[from], &atoms)? {
                    let (to, is_new) = states.insert_full(way.owed);
                    if is_new {
                        arcs.add_node(());
                    }
                    let arc = Arc { atoms: atoms.clone(), put_off: way.put_off };
                    arcs.add_edge(NodeIndex::new(from), NodeIndex::new(to), arc);
                }
                if arcs.edge_count() > MAX_ARCS {
                    return Err(Doubt::TooMany(MAX_ARCS, "ways to meet the formula"));
                }
            }
            from += 1;
        }
        let mut parts = vec![None; states.len()];
        for (number, part) in kosaraju_scc(&arcs).into_iter().enumerate() {
            let inner =
                part.iter().flat_map(|&state| arcs.edges(state)).filter(|it| part.contains(&it.target()));
            let never_kept = inner.map(|arc| arc.weight().put_off.clone()).reduce(|a, b| &a & &b);
            if never_kept.is_some_and(|promises| promises.is_empty()) {
                part.iter().for_each(|state| parts[state.index()] = Some(number));
            }
        }
        Ok(Automaton { tableau, arcs, parts })
    }

    /// The arcs that stay in an accepting part.
    fn inner_arcs(&self) -> impl Iterator<Item = EdgeReference<'_, Arc>> {
        let part = |state: NodeIndex| self.parts[state.index()];
        self.arcs
            .edge_references()
            .filter(move |it| part(it.source()).is_some() && part(it.source()) == part(it.target()))
    }

    /// Adds the observers of a watchdog to `model`.
    pub fn watchdog(&self, model: &mut Model, patience: Patience) -> Watchdog {
        let accepting =
            Vec::from_iter(self.arcs.node_indices().filter(|it| self.parts[it.index()].is_some()));
        let is_useful =
            |&state: &NodeIndex| accepting.iter().any(|&it| has_path_connecting(&self.arcs, state, it, None));
        let useful = Vec::from_iter(self.arcs.node_indices().filter(is_useful));

        // For each state, whether some way has led there.
        let has_started = model.watch(Expr::truth(true));
        let at = Observers::next(model, &useful);
        let was_at = |state: NodeIndex| match state.index() {
            0 => at.previously(state).or(Expr::previously(has_started).negated()),
            _ => at.previously(state),
        };
        for &state in &useful {
            model.watch(self.takes(self.arcs.edge_references().filter(|it| it.target() == state), was_at));
        }

        // The same for the ways that have stayed in an accepting part since there last was none (a breakpoint).
        let stays = Observers::next(model, &accepting);
        let is_pending = stays.first + accepting.len();
        for &state in &accepting {
            let goes_on =
                self.takes(self.inner_arcs().filter(|it| it.target() == state), |it| stays.previously(it));
            model.watch(goes_on.or(Expr::previously(is_pending).negated().and(Expr::node(at.of(state)))));
        }
        model.observe(Gate::Or(accepting.iter().map(|&state| stays.of(state)).collect()));

        // The way that is accepted need not be among those that stay, so any way may keep a promise.
        let promises = BTreeSet::from_iter(self.inner_arcs().flat_map(|arc| &arc.weight().put_off));
        let kept = |promise| {
            self.takes(self.inner_arcs().filter(|it| !it.weight().put_off.contains(promise)), was_at)
        };
        let duties = promises.into_iter().map(kept).chain(channels_served(model)).collect();
        Watchdog { is_pending, barks: count_rounds(model, is_pending, duties, patience) }
    }

    /// That this step is along one of `arcs`, from a state that a way `was_at`.
    fn takes<'a>(
        &self,
        arcs: impl Iterator<Item = EdgeReference<'a, Arc>>,
        was_at: impl Fn(NodeIndex) -> Expr,
    ) -> Expr {
        let literal = |(&atom, &value): (&NodeId, &bool)| {
            if value { Expr::node(atom) } else { Expr::node(atom).negated() }
        };
        let take = |arc: EdgeReference<'a, Arc>| {
            self.tableau
                .atoms
                .iter()
                .zip(&arc.weight().atoms)
                .map(literal)
                .fold(was_at(arc.source()), Expr::and)
        };
        any(arcs.map(take).collect())
    }
}

/// The observers that are about to be added for some states, one for each in order.
struct Observers<'a> {
    first: NodeId,
    states: &'a [NodeIndex],
}

impl<'a> Observers<'a> {
    fn next(model: &Model, states: &'a [NodeIndex]) -> Self {
        Observers { first: model.nodes.next_idx(), states }
    }

    fn of(&self, state: NodeIndex) -> NodeId {
        self.first + self.states.partition_point(|&it| it < state)
    }

    fn previously(&self, state: NodeIndex) -> Expr {
        Expr::previously(self.of(state))
    }
}

/// That one of `conditions` holds, as a balanced tree: there may be thousands.
fn any(mut conditions: Vec<Expr>) -> Expr {
    if conditions.len() < 2 {
        return conditions.pop().unwrap_or(Expr::truth(false));
    }
    let later = conditions.split_off(conditions.len() / 2);
    any(conditions).or(any(later))
}

/// For each channel that time alone does not force to deliver: that it is empty, or has delivered in this step.
fn channels_served(model: &Model) -> Vec<Expr> {
    let served = |channel: ChannelId| {
        let length = Expr { kind: ExprKind::Len(channel), ..Expr::integer(0) };
        let length = Expr { ty: Type::Int { lo: 0, hi: model.channels[channel].capacity.into() }, ..length };
        let own = model
            .events
            .iter_enumerated()
            .filter(|it| it.1.kind == EventKind::Message { via: Some(channel) });
        let delivered = own.map(|(message, _)| Expr::condition(ExprKind::Sent(message, None)));
        any(delivered.chain([Expr::binary(BinaryOp::Eq, length, Expr::integer(0))]).collect())
    };
    model
        .channels
        .indices()
        .filter(|&channel| model.channels[channel].deadline.is_none())
        .map(served)
        .collect()
}

/// Adds an observer that is true once `patience` has run out while `is_pending` stayed true.
fn count_rounds(model: &mut Model, is_pending: NodeId, duties: Vec<Expr>, patience: Patience) -> NodeId {
    let ends_round = model.nodes.next_idx() + duties.len() + 1;
    let mut is_waiting = Expr::node(is_pending);
    if patience.rounds > 1 {
        is_waiting = is_waiting.and(Expr::previously(ends_round).negated());
    }
    let mut done = Vec::new();
    for duty in duties {
        let is_done = Expr::previously(model.nodes.next_idx()).or(duty);
        done.push(Expr::node(model.watch(is_waiting.clone().and(is_done))));
    }
    let waits = model.watch(done.into_iter().fold(is_waiting, Expr::and));
    model.observe(Gate::Held(Duration { ticks: patience.ticks, span: Span::NONE }, waits));
    let mut has_had = Expr::truth(true);
    for _ in 1..patience.rounds {
        let own = model.nodes.next_idx();
        model
            .watch(Expr::node(is_pending).and(Expr::previously(own).or(has_had.and(Expr::node(ends_round)))));
        has_had = Expr::previously(own);
    }
    model.watch(has_had.and(Expr::node(ends_round)))
}
