//! What a cluster does when one of its events occurs.
//!
//! A gate claims a spare as soon as it needs one, even if it is dormant itself. A spare's events are dormant until a
//! gate that is not has claimed it, unless the tree also reads one of them outside any spare gate. These are the
//! conventions of Storm (Volk, Junges and Katoen, 2018).

use rustc_hash::FxHashMap;

use super::{Cluster, Unsolved};
use crate::{Forest, Gate, Kind, Law, NodeId, Ties};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Status {
    /// It can no longer make a difference. States that differ only in such nodes are one state.
    #[default]
    Moot,
    Working,
    Failed,
    /// It can no longer fail.
    Safe,
}

/// The state of one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    status: Status,
    is_dormant: bool,
    /// For a spare gate, the position of the input that it uses.
    uses: u8,
}

pub(super) type State = Box<[Cell]>;

/// A node, which names others by their position in the cluster.
#[derive(Default)]
struct Part {
    gate: Option<Gate>,
    inputs: Vec<usize>,
    /// Its rate in use, and while it is dormant.
    rates: [f64; 2],
    triggers: Vec<usize>,
    /// For an input of a spare gate, what wakes with it: all beneath it, down to the next spare gates.
    module: Vec<usize>,
    /// The spare gates that can claim or wake it.
    owners: Vec<usize>,
    /// Whether it is dormant until one of them wakes it.
    starts_dormant: bool,
    /// An event that is interchangeable with this one, and stands in for it until it has occurred.
    twin: Option<usize>,
}

/// A cluster, ready to run.
pub(super) struct Unit {
    parts: Vec<Part>,
    exits: Vec<usize>,
    /// Whether each is exclusive, and its members.
    restrictions: Vec<(bool, Vec<usize>)>,
    /// The nodes that may have failed at the start, with their probability.
    pub initial: Vec<(usize, f64)>,
}

impl Unit {
    pub fn new(forest: &Forest, cluster: &Cluster) -> Result<Unit, Unsolved> {
        let places: FxHashMap<NodeId, usize> = cluster.nodes.iter().copied().zip(0..).collect();
        let locate =
            |ids: &[NodeId]| ids.iter().filter_map(|id| places.get(id).copied()).collect::<Vec<usize>>();
        let mut parts = Vec::new();
        let mut initial = Vec::new();
        let triggers = forest.triggers();
        for (at, &id) in cluster.nodes.iter().enumerate() {
            let node = &forest.nodes[id];
            let mut part = Part {
                gate: node.gate(),
                inputs: locate(node.inputs()),
                triggers: locate(&triggers[id]),
                ..Part::default()
            };
            let refuse = |why: &str| {
                Err(Unsolved::Because(format!("order matters, and {} {why}", forest.describe(id))))
            };
            match &node.kind {
                Kind::Constant(value) => initial.push((at, f64::from(u8::from(*value)))),
                Kind::Event { law: Law::Initial(probability), .. } => initial.push((at, *probability)),
                Kind::Event { law: Law::Rate(rate), dormancy } => part.rates = [*rate, rate * dormancy],
                Kind::Event { law: Law::Unknown(why), .. } => return refuse(why),
                Kind::Event { law: Law::Probability(_), .. } => {
                    return refuse("has a probability, which unlike a rate does not say when it occurs");
                }
                Kind::Event { .. } | Kind::Gate(Gate::Not | Gate::Xor | Gate::Passing, _) => {
                    return refuse("can become false again");
                }
                Kind::Gate(Gate::Timed | Gate::Total, _) => return refuse("depends on a duration"),
                Kind::Gate(Gate::Spare, inputs) if u8::try_from(inputs.len()).is_err() => {
                    return refuse("has too many spares");
                }
                Kind::Gate(..) => {}
            }
            parts.push(part);
        }
        let restrictions = forest.restrictions.iter().map(|it| (it.exclusive, locate(&it.members)));
        let restrictions = restrictions.filter(|(_, members)| !members.is_empty()).collect();
        let mut unit = Unit { parts, exits: locate(&cluster.exits), restrictions, initial };
        unit.find_modules(&locate(&cluster.in_plain_use));
        unit.find_twins();
        Ok(unit)
    }

