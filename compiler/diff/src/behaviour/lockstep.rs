//! A breadth-first search of both sides together on the interpreter, for what has no product: channels,
//! choices, run-time errors and mitigations.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use faultweave_model::interp::{Config, Interpreter, Move, Stop, Trace};
use faultweave_model::ir::{FaultId, Model, Value};
use faultweave_model::suite::{Action, Output, Response};
use faultweave_search::{Doubt, Limits};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Divergence, Finding};

/// An input with more argument lists than this, or a step with more sequences of choices, has only so
/// many tried. That finds runs, and proves nothing.
const MAX_WAYS: usize = 4096;

/// How many steps are made if there is neither a budget nor a time limit.
const MAX_STEPS: u64 = 10_000_000;

/// What a step on the interpreter costs, in the units of a budget.
const STEP_WORK: u64 = 20;

/// The configurations of both sides, and the faults injected so far if those are counted.
type Pair = ([Config; 2], Vec<FaultId>);

/// The pair that another was first reached from, if not from before the start, and each side's step.
type Origin = (Option<usize>, [(Move, Vec<Value>); 2]);

/// Each way in which a move settles, under its choices as JSON: the choices, the outputs and where it leads.
type Ways = BTreeMap<String, (Vec<Value>, Vec<Output>, Config)>;

/// One search.
pub struct Lockstep<'a> {
    pub interps: &'a [Interpreter<'a>; 2],
    /// The faults that may be injected, by the old side's ids.
    pub faults: &'a [FaultId],
    pub max_faults: Option<u32>,
    pub limits: &'a Limits,
}

/// The move of the second model that has the name and arguments of `action` in the first.
pub fn translate(action: &Move, [from, to]: [&Model; 2]) -> Option<Move> {
    match Action::of(from, action) {
        None => Some(Move::Start),
        Some(Action::Wait { .. }) => (from.tick_ms == to.tick_ms).then_some(Move::Tick),
        Some(named) => named.resolve(to).ok().map(|(action, _)| action),
    }
}

impl Lockstep<'_> {
    /// A shortest differing run that makes only moves which both sides have.
    pub fn search(&self, budget: Option<u64>) -> Finding {
        let (moves, mut doubt) = self.moves();
        let unlimited = if self.limits.deadline.is_some() { u64::MAX } else { MAX_STEPS };
        let mut steps = budget.map_or(unlimited, |work| work / STEP_WORK);
        let blank = self.interps.each_ref().map(Interpreter::blank);
        let mut bytes = 0;
        let mut pairs = IndexMap::<Pair, Origin, FxBuildHasher>::default();
        let (mut at, mut next) = (None::<usize>, Some((blank, Vec::new())));
        while let Some((configs, used)) = next {
            for actions in if at.is_none() { &[[Move::Start, Move::Start]][..] } else { &moves } {
                self.limits.allow(bytes)?;
                let Some(used) = actions[0].faults_after(&used, self.max_faults) else { continue };
                let [old, new] =
                    [0, 1].map(|side| self.ways(side, &configs[side], &actions[side], &mut doubt));
                let (old, mut new) = (old?, new?);
                steps = steps.checked_sub(2 + (old.len() + new.len()) as u64 / 2).ok_or(Doubt::Budget)?;
                let mut unmatched = Vec::new();
                for (choices, (ours, outputs, config)) in old {
                    match new.remove(&choices) {
                        Some((theirs, given, other)) if given == outputs => {
                            let steps = [(actions[0].clone(), ours), (actions[1].clone(), theirs)];
                            pairs.entry(([config, other], used.clone())).or_insert_with_key(
                                |(configs, _)| {
                                    bytes += 2 * configs.iter().map(Config::bytes).sum::<usize>();
                                    (at, steps)
                                },
                            );
                        }
                        theirs => unmatched.push([Some(ours), theirs.map(|way| way.0)]),
                    }
                }
                for choices in unmatched.into_iter().chain(new.into_values().map(|way| [None, Some(way.0)])) {
                    let traces = [0, 1].map(|side| {
                        Some(way(&pairs, at, side, (actions[side].clone(), choices[side].clone()?)))
                    });
                    // One side may only seem to lack a way, if it has too many to try.
                    match Divergence::between(self.interps, traces.each_ref().map(Option::as_ref)) {
                        None => doubt = doubt.or(Some(Doubt::Disagreement)),
                        found => return Ok(found),
                    }
                }
            }
            let following = at.map_or(0, |at| at + 1);
            (at, next) = (Some(following), pairs.get_index(following).map(|(pair, _)| pair.clone()));
        }
        doubt.map_or(Ok(None), |doubt| Err(doubt.into()))
    }

    /// The ways of one side. If they are too many to try, `doubt` says so.
    fn ways(
        &self,
        side: usize,
        config: &Config,
        action: &Move,
        doubt: &mut Option<Doubt>,
    ) -> Result<Ways, Doubt> {
        let (interp, mut ways, mut tried, mut bytes) = (&self.interps[side], Ways::new(), 0, 0);
        let end = interp.each_outcome(config, action, |outcome, _| {
            tried += 1;
            let (choices, response) = (outcome.choices(), Response::of(interp.model, &outcome.record));
            match outcome.end {
                _ if tried > MAX_WAYS => return ControlFlow::Break(Doubt::TooWide),
                Err(Stop::TooMuchWork) => return ControlFlow::Break(Doubt::TooMuchWork),
                Err(_) => {}
                Ok(config) => {
                    let key = response.choices.iter().map(|choice| format!("{choice} ")).collect();
                    bytes += 4 * (config.bytes() + 128 * (choices.len() + response.outputs.len()));
                    ways.insert(key, (choices, response.outputs, config));
                }
            }
            self.limits
                .check()
                .and(self.limits.allow(bytes))
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        match end.break_value() {
            Some(Doubt::TooWide) => *doubt = Some(Doubt::TooWide),
            Some(limit) => return Err(limit),
            None => {}
        }
        Ok(ways)
    }

    /// The moves that both sides have, and a doubt if they are not all.
    fn moves(&self) -> (Vec<[Move; 2]>, Option<Doubt>) {
        let models = self.interps.each_ref().map(|interp| interp.model);
        let (moves, are_all) = models[0].first_moves(MAX_WAYS, self.faults);
        let shared =
            moves.into_iter().filter_map(|ours| translate(&ours, models).map(|theirs| [ours, theirs]));
        (shared.collect(), (!are_all).then_some(Doubt::TooWide))
    }
}

/// The run of one side to pair number `at`, and on by `last`.
fn way(
    pairs: &IndexMap<Pair, Origin, FxBuildHasher>,
    mut at: Option<usize>,
    side: usize,
    last: (Move, Vec<Value>),
) -> Trace {
    let mut steps = vec![last];
    while let Some((earlier, step)) = at.map(|at| &pairs[at]) {
        steps.push(step[side].clone());
        at = *earlier;
    }
    Trace { steps: steps.into_iter().rev().collect() }
}
