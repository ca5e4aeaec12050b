//! `faultweave fmt` on files, folders and stdin.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const UNTIDY: &str = "input a\ninput   b;\n";
const TIDY: &str = "input a\ninput b\n";
const BROKEN: &str = "input   (\n";

/// The exit status, stdout and stderr.
fn fmt(folder: &Path, args: &[&str], stdin: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    command.current_dir(folder).arg("fmt").args(args);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_folder_is_formatted_but_for_what_is_broken_hidden_or_no_spec() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let files = [
        ("a.weave", BROKEN, BROKEN),
        ("deep/b.weave", UNTIDY, TIDY),
        (".hidden/c.weave", UNTIDY, UNTIDY),
        ("notes.txt", UNTIDY, UNTIDY),
    ];
    for (name, before, _) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), before).unwrap();
    }
    let (status, _, messages) = fmt(root, &["."], "");
    assert!(status == 1 && messages.contains("a.weave"), "{messages}");
    for (name, _, after) in files {
        assert_eq!(fs::read_to_string(root.join(name)).unwrap(), after, "{name}");
    }
}

#[test]
fn check_names_the_line_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::write(root.join("a.weave"), UNTIDY).unwrap();
    fs::write(root.join("b.weave"), TIDY).unwrap();
    assert_eq!(
        fmt(root, &["--check", "a.weave", "b.weave"], ""),
        (1, "a.weave:2: not formatted\n".into(), "".into())
    );
    assert_eq!(fs::read_to_string(root.join("a.weave")).unwrap(), UNTIDY);
    assert_eq!(fmt(root, &["--check", "b.weave"], ""), (0, "".into(), "".into()));
}

#[test]
fn what_cannot_be_read_is_wrong_usage_and_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    assert_eq!(fmt(root, &["."], "").0, 2);
    let latin1 = b"input   a // \xb0C\n";
    fs::write(root.join("latin1.weave"), latin1).unwrap();
    fs::write(root.join("z.weave"), UNTIDY).unwrap();
    let (status, _, messages) = fmt(root, &["missing.weave", "latin1.weave", "z.weave"], "");
    assert!(status == 2 && messages.contains("missing.weave") && messages.contains("UTF-8"), "{messages}");
    assert_eq!(fs::read(root.join("latin1.weave")).unwrap(), latin1);
    assert_eq!(fs::read_to_string(root.join("z.weave")).unwrap(), TIDY);
}

#[test]
fn stdin_goes_to_stdout_and_is_never_lost() {
    let here = Path::new(".");
    assert_eq!(fmt(here, &["-"], UNTIDY), (0, TIDY.into(), "".into()));
    let (status, text, _) = fmt(here, &["-"], BROKEN);
    assert_eq!((status, text.as_str()), (1, BROKEN));
}

#[test]
fn the_examples_are_formatted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    assert_eq!(fmt(&root, &["--check", "examples"], ""), (0, "".into(), "".into()));
}
