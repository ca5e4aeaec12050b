//! The coverage criteria, on specs small enough to work their goals out by hand, and against plain enumeration.

use faultweave_conformance::{Case, compile, generated};
use faultweave_model::suite::{Action, Status, Step, Suite};
use faultweave_search::Limits;
use faultweave_testgen::{Criterion, Options, generate};

fn suite(text: &str, criterion: Criterion) -> Suite {
    let model = compile(text);
    let suite =
        generate(&model, &Options { criteria: vec![criterion], ..Options::default() }, &Limits::default());
    crate::suites::assert_sound(&model, &suite, text);
    suite
}

/// The ids of the goals without their kind, with `!` before each that is not covered.
fn goals(text: &str, criterion: Criterion) -> String {
    let goals = suite(text, criterion).goals.into_iter();
    let show = goals.map(|goal| {
        format!(
            "{}{}",
            if goal.status == Status::Covered { "" } else { "!" },
            goal.id.split_once(':').unwrap().1
        )
    });
    Vec::from_iter(show).join(" ")
}

const RING: &str = "input go  input back
    machine M {
      var seen: bool = false
      initial state A { a: on go -> B }
      state B { b: when true -> C }
      state C { c: on back -> A { seen = true }  d: on go if false -> D }
      state D
    }";

#[test]
fn a_state_that_is_left_within_a_step_counts_in_states_pairs_and_paths() {
    assert_eq!(goals(RING, Criterion::States), "M.A M.B M.C !M.D");
    assert_eq!(goals(RING, Criterion::Machines), "M");
    assert_eq!(goals(RING, Criterion::TransitionPairs), "M.a>M.b M.b>M.c !M.b>M.d M.c>M.a");
    assert_eq!(goals(RING, Criterion::PrimePaths), "M.a>M.b>M.c !M.a>M.b>M.d M.b>M.c>M.a M.c>M.a>M.b");
}

#[test]
fn inputs_in_pairs_and_where_they_do_nothing() {
    assert_eq!(
        goals(RING, Criterion::EventPairs),
        "go>go go>back back>go back>back M.A>back !M.B>go !M.B>back !M.D>go !M.D>back"
    );
    assert_eq!(goals(RING, Criterion::Sequences), "M.A>go M.A>back M.C>go M.C>back");
}

#[test]
fn a_definition_reaches_a_use_only_if_it_runs_and_is_not_replaced() {
    let text = "input go(k: 0..1)
machine M { var x: 0..2 = 0
initial state A { a: on go(k) -> B { if k == 2 {
x = 1 } else {
x = 2 } } }
state B { b: on go(k) if k == 0 -> C  c: on go -> C {
x = 0 } }
state C { d: when x == 2 -> A } }";
    assert_eq!(goals(text, Criterion::AllDefs), "!M.x:M@4.1 M.x:M@5.1 M.x:M@7.1");
    assert_eq!(goals(text, Criterion::AllUses), "!M.x:M@4.1>M.d M.x:M@5.1>M.d M.x:M@7.1>M.d");
    assert!(goals(text, Criterion::DuPaths).contains(" M.x:M@5.1>M.d:M.b !M.x:M@5.1>M.d:M.c M.x:M@7.1>M.d "));
}

const DEBOUNCED: &str = "tick 1s  input heat(n: 0..9)  input cool  output trip
machine M { var t: 0..9 = 0
on heat(n) {
t = n } on cool {
t = 0 }
initial state Ok { hot: when t > 5 for 3s -> Tripped { send trip } }
state Tripped }";

#[test]
fn the_condition_of_a_debounce_counts_after_every_step() {
    assert_eq!(goals(DEBOUNCED, Criterion::Mcdc), "M.hot:1:true M.hot:1:false");
    assert_eq!(goals(DEBOUNCED, Criterion::Boundaries), "M.hot:1:below M.hot:1:at M.hot:1:above M.hot:due");
    assert_eq!(goals(DEBOUNCED, Criterion::AllUses), "M.t:M@4.1>M.hot M.t:M@5.1>M.hot");
    // Here no value but 0 lasts for the wait.
    let cooling = DEBOUNCED.replace("state Tripped", "state Tripped every 1s { t = 0 }");
    assert_eq!(
        goals(&cooling, Criterion::Boundaries),
        "M.hot:1:below M.hot:1:at M.hot:1:above !M.hot:due M#3:due"
    );
}

