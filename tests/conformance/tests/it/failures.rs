//! Mitigation tests against known suites, and the criteria and their returns against published figures.

use std::collections::BTreeSet;

use faultweave_conformance::{Case, compile, generated};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Action, Status, Suite, Test};
use faultweave_safety::fmeca::{Assumptions, Cost, Figures, Return, Standard, Tally};
use faultweave_search::Limits;
use faultweave_testgen::failures::{Criterion, FailureInjector, Selection};
use faultweave_testgen::{Options, generate};
use serde_json::json;

use crate::suites::assert_sound;

fn woven(model: &Model, pairs: Criterion) -> Suite {
    let criteria = vec![faultweave_testgen::Criterion::Failures];
    let suite = generate(model, &Options { criteria, pairs, ..Options::default() }, &Limits::default());
    assert_sound(model, &suite, "");
    suite
}

/// A test's steps in words, with a wait once for each tick.
fn told(model: &Model, test: &Test) -> String {
    let steps = test.run.steps.iter().flat_map(|step| {
        let (action, times) = step.action.resolve(model).unwrap();
        let outputs = String::from_iter(step.response.outputs.iter().map(|output| format!(" -> {output}")));
        vec![model.show_move(&action) + &outputs; times as usize]
    });
    Vec::from_iter(steps).join("; ")
}

#[test]
fn each_rule_gives_its_known_tests() {
    for Case { name, model, expected } in Case::all_in("mitigation") {
        let (known, limits): (Suite, _) = (serde_json::from_value(expected).unwrap(), Limits::default());
        assert_sound(&model, &known, &name);
        let mut injector = FailureInjector::with_tests(&model, &known, &Options::default(), &limits);
        let selection = injector.select(Criterion::C1);
        let suite = injector.suite(&selection);
        assert_sound(&model, &suite, &name);
        let at_the_position = |suite: &Suite| {
            let tests = suite.tests.iter().filter(|test| test.covers.contains(&known.goals[0].id));
            BTreeSet::from_iter(tests.map(|test| told(&model, test)))
        };
        assert_eq!(at_the_position(&suite), at_the_position(&known), "{name}");
    }
}

#[test]
fn generated_specs_get_mitigation_tests_that_replay() {
    let rules = ["resume", "stop", "internal", "retry 2", "rollback @", "rollforward @", "deferred @"];
    let mut tests = 0;
    for (number, (text, model)) in generated(28).enumerate() {
        let is_plain = |name: &String| name.chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it));
        let state = model.states.indices().map(|it| model.state_name(it)).rfind(is_plain);
        let fault = model.faults.iter().filter(|it| !it.external).map(|it| it.name.clone()).find(is_plain);
        let Some((state, fault)) = state.zip(fault) else { continue };
        let text = format!(
            "{text}\nfailures Rows {{ failure Own {{ fault: {fault} }} failure Met {{ fault: {fault}; mitigation: Cure }} }}
             mitigation Cure {} then {} {{ initial state Ill {{ after {}ms -> Well }} final state Well }}\n{}",
            ["", "alongside", ""][number % 3],
            rules[number % rules.len()].replace('@', &state),
            2 * model.tick_ms,
            if text.lines().any(|line| line.starts_with("tick ")) { "" } else { "tick 1s" },
        );
        tests += woven(&compile(&text), Criterion::C3).tests.len();
    }
    assert!(tests > 20, "{tests}");
}

#[test]
fn a_stored_test_that_departs_from_the_mitigation_is_refused() {
    let Case { model, expected, .. } = Case::named("mitigation/resume");
    let run = serde_json::from_value::<Suite>(expected).unwrap().tests.remove(1).run;
    let plain = Interpreter::new(&model);
    assert!(run.replay(&plain).is_err());
    for left_out in 0..run.steps.len() - 1 {
        let mut changed = run.clone();
        changed.steps.remove(left_out);
        assert!(changed.replay(&plain.for_test(Some("F1")).unwrap()).is_err(), "{left_out}");
    }
}

