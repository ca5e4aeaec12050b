//! The text of an expression, with no more brackets than precedence needs, and the bounds of integers.

use std::fmt;

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Ternary,
    Implies,
    Or,
    And,
    Compare,
    Sum,
    Product,
    Prefix,
    Atom,
}

pub struct Expr {
    pub text: String,
    pub level: Level,
}

/// An integer expression, with bounds on its value.
pub struct Int {
    pub expr: Expr,
    pub lo: i64,
    pub hi: i64,
}

impl Expr {
    pub fn atom(text: String) -> Expr {
        Expr { level: if text.starts_with('-') { Level::Prefix } else { Level::Atom }, text }
    }

    /// As an operand that must bind at least that tightly.
    pub fn at(&self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }

    pub fn binary(&self, op: &str, right: &Expr) -> Expr {
        let (level, left_level, right_level) = match op {
            "=>" => (Level::Implies, Level::Or, Level::Implies),
            "||" => (Level::Or, Level::Or, Level::And),
            "&&" => (Level::And, Level::And, Level::Compare),
            "+" | "-" => (Level::Sum, Level::Sum, Level::Product),
            "*" | "/" | "%" => (Level::Product, Level::Product, Level::Prefix),
            _ => (Level::Compare, Level::Sum, Level::Sum),
        };
        Expr { text: format!("{} {op} {}", self.at(left_level), right.at(right_level)), level }
    }

    pub fn prefix(&self, op: char) -> Expr {
        Expr { text: format!("{op}{}", self.at(Level::Atom)), level: Level::Prefix }
    }

    pub fn select(&self, then: &Expr, otherwise: &Expr) -> Expr {
        let text = format!("{} ? {} : {otherwise}", self.at(Level::Implies), then.at(Level::Implies));
        Expr { text, level: Level::Ternary }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Int {
    pub fn atom(text: String, lo: i64, hi: i64) -> Int {
        Int { expr: Expr::atom(text), lo, hi }
    }

    pub fn literal(value: i64) -> Int {
        Int::atom(value.to_string(), value, value)
    }

    /// The bounds hold for a division whose divisor is not zero.
    pub fn apply(&self, op: &str, right: &Int) -> Int {
        let corners = [self.lo * right.lo, self.lo * right.hi, self.hi * right.lo, self.hi * right.hi];
        let largest = self.lo.abs().max(self.hi.abs());
        let rest = (right.lo.abs().max(right.hi.abs()) - 1).max(0);
        let (lo, hi) = match op {
            "+" => (self.lo + right.lo, self.hi + right.hi),
            "-" => (self.lo - right.hi, self.hi - right.lo),
            "*" => corners.iter().fold((i64::MAX, i64::MIN), |(lo, hi), it| (lo.min(*it), hi.max(*it))),
            "/" => (-largest, largest),
            "%" => (self.lo.clamp(-rest, 0), self.hi.clamp(0, rest)),
            "min" => (self.lo.min(right.lo), self.hi.min(right.hi)),
            _ => (self.lo.max(right.lo), self.hi.max(right.hi)),
        };
        match op {
            "min" | "max" => Int::atom(format!("{op}({}, {})", self.expr, right.expr), lo, hi),
            _ => Int { expr: self.expr.binary(op, &right.expr), lo, hi },
        }
    }

    pub fn abs(&self) -> Int {
        Int::atom(format!("abs({})", self.expr), 0, self.lo.abs().max(self.hi.abs()))
    }
}
