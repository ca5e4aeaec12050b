//! Which conditions are one event.
//!
//! Their text does not tell. In a component it means something else for each part, and two parts may read one source
//! under the names of their parameters.

use faultweave_model::hash::digest;
use faultweave_model::ir::{EffectKind, Expr, ExprKind, Model, Pick, SignalId, Span, Type, Value};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// Equal for the conditions of a model that compute the same in the same way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity(usize);

/// Numbers expressions from their operands up, so that equal ones get one number.
pub struct Identities<'a> {
    model: &'a Model,
    forms: IndexSet<String>,
    /// The number of each signal that has been met. One that a fault can falsify is more than its definition.
    signals: FxHashMap<SignalId, usize>,
}

impl<'a> Identities<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut this = Identities { model, forms: IndexSet::new(), signals: FxHashMap::default() };
        for effect in model.faults.iter().flat_map(|it| &it.effects) {
            if let EffectKind::Override(signal, _) | EffectKind::Hold(signal) = effect.kind {
                let number = this.intern(digest(&signal));
                this.signals.insert(signal, number);
            }
        }
        this
    }

    /// A constant says nothing of what the event is, so there the text decides.
    pub fn of(&mut self, condition: &Expr) -> Identity {
        Identity(match condition.kind {
            ExprKind::Literal(ref value) => self.intern(digest(&(value, self.model.quote(condition.span)))),
            _ => self.number(condition),
        })
    }

    fn intern(&mut self, form: String) -> usize {
        self.forms.insert_full(form).0
    }

    fn number(&mut self, expr: &Expr) -> usize {
        let mut number = 0;
        expr.clone().edit(&mut |it| {
            number = match it.kind {
                ExprKind::Signal(Pick::One(signal)) => self.signal(signal),
                _ => self.intern(digest(&it.kind)),
            };
            *it = Expr {
                kind: ExprKind::Literal(Value::Scalar(number as i64)),
                ty: Type::Bool,
                span: Span::NONE,
            };
        });
        number
    }

    fn signal(&mut self, id: SignalId) -> usize {
        if let Some(&number) = self.signals.get(&id) {
            return number;
        }
        let number = self.number(&self.model.signals[id].value);
        self.signals.insert(id, number);
        number
    }
}
