//! The Faultweave language, for tree-sitter. It serves editors; the compiler has a parser of its own.

#![allow(unsafe_code, reason = "the generated parser is C")]

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_faultweave() -> *const ();
}

/// The grammar.
// SAFETY: the function is the one that tree-sitter generated in `src/parser.c`.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_faultweave) };

/// The query that gives each token its colour.
pub const HIGHLIGHTS_QUERY: &str = include_str!("../../queries/highlights.scm");

/// The query for what an editor can fold.
pub const FOLDS_QUERY: &str = include_str!("../../queries/folds.scm");
