//! Runs the step's code on wires.
//!
//! Each branch works on its own copy of the values, and the copies are joined by the branch's condition alone.
//! A value therefore depends on nothing but what decides it, so two versions of a step share all gates that
//! their difference does not reach. For the same reason a step that stops goes on as if it had not: its
//! values mean nothing from there, and only the first stop counts.

mod settle;

use faultweave_model::interp::MAX_TRANSITIONS;
use faultweave_model::ir::IndexVec;

pub use self::settle::Settling;
use super::flow::{Flow, Sent};
use super::gates::{Bus, Wire};
use super::sat::Solver;
use super::words::{Word, Words};
use super::{Choice, Options};
use crate::Limits;
use crate::code::{CellId, Label, Note, Op, Operand, Outline, Place, Reg, Status};

/// The work beyond which a step is too large to be a circuit.
const MAX_WORK: u64 = 12_000_000;
const POLL_EVERY: u64 = 100_000;
/// The work for one question to the solver.
const QUESTION_WORK: u64 = 100_000;

#[derive(Clone, Copy)]
enum Register {
    Value(Word),
    /// A position in [`Flow::variables`].
    Variable(usize),
}

/// Where a step ends in each way but settling.
#[derive(Clone, Copy)]
pub struct Stops {
    pub impossible: Wire,
    pub error: Wire,
    /// The circuit cannot follow it.
    pub bail: Wire,
    /// It delivers from an empty channel, and does nothing.
    pub vain: Wire,
}

impl Stops {
    pub fn map(self, change: impl Fn(Wire) -> Wire) -> Stops {
        let [impossible, error, bail, vain] = [self.impossible, self.error, self.bail, self.vain].map(change);
        Stops { impossible, error, bail, vain }
    }
}

pub struct Execution<'a> {
    pub words: Words,
    outline: &'a Outline,
    limits: &'a Limits,
    registers: IndexVec<Reg, Register>,
    /// The flows that have left for a label, and wait there.
    breaks: Vec<(Label, Flow)>,
    pub stops: Stops,
    stopped: Wire,
    pub marks: Vec<Wire>,
    pub choices: Vec<Choice>,
    /// What the next `choose` offers.
    options: Option<(String, Options)>,
    settling: Settling,
    /// The `when` transitions in whose branches it is, and how many more may come round again.
    nesting: Vec<usize>,
    repeats: usize,
    generation: usize,
    solver: Option<Solver>,
    work: u64,
    /// The work at which the limits are next looked at, and whether one has been reached.
    next_poll: u64,
    is_cancelled: bool,
}

