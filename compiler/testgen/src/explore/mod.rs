//! Tests without end: seeded random runs that the model steers.
//!
//! Each run uses only some of the inputs and faults, as in swarm testing (Groce and others, 2012), so that none
//! keeps undoing what the others build up. Of a few random strides it takes the one that has been least seen. Some
//! runs also go round a loop hundreds of times, and some leap ahead in time, since counters and clocks overflow.

mod novelty;

use faultweave_model::interp::{Interpreter, Move};
use faultweave_model::ir::{EventKind, FaultId, Model, StateId};
use faultweave_model::part::Part;
use faultweave_model::suite::{Run, Test};
use rustc_hash::FxHashSet;

use self::novelty::{Features, Latest, Novelty};
use crate::options::Options;
use crate::random::{RandomMoves, Stride, Wait, Walk, of_any_size};
use crate::withheld::Withheld;

/// How many random strides one is chosen from.
const CANDIDATES: usize = 3;

/// The most strides of a run, of what comes before and after a loop or a leap, and of a loop.
const RUN_STRIDES: u64 = 400;
const FEW_STRIDES: u64 = 24;
const LOOP_STRIDES: usize = 16;

/// How often a loop is gone round: past what 8 bits can count, and now and then past 1,000 and what 10 bits can.
const LAPS: usize = 270;
const MANY_LAPS: usize = 1040;

/// How many leaps a run makes at most.
const LEAPS: usize = 8;

/// No wait is longer than this, so that its milliseconds fit in 32 bits with a sign.
const LONGEST_WAIT_MS: u64 = 2_000_000_000;

/// The bits of the counters in which implementations keep the time.
const CLOCK_BITS: [u32; 6] = [8, 15, 16, 24, 31, 32];

/// How large a run may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// About how many steps it may have.
    pub steps: usize,
    /// How many ticks it may wait in all.
    pub ticks: u64,
}

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Seeing what has been least seen.
    Roam,
    /// Going round a loop.
    Repeat,
    /// Waiting long.
    Leap,
}

/// The purposes take turns in this order.
const TURNS: [Purpose; 6] =
    [Purpose::Roam, Purpose::Leap, Purpose::Roam, Purpose::Roam, Purpose::Roam, Purpose::Repeat];

/// A source of runs, which remembers what they have seen. The same seed and sizes give the same runs.
pub struct Explorer<'a> {
    part: Option<&'a Part>,
    tested: Interpreter<'a>,
    faults: Vec<FaultId>,
    max_faults: usize,
    random: RandomMoves,
    novelty: Novelty,
    runs: usize,
}

/// A stride that was taken.
struct Footprint {
    /// Where the machines stood before it, and which faults were injected.
    place: (Vec<StateId>, Vec<bool>),
    action: Move,
    ticks: u64,
    steps: usize,
    takes_any: bool,
}

/// One run under construction.
struct Expedition<'e, 'a> {
    explorer: &'e mut Explorer<'a>,
    walk: Walk<'e>,
    size: Size,
    latest: Latest,
    footprints: Vec<Footprint>,
    /// For how many ticks it has been waiting without a break.
    waiting: u64,
}

impl<'a> Explorer<'a> {
    /// An explorer of `model`, which injects the faults that `options` allow and that have no mitigation.
    pub fn new(model: &'a Model, options: &'a Options, seed: u64) -> Self {
        let withheld = Withheld::new(model, options, true);
        let faults = Vec::from_iter(model.faults.indices().filter(|fault| !withheld.contains(fault)));
        Explorer {
            part: options.part.as_ref(),
            tested: Interpreter::new(options.tested(model)),
            max_faults: options.max_faults.map_or(faults.len(), |most| faults.len().min(most as usize)),
            faults,
            random: RandomMoves::new(&Interpreter::new(model), &[], seed),
            novelty: Novelty::new(),
            runs: 0,
        }
    }

