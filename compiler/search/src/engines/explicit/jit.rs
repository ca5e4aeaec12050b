//! Compiles flat instructions to machine code with Cranelift.
//!
//! The generated code touches nothing but the memory that it is given: each computed position is
//! limited to its [`Area`], and every area lies within [`Flat::memory`].
#![allow(unsafe_code)]

use std::sync::Mutex;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, JumpTableData, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use rustc_hash::FxHashMap;

use super::flat::{Address, Area, Flat, Instr, R};
use crate::code::{Alu, Status};

/// Compile time grows faster than the code does, so larger steps stay bytecode.
const MAX_INSTRUCTIONS: usize = 400_000;

type Entry = unsafe extern "C" fn(*mut i64) -> u64;

pub struct Native {
    entry: Entry,
    words: usize,
    /// Owns the code.
    module: Mutex<Option<JITModule>>,
}

impl Native {
    /// The compiled step, unless it is too large or this machine does not allow generated code.
    pub fn compile(flat: &Flat) -> Option<Native> {
        if flat.size() > MAX_INSTRUCTIONS || !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return None;
        }
        let flags = [("opt_level", "speed"), ("enable_verifier", "false")];
        let mut module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        let mut signature = module.make_signature();
        signature.params.push(AbiParam::new(I64));
        signature.returns.push(AbiParam::new(I64));
        let ids = (0..=flat.procs.len()).map(|_| module.declare_anonymous_function(&signature).ok());
        let ids: Vec<FuncId> = ids.collect::<Option<_>>()?;

        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        for (code, &id) in flat.procs.iter().chain([&flat.main]).zip(&ids) {
            context.func.signature = signature.clone();
            Translator::translate(
                flat,
                code,
                FunctionBuilder::new(&mut context.func, &mut scratch),
                &mut module,
                &ids,
            );
            module.define_function(id, &mut context).ok()?;
            module.clear_context(&mut context);
        }
        module.finalize_definitions().ok()?;
        let code = module.get_finalized_function(ids[flat.procs.len()]);
        // SAFETY: the function was declared with the platform's C convention, one word in and one out.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(code) };
        Some(Native { entry, words: flat.memory.len(), module: Mutex::new(Some(module)) })
    }

    #[inline(always)]
    pub fn run(&self, memory: &mut [i64]) -> Status {
        assert!(memory.len() >= self.words);
        // SAFETY: the code lives as long as `self`, and stays within the first `words` of `memory`.
        match unsafe { (self.entry)(memory.as_mut_ptr()) } {
            0 => Status::Settled,
            1 => Status::Impossible,
            2 => Status::Error,
            _ => Status::Bail,
        }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().ok().and_then(Option::take) {
            // SAFETY: `entry` is the only pointer into the code, and nothing can call it any more.
            unsafe { module.free_memory() };
        }
    }
}

struct Translator<'a> {
    flat: &'a Flat,
    b: FunctionBuilder<'a>,
    memory: Value,
    variables: FxHashMap<R, Variable>,
    blocks: FxHashMap<Address, Block>,
    /// Whether the current block has ended.
    ended: bool,
}

impl<'a> Translator<'a> {
    fn translate(
        flat: &'a Flat,
        code: &[Instr],
        mut b: FunctionBuilder<'a>,
        module: &mut JITModule,
        procs: &[FuncId],
    ) {
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        let memory = b.block_params(entry)[0];
        let mut this = Translator {
            flat,
            b,
            memory,
            variables: FxHashMap::default(),
            blocks: FxHashMap::default(),
            ended: false,
        };
        for (at, instr) in (0..).zip(code) {
            match instr {
                // Code is only entered from above or by a jump from inside, so a label that nothing has
                // jumped to yet, after the end of a block, is dead.
                Instr::Label if this.ended && !this.blocks.contains_key(&at) => {}
                Instr::Label => this.label(at),
                _ if this.ended => {}
                Instr::Call(proc) => {
                    let callee = module.declare_func_in_func(procs[*proc as usize], this.b.func);
                    let call = this.b.ins().call(callee, &[memory]);
                    let status = this.b.inst_results(call)[0];
                    this.return_if(status, status);
                }
                _ => this.instr(instr),
            }
        }
        this.b.seal_all_blocks();
        this.b.finalize(module.target_config());
    }

