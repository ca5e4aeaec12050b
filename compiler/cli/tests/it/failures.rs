//! `fmeca`, `import` of worksheets, and mitigation tests from end to end.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::faultweave;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const RAILROAD: &str = include_str!("../../../../examples/railroad/railroad.weave");

fn fmeca(spec: &str) -> Value {
    let (status, out, err) = faultweave(&[("a.weave", spec.as_bytes())], "fmeca a.weave --format json");
    assert_eq!(status, 0, "{err}");
    serde_json::from_str(&out).unwrap()
}

/// These fields of each failure.
fn fields(sheet: &Value, names: &str) -> Value {
    let rows = sheet["failures"].as_array().unwrap().iter();
    rows.map(|row| names.split(' ').map(|name| row[name].clone()).collect::<Value>()).collect()
}

/// The worksheet of an imported file, whose spec must be in order and in the standard style.
fn imported(name: &str, bytes: &[u8], options: &str) -> Value {
    let (status, spec, err) = faultweave(&[(name, bytes)], format!("import {name} {options}").trim());
    assert_eq!(status, 0, "{err}");
    assert_eq!(faultweave(&[("a.weave", spec.as_bytes())], "fmt --check a.weave").0, 0);
    fmeca(&spec)
}

#[test]
fn the_worksheet_has_what_the_model_knows() {
    let sheet = fmeca(
        "machine M { initial final state S }
         fault a permanent rate 1e-6/h  fault b permanent  fault c permanent
         hazard H = active(a) || active(b) && active(c)
         failures T mission 1000h { failure A { fault: a; ratio: 0.5; cost: 1000..2000 } failure B { fault: b } }",
    );
    assert_eq!(
        fields(&sheet, "criticality cost_max hazards_alone hazards_with_others shows_in_output tests"),
        json!([[0.001, 2.0, ["H"], [], false, ["failure-A-M.S"]], [null, null, [], [{"hazard": "H", "with": [["c"]]}], false, ["failure-B-M.S"]]])
    );
    assert_eq!(
        (&sheet["unmitigated_single_points"], &sheet["faults_without_row"]),
        (&json!(["a"]), &json!(["c"]))
    );
}

#[test]
fn a_written_worksheet_imports_back_and_its_text_is_no_formula() {
    let spec = format!(
        "{RAILROAD} failures Extra mission 90min {{
           failure `7` \"=1+1\" {{ fault: light_fail; rate: 1.234/h; loss: 0.3; cost: 5..1234.5; item: \"@x, \\\"y\\\"\" }}
           failure g \"none\" {{ fault: light_fail; ratio: 0.25 }} }}"
    );
    let folder = tempfile::tempdir().unwrap();
    let names = "id title item severity rate ratio loss criticality cost_min cost_max";
    for name in ["w.csv", "w.xlsx"] {
        let path = folder.path().join(name);
        assert_eq!(
            faultweave(&[("a.weave", spec.as_bytes())], &format!("fmeca a.weave -o {}", path.display())).0,
            0
        );
        assert_eq!(
            fields(&imported(name, &fs::read(path).unwrap(), ""), names),
            fields(&fmeca(&spec), names)
        );
    }
    assert!(fs::read_to_string(folder.path().join("w.csv")).unwrap().contains(",'=1+1,"));
}

#[test]
fn a_worksheet_is_read_as_engineers_keep_it() {
    let csv = "\u{feff}FMECA of the pump;;;\r\n\r\n\
               ITEM;Failure Mode;Failure effects;;Severity;Failure rate;Mode ratio;Owner\r\n\
               ;;Local;End;;(FIT);;\r\n\
               Pump;Seizes;No flow;Fire;II - Critical;12,5;60 %;QA\r\n\
               ;Leaks;as above;;4;;0,4;\r\n\
               ;;;Flood;;;;\r\n\
               Valve;Sticks;;;MARGINAL;2 per million hours;;\r\n";
    assert_eq!(
        fields(&imported("w.csv", csv.as_bytes(), ""), "item severity rate ratio effect note"),
        json!([
            [
                "Pump",
                "critical",
                1.25e-8,
                0.6,
                "Failure effects Local: No flow\nFailure effects End: Fire",
                "Owner: QA"
            ],
            [
                "Pump",
                null,
                1.25e-8,
                0.4,
                "Failure effects Local: No flow\nFailure effects End: Flood",
                "Severity: 4"
            ],
            ["Valve", "marginal", 2e-6, null, null, null],
        ])
    );
    let twice = imported("w.csv", b"Failure mode,D,D\nBurns,2,2\n", "");
    assert_eq!(fields(&twice, "note"), json!([["D: 2\nD (column C): 2"]]));
    let scaled = imported("w.csv", b"What,S\nBurns,5\n", "--column mode=what --severity 5=catastrophic");
    assert_eq!(fields(&scaled, "title severity"), json!([["Burns", "catastrophic"]]));
}

