//! The condition of an event as logic over faults, as far as it is that.

use std::collections::BTreeSet;

use faultweave_fta::Gate;
use faultweave_model::ir::{
    BinaryOp, EffectKind, Expr, ExprKind, FaultId, LogicOp, Model, Pick, Quantifier, UnaryOp, Value,
};

/// How many operators one condition may come to once its quantifiers and calls are written out.
const MAX_WORK: usize = 1 << 18;

/// A condition.
#[derive(Clone)]
pub enum Formula {
    Constant(bool),
    Active(FaultId),
    Gate(Gate, Vec<Formula>),
    /// An operand that is about more than faults, with those that it may read through `active`.
    Other(Box<Expr>, BTreeSet<FaultId>),
}

impl Formula {
    pub fn of(model: &Model, condition: &Expr) -> Formula {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, a) => Formula::of(model, a).negated(),
            ExprKind::Logic(op, a, b) => Formula::logic(*op, Formula::of(model, a), Formula::of(model, b)),
            _ => Expander { model, work: 0 }.truth(condition, &mut Vec::new()).unwrap_or_else(|| {
                let mut faults = BTreeSet::new();
                model.walk_deep(condition, &mut |it| {
                    faults.extend(if let ExprKind::Active(pick) = &it.kind { pick.options() } else { &[] });
                });
                Formula::Other(condition.clone().into(), faults)
            }),
        }
    }

    /// Whether it is only logic over faults and constants.
    pub fn is_about_faults(&self) -> bool {
        match self {
            Formula::Constant(_) | Formula::Active(_) => true,
            Formula::Gate(_, inputs) => inputs.iter().all(Formula::is_about_faults),
            Formula::Other(..) => false,
        }
    }

    /// The faults that it reads.
    pub fn faults(&self) -> BTreeSet<FaultId> {
        match self {
            Formula::Constant(_) => BTreeSet::new(),
            Formula::Active(fault) => BTreeSet::from([*fault]),
            Formula::Gate(_, inputs) => inputs.iter().flat_map(Formula::faults).collect(),
            Formula::Other(_, faults) => faults.clone(),
        }
    }

    fn size(&self) -> usize {
        1 + if let Formula::Gate(_, inputs) = self { inputs.iter().map(Formula::size).sum() } else { 0 }
    }

    fn negated(self) -> Formula {
        match self {
            Formula::Constant(value) => Formula::Constant(!value),
            other => Formula::Gate(Gate::Not, vec![other]),
        }
    }

    fn logic(op: LogicOp, a: Formula, b: Formula) -> Formula {
        match op {
            LogicOp::And => Formula::at_least(2, vec![a, b]),
            LogicOp::Or => Formula::at_least(1, vec![a, b]),
            LogicOp::Implies => Formula::at_least(1, vec![a.negated(), b]),
        }
    }

    fn at_least(needed: i64, mut inputs: Vec<Formula>) -> Formula {
        let given = inputs.iter().filter(|it| matches!(it, Formula::Constant(true))).count();
        inputs.retain(|it| !matches!(it, Formula::Constant(_)));
        match usize::try_from(needed).unwrap_or(0).saturating_sub(given) {
            0 => Formula::Constant(true),
            needed if needed > inputs.len() => Formula::Constant(false),
            1 => Formula::Gate(Gate::Or, inputs),
            needed if needed == inputs.len() => Formula::Gate(Gate::And, inputs),
            needed => Formula::Gate(Gate::AtLeast(needed), inputs),
        }
    }
}

/// The value of an expression that is only about faults.
#[derive(Clone)]
enum Term {
    /// A number, plus one for each of the formulas that is true. A truth value is 0 or 1.
    Sum(i64, Vec<Formula>),
    Array(Vec<Term>),
}

impl Term {
    fn of(value: &Value) -> Term {
        match value {
            Value::Scalar(number) => Term::Sum(*number, Vec::new()),
            Value::Array(items) => Term::Array(items.iter().map(Term::of).collect()),
        }
    }

