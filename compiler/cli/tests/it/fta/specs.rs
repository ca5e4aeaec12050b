//! Trees in specs.

use std::fmt::Write;

use serde_json::{Value, json};

use super::{assert_near, tree, trees};
use crate::faultweave;

const COOLING: &str = include_str!("../../../../../examples/reactor_cooling/reactor_cooling.weave");

/// A tree over the events `a` to `d`, each with `data`.
fn over(top: &str, data: &str, options: &str) -> Value {
    let events = ["a", "b", "c", "d"].map(|it| format!("event {it} {data}")).join("\n");
    tree(&format!("tick 1s\ntree T {{ top = {top}\n{events} }}"), options)
}

fn exposed(mean: f64) -> f64 {
    -(-mean).exp_m1()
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
        assert_near(&over(top, data, "--mission 1h")["probability"], expected);
    }
}

#[test]
fn a_top_that_is_always_true_has_the_empty_cut_set() {
    let found = over("or(a, not(a))", "probability 0.1", "--list");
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
        let found = tree(&spec, "--list --mission 1000h");
        let (probability, suffice) = (&found["probability"], &found["cut_sets_sufficient"]);
        assert_eq!(
            (&found["cut_sets"], probability, suffice),
            (&sets, &json!(null), &json!(false)),
            "{event}"
        );
    }
    let stays = format!("{rest} tree T {{ top = and(latched(e), not(e)) event e = active(crack) }}");
    assert_eq!(tree(&stays, "")["probability"], json!(0.0));
    assert_near(&over("and(a, not(latched(or(b, c))))", "probability 0.5", "")["probability"], 0.125);
    let apart = over("and(latched(a), latched(b), not(latched(and(a, b))))", "probability 0.5", "--list");
    assert_eq!((&apart["cut_sets"], &apart["upper_bound"]), (&json!([["a", "b"]]), &json!(0.25)));
}

#[test]
fn an_event_is_told_from_a_fault_or_group_of_its_name() {
    let spec =
        "fault a permanent probability 0.1  fault b permanent probability 0.1  common G beta 0.1 = a, b
        tree T { top = or(b, G, q) event b = active(a) event G probability 0.1 event q = active(b) && true }";
    assert_eq!(tree(spec, "")["single_points"], json!(["G", "T.G", "T.b", "b"]));
}

#[test]
fn an_event_in_every_cut_set_has_an_infinite_reduction_worth() {
    let found = over("or(and(a, b), and(c, a), and(a, d, b))", "probability 0.1", "--importance");
    let first = &found["importance"][0];
    assert_eq!([&first["event"], &first["reduction_worth"]], ["a", "Infinity"]);
    for (measure, expected) in [("birnbaum", 0.19), ("fussell_vesely", 1.0), ("achievement_worth", 10.0)] {
        assert_near(&first[measure], expected);
    }
    assert_near(&found["importance"][1]["reduction_worth"], 1.9);
}

#[test]
fn a_count_keeps_all_its_digits() {
    let votes = Vec::from_iter((0..50).map(|at| format!("or(a{at}, b{at}, c{at})"))).join(", ");
    let events: String = (0..50).map(|at| format!("event a{at} event b{at} event c{at}\n")).collect();
    let spec = format!("tree T {{ top = and({votes})\n{events} }}");
    let out = faultweave(&[("a.weave", spec.as_bytes())], "fta a.weave --format json").1;
    assert!(out.contains(&format!("\"cut_set_count\": {},", 3_u128.pow(50))), "{out}");
}

#[test]
fn a_cycle_of_gates_is_named() {
    let spec = b"tree T { top = x  gate x = or(a, y)  gate y = and(a, x)  event a }";
    let (status, _, errors) = faultweave(&[("a.weave", spec)], "fta a.weave");
    assert!(status == 1 && errors.contains("T.x") && errors.contains("T.y"), "{errors}");
}

#[test]
fn a_chain_of_100_000_gates() {
    let mut spec = "tree T {\ntop = g0\nevent a probability 0.25\ngate g100000 = a\n".to_owned();
    (0..100_000).for_each(|at| _ = writeln!(spec, "gate g{at} = or(a, g{})", at + 1));
    assert_eq!(tree(&(spec + "}"), "")["probability"], 0.25);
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
        let found = over(top, data, "");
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
    assert_near(&tree(&spec("active(f)"), "")["probability"], 0.1);
    assert_near(&tree(&spec("!active(f) || active(flood)"), "")["probability"], 0.05);
    let triggered = tree(&spec("active(g)"), "--list");
    assert_near(&triggered["probability"], 0.06);
    assert_eq!(triggered["cut_sets"], json!([["a", "flood"], ["a", "b"]]));
}

