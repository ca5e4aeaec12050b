//! The fixed point: all states reachable from an origin, a piece at a time.
//!
//! The image of the known states under each move is added to them until a whole round of moves adds nothing. Each
//! image is kept as a layer, through which a run is traced back. For a verdict, each move starts from all that the
//! moves before it have found; only the strictly breadth-first mode gives shortest runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use faultweave_bdd::{Bdd, Exhausted, Result};
use faultweave_model::ir::FaultId;

use super::Bits;
use super::{Halt, Symbolic};
use crate::code::{Kind, Program};
use crate::engines::{Engine, Finding, Findings, MAX_CAUSES, Turn};
use crate::space::{Origin, Space};
use crate::{Doubt, Limits, Method, Progress, Proof, Target};

/// The longest wait that is made in one go has `2^MAX_POWER` ticks.
pub(super) const MAX_POWER: usize = 48;

/// Relations that take more work than this are unlikely to be of use.
const SLOW_RELATIONS: u64 = 6_000_000;

/// What an exploration is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode<'a> {
    /// Verdicts, soon: each move starts from all that the moves before it have found, and waits are sped up.
    Fast,
    /// The same, with the reachable states as a lemma before the proofs. No fault may be free.
    Invariant,
    /// Shortest runs to targets that are known to be reached: strictly breadth first.
    Shortest,
    /// The critical sets among the faults, with `given` ones not counted and at most `most` others.
    Causes { given: &'a [FaultId], most: Option<u32> },
}

/// The states known after one more image.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub known: Bdd,
    /// The move whose image added states, and for a wait the power of two of its length.
    pub via: Option<(usize, usize)>,
}

pub struct Exploration<'a> {
    pub(super) engine: Symbolic,
    /// The work that it had done before.
    earlier: u64,
    pub(super) limits: &'a Limits,
    pub(super) space: &'a Space<'a>,
    pub(super) program: &'a Program,
    pub(super) origin: Arc<Origin>,
    faults: Vec<FaultId>,
    mode: Mode<'a>,
    pub(super) layers: Vec<Layer>,
    /// For each move, the states that it has been applied to.
    done: Vec<Bdd>,
    /// The move whose turn it is, and what was known when this round of moves began.
    turn: usize,
    round: Bdd,
    /// Whether waiting was left out in the round before.
    postponed: bool,
    /// For each target, the sets of allowed faults that are known to be critical.
    critical: BTreeMap<usize, Bdd>,
    /// How many images have been computed.
    images: u64,
    /// Findings that the caller has not yet taken.
    findings: Findings,
    /// Whether it has run out of memory.
    is_full: bool,
}

impl Engine for Exploration<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> std::result::Result<Findings, Doubt> {
        let limits = Limits { bytes: turn.bytes, ..self.limits.clone() };
        self.engine.bdd.set_limits(limits, self.earlier.saturating_add(turn.until));
        let result = self.explore(wanted);
        self.limits.report(Progress::Diagrams { images: self.images, nodes: self.engine.bdd.nodes() as u64 });
        match result {
            _ if !self.findings.is_empty() => Ok(std::mem::take(&mut self.findings)),
            Err(Halt::Exhausted(Exhausted::Memory)) => {
                self.is_full = true;
                Err(Doubt::Memory)
            }
            Err(Halt::Stuck) => Err(Doubt::TooWide),
            _ => Ok(Vec::new()),
        }
    }

    fn work(&self) -> u64 {
        self.engine.bdd.work() - self.earlier
    }

    fn bytes(&self) -> usize {
        self.engine.bdd.bytes()
    }

    fn is_slow(&self) -> bool {
        self.layers.is_empty() && self.engine.bdd.work() > SLOW_RELATIONS
    }
}

impl Drop for Exploration<'_> {
    fn drop(&mut self) {
        if !self.is_full {
            *self.space.symbolic() = Some(std::mem::take(&mut self.engine));
        }
    }
}

impl<'a> Exploration<'a> {
    /// The engine, unless the model is too large for it or roots are missing, which would make a false proof.
    pub fn new(
        space: &'a Space<'a>,
        origin: Arc<Origin>,
        faults: &[FaultId],
        mode: Mode<'a>,
        limits: &'a Limits,
    ) -> Option<Self> {
        let program = space.program.as_ref().filter(|_| origin.doubt.is_none())?;
        let engine = space.symbolic().take().or_else(|| Symbolic::new(space, program))?;
        Some(Exploration {
            earlier: engine.bdd.work(),
            engine,
            space,
            program,
            origin,
            faults: faults.to_vec(),
            mode,
            limits,
            layers: Default::default(),
            done: vec![Bdd::FALSE; space.layout.kinds.len()],
            turn: 0,
            round: Bdd::FALSE,
            postponed: false,
            critical: Default::default(),
            images: 0,
            findings: Default::default(),
            is_full: false,
        })
    }

