//! Mutants: their verdicts against plain enumeration, and their edits against the compiler.

use std::collections::HashSet;
use std::ops::ControlFlow;

use faultweave_conformance::{Case, compile, generated, load, specs};
use faultweave_model::Model;
use faultweave_model::interp::{Config, Interpreter, Menu, Move, Outcome, Stop, Trace};
use faultweave_model::ir::{Type, Value};
use faultweave_model::suite::{Status, Suite};
use faultweave_search::{
    Answer, Comparison, Ending, Equivalence, Follower, Leader, Limits, Method, Query, Scope, Script,
};
use faultweave_testgen::mutants::{Kind, Mutant, Verdict, assess, bugs, mutants};
use faultweave_testgen::{Criterion, Options, generate};

use crate::waits::random_run;

fn options(criteria: &[Criterion]) -> Options {
    Options { criteria: criteria.to_vec(), ..Options::default() }
}

fn measure(model: &Model, options: &Options) -> (Suite, Vec<(Mutant, Verdict)>) {
    let suite = generate(model, options, &Limits::default());
    let verdicts = assess(model, &suite, options, &Limits::default());
    (suite, verdicts)
}

/// Where the mutant is after following a step of the spec, unless that kills it.
fn follow(mutant: &Interpreter<'_>, config: &Config, action: &Move, spec: &Outcome) -> Option<Config> {
    let mut choices = spec.choices().into_iter();
    let mut pick = |_: &Type, menu: Menu<'_>| choices.next().filter(|it| menu.offers(it)).or(menu.get(0));
    let action = if let &Move::Poll(channel) = action { &Move::Deliver(channel) } else { action };
    let outcome = mutant.step(config, action, &mut pick);
    let outputs = |it: &Outcome| -> Vec<(_, Vec<Value>)> {
        it.record.outputs.iter().map(|output| (output.event, output.args.clone())).collect()
    };
    let agrees = outputs(&outcome) == outputs(spec);
    let end = if outcome.end == Err(Stop::Impossible) { Some(config.clone()) } else { outcome.end.ok() };
    end.filter(|_| agrees)
}

fn kills(spec: &Model, mutant: &Model, trace: &Trace) -> bool {
    let (spec, mutant) = (Interpreter::new(spec), Interpreter::new(mutant));
    let mut steps = spec.replay(trace).zip(trace.steps.iter());
    let alive = steps.try_fold(mutant.blank(), |config, (outcome, (action, _))| {
        assert!(outcome.end.is_ok(), "no test has a run-time error of the spec");
        follow(&mutant, &config, action, &outcome)
    });
    alive.is_none()
}

/// Whether one of the first `most` steps of a breadth-first search tells the two apart.
fn differ(spec: &Model, mutant: &Model, most: usize) -> bool {
    enumerate(spec, mutant, Equivalence::Outputs, most) == Some(true)
}

/// The same, or nothing if there are more steps.
fn enumerate(spec: &Model, mutant: &Model, equivalence: Equivalence, mut most: usize) -> Option<bool> {
    let queued = |it: &Config| {
        Vec::from_iter(
            it.channels.iter().map(|all| Vec::from_iter(all.iter().map(|it| (it.event, it.args.clone())))),
        )
    };
    let moves = Vec::from_iter(spec.moves());
    let (spec, mutant) = (Interpreter::new(spec), Interpreter::new(mutant));
    let (mut pairs, mut seen) = (vec![(spec.blank(), mutant.blank())], HashSet::new());
    for at in 0.. {
        let Some((ours, theirs)) = pairs.get(at).cloned() else { break };
        for action in if at == 0 { &[Move::Start][..] } else { &moves } {
            let end = spec.each_outcome(&ours, action, |outcome, _| {
                most = most.saturating_sub(1);
                if let Ok(next) = &outcome.end {
                    let is_alike =
                        |other: &Config| equivalence == Equivalence::Outputs || queued(other) == queued(next);
                    let Some(other) = follow(&mutant, &theirs, action, &outcome).filter(is_alike) else {
                        return ControlFlow::Break(Some(true));
                    };
                    pairs.extend(Some((next.clone(), other)).filter(|pair| seen.insert(pair.clone())));
                }
                if most == 0 { ControlFlow::Break(None) } else { ControlFlow::Continue(()) }
            });
            if let ControlFlow::Break(differs) = end {
                return differs;
            }
        }
    }
    Some(false)
}

