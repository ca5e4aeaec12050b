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

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

pub use graph::{Edge, Graph};
pub use packing::Packing;
pub use stepper::{Fan, Menu, Stepper};

use faultweave_model::ir::FaultId;

use self::bfs::Bfs;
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

pub struct Explicit<'a> {
    bfs: Bfs<'a>,
    /// The faults, until it has begun again; and from then on the work that it had done.
    faults: Option<Vec<FaultId>>,
    earlier: u64,
}

impl<'a> Explicit<'a> {
    pub fn new(space: &'a Space<'a>, origin: Arc<Origin>, faults: &[FaultId], limits: &'a Limits) -> Self {
        let bfs = Bfs::new(space, limits, origin, Menu::new(space, faults, MAX_LISTS[0]));
        Explicit { bfs, faults: Some(faults.to_vec()), earlier: 0 }
    }
}

impl Engine for Explicit<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        let Bfs { space, limits, origin, .. } = &self.bfs;
        match self.bfs.conclusion() {
            Some(Ok(())) => Ok(wanted.iter().map(|&target| (target, Proof::by(Method::Explicit))).collect()),
            Some(Err(Doubt::TooWide)) if let Some(faults) = self.faults.take() => {
                let menu = Menu::new(space, &faults, MAX_LISTS[1]);
                // One state takes this much, so the other engines have their turns first.
                self.earlier = self.bfs.work() + menu.breadth().saturating_mul(space.weight);
                self.bfs = Bfs::new(space, limits, origin.clone(), menu);
                Ok(Vec::new())
            }
            Some(Err(doubt)) => Err(doubt),
            None => {
                let found = self.bfs.advance(wanted, limits.bytes.saturating_sub(turn.bytes))?;
                Ok(found
                    .into_iter()
                    .map(|(target, legs)| (target, Finding::Run { legs, is_shortest: true }))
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
        self.bfs.work_per_state() > SLOW_STATE || !self.bfs.is_exhaustive()
    }
}

/// The step of one model, ready to run on packed states.
pub struct Executable {
    pub packing: Packing,
    flat: Option<flat::Flat>,
    #[cfg(feature = "jit")]
    native: OnceLock<Option<jit::Native>>,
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
            Backend::Bytecode | Backend::Interpreter => u64::MAX,
        };
        let executable = Executable {
            packing,
            flat,
            #[cfg(feature = "jit")]
            native: OnceLock::new(),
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
