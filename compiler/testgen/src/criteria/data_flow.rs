//! From each assignment to the places that read its value: all-defs, all-uses and du-paths.

use faultweave_model::ir::*;
use faultweave_model::suite::{GoalId, GoalKind};
use faultweave_search::Limits;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::decisions::each_statement;
use super::listing::{Listing, MAX_GOALS, too_many, unlisted};
use super::structure::{Diagram, chain, stage};
use super::uses::{Use, Uses, about};
use crate::goal::Goal;

/// Where one variable is written and read, each place with its name in ids.
struct Flow {
    definitions: Vec<(String, Site)>,
    /// The definitions that replace the whole value.
    kills: Vec<Site>,
    uses: Vec<Use>,
}

fn flows(model: &mut Model) -> IndexVec<VarId, Flow> {
    let flow = |uses| Flow { definitions: Vec::new(), kills: Vec::new(), uses };
    let mut flows: IndexVec<VarId, Flow> = Uses::of(model).vars.into_iter().map(flow).collect();
    each_statement(model, |stmt, site, name| {
        if let StmtKind::Assign { var, indices, .. } = &stmt.kind {
            flows[*var].definitions.push((name(), site));
            flows[*var].kills.extend(indices.is_empty().then_some(site));
        }
    });
    flows
}

fn goal(model: &mut Model, id: GoalId, stages: Vec<Vec<SiteVisit>>, breakers: Vec<Site>) -> Goal {
    let explanation = if stages.iter().any(Vec::is_empty) {
        "no guard, `when` or statement reads the variable"
    } else if breakers.iter().any(|site| matches!(site, Site::Taken(_))) {
        "no run carries the value along this path from the assignment to the use without replacing it"
    } else {
        "no run carries the value from the assignment to the use without replacing it"
    };
    Goal::following(model, id, Sequence { stages, breakers }, explanation)
}

pub fn all_defs(model: &mut Model) -> Vec<Goal> {
    let mut listing = Listing::default();
    for (var, Flow { definitions, kills, uses }) in flows(model).into_iter_enumerated() {
        let any_use: Vec<_> = uses.iter().flat_map(|it| it.visits.clone()).collect();
        let prefix = GoalKind::Def.id(model.var_name(var));
        let each = definitions.into_iter().map(|(name, site)| {
            let stages = vec![vec![site.into()], any_use.clone()];
            about(goal(model, prefix.with(format_args!(":{name}")), stages, kills.clone()), &uses)
        });
        listing.extend(&prefix, any_use.len() + kills.len(), each);
    }
    listing.goals
}

pub fn all_uses(model: &mut Model) -> Vec<Goal> {
    let mut listing = Listing::default();
    for (var, Flow { definitions, kills, uses }) in flows(model).into_iter_enumerated() {
        let prefix = GoalKind::Use.id(model.var_name(var));
        let pairs = definitions.iter().flat_map(|from| uses.iter().map(move |to| (from, to)));
        let each = pairs.map(|((from, site), used)| {
            let (id, stages) = (
                prefix.with(format_args!(":{from}>{}", used.name)),
                vec![vec![(*site).into()], used.visits.clone()],
            );
            about(goal(model, id, stages, kills.clone()), std::slice::from_ref(used))
        });
        listing.extend(&prefix, kills.len(), each);
    }
    listing.goals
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
pub fn du_paths(model: &mut Model, limits: &Limits) -> Vec<Goal> {
    let (mut listing, mut diagrams) = (Listing::default(), FxHashMap::default());
    for (var, flow) in flows(model).into_iter_enumerated() {
        let (machine, prefix) = (model.vars[var].machine, GoalKind::DuPath.id(model.var_name(var)));
        let diagram = diagrams.entry(machine).or_insert_with(|| Diagram::of(model, machine));
        let sites = flow.kills.len() + diagram.moves.len();
        let (room, mut is_cut) = (listing.room(sites).min(MAX_GOALS), false);
        let readers = Vec::from_iter(flow.uses.iter().map(|it| owner(model, machine, it.visits[0].site)));
        let mut ways = Vec::new();
        for definition in &flow.definitions {
            if ways.len() > room || limits.check().is_err() {
                is_cut = true;
                break;
            }
            let writer = owner(model, machine, definition.1);
            let paths = writer.map(|it| diagram.paths_after(model, it, &mut is_cut)).unwrap_or_default();
            for (used, &reader) in flow.uses.iter().zip(&readers) {
                let Some(reader) = reader.filter(|&it| writer.is_some_and(|writer| writer != it)) else {
                    ways.push((definition, used, None));
                    continue;
                };
                let arriving =
                    paths.iter().filter(|(_, end)| diagram.edges[end].iter().any(|it| it.0 == reader));
                let distinct = IndexSet::<_>::from_iter(arriving.map(|(path, _)| path));
                let more = distinct.into_iter().take((room + 1).saturating_sub(ways.len()));
                ways.extend(more.map(|path| (definition, used, Some((path.clone(), reader)))));
            }
        }
        is_cut |= ways.len() > room;
        for ((from, site), used @ Use { name: to, visits, .. }, path) in ways.into_iter().take(room) {
            let (mut id, mut breakers) = (prefix.with(format_args!(":{from}>{to}")), flow.kills.clone());
            let mut stages = vec![vec![(*site).into()]];
            if let Some((path, reader)) = path {
                if !path.is_empty() {
                    id = id.with(format_args!(":{}", chain(model, &path)));
                }
                let last = matches!(visits[0].site, Site::Statement(..)).then_some(reader);
                stages.extend(path.into_iter().chain(last).map(stage));
                breakers.extend(&diagram.moves);
            }
            stages.push(visits.clone());
            listing.push(sites, about(goal(model, id, stages, breakers), std::slice::from_ref(used)));
        }
        listing.goals.extend(is_cut.then(|| match limits.check() {
            Ok(()) => too_many(&prefix),
            Err(doubt) => unlisted(&prefix, doubt.to_string()),
        }));
    }
    listing.goals
}