#[test]
fn verdicts_agree_with_plain_enumeration() {
    let mut seen = [0; 3];
    for (text, model) in generated(8) {
        let options = Options { mutant_work: Some(1), ..options(&[Criterion::Transitions]) };
        let ((suite, verdicts), interp) = (measure(&model, &options), Interpreter::new(&model));
        for (mutant, verdict) in verdicts {
            let changed = mutant.model(&model);
            let (kind, is_right) = match &verdict {
                Verdict::Killed(id) => {
                    let test = suite.tests.iter().find(|test| test.id == *id).unwrap();
                    (0, kills(&model, &changed, &test.run.replay(&interp).unwrap().trace))
                }
                Verdict::Survived(trace) => (1, kills(&model, &changed, trace)),
                Verdict::Equivalent => {
                    (2, enumerate(&model, &changed, Equivalence::Queues, 2000) != Some(true))
                }
                Verdict::Excluded(_) | Verdict::Unknown(_) => continue,
            };
            assert!(is_right, "{mutant:?}\n{verdict:?}\n{text}");
            seen[kind] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count >= 20), "{seen:?}");
}

#[test]
fn the_goals_of_bugs_agree_with_plain_enumeration() {
    let mut seen = [0; 2];
    for (text, model) in generated(8) {
        let options = Options { mutant_work: Some(1), ..options(&[Criterion::Bugs]) };
        let (suite, interp) = (generate(&model, &options, &Limits::default()), Interpreter::new(&model));
        for bug in bugs(&model) {
            let (goal, changed) =
                (suite.goals.iter().find(|goal| goal.id == bug.id).unwrap(), bug.model(&model));
            let (kind, is_right) = match goal.status {
                Status::Covered => {
                    let test = suite.tests.iter().find(|test| test.covers.contains(&bug.id)).unwrap();
                    (0, kills(&model, &changed, &test.run.replay(&interp).unwrap().trace))
                }
                Status::Infeasible => {
                    (1, enumerate(&model, &changed, Equivalence::Queues, 2000) != Some(true))
                }
                Status::Excluded | Status::Unknown => continue,
            };
            assert!(is_right, "{goal:?}\n{text}");
            seen[kind] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count >= 20), "{seen:?}");
}

#[test]
fn each_engine_alone_agrees_with_plain_enumeration() {
    let limits = Limits::default();
    let specs = Vec::from_iter(generated(16));
    let mut counts = [[0; 2]; Method::ALL.len()];
    for (text, model) in &specs {
        let (spec, all) = (Interpreter::new(model), [mutants(model), bugs(model)].concat());
        let leaders = Method::ALL.map(|it| {
            Leader::new(&spec, Scope { engine: Some(it), ..Scope::all(model) }, Equivalence::Outputs, &limits)
        });
        for (mutant, equivalence) in all
            .iter()
            .step_by(all.len() / 12 + 1)
            .zip([Equivalence::Outputs, Equivalence::Queues].into_iter().cycle())
        {
            let changed = mutant.model(model);
            let Some(differs) = enumerate(model, &changed, equivalence, 30_000) else { continue };
            let (interp, difference) = (&Interpreter::new(&changed), Some(&mutant.difference(&spec)));
            let follower = Follower { leader: &spec, interp, equivalence, difference };
            for ((leader, counts), method) in leaders.iter().zip(&mut counts).zip(Method::ALL) {
                let found = match Comparison::new(leader, follower)
                    .departure(None, &Query { budget: Some(400_000), any_run: true, ..Query::default() })
                {
                    Answer::Reached(trace) => {
                        equivalence == Equivalence::Queues || kills(model, &changed, &trace)
                    }
                    Answer::Unreachable(_) => false,
                    Answer::Unknown(_) => continue,
                };
                assert_eq!(found, differs, "{method:?}, {equivalence:?}: {mutant:?}\n{text}");
                counts[usize::from(found)] += 1;
            }
        }
    }
    for ([proofs, runs], method) in counts.into_iter().zip(Method::ALL) {
        println!("{method:?}: {proofs} proofs, {runs} runs");
        let proves = !matches!(method, Method::Simulation | Method::Bmc | Method::SeededBmc);
        let finds = method != Method::Houdini;
        assert!((runs >= specs.len() / 2 || !finds) && (proofs >= specs.len() / 2 || !proves), "{method:?}");
    }
}

