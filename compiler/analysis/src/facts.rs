//! What checking one item finds out. Every range counts from the start of that item.

use std::sync::Arc;

use faultweave_diagnostics::Diagnostic;
use faultweave_model::ir::{Figure, Value};
use faultweave_syntax::TextRange;
use rustc_hash::FxHashMap;

use crate::fragment::{Fragment, Path};
use crate::graph::Cost;
use crate::{Kind, Symbol, Ty, Usage};

/// What other items need to know of an item. It holds no places, so most edits leave it the same.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    /// The type of a constant or signal, the result of a function, or what a type or enum stands for.
    pub ty: Ty,
    /// The value of a constant or of the tick, unless it has an error.
    pub value: Option<Value>,
    /// Whether it is a constant that states no type, and comes of a division of integers.
    pub divides: bool,
    /// The parameters of a function or event.
    pub params: Vec<(Symbol, Ty)>,
    /// For each instance, the type of a signal.
    pub types: Vec<Ty>,
    /// For each instance: a machine's variables and signals, or a tree's gates and events that have indices.
    pub members: FxHashMap<Arc<str>, Vec<Elements>>,
    /// For each instance, the probability or rate of a fault.
    pub figures: Vec<Option<Figure>>,
}

/// The indices of a member, and the type of each element.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Elements {
    pub domain: Domain,
    pub types: Vec<Ty>,
}

/// The range or enum of each index of an array. What is no array has none, and one instance.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Domain(pub Vec<Ty>);

impl Domain {
    /// The first value of each index, and how many it has.
    pub(crate) fn extents(&self) -> impl DoubleEndedIterator<Item = (i64, usize)> {
        self.0.iter().map(|ty| match ty {
            Ty::Int(lo, hi) => (*lo, (hi.abs_diff(*lo) as usize).saturating_add(1)),
            Ty::Enum(it) => (0, it.values.len()),
            _ => (0, 1),
        })
    }

    /// How many instances there are.
    pub fn count(&self) -> usize {
        self.extents().fold(1, |count, (_, len)| count.saturating_mul(len))
    }

    /// The value of each index in an instance, which is counted from 0. The last index runs fastest.
    pub(crate) fn values(&self, mut instance: usize) -> Vec<Value> {
        let value = |(first, len): (i64, usize)| {
            let own = instance % len;
            instance /= len;
            Value::Scalar(first + own as i64)
        };
        let mut values = Vec::from_iter(self.extents().rev().map(value));
        values.reverse();
        values
    }

    /// The id of an instance of what is called `name`: `Valve`, `Car[1]` or `Cmd[Left,3]`.
    pub(crate) fn id(&self, name: &str, instance: usize) -> String {
        if self.0.is_empty() {
            return name.into();
        }
        let indices = self.0.iter().zip(self.values(instance)).map(|(ty, value)| ty.show(&value));
        format!("{name}[{}]", indices.collect::<Vec<_>>().join(","))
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
    pub(crate) fragment: Fragment,
    /// Whether that has holes, for a mistake here or elsewhere.
    pub(crate) is_incomplete: bool,
    pub(crate) findings: Vec<Finding>,
    pub(crate) definitions: Vec<Definition>,
    /// The signals or functions that each [`Read::Any`] picks among.
    pub(crate) picks: Vec<Vec<Path>>,
    pub(crate) moves: Vec<Move>,
    /// Each event that it gives to a part, with the parameter.
    pub(crate) passed: Vec<[Symbol; 2]>,
    /// What it declares that is pointless unless something uses it.
    pub(crate) meant_for_use: Vec<(Symbol, TextRange)>,
    /// The faults that it puts in a common-cause group.
    pub(crate) grouped: Vec<(Path, TextRange)>,
    /// What it adds to the size of the model.
    pub(crate) size: usize,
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
        /// The kinds of declaration that would fit; none if it had to be a member.
        kinds: &'static [Kind],
        /// The nearest miss among locals and members.
        nearby: Option<String>,
    },
    /// What to bind the tree event with this name to, by an insertion at that place.
    Binding(Arc<str>, TextRange),
}

/// What a definition depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Read {
    One(Path),
    /// Whichever is picked at run time among those at this position in [`Facts::picks`].
    Any(usize),
}

/// Something that must not depend on itself: a signal, an override, a function, a gate, or a fault's `triggers`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub of: Path,
    pub reads: Vec<(Read, TextRange)>,
    pub cost: Cost,
    /// Whether it is an override that builds on the earlier ones.
    pub stacks: bool,
    pub range: TextRange,
}

/// A transition with a target. States are positions among the machine's members.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Move {
    pub machine: Symbol,
    /// `None` if it applies in every state.
    pub from: Option<usize>,
    pub to: usize,
}
