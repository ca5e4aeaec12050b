//! Mealy machines in DOT.

use faultweave_formats::{Error, Imported};

use crate::{assert_refused, dot, utf16};

fn import(statements: &str) -> Result<Imported, Error> {
    dot(format!("digraph {{ {statements} }}").as_bytes())
}

#[track_caller]
fn assert_same(statements: &str, plain: &str) {
    let spec = |it| import(&format!("__start0 -> a; b; c; {it}")).unwrap().text;
    assert_eq!(spec(statements), spec(plain));
}

#[test]
fn an_edge_may_join_several_nodes() {
    let plain = r#"b -> a [label="x/1"] c -> a [label="x/1"]"#;
    for sources in ["{b c}", "b, c", "subgraph s { b; { c } }", "{ b, c, }"] {
        assert_same(&format!(r#"{sources} -> a [label="x/1"]"#), plain);
    }
    assert_same(r#"{b c} -> {a} [label="x/1"]"#, plain);
    assert_refused(import(r#"a -> {b c} [label="x/1"]"#), "state a has two transitions for `x`");
    assert_refused(import(r#"subgraph s { a } subgraph s { b } -> c [label="x/1"]"#), "opened twice");
}

#[test]
fn each_kind_of_line_end_parts_the_transitions_of_a_label() {
    let plain = r#"a -> b [label="x/1"] a -> b [label="y/2"]"#;
    let table = "<<table><tr><td>x</td><td>/</td><td>1</td></tr><tr><td>y/2</td></tr></table>>";
    for label in [r#""x/1\ny/2""#, r#""x/1\ly/2\l""#, "\"x/1\r\ny/2\"", "<x/1<br/>y/2>", table] {
        assert_same(&format!("a -> b [label={label}]"), plain);
    }
    assert_same(r#"a -> b [label="x\n/ 1"]"#, r#"a -> b [label="x/1"]"#);
    assert_refused(import(r#"a -> b [label="x/1\ny/2\nz"]"#), "needs a label");
    assert_refused(import(r#"a -> b [label="x/1" dir=back]"#), "direction is unclear");
}

#[test]
fn the_initial_state_is_not_guessed_against_the_evidence() {
    let edges = r#"a -> a [label="x/1"] b -> a [label="x/2"]"#;
    for mark in ["node [color=red] b node [color=black]", "{ node [shape=point] s } s -> b [label=\"\"]"] {
        assert!(import(&format!("{mark} {edges}")).unwrap().text.contains("initial state b"));
    }
    assert_refused(import(edges), "none is marked, and a does not lead to b");
    let cycle = r#"a -> b [label="x/1"] b -> a [label="x/2"]"#;
    assert_refused(import(cycle), "a is not the only state that leads to all); name it with --start");
    assert!(import(&cycle.replace("a ", "s0 ")).unwrap().text.contains("initial state s0"));
    assert!(import(&cycle.replace("-> a", "-> b")).unwrap().text.contains("initial state a"));
}

#[test]
fn a_file_is_utf8_or_marked_as_utf16() {
    let text = "digraph {\ra -> a [label=\"é/1\"] }";
    assert_eq!(dot(&utf16(text)).unwrap().text, dot(text.as_bytes()).unwrap().text);
    assert_refused(dot(&utf16(text)[2..]), "line 1 is not UTF-8");
    assert_refused(dot(&Vec::from_iter(text.chars().map(|it| it as u8))), "line 2 is not UTF-8");
}
