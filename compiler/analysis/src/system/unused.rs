//! Warnings about how the parts of a system are wired: what is sent and received, by whom, and what is not used.

use faultweave_diagnostics::Code;
use faultweave_model::ir::Role;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checked;
use crate::checker::role;
use crate::facts::Place;
use crate::item::has_machines;
use crate::{Item, Kind, Symbol, Usage};

impl<'db> Checked<'db> {
    pub(super) fn lint_unused(&mut self, uses: &FxHashSet<(&Symbol, Usage)>) {
        // A file of declarations alone is there to be imported.
        let has_machines = has_machines(self.db, self.system);
        for (item, facts) in self.items.clone() {
            for (symbol, range) in &facts.meant_for_use {
                let is = |usages: &[Usage]| usages.iter().any(|&usage| uses.contains(&(symbol, usage)));
                let is_heard = || is(&[Usage::Receive, Usage::Read]);
                let (code, problem) = match symbol.kind {
                    Kind::Gate | Kind::Event if !is(&[Usage::Read]) => {
                        (Code::Unused, "is not an input of any gate, so it cannot affect the top")
                    }
                    _ if !has_machines => continue,
                    Kind::Var if !is(&[Usage::Read, Usage::Write]) => (Code::Unused, "is never used"),
                    Kind::Timer if !is(&[Usage::Write]) => (Code::NeverSent, "is never started"),
                    Kind::Timer if !is(&[Usage::Receive, Usage::Ignore]) => {
                        (Code::NeverReceived, "is started, but no transition waits for it")
                    }
                    Kind::Message | Kind::Output if !is(&[Usage::Send]) => (Code::NeverSent, "is never sent"),
                    Kind::Message if !is_heard() => {
                        (Code::NeverReceived, "is sent, but no machine receives it")
                    }
                    Kind::Input if !is_heard() && !is(&[Usage::Ignore]) => {
                        (Code::NeverReceived, "is received by no machine")
                    }
                    Kind::Channel if !is(&[Usage::Write]) => {
                        (Code::Unused, "carries nothing, since no message is declared `via` it")
                    }
                    Kind::Mitigation if !is(&[Usage::Read]) => {
                        (Code::Unused, "is named by no failure, so it is never tested")
                    }
                    _ => continue,
                };
                self.report(
                    item,
                    code,
                    *range,
                    format!("the {} `{}` {problem}", symbol.kind.noun(), symbol.name),
                );
            }
        }
    }

    /// A sensor reports to a controller, and a controller commands an actuator.
    pub(super) fn lint_roles(&mut self) {
        let db = self.db;
        let messages = |wanted: Role, usage: Usage| {
            let machines = self
                .items
                .iter()
                .filter(move |(it, _)| it.kind(db) == Kind::Machine && role(&it.syntax(db)) == Some(wanted));
            let names = machines.flat_map(|&(item, facts)| facts.names.iter().map(move |it| (item, it)));
            names.filter(move |(_, it)| it.usage == usage && it.symbol.kind == Kind::Message)
        };
        let receivers: FxHashMap<&Symbol, Item<'db>> =
            messages(Role::Actuator, Usage::Receive).map(|(item, it)| (&it.symbol, item)).collect();
        for (sensor, name) in messages(Role::Sensor, Usage::Send).collect::<Vec<_>>() {
            if let Some(actuator) = receivers.get(&name.symbol) {
                let message = format!(
                    "the sensor `{}` sends `{}` straight to the actuator `{}`",
                    sensor.name(db),
                    name.symbol,
                    actuator.name(db)
                );
                self.report(sensor, Code::BypassedController, name.range, message)
                    .label(Place::Declaration(actuator.symbol(db).clone()), "this receives it")
                    .help("no controller gets a say; route it through one");
            }
        }
    }
}
