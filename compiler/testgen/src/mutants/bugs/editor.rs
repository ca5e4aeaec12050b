//! The edits that bugs are made of.
//!
//! Most only keep count of what has happened, and change nothing that a test could see. The others are where the bug
//! *acts*: it withholds a transition, or takes one of its own. In a *probe* those do nothing but set a flag. A probe
//! thus has the runs of the spec, and a search for that flag needs only the slice that the bug depends on.

use faultweave_model::ir::*;

/// Edits a model, and notes in which steps it may then do otherwise.
pub struct Editor<'m> {
    model: &'m mut Model,
    /// Each state in which a step may differ, or `None` for any; with the trigger that it needs, if it needs one.
    pub touched: Vec<(Option<StateId>, Option<Trigger>)>,
    /// In a probe, the transitions that are taken where the bug would act.
    pub markers: Option<Vec<TransitionId>>,
}

/// A variable that the spec does not have.
#[derive(Clone)]
pub struct Memory {
    var: VarId,
    ty: Type,
}

impl Memory {
    pub fn read(&self) -> Expr {
        Expr { kind: ExprKind::Var(Pick::One(self.var)), ty: self.ty.clone(), span: Span::NONE }
    }

    pub fn write(&self, value: Expr) -> Stmt {
        assignment(self.var, value)
    }

    pub fn set(&self, value: bool) -> Stmt {
        self.write(Expr::truth(value))
    }
}

impl<'m> Editor<'m> {
    pub fn new(model: &'m mut Model) -> Self {
        Editor { model, touched: Vec::new(), markers: None }
    }

    pub fn for_probe(model: &'m mut Model) -> Self {
        Editor { markers: Some(Vec::new()), ..Editor::new(model) }
    }

    pub fn model(&self) -> &Model {
        self.model
    }

    /// The model, for an edit that may act in any step. Such a bug has no probe.
    pub fn rewrite(&mut self) -> &mut Model {
        self.touched.push((None, None));
        self.markers = None;
        self.model
    }

    /// A new variable, which begins at its least value and stops at its greatest.
    pub fn variable(&mut self, machine: MachineId, ty: Type) -> Memory {
        let var = self.model.vars.push(Var {
            name: format!("(bug {})", self.model.vars.len()),
            machine,
            initial: ty.assemble(&mut || ty.bounds().0),
            ty: ty.clone(),
            overflow: if matches!(ty, Type::Int { .. }) { Overflow::Clamp } else { Overflow::Error },
            initial_span: Span::NONE,
            span: Span::NONE,
        });
        self.model.machines[machine].vars.push(var);
        Memory { var, ty }
    }

    pub fn flag(&mut self, machine: MachineId) -> Memory {
        self.variable(machine, Type::Bool)
    }

    pub fn timer(&mut self, machine: MachineId) -> TimerId {
        let timer = self.model.timers.push(Timer { name: "(bug)".into(), machine, span: Span::NONE });
        self.model.machines[machine].timers.push(timer);
        timer
    }

    /// Runs `block` at the end of each entry into `state`.
    pub fn on_entry(&mut self, state: StateId, block: impl IntoIterator<Item = Stmt>) {
        self.touched.push((Some(state), None));
        self.model.states[state].entry.extend(block);
    }

    pub fn on_exit(&mut self, state: StateId, block: impl IntoIterator<Item = Stmt>) {
        self.touched.push((Some(state), None));
        self.model.states[state].exit.extend(block);
    }

    /// Runs `block` after that of the transition. The machine has done its exits then, but is still in its old state.
    pub fn on_taking(&mut self, id: TransitionId, block: impl IntoIterator<Item = Stmt>) {
        self.touch(id).body.extend(block);
    }

    /// Acts by not taking a transition where `condition` holds.
    pub fn withhold(&mut self, id: TransitionId, condition: Expr) {
        if self.markers.is_some() {
            let trigger = self.model.transitions[id].trigger.clone();
            return self.take_early(id, trigger, condition);
        }
        let transition = self.touch(id);
        *transition = guarded(transition.clone(), condition.negated());
    }

    /// Acts by taking a transition on another trigger too, where `condition` holds. The same faults block that.
    pub fn take_early(&mut self, original: TransitionId, trigger: Trigger, condition: Expr) {
        let twin =
            self.act(guarded(Transition { trigger, ..self.model.transitions[original].clone() }, condition));
        let Transition { machine, source, .. } = self.model.transitions[twin];
        let list = self.list(machine, source);
        let at = list.iter().position(|&id| id == original).unwrap_or_default();
        list[at..].rotate_right(1);
        for fault in &mut self.model.faults {
            if fault.effects.iter().any(|effect| effect.kind == EffectKind::Block(original)) {
                fault.effects.push(Effect { kind: EffectKind::Block(twin), span: Span::NONE });
            }
        }
    }

    /// Acts by taking `transition`, which is tried after the others of its state.
    pub fn act(&mut self, mut transition: Transition) -> TransitionId {
        if self.markers.is_some() {
            let has_acted = self.flag(transition.machine);
            (transition.target, transition.body) = (None, vec![has_acted.set(true)]);
            transition = guarded(transition, has_acted.read().negated());
        }
        let id = self.note(transition);
        self.markers.iter_mut().for_each(|markers| markers.push(id));
        id
    }

    /// Adds a transition that only keeps count. It is tried after the others of its state.
    pub fn note(&mut self, transition: Transition) -> TransitionId {
        let (source, machine) = (transition.source, transition.machine);
        let id =
            self.model.transitions.push(Transition { id: "(bug)".into(), span: Span::NONE, ..transition });
        self.touch(id);
        self.list(machine, source).push(id);
        id
    }

