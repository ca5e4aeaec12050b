//! Runs the step's code on all states at once.
//!
//! Each operation is run under a *path*: the set of states and decisions for which control arrives there.
//! The step's queue needs no symbolic positions: it is the list of all messages pushed so far, each with
//! the path on which it was pushed.

use std::collections::VecDeque;

use faultweave_bdd::{Bdd, Manager, Result};
use faultweave_model::interp::MAX_TRANSITIONS;
use faultweave_model::ir::{FaultId, IndexVec};
use rustc_hash::FxHashMap;

use super::Bits;
use super::number::Number;
use super::order::Order;
use crate::code::{CellId, Kind, Label, Layout, Op, Operand, Place, Program, Reg, Status};

/// How many rounds a settling loop is followed, and how many messages. Paths that need more bail.
const MAX_ROUNDS: usize = 128;
const MAX_MESSAGES: usize = 2048;

/// How many loop rounds and calls are followed in all.
const MAX_SPENT: usize = 200_000;

/// What one kind of move does, in terms of the state before it and of what the environment decides.
pub struct Effect {
    /// The value of each cell afterwards, where the step settles.
    pub cells: IndexVec<CellId, Bits>,
    pub settled: Bdd,
    pub error: Bdd,
    pub bail: Bdd,
    /// Where each mark is set, whether or not the step goes on to settle.
    pub marks: Vec<Bdd>,
    /// Where some machine enters a state.
    pub entered: Bdd,
    /// Each `choose`, in order: where it is asked, and the position picked.
    pub choices: Vec<(Bdd, Bits)>,
    /// For each free fault: where it is looked at, and where it is active.
    pub decisions: Vec<(Bdd, Bdd)>,
}

pub struct Execution<'a> {
    bdd: &'a mut Manager,
    layout: &'a Layout,
    program: &'a Program,
    order: &'a Order,
    effect: Effect,
    registers: FxHashMap<Reg, Number>,
    /// The paths that have left for each label.
    breaks: FxHashMap<Label, Bdd>,
    queue: VecDeque<(Bdd, usize, Vec<Bits>)>,
    /// How often each `choose` has been run.
    asked: FxHashMap<Reg, usize>,
    /// How often each kind of counting operation has been run, which no single path can exceed.
    counted: usize,
    spent: usize,
}

