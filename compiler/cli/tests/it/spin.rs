//! `export --to promela`, judged by SPIN, and `export --to aut`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use crate::{faultweave, skip};

/// The stdout of a program that is run in `folder`.
fn run(folder: &Path, program: &str, args: &[&str]) -> String {
    let output = Command::new(program).current_dir(folder).args(args).output().unwrap();
    assert!(!output.stdout.is_empty() || output.status.success(), "{program} {args:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into()
}

/// Compares each verdict that the export of `spec` has with SPIN's, and says how many those are.
fn compare(spec: &Path) -> usize {
    let (folder, binary, spec) =
        (tempfile::tempdir().unwrap(), env!("CARGO_BIN_EXE_faultweave"), spec.to_str().unwrap());
    let model = run(folder.path(), binary, &["export", spec, "--to", "promela"]);
    fs::write(folder.path().join("model.pml"), &model).unwrap();
    let verdicts: Value =
        serde_json::from_str(&run(folder.path(), binary, &["verify", spec, "--format=json"])).unwrap();
    let is_exported = |check: &&Value| {
        let kind = check["id"].as_str().unwrap().split(':').next().unwrap();
        ["invariant", "hazard", "tolerates", "explains", "response", "errors"].contains(&kind)
    };
    let checks = Vec::from_iter(verdicts["checks"].as_array().unwrap().iter().filter(is_exported));
    for check in &checks {
        let id = format!("/* {} */", check["id"].as_str().unwrap());
        let definition =
            model.lines().find(|line| line.starts_with("#define") && line.ends_with(&id)).unwrap();
        let name = definition.split(' ').nth(1).unwrap();
        let complaint = run(folder.path(), "spin", &[&format!("-DCHECK={name}"), "-a", "model.pml"]);
        assert!(!complaint.contains("rror"), "{spec}: {complaint}");
        run(folder.path(), "cc", &["-w", "-DSAFETY", "-o", "pan", "pan.c"]);
        let said =
            run(folder.path(), folder.path().join("pan").to_str().unwrap(), &["-n", "-m1000000", "-w20"]);
        let holds =
            said.contains("errors: 0") && !said.contains("too small") && !said.contains("not completed");
        let verdict = if holds {
            "holds"
        } else if said.contains(&format!("violates_{name}")) {
            "violated"
        } else {
            "unknown"
        };
        assert_eq!(check["verdict"], verdict, "{spec}, {id}: {said}");
    }
    checks.len()
}

#[test]
fn spin_gives_the_same_verdicts() {
    if Command::new("spin").arg("-V").output().is_err() {
        return skip("spin");
    }
    let specs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/specs");
    let small = fs::read_dir(specs.join("semantics")).unwrap().map(|entry| entry.unwrap().path());
    let cases =
        ["gas_burner", "railroad", "launch", "seat_belt"].map(|name| specs.join(format!("{name}.weave")));
    let all: Vec<PathBuf> =
        small.filter(|path| path.extension() == Some("weave".as_ref())).chain(cases).collect();
    assert!(all.par_iter().map(|spec| compare(spec)).sum::<usize>() > all.len());
}

#[test]
fn numbers_that_promela_cannot_hold_are_refused() {
    let spec = b"input go(n: 0..99999) machine M { initial final state S { on go(n) if n * n == 9 { } } }";
    let (status, out, err) = faultweave(&[("s.weave", spec)], "export s.weave --to promela");
    assert!(status == 2 && out.is_empty() && err.contains("32 bits"), "{err}");
}

#[test]
fn the_graph_has_each_step_with_its_outputs() {
    let spec = br#"input i  output `a"|`(n: 0..1)
        machine M { initial final state A { on i -> B { send `a"|`(choose(0..1)) } } final state B }"#;
    let (status, out, _) = faultweave(&[("s.weave", spec)], "export s.weave --to aut");
    assert_eq!(status, 0);
    assert!(
        out.starts_with(&format!("des (0, {}, 3)\n(0, \"start\", 1)\n", out.lines().count() - 1)),
        "{out}"
    );
    assert!(out.contains("(1, \"i [1] / a%22%7C(1)\", 2)\n") && out.contains("(2, \"%69\", 2)\n"), "{out}");
}
