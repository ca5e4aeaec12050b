//! The grammar, as chumsky parsers.
//!
//! A rule fails only at its first tokens. Past them it is committed: what is missing is reported and left out, and
//! what is unexpected is skipped into an error node. So no text is parsed twice, and there is always a tree.
//!
//! A section is first read *strictly*, by the grammar alone. Only if that finds a mistake is it read again
//! *leniently*, with guesses from the layout and with the habits of other languages recognised.

mod combinators;
mod declarations;
mod expressions;
mod machines;
mod recovery;
mod safety;

use chumsky::input::{Checkpoint, Cursor, Stream};
use chumsky::inspector::Inspector;
use chumsky::prelude::*;

use crate::lexer::Token;
use crate::{SyntaxError, SyntaxKind};

/// A node of the tree, as a range of token indices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: SyntaxKind,
    pub start: usize,
    pub end: usize,
}

/// What the rules read and write. They look at tokens here, where they can see ahead and behind; chumsky's input
/// only keeps the position.
struct State<'a> {
    tokens: Vec<Token<'a>>,
    lenient: bool,
    /// Children first.
    nodes: Vec<Node>,
    errors: Vec<SyntaxError>,
    /// Errors up to this token would only follow from the last one.
    quiet_until: Option<usize>,
    depth: usize,
    too_deep: Option<usize>,
}

/// What is put back when a rule is backed out of.
#[derive(Clone, Copy)]
struct Saved {
    nodes: usize,
    errors: usize,
    quiet_until: Option<usize>,
}

type Input = Stream<std::ops::Range<usize>>;
type Extra<'a> = extra::Full<EmptyErr, State<'a>, ()>;
type Rule<'a> = Boxed<'a, 'a, Input, (), Extra<'a>>;

impl<'a> Inspector<'a, Input> for State<'a> {
    type Checkpoint = Saved;

    fn on_token(&mut self, _: &usize) {}

    fn on_save(&self, _: &Cursor<'a, '_, Input>) -> Saved {
        Saved { nodes: self.nodes.len(), errors: self.errors.len(), quiet_until: self.quiet_until }
    }

    fn on_rewind(&mut self, checkpoint: &Checkpoint<'a, '_, Input, Saved>) {
        let &Saved { nodes, errors, quiet_until } = checkpoint.inspector();
        self.quiet_until = quiet_until;
        self.nodes.truncate(nodes);
        self.errors.truncate(errors);
    }
}

/// The grammar, built once for all the sections of a file.
pub(crate) struct Grammar<'a>(Rule<'a>);

impl<'a> Grammar<'a> {
    pub fn new() -> Self {
        Self(declarations::file())
    }

    /// The nodes over `tokens`, children first. Fails with the index of a token that lies too deep.
    pub fn parse(&self, tokens: &[Token<'a>], errors: &mut Vec<SyntaxError>) -> Result<Vec<Node>, usize> {
        let mut state = self.run(tokens, false);
        if !state.errors.is_empty() {
            // Guessing must never make a mistake pass.
            state = Some(self.run(tokens, true)).filter(|it| !it.errors.is_empty()).unwrap_or(state);
        }
        errors.append(&mut state.errors);
        state.too_deep.map_or(Ok(state.nodes), Err)
    }

    fn run(&self, tokens: &[Token<'a>], lenient: bool) -> State<'a> {
        let mut state = State {
            tokens: tokens.to_vec(),
            lenient,
            nodes: Vec::new(),
            errors: Vec::new(),
            quiet_until: None,
            depth: 0,
            too_deep: None,
        };
        let result = self.0.parse_with_state(Stream::from_iter(0..tokens.len()), &mut state);
        assert!(result.has_output() || state.too_deep.is_some(), "the rule for a file accepts any tokens");
        state
    }
}
