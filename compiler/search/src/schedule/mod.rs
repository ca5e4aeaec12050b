//! Shares counted work among engines.
//!
//! Each engine is made when its first turn comes, and its turns grow. They are measured in work, never in time,
//! so the same question gets the same answer on any machine and with any number of threads.
//!
//! In a long search of one model, the two engines that are furthest behind work side by side. They hand each other
//! lemmas only between such turns, so it makes no difference whether a second thread is there.

pub mod costs;
mod rounds;

use std::collections::VecDeque;
use std::sync::Arc;

pub use costs::Table;
pub use rounds::{budgets, in_rounds};

use self::costs::Grant;
use crate::circuit::Conditions;
use crate::engines::{Engine, Finding, Findings, Method, Shared, Turn};
use crate::{Doubt, Limits};

/// The others get so many times their shares once the first engine is slow, has left, or has done this much.
const HASTE: u64 = 3;
const OVERDUE: u64 = 400_000_000;
/// Once the engines that end by filling the memory have done so, the others get this much or as much again.
const LAST_CHANCE: u64 = 20_000_000;
/// If those have left for other reasons, the search ends after this much.
const MAX_WORK: u64 = 10_000_000_000;

/// Engines work side by side once all have done this much, and then for at least so much at a time.
const LONG_SEARCH: u64 = 200_000;
const LEAST_STINT: u64 = 100_000;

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
    pub shared: Shared,
    /// Whether engines may work side by side. That spends a small budget twice as fast, and not twice as well.
    pub has_partners: bool,
    /// What has been found and not yet given out, each with its slot.
    found: VecDeque<(usize, Findings)>,
}

/// An engine that is about to work.
struct Stint<'s, 'a> {
    engine: &'s mut (dyn Engine + 'a),
    targets: Vec<usize>,
    turn: Turn,
}

impl Stint<'_, '_> {
    fn piece(&mut self) -> Result<Findings, Doubt> {
        self.engine.advance(&self.targets, self.turn)
    }

    /// Works until it has findings or its turn is over.
    fn whole(&mut self, limits: &Limits) -> Result<Findings, Doubt> {
        loop {
            let findings = self.piece()?;
            if !findings.is_empty() || self.engine.work() >= self.turn.until || limits.check().is_err() {
                return Ok(findings);
            }
        }
    }
}

impl<'a> Schedule<'a> {
    pub fn new(table: Table, limits: &'a Limits) -> Self {
        Schedule {
            table,
            slots: Vec::new(),
            limits,
            end: u64::MAX,
            shared: Shared::default(),
            has_partners: false,
            found: VecDeque::new(),
        }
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

    /// Has these engines made anew, also those that have left, and forgets the lemmas. What was spent stays spent.
    pub fn restart(&mut self, is_stale: impl Fn(Method) -> bool) {
        self.shared.lemmas.clear();
        self.found.retain(|&(slot, _)| !is_stale(self.slots[slot].grant.method));
        self.slots.iter_mut().filter(|slot| is_stale(slot.grant.method)).for_each(|slot| slot.stop(None));
        self.end = u64::MAX;
    }

    /// Hands lemmas to the engines. Induction then begins again.
    pub fn share(&mut self, lemmas: Arc<Conditions>) {
        if self.table.shares_lemmas && !lemmas.wires.is_empty() {
            self.shared.lemmas.push(lemmas);
            self.slots
                .iter_mut()
                .filter(|it| it.grant.method == Method::Induction)
                .for_each(|it| it.stop(None));
        }
    }

    pub fn method(&self, slot: usize) -> Method {
        self.slots[slot].grant.method
    }

    /// Up to how many moves some engine has proved that no run meets `target`.
    pub fn depth(&self, target: usize) -> u64 {
        let depth = |slot: &Slot<'_>| {
            Some(slot.engine.as_ref()?.depth(slot.numbers.iter().find(|it| it.0 == target)?.1))
        };
        self.slots.iter().filter_map(depth).max().unwrap_or(0)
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
    pub fn is_slow(&self) -> bool {
        self.slots
            .iter()
            .take(1)
            .any(|first| first.engine.as_ref().is_some_and(|it| it.is_slow()) || first.work() > OVERDUE)
    }

    /// The slot whose turn it is among those that `suit`: the one whose turn ends first on the first engine's clock.
    fn due(&self, suits: impl Fn(usize) -> bool) -> Option<usize> {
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
        (0..self.slots.len()).filter(|&at| self.slots[at].doubt.is_none() && suits(at)).min_by_key(time)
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
            while let Some((slot, mut findings)) = self.found.pop_front() {
                findings.retain(|it| wanted.binary_search(&it.0).is_ok());
                if !findings.is_empty() {
                    return Ok((slot, findings));
                }
            }
            self.limits.check()?;
            self.doubt().map_or(Ok(()), Err)?;
            let at = self.due(|_| true).ok_or(Doubt::Budget)?;
            let left = until.checked_sub(self.work()).filter(|&it| it > 0).ok_or(Doubt::Budget)?;
            let (partner, alone) = (self.partner(at), LONG_SEARCH.saturating_sub(self.work()));
            let left = if partner.is_some() && alone > 0 { left.min(alone) } else { left };
            let slots = Vec::from_iter([at].into_iter().chain(partner.filter(|_| alone == 0)));
            if slots.iter().all(|&slot| self.prepare(slot, wanted)) {
                self.run(&slots, wanted, left, elsewhere);
            }
        }
    }