impl<'a> Execution<'a> {
    /// The effect of the move at `position`, where the cells are `cells` and a fault may be injected where `allowed` says.
    pub fn run(
        bdd: &'a mut Manager,
        (layout, program, order): (&'a Layout, &'a Program, &'a Order),
        position: usize,
        cells: IndexVec<CellId, Bits>,
        allowed: impl Fn(&mut Manager, FaultId) -> Result,
        marks: usize,
    ) -> Result<Effect> {
        let mut path = match layout.kinds[position] {
            Kind::Inject(fault) => allowed(bdd, fault)?,
            _ => Bdd::TRUE,
        };
        if let Kind::Input(event) = layout.kinds[position] {
            for &argument in &layout.arguments[event] {
                let beyond = Bits::from(layout.cells[argument].hi).is_less(&cells[argument], bdd)?;
                path = bdd.and(path, !beyond)?;
            }
        }
        let mut decisions = Vec::new();
        for (&fault, &level) in layout.free.iter().zip(&order.decisions) {
            let allowed = allowed(bdd, fault)?;
            let wanted = bdd.var(level)?;
            decisions.push((Bdd::FALSE, bdd.and(allowed, wanted)?));
        }
        let (none, marks) = (Bdd::FALSE, vec![Bdd::FALSE; marks]);
        let effect = Effect {
            cells,
            settled: none,
            error: none,
            bail: none,
            entered: none,
            marks,
            choices: Vec::new(),
            decisions,
        };
        let mut this = Execution {
            bdd,
            layout,
            program,
            order,
            effect,
            registers: Default::default(),
            breaks: Default::default(),
            queue: Default::default(),
            asked: Default::default(),
            counted: 0,
            spent: 0,
        };
        for block in [&program.prologue, &program.moves[position], &program.finish] {
            path = this.block(block, path)?;
        }
        Ok(Effect { settled: path, ..this.effect })
    }

    /// Runs `block` on `path`, and gives the path that reaches its end.
    fn block(&mut self, block: &[Op], mut path: Bdd) -> Result {
        for op in block {
            if path == Bdd::FALSE {
                break;
            }
            // Even on constants, an operation here takes as long as several on diagrams.
            (0..4).try_for_each(|_| self.bdd.spend())?;
            path = self.op(op, path)?;
        }
        Ok(path)
    }

    fn number(&self, operand: Operand) -> Number {
        match operand {
            Operand::Const(value) => Number::Known(value.into()),
            Operand::Reg(reg) => self.registers[&reg].clone(),
        }
    }

    fn read(&mut self, operand: Operand) -> Result<Bits> {
        let bits = self.number(operand).bits(self.bdd)?;
        Ok(if let Operand::Reg(reg) = operand { bits.within(self.program.ranges[reg]) } else { bits })
    }

    fn define(&mut self, reg: Reg, value: Bits) {
        self.registers.insert(reg, Number::Known(value.within(self.program.ranges[reg])));
    }

    fn op(&mut self, op: &Op, path: Bdd) -> Result {
        match op {
            &Op::Let(to, value) => {
                let value = self.read(value)?;
                self.define(to, value);
            }
            &Op::Set(to, value) => {
                let value = self.read(value)?.or_else(path, &self.read(Operand::Reg(to))?, self.bdd)?;
                self.define(to, value);
            }
            &Op::Compute(to, op, a, b) => {
                match Number::compute(op, self.number(a), self.number(b), self.bdd)? {
                    Number::Known(value) => self.define(to, value),
                    deferred => drop(self.registers.insert(to, deferred)),
                }
            }
            &Op::Checked(to, op, a, b) => {
                let value = self.read(a)?.compute(op, &self.read(b)?, self.bdd)?;
                let overflows = value.overflows(self.bdd)?;
                self.define(to, value);
                return self.arms([(overflows, &vec![Op::Exit(Status::Error)])], path);
            }
            &Op::Select(to, condition, a, b) => {
                let condition = self.read(condition)?.is_nonzero(self.bdd)?;
                let value = self.read(a)?.or_else(condition, &self.read(b)?, self.bdd)?;
                self.define(to, value);
            }
            Op::Load(to, place) => {
                let mut value = self.effect.cells[place.cells()[0]].clone();
                for (cell, picked) in self.picks(place)?.into_iter().skip(1) {
                    value = self.effect.cells[cell].or_else(picked, &value, self.bdd)?;
                }
                self.define(*to, value);
            }
            Op::Store(place, value) => {
                if matches!(place, Place::Cell(cell) if self.layout.state.raw.binary_search(cell).is_ok()) {
                    self.effect.entered = self.bdd.or(self.effect.entered, path)?;
                }
                for (id, picked) in self.picks(place)? {
                    let cell = &self.layout.cells[id];
                    let written = self.bdd.and(path, picked)?;
                    let value = self.read(*value)?.within((cell.lo, cell.hi));
                    self.effect.cells[id] = value.or_else(written, &self.effect.cells[id], self.bdd)?;
                }
            }
            &Op::Choose(to, last) => return self.choose(to, last, path),
            &Op::Decide(to, position) => {
                let (asked, active) = self.effect.decisions[position];
                self.effect.decisions[position].0 = self.bdd.or(asked, path)?;
                self.define(to, Bits::unsigned([active]));
            }
            Op::If(condition, then, otherwise) => {
                let condition = self.read(*condition)?.is_nonzero(self.bdd)?;
                return self.arms([(condition, then), (!condition, otherwise)], path);
            }
            Op::Switch(selector, blocks) => {
                let selector = self.read(*selector)?;
                let arm = |(at, block)| Ok((selector.equals(&Bits::from(at), self.bdd)?, block));
                let arms: Vec<_> = (0..)
                    .zip(blocks)
                    .filter(|(_, block)| !block.is_empty())
                    .map(arm)
                    .collect::<Result<_>>()?;
                return self.arms(arms, path);
            }
            Op::Block(label, body) => {
                let end = self.block(body, path)?;
                return self.join(*label, end);
            }
            Op::Loop(label, body) => return self.repeat(*label, body, path),
            Op::Break(label) => {
                let left = self.join(*label, path)?;
                self.breaks.insert(*label, left);
                return Ok(Bdd::FALSE);
            }
            Op::Call(proc) => return self.block(&self.program.procs[*proc], path),
            Op::Exit(status) => return self.exit(*status, path),
            Op::Push(handler, args) => {
                let args = args.iter().map(|&arg| self.read(arg)).collect::<Result<_>>()?;
                self.queue.push_back((path, *handler, args));
            }
            Op::Pending(to) => {
                let pending =
                    self.queue.iter().try_fold(Bdd::FALSE, |any, entry| self.bdd.or(any, entry.0))?;
                self.define(*to, Bits::unsigned([pending]));
            }
            Op::Drain => return self.drain(path),
            Op::Count | Op::Spend(_) => {
                *(if matches!(op, Op::Count) { &mut self.counted } else { &mut self.spent }) += 1;
                if self.counted > MAX_TRANSITIONS || self.spent > MAX_SPENT {
                    return self.exit(Status::Bail, path);
                }
            }
            Op::Note(_) => {}
            &Op::Mark(mark) => self.effect.marks[mark] = self.bdd.or(self.effect.marks[mark], path)?,
        }
        Ok(path)
    }

    fn exit(&mut self, status: Status, path: Bdd) -> Result {
        match status {
            Status::Error => self.effect.error = self.bdd.or(self.effect.error, path)?,
            Status::Bail => self.effect.bail = self.bdd.or(self.effect.bail, path)?,
            Status::Impossible | Status::Settled => {}
        }
        Ok(Bdd::FALSE)
    }

    /// Each cell of `place`, with where it is the one picked.
    fn picks(&mut self, place: &Place) -> Result<Vec<(CellId, Bdd)>> {
        match place {
            Place::Cell(cell) => Ok(vec![(*cell, Bdd::TRUE)]),
            Place::At(cells, position) => {
                let position = self.read(Operand::Reg(*position))?;
                let picked = |(at, &cell): (i64, _)| Ok((cell, position.equals(&at.into(), self.bdd)?));
                (0..).zip(&**cells).map(picked).collect()
            }
        }
    }

    /// Runs each block where its condition holds. The conditions exclude each other.
    fn arms<'b>(&mut self, arms: impl IntoIterator<Item = (Bdd, &'b Vec<Op>)>, path: Bdd) -> Result {
        let mut onward = path;
        for (condition, block) in arms.into_iter().filter(|(_, block)| !block.is_empty()) {
            let entered = self.bdd.and(path, condition)?;
            let through = self.block(block, entered)?;
            if through != entered {
                onward = self.bdd.ite(condition, through, onward)?;
            }
        }
        Ok(onward)
    }

    fn join(&mut self, label: Label, path: Bdd) -> Result {
        self.breaks.remove(&label).map_or(Ok(path), |left| self.bdd.or(left, path))
    }

    fn repeat(&mut self, label: Label, body: &[Op], mut path: Bdd) -> Result {
        // Only settling can go on for ever. Other loops count their rounds themselves, or are short.
        let settles = !matches!(body.first(), Some(Op::Spend(_)));
        for round in 0.. {
            path = if settles && round == MAX_ROUNDS {
                self.exit(Status::Bail, path)?
            } else {
                self.block(body, path)?
            };
            if path == Bdd::FALSE {
                break;
            }
        }
        self.join(label, Bdd::FALSE)
    }

    fn drain(&mut self, mut path: Bdd) -> Result {
        let mut handled = 0;
        while let Some((pushed, handler, args)) = self.queue.pop_front() {
            let handler = &self.program.handlers[handler];
            let entered = self.bdd.and(path, pushed)?;
            handler.params.iter().zip(args).for_each(|(&param, arg)| self.define(param, arg));
            handled += 1;
            let through = if handled > MAX_MESSAGES {
                self.exit(Status::Bail, entered)?
            } else {
                self.block(&handler.body, entered)?
            };
            if through != entered {
                path = self.bdd.ite(pushed, through, path)?;
            }
        }
        Ok(path)
    }

    fn choose(&mut self, to: Reg, last: Operand, path: Bdd) -> Result {
        let time = self.asked.entry(to).or_default();
        *time += 1;
        let position = match self.order.choices.get(&to).map(|copies| copies.get(*time - 1)) {
            Some(Some(levels)) => {
                Bits::unsigned(levels.iter().map(|&level| self.bdd.var(level)).collect::<Result<Vec<_>>>()?)
            }
            Some(None) => return self.exit(Status::Bail, path),
            None => 0.into(),
        };
        let beyond = self.read(last)?.is_less(&position, self.bdd)?;
        self.effect.choices.push((path, position.clone()));
        self.define(to, position);
        self.bdd.and(path, !beyond)
    }
}
