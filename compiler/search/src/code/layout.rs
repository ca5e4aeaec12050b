//! Which cells a configuration is kept in.

use faultweave_model::interp::{Interpreter, MAX_DELAYED};
use faultweave_model::ir::*;

use super::{CellId, Kind};

/// What a cell is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Stored: a machine's state, a fault, the shape of a queue.
    Control,
    /// Stored: a value.
    Data,
    /// Stored: a count of ticks.
    Clock,
    /// An argument of the input that begins the step.
    Argument,
    /// Written in a step before it is read there.
    Scratch,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub lo: i64,
    pub hi: i64,
    pub purpose: Purpose,
    /// What the user calls it, for saying what made a search hard.
    pub name: String,
    /// The machine that owns it, or else the first that uses it. Cells of one machine are kept together.
    pub home: Option<MachineId>,
}

impl Cell {
    pub fn is_stored(&self) -> bool {
        !matches!(self.purpose, Purpose::Argument | Purpose::Scratch)
    }

    /// How many bits its distance from `lo` takes.
    pub fn bits(&self) -> u32 {
        u64::BITS - self.hi.abs_diff(self.lo).leading_zeros()
    }
}

/// How a search knows whether a fault is injected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// It never is.
    Never,
    Stored(CellId),
    /// Injecting and clearing it is always possible and changes nothing by itself, so each step
    /// decides it afresh. The number is its position in [`Layout::free`].
    Free(usize),
}

impl Presence {
    pub fn cell(self) -> Option<CellId> {
        if let Presence::Stored(cell) = self { Some(cell) } else { None }
    }
}

/// A channel, or the messages that `delay` holds back. Each field has a cell for each position,
/// which is at its least value while that position is empty.
#[derive(Clone, Debug)]
pub struct Queue {
    pub events: Vec<EventId>,
    pub len: CellId,
    /// The message, as a position in `events`.
    pub tag: Vec<CellId>,
    pub ticks: Vec<CellId>,
    pub args: Vec<Vec<CellId>>,
}

impl Queue {
    /// The cells that say which messages it holds.
    pub fn contents(&self) -> impl Iterator<Item = CellId> {
        [&self.len].into_iter().chain(&self.tag).chain(self.args.iter().flatten()).copied()
    }
}

/// The parts of a configuration that a search leaves out of the stored state, or adds to it.
#[derive(Clone, Debug)]
pub struct Reductions {
    /// The faults that may be injected.
    pub faults: Vec<FaultId>,
    /// Those of them that are [`Presence::Free`].
    pub free: Vec<FaultId>,
    /// How many different faults a run may inject.
    pub max_faults: Option<u32>,
    /// The observers that matter.
    pub nodes: IndexVec<NodeId, bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub cells: IndexVec<CellId, Cell>,
    /// How many of the first cells are the machines' own, rather than those of channels, faults or observers.
    pub machine_cells: usize,
    /// The moves to try, in the order that decides between runs of equal length.
    pub kinds: Vec<Kind>,
    /// Each machine's state, as a position among its `leaves`.
    pub state: IndexVec<MachineId, CellId>,
    pub leaves: IndexVec<MachineId, Vec<StateId>>,
    /// The positions of the first and last leaf within each state.
    pub extent: IndexVec<StateId, (i64, i64)>,
    /// Each machine's time in state, for each depth of nesting.
    pub clocks: IndexVec<MachineId, Vec<CellId>>,
    pub vars: IndexVec<VarId, Vec<CellId>>,
    pub timers: IndexVec<TimerId, CellId>,
    pub phases: Vec<CellId>,
    /// For each `when .. for`: 0 while its condition is false, else one more than the time it has held.
    pub debounces: Vec<CellId>,
    pub channels: IndexVec<ChannelId, Queue>,
    pub delayed: Option<Queue>,
    pub injected: IndexVec<FaultId, Presence>,
    pub free: Vec<FaultId>,
    /// The first machine that reads each of them.
    pub free_homes: Vec<Option<MachineId>>,
    /// Under a limit on faults: whether each has been injected so far.
    pub used: Vec<(FaultId, CellId)>,
    pub held: Vec<Vec<CellId>>,
    /// The observers that are evaluated.
    pub observed: IndexVec<NodeId, bool>,
    /// An observer's last value, if the next step needs it.
    pub node_value: IndexVec<NodeId, Option<CellId>>,
    pub node_count: IndexVec<NodeId, Option<CellId>>,
    pub arguments: IndexVec<EventId, Vec<CellId>>,
}

