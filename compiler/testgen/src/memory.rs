//! What tests take of the limit on memory.

/// About how much memory a step of a test takes, by the time that it has been written out.
pub const STEP_BYTES: usize = 500;
