//! The integrated model as text: each part with the faults that act on it.

use std::fmt::{self, Display, Formatter};

use faultweave_model::ir::*;
use faultweave_model::wiring::{Override, Wiring};

use faultweave::internal::column;
use faultweave::internal::style::{DOUBT, STRONG};

/// The whole model.
pub struct Ir<'a> {
    model: &'a Model,
    wiring: Wiring<'a>,
}

impl<'a> Ir<'a> {
    /// The text of `model`.
    pub fn new(model: &'a Model) -> Self {
        Ir { model, wiring: Wiring::new(model) }
    }

    /// A line that says what a fault does to the thing above it.
    fn effect(&self, f: &mut Formatter<'_>, indent: usize, fault: FaultId, what: &str) -> fmt::Result {
        writeln!(f, "{:indent$}{DOUBT}under {}{DOUBT:#}: {what}", "", self.model.faults[fault].name)
    }

    fn block(&self, block: &[Stmt]) -> String {
        format!("{{ {} }}", Vec::from_iter(block.iter().map(|stmt| self.model.quote(stmt.span))).join("; "))
    }

    fn interface(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let model = self.model;
        writeln!(f, "tick {}", model.show_ticks(1))?;
        for channel in &model.channels {
            let deadline = channel
                .deadline
                .map_or(String::new(), |deadline| format!(" within {}", model.show_ticks(deadline.ticks)));
            writeln!(f, "channel {}({}){deadline}", channel.name, channel.capacity)?;
        }
        for (id, event) in model.events.iter_enumerated() {
            let params: Vec<_> = event
                .params
                .iter()
                .map(|param| format!("{}: {}", param.name, model.show_type(&param.ty)))
                .collect();
            let (kind, rest) = match &event.kind {
                EventKind::Input { possible, .. } => {
                    ("input", possible.as_ref().map(|it| format!(" while {}", model.quote(it.span))))
                }
                EventKind::Output { tolerance } => {
                    ("output", tolerance.map(|it| format!(" within {}", model.show_ticks(it.ticks))))
                }
                EventKind::Message { via } => {
                    ("message", via.map(|it| format!(" via {}", model.channels[it].name)))
                }
            };
            let params = if params.is_empty() { String::new() } else { format!("({})", params.join(", ")) };
            writeln!(f, "{kind} {}{params}{}", event.name, rest.unwrap_or_default())?;
            for &(fault, tamper) in &self.wiring.tampers[id] {
                let what = match tamper {
                    Tamper::Drop(None) => "lost".into(),
                    Tamper::Drop(Some(condition)) => format!("lost if {}", model.quote(condition.span)),
                    Tamper::Corrupt(args) => format!(
                        "becomes ({})",
                        Vec::from_iter(args.iter().map(|arg| model.quote(arg.span))).join(", ")
                    ),
                    Tamper::Duplicate => "arrives twice".into(),
                    Tamper::Delay(by) => format!("arrives {} late", model.show_ticks(by.ticks)),
                };
                self.effect(f, 2, fault, &what)?;
            }
        }
        self.signals(f, None, 0)
    }

    fn signals(&self, f: &mut Formatter<'_>, machine: Option<MachineId>, indent: usize) -> fmt::Result {
        let model = self.model;
        for (id, signal) in model.signals.iter_enumerated().filter(|(_, signal)| signal.machine == machine) {
            writeln!(
                f,
                "{:indent$}signal {}: {} = {}",
                "",
                signal.name,
                model.show_type(&signal.ty),
                model.quote(signal.value.span)
            )?;
            for &(fault, change) in &self.wiring.overrides[id] {
                let what = if let Override::Value(value) = change {
                    model.quote(value.span)
                } else {
                    "keeps its value".into()
                };
                self.effect(f, indent + 2, fault, &what)?;
            }
        }
        Ok(())
    }

    fn machine(&self, f: &mut Formatter<'_>, id: MachineId, machine: &Machine) -> fmt::Result {
        let model = self.model;
        writeln!(
            f,
            "\n{STRONG}{} {}{STRONG:#}",
            if machine.mitigation.is_some() { "mitigation" } else { "machine" },
            machine.name
        )?;
        self.wiring.freezers[id].iter().try_for_each(|&fault| self.effect(f, 2, fault, "frozen"))?;
        for var in machine.vars.iter().map(|&var| &model.vars[var]) {
            let overflow = match var.overflow {
                Overflow::Error => "",
                Overflow::Clamp => " clamp",
                Overflow::Wrap => " wrap",
            };
            writeln!(
                f,
                "  var {}: {}{overflow} = {}",
                var.name,
                model.show_type(&var.ty),
                model.show_value(&var.ty, &var.initial)
            )?;
        }
        machine.timers.iter().try_for_each(|&timer| writeln!(f, "  timer {}", model.timers[timer].name))?;
        self.signals(f, Some(id), 2)?;
        let mut declared = indexmap::IndexMap::<Option<StateId>, Vec<TransitionId>>::new();
        self.wiring.tried[id]
            .iter()
            .for_each(|&t| declared.entry(model.transitions[t].source).or_default().push(t));
        for &state in &machine.states {
            let (State { name, parent, is_final, entry, exit, .. }, indent) =
                (&model.states[state], 2 * model.ancestry(state).count());
            let initial =
                parent.map_or(Some(machine.initial), |parent| model.states[parent].initial) == Some(state);
            writeln!(
                f,
                "{:indent$}{}{}state {name}",
                "",
                if initial { "initial " } else { "" },
                if *is_final { "final " } else { "" }
            )?;
            for (word, block) in
                [("entry", entry), ("exit", exit)].into_iter().filter(|(_, block)| !block.is_empty())
            {
                writeln!(f, "{:indent$}  {word} {}", "", self.block(block))?;
            }
            declared
                .get(&Some(state))
                .into_iter()
                .flatten()
                .try_for_each(|&t| self.transition(f, t, indent + 2))?;
        }
        declared.get(&None).into_iter().flatten().try_for_each(|&t| self.transition(f, t, 2))
    }

