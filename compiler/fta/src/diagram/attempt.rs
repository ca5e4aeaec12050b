//! The building of one module's diagram in one order of its variables, which can be broken off and taken up again.
//!
//! The diagram is reduced and ordered, with complement edges (Brace, Rudell and Bryant, 1990). No low edge is
//! negated, so an edge is negated just if its function is true while all variables are false.

use std::cmp::Reverse;

use super::store::{BOTTOM, Meter, Node, Store};
use crate::logic::modules::Module;
use crate::logic::{Lit, Op, Term, images_of};

/// Fewer nodes than this are not worth collecting.
const MIN_COLLECTED: usize = 1 << 22;

/// A diagram under way.
pub(super) struct Attempt {
    /// The leaves of the module, from the root down.
    pub order: Vec<usize>,
    pub store: Store,
    /// The module as a sequence of conjunctions of two earlier values.
    program: Vec<[Lit; 2]>,
    /// False, each variable, and the result of each conjunction so far.
    values: Vec<Lit>,
    /// For each value, the number of the last value that is made from it.
    last_use: Vec<usize>,
    root: Lit,
    collect_at: usize,
}

impl Attempt {
    pub fn new(module: &Module, order: Vec<usize>) -> Attempt {
        let (mut store, mut levels) = (Store::new(), vec![BOTTOM; 1 + order.len()]);
        (0..).zip(&order).for_each(|(level, &leaf)| levels[1 + leaf] = level);
        let variable = |&level| store.intern(Node { level, low: Lit::FALSE, high: Lit::TRUE });
        let values: Vec<_> = [Lit::FALSE].into_iter().chain(levels[1..].iter().map(variable)).collect();
        let (program, root) = compile(module, levels);
        let mut last_use = vec![0; values.len() + program.len()];
        for (number, operands) in (values.len()..).zip(&program) {
            operands.iter().for_each(|operand| last_use[operand.node()] = number);
        }
        last_use[root.node()] = usize::MAX;
        Attempt { order, store, program, values, last_use, root, collect_at: MIN_COLLECTED }
    }

    /// At most how much memory an attempt at `module` holds besides its store. A vote takes most.
    pub fn overhead(module: &Module) -> usize {
        let conjunctions = module.gates.iter().map(|Term { op, inputs }| match *op {
            Op::AtLeast(needed) => (2 * needed).saturating_mul(inputs.len() + 1 - needed),
            _ => 2 * inputs.len(),
        });
        conjunctions.fold(0, usize::saturating_add).saturating_mul(32)
    }

    /// How many conjunctions are still to do.
    fn remaining(&self) -> usize {
        self.last_use.len() - self.values.len()
    }

    /// Goes on until it has the diagram's root, or the meter breaks it off.
    pub fn advance(&mut self, meter: &mut Meter<'_>) -> Option<Lit> {
        while self.remaining() > 0 {
            if self.store.nodes.len() > self.collect_at {
                self.collect();
            }
            let [a, b] =
                self.program[self.program.len() - self.remaining()].map(|it| it.within(&self.values));
            self.values.push(and(&mut self.store, meter, a, b)?);
        }
        Some(self.root.within(&self.values))
    }

    fn collect(&mut self) {
        let next = self.values.len();
        for (value, _) in self.values.iter_mut().zip(&self.last_use).filter(|(_, last)| **last < next) {
            *value = Lit::FALSE;
        }
        self.store.collect(&mut self.values);
        self.collect_at = self.collect_at.max(3 * self.store.nodes.len());
    }
}

/// The conjunctions that compute a module whose leaves have these levels, and the value that is its root.
fn compile(module: &Module, mut levels: Vec<u32>) -> (Vec<[Lit; 2]>, Lit) {
    let (mut program, first) = (Vec::new(), levels.len());
    let mut and = |a, b| {
        program.push([a, b]);
        Lit::of(first + program.len() - 1)
    };
    let mut images: Vec<_> = (0..first).map(Lit::of).collect();
    for Term { op, inputs } in &module.gates {
        // An operand that lies above the result so far is joined to it without walking through that result.
        let mut inputs = inputs.clone();
        inputs.sort_by_key(|it| Reverse(levels[it.node()]));
        levels.push(inputs.last().map_or(BOTTOM, |it| levels[it.node()]));
        let inputs = images_of(&inputs, &images);
        images.push(match *op {
            Op::Xor => {
                let (both, neither) = (and(inputs[0], inputs[1]), and(!inputs[0], !inputs[1]));
                and(!both, !neither)
            }
            Op::AtLeast(needed) => {
                // `reached[k]`: at least k of the inputs so far are true. Only what can still matter is updated.
                let mut reached = vec![Lit::FALSE; needed + 1];
                reached[0] = Lit::TRUE;
                for (seen, &input) in (1..).zip(&inputs) {
                    for k in (needed.saturating_sub(inputs.len() - seen).max(1)..=needed.min(seen)).rev() {
                        let with = and(input, reached[k - 1]);
                        reached[k] = !and(!with, !reached[k]);
                    }
                }
                reached[needed]
            }
            _ => inputs.into_iter().reduce(&mut and).unwrap_or(Lit::TRUE),
        });
    }
    (program, module.root.within(&images))
}

#[inline]
fn and(store: &mut Store, meter: &mut Meter<'_>, a: Lit, b: Lit) -> Option<Lit> {
    let (a, b) = (a.min(b), a.max(b));
    if a == Lit::TRUE || a == b {
        Some(b)
    } else if a == Lit::FALSE || a == !b {
        Some(Lit::FALSE)
    } else {
        expand(store, meter, a, b)
    }
}

fn expand(store: &mut Store, meter: &mut Meter<'_>, a: Lit, b: Lit) -> Option<Lit> {
    let first = store.nodes[a.node()];
    let second = store.nodes[b.node()];
    if let Some(known) = store.recall(a, b) {
        return Some(known);
    }
    let level = first.level.min(second.level);
    let branches = |edge: Lit, node: Node| {
        if node.level == level {
            (node.low ^ edge.is_negated(), node.high ^ edge.is_negated())
        } else {
            (edge, edge)
        }
    };
    let ((a_low, a_high), (b_low, b_high)) = (branches(a, first), branches(b, second));
    let low = and(store, meter, a_low, b_low)?;
    let high = and(store, meter, a_high, b_high)?;
    meter.step(store)?;
    let negate = low.is_negated();
    let result = if low == high {
        low
    } else {
        store.intern(Node { level, low: low ^ negate, high: high ^ negate }) ^ negate
    };
    store.remember(a, b, result);
    Some(result)
}
