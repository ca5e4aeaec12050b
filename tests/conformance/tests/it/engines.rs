//! Each engine, each way to run a step and each reduction, alone, against plain enumeration.

use std::collections::{BTreeSet, HashMap};

use faultweave_conformance::{Oracle, compile, generated};
use faultweave_model::ir::{Gate, Model, Sequence, Site, Trigger};
use faultweave_search::{
    Answer, Backend, CausesQuery, Graph, Limits, Method, Prover, Query, Scope, Slicing, Target,
};

/// The engine, whether it searches slices, its step, and whether transient faults may be kept out of the state.
type Setup = (Option<Method>, Slicing, Backend, bool);

fn setups() -> Vec<Setup> {
    let steps = [(Backend::Interpreter, true), (Backend::Bytecode, false), (Backend::Native, true)];
    let mut all =
        Vec::from_iter(steps.map(|(backend, free)| (Some(Method::Explicit), Slicing::Never, backend, free)));
    all.extend([
        (Some(Method::Bdd), Slicing::Never, Backend::Bytecode, false),
        (None, Slicing::Auto, Backend::Auto, true),
    ]);
    for slicing in [Slicing::Never, Slicing::Always] {
        all.extend(Method::ALL.map(|method| (Some(method), slicing, Backend::Bytecode, true)));
    }
    all.push((Some(Method::Ic3), Slicing::Never, Backend::Passes, true));
    all
}

/// The work of an engine that need not come to an end.
fn budget(engine: Option<Method>) -> Option<u64> {
    match engine? {
        Method::Explicit | Method::Bdd => None,
        Method::Simulation => Some(100_000),
        Method::Guided
        | Method::Bmc
        | Method::SeededBmc
        | Method::Induction
        | Method::Ic3
        | Method::Houdini
        | Method::Places => Some(600_000),
    }
}

/// How many specs were compared; and for each setup, how many runs and proofs it gave, and how often neither.
#[derive(Debug, Default)]
struct Tally {
    specs: usize,
    answers: HashMap<Setup, [usize; 3]>,
    freed: usize,
    /// How many lists of causes were found order by order.
    by_orders: usize,
}

