//! Expressions. A value is the list of its scalars.

use faultweave_model::ir::*;

use super::builder::Builder;
use super::values::Val;
use super::{Alu, CellId, Note, Op, Presence, Status};

/// A loop with constant bounds is unrolled up to this many rounds, while the code is smaller than the second number.
const MAX_UNROLLED: i64 = 256;
const UNROLLING_BUDGET: usize = 500_000;

#[derive(Clone, Default)]
pub(super) struct Frame {
    locals: Vec<Vec<Val>>,
    pub nominal: Vec<Val>,
}

impl Frame {
    /// A frame whose first locals are `params`, with the scalars `values`.
    pub fn with(params: &[Param], values: &[Val]) -> Frame {
        let mut frame = Frame::default();
        frame.bind(Local::new(0), params, values);
        frame
    }

    pub fn bind(&mut self, first: Local, params: &[Param], mut values: &[Val]) {
        for (offset, param) in params.iter().enumerate() {
            let (value, rest) = values.split_at(param.ty.cells());
            self.set(first + offset, value.to_vec());
            values = rest;
        }
    }

    pub fn set(&mut self, local: Local, value: Vec<Val>) {
        self.locals.resize(self.locals.len().max(local.index() + 1), Vec::new());
        self.locals[local.index()] = value;
    }
}

/// Part of a variable: one of several equally long runs of cells.
pub(super) struct Slice {
    pub cells: Vec<CellId>,
    /// Which run.
    pub position: Val,
    /// How long each run is.
    pub len: usize,
}

impl Slice {
    /// The cells that the scalar at `offset` may be in, by position.
    pub fn column(&self, offset: usize) -> Vec<CellId> {
        self.cells.iter().copied().skip(offset).step_by(self.len).collect()
    }
}

/// An array or an element of one that is not in a variable.
enum Part<'e> {
    Constant(&'e Value),
    Computed(Vec<Val>),
}

impl Part<'_> {
    fn into_scalars(self) -> Vec<Val> {
        match self {
            Part::Constant(value) => value.cells().into_iter().map(Val::from).collect(),
            Part::Computed(scalars) => scalars,
        }
    }
}

