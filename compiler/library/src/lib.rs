//! Faultweave as a library: all that the `faultweave` command does with a spec, as functions.
//!
//! # Load a spec
//!
//! [`Spec::load`] reads a `.weave` file with its imports, and checks it. [`Spec::parse`] does the same for a text.
//!
//! ```
//! use faultweave::{Spec, Status, causes, tests, verify};
//!
//! let spec = Spec::parse(
//!     "tick 1s
//!      input press
//!      output heat(powered: bool)
//!
//!      machine Kettle {
//!        initial state Off { on press -> On { send heat(true) } }
//!        state On { timeout: after 90s -> Off { send heat(false) } }
//!      }
//!
//!      fault timer_stuck permanent { block Kettle.timeout }
//!      tree BoilsDry { top = held(2min, heating)  event heating = Kettle is On }",
//! )?;
//!
//! // Each job takes plain options, and gives one result.
//! let verdicts = spec.verify(&verify::Options::default())?;
//! assert!(verdicts.checks.iter().all(|check| check.verdict == verify::Verdict::Holds));
//!
//! // A result has the exit status of the command, and its fields are those of the command's JSON.
//! let found = spec.causes(&causes::Options::default())?;
//! assert_eq!(found.status(), Status::Ok);
//! assert_eq!(found.hazards[0].causes[0].faults, ["timer_stuck"]);
//! assert_eq!(serde_json::to_value(&found)?["hazards"][0]["name"], "BoilsDry");
//!
//! // It displays as the command's text, and with `{:#}` in colour.
//! assert!(found.to_string().contains("single point of failure"));
//!
//! // A suite can be run against an implementation, or written as tests in its language.
//! let suite = spec.tests(&tests::Options::default())?;
//! let code = suite.export(tests::Format::Rust, &[])?;
//! assert!(code.contains("#[test]"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Mind the status
//!
//! `Ok` from a job means only that the job was done. A violated check, a failed test and an answer that stayed
//! unknown are all results, so ask each result for its `status()`.
//!
//! | job | function | result |
//! | --- | --- | --- |
//! | `check` | [`Context::check`] | [`check::Diagnostics`] |
//! | `verify` | [`Spec::verify`] | [`verify::Verdicts`] |
//! | `causes` | [`Spec::causes`] | [`causes::Hazards`] |
//! | `fta` | [`Spec::fta`], or [`Context::fta`] for another tool's trees | [`fta::Trees`] |
//! | `fmeca` | [`Spec::fmeca`] | [`fmeca::Fmeca`] |
//! | `tests` | [`Spec::tests`] | [`tests::Tests`] |
//! | `run` | [`tests::Tests::run`] | [`run::Outcomes`] |
//! | `mutate` | [`Spec::mutate`] | [`mutate::Mutants`] |
//! | `diff` | [`Spec::diff`] | [`diff::Change`] |
//! | `report` | [`Spec::report`] | [`report::Report`] |
//!
//! A [`Context`] sets constants and limits, and hears of warnings and progress. It also loads all specs of a
//! project. [`build`] is for `build.rs`.
//!
//! More options may come, so write them with `..Default::default()`.
//!
//! # Features
//!
//! Neither is on by default, since each lengthens the build.
//!
//! - `jit` compiles a model to machine code once a search turns out to be long. The results are the same.
//! - `workbooks` writes the FMECA as `.xlsx`.

#![allow(clippy::disallowed_methods, reason = "the library reads the files and sets the deadlines")]

/// Returns [`Error::Usage`] with this message, unless the condition is true.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Usage(format!($($message)+)));
        }
    };
}

mod acceptance;
pub mod build;
pub mod causes;
pub mod check;
mod context;
pub mod diff;
mod error;
mod files;
pub mod fmeca;
mod format;
pub mod fta;
mod memory;
mod merge;
pub mod mutate;
pub mod report;
pub mod run;
mod spec;
mod status;
pub mod tests;
mod text;
mod trace;
pub mod verify;

pub use context::{Context, Notice, Progress};
pub use error::{Error, Result};
pub use faultweave_model::ir::Place;
pub use spec::Spec;
pub use status::Status;
pub use trace::{Location, Trace};

/// What the `faultweave` program shares with the library. Like all that is hidden, it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::files::{cannot_read, decoded, ending, text_of};
    pub use crate::format::FiguresVersion;
    pub use crate::fta::foreign::is_foreign;
    pub use crate::merge::Whole;
    pub use crate::text::{column, scenes, style};
}
