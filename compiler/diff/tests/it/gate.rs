//! What `diff` lets through: the gate of the shipped workflow, the headline and the comment.

use faultweave::Status::{Finding, Limit, Ok};
use faultweave::diff::Options;
use serde_json::json;

use crate::{Judged, diff, diff_under};

const WORKFLOW: &str = include_str!("../../../../examples/pull_requests/review.yml");

/// The kinds of change that the workflow refuses.
fn refused() -> &'static str {
    WORKFLOW.split_whitespace().skip_while(|&word| word != "--fail-on").nth(1).unwrap()
}

/// The comparison as the workflow makes it.
fn gate(old: &str, new: &str) -> Judged {
    diff(old, new, refused())
}

/// A counter that stops at `most`, and `claims` about it.
fn counter(most: u32, claims: &str) -> String {
    format!(
        "tick 1s  input go  output o  fault jam permanent {{ drop go }}
         machine M {{
           var x: 0..3 clamp = 0
           initial state A {{ on go if x < {most} {{ x += 1; send o }}  on go {{ }} }}
         }}
         {claims}"
    )
}

#[test]
fn a_claim_that_is_broken_and_removed_fails() {
    let old = counter(2, "invariant I = M.x <= 2  hazard H tolerates 1 = M.x == 3");
    let text = gate(&old, &counter(3, "")).expect(Finding);
    text.says("This change: 2 claims removed, different behaviour.\n").says("start, go, go, go");
    let json = diff(&old, &counter(2, ""), "violation").expect(Finding).json();
    assert_eq!(json["claims"][0], json!({"id": "invariant:I", "change": "removed", "old_text": "holds"}));
}

#[test]
fn a_claim_whose_old_text_is_violated_is_weakened() {
    let row = |condition| format!("failures T {{ failure F {{ fault: jam  safe: {condition} within 1s }} }}");
    let cases = [
        ("invariant:I", "invariant I = M.x <= 2", "invariant I = M.x <= 3"),
        ("hazard:H", "hazard H tolerates 1 = M.x == 3", "hazard H tolerates 1 = M.x > 3"),
        ("hazard:T", "tree T { top = e  event e = M.x == 3 }", "tree T { top = e  event e = M.x > 3 }"),
        ("invariant:I", "const N = 2  invariant I = M.x <= N", "const N = 3  invariant I = M.x <= N"),
        (
            "invariant:I",
            "fn ok(): bool = M.x < 3  invariant I = ok()",
            "fn ok(): bool = M.x < 4  invariant I = ok()",
        ),
        (
            "invariant:I",
            "signal ok: bool = M.x < 3  invariant I = ok",
            "signal ok: bool = M.x < 4  invariant I = ok",
        ),
        ("property:P", "property P = always(M.x < 3)", "property P = always(M.x < 4)"),
        (
            "response:R",
            "response R = when sent(go) then M.x < 3 within 1s",
            "response R = when sent(go) then M.x < 4 within 1s",
        ),
        ("safe:F", &row("M.x < 3"), &row("M.x < 4")),
    ];
    for (id, old, new) in cases {
        let json = gate(&counter(2, old), &counter(3, new)).expect(Finding).json();
        let claim = &json["claims"][0];
        assert_eq!(
            [&claim["id"], &claim["change"], &claim["old_text"]],
            [id, "weakened", "violated"],
            "{old}"
        );
        diff(&counter(2, old), &counter(3, new), "violation")
            .expect(Finding)
            .says("This change: 1 claim weakened");
        // While the old text holds, the model has lost nothing.
        gate(&counter(2, old), &counter(2, new)).expect(Ok);
    }
    let scenario = |most| counter(most, &format!("scenario S = M.x == {most}"));
    gate(&scenario(3), &scenario(2)).expect(Finding).says("scenario:S: weakened");
}

