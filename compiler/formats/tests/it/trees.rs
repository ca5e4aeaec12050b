//! Fault trees from Galileo and Open-PSA.

use faultweave_formats::trees::to_spec;
use faultweave_formats::{galileo, weave};

use crate::{assert_refused, open_psa};

#[test]
fn a_spare_that_is_both_cold_and_hot_needs_its_dormancy() {
    let tree = |spare| format!("toplevel T; T and C H; C csp a s; H hsp b s; a; b;\ns lambda=1 {spare};");
    assert_refused(galileo::read(tree("").as_bytes()), "line 2: this is a spare of both");
    assert_eq!(galileo::read(tree("dorm=0.5").as_bytes()).unwrap().warnings.len(), 1);
}

#[test]
fn a_unit_that_would_need_converting_is_refused() {
    let model = |unit| {
        open_psa(|_| {
            format!(
                r#"<opsa-mef><define-parameter name="p" unit="{unit}"><int value="5"/></define-parameter></opsa-mef>"#
            )
        })
    };
    assert!(model("hours-1").unwrap().warnings.is_empty());
    assert_refused(model("fit"), "0:1:11: units are not converted");
}

#[test]
fn a_negative_zero_is_written_as_zero() {
    let law = r#"<exponential><float value="-0"/><system-mission-time/></exponential>"#;
    let gate = r#"<define-gate name="g"><event name="e"/></define-gate>"#;
    let model =
        format!(r#"<opsa-mef>{gate}<define-basic-event name="e">{law}</define-basic-event></opsa-mef>"#);
    let spec = to_spec(&open_psa(|_| model.clone()).unwrap(), 1.0).unwrap().text;
    assert!(spec.contains("event e rate 0/h"), "{spec}");
    assert_eq!(weave::real(-0.0), "0");
}
