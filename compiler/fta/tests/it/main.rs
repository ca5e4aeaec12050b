//! The analysis against plain enumeration, and against figures that are known.

mod histories;
mod known;
mod truth_tables;

use faultweave_fta::{
    Analysis, Forest, Gate, Kind, Law, Limits, Moment, NodeId, Probability, Question, analyse,
};

/// All that can be asked, at the end of a mission of one hour.
const EVERYTHING: Question = Question {
    mission: 1.0,
    moment: Moment::End,
    cut_sets: true,
    list: 10_000,
    max_order: None,
    importance: true,
};

fn everything(forest: &Forest, top: NodeId) -> Analysis {
    analyse(forest, top, &EVERYTHING, &Limits::default())
}

#[track_caller]
fn exact(analysis: &Analysis) -> f64 {
    match &analysis.probability {
        Probability::Exact(it) => *it,
        other => panic!("no exact figure: {other:?}"),
    }
}

fn is_close(found: f64, expected: f64) -> bool {
    found == expected || (found - expected).abs() <= 1e-9 * expected.abs()
}

/// A forest of events named `e0`, `e1` and so on.
fn events(laws: impl IntoIterator<Item = Law>) -> (Forest, Vec<NodeId>) {
    let mut forest = Forest::default();
    let events = laws
        .into_iter()
        .enumerate()
        .map(|(at, law)| forest.add(format!("e{at}"), Kind::event(law)))
        .collect();
    (forest, events)
}

/// Adds random gates of these kinds over what is there, and gives the last.
fn grow(forest: &mut Forest, dice: &mut fastrand::Rng, kinds: &[Gate], count: usize) -> NodeId {
    for _ in 0..count {
        let gate = kinds[dice.usize(..kinds.len())];
        let arity = if matches!(gate, Gate::Not | Gate::Latched) { 1 } else { dice.usize(2..=4) };
        let gate = if let Gate::AtLeast(_) = gate { Gate::AtLeast(dice.usize(1..=arity)) } else { gate };
        let size = forest.nodes.len();
        let mut input = || {
            NodeId::new(if dice.bool() {
                dice.usize(..size)
            } else {
                dice.usize(size.saturating_sub(4)..size)
            })
        };
        let inputs = (0..arity).map(|_| input()).collect();
        forest.formula(gate, inputs);
    }
    forest.nodes.last_idx()
}

/// The value of a gate that has no memory.
fn value(gate: Gate, inputs: &[bool]) -> bool {
    let count = inputs.iter().filter(|&&it| it).count();
    match gate {
        Gate::And => count == inputs.len(),
        Gate::Or => count > 0,
        Gate::Not => count == 0,
        Gate::Xor => count % 2 == 1,
        Gate::AtLeast(needed) => count >= needed,
        other => panic!("{other:?} has a memory"),
    }
}