impl Tally {
    /// Each setup has given at least so many runs and so many proofs, as far as it gives those at all.
    fn require(&self, specs: usize, each: usize) {
        assert!(self.specs >= specs, "{self:?}");
        for setup in setups() {
            let [runs, proofs, unknown] = self.answers[&setup];
            let proves = !matches!(setup.0, Some(Method::Simulation | Method::Bmc | Method::SeededBmc));
            let finds = setup.0 != Some(Method::Houdini);
            assert!(
                (runs >= each || !finds) && (proofs >= each || !proves),
                "{setup:?}: {runs} runs, {proofs} proofs"
            );
            assert!(
                each == 0 || budget(setup.0).is_some() || unknown * 20 <= runs + proofs,
                "{setup:?}: {unknown} unknown"
            );
        }
    }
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
    // The diagrams alone may outgrow any memory on a spec that has few states.
    let (model, limits) = (&model, Limits { bytes: 1 << 29, ..Limits::default() });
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
        for setup @ (engine, slicing, backend, free_faults) in setups() {
            let in_scope = if allowed == 0 { Scope::fault_free() } else { Scope::all(model) };
            let scope = Scope { engine, slicing, backend, free_faults, max_faults: most, ..in_scope };
            let prover = Prover::new(model, targets.clone(), scope, &limits);
            let budget = budget(engine).map(|work| work * targets.len().div_ceil(8) as u64);
            let answers =
                prover.reach(&Query { faults: Some(&faults), budget, ..Query::about(0..targets.len()) });
            tally.freed += usize::from(prover.has_free_faults());
            for ((target, answer), &length) in targets.iter().zip(answers).zip(&lengths) {
                let context =
                    || format!("{target:?} by {setup:?}, faults {allowed:b}, most {most:?}\n{text}");
                let kind = match answer {
                    Answer::Reached(trace) => {
                        // The symbolic engine shortens neither a run with a long wait nor one into a deadlock.
                        let is_shortened = trace.steps.len() <= 100 && *target != Target::Deadlock;
                        let is_exact = !prover.has_free_faults()
                            && match engine {
                                Some(Method::Explicit) => true,
                                Some(Method::Bdd) | None => is_shortened,
                                _ => false,
                            };
                        assert!(
                            length.is_some_and(|it| !is_exact || it == trace.steps.len()),
                            "{length:?}, {trace:?}: {}",
                            context()
                        );
                        assert!(trace.faults().iter().all(|fault| faults.contains(fault)), "{}", context());
                        assert!(
                            most.is_none_or(|most| trace.faults().len() <= most as usize),
                            "{}",
                            context()
                        );
                        0
                    }
                    Answer::Unreachable(_) => {
                        assert_eq!(length, None, "{}", context());
                        1
                    }
                    Answer::Unknown(unknown) => {
                        assert!(!matches!(engine, None | Some(Method::Explicit)), "{unknown}: {}", context());
                        2
                    }
                };
                tally.answers.entry(setup).or_default()[kind] += 1;
            }
        }
    }
    let queries = [None, Some(1)].map(|max_size| CausesQuery { max_size, ..CausesQuery::default() });
    for setup @ (engine, slicing, backend, free_faults) in setups().into_iter().skip(2) {
        for (target, expected) in &causes {
            let scope = Scope { engine, slicing, backend, free_faults, ..Scope::all(model) };
            let prover = Prover::new(model, vec![all[*target].clone(), Target::Error], scope, &limits);
            for (query, found) in queries.iter().zip(prover.causes(&queries, budget(engine), &mut |_, _| {}))
            {
                let fits = |set: &&Vec<_>| query.max_size.is_none_or(|most| set.len() <= most as usize);
                let expected = BTreeSet::from_iter(expected.iter().filter(fits));
                let sets = BTreeSet::from_iter(found.found.iter().map(|cause| &cause.faults));
                let may_stop = found.unknown.is_some() && !matches!(engine, None | Some(Method::Explicit));
                let is_listed =
                    |set: &&Vec<_>| Some(set.len() as u32) > found.complete_up_to || sets.contains(set);
                tally.by_orders += usize::from(engine == Some(Method::Ic3) && !may_stop && !sets.is_empty());
                let is_right = if may_stop {
                    sets.is_subset(&expected) && expected.iter().all(is_listed)
                } else {
                    sets == expected && found.unknown.is_none()
                };
                assert!(
                    is_right && sets.len() == found.found.len(),
                    "{found:?} for {expected:?}: {:?} by {setup:?}\n{text}",
                    all[*target]
                );
            }
        }
    }
    tally.specs += 1;
}

/// Parts that share nothing with a generated spec, and can still stop its time, end its runs or ask for choices.
const BYSTANDERS: [&str; 3] = [
    "input by_poke  channel by_line(1) within BY_TICK  message by_note via by_line
     machine ByLine { initial state S { entry { send by_note } on by_note -> T } state T { on by_poke -> S } }",
    "machine ByClock { var n: 0..2 = 0  initial state S { every BY_TICK { n = n + choose(0..1) } } }",
    "input by_set(v: bool) while !ByDice.up
     machine ByDice { var up: bool = false  initial state S { entry { up = choose(false, true) } on by_set(v) { up = v } } }",
];

/// `text` with one of those, if it has a tick.
fn with_bystander(text: &str, which: usize) -> Option<String> {
    let tick = text.lines().find_map(|line| line.strip_prefix("tick "))?;
    Some(format!("{text}\n{}", BYSTANDERS[which % BYSTANDERS.len()].replace("BY_TICK", tick)))
}

#[test]
fn on_generated_specs() {
    let (mut tally, specs) = (Tally::default(), Vec::from_iter(generated(24)));
    specs.iter().for_each(|(text, model)| compare(text, model.clone(), &mut tally));
    println!("{tally:#?}");
    tally.require(specs.len() / 3, 10 * specs.len());
    assert!(tally.freed > 0 && tally.by_orders >= specs.len());
}

