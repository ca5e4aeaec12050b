//! Offers, transitions, statements and settling.

use faultweave_model::ir::*;

use super::builder::Builder;
use super::expr::{Frame, Slice};
use super::values::Val;
use super::{Alu, Label, Op, TOOK_ANY};

impl Builder<'_> {
    /// The transitions of `machine` that `wanted` picks and that can apply here, in the order tried.
    pub fn candidates(&self, machine: MachineId, wanted: impl Fn(&Transition) -> bool) -> Vec<TransitionId> {
        let applies = |t: &Transition| wanted(t) && t.fault.is_none_or(|fault| self.may_be_active(fault));
        self.wiring.tried[machine]
            .iter()
            .copied()
            .filter(|&id| applies(&self.model.transitions[id]))
            .collect()
    }

    /// Lets a machine take the first enabled one of `candidates`, with `args` bound.
    pub fn offer(&mut self, candidates: &[TransitionId], args: &Frame) {
        self.scope(|b, taken| b.try_each(candidates, args, taken));
    }

    /// As [`Builder::offer`], but jumps to `taken` after a transition.
    fn try_each(&mut self, candidates: &[TransitionId], args: &Frame, taken: Label) {
        let model = self.model;
        let Some(machine) = candidates.first().map(|&id| model.transitions[id].machine) else { return };
        self.machine = Some(machine);
        // The machine's own transitions in innermost states exclude each other, so one jump finds them.
        let leaf_of = |id: TransitionId| {
            let transition = &model.transitions[id];
            transition
                .source
                .filter(|&state| transition.fault.is_none() && model.states[state].initial.is_none())
        };
        let early =
            |id: &&TransitionId| model.transitions[**id].fault.is_some() || model.transitions[**id].priority;
        let (first, rest) = candidates.split_at(candidates.iter().take_while(early).count());
        let mut by_leaf = vec![Vec::new(); self.layout.leaves[machine].len()];
        for (id, leaf) in rest.iter().filter_map(|&id| Some((id, leaf_of(id)?))) {
            by_leaf[self.layout.extent[leaf].0 as usize].push(id);
        }

        first.iter().for_each(|&id| self.try_one(id, false, args, taken));
        if by_leaf.iter().any(|own| !own.is_empty()) {
            let state = self.load(self.layout.state[machine]);
            self.switch(state, by_leaf.len(), |b, at| {
                by_leaf[at].iter().for_each(|&id| b.try_one(id, true, args, taken))
            });
        }
        rest.iter().filter(|&&id| leaf_of(id).is_none()).for_each(|&id| self.try_one(id, false, args, taken));
        self.machine = None;
    }

    fn try_one(&mut self, id: TransitionId, in_source: bool, args: &Frame, taken: Label) {
        let mut frame = args.clone();
        let enabled = self.test(id, in_source, &mut frame);
        self.when(enabled, |b| {
            b.take(id, &mut frame);
            b.emit(Op::Break(taken));
        });
    }

    /// Tries a transition whose trigger is on offer, and says whether it is enabled.
    pub fn test(&mut self, id: TransitionId, in_source: bool, frame: &mut Frame) -> Val {
        let applies = self.applies(id, in_source);
        self.when(applies, |b| b.pass(Site::Tried(id), frame));
        self.is_enabled(id, applies, frame)
    }

    /// Whether a transition that `applies` can be taken.
    pub fn is_enabled(&mut self, id: TransitionId, applies: Val, frame: &mut Frame) -> Val {
        self.model.transitions[id]
            .conditions()
            .fold(applies, |enabled, condition| self.and_then(enabled, |b| b.scalar(condition, frame)))
    }

    /// Whether a transition whose trigger is on offer gets as far as its conditions.
    pub fn applies(&mut self, id: TransitionId, in_source: bool) -> Val {
        let (transition, wiring) = (&self.model.transitions[id], self.wiring);
        let mut enabled =
            transition.source.filter(|_| !in_source).map_or(Val::TRUE, |state| self.is_in(state));
        if let (Trigger::After(wait), Some(state)) = (&transition.trigger, transition.source) {
            let clock = self.load(self.layout.clocks[transition.machine][self.depth(state)]);
            let due = self.equal(clock, (wait.ticks as i64).into());
            enabled = self.and(enabled, due);
        }
        if let Some(fault) = transition.fault {
            enabled = self.and_then(enabled, |b| b.is_active(fault));
        }
        for stoppers in [&wiring.freezers[transition.machine], &wiring.blockers[id]] {
            enabled = self.and_then(enabled, |b| {
                let stopped = b.any_active(stoppers);
                b.not(stopped)
            });
        }
        enabled
    }

    /// How many states are around `state`.
    pub fn depth(&self, state: StateId) -> usize {
        self.model.ancestry(state).count() - 1
    }

    pub fn take(&mut self, id: TransitionId, frame: &mut Frame) {
        let model = self.model;
        let transition = &model.transitions[id];
        self.emit(Op::Count);
        self.pass(Site::Taken(id), frame);
        for mark in self.marks.get(&id).cloned().unwrap_or_default().into_iter().chain([TOOK_ANY]) {
            self.emit(Op::Mark(mark));
        }
        if let Some(&flag) = self.took.get(&id) {
            self.set(flag, Val::TRUE);
        }
        let Some(target) = transition.target else { return self.execute(&transition.body, frame) };
        let outer = model.common_parent(transition.source, target);
        self.leave(transition, outer);
        self.execute(&transition.body, frame);
        self.store(
            self.layout.state[transition.machine],
            self.layout.extent[model.initial_leaf(target)].0.into(),
        );
        for state in model.entered(outer, target) {
            self.execute(&model.states[state].entry, &mut Frame::default());
        }
    }

    /// Exits the states that the machine is in, up to `outer`, and stops their clocks.
    fn leave(&mut self, transition: &Transition, outer: Option<StateId>) {
        let (model, machine) = (self.model, transition.machine);
        let leaves = self.layout.leaves[machine].clone();
        let (first, last) =
            transition.source.map_or((0, leaves.len() as i64 - 1), |source| self.layout.extent[source]);
        let exited = |leaf: StateId| model.ancestry(leaf).take_while(move |&state| Some(state) != outer);
        let may_exit: Vec<_> =
            leaves[first as usize..=last as usize].iter().flat_map(|&leaf| exited(leaf)).collect();

        if may_exit.iter().any(|&state| !model.states[state].exit.is_empty()) {
            let current = self.load(self.layout.state[machine]).known_within((first, last));
            self.switch(current, leaves.len(), |b, at| {
                exited(leaves[at])
                    .for_each(|state| b.execute(&model.states[state].exit, &mut Frame::default()));
            });
        }
        for (depth, clock) in self.layout.clocks[machine].clone().into_iter().enumerate() {
            if may_exit
                .iter()
                .any(|&state| self.wiring.longest_after[state] > 0 && self.depth(state) == depth)
            {
                self.store(clock, 0.into());
            }
        }
        for (slot, &debounce) in self.wiring.debounces.iter().enumerate() {
            if model.transitions[debounce].source.is_some_and(|state| may_exit.contains(&state)) {
                self.store(self.layout.debounces[slot], 0.into());
            }
        }
    }

    fn execute(&mut self, block: &[Stmt], frame: &mut Frame) {
        for stmt in block {
            self.size += 1;
            if self.is_too_large() {
                return;
            }
            if let Some(machine) = self.machine {
                self.pass(Site::Statement(machine, stmt.span), frame);
            }
            match &stmt.kind {
                StmtKind::Assign { var, indices, op, value } => self.assign(*var, indices, *op, value, frame),
                StmtKind::Let(local, value) => {
                    let value = self.eval(value, frame);
                    frame.set(*local, value);
                }
                StmtKind::Send(event, args) => {
                    let args = self.arguments(&self.model.events[*event].params, args, frame);
                    self.send(*event, args);
                }
                StmtKind::If(condition, then, otherwise) => {
                    let condition = self.scalar(condition, frame);
                    self.switch(condition, 2, |b, at| {
                        b.execute(if at == 1 { then } else { otherwise }, frame)
                    });
                }
                StmtKind::For(counter, body) => {
                    let lo = self.scalar(&counter.lo, frame);
                    let hi = self.scalar(&counter.hi, frame);
                    let mut round = |b: &mut Self, n: Val| {
                        b.size += 1;
                        frame.set(counter.local, vec![n]);
                        b.execute(body, frame);
                    };
                    match self.unrolled(lo, hi) {
                        Some(rounds) => rounds.for_each(|n| round(self, n.into())),
                        None => self.count_up(lo, hi, |b, n, _| round(b, n)),
                    }
                }
                StmtKind::Start(timer, wait) => self.set_timer(*timer, wait.ticks),
                StmtKind::Stop(timer) => self.set_timer(*timer, 0),
            }
        }
    }

    fn set_timer(&mut self, timer: TimerId, ticks: u64) {
        self.store(self.layout.timers[timer], (ticks as i64).into());
        if let Some(&due) = self.due.get(&timer) {
            self.set(due, Val::FALSE);
        }
    }

    fn assign(&mut self, id: VarId, indices: &[Expr], op: Option<BinaryOp>, value: &Expr, frame: &mut Frame) {
        let var = &self.model.vars[id];
        let mut slice =
            Slice { cells: self.layout.vars[id].clone(), position: 0.into(), len: var.ty.cells() };
        let mut ty = &var.ty;
        for index in indices {
            let Type::Array { element, .. } = ty else { break };
            slice = self.element(slice, index, element.cells(), frame);
            ty = element;
        }
        let mut values = self.eval(value, frame);
        if let Some(op) = op {
            let old = self.load_slice(&slice)[0];
            values = vec![self.arithmetic(op, old, values[0])];
        }
        for (offset, value) in values.into_iter().enumerate() {
            let value = match var.overflow {
                Overflow::Error => self.check(value, ty.bounds()),
                Overflow::Clamp => self.clamp(value, ty.bounds()),
                Overflow::Wrap => self.wrap(value, ty.bounds()),
            };
            self.store_at(&slice.column(offset), slice.position, value);
        }
    }

    /// Settles the step. `groups` holds the `when` transitions of each machine, under each bit of `dirty`.
    ///
    /// No `when` is enabled before a step, so only those whose cells it has written need a look.
    pub fn settle(&mut self, groups: &[Vec<Vec<TransitionId>>]) {
        let Some(dirty) = self.dirty else { return self.emit(Op::Drain) };
        let all = self.get(dirty).hi;
        self.repeat(|b, settled| {
            b.scope(|b, start_over| {
                b.emit(Op::Drain);
                let clean = b.equal(b.get(dirty), 0.into());
                b.leave_if(clean, settled);
                for (bit, machines) in groups.iter().enumerate().map(|(at, machines)| (1i64 << at, machines))
                {
                    b.repeat(|b, next_group| {
                        let own = b.and(b.get(dirty), bit.into());
                        b.branch(own, |_| {}, |b| b.emit(Op::Break(next_group)));
                        b.scope(|b, taken| {
                            machines.iter().for_each(|whens| b.try_each(whens, &Frame::default(), taken));
                            let others = b.and(b.get(dirty), (all - bit).into());
                            b.set(dirty, others);
                            b.emit(Op::Break(next_group));
                        });
                        let earlier = b.and(b.get(dirty), (bit - 1).into());
                        let pending = b.define(0, 1, Op::Pending);
                        let disturbed = b.compute(Alu::Or, earlier, pending);
                        b.leave_if(disturbed, start_over);
                    });
                }
                b.emit(Op::Break(settled));
            });
        });
    }
}
