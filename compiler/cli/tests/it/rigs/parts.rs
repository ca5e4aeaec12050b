//! `--sut` and `--faults`.

use std::collections::BTreeSet;

use faultweave_analysis::analyse_text;
use faultweave_model::interp::Interpreter;
use faultweave_model::part::Part;
use faultweave_search::Limits;
use faultweave_testgen::{Criterion, Options, generate};
use serde_json::{Value, json};

use super::{Folder, RAILROAD, goal, has, list, steps, texts};

fn suite(spec: &str, options: &str) -> Value {
    Folder::with(&[("a.weave", spec)])
        .faultweave(&format!("tests a.weave --format json {options}"))
        .expect(0)
        .json()
}

fn names(suite: &Value, key: &str) -> String {
    let outputs = steps(suite).flat_map(|step| list(&step["outputs"]));
    let found = if key == "name" { texts(outputs, key) } else { texts(steps(suite), key) };
    Vec::from_iter(BTreeSet::from_iter(found)).join(" ")
}

#[test]
fn the_railroads_controller_has_the_trains_messages_as_inputs_and_its_commands_as_outputs() {
    let suite = suite(RAILROAD, "--sut Controller");
    assert_eq!(names(&suite, "input"), "approaching crossing leaving");
    assert_eq!(names(&suite, "name"), "light_off light_on lower_gate raise_gate");
    assert_eq!(goal(&suite, "transition:Controller.T11")["status"], "covered");
    for (id, reason) in
        [("transition:Gate.T13", "not under test"), ("failure:f3@Gate.Open", "`warning_light`")]
    {
        assert_eq!(goal(&suite, id)["status"], "excluded");
        assert!(goal(&suite, id)["reason"].as_str().unwrap().contains(reason), "{id}");
    }
}

#[test]
fn mitigations_are_tested_with_the_machines_whose_outputs_they_send() {
    let suite = suite(RAILROAD, "--sut Controller,Gate,Light --cover failures");
    assert_eq!(
        Vec::from_iter(BTreeSet::from_iter(texts(list(&suite["tests"]), "failure"))),
        ["f2", "f3", "f4"]
    );
    assert_eq!(names(&suite, "input"), "approaching crossing leaving standby");
    assert!(goal(&suite, "failure:f1@Train.Idle")["reason"].as_str().unwrap().contains("acts only outside"));
}

#[test]
fn a_controller_that_reads_its_plant_is_driven_through_set_steps() {
    let folder = Folder::pump();
    let suite = folder.faultweave("tests a.weave --sut Control --format json").expect(0).json();
    assert_eq!(
        [names(&suite, "set"), names(&suite, "input"), names(&suite, "inject")],
        ["Sump.level", "mute", "stop_lost"]
    );
    for test in list(&suite["tests"]) {
        let levels = Vec::from_iter(
            [0].into_iter().chain(list(&test["steps"]).iter().filter_map(|it| it["value"].as_i64())),
        );
        assert!(levels.windows(2).all(|it| [-1, 1, 2].contains(&(it[1] - it[0]))), "unrealistic: {levels:?}");
    }
    if has("python3") {
        folder.faultweave("run a.weave --sut Control -- python3 adapter.py").expect(0);
        folder.faultweave("run a.weave --sut Control -- python3 bug.py").expect(1);
    }
}

#[test]
fn every_criterion_gives_a_suite_that_the_right_controller_passes() {
    let all = Vec::from_iter(Criterion::ALL.iter().map(|it| it.describe().0)).join(",");
    if has("python3") {
        let command =
            format!("run a.weave --sut Control --faults none --cover {all} --uses 20 -- python3 adapter.py");
        Folder::pump().faultweave(&command).expect(0).says(" 0 failed");
    }
}

#[test]
fn states_and_signals_are_set_too_and_a_fault_outside_shows_through_them() {
    let spec = "input open output alarm
        sensor machine Door { signal seen: bool = Door is Open  initial final state Shut { on open -> Open } final state Open }
        machine Guard { initial final state Calm { blind: when Door is Open && !Door.seen -> Loud { send alarm } } final state Loud }
        fault dirty permanent { override Door.seen = false }";
    let suite = suite(spec, "--sut Guard --faults none --cover hazards,transitions");
    let (alarm, seen) = (
        json!([{"name": "alarm", "args": []}]),
        |value| json!({"set": "Door.seen", "value": value, "outputs": []}),
    );
    let mut blinded = seen(false);
    blinded["outputs"] = alarm;
    let opened = json!({"set": "Door", "value": "Open", "outputs": []});
    // The door is seen before it is said to be open, since the other order would raise the alarm too soon.
    assert_eq!(suite["tests"][0]["steps"], json!([seen(true), opened, blinded]));
    assert_eq!(goal(&suite, "transition:Guard.blind")["status"], "covered");
}

#[test]
fn a_message_on_a_channel_is_an_input_when_it_is_delivered_and_the_length_is_set() {
    let spec = "input go output got(behind: 0..2) channel line(2) message ping via line
        machine P { initial final state S { on go if len(line) < 2 { send ping } } }
        machine C { initial final state S { busy: on ping if len(line) == 1 { send got(len(line)) } } }";
    let suite = suite(spec, "--sut C --cover transitions");
    let last = steps(&suite).last().unwrap();
    assert_eq!(*last, json!({"input": "ping", "args": [], "outputs": [{"name": "got", "args": [1]}]}));
    assert_eq!(names(&suite, "set"), "P.len(line)");
}

