//! Shares counted work among engines.
//!
//! Each engine is made when its first turn comes, and its turns grow. They are measured in work, never in time,
//! so the same question gets the same answer on any machine and with any number of threads.

pub mod costs;
mod rounds;

pub use costs::Table;
pub use rounds::in_rounds;

use self::costs::Grant;
use crate::engines::{Engine, Findings, Method, Turn};
use crate::{Doubt, Limits};

/// The others get so many times their shares once the first engine is slow, has left, or has done this much.
const HASTE: u64 = 3;
const OVERDUE: u64 = 400_000_000;
/// Once the engines that end by filling the memory have done so, the others get this much or as much again.
const LAST_CHANCE: u64 = 20_000_000;
/// If those have left for other reasons, the search ends after this much.
const MAX_WORK: u64 = 10_000_000_000;

/// Makes an engine; nothing if it does not suit the question.
pub type Maker<'a> = Box<dyn Fn() -> Option<Box<dyn Engine + 'a>> + 'a>;

struct Slot<'a> {
    grant: Grant,
    make: Maker<'a>,
    /// The targets that it is for, each with its number in the engine.
    numbers: Vec<(usize, usize)>,
    engine: Option<Box<dyn Engine + 'a>>,
    /// The work of the engines that it has had before, and how much they all may do so far.
    earlier: u64,
    granted: u64,
    /// Its work when it last found something.
    last_finding: u64,
    /// Why it has left, if it has.
    doubt: Option<Doubt>,
}

impl Slot<'_> {
    fn work(&self) -> u64 {
        self.earlier + self.engine.as_ref().map_or(0, |engine| engine.work())
    }

    /// The end of the turn that it is in, or of its next.
    fn turn_end(&self) -> u64 {
        match self.work() {
            work if work < self.granted => self.granted,
            work => self.grant.first.max(work + work / 2),
        }
    }

    /// By what its share is multiplied, for how it is getting on.
    fn merit(&self) -> f64 {
        match &self.engine {
            Some(engine) if engine.is_slow() && self.grant.method != Method::Explicit => 1.0 / 8.0,
            _ if self.last_finding > self.work() / 3 => 3.0,
            _ => 1.0,
        }
    }

    fn stop(&mut self, doubt: Option<Doubt>) {
        self.earlier = self.work();
        self.engine = None;
        self.doubt = doubt;
    }
}

pub struct Schedule<'a> {
    table: Table,
    slots: Vec<Slot<'a>>,
    limits: &'a Limits,
    /// The work at which it gives up.
    end: u64,
}

impl<'a> Schedule<'a> {
    pub fn new(table: Table, limits: &'a Limits) -> Self {
        Schedule { table, slots: Vec::new(), limits, end: u64::MAX }
    }

    /// Adds an engine for some targets, each with its number in that engine.
    pub fn add(&mut self, grant: Grant, numbers: impl IntoIterator<Item = (usize, usize)>, make: Maker<'a>) {
        let numbers = numbers.into_iter().collect();
        self.slots.push(Slot {
            grant,
            make,
            numbers,
            engine: None,
            earlier: 0,
            granted: 0,
            last_finding: 0,
            doubt: None,
        });
    }

    /// The work of the first engine's first turn.
    pub fn opening(&self) -> u64 {
        self.slots.first().map_or(0, |slot| slot.grant.first)
    }

    pub fn work(&self) -> u64 {
        self.slots.iter().map(Slot::work).sum()
    }

    pub fn bytes(&self) -> usize {
        self.slots.iter().flat_map(|slot| &slot.engine).map(|engine| engine.bytes()).sum()
    }

    /// Counts work that the caller has done as the first engine's.
    pub fn charge(&mut self, work: u64) {
        self.slots.iter_mut().take(1).for_each(|slot| slot.earlier += work);
    }

    /// Does without an engine from now on.
    pub fn dismiss(&mut self, slot: usize, doubt: Doubt) {
        self.slots[slot].stop(Some(doubt));
    }

    /// Has these engines made anew, also those that have left. What they have spent stays spent.
    pub fn restart(&mut self, is_stale: impl Fn(Method) -> bool) {
        self.slots.iter_mut().filter(|slot| is_stale(slot.grant.method)).for_each(|slot| slot.stop(None));
        self.end = u64::MAX;
    }

    pub fn method(&self, slot: usize) -> Method {
        self.slots[slot].grant.method
    }

