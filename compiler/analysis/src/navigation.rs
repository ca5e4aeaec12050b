//! From a place in the text to what is there, and from a symbol to its places. An editor is built on these.

use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::item::top_level;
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
    let is_past =
        |component: &Item<'db>| offset >= component.offset(db) + component.syntax(db).text_range().len();
    let item = item.variant(db).map(|it| it.component(db)).filter(is_past).unwrap_or(item);
    Some((item, offset - item.offset(db)))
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
    let system = item.system(db);
    let locals = check(db, item).bindings.iter().rev().filter(|it| it.visible.contains_inclusive(offset));
    let machine = machine_at(db, item, offset).filter(|&it| it != item);
    let members = machine.into_iter().chain([item]).flat_map(|it| members(db, it).all()).map(|it| &it.symbol);
    let members = members.filter(|it| !matches!(it.kind, Kind::Param | Kind::Value | Kind::Failure));
    let is_inside = item.kind(db) == Kind::Component && offset < item.syntax(db).text_range().end();
    let own = if is_inside { inside(db, item) } else { item.variant(db) };
    let components =
        machine.and_then(|it| it.variant(db)).into_iter().chain(own).flat_map(|it| contents(db, it));
    let declared =
        components.chain(top_level(db, system)).map(|it| it.symbol(db)).filter(|it| !it.name.is_empty());
    locals.map(|it| &it.symbol).chain(members).chain(declared).collect()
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
