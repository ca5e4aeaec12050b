//! Open-PSA and Galileo files.

use super::files;
use crate::folder::Ended;

#[track_caller]
fn assert_probability(ended: &Ended, expected: f64) {
    let trees = ended.json()["trees"].take();
    assert_eq!(trees.as_array().unwrap().len(), 1);
    assert!((trees[0]["probability"].as_f64().unwrap() / expected - 1.0).abs() < 1e-6, "{trees}");
}

fn fta(file: &str) -> Ended {
    files().faultweave(&format!("fta {file} --mission 1000h --format json"))
}

#[test]
fn a_unit_on_a_reference_is_not_passed_over() {
    fta("unit_ref_fit.xml").expect(1).says("unit_ref_fit.xml:3:55: units are not converted");
}

#[test]
fn a_histogram_stops_only_the_tops_that_read_it() {
    let message =
        "`top` has no figure: histogram_spec.xml:4:28: the standard and SCRAM give a <histogram> different";
    assert_eq!(fta("histogram_spec.xml").expect(1).says(message).out, "");

    let folder = files();
    let other = r#"<opsa-mef><define-gate name="other"><event name="b"/></define-gate>
        <define-basic-event name="b"><float value="0.25"/></define-basic-event></opsa-mef>"#;
    folder.write("other.xml", other);
    let run = |command: &str| folder.faultweave(&command.replace('@', "histogram_spec.xml other.xml"));
    assert_probability(&run("fta @ --format json").expect(1).says(message), 0.25);
    assert_probability(&run("fta @ --tree other --format json").expect(0), 0.25);
    run("fta @ --tree top").expect(1).says(message);
    run("import @ -o a.weave").expect(1).says(message);
    assert_probability(&run("fta a.weave --format json").expect(0), 0.25);
}

#[test]
fn xml_is_read_in_the_encoding_that_it_declares() {
    assert_probability(&fta("latin1.xml").expect(0), 0.001 / 0.101);
    files().faultweave("import latin1.xml").expect(0).says("\"Défaillance\"");
}

#[test]
fn a_model_with_nothing_to_compute_is_no_success() {
    fta("event_tree_only.xml").expect(1).says("there is no gate");
    files().faultweave("import event_tree_only.xml").expect(2).says("there is no gate");
}

#[test]
fn a_spare_without_dormancy_is_hot() {
    for file in ["csp.dft", "csp_gate.dft"] {
        assert_probability(
            &fta(file).expect(0).says("a spare without `dorm` is taken as hot"),
            0.009_055_917,
        );
    }
}

#[test]
fn a_sequence_is_no_input_of_a_gate() {
    fta("seq_input.dft").expect(1).says("line 2: `S` only restricts the order of failures");
}
