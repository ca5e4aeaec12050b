//! A link in which a thread serves each stream, so that the caller only ever waits on a channel.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use super::{MAX_LINE_BYTES, Received};

pub struct Link {
    outgoing: Option<Sender<String>>,
    incoming: Receiver<Received>,
}

impl Link {
    pub fn new(
        reader: impl Read + Send + 'static,
        mut writer: impl Write + Send + 'static,
    ) -> io::Result<Link> {
        let (outgoing, to_write) = mpsc::channel::<String>();
        // A failed write needs no report of its own: the reply that does not come is noticed.
        thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|line| writer.write_all(line.as_bytes())))?;

        // Bounded, so that a flood is held back in the pipe.
        let (read, incoming) = mpsc::sync_channel(2);
        thread::Builder::new().spawn(move || {
            let mut reader = BufReader::new(reader);
            loop {
                let mut line = Vec::new();
                match reader.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line) {
                    Ok(0) | Err(_) => return Ok(()),
                    Ok(length) if length > MAX_LINE_BYTES => return read.send(Received::Overlong(line)),
                    Ok(_) if line.trim_ascii().is_empty() => {}
                    Ok(_) => read.send(Received::Line(line))?,
                }
            }
        })?;
        Ok(Link { outgoing: Some(outgoing), incoming })
    }

    /// Queues a line, to which the line end is added.
    pub fn send(&mut self, line: String) {
        if let Some(outgoing) = &self.outgoing {
            let _ = outgoing.send(line + "\n");
        }
    }

    /// Ends the outgoing stream, once the queued lines have been written.
    pub fn hang_up(&mut self) {
        self.outgoing = None;
    }

    /// What comes within that time.
    pub fn receive(&mut self, patience: Duration) -> Option<Received> {
        match self.incoming.recv_timeout(patience) {
            Ok(received) => Some(received),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Received::Closed),
        }
    }
}
