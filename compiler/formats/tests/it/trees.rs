//! Fault trees from Galileo and Open-PSA.

use faultweave_formats::trees::to_spec;
use faultweave_formats::{galileo, weave};

use crate::{assert_refused, open_psa};

#[test]
fn a_spare_whose_gate_implies_another_dormancy_is_named() {
    let warnings = |gate, spare| {
        galileo::read(format!("toplevel T; T {gate} a G; G or s; a; s lambda=1 {spare};").as_bytes())
            .unwrap()
            .warnings
    };
    for (gate, spare) in [("csp", "dorm=0"), ("hsp", ""), ("wsp", "dorm=0.5")] {
        assert_eq!(warnings(gate, spare), [""; 0]);
    }
    for (gate, spare, text) in [("csp", "", "as hot"), ("wsp", "", "as hot"), ("hsp", "dorm=0", "as stated")]
    {
        assert!(
            matches!(&warnings(gate, spare)[..], [it] if it.contains(text) && it.ends_with("`s`")),
            "{gate}"
        );
    }
}

#[test]
fn a_unit_that_would_need_converting_is_refused() {
    let model = |[defined, read, time]: [&str; 3]| {
        open_psa(|_| {
            format!(
                r#"<opsa-mef><define-parameter name="p" unit="{defined}"><int value="5"/></define-parameter>
                <define-gate name="g"><event name="e"/></define-gate><define-basic-event name="e"><exponential>
                <parameter name="p" unit="{read}"/><system-mission-time unit="{time}"/></exponential></define-basic-event></opsa-mef>"#
            )
        })
    };
    assert!(model(["hours-1", "hours-1", "hours"]).unwrap().warnings.is_empty());
    assert_refused(model(["fit", "hours-1", "hours"]), "0:1:11: units are not converted");
    assert_refused(model(["hours-1", "FIT", "hours"]), "0:3:17: units are not converted");
    assert_refused(model(["hours-1", "hours-1", "years"]), "one in `years`");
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

#[test]
fn mistakes_in_galileo_are_named_with_their_line() {
    let cases = [
        ("toplevel A;\nA and B C;\nB lambda=1;", "line 2: `C` is not defined"),
        ("toplevel A;\nA and B;\nB or A;", "cycle through `A`, `B`"),
        ("toplevel A;\nA 2of3 B B;\nB lambda=1;", "does not fit a gate with 2 inputs"),
        ("toplevel A;\nA lambda=1 repair=2;", "`repair=2` is not supported"),
        ("toplevel A;\nA lambda=-1;", "not negative"),
        ("toplevel A;\n\nA lambda=1", "line 3: this does not end in `;`"),
        ("A lambda=1;", "no `toplevel"),
    ];
    cases.iter().for_each(|(text, message)| assert_refused(galileo::read(text.as_bytes()), message));
}