#[test]
fn a_case_of_a_debounce_lasts_for_its_wait() {
    let steps = suite(DEBOUNCED, Criterion::Mcdc).tests.into_iter().flat_map(|test| test.run.steps);
    let waits = steps.map(|step| if let Action::Wait { wait_ms, .. } = step.action { wait_ms } else { 0 });
    assert_eq!(waits.sum::<u64>(), 2 * 3000);
}

#[test]
fn mcdc_follows_the_order_of_evaluation() {
    let text = "input go(a: bool, n: 0..2)
        machine M { initial state S { t: on go(a, n) if n != 0 && (4 / n > 0 || a) { } } }";
    assert_eq!(
        goals(text, Criterion::Mcdc),
        "M.t:1:true M.t:1:false M.t:2:true !M.t:2:false !M.t:3:true !M.t:3:false"
    );
}

#[test]
fn boundaries_of_wide_guards_signals_and_timers() {
    let text = "tick 10ms  input level(v: 0..65535)
        machine M {
          var x: 0..65535 = 0
          signal high: bool = x >= 65535
          initial state S { t: on level(v) if v > 47113 { x = v }  u: after 3s -> S }
        }";
    let expected =
        "M.t:1:below M.t:1:at M.t:1:above M.high:1:below M.high:1:at !M.high:1:above M.u:before M.u:due";
    assert_eq!(goals(text, Criterion::Boundaries), expected);
    let steps = suite(text, Criterion::Boundaries).tests.into_iter().flat_map(|test| test.run.steps);
    let levels = Vec::from_iter(steps.filter_map(|step| {
        if let Action::Input { args, .. } = step.action { args[0].as_i64() } else { None }
    }));
    assert!([47112, 47113, 47114, 65534, 65535].iter().all(|level| levels.contains(level)), "{levels:?}");
}

#[test]
fn the_boundaries_in_a_signal_count_where_it_is_read() {
    let spec = |reader: &str| {
        format!(
            "input add(v: 0..9)  input check
            machine M {{ var n: 0..9 = 0  signal high: bool = n > 5  initial state S {{ on add(v) {{ n = v }} {reader} }} }}"
        )
    };
    assert_eq!(
        goals(&spec("when high { n = 0 }"), Criterion::Boundaries),
        "M.high:1:below M.high:1:at M.high:1:above"
    );
    let asked = suite(&spec("on check if high { }"), Criterion::Boundaries);
    let steps = asked.tests.into_iter().flat_map(|test| test.run.steps);
    assert_eq!(
        steps.filter(|it| matches!(&it.action, Action::Input { input, .. } if input == "check")).count(),
        3
    );
}

#[test]
fn the_last_tick_of_a_wait_is_counted_from_the_entry_of_its_own_state() {
    for (ticks, body) in (1..4).flat_map(|ticks| {
        [
            "initial state X { b: after 1s -> Y } state Y  a: after TICKS -> S { n = 1 }",
            "a: after TICKS -> S { n = 1 }",
        ]
        .map(|body| (ticks, body.replace("TICKS", &format!("{ticks}s"))))
    }) {
        let text = format!(
            "tick 1s  input go while M.n == 1  machine M {{ var n: 0..1 = 0  initial state S {{ {body} }} on go {{ }} }}"
        );
        let tests = suite(&text, Criterion::Boundaries).tests;
        let test =
            tests.iter().find(|it| it.covers.iter().any(|id| *id == "boundary:M.a:before")).expect(&text);
        let mut now = 0;
        let is_in_last_tick = |step: &Step| {
            now += if let Action::Wait { wait_ms, .. } = step.action { wait_ms / 1000 } else { 0 };
            matches!(step.action, Action::Input { .. }) && now % ticks == ticks - 1
        };
        assert!(test.run.steps.iter().any(is_in_last_tick), "{text}");
    }
}