    /// The next run, as a test without an id; `None` if the start does not settle. `whole` interprets the model, or
    /// a [fenced](crate::fenced) copy of it.
    pub fn next(&mut self, whole: &Interpreter<'_>, size: Size) -> Option<(Test, Purpose)> {
        let purpose = TURNS[self.runs % TURNS.len()];
        self.runs += 1;
        self.choose_moves(whole.model);
        let walk = Walk::start(whole, &mut self.random)?;
        let latest = whole.model.machines.iter().map(|_| None).collect();
        let mut run = Expedition { explorer: self, walk, size, latest, footprints: Vec::new(), waiting: 0 };
        match purpose {
            Purpose::Roam => run.roam(RUN_STRIDES),
            Purpose::Repeat => run.repeat(),
            Purpose::Leap => (0..LEAPS).for_each(|_| run.leap()),
        }
        let trace = run.walk.trace;
        let test = match self.part {
            None => Test { run: Run::record(&self.tested, &trace), ..Test::default() },
            Some(part) => {
                let projected = Some(part.project(None, &trace).trace).filter(|it| !it.steps.is_empty())?;
                let origin = Some(Run::record(whole, &trace));
                Test { run: Run::record(&self.tested, &projected), origin, ..Test::default() }
            }
        };
        Some((test, purpose))
    }

    /// Gives the next run its inputs and its faults. Half of the runs have all inputs, and half have no fault.
    fn choose_moves(&mut self, model: &Model) {
        let rng = &mut self.random.rng;
        let has_all = rng.bool();
        let inputs = model.events.iter_enumerated().filter(|it| matches!(it.1.kind, EventKind::Input { .. }));
        let mut share = || if has_all { 16 } else { [1, 16, 16, 64][rng.u8(..4) as usize] };
        let mut shares = Vec::from_iter(inputs.map(|(id, _)| (Move::Input(id, Vec::new()), share())));
        shares.extend(model.channels.indices().map(|channel| (Move::Deliver(channel), 32)));
        if self.max_faults > 0 && rng.bool() {
            let mut faults = self.faults.clone();
            for _ in 0..of_any_size(self.max_faults as u64, rng) {
                let fault = faults.swap_remove(rng.u32(..faults.len() as u32) as usize);
                // What cannot be cleared should leave some of the run before it.
                let share = if model.faults[fault].transient { 8 } else { 1 };
                shares.extend([(Move::Inject(fault), share), (Move::Clear(fault), share)]);
            }
        }
        self.random.share_out(shares);
    }
}

impl Expedition<'_, '_> {
    /// For how many ticks the next stride may wait.
    fn ticks_left(&self) -> u64 {
        let unbroken = (LONGEST_WAIT_MS / self.walk.interp.model.tick_ms).saturating_sub(self.waiting);
        self.size.ticks.saturating_sub(self.walk.ticks).min(unbroken)
    }

    fn place(&self) -> (Vec<StateId>, Vec<bool>) {
        (self.walk.config.states.raw.clone(), self.walk.config.injected.raw.clone())
    }

    fn take(&mut self, stride: Stride) {
        let model = self.walk.interp.model;
        stride.taken.iter().for_each(|&it| self.latest[model.transitions[it].machine] = Some(it));
        self.waiting = if stride.ticks > 0 { self.waiting + stride.ticks } else { 0 };
        let Stride { ticks, steps, .. } = stride;
        let (action, takes_any) = (stride.action.clone(), !stride.taken.is_empty());
        self.footprints.push(Footprint { place: self.place(), action, ticks, steps, takes_any });
        self.walk.take(stride);
    }

    /// Takes the least seen of a few random strides, and says whether there was any.
    fn stride(&mut self) -> bool {
        let most_ticks = self.ticks_left();
        let Explorer { random, novelty, .. } = &mut *self.explorer;
        let count = if self.walk.steps < self.size.steps { random.rng.u8(1..=CANDIDATES as u8) } else { 0 };
        let candidates = (0..count).filter_map(|_| {
            let stride = self.walk.draw(random, most_ticks)?;
            let features = Features::of(&self.walk, &self.latest, &stride, random);
            Some((novelty.worth(&features), features, stride))
        });
        let Some((_, features, stride)) = candidates.max_by(|a, b| a.0.total_cmp(&b.0)) else { return false };
        novelty.note(&features);
        self.take(stride);
        true
    }