    /// Works on `wanted` until there are findings. After a halt for lack of work it can be called again.
    fn explore(&mut self, wanted: &[usize]) -> std::result::Result<(), Halt> {
        let mut collected = false;
        while self.findings.is_empty() {
            self.collect_garbage(collected, &[]);
            match self.proceed(wanted) {
                Err(Halt::Exhausted(Exhausted::Memory)) if !collected => collected = true,
                result => collected = result.map(|()| false)?,
            }
        }
        Ok(())
    }

    /// Collects garbage if there is much, or if `now`. Its own diagrams and `kept` survive.
    pub(super) fn collect_garbage(&mut self, now: bool, kept: &[Bdd]) {
        let own = self.done.iter().chain(self.critical.values()).chain([&self.round]);
        let layers = self.layers.iter().map(|layer| layer.known);
        self.engine.collect_garbage(now, layers.chain(own.chain(kept).copied()));
    }

    /// All states that runs come to, unless that takes more than `work`. What is left of it is for the caller.
    pub(super) fn reachable(&mut self, work: u64) -> std::result::Result<Bdd, Halt> {
        self.engine.bdd.set_limits(self.limits.clone(), self.earlier.saturating_add(work));
        loop {
            match self.layers.last() {
                Some(&Layer { known, .. }) if self.done.iter().all(|&done| done == known) => {
                    return Ok(known);
                }
                _ => self.collect_garbage(false, &[]),
            }
            self.proceed(&[])?;
        }
    }

    /// Does one piece of work. If that is broken off, nothing has changed that would keep it from being redone.
    fn proceed(&mut self, wanted: &[usize]) -> std::result::Result<(), Halt> {
        if self.engine.relations.len() < self.done.len() {
            return Ok(self.engine.relate(self.space, self.program)?);
        }
        let Some(&Layer { known, .. }) = self.layers.last() else { return Ok(self.begin(wanted)?) };
        if self.turn == self.done.len() {
            if self.done.iter().all(|&done| done == known) {
                self.engine.has_won = true;
                return self.conclude(wanted, known);
            }
            (self.turn, self.round) = (0, known);
        }
        // Waits cost most, so they sit out every other round while the other moves find new states.
        let others_go_on = self.done.iter().enumerate().any(|(at, &done)| at != self.turn && done != known);
        if self.is_long_wait() && others_go_on && !self.postponed {
            (self.turn, self.postponed) = (self.turn + 1, true);
            return Ok(());
        }
        let upto = if self.mode == Mode::Shortest { self.round } else { known };
        let mut source = self.engine.bdd.and(upto, !self.done[self.turn])?;
        if let (Mode::Causes { .. }, [only]) = (self.mode, wanted) {
            source = self.engine.bdd.and(source, !self.critical.get(only).copied().unwrap_or(Bdd::FALSE))?;
        }
        if source != Bdd::FALSE {
            // A search for a shorter run proves nothing, so it can go on without the steps that it cannot follow.
            let bails = self.engine.relations[self.turn].bails;
            if self.mode != Mode::Shortest && self.engine.bdd.and(source, bails)? != Bdd::FALSE {
                return Err(Halt::Stuck);
            }
            self.look_for(wanted, source)?;
            if !self.findings.is_empty() {
                return Ok(());
            }
            self.apply(source, known)?;
        }
        self.postponed &= !self.is_long_wait();
        self.done[self.turn] = upto;
        self.turn += 1;
        self.images += u64::from(source != Bdd::FALSE);
        Ok(())
    }

    /// Settles the targets that no step from any state reaches, and sets up the first layer.
    fn begin(&mut self, wanted: &[usize]) -> Result<()> {
        let valid = self.engine.valid(&self.space.layout)?;
        let mut hopeless =
            Vec::from_iter(wanted.iter().copied().filter(|&it| self.space.targets[it] == Target::Deadlock));
        if !hopeless.is_empty() && self.standstills(valid)? != Bdd::FALSE {
            hopeless.clear();
        }
        let (space, engine) = (self.space, &mut self.engine);
        for &target in wanted.iter().filter(|&&target| space.targets[target] != Target::Deadlock) {
            let mut ways =
                engine.relations.iter().flat_map(|relation| [relation.reaches[target], relation.bails]);
            if !ways.try_fold(false, |any, way| Ok(any || engine.bdd.and(way, valid)? != Bdd::FALSE))? {
                hopeless.push(target);
            }
        }
        let mut known = Bdd::FALSE;
        for (key, _) in &self.origin.roots {
            let root = engine.state(&space.layout, &space.executable.packing.unpack(key))?;
            known = engine.bdd.or(known, root)?;
        }
        let permitted = self.permitted()?;
        known = self.engine.bdd.and(known, permitted)?;
        self.layers.push(Layer { known, via: None });
        self.round = known;
        self.findings.extend(hopeless.into_iter().map(|target| (target, Proof::by(Method::Bdd))));
        Ok(())
    }

