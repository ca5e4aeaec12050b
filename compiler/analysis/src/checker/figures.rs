//! Reals and rates: the constants that figures are made of. They never enter behaviour.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{Figure, Value};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::literal::Number;
use faultweave_syntax::{SyntaxKind, SyntaxNode};

use super::names::Found;
use super::{Checker, interface, quote};
use crate::limits::with_stack;
use crate::{Interface, Kind, Ty};

/// How many hours one failure in time (`fit`) is counted over.
const HOURS_PER_FIT: f64 = 1e9;

const PER_HOUR: &str = "a rate is given per hour, as in `2e-6/h`, or as in `2000 fit`";

/// A number, or a rate per hour.
#[derive(Clone, Copy)]
struct Amount {
    value: f64,
    is_rate: bool,
}

impl Amount {
    fn number(value: f64) -> Amount {
        Amount { value, is_rate: false }
    }

    fn constant(self) -> (Ty, Value) {
        (if self.is_rate { Ty::Rate } else { Ty::Real }, Value::Scalar(self.value.to_bits() as i64))
    }
}

impl Checker<'_> {
    /// Whether a constant that states no type is a real or a rate, or an array of them.
    pub(super) fn is_figure(&self, expr: &Expr) -> bool {
        expr.syntax().descendants().any(|node| match node.kind() {
            SyntaxKind::Unit => true,
            SyntaxKind::Literal => {
                matches!(ast::Literal::cast(node).and_then(|it| it.number()), Some(Number::Real(_)))
            }
            SyntaxKind::Binary => {
                Expr::cast(node).is_some_and(|it| self.unit_of(&it).is_some_and(|unit| unit == "h"))
            }
            _ => self.names_constant(&node, |it| it.ty.is_figure()),
        })
    }

    /// Whether an integer comes of a division, which rounds, though a figure may have been meant.
    pub(super) fn divides(&self, expr: &Expr) -> bool {
        let is_division =
            |node| Expr::cast(node).is_some_and(|it| matches!(it, Expr::Binary(_)) && it.keyword() == "/");
        expr.syntax()
            .descendants()
            .any(|node| self.names_constant(&node, |it| it.divides) || is_division(node))
    }

    fn names_constant(&self, node: &SyntaxNode, is_meant: impl Fn(&Interface) -> bool) -> bool {
        let is_value = matches!(node.kind(), SyntaxKind::NameExpr | SyntaxKind::Member)
            && !crate::statics::is_bound_name(node)
            && node.parent().is_none_or(|it| it.kind() != SyntaxKind::Call);
        let found = is_value
            .then(|| self.peek(node, &|kind| matches!(kind, Kind::Local | Kind::Index | Kind::Const)));
        matches!(found, Some(Some(Found::Item(it))) if is_meant(interface(self.db, it.item)))
    }

    /// The divisor of a division, if it is a name that stands for nothing.
    fn unit_of(&self, division: &Expr) -> Option<String> {
        let name = division.operands().1.filter(|_| division.keyword() == "/")?.as_name()?;
        self.find(name.text(), |kind| matches!(kind, Kind::Local | Kind::Index | Kind::Const))
            .is_none()
            .then(|| name.text().into())
    }

    /// The type and value of a constant that is made of reals or rates. `scalar` says which, if that is known.
    pub(super) fn figures(&mut self, expr: &Expr, scalar: Option<&Ty>) -> Option<(Ty, Value)> {
        let expr = &expr.unbracketed();
        let amount = match expr {
            Expr::Array(_) => {
                let each = Vec::from_iter(expr.children().map(|it| with_stack(|| self.figures(&it, scalar))));
                let (types, values): (Vec<_>, Vec<_>) = each.into_iter().collect::<Option<_>>()?;
                if types.iter().any(|it| *it != types[0]) {
                    self.report(Code::TypeMismatch, expr, "the elements of an array must be of one type");
                    return None;
                }
                let ty =
                    self.bounded(Ty::Array(types.first()?.clone().into(), types.len() as u32, None), expr)?;
                return Some((ty, Value::Array(values)));
            }
            Expr::Repeat(_) => {
                let (element, length) = expr.operands();
                let (element, value) = with_stack(|| self.figures(&element?, scalar))?;
                let ty @ Ty::Array(_, len, _) = self.repeated(element, length, expr)? else { return None };
                return Some((ty, Value::Array(vec![value; len as usize])));
            }
            Expr::NameExpr(_) | Expr::Member(_) | Expr::Index(_) => {
                match self.constant(Some(expr.clone()), None)? {
                    array @ (Ty::Array(..), _) => return Some(array),
                    single => self.as_amount(single, expr)?,
                }
            }
            _ => self.amount(expr, scalar == Some(&Ty::Rate))?,
        };
        match scalar {
            Some(Ty::Rate) if !amount.is_rate => self.lacks_unit(expr),
            Some(Ty::Real) if amount.is_rate => {
                _ = self.report(Code::TypeMismatch, expr, "expected a real, found a rate")
            }
            _ => return Some(amount.constant()),
        }
        None
    }

    fn as_amount(&mut self, constant: (Ty, Value), expr: &Expr) -> Option<Amount> {
        match constant {
            (Ty::Int(..), value) if self.divides(expr) => {
                let message = format!(
                    "`{}` comes of a division of integers, which rounds it to {}",
                    quote(expr),
                    value.scalar()
                );
                self.report(Code::BadFigure, expr, message)
                    .help("state the type of the constant: with `real` the division is exact, and with `int` it rounds")
            }
            (Ty::Int(..), value) => return Some(Amount::number(value.scalar() as f64)),
            (ty @ (Ty::Real | Ty::Rate), bits) => {
                return Some(Amount { value: f64::from_bits(bits.scalar() as u64), is_rate: ty == Ty::Rate });
            }
            (ty, _) => self.report(
                Code::BadFigure,
                expr,
                format!("expected a number such as `0.4` or `2e-6`, found {}", ty.described()),
            ),
        };
        None
    }

    /// Works out an expression in which `/` is exact. Where it `expects_rate`, `/h` is a unit whatever `h` may name.
    fn amount(&mut self, expr: &Expr, expects_rate: bool) -> Option<Amount> {
        let (first, second) = expr.operands();
        let operand = |this: &mut Self, operand: Option<Expr>, expects_rate| {
            with_stack(|| this.amount(&operand?, expects_rate))
        };
        let amount = match (expr, expr.keyword()) {
            (Expr::Error(_), _) => return None,
            (Expr::Literal(it), _) if let Some(Number::Real(value)) = it.number() => Amount::number(value),
            (Expr::Literal(it), _) if it.title().is_some() => {
                self.report(
                    Code::BadFigure,
                    expr,
                    "expected a number such as `0.4` or `2e-6`, found a string",
                );
                return None;
            }
            (Expr::Paren(_), _) => operand(self, first, expects_rate)?,
            (Expr::Unary(_), "-") => {
                operand(self, first, expects_rate).map(|it| Amount { value: -it.value, ..it })?
            }
            (Expr::Unit(_), _) => {
                let count = operand(self, first, false)?;
                self.combined(
                    expr,
                    (!count.is_rate).then_some(Amount { value: count.value / HOURS_PER_FIT, is_rate: true }),
                )?
            }
            (Expr::Conditional(_), _) => {
                let condition = self.constant(first, Some(&Ty::Bool));
                let [then, otherwise] =
                    [second, expr.children().nth(2)].map(|it| operand(self, it, expects_rate));
                let taken = if condition?.1.scalar() == 1 { then? } else { otherwise? };
                self.combined(expr, (then?.is_rate == otherwise?.is_rate).then_some(taken))?
            }
            (Expr::Binary(_), "+" | "-" | "*" | "/") => {
                let Some(a) = operand(self, first, expects_rate) else {
                    self.skim(second);
                    return None;
                };
                self.arithmetic(expr, a, expects_rate)?
            }
            _ if let Some(call @ (name, _)) = self.built_in(expr, &[("min", 2), ("max", 2)]) => {
                self.takes(expr, call).then_some(())?;
                let [a, b] = [0, 1].map(|at| operand(self, expr.arguments().nth(at), expects_rate));
                let value = if name == "min" { a?.value.min(b?.value) } else { a?.value.max(b?.value) };
                self.combined(expr, (a?.is_rate == b?.is_rate).then_some(Amount { value, ..a? }))?
            }
            _ => self.constant(Some(expr.clone()), None).and_then(|it| self.as_amount(it, expr))?,
        };
        // Adding zero takes the sign off a negative zero.
        Some(Amount { value: amount.value + 0.0, ..amount })
    }

    /// A sum, a difference, a product or a quotient, whose first operand is `a`.
    fn arithmetic(&mut self, expr: &Expr, a: Amount, expects_rate: bool) -> Option<Amount> {
        let (operator, second) = (expr.keyword(), expr.operands().1?);
        let (lacks_rate, unit) = (expects_rate && !a.is_rate, self.unit_of(expr));
        let is_hour = operator == "/" && second.as_name().is_some_and(|it| it.text() == "h");
        if is_hour && (lacks_rate || unit.is_some()) {
            return self.combined(expr, (!a.is_rate).then_some(Amount { is_rate: true, ..a }));
        } else if lacks_rate && unit.is_some_and(|it| it.starts_with(char::is_lowercase)) {
            self.report(Code::BadFigure, expr, PER_HOUR);
            return None;
        }
        let expects_rate = match operator {
            "*" => lacks_rate,
            "/" => false,
            _ => a.is_rate || expects_rate,
        };
        let b = with_stack(|| self.amount(&second, expects_rate))?;
        let (value, is_rate) = match operator {
            "+" => (a.value + b.value, (a.is_rate == b.is_rate).then_some(a.is_rate)),
            "-" => (a.value - b.value, (a.is_rate == b.is_rate).then_some(a.is_rate)),
            "*" => (a.value * b.value, (!a.is_rate || !b.is_rate).then_some(a.is_rate || b.is_rate)),
            _ => (a.value / b.value, (a.is_rate || !b.is_rate).then_some(a.is_rate != b.is_rate)),
        };
        if !value.is_finite() {
            let why = if b.value == 0.0 { "it divides by zero" } else { "it is too large" };
            self.report(Code::BadConstant, expr, format!("this constant has no value: {why}"));
            return None;
        }
        self.combined(expr, is_rate.map(|is_rate| Amount { value, is_rate }))
    }

    /// Reports `expr` if it has no `result`, because its units do not go together.
    fn combined(&mut self, expr: &Expr, result: Option<Amount>) -> Option<Amount> {
        if result.is_none() {
            self.report(
                Code::TypeMismatch,
                expr,
                format!("`{}` is neither a rate nor a number", quote(expr)),
            )
            .help("rates add to and subtract from rates, and are multiplied or divided by numbers");
        }
        result
    }

    fn lacks_unit(&mut self, expr: &Expr) {
        let error = self.report(Code::BadFigure, expr, PER_HOUR);
        if matches!(expr, Expr::Literal(_)) {
            error.suggest(expr.range().into(), &format!("{}/h", quote(expr)));
        }
    }

    /// A rate or a number that is not negative.
    fn not_negative(&mut self, expr: Option<Expr>, what: &str, is_rate: bool) -> Option<f64> {
        let expr = expr?.unbracketed();
        match self.amount(&expr, is_rate) {
            None => self.mistakes += 1,
            Some(amount) if is_rate && !amount.is_rate => self.lacks_unit(&expr),
            Some(amount) if amount.is_rate != is_rate => {
                self.report(
                    Code::BadFigure,
                    &expr,
                    format!("{what} is a plain number, such as `0.4` or `2e-6`"),
                );
            }
            Some(Amount { value: value @ 0.0.., .. }) => return Some(value),
            Some(_) => _ = self.report(Code::BadFigure, &expr, format!("{what} cannot be negative")),
        }
        None
    }

    pub(super) fn real(&mut self, expr: Option<Expr>, what: &str) -> Option<f64> {
        self.not_negative(expr, what, false)
    }

    pub(super) fn rate(&mut self, expr: Option<Expr>) -> Option<f64> {
        self.not_negative(expr, "a rate", true)
    }

    /// A number from 0 to 1.
    pub(super) fn fraction(&mut self, expr: Option<Expr>, what: &str) -> Option<f64> {
        let value = self.real(expr.clone(), what)?;
        let expr = expr?;
        if value <= 1.0 {
            return Some(value);
        }
        let text = quote(&expr);
        let is_literal = matches!(expr, Expr::Literal(_));
        let shown = if is_literal { text.clone() } else { value.to_string() };
        let error =
            self.report(Code::BadFigure, &expr, format!("{what} lies between 0 and 1, but this is {shown}"));
        if !is_literal {
            return None;
        } else if text.contains('e') {
            error.suggest(expr.range().into(), &text.replace('+', "").replace('e', "e-"));
        } else if value <= 100.0 {
            error.suggest(expr.range().into(), &((value * 1e10).round() / 1e12).to_string());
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
