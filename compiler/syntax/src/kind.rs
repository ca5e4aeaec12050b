//! The kinds of tokens and nodes.

use logos::Logos;

/// The words that are names only between backticks.
pub const RESERVED_WORDS: [&str; 16] = [
    "if", "else", "true", "false", "is", "send", "let", "for", "in", "on", "after", "every", "when",
    "choose", "state", "var",
];

/// The words that start a top-level declaration.
pub const DECLARATION_KEYWORDS: [&str; 29] = [
    "import",
    "tick",
    "const",
    "type",
    "enum",
    "fn",
    "signal",
    "input",
    "output",
    "message",
    "channel",
    "requirement",
    "machine",
    "plant",
    "sensor",
    "controller",
    "actuator",
    "fault",
    "invariant",
    "hazard",
    "tree",
    "failures",
    "mitigation",
    "response",
    "property",
    "scenario",
    "common",
    "component",
    "part",
];

macro_rules! kinds {
    ($($(#[$attribute:meta])* $name:ident,)*) => {
        /// The kind of a token or node. Each kind of node is described by its type in [`crate::ast`].
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        #[allow(missing_docs)]
        pub enum SyntaxKind { $($(#[$attribute])* $name,)* }

        const KINDS: &[SyntaxKind] = &[$(SyntaxKind::$name,)*];
    };
}

kinds! {
    /// Blanks, line ends and byte-order marks.
    #[regex(r"[\s\u{feff}]+")]
    Whitespace,
    /// A line, doc or block comment. One that starts with `#` is an error.
    #[regex(r"(//|#)[^\r\n]*", allow_greedy = true)]
    #[token("/*", crate::lexer::block_comment)]
    Comment,
    /// A name, with its backticks if it has them.
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    #[regex(r"`[^`\r\n]*`?")]
    Ident,
    /// A reserved word, or another keyword where it acts as one.
    Keyword,
    /// An integer, real or duration, with whatever letters follow it.
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-][0-9])?[0-9A-Za-z_µ]*")]
    Number,
    /// A string. Other quotation marks than `"` are an error.
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*"?"#)]
    #[regex(r#"'[^'\r\n]*'|[“„][^“”"\r\n]*[“”"]"#)]
    String,
    /// A bracket, separator or operator, also one from another language.
    #[regex(r"[(){}\[\],;:.?!=<>+\-*/%&|^]|\.\.|->|=>|&&|\|\||<<|>>|[=!<>+\-]=")]
    #[regex(r"[=!]==|<>|[*/%:&|^]=|<<=|>>=|\+\+|::|\.\.[.=]")]
    Punct,
    /// A character that has no use in the language.
    Unknown,

    SourceFile, Error, Name, NameRef, Clause, ParamList, Param, ArgList, Argument, Body,
    Import, Tick, Const, TypeAlias, Enum, Function, Signal, Event, Channel, Requirement, Machine, Fault,
    Invariant, Hazard, Tree, Failures, Mitigation, Response, Property, Scenario, Common, Component, Part,
    Var, Timer, State, Action, Ignore, Transition, Trigger, Rule,
    Effect, TreeNode, Failure, Field,
    Let, Send, If, For, Assign, CallStmt,
    Literal, NameExpr, Paren, Unary, Binary, Is, Conditional, Range, Array, Repeat, Index, Member, Call, Choose,
    Quantifier, Unit,
}

impl SyntaxKind {
    /// Whether the grammar skips it.
    pub fn is_trivia(self) -> bool {
        matches!(self, Self::Whitespace | Self::Comment)
    }
}

impl From<SyntaxKind> for rowan::SyntaxKind {
    fn from(kind: SyntaxKind) -> Self {
        Self(kind as u16)
    }
}

/// The language, for rowan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weave {}

impl rowan::Language for Weave {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        KINDS[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        kind.into()
    }
}

/// A node. It starts and ends with a token of its own: the trivia around it belong to its parent.
pub type SyntaxNode = rowan::SyntaxNode<Weave>;
/// A token.
pub type SyntaxToken = rowan::SyntaxToken<Weave>;