    /// The sets of allowed faults that are in question.
    fn permitted(&mut self) -> Result {
        let Symbolic { bdd, order, .. } = &mut self.engine;
        let open = |fault: &FaultId| matches!(self.mode, Mode::Causes { given, .. } if self.faults.contains(fault) && !given.contains(fault));
        let fixed = order.allowed.iter().filter(|(fault, _)| !open(fault));
        let fixed = bdd.assignment(fixed.map(|(fault, &level)| (level, self.faults.contains(fault))))?;
        let Mode::Causes { most: Some(most), .. } = self.mode else { return Ok(fixed) };
        let mut count = Bits::from(0);
        for (_, &level) in order.allowed.iter().filter(|(fault, _)| open(fault)) {
            count = count.plus(&Bits::unsigned([bdd.var(level)?]), bdd)?;
        }
        let too_many = Bits::from(i64::from(most)).is_less(&count, bdd)?;
        bdd.and(fixed, !too_many)
    }

    /// Notes the targets that the current move reaches from `source`.
    fn look_for(&mut self, wanted: &[usize], source: Bdd) -> Result<()> {
        for &target in wanted {
            let hits = self.engine.bdd.and(source, self.engine.relations[self.turn].reaches[target])?;
            if hits == Bdd::FALSE {
                continue;
            }
            if let Mode::Causes { .. } = self.mode {
                let Symbolic { bdd, order, .. } = &mut self.engine;
                let cells = bdd.cube(order.cells.iter().flatten().copied())?;
                let sets = bdd.exists(hits, cells)?;
                let critical = self.critical.entry(target).or_insert(Bdd::FALSE);
                *critical = bdd.or(*critical, sets)?;
            } else {
                let raw_steps = self.way_to(hits, Some((self.turn, target)))?;
                self.findings
                    .push((target, Finding::Run { raw_steps, is_shortest: self.mode == Mode::Shortest }));
            }
        }
        Ok(())
    }

    /// Whether the current move is a tick that goes on into waits of any length.
    fn is_long_wait(&self) -> bool {
        self.mode != Mode::Shortest
            && self.space.layout.kinds[self.turn] == Kind::Tick
            && !self.engine.waits.is_empty()
    }

    /// Adds the image of `source` under the current move.
    fn apply(&mut self, mut source: Bdd, before: Bdd) -> Result<()> {
        let waits = (0..=MAX_POWER).take(if self.is_long_wait() { usize::MAX } else { 0 });
        let (mut layers, mut known) = (Vec::new(), before);
        for power in [0].into_iter().chain(waits) {
            let Some(step) = self.engine.step(self.turn, power)? else { break };
            let bdd = &mut self.engine.bdd;
            let image = step.image(bdd, source)?;
            let more = bdd.or(known, image)?;
            if more == known {
                break;
            }
            known = more;
            layers.push(Layer { known, via: Some((self.turn, power)) });
            // Waiting goes on only from what is new. That spans 2^power ticks, so each image doubles the time covered.
            if self.is_long_wait() {
                source = self.engine.bdd.and(known, !before)?;
            }
        }
        self.layers.append(&mut layers);
        if let Mode::Causes { .. } = self.mode {
            // No run is traced back through these.
            self.layers.drain(..self.layers.len() - 1);
        }
        Ok(())
    }

    /// Settles every target, now that `known` holds all reachable states.
    fn conclude(&mut self, wanted: &[usize], known: Bdd) -> std::result::Result<(), Halt> {
        // A search for a shorter run has left out the steps that it cannot follow.
        if self.mode == Mode::Shortest {
            return Err(Halt::Stuck);
        }
        if self.mode == Mode::Invariant {
            let circuit = self.space.circuit(self.limits).ok_or(Halt::Stuck)?;
            self.findings.push((wanted[0], Finding::Lemmas(self.engine.lemma(known, circuit)?.into())));
        }
        for &target in wanted {
            let finding = if let Some(&critical) = self.critical.get(&target) {
                Finding::Causes(self.minimal_sets(critical)?)
            } else if self.space.targets[target] == Target::Deadlock {
                match self.deadlocks(known)? {
                    Bdd::FALSE => Proof::by(Method::Bdd),
                    stuck => Finding::Run { raw_steps: self.way_to(stuck, None)?, is_shortest: false },
                }
            } else {
                Proof::by(Method::Bdd)
            };
            self.findings.push((target, finding));
        }
        Ok(())
    }

    fn minimal_sets(&mut self, mut critical: Bdd) -> Result<Vec<Vec<FaultId>>> {
        let Symbolic { bdd, order, .. } = &mut self.engine;
        let mut sets = Vec::new();
        while let Some(least) = bdd.least(critical).filter(|_| sets.len() <= MAX_CAUSES) {
            sets.push(
                order
                    .allowed
                    .iter()
                    .filter(|(_, level)| least.contains(level))
                    .map(|(&fault, _)| fault)
                    .collect(),
            );
            let supersets = bdd.cube(least)?;
            critical = bdd.and(critical, !supersets)?;
        }
        Ok(sets)
    }
}
