//! Components, and the variants in which their parts use them.
//!
//! Types, sizes and durations in a component may depend on its constants. So each set of constants that some part gives
//! makes a [`Variant`] with items of its own, which are checked like any others. Signals and messages make none.

use std::sync::Arc;

use faultweave_model::ir::Value;
use faultweave_syntax::ast::{self, AstNode, Declaration, Expr};
use rustc_hash::FxHashMap;

use crate::graph::{Dependencies, Flaw};
use crate::item::{Tree, kind_of};
use crate::limits::MAX_PART_DEPTH;
use crate::{Db, Item, Kind, Symbol, System, Ty, items_of_kind, lookup_in};

/// What the check of a component needs to know of an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A constant, unless it has a mistake.
    Constant(Option<(Ty, Value)>),
    /// An input or an output. A message can do all that the parameter promises, so it needs no entry.
    Event(Kind),
}

/// A component with the arguments of some of its parts.
#[salsa::interned(debug)]
pub struct Variant<'db> {
    /// The component.
    #[returns(copy)]
    pub component: Item<'db>,
    /// By the name of the parameter, in order. A constant without one has its default, or no known value.
    pub(crate) arguments: Vec<(Arc<str>, Argument)>,
}

impl<'db> Variant<'db> {
    /// A component as it is written, which is also what the editor shows.
    pub fn written(db: &'db dyn Db, component: Item<'db>) -> Self {
        Variant::new(db, component, Vec::new())
    }
}

impl<'db> Item<'db> {
    /// What its variant gives this parameter.
    pub(crate) fn argument(self, db: &'db dyn Db) -> Option<&'db Argument> {
        let arguments = self.variant(db).filter(|_| self.is_parameter(db))?.arguments(db);
        arguments.iter().find(|(name, _)| name == self.name(db)).map(|(_, argument)| argument)
    }

    /// Its kind, or for a message that is a parameter, the kind of what it stands for.
    pub(crate) fn actual_kind(self, db: &'db dyn Db) -> Kind {
        if let Some(&Argument::Event(kind)) = self.argument(db) { kind } else { self.kind(db) }
    }
}

/// Whether a component may hold this kind of declaration.
pub(crate) fn may_be_inside(kind: Kind) -> bool {
    !matches!(kind, Kind::Tick | Kind::Component)
}

/// The parameters of a component, then its declarations.
#[salsa::tracked(returns(deref))]
pub fn contents<'db>(db: &'db dyn Db, variant: Variant<'db>) -> Vec<Item<'db>> {
    let outer = variant.component(db);
    let (syntax, mut enums) = (outer.syntax(db), outer.ordinal(db)..);
    let parameters = syntax.child::<ast::ParamList>().into_iter().flat_map(|list| list.children());
    let item = |(declaration, is_parameter): (Declaration, bool)| {
        let kind = kind_of(&declaration).filter(|&kind| may_be_inside(kind))?;
        let name = declaration.name().map(|name| name.text().into()).unwrap_or_default();
        let symbol =
            Symbol { kind, name, owner: None, component: Some(outer.name(db).clone()), offset: None };
        let (green, offset) = (Tree::of(&declaration), outer.offset(db) + declaration.range().start());
        let ordinal = if kind == Kind::Enum { enums.next()? } else { 0 };
        let (system, file, damaged) = (outer.system(db), outer.file(db), outer.damaged(db));
        Some(Item::new(
            db,
            system,
            file,
            Some(variant),
            symbol,
            is_parameter,
            green,
            offset,
            damaged,
            ordinal,
        ))
    };
    parameters.map(|it| (it, true)).chain(syntax.items().map(|it| (it, false))).filter_map(item).collect()
}

/// The name of the component in the declaration of a part.
pub(crate) fn component_name(part: &impl AstNode) -> Option<ast::NameRef> {
    let value = part.after("=")?;
    value.as_name().or_else(|| value.child::<Expr>()?.as_name())
}

/// The arguments in the declaration of a part.
pub(crate) fn arguments_of<N: AstNode>(part: &N) -> impl Iterator<Item = ast::Argument> + use<N> {
    part.after("=").and_then(|call| call.child::<ast::ArgList>()).into_iter().flat_map(|list| list.children())
}

/// What is inside a component or a part, as it is written; nothing for any other item.
#[salsa::tracked(returns(copy))]
pub fn inside<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<Variant<'db>> {
    let component = match item.kind(db) {
        Kind::Component => item,
        Kind::Part => {
            let named = lookup_in(db, item.system(db), None, component_name(&item.syntax(db))?.text());
            *named.iter().find(|it| it.kind(db) == Kind::Component)?
        }
        _ => return None,
    };
    Some(Variant::written(db, component))
}

/// The parameter of a variant that has this name.
pub(crate) fn parameter<'db>(db: &'db dyn Db, variant: Variant<'db>, name: &str) -> Option<Item<'db>> {
    let system = variant.component(db).system(db);
    lookup_in(db, system, Some(variant), name).iter().copied().find(|it| it.is_parameter(db))
}

#[salsa::tracked]
fn nesting_flaws(db: &dyn Db, system: System) -> FxHashMap<Arc<str>, Flaw<Arc<str>>> {
    let mut graph = Dependencies::new();
    for component in items_of_kind(db, system, Kind::Component) {
        graph.define(component.name(db).clone(), []).depth = 1;
    }
    for &part in items_of_kind(db, system, Kind::Part) {
        if let Some((outer, inner)) = part.symbol(db).component.clone().zip(inside(db, part)) {
            graph.define(outer, [inner.component(db).name(db).clone()]);
        }
    }
    graph.flaws(MAX_PART_DEPTH).into_iter().collect()
}

/// Why a component cannot be written out: it contains itself, or too many levels of others.
#[salsa::tracked]
pub(crate) fn nesting_flaw<'db>(db: &'db dyn Db, component: Item<'db>) -> Option<Flaw<Arc<str>>> {
    nesting_flaws(db, component.system(db)).get(component.name(db)).cloned()
}