impl Builder<'_> {
    pub fn scalar(&mut self, expr: &Expr, frame: &mut Frame) -> Val {
        self.eval(expr, frame)[0]
    }

    pub fn holds(&mut self, condition: &Option<Expr>, frame: &mut Frame) -> Val {
        condition.as_ref().map_or(Val::TRUE, |condition| self.scalar(condition, frame))
    }

    /// Evaluates all `args`, then checks each against its parameter.
    pub fn arguments(&mut self, params: &[Param], args: &[Expr], frame: &mut Frame) -> Vec<Val> {
        let values: Vec<_> = args.iter().map(|arg| self.eval(arg, frame)).collect();
        params.iter().zip(values).flat_map(|(param, value)| self.check_all(value, &param.ty)).collect()
    }

    pub fn eval(&mut self, expr: &Expr, frame: &mut Frame) -> Vec<Val> {
        self.size += expr.ty.cells();
        if self.is_too_large() {
            return vec![Val::FALSE; expr.ty.cells()];
        }
        if let Some(slice) = self.slice(expr, frame) {
            return self.load_slice(&slice);
        }
        let scalar = match &expr.kind {
            ExprKind::Var(_) => unreachable!("a variable is a slice"),
            ExprKind::Literal(value) => return Part::Constant(value).into_scalars(),
            ExprKind::Local(local) => return frame.locals[local.index()].clone(),
            ExprKind::Nominal => return frame.nominal.clone(),
            ExprKind::Signal(pick) => return self.pick(pick, frame, Self::signal),
            ExprKind::InState(pick) => return self.pick(pick, frame, |b, state| vec![b.is_in(state)]),
            ExprKind::Active(pick) => return self.pick(pick, frame, |b, fault| vec![b.is_active(fault)]),
            ExprKind::Len(channel) => self.load(self.layout.channels[*channel].len),
            ExprKind::Sent(event, filter) => self.was_sent(*event, filter, frame),
            ExprKind::Node(node) => self.now[node],
            ExprKind::Previously(node) => self.before[node],
            ExprKind::Took(transition) => self.get(self.took[transition]),
            ExprKind::Ticked => self.ticked.map_or(Val::FALSE, |flag| self.get(flag)),
            ExprKind::Unary(op, a) => {
                let a = self.scalar(a, frame);
                self.unary(*op, a)
            }
            ExprKind::Binary(op, a, b) => match (op, &self.eval(a, frame)[..], &self.eval(b, frame)[..]) {
                (_, [a], [b]) => self.arithmetic(*op, *a, *b),
                (_, a, b) => {
                    let same = self.all_equal(a, b);
                    if *op == BinaryOp::Eq { same } else { self.not(same) }
                }
            },
            ExprKind::Logic(op, a, rest) => {
                let a = self.scalar(a, frame);
                let a = if *op == LogicOp::Implies { self.not(a) } else { a };
                let rest = |b: &mut Self| b.scalar(rest, frame);
                if *op == LogicOp::And { self.and_then(a, rest) } else { self.or_else(a, rest) }
            }
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.scalar(condition, frame);
                return self
                    .case(condition, 2, |b, at| b.eval(if at == 1 { then } else { otherwise }, frame));
            }
            ExprKind::Array(items) => return items.iter().flat_map(|item| self.eval(item, frame)).collect(),
            ExprKind::Repeat(item, len) => return self.eval(item, frame).repeat(*len as usize),
            ExprKind::Index(..) => return self.part(expr, frame).into_scalars(),
            ExprKind::Position(subscripts) => subscripts.iter().fold(0.into(), |outer, it| {
                let first = self.compute(Alu::Mul, outer, (it.len as i64).into());
                let own = self.position(&it.index, it.first, it.len, frame);
                self.compute(Alu::Add, first, own)
            }),
            ExprKind::Call(function, args) => {
                let args = self.arguments(&self.model.functions[*function].params, args, frame);
                return self.call(*function, &args);
            }
            ExprKind::Quantified(quantifier, counter, body) => {
                self.quantify(*quantifier, counter, body, frame)
            }
            ExprKind::ChooseRange(lo, hi) => {
                let lo = self.scalar(lo, frame);
                let hi = self.scalar(hi, frame);
                self.note(|b| Note::From(b.kind_of(&expr.ty), lo.at));
                self.choose(lo, hi)
            }
            ExprKind::ChooseAmong(options) => {
                let options: Vec<_> = options.iter().map(|option| self.eval(option, frame)).collect();
                let scalars = |option: &Vec<Val>| option.iter().map(|scalar| scalar.at).collect();
                self.note(|b| Note::Among(b.kind_of(&expr.ty), options.iter().map(scalars).collect()));
                let position = self.choose(0.into(), (options.len() as i64 - 1).into());
                return self.case(position, options.len(), |_, at| options[at].clone());
            }
        };
        vec![scalar]
    }

    /// The value of `expr`. An element of a constant at a constant index is found without flattening the constant.
    fn part<'e>(&mut self, expr: &'e Expr, frame: &mut Frame) -> Part<'e> {
        let ExprKind::Index(array, index) = &expr.kind else {
            return if let ExprKind::Literal(value) = &expr.kind {
                Part::Constant(value)
            } else {
                Part::Computed(self.eval(expr, frame))
            };
        };
        let (whole, len) = (self.part(array, frame), expr.ty.cells());
        let position = self.position(index, 0, array.ty.cells() / len, frame);
        if let (Part::Constant(whole), Some(at)) = (&whole, position.constant()) {
            return Part::Constant(&whole.items()[at as usize]);
        }
        let whole = whole.into_scalars();
        self.size += whole.len();
        Part::Computed(self.case(position, whole.len() / len, |_, at| whole[at * len..][..len].to_vec()))
    }

    fn unary(&mut self, op: UnaryOp, a: Val) -> Val {
        match op {
            UnaryOp::Not => self.not(a),
            UnaryOp::Neg => self.arithmetic(BinaryOp::Sub, 0.into(), a),
            UnaryOp::Abs => {
                let negated = self.unary(UnaryOp::Neg, a);
                self.compute(Alu::Max, a, negated).known_within((0, i64::MAX))
            }
        }
    }

    fn choose(&mut self, lo: Val, hi: Val) -> Val {
        let empty = self.compute(Alu::Lt, hi, lo);
        self.exit_if(empty, Status::Error);
        if hi.hi.checked_sub(lo.lo).is_none() || hi.lo.checked_sub(lo.hi).is_none() {
            self.emit(Op::Exit(Status::Bail));
            return lo;
        }
        let last = self.compute(Alu::Sub, hi, lo).known_within((0, i64::MAX));
        let position = self.define(0, last.hi, |reg| Op::Choose(reg, last.at)).known_within((0, last.hi));
        self.compute(Alu::Add, lo, position).known_within((lo.lo, hi.hi.max(lo.lo)))
    }

    /// The checked position of `index` among `len` things numbered from `first`.
    pub fn position(&mut self, index: &Expr, first: i64, len: usize, frame: &mut Frame) -> Val {
        let index = self.scalar(index, frame);
        let index = self.check(index, (first, first + (len as i64 - 1)));
        self.compute(Alu::Sub, index, first.into())
    }

    fn pick<Id: Copy>(
        &mut self,
        pick: &Pick<Id>,
        frame: &mut Frame,
        read: impl Fn(&mut Self, Id) -> Vec<Val>,
    ) -> Vec<Val> {
        let position = self.picked(pick, frame);
        self.case(position, pick.options().len(), |b, at| read(b, pick.options()[at]))
    }

    fn picked<Id>(&mut self, pick: &Pick<Id>, frame: &mut Frame) -> Val {
        match pick {
            Pick::One(_) => 0.into(),
            Pick::Indexed { index, first, options } => self.position(index, *first, options.len(), frame),
        }
    }

    /// Where the value of `expr` is stored, if it is a variable or an element of one.
    fn slice(&mut self, expr: &Expr, frame: &mut Frame) -> Option<Slice> {
        match &expr.kind {
            ExprKind::Var(pick) => {
                let position = self.picked(pick, frame);
                let (options, position) = match position.constant() {
                    Some(at) => (&pick.options()[at as usize..][..1], 0.into()),
                    None => (pick.options(), position),
                };
                let cells = options.iter().flat_map(|&var| self.layout.vars[var].iter().copied()).collect();
                Some(Slice { cells, position, len: expr.ty.cells() })
            }
            ExprKind::Index(array, index) => {
                let whole = self.slice(array, frame)?;
                Some(self.element(whole, index, expr.ty.cells(), frame))
            }
            _ => None,
        }
    }

    /// The element of `whole` at `index`; each has `len` scalars.
    pub fn element(&mut self, whole: Slice, index: &Expr, len: usize, frame: &mut Frame) -> Slice {
        let count = whole.len / len;
        let inner = self.position(index, 0, count, frame);
        let outer = self.compute(Alu::Mul, whole.position, (count as i64).into());
        let position = self.compute(Alu::Add, outer, inner);
        match position.constant() {
            Some(at) => {
                Slice { cells: whole.cells[at as usize * len..][..len].to_vec(), position: 0.into(), len }
            }
            None => Slice { cells: whole.cells, position, len },
        }
    }

    pub fn load_slice(&mut self, slice: &Slice) -> Vec<Val> {
        (0..slice.len).map(|offset| self.load_at(&slice.column(offset), slice.position)).collect()
    }

    fn quantify(&mut self, quantifier: Quantifier, counter: &Counter, body: &Expr, frame: &mut Frame) -> Val {
        let lo = self.scalar(&counter.lo, frame);
        let hi = self.scalar(&counter.hi, frame);
        let neutral = Val::from(i64::from(quantifier == Quantifier::All));
        let mut test = |b: &mut Self, n: Val| {
            frame.set(counter.local, vec![n]);
            b.scalar(body, frame)
        };
        if let Some(rounds) = self.unrolled(lo, hi) {
            return rounds.fold(neutral, |so_far, n| match quantifier {
                Quantifier::Any => self.or_else(so_far, |b| test(b, n.into())),
                Quantifier::All => self.and_then(so_far, |b| test(b, n.into())),
                Quantifier::Count => {
                    let holds = test(self, n.into());
                    self.compute(Alu::Add, so_far, holds)
                }
            });
        }
        let rounds = hi.hi.saturating_sub(lo.lo).saturating_add(1).max(1);
        let result = self.variable(0, if quantifier == Quantifier::Count { rounds } else { 1 }, neutral);
        self.count_up(lo, hi, |b, n, end| {
            let holds = test(b, n);
            if quantifier == Quantifier::Count {
                let sum = b.compute(Alu::Add, b.get(result), holds);
                return b.set(result, sum);
            }
            b.set(result, holds);
            let decided = b.compute(Alu::Ne, holds, neutral);
            b.leave_if(decided, end);
        });
        self.get(result)
    }

    pub fn is_in(&mut self, state: StateId) -> Val {
        let current = self.load(self.layout.state[self.model.states[state].machine]);
        self.is_within(current, self.layout.extent[state])
    }

    fn is_injected(&mut self, fault: FaultId) -> Val {
        match self.layout.injected[fault] {
            Presence::Never => Val::FALSE,
            Presence::Stored(cell) => self.load(cell),
            Presence::Free(position) => {
                self.layout.free_homes[position] = self.layout.free_homes[position].or(self.machine);
                self.define(0, 1, |reg| Op::Decide(reg, position))
            }
        }
    }

    pub fn is_active(&mut self, fault: FaultId) -> Val {
        self.wiring.activators[fault]
            .iter()
            .fold(Val::FALSE, |any, &f| self.or_else(any, |b| b.is_injected(f)))
    }

    pub fn any_active(&mut self, faults: &[FaultId]) -> Val {
        faults.iter().fold(Val::FALSE, |any, &fault| self.or_else(any, |b| b.is_active(fault)))
    }

    /// Whether any search with this layout can find `fault` active.
    pub fn may_be_active(&self, fault: FaultId) -> bool {
        self.wiring.activators[fault].iter().any(|&f| self.layout.injected[f] != Presence::Never)
    }

    /// The rounds of a loop that is to be unrolled.
    pub fn unrolled(&self, lo: Val, hi: Val) -> Option<std::ops::RangeInclusive<i64>> {
        let lo = lo.constant()?;
        let hi = hi.constant()?;
        (hi.saturating_sub(lo) < if self.size < UNROLLING_BUDGET { MAX_UNROLLED } else { 1 })
            .then_some(lo..=hi)
    }
}
