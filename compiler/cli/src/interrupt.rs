//! Ctrl-C and SIGTERM as a flag, so that a command can stop, tidy up and report what it has.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

/// How long after the first signal another one ends the process outright. It is not at once,
/// because `timeout` and many CI systems send each signal twice: to the process and to its group.
const GRACE: Duration = Duration::from_secs(2);

static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let requested = Arc::new(AtomicBool::new(false));
    let overdue = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // If a handler cannot be set, the signal keeps its default action and still stops us.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&overdue))
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&requested)));
    }
    let watched = Arc::clone(&requested);
    thread::spawn(move || {
        while !watched.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(200));
        }
        thread::sleep(GRACE);
        overdue.store(true, Ordering::Relaxed);
    });
    requested
});

/// The flag that is set once the user has asked to stop.
///
/// The first call takes the signals over, so call it only from code that will poll the flag. Until
/// then Ctrl-C ends the process as usual.
pub fn flag() -> Arc<AtomicBool> {
    Arc::clone(&FLAG)
}

/// Whether the user has asked to stop. Takes the signals over, as [`flag`] does.
pub fn requested() -> bool {
    FLAG.load(Ordering::Relaxed)
}
