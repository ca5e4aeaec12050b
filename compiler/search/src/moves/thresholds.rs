//! The constants that each argument of an input meets on its way through a spec.
//!
//! Arguments and constants are followed through variables, messages, signals and functions. Wherever an operator
//! has an argument on one side and a constant on the other, that constant is a threshold of that argument.

use std::collections::{BTreeMap, BTreeSet};

use faultweave_model::ir::*;

/// How often the spec is gone through, which is how many assignments in a row a value is followed across.
const PASSES: usize = 4;
/// How many constants one place keeps.
const MAX_CONSTANTS: usize = 256;

/// An input, and the position of one of its parameters.
pub type Argument = (EventId, usize);

/// What a value may come from.
#[derive(Clone, Default)]
struct Sources {
    arguments: BTreeSet<Argument>,
    constants: BTreeSet<i64>,
}

impl Sources {
    fn add(&mut self, more: &Sources) {
        self.arguments.extend(&more.arguments);
        self.constants.extend(more.constants.iter().take(MAX_CONSTANTS.saturating_sub(self.constants.len())));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Var(VarId),
    Signal(SignalId),
    Param(EventId, usize),
    Operand(FunctionId, usize),
    Result(FunctionId),
}

type Locals = BTreeMap<Local, Sources>;

#[derive(Default)]
pub struct Thresholds {
    pub of: BTreeMap<Argument, BTreeSet<i64>>,
    /// Every integer that the spec mentions.
    pub all: BTreeSet<i64>,
    places: BTreeMap<Place, Sources>,
}

impl Thresholds {
    pub fn new(model: &Model) -> Thresholds {
        let mut found = Thresholds::default();
        for (id, var) in model.vars.iter_enumerated() {
            found.flow(Place::Var(id), &Sources { constants: constants(&var.initial), ..Sources::default() });
        }
        for (id, event) in
            model.events.iter_enumerated().filter(|it| matches!(it.1.kind, EventKind::Input { .. }))
        {
            for at in
                (0..event.params.len()).filter(|&at| matches!(scalar(&event.params[at].ty), Type::Int { .. }))
            {
                found.flow(
                    Place::Param(id, at),
                    &Sources { arguments: [(id, at)].into(), ..Sources::default() },
                );
            }
        }
        (0..PASSES).for_each(|_| found.pass(model));
        found
    }

    fn flow(&mut self, place: Place, sources: &Sources) {
        self.places.entry(place).or_default().add(sources);
    }

    fn read(&self, places: impl IntoIterator<Item = Place>) -> Sources {
        let mut all = Sources::default();
        places.into_iter().filter_map(|place| self.places.get(&place)).for_each(|sources| all.add(sources));
        all
    }

    fn params(&self, model: &Model, event: EventId, first: usize) -> Locals {
        let param = |at| (Local::new(first + at), self.read([Place::Param(event, at)]));
        (0..model.events[event].params.len()).map(param).collect()
    }

    fn pass(&mut self, model: &Model) {
        for transition in &model.transitions {
            let locals = &mut match transition.trigger {
                Trigger::On(Stimulus::Event(event)) => self.params(model, event, 0),
                _ => Locals::new(),
            };
            transition.conditions().for_each(|condition| _ = self.value(model, condition, locals));
            self.block(model, &transition.body, locals);
        }
        for block in model.states.iter().flat_map(|state| [&state.entry, &state.exit]) {
            self.block(model, block, &mut Locals::new());
        }
        let overrides =
            model.faults.iter().flat_map(|fault| &fault.effects).filter_map(|effect| match &effect.kind {
                EffectKind::Override(signal, value) => Some((*signal, value)),
                _ => None,
            });
        for (id, value) in model.signals.iter_enumerated().map(|(id, it)| (id, &it.value)).chain(overrides) {
            let value = self.value(model, value, &mut Locals::new());
            self.flow(Place::Signal(id), &value);
        }
        for (id, function) in model.functions.iter_enumerated() {
            let operand = |at| (Local::new(at), self.read([Place::Operand(id, at)]));
            let mut locals = (0..function.params.len()).map(operand).collect();
            let value = self.value(model, &function.body, &mut locals);
            self.flow(Place::Result(id), &value);
        }
        let of_inputs = model.events.iter_enumerated().filter_map(|(id, event)| match &event.kind {
            EventKind::Input { possible, .. } => Some((Some(id), possible.as_ref()?)),
            _ => None,
        });
        let of_drops =
            model.faults.iter().flat_map(|fault| &fault.effects).filter_map(|effect| match &effect.kind {
                EffectKind::Tamper(event, Tamper::Drop(condition)) => {
                    Some((Some(*event), condition.as_ref()?))
                }
                _ => None,
            });
        let of_nodes = model
            .nodes
            .iter()
            .filter_map(|it| if let Gate::Condition(c) = &it.gate { Some(c) } else { None });
        let others =
            of_nodes.chain(model.faults.iter().flat_map(|fault| &fault.possible)).map(|it| (None, it));
        for (event, condition) in of_inputs.chain(of_drops).chain(others) {
            self.value(model, condition, &mut event.map(|it| self.params(model, it, 0)).unwrap_or_default());
        }
    }

