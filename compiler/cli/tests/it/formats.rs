//! The JSON formats: their schemas, and the files that an earlier release has left with its users.
//!
//! Nothing in `tests/stored` is ever changed. A new version of a format gets a folder beside the old one.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::folder::{Folder, repository};

/// Each stored result, with the command that wrote it. Its schema has the name of that command.
const RESULTS: [(&str, &str); 12] = [
    ("check.json", "check mistaken.weave"),
    ("suite.json", "tests --cover transitions,failures,states"),
    ("part.json", "tests --cover transitions --sut Control --max-faults 1"),
    ("mutants.json", "mutate --suite walk.json --shard 1/4"),
    ("verdicts.json", "verify --unspecified"),
    ("causes.json", "causes --given relay"),
    ("fta.json", "fta --list --importance"),
    ("fmeca.json", "fmeca"),
    ("diff.json", "diff tank.weave changed.weave"),
    ("monitor.json", "monitor log.jsonl"),
    ("ir.json", "ir"),
    ("results.json", "merge shard-1.json shard-2.json"),
];

/// Fails unless `json` fits the schema with that name.
#[track_caller]
pub fn assert_fits(name: &str, json: &Value) {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let schema = Folder::with(&[]).faultweave(&format!("schema {name}")).expect(0).json();
    compiler.add_resource("urn:schema", schema).unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas.validate(json, schema).unwrap_or_else(|error| panic!("not a `{name}`: {error:#}\n{json}"));
}

fn stored() -> Folder {
    let folder = Folder::with(&[]);
    folder.copy("tests/stored/1", ".");
    folder
}

/// The way to each field within `json`.
fn fields(json: &Value, way: &str) -> BTreeSet<String> {
    match json {
        Value::Array(items) => items.iter().flat_map(|item| fields(item, way)).collect(),
        Value::Object(object) if way != ".model" => {
            let ways = object.iter().map(|(key, value)| (format!("{way}.{key}"), value));
            ways.flat_map(|(way, value)| fields(value, &way).into_iter().chain([way])).collect()
        }
        _ => BTreeSet::new(),
    }
}

#[test]
fn the_published_schemas_are_the_generated_ones() {
    let folder = Folder::with(&[]);
    let help = folder.faultweave("schema -h").out.replace(char::is_whitespace, "");
    let names = help.split("values:").nth(1).and_then(|rest| rest.split(']').next()).unwrap();
    for name in names.split(',') {
        let published = fs::read_to_string(repository(&format!("schemas/{name}.json"))).unwrap_or_default();
        assert!(
            published.replace('\r', "") == folder.faultweave(&format!("schema {name}")).expect(0).out,
            "renew it with `cargo run -- schema {name} -o schemas/{name}.json`"
        );
    }
    assert_eq!(fs::read_dir(repository("schemas")).unwrap().count(), names.split(',').count());
}

#[test]
fn each_result_fits_its_schema_and_has_every_field_that_it_once_had() {
    let (folder, latest) = (stored(), stored());
    latest.copy("tests/stored/2", ".");
    for (file, command) in RESULTS {
        let (then, now) = (folder.json(file), folder.faultweave(&format!("{command} --format json")).json());
        let name = command.split(' ').next().unwrap().replace("merge", "run");
        assert_fits(&name, &latest.json(file));
        assert_fits(&name, &now);
        for earlier in [then, latest.json(file)] {
            assert_eq!(&fields(&earlier, "") - &fields(&now, ""), BTreeSet::new(), "{file}");
        }
    }
    for (name, file) in [("log", "log.jsonl"), ("request", "requests.jsonl"), ("reply", "replies.jsonl")] {
        folder.read(file).lines().for_each(|line| assert_fits(name, &serde_json::from_str(line).unwrap()));
    }
}

#[test]
fn stored_suites_are_kept_whole() {
    let folder = stored();
    for (file, options) in [("suite.json", ""), ("walk.json", ""), ("part.json", " --sut Control")] {
        let command = format!("tests --cover transitions --keep {file} --format json{options}");
        let (then, now) = (folder.json(file), folder.faultweave(&command).expect(0).json());
        for test in then["tests"].as_array().unwrap() {
            let kept = now["tests"].as_array().unwrap().iter().find(|it| it["id"] == test["id"]);
            assert_eq!(kept.map(|it| &it["steps"]), Some(&test["steps"]), "{file}");
        }
    }
}

#[test]
fn stored_results_runs_and_logs_mean_what_they_did() {
    let folder = stored();
    let merged = folder.faultweave("merge shard-2.json shard-1.json").expect(1);
    assert_eq!(merged.json(), folder.json("results.json"));
    folder.faultweave("report --suite suite.json --results results.json").expect(1).says("fails 1 of");
    assert_eq!(
        folder.faultweave("monitor log.jsonl --format json").expect(1).json(),
        folder.json("monitor.json")
    );
    folder.faultweave("sim --load verdicts.json --run invariant:Idle").expect(0).says("Filling");
    for version in ["tests/stored/1", "tests/stored/2"] {
        folder.copy(version, ".");
        folder.faultweave("sim --load causes.json --run Flood:blind").expect(0).says("inject blind");
        folder.faultweave("sim changed.weave --load diff.json --run Flood").expect(0).says("inject ice");
    }
}

#[test]
fn a_file_of_a_later_format_is_refused_by_every_reader() {
    let folder = stored();
    for file in ["suite.json", "results.json", "shard-1.json", "verdicts.json"] {
        folder.write(&format!("later-{file}"), folder.read(file).replace("\"format\": 1", "\"format\": 2"));
    }
    for command in [
        "run --suite later-suite.json -- adapter",
        "tests --keep later-suite.json",
        "diff tank.weave changed.weave --suite later-suite.json",
        "report --suite suite.json --results later-results.json",
        "merge later-shard-1.json shard-2.json",
        "diagram --load later-verdicts.json",
    ] {
        folder.faultweave(command).expect(2).says("it has format 2, and this program reads format 1");
    }
}

#[test]
fn files_that_powershell_has_saved_are_read_like_any_other() {
    let (clean, saved) = (stored(), stored());
    for file in ["tank.weave", "faultweave.toml", "suite.json", "results.json", "log.jsonl", "shard-1.json"] {
        let text = format!("\u{feff}{}", clean.read(file).replace('\n', "\r\n"));
        saved.write(file, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    }
    for command in [
        "report --suite suite.json --results results.json --format csv",
        "monitor log.jsonl",
        "merge shard-1.json shard-2.json",
    ] {
        assert_eq!(saved.faultweave(command).expect(1).out, clean.faultweave(command).out);
    }
    saved.write("tank.weave", b"input a\n// caf\xe9");
    saved.faultweave("check").expect(2).says("line 2 is not UTF-8");
}
