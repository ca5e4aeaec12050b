//! Why a complete suite may not be made.

use faultweave_search::{Doubt, Limits};

use crate::memory::STEP_BYTES;

/// No suite has more steps than this.
const MAX_STEPS: usize = 12_000_000;

/// Why there is no suite.
#[derive(Debug)]
pub enum Refusal {
    /// It is proved that the method has none.
    Impossible(String),
    Unknown(String),
}

impl From<Doubt> for Refusal {
    fn from(doubt: Doubt) -> Refusal {
        Refusal::Unknown(doubt.to_string())
    }
}

/// Whether a suite of so many steps may still grow.
pub fn check_size(steps: usize, limits: &Limits) -> Result<(), Refusal> {
    if steps > MAX_STEPS {
        return Err(Refusal::Unknown(format!("the suite would have more than {MAX_STEPS} steps")));
    }
    Ok(limits.check().and(limits.allow(steps * STEP_BYTES))?)
}