#[test]
fn an_edit_of_a_hazard_cannot_hide_a_new_cause() {
    let old = counter(2, "hazard H = M.x == 3");
    let new = |hazard: &str| {
        counter(2, &format!("fault skip permanent {{ in M {{ on go {{ x = 3 }} }} }}  hazard H = {hazard}"))
    };
    gate(&old, &new("M.x > 3"))
        .expect(Finding)
        .says("weakened; on the new model its old text has a new cause: skip");
    gate(&old, &new("M.x >= 3"))
        .expect(Finding)
        .says("This change: 1 new single point of failure, different");
}

#[test]
fn a_claim_that_tolerates_less_is_weakened() {
    for claim in ["hazard C TOLERATES = M.x == 3", "invariant C TOLERATES = M.x < 3"] {
        let spec = |tolerates: &str| counter(2, &claim.replace("TOLERATES", tolerates));
        gate(&spec("tolerates 2"), &spec("tolerates 1"))
            .expect(Finding)
            .says("weakened, from tolerates 2 to 1");
        let dropped = gate(&spec("tolerates 1"), &spec("")).expect(Finding);
        dropped.says("This change: 1 claim weakened.\n").says("from tolerates 1 to 0");
        gate(&spec(""), &spec("tolerates 1")).expect(Ok);
    }
}

#[test]
fn an_old_claim_is_read_by_the_names_in_it() {
    let spec = |values: &str, next: &str, banned: &str| {
        format!(
            "input go  enum Mode {{ {values} }}
             machine M[k: Mode] {{ var mode: Mode = Mode.Off  initial final state S {{ on go {{ mode = Mode.{next} }} }} }}
             invariant I = all(k in Mode: M[k].mode != Mode.{banned})"
        )
    };
    let old = spec("Off, Slow, Fast", "Slow", "Fast");
    gate(&old, &spec("Fast, Idle, Slow, Off", "Slow", "Fast")).expect(Ok);
    gate(&old, &spec("Fast, Idle, Slow, Off", "Fast", "Idle")).expect(Finding).says("violates its old text");
    let lost = gate(&old, &spec("Off, Slow, Idle", "Slow", "Idle")).expect(Finding);
    lost.says("cannot be checked on the new model: the new spec has no `Mode.Fast`");

    let cells = |count: u32| {
        format!(
            "machine M {{ var on_: [bool; {count}] = [false; {count}]  initial final state S }}
             invariant I = all(k in 0..{count} - 1: !M.on_[k])"
        )
    };
    gate(&cells(2), &cells(3)).expect(Ok);
    gate(&cells(3), &cells(2)).expect(Finding).says("it can end in a run-time error");
}

#[test]
fn a_figure_that_rises_fails_and_a_new_one_does_not() {
    let tree = |data: &str| format!("tree T {{ top = and(a, b)  event a {data}  event b {data} }}");
    let (often, seldom) = (tree("rate 1e-4/h tested 730h"), tree("rate 1e-4/h tested 8700h"));
    let text = gate(&often, &seldom).expect(Finding).says("This change: 2 higher figures.\n");
    text.says("The probability of T: 0.00495604 -> 0.337617")
        .says("event a rate 1e-4/h tested 730h -> event a rate 1e-4/h tested 8700h");
    diff(&often, &seldom, "probability").expect(Finding);
    gate(&seldom, &often).expect(Ok).says("This change: 2 figures changed.\n");
    gate(&tree(""), &often).expect(Ok);
    gate(&often, &tree("")).expect(Limit);

    let hazard = |data: &str, other: &str| {
        format!("fault f permanent {data}  fault g permanent {other}  hazard H = active(f) || active(g)")
    };
    let tested = |hours: u32| hazard(&format!("rate 1e-5/h tested {hours}h"), "probability 0.1");
    diff_under(&tested(100), &tested(1000), refused(), &Options { mission: Some(5.0), ..Options::default() })
        .expect(Finding)
        .says("The upper bound from the causes of H");
    gate(&tested(100), &tested(1000))
        .expect(Finding)
        .says("The hours between the proof tests of f: 100 -> 1000");
    // One event without a figure leaves no upper bound, and must not hide the others.
    let likelier = gate(&hazard("probability 0.01", ""), &hazard("probability 0.1", "")).expect(Finding);
    likelier.says("The probability of the cause of H: f: 0.01 -> 0.1");
    let open = |chance: &str| format!("tree T {{ top = or(a, b)  event a probability {chance}  event b }}");
    gate(&open("0.01"), &open("0.1"))
        .expect(Finding)
        .says("The lower bound on the probability of T: 0.01 -> 0.1");
}

