//! The text of a spec as a lossless tree. This crate knows nothing of names, types or salsa.
//!
//! [`parse`] accepts any text. It gives a tree that prints back as that text, and the syntax errors in it.
//!
//! 1. `lexer` (logos) makes tokens of all the text, comments and stray bytes too.
//! 2. `sections` cuts them where a top-level declaration must begin. Sections are parsed apart, so a mistake
//!    stays inside one, and [`Parse::reparse`] skips those that have not changed.
//! 3. `braces` repairs a section whose braces do not add up.
//! 4. `grammar` (chumsky) says which ranges of tokens are nodes.
//! 5. `tree` builds the rowan tree, and [`ast`] gives it typed accessors.
//!
//! Line ends and indentation guide only the recovery from errors. They never change how a valid spec is read.

pub mod ast;
mod braces;
pub mod format;
pub mod fragment;
mod grammar;
mod kind;
mod lexer;
pub mod literal;
mod parse;
mod sections;
mod tree;

pub use kind::{DECLARATION_KEYWORDS, RESERVED_WORDS, SyntaxKind, SyntaxNode, SyntaxToken, Weave};
pub use parse::{MAX_NESTING, MAX_TOKENS, Parse, SyntaxError, parse};
pub use rowan::{GreenNode, NodeOrToken, TextRange, TextSize};
