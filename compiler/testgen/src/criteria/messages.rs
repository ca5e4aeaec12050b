//! The machines as a network: each message from one machine to another, and each chain of those.

use faultweave_model::ir::*;
use indexmap::IndexMap;

use super::decisions::each_statement;
use super::listing::{MAX_COMBINED, MAX_GOALS, too_many};
use crate::goal::Goal;
use faultweave_model::suite::GoalKind;

/// A message that one machine sends and another, or the same, handles.
struct Link {
    from: MachineId,
    message: EventId,
    to: MachineId,
    sends: Vec<SiteVisit>,
    receipts: Vec<SiteVisit>,
}

/// Gives `message` a further argument that says which machine has sent it, and gives the local that has it.
///
/// It lies beyond the locals of every quantifier, so that no guard and no `corrupt` overwrites it.
fn sign(model: &mut Model, message: EventId) -> Local {
    let declared = model.events[message].params.len();
    let mut slot = declared;
    model.edit_expressions(&mut |expr| {
        if let ExprKind::Quantified(_, counter, _) = &expr.kind {
            slot = slot.max(counter.local.index() + 1);
        }
    });
    let no_machine = model.machines.len() as i64;
    let bounds = std::iter::repeat_n(0, slot - declared).chain([no_machine]);
    let params = bounds.map(|hi| Param { name: String::new(), ty: Type::Int { lo: 0, hi } });
    model.events[message].params.extend(params);

    let append = |args: &mut Vec<Expr>, sender: Expr| {
        args.resize(slot, Expr::integer(0));
        args.push(sender);
    };
    for (machine, block) in model.blocks_mut() {
        Stmt::edit(block, &mut |stmt| {
            match &mut stmt.kind {
                StmtKind::Send(sent, args) if *sent == message => {
                    append(args, Expr::integer(machine.raw().into()))
                }
                _ => {}
            }
            true
        });
    }
    for effect in model.faults.iter_mut().flat_map(|fault| &mut fault.effects) {
        match &mut effect.kind {
            EffectKind::Send(sent, args) if *sent == message => append(args, Expr::integer(no_machine)),
            EffectKind::Tamper(sent, Tamper::Corrupt(args)) if *sent == message => {
                append(args, read(slot.into()))
            }
            _ => {}
        }
    }
    slot.into()
}

fn read(local: Local) -> Expr {
    Expr { kind: ExprKind::Local(local), ..Expr::integer(0) }
}

/// The links, and whether there are too many to give all. A receipt counts only if the message is that sender's.
fn links(model: &mut Model) -> (Vec<Link>, bool) {
    let mut sends = IndexMap::<(MachineId, EventId), Vec<Site>>::new();
    each_statement(model, |stmt, site, _| {
        if let (StmtKind::Send(message, _), Site::Statement(machine, _)) = (&stmt.kind, site) {
            sends.entry((machine, *message)).or_default().push(site);
        }
    });
    let of_faults =
        model.faults.iter().flat_map(|fault| &fault.effects).filter_map(|effect| match effect.kind {
            EffectKind::Send(message, _) => Some(message),
            _ => None,
        });
    let mut senders = IndexMap::<EventId, usize>::new();
    sends.keys().map(|key| key.1).chain(of_faults).for_each(|event| *senders.entry(event).or_default() += 1);
    senders
        .retain(|&event, count| *count > 1 && matches!(model.events[event].kind, EventKind::Message { .. }));
    let signed =
        IndexMap::<_, _>::from_iter(senders.into_keys().map(|message| (message, sign(model, message))));

    let mut links = Vec::new();
    for (&(from, message), sites) in &sends {
        if links.len() >= MAX_COMBINED {
            return (links, true);
        }
        let is_own =
            |&local: &Local| Expr::binary(BinaryOp::Eq, read(local), Expr::integer(from.raw().into()));
        let mut receipts = IndexMap::<MachineId, Vec<SiteVisit>>::new();
        for (id, transition) in
            model.behaviour_transitions().filter(|(_, t)| t.trigger == Trigger::On(Stimulus::Event(message)))
        {
            let receipt = SiteVisit { site: Site::Taken(id), condition: signed.get(&message).map(is_own) };
            receipts.entry(transition.machine).or_default().push(receipt);
        }
        let sends: Vec<SiteVisit> = sites.iter().map(|&site| site.into()).collect();
        links.extend(receipts.into_iter().map(|(to, receipts)| Link {
            from,
            message,
            to,
            sends: sends.clone(),
            receipts,
        }));
    }
    (links, false)
}

fn goal(model: &mut Model, kind: GoalKind, path: &[&Link]) -> Goal {
    let hops = path
        .iter()
        .map(|link| format!(">{}>{}", model.events[link.message].name, model.machines[link.to].name));
    let id = kind.id(&model.machines[path[0].from].name).with(String::from_iter(hops));
    let stages = path.iter().flat_map(|link| [link.sends.clone(), link.receipts.clone()]).collect();

    Goal::following(
        model,
        id,
        Sequence { stages, breakers: Vec::new() },
        "in no run does each machine take a transition on the message after it is sent",
    )
}

pub fn edges(model: &mut Model) -> Vec<Goal> {
    let (links, is_cut) = links(model);
    links
        .iter()
        .map(|link| goal(model, GoalKind::Message, &[link]))
        .chain(is_cut.then(|| too_many(&GoalKind::Message.into())))
        .collect()
}

/// Each chain of messages that visits no machine twice, though it may end where it began, and is part of no longer one.
pub fn paths(model: &mut Model) -> Vec<Goal> {
    let (links, mut is_cut) = links(model);
    let mut paths: Vec<Vec<usize>> = (0..links.len()).map(|at| vec![at]).collect();
    let mut next = 0;
    while let Some(path) = paths.get(next).cloned().filter(|_| !is_cut) {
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
    let goals = longest
        .map(|path| goal(model, GoalKind::MessagePath, &Vec::from_iter(path.iter().map(|&at| &links[at]))));
    goals.chain(is_cut.then(|| too_many(&GoalKind::MessagePath.into()))).collect()
}