    /// Takes from half of `most` strides to all.
    fn roam(&mut self, most: u64) {
        let strides = self.explorer.random.rng.u64(most / 2..=most);
        (0..strides).all(|_| self.stride());
    }

    /// Roams until the machines have come back to where they were, and makes that loop again and again.
    fn repeat(&mut self) {
        self.roam(FEW_STRIDES);
        let laps = if self.explorer.random.rng.u8(..8) == 0 { MANY_LAPS } else { LAPS };
        let mut found = None;
        for tries in 0..RUN_STRIDES {
            // A machine that only counts never leaves its state.
            found = self.closed_loop(laps, tries < RUN_STRIDES / 8);
            if found.is_some() || !self.stride() {
                break;
            }
        }
        let Some(first) = found else { return };
        let lap = Vec::from_iter(self.footprints[first..].iter().map(|it| (it.action.clone(), it.ticks)));
        for (action, ticks) in lap.iter().cycle().take(laps * lap.len()) {
            let wait = Wait::For(self.ticks_left().min(*ticks));
            let random = &mut self.explorer.random;
            let stride =
                if *ticks > 0 { self.walk.wait(random, wait) } else { self.walk.make(random, action) };
            match stride {
                _ if self.walk.steps >= self.size.steps => return,
                Some(stride) => self.take(stride),
                None => {}
            }
        }
        self.roam(FEW_STRIDES);
    }

    /// The first footprint of a loop that ends here and does something, if there is room for so many `laps` of it.
    fn closed_loop(&mut self, laps: usize, must_move: bool) -> Option<usize> {
        let (here, end) = (self.place(), self.footprints.len());
        let is_loop = |&first: &usize| {
            let lap = &self.footprints[first..];
            let (steps, ticks) = lap.iter().fold((0, 0), |sum, it| (sum.0 + it.steps, sum.1 + it.ticks));
            let states = FxHashSet::from_iter(lap.iter().map(|it| &it.place.0));
            lap[0].place == here
                && lap.iter().any(|it| it.takes_any)
                && (states.len() > 1 || !must_move)
                && self.walk.steps + laps * steps <= self.size.steps
                && ticks <= self.ticks_left() / laps as u64
        };
        let loops = Vec::from_iter((end.saturating_sub(LOOP_STRIDES)..end).filter(is_loop));
        (!loops.is_empty()).then(|| loops[self.explorer.random.rng.u32(..loops.len() as u32) as usize])
    }

    /// Roams a little, waits long, and roams on. Where it can, it waits until shortly before a clock would overflow.
    fn leap(&mut self) {
        self.roam(FEW_STRIDES / 2);
        let (now, most, tick_ms) = (self.walk.ticks, self.ticks_left(), self.walk.interp.model.tick_ms);
        let random = &mut self.explorer.random;
        // A clock may count ticks, microseconds, milliseconds or seconds.
        let units_us = [tick_ms.saturating_mul(1000), 1, 1000, 1_000_000].map(u128::from);
        let overflows = CLOCK_BITS.iter().flat_map(|bits| units_us.map(|unit| (unit << bits) / units_us[0]));
        let ahead = overflows.filter_map(|it| u64::try_from(it).ok()?.checked_sub(now));
        let ahead = Vec::from_iter(ahead.filter(|&ticks| 1 < ticks && ticks <= most));
        let ticks = match random.rng.u8(..4) {
            _ if most == 0 || !self.walk.interp.is_timed() => 0,
            1.. if !ahead.is_empty() => {
                let ticks = ahead[random.rng.u32(..ahead.len() as u32) as usize];
                ticks - random.some_duration().min(ticks - 1)
            }
            _ => random.rng.u64(most.div_ceil(4)..=most.div_ceil(2)),
        };
        if self.walk.steps < self.size.steps
            && let Some(stride) = self.walk.wait(random, Wait::For(ticks))
        {
            self.take(stride);
        }
        self.roam(FEW_STRIDES / 2);
    }
}
