//! The probability that a small tree with `not` or `xor` is ever true, as a Markov chain that stops once it is.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::chain::{Chain, Move, beginnings};
use super::{Solution, Unsolved, transient};
use crate::{Doubt, Forest, Gate, Kind, Law, Limits, NodeId, Ties};

/// The size of the largest tree that is tried, and of the largest chain. Beyond them, a tree keeps its bounds.
const MAX_EVENTS: usize = 12;
const MAX_NODES: usize = 256;
const MAX_STATES: usize = 1 << 14;

/// The most that the moves of a chain times its expected ticks may come to.
const MAX_WORK: f64 = 1e8;

/// The value of each node. Then, for each input of a `pand` after its first, whether it last became true no earlier
/// than the one before.
type State = Vec<bool>;

/// A tree whose nodes have their positions for names, each after its inputs. The top is the last.
struct Tree {
    gates: Vec<(usize, Gate, Vec<usize>)>,
    rates: Vec<(usize, f64)>,
    /// The nodes that may be true from the start, with their probability.
    initial: Vec<(usize, f64)>,
    size: usize,
}

/// The probability that `top` is true at some time up to `mission`, if the tree is small and every event has a plain
/// rate or is drawn at the start.
pub(crate) fn probability(
    forest: &Forest,
    top: NodeId,
    mission: f64,
    limits: &Limits,
) -> Result<Option<f64>, Doubt> {
    let Some(chain) = Tree::new(forest, top).and_then(|tree| tree.explore(mission)) else { return Ok(None) };
    match transient::solve(&chain, mission, limits) {
        Ok(Solution::Joint(outcomes)) => {
            let reached = outcomes.iter().find(|(values, _)| values[0]);
            Ok(Some(reached.map_or(0.0, |(_, probability)| probability.min(1.0))))
        }
        Ok(Solution::Between(..)) | Err(Unsolved::Because(_)) => Ok(None),
        Err(Unsolved::Halted(halt)) => Err(halt),
    }
}

impl Tree {
    fn new(forest: &Forest, top: NodeId) -> Option<Tree> {
        let order = forest.cone([top]);
        let places: FxHashMap<NodeId, usize> = order.iter().copied().zip(0..).collect();
        let mut tree = Tree { gates: Vec::new(), rates: Vec::new(), initial: Vec::new(), size: order.len() };
        for (at, &id) in order.iter().enumerate() {
            match &forest.nodes[id].kind {
                Kind::Constant(value) => tree.initial.push((at, f64::from(u8::from(*value)))),
                Kind::Event { law: Law::Probability(it), .. } => tree.initial.push((at, *it)),
                Kind::Event { law: Law::Rate(rate), .. } => tree.rates.push((at, *rate)),
                Kind::Gate(
                    gate @ (Gate::And
                    | Gate::Or
                    | Gate::Not
                    | Gate::Xor
                    | Gate::AtLeast(_)
                    | Gate::Latched
                    | Gate::Pand(Ties::InOrder)),
                    inputs,
                ) => tree.gates.push((at, *gate, inputs.iter().map(|it| places[it]).collect())),
                Kind::Event { .. } | Kind::Gate(..) => return None,
            }
        }
        let is_small = tree.size <= MAX_NODES && tree.rates.len() + tree.initial.len() <= MAX_EVENTS;
        let is_plain = forest.dependencies.is_empty() && forest.restrictions.is_empty();
        let negates = tree.gates.iter().any(|(_, gate, _)| matches!(gate, Gate::Not | Gate::Xor));
        (is_small && is_plain && negates).then_some(tree)
    }

    fn explore(&self, mission: f64) -> Option<Chain> {
        let pands = self.gates.iter().filter(|(_, gate, _)| matches!(gate, Gate::Pand(_)));
        let fresh = vec![false; self.size + pands.map(|(.., inputs)| inputs.len() - 1).sum::<usize>()];
        let (mut states, mut chain) = (IndexSet::<State, FxBuildHasher>::default(), Chain::default());
        let step = |chain: &mut Chain, weight, target| {
            chain.targets.push(target);
            Move { weight, targets: chain.targets.len() - 1..chain.targets.len() }
        };
        for (events, probability) in beginnings(&self.initial).ok()? {
            let start = step(&mut chain, probability, states.insert_full(self.after(&fresh, &events)).0);
            chain.starts.push(start);
        }
        while let Some(state) = states.get_index(chain.moves.len()).cloned() {
            let is_reached = state[self.size - 1];
            let moves = (self.rates.iter())
                .filter(|&&(event, rate)| !is_reached && !state[event] && rate > 0.0)
                .map(|&(event, rate)| {
                    step(&mut chain, rate, states.insert_full(self.after(&state, &[event])).0)
                })
                .collect();
            chain.moves.push(moves);
            chain.outcome_of.push(chain.outcomes.insert_full(vec![is_reached]).0);
            if states.len() > MAX_STATES {
                return None;
            }
        }
        let ticks = mission * self.rates.iter().map(|(_, rate)| rate).sum::<f64>();
        (ticks * chain.targets.len() as f64 <= MAX_WORK).then_some(chain)
    }

    /// The state once `events` have occurred in one instant.
    fn after(&self, before: &[bool], events: &[usize]) -> State {
        let (mut state, mut pair) = (before.to_vec(), self.size);
        events.iter().for_each(|&event| state[event] = true);
        for (at, gate, inputs) in &self.gates {
            let count = inputs.iter().filter(|&&it| state[it]).count();
            state[*at] = match *gate {
                Gate::And => count == inputs.len(),
                Gate::Not => count == 0,
                Gate::Xor => count % 2 == 1,
                Gate::AtLeast(needed) => count >= needed,
                Gate::Latched => count > 0 || before[*at],
                Gate::Pand(_) => {
                    let first = pair;
                    for neighbours in inputs.windows(2) {
                        let (left, right) = (neighbours[0], neighbours[1]);
                        state[pair] = state[left] && state[right] && (before[pair] || !before[right]);
                        pair += 1;
                    }
                    count == inputs.len() && state[first..pair].iter().all(|&is_in_order| is_in_order)
                }
                _ => count > 0,
            };
        }
        state
    }
}
