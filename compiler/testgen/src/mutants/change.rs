//! A mutant's change to the model.
//!
//! A change names its place by a span. The instances of a machine array, and the parts of a component, share their spans, so it acts on
//! all of them, as the edit of the text would.

use faultweave_model::ir::*;

use super::bugs::Bug;

/// What is changed at a place.
#[derive(Clone, Debug)]
pub enum Change {
    /// The expression is rewritten.
    Expr(Rewrite),
    /// The initial value of the variable becomes this, in every instance, or else is shifted by it.
    Initial(Rewrite),
    /// The statement is left out.
    Omit,
    /// The assignment has this operator.
    Assign(Option<BinaryOp>),
    /// The `send` sends this event.
    Send(EventId),
    /// The duration is longer by so many ticks.
    Delay(i64),
    /// The transition is left out.
    Disable,
    /// The transition leads to the state that is declared there, or to none.
    Target(Option<Span>),
    /// The transition leads to a new, empty state.
    Trap,
    /// What leads to the state leads to the one that is declared there instead.
    Bypass(Span),
    /// The state gets a copy of the transition that is written there.
    Copy(Span),
    /// The model gets a bug of code.
    Plant(Bug),
}

/// What becomes of an expression.
#[derive(Clone, Copy, Debug)]
pub enum Rewrite {
    Set(i64),
    Shift(i64),
    /// That cell of a table becomes this.
    Entry(usize, i64),
    Negate,
    /// Only that operand is left.
    Keep(usize),
    Binary(BinaryOp),
    /// A comparison gets that operator, and this on its right.
    Threshold(BinaryOp, i64),
    Logic(LogicOp),
    Quantifier(Quantifier),
}

impl Rewrite {
    pub fn apply(self, expr: &mut Expr) {
        let whole = |expr: &Expr| Box::new(expr.clone());
        match (self, &mut expr.kind) {
            (Rewrite::Binary(new), ExprKind::Binary(op, ..)) => *op = new,
            (Rewrite::Threshold(new, value), ExprKind::Binary(op, _, right)) => {
                *op = new;
                **right = Expr { span: right.span, ..Expr::integer(value) };
            }
            (Rewrite::Logic(new), ExprKind::Logic(op, ..)) => *op = new,
            (Rewrite::Quantifier(new), ExprKind::Quantified(quantifier, ..)) => *quantifier = new,
            (Rewrite::Set(value), kind) => *kind = ExprKind::Literal(Value::Scalar(value)),
            (Rewrite::Entry(at, new), ExprKind::Literal(table)) => {
                let mut cells = table.cells().into_iter().enumerate();
                *table = expr
                    .ty
                    .assemble(&mut || cells.next().map_or(0, |(own, old)| if own == at { new } else { old }));
            }
            (Rewrite::Negate, _) => expr.kind = ExprKind::Unary(UnaryOp::Not, whole(expr)),
            (Rewrite::Keep(operand), _) => *expr = expr.operands()[operand].clone(),
            (Rewrite::Shift(by), _) => {
                let by = Expr { kind: ExprKind::Literal(Value::Scalar(by)), ty: Type::INT, span: expr.span };
                (expr.kind, expr.ty) = (ExprKind::Binary(BinaryOp::Add, whole(expr), by.into()), Type::INT);
            }
            _ => {}
        }
    }
}

/// What an implementation of `model` consists of: it has no observers, and refuses no move of the tester.
pub fn implementation(model: &Model) -> Model {
    let mut bare = Model {
        tick_ms: model.tick_ms,
        enums: model.enums.clone(),
        events: model.events.clone(),
        channels: model.channels.clone(),
        functions: model.functions.clone(),
        signals: model.signals.clone(),
        machines: model.machines.clone(),
        states: model.states.clone(),
        vars: model.vars.clone(),
        timers: model.timers.clone(),
        transitions: model.transitions.clone(),
        faults: model.faults.clone(),
        ports: model.ports.clone(),
        ..Model::default()
    };
    for event in &mut bare.events {
        if let EventKind::Input { possible, .. } = &mut event.kind {
            *possible = None;
        }
    }
    bare.faults.iter_mut().for_each(|fault| fault.possible = None);
    bare.channels.iter_mut().for_each(|channel| channel.deadline = None);
    bare
}

