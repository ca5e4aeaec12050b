//! What the simulator shows between two commands: the state, and the moves on offer.

use faultweave_model::interp::{Config, Interpreter, Menu, Move, Stop};
use faultweave_model::ir::{EventKind, Machine, MachineId, Type};

use faultweave::internal::style::{BAD, DOUBT, FAINT, STRONG};

/// An input with more possible argument lists than this is offered by its parameters.
const MAX_OFFERED: usize = 8;

/// How many argument lists are tried to find that out.
const MAX_TRIED: usize = 4096;

/// The state of each machine, then the channels, the faults, and the hazards and invariants that are amiss.
pub fn state(interp: &Interpreter<'_>, config: &Config) -> String {
    let model = interp.model;
    let machine = |(id, machine): (MachineId, &Machine)| {
        let state = config.states[id];
        let clock =
            (config.clocks[state] > 0).then(|| format!("for {}", model.show_ticks(config.clocks[state])));
        let vars = machine.vars.iter().map(|&id| {
            format!("{} = {}", model.vars[id].name, model.show_value(&model.vars[id].ty, &config.vars[id]))
        });
        let running = machine.timers.iter().filter(|&&timer| config.timers[timer] > 0);
        let timers = running.map(|&timer| {
            format!("{} due in {}", model.timers[timer].name, model.show_ticks(config.timers[timer]))
        });
        let head = format!("{} is {STRONG}{}{STRONG:#}", machine.name, model.states[state].name);
        Vec::from_iter([head].into_iter().chain(clock).chain(vars).chain(timers)).join(", ")
    };
    let mut lines: Vec<_> = interp.machines(config).map(|id| machine((id, &model.machines[id]))).collect();
    for (channel, letters) in
        model.channels.iter().zip(&config.channels).filter(|(_, letters)| !letters.is_empty())
    {
        lines.push(format!(
            "{} holds {}",
            channel.name,
            Vec::from_iter(letters.iter().map(|it| model.show_event(it.event, &it.args))).join(", ")
        ));
    }
    let active = model.faults.iter_enumerated().filter(|&(id, _)| interp.is_active(config, id));
    lines.extend(active.map(|(_, fault)| format!("{DOUBT}{} is active{DOUBT:#}", fault.name)));
    let reached = model.all_hazards().filter(|&(_, node)| config.nodes[node].value);
    lines.extend(reached.map(|(claim, _)| format!("{BAD}the hazard {} is reached{BAD:#}", claim.name)));
    let broken = model.invariants.iter().filter(|invariant| !config.nodes[invariant.node].value);
    lines.extend(
        broken.map(|invariant| format!("{BAD}the invariant {} is false{BAD:#}", invariant.claim.name)),
    );
    lines.iter().map(|line| format!("  {line}\n")).collect()
}

/// The moves that a number picks, and the inputs that have too many argument lists for that.
pub fn offers(interp: &Interpreter<'_>, config: &Config) -> (Vec<Move>, Vec<String>) {
    let model = interp.model;
    let possible = |action: &Move| {
        interp.step(config, action, &mut |_: &Type, menu: Menu<'_>| menu.get(0)).end != Err(Stop::Impossible)
    };
    let (mut moves, mut templates) = (Vec::new(), Vec::new());
    for (id, event) in
        model.events.iter_enumerated().filter(|(_, event)| matches!(event.kind, EventKind::Input { .. }))
    {
        let mut lists = event.argument_lists().map(|args| Move::Input(id, args));
        let found: Vec<_> = lists.by_ref().take(MAX_TRIED).filter(possible).take(MAX_OFFERED + 1).collect();
        if found.len() <= MAX_OFFERED && lists.next().is_none() {
            moves.extend(found);
        } else {
            let params =
                event.params.iter().map(|param| format!("{}: {}", param.name, model.show_type(&param.ty)));
            templates.push(format!("{}({})", event.name, Vec::from_iter(params).join(", ")));
        }
    }
    let others = model.channels.indices().map(Move::Deliver).chain(interp.is_timed().then_some(Move::Tick));
    moves.extend(
        others
            .chain(model.faults.indices().flat_map(|fault| [Move::Inject(fault), Move::Clear(fault)]))
            .filter(possible),
    );
    (moves, templates)
}

/// The moves on offer, numbered.
pub fn menu(interp: &Interpreter<'_>, config: &Config) -> String {
    let (moves, templates) = offers(interp, config);
    let numbered = (1..).zip(&moves).map(|(number, action)| {
        format!("  {FAINT}{number:>2}{FAINT:#} {}\n", interp.model.show_move(action))
    });
    numbered.chain(templates.iter().map(|template| format!("     {template}\n"))).collect()
}
