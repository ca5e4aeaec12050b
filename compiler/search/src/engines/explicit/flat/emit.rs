//! Writing flat instructions, with constants folded.

use rustc_hash::FxHashMap;

use super::{Address, Area, Instr, R};
use crate::code::{Alu, Status};

#[derive(Default)]
pub(super) struct Emitter {
    code: Vec<Instr>,
    /// The position of each label.
    labels: Vec<Address>,
    pub constants: Vec<Option<i64>>,
    interned: FxHashMap<i64, R>,
    pub memory: Vec<i64>,
}

impl Emitter {
    pub fn register(&mut self) -> R {
        self.constants.push(None);
        self.constants.len() as R - 1
    }

    pub fn constant(&mut self, value: i64) -> R {
        *self.interned.entry(value).or_insert_with(|| {
            self.constants.push(Some(value));
            self.constants.len() as R - 1
        })
    }

    pub fn value(&self, reg: R) -> Option<i64> {
        self.constants[reg as usize]
    }

    /// A new register that holds `initial`.
    pub fn variable(&mut self, initial: i64) -> R {
        let initial = self.constant(initial);
        self.define(|to| Instr::Copy(to, initial))
    }

    pub fn allocate(&mut self, contents: impl IntoIterator<Item = i64>) -> Area {
        let start = self.memory.len();
        self.memory.extend(contents);
        Area { start: start as u32, len: (self.memory.len() - start) as u32 }
    }

    pub fn reserve(&mut self, words: usize) -> usize {
        self.allocate(std::iter::repeat_n(0, words)).start as usize
    }

    pub fn push(&mut self, instr: Instr) {
        self.code.push(instr);
    }

    pub fn define(&mut self, instr: impl FnOnce(R) -> Instr) -> R {
        let to = self.register();
        self.push(instr(to));
        to
    }

    pub fn alu(&mut self, op: Alu, a: R, b: R) -> R {
        match (op, self.value(a), self.value(b)) {
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b)),
            (Alu::Add | Alu::Sub | Alu::Or, _, Some(0))
            | (Alu::Mul, _, Some(1))
            | (Alu::And, _, Some(-1)) => a,
            _ => self.define(|to| Instr::Alu(op, to, a, b)),
        }
    }

    /// An operation whose second operand is a constant.
    pub fn with(&mut self, op: Alu, a: R, b: i64) -> R {
        let b = self.constant(b);
        self.alu(op, a, b)
    }

    /// `reg = reg op b`.
    pub fn update(&mut self, op: Alu, reg: R, b: i64) {
        let b = self.constant(b);
        self.push(Instr::Alu(op, reg, reg, b));
    }

    pub fn shl(&mut self, a: R, by: R) -> R {
        match (self.value(a), self.value(by)) {
            (Some(a), Some(by)) => self.constant(a << by),
            (Some(0), _) | (_, Some(0)) => a,
            _ => self.define(|to| Instr::Shl(to, a, by)),
        }
    }

    pub fn shr(&mut self, a: R, by: R) -> R {
        if self.value(by) == Some(0) { a } else { self.define(|to| Instr::Shr(to, a, by)) }
    }

    pub fn invert(&mut self, a: R) -> R {
        let ones = self.constant(-1);
        match self.value(a) {
            Some(a) => self.constant(!a),
            None => self.define(|to| Instr::Xor(to, a, ones)),
        }
    }

    pub fn load_at(&mut self, area: Area, position: R) -> R {
        self.define(|to| Instr::Load(to, area, position))
    }

    pub fn load(&mut self, address: usize) -> R {
        let zero = self.constant(0);
        self.load_at(Area { start: address as u32, len: 1 }, zero)
    }

    pub fn store(&mut self, address: usize, value: R) {
        let zero = self.constant(0);
        self.push(Instr::Store(Area { start: address as u32, len: 1 }, zero, value));
    }

    pub fn store_constant(&mut self, address: usize, value: i64) {
        let value = self.constant(value);
        self.store(address, value);
    }

    /// `memory[address] = memory[address] op b`, giving the result.
    pub fn update_memory(&mut self, op: Alu, address: usize, b: R) -> R {
        let old = self.load(address);
        let new = self.alu(op, old, b);
        self.store(address, new);
        new
    }

    pub fn label(&mut self) -> Address {
        self.labels.push(0);
        self.labels.len() as Address - 1
    }

    pub fn place(&mut self, label: Address) {
        self.labels[label as usize] = self.code.len() as Address;
        self.push(Instr::Label);
    }

    /// Returns `status` if `reg` is greater than `limit`.
    pub fn return_above(&mut self, reg: R, limit: usize, status: Status) {
        let fine = self.label();
        let within = self.with(Alu::Le, reg, limit as i64);
        self.push(Instr::JumpUnlessZero(within, fine));
        self.push(Instr::Return(status));
        self.place(fine);
    }

    /// The instructions written since the last call, with labels turned into positions.
    pub fn take(&mut self) -> Vec<Instr> {
        let mut code = std::mem::take(&mut self.code);
        for instr in &mut code {
            let targets = match instr {
                Instr::Jump(to) | Instr::JumpIfZero(_, to) | Instr::JumpUnlessZero(_, to) => {
                    std::slice::from_mut(to)
                }
                Instr::Table(_, targets) => targets,
                _ => continue,
            };
            targets.iter_mut().for_each(|target| *target = self.labels[*target as usize]);
        }
        code
    }
}
