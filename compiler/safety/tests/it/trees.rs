//! The figures of a spec's trees. None may be lower than the truth.

use std::fmt::Write;

use faultweave::Status;
use faultweave::fta::Options;
use serde_json::{Value, json};

/// The first tree of a spec.
#[track_caller]
fn tree(spec: &str, options: &Options) -> Value {
    let found = faultweave::Spec::parse(spec).unwrap().fta(options).unwrap();
    assert_eq!(found.status(), Status::Ok, "{spec}");
    json!(found.trees[0])
}

/// Compares to the six digits that other tools print.
#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!(
        found.as_f64().is_some_and(|it| (it - expected).abs() <= 1e-5 * expected),
        "{found}, not {expected:e}"
    );
}

fn exposed(mean: f64) -> f64 {
    -(-mean).exp_m1()
}

/// A tree over the events `a` to `d`, each with `data`.
fn over(top: &str, data: &str, options: &Options) -> Value {
    let events = ["a", "b", "c", "d"].map(|it| format!("event {it} {data}")).join("\n");
    tree(&format!("tick 1s\ntree T {{ top = {top}\n{events} }}"), options)
}

#[test]
fn figures_that_other_tools_have_got_wrong() {
    let cases = [
        ("and(or(a, b), or(a, c))", "probability 0.1", 0.109),
        ("atleast(2, a, b, c, d)", "probability 1e-5", 5.99992e-10),
        ("atleast(3, a, b, c, d)", "probability 1e-5", 3.99997e-15),
        ("atleast(4, a, b, c, d)", "probability 1e-5", 1e-20),
        ("or(a, b)", "probability 0.6", 0.84),
        ("xor(a, b)", "probability 0.6", 0.48),
        ("pand(a, b)", "rate 0.4/h", 0.0543444),
        ("not(or(not(a), not(b)))", "probability 1e-20", 1e-40),
    ];
    for (top, data, expected) in cases {
        assert_near(
            &over(top, data, &Options { mission: Some(1.0), ..Options::default() })["probability"],
            expected,
        );
    }
}

#[test]
fn a_top_that_is_always_true_has_the_empty_cut_set() {
    let found = over("or(a, not(a))", "probability 0.1", &Options { top: usize::MAX, ..Options::default() });
    assert_eq!(
        [&found["probability"], &found["cut_set_count"], &found["cut_sets"]],
        [&json!(1.0), &json!(1), &json!([[]])]
    );
}

#[test]
fn an_event_that_can_pass_is_not_taken_to_stay_where_a_tree_asks_if_it_has() {
    let rest = "input set(to: bool) machine M { var v: bool = false initial final state S { on set(to) { v = to } } }
        fault blip transient probability 0.1 { triggers trip }  fault trip permanent probability 0.2
        fault crack permanent probability 0.2 { triggers blip }";
    for (event, sets) in [
        ("external rate 1e-3/h tested 100h", json!([["e"]])),
        ("= M.v probability 0.1", json!([["e"]])),
        ("= active(blip)", json!([["e"]])),
        ("= active(trip)", json!([["blip"]])),
    ] {
        let spec = format!("{rest} tree T {{ top = and(latched(e), not(e)) event e {event} }}");
        let found = tree(&spec, &Options { top: usize::MAX, mission: Some(1000.0), ..Options::default() });
        let (probability, suffice) = (&found["probability"], &found["cut_sets_sufficient"]);
        assert_eq!(
            (&found["cut_sets"], probability, suffice),
            (&sets, &json!(null), &json!(false)),
            "{event}"
        );
    }
    let stays = format!("{rest} tree T {{ top = and(latched(e), not(e)) event e = active(crack) }}");
    assert_eq!(tree(&stays, &Options::default())["probability"], json!(0.0));
    assert_near(
        &over("and(a, not(latched(or(b, c))))", "probability 0.5", &Options::default())["probability"],
        0.125,
    );
    let apart = over(
        "and(latched(a), latched(b), not(latched(and(a, b))))",
        "probability 0.5",
        &Options { top: usize::MAX, ..Options::default() },
    );
    assert_eq!((&apart["cut_sets"], &apart["upper_bound"]), (&json!([["a", "b"]]), &json!(0.25)));
}

#[test]
fn an_event_is_told_from_a_fault_or_group_of_its_name() {
    let spec =
        "fault a permanent probability 0.1  fault b permanent probability 0.1  common G beta 0.1 = a, b
        tree T { top = or(b, G, q) event b = active(a) event G probability 0.1 event q = active(b) && true }";
    assert_eq!(tree(spec, &Options::default())["single_points"], json!(["G", "T.G", "T.b", "b"]));
}

