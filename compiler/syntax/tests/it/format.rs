//! The formatter: its style by example, and its laws on every spec there is.

use faultweave_generator::{Options, project_specs, spec};
use faultweave_syntax::format::{Refusal, format};
use faultweave_syntax::{SyntaxKind, SyntaxToken, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[track_caller]
fn formatted(text: &str) -> String {
    let file = parse(text);
    format(&file).unwrap_or_else(|refusal| panic!("{refusal}: {:?}\n{text}", file.errors()))
}

fn tokens(text: &str) -> impl Iterator<Item = SyntaxToken> {
    parse(text).syntax().descendants_with_tokens().filter_map(|element| element.into_token())
}

/// The tokens and comments in order, less the separators that are optional.
fn words(text: &str) -> Vec<String> {
    let kept =
        tokens(text).filter(|it| it.kind() != SyntaxKind::Whitespace && !matches!(it.text(), ";" | ","));
    kept.map(|token| token.text().trim_end().to_owned()).collect()
}

#[track_caller]
fn assert_laws(text: &str) -> String {
    let once = formatted(text);
    assert_eq!(words(&once), words(text));
    let twice = formatted(&once);
    let change = once.lines().zip(twice.lines()).find(|(a, b)| a != b);
    assert!(once == twice, "formatting again changes {change:#?} in\n{once}");
    once
}

#[track_caller]
fn check(before: &str, after: &str) {
    let result = assert_laws(before);
    assert!(result == after, "got\n{result}\nnot\n{after}");
}

/// For text that is already in the style.
#[track_caller]
fn keeps(text: &str) {
    check(text, text);
}

#[test]
fn spacing() {
    check(
        "const A:[0 .. 3;2]=[ - 1+2*3 ; 2 ] fn f ( a:bool , ):int=a?M [ 0 ] . x:count( i in 0..2:! b[i] )",
        "const A: [0..3; 2] = [-1 + 2 * 3; 2]\nfn f(a: bool): int = a ? M[0].x : count(i in 0..2: !b[i])\n",
    );
    check(
        "fault f [k:0..1]transient rate 2e-6 / h{corrupt m=(1,2)drop m if p}",
        "fault f[k: 0..1] transient rate 2e-6/h { corrupt m = (1, 2); drop m if p }\n",
    );
    check(
        "failures T{failure F{applies:M . *,N.S rate:1 /h}}",
        "failures T { failure F { applies: M.*, N.S; rate: 1/h } }\n",
    );
    check("", "");
    check(" ;\n\n", "");
}

#[test]
fn only_small_items_share_a_line() {
    check(
        "machine M { var x: bool = true; initial state S { on go { x = false send y; } } state T {} };",
        "machine M {\n  var x: bool = true\n  initial state S { on go { x = false; send y } }\n  state T { }\n}\n",
    );
}

#[test]
fn what_the_author_broke_stays_broken() {
    check("enum E { A,\nB }", "enum E {\n  A,\n  B,\n}\n");
    check("hazard H = a &&\nb && c", "hazard H =\n  a\n  && b\n  && c\n");
    check("hazard H \"t\"\n= a && b", "hazard H \"t\" =\n  a && b\n");
    check("tree T { top = or(\na, and(b, c)) }", "tree T {\n  top = or(\n    a,\n    and(b, c),\n  )\n}\n");
    keeps("const T = [\n  1, 2, 3,\n  4, 5, 6,\n]\n");
    keeps("signal s: int =\n  a ? 1\n    : b ? 2\n    : 3\n");
    keeps("machine M {\n  on go\n      if a && b -> S {\n    send x\n  } traces R1\n}\n");
}

#[test]
fn the_blocks_of_an_if_break_together() {
    check(
        "machine M { on go { if a { x = 1 } else {\nx = 2 } } }",
        "machine M {\n  on go {\n    if a {\n      x = 1\n    } else {\n      x = 2\n    }\n  }\n}\n",
    );
}

#[test]
fn a_long_line_breaks_from_the_outside_in() {
    let (a, b) = ("a".repeat(55), "b".repeat(55));
    check(&format!("hazard H = {a} && {b}"), &format!("hazard H =\n  {a} && {b}\n"));
    check(
        &format!("hazard H = {a} && {b} || {a} && {b}"),
        &format!("hazard H =\n  {a} && {b}\n  || {a} && {b}\n"),
    );
}

#[test]
fn comments_and_groups_of_lines_stay_where_they_are() {
    check(
        "\n\n// Head.\n\n\n/// Doc.\ninput a;   // Why.  \ninput /* in */ b\n\n\nmachine M { // Open.\n\n\
         state S {\n// Nothing.\n}\n\n// Last.\n\n}\n// End.",
        "// Head.\n\n/// Doc.\ninput a // Why.\ninput /* in */ b\n\nmachine M { // Open.\n  \
         state S {\n    // Nothing.\n  }\n\n  // Last.\n}\n// End.\n",
    );
    keeps("enum E {\n  A, // First.\n\n  /// Second.\n  B, // Last.\n}\n");
    keeps("hazard H =\n  a // One.\n  // Two.\n  && b\n");
    keeps("/* A\n   drawing\n */\ninput a\n");
    keeps(&format!("enum E {{ A, B }} // {}\n", "Long.".repeat(40)));
}

#[test]
fn line_ends_and_the_byte_order_mark_are_kept() {
    check(
        "\u{feff}/* a\r\n b */\r\nmachine M {\r\n\tstate S }",
        "\u{feff}/* a\r\n b */\r\nmachine M {\r\n  state S\r\n}\r\n",
    );
}

#[test]
fn a_file_with_a_syntax_error_is_refused() {
    assert_eq!(format(&parse("machine M {")), Err(Refusal::SyntaxErrors));
}

#[test]
fn the_laws_hold_for_every_spec_of_the_project() {
    for (_, text) in project_specs() {
        let once = assert_laws(&text);
        assert_eq!(
            formatted(&text.replace('\n', "\r\n").replace("\n  ", "\n\t")).replace('\t', "  "),
            once.replace('\n', "\r\n")
        );
    }
}

/// Each line in turn gets a shorter name or a comment, and formatting must touch no other line.
#[test]
fn a_change_of_one_line_is_a_diff_of_one_line() {
    for seed in 0..3 {
        let text = formatted(&spec(seed, &Options::with_additions()));
        for (number, line) in text.lines().enumerate().filter(|(_, line)| !line.is_empty()) {
            for edited in
                [line.replace("M0", "M").replace("true", "t"), format!("{line} // {}", "x".repeat(99))]
            {
                let mut lines: Vec<&str> = text.lines().collect();
                lines[number] = &edited;
                let changed = lines.join("\n") + "\n";
                assert_eq!(formatted(&changed), changed);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_laws_hold_for_generated_specs_with_anything_between_their_tokens(
        seed in 0..u64::MAX,
        rarity in prop::sample::select(vec![8usize, 40, 400, usize::MAX]),
        rolls in prop::collection::vec(any::<usize>(), 997),
    ) {
        let fillers = ["\n", "\n\n\n", " // a\n", "\n/// b\n", " /* c */ ", "\n\n/* d */ ", " /* e\nf */\n\n", "\t"];
        let mut text = String::new();
        for (token, roll) in tokens(&spec(seed, &Options::with_additions())).zip(rolls.iter().cycle()) {
            text += token.text();
            text += fillers.get(roll % rarity).filter(|_| token.kind() != SyntaxKind::Comment).unwrap_or(&"");
        }
        assert_laws(&text);
    }
}

#[test]
fn the_members_of_a_group_are_on_one_line_or_each_on_its_own() {
    assert_eq!(formatted("common G beta 0.1=a,T.b;"), "common G beta 0.1 = a, T.b\n");
    let spread = "common G beta 0.1 =\n  a, // first\n  T.b\n";
    assert_eq!(formatted("common G beta 0.1 = a, // first\n T.b"), spread);
    assert_eq!(formatted(spread), spread);
}

#[test]
fn a_comment_within_a_line_is_set_off_from_the_word_before_it() {
    keeps("input a /* c */ (x: bool)\n");
    keeps("const A = f /* c */ (/* d */ 1) + b /* e */ [/* f */ 0]\n");
}
