//! Skipping ticks that all do the same gives what making each of them gives.

use faultweave_conformance::compile;
use faultweave_generator::{Feature, Options, spec};
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_safety::verify::{Verdict, verify};
use faultweave_testgen::RandomMoves;

/// A run of at most so many `steps`, most of which are ticks.
pub fn random_run(interp: &Interpreter<'_>, seed: u64, steps: usize) -> Trace {
    let mut random = RandomMoves::new(interp, &Vec::from_iter(interp.model.faults.indices()), seed);
    let mut trace = Trace::default();
    let mut step = Some((Move::Start, random.make(interp, &interp.blank(), &Move::Start)));
    while let Some((action, outcome)) =
        step.filter(|(_, outcome)| outcome.end.is_ok() && trace.steps.len() < steps)
    {
        trace.steps.push((action, outcome.choices()));
        let config = outcome.end.unwrap();
        let tick = Some((Move::Tick, random.make(interp, &config, &Move::Tick)))
            .filter(|(_, it)| it.end.is_ok() && trace.steps.len() % 25 > 3);
        step = tick.or_else(|| random.roll(interp, &config));
    }
    trace
}

#[test]
fn a_period_that_no_active_state_waits_for_does_not_break_a_wait() {
    let model = compile(
        "tick 1s output beep
         machine M { initial state Quiet { after 1000s -> Loud } state Loud { every 2s { send beep } } }",
    );
    let mut trace = Trace::default();
    trace.steps.push((Move::Start, Vec::new()));
    trace.steps.repeat((Move::Tick, Vec::new()), 1010);
    assert!(compare(&Interpreter::new(&model), &trace, "") >= 990);
}

#[test]
fn on_random_runs_with_long_waits() {
    let mut skipped = 0;
    for seed in 0..150 {
        let text = spec(seed, &Options::with_additions().with(Feature::Time));
        let mut model = compile(&text);
        crate::engines::slow_down(&mut model, 7);
        let interp = Interpreter::new(&model);
        skipped += compare(&interp, &random_run(&interp, seed, 300), &text);
    }
    assert!(skipped > 1000, "{skipped}");
}

/// A random expression over two counters, with each operator that does not keep a line straight.
fn expression(rng: &mut fastrand::Rng, depth: u32) -> String {
    if depth == 0 {
        let literal = rng.i32(-40..=40).to_string();
        return ["x", "y", "z[1]", &format!("({literal})")][rng.usize(..4)].into();
    }
    let a = expression(rng, depth - 1);
    let b = expression(rng, depth - 1);
    let k = rng.i32(2..90);
    match rng.u8(..10) {
        0 => format!("({a} + {b})"),
        1 => format!("({a} - {b})"),
        2 => format!("({a} * {b})"),
        3 => format!("({a} / {k})"),
        4 => format!("({a} % {k})"),
        5 => format!("min({a}, {b})"),
        6 => format!("max({a}, {b})"),
        7 => format!("abs({a})"),
        8 => format!("({a} < {b} ? {k} : 1)"),
        _ => format!("z[abs({a} / {k}) % 2]"),
    }
}

#[test]
fn while_counters_run() {
    let mut skipped = 0;
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let [a, b, c] = [1, 2, 2].map(|depth| expression(rng, depth));
        let step = rng.i32(1..4);
        let k = rng.i32(-60..60);
        let overflow = ["wrap", "clamp"][rng.usize(..2)];
        let text = format!(
            "tick 1s
             machine M {{
               var x: -100..150 {overflow} = -100
               var y: -500..500 {overflow} = 90
               var z: [-99..99; 2] clamp = [0, 7]
               initial state S {{
                 every 1s if {b} == {k} {{ x += {step}  z[0] = {a} }}
                 every 1s {{ x += {step}  y -= 1  z[1] += {c} > {k} ? 1 : 0 }}
               }}
             }}"
        );
        let model = compile(&text);
        let mut trace = Trace::default();
        trace.steps.push((Move::Start, Vec::new()));
        trace.steps.repeat((Move::Tick, Vec::new()), 400);
        skipped += compare(&Interpreter::new(&model), &trace, &text);
    }
    assert!(skipped > 50_000, "{skipped}");
}

/// Checks each stretch of `trace` against its single steps, and says how many steps were skipped.
fn compare(interp: &Interpreter<'_>, trace: &Trace, text: &str) -> usize {
    let (each, mut skipped) = (Vec::from_iter(interp.replay(trace)), 0);
    for (stretch, outcome) in interp.stretches(interp.blank(), &trace.steps, None) {
        assert_eq!(outcome.end, each[stretch.end - 1].end, "{stretch:?}\n{text}");
        assert!(
            each[stretch.clone()].iter().all(|single| single.record == outcome.record),
            "{stretch:?}\n{text}"
        );
        skipped += stretch.len() - 1;
    }
    skipped
}

#[test]
fn a_sum_of_a_wide_reading_is_driven_to_its_end() {
    let model = compile(
        "tick 10ms  input flow(v: 0..1000)
         machine Meter {
           var rate: 0..1000 = 0
           var volume: 0..100_000_000 clamp = 0
           initial state S { on flow(v) { rate = v }  every 10ms { volume += rate } }
         }
         invariant NotFull = Meter.volume < 100_000_000",
    );
    let checks = verify(&model, &Default::default(), &Default::default()).checks;
    let verdicts = Vec::from_iter(checks.iter().map(|it| (it.is_violated(), it.verdict == Verdict::Holds)));
    assert_eq!(verdicts, [(true, false), (false, true), (false, true)]);
}