    fn counting(formulas: impl IntoIterator<Item = Formula>) -> Term {
        let mut formulas = Vec::from_iter(formulas);
        let given = formulas.iter().filter(|it| matches!(it, Formula::Constant(true))).count();
        formulas.retain(|it| !matches!(it, Formula::Constant(_)));
        Term::Sum(given as i64, formulas)
    }

    fn known(&self) -> Option<i64> {
        match self {
            Term::Sum(number, formulas) if formulas.is_empty() => Some(*number),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        match self {
            Term::Sum(_, formulas) => formulas.iter().map(Formula::size).sum(),
            Term::Array(items) => items.iter().map(|it| 1 + it.size()).sum(),
        }
    }
}

struct Expander<'a> {
    model: &'a Model,
    work: usize,
}

/// The values of the parameters and loop variables.
type Frame = Vec<Term>;

impl Expander<'_> {
    fn truth(&mut self, expr: &Expr, frame: &mut Frame) -> Option<Formula> {
        let Term::Sum(number, formulas) = self.term(expr, frame)? else { return None };
        Some(Formula::at_least(1_i64.checked_sub(number)?, formulas))
    }

    fn pick<Id: Copy>(&mut self, pick: &Pick<Id>, frame: &mut Frame) -> Option<Id> {
        match pick {
            Pick::One(id) => Some(*id),
            Pick::Indexed { index, first, options } => {
                let at = self.term(index, frame)?.known()?.checked_sub(*first)?;
                options.get(usize::try_from(at).ok()?).copied()
            }
        }
    }

    /// Counts the work of making or copying `term`.
    fn spend(&mut self, term: Term) -> Option<Term> {
        self.work += term.size();
        Some(term)
    }

    fn term(&mut self, expr: &Expr, frame: &mut Frame) -> Option<Term> {
        self.work += 1;
        if self.work > MAX_WORK {
            return None;
        }
        let model = self.model;
        let truth = match &expr.kind {
            ExprKind::Literal(value) => return self.spend(Term::of(value)),
            ExprKind::Local(local) => return self.spend(frame.get(local.index())?.clone()),
            ExprKind::Active(pick) => Formula::Active(self.pick(pick, frame)?),
            ExprKind::Signal(pick) => {
                let signal = self.pick(pick, frame)?;
                let mut effects = model.faults.iter().flat_map(|fault| &fault.effects);
                let is_falsified = effects
                    .any(|it| matches!(it.kind, EffectKind::Override(id, _) | EffectKind::Hold(id) if id == signal));
                return self
                    .term(Some(&model.signals[signal].value).filter(|_| !is_falsified)?, &mut Vec::new());
            }
            ExprKind::Call(function, arguments) => {
                let mut arguments = arguments.iter().map(|it| self.term(it, frame)).collect::<Option<_>>()?;
                return self.term(&model.functions[*function].body, &mut arguments);
            }
            ExprKind::Array(items) => {
                return items.iter().map(|it| self.term(it, frame)).collect::<Option<_>>().map(Term::Array);
            }
            ExprKind::Index(array, index) => {
                let Term::Array(items) = self.term(array, frame)? else { return None };
                return items.into_iter().nth(usize::try_from(self.term(index, frame)?.known()?).ok()?);
            }
            ExprKind::Position(subscripts) => {
                let at = subscripts.iter().try_fold(0, |outer, it| {
                    let own = self.term(&it.index, frame)?.known()?.checked_sub(it.first)?;
                    (0..it.len as i64).contains(&own).then(|| outer * it.len as i64 + own)
                });
                return Some(Term::Sum(at?, Vec::new()));
            }
            ExprKind::Unary(UnaryOp::Not, a) => self.truth(a, frame)?.negated(),
            ExprKind::Unary(op, a) => {
                return Some(Term::Sum(op.apply(self.term(a, frame)?.known()?)?, Vec::new()));
            }
            ExprKind::Logic(op, a, b) => match (op, self.truth(a, frame)?) {
                (LogicOp::And, Formula::Constant(false)) => Formula::Constant(false),
                (LogicOp::Or, Formula::Constant(true)) | (LogicOp::Implies, Formula::Constant(false)) => {
                    Formula::Constant(true)
                }
                (_, a) => Formula::logic(*op, a, self.truth(b, frame)?),
            },
            ExprKind::If(condition, a, b) => return self.choice(condition, [a, b], frame),
            ExprKind::Binary(op, a, b) => {
                let term = binary(*op, self.term(a, frame)?, self.term(b, frame)?)?;
                return self.spend(term);
            }
            ExprKind::Quantified(quantifier, counter, body) => {
                let (lo, hi) =
                    (self.term(&counter.lo, frame)?.known()?, self.term(&counter.hi, frame)?.known()?);
                let (slot, mut each) = (counter.local.index(), Vec::new());
                frame.resize(frame.len().max(slot + 1), Term::Array(Vec::new()));
                for value in lo..=hi {
                    frame[slot] = Term::Sum(value, Vec::new());
                    each.push(self.truth(body, frame)?);
                }
                match quantifier {
                    Quantifier::Any => Formula::at_least(1, each),
                    Quantifier::All => Formula::at_least(each.len() as i64, each),
                    Quantifier::Count => return Some(Term::counting(each)),
                }
            }
            _ => return None,
        };
        Some(Term::counting([truth]))
    }

    /// `condition ? a : b`, where the condition is known or both are 0 or 1.
    fn choice(&mut self, condition: &Expr, [a, b]: [&Expr; 2], frame: &mut Frame) -> Option<Term> {
        let condition = match self.truth(condition, frame)? {
            Formula::Constant(value) => return self.term(if value { a } else { b }, frame),
            condition => condition,
        };
        let mut way = |condition, value| match self.term(value, frame)? {
            Term::Sum(number @ 0..=1, formulas) if number as usize + formulas.len() <= 1 => {
                Some(Formula::logic(LogicOp::And, condition, Formula::at_least(1 - number, formulas)))
            }
            _ => None,
        };
        let either = Formula::logic(LogicOp::Or, way(condition.clone(), a)?, way(condition.negated(), b)?);
        self.spend(Term::counting([either]))
    }
}

