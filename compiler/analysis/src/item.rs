//! The declarations of a system, and how they are found by name.

use std::sync::Arc;

use faultweave_syntax::ast::{self, AstNode, Declaration};
use faultweave_syntax::{GreenNode, SyntaxNode, TextSize};
use rustc_hash::FxHashMap;

use crate::{Db, File, Kind, Symbol, System, Variant, contents, files};

/// A declaration within one system, or a parameter of a component: the unit that is checked on its own.
///
/// Places in it count from its start, so moving it changes nothing but its `offset`.
#[salsa::tracked(debug)]
pub struct Item<'db> {
    /// Its system.
    #[returns(copy)]
    pub system: System,
    /// Its file.
    #[returns(copy)]
    pub file: File,
    /// If it is in a component, the constants with which that is read here.
    #[returns(copy)]
    pub variant: Option<Variant<'db>>,
    /// Its kind and name. The name is empty if it has none.
    pub symbol: Symbol,
    /// Whether it is a parameter of its component.
    #[returns(copy)]
    pub is_parameter: bool,
    #[tracked]
    green: Tree,
    /// Where it starts in its file.
    #[tracked]
    #[returns(copy)]
    pub offset: TextSize,
    /// Whether a syntax error may have cost it some of its parts.
    #[tracked]
    #[returns(copy)]
    pub damaged: bool,
    /// For an enum or a component, how many enums come before it. For a tick, how many ticks do.
    #[tracked]
    #[returns(copy)]
    pub(crate) ordinal: usize,
}

/// The tree of an item. After an edit most are the very same, which is quicker to tell than that they are equal.
#[derive(Debug, Eq)]
pub struct Tree(GreenNode);

impl Tree {
    pub(crate) fn of(declaration: &Declaration) -> Tree {
        Tree(declaration.syntax().green().to_owned())
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Tree) -> bool {
        std::ptr::eq(&*self.0, &*other.0) || self.0 == other.0
    }
}

impl<'db> Item<'db> {
    /// Its tree, as a root of its own.
    pub fn syntax(self, db: &'db dyn Db) -> SyntaxNode {
        SyntaxNode::new_root(self.green(db).0.clone())
    }

    /// What it declares.
    pub fn kind(self, db: &'db dyn Db) -> Kind {
        self.symbol(db).kind
    }

    /// Its name.
    pub fn name(self, db: &'db dyn Db) -> &'db Arc<str> {
        &self.symbol(db).name
    }

    /// The same declaration as it is written, with no argument for any constant of its component.
    pub(crate) fn written(self, db: &'db dyn Db) -> Item<'db> {
        let Some(variant) = self.variant(db).filter(|it| !it.arguments(db).is_empty()) else { return self };
        let position = contents(db, variant).iter().position(|&it| it == self);
        contents(db, Variant::written(db, variant.component(db)))[position.unwrap_or_default()]
    }

    /// The text that `--set` gives this constant.
    pub(crate) fn setting(self, db: &'db dyn Db) -> Option<&'db str> {
        let is_settable = self.kind(db) == Kind::Const && self.variant(db).is_none();
        let settings = is_settable.then(|| self.system(db).settings(db))?;
        settings.iter().rfind(|(name, _)| **name == **self.name(db)).map(|(_, value)| value.as_str())
    }
}

/// The expression in the text of a setting, or what is wrong with it.
pub(crate) fn parse_setting(value: &str) -> Result<ast::Expr, String> {
    let parse = faultweave_syntax::parse(&format!("const _ = {value}"));
    if let Some(error) = parse.errors().first() {
        return Err(error.message.clone());
    }
    let declarations: Vec<Declaration> = parse.file().children().collect();
    let [only] = &declarations[..] else { return Err("this is more than one expression".into()) };
    only.after("=").ok_or_else(|| "expected an expression".into())
}

pub(crate) fn kind_of(declaration: &Declaration) -> Option<Kind> {
    Some(match declaration {
        Declaration::Import(_) => return None,
        Declaration::Tick(_) => Kind::Tick,
        Declaration::Const(_) => Kind::Const,
        Declaration::TypeAlias(_) => Kind::Type,
        Declaration::Enum(_) => Kind::Enum,
        Declaration::Function(_) => Kind::Function,
        Declaration::Signal(_) => Kind::Signal,
        Declaration::Event(event) if event.keyword() == "input" => Kind::Input,
        Declaration::Event(event) if event.keyword() == "output" => Kind::Output,
        Declaration::Event(_) => Kind::Message,
        Declaration::Channel(_) => Kind::Channel,
        Declaration::Requirement(_) => Kind::Requirement,
        Declaration::Machine(_) => Kind::Machine,
        Declaration::Fault(_) => Kind::Fault,
        Declaration::Invariant(_) => Kind::Invariant,
        Declaration::Hazard(_) => Kind::Hazard,
        Declaration::Tree(_) => Kind::Tree,
        Declaration::Failures(_) => Kind::Failures,
        Declaration::Mitigation(_) => Kind::Mitigation,
        Declaration::Response(_) => Kind::Response,
        Declaration::Property(_) => Kind::Property,
        Declaration::Scenario(_) => Kind::Scenario,
        Declaration::Common(_) => Kind::Common,
        Declaration::Component(_) => Kind::Component,
        Declaration::Part(_) => Kind::Part,
    })
}

/// The items outside all components, in declaration order.
#[salsa::tracked(returns(deref))]
pub(crate) fn top_level<'db>(db: &'db dyn Db, system: System) -> Vec<Item<'db>> {
    let (mut items, mut ticks, mut enums) = (Vec::new(), 0, 0);
    for &file in files(db, system) {
        let parse = file.parse(db);
        let mut damage = parse.damaged().peekable();
        for declaration in parse.file().children::<Declaration>() {
            let Some(kind) = kind_of(&declaration) else { continue };
            let name = declaration.name().map(|name| name.text().into()).unwrap_or_default();
            let offset = declaration.range().start();
            while damage.next_if(|range| range.end() <= offset).is_some() {}
            let damaged = damage.peek().is_some_and(|range| range.contains(offset));
            let count = |counter: &mut usize, more| std::mem::replace(counter, *counter + more);
            let ordinal = match kind {
                Kind::Tick => count(&mut ticks, 1),
                Kind::Enum => count(&mut enums, 1),
                Kind::Component => count(&mut enums, declaration.items::<ast::Enum>().count()),
                _ => 0,
            };
            let symbol = Symbol { kind, name, owner: None, component: None, offset: None };
            let green = Tree::of(&declaration);
            items.push(Item::new(db, system, file, None, symbol, false, green, offset, damaged, ordinal));
        }
    }
    items
}

/// Every item of a system as it is written, in that order. Those of a component follow it.
#[salsa::tracked(returns(deref))]
pub fn items<'db>(db: &'db dyn Db, system: System) -> Vec<Item<'db>> {
    let mut items = Vec::new();
    for &item in top_level(db, system) {
        items.push(item);
        if item.kind(db) == Kind::Component {
            items.extend(contents(db, Variant::written(db, item)));
        }
    }
    items
}

