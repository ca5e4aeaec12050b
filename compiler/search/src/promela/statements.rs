//! The operations of a step as statements of Promela.
//!
//! Registers, scratch cells and the step's queue are words of one array, `r`. Statements go into a `d_step`
//! wherever they fit, which keeps SPIN's stack shallow. Nothing may jump out of one, so there a jump notes
//! where it wants to go, and is made after it.

use std::collections::BTreeSet;

use faultweave_model::interp::MAX_TRANSITIONS;
use faultweave_model::ir::IndexVec;
use rustc_hash::FxHashMap;

use crate::code::{Alu, CellId, Label, Layout, Op, Operand, Place, Program, Purpose, Reg, Status};

/// How many operations go into one `d_step`. SPIN refuses one with more than about 250 branches.
const MAX_FUSED: usize = 150;

/// How many words of messages one step may queue at a time.
const QUEUE_WORDS: usize = 64;

/// Functions are written out at each call, up to this size of the whole.
const MAX_BYTES: usize = 32 << 20;

/// The first words of `r`: where a jump wants to go, the transitions taken, and the ends of the queue.
const WANTED: &str = "r[0]";
const TAKEN: &str = "r[1]";
const HEAD: &str = "r[2]";
const TAIL: &str = "r[3]";
const QUEUE: usize = 4;

pub struct Writer<'a> {
    program: &'a Program,
    /// The variable of each cell.
    pub cells: IndexVec<CellId, String>,
    /// The variable of each target.
    marks: Vec<String>,
    text: String,
    depth: usize,
    /// The word of each register, how many words are in use, and the most that have been.
    words: FxHashMap<Reg, usize>,
    live: usize,
    peak: usize,
    /// The number of each label, and how many numbers have been given out.
    labels: FxHashMap<Label, usize>,
    numbered: usize,
    /// Within a `d_step`: the number of its end, below those of all labels in it, and the places that it jumps out to.
    fused: Option<(usize, BTreeSet<String>)>,
    /// The places that any `d_step` jumps out to.
    exits: indexmap::IndexSet<String>,
    /// The least and greatest value that a word may have.
    range: (i64, i64),
}