fn binary(op: BinaryOp, a: Term, b: Term) -> Option<Term> {
    if let (Some(a), Some(b)) = (a.known(), b.known()) {
        return Some(Term::Sum(op.apply(a, b)?, Vec::new()));
    }
    let (Term::Sum(a, mut formulas), Term::Sum(b, others)) = (a, b) else { return None };
    if op == BinaryOp::Add {
        formulas.extend(others);
        return Some(Term::Sum(a.checked_add(b)?, formulas));
    }
    // To take one away where a formula is true is to take one away, and add one where it is false.
    let difference = a.checked_sub(b)?.checked_sub(others.len() as i64)?;
    formulas.extend(others.into_iter().map(Formula::negated));
    let reaches = |least: i64| Some(Formula::at_least(least.checked_sub(difference)?, formulas.clone()));
    let equal = || Some(Formula::logic(LogicOp::And, reaches(0)?, reaches(1)?.negated()));
    let truth = match op {
        BinaryOp::Sub => return Some(Term::Sum(difference, formulas)),
        BinaryOp::Ge => reaches(0)?,
        BinaryOp::Gt => reaches(1)?,
        BinaryOp::Lt => reaches(0)?.negated(),
        BinaryOp::Le => reaches(1)?.negated(),
        BinaryOp::Eq => equal()?,
        BinaryOp::Ne => equal()?.negated(),
        _ => return None,
    };
    Some(Term::counting([truth]))
}