impl Layout {
    pub fn new(interp: &Interpreter<'_>, reductions: &Reductions) -> Layout {
        let mut layout =
            Layout { free: reductions.free.clone(), observed: reductions.nodes.clone(), ..Layout::default() };
        layout.free_homes = vec![None; reductions.free.len()];
        layout.add_machines(interp);
        layout.machine_cells = layout.cells.len();
        layout.add_events(interp, reductions);
        layout.add_faults(interp, reductions);
        layout.add_nodes(interp.model);
        layout
    }

    /// At most how many cells hold values in a layout of the model of `interp`. It is known without making one.
    pub fn values(Interpreter { model, wiring, .. }: &Interpreter<'_>) -> usize {
        let of_event = |(id, event): (EventId, &Event)| {
            let is_delayed = wiring.tampers[id].iter().any(|(_, it)| matches!(it, Tamper::Delay(_)));
            let places = match event.kind {
                EventKind::Input { .. } => 1,
                EventKind::Message { via: Some(channel) } => model.channels[channel].capacity as usize,
                EventKind::Message { via: None } | EventKind::Output { .. } => 0,
            };
            let cells = event.params.iter().map(|param| param.ty.cells()).sum::<usize>();
            cells.saturating_mul(places + MAX_DELAYED * usize::from(is_delayed))
        };
        let held = wiring.holds.iter().map(|hold| &model.signals[hold.signal].ty);
        (model.vars.iter().map(|var| &var.ty).chain(held).map(Type::cells))
            .chain(model.events.iter_enumerated().map(of_event))
            .chain(model.channels.iter().map(|channel| channel.capacity as usize))
            .fold(0, usize::saturating_add)
    }

    /// How many argument lists an input has.
    pub fn argument_lists(&self, event: EventId) -> u64 {
        let values = |&cell: &CellId| self.cells[cell].hi.abs_diff(self.cells[cell].lo).saturating_add(1);
        self.arguments[event].iter().map(values).fold(1, u64::saturating_mul)
    }

    pub fn add(
        &mut self,
        (lo, hi): (i64, i64),
        purpose: Purpose,
        name: &str,
        home: Option<MachineId>,
    ) -> CellId {
        self.cells.push(Cell { lo, hi, purpose, name: name.into(), home })
    }

    pub fn add_value(
        &mut self,
        ty: &Type,
        purpose: Purpose,
        name: &str,
        home: Option<MachineId>,
    ) -> Vec<CellId> {
        (0..ty.cells()).map(|_| self.add(ty.bounds(), purpose, name, home)).collect()
    }

    fn add_clock(&mut self, ticks: u64, name: &str, home: Option<MachineId>) -> CellId {
        self.add((0, ticks as i64), Purpose::Clock, name, home)
    }

