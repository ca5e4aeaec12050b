//! The circuits that are written for other tools: against the interpreter, and judged by ABC.

#![allow(clippy::disallowed_methods, reason = "these tests run another tool")]

use std::collections::HashMap;
use std::process::Command;

use faultweave_conformance::{compile, generated, load, specs};
use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, Menu, Move};
use faultweave_model::ir::{Type, Value};
use faultweave_safety::verify::{Options, Verdict, certificates, verify};
use faultweave_search::{Assertion, Limits, Target, aiger};

use crate::skip::skip;
use crate::waits::random_run;

/// A binary AIGER file, and the values of its variables.
struct Circuit {
    inputs: usize,
    next: Vec<usize>,
    outputs: Vec<usize>,
    ands: Vec<[usize; 2]>,
    /// The inputs of each bus, lowest bit first, and the number of each kind of move.
    buses: HashMap<String, Vec<usize>>,
    moves: HashMap<String, i64>,
    values: Vec<bool>,
}

impl Circuit {
    fn read(mut bytes: &[u8]) -> Circuit {
        let mut line = || {
            let line = bytes.split_off(..=bytes.iter().position(|&it| it == b'\n').unwrap()).unwrap();
            Vec::from_iter(
                str::from_utf8(line).unwrap().split_whitespace().filter_map(|it| it.parse::<usize>().ok()),
            )
        };
        let [variables, inputs, latches, outputs, ands] = line()[..] else { panic!("it has no header") };
        let [next, outputs] = [latches, outputs].map(|count| Vec::from_iter((0..count).map(|_| line()[0])));
        let mut delta = || {
            let own = bytes.split_off(..=bytes.iter().position(|&it| it < 0x80).unwrap()).unwrap();
            own.iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte & 0x7f))
        };
        let and = |variable| {
            let first = 2 * variable - delta();
            [first, first - delta()]
        };
        let ands = (variables + 1 - ands..=variables).map(and).collect();
        let (mut buses, mut moves) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for line in str::from_utf8(bytes).unwrap().lines() {
            if let Some((number, name)) = line.strip_prefix("move ").and_then(|it| it.split_once(": ")) {
                moves.insert(name.into(), number.parse().unwrap());
            } else if let Some((port, name)) = line.strip_prefix('i').and_then(|it| it.split_once(' ')) {
                buses.entry(name.split('[').next().unwrap().into()).or_default().push(port.parse().unwrap());
            }
        }
        Circuit { inputs, next, outputs, ands, buses, moves, values: vec![false; variables + 1] }
    }

    fn set(&mut self, is_bus: impl Fn(&str) -> bool, value: i64) {
        for ports in self.buses.iter().filter(|it| is_bus(it.0)).map(|it| it.1) {
            ports.iter().enumerate().for_each(|(bit, port)| self.values[1 + port] = value >> bit & 1 == 1);
        }
    }

    /// Its outputs in a frame, after which the latches move on.
    fn step(&mut self) -> Vec<bool> {
        let read = |values: &[bool], literal: usize| values[literal / 2] != (literal % 2 == 1);
        for (at, and) in self.ands.iter().enumerate() {
            self.values[1 + self.inputs + self.next.len() + at] =
                and.iter().all(|&it| read(&self.values, it));
        }
        let [next, outputs] =
            [&self.next, &self.outputs].map(|it| Vec::from_iter(it.iter().map(|&it| read(&self.values, it))));
        self.values[1 + self.inputs..][..next.len()].copy_from_slice(&next);
        outputs
    }
}