#[test]
fn an_event_in_every_cut_set_has_an_infinite_reduction_worth() {
    let found = over(
        "or(and(a, b), and(c, a), and(a, d, b))",
        "probability 0.1",
        &Options { importance: true, ..Options::default() },
    );
    let first = &found["importance"][0];
    assert_eq!([&first["event"], &first["reduction_worth"]], ["a", "Infinity"]);
    for (measure, expected) in [("birnbaum", 0.19), ("fussell_vesely", 1.0), ("achievement_worth", 10.0)] {
        assert_near(&first[measure], expected);
    }
    assert_near(&found["importance"][1]["reduction_worth"], 1.9);
}

#[test]
fn a_chain_of_100_000_gates() {
    let mut spec = "tree T {\ntop = g0\nevent a probability 0.25\ngate g100000 = a\n".to_owned();
    (0..100_000).for_each(|at| _ = writeln!(spec, "gate g{at} = or(a, g{})", at + 1));
    assert_eq!(tree(&(spec + "}"), &Options::default())["probability"], 0.25);
}

#[test]
fn what_has_no_exact_figure_has_bounds_and_a_reason() {
    let cases = [
        ("pand(a, b)", "probability 0.5", (0.0, 0.25), "`a` has a probability"),
        ("or(c, held(5s, a))", "probability 0.5", (0.5, 0.75), "a gate in `T` depends on a duration"),
        ("and(a, not(within(5s, b)))", "probability 0.5", (0.25, 0.5), "duration"),
        ("latched(within(5s, a))", "probability 0.5", (0.0, 0.5), "remembers"),
        ("and(a, b)", "", (0.0, 1.0), "`a` has no figure"),
    ];
    for (top, data, (lower, upper), reason) in cases {
        let found = over(top, data, &Options::default());
        assert_eq!(
            [&found["probability"], &found["lower_bound"], &found["upper_bound"]],
            [&json!(null), &json!(lower), &json!(upper)]
        );
        assert!(found["reason"].as_str().unwrap().contains(reason), "{found}");
    }
}

#[test]
fn events_that_are_bound_to_one_fault_are_one_event() {
    let spec = |second: &str| {
        format!(
            "fault f permanent probability 0.1\nfault flood permanent probability 0.5 {{ triggers g }}\n\
             fault g permanent probability 0.2\ntree T {{ top = and(a, b)  event a = active(f)  event b = {second} }}"
        )
    };
    assert_near(&tree(&spec("active(f)"), &Options::default())["probability"], 0.1);
    assert_near(&tree(&spec("!active(f) || active(flood)"), &Options::default())["probability"], 0.05);
    let triggered = tree(&spec("active(g)"), &Options { top: usize::MAX, ..Options::default() });
    assert_near(&triggered["probability"], 0.06);
    assert_eq!(triggered["cut_sets"], json!([["a", "flood"], ["a", "b"]]));
}

#[test]
fn proof_tests_and_common_causes() {
    let spec = "fault pump[k: 0..1] permanent rate 1e-4/h tested 100h\ncommon Batch beta 0.1 = pump\n\
                tree T { top = and(a, b)  event a = active(pump[0])  event b = active(pump[1]) }";
    let after =
        |hours: f64| exposed(1e-5 * hours) + (1.0 - exposed(1e-5 * hours)) * exposed(9e-5 * hours).powi(2);
    let found = tree(spec, &Options { mission: Some(250.0), top: usize::MAX, ..Options::default() });
    assert_near(&found["at_end"], after(50.0));
    assert_near(&found["probability"], after(100.0));
    assert_near(&found["peak_bound"], after(100.0));
    assert_eq!(
        (&found["cut_sets"], &found["single_points"]),
        (&json!([["Batch"], ["a", "b"]]), &json!(["Batch"]))
    );
}

#[track_caller]
fn assert_between(found: &Value, lower: f64, upper: f64) {
    assert!(found["probability"].is_null(), "{found}");
    assert_near(&found["lower_bound"], lower);
    assert_near(&found["upper_bound"], upper);
}

#[test]
fn a_top_that_can_pass_counts_if_it_is_ever_true() {
    let over = |top: &str, b: &str, mission: f64| {
        tree(
            &format!("tree T {{ top = {top}  event a rate 1e-2/h  event b {b} }}"),
            &Options { mission: Some(mission), ..Options::default() },
        )
    };
    let found = over("and(a, not(b))", "rate 1e-2/h", 8760.0);
    assert_near(&found["probability"], 0.5);
    assert_near(&found["at_end"], (-87.6_f64).exp());
    assert_eq!(found["probability_of"], "ever");
    // `a` must be the first of the two.
    assert_near(&over("and(a, not(b))", "rate 3e-2/h", 10.0)["probability"], 0.25 * exposed(0.4));
    assert_near(&over("xor(a, b)", "rate 3e-2/h", 100.0)["probability"], exposed(4.0));
    assert_near(&over("and(not(a), b)", "probability 0.25", 100.0)["probability"], 0.25);
    assert_near(&over("and(a, not(b))", "probability 0.25", 100.0)["probability"], 0.75 * exposed(1.0));

    let tested = over("and(a, not(b))", "rate 1e-2/h tested 10h", 100.0);
    assert_between(&tested, exposed(1.0) * (-0.1_f64).exp(), exposed(1.0));
    // A failure that a test has mended may have made the top true before.
    let mended = over("and(not(a), b)", "rate 1e-3/h tested 10h", 100.0);
    assert_between(&mended, (-1.0_f64).exp() * exposed(0.01), exposed(0.1));
}

