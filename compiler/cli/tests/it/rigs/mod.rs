//! Tests for real rigs: parts, clocks, generated code, results, stored suites, logs and shards.

mod clocks;
mod code;
mod logs;
mod parts;
mod projects;
mod results;
mod shards;
mod stored;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const PUMP: &str = include_str!("../../../../../examples/sump_pump/sump_pump.weave");
const PUMP_ADAPTER: &str = include_str!("../../../../../examples/sump_pump/adapter.py");
const RAILROAD: &str = include_str!("../../../../../examples/railroad/railroad.weave");

/// A scratch folder in which commands are run.
struct Folder(TempDir);

/// How a command ended.
#[derive(Debug)]
struct Ended {
    status: i32,
    out: String,
    err: String,
}

impl Ended {
    #[track_caller]
    fn expect(self, status: i32) -> Ended {
        assert_eq!(self.status, status, "\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Ended {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no {text:?} in\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// The sump pump as `a.weave`, with its adapter, and as `bug.py` one that starts the pump too late.
    fn pump() -> Folder {
        let bug = PUMP_ADAPTER.replace("START_LEVEL = 3", "START_LEVEL = 4");
        Folder::with(&[("a.weave", PUMP), ("adapter.py", PUMP_ADAPTER), ("bug.py", &bug)])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn execute(&self, words: &[&str]) -> Ended {
        let program = if words[0].starts_with("./") { self.path(words[0]) } else { words[0].into() };
        let output = Command::new(program).args(&words[1..]).current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    fn shell(&self, line: &str) -> Ended {
        self.execute(&Vec::from_iter(line.split(' ')))
    }

    fn faultweave(&self, args: &str) -> Ended {
        self.execute(&Vec::from_iter([env!("CARGO_BIN_EXE_faultweave")].into_iter().chain(args.split(' '))))
    }
}

/// Whether `tool --version` works. If not, the test is skipped or fails.
fn has(tool: &str) -> bool {
    let mut words = tool.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).arg("--version").output();
    let is_there = output.is_ok_and(|it| it.status.success());
    if !is_there {
        super::skip(tool);
    }
    is_there
}

fn list(json: &Value) -> &[Value] {
    json.as_array().unwrap_or_else(|| panic!("{json} is no list"))
}

/// The text of a field in each of `items` that has it.
fn texts<'a>(items: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<&'a str> {
    items.into_iter().filter_map(|item| item[key].as_str()).collect()
}

fn steps(suite: &Value) -> impl Iterator<Item = &Value> {
    list(&suite["tests"]).iter().flat_map(|test| list(&test["steps"]))
}

fn goal<'a>(suite: &'a Value, id: &str) -> &'a Value {
    list(&suite["goals"]).iter().find(|goal| goal["id"] == id).unwrap_or_else(|| panic!("no goal {id}"))
}
