//! A link over streams that do not block, and are waited for with `poll`.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{MAX_LINE_BYTES, Received};

trait Source: Read + AsFd {}
impl<T: Read + AsFd> Source for T {}

trait Sink: Write + AsFd {}
impl<T: Write + AsFd> Sink for T {}

pub struct Link {
    reader: BufReader<Box<dyn Source>>,
    /// The line so far.
    line: Vec<u8>,
    has_ended: bool,
    writer: Option<Box<dyn Sink>>,
    unsent: Vec<u8>,
    is_hanging_up: bool,
}

impl Link {
    pub fn new(reader: impl Read + AsFd + 'static, writer: impl Write + AsFd + 'static) -> io::Result<Link> {
        for stream in [reader.as_fd(), writer.as_fd()] {
            let flags = OFlag::from_bits_retain(fcntl(stream, FcntlArg::F_GETFL)?);
            fcntl(stream, FcntlArg::F_SETFL(flags | OFlag::O_NONBLOCK))?;
        }
        Ok(Link {
            reader: BufReader::new(Box::new(reader)),
            line: Vec::new(),
            has_ended: false,
            writer: Some(Box::new(writer)),
            unsent: Vec::new(),
            is_hanging_up: false,
        })
    }

    /// Queues a line, to which the line end is added.
    pub fn send(&mut self, line: String) {
        self.unsent.extend(line.bytes().chain([b'\n']));
        self.write();
    }

    /// Ends the outgoing stream, once the queued lines have been written.
    pub fn hang_up(&mut self) {
        self.is_hanging_up = true;
        self.write();
    }

    /// What comes within that time.
    pub fn receive(&mut self, patience: Duration) -> Option<Received> {
        let began = Instant::now();
        while !self.has_ended {
            let left = patience.saturating_sub(began.elapsed());
            if self.reader.buffer().is_empty() && !left.is_zero() {
                self.wait(left);
            }
            self.write();
            if let Some(received) = self.read() {
                return Some(received);
            }
            // What is in the buffer has come in time.
            if left.is_zero() && self.reader.buffer().is_empty() && !self.has_ended {
                return None;
            }
        }
        Some(Received::Closed)
    }

    /// Waits until there is something to read, or room to write what is queued.
    fn wait(&self, patience: Duration) {
        let mut streams = vec![PollFd::new(self.reader.get_ref().as_fd(), PollFlags::POLLIN)];
        let stalled = self.writer.as_ref().filter(|_| !self.unsent.is_empty());
        streams.extend(stalled.map(|writer| PollFd::new(writer.as_fd(), PollFlags::POLLOUT)));
        let timeout = PollTimeout::try_from(patience.as_micros().div_ceil(1000)).unwrap_or(PollTimeout::MAX);
        // After a signal, as after a timeout, the caller looks at the clock.
        let _ = poll(&mut streams, timeout);
    }

    /// Writes as much as there is room for. A failure needs no report: the reply that does not come is noticed.
    fn write(&mut self) {
        if let Some(writer) = self.writer.as_mut().filter(|_| !self.unsent.is_empty()) {
            match writer.write(&self.unsent) {
                Ok(written) => drop(self.unsent.drain(..written)),
                Err(error) if is_passing(&error) => {}
                Err(_) => self.writer = None,
            }
        }
        if self.writer.is_none() || self.is_hanging_up && self.unsent.is_empty() {
            (self.writer, self.unsent) = (None, Vec::new());
        }
    }

    /// Reads what there is, up to the end of a line, and gives that line unless it is blank.
    fn read(&mut self) -> Option<Received> {
        let chunk = match self.reader.fill_buf() {
            Err(error) if is_passing(&error) => return None,
            filled => filled.unwrap_or_default(),
        };
        let line_end = chunk.iter().position(|&byte| byte == b'\n').map(|at| at + 1);
        let taken = line_end.unwrap_or(chunk.len());
        self.line.extend_from_slice(&chunk[..taken]);
        self.reader.consume(taken);
        self.has_ended = taken == 0 || self.line.len() > MAX_LINE_BYTES;
        match (self.has_ended || line_end.is_some()).then(|| std::mem::take(&mut self.line))? {
            line if line.len() > MAX_LINE_BYTES => Some(Received::Overlong(line)),
            line => (!line.trim_ascii().is_empty()).then_some(Received::Line(line)),
        }
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
