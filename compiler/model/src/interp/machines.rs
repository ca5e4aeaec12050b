//! Offers, transitions and statements.

use super::eval::{Frame, arithmetic, check};
use super::step::Step;
use super::*;

/// What a machine can be offered.
#[derive(Clone, Copy)]
pub(super) enum Offer<'a> {
    On(Stimulus, &'a [Value]),
    /// The machine has been in this state for so many ticks.
    After(StateId, u64),
    Every(u64),
    Debounce(TransitionId),
    When,
}

impl<'a> Offer<'a> {
    fn occasion(self) -> Occasion<'a> {
        match self {
            Offer::On(Stimulus::Event(event), args) => Occasion::Event(event, args),
            Offer::When => Occasion::When,
            _ => Occasion::Time,
        }
    }

    fn matches(self, id: TransitionId, transition: &Transition) -> bool {
        match (self, &transition.trigger) {
            (Offer::On(offered, _), Trigger::On(wanted)) => offered == *wanted,
            (Offer::After(state, ticks), Trigger::After(wait)) => {
                transition.source == Some(state) && wait.ticks == ticks
            }
            (Offer::Every(ticks), Trigger::Every(period)) => period.ticks == ticks,
            (Offer::Debounce(due), Trigger::Debounce(..)) => due == id,
            (Offer::When, Trigger::When(_)) => true,
            _ => false,
        }
    }
}

