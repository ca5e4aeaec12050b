//! Seeded random moves.

use faultweave_model::interp::{Config, Interpreter, Menu, Move, Outcome, Stop};
use faultweave_model::ir::{EventKind, FaultId, Type};

/// How many random argument lists an input gets before it counts as not possible.
const ATTEMPTS: usize = 200;

/// An input with no more argument lists than this has them all tried before that.
const FEW_LISTS: usize = 4096;

/// The share of a tick and of a delivery, where an input has its `weight` times ten, and that of a fault.
const ORDINARY: u64 = 10;
const RARE: u64 = 1;

/// An environment that picks its moves at random, the same on every machine for one seed.
pub struct RandomMoves {
    rng: fastrand::Rng,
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
            rng: fastrand::Rng::with_seed(seed),
            kinds: kinds.filter(|&(_, share)| share > 0).collect(),
        }
    }

    /// Makes `action` with random choices.
    pub fn make(&mut self, interp: &Interpreter<'_>, config: &Config, action: &Move) -> Outcome {
        interp.step(config, action, &mut |_: &Type, menu: Menu<'_>| match menu {
            Menu::Range(lo, hi) => menu.get(self.rng.u64(0..=hi.abs_diff(lo))),
            Menu::Among(options) => menu.get(self.rng.u64(0..options.len() as u64)),
        })
    }

    /// Makes a move that is possible in `config`, if it finds one. The step may end in an error.
    pub fn roll(&mut self, interp: &Interpreter<'_>, config: &Config) -> Option<(Move, Outcome)> {
        let mut kinds = self.kinds.clone();
        while !kinds.is_empty() {
            let mut lot = self.rng.u64(0..kinds.iter().map(|(_, share)| share).sum::<u64>());
            let drawn = kinds
                .iter()
                .position(|(_, share)| lot.checked_sub(*share).map(|rest| lot = rest).is_none())?;
            for action in self.instances(interp, kinds.remove(drawn).0) {
                let outcome = self.make(interp, config, &action);
                if outcome.end != Err(Stop::Impossible) {
                    return Some((action, outcome));
                }
            }
        }
        None
    }

    /// Moves of one kind, in random order.
    fn instances<'a>(&mut self, interp: &Interpreter<'a>, kind: Move) -> Box<dyn Iterator<Item = Move> + 'a> {
        let Move::Input(id, _) = kind else { return Box::new([kind].into_iter()) };
        let (event, mut rng) = (&interp.model.events[id], self.rng.fork());
        let lists = event
            .cell_bounds()
            .fold(1u64, |lists, (lo, hi)| lists.saturating_mul(hi.abs_diff(lo).saturating_add(1)));
        let random =
            move || event.assemble(&Vec::from_iter(event.cell_bounds().map(|(lo, hi)| rng.i64(lo..=hi))));
        let attempts = std::iter::repeat_with(random).take(ATTEMPTS.min(lists.saturating_mul(4) as usize));
        let all = event.argument_lists().take(if lists <= FEW_LISTS as u64 { FEW_LISTS } else { 0 });
        Box::new(attempts.chain(all).map(move |args| Move::Input(id, args)))
    }
}
