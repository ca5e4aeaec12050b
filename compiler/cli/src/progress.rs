//! The progress of a search, on stderr: a spinner on a terminal, and now and then a line anywhere else.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use faultweave_search::Progress;
use indicatif::{HumanCount, ProgressBar};

use crate::output;

/// How long a search runs before it shows anything.
const QUIET: Duration = Duration::from_millis(500);

/// The time between two updates of the spinner, and between two lines in a log.
const SPIN_PERIOD: Duration = Duration::from_millis(100);
const LOG_PERIOD: Duration = Duration::from_secs(10);

/// Shows how far a search has come.
pub struct Meter {
    started: Instant,
    spinner: ProgressBar,
    /// When progress was last shown, and the notes that wait for the quiet time to end.
    state: Mutex<(Duration, Vec<String>)>,
}

impl Meter {
    /// A meter for a search that begins now.
    pub fn start() -> Meter {
        Meter { started: Instant::now(), spinner: ProgressBar::new_spinner(), state: Mutex::default() }
    }

    /// Shows a note and progress, if it is time to.
    pub fn show(&self, note: Option<String>, progress: Option<Progress>) {
        let (shown, notes) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        notes.extend(note);
        let elapsed = self.started.elapsed();
        if elapsed < QUIET {
            return;
        }
        notes.drain(..).for_each(|note| self.spinner.suspend(|| output::stderr(format_args!("{note}\n"))));
        let period = if self.spinner.is_hidden() { LOG_PERIOD } else { SPIN_PERIOD };
        let Some(progress) = progress.filter(|_| elapsed >= *shown + period) else { return };
        *shown = elapsed;
        let extent = match progress {
            Progress::States { found, expanded } => {
                format!("{} states, {} to go", HumanCount(found), HumanCount(found.saturating_sub(expanded)))
            }
            Progress::Diagrams { images, nodes } => {
                format!("{} symbolic steps, {} nodes", HumanCount(images), HumanCount(nodes))
            }
        };
        let line = format!("searching for {} s: {extent}", elapsed.as_secs());
        if self.spinner.is_hidden() {
            output::stderr(format_args!("{line}\n"))
        } else {
            self.spinner.set_message(line)
        }
    }

    /// Takes the spinner away.
    pub fn finish(&self) {
        self.spinner.finish_and_clear();
    }
}
