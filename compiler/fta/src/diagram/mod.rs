//! Binary decision diagrams of a formula's modules.
//!
//! Several orders of the variables take turns at each module, and the first to finish gives its diagram. Turns are
//! counted in steps, so the same one wins on any machine.

mod attempt;
mod order;
pub(crate) mod store;

use self::attempt::Attempt;
use self::order::{RULES, Rule};
use self::store::{Meter, Node, with_room};
use crate::logic::modules::{Leaf, Module, split};
use crate::logic::simplify::simplify;
use crate::logic::{Formula, Lit};
use crate::{Doubt, Limits};

/// The steps of the first turn. Most modules need fewer, and so meet only one order.
const FIRST_TURN: u64 = 1 << 14;

/// The diagram of one module.
pub(crate) struct Diagram {
    /// What the variable at each level stands for.
    pub leaves: Vec<Leaf>,
    /// The terminal, which is false, and then each node after those that it leads to.
    pub nodes: Vec<Node>,
    pub root: Lit,
    /// Whether it is known that a leaf which becomes true never makes it false.
    pub is_monotone: bool,
}

/// The memory that some diagrams hold.
pub(crate) fn bytes(diagrams: &[Diagram]) -> usize {
    diagrams.iter().map(|it| size_of_val(&it.nodes[..])).sum()
}

/// The diagrams of the modules of a formula, each after those that it reads. The last is that of the formula itself.
pub(crate) fn build(formula: Formula, limits: &Limits) -> Result<Vec<Diagram>, Doubt> {
    let (mut diagrams, mut held) = (Vec::new(), 0);
    for module in split(&simplify(formula)) {
        limits.check_holding(held)?;
        let diagram = with_room(module.leaves.len(), || race(&module, &limits.less(held)))?;
        held += size_of_val(&diagram.nodes[..]);
        diagrams.push(diagram);
    }
    Ok(diagrams)
}

fn race(module: &Module, limits: &Limits) -> Result<Diagram, Doubt> {
    // An attempt is begun at its first turn.
    let mut runners: Vec<(Rule, u64, Option<Attempt>)> =
        RULES.map(|(rule, divisor)| (rule, divisor, None)).into();
    let overhead = Attempt::overhead(module);
    let held = |(.., attempt): &(_, _, Option<Attempt>)| {
        attempt.as_ref().map_or(0, |it| overhead + it.store.bytes())
    };
    let (mut turn, mut next) = (FIRST_TURN, 0);
    loop {
        let others =
            (runners.iter().map(held).sum::<usize>() - held(&runners[next])).saturating_add(overhead);
        let (rule, divisor, slot) = &mut runners[next];
        let mut halt = limits.check_holding(others).err();
        if halt.is_none() {
            let mut attempt = slot.take().unwrap_or_else(|| Attempt::new(module, rule(module)));
            let limits = limits.less(others);
            let mut meter = Meter::new(&limits, turn / *divisor);
            if let Some(root) = attempt.advance(&mut meter) {
                drop(runners);
                let (nodes, root) = attempt.store.finish(root);
                let leaves = attempt.order.into_iter().map(|leaf| module.leaves[leaf]).collect();
                return Ok(Diagram { leaves, nodes, root, is_monotone: module.is_monotone() });
            }
            (*slot, halt) = (Some(attempt), meter.halt);
        }
        match halt {
            None => next += 1,
            // The last in the list has had the least work, so the least is lost with it.
            Some(Doubt::Memory) if runners.len() > 1 => _ = runners.pop(),
            Some(halt) => return Err(halt),
        }
        if next >= runners.len() {
            (turn, next) = (turn.saturating_add(turn / 2), 0);
        }
    }
}
