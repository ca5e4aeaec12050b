//! Inputs that are stored in a variable, and that the code loses, sticks at, or takes for a change when they repeat.

use std::collections::BTreeSet;

use faultweave_model::ir::*;

use super::editor::{all, arguments, guarded, literal, only_if, replace_argument, reuses};
use super::repetition::ROUNDS;
use super::{Bugs, MAX_PARTNERS, Site, spread};

/// A level with no more values than this has bugs for each of them.
const FEW_VALUES: i64 = 5;

/// A transition that stores an argument of an input.
pub struct Level {
    transition: TransitionId,
    pub event: EventId,
    position: usize,
    pub var: VarId,
    /// The machines with several states that read it, or whose state is read together with it.
    pub neighbours: BTreeSet<MachineId>,
}

/// The levels of `model`.
pub fn levels(model: &Model) -> Vec<Level> {
    let (mut levels, readings) = (Vec::new(), readings(model));
    for (id, transition) in model.behaviour_transitions().filter(|(_, it)| it.fault.is_none()) {
        let Trigger::On(Stimulus::Event(event)) = transition.trigger else { continue };
        let Event { kind: EventKind::Input { .. }, params, .. } = &model.events[event] else { continue };
        for stmt in &transition.body {
            if let StmtKind::Assign {
                var, op: None, value: Expr { kind: ExprKind::Local(local), .. }, ..
            } = stmt.kind
                && local.index() < params.len()
                && !reuses(transition, local)
            {
                let together = readings.iter().filter(|(vars, _)| vars.contains(&var)).flat_map(|it| &it.1);
                let neighbours = together.copied().filter(|&it| model.leaves(it).nth(1).is_some()).collect();
                levels.push(Level { transition: id, event, position: local.index(), var, neighbours });
            }
        }
    }
    levels
}

/// For each condition of a transition, the variables that it reads, and its machine with those whose state it reads.
fn readings(model: &Model) -> BTreeSet<(BTreeSet<VarId>, BTreeSet<MachineId>)> {
    let reading = |machine, condition| {
        let (mut vars, mut machines) = (BTreeSet::new(), BTreeSet::from([machine]));
        model.walk_deep(condition, &mut |expr| match &expr.kind {
            ExprKind::Var(pick) => vars.extend(pick.options().iter().copied()),
            ExprKind::InState(pick) => {
                machines.extend(pick.options().iter().map(|&it| model.states[it].machine))
            }
            _ => {}
        });
        (vars, machines)
    };
    let transitions = model.behaviour_transitions();
    transitions.flat_map(|(_, it)| it.conditions().map(|condition| reading(it.machine, condition))).collect()
}

impl Bugs<'_> {
    pub(super) fn of_levels(&mut self, machine: MachineId) {
        let (model, levels) = (self.model, self.levels.clone());
        for level in levels.iter().filter(|it| model.vars[it.var].machine == machine) {
            self.dropped(level);
            let ty = &model.vars[level.var].ty;
            if let (Type::Bool | Type::Enum { .. }, (lo, hi)) = (ty, ty.bounds())
                && hi - lo < FEW_VALUES
            {
                (lo..=hi).for_each(|value| self.of_value(level, value));
            }
        }
    }

    /// A new value is lost if it comes while another machine is away from its initial state, or while a fault hides it.
    fn dropped(&mut self, level: &Level) {
        let (model, id) = (self.model, level.transition);
        let states = level.neighbours.iter().flat_map(|&machine| model.leaves(machine).skip(1));
        for state in spread(states, MAX_PARTNERS) {
            let name = format!("dropped:{}:{}", model.var_name(level.var), model.state_name(state));
            self.add(name, self.site(level), move |editor| editor.withhold(id, Expr::in_state(state)));
        }
        let hides = |effect: &Effect| {
            let (EffectKind::Override(signal, _) | EffectKind::Hold(signal)) = effect.kind else {
                return false;
            };
            let mut reads = false;
            model.signals[signal].value.walk(&mut |it| {
                reads |= matches!(&it.kind, ExprKind::Var(it) if it.options().contains(&level.var))
            });
            reads
        };
        let faults =
            model.faults.iter_enumerated().filter(|(_, it)| it.transient && it.effects.iter().any(hides));
        for (fault, Fault { name, .. }) in spread(faults, MAX_PARTNERS) {
            let name = format!("dropped:{}:{name}", model.var_name(level.var));
            self.add(name, Site::Fault(fault), move |editor| editor.withhold(id, Expr::active(fault)));
        }
    }

    fn of_value(&mut self, level: &Level, value: i64) {
        let (model, site, &Level { transition: id, position, var, .. }) =
            (self.model, self.site(level), level);
        let Var { ty, machine, initial, .. } = &model.vars[var];
        let Some(argument) = arguments(&model.events[level.event]).nth(position) else { return };
        let stored = Expr { kind: ExprKind::Var(Pick::One(var)), ..argument.clone() };
        let is =
            |expr: &Expr, value| Expr::binary(BinaryOp::Eq, expr.clone(), literal(ty, Value::Scalar(value)));
        let show = |value| model.show_value(ty, &Value::Scalar(value));
        let ((lo, hi), name) = (ty.bounds(), format!("{}:{}", model.var_name(var), show(value)));

        // It misses a change from this value to that one.
        for other in (lo..=hi).filter(|&other| other != value && hi - lo > 1) {
            let is_such = is(&stored, value).and(is(&argument, other));
            self.add(format_args!("unchanged:{name}:{}", show(other)), site, move |editor| {
                editor.withhold(id, is_such.clone());
            });
        }
        let is_again = is(&stored, value).and(is(&argument, value));
        let other = literal(ty, Value::Scalar(if value == hi { lo } else { value + 1 }));
        self.add(format_args!("repeated:{name}"), site, move |editor| {
            let mut change = editor.model().transitions[id].clone();
            replace_argument(&mut change, position, &other);
            editor.withhold(id, is_again.clone());
            editor.act(guarded(change, is_again.clone()));
        });
        if *initial == Value::Scalar(value) {
            return;
        }
        let (machine, is_there, leaves) = (*machine, is(&stored, value), is(&argument, value).negated());
        self.add(format_args!("third-time:{name}"), site, move |editor| {
            let (times, was_there) =
                (editor.variable(machine, Type::Int { lo: 0, hi: ROUNDS }), editor.flag(machine));
            let count = times.write(Expr::binary(BinaryOp::Add, times.read(), Expr::integer(1)));
            let arrives = is_there.clone().and(was_there.read().negated());
            editor.on_taking(id, [only_if(arrives, vec![count]), was_there.write(is_there.clone())]);
            let is_third = Expr::binary(BinaryOp::Eq, times.read(), Expr::integer(ROUNDS));
            editor.withhold(id, all([is_third, is_there.clone(), leaves.clone()]));
        });
    }

    fn site(&self, level: &Level) -> Site {
        Site::Reception(self.model.vars[level.var].machine, level.event)
    }
}