#[test]
fn without_outputs_the_headline_is_not_the_same_behaviour() {
    let spec = |law: &str| {
        format!(
            "input pedal(down: bool)  input skid(now: bool)
             machine Wheel {{
               var pressed: bool = false  var skidding: bool = false
               signal braking: bool = {law}
               initial final state Fitted {{ on pedal(down) {{ pressed = down }}  on skid(now) {{ skidding = now }} }}
             }}
             invariant OnlyWhenAsked = Wheel.braking => Wheel.pressed"
        )
    };
    let (old, new) = (spec("pressed && !skidding"), spec("pressed"));
    let text = diff(&old, &new, "any")
        .expect(Ok)
        .says("This change: 1 declaration edited, no outputs to compare.\n");
    text.says("signal braking: bool = pressed && !skidding -> signal braking: bool = pressed\n");
    assert_eq!(diff(&old, &new, "any").json()["has_outputs"], false);
}

#[test]
fn a_rename_is_told_as_one() {
    let spec = |[fault, hazard, tree, event, var]: [&str; 5], rate: &str| {
        format!(
            "input go  output o  fault {fault}[k: 0..2] permanent rate 1e-6/h  fault other permanent rate {rate}/h
             machine M {{ var {var}: bool = false  initial final state S {{ on go {{ {var} = true; send o }} }} }}
             hazard {hazard} tolerates 1 = M.{var} && active(other) && any(k in 0..2: active({fault}[k]))
             tree {tree} {{ top = and(a, {event})  event a = active({fault}[0])  event {event} external probability 0.1 }}"
        )
    };
    let old = spec(["stuck", "H", "T", "e", "v"], "1e-6");
    let renamed = spec(["stuck", "Overrun", "Loss", "storm", "running"], "1e-6");
    let text =
        diff(&old, &renamed, "any").expect(Ok).says("This change: 4 declarations renamed, same behaviour.\n");
    text.says("renamed hazard H to Overrun").says("renamed event T.e to Loss.storm");

    let names = ["seized", "Overrun", "T", "e", "v"];
    let text = gate(&old, &spec(names, "1e-6")).expect(Ok).says("renamed fault stuck to seized");
    let text = text.change.to_string();
    assert!(text.starts_with("This change: 2 declarations renamed, new names in the interface.\n"), "{text}");
    let json = diff(&old, &spec(names, "1e-6"), "interface").expect(Finding).json();
    assert_eq!(
        [&json["hazards"][0]["added"], &json["checks"], &json["claims"], &json["figures"]],
        [&json!([]); 4]
    );
    gate(&old, &spec(names, "1e-5")).expect(Finding).says("The upper bound from the causes of Overrun");
}

#[test]
fn a_comment_is_never_too_long() {
    let old = "tick 1s  input press  output beat(n: 0..3)
        machine K {
          var n: 0..3 wrap = 0
          initial state Idle { on press -> Heating }
          state Heating { stop: after 300s -> Idle  every 1s { n += 1; send beat(n) } }
        }
        tree Dry { top = held(600s, h)  event h = K is Heating }";
    let new = format!("{old} fault f[k: 0..4] permanent {{ block K.stop }}");
    let long_names = String::from_iter((0..40).map(|at| format!("const `{}{at}` = 1\n", "ü*".repeat(2000))));
    for new in [new.clone(), new + &long_names] {
        let text = diff(old, &new, "any").expect(Finding).change.markdown();
        for words in
            ["**5 new single points of failure**", "`f[4]`", "### Declarations", "shortened to fit a comment"]
        {
            assert!(text.contains(words), "{words}");
        }
        assert!(text.len() <= 65_000, "{}", text.len());
        assert_eq!([text.matches("<details>").count(), text.matches("</details>").count()], [5, 5]);
    }
}