#[test]
fn on_generated_specs_with_independent_parts() {
    let (mut tally, specs) = (Tally::default(), Vec::from_iter(generated(12)));
    for text in specs.iter().enumerate().filter_map(|(at, (text, _))| with_bystander(text, at)) {
        compare(&text, compile(&text), &mut tally);
    }
    println!("{tally:#?}");
    tally.require(specs.len() / 6, 2 * specs.len());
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
        generated(20).filter(|(text, _)| text.contains("after ") || text.contains("held("))
    {
        slow_down(&mut model, 17);
        compare(&text, model, &mut tally);
    }
    tally.require(1, 0);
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
    tally.require(1, 0);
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
        let targets = vec![model.all_hazards().next().map_or(Target::Error, |(_, node)| Target::Node(node))];
        assert_eq!(
            Prover::new(&model, targets, Scope::all(&model), &Limits::default()).has_free_faults(),
            is_free,
            "{rest}"
        );
        compare(&text, model, &mut tally);
        tally.require(1, 0);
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
        let graph = Graph::new(
            &model,
            targets.clone(),
            Scope { backend, ..Scope::fault_free() },
            usize::MAX,
            &limits,
        )
        .unwrap();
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
            tally.require(1, 0);
        }
    }
}

#[test]
fn errors_are_ruled_out_a_place_at_a_time_only_where_there_are_none() {
    // It has more bits than most generated specs, and falls into halves.
    let apart = "input nudge(k: 0..3, n: 0..3)
        machine Apart[k: 0..3] { var x: 0..4095 = 0  initial final state S { on nudge(at, n) if at == k { x = n } } }";
    let (limits, mut counts) = (Limits::default(), [0; 2]);
    for (text, model) in generated(120) {
        let Some(oracle) = Oracle::new(&model, &[Target::Error], 20_000) else { continue };
        let has_error = oracle.shortest(!0, None, |step| step.meets[0]).is_some();
        let model = compile(&format!("{text}\n{apart}"));
        let scope = Scope { engine: Some(Method::Places), ..Scope::all(&model) };
        let answer =
            Prover::new(&model, vec![Target::Error], scope, &limits).reach(&Query::about([0])).remove(0);
        let is_proved =
            matches!(answer, Answer::Unreachable(proof) if proof.method() == Some(Method::Places));
        assert!(!(is_proved && has_error), "{text}");
        counts[usize::from(has_error)] += usize::from(is_proved || has_error);
    }
    assert!(counts[0] >= 15 && counts[1] >= 5, "{counts:?}");
}

#[test]
fn with_operators_on_bits() {
    let mut tally = Tally::default();
    for operation in
        ["a & b", "a | b", "a ^ b", "a << b", "a >> b", "(a << 60 + b) >> 60", "a >> 59 + b ^ a & 6 | b"]
    {
        let cases =
            String::from_iter((-9..9).map(|it| format!("on op(a, b) if ({operation}) == {it} && a != 1\n")));
        let text = format!(
            "input op(a: -5..6, b: -1..4)  machine M {{ initial final state S {{ {cases} }} }}
            hazard Negative = sent(op if a == 1 && b >= 0 && b < 3 && ({operation}) < 0)"
        );
        compare(&text, compile(&text), &mut tally);
    }
    tally.require(7, 10);
}

#[test]
fn where_indices_pick_among_parts() {
    let text = "enum Side { Left, Right }
        input aim(s: Side, n: 0..3)  input count
        component Cell(chosen: bool, const TOP: int) {
          machine Counter[k: 0..0] {
            var seen: 0..TOP clamp = 0
            initial final state S { on count if chosen { seen += 1 } }
          }
          signal lit[k: 0..1]: bool = Counter[0].seen > k
          fault dark transient { override lit[0] = false }
        }
        component Row(const S: Side) { part cell[n: 1..2] = Cell(chosen: Aim.side == S && Aim.at == n, TOP: n) }
        part row[s: Side] = Row(S: s)
        machine Aim {
          var side: Side = Side.Left
          var at: 0..3 = 1
          initial final state S {
            on aim(s, n) if n == 1 || n == 2 { side = s; at = n }
            on aim(s, n) if row[s].cell[n].lit[1]
            on count if row[side].cell[at].Counter[at - 1].seen == 1
          }
        }
        hazard Bright = row[Aim.side].cell[Aim.at].lit[1] && !row[Aim.side].cell[Aim.at].lit[0]
        hazard Beyond = row[Aim.side].cell[1].lit[Aim.at - 1] && Aim.at == 2";
    let mut tally = Tally::default();
    compare(text, compile(text), &mut tally);
    tally.require(1, 1);
}
