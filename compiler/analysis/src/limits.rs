//! The sizes past which a spec gets a diagnostic. They bound the time, memory and stack of every later pass.
//!
//! `docs/limits.md` states them for users.

pub use faultweave_syntax::{MAX_NESTING, MAX_TOKENS};

/// The bytes of a file, and of a system with all that it imports. [`MAX_TOKENS`] holds for both too.
pub const MAX_FILE_BYTES: usize = 32 << 20;

/// The declarations of a system, with those of a component counted for each of its parts.
pub const MAX_DECLARATIONS: usize = 200_000;

/// The length of a chain of constants, types and functions, each defined by the next.
pub const MAX_CHAIN: u64 = 256;

/// The depth of a signal or function, counting through those that it reads and through overrides.
pub const MAX_DEPTH: u64 = 1000;

/// The operations in a signal or function, counting those of what it reads as often as it names them.
pub const MAX_EXPANSION: u64 = 1 << 26;

/// The parameters, `let`s and loop variables that are in scope at once.
pub const MAX_LOCALS: usize = 1000;

/// The instances of one array, for all its indices together.
pub const MAX_INSTANCES: usize = 4096;

/// The levels of parts within parts.
pub const MAX_PART_DEPTH: u64 = 32;

/// The scalars in one value, and the messages on one channel.
pub const MAX_CELLS: usize = 1 << 16;

/// The dimensions of an array.
pub const MAX_DIMENSIONS: usize = 16;

/// The steps spent on the constant expressions of one declaration.
pub const MAX_CONSTANT_WORK: usize = 5_000_000;

/// The steps spent on the constant expressions of a system.
pub const MAX_SYSTEM_WORK: usize = 50_000_000;

/// The expressions, statements, members and cells of a model, once arrays and parts are expanded.
pub const MAX_SIZE: usize = 4_000_000;

/// The retries of a mitigation.
pub const MAX_RETRIES: usize = u16::MAX as usize;

/// The diagnostics that are reported for one system.
pub const MAX_DIAGNOSTICS: usize = 500;

/// Runs one level of a recursion, on a new piece of stack if this one runs low.
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, level)
}