    fn add_machines(&mut self, Interpreter { model, wiring, .. }: &Interpreter<'_>) {
        self.extent = index_vec::index_vec![(i64::MAX, 0); model.states.len()];
        for (id, machine) in model.machines.iter_enumerated() {
            let leaves: Vec<_> = model.leaves(id).collect();
            let mut longest = Vec::new();
            for (position, &leaf) in (0..).zip(&leaves) {
                let path: Vec<_> = model.ancestry(leaf).collect();
                longest.resize(longest.len().max(path.len()), 0);
                for (depth, &state) in path.iter().rev().enumerate() {
                    self.extent[state] = (self.extent[state].0.min(position), position);
                    longest[depth] = longest[depth].max(wiring.longest_after[state]);
                }
            }
            let state = self.add((0, leaves.len() as i64 - 1), Purpose::Control, &machine.name, Some(id));
            let name = format!("the time in state of {}", machine.name);
            let clocks = longest.into_iter().map(|ticks| self.add_clock(ticks, &name, Some(id))).collect();
            self.state.push(state);
            self.clocks.push(clocks);
            self.leaves.push(leaves);
        }
        for (id, var) in model.vars.iter_enumerated() {
            let cells = self.add_value(&var.ty, Purpose::Data, &model.var_name(id), Some(var.machine));
            self.vars.push(cells);
        }
        for (timer, &ticks) in model.timers.iter().zip(&wiring.longest_start) {
            let name = format!("the timer {}.{}", model.machines[timer.machine].name, timer.name);
            let cell = self.add_clock(ticks, &name, Some(timer.machine));
            self.timers.push(cell);
        }
        for &period in &wiring.periods {
            let runs = model
                .behaviour_transitions()
                .any(|(_, t)| matches!(t.trigger, Trigger::Every(p) if p.ticks == period));
            let cell = self.add_clock(
                if runs { period - 1 } else { 0 },
                &format!("every {}", model.show_ticks(period)),
                None,
            );
            self.phases.push(cell);
        }
        for transition in wiring.debounces.iter().map(|&id| &model.transitions[id]) {
            if let Trigger::Debounce(_, wait) = transition.trigger {
                let cell = self.add_clock(wait.ticks + 1, &transition.id, Some(transition.machine));
                self.debounces.push(cell);
            }
        }
    }

    fn add_events(&mut self, Interpreter { model, wiring, .. }: &Interpreter<'_>, reductions: &Reductions) {
        for (id, event) in model.events.iter_enumerated() {
            let mut cells = Vec::new();
            if let EventKind::Input { .. } = event.kind {
                self.kinds.push(Kind::Input(id));
                for param in &event.params {
                    cells.extend(self.add_value(
                        &param.ty,
                        Purpose::Argument,
                        &format!("the input {}", event.name),
                        None,
                    ));
                }
            }
            self.arguments.push(cells);
        }
        for (id, channel) in model.channels.iter_enumerated() {
            let carried = model
                .events
                .indices()
                .filter(|&e| model.events[e].kind == EventKind::Message { via: Some(id) });
            let deadline = channel.deadline.map_or(0, |deadline| deadline.ticks);
            let name = format!("the channel {}", channel.name);
            let queue = self.add_queue(model, carried.collect(), channel.capacity as usize, deadline, &name);
            self.channels.push(queue);
            self.kinds.push(Kind::Deliver(id));
        }
        self.kinds.push(Kind::Tick);

        let delay = |event: EventId| -> u64 {
            let possible =
                |fault: FaultId| wiring.activators[fault].iter().any(|f| reductions.faults.contains(f));
            let delays = wiring.tampers[event].iter().filter(|(fault, _)| possible(*fault));
            delays.map(|(_, tamper)| if let Tamper::Delay(by) = tamper { by.ticks } else { 0 }).sum()
        };
        let delayed: Vec<_> = model.events.indices().filter(|&event| delay(event) > 0).collect();
        if let Some(longest) = delayed.iter().map(|&event| delay(event)).max() {
            let capacity = MAX_DELAYED * delayed.len();
            self.delayed = Some(self.add_queue(model, delayed, capacity, longest, "the delayed messages"));
        }
    }

