//! Emitting code: blocks, branches and cells.

use std::sync::Arc;

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{EventId, IndexVec, MachineId, Model, NodeId, TimerId, TransitionId};
use faultweave_model::wiring::Wiring;
use rustc_hash::FxHashMap;

use super::calls::Calls;
use super::messages::SentLog;
use super::outline::Form;
use super::output_mismatch::Transcript;
use super::values::Val;
use super::*;

/// How much a compilation may emit and evaluate. A model beyond it is searched on the interpreter.
const MAX_SIZE: usize = 3_000_000;

/// How many operations are done whether or not they are needed, to save a branch.
const MAX_SPECULATION: usize = 24;

pub(super) struct Builder<'a> {
    pub model: &'a Model,
    pub wiring: &'a Wiring<'a>,
    pub layout: Layout,
    pub form: Form,
    /// The block being written.
    pub ops: Block,
    pub ranges: IndexVec<Reg, (i64, i64)>,
    pub size: usize,
    labels: usize,
    pub calls: Calls,
    /// The machine whose code is being written.
    pub machine: Option<MachineId>,
    /// The register with a bit for each group of machines whose `when` guards must be looked at again.
    pub dirty: Option<Reg>,
    /// The bits of `dirty` that a write to each cell sets.
    pub wakes: FxHashMap<CellId, i64>,
    /// The handler of each message that is offered from the step's queue.
    pub handlers: FxHashMap<EventId, usize>,
    /// What `sent` needs to know of each event that it names.
    pub sent: FxHashMap<EventId, SentLog>,
    /// The sequences of outputs that targets compare.
    pub transcripts: Vec<Transcript>,
    /// The flag of each transition that an observer asks about.
    pub took: FxHashMap<TransitionId, Reg>,
    /// The marks that taking each transition sets.
    pub marks: FxHashMap<TransitionId, Vec<usize>>,
    pub ticked: Option<Reg>,
    /// The flag of each sequence that is observed, which says that its last stage has come.
    pub completed: FxHashMap<NodeId, Reg>,
    /// In a tick, whether each timer of the machine is still due.
    pub due: FxHashMap<TimerId, Reg>,
    /// Each observer's value in this step, and in the step before.
    pub now: FxHashMap<NodeId, Val>,
    pub before: FxHashMap<NodeId, Val>,
}

impl<'a> Builder<'a> {
    pub fn new(interp: &'a Interpreter<'a>, layout: Layout) -> Self {
        Builder {
            model: interp.model,
            wiring: &interp.wiring,
            layout,
            form: Form::Program,
            ops: Block::new(),
            ranges: IndexVec::new(),
            size: 0,
            labels: 0,
            calls: Calls::default(),
            machine: None,
            dirty: None,
            wakes: FxHashMap::default(),
            handlers: FxHashMap::default(),
            sent: FxHashMap::default(),
            transcripts: Vec::new(),
            took: FxHashMap::default(),
            marks: FxHashMap::default(),
            ticked: None,
            completed: FxHashMap::default(),
            due: FxHashMap::default(),
            now: FxHashMap::default(),
            before: FxHashMap::default(),
        }
    }

    /// Whether the code has outgrown its limit, after which it is thrown away.
    pub fn is_too_large(&self) -> bool {
        self.size > MAX_SIZE
    }

    pub fn emit(&mut self, op: Op) {
        self.size += 1;
        if !self.is_too_large() {
            self.ops.push(op);
        }
    }

    /// Emits an operation that defines a register with values from `lo` to `hi`.
    pub fn define(&mut self, lo: i64, hi: i64, op: impl FnOnce(Reg) -> Op) -> Val {
        let reg = self.ranges.push((lo, hi));
        self.emit(op(reg));
        Val { at: Operand::Reg(reg), lo, hi }
    }

    /// A register that [`Builder::set`] may change, within `lo..=hi`.
    pub fn variable(&mut self, lo: i64, hi: i64, initial: Val) -> Reg {
        let reg = self.ranges.push((lo, hi));
        self.emit(Op::Let(reg, initial.at));
        reg
    }

    pub fn flag(&mut self) -> Reg {
        self.variable(0, 1, Val::FALSE)
    }

