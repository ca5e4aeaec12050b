//! The environment's moves, and sequences of them.

use super::Steps;
use crate::ir::*;

/// How many scalars a listing of one input's arguments may have in all.
const MAX_LISTED: usize = 1 << 20;

/// One move of the environment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Move {
    /// The start of a run, which settles like any step.
    Start,
    /// An input with its arguments.
    Input(EventId, Vec<Value>),
    /// The first message of a channel is handed over.
    Deliver(ChannelId),
    /// One tick passes.
    Tick,
    /// A fault is injected.
    Inject(FaultId),
    /// A transient fault is cleared.
    Clear(FaultId),
    /// A delivery is asked of a channel that is empty, and nothing happens. Only tests do this, to show that an
    /// implementation has queued nothing either.
    Poll(ChannelId),
}

impl Move {
    /// The faults that count against a limit of `most` after this move, unless they are too many. `used` are
    /// those before it, in order. Without a limit none are counted.
    pub fn faults_after(&self, used: &[FaultId], most: Option<u32>) -> Option<Vec<FaultId>> {
        let mut used = used.to_vec();
        if let (Move::Inject(fault), Some(most)) = (self, most)
            && let Err(at) = used.binary_search(fault)
        {
            used.insert(at, *fault);
            return (used.len() <= most as usize).then_some(used);
        }
        Some(used)
    }
}

/// All that the environment does in a run; the rest follows from the model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Trace {
    /// Each move with its choices, beginning with [`Move::Start`]. A wait counts once for each tick.
    pub steps: Steps,
}

impl Trace {
    /// This trace, and then `more`.
    pub fn then(mut self, more: &Trace) -> Trace {
        self.steps.append(&more.steps);
        self
    }

    /// The different faults that it injects, in declaration order.
    pub fn faults(&self) -> Vec<FaultId> {
        let injected = self.steps.runs().filter_map(|((action, _), _)| match action {
            Move::Inject(fault) => Some(*fault),
            _ => None,
        });
        injected.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

impl Event {
    /// The bounds of each scalar of its arguments.
    pub fn cell_bounds(&self) -> impl Iterator<Item = (i64, i64)> {
        self.params.iter().flat_map(|param| std::iter::repeat_n(param.ty.bounds(), param.ty.cells()))
    }

    /// Every list of arguments that its parameters admit, the last scalar counting fastest.
    pub fn argument_lists(&self) -> impl Iterator<Item = Vec<Value>> {
        let bounds: Vec<_> = self.cell_bounds().collect();
        let first: Vec<i64> = bounds.iter().map(|&(lo, _)| lo).collect();
        let lists = std::iter::successors(Some(first), move |cells| {
            let digit = (0..cells.len()).rev().find(|&i| cells[i] < bounds[i].1)?;
            let rest = bounds[digit + 1..].iter().map(|&(lo, _)| lo);
            Some(cells[..digit].iter().copied().chain([cells[digit] + 1]).chain(rest).collect())
        });
        lists.map(|cells| self.assemble(&cells))
    }

    /// How many argument lists to hold at once: `most`, or fewer if they are very long.
    pub fn affordable_lists(&self, most: usize) -> usize {
        most.min(MAX_LISTED / self.cell_bounds().count().max(1)).max(1)
    }

    /// The arguments whose scalars are `cells`.
    pub fn assemble(&self, cells: &[i64]) -> Vec<Value> {
        let mut cells = cells.iter().copied();
        self.params.iter().map(|param| param.ty.assemble(&mut || cells.next().unwrap_or_default())).collect()
    }
}

impl Model {
    /// Every move after the start but a poll, whether or not it is possible in a given configuration.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        let inputs =
            self.events.iter_enumerated().filter(|(_, event)| matches!(event.kind, EventKind::Input { .. }));
        inputs
            .flat_map(|(id, event)| event.argument_lists().map(move |args| Move::Input(id, args)))
            .chain(self.channels.indices().map(Move::Deliver))
            .chain([Move::Tick])
            .chain(self.faults.indices().flat_map(|fault| [Move::Inject(fault), Move::Clear(fault)]))
    }

    /// An event with its arguments, as a spec writes it: `heat(true)`, `reset`.
    pub fn show_event(&self, event: EventId, args: &[Value]) -> String {
        let Event { name, params, .. } = &self.events[event];
        let args: Vec<_> =
            params.iter().zip(args).map(|(param, arg)| self.show_value(&param.ty, arg)).collect();
        if args.is_empty() { name.clone() } else { format!("{name}({})", args.join(", ")) }
    }

    /// A move in words: `heat(true)`, `wait 1s`, `inject stuck`.
    pub fn show_move(&self, action: &Move) -> String {
        match action {
            Move::Start => "start".into(),
            Move::Input(event, args) => self.show_event(*event, args),
            Move::Deliver(channel) => format!("deliver {}", self.channels[*channel].name),
            Move::Poll(channel) => format!("deliver {} (empty)", self.channels[*channel].name),
            Move::Tick => format!("wait {}", self.show_ticks(1)),
            Move::Inject(fault) => format!("inject {}", self.faults[*fault].name),
            Move::Clear(fault) => format!("clear {}", self.faults[*fault].name),
        }
    }
}
