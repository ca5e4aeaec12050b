//! The kinds of change that a build may refuse.

use faultweave_diff::{Claim, Diff, Figure, Hazard, Measure, Standing, Verdict};

use crate::Status;

/// A kind of change that a build may refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Gate {
    /// A set of faults brings about a hazard or a run-time error that did not before.
    NewCause,
    /// A check is violated that was not, or a claim is removed or weakened.
    Violation,
    /// The runs are not the same.
    #[cfg_attr(feature = "clap", value(alias = "behavior"))]
    Behaviour,
    /// The inputs, outputs, channels, faults or tick are not the same.
    Interface,
    /// The probability of a tree or a hazard has risen, or is new.
    Probability,
    /// The criticality or the severity of a failure has risen, or is new.
    Criticality,
    /// A probability, criticality or severity that the old spec has too has risen.
    Rise,
    /// Any difference in causes, claims, verdicts, behaviour or figures.
    Any,
    /// None.
    Never,
}

impl Gate {
    /// A finding if there is such a change, and a limit if there may be.
    pub(super) fn status(self, diff: &Diff) -> Status {
        let Diff { checks, claims, behaviour, figures, is_bounded, .. } = diff;
        let causes_are_open = *is_bounded || diff.causes().any(|it| it.caveat.is_some());
        let rise = |of_failures: bool| {
            let is_meant =
                |it: &&Figure| matches!(it.measure, Measure::Criticality | Measure::Severity) == of_failures;
            let meant = || figures.iter().filter(is_meant);
            (
                meant().any(|it| it.has_risen() || it.is_new()),
                meant().any(Figure::may_have_risen) || causes_are_open && !of_failures,
            )
        };
        let has_new = |it: &Hazard| it.new_causes().next().is_some();
        let (is_found, is_open) = match self {
            Gate::NewCause => (diff.causes().any(has_new), causes_are_open),
            Gate::Violation => (
                checks.iter().any(|it| it.is_newly_violated())
                    || claims.iter().any(Claim::is_lost)
                    || has_new(&diff.errors),
                *is_bounded
                    || !claims.is_empty()
                    || diff.errors.is_cut_short.contains(&true)
                    || checks.iter().any(|it| it.standings()[1] == Standing::Unknown),
            ),
            Gate::Behaviour => {
                (matches!(behaviour.verdict, Verdict::Differs(_)), behaviour.verdict != Verdict::Same)
            }
            Gate::Probability => rise(false),
            Gate::Criticality => rise(true),
            Gate::Rise => (
                figures.iter().any(Figure::has_risen),
                figures.iter().any(Figure::may_have_risen) || causes_are_open,
            ),
            Gate::Interface => (!behaviour.interface.is_empty(), false),
            Gate::Any => (diff.is_different(), diff.is_open()),
            Gate::Never => (false, false),
        };
        Status::of(is_found, is_open)
    }
}
