//! `export --to promela`, judged by SPIN, and `export --to aut`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use crate::folder::{Folder, has, repository};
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
        run(folder.path(), "cc", &["-w", "-DSAFETY", "-DVECTORSZ=65000", "-o", "pan", "pan.c"]);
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
fn the_export_keeps_within_the_limits_of_spin() {
    if !has("spin") {
        return;
    }
    let spec = |inputs: &str, vars: &str, body: &str, invariant: &str| {
        format!(
            "input go{inputs} machine M {{ {vars} initial final state A {{ on go{body} }} }} invariant I = {invariant}"
        )
    };
    let cells = |ty: &str, first: &str| format!("var a: [{ty}; 257] = [{first}; 257]");
    let long = "n".repeat(3000);
    let nested = format!(
        "{}a[0] = true{}",
        String::from_iter((1..80).map(|i| format!("{{ if !a[{i}] "))) + "{ ",
        "}".repeat(80)
    );
    let specs = [
        spec("", &cells("bool", "false"), "{ for i in 0..256 { a[i] = true } }", "M.a[3] == M.a[2]"),
        spec(
            "",
            &cells("0..99999", "1"),
            "{ for i in 0..256 { a[i] = 2 } }",
            "count(i in 0..256: M.a[i] == 2) == 0",
        ),
        spec("(x: [0..0; 300])", "var b: bool = false", "(x) { b = x[0] == 0 }", "!M.b"),
        spec(
            "",
            &format!("var {long}: bool = false"),
            &format!("{{ {long} = true }}"),
            &format!("!M.{long}"),
        ),
        spec("", &cells("bool", "false"), &nested, "!M.a[0]"),
    ];
    let compared = specs.par_iter().map(|spec| compare(&Folder::with(&[("s.weave", spec)]).path("s.weave")));
    assert_eq!(compared.sum::<usize>(), 2 * specs.len());

    let many = String::from_iter((0..300).map(|i| format!("\ninvariant I{i} = false")));
    let folder = Folder::with(&[("s.weave", &(spec("", "", "{}", "true") + &many))]);
    folder.faultweave("export s.weave --to promela -o s.pml").expect(0);
    assert_eq!(folder.shell("spin -a s.pml").expect(0).out, "");
}

#[cfg(unix)]
#[test]
fn the_manuals_recipe_succeeds_only_if_the_search_is_complete() {
    if !has("spin") {
        return;
    }
    let page = fs::read_to_string(repository("docs/reviews.md")).unwrap();
    let recipe = page.split_once("needs=spin,cc\n").unwrap().1.split_once("```").unwrap().0;
    let spec =
        "input go machine M { var n: 0..999 = 0 initial final state S { on go if n < 999 { n += 1 } } }
        hazard RunsOn = M.n == LAST";
    for (last, from, to, status) in [
        ("1000", "-n", "-n", 0),
        ("999", "-n", "-n", 1),
        ("999", "-m1000000", "-m50", 1),
        ("999", "-n", "-DMEMLIM=1 -n", 1),
    ] {
        assert!(recipe.contains(from));
        let folder = Folder::with(&[("fan.weave", &spec.replace("LAST", last))]);
        let ended = folder.script(&recipe.replace(from, to)).expect(status);
        assert_eq!(ended.out.contains("errors: 0"), status == 0, "{ended:?}");
    }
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
