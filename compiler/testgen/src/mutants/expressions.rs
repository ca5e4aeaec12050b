//! The mutants of an expression: wrong operators, wrong constants and missing conditions.

use faultweave_model::ir::*;
use faultweave_syntax::fragment::{one_line, tokens};

use super::catalogue::{Catalogue, alternatives};
use super::change::{Change, Rewrite};
use super::mutant::Kind;
use super::text::{Splice, operand, variant};

/// How many entries of a table are mutated in each place that reads it.
pub const MAX_ENTRIES: usize = 32;

/// The operators that are mistaken for `op`. Only numbers are `ordered`.
fn mistaken_for(op: BinaryOp, ordered: bool) -> &'static [BinaryOp] {
    use BinaryOp::*;
    match op {
        Eq if ordered => &[Ne, Le, Ge],
        Ne if ordered => &[Eq, Lt, Gt],
        Eq => &[Ne],
        Ne => &[Eq],
        Lt => &[Le, Ge, Ne],
        Le => &[Lt, Gt, Eq],
        Gt => &[Ge, Le, Ne],
        Ge => &[Gt, Lt, Eq],
        Add => &[Sub],
        Sub | Mul => &[Add],
        Div => &[Mul],
        Rem => &[Div],
        Min => &[Max],
        Max => &[Min],
        BitAnd | BitXor => &[BitOr],
        BitOr => &[BitAnd, BitXor],
        Shl => &[Shr],
        Shr => &[Shl],
    }
}

/// The comparison that takes in one more value, where `a op b` singles out an end of the range of `a`. No operator
/// alone gives that, since `a <= 0` is then the same as `a == 0`.
fn widened(op: BinaryOp, a: &Expr, b: &Expr) -> Option<(BinaryOp, i64)> {
    let (&Type::Int { lo, hi }, ExprKind::Literal(Value::Scalar(end))) = (&a.ty, &b.kind) else {
        return None;
    };
    match op {
        _ if hi.saturating_sub(lo) < 2 => None,
        BinaryOp::Eq if *end == lo => Some((BinaryOp::Le, lo + 1)),
        BinaryOp::Eq if *end == hi => Some((BinaryOp::Ge, hi - 1)),
        BinaryOp::Ne if *end == lo => Some((BinaryOp::Gt, lo + 1)),
        BinaryOp::Ne if *end == hi => Some((BinaryOp::Lt, hi - 1)),
        _ => None,
    }
}

fn symbol(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
        Add => "+",
        Sub => "-",
        Mul => "*",
        Div => "/",
        Rem => "%",
        Min => "min",
        Max => "max",
        BitAnd => "&",
        BitOr => "|",
        BitXor => "^",
        Shl => "<<",
        Shr => ">>",
    }
}

impl<'m> Catalogue<'m> {
    /// Mutates a whole expression. If a `receiver` takes its value, that value is also made wrong as a whole.
    pub fn expression(&mut self, expr: &'m Expr, kind: Kind, receiver: Option<&Type>) {
        let constant =
            if let ExprKind::Literal(Value::Scalar(value)) = expr.kind { Some(value) } else { None };
        if let Some(receiver) = receiver.filter(|_| !is_choice(expr)) {
            for (rewrite, text) in self.other_values(&expr.ty, expr.span, constant, false) {
                // A constant outside the receiver's type would not compile.
                if constant.is_none_or(|old| receiver.admits(&Value::Scalar(rewrite.of_constant(old)))) {
                    self.rewrite(kind, expr, rewrite, text);
                }
            }
        }
        if receiver.is_none() || constant.is_none() {
            self.part(expr, kind, false);
        }
    }

    /// Other values for what is written at `span`, each with its text, in brackets if it is `nested`.
    pub fn other_values(
        &self,
        ty: &Type,
        span: Span,
        constant: Option<i64>,
        nested: bool,
    ) -> Vec<(Rewrite, String)> {
        let text = one_line(self.model.text(span));
        match *ty {
            Type::Bool => {
                let others = (0..=1).filter(|&value| Some(value) != constant);
                others.map(|value| (Rewrite::Set(value), (value == 1).to_string())).collect()
            }
            Type::Enum { id, len } => {
                let others = alternatives(constant.unwrap_or(0) as usize, len as usize).map(|it| it as i64);
                let others = others.chain(constant.is_none().then_some(0));
                others.map(|value| (Rewrite::Set(value), variant(self.model, id, value))).collect()
            }
            Type::Int { .. } => {
                let is_loose =
                    tokens(&text).any(|(.., it)| matches!(it, "?" | "&" | "|" | "^" | "<<" | ">>"));
                let base = if is_loose { format!("({text})") } else { text.clone() };
                let shifted = |(by, sign): (i64, char)| match text
                    .parse::<i64>()
                    .ok()
                    .and_then(|it| it.checked_add(by))
                {
                    Some(value) => (Rewrite::Shift(by), value.to_string()),
                    None if nested => (Rewrite::Shift(by), format!("({base} {sign} 1)")),
                    None => (Rewrite::Shift(by), format!("{base} {sign} 1")),
                };
                [(-1, '-'), (1, '+')].map(shifted).into()
            }
            Type::Array { .. } => Vec::new(),
        }
    }

    /// Mutates the bounds of a loop, unless they are those of a type.
    pub fn counter(&mut self, counter: &'m Counter, kind: Kind) {
        if counter.lo.span != counter.hi.span {
            self.part(&counter.lo, kind, true);
            self.part(&counter.hi, kind, true);
        }
    }

