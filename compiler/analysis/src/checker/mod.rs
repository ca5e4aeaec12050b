//! Resolves and type-checks one item, and makes its typed tree: a [`Fragment`](crate::fragment::Fragment).
//!
//! [`check`] walks all of an item. [`interface`], [`domain`] and [`variants`] use the same code on only the types and
//! values that other items need, so they cannot disagree with it.
//!
//! An array is walked once for each instance, with its indices as constants. What is in a component is walked once for
//! each variant, and knows nothing of the parts that it will be in.

mod calls;
mod claims;
mod conditions;
mod constants;
mod declarations;
mod expr;
mod failures;
mod fault;
mod figures;
mod group;
mod instances;
mod lints;
mod machine;
mod names;
mod operators;
mod parts;
mod paths;
mod selection;
mod stmt;
mod transition;
mod tree;
mod types;
mod values;

use faultweave_diagnostics::{Code, Diagnostic};
use faultweave_model::Model;
use faultweave_model::ir::{self, IdKind, Value};
use faultweave_syntax::TextRange;
use faultweave_syntax::ast::AstNode;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::calls::{BUILT_INS, TEMPORAL_OPERATORS};
pub use self::failures::{FIELDS, SEVERITIES};
pub(crate) use self::machine::role;
pub use self::tree::GATES;
use crate::eval::{Callable, Callees, Unusable};
use crate::facts::{Domain, Facts, Finding, Interface, Place, Read};
use crate::fragment::{Numbering, Path, Route, Target};
use crate::limits::{MAX_CONSTANT_WORK, MAX_LOCALS, MAX_SIZE, with_stack};
use crate::statics::static_flaw;
use crate::{Db, Item, Kind, Symbol, System, Ty, Usage, Variant, items_of_kind};

/// What other items need to know of an item.
#[salsa::tracked]
pub fn interface<'db>(db: &'db dyn Db, item: Item<'db>) -> Interface {
    with_stack(|| Checker::new(db, item).interface())
}

/// The indices of an item.
#[salsa::tracked]
pub fn domain<'db>(db: &'db dyn Db, item: Item<'db>) -> Domain {
    let syntax = item.syntax(db);
    match syntax.is_array() {
        false => Domain::default(),
        true if static_flaw(db, item).is_some() => Domain(syntax.params().map(|_| Ty::Error).collect()),
        true => with_stack(|| Checker::new(db, item).domain(&syntax)),
    }
}

/// The variant of each instance of a part; none if its component cannot be written out.
#[salsa::tracked(returns(deref))]
pub(crate) fn variants<'db>(db: &'db dyn Db, part: Item<'db>) -> Vec<Variant<'db>> {
    with_stack(|| Checker::new(db, part).variants())
}

/// Checks an item.
#[salsa::tracked]
pub fn check<'db>(db: &'db dyn Db, item: Item<'db>) -> Facts {
    let mut checker = Checker { recording: true, ..Checker::new(db, item) };
    with_stack(|| {
        checker.declare_names();
        checker.item();
    });
    let Checker { mut facts, model, numbering, picks, mistakes, constant_work, .. } = checker;
    (facts.fragment.model, facts.picks) = (model, picks.into_iter().collect());
    numbering.finish(&mut facts.fragment);
    facts.names.sort_by_key(|name| name.range.start());
    Facts { work: MAX_CONSTANT_WORK - constant_work, is_incomplete: mistakes > 0, ..facts }
}

#[salsa::tracked]
pub(crate) fn constant_function<'db>(db: &'db dyn Db, item: Item<'db>) -> Callable<'db> {
    if static_flaw(db, item).is_some() {
        return Callable { function: Err(Unusable::Broken), callees: Callees::default() };
    }
    let mut checker = Checker { context: Context::Constant { outer_locals: 0 }, ..Checker::new(db, item) };
    let function = with_stack(|| checker.function(&item.syntax(db)));
    let function = if checker.facts.findings.iter().any(|it| it.diagnostic.code == Code::NotConstant) {
        Err(Unusable::Impure)
    } else if checker.mistakes > 0 {
        Err(Unusable::Broken)
    } else {
        Ok(function)
    };
    Callable { function, callees: checker.callees }
}

