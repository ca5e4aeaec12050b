//! The exit status, on which build scripts depend.

use std::process::ExitCode;

use faultweave_model::suite::results::Results;
use faultweave_model::suite::{Goal, Suite};

/// How a job ended. The command line exits with its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// All is well.
    Ok = 0,
    /// The spec or the implementation has a finding: an error, a violation, a failed test.
    Finding = 1,
    /// Wrong usage, or an I/O problem.
    Usage = 2,
    /// A limit or Ctrl-C came before the answer was known.
    Limit = 3,
}

impl Status {
    /// The status of an answer that may have a finding, and may be open in part.
    #[doc(hidden)]
    pub fn of(has_finding: bool, is_open: bool) -> Status {
        match (has_finding, is_open) {
            (true, _) => Status::Finding,
            (false, true) => Status::Limit,
            (false, false) => Status::Ok,
        }
    }

    /// What a suite's goals call for.
    pub(crate) fn of_suite(suite: &Suite) -> Status {
        Status::of(false, suite.goals.iter().any(Goal::is_open))
    }

    /// All is well only if every test ran and passed, and the suite lacks none.
    pub(crate) fn of_results(results: &Results) -> Status {
        Status::of(
            results.failed > 0 || results.explored.is_some_and(|it| it.failed_runs > 0),
            results.not_run > 0
                || results.explored.is_some_and(|it| it.cut_short)
                || results.unknown_goals > results.accepted_goals.map_or(0, usize::from),
        )
    }

    /// The status of a job that has both outcomes.
    ///
    /// A finding outranks a limit, because it stands whatever the rest of the search would have shown.
    #[must_use]
    pub fn worst(self, other: Status) -> Status {
        let rank = |status: &Status| match status {
            Status::Ok => 0,
            Status::Limit => 1,
            Status::Finding => 2,
            Status::Usage => 3,
        };
        std::cmp::max_by_key(self, other, rank)
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from(status as u8)
    }
}
