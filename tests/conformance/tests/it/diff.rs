//! "Same behaviour" against plain enumeration of both sides.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ops::ControlFlow;

use faultweave_conformance::{compile, generated};
use faultweave_diff::{Behaviour, Verdict};
use faultweave_model::interp::{Config, Interpreter, Move};
use faultweave_model::ir::*;
use faultweave_model::suite::{Action, Response};
use faultweave_search::Limits;
use faultweave_testgen::mutants::mutants;

/// Every step that settles from `config`, as a tester sees it, with where it leads.
fn steps(interp: &Interpreter<'_>, config: &Config, is_start: bool) -> BTreeMap<String, Config> {
    let (model, mut all) = (interp.model, BTreeMap::new());
    for action in if is_start { vec![Move::Start] } else { model.moves().collect() } {
        let _ = interp.each_outcome::<()>(config, &action, |outcome, _| {
            let seen = format!("{:?} {:?}", Action::of(model, &action), Response::of(model, &outcome.record));
            all.extend(outcome.end.ok().map(|end| (seen, end)));
            ControlFlow::Continue(())
        });
    }
    all
}

/// The length of a shortest differing run, if there is one. Nothing if there are too many pairs to tell.
fn enumerate(models: [&Model; 2]) -> Option<Option<usize>> {
    let interps = models.map(Interpreter::new);
    let (mut pending, mut seen) =
        (VecDeque::from([(interps.each_ref().map(Interpreter::blank), 1)]), HashSet::new());
    while let Some((pair, length)) = pending.pop_front() {
        let [old, new] = [0, 1].map(|side| steps(&interps[side], &pair[side], length == 1));
        if !old.keys().eq(new.keys()) {
            return Some(Some(length));
        }
        let next = old.into_values().zip(new.into_values()).map(<[Config; 2]>::from);
        pending.extend(next.filter(|pair| seen.insert(pair.clone())).map(|pair| (pair, length + 1)));
        if seen.len() > 600 {
            return None;
        }
    }
    Some(None)
}

/// A mutant with the observers and the `while` conditions of its spec.
fn as_spec(mutant: Model, spec: &Model) -> Model {
    let Model { machines, states, vars, timers, transitions, signals, functions, mut faults, .. } = mutant;
    faults.iter_mut().zip(&spec.faults).for_each(|(fault, own)| fault.possible.clone_from(&own.possible));
    Model { machines, states, vars, timers, transitions, signals, functions, faults, ..spec.clone() }
}

/// Changes that no mutant makes: to what is possible, and to what observes.
fn other_changes(model: &Model) -> Vec<Model> {
    let conditions = (0..model.clone().conditions_mut().count()).map(|at| {
        let mut changed = model.clone();
        changed.conditions_mut().skip(at).take(1).for_each(|it| *it = it.clone().negated());
        changed
    });
    let effects =
        model.faults.iter_enumerated().filter(|(_, fault)| !fault.effects.is_empty()).map(|(id, _)| {
            let mut changed = model.clone();
            changed.faults[id].effects.pop();
            changed
        });
    conditions.chain(effects).collect()
}

#[test]
fn on_generated_specs_and_their_mutants() {
    let (mut same, mut different) = (0, 0);
    for (text, mut model) in generated(10) {
        // The enumeration knows nothing of mitigations.
        model.failures.iter_mut().for_each(|failure| failure.mitigation = None);
        let all = mutants(&model);
        let some = all.iter().step_by(all.len() / 12 + 1).map(|mutant| as_spec(mutant.model(&model), &model));
        for (number, changed) in some.chain(other_changes(&model)).enumerate() {
            let sides = if number % 2 == 0 { [&model, &changed] } else { [&changed, &model] };
            let Some(shortest) = enumerate(sides) else { continue };
            match (Behaviour::compare(sides, None, &Limits::default()).verdict, shortest) {
                (Verdict::Same, None) => same += 1,
                (Verdict::Differs(Some(found)), Some(length)) if found.length >= length => {
                    let replays = sides.map(|side| found.run.replay(&Interpreter::new(side)).is_ok());
                    assert!(replays[found.side.index()] && !replays[found.side.other().index()], "{text}");
                    assert!(found.length == length || !model.faults.is_empty(), "change {number}\n{text}");
                    different += 1;
                }
                answers => panic!("change {number}: {answers:?}\n{text}"),
            }
        }
    }
    assert!(same >= 15 && different >= 15, "{same} the same, {different} different");
}

fn verdict(old: &str, new: &str) -> Verdict {
    Behaviour::compare([&compile(old), &compile(new)], None, &Limits::default()).verdict
}

#[test]
fn what_is_no_part_of_a_run_makes_no_difference() {
    let plain = "enum E { A, B }  input set(v: 0..65535)  output show(e: E)
        machine M { initial final state S { on set(v) { send show(v > 40000 ? E.A : E.B) } } }
        fault f transient { drop set if v == 7 }  fault g permanent { freeze M }";
    let refactored = "enum F { A, B }  input set(n: 0..65535)  output show(f: F)  message high(is_so: bool)
        fault g permanent { freeze Back }  fault f transient { drop set if n + 1 == 8 }
        machine Back { initial final state T { on high(so) if so { send show(F.A) }  on high { send show(F.B) } } }
        machine Front { initial final state T { on set(n) { send high(!(n <= 40000)) } } }
        tree Trouble { top = outside  event outside external }";
    assert_eq!(verdict(plain, refactored), Verdict::Same);
    assert!(matches!(verdict(plain, &refactored.replace("40000", "40001")), Verdict::Differs(Some(_))));
    let narrow = plain.replace("65535", "9").replace("40000", "4");
    assert_eq!(verdict(&narrow, &narrow.replace("{ A, B }", "{ B, A }")), Verdict::Same);
}

#[test]
fn each_change_of_interface_or_of_what_is_possible_has_a_run() {
    let old = "tick 1s  input go(n: 0..3) while n != 2  output beep  channel c(1)  message m via c
        machine M { var busy: bool = false
          initial final state S { on go if !busy { busy = true  send m }  on m { send beep }  every 2s { } } }
        fault f transient while M.busy  invariant I = true
        failures T { failure F { fault: f  mitigation: X } }
        mitigation X then stop { initial state A { after 1s -> B { send beep } } final state B }";
    for (from, to) in [
        ("n != 2", "n != 2 || M.busy"),
        ("0..3", "0..4"),
        ("tick 1s", "tick 500ms"),
        ("transient", "permanent"),
        ("while M.busy", ""),
        ("output beep", "output beep  input idle"),
        ("output beep", "output beep  fault g permanent"),
        ("c(1)  message m via c", "d(1)  message m via d"),
        ("I = true", "I = 1 / (M.busy ? 0 : 1) == 1"),
        ("after 1s", "after 2s"),
    ] {
        let new = old.replace(from, to);
        for (a, b) in [(old, &*new), (&new, old)] {
            assert!(matches!(verdict(a, b), Verdict::Differs(Some(_))), "{to}: {:?}", verdict(a, b));
        }
    }
    for to in ["output beep  output mute", "output beep within 1s"] {
        assert_eq!(verdict(old, &old.replace("output beep", to)), Verdict::Differs(None));
    }
    let retry = |times: &str| old.replace("then stop", &format!("then retry {times}"));
    assert_eq!(verdict(&retry("1"), &retry("3")), Verdict::Differs(None));
}