    /// The slot that works beside the one `at` this position, if any does.
    fn partner(&self, at: usize) -> Option<usize> {
        // While the first engine is getting on well it has nearly all the work, and threads of its own.
        let is_open = self.has_partners && (self.is_slow() || self.slots[0].doubt.is_some());
        let simulates = |at: usize| self.method(at).simulates();
        is_open.then(|| self.due(|other| other != at && !(simulates(at) && simulates(other))))?
    }

    /// Gets a slot ready for a turn, and says whether it has an engine for some of `wanted`.
    fn prepare(&mut self, at: usize, wanted: &[usize]) -> bool {
        if self.slots[at].granted == 0 && self.is_slow() {
            self.slots[at].grant.first = self.slots[at].grant.first_if_slow;
        }
        let slot = &mut self.slots[at];
        let is_wanted = slot.numbers.iter().any(|it| wanted.binary_search(&it.0).is_ok());
        if slot.engine.is_none() && is_wanted {
            slot.engine = (slot.make)();
        }
        slot.granted = slot.turn_end();
        match slot.engine.as_mut().filter(|_| is_wanted) {
            Some(engine) => engine.catch_up(&self.shared),
            None => self.retire(at, Doubt::Preempted),
        }
        self.slots[at].engine.is_some()
    }

    /// Lets one or two slots do at most so much work as is `left`.
    fn run(&mut self, slots: &[usize], wanted: &[usize], left: u64, elsewhere: usize) {
        let free = self.limits.bytes.saturating_sub(elsewhere + self.bytes()) / slots.len();
        let owed =
            |&at: &usize| (self.slots[at].granted - self.slots[at].work()) * self.slots[at].grant.cost();
        // The diagrams begin an operation again when it is broken off, so their stints have to grow.
        let least = |&at: &usize| match &self.slots[at] {
            slot if slot.grant.method == Method::Bdd => {
                owed(&at).min((slot.work() / 2).max(LEAST_STINT) * slot.grant.cost())
            }
            _ => LEAST_STINT,
        };
        let least = slots.iter().filter(|_| slots.len() > 1).map(least).max();
        let span = slots.iter().map(owed).min().max(least).unwrap_or(0);
        let own = self.slots.iter_mut().enumerate().filter(|(at, _)| slots.contains(at));
        let (order, mut stints): (Vec<_>, Vec<_>) = own
            .filter_map(|(at, Slot { engine, numbers, grant, .. })| {
                let engine = engine.as_deref_mut()?;
                let targets = numbers.iter().filter(|it| wanted.binary_search(&it.0).is_ok()).map(|it| it.1);
                let until = engine.work() + (span / grant.cost()).min(left.div_ceil(slots.len() as u64));
                let turn = Turn { until, bytes: free.saturating_add(engine.bytes()) };
                Some((at, Stint { engine, targets: targets.collect(), turn }))
            })
            .unzip();
        let limits = self.limits;
        let results = match &mut stints[..] {
            [first, second] => {
                <[_; 2]>::from(rayon::join(|| first.whole(limits), || second.whole(limits))).into()
            }
            alone => Vec::from_iter(alone.iter_mut().map(Stint::piece)),
        };
        for (at, result) in order.into_iter().zip(results) {
            match result {
                Ok(findings) => self.note(at, findings),
                Err(doubt) => self.retire(at, doubt),
            }
        }
    }

    fn note(&mut self, at: usize, findings: Findings) {
        let mut answers = Findings::new();
        for (own, finding) in findings {
            match finding {
                Finding::Lemmas(lemmas) => self.share(lemmas),
                _ => answers
                    .extend(self.slots[at].numbers.iter().find(|it| it.1 == own).map(|it| (it.0, finding))),
            }
        }
        if !answers.is_empty() {
            self.slots[at].last_finding = self.slots[at].work();
            self.found.push_back((at, answers));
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