    fn add_queue(
        &mut self,
        model: &Model,
        events: Vec<EventId>,
        capacity: usize,
        ticks: u64,
        name: &str,
    ) -> Queue {
        let mut bounds: Vec<(i64, i64)> = Vec::new();
        for &event in &events {
            for (at, (lo, hi)) in model.events[event].cell_bounds().enumerate() {
                match bounds.get_mut(at) {
                    Some(shared) => *shared = (shared.0.min(lo), shared.1.max(hi)),
                    None => bounds.push((lo, hi)),
                }
            }
        }
        let len = self.add((0, capacity as i64), Purpose::Control, name, None);
        let mut queue =
            Queue { len, tag: Vec::new(), ticks: Vec::new(), args: vec![Vec::new(); bounds.len()], events };
        for _ in 0..capacity {
            queue.tag.push(self.add((0, queue.events.len().max(1) as i64 - 1), Purpose::Control, name, None));
            queue.ticks.push(self.add_clock(ticks, name, None));
            for (cells, &bounds) in queue.args.iter_mut().zip(&bounds) {
                cells.push(self.add(bounds, Purpose::Data, name, None));
            }
        }
        queue
    }

    fn add_faults(&mut self, Interpreter { model, wiring, .. }: &Interpreter<'_>, reductions: &Reductions) {
        self.injected = index_vec::index_vec![Presence::Never; model.faults.len()];
        for &id in &reductions.faults {
            if let Some(position) = reductions.free.iter().position(|&free| free == id) {
                self.injected[id] = Presence::Free(position);
                continue;
            }
            let fault = &model.faults[id];
            let cell = self.add((0, 1), Purpose::Control, &fault.name, None);
            self.injected[id] = Presence::Stored(cell);
            self.kinds.push(Kind::Inject(id));
            self.kinds.extend(fault.transient.then_some(Kind::Clear(id)));
            if reductions.max_faults.is_some() {
                let used = if fault.transient {
                    self.add((0, 1), Purpose::Control, &fault.name, None)
                } else {
                    cell
                };
                self.used.push((id, used));
            }
        }
        for hold in &wiring.holds {
            let signal = &model.signals[hold.signal];
            let name = format!("the held value of {}", model.signal_name(hold.signal));
            let possible = wiring.activators[hold.fault].iter().any(|f| reductions.faults.contains(f));
            let cells = if possible {
                self.add_value(&signal.ty, Purpose::Data, &name, signal.machine)
            } else {
                Vec::new()
            };
            self.held.push(cells);
        }
    }

    fn add_nodes(&mut self, model: &Model) {
        self.node_value = index_vec::index_vec![None; model.nodes.len()];
        self.node_count = self.node_value.clone();
        for (id, node) in model.nodes.iter_enumerated() {
            if !self.observed[id] {
                continue;
            }
            let name = match &node.name {
                Some(name) => format!("the gate {name}"),
                None if node.span == Span::NONE => "the check's own clock".into(),
                None => format!("the gate {}", model.quote(node.span)),
            };
            let mut remembered = Vec::new();
            match &node.gate {
                Gate::Held(limit, input) | Gate::Within(limit, input) | Gate::Total(limit, input) => {
                    remembered.push(*input);
                    self.node_count[id] = Some(self.add_clock(limit.ticks, &name, None));
                }
                Gate::Pand(inputs) => {
                    remembered.extend(inputs);
                    self.node_count[id] =
                        Some(self.add((0, inputs.len() as i64), Purpose::Control, &name, None));
                }
                Gate::Sequence(sequence) => {
                    self.node_count[id] = Some(self.add(
                        (0, sequence.last() as i64 - 1),
                        Purpose::Control,
                        "the path that a goal follows",
                        None,
                    ));
                }
                Gate::Latched(_) => remembered.push(id),
                Gate::Condition(condition) => condition.walk(&mut |expr| {
                    if let ExprKind::Previously(earlier) = expr.kind {
                        remembered.push(earlier);
                    }
                }),
                _ => {}
            }
            for earlier in remembered {
                if self.node_value[earlier].is_none() {
                    self.node_value[earlier] = Some(self.add((0, 1), Purpose::Control, &name, None));
                }
            }
        }
    }
}
