//! How long a random environment waits: for times that mean something to the spec.

use fastrand::Rng;
use faultweave_model::interp::{Config, Interpreter};
use faultweave_model::ir::{Stmt, StmtKind, Tamper, TimerId, TransitionId, Trigger};

/// For how many ticks an output is waited for.
const PATIENCE: u64 = 1 << 24;

/// A wait that is still to be made.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    For(u64),
    /// Until the spec sends something, if it does within so many ticks.
    ForOutput(u64),
}

/// Something that falls due when time passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Deadline {
    Transition(TransitionId),
    Timer(TimerId),
}

/// Each deadline that runs in `config`, with the ticks that are left until it.
pub fn deadlines(interp: &Interpreter<'_>, config: &Config) -> Vec<(Deadline, u64)> {
    let wiring = &interp.wiring;
    let of_transitions = interp.model.transitions.iter_enumerated().filter_map(|(id, transition)| {
        let left = match &transition.trigger {
            Trigger::After(wait) => wait.ticks.checked_sub(config.clocks[transition.source?])?,
            Trigger::Debounce(_, wait) => {
                wait.ticks.checked_sub(config.debounces[wiring.debounce_slot(id)?]?)?
            }
            Trigger::Every(period) => {
                period.ticks - config.phases[wiring.periods.binary_search(&period.ticks).ok()?]
            }
            Trigger::On(_) | Trigger::When(_) => return None,
        };
        transition
            .source
            .is_none_or(|state| interp.is_in(config, state))
            .then_some((Deadline::Transition(id), left))
    });
    let of_timers = config.timers.iter_enumerated().map(|(id, &left)| (Deadline::Timer(id), left));
    of_transitions.chain(of_timers).filter(|&(_, left)| left > 0).collect()
}

/// The lengths of time that a spec names, in ticks, the shortest first.
pub struct Durations(Vec<u64>);

impl Durations {
    pub fn new(interp: &Interpreter<'_>) -> Durations {
        let mut all = vec![1];
        all.extend(interp.model.transitions.iter().filter_map(|it| match it.trigger {
            Trigger::After(wait) | Trigger::Every(wait) | Trigger::Debounce(_, wait) => Some(wait.ticks),
            Trigger::On(_) | Trigger::When(_) => None,
        }));
        for (_, block) in interp.model.blocks() {
            Stmt::walk(block, &mut |stmt| {
                all.extend(if let StmtKind::Start(_, wait) = stmt.kind { Some(wait.ticks) } else { None })
            });
        }
        for (_, tamper) in interp.wiring.tampers.iter().flatten() {
            all.extend(if let Tamper::Delay(wait) = tamper { Some(wait.ticks) } else { None });
        }
        all.sort_unstable();
        all.dedup();
        Durations(all)
    }

    /// One of them.
    pub fn any(&self, rng: &mut Rng) -> u64 {
        self.0[rng.u32(..self.0.len() as u32) as usize]
    }

    /// Draws a wait. Most end at one of the `running` deadlines, or a little before it. The others last as long
    /// as some time of the spec, whether or not that runs, since in an implementation it might.
    pub fn draw(&self, running: &[(Deadline, u64)], rng: &mut Rng) -> Wait {
        let duration = self.any(rng);
        let left = (!running.is_empty()).then(|| running[rng.u32(..running.len() as u32) as usize].1);
        Wait::For(match (rng.u8(..10), left) {
            (0..=2, Some(left)) => left,
            (3, Some(left)) => rng.u64(1..=left),
            // A timer of that duration, if the next move starts one, then runs out in the same tick.
            (4 | 5, Some(left)) => {
                let shorter = &self.0[..self.0.partition_point(|&it| it < left).max(1)];
                (left - shorter[rng.u32(..shorter.len() as u32) as usize]).max(1)
            }
            // A spec may also keep time by counting.
            (6, _) => return Wait::ForOutput(PATIENCE),
            (7, _) => of_any_size(2 * self.0[self.0.len() - 1].max(8), rng),
            _ => duration,
        })
    }
}

/// A number from 1 to `most`, of which each count of binary digits is as likely as any other.
pub fn of_any_size(most: u64, rng: &mut Rng) -> u64 {
    let top = most >> rng.u32(..=most.max(1).ilog2());
    rng.u64(top / 2 + 1..=top.max(1))
}
