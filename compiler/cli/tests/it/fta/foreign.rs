//! Open-PSA and Galileo files that are written here.

use serde_json::json;

use super::{assert_near, import, tree, trees};
use crate::faultweave;

/// A model whose top is `formula`, over the events `a`, `b` and `c` at 0.1, 0.2 and 0.3.
fn model(formula: &str, more: &str) -> String {
    let event = |(name, figure)| {
        format!(r#"<define-basic-event name="{name}"><float value="{figure}"/></define-basic-event>"#)
    };
    let events = [("a", 0.1), ("b", 0.2), ("c", 0.3)].map(event).concat();
    let formula = ["a", "b", "c"].iter().fold(formula.to_owned(), |all, it| {
        all.replace(&format!("${it}"), &format!(r#"<event name="{it}"/>"#))
    });
    format!(
        "<opsa-mef>\n<define-fault-tree name=\"T\">\n<define-gate name=\"top\">{formula}</define-gate>\n{more}\
         </define-fault-tree>\n<model-data>{events}</model-data></opsa-mef>"
    )
}

#[track_caller]
fn assert_refused(name: &str, text: &str, message: &str) {
    let (status, out, errors) = faultweave(&[(name, text.as_bytes())], &format!("fta {name}"));
    assert!(status == 1 && out.is_empty() && errors.contains(message), "{status}: {errors}");
}

#[test]
fn each_connective_means_the_same_once_imported() {
    let cases = [
        ("<nor>$a$b</nor>", 0.72),
        ("<iff>$a$b</iff>", 0.74),
        ("<imply>$a$b</imply>", 0.92),
        ("<xor>$a$b$c</xor>", 0.404),
        (r#"<cardinality min="1" max="2">$a$b$c</cardinality>"#, 0.49),
        (r#"<and><constant value="true"/><not><nand>$a$c</nand></not></and>"#, 0.03),
    ];
    for (formula, expected) in cases {
        let xml = model(formula, "");
        assert_near(&trees("a.xml", &xml, "")[0]["probability"], expected);
        let spec = import("a.xml", &xml, "").0;
        assert_near(&tree(&spec, "")["probability"], expected);
        let (status, _, findings) = faultweave(&[("a.weave", spec.as_bytes())], "check a.weave");
        assert!(status == 0 && !findings.contains("warning["), "{findings}");
    }
}

#[test]
fn mistakes_in_open_psa_are_named_with_their_place() {
    let gate = |name, input| format!(r#"<define-gate name="{name}"><gate name="{input}"/></define-gate>"#);
    let event = |value: &str| format!(r#"<define-basic-event name="x">{value}</define-basic-event>"#);
    let parameter = r#"<define-parameter name="p"><parameter name="p"/></define-parameter>"#;
    let cases = [
        (
            model(r#"<gate name="x"/>"#, &(gate("x", "y") + &gate("y", "x"))),
            "a.xml:4:1: a gate cannot be its own input, but there is a cycle through `x`, `y`",
        ),
        (model(r#"<or>$a<gate name="b"/></or>"#, ""), "there is no gate `b`"),
        (model("$a", &gate("top", "top")), "`top` is defined twice"),
        (model(r#"<atleast min="3">$a$b</atleast>"#, ""), "asks for 3 of its 2 inputs"),
        (model("<pand>$a$b</pand>", ""), "<pand> is not a formula"),
        (model("$a", &event(r#"<float value="1.5"/>"#)), "between 0 and 1, but is 1.5"),
        (model("$a", &event(r#"<div><int value="0"/><int value="0"/></div>"#)), "but is NaN"),
        (model("$a", &(event(r#"<parameter name="p"/>"#) + parameter)), "`p` depends on itself"),
        (model("$a", r#"<define-substitution name="s"/>"#), "substitutions are not supported"),
        (model("$a", "<open>"), "not well-formed XML"),
    ];
    cases.iter().for_each(|(xml, message)| assert_refused("a.xml", xml, message));
}

#[test]
fn files_are_included_or_named_together() {
    let include = |href| format!(r#"<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{href}"/>"#);
    let part = r#"<define-basic-event name="x"><float value="0.5"/></define-basic-event>"#;
    let top = r#"<and>$a<event name="x"/></and>"#;
    let (whole, lacking, data) = (
        model(top, &include("parts/x%201.xml")),
        model(top, ""),
        format!("<opsa-mef><model-data>{part}</model-data></opsa-mef>"),
    );
    let files =
        [("whole.xml", &*whole), ("parts/x 1.xml", part), ("lacking.xml", &lacking), ("data.xml", &data)];
    for names in ["whole.xml", "lacking.xml data.xml"] {
        let (status, out, errors) =
            faultweave(&files.map(|(name, text)| (name, text.as_bytes())), &format!("fta {names}"));
        assert!(status == 0 && out.contains("probability: 0.05"), "{out}{errors}");
    }
    assert_refused("a.xml", &model("$a", &include("a.xml")), "includes itself");
    assert_refused("a.xml", &model("$a", &include("file:///a.xml")), "only a local XML file");
    assert_refused("a.xml", &model("$a", &include("none.xml")), "cannot read none.xml");
}

#[test]
fn a_formula_that_is_nested_100_000_deep() {
    let xml = model(&format!("{}$a{}", "<not>".repeat(100_000), "</not>".repeat(100_000)), "");
    assert_near(&trees("a.xml", &xml, "")[0]["probability"], 0.1);
}

#[test]
fn a_cold_spare_is_imported_as_a_bound_and_named() {
    let dft = "/* two pumps */ toplevel \"both\";\n\"both\" csp \"main\" \"spare\"; // cold\nmain lambda = 1; spare lambda=1 dorm=0;";
    let exact = 1.0 - 2.0 * (-1.0_f64).exp();
    assert_near(&trees("a.dft", dft, "--mission 1h")[0]["probability"], exact);
    let (spec, messages) = import("a.dft", dft, "");
    assert!(
        messages.contains("`spare`: the language has no dormancy") && spec.contains("has no spare gate"),
        "{messages}"
    );
    let found = tree(&spec, "--mission 1h");
    assert!(found["probability"].is_null() && found["upper_bound"].as_f64().unwrap() > exact, "{found}");
}

#[test]
fn names_and_labels_stay_text() {
    let xml = model(
        r#"<or>$a<event name="if"/><event name="x`y"/></or>"#,
        r#"
        <define-basic-event name="if"><label>"} tree &lt;&amp; \</label><float value="0.5"/></define-basic-event>
        <define-basic-event name="x`y"><float value="0.25"/></define-basic-event>"#,
    );
    let found = tree(&import("a.xml", &xml, "").0, "--list");
    assert_eq!(found["cut_sets"], json!([["if"], ["x'y"], ["a"]]));
}

#[test]
fn trees_that_give_one_event_two_figures_are_not_exported() {
    let export = |figure: &str| {
        let spec = format!(
            "fault f permanent probability 0.1 machine M {{ initial final state A }}
            tree T {{ top = x event x = active(f) probability {figure} }}
            tree U {{ top = y event y = active(f) }}"
        );
        faultweave(&[("a.weave", spec.as_bytes())], "export a.weave --to open-psa")
    };
    let (status, _, errors) = export("0.001");
    assert!(status == 2 && errors.contains("`T` and `U` have different figures"), "{errors}");
    assert_near(&trees("a.xml", &export("0.1").1, "")[1]["probability"], 0.1);
}

#[test]
fn a_chain_with_huge_states_keeps_to_the_time_limit() {
    let link = |at: usize| format!("g{at} pand g{} e{at}; e{at} lambda=1;\n", at + 1);
    let dft = format!("toplevel g0; {} g20000 lambda=1;", String::from_iter((0..20_000).map(link)));
    let began = std::time::Instant::now();
    let (status, ..) = faultweave(&[("a.dft", dft.as_bytes())], "fta a.dft --mission 1h --max-time 2");
    assert!(status == 3 && began.elapsed().as_secs() < 30, "{status} after {:?}", began.elapsed());
}
