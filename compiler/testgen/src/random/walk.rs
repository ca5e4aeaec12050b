//! A random run under construction, which grows by strides: single moves, and whole waits.

use faultweave_model::interp::{Config, Interpreter, Move, Outcome, Steps, Trace};
use faultweave_model::ir::TransitionId;

use super::RandomMoves;
use super::waits::{Wait, deadlines};

/// A wait ends early once it makes so many steps of a test, or has so many ticks that cannot be skipped.
const MAX_WAIT_STEPS: usize = 200;
const MAX_WAIT_WORK: usize = 5000;

/// How many draws may come to nothing in a row before a run counts as stuck.
const ATTEMPTS: usize = 30;

/// A move or a wait, with what the spec does in it.
pub struct Stride {
    /// The move, which for a wait is one of its ticks.
    pub action: Move,
    pub end: Config,
    pub taken: Vec<TransitionId>,
    pub ticks: u64,
    /// About how many steps of a test it makes.
    pub steps: usize,
    moves: Steps,
}

impl Stride {
    /// The stride of one move, if that settles.
    fn of(action: Move, outcome: Outcome) -> Option<Stride> {
        let (moves, ticks) =
            (Steps::from_iter([(action.clone(), outcome.choices())]), (action == Move::Tick).into());
        Some(Stride { action, end: outcome.end.ok()?, taken: outcome.record.taken, ticks, steps: 1, moves })
    }
}

/// A run so far. No step of it ends in a run-time error.
pub struct Walk<'a> {
    pub interp: &'a Interpreter<'a>,
    pub trace: Trace,
    pub config: Config,
    pub ticks: u64,
    pub steps: usize,
}

impl<'a> Walk<'a> {
    /// The bare start, if that settles.
    pub fn start(interp: &'a Interpreter<'a>, random: &mut RandomMoves) -> Option<Walk<'a>> {
        let start = |_| Stride::of(Move::Start, random.make(interp, &interp.blank(), &Move::Start));
        let Stride { moves, end, .. } = (0..ATTEMPTS).find_map(start)?;
        Some(Walk { interp, trace: Trace { steps: moves }, config: end, ticks: 0, steps: 0 })
    }

    /// Goes on by a stride that was drawn where it stands.
    pub fn take(&mut self, stride: Stride) {
        self.trace.steps.append(&stride.moves);
        self.config = stride.end;
        self.ticks += stride.ticks;
        self.steps += stride.steps;
    }

    /// A random stride of at most `most_ticks`. Where time does anything, about a third are waits.
    pub fn draw(&self, random: &mut RandomMoves, most_ticks: u64) -> Option<Stride> {
        (0..ATTEMPTS).find_map(|_| {
            if self.interp.is_timed() && random.rng.u8(..3) == 0 {
                let wait = match random.durations.draw(&deadlines(self.interp, &self.config), &mut random.rng)
                {
                    Wait::For(ticks) => Wait::For(ticks.min(most_ticks)),
                    Wait::ForOutput(ticks) => Wait::ForOutput(ticks.min(most_ticks)),
                };
                return self.wait(random, wait);
            }
            let (action, outcome) = random.roll(self.interp, &self.config)?;
            Stride::of(action, outcome).filter(|it| it.ticks <= most_ticks)
        })
    }

    /// The stride that makes `action`, if that is possible.
    pub fn make(&self, random: &mut RandomMoves, action: &Move) -> Option<Stride> {
        Stride::of(action.clone(), random.make(self.interp, &self.config, action))
    }

    /// The stride that makes as much of `wait` as is possible, unless that is nothing.
    pub fn wait(&self, random: &mut RandomMoves, wait: Wait) -> Option<Stride> {
        let (Wait::For(most) | Wait::ForOutput(most)) = wait;
        let mut is_served = matches!(wait, Wait::For(_));
        let (end, moves) = (self.config.clone(), Steps::default());
        let mut stride = Stride { action: Move::Tick, end, taken: Vec::new(), ticks: 0, steps: 0, moves };
        let mut was_silent = false;
        for _ in 0..MAX_WAIT_WORK {
            if stride.ticks >= most || stride.steps >= MAX_WAIT_STEPS {
                break;
            }
            let mut outcome = random.make(self.interp, &stride.end, &Move::Tick);
            let ticks = 1 + self.interp.idle(&stride.end, &mut outcome, most - stride.ticks - 1);
            let (choices, Outcome { record, end: Ok(end), .. }) = (outcome.choices(), outcome) else { break };
            let is_silent = choices.is_empty() && record.outputs.is_empty();
            stride.steps += usize::from(!(is_silent && was_silent));
            was_silent = is_silent;
            stride.moves.repeat((Move::Tick, choices), ticks as usize);
            stride.taken.extend(record.taken);
            (stride.end, stride.ticks) = (end, stride.ticks + ticks);
            if !is_served && !record.outputs.is_empty() {
                is_served = true;
                break;
            }
        }
        stride.taken.sort_unstable();
        stride.taken.dedup();
        (is_served && stride.ticks > 0).then_some(stride)
    }
}
