//! What all commands do alike: their help, colours, pipes, and how they write files.

use std::process::{Command, Stdio};
use std::{fs, io};

use crate::folder::commands;
use crate::folder::{Ended, Folder, has};

/// The project that `init` makes, with a file of each kind that a command reads.
fn project() -> Folder {
    let folder = Folder::with(&[("log.jsonl", r#"{"wait_ms": 1000, "outputs": []}"#)]);
    let script = "faultweave init && cp fan.weave old.weave && faultweave tests -o suite.json &&
        faultweave export --to open-psa -o trees.xml && faultweave fmeca -o worksheet.xlsx &&
        for i in 1 2; do faultweave tests --shard $i/2 -o goals-$i.json; done";
    folder.script(script).expect(0);
    folder
}

/// Every command that has a result, with what it needs.
const COMMANDS: [&str; 20] = [
    "check --format json",
    "sim --random 9",
    "diagram",
    "verify",
    "causes",
    "causes --tree",
    "fta",
    "fmeca",
    "tests",
    "adapter --lang c",
    "mutate",
    "monitor log.jsonl",
    "merge goals-1.json goals-2.json",
    "diff old.weave fan.weave",
    "report",
    "import trees.xml",
    "export --to csv",
    "ir",
    "schema run",
    "completions bash",
];

#[test]
fn the_examples_in_the_help_work() {
    if !has("python3") || !has("git") {
        return;
    }
    let folder = project();
    let script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a &&
        faultweave run --suite suite.json -o results.json &&
        for i in 1 2; do faultweave run --suite suite.json --shard $i/2 -o shard-$i.json; done";
    folder.script(script).expect(0);
    for command in commands().into_iter().filter(|it| it != "lsp") {
        let help = folder.faultweave(&format!("{command} --help")).expect(0).out;
        let (_, examples) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{help}"));
        for example in examples.lines() {
            assert!(example.starts_with(&format!("  faultweave {command}")), "{example}");
            folder.script(example).expect(0);
        }
    }
}

#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_whole() {
    let folder = project();
    folder.write("untidy.weave", "input   a");
    let others = ["fmt untidy.weave", "diagram --all .", "run --junit out -- true", "run -o out -- true"];
    let commands = COMMANDS.iter().map(|it| format!("{it} -o out")).chain(others.map(String::from));
    for command in commands.filter(|it| !it.starts_with("adapter")) {
        ["out", "system.svg"].iter().for_each(|name| folder.write(name, "old"));
        let files = || fs::read_dir(folder.path(".")).unwrap().count();
        let before = files();
        // With no room for a file, a write fails if this signal is ignored, and else ends the process.
        folder
            .script(&format!("trap '' XFSZ; ulimit -f 0; faultweave {command}"))
            .expect(2)
            .says("cannot write");
        assert_eq!(files(), before, "{command}");
        assert!(
            folder.script(&format!("ulimit -c 0; ulimit -f 0; faultweave {command}; exit $?")).status > 128
        );
        let left = ["out", "system.svg", "untidy.weave"].map(|name| folder.read(name));
        assert_eq!(left, ["old", "old", "input   a"], "{command}");
    }
    for (command, file) in [("adapter --lang c -o new.c", "new.c"), ("init new", "new/faultweave.toml")] {
        assert!(
            folder.script(&format!("ulimit -c 0; ulimit -f 0; faultweave {command}; exit $?")).status > 128
        );
        assert!(!folder.path(file).exists(), "{command}");
        folder.faultweave(command).expect(0);
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = project();
    for command in COMMANDS.into_iter().chain(["explain", "--help", "tests --help", "fmt --check"]) {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut program = Command::new(env!("CARGO_BIN_EXE_faultweave"));
        program.args(command.split(' ')).current_dir(folder.path(".")).stdin(Stdio::null());
        let status = program.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{command}");
    }
}

#[test]
fn colours_are_left_out_of_pipes_and_under_no_color() {
    let folder = project();
    folder.write("wrong.weave", "input");
    for command in
        ["verify", "check wrong.weave", "fmt wrong.weave", "tests --help", "explain cycle", "nothing"]
    {
        let is_coloured = |variables: &str| {
            let script = format!("unset NO_COLOR CLICOLOR_FORCE; {variables} faultweave {command}");
            let Ended { out, err, .. } = folder.script(&script);
            (out + &err).contains('\x1b')
        };
        let found = ["CLICOLOR_FORCE=1", "CLICOLOR_FORCE=1 NO_COLOR=1", ""].map(is_coloured);
        assert_eq!(found, [true, false, false], "{command}");
    }
}

#[test]
fn the_ending_of_a_file_picks_its_form_or_is_refused_before_any_work() {
    let folder = project();
    for command in ["check", "verify", "causes", "fta", "fmeca", "tests", "mutate", "ir", "monitor log.jsonl"]
    {
        folder.faultweave(&format!("{command} -o out.JSON")).expect(0);
        let version = if ["causes", "fta"].contains(&command) { 2 } else { 1 };
        assert_eq!(folder.json("out.JSON")["format"], version, "{command}");
        folder.faultweave(&format!("{command} -o out.pdf")).expect(2).says("cannot be written as `.pdf`");
        folder.faultweave(&format!("{command} -o no/out.json")).expect(2).says("there is no folder no");
    }
    folder.faultweave("report -o out.json").expect(2).says("--format has `html` and `csv`");
    folder.faultweave("merge goals-1.json goals-2.json -o goals-1.json").expect(2).says("is an input");
    folder.faultweave("tests --cover states --extra-states 1").expect(2).says("need --cover complete");
}

#[test]
fn bash_completes_commands_options_and_their_values() {
    if !has("bash") {
        return;
    }
    let folder = Folder::with(&[]);
    folder.faultweave("completions bash -o script").expect(0);
    for (typed, completed) in
        [("ver", "verify"), ("verify --live", "--liveness"), ("tests --cover mc", "mcdc")]
    {
        let script = format!(
            r#". ./script; COMP_WORDS=(faultweave {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _faultweave faultweave "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo $COMPREPLY"#
        );
        assert_eq!(folder.execute(&["bash", "-c", &script]).out.trim(), completed);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn within_two_gigabytes_the_largest_input_is_judged_or_refused() {
    let folder = project();
    let zeros = |bytes: usize| format!("{}0", "0,".repeat(bytes / 2));
    let output = format!(
        r#""outputs": [{{"name": "motor", "args": [{}]}}]"#,
        zeros(faultweave_rig::MAX_LINE_BYTES - 100)
    );
    folder.write("line", format!("{{\"reset\": true, {output}}}\n"));
    folder.write("huge.json", format!("[{}]", zeros(12 << 20)));
    for (command, status, words) in [
        (
            "run --suite suite.json --filter transition --no-shrink -- sh -c 'cat line; cat >/dev/null'",
            1,
            "1 failed",
        ),
        ("run --suite suite.json -- cat /dev/zero", 1, "longer than 4 MiB"),
        ("monitor line", 1, "departs"),
        ("monitor /dev/zero", 2, "longer than 4 MiB"),
        ("merge huge.json", 2, "MB of memory"),
        ("fmt /dev/zero", 2, "larger than 32 MiB"),
    ] {
        folder.script(&format!("ulimit -v 2000000; faultweave {command}")).expect(status).says(words);
    }
}
