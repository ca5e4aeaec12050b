//! Fault trees from Galileo and Open-PSA.

use faultweave_formats::galileo;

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
