//! Constant expressions: values, counts and durations.

use std::ops::RangeInclusive;

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, Value};
use faultweave_syntax::ast::{AstNode, Expr};
use faultweave_syntax::literal::spell_duration;

use super::{Checker, Context, Tick, quote, tick};
use crate::eval::{Evaluator, Failure};
use crate::facts::Place;
use crate::limits::MAX_CONSTANT_WORK;
use crate::{Kind, Ty};

impl Checker<'_> {
    pub(super) fn constant_context(&self) -> Context {
        Context::Constant { outer_locals: self.locals.len() }
    }

    /// Reports `node` if it stands in a constant expression, and says whether it may stay.
    pub(super) fn may_vary(&mut self, node: &impl AstNode) -> bool {
        let is_constant = matches!(self.context, Context::Constant { .. });
        if is_constant {
            self.not_constant(node);
        }
        !is_constant
    }

    pub(super) fn not_constant(&mut self, node: &impl AstNode) {
        self.report(Code::NotConstant, node, format!("`{}` is not a constant", quote(node)))
            .help("this value must be known before the system runs");
    }

    fn evaluate(&mut self, expr: &ir::Expr) -> Result<Value, Failure> {
        Evaluator { db: self.db, callees: &self.callees, work: &mut self.constant_work }.evaluate(expr)
    }

    /// The value of a scalar expression without mistakes, if it happens to be constant.
    pub(super) fn try_constant(&mut self, expr: &ir::Expr) -> Option<i64> {
        self.evaluate(expr).ok().map(|value| value.scalar())
    }

    /// The type and value of a constant expression, which has the shape of `want` and lies within it.
    pub(super) fn constant(&mut self, expr: Option<Expr>, want: Option<&Ty>) -> Option<(Ty, Value)> {
        let expr = expr?;
        if let Some(want) = want.filter(|it| it.is_figure()) {
            return self.constant_figure(&expr, want);
        }
        let mistakes = self.mistakes;
        let had_work = self.constant_work > 0;
        let typed = self.within(self.constant_context(), |this| match want {
            Some(want) => this.expect(Some(expr.clone()), want),
            None => this.expr(Some(expr.clone())),
        });
        if self.mistakes > mistakes || want.is_some_and(Ty::is_error) {
            self.mistakes += 1;
            return None;
        }
        match (self.evaluate(&typed.expr), want) {
            (Ok(value), Some(want)) if !want.lower().admits(&value) => {
                let cell =
                    value.cells().into_iter().find(|&it| !want.scalar().lower().admits(&Value::Scalar(it)));
                let message = format!("{} is outside `{}`", cell.unwrap_or_default(), want.scalar());
                self.report(Code::OutOfRange, &expr, message);
            }
            (Ok(value), _) => return Some((want.cloned().unwrap_or(typed.ty), value)),
            (Err(Failure::Impure(function)), _) => {
                let message =
                    format!("`{function}` reads the state of the system, so a constant cannot call it");
                self.report(Code::NotConstant, &expr, message)
                    .label(Place::Declaration(function), "declared here");
            }
            (Err(Failure::Error(why)), _) => {
                self.report(Code::BadConstant, &expr, format!("this constant has no value: {why}"));
            }
            (Err(Failure::OutOfWork), _) if had_work => {
                self.report(
                    Code::Limit,
                    &expr,
                    format!("this takes more than {MAX_CONSTANT_WORK} steps to work out"),
                );
            }
            (Err(Failure::OutOfWork), _) if !self.has_errors(0) => {
                self.report(
                    Code::Limit,
                    &expr,
                    "the constants of this declaration take too long to work out",
                );
            }
            (Err(Failure::NotConstant), _) => self.not_constant(&expr),
            (Err(Failure::Reported | Failure::OutOfWork), _) => self.mistakes += 1,
        }
        None
    }

    fn constant_figure(&mut self, expr: &Expr, want: &Ty) -> Option<(Ty, Value)> {
        match self.figures(expr, Some(want.scalar())) {
            Some((ty, value)) if ty.join(want).is_some() => return Some((want.clone(), value)),
            Some((ty, _)) => {
                self.report(
                    Code::TypeMismatch,
                    expr,
                    format!("expected {}, found {}", want.described(), ty.described()),
                );
            }
            None => self.mistakes += 1,
        }
        None
    }

    /// The type and value of a constant expression for which none is stated.
    pub(super) fn untyped_constant(&mut self, expr: Option<Expr>) -> Option<(Ty, Value)> {
        let constant = match expr {
            Some(expr) if self.is_figure(&expr) => self.figures(&expr, None),
            _ => self.constant(expr, None),
        };
        constant.map(|(ty, value)| (ty.widened(), value))
    }

    pub(super) fn integer(&mut self, expr: Option<Expr>) -> Option<i64> {
        self.constant(expr, Some(&Ty::INT)).map(|(_, value)| value.scalar())
    }

    /// A constant that says how many there are of something.
    pub(super) fn count(
        &mut self,
        expr: Option<Expr>,
        what: &str,
        allowed: RangeInclusive<usize>,
    ) -> Option<u32> {
        let count = self.integer(expr.clone())?;
        let expr = expr?;
        if count < *allowed.start() as i64 {
            self.report(
                Code::OutOfRange,
                &expr,
                format!("{what} must be at least {}, not {count}", allowed.start()),
            );
        } else if count > *allowed.end() as i64 {
            self.report(Code::Limit, &expr, format!("{what} can be at most {}, not {count}", allowed.end()));
        } else {
            return Some(count as u32);
        }
        None
    }

    /// A positive duration.
    pub(super) fn milliseconds(&mut self, expr: Option<Expr>) -> Option<u64> {
        let ms = self.constant(expr.clone(), Some(&Ty::Duration))?.1.scalar();
        let expr = expr?;
        if ms <= 0 {
            self.report(
                Code::BadDuration,
                &expr,
                format!("this duration is {}, but it must be positive", spell_duration(ms)),
            );
        }
        (ms > 0).then_some(ms as u64)
    }

    /// A duration that the system waits for.
    pub(super) fn duration(&mut self, expr: Option<Expr>) -> ir::Duration {
        let span = expr.as_ref().map_or(ir::Span::NONE, |it| self.span(it));
        // A duration with a mistake gets no ticks, which sets it apart from every other.
        ir::Duration { ticks: expr.and_then(|it| self.ticks(&it)).unwrap_or(0), span }
    }

    fn ticks(&mut self, expr: &Expr) -> Option<u64> {
        let ms = self.milliseconds(Some(expr.clone()))?;
        let spell = |ms: u64| spell_duration(ms as i64);
        match tick(self.db, self.system) {
            Tick::Undeclared => {
                let fitting =
                    [1000, 100, 10, 1].into_iter().find(|tick| ms % tick == 0).map(spell).unwrap_or_default();
                self.report(Code::NoTick, expr, "the spec is timed, but declares no `tick`")
                    .help(format!("say how finely time is resolved, as in `tick {fitting}`"))
                    .fix(
                        format!("Add `tick {fitting}`"),
                        Place::Room(Kind::Tick),
                        format!("tick {fitting}\n"),
                    );
            }
            Tick::Milliseconds(tick) if ms % tick != 0 => {
                let near =
                    [ms - ms % tick, (ms - ms % tick).saturating_add(tick)].into_iter().filter(|&it| it > 0);
                let near = near.map(spell).collect::<Vec<_>>().join(" or ");
                let message =
                    format!("{} is not a multiple of the tick, which is {}", spell(ms), spell(tick));
                self.report(Code::BadDuration, expr, message)
                    .help(format!("make it {near}, or make the tick finer"));
            }
            Tick::Milliseconds(tick) if ms / tick > ir::Duration::MAX_TICKS => {
                self.report(
                    Code::Limit,
                    expr,
                    format!("this is longer than {} ticks", ir::Duration::MAX_TICKS),
                );
            }
            Tick::Milliseconds(tick) => return Some(ms / tick),
            Tick::Broken => {}
        }
        None
    }
}
