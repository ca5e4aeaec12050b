//! Copies of a model whose runs keep clear of some kinds of step.
//!
//! Each kind gets an observer that divides by zero in such a step. An error ends a run, in the interpreter and in
//! every engine, so whatever is generated from the copy goes round those steps. The observers change nothing else,
//! so each run of the copy is a run of the model with the same outputs.

use faultweave_diagnostics::wording::near_miss;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;
use faultweave_model::suite::{Deviation, Test};
use serde_json::Value as Json;

use crate::options::Options;

/// The copy of `model` that has no run with a step of one of those kinds. It is an error if one names something
/// that the model lacks.
pub fn fenced(model: &Model, deviations: &[Deviation]) -> Result<Model, String> {
    let mut copy = Model { is_fenced: !deviations.is_empty(), ..model.clone() };
    for deviation in deviations {
        let is_such = condition(&mut copy, deviation)?;
        let choice = ExprKind::If(is_such.into(), Expr::integer(0).into(), Expr::integer(1).into());
        let divisor = Expr { ty: Type::INT, ..Expr::condition(choice) };
        let quotient = Expr::binary(BinaryOp::Div, Expr::integer(1), divisor);
        copy.watch(Expr::binary(BinaryOp::Eq, quotient, Expr::integer(1)));
    }
    Ok(copy)
}

/// For each of `tests`, whether it makes a step of that kind.
pub fn crossings(model: &Model, options: &Options, deviation: &Deviation, tests: &[Test]) -> Vec<bool> {
    let fence = |model| fenced(model, std::slice::from_ref(deviation)).ok();
    let (whole, tested) = (fence(model), fence(options.tested(model)));
    let [whole, tested] = [&whole, &tested].map(|it| it.as_ref().map(Interpreter::new));
    let crosses = |test: &Test| {
        let (interp, run) = test.origin.as_ref().map_or((&tested, &test.run), |origin| (&whole, origin));
        let interp = interp.as_ref().and_then(|it| it.for_test(test.failure.as_deref()).ok());
        interp.is_some_and(|it| run.replay(&it).is_err())
    };
    tests.iter().map(crosses).collect()
}

/// What is true just after a step of that kind. The observers that it needs are added to `model`.
fn condition(model: &mut Model, deviation: &Deviation) -> Result<Expr, String> {
    let Deviation { transition, input, args, inject, clear, wait, state, reason: _ } = deviation;
    let mut parts = Vec::from_iter(wait.then(|| Expr::condition(ExprKind::Ticked)));
    if let Some(id) = transition {
        let copies =
            named("transition", id, model.transitions.iter_enumerated().map(|(at, it)| (at, &*it.id)))?;
        parts.extend(copies.into_iter().map(|it| Expr::condition(ExprKind::Took(it))).reduce(Expr::or));
    }
    if let Some(name) = input {
        let stimuli =
            model.events.iter_enumerated().filter(|it| !matches!(it.1.kind, EventKind::Output { .. }));
        let event = named("input or message", name, stimuli.map(|(at, it)| (at, &*it.name)))?[0];
        let filter =
            args.as_ref().map(|args| has_arguments(model, &model.events[event], args)).transpose()?;
        parts.push(Expr::condition(ExprKind::Sent(event, filter.map(|it| (Local::new(0), it.into())))));
    } else if args.is_some() {
        return Err("it has `args` and no `input`".into());
    }
    for (name, begins) in [(inject, true), (clear, false)] {
        let Some(name) = name else { continue };
        let fault = named("fault", name, model.faults.iter_enumerated().map(|(at, it)| (at, &*it.name)))?[0];
        let (now, before) = (Expr::active(fault), Expr::previously(model.watch(Expr::active(fault))));
        parts.push(if begins { now.and(before.negated()) } else { before.and(now.negated()) });
    }
    if let Some(name) = state {
        let names = Vec::from_iter(model.states.indices().map(|it| (it, model.state_name(it))));
        let state = named("state", name, names.iter().map(|(at, name)| (*at, &**name)))?[0];
        parts.push(Expr::previously(model.watch(Expr::in_state(state))));
    }
    let nothing = "it names no step; give it a `transition`, `input`, `inject`, `clear`, `wait` or `state`";
    parts.into_iter().reduce(Expr::and).ok_or(nothing.into())
}

/// Those of `all` that are called `name`, of which there is at least one.
fn named<'a, Id>(
    kind: &str,
    name: &str,
    all: impl Iterator<Item = (Id, &'a str)> + Clone,
) -> Result<Vec<Id>, String> {
    let found = Vec::from_iter(all.clone().filter(|it| it.1 == name).map(|it| it.0));
    if found.is_empty() {
        let advice = near_miss(name, all.map(|it| it.1)).map(|near| format!("; did you mean `{near}`?"));
        return Err(format!("the spec has no {kind} `{name}`{}", advice.unwrap_or_default()));
    }
    Ok(found)
}

/// That the locals, which hold the arguments of `event`, are `args`.
fn has_arguments(model: &Model, event: &Event, args: &[Json]) -> Result<Expr, String> {
    let equals = |(at, (param, value)): (usize, (&Param, Value))| {
        let typed = |kind| Expr { ty: param.ty.clone(), ..Expr::condition(kind) };
        Expr::binary(BinaryOp::Eq, typed(ExprKind::Local(Local::new(at))), typed(ExprKind::Literal(value)))
    };
    let values = event.params.iter().zip(model.arguments_from_json(event, args)?);
    Ok(values.enumerate().map(equals).fold(Expr::truth(true), Expr::and))
}
