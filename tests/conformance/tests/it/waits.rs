//! Skipping the ticks in which nothing happens gives what making each of them gives.

use faultweave_conformance::compile;
use faultweave_generator::{Feature, Options, spec};
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_testgen::Dice;

#[test]
fn on_random_runs_with_long_waits() {
    let mut skipped = 0;
    for seed in 0..150 {
        let text = spec(seed, &Options::with_additions().with(Feature::Time));
        let mut model = compile(&text);
        crate::engines::slow_down(&mut model, 7);
        let interp = Interpreter::new(&model);
        let mut dice = Dice::new(&interp, &Vec::from_iter(model.faults.indices()), seed);
        let (mut trace, mut step) =
            (Trace::default(), Some((Move::Start, dice.make(&interp, &interp.blank(), &Move::Start))));
        while let Some((action, outcome)) =
            step.filter(|(_, outcome)| outcome.end.is_ok() && trace.steps.len() < 300)
        {
            trace.steps.push((action, outcome.choices()));
            let config = outcome.end.unwrap();
            let tick = Some((Move::Tick, dice.make(&interp, &config, &Move::Tick)))
                .filter(|(_, it)| it.end.is_ok() && trace.steps.len() % 25 > 3);
            step = tick.or_else(|| dice.roll(&interp, &config));
        }
        let each: Vec<_> = interp.replay(&trace).collect();
        for (stretch, outcome) in interp.stretches(interp.blank(), &trace.steps, None) {
            assert_eq!(outcome.end, each[stretch.end - 1].end, "{stretch:?}\n{text}");
            assert!(
                each[stretch.clone()].iter().all(|single| single.record == outcome.record),
                "{stretch:?}\n{text}"
            );
            skipped += stretch.len() - 1;
        }
    }
    assert!(skipped > 1000, "{skipped}");
}