/// What a system says of its tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tick {
    Undeclared,
    Broken,
    Milliseconds(u64),
}

impl Tick {
    pub fn milliseconds(self) -> Option<u64> {
        if let Tick::Milliseconds(ms) = self { Some(ms) } else { None }
    }
}

#[salsa::tracked(returns(copy))]
pub(crate) fn tick(db: &dyn Db, system: System) -> Tick {
    let Some(&item) = items_of_kind(db, system, Kind::Tick).first() else { return Tick::Undeclared };
    interface(db, item).value.as_ref().map_or(Tick::Broken, |ms| Tick::Milliseconds(ms.scalar() as u64))
}

/// Where an expression stands, which decides what it may use.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Context {
    /// It may not read the configuration, nor the locals that were in scope when it began.
    Constant { outer_locals: usize },
    /// A guard, a signal, a function, an effect.
    Plain,
    /// It may `choose`.
    Statement,
    /// A tree's event: it may use `sent`.
    Event,
    /// A hazard, an invariant or a property: it may use `sent` and name trees.
    Claim,
}

/// One instance of an item in one part, or one element of a member of that.
#[derive(Clone, Copy, PartialEq)]
struct Entity<'db> {
    route: Route,
    item: Item<'db>,
    instance: usize,
    element: usize,
}

struct Local {
    symbol: Symbol,
    ty: Ty,
    value: LocalValue,
}

enum LocalValue {
    Slot(ir::Local),
    /// It is an index of the member that is being checked.
    Constant(Value),
}

struct Checker<'db> {
    db: &'db dyn Db,
    system: System,
    item: Item<'db>,
    /// What the item adds to the model, and what the ids in that stand for.
    model: Model,
    numbering: Numbering,
    callees: Callees<'db>,
    /// The figure of each single fault that has been named, and has one.
    fault_figures: FxHashMap<ir::FaultId, (&'db Symbol, ir::Figure)>,
    picks: IndexSet<Vec<Path>, FxBuildHasher>,
    facts: Facts,
    /// Whether names and types go into the facts.
    recording: bool,
    /// The errors so far, and the expressions that have the error type because of one elsewhere.
    mistakes: usize,

    /// The item itself, then the machine of a fault's `in`. Their members can be named bare.
    scopes: Vec<Entity<'db>>,
    locals: Vec<Local>,
    /// The slots that the current frame has used.
    slots: usize,
    context: Context,
    /// The type of `nominal`, in an override.
    nominal: Option<Ty>,
    /// Whether a constant condition keeps this code from running, so that it cannot fail.
    dead: bool,
    /// The signals and functions that have been read since the current definition began.
    reads: Vec<(Read, TextRange)>,

    constant_work: usize,
    /// How many more times members are searched for a near miss, which takes as long as there are members.
    guesses: usize,
}

impl<'db> Checker<'db> {
    fn new(db: &'db dyn Db, item: Item<'db>) -> Self {
        Self {
            db,
            system: item.system(db),
            item,
            model: Model::default(),
            numbering: Numbering::default(),
            callees: Callees::default(),
            fault_figures: FxHashMap::default(),
            picks: IndexSet::default(),
            facts: Facts::default(),
            recording: false,
            mistakes: 0,
            scopes: Vec::new(),
            locals: Vec::new(),
            slots: 0,
            context: Context::Plain,
            nominal: None,
            dead: false,
            reads: Vec::new(),
            constant_work: MAX_CONSTANT_WORK,
            guesses: 50,
        }
    }

    fn span(&self, node: &impl AstNode) -> ir::Span {
        ir::Span { start: node.range().start().into(), end: node.range().end().into(), ..ir::Span::NONE }
    }

    /// The name that `node` declares, and where.
    fn named(&self, node: &impl AstNode) -> (String, ir::Span) {
        node.name()
            .map_or_else(|| (String::new(), self.span(node)), |name| (name.text().into(), self.span(&name)))
    }

