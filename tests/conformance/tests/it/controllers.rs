//! Proofs and causes of specs at real size, whose answers are known.

use std::collections::BTreeSet;

use faultweave_conformance::{compile, load, specs};
use faultweave_model::Model;
use faultweave_safety::causes::{self, causes};
use faultweave_safety::verify::{CheckId, Options, Verdict, verify};
use faultweave_search::Limits;

fn model(name: &str, set: &[(&str, &str)]) -> Model {
    let set = Vec::from_iter(set.iter().map(|&(name, value)| (name.into(), value.into())));
    load(&specs().join(format!("../../bench/models/{name}.weave")), &set)
}

/// The verdict of each invariant.
fn verdicts(model: &Model, budget: Option<u64>) -> Vec<Verdict> {
    let checks = verify(model, &Options { budget, ..Options::default() }, &Limits::default()).checks;
    checks.into_iter().filter(|it| matches!(it.id, CheckId::Invariant(_))).map(|it| it.verdict).collect()
}

#[test]
fn a_pump_a_voter_and_a_protected_message_have_their_known_verdicts() {
    for (name, size) in [("infusion", "50"), ("triplex", "255"), ("e2e", "8")] {
        let verdicts = verdicts(&model(name, &[("N", size)]), None);
        let is_right = matches!(
            verdicts[..],
            [Verdict::Holds, Verdict::Holds, Verdict::Violated(_), Verdict::Violated(_)]
        );
        assert!(is_right, "{name}: {verdicts:?}");
    }
}

#[test]
fn an_unknown_check_says_how_deep_it_is_known_to_hold() {
    let model = compile(
        "input pay(a: 0..60000, b: 0..60000)
         machine M { var x: 0..60000 = 0  var y: 0..60000 = 0  var n: 0..9 clamp = 0
           initial final state S { on pay(a, b) { x = a; y = b; n += 1 } } }
         invariant Square = M.n < 9 || (M.x + M.y) * (M.x + M.y) == M.x * M.x + 2 * M.x * M.y + M.y * M.y",
    );
    let [Verdict::Unknown(unknown)] = &verdicts(&model, Some(20_000_000))[..] else {
        panic!("it is not unknown")
    };
    assert!(unknown.depth == 8 && unknown.to_string().contains("M.x (16 bits)"), "{unknown:?}");
}

#[test]
fn an_invariant_is_a_lemma_for_another_only_if_it_is_true() {
    let spec = |lemma: &str| {
        compile(&format!(
            "input put(v: 0..999)  input clear
             machine M {{ var sum: 0..1000000 = 0  var n: 0..1000 = 0
               initial final state S {{ on put(v) if n < 1000 {{ sum += v; n += 1 }}  on clear {{ sum = 0; n = 0 }} }} }}
             invariant Helper = {lemma}
             invariant Goal = M.n > 2 || M.sum < 1500"
        ))
    };
    assert!(matches!(
        verdicts(&spec("M.sum <= 700 * M.n"), None)[..],
        [Verdict::Violated(_), Verdict::Violated(_)]
    ));
    assert!(matches!(
        verdicts(&spec("M.sum <= 1024 * M.n"), None)[..],
        [Verdict::Holds, Verdict::Violated(_)]
    ));
}

#[test]
fn the_wheel_brakes_have_the_causes_that_brute_force_gives() {
    let model = model("wheel_brakes", &[]);
    let options = causes::Options { max_faults: Some(2), ..Default::default() };
    let report = causes(&model, &options, &Limits::default(), &mut |_, _| {});
    let mut found = BTreeSet::new();
    for hazard in &report.hazards {
        assert_eq!(report.complete_up_to(hazard), Some(2));
        let names =
            hazard.causes.found.iter().map(|cause| BTreeSet::from_iter(model.fault_names(&cause.faults)));
        found.extend(names.map(|names| (hazard.claim.name.as_str(), names)));
    }
    let known = include_str!("../../../../bench/models/wheel_brakes.order2.txt").lines();
    let known = known.map(|line| line.split([' ', ':', '+']).filter(|word| !word.is_empty()));
    assert_eq!(found, known.map(|mut words| (words.next().unwrap(), words.collect())).collect());
}
