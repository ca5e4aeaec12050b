//! Expressions and statements: typed trees over bounded values.

use std::sync::Arc;

use serde::Serialize;

use super::*;

/// A typed expression.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Expr {
    /// What it computes.
    pub kind: ExprKind,
    /// The shape of its value. The bounds of an integer here promise nothing: values are checked
    /// against the declared type of the place that receives them.
    pub ty: Type,
    /// The whole expression.
    pub span: Span,
}

/// The forms of expression.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExprKind {
    /// A literal, an enum value, a constant or an instance's index. A duration is its milliseconds.
    Literal(Value),
    /// A parameter, bound argument, `let` or loop variable.
    Local(Local),
    /// A variable.
    Var(Pick<VarId>),
    /// A signal, with the overrides of the active faults.
    Signal(Pick<SignalId>),
    /// `M is S`.
    InState(Pick<StateId>),
    /// `active(f)`.
    Active(Pick<FaultId>),
    /// In an override: the value without it.
    Nominal,
    /// `len(channel)`.
    Len(ChannelId),
    /// `sent(event)`, or `sent(event if filter)`. The filter sees the arguments in the slots from the given one on.
    Sent(EventId, Option<(Local, Box<Expr>)>),
    /// An earlier observer's value in this step. Only in an observer.
    Node(NodeId),
    /// Any observer's value after the step before; false at the start. Only in an observer that the tool adds.
    Previously(NodeId),
    /// Whether this step took the transition. Only in an observer that the tool adds.
    Took(TransitionId),
    /// Whether this step was a tick. Only in an observer that the tool adds.
    Ticked,
    /// `!a`, `-a`, `abs(a)`.
    Unary(UnaryOp, Box<Expr>),
    /// An operator that evaluates both operands, or `min` or `max`. `==` and `!=` also take arrays.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// An operator that evaluates its right operand only if it needs it.
    Logic(LogicOp, Box<Expr>, Box<Expr>),
    /// `c ? a : b`.
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `[a, b]`.
    Array(Vec<Expr>),
    /// `[e; N]`; `e` is evaluated once.
    Repeat(Box<Expr>, u32),
    /// `a[i]`.
    Index(Box<Expr>, Box<Expr>),
    /// The position that several indices give together, counted from 0 with the last running fastest.
    Position(Vec<Subscript>),
    /// A call.
    Call(FunctionId, Vec<Expr>),
    /// `any`, `all` or `count`.
    Quantified(Quantifier, Box<Counter>, Box<Expr>),
    /// `choose(lo..hi)`.
    ChooseRange(Box<Expr>, Box<Expr>),
    /// `choose(a, b, ..)`.
    ChooseAmong(Vec<Expr>),
}

/// A fault or a member of a machine, perhaps of an instance that an expression picks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pick<Id> {
    /// This one.
    One(Id),
    /// `options[index - first]`; any other index is a run-time error.
    Indexed {
        /// The instance's index; an enum value counts as its position.
        index: Box<Expr>,
        /// The index of the first instance.
        first: i64,
        /// That of each instance.
        options: Arc<[Id]>,
    },
}

impl<Id> Pick<Id> {
    /// Everything that it may pick.
    pub fn options(&self) -> &[Id] {
        match self {
            Pick::One(id) => std::slice::from_ref(id),
            Pick::Indexed { options, .. } => options,
        }
    }

    /// The expression that picks, if there is one.
    pub fn index(&self) -> Option<&Expr> {
        match self {
            Pick::One(_) => None,
            Pick::Indexed { index, .. } => Some(index),
        }
    }
}

/// `local in lo..hi`. Over an enum, the bounds are literals of its first and last value.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Counter {
    /// The loop variable.
    pub local: Local,
    /// Its first value.
    pub lo: Expr,
    /// Its last value.
    pub hi: Expr,
}

/// An operator of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum UnaryOp {
    Not,
    Neg,
    Abs,
}

impl UnaryOp {
    /// The result, or `None` on overflow.
    pub fn apply(self, a: i64) -> Option<i64> {
        match self {
            UnaryOp::Not => Some((a == 0).into()),
            UnaryOp::Neg => a.checked_neg(),
            UnaryOp::Abs => a.checked_abs(),
        }
    }
}

/// One of several indices. It must be among the `len` values from `first` on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Subscript {
    pub index: Expr,
    pub first: i64,
    pub len: usize,
}

/// By how many bits a number can be shifted.
pub const SHIFTS: std::ops::RangeInclusive<i64> = 0..=62;

