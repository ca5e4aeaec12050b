//! Public models against the answers of SCRAM and Storm.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::{assert_near, tree};
use crate::public_table;

/// The exit status and stdout of a command on a file where it lies, beside those that it includes.
fn run(command: &str, file: &Path, options: &str) -> (i32, String) {
    let mut program = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    let output = program.arg(command).arg(file).args(options.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
fn fta(file: &Path, options: &str) -> Value {
    let (status, out) = run("fta", file, &format!("{options} --format json"));
    assert_eq!(status, 0, "{}", file.display());
    serde_json::from_str::<Value>(&out).unwrap()["trees"][0].take()
}

#[track_caller]
fn assert_row(found: &Value, figure: &str, row: &HashMap<String, String>) {
    assert_eq!(found["cut_set_count"].to_string(), row["cut_set_count"], "{row:?}");
    match row["probability"].parse() {
        Ok(expected) => assert_near(&found[figure], expected),
        Err(_) => assert!(found[figure].is_null(), "{row:?}"),
    }
}

#[test]
fn open_psa_models_as_they_are_and_once_imported() {
    let (folder, rows) = public_table("fta/mef", "expected.csv");
    // Common-cause groups always apply, so the row that SCRAM gives without them does not.
    let has_groups = |file: &str| rows.iter().any(|row| row["file"] == file && !row["flags"].is_empty());
    for row in rows.iter().filter(|row| !row["flags"].is_empty() || !has_groups(&row["file"])) {
        let file = folder.join(&row["file"]);
        if row["top_gate"] == "TopHistogram" {
            assert_eq!(run("fta", &file, "--tree TopHistogram"), (1, String::new()));
            continue;
        }
        let mission = format!("--mission {}h", row["mission_hours"].parse().unwrap_or(1.0));
        let options = format!("{mission} --tree {}", row["top_gate"]);
        assert_row(&fta(&file, &options), "probability", row);
        assert_row(&tree(&run("import", &file, &mission).1, &options), "at_end", row);
    }
}

#[test]
fn galileo_models_as_they_are_and_bounded_once_imported() {
    let (folder, rows) = public_table("fta/galileo", "expected.csv");
    for row in rows {
        let (file, mission) = (folder.join(&row["file"]), format!("--mission {}h", row["mission_time"]));
        let expected: f64 = row["unreliability"].parse().unwrap();
        assert_near(&fta(&file, &mission)["probability"], expected);
        let imported = tree(&run("import", &file, &mission).1, &mission);
        match imported["lower_bound"].as_f64().zip(imported["upper_bound"].as_f64()) {
            Some((lower, upper)) => {
                assert!((lower - 1e-7..=upper + 1e-7).contains(&expected), "{row:?}: {imported}")
            }
            None => assert_near(&imported["probability"], expected),
        }
    }
}

#[test]
fn the_aralia_trees() {
    let (folder, rows) = public_table("fta", "aralia.csv");
    for row in rows {
        let file = folder.join("aralia").join(&row["name"]).with_extension("xml");
        if row["probability"].is_empty() {
            let (status, out) = run("fta", &file, "--max-memory 40");
            assert!(status == 3 && out.contains("unknown"), "{out}");
        } else {
            assert_row(&fta(&file, "--jobs 1"), "probability", &row);
        }
    }
}

#[test]
fn scram_reads_what_is_exported_and_gets_the_same_figures() {
    if Command::new("scram").arg("--version").output().is_err() {
        return crate::skip("scram");
    }
    let awkward = r#"
        tree `Loss of <cooling> & "more"` "A <title> & ]]>" {
          top = or(atleast(2, `1st`, `a.b`, `a.b`, `-x--y`), and(`a b`, Other), atleast(1, a_b), inhibit(house, a_b))
          event `1st` "\"one\"\n" probability 0.1  event `a.b` rate 1e-4/h  event `-x--y` rate 2e-4/h tested 300h
          event `a b` probability 0.2  event a_b probability 1e-3  event house = true
        }
        tree Other { top = xor(latched(c), not(and(a, `a b`, a)))
          event a probability 0.3  event `a b` probability 0.3  event c probability 0.4 }
        tree Plain { top = Other.a }
        common Both beta 0.25 = Other.a, Other.`a b`"#;
    let coherent = "tree T { top = atleast(2, a, or(b, c), and(c, d), d)\n\
                    event a rate 1e-5/h  event b probability 0.2  event c rate 3e-4/h tested 720h  event d probability 0.05 }";
    for spec in [awkward, coherent] {
        let folder = tempfile::tempdir().unwrap();
        let [source, exported] = ["a.weave", "a.xml"].map(|it| folder.path().join(it));
        fs::write(&source, spec).unwrap();
        fs::write(&exported, run("export", &source, "--to open-psa").1).unwrap();
        let scram = Command::new("scram")
            .args("--bdd --probability true --mission-time 1000".split(' '))
            .arg(&exported)
            .output()
            .unwrap();
        let report = String::from_utf8(scram.stdout).unwrap();
        assert!(scram.status.success(), "{}", String::from_utf8_lossy(&scram.stderr));

        let results = report.split("<sum-of-products ").skip(1).map(|it| it.split_once('>').unwrap().0);
        let attribute = |element: &str, name: &str| {
            element.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap().to_owned()
        };
        let theirs: Vec<_> = results
            .map(|it| (attribute(it, "probability").parse().unwrap(), attribute(it, "products")))
            .collect();
        for file in [&source, &exported] {
            let ours: Value =
                serde_json::from_str(&run("fta", file, "--mission 1000h --format json").1).unwrap();
            assert_eq!(ours["trees"].as_array().unwrap().len(), theirs.len());
            for (tree, (probability, count)) in ours["trees"].as_array().unwrap().iter().zip(&theirs) {
                assert_near(&tree["at_end"], *probability);
                assert_eq!(&tree["cut_set_count"].to_string(), count);
            }
        }
    }
}

#[test]
fn an_event_that_may_have_passed_is_not_exported_as_one_that_stays() {
    let spec = b"tree T { top = xor(latched(a), a)  event a probability 0.3 }";
    let (status, out, errors) = crate::faultweave(&[("a.weave", spec)], "export a.weave --to open-psa");
    assert!(status == 2 && out.is_empty() && errors.contains("depends on order or time"), "{errors}");
}

#[test]
fn order_is_not_exported_as_and() {
    let spec = b"tree T { top = or(a, late)  gate late = pand(a, b)  event a rate 1/h  event b rate 1/h }";
    let (status, out, errors) = crate::faultweave(&[("a.weave", spec)], "export a.weave --to open-psa");
    assert!(status == 2 && out.is_empty() && errors.contains("`late` depends on order or time"), "{errors}");
}