impl<'a> Writer<'a> {
    /// A writer for the code whose stored cells and targets have these variables.
    pub fn new(
        layout: &Layout,
        program: &'a Program,
        mut cells: IndexVec<CellId, String>,
        marks: Vec<String>,
    ) -> Self {
        let mut live = QUEUE + if program.handlers.is_empty() { 0 } else { QUEUE_WORDS };
        for (id, _) in layout.cells.iter_enumerated().filter(|(_, cell)| cell.purpose == Purpose::Scratch) {
            (cells[id], live) = (format!("r[{live}]"), live + 1);
        }
        Writer {
            program,
            cells,
            marks,
            text: Default::default(),
            depth: 1,
            words: Default::default(),
            live,
            peak: live,
            labels: Default::default(),
            numbered: Default::default(),
            fused: Default::default(),
            exits: Default::default(),
            range: (0, MAX_TRANSITIONS as i64 + 1),
        }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.depth.min(40)), line.as_ref());
    }

    /// Notes a range that Promela's integers must hold.
    pub fn check_range(&mut self, (lo, hi): (i64, i64)) {
        self.range = (self.range.0.min(lo), self.range.1.max(hi));
    }

    /// The text, and the type and number of the words of `r`.
    pub fn finish(self) -> Result<(String, &'static str, usize), String> {
        match () {
            () if self.range.0 <= i32::MIN.into() || self.range.1 > i32::MAX.into() => {
                Err("the model computes with numbers beyond the 32 bits that Promela has".into())
            }
            () if self.text.len() > MAX_BYTES => {
                Err("with its functions written out, the model is too large".into())
            }
            () => Ok((self.text, super::type_of(self.range), self.peak)),
        }
    }

    /// The move that the variable `move` names, settling, and the observers.
    pub fn step(&mut self, program: &Program) {
        self.sequence(&program.prologue);
        self.switch("move", &program.moves);
        self.sequence(&program.finish);
    }

    /// How many operations `op` comes to, or too many for a `d_step`.
    fn size(&self, op: &Op) -> usize {
        let mut size = 0;
        Op::walk(std::slice::from_ref(op), &mut |op| {
            size += match op {
                Op::Choose(..) | Op::Drain | Op::Call(_) => MAX_FUSED + 1,
                Op::Load(_, place) | Op::Store(place, _) => place.cells().len(),
                Op::Push(_, args) => 1 + args.len(),
                // SPIN also refuses a `d_step` whose branches are nested 64 deep.
                Op::Switch(_, arms) => arms.len().max(3),
                Op::If(..) | Op::Loop(..) => 3,
                _ => 1,
            };
        });
        size
    }

    fn sequence(&mut self, mut block: &[Op]) {
        while !block.is_empty() && self.text.len() <= MAX_BYTES {
            let sizes = block.iter().scan(0, |total, op| {
                *total += self.size(op);
                Some(*total)
            });
            let fitting =
                if self.fused.is_some() { 0 } else { sizes.take_while(|&total| total <= MAX_FUSED).count() };
            let (now, later) = block.split_at(fitting.max(1));
            if fitting > 0 {
                self.fuse(now)
            } else {
                self.op(&now[0])
            }
            block = later;
        }
    }

    fn fuse(&mut self, ops: &[Op]) {
        let end = self.number();
        self.fused = Some((end, BTreeSet::new()));
        // A jump may not land on a `d_step`, and SPIN would see through a `skip`. Nor may one begin with a
        // label, as it would if its operations come to nothing.
        self.line(format!("{WANTED} = 0; d_step {{ {WANTED} = 0;"));
        self.depth += 1;
        self.sequence(ops);
        self.line(format!("L{end}: skip"));
        self.depth -= 1;
        let places = self.fused.take().unwrap_or_default().1;
        let jump = |place: String| {
            let number = self.exits.insert_full(place.clone()).0 + 1;
            format!(":: {WANTED} == {number} -> {WANTED} = 0; goto {place} ")
        };
        let jumps = String::from_iter(places.into_iter().map(jump));
        self.line(if jumps.is_empty() { "};".into() } else { format!("}}; if {jumps}:: else fi;") });
    }

    fn number(&mut self) -> usize {
        self.numbered += 1;
        self.numbered
    }

    /// A jump to a place outside all labelled blocks, or to the end of the one with that `number`.
    fn jump(&mut self, place: String, number: usize) -> String {
        match &mut self.fused {
            Some((end, places)) if number < *end => {
                places.insert(place.clone());
                format!("{WANTED} = {}; goto L{end}", self.exits.insert_full(place).0 + 1)
            }
            _ => format!("goto {place}"),
        }
    }

    fn exit_if(&mut self, condition: String, place: &str) {
        let jump = self.jump(place.into(), 0);
        self.line(format!("if :: {condition} -> {jump} :: else fi;"));
    }

    /// Writes what `write` does after `opening`, with registers of its own.
    fn nested(&mut self, opening: String, write: impl FnOnce(&mut Self)) {
        self.line(opening);
        let live = self.live;
        self.depth += 1;
        write(self);
        (self.depth, self.live) = (self.depth - 1, live);
    }

    fn define(&mut self, reg: Reg) -> String {
        self.check_range(self.program.ranges[reg]);
        self.words.insert(reg, self.live);
        self.live += 1;
        self.peak = self.peak.max(self.live);
        self.value(Operand::Reg(reg))
    }

    fn value(&mut self, operand: Operand) -> String {
        match operand {
            Operand::Reg(reg) => format!("r[{}]", self.words[&reg]),
            Operand::Const(value) => {
                self.check_range((value, value));
                if value < 0 { format!("({value})") } else { value.to_string() }
            }
        }
    }

    fn assign(&mut self, reg: Reg, value: String) {
        let variable = self.define(reg);
        self.line(format!("{variable} = {value};"));
    }

    fn switch(&mut self, position: &str, arms: &[Vec<Op>]) {
        self.line("if");
        for (at, arm) in arms.iter().enumerate() {
            let test = if at + 1 == arms.len() { "else".into() } else { format!("{position} == {at}") };
            self.nested(format!(":: {test};"), |this| this.sequence(arm));
        }
        self.line("fi;");
    }

    /// A statement about the variable of whichever cell `place` is.
    fn at(&mut self, place: &Place, statement: impl Fn(&str) -> String) {
        let line = match place {
            Place::Cell(cell) => format!("{};", statement(&self.cells[*cell])),
            Place::At(cells, reg) => {
                let position = self.value(Operand::Reg(*reg));
                let arm = |(at, &cell): (usize, &CellId)| {
                    format!(":: {position} == {at} -> {} ", statement(&self.cells[cell]))
                };
                format!("if {}:: else fi;", String::from_iter(cells.iter().enumerate().map(arm)))
            }
        };
        self.line(line);
    }

    fn op(&mut self, op: &Op) {
        match op {
            &Op::Let(to, a) => {
                let a = self.value(a);
                self.assign(to, a);
            }
            &Op::Set(to, a) => {
                let [to, a] = [Operand::Reg(to), a].map(|it| self.value(it));
                self.line(format!("{to} = {a};"));
            }
            // What can overflow 64 bits has a range beyond 32, and is refused for that.
            &Op::Compute(to, alu, a, b) | &Op::Checked(to, alu, a, b) => {
                let [a, b] = [a, b].map(|it| self.value(it));
                self.check_range(if let Op::Checked(..) = op { (i64::MIN, i64::MAX) } else { (0, 0) });
                self.assign(to, expression(alu, &a, &b));
            }
            &Op::Select(to, condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|it| self.value(it));
                self.assign(to, format!("({condition} -> {a} : {b})"));
            }
            Op::Load(to, place) => {
                let to = self.define(*to);
                self.at(place, |cell| format!("{to} = {cell}"));
            }
            Op::Store(place, value) => {
                let value = self.value(*value);
                self.at(place, |cell| format!("{cell} = {value}"));
            }
            &Op::Choose(to, last) => {
                let last = self.value(last);
                let to = self.define(to);
                self.line(format!("{to} = 0; do :: {to} < {last} -> {to}++ :: break od; skip;"));
            }
            Op::Decide(..) => unreachable!("the export keeps every fault in the stored state"),
            Op::If(condition, then, otherwise) => {
                let condition = self.value(*condition);
                self.nested(format!("if :: {condition} != 0;"), |this| this.sequence(then));
                self.nested(":: else;".into(), |this| this.sequence(otherwise));
                self.line("fi;");
            }
            Op::Switch(position, arms) => {
                let position = self.value(*position);
                self.switch(&position, arms);
            }
            Op::Block(label, body) | Op::Loop(label, body) => {
                let (number, repeats) = (self.number(), matches!(op, Op::Loop(..)));
                self.labels.insert(*label, number);
                self.nested(if repeats { "skip; do :: true;" } else { "skip;" }.into(), |this| {
                    this.sequence(body)
                });
                self.line(format!("{}L{number}: skip;", if repeats { "od; " } else { "" }));
            }
            Op::Break(label) => {
                let jump = self.jump(format!("L{}", self.labels[label]), self.labels[label]);
                self.line(jump + ";");
            }
            Op::Call(proc) => self.nested("skip;".into(), |this| this.sequence(&this.program.procs[*proc])),
            Op::Exit(status) => {
                let place = match status {
                    Status::Settled => "settled",
                    Status::Impossible => "end_run",
                    Status::Error => "error",
                    Status::Bail => "beyond",
                };
                let jump = self.jump(place.into(), 0);
                self.line(jump + ";");
            }
            Op::Push(handler, args) => {
                self.exit_if(
                    format!(
                        "({TAIL} - {HEAD} + {QUEUE_WORDS}) % {QUEUE_WORDS} + {} >= {QUEUE_WORDS}",
                        1 + args.len()
                    ),
                    "beyond",
                );
                for word in [Operand::Const(*handler as i64)].into_iter().chain(args.iter().copied()) {
                    let word = self.value(word);
                    self.line(format!(
                        "r[{QUEUE} + {TAIL}] = {word}; {TAIL} = ({TAIL} + 1) % {QUEUE_WORDS};"
                    ));
                }
            }
            &Op::Pending(to) => self.assign(to, format!("({HEAD} != {TAIL})")),
            Op::Drain => self.drain(),
            Op::Count => {
                self.line(format!("{TAKEN}++;"));
                self.exit_if(format!("{TAKEN} > {MAX_TRANSITIONS}"), "error");
            }
            Op::Mark(mark @ 1..) => self.line(format!("{} = 1;", self.marks[mark - 1])),
            Op::Mark(_) | Op::Spend(_) | Op::Note(_) => {}
        }
    }

    fn drain(&mut self) {
        let (front, pop) = (format!("r[{QUEUE} + {HEAD}]"), format!("{HEAD} = ({HEAD} + 1) % {QUEUE_WORDS}"));
        self.line(format!("skip; do :: {HEAD} == {TAIL} -> break"));
        for (at, handler) in self.program.handlers.iter().enumerate() {
            self.nested(format!(":: {HEAD} != {TAIL} && {front} == {at} -> {pop};"), |this| {
                let take = |&param: &Reg| format!("{} = {front}; {pop}; ", this.define(param));
                let takes = super::unmerged(handler.params.iter().map(take), "if :: skip fi; ");
                this.line(takes + "skip;");
                this.sequence(&handler.body);
            });
        }
        self.line("od; skip;");
    }
}

fn expression(alu: Alu, a: &str, b: &str) -> String {
    let sign = match alu {
        Alu::Min => return format!("({a} < {b} -> {a} : {b})"),
        Alu::Max => return format!("({a} > {b} -> {a} : {b})"),
        Alu::Div => return format!("({b} != 0 -> {a} / {b} : 0)"),
        Alu::Rem => return format!("({b} != 0 -> {a} % {b} : 0)"),
        Alu::Add => "+",
        Alu::Sub => "-",
        Alu::Mul => "*",
        Alu::Eq => "==",
        Alu::Ne => "!=",
        Alu::Lt => "<",
        Alu::Le => "<=",
        Alu::And => "&",
        Alu::Or => "|",
        Alu::Xor => "^",
        Alu::Shl => "<<",
        // C leaves a shift by more bits than a number has undefined.
        Alu::Shr => return format!("({a} >> ({b} < 31 -> {b} : 31))"),
    };
    format!("({a} {sign} {b})")
}
