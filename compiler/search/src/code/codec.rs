//! Between the interpreter's configurations and the values of cells.

use faultweave_model::interp::{Config, Interpreter, Move, QueuedMessage};
use faultweave_model::ir::*;

use super::layout::Queue;
use super::{CellId, Kind, Layout, Presence};

/// A value for each cell of a layout.
pub type Values = IndexVec<CellId, i64>;

impl Layout {
    /// Each cell at its least value.
    pub fn least(&self) -> Values {
        self.cells.iter().map(|cell| cell.lo).collect()
    }

    /// The cells of `config`, in which every active fault is one that this layout allows.
    pub fn encode(&self, model: &Model, config: &Config) -> Values {
        let mut values = self.least();
        let mut put =
            |cell: CellId, value: i64| values[cell] = value.clamp(self.cells[cell].lo, self.cells[cell].hi);
        for (machine, &leaf) in config.states.iter_enumerated() {
            put(self.state[machine], self.extent[leaf].0);
            for (&clock, state) in self.clocks[machine].iter().zip(model.entered(None, leaf)) {
                put(clock, config.clocks[state] as i64);
            }
        }
        let held =
            self.held.iter().zip(&config.held).filter_map(|(cells, value)| Some((cells, value.as_ref()?)));
        for (cells, value) in self.vars.iter().zip(&config.vars).chain(held) {
            cells.iter().zip(value.cells()).for_each(|(&cell, scalar)| put(cell, scalar));
        }
        for (&cell, &ticks) in
            self.timers.iter().zip(&config.timers).chain(self.phases.iter().zip(&config.phases))
        {
            put(cell, ticks as i64);
        }
        for (&cell, age) in self.debounces.iter().zip(&config.debounces) {
            put(cell, age.map_or(0, |age| age as i64 + 1));
        }
        for (queue, messages) in
            self.channels.iter().zip(&config.channels).chain(self.delayed.iter().zip([&config.delayed]))
        {
            put(queue.len, messages.len() as i64);
            for (at, message) in messages.iter().enumerate() {
                put(
                    queue.tag[at],
                    queue.events.iter().position(|&event| event == message.event).unwrap_or(0) as i64,
                );
                put(queue.ticks[at], message.ticks as i64);
                let scalars = message.args.iter().flat_map(Value::cells);
                queue.args.iter().zip(scalars).for_each(|(cells, scalar)| put(cells[at], scalar));
            }
        }
        for (presence, &injected) in self.injected.iter().zip(&config.injected) {
            if let Presence::Stored(cell) = *presence {
                put(cell, injected.into());
            }
        }
        self.used.iter().for_each(|&(fault, cell)| put(cell, config.injected[fault].into()));
        for (node, memory) in config.nodes.iter_enumerated() {
            self.node_value[node].into_iter().for_each(|cell| put(cell, memory.value.into()));
            self.node_count[node].into_iter().for_each(|cell| put(cell, memory.count as i64));
        }
        values
    }

    /// A configuration with these cells. What the layout leaves out is as before the start.
    pub fn decode(&self, interp: &Interpreter<'_>, values: &Values) -> Config {
        let model = interp.model;
        let mut config = interp.blank();
        let value = |ty: &Type, cells: &[CellId]| {
            let mut scalars = cells.iter().map(|&cell| values[cell]);
            ty.assemble(&mut || scalars.next().unwrap_or_default())
        };
        for (machine, &cell) in self.state.iter_enumerated() {
            let leaf = self.leaves[machine][values[cell] as usize];
            config.states[machine] = leaf;
            for (&clock, state) in self.clocks[machine].iter().zip(model.entered(None, leaf)) {
                config.clocks[state] = values[clock] as u64;
            }
        }
        config.vars = model.vars.iter().zip(&self.vars).map(|(var, cells)| value(&var.ty, cells)).collect();
        config.timers = self.timers.iter().map(|&cell| values[cell] as u64).collect();
        config.phases = self.phases.iter().map(|&cell| values[cell] as u64).collect();
        config.debounces = self.debounces.iter().map(|&cell| (values[cell] as u64).checked_sub(1)).collect();
        config.channels = self.channels.iter().map(|queue| messages(model, queue, values)).collect();
        config.delayed = self.delayed.iter().flat_map(|queue| messages(model, queue, values)).collect();
        config.injected =
            self.injected.iter().map(|p| matches!(*p, Presence::Stored(cell) if values[cell] == 1)).collect();
        for (slot, hold) in interp.wiring.holds.iter().enumerate() {
            let ty = &model.signals[hold.signal].ty;
            config.held[slot] = interp.is_active(&config, hold.fault).then(|| value(ty, &self.held[slot]));
        }
        for (node, memory) in config.nodes.iter_mut_enumerated() {
            memory.value = self.node_value[node].is_some_and(|cell| values[cell] == 1);
            memory.count = self.node_count[node].map_or(0, |cell| values[cell] as u64);
        }
        config
    }
}

fn messages(model: &Model, queue: &Queue, values: &Values) -> Vec<QueuedMessage> {
    let message = |at: usize| {
        let event = queue.events[values[queue.tag[at]] as usize];
        let scalars: Vec<_> = queue.args.iter().map(|cells| values[cells[at]]).collect();
        QueuedMessage {
            event,
            args: model.events[event].assemble(&scalars),
            ticks: values[queue.ticks[at]] as u64,
        }
    };
    (0..values[queue.len] as usize).map(message).collect()
}

impl Kind {
    /// The move of this kind whose arguments have these scalars.
    pub fn with(self, model: &Model, arguments: &[i64]) -> Move {
        match self {
            Kind::Input(event) => Move::Input(event, model.events[event].assemble(arguments)),
            Kind::Deliver(channel) => Move::Deliver(channel),
            Kind::Tick => Move::Tick,
            Kind::Inject(fault) => Move::Inject(fault),
            Kind::Clear(fault) => Move::Clear(fault),
        }
    }
}