/// What C1 to C4 select where `tests` lists the states at each position, and `rows` the states of each failure.
fn fixture(tests: &str, rows: [&[u32]; 4], last_has_two_paths: bool) -> [Selection; 4] {
    let states: BTreeSet<u32> = tests.split([' ', '|']).filter_map(|state| state.parse().ok()).collect();
    let each = |text: &dyn Fn(u32) -> String| String::from_iter(states.iter().map(|&state| text(state)));
    let table = (1..).zip(rows).map(|(n, states)| {
        let applies = Vec::from_iter(states.iter().map(|state| format!("M.s{state}"))).join(", ");
        let mitigation = if n == 4 && last_has_two_paths { "Two" } else { "One" };
        format!("failure f{n} {{ fault: broken; applies: {applies}; mitigation: {mitigation} }}\n")
    });
    let model = compile(&format!(
        "input go(to: 1..14)  fault broken permanent  failures T {{ {} }}  mitigation One then resume
         mitigation Two then resume {{ initial state A {{ on go(n) if n == 1 -> B  on go -> B }} final state B }}
         machine M {{ var next: 0..14 = 0  initial state Start {{ entry {{ next = choose(1..14) }} }}
           on go(to) {{ next = to }}  {} }}",
        String::from_iter(table),
        each(&|state| format!("state s{state}  when next == {state} -> s{state} {{ next = 0 }}\n")),
    ));
    let tests = (1..).zip(tests.split('|')).map(|(number, test)| {
        let states: Vec<u32> = test.split_whitespace().map(|state| state.parse().unwrap()).collect();
        let steps =
            Vec::from_iter(states[1..].iter().map(|to| json!({"input": "go", "args": [to], "outputs": []})));
        json!({"id": format!("t{number}"), "start": {"choices": [states[0]], "outputs": []}, "steps": steps})
    });
    let suite = serde_json::from_value(json!({"format": 1, "tick_ms": 1000, "tests": Vec::from_iter(tests)}))
        .unwrap();
    let limits = Limits::default();
    let mut injector = FailureInjector::with_tests(&model, &suite, &Options::default(), &limits);
    Criterion::ALL.map(|criterion| injector.select(criterion))
}

fn tally(selection: &Selection) -> Tally {
    let pairs =
        (0..4).map(|failure: usize| selection.chosen.iter().filter(|it| it.pair.0 == failure).count());
    Tally { pairs: pairs.collect(), tests: selection.chosen.iter().map(|it| it.tests.len()).sum() }
}

fn tests_used(selection: &Selection) -> usize {
    BTreeSet::from_iter(selection.chosen.iter().map(|it| it.pair.1.test)).len()
}

#[test]
fn the_small_example_has_its_published_pairs() {
    let all = &[1, 2, 3, 4][..];
    let selections = fixture("1 2 3 4 | 1 2 1 3 1 4 | 2 4 3 2 3 4", [all, &[1, 4], &[1, 2, 3], all], false);
    assert_eq!(selections.each_ref().map(|it| it.chosen.len()), [52, 13, 13, 4]);
    assert_eq!(selections.each_ref().map(tests_used), [3, 1, 3, 3]);
}

#[test]
fn the_railroad_has_its_published_pairs_costs_and_returns() {
    let tests = "1 1 2 2 3 3 4 4 1 | 5 6 7 7 8 5 | 9 10 11 12 9 | 13 14 13 | 1 2 5 | 1 2 3 4 7 8 5 | 1 2 3 7 8 5 \
                 | 5 6 9 | 5 6 14 13 | 5 6 7 8 11 12 9 | 5 6 7 8 13";
    let all = Vec::from_iter(1..=14);
    let selections = fixture(tests, [&all, &[5, 6, 7, 8, 13, 14], &all[8..12], &all[4..]], true);
    let tallies = selections.each_ref().map(tally);
    assert_eq!(selections.each_ref().map(|it| it.chosen.len()), [138, 34, 34, 14]);
    assert_eq!(tallies.each_ref().map(|it| it.tests), [178, 44, 44, 15]);
    assert_eq!(selections.each_ref().map(tests_used), [11, 4, 11, 11]);
    assert_eq!(
        [0, 1, 2].map(|at| tallies[at].pairs.raw.clone()),
        [[58, 31, 9, 40], [14, 6, 4, 10], [14, 6, 4, 10]]
    );

    let model = Case::named("railroad").model;
    let figures = model.failures.iter().map(|it| Figures::of(&model, it, Standard::D)).collect();
    let assumptions = Assumptions { standard: Standard::D, test_hours: 1.0, hourly_rate: 100.0 };
    let [c1, c2, c3, _] = tallies.each_ref().map(|it| Return::of(it, &tallies[0], &figures, &assumptions));
    let cost = |cost: Option<Cost>| cost.map(|it| format!("{:.2} {:.2}", it.min, it.max)).unwrap();
    let roi = |gain: Return| gain.roi.map(|(min, max)| format!("{min:.4} {max:.4}")).unwrap();
    assert_eq!(
        Vec::from_iter(figures.iter().map(|it| format!("{:.5} {}", it.criticality.unwrap(), cost(it.cost)))),
        [
            "0.00876 8760.00 87600.00",
            "0.17520 1752.00 35040.00",
            "0.03504 7008.00 35040.00",
            "0.00438 4380.00 43800.00"
        ]
    );
    assert_eq!(cost(c1.avoided), "21900.00 201480.00");
    assert_eq!((c2.testing, c2.saved), (4400.0, 13400.0));
    assert_eq!([cost(c2.missed), cost(c2.avoided)], ["15236.75 147029.90", "6663.25 54450.10"]);
    assert_eq!([roi(c1), roi(c2), roi(c3)], ["0.2303 10.3191", "-0.5519 0.0217", "-0.5519 0.0217"]);
}

