//! A limit gives "unknown" and what was found, and the number of threads changes nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use faultweave_conformance::{Case, compile};
use faultweave_model::suite::Status;
use faultweave_safety::causes::causes;
use faultweave_safety::verify::{Options, Verdict, verify};
use faultweave_search::{Answer, Doubt, Limits, Prover, Query, Scope, Target};
use faultweave_testgen::generate;

/// Too many states to list, and multiplication keeps their diagrams large.
const HARD: &str = "input step(k: 1..3)
    machine M {
      var x: 1..1_000_000_006 = 2
      var y: 1..1_000_000_006 = 3
      initial state S {
        hard: on step if x == 77 && y == 78 { }
        easy: on step(k) { let old = x; x = (x * y + k) % 1_000_000_006 + 1; y = old }
      }
    }
    fault f permanent
    fault g permanent
    invariant Rare = M.x != 77 || M.y != 78
    invariant Soon = M.x == 2
    hazard H = active(f) || active(g) && M.x == 77 && M.y == 78";

/// The default suite, with little work on mutants.
fn brief() -> faultweave_testgen::Options {
    faultweave_testgen::Options { mutant_work: Some(3), ..Default::default() }
}

#[test]
fn at_the_memory_limit_what_is_open_is_unknown() {
    let (model, limits) = (compile(HARD), Limits { bytes: 8 << 20, ..Limits::default() });
    let report = verify(&model, &Options::default(), &limits);
    let Verdict::Unknown(unknown) = &report.checks[0].verdict else { panic!("{:?}", report.checks[0]) };
    assert_eq!(unknown.doubt, Doubt::Memory);
    assert!(unknown.to_string().contains("M.x (30 bits), M.y (30 bits)"), "{unknown}");
    assert!(report.checks[1].is_violated() && report.warnings.is_empty());

    let suite = generate(&model, &brief(), &limits);
    assert_eq!(
        Vec::from_iter(suite.goals.iter().take(2).map(|goal| goal.status)),
        [Status::Unknown, Status::Covered]
    );
    let report = causes(&model, &Default::default(), &limits, &mut |_, _| {});
    assert!(report.caveat(&report.hazards[0]).is_some());
}

#[test]
fn an_interrupted_search_proves_nothing() {
    let (model, limits) =
        (Case::named("gas_burner").model, Limits { interrupted: Arc::new(|| true), ..Limits::default() });
    let report = verify(&model, &Options::default(), &limits);
    assert!(
        report.checks.iter().all(|check| matches!(check.verdict, Verdict::Unknown(_)))
            && report.warnings.is_empty()
    );
    assert!(
        generate(&model, &Default::default(), &limits)
            .goals
            .iter()
            .all(|goal| goal.status == Status::Unknown)
    );
}

#[test]
fn fail_fast_stops_at_the_first_violation() {
    let report =
        verify(&compile(HARD), &Options { fail_fast: true, ..Options::default() }, &Limits::default());
    assert!(matches!(&report.checks[0].verdict, Verdict::Unknown(it) if it.doubt == Doubt::Preempted));
    assert!(report.checks[1].is_violated());
}

#[test]
fn any_number_of_threads_gives_the_same_results() {
    let model = Case::named("seat_belt").model;
    let results = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let limits = Limits::default();
            let causes = causes(&model, &Default::default(), &limits, &mut |_, _| {});
            format!(
                "{:?} {:?} {causes:?}",
                generate(&model, &brief(), &limits),
                verify(&model, &Options::default(), &limits)
            )
        })
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

/// Why it is not known whether the one transition of a machine is ever taken in a step that settles.
fn doubt(declarations: &str, transition: &str, limits: &Limits) -> Doubt {
    let model = compile(&format!(
        "input go  {declarations}
         machine M {{ var a: [0..9; 60000] = [0; 60000]  initial state S {{ {transition} }} }}"
    ));
    let target = Target::Took(model.transitions.indices().collect());
    let scope = Scope { slicing: faultweave_search::Slicing::Never, ..Scope::fault_free() };
    match Prover::new(&model, vec![target], scope, limits).reach(&Query::about([0])).remove(0) {
        Answer::Unknown(unknown) => unknown.doubt,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_work_and_the_memory_of_one_step_are_bounded() {
    for body in ["let b = a", "send big(a)", "let n = choose(0..0)"] {
        let transition = format!("on go {{ for i in 0..1_000_000_000_000 {{ {body} }} }}");
        let found = doubt("output big(a: [0..9; 60000])", &transition, &Limits::default());
        assert_eq!(found, Doubt::TooMuchWork, "{body}");
    }
    let channel = "channel c(60000)  message big(a: [0..9; 60000]) via c";
    assert!(matches!(doubt(channel, "on go { send big(a) }", &Limits::default()), Doubt::TooMany(..)));
}

#[test]
fn the_limits_are_looked_at_between_the_steps_out_of_one_state() {
    let model = compile(
        "input go  machine M { var x: 0..999_999 = 0  initial state S { on go { x = choose(1..999_999) } } }
         hazard H = M.x == 999_999",
    );
    let reach = |limits: &Limits| {
        let scope = Scope { engine: Some(faultweave_search::Method::Explicit), ..Scope::fault_free() };
        Prover::new(&model, vec![Target::Node(model.hazards[0].node)], scope, limits)
            .reach(&Query::about([0]))
    };
    let asked = AtomicUsize::new(0);
    let impatient = Limits {
        interrupted: Arc::new(move || asked.fetch_add(1, Ordering::Relaxed) > 50),
        ..Limits::default()
    };
    assert_eq!(
        [reach(&impatient), reach(&Limits { bytes: 1 << 20, ..Limits::default() })].map(|answers| {
            match &answers[0] {
                Answer::Unknown(unknown) => Some(unknown.doubt.clone()),
                _ => None,
            }
        }),
        [Some(Doubt::Interrupted), Some(Doubt::Memory)]
    );
}

#[test]
fn a_formula_with_too_many_ways_is_unknown() {
    let terms = Vec::from_iter((0..30).map(|at| format!("next(M.x == {at}) && next(M.x != {at} + 50)")));
    let model = compile(&format!(
        "machine M {{ var x: 0..99 = 0  initial final state S }}  property P = {}",
        terms.join(" || ")
    ));
    let report = verify(&model, &Options::default(), &Limits::default());
    assert!(
        matches!(&report.checks[0].verdict, Verdict::Unknown(it) if matches!(it.doubt, Doubt::TooMany(..)))
    );
}
