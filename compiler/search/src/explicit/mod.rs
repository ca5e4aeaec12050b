//! The explicit engine: breadth-first search over packed states.
//!
//! States are stored whole, never as hashes, so an exhausted search is a proof. The step runs as
//! bytecode at first, and as machine code once that pays.

mod bfs;
mod deadlock;
mod fallback;
mod flat;
#[cfg(feature = "jit")]
mod jit;
mod packing;
mod samples;
mod stepper;
mod table;
mod vm;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub use bfs::Bfs;
pub use packing::Packing;
pub use stepper::{Fan, Menu, Stepper, sampled_values};

use crate::Backend;
use crate::code::{Layout, Program, Status};

/// Compiling one instruction to machine code takes about as long as this many steps of bytecode.
const STEPS_PER_INSTRUCTION: u64 = 12;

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
