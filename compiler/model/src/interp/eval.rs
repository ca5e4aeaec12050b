//! Expressions.

use std::ops::RangeInclusive;

use super::step::{Step, bytes_of};
use super::*;
use crate::wiring::Override;

/// The locals of one transition, block, call or condition.
#[derive(Default)]
pub(super) struct Frame {
    locals: Vec<Value>,
    nominal: Option<Value>,
}

impl Frame {
    pub fn with(locals: Vec<Value>) -> Frame {
        Frame { locals, nominal: None }
    }

    pub fn set(&mut self, local: Local, value: Value) {
        if self.locals.len() <= local.index() {
            self.locals.resize(local.index() + 1, Value::Scalar(0));
        }
        self.locals[local.index()] = value;
    }
}

impl Step<'_, '_> {
    #[inline(always)]
    pub fn test(&mut self, condition: &Expr, frame: &mut Frame) -> Result<bool, Stop> {
        Ok(self.number(condition, frame)? != 0)
    }

    /// The value of an expression that is no array. Most are so simple that they need no call.
    #[inline(always)]
    fn number(&mut self, expr: &Expr, frame: &mut Frame) -> Result<i64, Stop> {
        Ok(match &expr.kind {
            ExprKind::Literal(value) => value.scalar(),
            ExprKind::Local(local) => frame.locals[local.index()].scalar(),
            ExprKind::Var(Pick::One(var)) => self.config.vars[*var].scalar(),
            _ => self.eval(expr, frame)?.scalar(),
        })
    }

    /// Whether an optional condition holds; a missing one does.
    pub fn holds(&mut self, condition: &Option<Expr>, frame: &mut Frame) -> Result<bool, Stop> {
        condition.as_ref().map_or(Ok(true), |condition| self.test(condition, frame))
    }

    pub fn eval_all(&mut self, exprs: &[Expr], frame: &mut Frame) -> Result<Vec<Value>, Stop> {
        exprs.iter().map(|expr| self.eval(expr, frame)).collect()
    }

    pub fn range(&mut self, counter: &Counter, frame: &mut Frame) -> Result<RangeInclusive<i64>, Stop> {
        Ok(self.decisive(&counter.lo, frame)?..=self.decisive(&counter.hi, frame)?)
    }

    /// The value of an index or a bound, on which the control path of the step depends.
    #[inline(always)]
    fn decisive(&mut self, expr: &Expr, frame: &mut Frame) -> Result<i64, Stop> {
        let n = self.number(expr, frame)?;
        self.depend_on(n);
        Ok(n)
    }

