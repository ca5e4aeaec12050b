//! When an expression reads a variable, or the value that a signal is declared with, to some effect.
//!
//! The answer is a condition that can be evaluated just before the expression. It evaluates only what the expression
//! does, so it cannot fail where that would not. For a function or a signal it calls a function of its own, so it
//! stays as small as the text. A value that an override replaces does not count as read.

use faultweave_model::ir::*;
use faultweave_model::wiring::{Override, Wiring};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// What is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Read {
    Var(VarId),
    Signal(SignalId),
}

/// When it is.
#[derive(Clone)]
pub struct Reading {
    /// It is read if this is true.
    pub condition: Expr,
    /// Whether only then. A condition cannot tell what a `choose` gives, nor what `nominal` is.
    pub is_exact: bool,
}

impl Reading {
    fn always(is_read: bool) -> Reading {
        Reading { condition: Expr::truth(is_read), is_exact: true }
    }

    fn is_always(&self, is_read: bool) -> bool {
        self.condition == Expr::truth(is_read)
    }

    fn or(self, other: Reading) -> Reading {
        let is_exact = self.is_exact && other.is_exact;
        if self.is_always(true) || other.is_always(true) {
            Reading::always(true)
        } else if self.is_always(false) {
            Reading { is_exact, ..other }
        } else if other.is_always(false) {
            Reading { is_exact, ..self }
        } else {
            Reading { condition: self.condition.or(other.condition), is_exact }
        }
    }

    /// This, where evaluation gets to it only if `guard` is true.
    fn only_if(self, guard: Expr) -> Reading {
        let condition = if self.is_always(true) { guard } else { guard.and(self.condition.clone()) };
        self.becomes(condition)
    }

    /// This with another condition, unless it is never true or that cannot be evaluated beforehand.
    fn becomes(self, condition: Expr) -> Reading {
        let mut is_knowable = !condition.chooses();
        condition.walk(&mut |expr| is_knowable &= expr.kind != ExprKind::Nominal);
        match is_knowable {
            _ if self.is_always(false) => self,
            true => Reading { condition, ..self },
            false => Reading { condition: Expr::truth(false), is_exact: false },
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Function(FunctionId),
    Signal(SignalId),
}

pub struct Reader<'m> {
    model: &'m Model,
    wiring: Wiring<'m>,
    /// The functions that the conditions call. They are numbered after the model's.
    functions: Vec<Function>,
    /// When a function or a signal reads something: a constant, or a call without its arguments.
    known: FxHashMap<(Callee, Read), Reading>,
}

impl<'m> Reader<'m> {
    pub fn new(model: &'m Model) -> Self {
        Reader { model, wiring: Wiring::new(model), functions: Vec::new(), known: FxHashMap::default() }
    }

    /// When the value that `signal` is declared with shows in it. Adds to `model` the functions that this calls.
    pub fn shows(model: &mut Model, signal: SignalId) -> Expr {
        let mut reader = Reader::new(model);
        let reading = reader.within(Callee::Signal(signal), Read::Signal(signal), &[]);
        let functions = reader.into_functions();
        model.functions.extend(functions);
        reading.condition
    }

    pub fn into_functions(self) -> Vec<Function> {
        self.functions
    }

    /// All that `expr` may read, each with when it does.
    pub fn reads(&mut self, expr: &Expr) -> Vec<(Read, Reading)> {
        let (mut named, mut pending) = (IndexSet::new(), vec![expr]);
        while let Some(expr) = pending.pop() {
            self.model.walk_deep(expr, &mut |expr| match &expr.kind {
                ExprKind::Var(pick) => named.extend(pick.options().iter().copied().map(Read::Var)),
                ExprKind::Signal(pick) => {
                    for &id in pick.options().iter().filter(|&&id| named.insert(Read::Signal(id))) {
                        pending.extend(self.wiring.override_values(id).map(|(_, instead)| instead));
                    }
                }
                _ => {}
            });
        }
        named.into_iter().map(|read| (read, self.reading(expr, read, &Reading::always(false)))).collect()
    }

    /// When `expr` reads `read`, given when `nominal` does.
    fn reading(&mut self, expr: &Expr, read: Read, nominal: &Reading) -> Reading {
        let mut inner = |expr: &Expr| self.reading(expr, read, nominal);
        match &expr.kind {
            ExprKind::Nominal => nominal.clone(),
            ExprKind::Logic(op, left, right) => {
                let goes_on = if *op == LogicOp::Or { left.clone().negated() } else { (**left).clone() };
                inner(left).or(inner(right).only_if(goes_on))
            }
            ExprKind::If(condition, then, otherwise) => inner(condition)
                .or(inner(then).only_if((**condition).clone()))
                .or(inner(otherwise).only_if(condition.clone().negated())),
            ExprKind::Quantified(quantifier, counter, body) => inner(&counter.lo)
                .or(inner(&counter.hi))
                .or(in_some_round(*quantifier, counter, body, inner(body))),
            kind => {
                let operands =
                    expr.operands().into_iter().map(inner).fold(Reading::always(false), Reading::or);
                operands.or(match kind {
                    ExprKind::Var(pick) => picked(pick, |var| Reading::always(read == Read::Var(var))),
                    ExprKind::Signal(pick) => {
                        picked(pick, |signal| self.within(Callee::Signal(signal), read, &[]))
                    }
                    ExprKind::Call(function, args) => self.within(Callee::Function(*function), read, args),
                    _ => Reading::always(false),
                })
            }
        }
    }