impl<'a> Execution<'a> {
    pub fn new(
        words: Words,
        (outline, settling): (&'a Outline, Settling),
        marks: usize,
        limits: &'a Limits,
    ) -> Self {
        let never = Wire::FALSE;
        Execution {
            words,
            outline,
            limits,
            registers: index_vec::index_vec![Register::Variable(0); outline.program.ranges.len()],
            breaks: Vec::new(),
            stops: Stops { impossible: never, error: never, bail: never, vain: never },
            stopped: never,
            marks: vec![never; marks],
            choices: Vec::new(),
            options: None,
            settling,
            nesting: Vec::new(),
            repeats: 0,
            generation: 0,
            solver: None,
            work: 0,
            next_poll: 0,
            is_cancelled: false,
        }
    }

    pub fn work(&self) -> u64 {
        self.work + self.words.gates.work + self.solver.as_ref().map_or(0, Solver::work)
    }

    /// Whether it has outgrown its limit, after which what it gives is thrown away.
    pub fn is_too_large(&self) -> bool {
        self.work() > MAX_WORK || self.is_cancelled
    }

    /// The flow at the beginning of a step from `cells`.
    pub fn begin(&self, cells: Vec<Word>) -> Flow {
        let stale = vec![true; self.outline.whens.len()];
        Flow {
            path: Wire::TRUE,
            cells,
            variables: Default::default(),
            queue: Default::default(),
            outputs: Default::default(),
            stale,
            is_paused: Wire::FALSE,
            transitions: 0,
        }
    }

    /// A whole step, whose move is the one among `kinds` that is true.
    pub fn step(&mut self, flow: Flow, kinds: &[Wire]) -> Option<Flow> {
        let program = &self.outline.program;
        let flow = self.sequence(&program.prologue, flow)?;
        let (mut moved, before, mut cells) = (None, self.stopped, flow.cells.clone());
        for (&kind, block) in kinds.iter().zip(&program.moves) {
            // Only one move is made, so how it stops does not depend on the others.
            let others = std::mem::replace(&mut self.stopped, before);
            let start = self.fork(&flow, kind);
            let mut end = start.and_then(|start| self.block(block, start));
            // For the same reason a cell needs a gate only for each move that changes it.
            let own = end.iter_mut().flat_map(|end| std::mem::take(&mut end.cells));
            for ((cell, new), old) in cells.iter_mut().zip(own).zip(&flow.cells) {
                *cell = if new == *old { *cell } else { self.words.select(kind, new, *cell) };
            }
            moved = Flow::join(&mut self.words, kind, end, moved);
            self.stopped = self.words.gates.or(self.stopped, others);
        }
        let settled = self.settle(Flow { path: Wire::TRUE, cells, ..moved? })?;
        self.block(&program.finish, settled)
    }

    /// The value of `result` after `block`, which is run for nothing else.
    pub fn value(&mut self, block: &[Op], result: Operand, flow: &Flow) -> Option<Word> {
        let before = (self.stops, self.stopped);
        let end = self.sequence(block, flow.clone());
        (self.stops, self.stopped) = before;
        Some(self.read(result, &end?))
    }

    /// Runs `block`, and forgets the variables that it has defined.
    pub fn block(&mut self, block: &[Op], flow: Flow) -> Option<Flow> {
        let visible = flow.variables.len();
        let mut end = self.sequence(block, flow)?;
        end.variables.truncate(visible);
        Some(end)
    }

    fn sequence(&mut self, block: &[Op], flow: Flow) -> Option<Flow> {
        self.work += 2 * block.len() as u64;
        if self.work() > self.next_poll {
            self.next_poll = self.work() + POLL_EVERY;
            self.is_cancelled |= self.limits.check().is_err();
        }
        block.iter().try_fold(flow, |flow, op| self.op(op, flow))
    }

    /// A copy of `flow` for where `condition` is true, unless it never is.
    fn fork(&mut self, flow: &Flow, condition: Wire) -> Option<Flow> {
        let path = self.words.gates.and(flow.path, condition);
        self.work += 4 + flow.size();
        (path != Wire::FALSE && !self.is_too_large()).then(|| Flow { path, ..flow.clone() })
    }

    /// Runs `then` where `condition` is true, and `otherwise` elsewhere.
    fn branch(
        &mut self,
        flow: Flow,
        condition: Wire,
        then: impl FnOnce(&mut Self, Flow) -> Option<Flow>,
        otherwise: impl FnOnce(&mut Self, Flow) -> Option<Flow>,
    ) -> Option<Flow> {
        let (path, waiting) = (flow.path, self.breaks.len());
        let rest = self.words.gates.and(path, !condition);
        if rest == Wire::FALSE {
            return then(self, flow);
        }
        let first = self.fork(&flow, condition).and_then(|flow| then(self, flow));
        let second = otherwise(self, Flow { path: rest, ..flow });
        let joined = Flow::join(&mut self.words, condition, first, second)?;
        Some(if self.breaks.len() == waiting { Flow { path, ..joined } } else { joined })
    }

    fn when(
        &mut self,
        flow: Flow,
        condition: Wire,
        then: impl FnOnce(&mut Self, Flow) -> Option<Flow>,
    ) -> Option<Flow> {
        self.branch(flow, condition, then, |_, flow| Some(flow))
    }

    /// Runs `body`, and joins what comes out of it with all that leaves it for `label`.
    fn until(
        &mut self,
        label: Label,
        flow: Flow,
        body: impl FnOnce(&mut Self, Flow) -> Option<Flow>,
    ) -> Option<Flow> {
        let path = flow.path;
        let visible = flow.variables.len();
        let waiting = self.breaks.len();
        let mut joined = body(self, flow);
        let left = Vec::from_iter(self.breaks.extract_if(waiting.., |(to, _)| *to == label));
        for (_, flow) in left.into_iter().rev() {
            joined = Flow::join(&mut self.words, flow.path, Some(flow), joined);
        }
        let mut joined = joined?;
        joined.variables.truncate(visible);
        Some(if self.breaks.len() == waiting { Flow { path, ..joined } } else { joined })
    }

    fn read(&mut self, operand: Operand, flow: &Flow) -> Word {
        match operand {
            Operand::Const(n) => self.words.constant(n),
            Operand::Reg(reg) => match self.registers[reg] {
                Register::Value(word) => word,
                Register::Variable(at) => flow.variables[at],
            },
        }
    }

    fn test(&mut self, operand: Operand, flow: &Flow) -> Wire {
        let word = self.read(operand, flow);
        self.words.is_nonzero(word)
    }

    fn buses(&mut self, operands: &[Operand], flow: &Flow) -> Vec<Bus> {
        let words = Vec::from_iter(operands.iter().map(|&operand| self.read(operand, flow)));
        words.into_iter().map(|word| self.words.bus(word).clone()).collect()
    }

    fn define(&mut self, reg: Reg, word: Word) {
        self.registers[reg] = Register::Value(self.words.within(word, self.outline.program.ranges[reg]));
    }

    fn op(&mut self, op: &Op, mut flow: Flow) -> Option<Flow> {
        let Outline { layout, program, readers, .. } = self.outline;
        match op {
            &Op::Let(to, value) => {
                self.registers[to] = Register::Variable(flow.variables.len());
                flow.variables.push(self.read(value, &flow));
            }
            &Op::Set(to, value) => {
                let (Register::Variable(at), value) = (self.registers[to], self.read(value, &flow)) else {
                    unreachable!("only what `Let` defines is set")
                };
                flow.variables[at] = self.words.within(value, program.ranges[to]);
            }
            &(Op::Compute(to, alu, a, b) | Op::Checked(to, alu, a, b)) => {
                let a = self.read(a, &flow);
                let b = self.read(b, &flow);
                let value = self.words.compute(alu, a, b);
                self.define(to, value);
                if let Op::Checked(..) = op {
                    let overflows = self.words.overflows(alu, a, b);
                    return self.when(flow, overflows, |this, flow| this.stop(Status::Error, flow));
                }
            }
            &Op::Select(to, condition, a, b) => {
                let condition = self.test(condition, &flow);
                let a = self.read(a, &flow);
                let b = self.read(b, &flow);
                let value = self.words.select(condition, a, b);
                self.define(to, value);
            }
            Op::Load(to, place) => {
                let mut picks = self.picks(place, &flow).into_iter();
                let first = flow.cells[picks.next().map_or(place.cells()[0], |it| it.0).index()];
                let value = picks.fold(first, |value, (cell, picked)| {
                    self.words.select(picked, flow.cells[cell.index()], value)
                });
                self.define(*to, value);
            }
            Op::Store(place, value) => {
                let value = self.read(*value, &flow);
                for (cell, picked) in self.picks(place, &flow) {
                    let value = self.words.within(value, (layout.cells[cell].lo, layout.cells[cell].hi));
                    flow.cells[cell.index()] = self.words.select(picked, value, flow.cells[cell.index()]);
                    readers.get(&cell).into_iter().flatten().for_each(|&when| flow.stale[when] = true);
                }
            }
            &Op::Choose(to, last) => self.choose(to, last, &flow),
            Op::If(condition, then, otherwise) => {
                let condition = self.test(*condition, &flow);
                let then = |this: &mut Self, flow| this.block(then, flow);
                let otherwise = |this: &mut Self, flow| this.block(otherwise, flow);
                return self.branch(flow, condition, then, otherwise);
            }
            Op::Switch(selector, arms) => return self.switch(*selector, arms, flow),
            Op::Block(label, body) => return self.until(*label, flow, |this, flow| this.block(body, flow)),
            Op::Loop(label, body) => return self.until(*label, flow, |this, flow| this.repeat(body, flow)),
            Op::Break(label) => {
                self.breaks.push((*label, flow));
                return None;
            }
            Op::Call(proc) => return self.block(&program.procs[*proc], flow),
            Op::Exit(status) => return self.stop(*status, flow),
            Op::Push(handler, args) => {
                let sent = self.sent(*handler, args, &flow);
                flow.queue.push(sent);
            }
            Op::Note(note) => self.note(note, &mut flow),
            Op::Count => {
                flow.transitions += 1;
                if flow.transitions > MAX_TRANSITIONS {
                    return self.stop(Status::Bail, flow);
                }
            }
            Op::Spend(_) => {}
            &Op::Mark(mark) => self.marks[mark] = self.words.gates.or(self.marks[mark], flow.path),
            Op::Decide(..) | Op::Pending(_) | Op::Drain => {
                unreachable!("an outline has no free faults, and leaves settling to the circuit")
            }
        }
        Some(flow)
    }

    fn stop(&mut self, status: Status, flow: Flow) -> Option<Flow> {
        let gates = &mut self.words.gates;
        let first = gates.and(flow.path, !self.stopped);
        self.stopped = gates.or(self.stopped, flow.path);
        let stop = match status {
            Status::Impossible => &mut self.stops.impossible,
            Status::Error => &mut self.stops.error,
            Status::Bail | Status::Settled => &mut self.stops.bail,
        };
        *stop = gates.or(*stop, first);
        None
    }

    fn sent(&mut self, tag: usize, args: &[Operand], flow: &Flow) -> Sent {
        let args = args.iter().map(|&arg| self.read(arg, flow)).collect();
        Sent { guard: Wire::TRUE, tag, args, generation: self.generation }
    }

    fn note(&mut self, note: &Note, flow: &mut Flow) {
        match note {
            Note::Output(event, args) => {
                let sent = self.sent(event.index(), args, flow);
                flow.outputs.push(sent);
            }
            Note::Vain => self.stops.vain = self.words.gates.or(self.stops.vain, flow.path),
            Note::From(kind, first) => {
                self.options = Some((kind.clone(), Options::From(self.buses(&[*first], flow).remove(0))));
            }
            Note::Among(kind, all) => {
                let all = all.iter().map(|option| self.buses(option, flow)).collect();
                self.options = Some((kind.clone(), Options::Among(all)));
            }
        }
    }

    /// Each cell of `place` that may be picked, with where it is.
    fn picks(&mut self, place: &Place, flow: &Flow) -> Vec<(CellId, Wire)> {
        let Place::At(cells, position) = place else { return vec![(place.cells()[0], Wire::TRUE)] };
        let position = self.read(Operand::Reg(*position), flow);
        self.work += 4 * cells.len() as u64;
        let picks = (0..).zip(&**cells).map(|(at, &cell)| (cell, self.words.is(position, at)));
        picks.filter(|&(_, picked)| picked != Wire::FALSE).collect()
    }

    fn switch(&mut self, selector: Operand, arms: &[Vec<Op>], flow: Flow) -> Option<Flow> {
        let selector = self.read(selector, &flow);
        let waiting = self.breaks.len();
        let (mut ends, mut elsewhere) = (Vec::new(), Wire::TRUE);
        for (at, arm) in (0..).zip(arms).filter(|(_, arm)| !arm.is_empty()) {
            let picked = self.words.is(selector, at);
            elsewhere = self.words.gates.and(elsewhere, !picked);
            ends.push((picked, self.fork(&flow, picked).and_then(|flow| self.block(arm, flow))));
        }
        let rest = self.fork(&flow, elsewhere);
        let joined = ends
            .into_iter()
            .fold(rest, |rest, (picked, end)| Flow::join(&mut self.words, picked, end, rest))?;
        Some(if self.breaks.len() == waiting { Flow { path: flow.path, ..joined } } else { joined })
    }

    fn choose(&mut self, to: Reg, last: Operand, flow: &Flow) {
        let last = self.read(last, flow);
        let (kind, options) = self.options.take().expect("a note says what a `choose` offers");
        let (last, bounds) = (self.words.bus(last).clone(), (0, last.hi.max(0)));
        let gates = &mut self.words.gates;
        let inputs = gates.inputs(super::width(bounds).max(1));
        // Every setting of the inputs picks something, so a random one is never in vain.
        let beyond = gates.less(&last, &Bus::unsigned(inputs.iter().copied()));
        let position = gates.select(beyond, &0.into(), &Bus::unsigned(inputs.iter().copied()));
        let word = self.words.word(position.clone(), bounds);
        self.define(to, word);
        self.choices.push(Choice { guard: flow.path, kind, options, last, inputs, position });
    }

    fn repeat(&mut self, body: &[Op], mut flow: Flow) -> Option<Flow> {
        let most = if let [Op::Spend(rounds), ..] = body { *rounds } else { u64::MAX };
        for round in 0..most {
            let is_doubtful = most == u64::MAX || round >= 8 && round.is_power_of_two();
            if self.is_too_large() || is_doubtful && !self.can_be(flow.path) {
                break;
            }
            flow = self.block(body, flow)?;
        }
        None
    }

    /// Whether `wire` can be true in any state at all. It is taken to be if that is not soon known.
    fn can_be(&mut self, wire: Wire) -> bool {
        if let Wire::FALSE | Wire::TRUE = wire {
            return wire == Wire::TRUE;
        }
        let solver = self.solver.get_or_insert_with(|| Solver::new(self.limits));
        let literal = solver.literal(&self.words.gates, wire);
        solver.solve(&[literal], QUESTION_WORK) != Some(false)
    }
}
