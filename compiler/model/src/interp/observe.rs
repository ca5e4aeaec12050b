//! What looks at a settled step: the clocks of `when .. for`, and the observers.

use super::eval::Frame;
use super::step::Step;
use super::*;

impl Step<'_, '_> {
    pub fn observe(&mut self) -> Result<(), Stop> {
        let model = self.model;
        for (slot, &id) in self.interp.wiring.debounces.iter().enumerate() {
            let transition = &model.transitions[id];
            if let Trigger::Debounce(condition, _) = &transition.trigger {
                let inside = self.interp.machines(&self.config).any(|machine| machine == transition.machine)
                    && transition.source.is_none_or(|state| self.interp.is_in(&self.config, state));
                if inside {
                    self.pass(Site::Watched(id), &mut Frame::default())?;
                }
                let holds = inside && self.test(condition, &mut Frame::default())?;
                self.config.debounces[slot] = holds.then(|| self.config.debounces[slot].unwrap_or(0));
            }
        }
        self.earlier = self.config.nodes.clone();
        for (id, node) in model.nodes.iter_enumerated() {
            self.config.nodes[id] = self.update(id, &node.gate)?;
        }
        Ok(())
    }

    /// Tells the sequences that listen at `site` that the step is passing it.
    pub fn pass(&mut self, site: Site, frame: &mut Frame) -> Result<(), Stop> {
        for &(id, sequence) in self.interp.wiring.listeners.get(&site).into_iter().flatten() {
            let mut memory = self.sequence(id);
            let mut come = 0;
            for (stage, condition) in sequence.at(site) {
                come |= if self.holds(condition, frame)? { stage & (memory.count << 1 | 1) } else { 0 };
            }
            let kept = if sequence.breakers.contains(&site) { 0 } else { memory.count };
            memory.value |= come & sequence.last() != 0;
            memory.count = (come | kept) & !sequence.last();
            self.sequences.insert(id, memory);
        }
        Ok(())
    }

    fn sequence(&self, id: NodeId) -> Memory {
        self.sequences
            .get(&id)
            .copied()
            .unwrap_or(Memory { value: false, count: self.config.nodes[id].count })
    }

    fn update(&mut self, id: NodeId, gate: &Gate) -> Result<Memory, Stop> {
        let plain = |value| Memory { value, count: 0 };
        let now = |node: &NodeId| self.config.nodes[*node].value;
        let was = |node: &NodeId| self.earlier[*node].value;
        let before = self.earlier[id];
        // A tick counts if the input was true just before it.
        let counted =
            |limit: &Duration, input| (before.count + u64::from(self.ticked && was(input))).min(limit.ticks);
        Ok(match gate {
            Gate::Condition(condition) => plain(self.test(condition, &mut Frame::default())?),
            Gate::Basic(fault) => plain(self.is_active(*fault)),
            Gate::Sequence(_) => self.sequence(id),
            Gate::Same(a) => plain(now(a)),
            Gate::And(all) => plain(all.iter().all(now)),
            Gate::Or(all) => plain(all.iter().any(now)),
            Gate::Not(a) => plain(!now(a)),
            Gate::Xor(a, b) => plain(now(a) != now(b)),
            Gate::AtLeast(least, all) => {
                plain(all.iter().filter(|node| now(node)).count() >= *least as usize)
            }
            Gate::Inhibit(a, b) => plain(now(a) && now(b)),
            Gate::Latched(a) => plain(before.value || now(a)),
            Gate::Pand(all) => {
                // An input is in order if it has just risen, or was in order already.
                let in_order = |&(at, input): &(usize, &NodeId)| {
                    now(input) && (!was(input) || (at as u64) < before.count)
                };
                let count = all.iter().enumerate().take_while(in_order).count();
                Memory { value: count == all.len(), count: count as u64 }
            }
            Gate::Held(limit, a) | Gate::Within(limit, a) => {
                let count = if now(a) { counted(limit, a) } else { 0 };
                Memory { value: now(a) && (count == limit.ticks) == matches!(gate, Gate::Held(..)), count }
            }
            Gate::Total(limit, a) => {
                let count = counted(limit, a);
                Memory { value: count == limit.ticks, count }
            }
        })
    }
}
