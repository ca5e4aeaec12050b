//! Generated suites.

use std::collections::HashSet;

use faultweave::Spec;
use faultweave::tests::{Criterion, Options};
use serde_json::{Value, json};

const BURNER: &str = include_str!("../../../../tests/specs/gas_burner.weave");

fn suite_of(spec: &str, cover: &[Criterion]) -> Value {
    json!(Spec::parse(spec).unwrap().tests(&Options { cover: cover.into(), ..Options::default() }).unwrap())
}

#[test]
fn a_file_as_people_save_it_gives_the_same_suite() {
    let clean = suite_of(BURNER, &[]);
    let windows = format!("\u{feff}{}", BURNER.replace('\n', "\r\n").replace("  ", "\t "));
    for saved in [windows, BURNER.replace('\n', "\r")] {
        let suite = suite_of(&saved, &[]);
        assert_eq!((&suite["tests"], &suite["goals"]), (&clean["tests"], &clean["goals"]));
    }
}

#[test]
fn no_two_goals_share_an_id() {
    let spec = "input x input y input `x>y` input `y>x`
        machine M { var a: bool = false var b: bool = false
          initial state A { on x { a = true } on y { b = true } } }
        tree T { top = and(top, e, e) gate top = or(e, f) event e = M.a event f = M.b }";
    let suite = suite_of(spec, Criterion::ALL);
    let ids = Vec::from_iter(suite["goals"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()));
    assert_eq!(ids.len(), HashSet::<_>::from_iter(&ids).len(), "{ids:?}");
    assert!(ids.contains(&"gate:T.top:true:T.`top`"), "{ids:?}");
}