    pub fn eval(&mut self, expr: &Expr, frame: &mut Frame) -> Result<Value, Stop> {
        match expr.ty {
            Type::Array { .. } => self.spend(expr.ty.cells() as u64)?,
            _ => self.work += 1,
        }
        Ok(match &expr.kind {
            ExprKind::Literal(value) => value.clone(),
            ExprKind::Local(local) => frame.locals[local.index()].clone(),
            ExprKind::Nominal => frame.nominal.clone().expect("`nominal` is only in overrides"),
            ExprKind::Var(pick) => {
                let var = self.pick(pick, frame)?;
                self.config.vars[var].clone()
            }
            ExprKind::Signal(pick) => {
                let signal = self.pick(pick, frame)?;
                self.signal_up_to(signal, self.interp.wiring.overrides[signal].len())?
            }
            ExprKind::InState(pick) => {
                let state = self.pick(pick, frame)?;
                self.interp.is_in(&self.config, state).into()
            }
            ExprKind::Active(pick) => {
                let fault = self.pick(pick, frame)?;
                self.is_active(fault).into()
            }
            ExprKind::Len(channel) => Value::Scalar(self.config.channels[*channel].len() as i64),
            ExprKind::Sent(event, filter) => self.was_sent(*event, filter, frame)?.into(),
            ExprKind::Node(node) => self.config.nodes[*node].value.into(),
            ExprKind::Previously(node) => self.earlier.get(*node).is_some_and(|memory| memory.value).into(),
            ExprKind::Took(transition) => self.record.taken.contains(transition).into(),
            ExprKind::Ticked => self.ticked.into(),
            ExprKind::Unary(op, a) => {
                let a = self.number(a, frame)?;
                self.depend_on(a.signum());
                Value::Scalar(operators::unary(*op, a).map_err(|error| error.at(expr.span))?)
            }
            ExprKind::Binary(op, left, right) if matches!(left.ty, Type::Array { .. }) => {
                let a = self.eval(left, frame)?;
                let b = self.eval(right, frame)?;
                a.cells().into_iter().zip(b.cells()).for_each(|(a, b)| self.note_operation(*op, a, b, false));
                operators::equality(*op, &a, &b).into()
            }
            ExprKind::Binary(op, left, right) => {
                let a = self.number(left, frame)?;
                let b = self.number(right, frame)?;
                self.note_operation(*op, a, b, matches!(left.kind, ExprKind::Literal(_)));
                Value::Scalar(arithmetic(*op, a, b, expr.span)?)
            }
            ExprKind::Logic(op, a, b) => {
                operators::logic(*op, self.test(a, frame)?, || self.test(b, frame))?.into()
            }
            ExprKind::If(condition, a, b) => {
                let branch = if self.test(condition, frame)? { a } else { b };
                self.eval(branch, frame)?
            }
            ExprKind::Array(items) => Value::Array(self.eval_all(items, frame)?),
            ExprKind::Repeat(item, len) => Value::Array(vec![self.eval(item, frame)?; *len as usize]),
            ExprKind::Index(..) => self.element(expr, frame)?,
            ExprKind::Position(subscripts) => {
                let mut at = 0;
                for Subscript { index, first, len } in subscripts {
                    at = at * len + position(self.decisive(index, frame)?, *first, *len, index.span)?;
                }
                Value::Scalar(at as i64)
            }
            ExprKind::Call(function, args) => {
                self.spend(1)?;
                let function = &self.model.functions[*function];
                let args = self.eval_all(args, frame)?;
                let args = self.check_arguments(&function.name, &function.params, args, expr.span)?;
                let result = self.eval(&function.body, &mut Frame::with(args))?;
                check(result, &function.ty, function.body.span, || {
                    format!("the result of `{}`", function.name)
                })?
            }
            ExprKind::Quantified(quantifier, counter, body) => {
                self.quantify(*quantifier, counter, body, frame)?
            }
            ExprKind::ChooseRange(lo, hi) => {
                let lo = self.eval(lo, frame)?.scalar();
                let hi = self.eval(hi, frame)?.scalar();
                if lo > hi {
                    return Err(RunErrorKind::NothingToChoose { lo, hi }.at(expr.span));
                }
                self.choose(expr, Menu::Range(lo, hi))?
            }
            ExprKind::ChooseAmong(options) => {
                let options = self.eval_all(options, frame)?;
                self.choose(expr, Menu::Among(&options))?
            }
        })
    }

    /// The value of `a[i][j]..`, without a copy of the whole of `a` if that is a constant or a variable.
    fn element(&mut self, mut expr: &Expr, frame: &mut Frame) -> Result<Value, Stop> {
        let mut indices = Vec::new();
        while let ExprKind::Index(array, index) = &expr.kind {
            indices.insert(0, &**index);
            expr = array;
        }
        let part = |whole: &Value, path: Vec<usize>| {
            path.into_iter().fold(whole, |value, at| &value.items()[at]).clone()
        };
        Ok(match &expr.kind {
            ExprKind::Literal(whole) => part(whole, self.path(&expr.ty, indices, frame)?),
            ExprKind::Var(pick) => {
                let var = self.pick(pick, frame)?;
                let path = self.path(&expr.ty, indices, frame)?;
                part(&self.config.vars[var], path)
            }
            _ => part(&self.eval(expr, frame)?, self.path(&expr.ty, indices, frame)?),
        })
    }

