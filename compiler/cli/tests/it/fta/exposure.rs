//! No figure is lower than the truth: latent faults, tops that can pass, and events that read the same faults.

use serde_json::{Value, json};

use super::{assert_near, tree, trees};
use crate::folder::Folder;

const FLIGHT: &str = "fault pump_off permanent rate 3e-5/h
    fault selector_stuck permanent rate 1e-5/h tested 100h
    tree Loss { top = and(pump, selector)  event pump = active(pump_off)  event selector = active(selector_stuck) }";

fn exposed(mean: f64) -> f64 {
    -(-mean).exp_m1()
}

#[track_caller]
fn assert_between(found: &Value, lower: f64, upper: f64) {
    assert!(found["probability"].is_null(), "{found}");
    assert_near(&found["lower_bound"], lower);
    assert_near(&found["upper_bound"], upper);
}

#[test]
fn a_latent_fault_counts_with_its_longest_exposure() {
    let found = tree(FLIGHT, "--mission 5h --list --importance");
    assert_near(&found["probability"], 1.49914e-7);
    assert_near(&found["at_end"], 7.49925e-9);
    assert_near(&found["cut_set_probabilities"][0], 1.49914e-7);
    assert_near(&found["importance"][1]["probability"], exposed(1e-3));
    assert_eq!(found["probability_of"], "worst_mission");

    let folder = Folder::with(&[("a.weave", FLIGHT)]);
    let run = |command: &str| folder.faultweave(&format!("{command} a.weave --mission 5h")).expect(0);
    run("fta").says(
        "probability in the worst mission of 5 h: 1.49914e-7\n  at the end of the first mission: 7.49925e-9",
    );
    run("causes").says("at most 1.49914e-7").says("pump_off + selector_stuck  probability 1.49914e-7");
    let page = run("report").says("in the worst mission of 5 h: <strong>1.49914e-7");
    page.says("at most <strong>1.49914e-7");
    let causes = run("causes --format json").json();
    assert_eq!([&causes["format"], &run("fta --format json").json()["format"]], [2, 2]);
    assert_near(&causes["hazards"][0]["causes"][0]["at_end"], 7.49925e-9);
    assert_near(&tree(&run("causes --tree").out, "--mission 5h")["probability"], 1.49914e-7);
}

#[test]
fn a_proof_test_within_the_mission_lowers_a_tree_but_no_cause() {
    let folder = Folder::with(&[("a.weave", FLIGHT)]);
    let run = |command: &str| folder.faultweave(&format!("{command} a.weave --mission 1010h")).expect(0);
    run("fta").says("probability at the worst single moment of a mission of 1010 h");
    let found = tree(FLIGHT, "--mission 1010h");
    assert_near(&found["probability"], exposed(3e-5 * 1010.0) * exposed(1e-3));
    assert_near(&found["at_end"], exposed(3e-5 * 1010.0) * exposed(1e-4));
    let whole = exposed(3e-5 * 1010.0) * exposed(1e-5 * 1010.0);
    let hazard = &run("causes --format json").json()["hazards"][0];
    assert_near(&hazard["causes"][0]["probability"], whole);
    // The tenth mission begins 90 h after a test.
    let bound = exposed(3e-5 * 1010.0) * exposed(1e-5 * 1100.0);
    assert_near(&hazard["upper_bound"], bound);
    assert_near(&tree(&run("causes --tree").out, "--mission 1010h")["probability"], bound);

    let yearly = tree("tree T { top = e  event e rate 2e-6/h tested 8760h }", "--mission 8760h");
    assert_near(&yearly["probability"], 0.0173674);
}

#[test]
fn other_tools_files_keep_their_figures() {
    let xml = Folder::with(&[("a.weave", FLIGHT)]).faultweave("export a.weave --to open-psa").expect(0).out;
    let found = &trees("a.xml", &xml, "--mission 5h")[0];
    assert_near(&found["probability"], 7.49925e-9);
    assert_eq!(found["probability_of"], "end");
}

#[test]
fn a_top_that_can_pass_counts_if_it_is_ever_true() {
    let over = |top: &str, b: &str, mission: &str| {
        tree(
            &format!("tree T {{ top = {top}  event a rate 1e-2/h  event b {b} }}"),
            &format!("--mission {mission}"),
        )
    };
    let found = over("and(a, not(b))", "rate 1e-2/h", "8760h");
    assert_near(&found["probability"], 0.5);
    assert_near(&found["at_end"], (-87.6_f64).exp());
    assert_eq!(found["probability_of"], "ever");
    // `a` must be the first of the two.
    assert_near(&over("and(a, not(b))", "rate 3e-2/h", "10h")["probability"], 0.25 * exposed(0.4));
    assert_near(&over("xor(a, b)", "rate 3e-2/h", "100h")["probability"], exposed(4.0));
    assert_near(&over("and(not(a), b)", "probability 0.25", "100h")["probability"], 0.25);
    assert_near(&over("and(a, not(b))", "probability 0.25", "100h")["probability"], 0.75 * exposed(1.0));

    let tested = over("and(a, not(b))", "rate 1e-2/h tested 10h", "100h");
    assert_between(&tested, exposed(1.0) * (-0.1_f64).exp(), exposed(1.0));
    // A failure that a test has mended may have made the top true before.
    let mended = over("and(not(a), b)", "rate 1e-3/h tested 10h", "100h");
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
        tree(&spec, "--mission 100h --list")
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
        let found = tree(&spec(condition), "");
        assert_near(&found["probability"], sets.iter().map(|&set| weight(set)).sum());
        assert_eq!(found["cut_set_count"], least.count(), "{condition}");
    }
    let found = tree(&spec(cases[0].0), "");
    assert_eq!(found["cut_sets_by_order"], json!([{"order": 8, "count": 1}]));
    assert_eq!(found["single_points"], json!([]));
}

#[test]
fn a_count_says_what_it_counts_and_whether_there_may_be_more() {
    let spec = "machine M { initial final state S }  fault f[k: 0..2] permanent  hazard H = any(k in 0..2: active(f[k]))
        failures T { failure F { fault: f[0]  mitigation: Stop } }  mitigation Stop then stop";
    let folder = Folder::with(&[("a.weave", spec)]);
    folder
        .faultweave("report a.weave")
        .expect(0)
        .says(", 3 single points of failure (2 without a mitigation)");
    let bounded = folder.faultweave("report a.weave --max-faults 0");
    bounded.says(", at least 0 single points of failure (at least 0 without a mitigation)");

    let crash = |fault: &str| {
        let spec = format!(
            "input go  fault f permanent  fault g permanent  hazard H = active(f) || M is Over
             machine M {{
               var n: 0..0 = 0
               initial final state S {{ on go if active({fault}) -> Over {{ n += 1 }} }}
               final state Over
             }}"
        );
        Folder::with(&[("a.weave", &spec)]).faultweave("causes a.weave").expect(1)
    };
    crash("g").says("H: at least 1 cause\n");
    crash("f").says("H: 1 cause\n");
}