#[test]
fn a_mutant_that_makes_only_the_steps_where_it_differs_departs_in_the_same_step() {
    let (mut alike, mut departing) = (0, 0);
    for (text, model) in generated(40) {
        let spec = Interpreter::new(&model);
        let scripts = [1, 2, 3].map(|seed| Script::new(&spec, random_run(&spec, seed, 60)).unwrap());
        for mutant in [mutants(&model), bugs(&model)].concat() {
            let (changed, difference) = (mutant.model(&model), mutant.difference(&spec));
            let interp = &Interpreter::new(&changed);
            for script in &scripts {
                let [skipping, plain] = [Some(&difference), None].map(|difference| {
                    let follower =
                        Follower { leader: &spec, interp, equivalence: Equivalence::Outputs, difference };
                    script.play(&follower, &mut 0)
                });
                assert_eq!(skipping, plain, "{mutant:?}\n{text}");
                alike += usize::from(matches!(plain, Ending::Alike(_)));
                departing += usize::from(matches!(plain, Ending::Departs(_)));
            }
        }
    }
    assert!(alike >= 1000 && departing >= 1000, "{alike}, {departing}");
}

#[test]
fn every_mutant_of_a_blinker_with_a_long_timeout_is_decided() {
    let model = load(&specs().join("../../bench/models/blinker.weave"), &[]);
    let (_, verdicts) = measure(&model, &options(&[]));
    assert_eq!(verdicts.len(), 78);
    for (mutant, verdict) in verdicts {
        assert!(matches!(verdict, Verdict::Killed(_) | Verdict::Equivalent), "{mutant:?}: {verdict:?}");
    }
}

#[test]
fn a_mutant_that_changes_what_is_queued_is_not_equivalent() {
    let model = compile(
        "input arm input crash output fire channel bus(1) message ignite via bus
         machine Logic { var armed: bool = false
           initial state S { on arm { armed = true } on crash if armed -> Done { send ignite } } final state Done }
         machine Squib { initial final state S { on ignite { send fire } } }",
    );
    let (_, verdicts) = measure(&model, &options(&[Criterion::Mutants]));
    let mut queuing = 0;
    for (mutant, verdict) in verdicts {
        let differs = enumerate(&model, &mutant.model(&model), Equivalence::Queues, 10_000).unwrap();
        assert_eq!(verdict == Verdict::Equivalent, !differs, "{mutant:?}");
        queuing += usize::from(differs && !differ(&model, &mutant.model(&model), 10_000));
    }
    assert!(queuing > 0);
}

#[test]
fn a_mutant_behaves_as_its_edited_text_does() {
    let known = ["gas_burner", "seat_belt"]
        .map(|name| std::fs::read_to_string(specs().join(format!("{name}.weave"))).unwrap());
    let (mut compiled, mut all) = (0, 0);
    for text in known.into_iter().chain(generated(8).map(|(text, _)| text)) {
        let model = compile(&text);
        for mutant in mutants(&model).into_iter().step_by(11) {
            let (mut edited, mut edits) = (text.clone(), mutant.edits.clone());
            edits.sort_by_key(|edit| std::cmp::Reverse(edit.span));
            edits.iter().for_each(|edit| {
                edited.replace_range(edit.span.start as usize..edit.span.end as usize, &edit.text)
            });
            all += 1;
            // The compiler refuses some, such as a missing transition that a fault names.
            let Ok(written) = faultweave_analysis::compile_text(&edited) else { continue };
            assert!(!differ(&written, &mutant.model(&model), 300), "{mutant:?}\n{edited}");
            compiled += 1;
        }
    }
    assert!(compiled * 10 >= all * 9, "{compiled} of {all}");
}

