//! `faultweave diff`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::{faultweave, skip};

const RAILROAD: &str = include_str!("../../../../tests/specs/railroad.weave");

fn diff(old: &str, new: &str, options: &str) -> (i32, String) {
    let files = [("old.weave", old.as_bytes()), ("new.weave", new.as_bytes())];
    let (status, out, _) = faultweave(&files, format!("diff old.weave new.weave {options}").trim());
    (status, out)
}

fn report(old: &str, new: &str) -> (i32, Value) {
    let (status, out) = diff(old, new, "--format json");
    (status, serde_json::from_str(&out).unwrap())
}

#[test]
fn a_new_fault_is_a_new_single_point_of_failure() {
    let new = format!("{RAILROAD}\nfault ice permanent {{ block Gate.T14 }}");
    let (_, json) = report(RAILROAD, &new);
    assert_eq!(
        (&json["hazards"][0]["added"], &json["hazards"][0]["removed"]),
        (&json!([["ice"]]), &json!([]))
    );
    assert_eq!(json["same_without_faults"], true);
    let (status, text) = diff(RAILROAD, &new, "--fail-on new-cause");
    assert!(status == 1 && text.starts_with("This change: 1 new single point of failure"), "{text}");
    assert_eq!(diff(RAILROAD, &new, "--fail-on violation,criticality").0, 0);
    assert_eq!(diff(&new, RAILROAD, "--fail-on new-cause").0, 0);
}

#[test]
fn renaming_and_reformatting_change_nothing() {
    let renamed = RAILROAD.replace("Activate", "Warn").replace("lower_gate", "down").replace("  ", " ");
    let (status, json) = report(RAILROAD, &renamed);
    assert_eq!((status, &json["equivalent"], &json["complete"]), (0, &json!(true), &json!(true)));
    assert_eq!(
        diff(RAILROAD, &RAILROAD.replace("  ", "\t"), ""),
        (0, "This change: same behaviour.\n".into())
    );
}

#[test]
fn no_gate_passes_what_it_has_not_ruled_out() {
    let spec = |rest: &str| format!("input go  fault f permanent probability 0.1  fault g permanent  {rest}");
    let crash = |guard: &str| {
        spec(&format!(
            "machine M {{ var n: 0..0 = 0  initial final state S {{ on go if {guard} {{ n += 1 }} }} }}"
        ))
    };
    let hazard =
        |condition: &str| spec(&format!("machine M {{ initial final state S }}  hazard H = {condition}"));
    let row =
        |severity: &str| spec(&format!("failures T {{ failure F {{ fault: f  severity: {severity} }} }}"));
    for (old, new, options, status) in [
        (crash("active(f)"), crash("true"), "--fail-on new-cause", 1),
        (crash("active(f)"), crash("active(f) || active(g)"), "--fail-on violation", 1),
        (hazard("false"), hazard("active(f) && active(g)"), "--max-faults 1 --fail-on new-cause", 3),
        (hazard("false"), hazard("active(f) && active(g)"), "--max-faults 1 --fail-on violation", 3),
        (hazard("active(f)"), hazard("active(f) || active(g)"), "--fail-on probability", 3),
        (row("marginal"), row("catastrophic"), "--fail-on criticality", 1),
        (row("catastrophic"), row("marginal"), "--fail-on criticality", 0),
    ] {
        assert_eq!(diff(&old, &new, options).0, status, "{new}\n{options}");
    }
}

#[test]
fn figures_are_for_the_mission_that_is_given() {
    let tree = |rate: &str| format!("tree T {{ top = a  event a rate {rate}/h }}");
    let (status, out) = diff(&tree("0.1"), &tree("0.2"), "--mission 5h --fail-on rise");
    assert!(status == 1 && out.contains("The probability of T: 0.393469 -> 0.632121"), "{out}");
}

#[test]
fn a_limit_is_never_the_same() {
    let spec = |next: &str| {
        format!(
            "input go(v: 0..99999) output o machine M {{ var x: 0..1 = 0 initial final state S {{ on go(v) {{ x = {next} }} }} }}"
        )
    };
    let (status, json) = report(&spec("choose(0..1)"), &spec("choose(0, 1)"));
    assert_eq!((status, &json["equivalent"], &json["complete"]), (0, &json!(true), &json!(true)));
    // Only the interpreter can follow so many choices, and it cannot try so many values.
    let many = |choice| spec(&format!("count(i in 0..299: {choice} == 1) % 2"));
    let (status, out) = diff(&many("choose(0..0)"), &many("choose(0, 0)"), "--format json --max-time 1");
    let json: Value = serde_json::from_str(&out).unwrap();
    assert_eq!((status, &json["equivalent"], &json["complete"]), (3, &Value::Null, &json!(false)));
}

#[test]
fn names_stay_text_in_markdown() {
    let spec = |reply: &str| {
        format!("input `a|</script>`  output `*b*`  machine M {{ initial final state S {{ on `a|</script>` {{ {reply} }} }} }}
                 invariant `@all` = !sent(`*b*`)")
    };
    let (_, text) = diff(&spec(""), &spec("send `*b*`"), "--format markdown");
    assert!(text.contains("| 1 | `a\\|</script>` | - | `*b*` |"), "{text}");
    assert!(
        text.contains("- `invariant:@all`: **holds** -\\> **violated**; \\`!sent(\\`\\*b\\*\\`)\\`"),
        "{text}"
    );
}

#[test]
fn a_revision_has_its_own_imports() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let run =
        |program: &str, args: &str| Command::new(program).current_dir(&folder).args(args.split(' ')).output();
    fs::create_dir(folder.path().join("specs")).unwrap();
    write(
        "specs/main.weave",
        "import \"../limit.weave\" output o(n: 0..9) machine M { initial final state S { entry { send o(N) } } }",
    );
    write("limit.weave", "const N = 1");
    for args in ["init", "add .", "-c user.name=test -c user.email=test@example.org commit -m first"] {
        let Ok(output) = run("git", args) else { return skip("git") };
        assert!(output.status.success(), "{output:?}");
    }
    let diff = |revision: &str| {
        run(env!("CARGO_BIN_EXE_faultweave"), &format!("diff --git {revision} specs/main.weave")).unwrap()
    };
    assert_eq!(diff("HEAD").status.code(), Some(0));
    write("limit.weave", "const N = 2");
    let text = String::from_utf8(diff("HEAD").stdout).unwrap();
    assert!(
        text.contains("start  o(1)  o(2)") && text.contains("changed const N (limit.weave:1:1)"),
        "{text}"
    );
    write("faultweave.toml", "[[spec]]\nfile = 'specs/main.weave'\nset = { N = 1 }");
    assert_eq!(diff("HEAD").status.code(), Some(0));
    write("faultweave.toml", "[[spec]]\nfile = 'specs/main.weave'\nset = { N = 3 }");
    assert!(String::from_utf8(diff("HEAD").stdout).unwrap().contains("start  o(1)  o(3)"));
    assert_eq!(diff("nowhere").status.code(), Some(2));
}