    /// When `callee` reads `read`, if it is given `args`.
    fn within(&mut self, callee: Callee, read: Read, args: &[Expr]) -> Reading {
        if !self.known.contains_key(&(callee, read)) {
            let (model, never) = (self.model, Reading::always(false));
            let (params, body) = match callee {
                Callee::Function(id) => (
                    model.functions[id].params.clone(),
                    self.reading(&model.functions[id].body, read, &never),
                ),
                Callee::Signal(id) => (Vec::new(), self.signal(id, read)),
            };
            let reading = self.function(params, body);
            self.known.insert((callee, read), reading);
        }
        let reading = self.known[&(callee, read)].clone();
        let ExprKind::Call(function, _) = reading.condition.kind else { return reading };
        reading.becomes(Expr::condition(ExprKind::Call(function, args.to_vec())))
    }

    fn signal(&mut self, id: SignalId, read: Read) -> Reading {
        let own = self.reading(&self.model.signals[id].value, read, &Reading::always(false));
        let mut reading = Reading::always(read == Read::Signal(id)).or(own);
        for (fault, change) in self.wiring.overrides[id].clone() {
            // An override has locals of its own.
            let nominal = self.function(Vec::new(), reading);
            let instead = match change {
                Override::Value(expr) => self.reading(expr, read, &nominal),
                Override::Hold(_) => Reading::always(false),
            };
            reading = instead.only_if(Expr::active(fault)).or(nominal.only_if(Expr::active(fault).negated()));
        }
        reading
    }

    /// `body` as the call of a new function, unless it is a constant.
    fn function(&mut self, params: Vec<Param>, body: Reading) -> Reading {
        if let ExprKind::Literal(_) = body.condition.kind {
            return body;
        }
        let id = self.model.functions.next_idx() + self.functions.len();
        let name = "whether it is read".into();
        self.functions.push(Function {
            name,
            params,
            ty: Type::Bool,
            body: body.condition,
            span: Span::NONE,
        });
        Reading { condition: Expr::condition(ExprKind::Call(id, Vec::new())), is_exact: body.is_exact }
    }
}

/// When the option that `pick` picks is read, given when `each` is.
fn picked<Id: Copy>(pick: &Pick<Id>, mut each: impl FnMut(Id) -> Reading) -> Reading {
    let Pick::Indexed { index, first, options } = pick else { return each(pick.options()[0]) };
    let option = |(at, &id)| {
        let value = Expr { ty: index.ty.clone(), ..Expr::integer(at) };
        each(id).only_if(Expr::binary(BinaryOp::Eq, (**index).clone(), value))
    };
    (*first..).zip(options.iter()).map(option).fold(Reading::always(false), Reading::or)
}

/// When a quantifier comes to a round in which its `body` reads something, given when that does.
fn in_some_round(quantifier: Quantifier, counter: &Counter, body: &Expr, reading: Reading) -> Reading {
    let quantified = |quantifier, counter: Counter, body: Expr| {
        Expr::condition(ExprKind::Quantified(quantifier, counter.into(), body.into()))
    };
    let mut condition = reading.condition.clone();
    if quantifier != Quantifier::Count && !reading.is_always(true) {
        // `any` and `all` stop at the first round that decides. The rounds before this one count with a local of their own.
        let mut free = counter.local + 1;
        body.walk(&mut |expr| match &expr.kind {
            ExprKind::Quantified(_, inner, _) => free = free.max(inner.local + 1),
            ExprKind::Local(local) => free = free.max(*local + 1),
            _ => {}
        });
        let mut earlier_body = body.clone();
        earlier_body.edit(&mut |expr| {
            if expr.kind == ExprKind::Local(counter.local) {
                expr.kind = ExprKind::Local(free);
            }
        });
        let round = Expr { kind: ExprKind::Local(counter.local), ..Expr::integer(0) };
        let hi = Expr::binary(BinaryOp::Sub, round, Expr::integer(1));
        let earlier =
            quantified(quantifier, Counter { local: free, lo: counter.lo.clone(), hi }, earlier_body);
        let goes_on = if quantifier == Quantifier::Any { earlier.negated() } else { earlier };
        condition = goes_on.and(condition);
    }
    reading.becomes(quantified(Quantifier::Any, counter.clone(), condition))
}