#[test]
fn the_default_suite_leaves_no_mutant_alive() {
    for name in ["gas_burner", "railroad", "launch", "seat_belt"] {
        let model = Case::named(name).model;
        let (suite, interp) = (generate(&model, &options(&[]), &Limits::default()), Interpreter::new(&model));
        for mutant in [mutants(&model), bugs(&model)].concat() {
            let goal = suite.goals.iter().find(|goal| goal.id == mutant.id).unwrap();
            assert!(goal.status != Status::Unknown, "{name}: {goal:?}");
            if goal.status == Status::Covered {
                let test = suite.tests.iter().find(|test| test.covers.contains(&mutant.id)).unwrap();
                let trace = test.run.replay(&interp).unwrap().trace;
                assert!(
                    test.failure.is_none() && kills(&model, &mutant.model(&model), &trace),
                    "{name}: {mutant:?}"
                );
            }
        }
    }
}

#[test]
fn the_default_suite_catches_each_setting_of_the_breaker_off_by_one() {
    let path = specs().join("circuit_breaker.weave");
    let suite = generate(&load(&path, &[]), &options(&[]), &Limits::default());
    for (name, values) in [("FAIL_MAX", ["2", "4"]), ("SUCCESSES", ["1", "3"]), ("TIMEOUT", ["4s", "6s"])] {
        for value in values {
            let wrong = load(&path, &[(name.into(), value.into())]);
            let interp = Interpreter::new(&wrong);
            assert!(suite.tests.iter().any(|test| test.run.replay(&interp).is_err()), "{name}={value}");
        }
    }
}

#[test]
fn the_order_and_number_of_outputs_tell_a_mutant_apart() {
    let model = compile(
        "input set(n: 0..60000) input go output a output b
         machine M {
           var x: 0..60000 = 0
           initial state S { on set(n) { x = n } on go { if x > 41234 { send a; send b } else { send b; send a } } }
         }",
    );
    let (_, verdicts) = measure(&model, &options(&[Criterion::Mutants]));
    let guards = Vec::from_iter(verdicts.iter().filter(|(mutant, _)| mutant.kind == Kind::WrongGuard));
    assert!(
        guards.len() == 5 && guards.iter().all(|(_, verdict)| matches!(verdict, Verdict::Killed(_))),
        "{guards:?}"
    );
}

#[test]
fn what_only_a_mitigated_fault_shows_is_not_called_equivalent() {
    let model = compile(
        "input go output alarm
         signal broken: bool = false
         machine M { initial state S { on go if broken { send alarm } } }
         fault f permanent { override broken = true }
         failures T { failure F { fault: f mitigation: Halt } }
         mitigation Halt then stop",
    );
    let silent = |criteria| {
        let (_, verdicts) = measure(&model, &options(criteria));
        verdicts.into_iter().find(|(mutant, _)| mutant.kind == Kind::MissingOutput).unwrap().1
    };
    assert!(matches!(silent(&[]), Verdict::Excluded(reason) if reason.contains("`f`")));
    assert!(matches!(silent(&[Criterion::Mutants]), Verdict::Killed(_)));
}

#[test]
fn undecided_mutants_are_unknown() {
    let model = Case::named("steam_boiler").model;
    for criteria in [&[][..], &[Criterion::Mutants]] {
        let suite =
            generate(&model, &Options { mutant_work: Some(0), ..options(criteria) }, &Limits::default());
        let open =
            suite.goals.iter().filter(|goal| !matches!(goal.status, Status::Covered | Status::Infeasible));
        let open = Vec::from_iter(open);
        assert!(
            !open.is_empty()
                && open.iter().all(|goal| goal.id.kind().is_mutation() && goal.status == Status::Unknown)
        );
    }
}

