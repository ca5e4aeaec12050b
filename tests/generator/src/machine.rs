//! Machines, their states and their transitions.
//!
//! Most steps must settle. So a `when` leads only to a later state, and a message is answered only
//! with later messages. [`Feature::Livelocks`] lifts both rules.

use crate::Feature;
use crate::plan::{EventKind, Reader};
use crate::term::Level;
use crate::types::{Type, arguments};
use crate::writer::{Scope, Writer, block};

/// Where a transition stands.
#[derive(Clone, Copy)]
pub struct Site {
    pub machine: usize,
    pub state: Option<usize>,
}

impl Writer<'_> {
    pub fn machine(&self, n: usize) -> String {
        let machine = &self.plan.machines[n];
        let scope = self.inside(n, &self.top_level());
        let site = Site { machine: n, state: None };
        let mut members = Vec::new();
        for var in &machine.vars {
            members.push(format!(
                "var {}: {}{} = {}",
                var.name,
                var.ty,
                var.overflow,
                self.plain(&var.ty, &scope)
            ));
        }
        members.extend(self.derived(Some(n)));
        members.extend((0..machine.timers).map(|timer| format!("timer t{timer}")));
        members.extend(self.states(site, &scope));
        for _ in 0..self.dice.of(&[0, 1, 1, 2]) + usize::from(self.has(Feature::Priority)) {
            let priority = self.maybe(Feature::Priority, 60, || "priority ".to_owned());
            members.push(priority + &self.labelled(n, self.transition(site, &scope, None)));
        }
        for timer in 0..machine.timers {
            members
                .push(self.labelled(n, self.complete(format!("on t{timer}"), &scope, self.target(site), 20)));
        }
        members.extend(self.driver_transitions(n, &scope));
        members.extend(self.settling_loop(n).map(|transition| self.labelled(n, transition)));
        members.extend(self.ignore());
        let role = self.dice.of(&["", "", "", "plant ", "sensor ", "controller ", "actuator "]);
        let index = machine.index.as_ref().map(|index| format!("[i: {index}]")).unwrap_or_default();
        format!("{role}machine {}{index} {}", machine.name, block(&members))
    }

    /// The states directly inside a state, or inside the machine.
    fn states(&self, parent: Site, scope: &Scope) -> Vec<String> {
        let parents = &self.plan.machines[parent.machine].parents;
        let children: Vec<usize> = (0..parents.len()).filter(|it| parents[*it] == parent.state).collect();
        let declare = |&state: &usize| {
            let initial = if state == children[0] { "initial " } else { "" };
            let rests = self.dice.maybe(25, || "final ".to_owned());
            format!(
                "{initial}{rests}state S{state} {}",
                block(&self.state_body(parent.machine, state, scope))
            )
        };
        children.iter().map(declare).collect()
    }

    fn state_body(&self, n: usize, state: usize, scope: &Scope) -> Vec<String> {
        let machine = &self.plan.machines[n];
        let site = Site { machine: n, state: Some(state) };
        let mut members = Vec::new();
        for (keyword, chance) in [("entry", 50), ("exit", 30)] {
            if self.roll(Feature::EntryExit, chance) {
                let first_message = if machine.announces { 0 } else { usize::MAX };
                let scope = Scope { first_message, may_choose: true, ..scope.clone() };
                members.push(format!("{keyword} {}", block(&self.statements(&scope, 1))));
            }
        }
        let mut transitions: Vec<String> =
            (0..self.dice.of(&[0, 1, 1, 2])).map(|_| self.transition(site, scope, None)).collect();
        // A ring through the states keeps most of them reachable.
        if self.dice.percent(95) {
            let onward = self.transition(site, scope, Some((state + 1) % machine.parents.len()));
            transitions.insert(self.dice.of(&[0, 0, transitions.len()]), onward);
        }
        members.extend(transitions.into_iter().map(|transition| self.labelled(n, transition)));
        members.extend(self.ignore());
        members.extend(self.states(site, scope));
        members
    }

    fn ignore(&self) -> Option<String> {
        let input = self.event(|it| it.kind == EventKind::Input)?;
        self.roll(Feature::Annotations, 25).then(|| format!("ignore {}", input.name))
    }

    fn labelled(&self, machine: usize, transition: String) -> String {
        let label = self.dice.maybe(50, || {
            let label = self.fresh("l");
            self.labels.borrow_mut().push((machine, label.clone()));
            label + ": "
        });
        label + &transition + &self.dice.maybe(8, || " traces R1".to_owned())
    }

    fn target(&self, site: Site) -> Option<usize> {
        let states = self.plan.machines[site.machine].parents.len();
        self.dice.percent(if site.state.is_some() { 60 } else { 30 }).then(|| self.dice.below(states))
    }

    /// A transition with no label. One that is given its target seldom has a guard.
    pub fn transition(&self, site: Site, scope: &Scope, to: Option<usize>) -> String {
        let guarded = if to.is_some() { 20 } else { 65 };
        let target = to.or_else(|| self.target(site));
        loop {
            let found = match self.dice.below(14) {
                0..=4 => self.on_event(site, scope, target, guarded, |kind| kind == EventKind::Input),
                5..=7 => self.on_event(site, scope, target, guarded, |kind| {
                    matches!(kind, EventKind::Message(_) | EventKind::Queued(_))
                }),
                8 | 9 if self.has(Feature::Time) && site.state.is_some() => {
                    Some(self.complete(format!("after {}", self.duration(3)), scope, target, guarded))
                }
                10 if self.has(Feature::Time) => {
                    Some(self.complete(format!("every {}", self.duration(3)), scope, target, guarded))
                }
                11 | 12 if self.has(Feature::When) => self.when(site, scope, to),
                13 if self.has(Feature::Debounce) => {
                    let trigger = format!("when {} for {}", self.condition(scope, 1), self.duration(2));
                    Some(self.complete(trigger, scope, target, 15))
                }
                _ => None,
            };
            if let Some(found) = found {
                return found;
            }
        }
    }

    fn on_event(
        &self,
        site: Site,
        scope: &Scope,
        mut target: Option<usize>,
        guarded: usize,
        accept: impl Fn(EventKind) -> bool,
    ) -> Option<String> {
        let event = self.event(|it| accept(it.kind))?;
        let params = if self.dice.percent(85) { event.params.as_slice() } else { &[] };
        let mut scope = scope.with_params("a", params);
        if let EventKind::Message(place) = event.kind
            && !self.roll(Feature::Livelocks, 30)
        {
            scope.first_message = place + 1;
            target = target.filter(|_| !self.plan.machines[site.machine].announces);
        }
        let trigger = format!("on {}{}", event.name, arguments((0..params.len()).map(|n| format!("a{n}"))));
        Some(self.complete(trigger, &scope, target, guarded))
    }

    fn when(&self, site: Site, scope: &Scope, to: Option<usize>) -> Option<String> {
        let machine = &self.plan.machines[site.machine];
        let from = site.state.unwrap_or_else(|| self.dice.below(machine.parents.len()));
        let first = if self.roll(Feature::Livelocks, 40) { 0 } else { machine.after(from) };
        let target = to.or_else(|| self.dice.pick(first..machine.parents.len())).filter(|it| *it >= first)?;
        let mut condition = match self.probe(Some(Reader::When)) {
            Some(probe) if self.dice.percent(70) => probe.to_owned(),
            _ => self.condition(scope, 1).at(Level::And),
        };
        if site.state.is_none() {
            let index = if machine.index.is_some() { "[i]" } else { "" };
            condition = format!("{}{index} is S{from} && {condition}", machine.name);
        }
        // A message from here could take the machine back, and so close a loop.
        let first_message = if self.dice.percent(25) { 0 } else { usize::MAX };
        let guard = self.dice.maybe(10, || format!(" if {}", self.condition(scope, 0)));
        Some(self.complete(
            format!("when {condition}{guard}"),
            &Scope { first_message, ..scope.clone() },
            Some(target),
            0,
        ))
    }

    /// A `when` that is taken several times in a step, as it counts a variable down.
    fn settling_loop(&self, machine: usize) -> Option<String> {
        let var = self.dice.pick(self.plan.machines[machine].vars.iter().filter(|var| var.ty.is_range()))?;
        let (name, &Type::Range(lo, hi)) = (&var.name, &var.ty) else { return None };
        if self.roll(Feature::Livelocks, 50) {
            // With `choose`, this loops without end only for some choices.
            let value =
                if self.roll_choice(100) { format!("choose({}..{hi})", hi - 1) } else { hi.to_string() };
            return Some(format!("when {name} == {hi} {{ {name} = {value} }}"));
        }
        self.roll(Feature::When, 25).then(|| {
            let step = if self.roll_choice(80) { "choose(1..2)" } else { "1" };
            let enabled = self.in_state(&self.inside(machine, &self.top_level()), 0);
            format!("when {enabled} && {name} > {lo} {{ {name} = max({name} - {step}, {lo}) }}")
        })
    }

    /// Adds to a trigger a guard, that many times in a hundred, then the target and the block.
    fn complete(&self, trigger: String, scope: &Scope, target: Option<usize>, guarded: usize) -> String {
        let reads_probes = trigger.starts_with("on ") || trigger.starts_with("every ");
        let guard = match self.probe(None).filter(|_| reads_probes && self.dice.percent(30)) {
            Some(probe) => format!(" if {}{probe}", self.dice.of(&["", "", "!"])),
            None => self
                .dice
                .maybe(guarded, || format!(" if {}", self.condition(scope, self.dice.of(&[0, 1, 1, 2])))),
        };
        let body = self.dice.maybe(if target.is_some() { 70 } else { 95 }, || {
            format!(" {}", block(&self.statements(&Scope { may_choose: true, ..scope.clone() }, 1)))
        });
        format!("{trigger}{guard}{}{body}", target.map(|state| format!(" -> S{state}")).unwrap_or_default())
    }
}
