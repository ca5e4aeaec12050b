//! A breadth-first search of a spec and a mutant together on the interpreter, for the specs that have no
//! [product](faultweave_model::product).

use std::ops::ControlFlow;

use faultweave_model::interp::{Config, Interpreter, Memory, Move, Outcome, Stop, Trace};
use faultweave_model::ir::{FaultId, Gate, Value};
use faultweave_search::{Answer, Doubt, Limits};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::script::{Reaction, react};

/// An input with more argument lists than this, or a step with more sequences of choices, has only so
/// many tried. That finds runs, and proves nothing.
const MAX_WAYS: usize = 4096;

/// The configurations of the spec and of the mutant, and the faults injected so far if those are counted.
type Pair = (Config, Config, Vec<FaultId>);

/// The pair that another was first reached from, and the step.
type Origin = (usize, (Move, Vec<Value>));

/// One search.
pub struct Lockstep<'a> {
    pub spec: &'a Interpreter<'a>,
    pub mutant: &'a Interpreter<'a>,
    pub faults: &'a [FaultId],
    pub max_faults: Option<u32>,
    pub limits: &'a Limits,
}

impl Lockstep<'_> {
    /// A shortest run that kills the mutant, from the start or on `from` two configurations. Each step
    /// that is tried takes one from `steps`.
    pub fn search(&self, from: Option<(Config, Config)>, steps: &mut u64) -> Answer {
        let (moves, mut doubt) = self.moves();
        let is_start = from.is_none();
        let (ours, theirs) = from.unwrap_or_else(|| (self.spec.blank(), self.mutant.blank()));
        let forgets = self.observers_are_independent();
        let mut bytes = 0;
        let mut pairs = IndexMap::<Pair, Origin, FxBuildHasher>::default();
        // The pair before the start is no pair after it, even if the start changes nothing.
        let mut root = Some((ours, theirs, Vec::new()));
        for at in 0.. {
            let Some((ours, theirs, used)) = root.take().or_else(|| Some(pairs.get_index(at - 1)?.0.clone()))
            else {
                break;
            };

            for action in if is_start && at == 0 { &[Move::Start][..] } else { &moves } {
                let Some(used) = action.faults_after(&used, self.max_faults) else { continue };
                let mut ways = 0;
                let end = self.spec.each_outcome(&ours, action, |outcome, _| {
                    ways += 1;
                    match self.limits.check().and(self.limits.allow(bytes)) {
                        Err(limit) => return ControlFlow::Break(Err(limit)),
                        Ok(()) if *steps == 0 => return ControlFlow::Break(Err(Doubt::Budget)),
                        Ok(()) if ways > MAX_WAYS => return ControlFlow::Break(Err(Doubt::TooWide)),
                        Ok(()) => {}
                    }
                    *steps = steps.saturating_sub(1 + outcome.record.taken.len() as u64 / 4);
                    let choices = outcome.choices();
                    let mut next = match outcome.end {
                        Ok(next) => next,
                        Err(Stop::TooMuchWork) => return ControlFlow::Break(Err(Doubt::TooMuchWork)),
                        Err(_) => return ControlFlow::Continue(()),
                    };
                    match react(self.mutant, &theirs, action, &choices, &outcome.record.outputs) {
                        Reaction::Killed => return ControlFlow::Break(Ok(choices)),
                        Reaction::Alike(Outcome { end: Ok(other), .. }) => {
                            if forgets {
                                next.nodes.raw.fill(Memory::default());
                            }
                            pairs.entry((next, other, used.clone())).or_insert_with_key(
                                |(ours, theirs, _)| {
                                    bytes += 2 * (ours.bytes() + theirs.bytes());
                                    (at, (action.clone(), choices))
                                },
                            );
                        }
                        _ => return ControlFlow::Break(Err(Doubt::TooMuchWork)),
                    }
                    ControlFlow::Continue(())
                });
                match end {
                    ControlFlow::Break(Ok(choices)) => {
                        return Answer::Reached(way(&pairs, at, (action.clone(), choices)));
                    }
                    ControlFlow::Break(Err(Doubt::TooWide)) => doubt = Some(Doubt::TooWide),
                    ControlFlow::Break(Err(limit)) => return Answer::Unknown(limit.into()),
                    ControlFlow::Continue(()) => {}
                }
            }
        }
        doubt.map_or(Answer::Unreachable, |doubt| Answer::Unknown(doubt.into()))
    }

    /// The moves to try, and a doubt if they are not all.
    fn moves(&self) -> (Vec<Move>, Option<Doubt>) {
        let (mut moves, are_all) = self.spec.model.first_moves(MAX_WAYS, self.faults);
        moves.retain(|action| *action != Move::Tick || self.spec.is_timed());
        (moves, (!are_all).then_some(Doubt::TooWide))
    }

    /// Observers matter only by failing, which their memory has no part in unless a condition reads one.
    fn observers_are_independent(&self) -> bool {
        let mut gates = self.spec.model.nodes.iter().map(|node| &node.gate);
        gates.all(|gate| !matches!(gate, Gate::Condition(_)) || gate.reads().is_empty())
    }
}

/// The run to pair number `at`, counted from the root, and on by `last`.
fn way(pairs: &IndexMap<Pair, Origin, FxBuildHasher>, mut at: usize, last: (Move, Vec<Value>)) -> Trace {
    let mut steps = vec![last];
    while at > 0 {
        let (earlier, step) = &pairs[at - 1];
        steps.push(step.clone());
        at = *earlier;
    }
    Trace { steps: steps.into_iter().rev().collect() }
}