#[test]
fn a_mutant_that_shows_only_once_a_whole_array_is_filled_is_killed() {
    let model = compile(
        "input cell(i: 0..39, mv: 0..4095)  input ask  output low
         machine M { var v: [0..4095; 40] = [3300; 40]
           initial state S { on cell(i, mv) { v[i] = mv }  on ask if all(i in 0..39: v[i] < 2000) { send low } } }",
    );
    let (_, verdicts) = measure(&model, &Options { mutant_work: Some(4), ..options(&[Criterion::Mutants]) });
    let silent = verdicts.iter().find(|(mutant, _)| mutant.kind == Kind::MissingOutput).unwrap();
    assert!(matches!(silent.1, Verdict::Killed(_)), "{silent:?}");
}

#[test]
fn lemmas_prove_a_mutant_equivalent_that_differs_only_where_nothing_shows() {
    let model = compile(
        "input set(v: 0..60000)  input ask  output high
         machine M { var x: 0..60000 = 500
           initial state S { on set(v) { x = v }  on ask if x > 40000 { send high } } }",
    );
    let (spec, limits) = (Interpreter::new(&model), Limits::default());
    let scope = Scope { engine: Some(Method::Houdini), ..Scope::all(&model) };
    let leader = Leader::new(&spec, scope, Equivalence::Outputs, &limits);
    let proved = mutants(&model).into_iter().filter(|mutant| {
        let changed = mutant.model(&model);
        let interp = &Interpreter::new(&changed);
        let follower =
            Follower { leader: &spec, interp, equivalence: Equivalence::Outputs, difference: None };
        Comparison::new(&leader, follower).departure(None, &Query::default()).is_unreachable()
    });
    assert_eq!(Vec::from_iter(proved.map(|it| it.edits[0].text.clone())), ["499", "501", " -> S", " -> S"]);
}

const TRIPS: &str = "tick 1s  input temp(v: 0..120)  input amps(v: 0..120)  output hot(n: 0..9)  output too_much(n: 0..9)
    component Trip(message i(v: 0..120), message o(n: 0..9), const LIMIT: int, const D: duration, const T: [0..9; 2]) {
      machine M {
        var n: 0..1 wrap = LIMIT / 100
        initial state Ok { on i(v) if v > LIMIT -> Tripped }
        state Tripped { after D -> Ok { send o(T[n]); n += 1 } }
      }
    }
    part t = Trip(i: temp, o: hot, LIMIT: 60, D: 1s, T: [0, 1])
    part c = Trip(i: amps, o: too_much, LIMIT: 100, D: 5s, T: [3, 4])";

#[test]
fn the_default_suite_shows_the_constants_of_each_part() {
    let model = compile(TRIPS);
    let suite = generate(&model, &Options::default(), &Limits::default());
    for (right, wrong) in [
        ("LIMIT: 60", "LIMIT: 59"),
        ("LIMIT: 60", "LIMIT: 61"),
        ("LIMIT: 100", "LIMIT: 101"),
        ("D: 5s", "D: 4s"),
        ("[3, 4]", "[3, 5]"),
        ("v > LIMIT", "v > (LIMIT == 100 ? 99 : LIMIT)"),
    ] {
        let code = compile(&TRIPS.replace(right, wrong));
        assert!(suite.tests.iter().any(|it| it.run.replay(&Interpreter::new(&code)).is_err()), "{wrong}");
    }
}

#[test]
fn a_mutant_of_a_component_is_its_edited_text() {
    let (model, mut compared) = (compile(TRIPS), 0);
    for mutant in mutants(&model) {
        let (mut text, mut edits) = (TRIPS.to_owned(), mutant.edits.clone());
        edits.sort_by_key(|it| std::cmp::Reverse(it.span.start));
        edits
            .iter()
            .for_each(|it| text.replace_range(it.span.start as usize..it.span.end as usize, &it.text));
        let (edited, changed) = (compile(&text), mutant.model(&model));
        assert!(!differ(&edited, &changed, 100_000), "{text}");
        compared += 1;
    }
    assert!(compared > 20);
}
