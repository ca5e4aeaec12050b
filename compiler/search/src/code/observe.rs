//! What looks at a settled step: the clocks of `when .. for`, and the observers.

use faultweave_model::ir::*;

use super::Alu;
use super::builder::Builder;
use super::expr::Frame;
use super::values::Val;

impl Builder<'_> {
    pub fn watch_debounces(&mut self) {
        for (slot, &id) in self.wiring.debounces.iter().enumerate() {
            let transition = &self.model.transitions[id];
            let Trigger::Debounce(condition, _) = &transition.trigger else { continue };
            if self.model.machines[transition.machine].mitigation.is_some() {
                continue;
            }
            let inside = transition.source.map_or(Val::TRUE, |state| self.is_in(state));
            self.when(inside, |b| b.pass(Site::Watched(id), &mut Frame::default()));
            let holds = self.and_then(inside, |b| b.scalar(condition, &mut Frame::default()));
            let age = self.load(self.layout.debounces[slot]);
            let running = self.compute(Alu::Max, age, 1.into());
            let age = self.select(holds, running, 0.into());
            self.store(self.layout.debounces[slot], age);
        }
    }

    /// Evaluates the observers that the layout keeps.
    pub fn observe(&mut self) {
        let remembered: Vec<_> =
            self.layout.node_value.iter_enumerated().filter_map(|(id, cell)| Some((id, (*cell)?))).collect();
        for &(id, cell) in &remembered {
            let value = self.load(cell);
            self.before.insert(id, value);
        }
        for (id, node) in self.model.nodes.iter_enumerated() {
            if self.layout.observed[id] {
                let value = self.update(id, &node.gate);
                self.now.insert(id, value);
            }
        }
        for (id, cell) in remembered {
            self.store(cell, self.now[&id]);
        }
    }

    /// Moves on each observed sequence that listens at `site`.
    pub fn pass(&mut self, site: Site, frame: &mut Frame) {
        for &(id, sequence) in self.wiring.listeners.get(&site).into_iter().flatten() {
            let (Some(&completed), Some(cell)) = (self.completed.get(&id), self.layout.node_count[id]) else {
                continue;
            };
            let (before, last) = (self.load(cell), sequence.last() as i64);
            let doubled = self.compute(Alu::Add, before, before);
            let (ready, mut come) = (self.compute(Alu::Add, doubled, 1.into()), Val::from(0));
            for (stage, condition) in sequence.at(site) {
                let holds = self.holds(condition, frame);
                let stage = self.and(ready, (stage as i64).into());
                let stage = self.select(holds, stage, 0.into());
                come = self.or(come, stage);
            }
            let is_last = self.compute(Alu::Le, last.into(), come);
            let done = self.or(self.get(completed), is_last);
            self.set(completed, done);
            let advances = sequence.at(site).any(|(stage, _)| stage != sequence.last());
            let breaks = sequence.breakers.contains(&site);
            if advances || breaks {
                let all = self.or(come, if breaks { 0.into() } else { before });
                let stages = self.and(all, (last - 1).into());
                self.store(cell, stages);
            }
            // The next stage may be a `when` being tried, which the interpreter does after every transition.
            if let (Some(dirty), true) =
                (self.dirty, advances && sequence.sites().any(|site| matches!(site, Site::Tried(_))))
            {
                self.wake(self.get(dirty).hi);
            }
        }
    }

    fn update(&mut self, id: NodeId, gate: &Gate) -> Val {
        let inputs: Vec<Val> = gate.inputs().iter().map(|input| self.now[input]).collect();
        let mut fold =
            |op, neutral: Val| inputs.iter().fold(neutral, |so_far, &input| self.compute(op, so_far, input));
        match gate {
            Gate::Same(_) | Gate::And(_) | Gate::Inhibit(..) => fold(Alu::And, Val::TRUE),
            Gate::Or(_) => fold(Alu::Or, Val::FALSE),
            Gate::Xor(..) => fold(Alu::Ne, Val::FALSE),
            Gate::AtLeast(least, _) => {
                let count = fold(Alu::Add, 0.into());
                self.compute(Alu::Le, i64::from(*least).into(), count)
            }
            Gate::Sequence(_) => self.get(self.completed[&id]),
            Gate::Not(_) => self.not(inputs[0]),
            Gate::Condition(condition) => self.scalar(condition, &mut Frame::default()),
            Gate::Basic(fault) => self.is_active(*fault),
            Gate::Latched(_) => self.or(self.before[&id], inputs[0]),
            Gate::Pand(all) => self.in_order(id, all),
            Gate::Held(_, input) | Gate::Within(_, input) => {
                let long = self.count_ticks(id, *input, inputs[0]);
                let in_time = if let Gate::Held(..) = gate { long } else { self.not(long) };
                self.and(inputs[0], in_time)
            }
            Gate::Total(_, input) => self.count_ticks(id, *input, Val::TRUE),
        }
    }

    /// Counts this step if it is a tick before which `input` was true, or starts again unless `keep`.
    /// Says whether the count is full.
    fn count_ticks(&mut self, id: NodeId, input: NodeId, keep: Val) -> Val {
        let cell = self.layout.node_count[id].expect("a timed gate has a clock");
        let count = self.load(cell);
        let ticked = self.ticked.map_or(Val::FALSE, |flag| self.get(flag));
        let counts = self.and(ticked, self.before[&input]);
        let more = self.compute(Alu::Add, count, counts);
        let capped = self.compute(Alu::Min, more, count.hi.into());
        let kept = self.select(keep, capped, 0.into());
        self.store(cell, kept);
        self.equal(kept, count.hi.into())
    }

    fn in_order(&mut self, id: NodeId, inputs: &[NodeId]) -> Val {
        let cell = self.layout.node_count[id].expect("a `pand` has a memory");
        let before = self.load(cell);
        let (mut ordered, mut count) = (Val::TRUE, Val::from(0));
        for (at, input) in (0..).zip(inputs) {
            let rose = self.not(self.before[input]);
            let stays = self.compute(Alu::Lt, at.into(), before);
            let fits = self.or(rose, stays);
            let fits = self.and(fits, self.now[input]);
            ordered = self.and(ordered, fits);
            count = self.compute(Alu::Add, count, ordered);
        }
        self.store(cell, count);
        ordered
    }
}
