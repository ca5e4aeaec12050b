//! How many mutants a suite kills.

use std::fmt::{self, Display, Formatter};

use faultweave_model::suite::{Goal, Status};
use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::text::show;
use crate::text::style::{BAD, DOUBT, GOOD};

/// How many mutants met each fate.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Score {
    pub killed: usize,
    pub survived: usize,
    pub equivalent: usize,
    pub excluded: usize,
    pub unknown: usize,
    /// How many of the unknown ones the project accepts.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub accepted: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Score {
    /// The score of these verdicts.
    pub(super) fn of(verdicts: impl IntoIterator<Item = Verdict>) -> Score {
        let mut score = Score::default();
        for verdict in verdicts {
            *match verdict {
                Verdict::Killed => &mut score.killed,
                Verdict::Survived => &mut score.survived,
                Verdict::Equivalent => &mut score.equivalent,
                Verdict::Excluded => &mut score.excluded,
                Verdict::Unknown => &mut score.unknown,
            } += 1;
        }
        score
    }

    /// The score of a suite with these goals, one for each mutant.
    pub(crate) fn of_goals(goals: &[&Goal]) -> Score {
        let mut score = Score::default();
        for goal in goals {
            *match goal.status {
                Status::Covered => &mut score.killed,
                Status::Infeasible => &mut score.equivalent,
                Status::Excluded if !goal.is_undecided() => &mut score.excluded,
                Status::Excluded | Status::Unknown => &mut score.unknown,
            } += 1;
            score.accepted += usize::from(goal.accepted.is_some());
        }
        score
    }

    pub(crate) fn status(self) -> crate::Status {
        crate::Status::of(self.survived > 0, self.unknown > self.accepted)
    }

    /// Equivalent mutants are no mistakes, so they are left out of the total.
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Score { killed, survived, equivalent, excluded, unknown, accepted } = *self;
        let total = killed + survived + excluded + unknown;
        let style = if survived > 0 {
            BAD
        } else if killed < total {
            DOUBT
        } else {
            GOOD
        };
        if total == 0 && equivalent > 0 {
            return write!(f, "all {equivalent} proved equivalent");
        }
        write!(f, "{style}{killed} of {total} killed{style:#}")?;
        for (number, word) in [(survived, "survived"), (excluded, "excluded"), (unknown, "undecided")] {
            if number > 0 {
                write!(f, ", {number} {word}")?;
            }
        }
        if accepted > 0 {
            write!(f, " ({accepted} accepted)")?;
        }
        if equivalent > 0 { write!(f, "; {equivalent} more proved equivalent") } else { Ok(()) }
    }
}

impl Display for Score {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(f, |f| self.write(f))
    }
}
