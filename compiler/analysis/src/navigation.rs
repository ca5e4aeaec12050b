//! From a place in the text to what is there, and from a symbol to its places. An editor is built on these.

use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::{
    Db, File, Item, Kind, Reference, Symbol, System, Usage, check, items, items_of_kind, lookup, members,
};

/// The item at or before an offset in a file, and that offset from the item's start.
pub fn item_at<'db>(
    db: &'db dyn Db,
    system: System,
    file: File,
    offset: TextSize,
) -> Option<(Item<'db>, TextSize)> {
    let item = *items(db, system).iter().rfind(|it| it.file(db) == file && it.offset(db) <= offset)?;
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
    let owners = lookup(db, system, symbol.owner.as_ref().unwrap_or(&symbol.name));
    owners.iter().find_map(|&item| Some((item, *declarations(db, item).get(symbol)?)))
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
    let owners = [machine_at(db, item, offset).filter(|&it| it != item), Some(item)];
    let members = owners.into_iter().flatten().flat_map(|it| members(db, it).all()).map(|it| &it.symbol);
    let members = members.filter(|it| !matches!(it.kind, Kind::Param | Kind::Value | Kind::Failure));
    let top_level = items(db, system).iter().map(|it| it.symbol(db)).filter(|it| !it.name.is_empty());
    locals.map(|it| &it.symbol).chain(members).chain(top_level).collect()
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
    let effect = item.syntax(db).items::<ast::Effect>().find(encloses)?;
    let name = effect
        .syntax()
        .descendants()
        .find(|it| it.kind() == SyntaxKind::NameRef)
        .and_then(ast::NameRef::cast)?;
    lookup(db, item.system(db), name.text()).iter().copied().find(|it| it.kind(db) == Kind::Machine)
}
