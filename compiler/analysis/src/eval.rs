//! Works out constant expressions. The arithmetic is the model's own, so both always agree.

use faultweave_model::ir::{self, BinaryOp, ExprKind, LogicOp, Quantifier, Value};

use crate::item::items_of_kind;
use crate::limits::with_stack;
use crate::lower::constant_function;
use crate::{Db, Kind, Symbol, System};

/// Why an expression has no value.
#[derive(Debug)]
pub(crate) enum Failure {
    /// It reads the configuration.
    NotConstant,
    /// It calls this function, which reads the configuration.
    Impure(Symbol),
    /// It calls a function that has an error of its own.
    Reported,
    /// It would be a run-time error.
    Error(String),
    OutOfWork,
}

pub(crate) struct Evaluator<'db, 'a> {
    pub db: &'db dyn Db,
    pub system: System,
    /// The steps that are left.
    pub work: &'a mut usize,
}

type Frame = Vec<Option<Value>>;

impl Evaluator<'_, '_> {
    pub fn evaluate(&mut self, expr: &ir::Expr) -> Result<Value, Failure> {
        self.value(expr, &mut Frame::new())
    }

    fn scalar(&mut self, expr: &ir::Expr, frame: &mut Frame) -> Result<i64, Failure> {
        self.value(expr, frame).map(|value| value.scalar())
    }

    fn value(&mut self, expr: &ir::Expr, frame: &mut Frame) -> Result<Value, Failure> {
        *self.work = self.work.saturating_sub(expr.ty.cells());
        if *self.work == 0 {
            return Err(Failure::OutOfWork);
        }
        with_stack(|| self.step(expr, frame))
    }

    fn step(&mut self, expr: &ir::Expr, frame: &mut Frame) -> Result<Value, Failure> {
        let overflow = || Failure::Error("the result does not fit in 64 bits".into());
        Ok(match &expr.kind {
            ExprKind::Literal(value) => value.clone(),
            ExprKind::Local(local) => {
                frame.get(local.index()).cloned().flatten().ok_or(Failure::NotConstant)?
            }
            ExprKind::Unary(op, a) => Value::Scalar(op.apply(self.scalar(a, frame)?).ok_or_else(overflow)?),
            ExprKind::Binary(op, a, b) => match (op, self.value(a, frame)?, self.value(b, frame)?) {
                (BinaryOp::Eq | BinaryOp::Ne, a, b) => ((a == b) == (*op == BinaryOp::Eq)).into(),
                (BinaryOp::Div | BinaryOp::Rem, _, Value::Scalar(0)) => {
                    return Err(Failure::Error("it divides by zero".into()));
                }
                (_, a, b) => Value::Scalar(op.apply(a.scalar(), b.scalar()).ok_or_else(overflow)?),
            },
            ExprKind::Logic(op, a, b) => match (op, self.scalar(a, frame)? != 0) {
                (LogicOp::And, false) => false.into(),
                (LogicOp::Or, true) | (LogicOp::Implies, false) => true.into(),
                _ => self.value(b, frame)?,
            },
            ExprKind::If(condition, a, b) => {
                let taken = if self.scalar(condition, frame)? != 0 { a } else { b };
                self.value(taken, frame)?
            }
            ExprKind::Array(all) => {
                Value::Array(all.iter().map(|it| self.value(it, frame)).collect::<Result<_, _>>()?)
            }
            ExprKind::Repeat(element, len) => Value::Array(vec![self.value(element, frame)?; *len as usize]),
            ExprKind::Index(array, index) => {
                let (array, index) = (self.value(array, frame)?, self.scalar(index, frame)?);
                let element = usize::try_from(index).ok().and_then(|index| array.items().get(index));
                let outside =
                    || Failure::Error(format!("the index {index} is outside 0..{}", array.items().len() - 1));
                element.cloned().ok_or_else(outside)?
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, frame)?,
            ExprKind::Quantified(quantifier, counter, body) => {
                self.quantify(*quantifier, counter, body, frame)?
            }
            _ => return Err(Failure::NotConstant),
        })
    }

    fn call(
        &mut self,
        id: ir::FunctionId,
        arguments: &[ir::Expr],
        frame: &mut Frame,
    ) -> Result<Value, Failure> {
        let mut inner: Frame =
            arguments.iter().map(|it| self.value(it, frame).map(Some)).collect::<Result<_, _>>()?;
        let item = items_of_kind(self.db, self.system, Kind::Function)[id.index()];
        let function = match constant_function(self.db, item) {
            Ok(function) => function,
            Err(Unusable::Impure) => return Err(Failure::Impure(item.symbol(self.db).clone())),
            Err(Unusable::Broken) => return Err(Failure::Reported),
        };
        let outside =
            |what: &str| Failure::Error(format!("{what} of `{}` is outside its type", function.name));
        if let Some((param, _)) =
            function.params.iter().zip(inner.iter().flatten()).find(|(it, value)| !it.ty.admits(value))
        {
            return Err(outside(&format!("the argument `{}`", param.name)));
        }
        let result = self.value(&function.body, &mut inner)?;
        if function.ty.admits(&result) { Ok(result) } else { Err(outside("the result")) }
    }

    fn quantify(
        &mut self,
        quantifier: Quantifier,
        counter: &ir::Counter,
        body: &ir::Expr,
        frame: &mut Frame,
    ) -> Result<Value, Failure> {
        let (slot, mut count) = (counter.local.index(), 0);
        frame.resize(frame.len().max(slot + 1), None);
        for value in self.scalar(&counter.lo, frame)?..=self.scalar(&counter.hi, frame)? {
            frame[slot] = Some(Value::Scalar(value));
            match (quantifier, self.scalar(body, frame)?) {
                (Quantifier::Any, 1) => return Ok(true.into()),
                (Quantifier::All, 0) => return Ok(false.into()),
                (_, truth) => count += truth,
            }
        }
        Ok(if quantifier == Quantifier::Count {
            Value::Scalar(count)
        } else {
            (quantifier == Quantifier::All).into()
        })
    }
}

/// Why a function cannot be called in a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unusable {
    Impure,
    Broken,
}
