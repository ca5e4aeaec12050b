//! What a name or keyword is, and what the rest of the system does with it.

use faultweave_analysis::navigation::{declaration, references};
use faultweave_analysis::{File, Item, Kind, Symbol, System, Ty, Usage, check, interface};
use faultweave_syntax::ast::AstNode;
use faultweave_syntax::literal::spell_name;
use faultweave_syntax::{SyntaxKind as K, SyntaxNode, TextRange, TextSize};
use indexmap::IndexSet;

use crate::{Snapshot, glossary, tokens};

/// How many users of a name are listed for each kind of use.
const MAX_USERS: usize = 12;

/// An explanation of the text in `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    /// What is explained.
    pub range: TextRange,
    /// Its declaration.
    pub code: String,
    /// Paragraphs of plain text, in which backticks mark code.
    pub paragraphs: Vec<String>,
}

impl Snapshot {
    /// Explains what is at an offset.
    pub fn hover(&self, file: File, offset: TextSize) -> Option<Hover> {
        let Some((item, name)) = self.names_at(file, offset).next() else {
            return explain_word(&self.syntax(file), offset);
        };
        let (system, symbol) = (item.system(&self.db), &name.symbol);
        let (owner, range) = declaration(&self.db, system, symbol)?;
        let place = self.place(owner, range);
        let node = tokens::declaring(&self.syntax(place.file), place.range)?;
        let code = match symbol.kind {
            Kind::Local => format!("{}: {}", spell_name(&symbol.name), self.type_of(owner, symbol)?),
            Kind::Value => symbol.to_string(),
            _ => tokens::header(&node),
        };
        let notes =
            self.findings_of(system).into_iter().flat_map(|it| &it.notes).filter(|it| it.place == place);
        let paragraphs = (self.summary(owner, symbol, &node).into_iter().chain(node.docs()))
            .chain(self.users(system, symbol))
            .chain(notes.map(|it| it.text.clone()))
            .collect();
        Some(Hover { range: self.place(item, name.range).range, code, paragraphs })
    }

    /// The type of a symbol that `owner` declares, if it has one.
    pub(crate) fn type_of<'a>(&'a self, owner: Item<'a>, symbol: &Symbol) -> Option<&'a Ty> {
        let (db, interface) = (&self.db, interface(&self.db, owner));
        match symbol.kind {
            Kind::Local => check(db, owner).bindings.iter().find(|it| it.symbol == *symbol).map(|it| &it.ty),
            Kind::Param => interface.params.iter().find(|(it, _)| it == symbol).map(|(_, ty)| ty),
            Kind::Var | Kind::Signal if symbol.owner.is_some() => {
                interface.members.get(&symbol.name)?.first()?.types.first()
            }
            Kind::Const | Kind::Signal | Kind::Function | Kind::Type => Some(&interface.ty),
            _ => None,
        }
    }

    /// What the declaration itself does not say: whose it is, and what its constants come to.
    fn summary(&self, owner: Item<'_>, symbol: &Symbol, node: &SyntaxNode) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(name) =
            symbol.owner.as_ref().filter(|_| !matches!(symbol.kind, Kind::Local | Kind::Value))
        {
            let outer = node.ancestors().skip(1).filter(|it| it.kind() == K::State).find_map(|it| it.name());
            let state = outer.map(|it| format!(", in `{}`", it.text())).unwrap_or_default();
            parts.push(format!("{} of `{name}`{state}", symbol.kind.noun()));
        }
        let header = tokens::header(node);
        if let Some(ty) = self.type_of(owner, symbol).filter(|_| symbol.kind != Kind::Local) {
            let value = interface(&self.db, owner).value.as_ref().filter(|_| symbol.kind == Kind::Const);
            match value.map(|it| ty.show(it)) {
                Some(value) if !header.ends_with(&format!("= {value}")) => {
                    parts.push(format!("value `{value}`"))
                }
                None if *ty != Ty::Error && !header.contains(&ty.to_string()) => {
                    parts.push(format!("type `{ty}`"))
                }
                _ => {}
            }
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// Who sends, receives, writes or disturbs a symbol.
    fn users(&self, system: System, symbol: &Symbol) -> Vec<String> {
        let relations: &[_] = match symbol.kind {
            Kind::Input | Kind::Output | Kind::Message => &[
                (Usage::Send, "Sent by"),
                (Usage::Receive, "Received by"),
                (Usage::Ignore, "Ignored by"),
                (Usage::Affect, "Disturbed by"),
            ],
            Kind::Timer => &[(Usage::Write, "Started in"), (Usage::Receive, "Received by")],
            Kind::Var => &[(Usage::Write, "Written in")],
            Kind::Channel => &[(Usage::Write, "Carries")],
            Kind::Signal => &[(Usage::Affect, "Overridden by")],
            Kind::Label => &[(Usage::Affect, "Blocked by")],
            Kind::Machine => &[(Usage::Affect, "Disturbed by")],
            Kind::Fault => &[(Usage::Affect, "Triggered by"), (Usage::Read, "Named by")],
            Kind::Requirement => &[(Usage::Read, "Traced by")],
            Kind::Mitigation => &[(Usage::Read, "Mitigates")],
            _ => return Vec::new(),
        };
        let found = references(&self.db, system, symbol);
        let line = |&(usage, words): &(Usage, &str)| {
            let users = found.iter().filter(|(_, it)| it.usage == usage);
            let users: IndexSet<_> = users.map(|(item, it)| self.user(*item, it.range)).collect();
            let more = users.len().saturating_sub(MAX_USERS);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            let shown: Vec<_> = users.into_iter().take(MAX_USERS).collect();
            (!shown.is_empty()).then(|| format!("{words} {}{more}", shown.join(", ")))
        };
        relations.iter().filter_map(line).collect()
    }

    /// The declaration that a range is in, with its state or failure if it has one.
    fn user(&self, item: Item<'_>, range: TextRange) -> String {
        let around = tokens::ending_at(&item.syntax(&self.db), range.end());
        let around = around.into_iter().flat_map(|it| it.parent_ancestors());
        match around.filter(|it| matches!(it.kind(), K::State | K::Failure)).find_map(|it| it.name()) {
            Some(part) => format!("`{}.{}`", item.name(&self.db), part.text()),
            None => format!("`{}`", item.name(&self.db)),
        }
    }
}

/// Explains a keyword, a field or a built-in function.
fn explain_word(root: &SyntaxNode, offset: TextSize) -> Option<Hover> {
    let token = tokens::touching(root, offset, &[K::Ident, K::Keyword])?;
    let (word, parent) = (token.text(), token.parent()?);
    let is_call = matches!(parent.kind(), K::NameRef | K::Quantifier | K::Choose);
    let (code, meaning) = match glossary::function(word).filter(|_| is_call) {
        Some(it) => (format!("{word}({})", it.params.join(", ")), it.meaning),
        None if parent.kind() == K::Field => (format!("{word}:"), glossary::field(word)?),
        None => (word.to_owned(), glossary::keyword(word).filter(|_| parent.kind() != K::NameRef)?),
    };
    Some(Hover { range: token.text_range(), code, paragraphs: vec![meaning.to_owned()] })
}
