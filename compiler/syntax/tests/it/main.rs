//! The laws of the parser. What it says about mistakes is tested with the analysis, in `tests/specs/mistakes`.

mod format;

use faultweave_diagnostics::Code;
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{DECLARATION_KEYWORDS, RESERVED_WORDS, SyntaxKind, SyntaxNode, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The expression with brackets around each operation.
fn grouping(expression: &str) -> String {
    fn show(node: &SyntaxNode) -> String {
        let parts = node.children_with_tokens().map(|it| it.as_node().map_or_else(|| it.to_string(), show));
        let text: String = parts.collect();
        let groups = matches!(
            node.kind(),
            SyntaxKind::Binary | SyntaxKind::Unary | SyntaxKind::Is | SyntaxKind::Conditional
        );
        if groups { format!("({text})") } else { text }
    }
    let parsed = parse(&format!("hazard H = {expression}"));
    assert_eq!(parsed.errors(), []);
    show(parsed.file().child::<ast::Hazard>().unwrap().after("=").unwrap().syntax())
}

#[test]
fn operators_group_as_the_language_says() {
    assert_eq!(grouping("1 - 2 - 3 * -4"), "((1 - 2) - (3 * (-4)))");
    assert_eq!(grouping("a => b => c || d && e"), "(a => (b => (c || (d && e))))");
    assert_eq!(grouping("a ? b : c ? d : e"), "(a ? b : (c ? d : e))");
    assert_eq!(grouping("a && M[i + 1] is S || x < 1"), "((a && (M[(i + 1)] is S)) || (x < 1))");
}

#[test]
fn line_ends_mean_nothing_even_around_keywords_used_as_names() {
    let text = "hazard H = fault traces R input input ( rate : bool ) while sensor weight 2 fault fault permanent \
        sensor machine machine { signal signal : bool = not timer timer initial state initial { \
        entry : on input { and = input or = tick } traces : when fault for tick exit { } } } tick 1s";
    let words: Vec<_> = text.split_whitespace().collect();
    let shape = |text: &str| {
        let parsed = parse(text);
        assert_eq!(parsed.errors(), [], "{text}");
        parsed.syntax().descendants().map(|it| it.kind()).collect::<Vec<_>>()
    };
    for cut in 0..words.len() {
        assert_eq!(shape(&format!("{}\n{}", words[..cut].join(" "), words[cut..].join(" "))), shape(text));
    }
    assert_eq!(shape(&words.join("\r\n")), shape(text));
}

#[test]
fn deep_nesting_is_one_error() {
    let deep = |open: &str| open.repeat(20_000);
    let expressions =
        ["(", "[", "!", "1+", "a=>", "a?b:", "f(", "a.", "a["].map(|it| format!("const A = {}1", deep(it)));
    let members = [
        deep("state S {"),
        format!("on a {{ {}", deep("if b {")),
        format!("on a {{ {}", deep("if b {} else ")),
    ];
    for text in expressions.iter().chain(&members.map(|it| format!("machine M {{ {it}"))) {
        let parsed = parse(text);
        assert_eq!(
            parsed.errors().iter().map(|it| it.code).collect::<Vec<_>>(),
            [Code::Limit],
            "{}",
            &text[..40]
        );
        assert_eq!(parsed.syntax().to_string(), *text);
    }
}

#[test]
fn an_unfinished_declaration_does_not_swallow_the_next() {
    let parsed = parse("const a =\nconst b = 2\n");
    assert_eq!(parsed.errors().len(), 1);
    assert_eq!(parsed.file().children::<ast::Const>().count(), 2);
}

fn token_soup() -> impl Strategy<Value = String> {
    let others = "{ { } } ( ) [ ] , ; : . .. = == -> => ? ! - + * && x y 1 3s 0.5 \"t\" ` \" /* // # é \\ ++ entry \
        initial top gate event failure override any and not then traces elif s";
    let words: Vec<_> = others.split(' ').chain(DECLARATION_KEYWORDS).chain(RESERVED_WORDS).collect();
    let gap = prop::sample::select(vec![" ", " ", " ", "", "\n", "\n  ", "\r\n\t"]);
    let start = prop::sample::select(vec![
        "",
        "machine M {",
        "machine M { state S { on a {",
        "hazard H = ",
        "tree T {",
    ]);
    (start, prop::collection::vec((prop::sample::select(words), gap), 0..40)).prop_map(|(start, rest)| {
        rest.into_iter().fold(start.to_owned(), |text, (word, gap)| text + word + gap)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_prints_back(text in prop_oneof![token_soup(), any::<String>()]) {
        let parsed = parse(&text);
        prop_assert_eq!(parsed.syntax().to_string(), text.as_str());
        for error in parsed.errors() {
            prop_assert!(text.get(std::ops::Range::<usize>::from(error.place)).is_some());
        }
        let has_error_node = parsed.syntax().descendants().any(|it| it.kind() == SyntaxKind::Error);
        prop_assert!(!has_error_node || !parsed.errors().is_empty());
    }

    #[test]
    fn reparsing_equals_parsing(kept in token_soup(), old in token_soup(), new in token_soup()) {
        let text = format!("{new}\ninput a\n{kept}");
        let (again, fresh) = (parse(&format!("{old}\ninput a\n{kept}")).reparse(&text), parse(&text));
        prop_assert_eq!(format!("{:#?}", again.syntax()), format!("{:#?}", fresh.syntax()));
        prop_assert_eq!(again.errors(), fresh.errors());
    }
}
