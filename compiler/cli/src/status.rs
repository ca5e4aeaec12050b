//! The exit status, on which build scripts depend.

use std::process::ExitCode;

/// How a command ended.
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
    /// The status of a command that has both outcomes.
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
