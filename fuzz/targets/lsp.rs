//! A talk with the language server: no thread panics, and each request gets one answer that is no internal error.
//!
//! The input is the text of a file and, after a form feed, steps of [`STEP`] bytes each.

#![no_main]

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::path::Path;
use std::thread;

use serde_json::{Value, json};

/// What to do, on which file, two positions, and which piece of text.
const STEP: usize = 7;
const MAX_STEPS: usize = 24;

/// The last is not a file. The folder is on no disk.
const URIS: [&str; 3] = ["file:///no/such/folder/a.weave", "file:///no/such/folder/b.weave", "untitled:1"];

const REQUESTS: &str = "textDocument/completion textDocument/hover textDocument/signatureHelp textDocument/definition \
    textDocument/references textDocument/documentHighlight textDocument/prepareRename textDocument/rename \
    textDocument/documentSymbol textDocument/semanticTokens/full textDocument/semanticTokens/range \
    textDocument/foldingRange textDocument/inlayHint textDocument/formatting textDocument/codeAction \
    textDocument/codeLens workspace/symbol workspace/willRenameFiles workspace/executeCommand faultweave/entries \
    faultweave/diagram";

const NOTIFICATIONS: &str = "textDocument/didOpen textDocument/didChange textDocument/didChange textDocument/didChange \
    textDocument/didClose textDocument/didSave workspace/didChangeWatchedFiles workspace/didRenameFiles $/cancelRequest";

const PIECES: &str =
    "| |\r|\r\n|é|🔥|\u{feff}|.|\"|`|/|{|}|(|,|x|if|/*| -> | is |import \"a.weave\"\n|import \"b.weave\"\n";

struct Client {
    input: PipeWriter,
    output: BufReader<PipeReader>,
    unanswered: Vec<usize>,
}

impl Client {
    fn send(&mut self, body: &[u8]) {
        write!(self.input, "Content-Length: {}\r\n\r\n", body.len()).unwrap();
        self.input.write_all(body).unwrap();
    }

    fn ask(&mut self, id: usize, method: &str, params: Value) {
        self.unanswered.push(id);
        self.send(json!({ "id": id, "method": method, "params": params }).to_string().as_bytes());
    }

    fn wait_for_answers(&mut self) {
        while !self.unanswered.is_empty() {
            let header = Vec::from_iter((&mut self.output).lines().take(2).map(Result::unwrap));
            let mut body = vec![0; header[0]["Content-Length: ".len()..].parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            if message["method"].is_null() && !message["id"].is_null() {
                assert_ne!(message["error"]["code"], -32603, "{message}");
                self.unanswered.remove(self.unanswered.iter().position(|&it| message["id"] == it).unwrap());
            }
        }
    }

    fn step(
        &mut self,
        id: usize,
        text: &str,
        [action, file, line, column, lines, columns, piece]: [u8; STEP],
    ) {
        let number = |byte: u8| if byte == u8::MAX { u32::MAX } else { u32::from(byte / 2) };
        let position = |line, column| json!({ "line": number(line), "character": number(column) });
        let start = position(line, column);
        let range = json!({ "start": start, "end": position(line ^ lines, column ^ columns) });
        let (uri, piece) =
            (URIS[usize::from(file) % URIS.len()], PIECES.split('|').cycle().nth(piece.into()));
        // These suit every method.
        let params = json!({
            "textDocument": { "uri": uri, "languageId": "faultweave", "version": id, "text": text },
            "uri": uri,
            "position": start,
            "range": range,
            "contentChanges": [{ "range": range, "text": piece }],
            "context": { "includeDeclaration": true, "triggerCharacter": piece },
            "newName": piece,
            "query": piece,
            "command": piece,
            "files": [{ "oldUri": uri, "newUri": "file:///no/such/c.weave" }],
            "changes": [{ "uri": uri, "type": 2 }],
            "id": if action % 2 == 0 { json!(id - 1) } else { json!(piece) },
        });
        let requests = REQUESTS.split(' ').map(|it| (it, true));
        let mut methods = NOTIFICATIONS.split(' ').map(|it| (it, false)).chain(requests);
        match methods.nth(usize::from(action) % 31) {
            Some((method, true)) => self.ask(id, method, params),
            Some((method, false)) => {
                self.send(json!({ "method": method, "params": params }).to_string().as_bytes())
            }
            None => self.send(&params.to_string().as_bytes()[..line.into()]),
        }
        // Otherwise the next step may overtake this one.
        if file < 200 {
            self.wait_for_answers();
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\x0c');
    let text = String::from_utf8_lossy(parts.next().unwrap_or_default());
    // A spec that has no steps is also its own steps.
    let (steps, _) = parts.next().unwrap_or(bytes).as_chunks();

    let ((server_input, input), (output, server_output)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let disk = Box::new(|_: &Path| Err(io::ErrorKind::NotFound.into()));
    let server =
        thread::spawn(|| faultweave_lsp::serve_on(disk, BufReader::new(server_input), server_output));
    let mut client = Client { input, output: BufReader::new(output), unanswered: Vec::new() };
    let encoding = if steps.len() % 2 == 0 { "utf-8" } else { "utf-16" };
    let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
    client.ask(
        0,
        "initialize",
        json!({ "capabilities": capabilities, "initializationOptions": { "search": false } }),
    );
    client.step(1, &text, [0; STEP]);
    for (id, &step) in (2..).zip(steps.iter().take(MAX_STEPS)) {
        client.step(id, &text, step);
    }
    client.wait_for_answers();
    drop(client.input);
    io::copy(&mut client.output, &mut io::sink()).unwrap();
    server.join().unwrap().unwrap();
});
