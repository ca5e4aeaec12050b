//! Guards the queries for constants, types, functions and parts, which call one another.
//!
//! A cycle among queries would panic and a long chain would overflow the stack. So both are found first, from the
//! names in the text alone, and the queries stop at any declaration that has such a flaw.

use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind, SyntaxNode};
use rustc_hash::FxHashMap;

use crate::component::{arguments_of, parameter};
use crate::graph::{Dependencies, Flaw};
use crate::item::parse_setting;
use crate::limits::MAX_CHAIN;
use crate::path::follow;
use crate::{Db, Item, Kind, Symbol, System, contents, inside, items, lookup};

pub(crate) fn is_static(kind: Kind) -> bool {
    matches!(kind, Kind::Const | Kind::Type | Kind::Function | Kind::Part)
}

/// Whether `name` is a parameter or loop variable at `node`.
fn is_bound(node: &SyntaxNode, name: &str) -> bool {
    let binds = |param: ast::Param| param.name().is_some_and(|it| it.text() == name);
    node.ancestors().zip(node.ancestors().skip(1)).any(|(inner, outer)| match (outer.kind(), inner.kind()) {
        (SyntaxKind::Function, SyntaxKind::Clause) => outer.params().any(binds),
        (SyntaxKind::Part, SyntaxKind::Clause) => outer.params().any(binds),
        (SyntaxKind::Quantifier, kind) if kind != SyntaxKind::Param => outer.child().is_some_and(binds),
        _ => false,
    })
}

/// Whether `node` is the bare name of a parameter or loop variable.
pub(crate) fn is_bound_name(node: &SyntaxNode) -> bool {
    ast::Expr::cast(node.clone()).and_then(|it| it.as_name()).is_some_and(|name| is_bound(node, name.text()))
}

/// The constants, types and functions that are named in `root`, with the parts on the way to them.
fn named_in<'db>(db: &'db dyn Db, item: Item<'db>, root: &SyntaxNode, named: &mut Vec<Item<'db>>) {
    for node in root.descendants().filter(|it| matches!(it.kind(), SyntaxKind::NameExpr | SyntaxKind::Member))
    {
        let bare = ast::Expr::cast(node.clone()).and_then(|it| it.as_name());
        let kinds: &[Kind] = match node.parent().map(|it| it.kind()) {
            Some(SyntaxKind::Call) => &[Kind::Function],
            Some(SyntaxKind::Const | SyntaxKind::Function | SyntaxKind::TypeAlias) => &[Kind::Type],
            _ if is_bound_name(&node) => &[Kind::Type],
            _ => &[Kind::Const, Kind::Type],
        };
        match bare {
            Some(name) => {
                let first = |kind: &Kind| lookup(db, item, name.text()).find(|it| it.kind(db) == *kind);
                named.extend(kinds.iter().filter_map(first));
            }
            None => named.extend(
                follow(db, item, &node, kinds)
                    .into_iter()
                    .flat_map(|(parts, it)| [parts, vec![it]])
                    .flatten(),
            ),
        }
    }
}

/// What must be worked out before an item can be. For a part, that is what decides on its variants.
#[salsa::tracked(returns(deref))]
fn named_statics<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Item<'db>> {
    let (syntax, mut named) = (item.syntax(db), Vec::new());
    if item.kind(db) != Kind::Part {
        let setting = item.setting(db).and_then(|it| parse_setting(it).ok());
        setting
            .iter()
            .map(AstNode::syntax)
            .chain([&syntax])
            .for_each(|root| named_in(db, item, root, &mut named));
        return named;
    }
    syntax.params().for_each(|index| named_in(db, item, index.syntax(), &mut named));
    let Some(component) = inside(db, item) else { return named };
    named.extend(
        contents(db, component).iter().filter(|it| it.is_parameter(db) && it.kind(db) == Kind::Const),
    );
    for argument in arguments_of(&syntax) {
        let label = argument.child::<ast::NameRef>().and_then(|name| parameter(db, component, name.text()));
        match label.map(|it| it.kind(db)).zip(argument.child::<ast::Expr>()) {
            Some((Kind::Const, value)) => named_in(db, item, value.syntax(), &mut named),
            // Another part's parameter stands for whatever that part is given.
            Some((Kind::Message, value))
                if let Some((parts, event)) = follow(db, item, value.syntax(), &[Kind::Message])
                    && event.is_parameter(db) =>
            {
                named.extend(parts);
                named_in(db, item, value.syntax(), &mut named);
            }
            _ => {}
        }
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

/// The constants, types, functions and parts, each after those that it names.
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

/// What keeps a constant, type, function or part from being worked out.
#[salsa::tracked]
pub(crate) fn static_flaw<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<Flaw<Symbol>> {
    is_static(item.kind(db))
        .then(|| flaws(db, item.system(db)).0.get(&item.written(db)).map(|it| it.0.clone()))
        .flatten()
}