impl Change {
    /// Makes the change at `place`.
    pub fn apply(&self, place: Span, model: &mut Model) {
        match *self {
            Change::Expr(rewrite) => model.edit_expressions(&mut |expr| {
                if expr.span == place {
                    rewrite.apply(expr);
                }
            }),
            Change::Initial(rewrite) => {
                for var in model.vars.iter_mut().filter(|var| var.initial_span == place) {
                    var.initial = var.initial.map(&|old| rewrite.of_constant(old));
                }
            }
            Change::Omit | Change::Assign(_) | Change::Send(_) => {
                model.edit_statements(&mut |stmt| stmt.span != place || self.restate(&mut stmt.kind))
            }
            Change::Delay(by) => delay(model, place, by),
            Change::Disable | Change::Target(_) | Change::Trap => {
                for id in written_at(model, place) {
                    let machine = model.transitions[id].machine;
                    match *self {
                        Change::Target(target) => {
                            model.transitions[id].target = target.and_then(|it| state_at(model, machine, it))
                        }
                        Change::Trap => model.transitions[id].target = Some(add_trap(model, machine)),
                        _ => {
                            let transition = &mut model.transitions[id];
                            // Not even the condition of its `when` is evaluated.
                            (transition.trigger, transition.guard) =
                                (Trigger::When(Expr::truth(false)), None);
                        }
                    }
                }
            }
            Change::Bypass(next) => {
                for id in model.transitions.indices() {
                    let Transition { machine, target, fault, .. } = model.transitions[id];
                    if fault.is_none() && target.is_some_and(|target| model.states[target].span == place) {
                        model.transitions[id].target = state_at(model, machine, next);
                    }
                }
            }
            Change::Plant(ref bug) => bug.plant(model),
            Change::Copy(original) => drop(copy(model, original, place)),
        }
    }

    /// Changes a statement, and says whether it stays.
    fn restate(&self, stmt: &mut StmtKind) -> bool {
        match (self, stmt) {
            (Change::Assign(new), StmtKind::Assign { op, .. }) => *op = *new,
            (Change::Send(new), StmtKind::Send(event, _)) => *event = *new,
            _ => return false,
        }
        true
    }
}

impl Rewrite {
    /// What [`Rewrite::Set`] or [`Rewrite::Shift`] makes of a constant.
    pub fn of_constant(self, old: i64) -> i64 {
        match self {
            Rewrite::Set(new) => new,
            Rewrite::Shift(by) => old.saturating_add(by),
            _ => old,
        }
    }
}

fn delay(model: &mut Model, place: Span, by: i64) {
    let shift = |wait: &mut Duration| {
        if wait.span == place {
            wait.ticks = wait.ticks.saturating_add_signed(by).clamp(1, Duration::MAX_TICKS);
        }
    };
    for transition in &mut model.transitions {
        if let Trigger::After(wait) | Trigger::Every(wait) | Trigger::Debounce(_, wait) =
            &mut transition.trigger
        {
            shift(wait);
        }
    }
    model.edit_statements(&mut |stmt| {
        if let StmtKind::Start(_, wait) = &mut stmt.kind {
            shift(wait);
        }
        true
    });
}

/// The transition that is written at `place`, in each instance.
pub fn written_at(model: &Model, place: Span) -> Vec<TransitionId> {
    model.transitions.indices().filter(|&id| model.transitions[id].span == place).collect()
}

fn state_at(model: &Model, machine: MachineId, place: Span) -> Option<StateId> {
    model.machines[machine].states.iter().copied().find(|&state| model.states[state].span == place)
}

fn add_trap(model: &mut Model, machine: MachineId) -> StateId {
    let trap = model.states.push(State {
        name: "Extra".into(),
        title: None,
        machine,
        parent: None,
        initial: None,
        is_final: false,
        entry: Vec::new(),
        exit: Vec::new(),
        transitions: Vec::new(),
        ignores: Vec::new(),
        span: Span::NONE,
    });
    model.machines[machine].states.push(trap);
    trap
}

/// Copies the transition at `original` into the state at `place`, in each instance, and gives the copies.
pub fn copy(model: &mut Model, original: Span, place: Span) -> Vec<TransitionId> {
    let copies = written_at(model, original).into_iter().filter_map(|id| {
        let state = state_at(model, model.transitions[id].machine, place)?;
        let transition =
            Transition { source: Some(state), span: Span::NONE, ..model.transitions[id].clone() };
        let copy = model.transitions.push(transition);
        model.states[state].transitions.insert(0, copy);
        Some(copy)
    });
    copies.collect()
}
