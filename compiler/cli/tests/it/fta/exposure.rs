//! No figure is lower than the truth: latent faults, proof tests, and counts that may be short.

use super::{assert_near, exposed, tree, trees};
use crate::folder::Folder;

const FLIGHT: &str = "fault pump_off permanent rate 3e-5/h
    fault selector_stuck permanent rate 1e-5/h tested 100h
    tree Loss { top = and(pump, selector)  event pump = active(pump_off)  event selector = active(selector_stuck) }";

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
