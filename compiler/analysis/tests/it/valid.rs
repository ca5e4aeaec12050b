//! Specs without mistakes give a model, and no diagnostics.

use std::path::Path;

use faultweave_analysis::{compile, compile_text};
use faultweave_diagnostics::render;
use faultweave_generator::{Options, spec};
use faultweave_model::ir::{EffectKind, Gate, Value};

use crate::{analyse_file, valid_specs};

#[test]
fn every_valid_spec_lowers_without_a_warning() {
    for path in valid_specs() {
        let analysis = analyse_file(&path);
        assert_eq!(render::short(analysis.diagnostics(), &analysis.sources()), "");
        analysis.model().unwrap();
    }
}

#[test]
fn generated_specs_lower_to_models_whose_ids_agree() {
    for seed in 0..300 {
        let text = spec(seed, &Options::with_additions());
        let model = compile_text(&text).unwrap_or_else(|errors| panic!("{text}\n{errors}"));
        for (id, machine) in model.machines.iter_enumerated() {
            assert!(machine.states.iter().all(|&it| model.states[it].machine == id), "{text}");
            assert!(machine.vars.iter().all(|&it| model.vars[it].machine == id), "{text}");
        }
        for transition in &model.transitions {
            let target = transition.target.map(|it| &model.states[it]);
            assert_eq!(
                target.map(|it| &*it.name),
                transition.target_span.map(|it| model.text(it).trim_matches('`')),
                "{text}"
            );
            assert!(target.is_none_or(|it| it.machine == transition.machine), "{text}");
        }
        for (id, node) in model.nodes.iter_enumerated() {
            assert!(node.gate.inputs().iter().all(|&input| input < id), "{text}");
        }
    }
}

#[test]
fn references_reach_later_declarations_and_every_instance() {
    let model = compile_text(
        "input go
        tree T explains H { top = or(U, spark)  event spark external }
        fault jam permanent { block Car.halt  in Car { on go -> Still }  triggers late }
        mitigation Fix then rollback Car[2].Still { initial final state Done { on go -> Done } }
        machine Car[i: 1..2] { initial state Moving { on go if false  halt: on go -> Still }  state Still }
        tree U { top = a  event a = active(T.spark) }
        fault late transient
        hazard H = U.a",
    )
    .unwrap();
    let effects = model.faults[1].effects.iter().map(|effect| match effect.kind {
        EffectKind::Block(it) | EffectKind::Extra(it) => {
            format!("{} of {}", model.transitions[it].id, model.machines[model.transitions[it].machine].name)
        }
        EffectKind::Triggers(it) => model.faults[it].name.clone(),
        _ => unreachable!(),
    });
    assert_eq!(
        effects.collect::<Vec<_>>(),
        ["Car[1].halt of Car[1]", "Car[2].halt of Car[2]", "jam#1 of Car[1]", "jam#1 of Car[2]", "late"]
    );
    assert_eq!(model.faults[0].name, "T.spark");
    assert_eq!(model.trees[0].explains, Some(model.hazards[0].node));
    assert!(
        matches!(&model.nodes[model.trees[0].top].gate, Gate::Or(inputs) if inputs[0] == model.trees[1].top)
    );
}

#[test]
fn settings_override_constants_and_what_follows_from_them() {
    let text = "enum Mode { Slow, Fast }  const MODE = Mode.Slow  const N: 1..5 = 2
        fn size(n: int): int = MODE == Mode.Fast ? 10 * n : n
        machine M { var x: 0..99 = size(N)  initial state S }";
    let initial = |settings: &[(&str, &str)]| {
        let settings: Vec<_> =
            settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        compile(Path::new("a.weave"), &|_: &Path| Ok(text.to_owned()), &settings)
            .map(|it| it.vars[0].initial.clone())
            .map_err(|it| it.0)
    };
    assert_eq!(initial(&[]), Ok(Value::Scalar(2)));
    assert_eq!(initial(&[("N", "1"), ("MODE", "Mode.Fast"), ("N", "1 + 2")]), Ok(Value::Scalar(30)));
    for (name, value, why) in [
        ("N", "6", "outside"),
        ("N", "true", "expected an integer"),
        ("N", "", "expected"),
        ("n", "1", "did you mean `N`"),
        ("MODE", "Fast", "Mode.Slow"),
        ("N", "N + 1", "depends on itself"),
    ] {
        assert!(initial(&[(name, value)]).unwrap_err().contains(why), "{name}={value}");
    }
}
