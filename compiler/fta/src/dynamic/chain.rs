//! The states of a cluster and the moves between them.
//!
//! The states are listed from those that the cluster can start in, by letting each event occur and all that depends
//! on it follow. Their number can be exponential in the events, so the limits are checked on the way.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Unsolved;
use super::unit::{State, Unit};
use crate::{Doubt, Limits};

/// Each set of the events that may be there from the start is a state of its own.
const MAX_INITIAL: usize = 20;

/// How many nodes of states are looked at between two checks of the limits.
const WORK_PER_CHECK: usize = 1 << 16;

/// A move at some rate, or a start with some probability.
pub(super) struct Move {
    pub weight: f64,
    /// Where in [`Chain::targets`] its states are. It has several if the order of dependent failures matters.
    pub targets: Range<usize>,
}

/// A continuous-time Markov chain.
#[derive(Default)]
pub(super) struct Chain {
    pub starts: Vec<Move>,
    /// The moves out of each state.
    pub moves: Vec<Vec<Move>>,
    pub targets: Vec<usize>,
    /// The values of the exits that occur, and the position among them of each state's.
    pub outcomes: IndexSet<Vec<bool>>,
    pub outcome_of: Vec<usize>,
}

struct Explorer<'a> {
    unit: &'a Unit,
    limits: &'a Limits,
    states: IndexSet<State, FxBuildHasher>,
    chain: Chain,
    /// The nodes looked at since the limits were checked.
    work: usize,
}

impl Chain {
    pub fn explore(unit: &Unit, limits: &Limits) -> Result<Chain, Unsolved> {
        let mut explorer =
            Explorer { unit, limits, states: IndexSet::default(), chain: Chain::default(), work: 0 };
        let fresh = unit.fresh();
        for (events, probability) in beginnings(&unit.initial)? {
            let start = explorer.settle(probability, unit.after(&fresh, &events)?.ok_or_else(forbidden)?)?;
            explorer.chain.starts.push(start);
        }
        while let Some(state) = explorer.states.get_index(explorer.chain.moves.len()).cloned() {
            let mut moves = Vec::new();
            for (event, rate) in unit.rates(&state) {
                explorer.spend(&state, 0)?;
                if let Some(next) = unit.after(&state, &[event])? {
                    moves.push(explorer.settle(rate, next)?);
                }
            }
            let chain = &mut explorer.chain;
            chain.moves.push(moves);
            chain.outcome_of.push(chain.outcomes.insert_full(unit.outcome(&state)).0);
        }
        Ok(explorer.chain)
    }
}

fn forbidden() -> Unsolved {
    Unsolved::Because("a failure that is bound to happen can break a `seq` or a `mutex`".into())
}

/// Each set of events that can be there from the start, with its probability.
pub(super) fn beginnings(initial: &[(usize, f64)]) -> Result<Vec<(Vec<usize>, f64)>, Unsolved> {
    if initial.iter().filter(|(_, it)| 0.0 < *it && *it < 1.0).count() > MAX_INITIAL {
        let reason = format!("order matters, and more than {MAX_INITIAL} events in one place have no rate");
        return Err(Unsolved::Because(reason));
    }
    let mut all = vec![(Vec::new(), 1.0)];
    for &(event, yes) in initial {
        let both = |(events, so_far): (Vec<_>, f64)| {
            [([&events[..], &[event]].concat(), so_far * yes), (events, so_far * (1.0 - yes))]
        };
        all = all.into_iter().flat_map(both).filter(|&(_, probability)| probability > 0.0).collect();
    }
    Ok(all)
}

impl Explorer<'_> {
    /// Counts a look at `state`, while `more` states are held besides those of the chain.
    fn spend(&mut self, state: &State, more: usize) -> Result<(), Doubt> {
        self.work += state.len();
        if self.work < WORK_PER_CHECK {
            return Ok(());
        }
        self.work = 0;
        let states = (self.states.len() + more) * (size_of_val(&state[..]) + 128);
        self.limits.check_holding(states + self.chain.targets.len() * 2 * size_of::<Move>())
    }

    /// The move to `state`, and on through all orders of the failures that depend on what has happened.
    fn settle(&mut self, weight: f64, state: State) -> Result<Move, Unsolved> {
        let first = self.chain.targets.len();
        let (mut pending, mut seen) = (vec![state], FxHashSet::default());
        while let Some(state) = pending.pop() {
            self.spend(&state, seen.len())?;
            let due = self.unit.due(&state);
            for &event in &due {
                self.spend(&state, seen.len())?;
                let next = self.unit.after(&state, &[event])?.ok_or_else(forbidden)?;
                pending.extend(seen.insert(next.clone()).then_some(next));
            }
            if due.is_empty() {
                self.chain.targets.push(self.states.insert_full(state).0);
            }
        }
        Ok(Move { weight, targets: first..self.chain.targets.len() })
    }
}
