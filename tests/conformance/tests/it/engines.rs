//! Each engine, each way to run a step and each reduction, alone, against plain enumeration.

use faultweave_conformance::{Oracle, compile, generated};
use faultweave_model::ir::{Gate, Model, Sequence, Site, Trigger};
use faultweave_search::{
    Answer, Backend, CausesQuery, Doubt, Engines, Limits, Query, Scope, Searcher, Target,
};

/// The engine, its step, and whether transient faults may be kept out of the state.
const SETUPS: [(Engines, Backend, bool); 7] = [
    (Engines::Explicit, Backend::Interpreter, true),
    (Engines::Explicit, Backend::Bytecode, false),
    (Engines::Explicit, Backend::Bytecode, true),
    (Engines::Explicit, Backend::Native, true),
    (Engines::Symbolic, Backend::Bytecode, false),
    (Engines::Symbolic, Backend::Bytecode, true),
    (Engines::Both, Backend::Auto, true),
];

/// How many answers were compared, and how many the symbolic engine could not give.
#[derive(Default)]
struct Tally {
    compared: usize,
    declined: usize,
    freed: usize,
}

/// Every transition, run-time errors, and each observer being true and being false.
fn targets(model: &mut Model) -> Vec<Target> {
    let mut targets: Vec<_> =
        model.transitions.indices().map(|id| Target::Took(vec![id])).chain([Target::Error]).collect();
    // One sequence through the model: its first transition, then its last being tried, unless the second comes between.
    if let [first, second, .., last] = Vec::from_iter(model.transitions.indices())[..] {
        let stages = [Site::Taken(first), Site::Tried(last)].map(|site| vec![site.into()]).into();
        model.observe(Gate::Sequence(Sequence { stages, breakers: vec![Site::Taken(second)] }));
        // And one that ends where a `when .. for` looks at its condition.
        if let Some(debounce) = model.transitions.position(|it| matches!(it.trigger, Trigger::Debounce(..))) {
            let stages = [Site::Taken(first), Site::Watched(debounce)].map(|site| vec![site.into()]).into();
            model.observe(Gate::Sequence(Sequence { stages, breakers: Vec::new() }));
        }
    }
    for node in model.nodes.indices() {
        targets.extend([Target::Node(node), Target::Node(model.observe(Gate::Not(node)))]);
    }
    targets
}