    fn find_modules(&mut self, in_plain_use: &[usize]) {
        let (parts, mut awake) = (&mut self.parts, Vec::new());
        for gate in 0..parts.len() {
            if parts[gate].gate != Some(Gate::Spare) {
                continue;
            }
            for input in parts[gate].inputs.clone() {
                let members = module(parts, input);
                members.iter().for_each(|&member| parts[member].owners.push(gate));
                if members.iter().any(|it| in_plain_use.contains(it)) {
                    awake.extend(members.iter().copied());
                }
                parts[input].module = members;
            }
        }
        for part in parts.iter_mut().filter(|it| !it.owners.is_empty()) {
            part.starts_dormant = part.gate == Some(Gate::Spare) || part.rates[0] != part.rates[1];
        }
        awake.into_iter().for_each(|at| parts[at].starts_dormant = false);
    }

    /// Like events that only one `and`, `or` or vote reads are made to occur from left to right, each at the rate
    /// of all that are left. So n of them give n + 1 states, and not 2 to the n.
    fn find_twins(&mut self) {
        let mut uses = vec![0; self.parts.len()];
        let read = self.parts.iter().flat_map(|it| it.inputs.iter().chain(&it.triggers)).chain(&self.exits);
        read.chain(self.restrictions.iter().flat_map(|(_, members)| members)).for_each(|&at| uses[at] += 1);
        for gate in 0..self.parts.len() {
            if !matches!(self.parts[gate].gate, Some(Gate::And | Gate::Or | Gate::AtLeast(_))) {
                continue;
            }
            let mut later = FxHashMap::<_, (usize, f64)>::default();
            for event in self.parts[gate].inputs.clone().into_iter().rev() {
                let Part { rates, ref triggers, .. } = self.parts[event];
                if uses[event] == 1 && rates[0] > 0.0 && triggers.is_empty() {
                    let (next, count) = later.entry(rates.map(f64::to_bits)).or_insert((event, 0.0));
                    self.parts[*next].twin = Some(event).filter(|it| it != next);
                    (*next, *count) = (event, *count + 1.0);
                    self.parts[event].rates = rates.map(|rate| rate * *count);
                }
            }
        }
    }

    /// The state in which nothing has failed.
    pub fn fresh(&self) -> State {
        let cell = |part: &Part| Cell { status: Status::Working, is_dormant: part.starts_dormant, uses: 0 };
        let mut state: State = self.parts.iter().map(cell).collect();
        self.wake(&mut state);
        state
    }

    /// The values of the exits.
    pub fn outcome(&self, state: &[Cell]) -> Vec<bool> {
        self.exits.iter().map(|&exit| state[exit].status == Status::Failed).collect()
    }

    /// The events that can occur on their own, with their rates.
    pub fn rates(&self, state: &[Cell]) -> Vec<(usize, f64)> {
        let rate = |at: usize| (at, self.parts[at].rates[usize::from(state[at].is_dormant)]);
        let is_next = |&at: &usize| self.parts[at].twin.is_none_or(|it| state[it].status != Status::Working);
        working(state).filter(is_next).map(rate).filter(|&(_, rate)| rate > 0.0).collect()
    }

    /// The events that a trigger is about to bring about.
    pub fn due(&self, state: &[Cell]) -> Vec<usize> {
        working(state)
            .filter(|&at| self.parts[at].triggers.iter().any(|&it| state[it].status == Status::Failed))
            .collect()
    }

    /// The state once `events` have occurred in one instant; `None` if a restriction forbids that.
    pub fn after(&self, before: &[Cell], events: &[usize]) -> Result<Option<State>, Unsolved> {
        let mut state = State::from(before);
        events.iter().for_each(|&event| state[event].status = Status::Failed);
        for (at, part) in self.parts.iter().enumerate() {
            if let (Some(gate), Status::Working) = (part.gate, state[at].status) {
                state[at].status = match gate {
                    Gate::Spare => self.claim(at, before, &mut state)?,
                    _ => status(gate, &part.inputs, before, &state),
                };
            }
        }
        let failed = |at: &usize| state[*at].status == Status::Failed;
        let is_kept = |(exclusive, members): &(bool, Vec<usize>)| {
            if *exclusive {
                members.iter().filter(|it| failed(it)).count() < 2
            } else {
                members.is_sorted_by_key(|it| !failed(it))
            }
        };
        if !self.restrictions.iter().all(is_kept) {
            return Ok(None);
        }
        self.wake(&mut state);
        Ok(Some(self.forget(&state)))
    }

