//! The top-level declarations of a system, and how they are found by name.

use std::sync::Arc;

use faultweave_syntax::ast::{self, AstNode, Declaration};
use faultweave_syntax::{GreenNode, SyntaxNode, TextSize};
use rustc_hash::FxHashMap;

use crate::{Db, File, Kind, Symbol, System, files};

/// A top-level declaration within one system: the unit that is checked on its own.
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
    /// Its kind and name. The name is empty if it has none.
    pub symbol: Symbol,
    #[tracked]
    green: GreenNode,
    /// Where it starts in its file.
    #[tracked]
    #[returns(copy)]
    pub offset: TextSize,
    /// Whether a syntax error may have cost it some of its parts.
    #[tracked]
    #[returns(copy)]
    pub damaged: bool,
    /// How many items of its kind come before it.
    #[tracked]
    #[returns(copy)]
    pub(crate) ordinal: usize,
}

impl<'db> Item<'db> {
    /// Its tree, as a root of its own.
    pub fn syntax(self, db: &'db dyn Db) -> SyntaxNode {
        SyntaxNode::new_root(self.green(db).clone())
    }

    /// What it declares.
    pub fn kind(self, db: &'db dyn Db) -> Kind {
        self.symbol(db).kind
    }

    /// Its name.
    pub fn name(self, db: &'db dyn Db) -> &'db Arc<str> {
        &self.symbol(db).name
    }

    /// The text that `--set` gives this constant.
    pub(crate) fn setting(self, db: &'db dyn Db) -> Option<&'db str> {
        let settings = (self.kind(db) == Kind::Const).then(|| self.system(db).settings(db))?;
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

fn kind_of(declaration: &Declaration) -> Option<Kind> {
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
    })
}

/// Every item of a system, in declaration order.
#[salsa::tracked(returns(deref))]
pub fn items<'db>(db: &'db dyn Db, system: System) -> Vec<Item<'db>> {
    let mut items = Vec::new();
    let mut counts = FxHashMap::<Kind, usize>::default();
    for &file in files(db, system) {
        let parse = file.parse(db);
        let mut damage = parse.damaged().peekable();
        for declaration in parse.file().children::<Declaration>() {
            let Some(kind) = kind_of(&declaration) else { continue };
            let name = declaration.name().map(|name| name.text().into()).unwrap_or_default();
            let offset = declaration.range().start();
            while damage.next_if(|range| range.end() <= offset).is_some() {}
            let damaged = damage.peek().is_some_and(|range| range.contains(offset));
            let count = counts.entry(kind).or_default();
            let (symbol, green) =
                (Symbol { kind, name, owner: None, offset: None }, declaration.syntax().green());
            items.push(Item::new(db, system, file, symbol, green.to_owned(), offset, damaged, *count));
            *count += 1;
        }
    }
    items
}

#[derive(PartialEq, salsa::SalsaValue)]
struct Scope<'db>(FxHashMap<Arc<str>, Vec<Item<'db>>>);

#[salsa::tracked]
fn scope<'db>(db: &'db dyn Db, system: System) -> Scope<'db> {
    let mut scope = FxHashMap::<_, Vec<_>>::default();
    for &item in items(db, system) {
        scope.entry(item.name(db).clone()).or_default().push(item);
    }
    Scope(scope)
}

#[salsa::interned]
struct Key<'db> {
    #[returns(copy)]
    system: System,
    name: String,
}

/// A query for each name, so that declaring one name does not disturb the users of the others.
#[salsa::tracked(returns(deref))]
fn lookup_key<'db>(db: &'db dyn Db, key: Key<'db>) -> Vec<Item<'db>> {
    scope(db, key.system(db)).0.get(key.name(db).as_str()).cloned().unwrap_or_default()
}

/// The items with this name. More than one is an error.
pub fn lookup<'db>(db: &'db dyn Db, system: System, name: &str) -> &'db [Item<'db>] {
    lookup_key(db, Key::new(db, system, name))
}

/// The items of one kind, in declaration order.
#[salsa::tracked(returns(deref))]
pub fn items_of_kind<'db>(db: &'db dyn Db, system: System, kind: Kind) -> Vec<Item<'db>> {
    items(db, system).iter().copied().filter(|item| item.kind(db) == kind).collect()
}

/// Whether a system has behaviour, and not only trees or declarations for others to import.
#[salsa::tracked(returns(copy))]
pub(crate) fn has_machines(db: &dyn Db, system: System) -> bool {
    !items_of_kind(db, system, Kind::Machine).is_empty()
}
