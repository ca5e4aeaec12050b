//! Two models side by side in one, so that the search engines can look for a step in which they differ.
//!
//! The two share inputs, ticks and faults, and nothing else. Each therefore settles as it would alone:
//! the step's queue keeps the order of each side's messages, and is empty for both before any `when`.
//! Inputs, outputs and faults are matched by name. The first side's inputs and faults keep their ids, so a
//! run of the product is one of that side.

mod relay;
mod renumber;

use self::renumber::Placing;
use crate::ir::*;
use crate::wiring::Wiring;

/// Who says which inputs and faults are possible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lead {
    /// The first side, which the second follows.
    First,
    /// Each side for itself. Where they disagree, that is a difference.
    Both,
}

/// Two models in one. The second's observers are left out.
#[derive(Clone, Debug)]
pub struct Product {
    /// Both sides.
    pub model: Model,
    /// Each output of the first side with that of the second. An input that only one side finds possible
    /// sends the first of a further pair.
    pub outputs: Vec<[EventId; 2]>,
    /// With [`Lead::Both`]: observers that are true where only one side lets that fault be injected.
    pub disputed: Vec<(NodeId, FaultId)>,
}

impl Product {
    /// The product, if the two sides can share all of the tester's moves. They cannot share a choice or a
    /// delivery, nor values that they number differently, nor faults that they combine differently.
    pub fn new(first: &Model, second: &Model, lead: Lead) -> Option<Product> {
        if first.tick_ms != second.tick_ms || !Product::admits(first) || !Product::admits(second) {
            return None;
        }
        let (mut both, mut twin) = (first.clone(), second.clone());
        twin.nodes.raw.clear();
        (both.mitigations, both.failures, both.tables) = Default::default();
        let faults = match_faults(&mut both, second)?;
        let relays = relay::Relays::new(&mut both, second, lead)?;

        // Each machine stands beside its twin, which keeps decision diagrams of "they agree" small.
        let place = |at: usize, side: usize, others: usize| MachineId::new(at + (at + side).min(others));
        let machines = |model: &Model, side, other: &Model| {
            (0..model.machines.len()).map(|at| place(at, side, other.machines.len())).collect()
        };
        let (ours, theirs) = (machines(first, 0, second), machines(second, 1, first));
        let [our_events, their_events] = relays.events.clone();
        let own = Placing::behind(&Model::default(), ours, our_events, both.faults.indices().collect());
        let other = Placing::behind(first, theirs, their_events, faults);
        own.apply(&mut both);
        other.apply(&mut twin);

        let placed = own.machines.iter().zip(both.machines).chain(other.machines.iter().zip(twin.machines));
        both.machines = std::collections::BTreeMap::from_iter(placed).into_values().collect();
        both.states.extend(twin.states);
        both.vars.extend(twin.vars);
        both.timers.extend(twin.timers);
        both.signals.extend(twin.signals);
        both.functions.extend(twin.functions);
        both.transitions.extend(twin.transitions);
        let mut disputed = Vec::new();
        for (&id, theirs) in other.faults.iter().zip(twin.faults) {
            let own = |effect: &Effect| !matches!(effect.kind, EffectKind::Triggers(_));
            both.faults[id].effects.extend(theirs.effects.into_iter().filter(own));
            let conditions = [both.faults[id].possible.clone(), theirs.possible];
            if lead == Lead::Both && id < first.faults.next_idx() && conditions.iter().any(Option::is_some) {
                let [a, b] = conditions.map(|condition| condition.unwrap_or(Expr::truth(true)));
                let differ = Expr::active(id).negated().and(Expr::binary(BinaryOp::Ne, a, b));
                disputed.push((both.watch(differ), id));
            }
        }
        let outputs = relays.install(&mut both, &twin.events);
        Some(Product { model: both, outputs, disputed })
    }

    /// Whether `model` can be a side of a product at all: it has no channel and no `choose`.
    pub fn admits(model: &Model) -> bool {
        let mut chooses = false;
        for (_, block) in model.blocks() {
            Stmt::walk(block, &mut |stmt| chooses |= stmt.operands().into_iter().any(Expr::chooses));
        }
        model.channels.is_empty() && !chooses
    }
}

/// The fault of `both` for each of `second`. One that only `second` has is added, and is not to be injected.
fn match_faults(both: &mut Model, second: &Model) -> Option<IndexVec<FaultId, FaultId>> {
    let shared = both.faults.next_idx();
    let find = |both: &mut Model, fault: &Fault| {
        let known = both.faults.position(|it| it.name == fault.name);
        known.unwrap_or_else(|| {
            both.faults.push(Fault { effects: Vec::new(), possible: None, ..fault.clone() })
        })
    };
    let faults: IndexVec<FaultId, FaultId> = second.faults.iter().map(|fault| find(both, fault)).collect();

    // Where several faults act on one thing, the first side's order must do for the second.
    let (ours, theirs) = (Wiring::new(both), Wiring::new(second));
    let keeps_order = |list: &mut dyn Iterator<Item = FaultId>| {
        list.map(|fault| faults[fault]).filter(|&fault| fault < shared).is_sorted()
    };
    let extras = |tried: &Vec<TransitionId>| {
        keeps_order(&mut tried.iter().filter_map(|&t| second.transitions[t].fault))
    };
    let alike = |(theirs_id, &id): (FaultId, &FaultId)| {
        id >= shared
            || both.faults[id].transient == second.faults[theirs_id].transient
                && theirs.activates[theirs_id]
                    .iter()
                    .map(|&it| faults[it])
                    .eq(ours.activates[id].iter().copied())
    };
    let fits = theirs.overrides.iter().all(|list| keeps_order(&mut list.iter().map(|it| it.0)))
        && theirs.tampers.iter().all(|list| keeps_order(&mut list.iter().map(|it| it.0)))
        && theirs.tried.iter().all(extras)
        && faults.iter_enumerated().all(alike);
    fits.then_some(faults)
}