    /// The positions that `indices` pick in a value of type `ty`, outermost first.
    pub fn path<'e>(
        &mut self,
        mut ty: &Type,
        indices: impl IntoIterator<Item = &'e Expr>,
        frame: &mut Frame,
    ) -> Result<Vec<usize>, Stop> {
        let mut path = Vec::new();
        for index in indices {
            let Type::Array { element, len, .. } = ty else { break };
            path.push(position(self.decisive(index, frame)?, 0, *len as usize, index.span)?);
            ty = element;
        }
        Ok(path)
    }

    fn pick<Id: Copy>(&mut self, pick: &Pick<Id>, frame: &mut Frame) -> Result<Id, Stop> {
        match pick {
            Pick::One(id) => Ok(*id),
            Pick::Indexed { index, first, options } => {
                Ok(options[position(self.decisive(index, frame)?, *first, options.len(), index.span)?])
            }
        }
    }

    /// The value of a signal with only the first `overrides` of its overrides.
    pub fn signal_up_to(&mut self, id: SignalId, overrides: usize) -> Result<Value, Stop> {
        self.spend(1)?;
        let model = self.model;
        let signal = &model.signals[id];
        let name = || format!("`{}`", model.signal_name(id));
        let mut value =
            check(self.eval(&signal.value, &mut Frame::default())?, &signal.ty, signal.value.span, name)?;
        for &(fault, change) in &self.interp.wiring.overrides[id][..overrides] {
            if self.acts(fault) {
                value = match change {
                    Override::Value(expr) => {
                        let mut frame = Frame { locals: Vec::new(), nominal: Some(value) };
                        check(self.eval(expr, &mut frame)?, &signal.ty, expr.span, name)?
                    }
                    Override::Hold(slot) => self.config.held[slot].clone().unwrap_or(value),
                };
            }
        }
        Ok(value)
    }

    fn was_sent(
        &mut self,
        event: EventId,
        filter: &Option<(Local, Box<Expr>)>,
        frame: &mut Frame,
    ) -> Result<bool, Stop> {
        self.spend(self.record.sent.len() as u64)?;
        for at in 0..self.record.sent.len() {
            if self.record.sent[at].0 == event {
                let Some((first, filter)) = filter else { return Ok(true) };
                for (offset, arg) in self.record.sent[at].1.iter().enumerate() {
                    frame.set(*first + offset, arg.clone());
                }
                if self.test(filter, frame)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn quantify(
        &mut self,
        kind: Quantifier,
        counter: &Counter,
        body: &Expr,
        frame: &mut Frame,
    ) -> Result<Value, Stop> {
        let truths = self.range(counter, frame)?.map(|n| {
            self.spend(1)?;
            frame.set(counter.local, Value::Scalar(n));
            self.test(body, frame)
        });
        operators::quantify(kind, truths)
    }

    fn choose(&mut self, Expr { ty, span, .. }: &Expr, menu: Menu<'_>) -> Result<Value, Stop> {
        self.chooser.ask(*span);
        let value = self.chooser.pick(ty, menu).filter(|value| menu.offers(value)).ok_or(Stop::BadChoice)?;
        self.keep(bytes_of(std::slice::from_ref(&value)))?;
        self.record.choices.push((ty.clone(), value.clone()));
        Ok(value)
    }

    pub fn check_arguments(
        &self,
        of: &str,
        params: &[Param],
        args: Vec<Value>,
        span: Span,
    ) -> Result<Vec<Value>, Stop> {
        let checked =
            |(param, arg): (&Param, _)| check(arg, &param.ty, span, || format!("`{}` of `{of}`", param.name));
        params.iter().zip(args).map(checked).collect()
    }
}

pub(super) fn arithmetic(op: BinaryOp, a: i64, b: i64, span: Span) -> Result<i64, Stop> {
    operators::binary(op, a, b).map_err(|error| error.at(span))
}

/// Passes `value` on if `ty` admits it. `receiver` names what it was meant for.
pub(super) fn check(
    value: Value,
    ty: &Type,
    span: Span,
    receiver: impl FnOnce() -> String,
) -> Result<Value, Stop> {
    if ty.admits(&value) {
        return Ok(value);
    }
    let (lo, hi) = ty.bounds();
    let value = value.cells().into_iter().find(|n| !(lo..=hi).contains(n)).unwrap_or_default();
    Err(RunErrorKind::OutOfRange { value, receiver: receiver(), lo, hi }.at(span))
}

fn position(index: i64, first: i64, len: usize, span: Span) -> Result<usize, Stop> {
    operators::position(index, first, len).map_err(|error| error.at(span))
}
