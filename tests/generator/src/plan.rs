//! The first pass: every name that a body may use, with its type.

use std::collections::BTreeSet;

use crate::Feature;
use crate::dice::Dice;
use crate::types::Type;

/// Variables are added while all control states times all values stay below this. Clocks, channels,
/// faults and gates multiply it, and most combinations cannot be reached.
const CONFIGURATIONS: u64 = 250;

pub struct Plan {
    pub tick_ms: i64,
    /// The value of the constant `K`.
    pub constant: i64,
    pub events: Vec<Event>,
    /// The capacity of each channel.
    pub channels: Vec<i64>,
    pub machines: Vec<Machine>,
    /// Signals and functions. Each may use only those before it, so that there is no cycle.
    pub derived: Vec<Derived>,
    pub faults: Vec<Fault>,
    pub probes: Vec<Probe>,
}

pub struct Event {
    pub name: String,
    pub kind: EventKind,
    pub params: Vec<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Input,
    Output,
    /// A message that is handled in the same step, and its place among those.
    Message(usize),
    /// A message on that channel.
    Queued(usize),
}

pub struct Machine {
    pub name: String,
    pub index: Option<Type>,
    pub vars: Vec<Var>,
    pub timers: usize,
    /// The parent of each state. A state comes after its parent, and a subtree is contiguous.
    pub parents: Vec<Option<usize>>,
    /// Whether `entry` and `exit` send messages. If so, no message changes the machine's state.
    pub announces: bool,
}

pub struct Var {
    pub name: String,
    pub ty: Type,
    /// ` clamp`, ` wrap` or nothing.
    pub overflow: &'static str,
}

pub struct Derived {
    pub name: String,
    pub ty: Type,
    /// The machine of a signal that has one.
    pub owner: Option<usize>,
    /// The parameters of a function; a signal has none.
    pub params: Vec<Type>,
}

pub struct Fault {
    pub name: String,
    pub index: Option<Type>,
}

/// A signal with a fault of its own, which nothing else names. An engine may keep such a fault out
/// of its states, but only if the signal's readers allow it: so the readers vary.
pub struct Probe {
    pub name: String,
    /// Besides the guards of `on` and `every`.
    pub also_read_by: Option<Reader>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    When,
    While,
    Hazard,
}

impl Event {
    pub fn is_message(&self) -> bool {
        matches!(self.kind, EventKind::Message(_) | EventKind::Queued(_))
    }
}

impl Machine {
    /// The first state after this one and all that it contains.
    pub fn after(&self, state: usize) -> usize {
        let outside = |other: &usize| self.parents[*other].is_none_or(|parent| parent < state);
        (state + 1..self.parents.len()).find(outside).unwrap_or(self.parents.len())
    }

    fn instances(&self) -> u32 {
        self.index.as_ref().map_or(1, |index| index.size() as u32)
    }
}

impl Plan {
    pub fn new(dice: &Dice, features: &BTreeSet<Feature>) -> Plan {
        let planner = Planner { dice, features };
        let channels: Vec<i64> =
            (0..planner.some(Feature::Channels, &[1, 1, 1, 2])).map(|_| dice.of(&[1, 1, 2])).collect();
        let machines = planner.machines();
        let readers = [None, None, None, Some(Reader::When), Some(Reader::While), Some(Reader::Hazard)];
        Plan {
            tick_ms: dice.of(&[1000, 1000, 10, 500, 60_000]),
            constant: dice.int(1, 3),
            events: planner.events(channels.len()),
            derived: (0..planner.some(Feature::Signals, &[1, 2, 3, 4]))
                .map(|n| planner.derived(n, machines.len()))
                .collect(),
            faults: (0..planner.some(Feature::Faults, &[1, 2, 2, 3]))
                .map(|n| Fault {
                    name: format!("f{n}"),
                    index: machines.iter().find_map(|it| it.index.clone()).filter(|_| dice.percent(35)),
                })
                .collect(),
            probes: (0..planner.some(Feature::Probes, &[1, 2]))
                .map(|n| Probe { name: format!("probe{n}"), also_read_by: dice.of(&readers) })
                .collect(),
            channels,
            machines,
        }
    }
}

struct Planner<'a> {
    dice: &'a Dice,
    features: &'a BTreeSet<Feature>,
}

