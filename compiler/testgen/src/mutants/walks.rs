//! Seeded random runs, which kill most mutants of a spec that is too large to search.
//!
//! They favour the numbers and the durations that the spec names, since mutants differ from it there.

use std::collections::BTreeSet;

use faultweave_model::interp::{Interpreter, Move, Stop, Trace};
use faultweave_model::ir::{ExprKind, FaultId, Type, Value};

use super::hunt::Ground;
use super::script::{Ending, Script};
use crate::Dice;

/// How many walks there are, and how many moves each makes.
const WALKS: u64 = 96;
const MOVES: usize = 64;

/// A longer wait is left to the search, which does not go through it a tick at a time.
const MAX_WAIT: u64 = 200;

/// A parameter with more values than this mostly gets those that the spec names.
const FEW_VALUES: u64 = 16;

/// How many steps on the interpreter the making of the walks may take, and the shortening of one.
const MAX_STEPS: u64 = 30_000;

/// The walks. The last third each inject one of `faults`. They end before the first that meets a limit.
pub fn walks(ground: &Ground<'_>, faults: &[FaultId]) -> Vec<Script> {
    let spec = &ground.spec;
    let mut numbers = BTreeSet::from([0]);
    spec.model.clone().edit_expressions(&mut |expr| {
        if let (ExprKind::Literal(Value::Scalar(n)), Type::Int { .. }) = (&expr.kind, &expr.ty) {
            numbers.extend([n.saturating_sub(1), *n, n.saturating_add(1)]);
        }
    });
    let waits = spec.wiring.longest_after.iter().chain(&spec.wiring.longest_start).copied();
    let waits = Vec::from_iter(waits.filter(|ticks| (2..=MAX_WAIT).contains(ticks)));
    let mut steps = 0;
    let walk = |seed: u64| {
        let fault =
            (seed >= WALKS / 3 * 2 && !faults.is_empty()).then(|| faults[seed as usize % faults.len()]);
        let trace = walk(ground, Dice::new(spec, fault.as_slice(), seed), &numbers, &waits, seed)?;
        steps += trace.steps.len() as u64;
        (steps <= MAX_STEPS).then_some(trace)
    };
    (0..WALKS).map_while(walk).filter_map(|trace| Script::new(spec, trace)).collect()
}

fn walk(
    Ground { spec, limits, .. }: &Ground<'_>,
    mut dice: Dice,
    numbers: &BTreeSet<i64>,
    waits: &[u64],
    seed: u64,
) -> Option<Trace> {
    let (mut rng, mut trace) = (fastrand::Rng::with_seed(!seed), Trace::default());
    let start = dice.make(spec, &spec.blank(), &Move::Start);
    trace.steps.push((Move::Start, start.choices()));
    let Ok(mut config) = start.end else { return Some(trace) };
    for _ in 0..MOVES {
        let Some((mut action, _)) = dice.roll(spec, &config) else { break };
        if let Move::Input(event, args) = &mut action {
            for (arg, param) in args.iter_mut().zip(&spec.model.events[*event].params) {
                if let Type::Int { lo, hi } = param.ty
                    && hi.abs_diff(lo) >= FEW_VALUES
                    && rng.u8(0..8) > 0
                {
                    let named = Vec::from_iter(numbers.range(lo..=hi).copied().chain([lo, hi]));
                    *arg = Value::Scalar(named[rng.u64(0..named.len() as u64) as usize]);
                }
            }
        }
        let is_wait = action == Move::Tick && !waits.is_empty() && rng.u8(0..3) == 0;
        for _ in 0..if is_wait { waits[rng.u64(0..waits.len() as u64) as usize] } else { 1 } {
            let outcome = dice.make(spec, &config, &action);
            if outcome.end == Err(Stop::TooMuchWork) || limits.check().is_err() {
                return None;
            }
            let (choices, Ok(next)) = (outcome.choices(), outcome.end) else { break };
            trace.steps.push((action.clone(), choices));
            config = next;
        }
    }
    Some(trace)
}

/// Leaves out of `trace`, which kills `mutant` in its last step, what it does not need for that. Counts
/// the steps that this takes in `steps`.
pub fn shorten(
    Ground { spec, limits, .. }: &Ground<'_>,
    mutant: &Interpreter<'_>,
    mut trace: Trace,
    steps: &mut u64,
) -> Trace {
    let (most, mut size) = (*steps + MAX_STEPS, trace.steps.len() / 2);
    while size > 0 {
        let mut from = 1;
        while from + size < trace.steps.len() && *steps < most && limits.check().is_ok() {
            let mut shorter = Trace { steps: trace.steps.slice(..from) };
            shorter.steps.append(&trace.steps.slice(from + size..));
            *steps += shorter.steps.len() as u64;
            match Script::new(spec, shorter).map(|script| (script.play(mutant, steps), script)) {
                Some((Ending::Killed(needed), script)) => trace = script.beginning(needed),
                _ => from += size,
            }
        }
        size /= 2;
    }
    trace
}
