//! From each assignment to the places that read its value: all-defs, all-uses and du-paths.

use faultweave_model::ir::*;

use super::decisions::{decisions, each_statement};
use super::structure::{Diagram, chain, stage};
use super::{MAX_GOALS, listed, too_many};
use crate::goal::Goal;

/// Where one variable is written and read, each place with its name in ids.
#[derive(Clone, Default)]
struct Flow {
    definitions: Vec<(String, Site)>,
    /// The definitions that replace the whole value.
    kills: Vec<Site>,
    uses: Vec<(String, Vec<Beat>)>,
}

/// The variables that `expr` reads, also through signals and functions.
fn reads(model: &Model, expr: &Expr, found: &mut Vec<VarId>) {
    model.walk_deep(expr, &mut |expr| {
        found.extend(if let ExprKind::Var(pick) = &expr.kind { pick.options() } else { &[] })
    });
    found.sort_unstable();
    found.dedup();
}

fn flows(model: &Model) -> IndexVec<VarId, Flow> {
    let mut flows: IndexVec<VarId, Flow> = model.vars.iter().map(|_| Flow::default()).collect();
    for decision in decisions(model).into_iter().filter(|decision| matches!(decision.site, Site::Tried(_))) {
        for atom in &decision.atoms {
            let (mut read, beats) = (Vec::new(), decision.beats(model, atom, &atom.reached));
            reads(model, &atom.expr, &mut read);
            for var in read {
                match flows[var].uses.last_mut() {
                    Some((name, known)) if *name == decision.name => known.extend(beats.clone()),
                    _ => flows[var].uses.push((decision.name.clone(), beats.clone())),
                }
            }
        }
    }
    each_statement(model, |stmt, site, name| {
        let mut read = Vec::new();
        if let StmtKind::Assign { var, indices, op, .. } = &stmt.kind {
            flows[*var].definitions.push((name(), site));
            flows[*var].kills.extend(indices.is_empty().then_some(site));
            read.extend(op.map(|_| *var));
        }
        stmt.operands().into_iter().for_each(|operand| reads(model, operand, &mut read));
        read.into_iter().for_each(|var| flows[var].uses.push((name(), vec![site.into()])));
    });
    flows
}

fn goal(model: &mut Model, id: String, stages: Vec<Vec<Beat>>, breakers: Vec<Site>) -> Goal {
    Goal::following(
        model,
        id,
        Sequence { stages, breakers },
        "no run carries the value from the assignment to the use without replacing it",
    )
}

pub fn all_defs(model: &mut Model) -> Vec<Goal> {
    let mut goals = Vec::new();
    for (var, Flow { definitions, kills, uses }) in flows(model).into_iter_enumerated() {
        let any_use: Vec<_> = uses.into_iter().flat_map(|(_, beats)| beats).collect();
        let prefix = format!("def:{}", model.var_name(var));
        let each = definitions.into_iter().map(|(name, site)| {
            goal(model, format!("{prefix}:{name}"), vec![vec![site.into()], any_use.clone()], kills.clone())
        });
        goals.extend(listed(&prefix, any_use.len() + kills.len(), each));
    }
    goals
}

pub fn all_uses(model: &mut Model) -> Vec<Goal> {
    let mut goals = Vec::new();
    for (var, Flow { definitions, kills, uses }) in flows(model).into_iter_enumerated() {
        let prefix = format!("use:{}", model.var_name(var));
        let pairs = definitions.iter().flat_map(|from| uses.iter().map(move |to| (from, to)));
        let each = pairs.map(|((from, site), (to, beats))| {
            goal(
                model,
                format!("{prefix}:{from}>{to}"),
                vec![vec![(*site).into()], beats.clone()],
                kills.clone(),
            )
        });
        goals.extend(listed(&prefix, kills.len(), each));
    }
    goals
}

/// The transition of `machine` whose guard or block a site is in.
fn owner(model: &Model, machine: MachineId, site: Site) -> Option<TransitionId> {
    let is_in = |id: TransitionId, span: Span| match site {
        Site::Statement(runner, inner) => {
            runner == machine && inner.file == span.file && (span.start..span.end).contains(&inner.start)
        }
        Site::Tried(other) | Site::Watched(other) | Site::Taken(other) => other == id,
    };
    model
        .transitions
        .iter_enumerated()
        .find(|&(id, t)| t.machine == machine && t.fault.is_none() && is_in(id, t.span))
        .map(|(id, _)| id)
}

/// Each simple path of the machine from an assignment to a use. A pair that is not in two of its transitions has one goal.
pub fn du_paths(model: &mut Model) -> Vec<Goal> {
    let mut goals = Vec::new();
    for (var, Flow { definitions, kills, uses }) in flows(model).into_iter_enumerated() {
        let (machine, first) = (model.vars[var].machine, goals.len());
        let (diagram, mut is_cut) = (Diagram::of(model, machine), false);
        for ((from, site), (to, beats)) in
            definitions.iter().flat_map(|from| uses.iter().map(move |to| (from, to)))
        {
            if goals.len() >= first + MAX_GOALS {
                is_cut = true;
                break;
            }
            let id = format!("du-path:{}:{from}>{to}", model.var_name(var));
            let Some((writer, reader)) = owner(model, machine, *site)
                .zip(owner(model, machine, beats[0].site))
                .filter(|(a, b)| a != b)
            else {
                goals.push(goal(model, id, vec![vec![(*site).into()], beats.clone()], kills.clone()));
                continue;
            };
            let landings =
                diagram.edges.values().flatten().filter(|(id, _)| *id == writer).map(|&(_, to)| to);
            let paths = indexmap::IndexSet::<_>::from_iter(landings)
                .into_iter()
                .flat_map(|from| diagram.simple_paths(model, from, &mut is_cut));
            let arrives = |(_, states): &(_, Vec<StateId>)| {
                diagram.edges[&states[states.len() - 1]].iter().any(|(id, _)| *id == reader)
            };
            for path in indexmap::IndexSet::<_>::from_iter(paths.filter(arrives).map(|(path, _)| path)) {
                let last = matches!(beats[0].site, Site::Statement(..)).then_some(reader);
                let stages = [vec![(*site).into()]]
                    .into_iter()
                    .chain(path.iter().copied().chain(last).map(stage))
                    .chain([beats.clone()]);
                let id = if path.is_empty() { id.clone() } else { format!("{id}:{}", chain(model, &path)) };
                if goals.len() < first + MAX_GOALS {
                    goals.push(goal(model, id, stages.collect(), [&kills[..], &diagram.moves].concat()));
                }
            }
        }
        if is_cut || goals.len() >= first + MAX_GOALS {
            goals.push(too_many(&format!("du-path:{}", model.var_name(var))));
        }
    }
    goals
}
