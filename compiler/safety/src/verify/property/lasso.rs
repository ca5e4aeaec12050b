//! Endless runs, each as a stem and a loop.

use std::hash::BuildHasher;

use faultweave_model::interp::{Config, Interpreter, Menu, Move, Trace};
use faultweave_model::ir::{ChannelId, LogicOp, Ltl, Model, NodeId, Type};
use faultweave_search::{Doubt, Limits};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// How many steps a loop is unrolled to at most, so that observers which the property does not read repeat too.
const MAX_UNROLLED: usize = 200_000;

/// How many steps of a run are searched for a loop.
const MAX_SEARCHED: usize = 1 << 21;

/// A run whose steps from `loop_start` on repeat for ever.
pub struct Lasso {
    pub trace: Trace,
    pub loop_start: usize,
}

impl Lasso {
    /// Repeats the steps of `trace` after its `stem` until the whole configuration comes round.
    pub fn closed(model: &Model, mut trace: Trace, stem: usize) -> Lasso {
        let (interp, cycle) = (Interpreter::new(model), trace.steps.slice(stem..));
        trace.steps.truncate(stem);
        let mut config = interp.last_outcome(&trace).and_then(|outcome| outcome.end.ok());
        let mut seen = FxHashMap::default();
        while let Some(before) = config.filter(|_| trace.steps.len() < stem + MAX_UNROLLED) {
            if let Some(start) = seen.insert(before.clone(), trace.steps.len()) {
                return Lasso { trace, loop_start: start };
            }
            trace.steps.append(&cycle);
            config = cycle.iter().try_fold(before, |config, (action, choices)| {
                interp.step_with(&config, action, choices).end.ok()
            });
        }
        trace.steps.truncate(stem + cycle.len());
        Lasso { trace, loop_start: stem }
    }

    /// A lasso of which `formula` is false. Its loop is a part of `run`, or of letting time pass after that, in which the
    /// observer `is_pending` stays true. `observed` is the interpreter of `model` with that observer.
    pub fn along(
        model: &Model,
        formula: &Ltl,
        ((observed, is_pending), run): ((&Interpreter<'_>, NodeId), &Trace),
        limits: &Limits,
    ) -> Result<Option<Lasso>, Doubt> {
        let (mut given, mut trace, mut config) = (run.steps.iter(), Trace::default(), observed.blank());
        // For the hash of each configuration: after how many steps it first came, and how many of those were ticks.
        let (mut seen, mut ticks, mut loops) = (FxHashMap::<u64, (usize, usize)>::default(), 0, 0usize);
        while trace.steps.len() < MAX_SEARCHED.min(4 * run.steps.len() + 1000) {
            limits.check_at(trace.steps.len(), 32 * seen.len())?;
            let (action, outcome) = match given.next() {
                Some((action, choices)) => (action.clone(), observed.step_with(&config, action, choices)),
                None => {
                    let action = fair_move(&config, trace.steps.len());
                    let outcome =
                        observed.step(&config, &action, &mut |_: &Type, menu: Menu<'_>| menu.get(0));
                    (action, outcome)
                }
            };
            ticks += usize::from(action == Move::Tick);
            trace.steps.push((action, outcome.choices()));
            let Ok(next) = outcome.end else { break };
            config = next;
            if !config.nodes[is_pending].value {
                (seen, loops) = Default::default();
                continue;
            }
            let mut own = config.clone();
            own.nodes.truncate(model.nodes.len());
            let (stem, ticks_then) =
                *seen.entry(FxBuildHasher.hash_one(own)).or_insert((trace.steps.len(), ticks));
            // Judging a loop takes as long as the run, so ever fewer are judged.
            loops += usize::from(ticks_then < ticks);
            if ticks_then < ticks && loops.is_power_of_two() {
                let lasso = Lasso { trace: trace.clone(), loop_start: stem };
                if lasso.refutes(model, formula) {
                    return Ok(Some(lasso));
                }
            }
        }
        Ok(None)
    }

    /// Whether its loop comes round, lets time pass and serves each channel, and `formula` is false of it.
    fn refutes(&self, model: &Model, formula: &Ltl) -> bool {
        let interp = Interpreter::new(model);
        let (mut config, mut entry, mut values) = (interp.blank(), None, Vec::new());
        let (mut has_ticked, mut unserved) = (false, Vec::from_iter(model.channels.indices()));
        for (at, (action, choices)) in self.trace.steps.iter().enumerate() {
            if at == self.loop_start {
                entry = Some(config.clone());
            }
            let Ok(next) = interp.step_with(&config, action, choices).end else { return false };
            config = next;
            values.push(Vec::from_iter(config.nodes.iter().map(|node| node.value)));
            if at >= self.loop_start {
                has_ticked |= *action == Move::Tick;
                unserved.retain(|&channel| {
                    *action != Move::Deliver(channel) && !config.channels[channel].is_empty()
                });
            }
        }
        entry == Some(config) && has_ticked && unserved.is_empty() && !self.truth(formula, &values)[0]
    }

    /// Whether `formula` is true at each step, given the `values` of the observers after each.
    fn truth(&self, formula: &Ltl, values: &[Vec<bool>]) -> Vec<bool> {
        let of = |part: &Ltl| self.truth(part, values);
        let not = |truth: Vec<bool>| Vec::from_iter(truth.into_iter().map(|it| !it));
        let next = |at: usize| if at + 1 < values.len() { at + 1 } else { self.loop_start };
        let until = |meanwhile: Vec<bool>, mut truth: Vec<bool>| {
            // The first time round settles the loop's first step, and the second all others.
            for at in (0..truth.len()).chain(self.loop_start..truth.len()).rev() {
                truth[at] |= meanwhile[at] && truth[next(at)];
            }
            truth
        };
        match formula {
            Ltl::Atom(node) => values.iter().map(|step| step[node.index()]).collect(),
            Ltl::Not(a) => not(of(a)),
            Ltl::Logic(op, a, b) => {
                let join = |(a, b): (bool, bool)| match op {
                    LogicOp::And => a && b,
                    LogicOp::Or => a || b,
                    LogicOp::Implies => !a || b,
                };
                of(a).into_iter().zip(of(b)).map(join).collect()
            }
            Ltl::Next(a) => {
                let truth = of(a);
                (0..values.len()).map(|at| truth[next(at)]).collect()
            }
            Ltl::Eventually(a) => until(vec![true; values.len()], of(a)),
            Ltl::Always(a) => not(until(vec![true; values.len()], not(of(a)))),
            Ltl::Until(a, b) => until(of(a), of(b)),
        }
    }
}

/// The move with that number in a run that gives no input. Time and each channel that holds a message take turns.
fn fair_move(config: &Config, number: usize) -> Move {
    let waiting = Vec::from_iter(config.channels.indices().filter(|&it| !config.channels[it].is_empty()));
    let is_overdue = |channel: &&ChannelId| config.channels[**channel][0].ticks > 0;
    let turn = waiting.iter().find(is_overdue).or(waiting.get(number % (waiting.len() + 1)));
    turn.map_or(Move::Tick, |&channel| Move::Deliver(channel))
}