#[test]
fn events_that_read_one_fault_are_not_independent() {
    let over = |top: &str, x: &str, y: &str| {
        let spec = format!(
            "input set(to: bool)  machine M {{ var v: bool = false  initial final state S {{ on set(to) {{ v = to }} }} }}
             fault a permanent rate 1e-4/h  fault b permanent rate 5e-7/h  fault c permanent
             fault p permanent probability 0.1  fault q permanent probability 0.1  common G beta 0.5 = p, q
             fault flood permanent probability 0.01 {{ triggers t }}  fault t permanent probability 0
             signal lost: bool = active(a) || active(b)
             tree T {{ top = {top}(x, y)  event x = {x}  event y = {y} }}"
        );
        tree(&spec, &Options { mission: Some(100.0), top: usize::MAX, ..Options::default() })
    };
    let a = exposed(0.01);
    for x in ["active(a) || active(b) probability 0.01", "lost probability 0.01", "lost"] {
        let found = over("and", x, "active(a)");
        assert_near(&found["probability"], a);
        assert_eq!(found["cut_sets"], json!([["y"]]), "{x}");
    }
    // A figure that is higher than the faults allow is not dropped.
    assert_between(&over("or", "lost probability 0.5", "active(a)"), exposed(0.01005), 0.5 + a);
    // Where the faults say little, the stated figures still give a bound.
    let (x, y) = ("active(c) && M.v probability 0.01", "active(c) && !M.v probability 0.02");
    assert_between(&over("and", x, y), 0.0, 0.01);
    assert_between(&over("or", x, y), 0.0, 0.03);
    assert_between(&over("and", "active(p) && M.v probability 0.05", "active(q)"), 0.0, 0.05);
    assert_between(&over("and", "active(t) && M.v probability 0.005", "active(flood)"), 0.0, 0.005);
    // Any other figure claims independence.
    assert_near(&over("and", "active(b) || M.v probability 0.5", "active(a)")["probability"], 0.5 * a);
}

#[test]
fn conditions_over_faults_are_taken_apart() {
    let spec = |condition: &str| {
        format!(
            "fault f[w: 0..7] permanent probability 0.1  const NEEDED = 3
             fn pair(w: int): bool = active(f[2 * w]) && active(f[2 * w + 1])
             signal failed: int = count(w in 0..7: active(f[w]))
             tree T {{ top = e  event e = {condition} }}"
        )
    };
    type Truth = fn(u8) -> bool;
    let cases: [(&str, Truth); 9] = [
        ("all(w in 0..7: active(f[w]))", |set| set == 255),
        ("any(w in 2..4: active(f[w]))", |set| set & 0b11100 != 0),
        ("failed >= NEEDED", |set| set.count_ones() >= 3),
        ("2 == failed", |set| set.count_ones() == 2),
        ("8 - failed < 2", |set| set.count_ones() > 6),
        ("any(w in 0..3: pair(w))", |set| set & set >> 1 & 0b0101_0101 != 0),
        ("any(w in 0..7: w < 7 && active(f[w]) && active(f[w + 1]))", |set| set & set >> 1 != 0),
        ("active(f[0]) != active(f[1])", |set| (set & 3).count_ones() == 1),
        ("(active(f[0]) ? 1 : 0) + (active(f[1]) ? 0 : 1) > 1", |set| set & 3 == 1),
    ];
    for (condition, is_true) in cases {
        let weight = |set: u8| 0.1_f64.powi(set.count_ones() as i32) * 0.9_f64.powi(set.count_zeros() as i32);
        let sets = Vec::from_iter((0..=255).filter(|&set| is_true(set)));
        let least =
            sets.iter().filter(|&&set| !sets.iter().any(|&other| other != set && other & set == other));
        let found = tree(&spec(condition), &Options::default());
        assert_near(&found["probability"], sets.iter().map(|&set| weight(set)).sum());
        assert_eq!(found["cut_set_count"], least.count(), "{condition}");
    }
    let found = tree(&spec(cases[0].0), &Options::default());
    assert_eq!(found["cut_sets_by_order"], json!([{"order": 8, "count": 1}]));
    assert_eq!(found["single_points"], json!([]));
}
