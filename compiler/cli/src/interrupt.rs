//! Ctrl-C and SIGTERM as a flag, so that a command can stop, tidy up and report what it has.

use std::io::{self, BufRead, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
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

/// Whether the user has asked to stop.
///
/// The first call takes the signals over, so call it only from code that will go on asking. Until then Ctrl-C ends
/// the process as usual.
pub fn requested() -> bool {
    FLAG.load(Ordering::Relaxed)
}

/// A stream that ends when the user asks to stop, even if it is a pipe that has gone quiet.
pub struct Interruptible {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: io::Cursor<Vec<u8>>,
}

impl Interruptible {
    /// Reads `stream` on a thread of its own, a few chunks ahead.
    pub fn new(mut stream: impl Read + Send + 'static) -> io::Result<Interruptible> {
        const CHUNK_BYTES: usize = 256 << 10;
        let (sender, chunks) = mpsc::sync_channel(2);
        thread::Builder::new().spawn(move || -> Result<(), mpsc::SendError<_>> {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                match stream.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) => return Ok(()),
                    read => sender.send(read.map(|length| buffer[..length].to_vec()))?,
                }
            }
        })?;
        Ok(Interruptible { chunks, current: io::Cursor::default() })
    }
}

impl BufRead for Interruptible {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.current.fill_buf()?.is_empty() && !requested() {
            match self.chunks.recv_timeout(Duration::from_millis(50)) {
                Ok(chunk) => self.current = io::Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.current.consume(amount);
    }
}

impl Read for Interruptible {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.current.read(buffer)
    }
}
