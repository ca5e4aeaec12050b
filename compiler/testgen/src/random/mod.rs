//! The one random environment, which `sim`, usage tests and exploration share.
//!
//! It knows the spec's thresholds, and through `waits` its times. `walk` joins its moves and waits into runs.

mod waits;
mod walk;

use fastrand::Rng;
use faultweave_model::interp::{Config, Interpreter, Menu, Move, Outcome, Stop};
use faultweave_model::ir::{EventId, EventKind, FaultId, Model, Type, Value};
use faultweave_search::Sampler;

use self::waits::Durations;
pub(crate) use self::waits::{Wait, deadlines, of_any_size};
pub(crate) use self::walk::{Stride, Walk};

/// A range with fewer values than this has them all equally often.
const NARROW: u64 = 16;

/// How many random argument lists an input gets before it counts as not possible.
const ATTEMPTS: usize = 200;

/// An input with no more argument lists than this has them all tried before that.
const FEW_LISTS: usize = 4096;

/// The share of a tick and of a delivery, where an input has its `weight` times ten, and that of a fault.
const ORDINARY: u64 = 10;
const RARE: u64 = 1;

/// An environment that picks its moves at random, the same on every machine for one seed.
pub struct RandomMoves {
    pub(crate) rng: Rng,
    sampler: Sampler,
    durations: Durations,
    /// Each kind of move with its share; an input's arguments are still to be picked.
    kinds: Vec<(Move, u64)>,
}

impl RandomMoves {
    /// An environment for the model of `interp` that injects only `faults`.
    pub fn new(interp: &Interpreter<'_>, faults: &[FaultId], seed: u64) -> RandomMoves {
        let model = interp.model;
        let inputs = model.events.iter_enumerated().filter_map(|(id, event)| match event.kind {
            EventKind::Input { weight, .. } => {
                Some((Move::Input(id, Vec::new()), weight.min(u32::MAX.into()) * ORDINARY))
            }
            _ => None,
        });
        let ordinary =
            model.channels.indices().map(Move::Deliver).chain(interp.is_timed().then_some(Move::Tick));
        let rare = faults.iter().flat_map(|&fault| [Move::Inject(fault), Move::Clear(fault)]);
        let kinds = inputs.chain(ordinary.map(|kind| (kind, ORDINARY))).chain(rare.map(|kind| (kind, RARE)));
        RandomMoves {
            rng: Rng::with_seed(seed),
            sampler: Sampler::new(model),
            durations: Durations::new(interp),
            kinds: kinds.filter(|&(_, share)| share > 0).collect(),
        }
    }

    /// From now on, draws only these kinds of move, each with its share.
    pub(crate) fn share_out(&mut self, kinds: Vec<(Move, u64)>) {
        self.kinds = kinds;
    }

    /// Makes `action` with random choices.
    pub fn make(&mut self, interp: &Interpreter<'_>, config: &Config, action: &Move) -> Outcome {
        make(interp, config, action, &self.sampler, &mut self.rng)
    }

    /// Makes a move that is possible in `config`, if it finds one. The step may end in an error.
    pub fn roll(&mut self, interp: &Interpreter<'_>, config: &Config) -> Option<(Move, Outcome)> {
        let mut kinds = self.kinds.clone();
        while !kinds.is_empty() {
            let mut lot = self.rng.u64(0..kinds.iter().map(|(_, share)| share).sum::<u64>());
            let drawn = kinds
                .iter()
                .position(|(_, share)| lot.checked_sub(*share).map(|rest| lot = rest).is_none())?;
            for action in instances(interp.model, kinds.remove(drawn).0, &self.sampler, &mut self.rng) {
                let outcome = make(interp, config, &action, &self.sampler, &mut self.rng);
                if outcome.end != Err(Stop::Impossible) {
                    return Some((action, outcome));
                }
            }
        }
        None
    }

    /// A number of ticks that is at most one of the spec's times.
    pub(crate) fn some_duration(&mut self) -> u64 {
        let duration = self.durations.any(&mut self.rng);
        self.rng.u64(1..=duration)
    }

    /// For each scalar of the arguments of an input, at which threshold or between which two it lies.
    pub(crate) fn classes(&self, model: &Model, event: EventId, args: &[Value]) -> Vec<Result<usize, usize>> {
        let scalars = args.iter().flat_map(Value::cells).zip(self.sampler.scalars(model, event));
        scalars.map(|(scalar, (_, thresholds))| thresholds.binary_search(&scalar)).collect()
    }
}

fn make(
    interp: &Interpreter<'_>,
    config: &Config,
    action: &Move,
    sampler: &Sampler,
    rng: &mut Rng,
) -> Outcome {
    interp.step(config, action, &mut |_: &Type, menu: Menu<'_>| match menu {
        Menu::Range(lo, hi) if hi.abs_diff(lo) < NARROW => menu.get(rng.u64(0..=hi.abs_diff(lo))),
        Menu::Range(lo, hi) => Some(Value::Scalar(scalar((lo, hi), &sampler.choices((lo, hi)), rng))),
        Menu::Among(options) => menu.get(rng.u64(0..options.len() as u64)),
    })
}

/// Moves of one kind, in random order.
fn instances<'a>(
    model: &'a Model,
    kind: Move,
    sampler: &'a Sampler,
    rng: &mut Rng,
) -> Box<dyn Iterator<Item = Move> + 'a> {
    let Move::Input(id, _) = kind else { return Box::new([kind].into_iter()) };
    let (event, mut rng) = (&model.events[id], rng.fork());
    let lists = event
        .cell_bounds()
        .fold(1u64, |lists, (lo, hi)| lists.saturating_mul(hi.abs_diff(lo).saturating_add(1)));
    let random = move || {
        let scalars =
            sampler.scalars(model, id).map(|(bounds, thresholds)| scalar(bounds, thresholds, &mut rng));
        event.assemble(&Vec::from_iter(scalars))
    };
    let attempts = std::iter::repeat_with(random).take(ATTEMPTS.min(lists.saturating_mul(4) as usize));
    let all = event.argument_lists().take(if lists <= FEW_LISTS as u64 { FEW_LISTS } else { 0 });
    Box::new(attempts.chain(all).map(move |args| Move::Input(id, args)))
}

/// A value of a range. In a wide one, a third of the values are among its `thresholds`, which are in order and
/// include its ends. A third are typical of some stretch between two of those, and a third lie anywhere.
fn scalar((lo, hi): (i64, i64), thresholds: &[i64], rng: &mut Rng) -> i64 {
    if hi.abs_diff(lo) < NARROW {
        return rng.i64(lo..=hi);
    }
    let stretches = thresholds.windows(2).filter(|ends| ends[1].abs_diff(ends[0]) > 1);
    let stretch = stretches.clone().nth(rng.u32(..stretches.count().max(1) as u32) as usize);
    match (rng.u8(..3), stretch) {
        (0, _) => thresholds[rng.u32(..thresholds.len() as u32) as usize],
        (1, Some(ends)) => rng.i64(ends[0] + 1..ends[1]),
        _ => rng.i64(lo..=hi),
    }
}
