//! Failure tables and mitigations.

use serde::Serialize;

use super::*;

/// A failure table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// The mission time, which need not be a multiple of the tick.
    pub mission_ms: Option<u64>,
    /// Its name in the source.
    pub span: Span,
}

/// How bad a failure is, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Severity {
    Catastrophic,
    Critical,
    Marginal,
    Negligible,
}

impl Severity {
    /// The word that a spec has for it.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Catastrophic => "catastrophic",
            Severity::Critical => "critical",
            Severity::Marginal => "marginal",
            Severity::Negligible => "negligible",
        }
    }
}

/// A row of a failure table, with the fields that it states and no defaults.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// Its name, unique among all tables.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Its table.
    pub table: TableId,
    /// The fault that it is about.
    pub fault: FaultId,
    /// Its severity class.
    pub severity: Option<Severity>,
    /// The item's failure rate, per hour.
    pub rate: Option<f64>,
    /// This mode's share of the rate.
    pub ratio: Option<f64>,
    /// The probability that the mode causes the loss.
    pub loss: Option<f64>,
    /// The least and greatest loss, in place of the severity's band.
    pub cost: Option<(f64, f64)>,
    /// The states in which it can strike, each once; `M.*` is the innermost states of `M`.
    pub applies: Option<Vec<StateId>>,
    /// How the system must respond.
    pub mitigation: Option<MitigationId>,
    /// The condition under which the fault shows.
    pub detected: Option<NodeId>,
    /// The condition that must be reached, and how soon.
    pub safe: Option<(NodeId, Duration)>,
    /// Worksheet text: the item that fails.
    pub item: Option<String>,
    /// Worksheet text: the effect.
    pub effect: Option<String>,
    /// Worksheet text: the cause.
    pub cause: Option<String>,
    /// Worksheet text: a note.
    pub note: Option<String>,
    /// The requirements that it traces to.
    pub traces: Vec<RequirementId>,
    /// Its name in the source.
    pub span: Span,
}

/// How the real system must respond to a failure.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mitigation {
    /// Its name.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Its body.
    pub machine: Option<MachineId>,
    /// Whether the other machines keep working meanwhile.
    pub alongside: bool,
    /// How the test goes on.
    pub rule: Rule,
    /// Its name in the source.
    pub span: Span,
}

/// How a test goes on after a mitigation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// With the next move.
    Resume,
    /// It ends.
    Stop,
    /// From its latest position in that state.
    Rollback {
        /// The state to go back to.
        to: StateId,
        /// `and stop`.
        stop: bool,
    },
    /// From its next position in that state.
    Rollforward(StateId),
    /// At once; the mitigation waits for that state.
    Deferred(StateId),
    /// By making the last move again, up to that many times.
    Retry(u32),
    /// As if nothing had happened.
    Internal,
}
