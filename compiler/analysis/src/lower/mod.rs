//! Resolves, type-checks and lowers one item, in a single walk over its tree.
//!
//! The same walk serves three queries, so they cannot disagree:
//!
//! - [`interface`] walks only the types and values that other items need.
//! - [`check`] walks all of it and keeps the [`Facts`]. What it builds has no real ids, and is thrown away. So it
//!   does not depend on where the other items' parts will stand in the model.
//! - [`emit`] walks it again with a [`Layout`], and adds its parts to the model.
//!
//! An array of machines or faults is walked once for each instance, with its index as a constant.

mod calls;
mod claims;
mod conditions;
mod constants;
mod declarations;
mod expr;
mod failures;
mod fault;
mod group;
mod lints;
mod machine;
mod names;
mod operators;
mod paths;
mod stmt;
mod transition;
mod tree;
mod types;

use std::ops::Range;

use faultweave_diagnostics::{Code, Diagnostic};
use faultweave_model::Model;
use faultweave_model::ir;
use faultweave_syntax::ast::AstNode;
use faultweave_syntax::{SyntaxNode, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::calls::{BUILT_INS, TEMPORAL_OPERATORS};
pub use self::failures::{FIELDS, SEVERITIES};
pub(crate) use self::machine::role;
pub use self::tree::GATES;
use crate::eval::Unusable;
use crate::facts::{Domain, Facts, Finding, Instance, Interface, Place};
use crate::limits::{MAX_CONSTANT_WORK, MAX_LOCALS, MAX_PARTS, with_stack};
use crate::link::Layout;
use crate::statics::static_flaw;
use crate::{Db, Item, Kind, Symbol, System, Ty, Usage, items_of_kind};

/// What other items need to know of an item.
#[salsa::tracked]
pub fn interface<'db>(db: &'db dyn Db, item: Item<'db>) -> Interface {
    with_stack(|| Lowerer::new(db, item, None, &mut Model::default()).interface())
}

/// The instances of a machine or fault.
#[salsa::tracked]
pub fn domain<'db>(db: &'db dyn Db, item: Item<'db>) -> Domain {
    with_stack(|| Lowerer::new(db, item, None, &mut Model::default()).domain(&item.syntax(db)))
}

/// Checks an item.
#[salsa::tracked]
pub fn check<'db>(db: &'db dyn Db, item: Item<'db>) -> Facts {
    let mut scratch = Model::default();
    let mut lowerer = Lowerer::new(db, item, None, &mut scratch);
    lowerer.recording = true;
    with_stack(|| {
        lowerer.declare_names();
        lowerer.item();
    });
    let mut facts = Facts { work: MAX_CONSTANT_WORK - lowerer.constant_work, ..lowerer.facts };
    facts.names.sort_by_key(|name| name.range.start());
    facts
}

/// Adds an item that has no errors to the model.
pub(crate) fn emit<'db>(db: &'db dyn Db, item: Item<'db>, layout: &Layout, model: &mut Model) {
    let mut lowerer = Lowerer::new(db, item, Some(layout), model);
    with_stack(|| lowerer.item());
    assert!(lowerer.mistakes == 0, "`{}` passed its check, so it can be lowered", item.name(db));
}

/// A function as constant expressions call it.
#[salsa::tracked]
pub(crate) fn constant_function<'db>(db: &'db dyn Db, item: Item<'db>) -> Result<ir::Function, Unusable> {
    if static_flaw(db, item).is_some() {
        return Err(Unusable::Broken);
    }
    let mut scratch = Model::default();
    let mut lowerer = Lowerer::new(db, item, None, &mut scratch);
    lowerer.context = Context::Constant { outer_locals: 0 };
    let function = with_stack(|| lowerer.function(&item.syntax(db)));
    if lowerer.facts.findings.iter().any(|it| it.diagnostic.code == Code::NotConstant) {
        Err(Unusable::Impure)
    } else if lowerer.mistakes > 0 {
        Err(Unusable::Broken)
    } else {
        Ok(function)
    }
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

/// One instance of a machine or fault, counted from 0.
#[derive(Clone, Copy)]
struct Scope<'db> {
    item: Item<'db>,
    instance: usize,
}

struct Local {
    symbol: Symbol,
    ty: Ty,
    slot: ir::Local,
}

struct Lowerer<'db, 'a> {
    db: &'db dyn Db,
    system: System,
    item: Item<'db>,
    layout: Option<&'a Layout>,
    /// Where the item starts, if there is a layout.
    origin: ir::Span,
    model: &'a mut Model,
    facts: Facts,
    /// Whether names and types go into the facts.
    recording: bool,
    /// The errors so far, and the expressions that have the error type because of one elsewhere.
    mistakes: usize,

    /// The fault, then the machine, whose members can be named bare.
    scopes: Vec<Scope<'db>>,
    locals: Vec<Local>,
    /// The slots that the current frame has used.
    slots: usize,
    context: Context,
    /// The type of `nominal`, in an override.
    nominal: Option<Ty>,
    /// Whether a constant condition keeps this code from running, so that it cannot fail.
    dead: bool,
    /// The signals and functions that have been read since the current definition began.
    reads: Vec<(Instance, TextRange)>,

