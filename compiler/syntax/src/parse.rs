//! Parsing a file, afresh or after an edit.

use std::sync::Arc;

use faultweave_diagnostics::{Code, Diagnostic};
use rowan::{GreenNode, GreenToken, NodeCache, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::grammar::{Grammar, Node};
use crate::lexer::{Token, lex};
use crate::{SyntaxKind, SyntaxNode, ast, braces, literal, sections, tree};

/// The deepest that the tree of a declaration may be. Each operator of a chain is one level.
pub const MAX_NESTING: usize = 256;

/// The tokens of a file, comments among them. This bounds the memory of its tree, and of all that walks it.
pub const MAX_TOKENS: usize = 2_000_000;

/// A mistake in the text.
pub type SyntaxError = Diagnostic<TextRange>;

/// A parsed file. It is cheap to clone, and can be sent to another thread.
#[derive(Clone, Debug)]
pub struct Parse {
    text: Arc<str>,
    tokens: usize,
    green: GreenNode,
    errors: Arc<[SyntaxError]>,
    sections: Arc<[(TextRange, Section)]>,
}

/// The result for one section, with offsets from its start.
#[derive(Clone, Debug)]
struct Section {
    tokens: usize,
    green: GreenNode,
    errors: Vec<SyntaxError>,
}

/// Parses any text shorter than 4 GiB.
pub fn parse(text: &str) -> Parse {
    parse_reusing(text, &FxHashMap::default())
}

impl Parse {
    /// The same as [`parse`], but only the declarations that differ from this file's are parsed.
    pub fn reparse(&self, text: &str) -> Parse {
        parse_reusing(
            text,
            &self.sections.iter().map(|(range, section)| (&self.text[*range], section)).collect(),
        )
    }

    /// The text that was parsed.
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// How many tokens count towards [`MAX_TOKENS`].
    pub fn token_count(&self) -> usize {
        self.tokens
    }

    /// The root of the tree.
    pub fn syntax(&self) -> SyntaxNode {
        SyntaxNode::new_root(self.green.clone())
    }

    /// The root of the tree, typed.
    pub fn file(&self) -> ast::SourceFile {
        ast::SourceFile(self.syntax())
    }

    /// The mistakes, in order, at most one on a line.
    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }

    /// The stretches of the file that have mistakes, in order. The declarations in them may have lost parts.
    pub fn damaged(&self) -> impl Iterator<Item = TextRange> {
        self.sections.iter().filter(|(_, section)| !section.errors.is_empty()).map(|(range, _)| *range)
    }
}

fn parse_reusing(text: &str, known: &FxHashMap<&str, &Section>) -> Parse {
    // A token has at least one byte, so a short file need not be counted first.
    if text.len() > MAX_TOKENS
        && let Some(first_too_many) = lex(text).filter(is_counted).nth(MAX_TOKENS)
    {
        return unparsed(text, first_too_many.range);
    }
    let grammar = Grammar::new();
    let mut cache = NodeCache::default();
    let mut section = |range: TextRange| match known.get(&text[range]) {
        Some(&section) => section.clone(),
        None => parse_section(&text[range], &grammar, &mut cache),
    };
    let sections: Arc<[_]> = sections::split(text).into_iter().map(|it| (it, section(it))).collect();

    let children: Vec<_> =
        sections.iter().flat_map(|(_, it)| it.green.children()).map(|it| it.to_owned()).collect();
    let green = GreenNode::new(SyntaxKind::SourceFile.into(), children);
    // A reserved word that was declared as a name is one mistake, however often it is used.
    let mut reserved = FxHashSet::default();
    let errors = sections
        .iter()
        .flat_map(|(range, section)| section.errors.iter().map(|error| error.map(|it| it + range.start())))
        .filter(|error| error.code != Code::ReservedWord || reserved.insert(&text[error.place]))
        .collect();
    let tokens = sections.iter().map(|(_, section)| section.tokens).sum();
    Parse { text: text.into(), tokens, green, errors, sections }
}

fn is_counted(token: &Token<'_>) -> bool {
    token.kind != SyntaxKind::Whitespace
}

/// A file that has too many tokens, as a single one.
fn unparsed(text: &str, place: TextRange) -> Parse {
    let whole = GreenToken::new(SyntaxKind::Unknown.into(), text);
    let error = SyntaxError::new(Code::Limit, place, format!("the file has more than {MAX_TOKENS} tokens"));
    let green = GreenNode::new(SyntaxKind::SourceFile.into(), [whole.into()]);
    Parse { text: text.into(), tokens: MAX_TOKENS, green, errors: [error].into(), sections: [].into() }
}

fn parse_section<'a>(text: &'a str, grammar: &Grammar<'a>, cache: &mut NodeCache) -> Section {
    let all: Vec<_> = lex(text).collect();
    let mut errors: Vec<_> = all.iter().filter_map(token_error).collect();
    let seen = braces::repair(all.iter().copied().filter(|it| !it.kind.is_trivia()).collect(), &mut errors);
    let nodes = grammar.parse(&seen, &mut errors).and_then(tree::arrange).unwrap_or_else(|too_deep| {
        let place = seen[too_deep.min(seen.len() - 1)].range;
        let mut error =
            SyntaxError::new(Code::Limit, place, format!("this is nested more than {MAX_NESTING} deep"));
        error.help("each operator of a chain is one level; name some parts, or use `any`, `all` or `count`");
        errors = vec![error];
        vec![Node { kind: SyntaxKind::Error, start: 0, end: seen.len() }]
    });
    Section {
        green: tree::build(&all, &seen, &nodes, cache),
        errors: one_for_each_line(text, errors),
        tokens: all.iter().filter(|it| is_counted(it)).count(),
    }
}

fn token_error(token: &Token<'_>) -> Option<SyntaxError> {
    if token.kind == SyntaxKind::Comment && token.text.starts_with('#') {
        let hash = TextRange::at(token.range.start(), 1.into());
        let mut error = SyntaxError::new(Code::ForeignSyntax, hash, "a comment starts with `//`, not `#`");
        error.fix("Change to `//`", hash, "//");
        return Some(error);
    }
    let malformed = literal::validate(token).err()?;
    let is_comment = token.kind == SyntaxKind::Comment;
    let place = if is_comment { TextRange::at(token.range.start(), 2.into()) } else { token.range };
    let mut error = SyntaxError::new(Code::BadLiteral, place, malformed.message);
    if let Some(meant) = malformed.meant {
        error.suggest(place, &meant);
    }
    Some(error)
}

/// Keeps the most telling error of each line, since the others there mostly follow from it.
fn one_for_each_line(text: &str, mut errors: Vec<SyntaxError>) -> Vec<SyntaxError> {
    if errors.len() < 2 {
        return errors;
    }
    // A string or comment that is left open swallows braces.
    if errors.iter().any(|it| it.code == Code::BadLiteral && text[it.place].starts_with(['"', '/', '`'])) {
        errors.retain(|it| it.code != Code::UnbalancedBrace);
    }
    let line_ends: Vec<_> = text.match_indices(['\n', '\r']).map(|(offset, _)| offset).collect();
    let line = |error: &SyntaxError| line_ends.partition_point(|&end| end < error.place.start().into());
    errors.sort_by_key(|error| (line(error), error.code != Code::BadLiteral, error.place.start()));
    errors.dedup_by_key(|error| line(error));
    errors
}
