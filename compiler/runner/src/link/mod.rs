//! Lines in both directions over a pair of byte streams, without ever blocking past a deadline.
//!
//! The other end may stop reading as well as stop writing. Unix can wait for both at once, which halves the
//! switches between threads that a step costs. Elsewhere pipes have no timeout, so a thread serves each stream.

#[cfg(unix)]
mod polled;
#[cfg(any(test, not(unix)))]
mod threads;

use faultweave_rig::MAX_LINE_BYTES;
#[cfg(unix)]
pub use polled::Link;
#[cfg(not(unix))]
pub use threads::Link;

/// What came from the other end.
pub enum Received {
    /// A line that is not blank.
    Line(Vec<u8>),
    /// The start of a line longer than [`MAX_LINE_BYTES`]. Nothing is read after it.
    Overlong(Vec<u8>),
    /// The stream has ended.
    Closed,
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read, Write};
    use std::thread;
    use std::time::Duration;

    use super::*;

    /// The same test for each kind of link, so that the one for Windows runs everywhere.
    macro_rules! carries_lines {
        ($kind:ident) => {
            #[test]
            fn $kind() {
                let (reader, mut replies) = io::pipe().unwrap();
                let (mut requests, writer) = io::pipe().unwrap();
                let mut link = $kind::Link::new(reader, writer).unwrap();
                // More than a pipe holds, while the other end neither reads nor writes.
                let long = "x".repeat(1 << 20);
                link.send(long.clone());
                link.hang_up();
                assert!(link.receive(Duration::from_millis(10)).is_none());

                thread::spawn(move || {
                    let mut heard = String::new();
                    requests.read_to_string(&mut heard)?;
                    write!(replies, "\r\n{heard}{}", "y".repeat(MAX_LINE_BYTES + 1))
                });
                let mut next = || link.receive(Duration::from_secs(60));
                assert!(matches!(next(), Some(Received::Line(line)) if line == format!("{long}\n").as_bytes()));
                assert!(matches!(next(), Some(Received::Overlong(_))));
                assert!(matches!(next(), Some(Received::Closed)));
            }
        };
    }

    #[cfg(unix)]
    carries_lines!(polled);
    carries_lines!(threads);
}