impl Planner<'_> {
    fn roll(&self, feature: Feature, chance: usize) -> bool {
        self.features.contains(&feature) && self.dice.percent(chance)
    }

    fn some(&self, feature: Feature, counts: &[usize]) -> usize {
        if self.features.contains(&feature) { self.dice.of(counts) } else { 0 }
    }

    fn scalar(&self) -> Type {
        if self.roll(Feature::Enums, 30) {
            Type::Enum(self.dice.count(2, 3))
        } else if self.dice.percent(35) {
            Type::Bool
        } else {
            let lo = self.dice.of(&[0, 0, 0, 0, 1, -1, -2, -3, 5]);
            Type::Range(lo, lo + self.dice.of(&[1, 2, 2, 3, 4]))
        }
    }

    /// A type with at most that many values, which is at least 2.
    fn ty(&self, limit: u64) -> Type {
        loop {
            let mut ty = self.scalar();
            for chance in [55, 30] {
                if !self.roll(Feature::Arrays, chance) {
                    break;
                }
                let index = if self.roll(Feature::EnumIndices, 50) {
                    Type::Enum(2)
                } else {
                    Type::Range(0, self.dice.of(&[0, 1, 1, 1, 1, 2]))
                };
                ty = Type::Array(Box::new(ty), Box::new(index));
            }
            if ty.size() <= limit {
                return ty;
            }
        }
    }

    /// Parameters with at most that many combinations of values.
    fn params(&self, mut limit: u64) -> Vec<Type> {
        let mut params = Vec::new();
        for _ in 0..self.dice.of(&[0, 1, 1, 2]) {
            if limit >= 2 {
                let ty = self.ty(limit);
                limit /= ty.size();
                params.push(ty);
            }
        }
        params
    }

    fn events(&self, channels: usize) -> Vec<Event> {
        let mut events = Vec::new();
        let mut add =
            |name: String, kind, limit| events.push(Event { name, kind, params: self.params(limit) });
        for n in 0..self.dice.count(2, 4) {
            add(format!("in{n}"), EventKind::Input, 6);
        }
        for n in 0..self.dice.count(1, 3) {
            add(format!("out{n}"), EventKind::Output, 100);
        }
        for n in 0..self.some(Feature::Messages, &[1, 2, 3]) {
            add(format!("msg{n}"), EventKind::Message(n), 20);
        }
        for n in 0..channels + usize::from(channels == 1 && self.dice.percent(40)) {
            add(format!("post{n}"), EventKind::Queued(n % channels), 2);
        }
        events
    }

    fn machines(&self) -> Vec<Machine> {
        let arrayed = self.features.contains(&Feature::Instances);
        let count = if arrayed { self.dice.count(1, 2) } else { self.dice.of(&[1, 2, 2, 2, 3]) };
        let array = arrayed.then(|| self.dice.below(count));
        let mut machines: Vec<Machine> = (0..count).map(|n| self.machine(n, array == Some(n))).collect();
        let mut size: u64 = machines.iter().map(|it| (it.parents.len() as u64).pow(it.instances())).product();
        for n in 0..self.dice.count(2, 4) {
            let machine = &mut machines[self.dice.below(count)];
            let instances = machine.instances();
            let room = (2..=16u64).rev().find(|values| size * values.pow(instances) <= CONFIGURATIONS);
            let Some(room) = room else { continue };
            let ty = self.ty(room);
            size *= ty.size().pow(instances);
            let numeric = ty.layers().any(Type::is_range);
            let overflow = if numeric { self.dice.of(&["", " clamp", " wrap"]) } else { "" };
            machine.vars.push(Var { name: format!("v{n}"), ty, overflow });
        }
        machines
    }

    fn machine(&self, n: usize, arrayed: bool) -> Machine {
        let index = arrayed.then(|| {
            let lo = self.dice.of(&[0, 0, 1, -1]);
            if self.roll(Feature::EnumIndices, 70) { Type::Enum(2) } else { Type::Range(lo, lo + 1) }
        });
        let nested = self.roll(Feature::NestedStates, 75);
        let states = match (nested, arrayed) {
            (true, false) => self.dice.count(3, 6),
            (true, true) => self.dice.count(3, 4),
            (false, false) => self.dice.of(&[1, 2, 2, 3, 3, 4]),
            (false, true) => self.dice.of(&[1, 2, 2, 3]),
        };
        let mut parents = vec![None];
        for state in 1..states {
            // Hanging a state under its predecessor or an ancestor of that keeps subtrees contiguous.
            let ancestors = std::iter::successors(Some(state - 1), |it| parents[*it]);
            parents.push(self.dice.pick(ancestors).filter(|_| nested && self.dice.percent(70)));
        }
        let timers = self.some(Feature::Timers, if arrayed || n > 0 { &[0, 0, 1] } else { &[1, 1, 2] });
        let announces = self.roll(Feature::EntryExit, 30);
        Machine { name: format!("M{n}"), index, vars: Vec::new(), timers, parents, announces }
    }

    fn derived(&self, n: usize, machines: usize) -> Derived {
        let ty = self.ty(30);
        if n > 0 && self.dice.percent(45) {
            let params = (0..self.dice.count(1, 2)).map(|_| self.ty(30)).collect();
            return Derived { name: format!("calc{n}"), ty, owner: None, params };
        }
        let owner = self.dice.percent(60).then(|| self.dice.below(machines));
        Derived { name: format!("sig{n}"), ty, owner, params: Vec::new() }
    }
}
