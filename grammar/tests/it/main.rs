//! The grammar reads every valid spec as the language does, and its queries fit it.

use faultweave_generator::{Options, project_specs, spec};
use tree_sitter::{Language, Parser, Query, QueryCursor, StreamingIterator, Tree};
use tree_sitter_faultweave::{FOLDS_QUERY, HIGHLIGHTS_QUERY, LANGUAGE};

fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&LANGUAGE.into()).unwrap();
    parser.parse(text, None).unwrap()
}

#[track_caller]
fn assert_parses(text: &str) {
    let tree = parse(text);
    assert!(!tree.root_node().has_error(), "{text}\n{}", tree.root_node().to_sexp());
}

/// Each name and keyword of the text that is shown as `colour`.
fn coloured<'a>(text: &'a str, colour: &str) -> Vec<&'a str> {
    let (tree, query) = (parse(text), Query::new(&LANGUAGE.into(), HIGHLIGHTS_QUERY).unwrap());
    let mut winners = std::collections::BTreeMap::new();
    let mut cursor = QueryCursor::new();
    cursor.matches(&query, tree.root_node(), text.as_bytes()).for_each(|found| {
        for capture in found.captures() {
            let claim = (found.pattern_index, query.capture_names()[capture.index as usize]);
            let winner = winners.entry((capture.node.start_byte(), capture.node.end_byte())).or_insert(claim);
            *winner = claim.max(*winner);
        }
    });
    winners
        .into_iter()
        .filter(|(_, (_, name))| *name == colour)
        .map(|((start, end), _)| &text[start..end])
        .collect()
}

#[test]
fn every_spec_of_the_project_parses_however_it_was_saved() {
    for (_, text) in project_specs() {
        assert_parses(&text);
        assert_parses(&format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t")));
    }
}

#[test]
fn generated_specs_parse_with_and_without_line_ends() {
    for seed in 0..300 {
        let text = spec(seed, &Options::with_additions());
        assert_parses(&text);
        assert_parses(&text.lines().skip(1).collect::<Vec<_>>().join(" "));
    }
}

#[test]
fn a_keyword_that_is_not_reserved_can_be_any_name() {
    let reserved = "after choose else every false for if in is let on send state true var when";
    let language = Language::from(LANGUAGE);
    let tokens = (0..language.node_kind_count() as u16).filter(|&id| !language.node_kind_is_named(id));
    let words = tokens
        .filter_map(|id| language.node_kind_for_id(id))
        .filter(|it| it.chars().all(char::is_alphabetic));
    let words: Vec<&str> = words.filter(|word| !reserved.split(' ').any(|it| it == *word)).collect();
    assert!(words.len() > 60);
    for word in words {
        let template = "input W(W: W) while W  const W = W(W) + W.W[W]  enum W { W }
            machine W { var W: W = W  W: on W(W) -> W  W: when W { W = W  W.stop() }  priority W: on W
              state W { W: after W  W: on W traces W  W: on W } }
            fault W transient { block W.W  drop W }  tree W { event W  gate W = W  top = W }";
        assert_parses(&template.replace('W', word));
    }
}

#[test]
fn operators_bind_as_in_the_language() {
    let tree = parse("const A = a ? b : c => d => !e || M is S && 1 + 2 * 3 < 4");
    let sexp = tree.root_node().child(0).unwrap().child_by_field_name("value").unwrap().to_sexp();
    let shape: Vec<&str> = sexp.split(' ').filter(|word| !word.ends_with(':')).collect();
    assert_eq!(
        shape.join(" ").replace("(identifier)", "x").replace("(number)", "n"),
        "(conditional x x (binary x (binary x (binary (unary x) (binary (in_state x x) \
         (binary (binary n (binary n n)) n))))))"
    );
}

#[test]
fn mistakes_are_errors() {
    for text in ["machine M {", "input go(x)", "const A = 3 s", "machine M { state S { send x } }", "fault f"]
    {
        assert!(parse(text).root_node().has_error(), "{text}");
    }
}

#[test]
fn a_word_is_coloured_by_its_role() {
    let text = "/// Doc.\ninput input machine M { initial state final { entry: on input -> final } }";
    assert_eq!(coloured(text, "keyword"), ["input", "machine", "initial", "state", "on"]);
    assert_eq!(coloured(text, "function"), ["input", "input"]);
    assert_eq!(coloured(text, "constructor"), ["final", "final"]);
    assert_eq!(coloured(text, "label"), ["entry"]);
    assert_eq!(coloured(text, "comment.documentation"), ["/// Doc."]);
    Query::new(&LANGUAGE.into(), FOLDS_QUERY).unwrap();
}