    constant_work: usize,
    /// How many more times members are searched for a near miss, which takes as long as there are members.
    guesses: usize,
}

impl<'db, 'a> Lowerer<'db, 'a> {
    fn new(db: &'db dyn Db, item: Item<'db>, layout: Option<&'a Layout>, model: &'a mut Model) -> Self {
        let origin =
            |it: &Layout| ir::Span { file: it.files[&item.file(db)], start: item.offset(db).into(), end: 0 };
        Self {
            db,
            system: item.system(db),
            item,
            layout,
            origin: layout.map_or(ir::Span::NONE, origin),
            model,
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
        let (range, origin) = (node.range(), self.origin.start);
        ir::Span {
            start: origin + u32::from(range.start()),
            end: origin + u32::from(range.end()),
            ..self.origin
        }
    }

    /// The name that `node` declares, and where.
    fn named(&self, node: &impl AstNode) -> (String, ir::Span) {
        node.name()
            .map_or_else(|| (String::new(), self.span(node)), |name| (name.text().into(), self.span(&name)))
    }

    /// The id of `symbol` in one instance of its array. Without a layout it means nothing.
    fn id<Id: From<usize>>(&self, symbol: &Symbol, instance: usize) -> Id {
        self.layout.map_or(0, |layout| layout.id(symbol, instance)).into()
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

    /// Counts parts of the model, and says whether to go on. If not, a limit is passed, and is reported elsewhere.
    fn grow(&mut self, parts: usize) -> bool {
        self.facts.parts = self.facts.parts.saturating_add(parts);
        self.facts.parts <= MAX_PARTS && self.locals.len() <= MAX_LOCALS
    }

    fn within<T>(&mut self, context: Context, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = lower(self);
        self.context = outer;
        result
    }

    /// Lowers code that cannot run if `dead`.
    fn dead_if<T>(&mut self, dead: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.dead;
        self.dead |= dead;
        let result = lower(self);
        self.dead = outer;
        result
    }

    /// Lowers code that has a frame of locals to itself.
    fn frame<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.slots = 0;
        self.reads.clear();
        self.scoped(lower)
    }

    /// Lowers code whose locals end with it.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        let result = lower(self);
        self.locals.truncate(outer);
        result
    }

    /// Lowers the same `text` for several instances of `array`, and reports each mistake in it once.
    fn for_instances(
        &mut self,
        text: &SyntaxNode,
        array: Item<'db>,
        instances: Range<usize>,
        mut lower: impl FnMut(&mut Self, usize),
    ) {
        let start = self.facts.findings.len();
        let recording = self.recording;
        let mut rounds = 0;
        // Names, titles and types cost time and room in each instance, though they are no parts of their own.
        const BYTES_PER_PART: usize = 64;
        self.grow(instances.len().saturating_mul(usize::from(text.text_range().len()) / BYTES_PER_PART));
        let mut counts = FxHashMap::<_, usize>::default();
        let key = |it: &Finding| (it.diagnostic.code, it.diagnostic.place.clone());
        for instance in instances {
            let before = self.facts.findings.len();
            lower(self, instance);
            self.recording = false;
            rounds += 1;
            let mut in_round = FxHashSet::default();
            for mut finding in self.facts.findings.split_off(before) {
                let count = counts.entry(key(&finding)).or_default();
                *count += usize::from(in_round.insert(key(&finding)));
                if *count == 1 {
                    if rounds > 1 {
                        finding.diagnostic.message +=
                            &format!(", in `{}`", instance_name(self.db, array, instance));
                    }
                    self.facts.findings.push(finding);
                }
            }
            if self.has_errors(start) || !self.grow(1) {
                break;
            }
        }
        self.recording = recording;
        // What is dead in one instance only is there for the others.
        let stands = |it: &Finding| {
            it.diagnostic.is_error() || it.diagnostic.code == Code::AlwaysFails || counts[&key(it)] == rounds
        };
        let kept: Vec<_> = self.facts.findings.drain(start..).filter(stands).collect();
        self.facts.findings.extend(kept);
    }

    /// Lowers the item once for each value of its index.
    fn for_own_instances(&mut self, mut lower: impl FnMut(&mut Self, usize)) {
        self.for_instances(
            &self.item.syntax(self.db),
            self.item,
            0..domain(self.db, self.item).count(),
            |this, instance| {
                this.scopes.push(Scope { item: this.item, instance });
                lower(this, instance);
                this.scopes.pop();
            },
        );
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

/// `Valve`, `Car[1]` or `Wheel[Left]`.
pub(crate) fn instance_name<'db>(db: &'db dyn Db, item: Item<'db>, instance: usize) -> String {
    let domain = domain(db, item);
    match &domain.0 {
        Some(ty) => format!("{}[{}]", item.name(db), ty.show(&domain.index(instance))),
        None => item.name(db).to_string(),
    }
}
