//! tower-lsp on a pair of blocking streams. A message passes through `frames`, `middleware` and `handlers`.

mod frames;
mod handlers;
mod middleware;

use std::io::{self, BufRead, Write};
use std::{panic, thread};

use faultweave_ide::Disk;
pub use frames::MAX_MESSAGE_BYTES;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream, duplex, split};
use tokio::runtime::{Builder, Handle};
use tower_lsp::{LspService, Server};

use self::handlers::Handlers;
use self::middleware::Middleware;
use crate::Ending;
use crate::session::{Queue, STACK_BYTES, Session};

/// One for the session, one for a diagram, and enough for diagnostics and a request to pass a slow one.
const BLOCKING_THREADS: usize = 5;

/// Serves one client until it says `exit` or `input` ends. A search may still be winding down after that.
pub fn serve_on(disk: Disk, mut input: impl BufRead, output: impl Write + Send) -> io::Result<Ending> {
    let runtime = Builder::new_current_thread()
        .enable_time()
        .max_blocking_threads(BLOCKING_THREADS)
        .thread_stack_size(STACK_BYTES)
        .build()?;
    // With a bound, a client that is slow to read would stop the server from reading too.
    let (near_end, far_end) = duplex(usize::MAX);
    let ending = thread::scope(|scope| {
        let (from_server, mut to_server) = split(near_end);
        let server = scope.spawn(|| runtime.block_on(run(disk, far_end)));
        // Writing fails only once the client has gone, and then the input ends too.
        scope.spawn(|| copy(runtime.handle(), from_server, output));
        runtime.handle().block_on(async {
            let _ = frames::forward(&mut input, &mut to_server).await;
            to_server.shutdown().await
        })?;
        server.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    });
    runtime.shutdown_background();
    ending
}

async fn run(disk: Disk, stream: DuplexStream) -> io::Result<Ending> {
    let (queue, tasks) = Queue::new();
    let (service, socket) = LspService::build(|client| Handlers::new(client, queue.clone()))
        .custom_method("faultweave/entries", Handlers::entries)
        .custom_method("faultweave/diagram", Handlers::diagram)
        .finish();
    let session = Session::new(disk, service.inner().client.clone(), queue.clone())?;
    let session = tokio::task::spawn_blocking(|| session.run(tasks));
    let (input, output) = split(stream);
    // With a limit, slow requests would hold back the edit that cancels them.
    Server::new(input, output, socket).concurrency_level(usize::MAX).serve(Middleware::new(service)).await;
    queue.push(Session::stop);
    Ok(session.await?)
}

fn copy(runtime: &Handle, mut from: impl AsyncRead + Unpin, mut to: impl Write) -> io::Result<()> {
    let mut bytes = Vec::with_capacity(1 << 16);
    while runtime.block_on(from.read_buf(&mut bytes))? > 0 {
        to.write_all(&bytes)?;
        to.flush()?;
        bytes.clear();
    }
    Ok(())
}
