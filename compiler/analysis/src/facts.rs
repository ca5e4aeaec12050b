//! What checking one item finds out. Every range counts from the start of that item.

use std::sync::Arc;

use faultweave_diagnostics::Diagnostic;
use faultweave_model::ir::{Figure, Value};
use faultweave_syntax::TextRange;
use rustc_hash::FxHashMap;

use crate::graph::Cost;
use crate::{Kind, Symbol, Ty, Usage};

/// What other items need to know of an item. It holds no places, so most edits leave it the same.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    /// The type of a constant or signal, the result of a function, or what a type or enum stands for.
    pub ty: Ty,
    /// The value of a constant or of the tick, unless it has an error.
    pub value: Option<Value>,
    /// The parameters of a function or event.
    pub params: Vec<(Symbol, Ty)>,
    /// The type of each variable and signal of a machine, in each instance.
    pub members: FxHashMap<Arc<str>, Vec<Ty>>,
    /// The probability or rate of a fault.
    pub figure: Option<Figure>,
}

/// The range or enum that indexes an array of machines or faults; `None` for a single one.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain(pub Option<Ty>);

impl Domain {
    /// How many instances there are.
    pub fn count(&self) -> usize {
        match &self.0 {
            Some(Ty::Int(lo, hi)) => (hi - lo) as usize + 1,
            Some(Ty::Enum(it)) => it.values.len(),
            _ => 1,
        }
    }

    /// The index of the first instance.
    pub fn first(&self) -> i64 {
        if let Some(Ty::Int(lo, _)) = self.0 { lo } else { 0 }
    }

    /// The index of an instance, which is counted from 0.
    pub fn index(&self, instance: usize) -> Value {
        Value::Scalar(self.first() + instance as i64)
    }
}

/// A name, and what it was resolved to.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// Where it stands, with its backticks.
    pub range: TextRange,
    /// What it stands for.
    pub symbol: Symbol,
    /// What is done with that.
    pub usage: Usage,
}

/// A `let`, a loop variable, a bound argument or a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// What it is.
    pub symbol: Symbol,
    /// Its type.
    pub ty: Ty,
    /// Where it can be named.
    pub visible: TextRange,
}

/// The result of checking an item. It is as complete as it can be, also if the item has errors.
/// In an array, types are those of the first instance.
#[derive(Debug, Default, PartialEq)]
pub struct Facts {
    /// Every name that was declared or resolved, in order of place.
    pub names: Vec<Reference>,
    /// The type of every expression, inner ones first.
    pub types: Vec<(TextRange, Ty)>,
    /// The local names, outer ones first.
    pub bindings: Vec<Binding>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) definitions: Vec<Definition>,
    pub(crate) moves: Vec<Move>,
    /// What it declares that is pointless unless something uses it.
    pub(crate) meant_for_use: Vec<(Symbol, TextRange)>,
    /// The faults that it puts in a common-cause group, each with its instance.
    pub(crate) grouped: Vec<((Symbol, usize), TextRange)>,
    /// What it adds to the size of the model.
    pub(crate) parts: usize,
    /// The steps that its constant expressions took.
    pub(crate) work: usize,
}

/// A place that an item's diagnostic can name without depending on where anything else stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// In the item itself.
    Here(TextRange),
    /// The name in a symbol's declaration.
    Declaration(Symbol),
    /// The start of the line above which a new declaration of this kind fits, in the item's file.
    Room(Kind),
}

impl From<TextRange> for Place {
    fn from(range: TextRange) -> Self {
        Place::Here(range)
    }
}

/// A diagnostic, with what only the whole system can decide about it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub diagnostic: Diagnostic<Place>,
    /// It is dropped if anything uses one of these symbols in that way.
    pub unless: Vec<(Symbol, Usage)>,
    pub guess: Option<Guess>,
}

/// A request to search the whole system for what was meant.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Guess {
    /// A name that is not declared.
    Name {
        written: Arc<str>,
        /// The kinds of top-level declaration that would fit; none if it had to be a member.
        kinds: &'static [Kind],
        /// The nearest miss among locals and members.
        nearby: Option<String>,
    },
    /// What to bind the tree event with this name to, by an insertion at that place.
    Binding(Arc<str>, TextRange),
}

/// A symbol in one instance of its array, counted from 0; with `None`, in whichever is picked at run time.
pub(crate) type Instance = (Symbol, Option<usize>);

/// Something that must not depend on itself: a signal, an override, a function, a gate, or a fault's `triggers`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub of: Instance,
    pub reads: Vec<(Instance, TextRange)>,
    pub cost: Cost,
    /// Whether it is an override that builds on the earlier ones.
    pub stacks: bool,
    pub range: TextRange,
}

/// A transition with a target. States are positions among the machine's members.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Move {
    pub machine: Arc<str>,
    /// `None` if it applies in every state.
    pub from: Option<usize>,
    pub to: usize,
}
