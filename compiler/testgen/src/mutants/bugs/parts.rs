//! One part has a wrong constant.
//!
//! A mutant changes a component in all its parts, so a test of any one of them kills it. That says nothing of a constant
//! whose value differs between the parts, so that is made wrong in each part by itself.

use faultweave_model::ir::*;
use indexmap::IndexMap;

use super::{Bugs, MAX_SHOWN, Site, spread};
use crate::mutants::catalogue::{own_transitions, read_definitions};
use crate::mutants::change::{Change, Rewrite};
use crate::mutants::expressions::MAX_ENTRIES;

/// One copy of some of a component's code.
#[derive(Clone, Copy)]
pub enum Owner {
    Machine(MachineId),
    Signal(SignalId),
    Function(FunctionId),
}

/// What is written at a place, as one part has it.
#[derive(Clone, Copy)]
pub enum Constant<'m> {
    Literal(&'m Value, &'m Type),
    Initial(&'m Var),
    Ticks(u64),
}

impl Constant<'_> {
    fn cells(self) -> Vec<i64> {
        match self {
            Constant::Literal(value, _) | Constant::Initial(Var { initial: value, .. }) => value.cells(),
            Constant::Ticks(ticks) => vec![ticks as i64],
        }
    }

    /// The changes that make it wrong by the least.
    fn slips(self) -> Vec<Change> {
        let beside = |value: i64, ty: &Type| {
            let (lo, hi) = ty.bounds();
            [-1, 1]
                .into_iter()
                .filter_map(move |by| value.checked_add(by))
                .filter(move |it| (lo..=hi).contains(it))
        };
        match self {
            Constant::Literal(Value::Scalar(_), Type::Int { .. }) => {
                [-1, 1].map(|by| Change::Expr(Rewrite::Shift(by))).into()
            }
            Constant::Literal(&Value::Scalar(value), ty) => {
                beside(value, ty).map(|it| Change::Expr(Rewrite::Set(it))).collect()
            }
            Constant::Literal(table, ty) => {
                let entries = spread(table.cells().into_iter().enumerate(), MAX_ENTRIES).into_iter();
                let entry = |(at, old)| beside(old, ty).map(move |new| Change::Expr(Rewrite::Entry(at, new)));
                entries.flat_map(entry).collect()
            }
            Constant::Initial(&Var { initial: Value::Scalar(value), ref ty, .. }) => {
                beside(value, ty).map(|it| Change::Initial(Rewrite::Set(it))).collect()
            }
            Constant::Initial(_) => Vec::new(),
            Constant::Ticks(ticks) => {
                [-1, 1].into_iter().filter(|&by| by > 0 || ticks > 1).map(Change::Delay).collect()
            }
        }
    }
}

impl Owner {
    fn name(self, model: &Model) -> String {
        match self {
            Owner::Machine(id) => model.machines[id].name.clone(),
            Owner::Signal(id) => model.signal_name(id),
            Owner::Function(id) => model.functions[id].name.clone(),
        }
    }

    fn constants<'m>(self, model: &'m Model) -> Vec<(Span, Constant<'m>)> {
        let (mut found, mut roots) = (Vec::new(), Vec::new());
        match self {
            Owner::Signal(id) => roots.push(&model.signals[id].value),
            Owner::Function(id) => roots.push(&model.functions[id].body),
            Owner::Machine(id) => {
                let machine = &model.machines[id];
                let vars = machine.vars.iter().map(|&var| &model.vars[var]);
                found.extend(vars.map(|var| (var.initial_span, Constant::Initial(var))));
                let states = machine.states.iter().map(|&state| &model.states[state]);
                let mut blocks = Vec::from_iter(states.flat_map(|state| [&state.entry, &state.exit]));
                for transition in own_transitions(model, machine) {
                    if let Trigger::After(wait) | Trigger::Every(wait) | Trigger::Debounce(_, wait) =
                        transition.trigger
                    {
                        found.push((wait.span, Constant::Ticks(wait.ticks)));
                    }
                    roots.extend(transition.conditions());
                    blocks.push(&transition.body);
                }
                for block in blocks {
                    Stmt::walk(block, &mut |stmt| {
                        if let StmtKind::Start(_, wait) = stmt.kind {
                            found.push((wait.span, Constant::Ticks(wait.ticks)));
                        }
                        roots.extend(stmt.operands());
                    });
                }
            }
        }
        for root in roots.into_iter().filter(|it| !it.chooses()) {
            root.walk(&mut |expr| {
                if let ExprKind::Literal(value) = &expr.kind {
                    found.push((expr.span, Constant::Literal(value, &expr.ty)));
                }
            });
        }
        found
    }

    /// Makes `change` at `place` in this copy alone.
    fn change(self, change: &Change, place: Span, model: &mut Model) {
        let mut all = model.clone();
        change.apply(place, &mut all);
        match self {
            Owner::Signal(id) => std::mem::swap(&mut model.signals[id], &mut all.signals[id]),
            Owner::Function(id) => std::mem::swap(&mut model.functions[id], &mut all.functions[id]),
            Owner::Machine(id) => {
                take(&mut model.vars, all.vars, |it| it.machine == id);
                take(&mut model.states, all.states, |it| it.machine == id);
                take(&mut model.transitions, all.transitions, |it| it.machine == id);
            }
        }
    }
}

/// Puts the `wanted` entries of `changed` in their places in `table`.
fn take<'t, T: 't>(
    table: impl IntoIterator<Item = &'t mut T>,
    changed: impl IntoIterator<Item = T>,
    wanted: impl Fn(&T) -> bool,
) {
    table.into_iter().zip(changed).filter(|(_, new)| wanted(new)).for_each(|(old, new)| *old = new);
}

/// The places in components whose constant differs between the copies, with each copy.
pub fn varying_constants(model: &Model) -> IndexMap<Span, Vec<(Owner, Constant<'_>)>> {
    let mut places = IndexMap::<_, Vec<_>>::new();
    if model.parts.is_empty() {
        return places;
    }
    let (signals, functions) = read_definitions(model);
    let owners = (model.behaviour().map(|(id, _)| Owner::Machine(id)))
        .chain(signals.into_iter().map(Owner::Signal))
        .chain(functions.into_iter().map(Owner::Function));
    for owner in owners.filter(|it| model.part_of(&it.name(model)).is_some()) {
        for (place, constant) in owner.constants(model).into_iter().filter(|it| it.0 != Span::NONE) {
            places.entry(place).or_default().push((owner, constant));
        }
    }
    places.retain(|_, copies| copies.iter().any(|(_, it)| it.cells() != copies[0].1.cells()));
    places
}

impl Bugs<'_> {
    pub(super) fn of_parts(&mut self) {
        for (place, copies) in varying_constants(self.model) {
            for (owner, constant) in spread(copies, MAX_SHOWN) {
                let site = match owner {
                    Owner::Machine(machine) => Site::Machine(machine),
                    Owner::Signal(_) | Owner::Function(_) => Site::Text(place),
                };
                for change in constant.slips() {
                    self.add(format!("one-part:{}", owner.name(self.model)), site, move |editor| {
                        owner.change(&change, place, editor.rewrite());
                    });
                }
            }
        }
    }
}