#[test]
fn the_exported_circuit_does_what_the_interpreter_does() {
    let (mut steps, mut hits) = (0, 0);
    for (text, model) in generated(60) {
        let took = model.transitions.indices().map(|id| Target::Took(vec![id]));
        let targets = took.chain(model.nodes.indices().map(Target::Node));
        let assertions =
            Vec::from_iter(targets.map(|target| Assertion { id: "it".into(), target, faults: u32::MAX }));
        let (Ok(file), interp) = (aiger(&model, &assertions, &Limits::default()), Interpreter::new(&model))
        else {
            continue;
        };
        for trace in [1, 2, 3].map(|seed| random_run(&interp, seed, 40)) {
            let (mut circuit, mut outcomes) = (Circuit::read(&file), interp.replay(&trace));
            let start = outcomes.next().filter(|it| it.choices().is_empty());
            let Some((start, Ok(mut config))) = start.map(|it| (it.clone(), it.end)) else { continue };
            // The file does not say which `choose` comes when, so a step may have only one.
            let later = trace.steps.iter().skip(1).zip(outcomes).take_while(|(step, _)| step.1.len() <= 1);
            for ((action, choices), outcome) in later.take(200) {
                let (name, arguments) = match action {
                    Move::Input(event, args) => {
                        (model.events[*event].name.clone(), args.iter().flat_map(Value::cells).collect())
                    }
                    _ => (model.show_move(action), Vec::new()),
                };
                circuit.set(|bus| bus == "move", circuit.moves[&name]);
                arguments
                    .iter()
                    .enumerate()
                    .for_each(|(nth, &it)| circuit.set(|bus| bus == format!("{name}.{nth}"), it));
                interp.step(&config, action, &mut |_: &Type, menu: Menu<'_>| {
                    circuit.set(|bus| bus.starts_with("choose."), menu.position(&choices[0])? as i64);
                    Some(choices[0].clone())
                });
                let expected = Vec::from_iter(
                    assertions.iter().map(|it| it.target.is_met(&outcome) || it.target.is_met(&start)),
                );
                assert_eq!(circuit.step(), expected, "{name}\n{text}");
                (steps, hits) = (steps + 1, hits + usize::from(!outcome.record.taken.is_empty()));
                config = outcome.end.unwrap();
            }
        }
    }
    assert!(steps > 2000 && hits > 500, "{steps}, {hits}");
}

/// Whether ABC accepts a certificate, by the manual's command; nothing if there is no ABC.
fn is_accepted(certificate: &[u8]) -> Option<bool> {
    let file = tempfile::Builder::new().suffix(".aig").tempfile().unwrap();
    std::fs::write(&file, certificate).unwrap();
    let script = format!("read {}; orpos; bmc3 -F 1; ind -F 2", file.path().display());
    let Ok(output) = Command::new("berkeley-abc").args(["-c", &script]).output() else {
        skip("berkeley-abc");
        return None;
    };
    let said = String::from_utf8_lossy(&output.stdout);
    Some(!said.contains("was asserted") && said.contains("Networks are equivalent"))
}

/// The certificates of the checks that hold, and how many of those have none.
fn certified(model: &Model) -> (Vec<(String, Vec<u8>)>, usize) {
    let checks = verify(model, &Options::default(), &Limits::default()).checks;
    let hold = Vec::from_iter(checks.into_iter().filter(|it| it.verdict == Verdict::Holds).map(|it| it.id));
    let all = Vec::from_iter(
        certificates(model, &hold, &Limits::default()).into_iter().filter_map(|(id, it)| Some((id, it?))),
    );
    let lacking = all.iter().filter(|it| it.1.is_err()).count();
    (all.into_iter().filter_map(|(id, it)| Some((id.to_string(), it.ok()?))).collect(), lacking)
}

#[test]
fn abc_accepts_the_certificates_of_the_examples() {
    let mut accepted = 0;
    for folder in std::fs::read_dir(specs().join("../../examples")).unwrap().map(|it| it.unwrap().path()) {
        let spec = folder.join(folder.file_name().unwrap()).with_extension("weave");
        let (all, lacking) = if spec.exists() { certified(&load(&spec, &[])) } else { Default::default() };
        assert_eq!(lacking, 0, "{spec:?}");
        for (id, certificate) in all {
            let Some(is_accepted) = is_accepted(&certificate) else { return };
            assert!(is_accepted, "{spec:?}: {id}");
            accepted += 1;
        }
    }
    assert!(accepted >= 20, "{accepted}");
}

#[test]
fn abc_accepts_the_certificates_of_generated_specs() {
    let mut accepted = 0;
    for (text, model) in generated(40) {
        for (id, certificate) in certified(&model).0 {
            let Some(is_accepted) = is_accepted(&certificate) else { return };
            assert!(is_accepted, "{id}\n{text}");
            accepted += 1;
        }
    }
    assert!(accepted >= 10, "{accepted}");
}

#[test]
fn abc_refuses_a_certificate_without_its_invariant() {
    let model = compile(
        "input go  machine M { var n: 0..98 wrap = 0  initial final state S { on go { n += 3 } } }  invariant Thirds = M.n != 50",
    );
    let (_, certificate) = certified(&model).0.remove(0);
    let Some(is_sound) = is_accepted(&certificate) else { return };
    // The second output is the last line of text before the gates.
    let before = 1 + Circuit::read(&certificate).next.len() + 1;
    let mut lines = Vec::from_iter(certificate.split_inclusive(|&it| it == b'\n'));
    lines[before] = b"0\n";
    assert!(is_sound && is_accepted(&lines.concat()) == Some(false));
}
