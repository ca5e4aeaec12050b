//! The reader in front of tower-lsp, which would end the connection at the first frame that it cannot decode.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tower_lsp::jsonrpc::{Error, Id, Request, Response};

/// The most bytes that one message may have.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The request that stands in for a malformed frame. Its parameter is the error to answer with.
pub const MALFORMED: &str = "faultweave/malformed";

/// A longer line of a header is read in pieces.
const LONGEST_LINE: u64 = 4096;

/// Passes on well-formed frames, and blocks while it reads. It stops at `exit`, where tower-lsp would read on.
pub async fn forward(input: &mut impl BufRead, server: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    while let Some(length) = read_header(input) {
        let message = match read_body(input.take(length))? {
            Ok(message) => well_formed(message),
            Err(why) => stand_in(Id::Null, Error { message: why.into(), ..Error::parse_error() }),
        };
        let body = message.to_string();
        server.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
        if message["method"] == "exit" {
            break;
        }
    }
    Ok(())
}

/// Reads to the end of the next header that gives a length. After a wrong length, that header begins within a line.
fn read_header(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        input.take(LONGEST_LINE).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if line.trim().is_empty() && length.is_some() {
            return length;
        }
    }
}

/// The JSON of a frame, or why it has none.
fn read_body(mut body: io::Take<impl Read>) -> io::Result<Result<Value, String>> {
    if body.limit() > MAX_MESSAGE_BYTES as u64 {
        io::copy(&mut body, &mut io::sink())?;
        return Ok(Err(format!("the message is larger than {} MiB", MAX_MESSAGE_BYTES >> 20)));
    }
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes).map_err(|why| why.to_string()))
}

/// The message in a form that tower-lsp decodes. A client's error keeps only its id, since nothing reads the rest.
fn well_formed(message: Value) -> Value {
    let Value::Object(mut fields) = message else { return stand_in(Id::Null, Error::invalid_request()) };
    fields.retain(|_, value| !value.is_null());
    fields.insert("jsonrpc".into(), "2.0".into());
    let message = Value::Object(fields);
    let id = Id::deserialize(&message["id"]).unwrap_or_default();
    match message.get("method") {
        Some(_) => Request::deserialize(&message)
            .map_or_else(|_| stand_in(id, Error::invalid_request()), |request| json!(request)),
        None if message.get("error").is_some() => json!(Response::from_error(id, Error::internal_error())),
        None if id != Id::Null => json!(Response::from_ok(id, message["result"].clone())),
        None => stand_in(id, Error::invalid_request()),
    }
}

fn stand_in(id: Id, error: Error) -> Value {
    json!(Request::build(MALFORMED).id(id).params(json!(error)).finish())
}
