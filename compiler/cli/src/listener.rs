//! What the library tells on its way, put on stderr. A search shows a spinner on a terminal, and now and then a
//! line anywhere else.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use faultweave::{Context, Notice, Progress};
use indicatif::HumanCount;

use crate::{files, interrupt, output};

/// When the command began. `--max-time` counts from then, for all its searches together.
pub static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

/// How long a command runs before it shows how far it is.
const QUIET: Duration = Duration::from_millis(500);

/// The time between two updates of the spinner, and between two lines in a log.
const SPIN_PERIOD: Duration = Duration::from_millis(100);
const LOG_PERIOD: Duration = Duration::from_secs(10);

/// When progress was last shown, and the findings that wait for the quiet time to end.
static SHOWN: Mutex<(Duration, Vec<String>)> = Mutex::new((Duration::ZERO, Vec::new()));

/// The context of a command that has no options for it. Ctrl-C ends its searches, not the process.
pub fn context() -> Context {
    Context {
        since: Some(*STARTED),
        interrupted: Arc::new(interrupt::requested),
        listener: Arc::new(hear),
        ..Context::default()
    }
}

fn hear(notice: Notice<'_>) {
    match notice {
        Notice::Reading(path) => files::note_input(path),
        // Warnings must not push the command's own result off the screen.
        Notice::Loaded(warnings) => output::stderr(warnings.short()),
        Notice::Error(text) => output::error(text),
        Notice::Warning(text) => output::warning(text),
        Notice::Hint(text) => output::hint(text),
        Notice::Log(text) => output::stderr(text),
        Notice::Found(text) => show(Some(text), None),
        Notice::Progress(progress) => show(None, Some(progress)),
        _ => {}
    }
}

fn show(finding: Option<&str>, progress: Option<Progress>) {
    let (shown, findings) = &mut *SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    findings.extend(finding.map(String::from));
    let elapsed = STARTED.elapsed();
    if elapsed < QUIET {
        return;
    }
    findings.drain(..).for_each(|finding| output::stderr(format_args!("{finding}\n")));
    let period = if output::has_spinner() { SPIN_PERIOD } else { LOG_PERIOD };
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
    output::progress(format!("searching for {} s: {extent}", elapsed.as_secs()));
}
