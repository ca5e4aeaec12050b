//! A scratch folder in which commands are run, and how they end.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A scratch folder in which commands are run.
pub struct Folder(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Ended {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ended {
    pub fn of(command: &mut Command) -> Ended {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Ended {
        assert_eq!(self.status, status, "\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Ended {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no {text:?} in\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// Copies a folder of the repository to `name`, less what Git ignores.
    pub fn copy(&self, source: &str, name: &str) {
        let source = repository(source);
        for file in ignore::Walk::new(&source).map(|it| it.unwrap().into_path()).filter(|it| it.is_file()) {
            let within = Path::new(name).join(file.strip_prefix(&source).unwrap());
            self.write(within.to_str().unwrap(), fs::read(&file).unwrap());
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn execute(&self, words: &[&str]) -> Ended {
        let program = if words[0].starts_with("./") { self.path(words[0]) } else { words[0].into() };
        Ended::of(Command::new(program).args(&words[1..]).current_dir(&self.0))
    }

    /// Has `sh` run a script. The folder is its home, and `faultweave` and the folder's `bin` are on its path.
    #[cfg(unix)]
    pub fn script(&self, script: &str) -> Ended {
        let own = Path::new(env!("CARGO_BIN_EXE_faultweave")).with_file_name("");
        let usual = std::env::var("PATH").unwrap_or_default();
        let path = format!("{}:{}:{usual}", own.display(), self.path("bin").display());
        let mut sh = Command::new("sh");
        Ended::of(sh.args(["-c", script]).current_dir(&self.0).env("PATH", path).env("HOME", self.0.path()))
    }

    pub fn shell(&self, line: &str) -> Ended {
        self.execute(&Vec::from_iter(line.split(' ')))
    }

    pub fn faultweave(&self, args: &str) -> Ended {
        self.execute(&Vec::from_iter([env!("CARGO_BIN_EXE_faultweave")].into_iter().chain(args.split(' '))))
    }
}

/// Whether a tool is there. If not, the test is skipped or fails.
pub fn has(tool: &str) -> bool {
    let probe = match tool {
        "spin" => vec!["spin", "-V"],
        "berkeley-abc" => vec!["berkeley-abc", "-c", "quit"],
        "pybreaker" => vec!["python3", "-c", "import pybreaker, time_machine"],
        _ => tool.split(' ').chain(["--version"]).collect(),
    };
    let output = Command::new(probe[0]).args(&probe[1..]).output();
    let is_there = output.is_ok_and(|it| it.status.success());
    if !is_there {
        crate::skip(tool);
    }
    is_there
}

/// The names of the commands, as `--help` lists them.
pub fn commands() -> Vec<String> {
    let help = Folder::with(&[]).faultweave("--help").expect(0).out;
    let list = help.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap();
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = Vec::from_iter(names.filter(|&it| !["", "help"].contains(&it)).map(String::from));
    assert!(names.len() > 20, "{help}");
    names
}
