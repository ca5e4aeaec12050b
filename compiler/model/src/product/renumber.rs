//! Giving what one side has the ids that it has in a product.

use crate::ir::*;

/// The new ids of one side. Machines, events and faults are placed one by one, and all else in one piece.
pub struct Placing {
    pub machines: IndexVec<MachineId, MachineId>,
    events: IndexVec<EventId, EventId>,
    pub faults: IndexVec<FaultId, FaultId>,
    /// Where the side begins in each other table.
    starts: [usize; IdKind::COUNT],
}

impl Placing {
    /// The ids of a side that comes after all of `earlier`.
    pub fn behind(
        earlier: &Model,
        machines: IndexVec<MachineId, MachineId>,
        events: IndexVec<EventId, EventId>,
        faults: IndexVec<FaultId, FaultId>,
    ) -> Placing {
        Placing { machines, events, faults, starts: earlier.lengths() }
    }

    pub fn apply(&self, side: &mut Model) {
        side.renumber(&mut |kind, id: usize| match kind {
            IdKind::Machine => self.machines[id].index(),
            IdKind::Event => self.events[id].index(),
            IdKind::Fault => self.faults[id].index(),
            // These tables of the two are not joined.
            IdKind::Requirement | IdKind::Mitigation => id,
            _ => self.starts[kind as usize] + id,
        });
    }
}
