//! From structured operations to flat instructions.

use faultweave_model::interp::MAX_TRANSITIONS;
use faultweave_model::ir::IndexVec;
use rustc_hash::FxHashMap;

use super::emit::Emitter;
use super::{Address, Area, Flat, Instr, Ports, R};
use crate::code::{Alu, Label, Layout, MAX_CHOICES, Op, Operand, ProcId, Program, Reg, Status};
use crate::engines::explicit::Packing;

/// A key of up to this many words is kept in registers during a step.
const MAX_WORDS_IN_REGISTERS: usize = 4;

/// How many words of messages one step may queue without emptying the queue, before it bails.
const QUEUE_WORDS: usize = 4096;

/// How many operations the loop rounds and calls of a step may come to before it bails.
const MAX_SPENT: usize = 20_000_000;

/// After how many transitions a step begins to look out for a loop of `when` transitions.
const PATIENCE: i64 = 32;

/// A switch with up to this many arms that do something compares instead of jumping through a table.
const MAX_COMPARED: usize = 4;

pub(super) struct Lowering<'a> {
    pub layout: &'a Layout,
    pub packing: &'a Packing,
    program: &'a Program,
    pub out: Emitter,
    pub ports: Ports,
    pub registers: IndexVec<Reg, R>,
    /// The registers of the key, unless it is worked on in memory.
    pub words: Option<Vec<R>>,
    labels: FxHashMap<Label, Address>,
    mark_words: usize,
    queue: Area,
    /// The next word of the queue to read, and to write.
    head: R,
    tail: R,
    /// How many transitions were taken.
    taken: R,
    /// The number of transitions at which the next checkpoint is noted, if the step has `when` transitions.
    next_checkpoint: Option<R>,
    /// The addresses of the count of choices, and of the work of loop rounds and calls.
    chosen: usize,
    spent: usize,
    /// The size of each procedure, and of the loop whose round is about to be counted.
    proc_sizes: IndexVec<ProcId, usize>,
    round_size: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(layout: &'a Layout, program: &'a Program, packing: &'a Packing, marks: usize) -> Self {
        let mut out = Emitter::default();
        let (mark_words, questions) = (marks.div_ceil(64), MAX_CHOICES + layout.free.len() + 1);
        let unstored = layout.cells.iter_enumerated().filter(|(_, cell)| !cell.is_stored());
        let ports = Ports {
            source: out.reserve(packing.words),
            result: out.reserve(packing.words),
            marks: out.reserve(mark_words),
            kind: out.reserve(1),
            asked: out.reserve(1),
            banned: out.reserve(1),
            decided: out.reserve(1),
            active: out.reserve(1),
            cells: unstored.map(|(id, cell)| (id, out.allocate([cell.lo]).start as usize)).collect(),
            answers: out.reserve(questions),
            greatest: out.reserve(questions),
        };
        let longest = program.handlers.iter().map(|handler| handler.params.len() + 1).max();
        Lowering {
            layout,
            packing,
            program,
            ports,
            registers: program.ranges.iter().map(|_| out.register()).collect(),
            words: None,
            labels: FxHashMap::default(),
            mark_words,
            chosen: out.reserve(1),
            spent: out.reserve(1),
            queue: out.allocate(std::iter::repeat_n(0, longest.map_or(0, |longest| QUEUE_WORDS + longest))),
            head: out.register(),
            tail: out.register(),
            taken: out.register(),
            next_checkpoint: None,
            proc_sizes: program.procs.iter().map(|body| size(body)).collect(),
            round_size: 0,
            out,
        }
    }

    pub fn finish(mut self) -> Flat {
        let program = self.program;
        self.begin_step();
        self.block(&program.prologue);
        let kind = self.out.load(self.ports.kind);
        self.switch(
            kind,
            program.moves.len(),
            |at| !program.moves[at].is_empty(),
            |this, at| this.block(&program.moves[at]),
        );
        self.block(&program.finish);
        for (at, word) in self.words.take().into_iter().flatten().enumerate() {
            self.out.store(self.ports.result + at, word);
        }
        self.out.push(Instr::Return(Status::Settled));
        let main = self.out.take();
        let procs = program.procs.iter().map(|body| {
            self.block(body);
            self.out.push(Instr::Return(Status::Settled));
            self.out.take()
        });
        let procs = procs.collect();
        Flat { main, procs, constants: self.out.constants, memory: self.out.memory, ports: self.ports }
    }

    fn begin_step(&mut self) {
        let words: Vec<_> = (0..self.packing.words).map(|at| self.out.load(self.ports.source + at)).collect();
        if words.len() <= MAX_WORDS_IN_REGISTERS && self.program.procs.is_empty() {
            self.words = Some(words);
        } else {
            words.into_iter().enumerate().for_each(|(at, word)| self.out.store(self.ports.result + at, word));
        }
        let (mut chooses, mut spends, mut settles) = (false, false, false);
        self.program.walk(&mut |op| {
            chooses |= matches!(op, Op::Choose(..));
            spends |= matches!(op, Op::Spend(_));
            settles |= matches!(op, Op::Pending(_));
        });
        let counts = [Some(self.ports.asked), chooses.then_some(self.chosen), spends.then_some(self.spent)];
        for address in
            counts.into_iter().flatten().chain(self.ports.marks..self.ports.marks + self.mark_words)
        {
            self.out.store_constant(address, 0);
        }
        if !self.layout.free.is_empty() {
            let banned = self.out.load(self.ports.banned);
            self.out.store(self.ports.decided, banned);
            self.out.store_constant(self.ports.active, 0);
        }
        [self.head, self.tail, self.taken] = [0; 3].map(|zero| self.out.variable(zero));
        self.next_checkpoint = settles.then(|| self.out.variable(0));
    }

    fn operand(&mut self, operand: Operand) -> R {
        match operand {
            Operand::Const(value) => self.out.constant(value),
            Operand::Reg(reg) => self.registers[reg],
        }
    }

    fn block(&mut self, block: &[Op]) {
        block.iter().for_each(|op| self.op(op));
    }

    fn op(&mut self, op: &Op) {
        match op {
            Op::Let(to, value) | Op::Set(to, value) => {
                let value = self.operand(*value);
                self.out.push(Instr::Copy(self.registers[*to], value));
            }
            &Op::Compute(to, op, a, b) => self.compute(to, op, a, b),
            &Op::Checked(to, op, a, b) => {
                let [a, b] = [a, b].map(|operand| self.operand(operand));
                self.out.push(Instr::Checked(op, self.registers[to], a, b));
            }
            &Op::Select(to, condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|operand| self.operand(operand));
                self.out.push(Instr::Select(self.registers[to], condition, a, b));
            }
            Op::Load(to, place) => {
                let value = self.load(place);
                // A field that fills a word is that word's register, which a later store changes.
                match self.words.as_ref().is_some_and(|words| words.contains(&value)) {
                    true => self.out.push(Instr::Copy(self.registers[*to], value)),
                    false => self.registers[*to] = value,
                }
            }
            Op::Store(place, value) => {
                let value = self.operand(*value);
                self.store(place, value);
            }
            &Op::Choose(to, last) => {
                self.count_in_memory(self.chosen, 1, MAX_CHOICES);
                let last = self.operand(last);
                self.registers[to] = self.ask(last);
            }
            &Op::Decide(to, fault) => self.registers[to] = self.decide(fault),
            Op::If(condition, then, otherwise) => self.branch(*condition, then, otherwise),
            Op::Switch(selector, arms) => match &arms[..] {
                [otherwise, then] => self.branch(*selector, then, otherwise),
                _ => {
                    let selector = self.operand(*selector);
                    self.switch(
                        selector,
                        arms.len(),
                        |at| !arms[at].is_empty(),
                        |this, at| this.block(&arms[at]),
                    );
                }
            },
            Op::Block(label, body) | Op::Loop(label, body) => {
                let start = self.out.label();
                let end = self.out.label();
                self.labels.insert(*label, end);
                let repeats = matches!(op, Op::Loop(..));
                if repeats {
                    self.round_size = if let [Op::Spend(_), ..] = body[..] { size(body) } else { 0 };
                    self.out.place(start);
                }
                self.block(body);
                if repeats {
                    self.out.push(Instr::Jump(start));
                }
                self.out.place(end);
            }
            Op::Break(label) => self.out.push(Instr::Jump(self.labels[label])),
            Op::Call(proc) => {
                self.count_in_memory(self.spent, self.proc_sizes[*proc], MAX_SPENT);
                self.out.push(Instr::Call(proc.raw()));
            }
            Op::Exit(status) => self.out.push(Instr::Return(*status)),
            Op::Push(handler, args) => {
                self.out.return_above(self.tail, QUEUE_WORDS, Status::Bail);
                for &word in [Operand::Const(*handler as i64)].iter().chain(args) {
                    let word = self.operand(word);
                    self.out.push(Instr::Store(self.queue, self.tail, word));
                    self.out.update(Alu::Add, self.tail, 1);
                }
            }
            // A step that has gone on for long starts over after each `when`, and so comes by the checkpoint.
            Op::Pending(to) => {
                let patience = self.out.constant(PATIENCE);
                self.registers[*to] = self.out.alu(Alu::Lt, patience, self.taken);
                if !self.program.handlers.is_empty() {
                    let queued = self.out.alu(Alu::Ne, self.head, self.tail);
                    self.registers[*to] = self.out.alu(Alu::Or, self.registers[*to], queued);
                }
            }
            Op::Drain => {
                self.drain();
                self.next_checkpoint.into_iter().for_each(|next| self.pass_checkpoint(next));
            }
            Op::Count => {
                self.out.update(Alu::Add, self.taken, 1);
                self.out.return_above(self.taken, MAX_TRANSITIONS, Status::Error);
            }
            Op::Spend(_) => match std::mem::take(&mut self.round_size) {
                0 => {}
                size => self.count_in_memory(self.spent, size, MAX_SPENT),
            },
            Op::Note(_) => {}
            Op::Mark(mark) => {
                let bit = self.out.constant(1 << (mark % 64));
                self.out.update_memory(Alu::Or, self.ports.marks + mark / 64, bit);
            }
        }
    }

    fn compute(&mut self, to: Reg, op: Alu, a: Operand, b: Operand) {
        let small = matches!(a, Operand::Reg(a) if self.program.ranges[a].0 >= 0 && self.program.ranges[a].1 < 1 << 24);
        let dividend = self.operand(a);
        let divisor = self.operand(b);
        match (op, b) {
            // For a dividend below 2^24, multiplying by the rounded-up reciprocal is exact.
            (Alu::Div | Alu::Rem, Operand::Const(by @ 1..0x10000)) if small => {
                let shift = 24 + i64::from(i64::BITS - by.leading_zeros());
                let scaled = self.out.with(Alu::Mul, dividend, (1 << shift) / by + 1);
                let shift = self.out.constant(shift);
                let quotient = self.out.shr(scaled, shift);
                self.registers[to] = quotient;
                if op == Alu::Rem {
                    let whole = self.out.with(Alu::Mul, quotient, by);
                    self.out.push(Instr::Alu(Alu::Sub, self.registers[to], dividend, whole));
                }
            }
            _ => self.out.push(Instr::Alu(op, self.registers[to], dividend, divisor)),
        }
    }

    fn count_in_memory(&mut self, address: usize, more: usize, limit: usize) {
        let more = self.out.constant(more as i64);
        let count = self.out.update_memory(Alu::Add, address, more);
        self.out.return_above(count, limit, Status::Bail);
    }

    /// Ends the step with an error if it is back at its checkpoint, from where it would go round for ever.
    ///
    /// The queue is empty here, and a transition has been taken since the last time. So if the key is the same and
    /// the environment has not been asked anything, the same must follow again. Checkpoints lie ever further apart,
    /// as in Brent's method.
    fn pass_checkpoint(&mut self, next: R) {
        let note = self.out.label();
        let done = self.out.label();
        let is_early = self.out.with(Alu::Le, self.taken, PATIENCE);
        self.out.push(Instr::JumpUnlessZero(is_early, done));
        let is_due = self.out.alu(Alu::Le, next, self.taken);
        self.out.push(Instr::JumpUnlessZero(is_due, note));

        let words = self.packing.words;
        let checkpoint = self.out.reserve(self.packing.words + 1);
        let read = |this: &mut Self, at: usize| match &this.words {
            _ if at == words => this.out.load(this.ports.asked),
            Some(registers) => registers[at],
            None => this.out.load(this.ports.result + at),
        };
        for at in 0..=words {
            let now = read(self, at);
            let then = self.out.load(checkpoint + at);
            let differs = self.out.alu(Alu::Ne, now, then);
            self.out.push(Instr::JumpUnlessZero(differs, done));
        }
        self.out.push(Instr::Return(Status::Error));

        self.out.place(note);
        for at in 0..=words {
            let now = read(self, at);
            self.out.store(checkpoint + at, now);
        }
        self.out.push(Instr::Alu(Alu::Add, next, self.taken, self.taken));
        self.out.place(done);
    }

    /// Takes the driver's next answer, and tells it the greatest that there is.
    fn ask(&mut self, greatest: R) -> R {
        let len = (self.ports.greatest - self.ports.answers) as u32;
        let asked = self.out.load(self.ports.asked);
        let more = self.out.with(Alu::Add, asked, 1);
        self.out.store(self.ports.asked, more);
        self.out.push(Instr::Store(Area { start: self.ports.greatest as u32, len }, asked, greatest));
        self.out.load_at(Area { start: self.ports.answers as u32, len }, asked)
    }

    fn decide(&mut self, fault: usize) -> R {
        let [position, bit, yes_or_no] = [fault as i64, 1 << fault, -1].map(|value| self.out.constant(value));
        let known = self.out.label();
        let decided = self.out.load(self.ports.decided);
        let own = self.out.alu(Alu::And, decided, bit);
        self.out.push(Instr::JumpUnlessZero(own, known));
        self.out.update_memory(Alu::Or, self.ports.decided, bit);
        let answer = self.ask(yes_or_no);
        let answer = self.out.shl(answer, position);
        self.out.update_memory(Alu::Or, self.ports.active, answer);
        self.out.place(known);
        let active = self.out.load(self.ports.active);
        let shifted = self.out.shr(active, position);
        self.out.with(Alu::And, shifted, 1)
    }

    fn branch(&mut self, condition: Operand, then: &[Op], otherwise: &[Op]) {
        let condition = self.operand(condition);
        match (then, otherwise) {
            ([Op::Break(label)], []) => self.out.push(Instr::JumpUnlessZero(condition, self.labels[label])),
            ([], [Op::Break(label)]) => self.out.push(Instr::JumpIfZero(condition, self.labels[label])),
            _ => {
                let other = self.out.label();
                let end = self.out.label();
                self.out.push(Instr::JumpIfZero(condition, other));
                self.block(then);
                if !otherwise.is_empty() {
                    self.out.push(Instr::Jump(end));
                }
                self.out.place(other);
                if !otherwise.is_empty() {
                    self.block(otherwise);
                    self.out.place(end);
                }
            }
        }
    }

    fn switch(
        &mut self,
        selector: R,
        arms: usize,
        used: impl Fn(usize) -> bool,
        mut arm: impl FnMut(&mut Self, usize),
    ) {
        let end = self.out.label();
        let used: Vec<_> = (0..arms).filter(|&at| used(at)).map(|at| (at, self.out.label())).collect();
        if used.len() <= MAX_COMPARED {
            for &(at, label) in &used {
                let hit = self.out.with(Alu::Eq, selector, at as i64);
                self.out.push(Instr::JumpUnlessZero(hit, label));
            }
            self.out.push(Instr::Jump(end));
        } else {
            let mut targets = vec![end; arms + 1];
            used.iter().for_each(|&(at, label)| targets[at] = label);
            self.out.push(Instr::Table(selector, targets.into()));
        }
        for (at, label) in used {
            self.out.place(label);
            arm(self, at);
            self.out.push(Instr::Jump(end));
        }
        self.out.place(end);
    }

    fn drain(&mut self) {
        let handlers = &self.program.handlers;
        if handlers.is_empty() {
            return;
        }
        let next = self.out.label();
        let empty = self.out.label();
        self.out.place(next);
        let pending = self.out.alu(Alu::Ne, self.head, self.tail);
        self.out.push(Instr::JumpIfZero(pending, empty));
        let handler = self.pop();
        self.switch(
            handler,
            handlers.len(),
            |_| true,
            |this, at| {
                handlers[at].params.iter().for_each(|&param| this.registers[param] = this.pop());
                this.block(&handlers[at].body);
            },
        );
        self.out.push(Instr::Jump(next));
        self.out.place(empty);
        let zero = self.out.constant(0);
        [self.head, self.tail].into_iter().for_each(|end| self.out.push(Instr::Copy(end, zero)));
    }

    fn pop(&mut self) -> R {
        let word = self.out.load_at(self.queue, self.head);
        self.out.update(Alu::Add, self.head, 1);
        word
    }
}

/// How many operations `block` has, in all its branches.
fn size(block: &[Op]) -> usize {
    let mut size = 0;
    Op::walk(block, &mut |_| size += 1);
    size
}
