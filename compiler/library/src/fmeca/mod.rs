//! The worksheet of the failure tables: criticality, cost, and the return on testing.

mod result;
mod tables;
mod text;
mod worksheet;

pub use faultweave_model::ir::Severity;
pub use faultweave_safety::fmeca::Standard;
pub use result::{Class, Criterion, Entry, Failure, Fmeca, Joint};

use self::worksheet::Worksheet;
use crate::tests::FailureCriterion;
use crate::{Result, Spec};

/// What the figures rest on, besides the tables.
#[derive(Clone, Debug)]
pub struct Options {
    /// The edition of MIL-STD-882 that gives each severity its band of loss.
    pub standard: Standard,
    /// The hours that it takes to weave, set up and run one test.
    pub test_hours: f64,
    /// The dollars that an hour costs.
    pub hourly_rate: f64,
    /// The criterion whose tests are listed with each failure.
    pub criterion: FailureCriterion,
    /// The most faults of a cause that is looked for.
    pub max_faults: Option<u32>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            standard: Standard::default(),
            test_hours: 1.0,
            hourly_rate: 100.0,
            criterion: FailureCriterion::default(),
            max_faults: None,
        }
    }
}

impl Spec {
    /// Works out the worksheet.
    pub fn fmeca(&self, options: &Options) -> Result<Fmeca> {
        let is_amount = |it| (0.0..1e15).contains(it);
        ensure!(
            is_amount(&options.test_hours) && is_amount(&options.hourly_rate),
            "the hours of a test and the hourly rate must be numbers of zero or more"
        );
        let fmeca = Fmeca::new(self.context.search(|limits| Worksheet::of(&self.model, options, limits))?);
        fmeca.warnings.iter().for_each(|it| self.context.warn(it));
        Ok(fmeca)
    }
}
