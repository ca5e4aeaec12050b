//! `init` and `faultweave.toml`.

use super::{Folder, PUMP, has, list, texts};

#[test]
fn a_new_project_works_and_notices_a_bug() {
    let folder = Folder::with(&[]);
    folder.faultweave("init").expect(0);
    for command in ["check --deny-warnings", "fmt --check .", "verify"] {
        folder.faultweave(command).expect(0);
    }
    if has("python3") {
        folder.faultweave("run").expect(0);
        folder.write("fan.py", folder.read("fan.py").replace("30_000", "300_000"));
        folder.faultweave("run").expect(1).says("Requirements with a failed test:\n  R2");
    }
    folder.faultweave("init deep/er").expect(0);
    if has("python3") {
        folder.faultweave("run deep/er/fan.weave").expect(0);
    }
}

#[test]
fn init_writes_nothing_where_one_of_its_files_is() {
    let folder = Folder::with(&[("fan.py", "mine")]);
    folder.faultweave("init").expect(2).says("already has `fan.py`");
    assert!(folder.read("fan.py") == "mine" && !folder.path("fan.weave").exists());
}

#[test]
fn the_file_gives_options_and_the_command_line_wins() {
    let file = "\u{feff}[[spec]]\r\nfile = 'specs/a.weave'\r\nset = { WAIT = '9s' }\r\n\
        [spec.tests]\r\ncover = ['hazards']\r\nsut = ['Control']\r\nformat = 'json'\r\n";
    let spec = PUMP.replace("after 6s", "after WAIT") + "const WAIT = 6s";
    let folder = Folder::with(&[("faultweave.toml", file), ("specs/a.weave", &spec), ("other.weave", &spec)]);
    let suite = folder.faultweave("tests").expect(0).json();
    assert_eq!(
        (texts(list(&suite["goals"]), "id"), &suite["sut"][0]),
        (vec!["hazard:RunsDry"], &"Control".into())
    );
    assert_eq!(folder.faultweave("tests specs/a.weave").json(), suite);
    let hash = |command: &str| folder.faultweave(command).expect(0).json()["model_hash"].clone();
    assert_eq!(hash("tests --set WAIT=6s"), hash("tests other.weave --cover states --format json"));
    assert_ne!(hash("tests --set WAIT=6s"), suite["model_hash"]);
    folder.faultweave("tests --cover states --format text").expect(0).says("  state  ");
    folder.faultweave("adapter --lang c").expect(0).says("set_sump_level");
    folder.faultweave("tests -o s.json").expect(0);
    folder.faultweave("export --suite s.json --to csv").expect(0);
    folder.write("log", "{\"set\": \"Sump.level\", \"value\": 1, \"outputs\": []}");
    folder.faultweave("monitor log").expect(0);
}

#[test]
fn a_mistake_in_the_file_is_named() {
    for (rest, message) in [
        (
            "[spec.tests]\ncovr = 'states'",
            "faultweave.toml: `tests` has no option `covr`; did you mean `cover`?",
        ),
        ("[spec.tests]\ncover = 'stats'", "faultweave.toml adds"),
        ("[spec.test]", "line 3"),
        ("[[spec]]\nfile = 'b.weave'", "several specs; name one: `a.weave` or `b.weave`"),
    ] {
        let file = format!("[[spec]]\nfile = 'a.weave'\n{rest}");
        Folder::with(&[("faultweave.toml", &file), ("a.weave", PUMP)])
            .faultweave("tests")
            .expect(2)
            .says(message);
    }
}
