//! Faults and their effects.

use crate::Feature;
use crate::machine::Site;
use crate::plan::Event;
use crate::writer::{Scope, Writer, block};

impl Writer<'_> {
    pub fn faults(&self) -> Vec<String> {
        let mut lines: Vec<String> = (0..self.plan.faults.len()).map(|n| self.fault(n)).collect();
        for probe in &self.plan.probes {
            let name = &probe.name;
            let nominal = match self.dice.below(3) {
                0 => self.condition(&Scope::default(), 0).to_string(),
                _ => "false".to_owned(),
            };
            let possible = self.dice.maybe(15, || format!(" while {}", self.condition(&self.top_level(), 0)));
            let lasts = self.dice.of(&["transient", "transient", "transient", "permanent"]);
            let value = self.dice.of(&["true", "true", "!nominal"]);
            lines.push(format!("signal {name}: bool = {nominal}"));
            lines.push(format!("fault {name}_wrong {lasts}{possible} {{ override {name} = {value} }}"));
        }
        lines
    }

    fn fault(&self, n: usize) -> String {
        let fault = &self.plan.faults[n];
        let (index, scope) = match &fault.index {
            Some(index) => (format!("[k: {index}]"), self.top_level().with("k", index, false)),
            None => (String::new(), self.top_level()),
        };
        let lasts = self.dice.of(&["permanent", "transient"]);
        let possible = self.dice.maybe(25, || format!(" while {}", self.condition(&scope, 1)));
        let data = self.maybe(Feature::Annotations, 50, || self.data());
        let mut effects = Vec::new();
        let count = self.dice.of(&[0, 1, 1, 1, 1, 1, 1, 2, 2, 3]);
        while effects.len() < count {
            effects.extend(self.effect(n, &scope).filter(|effect| !effects.contains(effect)));
        }
        let body = if effects.is_empty() { String::new() } else { format!(" {}", block(&effects)) };
        format!("fault {}{index} {lasts}{possible}{data}{body}", fault.name)
    }

    /// A probability or a rate, after a space.
    pub fn data(&self) -> String {
        self.dice.of(&[" probability 0.25", " probability 1e-3", " rate 2e-6/h"]).to_owned()
    }

    fn effect(&self, fault: usize, scope: &Scope) -> Option<String> {
        let machine = self.dice.below(self.plan.machines.len());
        match self.dice.below(22) {
            0..=3 => self.signal_effect(scope),
            4 | 5 => {
                let event = self.event(|_| true)?;
                let scope = scope.with_params("p", &event.params);
                let filter = self.dice.maybe(45, || format!(" if {}", self.condition(&scope, 1)));
                Some(format!("drop {}{filter}", event.name))
            }
            6 | 7 => {
                let (machine, label) = self.dice.pick(self.labels.borrow().iter().cloned())?;
                Some(format!("block {}.{label}", self.victim(machine, scope)))
            }
            8 => Some(format!("freeze {}", self.victim(machine, scope))),
            9..=11 => Some(self.extra_transitions(machine, scope)),
            12 | 13 => self.event(Event::is_message).map(|event| self.send(event, scope)),
            14 | 15 if self.has(Feature::Corrupt) => {
                let event = self.event(|it| !it.params.is_empty())?;
                let values = self.values(&event.params, &scope.with_params("p", &event.params), 2);
                Some(format!("corrupt {} = ({values})", event.name))
            }
            16 | 17 if self.has(Feature::Duplicate) => {
                Some(format!("duplicate {}", self.event(|_| true)?.name))
            }
            18 | 19 if self.has(Feature::Delay) => {
                // Up to four wait at once, each with its arguments and its age.
                let event = self.event(|it| it.is_message() && it.params.iter().all(|ty| ty.size() <= 2))?;
                Some(format!("delay {} {}", event.name, self.duration(2)))
            }
            20 | 21 if self.has(Feature::Triggers) => {
                let later = self.dice.pick(&self.plan.faults[fault + 1..])?;
                let index = later.index.as_ref().map(|index| format!("[{}]", self.plain(index, scope)));
                Some(format!("triggers {}{}", later.name, index.unwrap_or_default()))
            }
            _ => None,
        }
    }

    /// A machine, one instance of an array, or the whole array.
    fn victim(&self, machine: usize, scope: &Scope) -> String {
        if self.dice.percent(20) {
            self.plan.machines[machine].name.clone()
        } else {
            let machine = &self.plan.machines[machine];
            let index = machine.index.as_ref().map(|index| format!("[{}]", self.plain(index, scope)));
            machine.name.clone() + &index.unwrap_or_default()
        }
    }

    fn signal_effect(&self, scope: &Scope) -> Option<String> {
        let signals = self.plan.derived.iter().enumerate().filter(|(_, it)| it.params.is_empty());
        let (rank, signal) = self.dice.pick(signals)?;
        let owner = signal.owner.map(|machine| self.victim(machine, scope) + ".").unwrap_or_default();
        if self.roll(Feature::Hold, 50) {
            return Some(format!("hold {owner}{}", signal.name));
        }
        let scope = Scope { derived: rank, ..scope.with("nominal", &signal.ty, false) };
        Some(format!("override {owner}{} = {}", signal.name, self.value(&signal.ty, &scope, 2)))
    }

    fn extra_transitions(&self, machine: usize, scope: &Scope) -> String {
        let states = self.plan.machines[machine].parents.len();
        let site = Site { machine, state: self.dice.percent(60).then(|| self.dice.below(states)) };
        let inside = self.inside(machine, scope);
        let transitions: Vec<String> =
            (0..self.dice.of(&[1, 1, 2])).map(|_| self.transition(site, &inside, None)).collect();
        let state = site.state.map(|state| format!(".S{state}")).unwrap_or_default();
        format!("in {}{state} {}", self.victim(machine, scope), block(&transitions))
    }
}
