//! The language server: the protocol around `faultweave_ide`.
//!
//! | thread | does |
//! | --- | --- |
//! | the caller's | reads messages (`rpc`), and never computes |
//! | the session's | applies edits and starts requests, in the order in which they came (`session`) |
//! | the readers | answer requests (`questions`, `requests`) and compute diagnostics, each on a snapshot (`view`) |
//! | the searcher | searches a model of its own, after a pause in typing |
//! | the painter | lays out the diagram of a model of its own |
//! | the writer | writes what is in the `outbox`, so that a slow client holds up no other thread |
//!
//! An edit cancels the readers and the searcher, and waits only for the readers to unwind.

mod capabilities;
mod convert;
mod diagram;
mod documents;
mod outbox;
mod positions;
mod questions;
mod requests;
mod rpc;
mod session;
mod view;

use std::io::{self, BufRead, Write};
use std::sync::mpsc;
use std::{panic, thread};

use faultweave_ide::Disk;
pub use rpc::MAX_MESSAGE_BYTES;

use crate::outbox::Outbox;
use crate::rpc::Message;
use crate::session::Session;

/// How a client left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// After a `shutdown` request.
    Orderly,
    /// Without one.
    Abrupt,
}

/// Serves one client on stdin and stdout until it leaves.
pub fn serve(disk: Disk) -> io::Result<Ending> {
    serve_on(disk, io::stdin().lock(), io::stdout())
}

/// Serves one client until it says `exit` or `input` ends. A search may still be winding down after that.
pub fn serve_on(disk: Disk, mut input: impl BufRead, mut output: impl Write + Send) -> io::Result<Ending> {
    thread::scope(|scope| {
        let (outbox, outgoing) = mpsc::channel();
        // Writing fails only once the client has gone, and then the input ends too.
        let write = move || outgoing.iter().try_for_each(|it| rpc::write(&mut output, &it));
        thread::Builder::new().name("writer".into()).spawn_scoped(scope, write)?;
        let (queue, session) = Session::start(disk, Outbox::new(outbox))?;
        while let Some(message) = rpc::read(&mut input) {
            if matches!(&message, Message::Notification { method, .. } if method == "exit") {
                queue.push(Session::cancel_all);
                break;
            }
            queue.push(|session| session.receive(message));
        }
        queue.push(Session::leave);
        Ok(session.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
