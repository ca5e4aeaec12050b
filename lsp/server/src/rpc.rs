//! JSON-RPC messages, each behind a header that gives its length.
//!
//! The libraries for this end the connection at the first malformed message. Here it gets an error, and the next is read.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The bytes of one message.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// A longer line of a header is read in pieces.
const LONGEST_LINE: u64 = 4096;

/// What ties an answer to its request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Id {
    Number(i64),
    Text(String),
}

/// What a client sends. Parameters that are missing are `null`.
pub enum Message {
    Request { id: Id, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: Option<Id>, is_error: bool },
    Malformed { id: Option<Id>, error: Error },
}

/// Why a request has no result.
#[derive(Debug, Serialize)]
pub struct Error {
    code: i32,
    pub message: String,
}

pub type Answer = Result<Value, Error>;

impl Error {
    pub const PARSE: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const METHOD_NOT_FOUND: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL: i32 = -32603;
    pub const NOT_INITIALIZED: i32 = -32002;
    pub const CANCELLED: i32 = -32800;
    pub const CONTENT_MODIFIED: i32 = -32801;
    const FAILED: i32 = -32803;

    pub fn new(code: i32, why: impl ToString) -> Self {
        Self { code, message: why.to_string() }
    }

    /// For a request that was valid and could not be met.
    pub fn failed(why: impl ToString) -> Self {
        Self::new(Self::FAILED, why)
    }
}

/// Parameters, or a part of them, as a type of the protocol.
pub fn parse<T: DeserializeOwned>(params: &Value) -> Result<T, Error> {
    T::deserialize(params).map_err(|why| Error::new(Error::INVALID_PARAMS, why))
}

/// The next message, unless the input has ended or broken off.
pub fn read(input: &mut impl BufRead) -> Option<Message> {
    let length = read_header(input)?;
    let mut body = input.take(length);
    let unreadable = |why| Message::Malformed { id: None, error: Error::new(Error::PARSE, why) };
    if length > MAX_MESSAGE_BYTES as u64 {
        io::copy(&mut body, &mut io::sink()).ok()?;
        return Some(unreadable(format!("the message is larger than {} MiB", MAX_MESSAGE_BYTES >> 20)));
    }
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).ok()?;
    Some(serde_json::from_slice(&bytes).map_or_else(|why| unreadable(why.to_string()), classify))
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

fn classify(mut message: Value) -> Message {
    let mut take = |key: &str| message.get_mut(key).map(Value::take);
    let (id, params) = (take("id").filter(|it| !it.is_null()), take("params").unwrap_or_default());
    let (is_error, has_result) = (take("error").is_some_and(|it| !it.is_null()), take("result").is_some());
    let (has_id, id) = (id.is_some(), id.and_then(|it| Id::deserialize(it).ok()));
    match (take("method"), id) {
        (Some(Value::String(method)), Some(id)) => Message::Request { id, method, params },
        (Some(Value::String(method)), None) if !has_id => Message::Notification { method, params },
        (None, id) if is_error || has_result || id.is_some() => Message::Response { id, is_error },
        (_, id) => {
            let error = Error::new(Error::INVALID_REQUEST, "this is no request, notification or response");
            Message::Malformed { id, error }
        }
    }
}

pub fn write(output: &mut impl Write, message: &Value) -> io::Result<()> {
    let body = message.to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
