//! The protocol's words for ours.

use faultweave_analysis::{Kind, Usage};
use faultweave_ide::completion::{Category, Completion};
use faultweave_ide::findings::{Lens, Report};
use faultweave_ide::highlighting::Class;
use serde::Deserialize;
use tower_lsp::lsp_types::*;

use crate::capabilities::{Agreement, SHOW_REPORT};

/// Only standard types, so that every theme has colours for them.
pub const TOKEN_TYPES: [&str; 14] = [
    "keyword",
    "variable",
    "property",
    "parameter",
    "type",
    "enum",
    "enumMember",
    "function",
    "event",
    "class",
    "struct",
    "macro",
    "decorator",
    "namespace",
];
pub const TOKEN_MODIFIERS: [&str; 4] = ["declaration", "modification", "readonly", "defaultLibrary"];

/// How a kind is shown: in colour, in an outline, and in a list of completions.
fn looks(kind: Kind) -> (&'static str, SymbolKind, CompletionItemKind) {
    use {CompletionItemKind as C, SymbolKind as S};
    match kind {
        Kind::Tick | Kind::Const | Kind::Index => ("variable", S::CONSTANT, C::CONSTANT),
        Kind::Type => ("type", S::TYPE_PARAMETER, C::TYPE_PARAMETER),
        Kind::Enum => ("enum", S::ENUM, C::ENUM),
        Kind::Value | Kind::State => ("enumMember", S::ENUM_MEMBER, C::ENUM_MEMBER),
        Kind::Function => ("function", S::FUNCTION, C::FUNCTION),
        Kind::Signal => ("property", S::PROPERTY, C::PROPERTY),
        Kind::Var | Kind::Channel => ("property", S::FIELD, C::FIELD),
        Kind::Local => ("variable", S::VARIABLE, C::VARIABLE),
        Kind::Param => ("parameter", S::VARIABLE, C::VARIABLE),
        Kind::Input | Kind::Output | Kind::Message | Kind::Timer => ("event", S::EVENT, C::EVENT),
        Kind::Machine | Kind::Mitigation => ("class", S::CLASS, C::CLASS),
        Kind::Component => ("class", S::MODULE, C::MODULE),
        Kind::Part => ("namespace", S::NAMESPACE, C::MODULE),
        Kind::Tree | Kind::Failures | Kind::Failure => ("struct", S::STRUCT, C::STRUCT),
        Kind::Gate => ("variable", S::OPERATOR, C::OPERATOR),
        Kind::Event => ("variable", S::BOOLEAN, C::VALUE),
        Kind::Fault | Kind::Common => ("macro", S::OBJECT, C::UNIT),
        Kind::Label => ("decorator", S::METHOD, C::METHOD),
        Kind::Requirement => ("decorator", S::KEY, C::REFERENCE),
        Kind::Invariant | Kind::Hazard | Kind::Response | Kind::Property | Kind::Scenario => {
            ("struct", S::INTERFACE, C::INTERFACE)
        }
    }
}

/// The kind of a symbol. Unless `any` will do, it is one that the first version of the protocol has.
pub fn symbol_kind(kind: Kind, any: bool) -> SymbolKind {
    use SymbolKind as S;
    match looks(kind).1 {
        S::ENUM_MEMBER | S::KEY if !any => S::CONSTANT,
        S::TYPE_PARAMETER | S::STRUCT | S::OBJECT if !any => S::CLASS,
        S::EVENT | S::OPERATOR if !any => S::FUNCTION,
        kind => kind,
    }
}

/// The kind of a completion, on the terms of [`symbol_kind`].
fn completion_kind(kind: Kind, any: bool) -> CompletionItemKind {
    use CompletionItemKind as C;
    match looks(kind).2 {
        C::ENUM_MEMBER | C::CONSTANT if !any => C::VALUE,
        C::TYPE_PARAMETER | C::STRUCT if !any => C::CLASS,
        C::EVENT | C::OPERATOR if !any => C::FUNCTION,
        kind => kind,
    }
}

