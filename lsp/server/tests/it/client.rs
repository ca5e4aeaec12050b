//! As much of an editor as the tests need.

use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;
use std::{fs, thread};

use faultweave_analysis::FileSystem;
use faultweave_lsp::{Ending, serve_on};
use serde_json::{Value, json};
use tempfile::TempDir;
use tower_lsp::lsp_types::Url;

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// The real disk, which notes each file that is read. Reading `panic.weave` panics.
#[derive(Clone, Default)]
pub struct Disk {
    reads: Arc<Mutex<Vec<PathBuf>>>,
    has_read: Arc<Condvar>,
}

impl Disk {
    pub fn reads(&self) -> Vec<PathBuf> {
        self.reads.lock().unwrap().clone()
    }

    /// Holds up every read until the result is dropped.
    pub fn stall(&self) -> MutexGuard<'_, impl Sized> {
        self.reads.lock().unwrap()
    }

    pub fn wait_for_read_of(&self, name: &str) {
        let is_unread = |reads: &mut Vec<PathBuf>| !reads.iter().any(|it| it.ends_with(name));
        let (_reads, wait) =
            self.has_read.wait_timeout_while(self.reads.lock().unwrap(), PATIENCE, is_unread).unwrap();
        assert!(!wait.timed_out(), "{name} was never read");
    }
}

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.reads.lock().unwrap().push(path.to_owned());
        self.has_read.notify_all();
        assert!(!path.ends_with("panic.weave"), "a test asked for this panic");
        fs::read_to_string(path)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }
}

pub struct Client {
    pub disk: Disk,
    input: Option<PipeWriter>,
    ending: Receiver<Ending>,
    folder: TempDir,
    /// What the server has said or asked that no test has looked at.
    unread: Vec<Value>,
    messages: Receiver<Value>,
    next_id: u64,
}

impl Client {
    /// Starts a server in a folder with these files. `params` are those of `initialize`, less the folder.
    pub fn start(files: &[(&str, &str)], mut params: Value) -> Self {
        let mut client = Self::connect(files);
        params["rootUri"] = client.uri("").into();
        client.request("initialize", params);
        client.notify("initialized", json!({}));
        client
    }

    /// Starts a server, and says nothing to it yet.
    pub fn connect(files: &[(&str, &str)]) -> Self {
        let ((server_input, input), (output, server_output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let (disk, (ended, ending)) = (Disk::default(), mpsc::channel());
        let server_disk = Box::new(disk.clone());
        thread::spawn(move || {
            ended.send(serve_on(server_disk, BufReader::new(server_input), server_output).unwrap())
        });
        let (mut output, (sender, messages)) = (BufReader::new(output), mpsc::sync_channel(0));
        thread::spawn(move || -> Option<()> {
            loop {
                let header: Vec<_> =
                    (&mut output).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
                let mut body = vec![0; header.first()?.strip_prefix("Content-Length: ")?.parse().ok()?];
                output.read_exact(&mut body).ok()?;
                sender.send(serde_json::from_slice(&body).ok()?).ok()?;
            }
        });
        let folder = tempfile::Builder::new().prefix("späte specs").tempdir().unwrap();
        let client =
            Self { disk, input: Some(input), ending, folder, unread: Vec::new(), messages, next_id: 0 };
        files.iter().for_each(|(name, text)| client.write(name, text));
        client
    }

    /// Closes the server's input.
    pub fn hang_up(&mut self) {
        self.input = None;
    }

    /// Waits for the server to end.
    pub fn ending(&self) -> Ending {
        self.ending.recv_timeout(PATIENCE).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The URI of a file. A name with a scheme is one already.
    pub fn uri(&self, name: &str) -> String {
        Url::parse(name).or_else(|_| Url::from_file_path(self.path(name))).unwrap().into()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_text(&message.to_string());
    }

    pub fn send_text(&mut self, body: &str) {
        write!(self.input.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Sends a request, and gives its id.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send(json!({ "id": self.next_id, "method": method, "params": params }));
        self.next_id
    }

    pub fn reply(&mut self, id: u64) -> Value {
        self.wait(|it| it["id"] == id && it["method"].is_null())
    }

    /// The result of a request that must succeed.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params.clone());
        let mut reply = self.reply(id);
        assert!(reply["error"].is_null(), "{method} {params}: {reply}");
        reply["result"].take()
    }

    /// Parameters that suit every request about a place.
    pub fn at(&self, name: &str, position: &Value) -> Value {
        json!({
            "textDocument": { "uri": self.uri(name) },
            "position": position,
            "range": { "start": { "line": 0, "character": 0 }, "end": position },
            "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false, "diagnostics": [] },
            "options": { "tabSize": 2, "insertSpaces": true },
            "newName": "renamed",
        })
    }

    /// The first message that passes a test. The server's own requests are granted on the way.
    pub fn wait(&mut self, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.unread.iter().position(&test) {
                return self.unread.remove(position);
            }
            let message = self
                .messages
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|why| panic!("{why}: {:#?}", self.unread));
            if message["method"].is_string() && !message["id"].is_null() {
                let result = (message["method"] == "window/showDocument").then(|| json!({ "success": true }));
                self.send(json!({ "id": message["id"], "result": result }));
            }
            self.unread.push(message);
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let document =
            json!({ "uri": self.uri(name), "languageId": "faultweave", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, name: &str, version: usize, changes: Value) {
        let document = json!({ "uri": self.uri(name), "version": version });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    /// The next diagnostics of a version of a file that pass a test.
    pub fn diagnostics(&mut self, name: &str, version: usize, test: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let (uri, list) = (self.uri(name), |it: &Value| it["params"]["diagnostics"].as_array().cloned());
        let is_wanted = |it: &Value| it["params"]["uri"] == uri && it["params"]["version"] == version;
        let found = self.wait(|it| is_wanted(it) && list(it).is_some_and(|it| test(&it)));
        self.unread.retain(|it| !is_wanted(it));
        list(&found).unwrap()
    }
}