#[derive(PartialEq, salsa::SalsaValue)]
struct Scope<'db>(FxHashMap<Arc<str>, Vec<Item<'db>>>);

#[salsa::tracked]
fn scope<'db>(db: &'db dyn Db, system: System, variant: Option<Variant<'db>>) -> Scope<'db> {
    let mut scope = FxHashMap::<_, Vec<_>>::default();
    for &item in variant.map_or_else(|| top_level(db, system), |variant| contents(db, variant)) {
        scope.entry(item.name(db).clone()).or_default().push(item);
    }
    Scope(scope)
}

#[salsa::interned]
struct Key<'db> {
    #[returns(copy)]
    system: System,
    #[returns(copy)]
    variant: Option<Variant<'db>>,
    name: String,
}

/// A query for each name, so that declaring one name does not disturb the users of the others.
#[salsa::tracked(returns(deref))]
fn lookup_key<'db>(db: &'db dyn Db, key: Key<'db>) -> Vec<Item<'db>> {
    scope(db, key.system(db), key.variant(db)).0.get(key.name(db).as_str()).cloned().unwrap_or_default()
}

/// The items with this name in a component, or else at the top level. More than one is an error.
pub fn lookup_in<'db>(
    db: &'db dyn Db,
    system: System,
    variant: Option<Variant<'db>>,
    name: &str,
) -> &'db [Item<'db>] {
    lookup_key(db, Key::new(db, system, variant, name))
}

/// The items that a name can stand for in `item`: those of its component, then those at the top level.
pub fn lookup<'db>(db: &'db dyn Db, item: Item<'db>, name: &str) -> impl Iterator<Item = Item<'db>> {
    let namespaces = item.variant(db).map(Some).into_iter().chain([None]);
    namespaces.flat_map(move |variant| lookup_in(db, item.system(db), variant, name)).copied()
}

/// The items of one kind as they are written, in that order.
#[salsa::tracked(returns(deref))]
pub fn items_of_kind<'db>(db: &'db dyn Db, system: System, kind: Kind) -> Vec<Item<'db>> {
    items(db, system).iter().copied().filter(|item| item.kind(db) == kind).collect()
}

/// Whether a system has behaviour, and not only trees or declarations for others to import.
#[salsa::tracked(returns(copy))]
pub(crate) fn has_machines(db: &dyn Db, system: System) -> bool {
    !items_of_kind(db, system, Kind::Machine).is_empty()
}