    fn instr(&mut self, instr: &Instr) {
        match *instr {
            Instr::Copy(to, a) => self.define(to, [a], |_, [a]| a),
            Instr::Alu(op, to, a, b) => self.define(to, [a, b], |this, [a, b]| this.alu(op, a, b)),
            Instr::Checked(op, to, a, b) => self.define(to, [a, b], |this, [a, b]| {
                let (result, overflows) = match op {
                    Alu::Add => this.b.ins().sadd_overflow(a, b),
                    Alu::Sub => this.b.ins().ssub_overflow(a, b),
                    _ => this.b.ins().smul_overflow(a, b),
                };
                let error = this.b.ins().iconst(I64, Status::Error as i64);
                this.return_if(overflows, error);
                result
            }),
            Instr::Xor(to, a, b) => self.define(to, [a, b], |this, [a, b]| this.b.ins().bxor(a, b)),
            Instr::Shl(to, a, by) => self.define(to, [a, by], |this, [a, by]| this.b.ins().ishl(a, by)),
            Instr::Shr(to, a, by) => self.define(to, [a, by], |this, [a, by]| this.b.ins().ushr(a, by)),
            Instr::Select(to, c, a, b) => {
                self.define(to, [c, a, b], |this, [c, a, b]| this.b.ins().select(c, a, b))
            }
            Instr::Load(to, area, position) => self.define(to, [], |this, []| {
                let (base, offset) = this.address(area, position);
                this.b.ins().load(I64, MemFlagsData::trusted(), base, offset)
            }),
            Instr::Store(area, position, value) => {
                let (base, offset) = self.address(area, position);
                let value = self.read(value);
                self.b.ins().store(MemFlagsData::trusted(), value, base, offset);
            }
            Instr::Jump(to) => {
                let target = self.block(to);
                self.b.ins().jump(target, &[]);
                self.ended = true;
            }
            Instr::JumpIfZero(a, to) | Instr::JumpUnlessZero(a, to) => {
                let a = self.read(a);
                let target = self.block(to);
                let next = self.b.create_block();
                let (nonzero, zero) =
                    if let Instr::JumpIfZero(..) = instr { (next, target) } else { (target, next) };
                self.b.ins().brif(a, nonzero, &[], zero, &[]);
                self.b.seal_block(next);
                self.b.switch_to_block(next);
            }
            Instr::Table(a, ref targets) => {
                let blocks: Vec<_> = targets.iter().map(|&target| self.block(target)).collect();
                let calls: Vec<_> =
                    blocks.into_iter().map(|block| self.b.func.dfg.block_call(block, &[])).collect();
                let last = calls.len() - 1;
                let table = self.b.create_jump_table(JumpTableData::new(calls[last], &calls[..last]));
                let position = self.read(a);
                let position = self.b.ins().ireduce(I32, position);
                self.b.ins().br_table(position, table);
                self.ended = true;
            }
            Instr::Return(status) => {
                if let (Some(block), Status::Error | Status::Bail) = (self.b.current_block(), status)
                    && self.b.func.layout.entry_block().is_some_and(|entry| entry != block)
                {
                    self.b.set_cold_block(block);
                }
                let status = self.b.ins().iconst(I64, status as i64);
                self.b.ins().return_(&[status]);
                self.ended = true;
            }
            Instr::Label | Instr::Call(_) => unreachable!("`translate` handles labels and calls"),
        }
    }

    fn alu(&mut self, op: Alu, a: Value, b: Value) -> Value {
        let ins = self.b.ins();
        let comparison = match op {
            Alu::Add => return ins.iadd(a, b),
            Alu::Sub => return ins.isub(a, b),
            Alu::Mul => return ins.imul(a, b),
            Alu::Div => return ins.sdiv(a, b),
            Alu::Rem => return ins.srem(a, b),
            Alu::Min => return ins.smin(a, b),
            Alu::Max => return ins.smax(a, b),
            Alu::And => return ins.band(a, b),
            Alu::Or => return ins.bor(a, b),
            Alu::Xor => return ins.bxor(a, b),
            Alu::Shl => return ins.ishl(a, b),
            Alu::Shr => return ins.sshr(a, b),
            Alu::Eq => ins.icmp(IntCC::Equal, a, b),
            Alu::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Alu::Lt => ins.icmp(IntCC::SignedLessThan, a, b),
            Alu::Le => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
        };
        self.b.ins().uextend(I64, comparison)
    }

    fn address(&mut self, area: Area, position: R) -> (Value, i32) {
        let last = i64::from(area.len) - 1;
        if let Some(position) = self.flat.constants[position as usize] {
            return (self.memory, 8 * (area.start as i32 + position.clamp(0, last) as i32));
        }
        let position = self.read(position);
        let last = self.b.ins().iconst(I64, last);
        let three = self.b.ins().iconst(I64, 3);
        let position = self.b.ins().umin(position, last);
        let bytes = self.b.ins().ishl(position, three);
        (self.b.ins().iadd(self.memory, bytes), 8 * area.start as i32)
    }

    fn return_if(&mut self, condition: Value, status: Value) {
        let stop = self.b.create_block();
        let next = self.b.create_block();
        self.b.ins().brif(condition, stop, &[], next, &[]);
        self.b.set_cold_block(stop);
        self.b.switch_to_block(stop);
        self.b.ins().return_(&[status]);
        self.b.seal_block(next);
        self.b.switch_to_block(next);
    }

    fn label(&mut self, at: Address) {
        let block = self.block(at);
        if !std::mem::take(&mut self.ended) {
            self.b.ins().jump(block, &[]);
        }
        self.b.switch_to_block(block);
    }

    fn block(&mut self, at: Address) -> Block {
        *self.blocks.entry(at).or_insert_with(|| self.b.create_block())
    }

    fn variable(&mut self, reg: R) -> Variable {
        *self.variables.entry(reg).or_insert_with(|| self.b.declare_var(I64))
    }

    fn read(&mut self, reg: R) -> Value {
        match self.flat.constants[reg as usize] {
            Some(value) => self.b.ins().iconst(I64, value),
            None => {
                let variable = self.variable(reg);
                self.b.use_var(variable)
            }
        }
    }

    fn define<const N: usize>(
        &mut self,
        to: R,
        from: [R; N],
        compute: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) {
        let operands = from.map(|reg| self.read(reg));
        let value = compute(self, operands);
        let variable = self.variable(to);
        self.b.def_var(variable, value);
    }
}
