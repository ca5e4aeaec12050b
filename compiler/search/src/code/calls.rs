//! Functions and signals: inlined, or else compiled once and called.

use faultweave_model::ir::*;
use faultweave_model::wiring::Override;
use rustc_hash::FxHashMap;

use super::builder::{Builder, is_harmless};
use super::expr::Frame;
use super::values::Val;
use super::{Alu, Block, CellId, Op, Presence, ProcId, Purpose};

/// A function or signal stops being inlined once its copies have taken this much code in all. That keeps
/// a chain of them, each reading the one before several times, from growing exponentially.
const INLINE_BUDGET: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Function(FunctionId),
    Signal(SignalId),
    FaultsUsed,
}

#[derive(Clone)]
struct Linkage {
    id: ProcId,
    params: Vec<CellId>,
    results: Vec<CellId>,
}

#[derive(Default)]
pub(super) struct Calls {
    pub procs: IndexVec<ProcId, Block>,
    inlined: FxHashMap<Callee, usize>,
    compiled: FxHashMap<Callee, Linkage>,
}

impl Builder<'_> {
    pub fn call(&mut self, id: FunctionId, args: &[Val]) -> Vec<Val> {
        let function = &self.model.functions[id];
        self.inline_or_call(Callee::Function(id), &function.params, args, |b, args| {
            let result = b.eval(&function.body, &mut Frame::with(&function.params, args));
            b.check_all(result, &function.ty)
        })
    }

    pub fn signal(&mut self, id: SignalId) -> Vec<Val> {
        self.inline_or_call(Callee::Signal(id), &[], &[], |b, _| {
            b.signal_up_to(id, b.wiring.overrides[id].len())
        })
    }

    /// How many faults the run has injected, or one more than `most` if it has more.
    pub fn faults_used(&mut self, most: u32) -> Val {
        let used = self.layout.used.clone();
        let count = |b: &mut Self, _: &[Val]| {
            let add = |total, (_, cell)| {
                let used = b.load(cell);
                let more = b.compute(Alu::Add, total, used);
                b.compute(Alu::Min, more, (i64::from(most) + 1).into())
            };
            vec![used.into_iter().fold(0.into(), add)]
        };
        self.inline_or_call(Callee::FaultsUsed, &[], &[], count)[0]
    }

    /// The value of a signal with only the first `overrides` of its overrides.
    pub fn signal_up_to(&mut self, id: SignalId, overrides: usize) -> Vec<Val> {
        let signal = &self.model.signals[id];
        let nominal = self.eval(&signal.value, &mut Frame::default());
        let mut value = self.check_all(nominal, &signal.ty);
        for &(fault, change) in &self.wiring.overrides[id][..overrides] {
            if !self.may_be_active(fault) {
                continue;
            }
            let (mut code, changed) = self.capture(|b| match change {
                Override::Value(expr) => {
                    let mut frame = Frame::default();
                    frame.nominal = value.clone();
                    let changed = b.eval(expr, &mut frame);
                    b.check_all(changed, &signal.ty)
                }
                Override::Hold(slot) => {
                    b.layout.held[slot].clone().into_iter().map(|cell| b.load(cell)).collect()
                }
            });
            let active = if matches!(self.layout.injected[fault], Presence::Free(_)) && is_harmless(&code) {
                // Deciding a free fault doubles the work of a step, which is pointless if it changes nothing.
                self.ops.append(&mut code);
                let same = self.all_equal(&value, &changed);
                let differs = self.not(same);
                self.and_then(differs, |b| b.is_active(fault))
            } else {
                self.is_active(fault)
            };
            value = self.case(active, 2, |b, at| {
                if at == 0 {
                    return value.clone();
                }
                b.ops.append(&mut code);
                changed.clone()
            });
        }
        value
    }

    fn inline_or_call(
        &mut self,
        callee: Callee,
        params: &[Param],
        args: &[Val],
        body: impl FnOnce(&mut Self, &[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        if self.calls.inlined.get(&callee).is_none_or(|&size| size < INLINE_BUDGET) {
            let before = self.size;
            let result = body(self, args);
            *self.calls.inlined.entry(callee).or_default() += self.size - before;
            return result;
        }
        if !self.calls.compiled.contains_key(&callee) {
            let params: Vec<_> = params
                .iter()
                .flat_map(|p| self.layout.add_value(&p.ty, Purpose::Scratch, &p.name, None))
                .collect();
            let (code, results) = self.capture(|b| {
                let args: Vec<_> = params.iter().map(|&cell| b.load(cell)).collect();
                let result = body(b, &args);
                let keep = |value: Val| {
                    let cell = b.layout.add((value.lo, value.hi), Purpose::Scratch, "a result", None);
                    b.store(cell, value);
                    cell
                };
                result.into_iter().map(keep).collect()
            });
            let id = self.calls.procs.push(code);
            self.calls.compiled.insert(callee, Linkage { id, params, results });
        }
        let Linkage { id, params, results } = self.calls.compiled[&callee].clone();
        params.into_iter().zip(args).for_each(|(cell, &arg)| self.store(cell, arg));
        self.emit(Op::Spend(1));
        self.emit(Op::Call(id));
        results.into_iter().map(|cell| self.load(cell)).collect()
    }
}
