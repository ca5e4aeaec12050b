//! Guards the queries for constants, types and functions, which call one another.
//!
//! A cycle among queries would panic and a long chain would overflow the stack. So both are found first, from the
//! names in the text alone, and the queries stop at any declaration that has such a flaw.

use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind, SyntaxNode};
use rustc_hash::FxHashMap;

use crate::graph::{Dependencies, Flaw};
use crate::item::parse_setting;
use crate::limits::MAX_CHAIN;
use crate::{Db, Item, Kind, Symbol, System, items, lookup};

pub(crate) fn is_static(kind: Kind) -> bool {
    matches!(kind, Kind::Const | Kind::Type | Kind::Function)
}

/// Whether `name` is a parameter or loop variable at `node`.
fn is_bound(node: &SyntaxNode, name: &str) -> bool {
    let binds = |param: ast::Param| param.name().is_some_and(|it| it.text() == name);
    node.ancestors().zip(node.ancestors().skip(1)).any(|(inner, outer)| match (outer.kind(), inner.kind()) {
        (SyntaxKind::Function, SyntaxKind::Clause) => outer.params().any(binds),
        (SyntaxKind::Quantifier, kind) if kind != SyntaxKind::Param => outer.child().is_some_and(binds),
        _ => false,
    })
}

/// The constants, types and functions that an item names.
#[salsa::tracked(returns(deref))]
fn named_statics<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Item<'db>> {
    let setting = item.setting(db).and_then(|it| parse_setting(it).ok());
    let roots = [Some(item.syntax(db)), setting.map(|it| it.syntax().clone())];
    let mut named = Vec::new();
    for node in roots.iter().flatten().flat_map(SyntaxNode::descendants) {
        let Some(name) = ast::Expr::cast(node.clone()).and_then(|it| it.as_name()) else { continue };
        let kinds: &[Kind] = match node.parent().map(|it| it.kind()) {
            Some(SyntaxKind::Call) => &[Kind::Function],
            Some(SyntaxKind::Const | SyntaxKind::Function | SyntaxKind::TypeAlias) => &[Kind::Type],
            _ if is_bound(&node, name.text()) => &[Kind::Type],
            _ => &[Kind::Const, Kind::Type],
        };
        named.extend(
            lookup(db, item.system(db), name.text()).iter().filter(|it| kinds.contains(&it.kind(db))),
        );
    }
    named
}

#[derive(PartialEq, salsa::SalsaValue)]
struct Flaws<'db>(FxHashMap<Item<'db>, StaticFlaw>);

#[derive(Clone, PartialEq, salsa::SalsaValue)]
struct StaticFlaw(Flaw<Symbol>);

fn dependencies(db: &dyn Db, system: System) -> Dependencies<Item<'_>> {
    let statics: Vec<_> = items(db, system).iter().copied().filter(|item| is_static(item.kind(db))).collect();
    let mut graph = Dependencies::new();
    for &item in &statics {
        graph.define(item, []).depth = 1;
    }
    for &item in &statics {
        graph.define(item, named_statics(db, item).iter().copied());
    }
    graph
}

/// The constants, types and functions, each after those that it names.
#[salsa::tracked(returns(deref))]
pub(crate) fn statics_in_order<'db>(db: &'db dyn Db, system: System) -> Vec<Item<'db>> {
    dependencies(db, system).in_order()
}

#[salsa::tracked]
fn flaws<'db>(db: &'db dyn Db, system: System) -> Flaws<'db> {
    let graph = dependencies(db, system);
    let by_symbol = |flaw: Flaw<Item<'db>>| match flaw {
        Flaw::Cycle(others) => Flaw::Cycle(others.iter().map(|it| it.symbol(db).clone()).collect()),
        Flaw::TooDeep | Flaw::TooLarge => Flaw::TooDeep,
        Flaw::Inherited => Flaw::Inherited,
    };
    Flaws(
        graph.flaws(MAX_CHAIN).into_iter().map(|(item, flaw)| (item, StaticFlaw(by_symbol(flaw)))).collect(),
    )
}

/// What keeps a constant, type or function from being worked out.
#[salsa::tracked]
pub(crate) fn static_flaw<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<Flaw<Symbol>> {
    is_static(item.kind(db)).then(|| flaws(db, item.system(db)).0.get(&item).map(|it| it.0.clone())).flatten()
}