#[test]
fn a_goal_that_needs_two_values_to_change_at_once_is_not_called_covered() {
    let spec = "input go output both output one
        machine P { var a: bool = false var b: bool = false initial final state S { on go { a = true; b = true } } }
        machine C { initial state W { both: when P.a && P.b -> D { send both } when P.a != P.b -> D { send one } } final state D }";
    let suite = suite(spec, "--sut C --cover transitions");
    assert_eq!(goal(&suite, "transition:C.both")["status"], "excluded");
}

#[test]
fn a_goal_that_needs_a_fault_which_the_rig_lacks_is_excluded() {
    let suite = suite(RAILROAD, "--faults light_fail --cover transitions,causes,failures");
    assert_eq!(names(&suite, "inject"), "light_fail");
    for id in
        ["transition:controller_deactivated#1", "cause:RoadExposed:gate_stuck_open", "failure:f3@Gate.Open"]
    {
        assert_eq!(goal(&suite, id)["status"], "excluded");
        assert!(goal(&suite, id)["reason"].as_str().unwrap().contains("the rig cannot inject"), "{id}");
    }
}

#[test]
fn a_plant_gets_a_hint_and_a_wrong_name_an_error() {
    let folder = Folder::pump();
    folder
        .faultweave("tests a.weave --cover states")
        .expect(0)
        .says("the plant `Sump` too; to test it without, add --sut Control");
    assert_eq!(folder.faultweave("tests a.weave --cover states --sut Sump,Control").expect(0).err, "");
    folder.faultweave("tests a.weave --sut Contrl").expect(2).says("did you mean `Control`?");
    folder.faultweave("tests a.weave --faults rust").expect(2).says("no fault `rust`");
}

#[test]
fn a_mutant_within_a_tolerance_is_not_called_killed() {
    let killed = |within: &str| {
        let spec = format!(
            "tick 1s input go output done{within}
             machine M {{ initial state A {{ on go -> B }} state B {{ after 3s -> C {{ send done }} }} final state C }}"
        );
        let report = Folder::with(&[("a.weave", &spec)]).faultweave("mutate a.weave --format json").json();
        let delays = list(&report["mutants"]).iter().filter(|it| it["kind"] == "wrong delay");
        let mut verdicts = texts(delays, "verdict");
        verdicts.sort_unstable();
        verdicts.join(" ")
    };
    assert_eq!([killed(""), killed(" within 2s")], ["killed killed", "excluded killed"]);
}

/// Each machine of each generated spec is cut out, alone and with all others but one.
#[test]
fn the_tests_of_a_part_replay_on_it_and_take_what_they_claim() {
    let (mut covered, mut lost) = (0, 0);
    // The spec of seed 6 has livelocks in most states, which take a search minutes to go through.
    for seed in (0..40).filter(|&seed| seed != 6) {
        let text = faultweave_generator::spec(seed, &faultweave_generator::Options::with_additions());
        let model = analyse_text(&text).model().unwrap();
        let all = Vec::from_iter(model.behaviour().map(|(id, _)| id));
        let others = |id| Vec::from_iter(all.iter().copied().filter(|&it| it != id));
        for machines in BTreeSet::from_iter(all.iter().flat_map(|&id| [vec![id], others(id)])) {
            let Some(part) = Part::cut(&model, &machines).filter(|_| !machines.is_empty()) else {
                continue;
            };
            let criteria = vec![Criterion::Transitions, Criterion::Failures];
            let options = Options { criteria, part: Some(part.clone()), ..Options::default() };
            let (suite, alone) =
                (generate(&model, &options, &Limits::default()), Interpreter::new(&part.alone));
            for test in &suite.tests {
                let records =
                    test.run.replay(&alone.for_test(test.failure.as_deref()).unwrap()).expect(&text).records;
                let taken = BTreeSet::from_iter(
                    records.iter().flat_map(|it| &it.taken).map(|&it| &part.alone.transitions[it].id[..]),
                );
                for transition in test.covers.iter().filter_map(|goal| goal.strip_prefix("transition:")) {
                    assert!(
                        taken.contains(transition),
                        "{transition} of {machines:?} in seed {seed}\n{text}"
                    );
                    covered += 1;
                }
            }
            let is_lost = |reason: &str| reason.contains("one at a time");
            lost += suite
                .goals
                .iter()
                .filter(|it| {
                    it.id.starts_with("transition:")
                        && it.reason.as_ref().map(|it| it.as_str()).is_some_and(is_lost)
                })
                .count();
        }
    }
    assert!(covered > 50 && lost * 20 < covered, "{covered} covered, {lost} lost");
}

#[test]
fn no_transition_that_a_test_takes_is_infeasible() {
    let spec = "tick 1s input i input j output o1 output o2 within 2s message m message k message back
        machine C {
          initial final state S0 { t2: on k -> S1 { send o1 } t3: when P.v == 1 -> S2 { send o2 } }
          final state S1 { t0: on i if P is Q1 -> S0 { send o1 } t5: on k -> S0 { send o1 } }
          final state S2 { t1: on m if P.v == 1 -> S1 { send back } t4: on i -> S0 { send o2 } t6: on i -> S2 { send o1 } } }
        plant machine P { var v: 0..2 = 0
          initial final state Q0 { on i -> Q1 { send m } on j -> Q1 { v = 1; v = (v + 1) % 3 } }
          final state Q1 { on j -> Q0 { v = (v + 1) % 3; send k } on i -> Q1 { send k } after 2s -> Q1 { v = (v + 1) % 3; send k } } }";
    assert_eq!(goal(&suite(spec, "--faults none"), "transition:C.t1")["status"], "infeasible");
    assert_eq!(goal(&suite(spec, "--sut C --faults none"), "transition:C.t1")["status"], "covered");
}