/// An operator that evaluates both its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    /// The result, or `None` on overflow, division by zero or a shift that is not among [`SHIFTS`].
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        match self {
            BinaryOp::Add => a.checked_add(b),
            BinaryOp::Sub => a.checked_sub(b),
            BinaryOp::Mul => a.checked_mul(b),
            BinaryOp::Div => a.checked_div(b),
            BinaryOp::Rem => (b != 0).then(|| a.wrapping_rem(b)),
            BinaryOp::Min => Some(a.min(b)),
            BinaryOp::Max => Some(a.max(b)),
            BinaryOp::BitAnd => Some(a & b),
            BinaryOp::BitOr => Some(a | b),
            BinaryOp::BitXor => Some(a ^ b),
            BinaryOp::Shl => SHIFTS.contains(&b).then(|| a.checked_mul(1 << b))?,
            BinaryOp::Shr => SHIFTS.contains(&b).then(|| a >> b),
            BinaryOp::Eq => Some((a == b).into()),
            BinaryOp::Ne => Some((a != b).into()),
            BinaryOp::Lt => Some((a < b).into()),
            BinaryOp::Le => Some((a <= b).into()),
            BinaryOp::Gt => Some((a > b).into()),
            BinaryOp::Ge => Some((a >= b).into()),
        }
    }

    /// Whether it works on the bits of its operands.
    pub fn is_bitwise(self) -> bool {
        use BinaryOp::*;
        matches!(self, BitAnd | BitOr | BitXor | Shl | Shr)
    }

    /// Whether it gives a boolean.
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}

/// `&&`, `||`, `=>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum LogicOp {
    And,
    Or,
    Implies,
}

/// `any`, `all`, `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Quantifier {
    Any,
    All,
    Count,
}

/// A statement.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stmt {
    /// What it does.
    pub kind: StmtKind,
    /// The whole statement.
    pub span: Span,
}

/// The forms of statement.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StmtKind {
    /// `var[i][j] = value`, `+=` or `-=`.
    Assign {
        /// One of the machine's own variables.
        var: VarId,
        /// The indices, outermost first.
        indices: Vec<Expr>,
        /// `Add` for `+=` and `Sub` for `-=`.
        op: Option<BinaryOp>,
        /// The right-hand side.
        value: Expr,
    },
    /// `let`.
    Let(Local, Expr),
    /// `send`, of an output or a message.
    Send(EventId, Vec<Expr>),
    /// `if`, with its two branches; `else if` is an `If` alone in the second.
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// `for`.
    For(Box<Counter>, Vec<Stmt>),
    /// `timer.start(duration)`.
    Start(TimerId, Duration),
    /// `timer.stop()`.
    Stop(TimerId),
}

/// A length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Duration {
    /// How many ticks; at least 1 and at most [`Duration::MAX_TICKS`].
    pub ticks: u64,
    /// The expression that gave it.
    pub span: Span,
}

impl Duration {
    /// The longest duration that a model may wait for.
    pub const MAX_TICKS: u64 = 1 << 48;
}

/// Builders for the conditions that the tool itself adds to a model.
impl Expr {
    /// A condition that nobody wrote.
    pub fn condition(kind: ExprKind) -> Expr {
        Expr { kind, ty: Type::Bool, span: Span::NONE }
    }

    /// `true` or `false`.
    pub fn truth(value: bool) -> Expr {
        Expr::condition(ExprKind::Literal(value.into()))
    }

    /// An integer.
    pub fn integer(value: i64) -> Expr {
        Expr { ty: Type::INT, ..Expr::condition(ExprKind::Literal(Value::Scalar(value))) }
    }

    /// `a op b`, on scalars.
    pub fn binary(op: BinaryOp, a: Expr, b: Expr) -> Expr {
        let ty = if op.is_comparison() { Type::Bool } else { Type::INT };
        Expr { ty, ..Expr::condition(ExprKind::Binary(op, a.into(), b.into())) }
    }

    /// The value of an observer.
    pub fn node(node: NodeId) -> Expr {
        Expr::condition(ExprKind::Node(node))
    }

    /// The value of an observer after the step before.
    pub fn previously(node: NodeId) -> Expr {
        Expr::condition(ExprKind::Previously(node))
    }

    /// `active(f)`.
    pub fn active(fault: FaultId) -> Expr {
        Expr::condition(ExprKind::Active(Pick::One(fault)))
    }

    /// `M is S`.
    pub fn in_state(state: StateId) -> Expr {
        Expr::condition(ExprKind::InState(Pick::One(state)))
    }

    /// `self && other`.
    pub fn and(self, other: Expr) -> Expr {
        Expr::condition(ExprKind::Logic(LogicOp::And, self.into(), other.into()))
    }

    /// `self || other`.
    pub fn or(self, other: Expr) -> Expr {
        Expr::condition(ExprKind::Logic(LogicOp::Or, self.into(), other.into()))
    }

    /// `!self`.
    pub fn negated(self) -> Expr {
        Expr::condition(ExprKind::Unary(UnaryOp::Not, self.into()))
    }
}