    fn block(&mut self, model: &Model, block: &[Stmt], locals: &mut Locals) {
        Stmt::walk(block, &mut |stmt| {
            let mut values =
                Vec::from_iter(stmt.operands().into_iter().map(|it| self.value(model, it, locals)));
            match &stmt.kind {
                StmtKind::Assign { var, .. } => {
                    self.flow(Place::Var(*var), &values.pop().unwrap_or_default())
                }
                StmtKind::Let(local, _) => drop(locals.insert(*local, values.remove(0))),
                StmtKind::Send(event, _) => values
                    .iter()
                    .enumerate()
                    .for_each(|(at, value)| self.flow(Place::Param(*event, at), value)),
                _ => {}
            }
        });
    }

    fn value(&mut self, model: &Model, expr: &Expr, locals: &mut Locals) -> Sources {
        if let ExprKind::Sent(event, Some((first, _))) = &expr.kind {
            locals.extend(self.params(model, *event, first.index()));
        }
        let mut operands =
            Vec::from_iter(expr.operands().into_iter().map(|it| self.value(model, it, locals)));
        let mut value = match &expr.kind {
            ExprKind::Literal(value) => Sources { constants: constants(value), ..Sources::default() },
            ExprKind::Local(local) => locals.get(local).cloned().unwrap_or_default(),
            ExprKind::Var(pick) => self.read(pick.options().iter().copied().map(Place::Var)),
            ExprKind::Signal(pick) => self.read(pick.options().iter().copied().map(Place::Signal)),
            ExprKind::Call(function, _) => {
                operands
                    .iter()
                    .enumerate()
                    .for_each(|(at, value)| self.flow(Place::Operand(*function, at), value));
                self.read([Place::Result(*function)])
            }
            ExprKind::Unary(UnaryOp::Neg, _) => {
                let Sources { arguments, constants } = operands.remove(0);
                Sources { arguments, constants: constants.into_iter().map(i64::saturating_neg).collect() }
            }
            ExprKind::Index(..) => operands.remove(0),
            ExprKind::Binary(op, ..) => {
                for (side, other) in [(&operands[0], &operands[1]), (&operands[1], &operands[0])] {
                    side.arguments
                        .iter()
                        .for_each(|&it| self.of.entry(it).or_default().extend(&other.constants));
                }
                let mut value = operands.remove(0);
                let other = operands.remove(0);
                let results = value
                    .constants
                    .iter()
                    .flat_map(|&a| other.constants.iter().filter_map(move |&b| op.apply(a, b)));
                value.constants = results.take(MAX_CONSTANTS / 16).collect();
                value.arguments.extend(other.arguments);
                value
            }
            _ => operands.into_iter().fold(Sources::default(), |mut all, operand| {
                all.add(&operand);
                all
            }),
        };
        if !matches!(scalar(&expr.ty), Type::Int { .. }) {
            value = Sources::default();
        } else if expr.operands().iter().all(|it| matches!(it.kind, ExprKind::Literal(_))) {
            self.all.extend(&value.constants);
        }
        value
    }
}

fn scalar(ty: &Type) -> &Type {
    if let Type::Array { element, .. } = ty { scalar(element) } else { ty }
}

fn constants(value: &Value) -> BTreeSet<i64> {
    value.cells().into_iter().take(MAX_CONSTANTS).collect()
}