    fn list(&mut self, machine: MachineId, source: Option<StateId>) -> &mut Vec<TransitionId> {
        match source {
            Some(state) => &mut self.model.states[state].transitions,
            None => &mut self.model.machines[machine].transitions,
        }
    }

    fn touch(&mut self, id: TransitionId) -> &mut Transition {
        let transition = &mut self.model.transitions[id];
        // The condition of a `when` is looked at before the guard, and may have a clock of its own.
        let tested = state_tested(transition).filter(|_| matches!(transition.trigger, Trigger::On(_)));
        self.touched.push((transition.source.or(tested), Some(transition.trigger.clone())));
        transition
    }
}

/// The state that a transition of [`on_ignoring`] is for.
fn state_tested(transition: &Transition) -> Option<StateId> {
    let mut first = transition.guard.as_ref()?;
    while let ExprKind::Logic(LogicOp::And, left, _) = &first.kind {
        first = left;
    }
    match first.kind {
        ExprKind::InState(Pick::One(state)) if first.span == Span::NONE => Some(state),
        _ => None,
    }
}

/// `transition`, if `condition` holds too.
pub fn guarded(transition: Transition, condition: Expr) -> Transition {
    Transition { guard: Some(all(transition.guard.into_iter().chain([condition]))), ..transition }
}

/// A transition that `machine` takes where it is in `state`, is offered `event`, and would take none.
pub fn on_ignoring(
    (machine, state): (MachineId, Option<StateId>),
    event: EventId,
    condition: Expr,
    body: Vec<Stmt>,
) -> Transition {
    let guard = Some(all(state.map(Expr::in_state).into_iter().chain([condition])));
    Transition { guard, body, ..Transition::on(machine, Stimulus::Event(event)) }
}

/// A transition that stays in its state.
pub fn reaction(
    machine: MachineId,
    source: Option<StateId>,
    trigger: Trigger,
    body: Vec<Stmt>,
) -> Transition {
    Transition { source, trigger, body, ..Transition::on(machine, Stimulus::Event(EventId::new(0))) }
}

pub fn statement(kind: StmtKind) -> Stmt {
    Stmt { kind, span: Span::NONE }
}

pub fn assignment(var: VarId, value: Expr) -> Stmt {
    statement(StmtKind::Assign { var, indices: Vec::new(), op: None, value })
}

pub fn only_if(condition: Expr, block: Vec<Stmt>) -> Stmt {
    statement(StmtKind::If(condition, block, Vec::new()))
}

/// A run-time error. It stands for anything at all that a test would see at once.
pub fn crash() -> Stmt {
    let quotient = Expr::binary(BinaryOp::Div, Expr::integer(1), Expr::integer(0));
    only_if(Expr::binary(BinaryOp::Eq, quotient, Expr::integer(0)), Vec::new())
}

pub fn duration(ticks: u64) -> Duration {
    Duration { ticks: ticks.clamp(1, Duration::MAX_TICKS), span: Span::NONE }
}

pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().reduce(Expr::and).unwrap_or(Expr::truth(true))
}

pub fn literal(ty: &Type, value: Value) -> Expr {
    Expr { kind: ExprKind::Literal(value), ty: ty.clone(), span: Span::NONE }
}

pub fn either(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let ty = if matches!(then.ty, Type::Int { .. }) { Type::INT } else { then.ty.clone() };
    Expr { kind: ExprKind::If(condition.into(), then.into(), otherwise.into()), ty, span: Span::NONE }
}

/// The arguments of `event`, as its transitions and the effects of faults see them.
pub fn arguments(event: &Event) -> impl Iterator<Item = Expr> {
    let params = event.params.iter().enumerate();
    params.map(|(at, param)| Expr {
        kind: ExprKind::Local(at.into()),
        ty: param.ty.clone(),
        span: Span::NONE,
    })
}

/// Whether the slot `local` of `transition` is one that it uses for a `let` or a counter. It may be where the
/// transition does not name its arguments.
pub fn reuses(transition: &Transition, local: Local) -> bool {
    let counts = |expr: &Expr| {
        let mut found = false;
        expr.walk(&mut |it| {
            found |= matches!(&it.kind, ExprKind::Quantified(_, counter, _) if counter.local == local)
        });
        found
    };
    let mut found = transition.conditions().any(counts);
    Stmt::walk(&transition.body, &mut |stmt| {
        found |= match &stmt.kind {
            StmtKind::Let(slot, _) => *slot == local,
            StmtKind::For(counter, _) => counter.local == local,
            _ => false,
        } || stmt.operands().into_iter().any(counts);
    });
    found
}

/// Whether the guard of `transition` can stand beside the expressions of another on the same trigger.
pub fn has_portable_guard(model: &Model, transition: &Transition) -> bool {
    let Trigger::On(Stimulus::Event(event)) = transition.trigger else { return true };
    let guard = Transition { body: Vec::new(), ..transition.clone() };
    (0..model.events[event].params.len()).all(|slot| !reuses(&guard, slot.into()))
}

/// Puts `value` in the place of the argument at `position`, wherever `transition` reads that.
pub fn replace_argument(transition: &mut Transition, position: usize, value: &Expr) {
    if reuses(transition, position.into()) {
        return;
    }
    let replace = &mut |expr: &mut Expr| {
        if expr.kind == ExprKind::Local(position.into()) {
            *expr = value.clone();
        }
    };
    transition.guard.iter_mut().for_each(|guard| guard.edit(replace));
    Stmt::edit(&mut transition.body, &mut |stmt| {
        stmt.operands_mut().into_iter().for_each(|operand| operand.edit(replace));
        true
    });
}
