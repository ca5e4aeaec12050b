//! The other end of the protocol: a process that is started, or a rig that listens.

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use crate::link::Link;
use crate::process::Process;
use crate::trouble::{Trouble, excerpt};

/// Where an adapter is found.
#[derive(Clone, Debug)]
pub enum Endpoint {
    /// It is started.
    Command {
        /// The program and its arguments.
        words: Vec<OsString>,
        /// Its working directory, if not ours.
        directory: Option<PathBuf>,
        /// Which of the adapters that run side by side it is, from 1.
        job: usize,
    },
    /// It listens at this host and port.
    Address(String),
}

pub enum Peer {
    Process(Process),
    Connection(TcpStream),
}

impl Peer {
    /// Starts the adapter or connects to it. `echo` gets a process's stderr as it comes.
    pub fn open(
        endpoint: &Endpoint,
        patience: Duration,
        echo: impl Fn(&str) + Send + 'static,
    ) -> Result<(Peer, Link), Trouble> {
        match endpoint {
            Endpoint::Command { words, directory, job } => {
                Process::start(words, directory.as_deref(), *job, echo)
                    .map(|(process, link)| (Peer::Process(process), link))
                    .map_err(|error| Trouble::CannotStart {
                        program: words
                            .first()
                            .map(|program| excerpt(program.as_encoded_bytes()))
                            .unwrap_or_default(),
                        reason: error.to_string(),
                    })
            }
            Endpoint::Address(address) => connect(address, patience).map_err(|error| {
                Trouble::CannotConnect { address: excerpt(address.as_bytes()), reason: error.to_string() }
            }),
        }
    }

    /// How a process ended, if it does so within that time.
    pub fn exit_status(&mut self, patience: Duration) -> Option<ExitStatus> {
        if let Peer::Process(process) = self { process.exit_status(patience) } else { None }
    }

    /// The end of what a process has written to stderr since this was last asked.
    pub fn take_stderr(&self) -> String {
        if let Peer::Process(process) = self { process.take_stderr() } else { String::new() }
    }

    /// Ends the process or the connection.
    pub fn stop(&mut self) {
        match self {
            Peer::Process(process) => process.stop(),
            // It fails only if the other end has gone already.
            Peer::Connection(stream) => _ = stream.shutdown(Shutdown::Both),
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.stop();
    }
}

fn connect(address: &str, patience: Duration) -> io::Result<(Peer, Link)> {
    let mut connection = Err(io::Error::other("the name has no address"));
    for address in address.to_socket_addrs()? {
        connection = connection.or_else(|_| TcpStream::connect_timeout(&address, patience));
    }
    let stream = connection?;
    // A request is small, and nothing follows it until it is answered.
    stream.set_nodelay(true)?;
    let link = Link::new(stream.try_clone()?, Outgoing(stream.try_clone()?))?;
    Ok((Peer::Connection(stream), link))
}

/// The writing half of a connection, which ends as a pipe does when it is dropped.
struct Outgoing(TcpStream);

impl Write for Outgoing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(unix)]
impl std::os::fd::AsFd for Outgoing {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}
