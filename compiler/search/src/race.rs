//! The two engines taking turns, by counted work.

use std::sync::Arc;

use faultweave_bdd::{Budget, Exhausted};
use faultweave_model::ir::FaultId;

use crate::explicit::{Bfs, Menu};
use crate::probe::Probe;
use crate::space::{Origin, Space};
use crate::symbolic::{Exploration, Finding, Halt};
use crate::witness::{Leg, drop_detours};
use crate::{Doubt, Engines, Limits, Progress};

/// The explicit engine works alone for this long, in which it ends most small searches.
const HEAD_START: u64 = 150_000;

/// Then the symbolic engine gets this much at once, in which it ends most searches that suit it.
const FIRST_TURN: u64 = 1_500_000;

/// After that it gets one unit of work for so many of the explicit engine's, where that one is fast.
const MODEST_SHARE: u64 = 160;

/// It gets one for so many, which is about half the time, where it is expected to win.
const EVEN_SHARE: u64 = 4;

/// And it gets so many for each one where the explicit engine is slow.
const GENEROUS_SHARE: u64 = 3;

/// The explicit engine is slow if a state takes more work than this.
const SLOW_STATE: u64 = 60;

/// An input with more argument lists than the first number has them sampled, at first. If all else
/// fails, up to the second number are tried.
const MAX_LISTS: [u64; 2] = [4096, 1 << 20];

/// In a search of wide data, each unit of work beyond this much gives [`Probe`]s one for so many.
const PROBE_AFTER: u64 = 24_000_000;
const PROBE_SHARE: u64 = 2;

/// What an engine has to say.
pub enum Event {
    /// The explicit one, or a probe, has reached these targets.
    Reached(Vec<(usize, Vec<Leg>)>),
    /// The explicit one has seen every state, and whether a step of theirs ended in an error.
    Exhausted { errors: bool },
    /// The symbolic one has settled these targets.
    Symbolic(Vec<(usize, Finding)>),
}

/// The state of play over one question, which may need several explicit searches but has one symbolic one.
pub struct Race<'a> {
    space: &'a Space<'a>,
    limits: &'a Limits,
    origin: &'a Origin,
    rival: Option<Exploration<'a>>,
    probe: Option<Probe<'a>>,
    /// Whether the symbolic engine is expected to win.
    favoured: bool,
    /// The work of the explicit engine so far, and that which the symbolic one has done and may do.
    explicit_work: u64,
    symbolic_work: u64,
    granted: u64,
    /// The total at which to give up.
    pub budget: Option<u64>,
    /// Why the symbolic engine left the race, if that says more than the explicit one can.
    symbolic_doubt: Option<Doubt>,
}

/// One explicit search within a race.
pub struct Heat<'a> {
    faults: Vec<FaultId>,
    bfs: Option<Bfs<'a>>,
    /// Which of [`MAX_LISTS`] is in use.
    stage: usize,
    doubt: Option<Doubt>,
}

impl<'a> Race<'a> {
    pub fn new(
        space: &'a Space<'a>,
        limits: &'a Limits,
        origin: &'a Origin,
        rival: Option<Exploration<'a>>,
    ) -> Self {
        // Missing roots would make any fixed point a false proof.
        let rival = rival.filter(|_| origin.doubt.is_none());
        let favoured = space.is_wide() || rival.as_ref().is_some_and(|rival| rival.engine.has_won);
        Race {
            space,
            limits,
            origin,
            rival,
            probe: None,
            favoured,
            explicit_work: 0,
            symbolic_work: 0,
            granted: 0,
            budget: None,
            symbolic_doubt: None,
        }
    }

    pub fn work(&self) -> u64 {
        self.explicit_work + self.symbolic_work
    }

    /// Counts work that the explicit engine's caller has done.
    pub fn charge(&mut self, work: usize) {
        self.pay(work as u64, true);
    }

    /// Counts work of the explicit engine, for which the symbolic one gets its share.
    fn pay(&mut self, work: u64, slow: bool) {
        self.explicit_work += work;
        if self.explicit_work
            >= if self.favoured { HEAD_START / 8 } else { HEAD_START } * self.space.weight.div_ceil(4).min(64)
        {
            let (first, share) = match (slow, self.favoured) {
                (true, _) => (4 * FIRST_TURN, work * GENEROUS_SHARE),
                (false, true) => (FIRST_TURN, work / EVEN_SHARE),
                (false, false) => (FIRST_TURN, work / MODEST_SHARE),
            };
            self.granted = self.granted.max(first) + share;
        }
    }

