//! What `faultweave lsp` does as a process. The protocol is tested in `lsp/server`.

use std::io::Write;
use std::process::{Command, Stdio};

/// Sends messages to a server, and gives its exit status and all that it wrote.
fn talk(messages: &[&str], closes_stdin: bool) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    for body in messages {
        write!(stdin, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }
    let _open = (!closes_stdin).then_some(stdin);
    let output = server.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

const INITIALIZE: &str =
    r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}"#;
const SHUTDOWN: &str = r#"{"jsonrpc": "2.0", "id": 2, "method": "shutdown"}"#;
const EXIT: &str = r#"{"jsonrpc": "2.0", "method": "exit"}"#;

#[test]
fn exit_ends_the_process_while_stdin_is_open() {
    let (status, output) = talk(&[INITIALIZE, SHUTDOWN, EXIT], false);
    assert_eq!(status, Some(0));
    assert_eq!(output.matches(r#""result":"#).count(), 2, "{output}");
}

#[test]
fn the_status_is_1_without_a_shutdown() {
    assert_eq!(talk(&[INITIALIZE, EXIT], false).0, Some(1));
    assert_eq!(talk(&[INITIALIZE], true).0, Some(1));
}
