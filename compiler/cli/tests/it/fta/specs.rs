//! Trees in specs.

use serde_json::{Value, json};

use super::{assert_near, exposed, tree, trees};
use crate::faultweave;

const COOLING: &str = include_str!("../../../../../examples/reactor_cooling/reactor_cooling.weave");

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
    let events = ["a", "b", "c", "d"].map(|it| format!("event {it} probability 0.1")).join("\n");
    let found = tree(
        &format!("tree T {{ top = or(and(b, c, d), and(a, b), and(a, c))\n{events} }}"),
        "--top 1 --max-faults 2",
    );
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