fn compare(text: &str, mut model: Model, tally: &mut Tally) {
    let all = targets(&mut model);
    let (model, limits) = (&model, Limits::default());
    let Some(oracle) = Oracle::new(model, &all, 60_000).filter(|_| model.faults.len() <= 7) else { return };
    // Without the observers among its targets, a search can leave more out.
    let behaviour = model.transitions.len() + 1;
    let causes: Vec<_> =
        (behaviour - 1..all.len()).step_by(3).take(4).map(|target| (target, oracle.causes(target))).collect();
    for (count, allowed, most) in [
        (all.len(), 0, None),
        (all.len(), !0, None),
        (behaviour, !0, None),
        (behaviour, 0b0101, None),
        (all.len(), !0, Some(1)),
    ] {
        let mut targets = all[..count].to_vec();
        let mut lengths: Vec<_> =
            (0..count).map(|target| oracle.shortest(allowed, most, |step| step.meets[target])).collect();
        if allowed == 0 {
            targets.push(Target::Deadlock);
            lengths.push(oracle.deadlock(model));
        }
        let faults: Vec<_> =
            model.faults.indices().filter(|fault| allowed >> fault.index() & 1 == 1).collect();
        for (engines, backend, free_faults) in SETUPS {
            let in_scope = if allowed == 0 { Scope::fault_free() } else { Scope::all(model) };
            let mut searcher = Searcher::new(
                model,
                targets.clone(),
                Scope { engines, backend, free_faults, max_faults: most, ..in_scope },
                &limits,
            );
            let answers = searcher.reach(&Query { faults: Some(&faults), ..Query::about(0..targets.len()) });
            tally.freed += usize::from(searcher.has_free_faults());
            for ((target, answer), &length) in targets.iter().zip(answers).zip(&lengths) {
                let context = || {
                    format!(
                        "{target:?} by {engines:?}, {backend:?}, free {free_faults}, faults {allowed:b}, most {most:?}\n{text}"
                    )
                };
                tally.compared += 1;
                match answer {
                    Answer::Unknown(unknown)
                        if engines == Engines::Symbolic && unknown.doubt == Doubt::TooWide =>
                    {
                        tally.declined += 1
                    }
                    Answer::Unknown(unknown) => panic!("{unknown}: {}", context()),
                    Answer::Unreachable => assert_eq!(length, None, "{}", context()),
                    Answer::Reached(trace) => {
                        // The symbolic engine shortens neither a run with a long wait nor one into a deadlock.
                        let is_shortened = trace.steps.len() <= 100 && *target != Target::Deadlock;
                        let exact =
                            !searcher.has_free_faults() && (engines == Engines::Explicit || is_shortened);
                        assert!(
                            length.is_some() && (!exact || length == Some(trace.steps.len())),
                            "{length:?}, {trace:?}: {}",
                            context()
                        );
                        assert!(trace.faults().iter().all(|fault| faults.contains(fault)), "{}", context());
                        assert!(
                            most.is_none_or(|most| trace.faults().len() <= most as usize),
                            "{}",
                            context()
                        );
                    }
                }
            }
        }
    }
    for ((target, expected), (engines, backend, free_faults)) in
        causes.iter().flat_map(|causes| SETUPS[2..].iter().map(move |&setup| (causes, setup)))
    {
        let mut searcher = Searcher::new(
            model,
            vec![all[*target].clone()],
            Scope { engines, backend, free_faults, ..Scope::all(model) },
            &limits,
        );
        for max_size in [None, Some(1)] {
            let found = searcher.causes(&CausesQuery { max_size, ..CausesQuery::default() }, &mut |_| {});
            let mut sets: Vec<_> = found.found.into_iter().map(|cause| cause.faults).collect();
            sets.sort();
            let expected = Vec::from_iter(
                expected.iter().filter(|set| max_size.is_none_or(|most| set.len() <= most as usize)).cloned(),
            );
            tally.compared += 1;
            match found.unknown {
                Some(unknown) if engines == Engines::Symbolic && unknown.doubt == Doubt::TooWide => {
                    tally.declined += 1
                }
                unknown => assert_eq!(
                    (sets, unknown),
                    (expected, None),
                    "causes of {:?} by {engines:?}, {backend:?}\n{text}",
                    all[*target]
                ),
            }
            assert!(
                !found.error_free || oracle.shortest(!0, None, |step| step.to.is_none()).is_none(),
                "{text}"
            );
        }
    }
}

#[test]
fn on_generated_specs() {
    let mut tally = Tally::default();
    generated(60).for_each(|(text, model)| compare(&text, model, &mut tally));
    println!("{} answers compared; the symbolic engine declined {}", tally.compared, tally.declined);
    assert!(tally.freed > 0 && tally.declined * 20 < tally.compared);
}

/// Makes each `after`, `when .. for` and timed gate `factor` times as long, and `every` one tick longer.
pub fn slow_down(model: &mut Model, factor: u64) {
    for transition in &mut model.transitions {
        match &mut transition.trigger {
            Trigger::After(wait) | Trigger::Debounce(_, wait) => wait.ticks *= factor,
            Trigger::Every(period) => period.ticks += 1,
            _ => {}
        }
    }
    for node in &mut model.nodes {
        if let Gate::Held(limit, _) | Gate::Within(limit, _) | Gate::Total(limit, _) = &mut node.gate {
            limit.ticks *= factor;
        }
    }
}

#[test]
fn on_generated_specs_whose_waits_are_long_enough_to_be_sped_up() {
    let mut tally = Tally::default();
    for (text, mut model) in
        generated(40).filter(|(text, _)| text.contains("after ") || text.contains("held("))
    {
        slow_down(&mut model, 17);
        compare(&text, model, &mut tally);
    }
    assert!(tally.compared > 0);
}

#[test]
fn where_wide_sums_are_compared() {
    let text = "input a(v: -70..70)  input b(v: 0..130) while v % 43 == 0
        machine M {
          var x: -70..70 = 0
          var y: 0..130 = 0
          initial state S {
            on a(v) if 3 * v - 7 * y + 2 == -2 * (y + v) + 12 { }
            on a(v) if v % 10 == 0 { x = v }
            on b(v) if 100 * (v + x) < 95 * y - 7100 { }
            on b(v) if 2 * v + 4 * x == 1 { }
            on b(v) { y = v }
          }
        }
        hazard Top = 5 * M.y - 2 * M.x >= 5 * 129 + 140
        hazard Beyond = 5 * M.y - 2 * M.x > 5 * 129 + 140
        hazard Other = M.x - M.y != M.x * 1 + M.y * -1";
    let mut tally = Tally::default();
    compare(text, compile(text), &mut tally);
    assert!(tally.compared > 0 && tally.declined == 0);
}

