//! How to reach an adapter, and whom to tell of it.

use std::sync::Arc;
use std::time::Duration;

use faultweave_model::Model;
use faultweave_model::suite::Tolerances;

use crate::peer::Endpoint;

/// Whose time a test runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The adapter advances the implementation's clock when it is told to.
    Virtual,
    /// A wait takes its time.
    Real {
        /// How early or late any output may be.
        slack: Duration,
    },
}

/// How to start an adapter, and how long to wait for it.
#[derive(Clone)]
pub struct Settings {
    /// Where it is found.
    pub endpoint: Endpoint,
    /// The clock.
    pub clock: Clock,
    /// The spec's tick.
    pub tick_ms: u64,
    /// The spec's tolerances.
    pub tolerances: Tolerances,
    /// The model that the tests are runs of, if time does anything in it.
    pub timed: Option<Arc<Model>>,
    /// The time for the reply to a step, and for the adapter to exit.
    pub step_timeout: Duration,
    /// The time for the reply to a reset, which includes starting the program.
    pub reset_timeout: Duration,
    /// Whether the dialogue and the adapter's stderr go to the listener as they happen.
    pub verbose: bool,
    /// Asked often whether to end the run.
    pub interrupted: Arc<dyn Fn() -> bool + Send + Sync>,
    /// Told of what happens on the way.
    pub listener: Arc<dyn Fn(Remark<'_>) + Send + Sync>,
}

/// Something that the user should hear of before the run ends.
#[derive(Clone, Copy, Debug)]
pub enum Remark<'a> {
    /// Something may not be as they mean it.
    Warning(&'a str),
    /// Text for a log, with its line breaks.
    Log(&'a str),
}

impl Settings {
    pub(crate) fn warn(&self, text: &str) {
        (self.listener)(Remark::Warning(text));
    }

    pub(crate) fn log(&self, text: &str) {
        (self.listener)(Remark::Log(text));
    }
}
