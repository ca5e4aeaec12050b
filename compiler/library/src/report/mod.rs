//! All the evidence about a spec, for an assessor.
//!
//! The report does the jobs `fta`, `verify` and `causes`, and joins their results with a suite and its run.

mod evidence;
mod findings;
mod page;
mod testing;
mod traceability;

pub use findings::{Finding, Weight};
use serde::Serialize;

use self::evidence::Evidence;
use crate::context::with_stack;
use crate::run::Results;
use crate::tests::Tests;
use crate::{Result, Spec, Status};

/// What a report is made under.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The results of running the suite, with what the report is to call them.
    pub results: Option<(String, Results)>,
    /// For how many hours rates act, if not for those of the spec's failure tables, or else a year.
    pub mission: Option<f64>,
    /// How many different faults a run may inject.
    pub max_faults: Option<u32>,
}

/// What the evidence about a spec comes to.
#[derive(Debug, Serialize)]
pub struct Report {
    /// What is wrong, unknown or missing, the weightiest first.
    pub findings: Vec<Finding>,
    /// The same in numbers.
    pub summary: String,
    #[serde(skip)]
    evidence: Evidence,
}

impl Spec {
    /// Gathers the evidence about this spec and a suite of it. At a limit, what is still open is unknown.
    pub fn report(&self, tests: &Tests, options: &Options) -> Result<Report> {
        ensure!(tests.spec.model.hash() == self.model.hash(), "the suite is that of another spec");
        self.context.search(|limits| {
            let evidence = Evidence::gather(self, tests, options, limits)?;
            let findings = evidence.findings();
            Ok(Report { summary: evidence.summary(&findings), findings, evidence })
        })?
    }
}

impl Report {
    /// All is well if nothing is wrong or unknown. A gap and a single point of failure are left to the reader.
    pub fn status(&self) -> Status {
        let has = |weight| self.findings.iter().any(|finding| finding.weight == weight);
        Status::of(has(Weight::Wrong), has(Weight::Unknown))
    }

    /// Everything, as one page that needs no network.
    pub fn html(&self) -> Result<String> {
        with_stack(|| self.evidence.html(env!("CARGO_PKG_VERSION")))
    }

    /// A row of CSV for each thing that traces to a requirement.
    pub fn traceability(&self) -> Result<String> {
        self.evidence.traceability()
    }
}