/// A word's position in [`TOKEN_TYPES`], and its set of [`TOKEN_MODIFIERS`].
pub fn token(class: Class) -> (u32, u32) {
    let (kind, usage) = match class {
        Class::Keyword => return (0, 0),
        Class::Name(kind, usage) => (kind, Some(usage)),
        Class::BuiltIn(kind) => (kind, None),
    };
    let modifiers = [
        usage == Some(Usage::Declare),
        usage == Some(Usage::Write) && kind == Kind::Var,
        matches!(kind, Kind::Const | Kind::Index | Kind::Signal),
        usage.is_none(),
    ];
    let position = TOKEN_TYPES.iter().position(|&it| it == looks(kind).0).unwrap_or_default();
    (position as u32, modifiers.into_iter().rev().fold(0, |set, it| set << 1 | u32::from(it)))
}

/// The format in which a client takes prose.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Markup {
    #[default]
    PlainText,
    Markdown,
}

impl Markup {
    /// A declaration, with paragraphs about it.
    pub fn explanation(self, code: String, paragraphs: Vec<String>) -> MarkupContent {
        let (kind, code, paragraphs) = match self {
            Self::PlainText => (MarkupKind::PlainText, code, paragraphs),
            Self::Markdown => {
                let paragraphs = paragraphs.iter().map(|it| markdown(it)).collect();
                (MarkupKind::Markdown, format!("```faultweave\n{code}\n```"), paragraphs)
            }
        };
        MarkupContent { kind, value: [vec![code], paragraphs].concat().join("\n\n") }
    }

    /// The comment of a completion or a signature.
    pub fn documentation(self, text: &str) -> Documentation {
        match self {
            Self::PlainText => Documentation::String(text.into()),
            Self::Markdown => Documentation::MarkupContent(MarkupContent {
                kind: MarkupKind::Markdown,
                value: markdown(text),
            }),
        }
    }
}

/// Plain text as Markdown in which only its backticks have a meaning.
fn markdown(text: &str) -> String {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut is_code = false;
    let mut out = String::new();
    for character in text.chars() {
        match character {
            '`' if is_paired => is_code = !is_code,
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '&' | '#' | '~' | '|' if !is_code => out.push('\\'),
            _ => {}
        }
        // A blank line would end a stretch of code early.
        out.push(if is_code && character == '\n' { ' ' } else { character });
    }
    out
}

/// A completion that sorts at `rank` and replaces `range`.
pub fn completion(it: Completion, rank: usize, range: Range, agreement: &Agreement) -> CompletionItem {
    let escaped = |text: &str| text.replace('\\', r"\\").replace('$', r"\$").replace('}', r"\}");
    let snippet = it.arguments.filter(|_| agreement.snippets).map(|arguments| {
        let is_named = it.category == Category::Name(Kind::Component);
        let stop = |(stop, name): (usize, String)| {
            let name = escaped(&name);
            if is_named { format!("{name}: ${{{stop}:{name}}}") } else { format!("${{{stop}:{name}}}") }
        };
        let stops: Vec<_> = (1..).zip(arguments).map(stop).collect();
        format!("{}({})", escaped(&it.text), stops.join(", "))
    });
    CompletionItem {
        label: it.text.trim_end().to_owned(),
        kind: Some(match it.category {
            Category::Keyword => CompletionItemKind::KEYWORD,
            Category::File => CompletionItemKind::FILE,
            Category::Name(kind) => completion_kind(kind, agreement.any_completion_kind),
        }),
        detail: it.detail,
        documentation: it.docs.map(|it| agreement.completion_markup.documentation(it)),
        sort_text: Some(format!("{rank:06}")),
        insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(TextEdit::new(range, snippet.unwrap_or(it.text)).into()),
        ..CompletionItem::default()
    }
}

/// What a lens says and does. Editors show one with no command as plain text.
pub fn command(lens: Lens) -> Command {
    match lens.report {
        Some(Report { name, text }) => {
            Command::new(lens.title, SHOW_REPORT.into(), Some(vec![name.into(), text.into()]))
        }
        None => Command::new(lens.title, String::new(), None),
    }
}
