//! The explicit engine: breadth-first search over packed states.
//!
//! States are stored whole, never as hashes, so an exhausted search is a proof. The step runs as
//! bytecode at first, and as machine code once that pays.

mod aut;
mod bfs;
mod deadlock;
mod fallback;
mod flat;
mod graph;
#[cfg(feature = "jit")]
mod jit;
mod packing;
mod stepper;
mod table;
mod vm;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use graph::{Edge, Graph};
pub use packing::Packing;
pub use stepper::{Menu, Stepper, Successors};

use faultweave_model::ir::FaultId;

use self::bfs::Bfs;
use self::stepper::MAX_FANOUT;
use super::{Engine, Finding, Findings, Method, Proof, Turn};
use crate::code::{Layout, Program, Status};
use crate::space::{Origin, Space};
use crate::{Backend, Doubt, Limits};

/// Compiling one instruction to machine code takes about as long as this many steps of bytecode.
const STEPS_PER_INSTRUCTION: u64 = 12;

/// An input with more argument lists than the first number has them sampled. If no state is then left, the search
/// begins again with up to the second number.
const MAX_LISTS: [u64; 2] = [4096, 1 << 20];

/// The engine is slow if a state takes more work than this.
const SLOW_STATE: u64 = 60;

/// The steps out of one state cannot be broken off. So at first a state may take only this much work beyond its
/// arguments, and if one takes more the search begins again with so many times that.
const FIRST_FANOUT: u64 = 1 << 15;
const FANOUT_GROWTH: u64 = 16;

pub struct Explicit<'a> {
    bfs: Bfs<'a>,
    faults: Vec<FaultId>,
    lists: u64,
    /// The work that it did before it last began again.
    earlier: u64,
}

impl<'a> Explicit<'a> {
    pub fn new(space: &'a Space<'a>, origin: Arc<Origin>, faults: &[FaultId], limits: &'a Limits) -> Self {
        let mut menu = Menu::new(space, faults, MAX_LISTS[0]);
        menu.max_fanout = MAX_FANOUT.min(menu.breadth().saturating_add(FIRST_FANOUT / space.weight));
        Explicit {
            bfs: Bfs::new(space, limits, origin, menu),
            faults: faults.to_vec(),
            lists: MAX_LISTS[0],
            earlier: 0,
        }
    }

    /// Begins again with up to so many argument `lists`, and steps out of one state.
    fn widen(&mut self, lists: u64, fanout: u64) -> Findings {
        let Bfs { space, limits, origin, .. } = &self.bfs;
        let mut menu = Menu::new(space, &self.faults, lists);
        menu.max_fanout = MAX_FANOUT.min(fanout.max(menu.breadth()));
        // One state may take this much, so the other engines have their turns first.
        (self.lists, self.earlier) = (lists, self.work() + menu.max_fanout * space.weight);
        self.bfs = Bfs::new(space, limits, origin.clone(), menu);
        Vec::new()
    }
}

impl Engine for Explicit<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        let (fanout, elsewhere) =
            (self.bfs.menu.max_fanout, self.bfs.limits.bytes.saturating_sub(turn.bytes));
        match self.bfs.conclusion() {
            Some(Ok(())) => Ok(wanted.iter().map(|&target| (target, Proof::by(Method::Explicit))).collect()),
            Some(Err(Doubt::TooWide)) if self.lists < MAX_LISTS[1] && !self.bfs.is_exhaustive() => {
                Ok(self.widen(MAX_LISTS[1], fanout))
            }
            Some(Err(doubt)) => Err(doubt),
            None => {
                let found = self.bfs.advance(wanted, elsewhere)?;
                if self.bfs.has_overflowed && fanout < MAX_FANOUT {
                    return Ok(self.widen(self.lists, fanout * FANOUT_GROWTH));
                }
                Ok(found
                    .into_iter()
                    .map(|(target, raw_steps)| (target, Finding::Run { raw_steps, is_shortest: true }))
                    .collect())
            }
        }
    }

    fn work(&self) -> u64 {
        self.earlier + self.bfs.work()
    }

    fn bytes(&self) -> usize {
        self.bfs.bytes()
    }

    fn is_slow(&self) -> bool {
        self.earlier > 0 || self.bfs.work_per_state() > SLOW_STATE || !self.bfs.is_exhaustive()
    }
}

/// The step of one model, ready to run on packed states.
pub struct Executable {
    pub packing: Packing,
    flat: Option<flat::Flat>,
    #[cfg(feature = "jit")]
    native: std::sync::OnceLock<Option<jit::Native>>,
    /// How many more steps to interpret before compiling.
    patience: AtomicU64,
}

impl Executable {
    pub fn new(layout: &Layout, program: Option<&Program>, marks: usize, backend: Backend) -> Executable {
        let packing = Packing::new(layout);
        let program = program.filter(|_| backend != Backend::Interpreter);
        let flat = program.map(|program| flat::Flat::new(layout, program, &packing, marks));
        let patience = match backend {
            Backend::Native => 0,
            Backend::Auto => {
                flat.as_ref().map_or(u64::MAX, |flat| (flat.size() as u64 + 500) * STEPS_PER_INSTRUCTION)
            }
            Backend::Bytecode | Backend::Passes | Backend::Interpreter => u64::MAX,
        };
        let executable = Executable {
            packing,
            flat,
            #[cfg(feature = "jit")]
            native: std::sync::OnceLock::new(),
            patience: patience.into(),
        };
        executable.account(0);
        executable
    }

    /// Notes that `steps` were run, and compiles to machine code when there have been enough.
    pub fn account(&self, steps: u64) {
        let left = self.patience.load(Ordering::Relaxed).saturating_sub(steps);
        self.patience.store(left, Ordering::Relaxed);
        #[cfg(feature = "jit")]
        if let (0, Some(flat)) = (left, &self.flat) {
            self.native.get_or_init(|| jit::Native::compile(flat));
        }
    }

    /// Runs one step, as set up in `memory`.
    #[inline(always)]
    fn run(&self, flat: &flat::Flat, memory: &mut [i64], registers: &mut [i64]) -> Status {
        #[cfg(feature = "jit")]
        if let Some(Some(native)) = self.native.get() {
            return native.run(memory);
        }
        vm::run(flat, &flat.main, memory, registers)
    }
}
