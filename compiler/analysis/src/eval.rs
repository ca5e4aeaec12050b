//! Works out constant expressions. The operators are the interpreter's own, so both always agree.

use faultweave_model::interp::{RunErrorKind, operators};
use faultweave_model::ir::{self, BinaryOp, ExprKind, Quantifier, Value};
use rustc_hash::FxHashMap;

use crate::checker::constant_function;
use crate::limits::with_stack;
use crate::{Db, Item, Symbol};

/// Why an expression has no value.
#[derive(Debug)]
pub(crate) enum Failure {
    /// It reads the configuration.
    NotConstant,
    /// It calls this function, which reads the configuration.
    Impure(Symbol),
    /// It calls a function that has an error of its own, or reads a parameter whose value is not known.
    Reported,
    /// It would be a run-time error.
    Error(String),
    OutOfWork,
}

impl From<RunErrorKind> for Failure {
    fn from(error: RunErrorKind) -> Failure {
        Failure::Error(match error {
            RunErrorKind::DivisionByZero => "it divides by zero".into(),
            other => other.to_string(),
        })
    }
}

/// The function that each call in an expression is of.
pub(crate) type Callees<'db> = FxHashMap<usize, Item<'db>>;

/// A function as constant expressions call it.
#[derive(PartialEq, salsa::SalsaValue)]
pub(crate) struct Callable<'db> {
    pub function: Result<ir::Function, Unusable>,
    pub callees: Callees<'db>,
}

pub(crate) struct Evaluator<'db, 'a> {
    pub db: &'db dyn Db,
    pub callees: &'a Callees<'db>,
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

    fn test(&mut self, condition: &ir::Expr, frame: &mut Frame) -> Result<bool, Failure> {
        Ok(self.scalar(condition, frame)? != 0)
    }

    fn value(&mut self, expr: &ir::Expr, frame: &mut Frame) -> Result<Value, Failure> {
        *self.work = self.work.saturating_sub(expr.ty.cells());
        if *self.work == 0 {
            return Err(Failure::OutOfWork);
        }
        with_stack(|| self.step(expr, frame))
    }

    fn step(&mut self, expr: &ir::Expr, frame: &mut Frame) -> Result<Value, Failure> {
        Ok(match &expr.kind {
            ExprKind::Literal(value) => value.clone(),
            ExprKind::Local(local) => {
                frame.get(local.index()).cloned().flatten().ok_or(Failure::NotConstant)?
            }
            ExprKind::Unary(op, a) => Value::Scalar(operators::unary(*op, self.scalar(a, frame)?)?),
            ExprKind::Binary(op, a, b) => {
                let a = self.value(a, frame)?;
                let b = self.value(b, frame)?;
                match op {
                    BinaryOp::Eq | BinaryOp::Ne => operators::equality(*op, &a, &b).into(),
                    _ => Value::Scalar(operators::binary(*op, a.scalar(), b.scalar())?),
                }
            }
            ExprKind::Logic(op, a, b) => {
                operators::logic(*op, self.test(a, frame)?, || self.test(b, frame))?.into()
            }
            ExprKind::If(condition, a, b) => {
                let taken = if self.test(condition, frame)? { a } else { b };
                self.value(taken, frame)?
            }
            ExprKind::Array(all) => {
                Value::Array(all.iter().map(|it| self.value(it, frame)).collect::<Result<_, _>>()?)
            }
            ExprKind::Repeat(element, len) => Value::Array(vec![self.value(element, frame)?; *len as usize]),
            ExprKind::Index(array, index) => {
                let array = self.value(array, frame)?;
                let index = self.scalar(index, frame)?;
                array.items()[operators::position(index, 0, array.items().len())?].clone()
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, frame)?,
            ExprKind::Quantified(quantifier, counter, body) => {
                self.quantify(*quantifier, counter, body, frame)?
            }
            ExprKind::Position(subscripts) => {
                let mut at = 0;
                for ir::Subscript { index, first, len } in subscripts {
                    at = at * len + operators::position(self.scalar(index, frame)?, *first, *len)?;
                }
                Value::Scalar(at as i64)
            }
            ExprKind::Nominal => return Err(Failure::Reported),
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
        let item = self.callees[&id.index()];
        let Callable { function, callees } = constant_function(self.db, item);
        let function = match function {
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
        let result = Evaluator { db: self.db, callees, work: self.work }.value(&function.body, &mut inner)?;
        if function.ty.admits(&result) { Ok(result) } else { Err(outside("the result")) }
    }

    fn quantify(
        &mut self,
        quantifier: Quantifier,
        counter: &ir::Counter,
        body: &ir::Expr,
        frame: &mut Frame,
    ) -> Result<Value, Failure> {
        let slot = counter.local.index();
        frame.resize(frame.len().max(slot + 1), None);
        let values = self.scalar(&counter.lo, frame)?..=self.scalar(&counter.hi, frame)?;
        let truths = values.map(|value| {
            frame[slot] = Some(Value::Scalar(value));
            self.test(body, frame)
        });
        operators::quantify(quantifier, truths)
    }
}

/// Why a function cannot be called in a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unusable {
    Impure,
    Broken,
}
