//! What a name or keyword is, and what the rest of the system does with it.

use faultweave_analysis::navigation::{declaration, references};
use faultweave_analysis::{File, Item, Kind, Symbol, System, Ty, Usage, check, inside, interface};
use faultweave_model::ir::{Figure, Value};
use faultweave_syntax::ast::AstNode;
use faultweave_syntax::literal::spell_name;
use faultweave_syntax::{SyntaxKind as K, SyntaxNode, TextRange, TextSize};
use indexmap::IndexSet;

use crate::findings::merged;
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
        let notes = self.findings_of(system).into_iter().flat_map(|it| &it.notes);
        let notes = merged(notes.filter(|it| it.lens.place == place));
        let paragraphs = (self.summary(owner, symbol, &node).into_iter().chain(node.docs()))
            .chain(
                self.made_of(owner, symbol)
                    .map(|it| format!("Made of `{}`", tokens::header(&it.syntax(&self.db)))),
            )
            .chain(self.users(system, symbol))
            .chain(notes.into_iter().map(|it| it.title))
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

    /// The component of a part that `owner` declares.
    fn made_of<'a>(&'a self, owner: Item<'a>, symbol: &Symbol) -> Option<Item<'a>> {
        inside(&self.db, owner).filter(|_| symbol.kind == Kind::Part).map(|it| it.component(&self.db))
    }

    /// The type of a symbol that `owner` declares, or the component if it is a part.
    pub(crate) fn sort_of(&self, owner: Item<'_>, symbol: &Symbol) -> Option<String> {
        let component = self.made_of(owner, symbol).map(|it| it.name(&self.db).to_string());
        component.or_else(|| self.type_of(owner, symbol).map(Ty::to_string))
    }

    /// Whether an item is in a component with constants, so that its values may differ from part to part.
    pub(crate) fn may_vary(&self, item: Item<'_>) -> bool {
        let db = &self.db;
        item.variant(db)
            .is_some_and(|it| self.parameters(it.component(db)).any(|it| it.kind(db) == Kind::Const))
    }

    /// What the declaration itself does not say: whose it is, and what its constants come to.
    fn summary(&self, owner: Item<'_>, symbol: &Symbol, node: &SyntaxNode) -> Option<String> {
        let (db, mut parts) = (&self.db, Vec::new());
        let holders = Vec::from_iter(symbol.component.iter().chain(&symbol.owner).map(|it| &**it));
        if !holders.is_empty() && !matches!(symbol.kind, Kind::Local | Kind::Value) {
            let outer = node.ancestors().skip(1).filter(|it| it.kind() == K::State).find_map(|it| it.name());
            let state = outer.map(|it| format!(", in `{}`", it.text())).unwrap_or_default();
            let kind = if owner.is_parameter(db) { Kind::Param } else { symbol.kind };
            parts.push(format!("{} of `{}`{state}", kind.noun(), holders.join(".")));
        }
        let header = tokens::header(node);
        let proviso = if self.may_vary(owner) { " by default" } else { "" };
        let ty = self.type_of(owner, symbol).filter(|it| symbol.kind != Kind::Local && **it != Ty::Error);
        match (self.value_of(owner, symbol), ty) {
            (Some((what, value)), _)
                if !header.ends_with(&format!("= {value}"))
                    && !header.ends_with(&format!("{what} {value}")) =>
            {
                parts.push(format!("{what} `{value}`{proviso}"))
            }
            (None, Some(ty)) if !header.contains(&ty.to_string()) => parts.push(format!("type `{ty}`")),
            _ => {}
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// The value of a constant, or the figure that all instances of a fault have, after the word for it.
    fn value_of(&self, owner: Item<'_>, symbol: &Symbol) -> Option<(&'static str, String)> {
        let interface = interface(&self.db, owner);
        let show = |ty: Ty, figure: f64| ty.show(&Value::Scalar(figure.to_bits() as i64));
        match (symbol.kind, &interface.figures[..]) {
            (Kind::Const, _) => Some(("value", interface.ty.show(interface.value.as_ref()?))),
            (Kind::Fault, [first, others @ ..]) if others.iter().all(|it| it == first) => match (*first)? {
                Figure::Probability(it) => Some(("probability", show(Ty::Real, it))),
                Figure::Rate(it) | Figure::Tested(it, _) => Some(("rate", show(Ty::Rate, it))),
            },
            _ => None,
        }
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
            Kind::Component => &[(Usage::Read, "Used by")],
            _ => &[],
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
        relations.iter().chain(&[(Usage::Pass, "Named in the arguments of")]).filter_map(line).collect()
    }

    /// The declaration that a range is in, with its state or failure if it has one.
    fn user(&self, item: Item<'_>, range: TextRange) -> String {
        let around = tokens::ending_at(&item.syntax(&self.db), range.end());
        let around = around.into_iter().flat_map(|it| it.parent_ancestors());
        let inner = around.filter(|it| matches!(it.kind(), K::State | K::Failure)).find_map(|it| it.name());
        let inner = inner.map(|it| format!(".{}", it.text())).unwrap_or_default();
        format!("`{}{inner}`", full_name(item.symbol(&self.db)))
    }
}

/// The name of a symbol behind those of its component and its owner.
pub(crate) fn full_name(symbol: &Symbol) -> String {
    symbol.component.as_ref().map_or_else(|| symbol.to_string(), |component| format!("{component}.{symbol}"))
}

/// Explains a keyword, a field or a built-in function.
fn explain_word(root: &SyntaxNode, offset: TextSize) -> Option<Hover> {
    let token = tokens::touching(root, offset, &[K::Ident, K::Keyword])?;
    let (word, parent) = (token.text(), token.parent()?);
    let is_call = matches!(parent.kind(), K::NameRef | K::Quantifier | K::Choose);
    let (code, meaning) = match glossary::function(word).filter(|_| is_call) {
        Some(it) => (format!("{word}({})", it.params.join(", ")), it.meaning),
        None if parent.kind() == K::Field => (format!("{word}:"), glossary::field(word)?),
        None if parent.kind() == K::NameRef && !glossary::TYPES.contains(&word) => return None,
        None => (word.to_owned(), glossary::keyword(word)?),
    };
    Some(Hover { range: token.text_range(), code, paragraphs: vec![meaning.to_owned()] })
}