impl Step<'_, '_> {
    /// Lets `machine` take its first enabled transition for `offer`, and says whether it had one.
    pub fn offer(&mut self, machine: MachineId, offer: Offer<'_>) -> Result<bool, Stop> {
        let (model, wiring) = (self.model, &self.interp.wiring);
        self.chooser.turn(machine, offer.occasion(), &self.config);
        // Most transitions are passed over at a glance.
        self.spend(1 + wiring.tried[machine].len() as u64 / 16)?;
        if wiring.freezers[machine].iter().any(|&fault| self.acts(fault)) {
            return Ok(false);
        }
        'transitions: for &id in &wiring.tried[machine] {
            let transition = &model.transitions[id];
            let applies = offer.matches(id, transition)
                && transition.source.is_none_or(|state| self.interp.is_in(&self.config, state))
                && transition.fault.is_none_or(|fault| self.acts(fault))
                && !wiring.blockers[id].iter().any(|&fault| self.acts(fault));
            if !applies {
                continue;
            }
            let mut frame =
                Frame::with(if let Offer::On(_, args) = offer { args.to_vec() } else { Vec::new() });
            self.pass(Site::Tried(id), &mut frame)?;
            for condition in transition.conditions() {
                if !self.test(condition, &mut frame)? {
                    continue 'transitions;
                }
            }
            self.take(id, &mut frame)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn take(&mut self, id: TransitionId, frame: &mut Frame) -> Result<(), Stop> {
        let transition = &self.model.transitions[id];
        if self.record.taken.len() == MAX_TRANSITIONS {
            return Err(RunErrorKind::TooManyTransitions.at(transition.span));
        }
        self.record.taken.push(id);
        self.log(|| Act::Took(id));
        self.pass(Site::Taken(id), frame)?;
        let Some(target) = transition.target else {
            return self.execute(transition.machine, &transition.body, frame);
        };
        let outer = self.model.common_parent(transition.source, target);
        self.leave(transition.machine, outer)?;
        self.execute(transition.machine, &transition.body, frame)?;
        self.enter(outer, target)
    }

    /// Runs the `exit` of each state that `machine` is in, from the innermost up to `outer`.
    pub fn leave(&mut self, machine: MachineId, outer: Option<StateId>) -> Result<(), Stop> {
        let (model, wiring) = (self.model, &self.interp.wiring);
        for state in model.ancestry(self.config.states[machine]).take_while(|&state| Some(state) != outer) {
            self.execute(machine, &model.states[state].exit, &mut Frame::default())?;
            self.config.clocks[state] = 0;
            for (clock, &debounce) in self.config.debounces.iter_mut().zip(&wiring.debounces) {
                if model.transitions[debounce].source == Some(state) {
                    *clock = None;
                }
            }
        }
        Ok(())
    }

    /// Enters `target` from inside `outer`. The machine is in its new innermost state from the first `entry` on.
    pub fn enter(&mut self, outer: Option<StateId>, target: StateId) -> Result<(), Stop> {
        let model = self.model;
        self.chooser.turn(model.states[target].machine, Occasion::Entry, &self.config);
        self.config.states[model.states[target].machine] = model.initial_leaf(target);
        let mut entered = model.entered(outer, target).into_iter();
        entered.try_for_each(|state| {
            self.execute(model.states[state].machine, &model.states[state].entry, &mut Frame::default())
        })
    }

    fn execute(&mut self, machine: MachineId, block: &[Stmt], frame: &mut Frame) -> Result<(), Stop> {
        self.work += block.len() as u64;
        for stmt in block {
            self.pass(Site::Statement(machine, stmt.span), frame)?;
            match &stmt.kind {
                StmtKind::Assign { var, indices, op, value } => {
                    self.assign(*var, indices, *op, value, stmt.span, frame)?
                }
                StmtKind::Let(local, value) => {
                    let value = self.eval(value, frame)?;
                    frame.set(*local, value);
                }
                StmtKind::Send(event, args) => {
                    let args = self.eval_all(args, frame)?;
                    self.send(Sender::Machine(machine), *event, args, stmt.span)?;
                }
                StmtKind::If(condition, then, otherwise) => {
                    let branch = if self.test(condition, frame)? { then } else { otherwise };
                    self.execute(machine, branch, frame)?;
                }
                StmtKind::For(counter, body) => {
                    for n in self.range(counter, frame)? {
                        self.spend(1)?;
                        frame.set(counter.local, Value::Scalar(n));
                        self.execute(machine, body, frame)?;
                    }
                }
                StmtKind::Start(timer, wait) => self.set_timer(*timer, wait.ticks),
                StmtKind::Stop(timer) => self.set_timer(*timer, 0),
            }
        }
        Ok(())
    }

    fn set_timer(&mut self, timer: TimerId, ticks: u64) {
        self.config.timers[timer] = ticks;
        self.due_timers.retain(|&due| due != timer);
    }

    fn assign(
        &mut self,
        id: VarId,
        indices: &[Expr],
        op: Option<BinaryOp>,
        value: &Expr,
        span: Span,
        frame: &mut Frame,
    ) -> Result<(), Stop> {
        let model = self.model;
        let var = &model.vars[id];
        let path = self.path(&var.ty, indices, frame)?;
        let mut value = self.eval(value, frame)?;
        if let Some(op) = op {
            let old = path.iter().fold(&self.config.vars[id], |cell, &at| &cell.items()[at]).scalar();
            self.note_operation(op, old, value.scalar(), false);
            value = Value::Scalar(arithmetic(op, old, value.scalar(), span)?);
        }
        self.note_overflow(var, &value);
        let cell = path.into_iter().fold(&mut self.config.vars[id], |cell, at| match cell {
            Value::Array(items) => &mut items[at],
            Value::Scalar(_) => cell,
        });
        let (lo, hi) = var.ty.bounds();
        let size = i128::from(hi) - i128::from(lo) + 1;
        *cell = match var.overflow {
            Overflow::Error => check(value, &var.ty, span, || format!("`{}`", model.var_name(id)))?,
            Overflow::Clamp => value.map(&|n| n.clamp(lo, hi)),
            Overflow::Wrap => {
                value.map(&|n| (i128::from(lo) + (i128::from(n) - i128::from(lo)).rem_euclid(size)) as i64)
            }
        };
        Ok(())
    }
}
