//! The specs in `tests/specs`, whose answers come from an independent interpreter or a publication.

use std::collections::BTreeSet;

use faultweave_conformance::Case;
use faultweave_model::interp::{Interpreter, Stop};
use faultweave_model::suite::{Goal, Run, Status, Test};
use faultweave_safety::causes::causes;
use faultweave_safety::verify::{Verdict, verify};
use faultweave_search::{Doubt, Limits, Unknown};
use faultweave_testgen::{Criterion, Options, generate};
use serde_json::{Value, from_value};

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn has_errors(expected: &Value) -> bool {
    items(&expected["checks"]).iter().any(|it| it["id"] == "errors" && it["verdict"] == "violated")
}

fn is_masked(unknown: &Unknown, expected: &Value) -> bool {
    matches!(unknown.doubt, Doubt::Masked(_)) && has_errors(expected)
}

fn listed_runs_replay(Case { name, model, expected }: &Case) {
    assert_eq!(expected["tick_ms"], model.tick_ms, "{name}");
    for test in items(&expected["tests"]) {
        let test: Test = from_value(test.clone()).unwrap();
        let replayed = test
            .run
            .replay(&Interpreter::new(model))
            .unwrap_or_else(|error| panic!("{name}, {}: {error}", test.id));
        let taken = replayed.records.iter().flat_map(|record| &record.taken);
        let taken: BTreeSet<_> =
            taken.map(|&id| format!("transition:{}", model.transitions[id].id)).collect();
        assert!(
            test.covers.is_empty() || taken == test.covers.into_iter().map(String::from).collect(),
            "{name}, {}: takes {taken:?}",
            test.id
        );
    }
}

fn goals_agree(Case { name, model, expected }: &Case) {
    let suite = generate(
        model,
        &Options { criteria: vec![Criterion::Transitions], ..Options::default() },
        &Limits::default(),
    );
    crate::suites::assert_sound(model, &suite, name);
    // The independent interpreter takes an error for the end of a run, and asks no further.
    let masked = suite.goals.iter().filter(|goal| crate::suites::is_masked(goal));
    assert!(masked.count() == 0 || has_errors(expected), "{name}");
    let settled = |goal: &Goal| if crate::suites::is_masked(goal) { Status::Infeasible } else { goal.status };
    for (field, status) in [("feasible", Status::Covered), ("infeasible", Status::Infeasible)] {
        let ours: BTreeSet<_> =
            suite.goals.iter().filter(|goal| settled(goal) == status).map(|goal| goal.id.clone()).collect();
        match &expected[field] {
            Value::Null => assert!(suite.goals.iter().all(|goal| goal.status != Status::Unknown), "{name}"),
            theirs => assert_eq!(ours, from_value(theirs.clone()).unwrap(), "{name}: {field}"),
        }
    }
}

fn verdicts_agree(Case { name, model, expected }: &Case) {
    let (report, interp) = (verify(model, &Default::default(), &Limits::default()), Interpreter::new(model));
    for theirs in items(&expected["checks"]) {
        let ours = report
            .checks
            .iter()
            .find(|check| theirs["id"] == check.id.to_string())
            .unwrap_or_else(|| panic!("{name}: no {theirs}"));
        assert_eq!(
            if ours.is_violated() { "violated" } else { "holds" },
            theirs["verdict"],
            "{name}: {}",
            ours.id
        );
    }
    for check in &report.checks {
        match &check.verdict {
            Verdict::Holds => {}
            Verdict::Unknown(why) if is_masked(why, expected) => {}
            Verdict::Violated(violation) => {
                let stop = violation
                    .trace
                    .as_ref()
                    .and_then(|trace| Run::record(&interp, trace).replay(&interp).err());
                let is_error = stop.map(|disagreement| matches!(disagreement.stop, Some(Stop::Error(_))));
                assert_eq!(
                    is_error,
                    (check.id.to_string() == "errors").then_some(true),
                    "{name}: the run of {}",
                    check.id
                );
            }
            other => panic!("{name}: {} is {other:?}", check.id),
        }
    }
}

fn causes_agree(Case { name, model, expected }: &Case) {
    let (report, interp) =
        (causes(model, &Default::default(), &Limits::default(), &mut |_, _| {}), Interpreter::new(model));
    for theirs in items(&expected["hazards"]) {
        let ours = report.hazards.iter().find(|hazard| hazard.claim.name == theirs["name"]).unwrap();
        let sets: BTreeSet<_> =
            ours.causes.found.iter().map(|cause| model.fault_names(&cause.faults).join("+")).collect();
        let known: Vec<BTreeSet<String>> = from_value(theirs["causes"].clone()).unwrap();
        assert_eq!(
            sets,
            known.into_iter().map(|set| Vec::from_iter(set).join("+")).collect(),
            "{name}: {}",
            ours.claim.name
        );
        assert!(ours.causes.unknown.as_ref().is_none_or(|why| is_masked(why, expected)), "{name}");

        let (_, node) = model.all_hazards().find(|(claim, _)| claim.name == ours.claim.name).unwrap();
        for cause in &ours.causes.found {
            assert_eq!(cause.trace.faults(), cause.faults, "{name}");
            assert!(interp.replay(&cause.trace).last().unwrap().end.unwrap().nodes[node].value, "{name}");
        }
    }
}

fn agrees(case: &Case) {
    listed_runs_replay(case);
    goals_agree(case);
    verdicts_agree(case);
    causes_agree(case);
}

#[test]
fn each_rule_of_the_semantics() {
    Case::all_in("semantics").iter().for_each(agrees);
}

#[test]
fn each_addition() {
    Case::all_in("additions").iter().for_each(agrees);
}

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            agrees(&Case::named(stringify!($name)));
        }
    )*};
}

cases!(gas_burner railroad launch seat_belt pressure_tank radio_crossing height_control steam_boiler);