    /// The instance of the item that is being checked.
    fn own(&self) -> Entity<'db> {
        let route = if self.item.variant(self.db).is_some() { Route::Here } else { Route::Top };
        self.scopes.first().copied().unwrap_or(Entity { route, item: self.item, instance: 0, element: 0 })
    }

    /// The path to `symbol`, which is the item of `entity` or a member of that.
    fn path(&mut self, entity: Entity<'db>, symbol: &Symbol) -> Path {
        entity.path(self.numbering.symbol(symbol))
    }

    fn id<Id: From<usize>>(&mut self, entity: Entity<'db>, symbol: &Symbol) -> Id {
        let path = self.path(entity, symbol);
        self.numbering.id(Target::Named(path))
    }

    fn item_id<Id: From<usize>>(&mut self, entity: Entity<'db>) -> Id {
        self.id(entity, entity.item.symbol(self.db))
    }

    /// The id of what has that `position` in one of the item's own tables.
    fn own_id<Id: From<usize> + Into<usize>>(&mut self, position: Id) -> Id {
        self.numbering.id(Target::Own(position.into()))
    }

    /// Lets paths to one `element` of `symbol`, in the instance that is being checked, lead to a `position`.
    fn export(&mut self, kind: IdKind, (symbol, element): (&Symbol, usize), position: impl Into<usize>) {
        let key = (kind, symbol.clone(), self.own().instance as u32, element as u32);
        self.facts.fragment.exports.insert(key, position.into());
    }

    fn export_item(&mut self, kind: IdKind, position: impl Into<usize>) {
        self.export(kind, (self.item.symbol(self.db), 0), position);
    }

    fn finding(&mut self, code: Code, range: TextRange, message: impl Into<String>) -> &mut Finding {
        let diagnostic = Diagnostic::new(code, Place::Here(range), message);
        self.mistakes += usize::from(diagnostic.is_error());
        self.facts.findings.push_mut(Finding { diagnostic, unless: Vec::new(), guess: None })
    }

    fn report(
        &mut self,
        code: Code,
        node: &impl AstNode,
        message: impl Into<String>,
    ) -> &mut Diagnostic<Place> {
        &mut self.finding(code, node.range(), message).diagnostic
    }

    /// A warning that stands only if nothing in the system uses `symbol` in one of these ways.
    fn report_unless(
        &mut self,
        symbol: &Symbol,
        usages: &[Usage],
        code: Code,
        node: &impl AstNode,
        message: String,
    ) -> &mut Diagnostic<Place> {
        let finding = self.finding(code, name_range(node), message);
        finding.unless = usages.iter().map(|&usage| (symbol.clone(), usage)).collect();
        &mut finding.diagnostic
    }

    fn has_errors(&self, since: usize) -> bool {
        self.facts.findings[since..].iter().any(|it| it.diagnostic.is_error())
    }

    /// Whether a part that seems to be missing may have been lost to a syntax error.
    fn damaged(&self) -> bool {
        self.item.damaged(self.db)
    }

    /// Counts pieces of the model, and says whether to go on. If not, a limit is passed, and is reported elsewhere.
    fn grow(&mut self, pieces: usize) -> bool {
        self.facts.size = self.facts.size.saturating_add(pieces);
        self.facts.size <= MAX_SIZE && self.locals.len() <= MAX_LOCALS
    }

    fn within<T>(&mut self, context: Context, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = lower(self);
        self.context = outer;
        result
    }

    /// Checks code that cannot run if `dead`.
    fn dead_if<T>(&mut self, dead: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.dead;
        self.dead |= dead;
        let result = lower(self);
        self.dead = outer;
        result
    }

    /// Checks code that has a frame of locals to itself.
    fn frame<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.slots = 0;
        self.reads.clear();
        self.scoped(lower)
    }

    /// Checks code whose locals end with it.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        let result = lower(self);
        self.locals.truncate(outer);
        result
    }
}

impl Entity<'_> {
    fn path(self, symbol: u32) -> Path {
        Path { route: self.route, symbol, instance: self.instance as u32, element: self.element as u32 }
    }
}

/// The name that `node` declares, or all of it if it declares none.
pub(crate) fn name_range(node: &impl AstNode) -> TextRange {
    node.name().map_or_else(|| node.range(), |name| name.range())
}

/// The text of a node for a message: on one line, and cut short if it is long.
fn quote(node: &impl AstNode) -> String {
    const LONGEST: usize = 60;
    let text = node.syntax().to_string().split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "");
    if text.len() > LONGEST { format!("{}..", &text[..text.floor_char_boundary(LONGEST)]) } else { text }
}
