//! The step as a small program over bounded integer cells.
//!
//! A model is compiled once, for given targets and faults, into structured three-address code. Constants
//! are folded, functions and signals inlined, arrays flattened, and checks that intervals prove needless
//! left out. The explicit engine runs this code, and others turn it into diagrams or a circuit, so
//! none of them knows about machines, faults or gates.
//!
//! The code need not handle everything: where a step outgrows its fixed buffers it ends with
//! [`Status::Bail`], and that move is left to the interpreter.

mod builder;
mod calls;
mod codec;
mod expr;
mod layout;
mod leap;
mod machines;
mod messages;
mod moves;
mod observe;
mod outline;
mod output_mismatch;
mod plan;
mod time;
mod values;

use std::sync::Arc;

use faultweave_model::interp::MAX_TRANSITIONS;
use faultweave_model::ir::{ChannelId, EventId, FaultId, IndexVec};
pub use layout::{Layout, Presence, Purpose};
pub use leap::Leap;
pub use outline::{Note, Outline, When};
pub use plan::{compile, outline};

index_vec::define_index_type! {
    /// A bounded integer in memory.
    pub struct CellId = u32;
}
index_vec::define_index_type! {
    /// A temporary. It is visible in the rest of the block that defines it.
    pub struct Reg = u32;
}
index_vec::define_index_type! {
    /// The end of an [`Op::Block`] or [`Op::Loop`].
    pub struct Label = u32;
}
index_vec::define_index_type! {
    /// A function or signal that is too large to inline. It leaves the stored cells alone.
    pub struct ProcId = u32;
}

/// The mark that says a step took some transition. The mark of target `n` is `n + 1`.
pub const TOOK_ANY: usize = 0;

/// How many questions `choose` may ask in one step before the interpreter, which notices loops, takes over.
pub const MAX_CHOICES: usize = 24;

/// How a step ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Settled = 0,
    Impossible = 1,
    Error = 2,
    Bail = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Const(i64),
    Reg(Reg),
}

/// Operations on two 64-bit integers. Comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
    And,
    Or,
    Xor,
    /// The shifts are by 0 to 62 bits, and that to the right rounds down.
    Shl,
    Shr,
}

impl Alu {
    /// The result, wrapping on overflow.
    #[inline(always)]
    pub fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Alu::Add => a.wrapping_add(b),
            Alu::Sub => a.wrapping_sub(b),
            Alu::Mul => a.wrapping_mul(b),
            Alu::Div => a.checked_div(b).unwrap_or(0),
            Alu::Rem => a.checked_rem(b).unwrap_or(0),
            Alu::Min => a.min(b),
            Alu::Max => a.max(b),
            Alu::Eq => (a == b).into(),
            Alu::Ne => (a != b).into(),
            Alu::Lt => (a < b).into(),
            Alu::Le => (a <= b).into(),
            Alu::And => a & b,
            Alu::Or => a | b,
            Alu::Xor => a ^ b,
            Alu::Shl => a.wrapping_shl(b as u32),
            Alu::Shr => a.wrapping_shr(b as u32),
        }
    }
}

/// A cell, or one of several that a register picks. The register is known to be a valid position.
#[derive(Clone, Debug)]
pub enum Place {
    Cell(CellId),
    At(Arc<[CellId]>, Reg),
}

impl Place {
    pub fn cells(&self) -> &[CellId] {
        match self {
            Place::Cell(cell) => std::slice::from_ref(cell),
            Place::At(cells, _) => cells,
        }
    }
}

pub type Block = Vec<Op>;

/// What the machines do with one kind of message from the step's queue.
#[derive(Clone, Debug)]
pub struct Handler {
    pub params: Vec<Reg>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum Op {
    /// Defines a register that [`Op::Set`] may change.
    Let(Reg, Operand),
    Set(Reg, Operand),
    /// Arithmetic that is known not to fail.
    Compute(Reg, Alu, Operand, Operand),
    /// Addition, subtraction or multiplication that ends the step with an error on overflow.
    Checked(Reg, Alu, Operand, Operand),
    /// The second operand if the first is not 0, else the third.
    Select(Reg, Operand, Operand, Operand),
    Load(Reg, Place),
    /// The value is within the cell's bounds.
    Store(Place, Operand),
    /// The environment picks a number from 0 to the operand.
    Choose(Reg, Operand),
    /// Whether that [`Presence::Free`] fault is active; the environment decides at the first time of asking.
    Decide(Reg, usize),
    If(Operand, Block, Block),
    /// Runs the block at that position.
    Switch(Operand, Vec<Block>),
    Block(Label, Block),
    /// Repeats until a [`Op::Break`].
    Loop(Label, Block),
    Break(Label),
    Call(ProcId),
    Exit(Status),
    /// Queues a message for that one of [`Program::handlers`].
    Push(usize, Vec<Operand>),
    /// Whether the queue holds anything.
    Pending(Reg),
    /// Runs handlers until the queue is empty.
    Drain,
    /// Counts a transition against the limit for a step.
    Count,
    /// Counts a loop round or a call, of which too many make the step bail. In a loop it comes first,
    /// and says how many rounds there can be.
    Spend(u64),
    /// Notes that a target is reached, should the step settle.
    Mark(usize),
    /// Only an [`Outline`] has these.
    Note(Note),
}

impl Op {
    /// Visits each operation of `block` and of the blocks inside them. Calls are not followed.
    pub fn walk<'a>(block: &'a [Op], visit: &mut impl FnMut(&'a Op)) {
        for op in block {
            visit(op);
            match op {
                Op::If(_, then, otherwise) => {
                    [then, otherwise].into_iter().for_each(|block| Op::walk(block, visit))
                }
                Op::Switch(_, arms) => arms.iter().for_each(|block| Op::walk(block, visit)),
                Op::Block(_, body) | Op::Loop(_, body) => Op::walk(body, visit),
                _ => {}
            }
        }
    }
}

/// A kind of move: all that differ only in an input's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Input(EventId),
    Deliver(ChannelId),
    Tick,
    Inject(FaultId),
    Clear(FaultId),
}

