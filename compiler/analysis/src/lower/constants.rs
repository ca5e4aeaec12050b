//! Constant expressions: values, counts, durations and figures.

use std::ops::RangeInclusive;

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, Figure, Value};
use faultweave_syntax::ast::{AstNode, Expr};
use faultweave_syntax::literal::{Number, spell_duration};

use super::{Context, Lowerer, Tick, quote, tick};
use crate::eval::{Evaluator, Failure};
use crate::facts::Place;
use crate::limits::MAX_CONSTANT_WORK;
use crate::{Kind, Ty};

impl Lowerer<'_, '_> {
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
        Evaluator { db: self.db, system: self.system, work: &mut self.constant_work }.evaluate(expr)
    }

    /// The value of a scalar expression without mistakes, if it happens to be constant.
    pub(super) fn try_constant(&mut self, expr: &ir::Expr) -> Option<i64> {
        self.evaluate(expr).ok().map(|value| value.scalar())
    }

    /// The type and value of a constant expression, which has the shape of `want` and lies within it.
    pub(super) fn constant(&mut self, expr: Option<Expr>, want: Option<&Ty>) -> Option<(Ty, Value)> {
        let expr = expr?;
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

    /// A number that is not negative: a literal, or the name of an integer constant.
    pub(super) fn real(&mut self, expr: Option<Expr>, what: &str) -> Option<f64> {
        let expr = expr?.unbracketed();
        let value = match &expr {
            Expr::Error(_) => return None,
            Expr::NameExpr(_) => Some(self.integer(Some(expr.clone()))? as f64),
            Expr::Unary(it) if it.keyword() == "-" => Some(-1.0),
            Expr::Literal(it) => match it.number() {
                Some(Number::Int(value)) => Some(value as f64),
                Some(Number::Real(value)) => Some(value),
                _ => None,
            },
            _ => None,
        };
        match value {
            Some(0.0..) => return value,
            Some(_) => self.report(Code::BadFigure, &expr, format!("{what} cannot be negative")),
            None => self.report(
                Code::BadFigure,
                &expr,
                format!("{what} is a plain number, such as `0.4` or `2e-6`"),
            ),
        };
        None
    }

    /// A number from 0 to 1.
    pub(super) fn fraction(&mut self, expr: Option<Expr>, what: &str) -> Option<f64> {
        let value = self.real(expr.clone(), what)?;
        let expr = expr?;
        if value <= 1.0 {
            return Some(value);
        }
        let text = quote(&expr);
        let error =
            self.report(Code::BadFigure, &expr, format!("{what} lies between 0 and 1, but this is {text}"));
        if text.contains('e') && matches!(expr, Expr::Literal(_)) {
            error.suggest(expr.range().into(), &text.replace('+', "").replace('e', "e-"));
        } else if value <= 100.0 {
            error.suggest(expr.range().into(), &((value * 1e10).round() / 1e12).to_string());
        }
        None
    }

    /// `REAL/h`.
    pub(super) fn rate(&mut self, expr: Option<Expr>) -> Option<f64> {
        let expr = expr?;
        match expr.operands() {
            (amount, Some(unit)) if expr.keyword() == "/" && quote(&unit) == "h" => {
                return self.real(amount, "a rate");
            }
            _ if matches!(expr, Expr::Error(_)) => return None,
            _ => self.report(Code::BadFigure, &expr, "a rate is given per hour, as in `2e-6/h`"),
        };
        if matches!(&expr, Expr::Literal(it) if matches!(it.number(), Some(Number::Int(_) | Number::Real(_))))
        {
            self.last().suggest(expr.range().into(), &format!("{}/h", quote(&expr)));
        }
        None
    }

    /// The `probability` or `rate` of a fault or a tree's event.
    pub(super) fn figure(&mut self, node: &impl AstNode) -> Option<Figure> {
        let probability = self.fraction(node.after("probability"), "a probability").map(Figure::Probability);
        let rate = self.rate(node.after("rate"));
        let interval = self.milliseconds(node.after("tested"));
        if let (Some(tested), None) = (node.clause("tested"), node.clause("rate")) {
            self.report(Code::BadFigure, &tested, "a proof test needs a `rate` before it").help(
                "only a rate says how likely the fault is between two tests: `rate 2e-6/h tested 720h`",
            );
        }
        probability.or(rate.map(|rate| interval.map_or(Figure::Rate(rate), |ms| Figure::Tested(rate, ms))))
    }
}
