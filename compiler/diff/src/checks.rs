//! The checks whose verdicts a change has turned.

use faultweave_model::Model;
use faultweave_safety::verify::{self, CheckId, Options, Verdict, verify};
use faultweave_search::Limits;
use indexmap::IndexMap;

use crate::{each_side, pairs};

/// A check on both sides.
#[derive(Clone, Debug)]
pub struct Check {
    /// Its id.
    pub id: CheckId,
    /// What each side that has it makes of it.
    pub sides: [Option<verify::Check>; 2],
}

/// The verdict on one side, in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Standing {
    Holds,
    Violated,
    Unknown,
    /// That side has no such check.
    Absent,
}

impl Check {
    /// Its standing before and after.
    pub fn standings(&self) -> [Standing; 2] {
        self.sides.each_ref().map(|side| match side.as_ref().map(|check| &check.verdict) {
            Some(Verdict::Holds | Verdict::HoldsUpTo(_)) => Standing::Holds,
            Some(Verdict::Violated(_)) => Standing::Violated,
            Some(Verdict::Unknown(_)) => Standing::Unknown,
            None => Standing::Absent,
        })
    }

    /// Whether a side's verdict is not known.
    pub fn is_open(&self) -> bool {
        self.standings().contains(&Standing::Unknown)
    }

    /// Whether the new side violates it, and the old is not known to.
    pub fn is_newly_violated(&self) -> bool {
        matches!(self.standings(), [before, Standing::Violated] if before != Standing::Violated)
    }
}

/// The checks, and whether the new side is known to have a run-time error.
pub fn compare(models: [&Model; 2], max_faults: Option<u32>, limits: &Limits) -> (Vec<Check>, bool) {
    let sides = each_side(models, limits, |model, limits| {
        let checks = verify(model, &Options { max_faults, ..Options::default() }, limits).checks;
        IndexMap::<_, _>::from_iter(checks.into_iter().map(|check| (check.id.clone(), check)))
    });
    let has_errors = sides[1].get(&CheckId::Errors).is_some_and(verify::Check::is_violated);
    let is_news =
        |check: &Check| matches!(check.standings(), [old, new] if old != new || new == Standing::Unknown);
    let mut checks = Vec::from_iter(pairs(sides).map(|(id, sides)| Check { id, sides }).filter(is_news));
    checks.sort_by_key(|check| !check.is_newly_violated());
    (checks, has_errors)
}