#[test]
fn a_use_counts_only_if_evaluation_gets_to_it() {
    let signals = "signal both: bool = armed && x == 1  signal set: bool = x > 0  \
        signal nested: bool = armed && set  signal plain: bool = false";
    for (reader, expected) in [
        ("if armed && x == 1 { }", "!M.x:M@3.1"),
        ("if armed || x == 1 { }", "M.x:M@3.1"),
        ("send out(armed ? x : 0)", "!M.x:M@3.1"),
        ("if both { }", "!M.x:M@3.1"),
        ("if nested { }", "!M.x:M@3.1"),
        ("if plain { }", "M.x:M@3.1"),
        ("send out(armed && x == 1 ? choose(0, 1) : 0)", "!M.x:M@3.1"),
        ("if choose(0..1) == 1 && x == 1 { }", "!M.x:M@3.1"),
    ] {
        let text = format!(
            "input go  output out(n: 0..1)  machine M {{ var x: 0..1 = 0  var armed: bool = false
            {signals}  initial state S {{ on go {{\nx = 1  {reader} }} }} }}
            fault f permanent {{ override M.plain = M.set }}"
        );
        assert_eq!(goals(&text, Criterion::AllDefs), expected, "{reader}");
    }
    let instances = "input go  input ask(k: 0..1) while k == 1
        machine A[i: 0..1] { var x: 0..1 = 0 initial state S { on go {\nx = 1 } } }
        machine B { initial state S { on ask(k) if A[k].x == 1 { } } }";
    assert_eq!(goals(instances, Criterion::AllDefs), "!A[0].x:A[0]@3.1 A[1].x:A[1]@3.1");
}

#[test]
fn an_element_of_an_argument_is_cut_at_any_constant_expression() {
    for constant in ["-5", "-LIMIT", "-2 * 3 + 1", "TABLE[1]", "less(LIMIT - 9)"] {
        let text = format!(
            "const LIMIT = 5  const TABLE = [0, -5]  fn less(n: int): int = n - 1  input go(a: [-9..9; 1])
            machine M {{ initial state S {{ on go(a) if a[0] > {constant} {{ }} }} }}"
        );
        assert_eq!(goals(&text, Criterion::Classes), "go(a[0]=-9..-5) go(a[0]=-4..9)", "{constant}");
    }
}

#[test]
fn classes_are_cut_at_the_guards_and_combined_in_pairs() {
    let text = "input call(n: 0..9, urgent: bool) while !urgent || n < 5
        machine M { initial state S { on call(n, u) if 7 <= n { } } }";
    let expected = [
        "0..4,urgent=false",
        "0..4,urgent=true",
        "5..6,urgent=false",
        "!5..6,urgent=true",
        "7..9,urgent=false",
        "!7..9,urgent=true",
    ];
    assert_eq!(goals(text, Criterion::Classes).replace("call(n=", "").replace(')', ""), expected.join(" "));
}

#[test]
fn messages_and_their_chains() {
    let text = "input go  message one  message two  message never
        machine A { initial state S { on go { send one; if false { send never } } } }
        machine B { initial state S { on one { send two } } }
        machine C { initial state S { on two { }  on never { } } }";
    assert_eq!(goals(text, Criterion::MessageEdges), "A>one>B !A>never>C B>two>C");
    assert_eq!(goals(text, Criterion::MessagePaths), "!A>never>C A>one>B>two>C");
}

#[test]
fn each_input_of_a_gate_decides_it() {
    let text = "fault a permanent  fault b permanent while active(a)
        tree T { top = or(x, y)  event x = active(a)  event y = active(b) }";
    assert_eq!(
        goals(text, Criterion::Gates),
        "T.top:true T.top:true:T.x !T.top:true:T.y T.top:false T.top:false:T.x T.top:false:T.y"
    );
}