#[test]
fn the_railroad_spec_has_its_goals_under_each_criterion() {
    let model = Case::named("railroad").model;
    let [c1, others @ ..] = Criterion::ALL.map(|criterion| woven(&model, criterion));
    assert_eq!(c1.goals.len() * 5, c1.tests.len() * 4);
    assert_eq!(others.each_ref().map(|suite| suite.goals.len()), [34, 34, 14]);
    assert!(others.iter().flat_map(|suite| &suite.goals).all(|goal| goal.status == Status::Covered));
}

#[test]
fn applies_is_derived_from_what_the_fault_touches() {
    let suite = woven(&Case::named("launch").model, Criterion::C2);
    let of_f1 = suite.goals.iter().map(|goal| &*goal.id).filter(|id| id.starts_with("failure:F1@"));
    assert_eq!(Vec::from_iter(of_f1), ["failure:F1@Setup.NetworkConnection"]);
}

#[test]
fn an_entry_that_no_test_serves_gets_a_run_or_a_reason() {
    let model = compile(
        "input go  input up
         machine M { var n: 0..9 clamp = 0
           initial state A { on go -> Quick  on up { n += 1 }  when n > 9 -> Never }
           state Quick { when true -> B }  state B  state Never }
         fault any permanent  fault late permanent while M.n == 7  fault never permanent while M.n > 9
         mitigation Back then rollback M.B
         mitigation Stuck then stop { initial state S { when M is A -> T } final state T }
         failures T {
           failure F1 { fault: any; applies: M.Never, M.Quick }
           failure F2 { fault: never; applies: M.A }
           failure F3 { fault: any; applies: M.A; mitigation: Back }
           failure F4 { fault: any; applies: M.B; mitigation: Stuck }
           failure F5 { fault: late; applies: M.B }
         }",
    );
    let goals = woven(&model, Criterion::C2).goals;
    let reasons = goals.iter().map(|goal| goal.reason.as_ref().map_or(&*goal.id, |it| it.as_str()));
    assert_eq!(
        Vec::from_iter(reasons),
        ["failure:F5@M.B", "unreached", "passing", "not-injectable", "no-target", "no-path"]
    );
}

const VALVE: &str = "tick 1s  input open  input close  output shut  output alarm  output beat
    actuator machine Valve {
      initial state Closed { on open -> Open }
      state Open { closing: on close -> Closed { send shut } } }
    fault stuck permanent { block Valve.closing }";

#[test]
fn a_latent_fault_keeps_its_effects_until_it_is_detected() {
    let model = compile(&format!(
        "{VALVE}  mitigation Warn then stop {{ initial final state S {{ entry {{ send alarm }} }} }}
         failures T {{ failure F {{ fault: stuck; applies: Valve.Closed; detected: sent(close) && Valve is Open; mitigation: Warn }} }}"
    ));
    let tests = woven(&model, Criterion::C1).tests;
    assert_eq!(
        Vec::from_iter(tests.iter().map(|test| told(&model, test))),
        ["inject stuck; open; close -> alarm"]
    );
}

#[test]
fn a_paused_clock_is_avoided_or_reported_unless_the_mitigation_runs_alongside() {
    let test = |applies: &str, alongside: &str| {
        let model = compile(&format!(
            "{VALVE}  machine Heart {{ initial state Fast {{ after 1s -> Slow {{ send beat }} }}  state Slow }}
             mitigation Wait {alongside} then stop {{ initial state S {{ after 2s -> T {{ send alarm }} }} final state T }}
             failures T {{ failure F {{ fault: stuck; applies: {applies}; mitigation: Wait }} }}"
        ));
        let suite = woven(&model, Criterion::C2);
        let steps = told(&model, &suite.tests[0]);
        (steps[steps.find("inject").unwrap()..].to_owned(), suite.warnings.concat().contains("alongside"))
    };
    assert_eq!(test("Heart.Fast", ""), ("inject stuck; wait 1s; wait 1s -> alarm".into(), true));
    assert_eq!(
        test("Heart.Fast", "alongside"),
        ("inject stuck; wait 1s -> beat; wait 1s -> alarm".into(), false)
    );
    assert!(!test("Valve.Closed", "").1);
}

#[test]
fn paths_cope_with_wide_arguments_and_long_waits_and_are_unknown_at_the_bound() {
    let suite = |guard: &str| {
        let model = compile(&format!(
            "{VALVE}  input code(n: 0..4_000_000_000)
             mitigation Unlock then stop {{
               initial state S {{ on code(n) if {guard} -> W }}  state W {{ after 20h -> T {{ send alarm }} }}  final state T }}
             failures T {{ failure F {{ fault: stuck; applies: Valve.Open; mitigation: Unlock }} }}"
        ));
        woven(&model, Criterion::C2)
    };
    let steps = suite("n == 123_456_789").tests.remove(0).run.steps;
    assert_eq!(steps[steps.len() - 2].action, Action::Wait { wait_ms: 71_999_000 });
    assert_eq!(suite("n % 1_000_003 == 77 && n > 2_000_000").goals[0].status, Status::Unknown);
}
