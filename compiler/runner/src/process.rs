//! An adapter's process, and every process that it starts.
//!
//! They share a process group (on Windows, a job object), which is ended when the [`Process`] is
//! dropped. So a wrapper script cannot leave the real adapter running.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::link::Link;

/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 8 << 10;

/// How long an adapter has after SIGTERM to make its rig safe, before it is killed.
const TIME_TO_TERMINATE: Duration = Duration::from_millis(500);

/// How long to wait for the rest of stderr. A process that left the group can hold it open for ever.
const TIME_TO_DRAIN: Duration = Duration::from_millis(250);

pub struct Process {
    child: Box<dyn ChildWrapper>,
    stderr: Arc<Mutex<VecDeque<u8>>>,
    stderr_reader: Option<JoinHandle<()>>,
    stopped: bool,
}

impl Process {
    /// Starts a command. `echo` gets its stderr as it comes.
    ///
    /// It finds `job` in its environment, so that adapters that run side by side can each take a rig of their own.
    pub fn start(
        command: &[OsString],
        directory: Option<&Path>,
        job: usize,
        echo: impl Fn(&str) + Send + 'static,
    ) -> io::Result<(Process, Link)> {
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            command.env("FAULTWEAVE_JOB", job.to_string());
            directory.into_iter().for_each(|directory| _ = command.current_dir(directory));
        });
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        // For when we are killed ourselves, and so cannot tidy up.
        #[cfg(target_os = "linux")]
        command.wrap(process_wrap::std::PropagateThreadDeath::default());

        let mut process =
            Process { child: command.spawn()?, stderr: Arc::default(), stderr_reader: None, stopped: false };
        let child = &mut process.child;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let tail = Arc::clone(&process.stderr);
        process.stderr_reader = Some(thread::Builder::new().spawn(move || keep_tail(stderr, &tail, echo))?);
        Ok((process, Link::new(stdout, stdin)?))
    }

    /// How the command ended, if it does so within that time.
    pub fn exit_status(&mut self, patience: Duration) -> Option<ExitStatus> {
        poll(patience, || self.child.try_wait().ok().flatten())
    }

    /// The end of what it has written to stderr since this was last asked.
    pub fn take_stderr(&self) -> String {
        let mut tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&tail.drain(..).collect::<Vec<u8>>()).into_owned()
    }

    /// Ends the whole group, and reads what is left of stderr.
    pub fn stop(&mut self) {
        // Once the group is gone its number may be given to another, which must get no signal.
        if std::mem::replace(&mut self.stopped, true) {
            return;
        }
        // The signals fail only if nothing is left to end.
        #[cfg(unix)]
        let _ = self.child.signal(signal_hook::consts::SIGTERM);
        if cfg!(unix) {
            // The pipe closes when the last of the group has gone, not just a wrapper at its head.
            poll(TIME_TO_TERMINATE, || self.exit_status(Duration::ZERO).filter(|_| self.stderr_has_ended()));
        }
        let _ = self.child.start_kill();
        self.exit_status(TIME_TO_TERMINATE);
        poll(TIME_TO_DRAIN, || self.stderr_has_ended().then_some(()));
    }

    fn stderr_has_ended(&self) -> bool {
        self.stderr_reader.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Asks until there is an answer or the time is up, and at least once.
fn poll<T>(patience: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let answer = ask();
        if answer.is_some() || started.elapsed() >= patience {
            return answer;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// Reads a stream to its end, so that its writer never blocks, and keeps the last of it.
fn keep_tail(mut stream: impl Read, tail: &Mutex<VecDeque<u8>>, echo: impl Fn(&str)) {
    let mut buffer = [0; STDERR_BYTES];
    loop {
        let chunk = match stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(length) => &buffer[..length],
        };
        echo(&String::from_utf8_lossy(chunk));
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(chunk);
        let excess = tail.len().saturating_sub(STDERR_BYTES);
        tail.drain(..excess);
    }
}
