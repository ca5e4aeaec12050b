//! The machines as a network: each message from one machine to another, and each chain of those.

use faultweave_model::ir::*;
use indexmap::IndexMap;

use super::decisions::each_statement;
use super::{MAX_GOALS, too_many};
use crate::goal::Goal;

/// A message that one machine sends and another, or the same, handles.
struct Link {
    from: MachineId,
    message: EventId,
    to: MachineId,
    sends: Vec<Beat>,
    receipts: Vec<Beat>,
    /// Where other machines send it.
    rivals: Vec<Site>,
}

fn links(model: &Model) -> Vec<Link> {
    let mut sends = IndexMap::<(MachineId, EventId), Vec<Site>>::new();
    each_statement(model, |stmt, site, _| {
        if let (StmtKind::Send(message, _), Site::Statement(machine, _)) = (&stmt.kind, site) {
            sends.entry((machine, *message)).or_default().push(site);
        }
    });
    let mut links = Vec::new();
    for (&(from, message), sites) in &sends {
        let mut receipts = IndexMap::<MachineId, Vec<Beat>>::new();
        for (id, transition) in
            model.behaviour_transitions().filter(|(_, t)| t.trigger == Trigger::On(Stimulus::Event(message)))
        {
            receipts.entry(transition.machine).or_default().push(Site::Taken(id).into());
        }
        let rivals: Vec<_> = sends
            .iter()
            .filter(|(key, _)| key.1 == message && key.0 != from)
            .flat_map(|(_, sites)| sites)
            .copied()
            .collect();
        let sends: Vec<Beat> = sites.iter().map(|&site| site.into()).collect();
        links.extend(receipts.into_iter().map(|(to, receipts)| Link {
            from,
            message,
            to,
            sends: sends.clone(),
            receipts,
            rivals: rivals.clone(),
        }));
    }
    links
}

fn goal(model: &mut Model, kind: &str, path: &[&Link]) -> Goal {
    let hops = path
        .iter()
        .map(|link| format!(">{}>{}", model.events[link.message].name, model.machines[link.to].name));
    let id = format!("{kind}:{}{}", model.machines[path[0].from].name, String::from_iter(hops));
    let stages = path.iter().flat_map(|link| [link.sends.clone(), link.receipts.clone()]).collect();
    let breakers = if let [only] = path { only.rivals.clone() } else { Vec::new() };
    Goal::following(
        model,
        id,
        Sequence { stages, breakers },
        "in no run does each machine take a transition on the message after it is sent",
    )
}

pub fn edges(model: &mut Model) -> Vec<Goal> {
    links(model).iter().map(|link| goal(model, "message", &[link])).collect()
}

/// Each chain of messages that visits no machine twice, though it may end where it began, and is part of no longer one.
pub fn paths(model: &mut Model) -> Vec<Goal> {
    let links = links(model);
    let mut paths: Vec<Vec<usize>> = (0..links.len()).map(|at| vec![at]).collect();
    let (mut next, mut is_cut) = (0, false);
    while let Some(path) = paths.get(next).cloned() {
        next += 1;
        let (start, here) = (links[path[0]].from, links[path[path.len() - 1]].to);
        let onward = (0..links.len()).filter(|&at| {
            here != start && links[at].from == here && path.iter().all(|&on| links[on].to != links[at].to)
        });
        for at in onward {
            is_cut |= paths.len() >= MAX_GOALS || 2 * (path.len() + 1) > Sequence::MAX_STAGES;
            paths.extend((!is_cut).then(|| [&path[..], &[at]].concat()));
        }
    }
    let parts: rustc_hash::FxHashSet<_> =
        paths.iter().flat_map(|path| [&path[1..], &path[..path.len() - 1]]).collect();
    let longest = paths.iter().filter(|path| !parts.contains(&path[..]));
    let goals =
        longest.map(|path| goal(model, "message-path", &Vec::from_iter(path.iter().map(|&at| &links[at]))));
    goals.chain(is_cut.then(|| too_many("message-path"))).collect()
}
