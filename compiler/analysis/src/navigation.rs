//! From a place in the text to what is there, and from a symbol to its places. An editor is built on these.

use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::item::top_level;
pub use crate::path::OWNERS;
use crate::path::follow;
use crate::{
    Db, File, Item, Kind, Reference, Symbol, System, Usage, check, contents, inside, items, items_of_kind,
    lookup_in, members,
};

/// The item at or before an offset in a file, and that offset from the item's start.
pub fn item_at<'db>(
    db: &'db dyn Db,
    system: System,
    file: File,
    offset: TextSize,
) -> Option<(Item<'db>, TextSize)> {
    let item = *items(db, system).iter().rfind(|it| it.file(db) == file && it.offset(db) <= offset)?;
    let is_past = |&component: &Item<'db>| !is_inside(db, component, offset - component.offset(db));
    let item = item.variant(db).map(|it| it.component(db)).filter(is_past).unwrap_or(item);
    Some((item, offset - item.offset(db)))
}

/// Whether an offset from the start of a component lies in it. One that is still being typed has no end.
fn is_inside(db: &dyn Db, component: Item<'_>, offset: TextSize) -> bool {
    let syntax = component.syntax(db);
    offset < syntax.text_range().end() || !syntax.child::<ast::Body>().is_some_and(|it| it.has("}"))
}

/// The name that touches an offset in an item.
pub fn reference_at<'db>(db: &'db dyn Db, item: Item<'db>, offset: TextSize) -> Option<&'db Reference> {
    let names = &check(db, item).names;
    names[..names.partition_point(|it| it.range.start() <= offset)]
        .last()
        .filter(|it| offset <= it.range.end())
}

#[salsa::tracked]
fn declarations<'db>(db: &'db dyn Db, item: Item<'db>) -> FxHashMap<Symbol, TextRange> {
    let declared = check(db, item).names.iter().rev().filter(|it| it.usage == Usage::Declare);
    declared.map(|it| (it.symbol.clone(), it.range)).collect()
}

/// The item that declares a symbol, and the range of its name in that item.
pub fn declaration<'db>(db: &'db dyn Db, system: System, symbol: &Symbol) -> Option<(Item<'db>, TextRange)> {
    if symbol.kind == Kind::Tick {
        return items_of_kind(db, system, Kind::Tick).first().map(|&it| (it, it.syntax(db).text_range()));
    }
    declarers(db, system, symbol).find_map(|item| Some((item, *declarations(db, item).get(symbol)?)))
}

/// The items that are, or have as a member, something with the name of `symbol`.
pub fn declarers<'db>(db: &'db dyn Db, system: System, symbol: &Symbol) -> impl Iterator<Item = Item<'db>> {
    let components = symbol.component.iter().flat_map(move |name| lookup_in(db, system, None, name));
    let written = components.filter(move |it| it.kind(db) == Kind::Component).map(move |&it| inside(db, it));
    let namespaces = written.chain(symbol.component.is_none().then_some(None));
    namespaces.flat_map(move |variant| lookup_in(db, system, variant, symbol.declaration())).copied()
}

/// Every place that names a symbol, its declaration included.
pub fn references<'db>(db: &'db dyn Db, system: System, symbol: &Symbol) -> Vec<(Item<'db>, &'db Reference)> {
    let names =
        items(db, system).iter().flat_map(|&item| check(db, item).names.iter().map(move |it| (item, it)));
    names.filter(|(_, it)| it.symbol == *symbol).collect()
}

/// Everything that can be named bare at an offset in an item, innermost first. Some may hide others.
pub fn visible_symbols<'db>(db: &'db dyn Db, item: Item<'db>, offset: TextSize) -> Vec<&'db Symbol> {
    let locals = check(db, item).bindings.iter().rev().filter(|it| it.visible.contains_inclusive(offset));
    let machine = machine_at(db, item, offset).filter(|&it| it != item);
    let members = machine.into_iter().chain([item]).flat_map(|it| members(db, it).all()).map(|it| &it.symbol);
    let members = members.filter(|it| !matches!(it.kind, Kind::Param | Kind::Value | Kind::Failure));
    let declared = visible_items(db, item, offset).map(|it| it.symbol(db)).filter(|it| !it.name.is_empty());
    locals.map(|it| &it.symbol).chain(members).chain(declared).collect()
}

/// The declarations among the [`visible_symbols`].
fn visible_items<'db>(db: &'db dyn Db, item: Item<'db>, offset: TextSize) -> impl Iterator<Item = Item<'db>> {
    let is_open = item.kind(db) == Kind::Component && is_inside(db, item, offset);
    let own = if is_open { inside(db, item) } else { item.variant(db) };
    let borrowed = machine_at(db, item, offset).and_then(|it| it.variant(db)).filter(|&it| Some(it) != own);
    let components = borrowed.into_iter().chain(own).flat_map(move |it| contents(db, it));
    components.chain(top_level(db, item.system(db))).copied()
}

/// The declaration of some `kinds` that a path with these names would lead to, if it stood at an offset in an item.
pub fn reach<'db>(
    db: &'db dyn Db,
    (item, offset): (Item<'db>, TextSize),
    names: &[&str],
    kinds: &[Kind],
) -> Option<Item<'db>> {
    let mut found = None;
    for (position, &name) in names.iter().enumerate() {
        let kinds = if position + 1 == names.len() { kinds } else { OWNERS };
        let fits = |it: &Item<'db>| **it.name(db) == *name && kinds.contains(&it.kind(db));
        found = Some(match found {
            None => visible_items(db, item, offset).find(fits)?,
            Some(part) => contents(db, inside(db, part)?).iter().copied().find(fits)?,
        });
    }
    found
}

/// The machine whose members are in scope at an offset in an item: the item itself, or that of a fault's `in`.
fn machine_at<'db>(db: &'db dyn Db, item: Item<'db>, offset: TextSize) -> Option<Item<'db>> {
    if matches!(item.kind(db), Kind::Machine | Kind::Mitigation) {
        return Some(item);
    }
    let encloses = |it: &ast::Effect| {
        it.child::<ast::Body>()
            .is_some_and(|body| body.range().start() < offset && offset <= body.range().end())
    };
    let path = item.syntax(db).items::<ast::Effect>().find(encloses)?.child::<ast::Expr>()?;
    let machine = |path: &ast::Expr| Some(follow(db, item, path.syntax(), &[Kind::Machine])?.1);
    machine(&path).or_else(|| machine(&path.child()?))
}