#[test]
fn what_is_ambiguous_in_a_worksheet_is_named_by_its_cell() {
    let cases = [
        ("Failure mode;Rate (FIT)\n\nLeaks;1,234\n", "B3: \"1,234\" could be a fraction or 1234"),
        ("Failure mode,Failure rate\nLeaks,12\n", "B2: \"12\" is a rate in no known unit"),
        ("Failure mode,Ratio\nLeaks,40\n", "B2: \"40\" is more than 1"),
        ("Failure mode,Ratio,Alpha\nLeaks,1,1\n", "B1 (\"Ratio\") and C1 (\"Alpha\")"),
        ("Failure mode,Effect\nLeaks,\"\nBurns,Fire\n", "B2: a quote opens here"),
        ("What,Why\nLeaks,Age\n", "--column mode=HEADER"),
        ("", "no failure modes"),
    ];
    for (csv, message) in cases {
        let (status, _, err) = faultweave(&[("w.csv", csv.as_bytes())], "import w.csv");
        assert!(status == 2 && err.contains(message), "{csv}: {err}");
    }
}

#[test]
fn public_worksheets_import_with_all_their_failure_modes() {
    let Some(folder) = crate::public("fmeca") else { return };
    let known = [
        ("ventilator.xlsx", 35),
        ("cooling.xlsx", 18),
        ("amdec_printer.xlsx", 23),
        ("assembly_process.csv", 15),
        ("drone_drop_test.csv", 10),
    ];
    for (name, modes) in known {
        let sheet = imported(name, &fs::read(folder.join(name)).unwrap(), "");
        assert_eq!(fields(&sheet, "severity"), json!(vec![[Value::Null]; modes]), "{name}");
    }
}

#[test]
fn the_simulator_loads_a_mitigation_test_unless_the_spec_disagrees() {
    let spec = include_bytes!("../../../../tests/specs/mitigation/resume.weave");
    let suite = include_str!("../../../../tests/specs/mitigation/resume.expected.json");
    let load = |suite: &str| {
        faultweave(&[("a.weave", spec), ("s.json", suite.as_bytes())], "sim a.weave --load s.json --run t3")
    };
    let (status, out, _) = load(suite);
    assert!(status == 0 && out.contains("TrySpare: Asking -> Settling"), "{out}");
    assert!(load(&suite.replace("use_spare", "alarm")).2.contains("the spec disagrees"));
}

#[test]
fn the_crossing_passes_the_default_suite_and_c3_catches_its_planted_bug() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("crossing");
    let run = |define: &str, options: &str| {
        let mut cc = Command::new("cc");
        cc.current_dir(ROOT).args(["-Wall", "-Wextra", "-Werror", define, "-o"]).arg(&program);
        assert!(
            cc.args(["examples/railroad/crossing.c", "examples/railroad/adapter.c"]).status().ok()?.success()
        );
        Some(faultweave(
            &[("a.weave", RAILROAD.as_bytes())],
            &format!("run a.weave {options}-- {}", program.display()),
        ))
    };
    let Some((status, out, _)) = run("-DNDEBUG", "") else { return crate::skip("a C compiler") };
    assert_eq!(status, 0, "{out}");
    assert_eq!(run("-DNDEBUG", "--criterion C1 ").unwrap().0, 0);
    let (status, out, _) = run("-DPLANT_BUG", "").unwrap();
    assert!(
        status == 1
            && out.contains(" 1 failed")
            && out.contains("Gate.Opening")
            && out.contains("WarnAndProceed"),
        "{out}"
    );
}

#[test]
fn a_rate_whose_unit_is_in_doubt_is_not_guessed() {
    let in_percent = "Item,Failure mode,Severity,Failure rate (%/1000h)\nPump,Leak,critical,2\n";
    let in_title =
        "All failure rates in FIT,,,\nItem,Failure mode,Severity,Failure rate\nPump,Leak,critical,0.001\n";
    for sheet in [in_percent, in_title] {
        let (status, _, stderr) =
            crate::faultweave(&[("a.csv", sheet.as_bytes())], "import a.csv -o a.weave");
        assert!(status != 0 && stderr.contains("--rate-unit"), "{stderr}");
    }
}