#[test]
fn proof_tests_and_common_causes() {
    let spec = "fault pump[k: 0..1] permanent rate 1e-4/h tested 100h\ncommon Batch beta 0.1 = pump\n\
                tree T { top = and(a, b)  event a = active(pump[0])  event b = active(pump[1]) }";
    let after =
        |hours: f64| exposed(1e-5 * hours) + (1.0 - exposed(1e-5 * hours)) * exposed(9e-5 * hours).powi(2);
    let found = tree(spec, "--mission 250h --list");
    assert_near(&found["at_end"], after(50.0));
    assert_near(&found["probability"], after(100.0));
    assert_near(&found["peak_bound"], after(100.0));
    assert_eq!(
        (&found["cut_sets"], &found["single_points"]),
        (&json!([["Batch"], ["a", "b"]]), &json!(["Batch"]))
    );
}

#[test]
fn the_mission_is_stated_or_warned_about() {
    let spec = "fault f permanent rate 1e-6/h\ntree T { top = a  event a = active(f) }\n";
    let (_, out, messages) = faultweave(&[("a.weave", spec.as_bytes())], "fta a.weave");
    assert!(out.contains("after 8760 h") && messages.contains("--mission"), "{out}{messages}");
    let with_table = format!("{spec}failures F mission 10h {{ failure F1 {{ fault: f }} }}");
    assert_near(&tree(&with_table, "")["probability"], exposed(1e-5));
    let with_two = format!("{with_table} failures G mission 20000h {{ failure G1 {{ fault: f }} }}");
    assert_near(&tree(&with_two, "")["probability"], exposed(0.02));
    assert_near(&tree(&with_table, "--mission 90min")["probability"], exposed(1.5e-6));
    assert_eq!(faultweave(&[("a.weave", spec.as_bytes())], "fta a.weave --mission 10").0, 2);
}

#[test]
fn a_part_of_the_cut_sets_says_that_it_is_one() {
    let found = over("or(and(b, c, d), and(a, b), and(a, c))", "probability 0.1", "--top 1 --max-faults 2");
    let fields = ["cut_set_count", "complete", "all_listed"].map(|it| found[it].clone());
    assert_eq!(fields, [json!(2), json!(false), json!(false)]);
}

#[test]
fn causes_have_figures_and_imply_a_tree() {
    let run = |options: &str| {
        faultweave(&[("a.weave", COOLING.as_bytes())], &format!("causes a.weave --mission 720h {options}")).1
    };
    let causes: Value = serde_json::from_str(&run("--format json")).unwrap();
    let implied = trees("a.weave", &run("--tree"), "--mission 720h --list");
    assert_eq!(implied.len(), 2);
    for (hazard, tree) in causes["hazards"].as_array().unwrap().iter().zip(&implied) {
        assert_eq!(hazard["name"], tree["name"]);
        assert_near(&hazard["upper_bound"], tree["probability"].as_f64().unwrap());
        let sets = tree["cut_sets"].as_array().unwrap();
        assert!(hazard["causes"].as_array().unwrap().iter().all(|it| sets.contains(&it["faults"])), "{tree}");
    }
    assert_near(&causes["hazards"][0]["causes"][0]["probability"], exposed(720.0 * 1e-7));

    let cut_short: Value = serde_json::from_str(&run("--format json --max-faults 1")).unwrap();
    assert!(
        cut_short["hazards"][0]["upper_bound"].is_null()
            && cut_short["hazards"][0]["no_bound_reason"].is_string()
    );
    assert!(tree(&run("--tree --max-faults 1"), "")["probability"].is_null());
}

#[test]
fn the_manual_shows_what_the_example_gives() {
    let out = faultweave(&[("a.weave", COOLING.as_bytes())], "fta a.weave --mission 8760h --top 3").1;
    assert!(include_str!("../../../../../docs/fault-trees.md").replace('\r', "").contains(&out), "{out}");
}

#[test]
fn the_implied_tree_has_no_figure_for_a_fault_that_a_given_one_makes_likelier() {
    let spec =
        "fault a permanent probability 0.001 fault b permanent probability 0.001 common Both beta 0.1 = a, b
        machine M { initial final state A } hazard H = active(a) && active(b)";
    let (_, implied, errors) = faultweave(&[("a.weave", spec.as_bytes())], "causes a.weave --given a --tree");
    assert!(errors.contains("makes those likelier"), "{errors}");
    let found = tree(&implied, "");
    assert!(found["probability"].is_null() && found["upper_bound"] == 1.0, "{found}");
}