    /// Makes the entries of a constant table of numbers off by one, within its type.
    fn table(&mut self, table: &Expr, kind: Kind) {
        let ExprKind::Literal(Value::Array(entries)) = &table.kind else { return };
        // No edit of the text changes one entry of a table that differs between the parts.
        if self.varying.contains(&table.span) {
            return;
        }
        let (entries, (lo, hi)) = (Vec::from_iter(entries.iter().map(Value::scalar)), table.ty.bounds());
        for (at, by) in
            (0..entries.len()).step_by(entries.len().div_ceil(MAX_ENTRIES)).flat_map(|at| [(at, -1), (at, 1)])
        {
            let Some(value) = entries[at].checked_add(by).filter(|it| (lo..=hi).contains(it)) else {
                continue;
            };
            let changed =
                entries.iter().enumerate().map(|(other, &old)| if other == at { value } else { old });
            let text = format!("[{}]", Vec::from_iter(changed.map(|it| it.to_string())).join(", "));
            self.rewrite(kind, table, Rewrite::Entry(at, value), text);
        }
    }

    fn rewrite(&mut self, kind: Kind, expr: &Expr, rewrite: Rewrite, text: String) {
        self.add(kind, expr.span, Change::Expr(rewrite), [Splice::new(expr.span, text)]);
    }

    /// Mutates `expr` and all inside it. If it is `nested`, an operator stands beside it.
    fn part(&mut self, expr: &'m Expr, kind: Kind, nested: bool) {
        let model = self.model;
        let bracket = |text: String| if nested { format!("({text})") } else { text };
        match &expr.kind {
            // What the environment may pick is no part of the implementation.
            _ if is_choice(expr) => return,
            // Nobody has written it: it picks among the parts of an array.
            _ if expr.span == Span::NONE => {}
            ExprKind::Literal(Value::Scalar(value)) => {
                for (rewrite, text) in self.other_values(&expr.ty, expr.span, Some(*value), nested) {
                    self.rewrite(kind, expr, rewrite, text);
                }
            }
            ExprKind::Binary(op, a, b) => {
                for &new in mistaken_for(*op, matches!(a.ty, Type::Int { .. })) {
                    let rewrite = Rewrite::Binary(new);
                    // These become an operator that binds differently.
                    if *op == BinaryOp::Mul || op.is_bitwise() {
                        let text = format!("{} {} {}", operand(model, a), symbol(new), operand(model, b));
                        self.rewrite(kind, expr, rewrite, bracket(text));
                        continue;
                    }
                    let is_call = matches!(op, BinaryOp::Min | BinaryOp::Max);
                    let gap = if is_call { expr.span } else { Span { start: a.span.end, ..expr.span } };
                    self.add(
                        kind,
                        expr.span,
                        Change::Expr(rewrite),
                        Splice::within(model, gap, symbol(*op), symbol(new)),
                    );
                }
                if let Some((new, value)) = widened(*op, a, b) {
                    let text = format!("{} {} {value}", operand(model, a), symbol(new));
                    self.rewrite(kind, expr, Rewrite::Threshold(new, value), text);
                }
            }
            ExprKind::Logic(op, a, b) => {
                let (new, symbol) =
                    if *op == LogicOp::And { (LogicOp::Or, "||") } else { (LogicOp::And, "&&") };
                let [a, b] = [a, b].map(|side| match side.kind {
                    ExprKind::Logic(..) | ExprKind::If(..) => operand(model, side),
                    _ => one_line(model.text(side.span)),
                });
                self.rewrite(kind, expr, Rewrite::Logic(new), bracket(format!("{a} {symbol} {b}")));
                self.rewrite(kind, expr, Rewrite::Keep(0), a);
                self.rewrite(kind, expr, Rewrite::Keep(1), b);
            }
            ExprKind::Unary(_, a) => {
                self.rewrite(kind, expr, Rewrite::Keep(0), operand(model, a));
                // Negating a plain operand would give the same mutant again.
                if a.operands().is_empty() && a.ty == Type::Bool {
                    return;
                }
            }
            ExprKind::Quantified(quantifier, counter, body) => {
                let other = match quantifier {
                    Quantifier::Any => Some(("any", "all", Quantifier::All)),
                    Quantifier::All => Some(("all", "any", Quantifier::Any)),
                    Quantifier::Count => None,
                };
                if let Some((old, new, other)) = other {
                    let edit = Splice::within(model, expr.span, old, new);
                    self.add(kind, expr.span, Change::Expr(Rewrite::Quantifier(other)), edit);
                }
                self.counter(counter, kind);
                return self.part(body, kind, false);
            }
            ExprKind::If(..) => {}
            ExprKind::Index(table, _) if matches!(expr.ty, Type::Int { .. }) => self.table(table, kind),
            _ if expr.ty == Type::Bool => {
                self.rewrite(kind, expr, Rewrite::Negate, format!("!{}", operand(model, expr)))
            }
            _ => {}
        }
        let is_operator = matches!(
            expr.kind,
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Logic(..) | ExprKind::If(..)
        );
        expr.operands().into_iter().for_each(|inner| self.part(inner, kind, is_operator));
    }
}

fn is_choice(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::ChooseRange(..) | ExprKind::ChooseAmong(_))
}
