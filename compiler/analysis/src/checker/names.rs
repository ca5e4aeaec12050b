//! Declaring and resolving names.
//!
//! A name means the innermost thing that fits where it stands. So a variable `pump` does not hide the output `pump`
//! from `send`. Only if nothing fits is the innermost of another kind reported.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::{listed, near_miss};
use faultweave_model::ir;
use faultweave_syntax::TextRange;
use faultweave_syntax::ast::{self, AstNode};

use super::{Checker, Entity, Local, LocalValue};
use crate::facts::{Binding, Guess, Place, Reference};
use crate::fragment::Route;
use crate::limits::MAX_LOCALS;
use crate::member::{declared_name, member_nodes};
use crate::{Item, Kind, Member, Symbol, Ty, Usage, lookup_in, members};

/// What a name was found to be.
#[derive(Clone, Copy)]
pub(super) enum Found<'db> {
    /// A position in the locals.
    Local(usize),
    Member(Entity<'db>, &'db Member),
    Item(Entity<'db>),
}

/// What may stand at a place.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// Its name in a message, without an article.
    pub noun: &'static str,
    pub kinds: &'static [Kind],
}

pub(super) const fn wanted(noun: &'static str, kinds: &'static [Kind]) -> Wanted {
    Wanted { noun, kinds }
}

pub(super) const ANY_EVENT: Wanted =
    wanted("input, message or output", &[Kind::Input, Kind::Message, Kind::Output]);
pub(super) const REQUIREMENT: Wanted = wanted("requirement", &[Kind::Requirement]);
pub(super) const STATE: Wanted = wanted("state", &[Kind::State]);

impl Wanted {
    pub fn described(self) -> String {
        format!("{} {}", if self.noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" }, self.noun)
    }
}

impl<'db> Checker<'db> {
    pub(super) fn record(&mut self, name: &impl AstNode, symbol: &Symbol, usage: Usage) {
        if self.recording {
            self.facts.names.push(Reference { range: name.range(), symbol: symbol.clone(), usage });
        }
    }

    /// Records the item's name and those of its members, and reports any that is taken.
    pub(super) fn declare_names(&mut self) {
        let (db, syntax) = (self.db, self.item.syntax(self.db));
        if let Some(name) = syntax.name() {
            self.record(&name, self.item.symbol(db), Usage::Declare);
            let first = lookup_in(db, self.system, self.item.variant(db), name.text())[0];
            if first != self.item {
                self.duplicate(&name, first.symbol(db));
            }
        }
        let members = members(db, self.item);
        let names = member_nodes(&syntax).into_iter().filter_map(|(_, node)| declared_name(&node));
        for (name, member) in names.zip(members.all()) {
            self.record(&name, &member.symbol, Usage::Declare);
            let namespace = member.symbol.kind.namespace();
            let first = members.named(name.text()).find(|it| it.symbol.kind.namespace() == namespace);
            if let Some(first) = first.filter(|first| first.position != member.position) {
                self.duplicate(&name, &first.symbol);
            }
        }
    }

    pub(super) fn duplicate(&mut self, name: &ast::Name, first: &Symbol) {
        let owner = first.owner.as_ref().map(|owner| format!(" of `{owner}`")).unwrap_or_default();
        let message = format!("`{}` is already {}{owner}", name.text(), first.kind.described());
        self.report(Code::DuplicateName, name, message)
            .label(Place::Declaration(first.clone()), "first declared here");
    }

    /// Gives `symbol` the next slot of the frame, and lets it be named in `visible`.
    pub(super) fn bind(&mut self, symbol: Symbol, ty: Ty, visible: TextRange) -> ir::Local {
        if self.recording {
            self.facts.bindings.push(Binding { symbol: symbol.clone(), ty: ty.clone(), visible });
        }
        if self.locals.len() == MAX_LOCALS {
            let message = format!("with `{}`, more than {MAX_LOCALS} local names are in scope", symbol.name);
            self.finding(Code::Limit, TextRange::empty(visible.start()), message);
        }
        let slot = self.slots.into();
        self.slots += 1;
        self.locals.push(Local { symbol, ty, value: LocalValue::Slot(slot) });
        slot
    }