/// The compiled step. It runs `prologue`, one of `moves`, then `finish`.
#[derive(Clone, Debug)]
pub struct Program {
    pub prologue: Block,
    /// One block for each of [`Layout::kinds`].
    pub moves: Vec<Block>,
    /// Settling, and the observers.
    pub finish: Block,
    pub handlers: Vec<Handler>,
    pub procs: IndexVec<ProcId, Block>,
    /// The least and greatest value of each register.
    pub ranges: IndexVec<Reg, (i64, i64)>,
}

impl Program {
    /// Visits every operation.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        let handlers = self.handlers.iter().map(|handler| &handler.body);
        let blocks = [&self.prologue].into_iter().chain(&self.moves).chain(handlers).chain([&self.finish]);
        blocks.chain(&self.procs).for_each(|block| Op::walk(block, visit));
    }

    /// The cells that alone decide whether the move at `position` is possible, if it may not be and that is plain to see.
    pub fn precondition(&self, position: usize) -> Option<Vec<CellId>> {
        let refuses = |op: &Op| {
            let mut found = false;
            Op::walk(std::slice::from_ref(op), &mut |op| found |= matches!(op, Op::Exit(Status::Impossible)));
            found
        };
        let block = &self.moves[position];
        let mut cells = Vec::new();
        let mut is_plain = true;
        Op::walk(&block[..=block.iter().rposition(refuses)?], &mut |op| match op {
            Op::Load(_, place) => cells.extend(place.cells()),
            Op::Call(_) => is_plain = false,
            _ => {}
        });
        is_plain.then_some(cells)
    }

    /// About how many operations the heaviest kind of step runs.
    pub fn weight(&self) -> u64 {
        let mut procs = IndexVec::new();
        for body in &self.procs {
            let weight = self.weigh(body, &procs);
            procs.push(weight);
        }
        let heaviest = self.moves.iter().map(|block| self.weigh(block, &procs)).max();
        heaviest.unwrap_or(0).saturating_add(self.weigh(&self.finish, &procs))
    }

    fn weigh(&self, block: &[Op], procs: &IndexVec<ProcId, u64>) -> u64 {
        let mean = |blocks: &[&Block]| {
            blocks.iter().fold(0u64, |sum, block| sum.saturating_add(self.weigh(block, procs)))
                / blocks.len().max(1) as u64
        };
        let each = block.iter().map(|op| match op {
            Op::If(_, then, otherwise) => mean(&[then, otherwise]),
            Op::Switch(_, arms) => mean(&Vec::from_iter(arms)),
            Op::Loop(_, body) if let [Op::Spend(rounds), ..] = body[..] => {
                self.weigh(body, procs).saturating_mul(rounds.min(1 << 16).div_ceil(2))
            }
            // Most machines are not woken in most steps.
            Op::Loop(_, body) => self.weigh(body, procs) / 2,
            Op::Block(_, body) => self.weigh(body, procs),
            Op::Call(proc) => procs[*proc],
            Op::Drain => mean(&Vec::from_iter(self.handlers.iter().map(|handler| &handler.body))),
            _ => 1,
        });
        each.fold(0, u64::saturating_add)
    }

    /// Whether any step could end with a run-time error, as far as intervals can tell.
    pub fn may_fail(&self) -> bool {
        let (mut fails, mut loops) = (false, false);
        self.walk(&mut |op| {
            fails |= matches!(op, Op::Exit(Status::Error | Status::Bail) | Op::Checked(..) | Op::Spend(_))
        });
        // Short of thousands of machines, a livelock needs a `when` or a message to keep the step going.
        let settling = self.handlers.iter().map(|handler| &handler.body).chain([&self.finish]);
        settling.for_each(|block| Op::walk(block, &mut |op| loops |= matches!(op, Op::Count)));
        let mut transitions = 0;
        self.walk(&mut |op| transitions += usize::from(matches!(op, Op::Count)));
        fails || loops || transitions > MAX_TRANSITIONS
    }
}