    /// Sets up an explicit search that injects only `faults`.
    pub fn heat(&self, faults: &[FaultId]) -> Heat<'a> {
        let bfs = (self.space.scope.engines != Engines::Symbolic).then(|| self.bfs(faults, 0));
        Heat { faults: faults.to_vec(), bfs, stage: 0, doubt: None }
    }

    fn bfs(&self, faults: &[FaultId], stage: usize) -> Bfs<'a> {
        Bfs::new(self.space, self.limits, self.origin, Menu::new(self.space, faults, MAX_LISTS[stage]))
    }

    /// Runs both engines until one of them has something to say about `wanted`.
    pub fn next(&mut self, heat: &mut Heat<'a>, wanted: &[usize]) -> Result<Event, Doubt> {
        loop {
            self.limits.check()?;
            if self.budget.is_some_and(|budget| self.work() >= budget) {
                return Err(Doubt::Budget);
            }
            if let Some(event) = self.probe(heat, wanted) {
                return Ok(event);
            }
            let explicit_bytes = heat.bfs.as_ref().map_or(0, Bfs::bytes);
            let event = match (&heat.bfs, &self.rival) {
                (None, None) if heat.stage == 0 && heat.doubt == Some(Doubt::TooWide) => {
                    (heat.stage, heat.bfs) = (1, Some(self.bfs(&heat.faults, 1)));
                    None
                }
                (None, None) => {
                    return Err(self.symbolic_doubt.clone().or(heat.doubt.clone()).unwrap_or(Doubt::TooWide));
                }
                (None, Some(_)) => {
                    self.granted =
                        self.granted.max(self.symbolic_work) + FIRST_TURN.max(self.symbolic_work / 2);
                    self.symbolic_turn(wanted, explicit_bytes)
                }
                // Turns grow, since each may have to redo the operation that the last one broke off.
                (Some(_), Some(_)) if self.granted > 2 * self.symbolic_work => {
                    self.symbolic_turn(wanted, explicit_bytes)
                }
                (Some(_), _) => self.explicit_turn(heat, wanted),
            };
            if let Some(event) = event {
                return Ok(event);
            }
        }
    }

    /// Makes random runs from the start until they have had their share.
    fn probe(&mut self, heat: &Heat<'a>, wanted: &[usize]) -> Option<Event> {
        let (space, granted) = (self.space, self.work().checked_sub(PROBE_AFTER)? / PROBE_SHARE);
        if !space.is_wide() || space.scope.engines != Engines::Both || self.origin.roots.first()?.1.is_none()
        {
            return None;
        }
        let probe = self.probe.get_or_insert_with(|| Probe::new(space));
        while probe.work < granted && self.limits.check().is_ok() {
            let mut found = probe.run(&heat.faults, wanted, self.limits);
            for (target, legs) in &mut found {
                drop_detours(&space.interp, None, legs, &space.targets[*target], self.limits);
            }
            if !found.is_empty() {
                return Some(Event::Reached(found));
            }
        }
        None
    }

    fn explicit_turn(&mut self, heat: &mut Heat<'a>, wanted: &[usize]) -> Option<Event> {
        let bfs = heat.bfs.as_mut()?;
        let result = match bfs.conclusion() {
            Some(Ok(())) => return Some(Event::Exhausted { errors: bfs.has_seen_errors() }),
            Some(Err(doubt)) => Err(doubt),
            None => {
                let before = bfs.work();
                let result =
                    bfs.advance(wanted, self.rival.as_ref().map_or(0, |rival| rival.engine.bdd.bytes()));
                self.pay(bfs.work() - before, bfs.work_per_state() > SLOW_STATE || !bfs.is_exhaustive());
                result
            }
        };
        match result {
            Ok(found) => (!found.is_empty()).then_some(Event::Reached(found)),
            Err(doubt) => {
                (heat.bfs, heat.doubt) = (None, Some(doubt));
                None
            }
        }
    }

    fn symbolic_turn(&mut self, wanted: &[usize], explicit_bytes: usize) -> Option<Event> {
        let (rival, limits) = (self.rival.as_mut()?, self.limits.clone());
        let before = rival.engine.bdd.work();
        let allowed = self
            .budget
            .map_or(self.granted, |budget| self.granted.min(budget.saturating_sub(self.explicit_work)));
        rival.engine.bdd.set_budget(Budget {
            work: before + allowed.saturating_sub(self.symbolic_work),
            bytes: limits.bytes.saturating_sub(explicit_bytes),
            cancelled: Arc::new(move || limits.check().is_err()),
        });
        let result = rival.advance(wanted);
        self.symbolic_work += rival.engine.bdd.work() - before;
        self.limits
            .report(Progress::Diagrams { images: rival.images, nodes: rival.engine.bdd.nodes() as u64 });
        if !rival.findings.is_empty() {
            return Some(Event::Symbolic(std::mem::take(&mut rival.findings)));
        }
        match result {
            Err(Halt::Exhausted(Exhausted::Memory)) => {
                self.symbolic_doubt = Some(Doubt::Memory);
                self.rival.take()?.engine.forget();
            }
            Err(Halt::Stuck) => self.rival = None,
            _ => {}
        }
        None
    }
}