    fn transition(&self, f: &mut Formatter<'_>, id: TransitionId, indent: usize) -> fmt::Result {
        let (model, transition) = (self.model, &self.model.transitions[id]);
        let mut text = format!(
            "{}: {}{}",
            transition.id,
            if transition.priority { "priority " } else { "" },
            model.quote(transition.trigger_span)
        );
        text.extend(transition.guard.as_ref().map(|guard| format!(" if {}", model.quote(guard.span))));
        text.extend(transition.target.map(|target| format!(" -> {}", model.states[target].name)));
        text.extend((!transition.body.is_empty()).then(|| format!(" {}", self.block(&transition.body))));
        match transition.fault {
            Some(fault) => self.effect(f, indent, fault, &text)?,
            None => writeln!(f, "{:indent$}{text}", "")?,
        }
        self.wiring.blockers[id].iter().try_for_each(|&fault| self.effect(f, indent + 2, fault, "blocked"))
    }

    fn faults(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let model = self.model;
        heading(f, "faults", !model.faults.is_empty())?;
        for fault in &model.faults {
            let kind = if fault.external {
                "external"
            } else if fault.transient {
                "transient"
            } else {
                "permanent"
            };
            let possible = fault
                .possible
                .as_ref()
                .map_or(String::new(), |it| format!(" while {}", model.quote(it.span)));
            writeln!(f, "  {} {kind}{possible}", fault.name)?;
            for effect in &fault.effects {
                match &effect.kind {
                    EffectKind::Send(..) => writeln!(f, "    {}", model.quote(effect.span))?,
                    EffectKind::Triggers(other) => writeln!(f, "    triggers {}", model.faults[*other].name)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn observers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (model, names) = (self.model, self.model.node_names());
        heading(f, "observers, in the order in which they are evaluated", !model.nodes.is_empty())?;
        for (node, name) in model.nodes.iter().zip(&names) {
            let parameter = match &node.gate {
                Gate::AtLeast(least, _) => Some(least.to_string()),
                Gate::Held(limit, _) | Gate::Within(limit, _) | Gate::Total(limit, _) => {
                    Some(model.show_ticks(limit.ticks))
                }
                _ => None,
            };
            let arguments = Vec::from_iter(
                parameter.into_iter().chain(node.gate.inputs().into_iter().map(|input| names[input].clone())),
            );
            match &node.gate {
                Gate::Condition(condition) => writeln!(f, "  {name} = {}", model.quote(condition.span))?,
                Gate::Basic(fault) => writeln!(f, "  {name} = active({})", model.faults[*fault].name)?,
                Gate::Same(other) => writeln!(f, "  {name} = {}", names[*other])?,
                gate => writeln!(f, "  {name} = {}({})", gate.keyword(), arguments.join(", "))?,
            }
        }

        let feeds = model.feeds();
        heading(f, "which events feed which gates", !feeds.is_empty())?;
        let width = column(feeds.iter().map(|(event, _)| &names[*event]), 40);
        for (event, gates) in feeds {
            let gates: Vec<_> = gates
                .into_iter()
                .map(|gate| format!("{} ({})", names[gate], model.nodes[gate].gate.keyword()))
                .collect();
            writeln!(
                f,
                "  {:width$}  {}",
                names[event],
                if gates.is_empty() { "none".into() } else { gates.join(", ") }
            )?;
        }
        Ok(())
    }

    fn failures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let model = self.model;
        heading(f, "failures", !model.failures.is_empty())?;
        for failure in &model.failures {
            let handled = failure.mitigation.map_or("handled by the machines".into(), |id| {
                format!("mitigation {}", model.mitigations[id].name)
            });
            writeln!(f, "  {}: fault {}, {handled}", failure.name, model.faults[failure.fault].name)?;
        }
        Ok(())
    }

    fn size(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = self.model.size();
        let power = |log10: f64| match log10 {
            ..12.0 => format!("{:.0}", 10f64.powf(log10)),
            _ => format!("{:.1}e{}", 10f64.powf(log10.fract()), log10.trunc()),
        };
        heading(f, "size, without variables and clocks", true)?;
        writeln!(f, "  {:18} {:>14} {:>14}", "", "states", "transitions")?;
        writeln!(f, "  {:18} {:>14} {:>14}", "integrated", size.states, size.transitions)?;
        let transitions = size.flat_transitions_log10.map_or("0".into(), power);
        writeln!(f, "  {:18} {:>14} {transitions:>14}", "flattened product", power(size.flat_states_log10))
    }
}

fn heading(f: &mut Formatter<'_>, title: &str, needed: bool) -> fmt::Result {
    if needed { writeln!(f, "\n{STRONG}{title}{STRONG:#}") } else { Ok(()) }
}

impl Display for Ir<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.interface(f)?;
        self.model.machines.iter_enumerated().try_for_each(|(id, machine)| self.machine(f, id, machine))?;
        self.faults(f)?;
        self.observers(f)?;
        self.failures(f)?;
        self.size(f)
    }
}
