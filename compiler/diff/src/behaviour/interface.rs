//! What a tester can do and see on one side, and not in the same way on the other.

use faultweave_model::interp::{Interpreter, Move};
use faultweave_model::ir::*;
use faultweave_search::{Limits, Prover, Query, Scope, Target};
use indexmap::IndexMap;

use super::{Divergence, skeleton};
use crate::{Side, pairs};

/// The work spent on finding a run that shows one change.
const EXAMPLE_WORK: u64 = 2_000_000;

/// An input, output, channel, fault, mitigated failure or tick that has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// Which of those it is.
    pub kind: &'static str,
    /// Its name.
    pub name: String,
    /// What the old side and the new declare of it: the types of its parameters, say. Nothing if it has none.
    pub shapes: [Option<String>; 2],
}

/// The faults that a run of `model` may inject. If observers are `harmless`, an external event that
/// only they notice is no part of a run.
pub fn faults(model: &Model, harmless: bool) -> Vec<FaultId> {
    let named = skeleton::named_faults(model);
    let is_observed = !harmless || !model.nodes.is_empty();
    model
        .faults
        .indices()
        .filter(|id| is_observed || !model.faults[*id].external || named.contains(id))
        .collect()
}

/// The changes, given the `faults` of each side.
pub fn changes(models: [&Model; 2], faults: &[Vec<FaultId>; 2]) -> Vec<Port> {
    let sides = [0, 1].map(|side| ports(models[side], &faults[side]));
    let changed = pairs(sides).filter(|(_, [old, new])| old != new);
    changed.map(|((kind, name), shapes)| Port { kind, name, shapes }).collect()
}

fn ports(model: &Model, faults: &[FaultId]) -> IndexMap<(&'static str, String), String> {
    let mut ports = IndexMap::from([(("tick", String::new()), model.show_ticks(1))]);
    for event in &model.events {
        let kind = match event.kind {
            EventKind::Input { .. } => "input",
            EventKind::Output { .. } => "output",
            EventKind::Message { .. } => continue,
        };
        let types = Vec::from_iter(event.params.iter().map(|param| values(model, &param.ty)));
        let mut shape = if types.is_empty() { String::new() } else { format!("({})", types.join(", ")) };
        if let EventKind::Output { tolerance: Some(late) } = event.kind {
            shape = format!("{shape} within {}", model.show_ticks(late.ticks)).trim().into();
        }
        ports.insert((kind, event.name.clone()), shape);
    }
    ports.extend(model.channels.iter().map(|channel| (("channel", channel.name.clone()), String::new())));
    for fault in faults.iter().map(|&id| &model.faults[id]) {
        ports.insert(
            ("fault", fault.name.clone()),
            if fault.transient { "transient" } else { "permanent" }.into(),
        );
    }
    for (row, mitigation) in model.failures.iter().filter_map(|row| Some((row, row.mitigation?))) {
        // These rules choose the moves of a test, which no single run shows.
        let rule = match model.mitigations[mitigation].rule {
            Rule::Rollforward(to) => format!(", then rollforward {}", model.state_name(to)),
            Rule::Retry(times) => format!(", then retry {times}"),
            Rule::Rollback { to, stop } => {
                format!(", then rollback {}{}", model.state_name(to), if stop { " and stop" } else { "" })
            }
            Rule::Deferred(to) => format!(", then deferred {}", model.state_name(to)),
            Rule::Resume | Rule::Stop | Rule::Internal => String::new(),
        };
        ports.insert(
            ("mitigated failure", row.name.clone()),
            format!("of {}{rule}", model.faults[row.fault].name),
        );
    }
    ports
}

/// A type by its values. The name and the order of an enum are no part of a run.
fn values(model: &Model, ty: &Type) -> String {
    match ty {
        Type::Enum { id, .. } => {
            let mut names = model.enums[*id].values.clone();
            names.sort();
            format!("{{{}}}", names.join(", "))
        }
        Type::Array { element, len, .. } => format!("[{}; {len}]", values(model, element)),
        Type::Bool | Type::Int { .. } => model.show_type(ty),
    }
}

impl Port {
    /// A run that only one side has for the sake of this change, if one is soon found.
    pub(super) fn divergence(&self, interps: &[Interpreter<'_>; 2], limits: &Limits) -> Option<Divergence> {
        [Side::New, Side::Old].into_iter().filter(|side| self.shapes[side.index()].is_some()).find_map(
            |side| {
                let mut model = interps[side.index()].model.clone();
                let (condition, last) = self.occasion(&model, interps[side.other().index()].model)?;
                let target = Target::Node(model.watch(condition));
                let query = Query { budget: Some(EXAMPLE_WORK), ..Query::about([0]) };
                let mut trace = Prover::new(&model, vec![target], Scope::all(&model), limits)
                    .reach(&query)
                    .remove(0)
                    .into_trace()?;
                trace.steps.extend(last.map(|action| (action, Vec::new())));
                let run = faultweave_model::suite::Run::record(&interps[side.index()], &trace);
                Divergence::of(interps, side, &run)
            },
        )
    }

    /// When a run of `model` makes use of this in a way that `other` lacks; or with a move, when it is about to.
    fn occasion(&self, model: &Model, other: &Model) -> Option<(Expr, Option<Move>)> {
        Some(match self.kind {
            "tick" => (Expr::truth(true), Some(Move::Tick)),
            "fault" => {
                let fault = model.faults.position(|it| it.name == self.name)?;
                (Expr::active(fault), self.shapes.iter().all(Option::is_some).then_some(Move::Clear(fault)))
            }
            "channel" => {
                let channel = model.channels.position(|it| it.name == self.name)?;
                let len = Expr { kind: ExprKind::Len(channel), ..Expr::integer(0) };
                (Expr::binary(BinaryOp::Gt, len, Expr::integer(0)), Some(Move::Deliver(channel)))
            }
            "input" => {
                let input = model.events.position(|it| it.name == self.name)?;
                let theirs = other.events.iter().find(|it| it.name == self.name);
                let filter = theirs.and_then(|theirs| beyond(&model.events[input].params, &theirs.params));
                (Expr::condition(ExprKind::Sent(input, filter.map(|it| (Local::new(0), it.into())))), None)
            }
            _ => return None,
        })
    }
}

/// The condition that some argument is outside the bounds of `theirs`, if both lists are of scalars and as long.
fn beyond(ours: &[Param], theirs: &[Param]) -> Option<Expr> {
    let comparable = |(a, b): (&Param, &Param)| {
        std::mem::discriminant(&a.ty) == std::mem::discriminant(&b.ty) && !matches!(a.ty, Type::Array { .. })
    };
    if ours.len() != theirs.len() || !ours.iter().zip(theirs).all(comparable) {
        return None;
    }
    let outside = |(at, (ours, theirs)): (usize, (&Param, &Param))| {
        let ((lo, hi), value) = (
            theirs.ty.bounds(),
            Expr { kind: ExprKind::Local(at.into()), ty: ours.ty.clone(), span: Span::NONE },
        );
        Expr::binary(BinaryOp::Lt, value.clone(), Expr::integer(lo)).or(Expr::binary(
            BinaryOp::Gt,
            value,
            Expr::integer(hi),
        ))
    };
    ours.iter().zip(theirs).enumerate().map(outside).reduce(Expr::or)
}