#[test]
fn where_a_transient_fault_must_stay_in_the_state() {
    let spec = |rest: &str| {
        format!(
            "tick 1s  input go  output beep
             machine M {{
               var n: 0..2 wrap = 0
               signal high: bool = n == 2
               initial state A {{ on go if high -> B {{ send beep }}  every 1s {{ n += 1 }} }}
               state B {{ on go if !high -> A }}
             }}
             fault noise transient {{ override M.high = !nominal }}
             {rest}"
        )
    };
    let rests = [
        ("", true),
        ("machine W { initial state S { when M.high && M.n == 0 -> T } final state T }", false),
        ("machine W { initial state S { when M.high && M.n == 0 for 1s -> T } final state T }", false),
        ("hazard H = M.high && M.n == 1", false),
        ("hazard H = !sent(go) && M is B", false),
        ("tree T { top = held(3s, e) event e = M.high }", false),
    ];
    for (rest, is_free) in rests {
        let (text, mut tally) = (spec(rest), Tally::default());
        let model = compile(&text);
        let targets = model.all_hazards().map(|(_, node)| Target::Node(node)).collect();
        assert_eq!(
            Searcher::new(&model, targets, Scope::all(&model), &Limits::default()).has_free_faults(),
            is_free,
            "{rest}"
        );
        compare(&text, model, &mut tally);
        assert!(tally.compared > 0 && tally.declined == 0);
    }
}

#[test]
fn at_the_edges_of_arithmetic() {
    let text = "const BIG = 9223372036854775807
        input set(k: 0..4)  input op(k: 0..8)
        machine M {
          var x: -BIG - 1..BIG - 1 = 0
          var w: -2..BIG - 1 wrap = 0
          var done: bool = false
          initial state S {
            on set(k) if !done { x = [-BIG - 1, -1, 0, 7, BIG - 1][k] }
            on op(k) if !done {
              done = true
              if k == 0 { x = x + 2 } else if k == 1 { x = -x } else if k == 2 { x = abs(x) }
              else if k == 3 { x = x / -1 } else if k == 4 { x = x % -1 } else if k == 5 { x = x - 1 }
              else if k == 6 { x = x * 2 } else if k == 7 { w = x } else { x = x / 3 }
            }
          }
        }
        hazard Odd = M.done && M.x % 2 == -1
        hazard Wrapped = M.w > 7";
    let mut model = compile(text);
    let (targets, limits) = (targets(&mut model), Limits::default());
    let oracle = Oracle::new(&model, &targets, 60_000).unwrap();
    for backend in [Backend::Bytecode, Backend::Native] {
        let searcher =
            Searcher::new(&model, targets.clone(), Scope { backend, ..Scope::fault_free() }, &limits);
        let graph = searcher.graph(usize::MAX).unwrap();
        let values = Vec::from_iter((1..graph.states()).map(|state| graph.config(state).vars));
        assert_eq!(values, Vec::from_iter(oracle.configs.iter().flatten().map(|config| config.vars.clone())));
    }
}

#[test]
fn where_steps_go_round_for_ever_or_only_for_long() {
    for round in ["when", "on again if"] {
        for (next, end) in [("(n + 1) % 50", 49), ("(n + 1) % 50", 50), ("n < 90 ? n + 1 : 70", 99)] {
            let text = format!(
                "input go  message again
                 machine M {{ var n: 0..99 = 0
                   initial state A {{ on go -> B {{ send again }} }}
                   state B {{ {round} n == {end} -> C  {round} true {{ n = {next}  send again }} }}
                   state C }}
                 machine W {{ var odd: bool = false  initial state S {{ when odd != (M.n % 2 == 1) {{ odd = !odd }} }} }}"
            );
            let mut tally = Tally::default();
            compare(&text, compile(&text), &mut tally);
            assert!(tally.compared > 0);
        }
    }
}
