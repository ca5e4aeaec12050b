//! Generated suites: they replay, cover what they say, and say why they do not cover the rest.

use faultweave_conformance::{Case, Oracle, compile, generated};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Action, Status, Suite};
use faultweave_search::{Limits, Target};
use faultweave_testgen::{Criterion, Options, generate};

fn suite(model: &Model, criteria: &[Criterion]) -> Suite {
    generate(model, &Options { criteria: criteria.to_vec(), ..Options::default() }, &Limits::default())
}

/// Each test replays from its JSON and reaches the transitions and hazards that it lists, and each covered goal is listed.
pub fn assert_sound(model: &Model, suite: &Suite, context: &str) {
    let stored: Suite = serde_json::from_str(&serde_json::to_string(suite).unwrap()).unwrap();
    let interp = Interpreter::new(model);
    for test in &stored.tests {
        let interp = interp.for_test(test.failure.as_deref()).unwrap();
        let trace =
            test.run.replay(&interp).unwrap_or_else(|error| panic!("{}: {error}\n{context}", test.id)).trace;
        let mut claimed: Vec<_> = test
            .covers
            .iter()
            .filter(|id| id.starts_with("transition:") || id.starts_with("hazard:"))
            .cloned()
            .collect();
        for outcome in interp.replay(&trace) {
            let config = outcome.end.unwrap();
            let taken =
                outcome.record.taken.iter().map(|&id| format!("transition:{}", model.transitions[id].id));
            let hazards = model.all_hazards().filter(|&(_, node)| config.nodes[node].value);
            taken
                .chain(hazards.map(|(claim, _)| format!("hazard:{}", claim.name)))
                .for_each(|id| claimed.retain(|other| **other != id));
        }
        assert!(claimed.is_empty(), "{} does not reach {claimed:?}\n{context}", test.id);
    }
    for goal in &suite.goals {
        assert_eq!(
            suite.tests.iter().any(|test| test.covers.contains(&goal.id)),
            goal.status == Status::Covered,
            "{}\n{context}",
            goal.id
        );
        assert_eq!(goal.reason.is_none(), goal.status == Status::Covered);
    }
}

/// Whether `goal` is unknown because of a run-time error.
pub fn is_masked(goal: &faultweave_model::suite::Goal) -> bool {
    goal.reason.as_ref().is_some_and(|it| it.as_str().starts_with("a run-time error may hide"))
}

#[test]
fn generated_specs_get_suites_that_cover_all_that_can_be() {
    for (text, model) in generated(100) {
        let targets = model.transitions_by_id().into_values().map(Target::Took);
        let targets: Vec<_> =
            targets.chain(model.all_hazards().map(|(_, node)| Target::Node(node))).collect();
        let Some(oracle) = Oracle::new(&model, &targets, 60_000) else { continue };
        let suite = suite(&model, &[Criterion::Transitions, Criterion::Hazards]);
        assert_sound(&model, &suite, &text);
        let has_errors = oracle.shortest(!0, None, |step| step.to.is_none()).is_some();
        for (at, goal) in suite.goals.iter().enumerate() {
            let [without_faults, at_all] =
                [0, !0].map(|allowed| oracle.shortest(allowed, None, |step| step.meets[at]).is_some());
            let expected = match at_all {
                true => Status::Covered,
                false if has_errors && is_masked(goal) => Status::Unknown,
                false => Status::Infeasible,
            };
            assert_eq!(goal.status, expected, "{}\n{text}", goal.id);
            let mut steps = suite
                .tests
                .iter()
                .filter(|test| test.covers.contains(&goal.id))
                .flat_map(|test| &test.run.steps);
            assert_eq!(
                steps.any(|step| matches!(step.action, Action::Inject { .. })),
                at_all && !without_faults,
                "{}\n{text}",
                goal.id
            );
        }
    }
}

#[test]
fn one_test_covers_many_goals() {
    for (name, most_tests, most_steps) in
        [("gas_burner", 1, 16), ("railroad", 4, 22), ("seat_belt", 1, 40), ("launch", 15, 151)]
    {
        let suite = suite(&Case::named(name).model, &[Criterion::Transitions]);
        let steps: usize = suite.tests.iter().map(|test| test.run.steps.len()).sum();
        assert!(
            suite.tests.len() <= most_tests && steps <= most_steps,
            "{name}: {} tests, {steps} steps",
            suite.tests.len()
        );
    }
}

#[test]
fn an_infeasible_transition_is_explained_by_its_first_obstacle() {
    let model = compile(
        "tick 1s  input key(n: 0..2)  message ping
         machine M {
           var x: 0..1 = 1
           initial state A {
             on key(n) if n <= 1 { }
             shadowed: on key(n) if n == 1 { }
             guarded: on key(n) if n + x == 0 -> B
             unheard: on ping { }
             after 1s -> A
             late: after 2s { send ping }
           }
           state B { orphan: on key -> A }
         }",
    );
    let suite = suite(&model, &[Criterion::Transitions]);
    let reasons = [
        ("shadowed", "a transition before it is taken instead"),
        ("guarded", "its guard `n + x == 0` is false whenever `key` arrives while `M` is in `A`"),
        ("unheard", "it never happens that `ping` arrives"),
        ("late", "it never happens that `after 2s` falls due"),
        ("orphan", "`M` never enters `B`"),
    ];
    for (label, reason) in reasons {
        let goal = suite.goals.iter().find(|goal| *goal.id == format!("transition:M.{label}")).unwrap();
        assert!(
            goal.status == Status::Infeasible && goal.reason.as_ref().unwrap().as_str().contains(reason),
            "{goal:?}"
        );
    }
}

#[test]
fn the_default_suite_leaves_mitigated_faults_to_mitigation_tests() {
    let suite = suite(&Case::named("railroad").model, &[]);
    let mut steps = suite.tests.iter().filter(|test| test.failure.is_none()).flat_map(|test| &test.run.steps);
    assert!(!steps.any(|step| matches!(step.action, Action::Inject { .. })));
    assert_eq!(
        suite.goals.iter().find(|goal| goal.id == "transition:light_fail#1").unwrap().status,
        Status::Excluded
    );
}

#[test]
fn each_cause_gets_a_test_with_just_its_faults() {
    let suite = suite(&Case::named("gas_burner").model, &[Criterion::Causes]);
    let ids = ["cause:Fire:Fire.short", "cause:Fire:gas_valve_stuck", "cause:Fire:false_flame+stray_spark"];
    assert_eq!(Vec::from_iter(suite.tests.iter().flat_map(|test| &test.covers).map(|id| &**id)), ids);
    for (test, id) in suite.tests.iter().zip(ids) {
        let injected = test.run.steps.iter().filter_map(|step| {
            if let Action::Inject { inject } = &step.action { Some(&inject[..]) } else { None }
        });
        assert_eq!(
            format!(
                "cause:Fire:{}",
                Vec::from_iter(std::collections::BTreeSet::from_iter(injected)).join("+")
            ),
            id
        );
    }
}
