//! The step as flat instructions on registers and one array of words.
//!
//! Cells, queues and choices are all spelt out here, so the bytecode machine and the native compiler
//! have only a handful of instructions to agree on.

mod cells;
mod emit;
mod lower;

use super::Packing;
use crate::code::{Alu, CellId, Layout, Program, Status};

/// A register. Constants have registers too.
pub type R = u32;

/// A place in a list of instructions: a label's number while lowering, its position afterwards.
pub type Address = u32;

/// Words of memory of which a register picks one.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Debug)]
pub enum Instr {
    Copy(R, R),
    Alu(Alu, R, R, R),
    /// Returns [`Status::Error`] on overflow.
    Checked(Alu, R, R, R),
    Xor(R, R, R),
    Shl(R, R, R),
    Shr(R, R, R),
    Select(R, R, R, R),
    Load(R, Area, R),
    Store(Area, R, R),
    /// The target of jumps; it does nothing.
    Label,
    Jump(Address),
    JumpIfZero(R, Address),
    JumpUnlessZero(R, Address),
    /// Jumps to the address at that position, or to the last if there is none.
    Table(R, Box<[Address]>),
    /// Calls a procedure, and returns its status unless that is [`Status::Settled`].
    Call(u32),
    Return(Status),
}

/// Where the driver and the step exchange things in memory.
#[derive(Clone, Debug, Default)]
pub struct Ports {
    /// The key before the step.
    pub source: usize,
    /// The key after it.
    pub result: usize,
    pub marks: usize,
    /// The position of the move among [`Layout::kinds`].
    pub kind: usize,
    /// How many questions the step has asked.
    pub asked: usize,
    /// The answer to each question. The driver keeps those that it has not set at 0.
    pub answers: usize,
    /// The greatest answer that each question has, or -1 for the yes or no of a free fault.
    pub greatest: usize,
    /// The free faults that may not be active.
    pub banned: usize,
    /// The free faults that are banned or were decided.
    pub decided: usize,
    /// Those that were decided to be active.
    pub active: usize,
    /// The address of each cell that is not stored.
    pub cells: rustc_hash::FxHashMap<CellId, usize>,
}

pub struct Flat {
    pub main: Vec<Instr>,
    pub procs: Vec<Vec<Instr>>,
    /// The value of each register that is a constant.
    pub constants: Vec<Option<i64>>,
    /// Memory as it must be before the first step.
    pub memory: Vec<i64>,
    pub ports: Ports,
}

impl Flat {
    pub fn new(layout: &Layout, program: &Program, packing: &Packing, marks: usize) -> Flat {
        lower::Lowering::new(layout, program, packing, marks).finish()
    }

    pub fn size(&self) -> usize {
        self.main.len() + self.procs.iter().map(Vec::len).sum::<usize>()
    }
}
