//! The step of a system in cases, in each of which fewer latches change.
//!
//! A solver is slow to see that two copies of a multiplier agree if their inputs are equal only by way of a multiplexer.
//! In a case that multiplexer is gone, and the two copies are one.

use indexmap::IndexMap;

use super::System;
use super::gates::{Bus, Gates, Image, Wire};
use crate::code::Kind;

/// How many kinds of move have a case of their own, and how often each of those is cut in two.
const MAX_CASES: usize = 24;
const SPLITS: usize = 2;

/// A case is cut by a condition only if so many latches keep their values unless that holds.
const LEAST_GUARDED: usize = 6;

/// Some of the steps of a system: its wires of the same names, for those steps.
pub struct Case {
    pub next: Vec<Wire>,
    pub bad: Vec<Wire>,
    pub settles: Wire,
}

impl System<'_> {
    /// Its step once more in `gates`, which has its own, for each sort of move. What such a move leaves alone then has
    /// the very wires that it had, so the solver need not find out that it is the same.
    pub fn cases(&self, gates: &mut Gates) -> Vec<Case> {
        let is_fault =
            |&at: &usize| matches!(self.circuit.layout.kinds[at], Kind::Inject(_) | Kind::Clear(_));
        let (faults, mut own): (Vec<_>, Vec<_>) = self.kinds.iter().copied().partition(is_fault);
        let rest = [faults, own.drain(..own.len().saturating_sub(MAX_CASES)).collect()].concat();
        let selector = self.circuit.selector();
        let case = |gates: &mut Gates, kind: Option<usize>| {
            let bind = |_: &mut Gates, _: &Image, node: usize| match kind {
                Some(at) if selector.contains(&(node - 1)) => {
                    (at >> (node - 1 - selector.start) & 1 == 1).into()
                }
                _ => Wire::of(node),
            };
            let image = gates.import(&self.gates, |_| true, bind);
            let each = |wires: &[Wire]| wires.iter().map(|&wire| image.of(wire)).collect();
            Case { next: each(&self.next), bad: each(&self.bad), settles: image.of(self.settles) }
        };
        let mut cases = Vec::from_iter(own.iter().map(|&at| case(gates, Some(at))));
        for _ in 0..SPLITS {
            if cases.len() <= MAX_CASES {
                cases = cases.into_iter().flat_map(|case| self.split(case, gates)).collect();
            }
        }
        if !rest.is_empty() {
            let kind = Bus::unsigned(selector.map(|port| self.input(port)));
            let is_own = Vec::from_iter(own.iter().map(|&at| gates.equal(&kind, &(at as i64).into())));
            let (is_other, Case { next, bad, settles }) = (!gates.any(is_own), self.whole_step());
            let bad = bad.into_iter().map(|wire| gates.and(is_other, wire)).collect();
            cases.push(Case { next, bad, settles: gates.and(is_other, settles) });
        }
        cases
    }

    /// Its step as one case.
    pub fn whole_step(&self) -> Case {
        Case { next: self.next.clone(), bad: self.bad.clone(), settles: self.settles }
    }

    /// The two halves of `case` in which the write that most latches depend on is made and is not; or else itself.
    fn split(&self, case: Case, gates: &mut Gates) -> Vec<Case> {
        let mut guarded = IndexMap::<Wire, usize>::new();
        for (next, own) in case.next.iter().zip(self.latches()) {
            if let Some([select, a, b]) = gates.gate(next.node())
                && b != Wire::FALSE
                && (a.node() == own) != (b.node() == own)
            {
                *guarded.entry(select).or_default() += 1;
            }
        }
        let Some((enable, LEAST_GUARDED..)) = guarded.into_iter().max_by_key(|it| it.1) else {
            return vec![case];
        };
        let half = |condition: Wire| Case {
            next: case.next.iter().map(|&wire| gates.given(wire, condition)).collect(),
            bad: case.bad.iter().map(|&wire| gates.and(condition, wire)).collect(),
            settles: gates.and(condition, case.settles),
        };
        [enable, !enable].map(half).into()
    }
}