    /// Declares the local that `node` names.
    pub(super) fn declare_local(&mut self, node: &impl AstNode, ty: Ty, visible: TextRange) -> ir::Local {
        let Some(name) = node.name() else { return 0.into() };
        let symbol = Symbol { offset: Some(name.range().start()), ..self.member_symbol(Kind::Local, node) };
        self.record(&name, &symbol, Usage::Declare);
        self.bind(symbol, ty, visible)
    }

    /// Lets the declared names of `params` be used in `node`.
    pub(super) fn bind_params(&mut self, params: &[(Symbol, Ty)], node: &impl AstNode) {
        for (symbol, ty) in params {
            self.bind(symbol.clone(), ty.clone(), node.range());
        }
    }

    pub(super) fn symbol(&self, found: Found<'db>) -> &Symbol {
        match found {
            Found::Local(position) => &self.locals[position].symbol,
            Found::Member(_, member) => &member.symbol,
            Found::Item(entity) => entity.item.symbol(self.db),
        }
    }

    /// The innermost thing with this name whose kind passes the test.
    pub(super) fn find(&self, name: &str, fits: impl Fn(Kind) -> bool) -> Option<Found<'db>> {
        let db = self.db;
        let local = self.locals.iter().rposition(|it| *it.symbol.name == *name && fits(it.symbol.kind));
        // A tree's nodes are named only in its formulas, where no value fits.
        let is_shown = |kind| !matches!(kind, Kind::Gate | Kind::Event | Kind::Failure) || !fits(Kind::Const);
        let member = |scope: &Entity<'db>| {
            let member = members(db, scope.item)
                .named(name)
                .find(|it| fits(it.symbol.kind) && is_shown(it.symbol.kind))?;
            Some(Found::Member(*scope, member))
        };
        let item = || {
            let around = self.scopes.iter().skip(1).copied().chain([self.own()]);
            let components = around.filter_map(|it| Some((it.route, Some(it.item.variant(db)?))));
            components.chain([(Route::Top, None)]).find_map(|(route, variant)| {
                let item = *lookup_in(db, self.system, variant, name).iter().find(|it| fits(it.kind(db)))?;
                Some(Found::Item(Entity { route, item, instance: 0, element: 0 }))
            })
        };
        local.map(Found::Local).or_else(|| self.scopes.iter().rev().find_map(member)).or_else(item)
    }

    /// What a bare name stands for. If it is nothing that is wanted, that is the last finding.
    pub(super) fn resolve(
        &mut self,
        name: &ast::NameRef,
        wanted: Wanted,
        usage: Usage,
    ) -> Option<Found<'db>> {
        let text = name.text();
        if let Some(found) = self.find(text, |kind| wanted.kinds.contains(&kind)) {
            if self.recording {
                let symbol = self.symbol(found).clone();
                self.record(name, &symbol, usage);
            }
            return Some(found);
        }
        match self.find(text, |kind| kind != Kind::Label) {
            Some(other) => self.wrong_kind(name, &self.symbol(other).clone(), wanted),
            None => {
                let in_scope = self.scopes.iter().flat_map(|scope| members(self.db, scope.item).all());
                let symbols = self.locals.iter().map(|it| &it.symbol).chain(in_scope.map(|it| &it.symbol));
                let names = symbols.filter(|it| wanted.kinds.contains(&it.kind)).map(|it| &*it.name);
                let nearby = (self.guesses > 0).then(|| near_miss(text, names)).flatten().map(str::to_owned);
                self.unknown(name, format!("there is no {} `{text}`", wanted.noun), wanted.kinds, nearby);
            }
        }
        None
    }

    /// The member of `owner` that a name stands for. If it is nothing that is wanted, that is the last finding.
    pub(super) fn resolve_member(
        &mut self,
        owner: Item<'db>,
        name: &ast::NameRef,
        wanted: Wanted,
        usage: Usage,
    ) -> Option<&'db Member> {
        let (members, text) = (members(self.db, owner), name.text());
        if let Some(member) = members.get(text, wanted.kinds) {
            self.record(name, &member.symbol, usage);
            return Some(member);
        }
        self.not_among(members.all().iter().map(|it| &it.symbol), owner, name, wanted);
        None
    }

    /// Reports that `name` is nothing that is wanted among the `symbols` that `owner` declares.
    pub(super) fn not_among(
        &mut self,
        symbols: impl Iterator<Item = &'db Symbol> + Clone,
        owner: Item<'db>,
        name: &ast::NameRef,
        wanted: Wanted,
    ) {
        let text = name.text();
        let names = || symbols.clone().filter(|it| wanted.kinds.contains(&it.kind)).map(|it| &*it.name);
        let nearby = (self.guesses > 0).then(|| near_miss(text, names())).flatten().map(str::to_owned);
        // A label `open` beside a state `Open` is a misspelling rather than a confusion.
        if let Some(other) = (self.guesses > 0 && nearby.is_none())
            .then(|| symbols.clone().find(|it| *it.name == *text))
            .flatten()
        {
            self.guesses -= 1;
            return self.wrong_kind(name, other, wanted);
        }
        let choices = if self.guesses > 0 { listed(names(), "and") } else { String::new() };
        self.unknown(name, format!("`{}` has no {} `{text}`", owner.name(self.db), wanted.noun), &[], nearby);
        if !choices.is_empty() {
            self.last().help(format!("it has {choices}"));
        }
    }

    pub(super) fn unknown(
        &mut self,
        name: &ast::NameRef,
        message: String,
        kinds: &'static [Kind],
        nearby: Option<String>,
    ) {
        self.guesses = self.guesses.saturating_sub(1);
        let guess = Guess::Name { written: name.text().into(), kinds, nearby };
        self.finding(Code::UnknownName, name.range(), message).guess = Some(guess);
    }

    pub(super) fn wrong_kind(&mut self, name: &ast::NameRef, symbol: &Symbol, wanted: Wanted) {
        self.record(name, symbol, Usage::Read);
        let message = format!("`{symbol}` is {}, not {}", symbol.kind.described(), wanted.described());
        let as_value = wanted.kinds.contains(&Kind::Var);
        let help = match symbol.kind {
            Kind::State if as_value => Some(format!(
                "test it with `{} is {}`",
                symbol.owner.as_deref().unwrap_or_default(),
                symbol.name
            )),
            Kind::Fault if as_value => Some(format!("test it with `active({symbol})`")),
            Kind::Input | Kind::Message | Kind::Output if as_value => {
                Some(format!("react to it with `on`, or observe it with `sent({symbol})`"))
            }
            Kind::Channel if as_value => Some(format!("`len({symbol})` counts its messages")),
            Kind::Component => {
                Some(format!("declare a part of it, as in `part p = {symbol}`, and name that"))
            }
            Kind::Var if wanted.kinds == [Kind::Signal] => {
                Some("a fault acts on a signal: declare one that reads this variable".into())
            }
            Kind::Input if wanted.kinds.contains(&Kind::Message) => {
                Some("inputs come from the environment; machines send one another a `message`".into())
            }
            Kind::Output if wanted.kinds.contains(&Kind::Message) => {
                Some("outputs go to the environment; machines send one another a `message`".into())
            }
            _ => None,
        };
        self.report(Code::WrongKind, name, message)
            .label(Place::Declaration(symbol.clone()), "declared here")
            .help = help;
    }

    /// The latest diagnostic, to add to.
    pub(super) fn last(&mut self) -> &mut faultweave_diagnostics::Diagnostic<Place> {
        &mut self.facts.findings.last_mut().expect("something has just been reported").diagnostic
    }

    /// The requirements in the `traces` of `node`.
    pub(super) fn traces(&mut self, node: &impl AstNode) -> Vec<ir::RequirementId> {
        let paths = node.clause("traces").into_iter().flat_map(|it| it.references());
        paths.filter_map(|it| self.one_id(&it, REQUIREMENT, Usage::Read)).collect()
    }
}
