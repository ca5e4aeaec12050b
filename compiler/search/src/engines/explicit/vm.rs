//! Runs flat instructions one at a time.

use super::flat::{Area, Flat, Instr};
use crate::code::{Alu, Status};

pub fn run(flat: &Flat, code: &[Instr], memory: &mut [i64], r: &mut [i64]) -> Status {
    let address =
        |area: Area, position: i64| area.start as usize + (position as usize).min(area.len as usize - 1);
    let mut next = 0;
    loop {
        let instr = &code[next];
        next += 1;
        match *instr {
            Instr::Copy(to, a) => r[to as usize] = r[a as usize],
            Instr::Alu(op, to, a, b) => r[to as usize] = op.apply(r[a as usize], r[b as usize]),
            Instr::Checked(op, to, a, b) => {
                let (a, b) = (r[a as usize], r[b as usize]);
                let result = match op {
                    Alu::Add => a.checked_add(b),
                    Alu::Sub => a.checked_sub(b),
                    _ => a.checked_mul(b),
                };
                let Some(result) = result else { return Status::Error };
                r[to as usize] = result;
            }
            Instr::Xor(to, a, b) => r[to as usize] = r[a as usize] ^ r[b as usize],
            Instr::Shl(to, a, by) => r[to as usize] = r[a as usize].wrapping_shl(r[by as usize] as u32),
            Instr::Shr(to, a, by) => {
                r[to as usize] = (r[a as usize] as u64).wrapping_shr(r[by as usize] as u32) as i64
            }
            Instr::Select(to, condition, a, b) => {
                r[to as usize] = r[if r[condition as usize] != 0 { a } else { b } as usize]
            }
            Instr::Load(to, area, position) => r[to as usize] = memory[address(area, r[position as usize])],
            Instr::Store(area, position, value) => {
                memory[address(area, r[position as usize])] = r[value as usize]
            }
            Instr::Label => {}
            // Each jump lands on a label, and skips it.
            Instr::Jump(to) => next = to as usize + 1,
            Instr::JumpIfZero(a, to) if r[a as usize] == 0 => next = to as usize + 1,
            Instr::JumpUnlessZero(a, to) if r[a as usize] != 0 => next = to as usize + 1,
            Instr::JumpIfZero(..) | Instr::JumpUnlessZero(..) => {}
            Instr::Table(a, ref targets) => {
                next = targets[(r[a as usize] as usize).min(targets.len() - 1)] as usize + 1
            }
            Instr::Call(proc) => match run(flat, &flat.procs[proc as usize], memory, r) {
                Status::Settled => {}
                status => return status,
            },
            Instr::Return(status) => return status,
        }
    }
}