    /// The value of a variable, to be used before it is next set.
    pub fn get(&self, reg: Reg) -> Val {
        let (lo, hi) = self.ranges[reg];
        Val { at: Operand::Reg(reg), lo, hi }
    }

    pub fn set(&mut self, reg: Reg, value: Val) {
        self.emit(Op::Set(reg, value.at));
    }

    /// Collects what `write` emits, instead of emitting it.
    pub fn capture<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.ops);
        let result = write(self);
        (std::mem::replace(&mut self.ops, outer), result)
    }

    pub fn when(&mut self, condition: Val, then: impl FnOnce(&mut Self)) {
        self.branch(condition, then, |_| {});
    }

    pub fn branch(
        &mut self,
        condition: Val,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match condition.constant() {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let then = self.capture(then).0;
                let otherwise = self.capture(otherwise).0;
                if !then.is_empty() || !otherwise.is_empty() {
                    self.emit(Op::If(condition.at, then, otherwise));
                }
            }
        }
    }

    /// Runs the arm for `selector`, which is known to be less than `arms`.
    pub fn switch(&mut self, selector: Val, arms: usize, mut arm: impl FnMut(&mut Self, usize)) {
        if let Some(only) = selector.constant() {
            return arm(self, only as usize);
        }
        let possible = |at: usize| (selector.lo..=selector.hi).contains(&(at as i64));
        let blocks: Vec<_> = (0..arms)
            .map(|at| if possible(at) { self.capture(|b| arm(b, at)).0 } else { Vec::new() })
            .collect();
        if blocks.iter().any(|block| !block.is_empty()) {
            self.emit(Op::Switch(selector.at, blocks));
        }
    }

    /// The value of the arm for `selector`, which is known to be less than `arms`. Only that arm may
    /// have an effect; short ones that have none are all computed, and the result is selected.
    pub fn case(
        &mut self,
        selector: Val,
        arms: usize,
        mut arm: impl FnMut(&mut Self, usize) -> Vec<Val>,
    ) -> Vec<Val> {
        if let Some(only) = selector.constant() {
            return arm(self, only as usize);
        }
        let first = selector.lo as usize;
        let mut computed: Vec<_> =
            (first..arms.min(selector.hi as usize + 1)).map(|at| self.capture(|b| arm(b, at))).collect();
        let total: usize = computed.iter().map(|(block, _)| block.len()).sum();
        if total <= MAX_SPECULATION && computed.iter().all(|(block, _)| is_harmless(block)) {
            computed.iter_mut().for_each(|(block, _)| self.ops.append(block));
            let (_, mut result) = computed.remove(0);
            for (at, (_, values)) in (selector.lo + 1..).zip(computed) {
                let hit = self.equal(selector, at.into());
                result = values
                    .into_iter()
                    .zip(result)
                    .map(|(value, other)| self.select(hit, value, other))
                    .collect();
            }
            return result;
        }
        let results: Vec<Reg> = (0..computed[0].1.len())
            .map(|cell| {
                let options = computed.iter().map(|(_, values)| values[cell]);
                let (lo, hi) = options
                    .fold((i64::MAX, i64::MIN), |(lo, hi), value| (lo.min(value.lo), hi.max(value.hi)));
                self.variable(lo, hi, lo.into())
            })
            .collect();
        let mut blocks = vec![Block::new(); first];
        for (mut block, values) in computed {
            let changed = results
                .iter()
                .zip(values)
                .filter(|&(&reg, value)| value.constant() != Some(self.ranges[reg].0));
            block.extend(changed.map(|(&reg, value)| Op::Set(reg, value.at)));
            blocks.push(block);
        }
        self.emit(Op::Switch(selector.at, blocks));
        results.into_iter().map(|reg| self.get(reg)).collect()
    }

    /// `a && b`, where `b` has its effects only if `a` holds.
    pub fn and_then(&mut self, a: Val, b: impl FnOnce(&mut Self) -> Val) -> Val {
        self.unless(a, Val::FALSE, b)
    }

    /// `a || b`, where `b` has its effects only if `a` does not hold.
    pub fn or_else(&mut self, a: Val, b: impl FnOnce(&mut Self) -> Val) -> Val {
        self.unless(a, Val::TRUE, b)
    }

    fn unless(&mut self, a: Val, deciding: Val, b: impl FnOnce(&mut Self) -> Val) -> Val {
        let mut b = Some(b);
        let arm = |builder: &mut Self, at: usize| match b.take_if(|_| at as i64 != deciding.lo) {
            Some(b) => vec![b(builder)],
            None => vec![deciding],
        };
        self.case(a, 2, arm)[0]
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        Label::new(self.labels)
    }

    /// A block that `body` can leave early by its label.
    pub fn scope(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = self.label();
        let (block, ()) = self.capture(|b| body(b, label));
        if !block.is_empty() {
            self.emit(Op::Block(label, block));
        }
    }

    /// A loop that `body` leaves by its label.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = self.label();
        let (block, ()) = self.capture(|b| body(b, label));
        self.emit(Op::Loop(label, block));
    }

    /// Runs `body` for each number from `lo` to `hi`, in a loop that it may leave by the label.
    pub fn count_up(&mut self, lo: Val, hi: Val, body: impl FnOnce(&mut Self, Val, Label)) {
        let any = self.compute(Alu::Le, lo, hi);
        self.when(any, |b| {
            let counter = b.variable(lo.lo, hi.hi, lo);
            b.repeat(|b, end| {
                let n = b.get(counter);
                b.emit(Op::Spend(n.hi.abs_diff(n.lo).saturating_add(1)));
                body(b, n, end);
                let last = b.equal(n, hi);
                b.leave_if(last, end);
                let next = b.define(n.lo, n.hi, |reg| Op::Compute(reg, Alu::Add, n.at, Operand::Const(1)));
                b.set(counter, next);
            });
        });
    }

    pub fn leave_if(&mut self, condition: Val, label: Label) {
        self.when(condition, |b| b.emit(Op::Break(label)));
    }

    pub fn exit_if(&mut self, condition: Val, status: Status) {
        self.when(condition, |b| b.emit(Op::Exit(status)));
    }

    pub fn exit_unless(&mut self, condition: Val, status: Status) {
        self.branch(condition, |_| {}, |b| b.emit(Op::Exit(status)));
    }

    pub fn load(&mut self, cell: CellId) -> Val {
        self.load_at(&[cell], 0.into())
    }

    pub fn store(&mut self, cell: CellId, value: Val) {
        self.store_at(&[cell], 0.into(), value);
    }

    /// Reads the cell at `position`, which is known to be a valid one.
    pub fn load_at(&mut self, cells: &[CellId], position: Val) -> Val {
        let (place, lo, hi) = self.place(cells, position);
        if lo == hi { lo.into() } else { self.define(lo, hi, |reg| Op::Load(reg, place)) }
    }

    /// Writes a value that is known to fit the cell at `position`.
    pub fn store_at(&mut self, cells: &[CellId], position: Val, value: Val) {
        let (place, lo, hi) = self.place(cells, position);
        if lo == hi {
            return;
        }
        let wakes = place.cells().iter().fold(0, |mask, cell| mask | self.wakes.get(cell).unwrap_or(&0));
        self.emit(Op::Store(place, value.at));
        self.wake(wakes);
    }

    pub fn wake(&mut self, groups: i64) {
        if let Some(dirty) = self.dirty.filter(|_| groups != 0) {
            let woken = self.compute(Alu::Or, self.get(dirty), groups.into());
            self.set(dirty, woken);
        }
    }

    fn place(&mut self, cells: &[CellId], position: Val) -> (Place, i64, i64) {
        let place = match position.at {
            Operand::Const(at) => Place::Cell(cells[at as usize]),
            Operand::Reg(reg) => Place::At(Arc::from(cells), reg),
        };
        self.size += place.cells().len() / 16;
        let (mut lo, mut hi) = (i64::MAX, i64::MIN);
        for &id in place.cells() {
            let cell = &mut self.layout.cells[id];
            (lo, hi) = (lo.min(cell.lo), hi.max(cell.hi));
            cell.home = cell.home.or(self.machine);
        }
        (place, lo, hi)
    }
}

/// Whether running `block` when it is not needed can do no harm.
pub(super) fn is_harmless(block: &[Op]) -> bool {
    block.iter().all(|op| matches!(op, Op::Compute(..) | Op::Select(..) | Op::Load(..)))
}