    /// Lets a spare gate move on to the first input that it can use.
    fn claim(&self, gate: usize, before: &[Cell], state: &mut [Cell]) -> Result<Status, Unsolved> {
        let current = state[gate].uses;
        for (position, &input) in (0..=u8::MAX).zip(&self.parts[gate].inputs).skip(current.into()) {
            let is_taken = |state: &[Cell]| {
                let uses = |other: usize| self.parts[other].inputs[usize::from(state[other].uses)] == input;
                self.parts[input]
                    .owners
                    .iter()
                    .any(|&it| it != gate && state[it].status == Status::Working && uses(it))
            };
            if state[input].status == Status::Failed || position > current && is_taken(before) {
                continue;
            }
            if position > current && is_taken(state) {
                return Err(Unsolved::Because("two gates can claim one spare in the same instant".into()));
            }
            state[gate].uses = position;
            return Ok(Status::Working);
        }
        Ok(Status::Failed)
    }

    /// Wakes what each spare gate that is awake uses.
    fn wake(&self, state: &mut [Cell]) {
        for (at, part) in self.parts.iter().enumerate().rev().filter(|(_, it)| it.gate == Some(Gate::Spare)) {
            if let Cell { status: Status::Working, is_dormant: false, uses } = state[at] {
                self.parts[part.inputs[usize::from(uses)]]
                    .module
                    .iter()
                    .for_each(|&it| state[it].is_dormant = false);
            }
        }
    }

    /// `state` without all that can no longer affect an exit.
    fn forget(&self, state: &[Cell]) -> State {
        let (mut kept, mut pending) = (vec![Cell::default(); state.len()], self.exits.clone());
        if self.exits.iter().any(|&exit| state[exit].status == Status::Working) {
            pending.extend(self.restrictions.iter().flat_map(|(_, members)| members));
        }
        while let Some(at) = pending.pop() {
            match state[at].status {
                _ if kept[at].status != Status::Moot => {}
                Status::Working => {
                    let Part { inputs, triggers, owners, .. } = &self.parts[at];
                    kept[at] = state[at];
                    pending.extend(inputs.iter().chain(triggers).chain(owners));
                }
                status => kept[at].status = status,
            }
        }
        kept.into()
    }
}

fn working(state: &[Cell]) -> impl Iterator<Item = usize> {
    (0..state.len()).filter(|&at| state[at].status == Status::Working)
}

/// `root` and all beneath it, down to the next spare gates.
fn module(parts: &[Part], root: usize) -> Vec<usize> {
    let mut members = indexmap::IndexSet::from([root]);
    let mut next = 0;
    while let Some(part) = members.get_index(next).map(|&at| &parts[at]) {
        members.extend(part.inputs.iter().filter(|_| part.gate != Some(Gate::Spare)));
        next += 1;
    }
    members.into_iter().collect()
}

/// The status of a gate that was working `before`, now that its inputs are as in `state`.
fn status(gate: Gate, inputs: &[usize], before: &[Cell], state: &[Cell]) -> Status {
    let has_failed = |at: &usize| state[*at].status == Status::Failed;
    let count = |state: &[Cell], status| inputs.iter().filter(|&&it| state[it].status == status).count();
    let (failed, safe) = (count(state, Status::Failed), count(state, Status::Safe));
    let is_tie = |ties| ties == Ties::OutOfOrder && failed > count(before, Status::Failed) + 1;
    let needed = match gate {
        Gate::Pand(ties) if is_tie(ties) || !inputs.is_sorted_by_key(|it| !has_failed(it)) => {
            return Status::Safe;
        }
        Gate::Por(ties) if is_tie(ties) || failed > 0 && !has_failed(&inputs[0]) => return Status::Safe,
        Gate::And | Gate::Pand(_) => inputs.len(),
        Gate::AtLeast(needed) => needed,
        _ => 1,
    };
    match () {
        () if failed >= needed => Status::Failed,
        () if inputs.len() - safe < needed => Status::Safe,
        () => Status::Working,
    }
}