#[test]
fn a_requirement_that_nothing_traces_to_is_not_covered() {
    let text = "input go  requirement R1 \"a\"  requirement R2 \"b\"  machine M { initial state S { t: on go { } traces R1 } }";
    assert_eq!(goals(text, Criterion::Requirements), "R1:M.t !R2");
}

#[test]
fn uses_follow_the_weights() {
    let text = "input often weight 9  input seldom  input never weight 0  machine M { initial state S { on often { } on seldom { } on never { } } }";
    let steps = Vec::from_iter(
        suite(text, Criterion::Usage)
            .tests
            .into_iter()
            .flat_map(|test| test.run.steps)
            .map(|step| step.action.to_string()),
    );
    let share = |name: &str| steps.iter().filter(|step| *step == name).count() as f64 / steps.len() as f64;
    assert!(steps.len() == 300 * 50 && (share("often") - 0.9).abs() < 0.01 && share("never") == 0.0);
    assert!((faultweave_testgen::usage::reliability(299) - 0.99).abs() < 1e-4);
}

#[test]
fn with_few_steps_the_worst_failures_are_kept() {
    let model = Case::named("railroad").model;
    let suite = generate(
        &model,
        &Options { criteria: vec![Criterion::Failures], max_steps: Some(100), ..Options::default() },
        &Limits::default(),
    );
    assert!(suite.tests.iter().map(|test| test.run.steps.len() + 1).sum::<usize>() <= 100);
    assert!(["f1", "f4"].contains(&suite.tests[0].failure.as_deref().unwrap()));
    assert!(
        suite.goals.iter().any(|goal| goal.status == Status::Excluded && goal.id.starts_with("failure:f2"))
    );
}

#[test]
fn no_criterion_leaves_a_goal_of_a_generated_spec_undecided() {
    use Criterion::*;
    let criteria =
        [States, TransitionPairs, AllUses, MessagePaths, Gates, EventPairs, Classes, Mcdc, Boundaries];
    for ((text, model), &criterion) in generated(36).zip(criteria.iter().cycle()) {
        if let Some(oracle) = faultweave_conformance::Oracle::new(&model, &[], 20_000) {
            let has_errors = oracle.shortest(!0, None, |step| step.to.is_none()).is_some();
            let suite = generate(
                &model,
                &Options { criteria: vec![criterion], ..Options::default() },
                &Limits::default(),
            );
            crate::suites::assert_sound(&model, &suite, &text);
            assert!(
                suite.goals.iter().all(
                    |goal| goal.status != Status::Unknown || has_errors && crate::suites::is_masked(goal)
                ),
                "{criterion:?}: {:#?}\n{text}",
                suite.goals
            );
        }
    }
}

#[test]
fn a_goal_that_needs_several_tests_is_not_covered_by_some_of_them() {
    let model = compile(
        "input go  input a  input b  output o
         machine C { initial state I { on go -> I { send o } } }
         fault f transient
         failures T { failure F { fault: f  mitigation: Two } }
         mitigation Two then stop { initial state S { on a -> E  on b -> E } final state E }",
    );
    let options = Options { criteria: vec![Criterion::Failures], max_steps: Some(3), ..Options::default() };
    let suite = generate(&model, &options, &Limits::default());
    assert_eq!((suite.tests.len(), suite.goals[0].status), (1, Status::Excluded));
}