    /// Why no engine can do any more, if none can.
    pub fn doubt(&self) -> Option<Doubt> {
        let is_over = self.work() >= self.end || self.slots.iter().all(|slot| slot.doubt.is_some());
        let doubts = self
            .slots
            .iter()
            .flat_map(|slot| &slot.doubt)
            .filter(|it| !matches!(it, Doubt::Budget | Doubt::Preempted));
        // That a circuit has met a step which it cannot follow says least.
        let rank = |doubt: &&Doubt| [Doubt::TooWide, Doubt::Disagreement].iter().position(|it| it == *doubt);
        is_over.then(|| doubts.min_by_key(rank).cloned().unwrap_or(Doubt::GaveUp))
    }

    /// Whether the first engine is getting on badly.
    fn is_slow(&self) -> bool {
        self.slots
            .iter()
            .take(1)
            .any(|first| first.engine.as_ref().is_some_and(|it| it.is_slow()) || first.work() > OVERDUE)
    }

    /// The slot whose turn it is: the one whose turn ends first on the first engine's clock.
    fn due(&self) -> Option<usize> {
        let first = self.slots.first()?;
        let is_slow = self.table.restraint > 1 && self.is_slow();
        let pace = match self.table.restraint {
            1 => 1.0,
            _ if is_slow || first.doubt.is_some() => HASTE as f64,
            restraint => 1.0 / restraint as f64,
        };
        let time = |&at: &usize| {
            let slot = &self.slots[at];
            let pace = if at == 0 && self.table.restraint > 1 { 1.0 } else { pace * self.slots[at].merit() };
            let beyond = slot.turn_end().saturating_sub(slot.grant.first) as f64;
            slot.grant.after / if is_slow { 16 } else { 1 }
                + (16.0 * beyond / (pace * slot.grant.share as f64)) as u64
        };
        (0..self.slots.len()).filter(|&at| self.slots[at].doubt.is_none()).min_by_key(time)
    }

    /// Runs the engines until one has findings on `wanted`, and gives its slot with them. It pauses with
    /// [`Doubt::Budget`] once the work of all is `until`. `elsewhere` is the memory that other searches hold.
    pub fn next(
        &mut self,
        wanted: &[usize],
        until: u64,
        elsewhere: usize,
    ) -> Result<(usize, Findings), Doubt> {
        loop {
            self.limits.check()?;
            self.doubt().map_or(Ok(()), Err)?;
            let work = self.work();
            let at = self.due().ok_or(Doubt::Budget)?;
            if work >= until {
                return Err(Doubt::Budget);
            }
            if self.slots[at].granted == 0 && self.is_slow() {
                self.slots[at].grant.first = self.slots[at].grant.first_if_slow;
            }
            let (bytes, slot) = (elsewhere + self.bytes(), &mut self.slots[at]);
            let numbers =
                Vec::from_iter(slot.numbers.iter().copied().filter(|it| wanted.binary_search(&it.0).is_ok()));
            if slot.engine.is_none() && !numbers.is_empty() {
                slot.engine = (slot.make)();
            }
            slot.granted = slot.turn_end();
            let left = (slot.granted - slot.work()).min(until - work);
            let result = match slot.engine.as_mut().filter(|_| !numbers.is_empty()) {
                Some(engine) => {
                    let bytes = self.limits.bytes.saturating_sub(bytes.saturating_sub(engine.bytes()));
                    let own = Vec::from_iter(numbers.iter().map(|it| it.1));
                    engine.advance(&own, Turn { until: engine.work() + left, bytes })
                }
                None => Err(Doubt::Preempted),
            };
            match result {
                Ok(findings) if findings.is_empty() => {}
                Ok(findings) => {
                    slot.last_finding = slot.work();
                    let renumbered =
                        |(own, finding)| Some((numbers.iter().find(|it| it.1 == own)?.0, finding));
                    return Ok((at, findings.into_iter().filter_map(renumbered).collect()));
                }
                Err(doubt) => self.retire(at, doubt),
            }
        }
    }

    fn retire(&mut self, slot: usize, doubt: Doubt) {
        self.dismiss(slot, doubt);
        let exhaustive =
            || self.slots.iter().filter(|it| matches!(it.grant.method, Method::Explicit | Method::Bdd));
        if exhaustive().all(|slot| slot.doubt.is_some()) {
            let is_full = exhaustive().any(|slot| slot.doubt == Some(Doubt::Memory));
            self.end =
                self.end.min(if is_full { self.work() + self.work().max(LAST_CHANCE) } else { MAX_WORK });
        }
    }
}