#[test]
fn a_message_counts_only_for_the_machine_that_sent_it() {
    let text = |receiver: &str, fault: &str| {
        format!(
            "input go  message hi(n: 0..1)
             machine A {{ initial state S {{ on go {{ send hi(0) }} }} }}
             machine B {{ initial state S {{ on go {{ send hi(1) }} }} }}
             machine C {{ initial state S {{ on hi(n) if any(k in 0..0: n == k) {receiver} }} state T }}
             {fault}"
        )
    };
    for criterion in [Criterion::MessageEdges, Criterion::MessagePaths] {
        assert_eq!(goals(&text("|| true { }", ""), criterion), "A>hi>C B>hi>C");
        assert_eq!(goals(&text("|| true -> T", ""), criterion), "A>hi>C !B>hi>C");
        assert_eq!(goals(&text("{ }", "fault f permanent { send hi(0) }"), criterion), "A>hi>C !B>hi>C");
        let garbled = "fault f permanent { corrupt hi = (count(k in 0..3: k > 9)) }";
        assert_eq!(goals(&text("{ }", garbled), criterion), "A>hi>C B>hi>C");
    }
}

#[test]
fn what_a_criterion_does_not_list_is_an_unknown_goal() {
    let chain = String::from_iter((1..70).map(|at| format!("state S{at} {{ on go -> S{} }}", at + 1)));
    let long = format!(
        "input go  output show(v: 0..1)
         machine M {{ var x: 0..1 = 0
           initial state S0 {{ on go -> S1 {{ x = 1 }} }} {chain} state S70 {{ on go {{ send show(x) }} }} }}"
    );
    assert_eq!(goals(&long, Criterion::DuPaths), "!M.x:?");

    let wide = |size: &str| format!("input go(a: {size})  machine M {{ initial state S {{ on go {{ }} }} }}");
    assert_eq!(goals(&wide("[[bool; 256]; 256]"), Criterion::Classes), "!go:?");
    assert!(goals(&wide("[7..7; 17]"), Criterion::Classes).ends_with(" go(a[15]=7,a[16]=7)"));
}

#[test]
fn causes_beyond_a_limit_on_faults_are_an_excluded_goal() {
    let model = compile("fault a permanent  fault b permanent  hazard H = active(a) && active(b)");
    let options = Options { criteria: vec![Criterion::Causes], max_faults: Some(1), ..Options::default() };
    let goals = generate(&model, &options, &Limits::default()).goals;
    assert_eq!(
        Vec::from_iter(goals.iter().map(|it| (&*it.id, it.status))),
        [("cause:H:?", Status::Excluded)]
    );
}

#[test]
fn an_observer_that_could_fail_makes_no_goal_infeasible() {
    let model = compile(
        "input go
         machine P { var x: 0..3 = 0  signal s: 0..3 = x  signal high: bool = s > 2  initial state S }
         machine M { initial state A { t: on go if active(f) { } } }
         fault f permanent { override P.s = nominal - 1 }",
    );
    let options =
        Options { criteria: vec![Criterion::Transitions, Criterion::Boundaries], ..Options::default() };
    assert_eq!(generate(&model, &options, &Limits::default()).goals[0].status, Status::Covered);

    let status = |condition: &str| {
        let text = format!(
            "input up  machine M {{ var x: 0..3 clamp = 0  initial state S {{ on up {{ x += 1 }} }} }}
             fault f permanent while {condition}  failures T {{ failure F {{ fault: f  applies: M.S }} }}"
        );
        suite(&text, Criterion::Failures).goals[0].status
    };
    assert_eq!(status("6 / M.x == 2"), Status::Unknown);
    assert_eq!(status("6 / (M.x + 1) == 2"), Status::Covered);
    assert_eq!(status("6 / (M.x + 1) == 4"), Status::Infeasible);
}

#[test]
fn a_suite_is_not_called_complete_where_an_output_may_be_late() {
    let text = |tolerance: &str| {
        format!(
            "tick 1s  input go  output beep {tolerance}  machine M {{ initial state S {{ on go {{ send beep }} }} }}"
        )
    };
    let [strict, tolerant] = ["", "within 1s"].map(|tolerance| suite(&text(tolerance), Criterion::Complete));
    assert_eq!([strict.goals[0].status, tolerant.goals[0].status], [Status::Covered, Status::Excluded]);
    assert_eq!(strict.tests[0].run, tolerant.tests[0].run);
}
