//! Whether the outputs of an implementation are the expected ones, and in time.
//!
//! Expected outputs wait in queues: one for each name that has a tolerance, and one for all others.
//! An actual output must be the first of its queue. Time is in milliseconds, and may be virtual or real.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use super::{Action, Output};
use crate::ir::{EventKind, Model, show_millis};

/// For each output that may be late, by how many milliseconds.
pub type Tolerances = BTreeMap<String, u64>;

impl Model {
    /// The `within` of each output that has one.
    pub fn tolerances(&self) -> Tolerances {
        let tolerant = self.events.iter().filter_map(|event| match event.kind {
            EventKind::Output { tolerance: Some(it) } => {
                Some((event.name.clone(), it.ticks.saturating_mul(self.tick_ms)))
            }
            _ => None,
        });
        tolerant.collect()
    }
}

/// When an output may come, before its tolerance is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Window {
    pub earliest: u64,
    pub due: u64,
    pub latest: u64,
}

impl Window {
    /// Just at that time.
    pub fn at(time: u64) -> Window {
        Window { earliest: time, due: time, latest: time }
    }
}

/// How the outputs went wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Miss {
    /// The step that expects the output concerned, if one does.
    pub step: Option<usize>,
    /// What happened.
    pub wrong: Wrong,
}

/// The ways for an output to be wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Wrong {
    Unexpected(Output),
    Other {
        expected: Output,
        actual: Output,
    },
    Early {
        output: Output,
        by_ms: u64,
    },
    Missing {
        output: Output,
        waited_ms: u64,
    },
    /// It came after the last step, and is neither owed nor allowed.
    AfterEnd(Output),
    /// In a run of the test that left the step out.
    Without(Action, Box<Wrong>),
}

impl fmt::Display for Wrong {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Wrong::Without(step, wrong) => write!(f, "with `{step}` left out, {wrong}"),
            Wrong::Unexpected(output) => write!(f, "`{output}` came when it was not due"),
            Wrong::AfterEnd(output) => {
                write!(f, "`{output}` came after the last step, when the spec would not send it")
            }
            Wrong::Other { expected, actual } => write!(f, "`{actual}` came when `{expected}` was next"),
            Wrong::Early { output, by_ms } => write!(f, "`{output}` came {} early", show_millis(*by_ms)),
            Wrong::Missing { output, waited_ms: 0 } => write!(f, "`{output}` did not come"),
            Wrong::Missing { output, waited_ms } => {
                write!(f, "`{output}` did not come within {}", show_millis(*waited_ms))
            }
        }
    }
}

#[derive(Clone, Debug)]
struct Owed {
    output: Output,
    step: usize,
    /// With the tolerance added.
    window: Window,
}

/// The outputs that an implementation still owes in one run.
#[derive(Clone, Debug)]
pub struct Judge<'a> {
    tolerances: &'a Tolerances,
    /// Under `None`, those without a tolerance.
    queues: BTreeMap<Option<&'a str>, VecDeque<Owed>>,
    /// What may come after the last step, but need not: some outputs at their times, and any with these names.
    allowed: VecDeque<(Output, Window)>,
    allowed_names: BTreeSet<String>,
}

impl<'a> Judge<'a> {
    /// A judge to whom nothing is owed.
    pub fn new(tolerances: &'a Tolerances) -> Self {
        Judge {
            tolerances,
            queues: BTreeMap::new(),
            allowed: VecDeque::new(),
            allowed_names: BTreeSet::new(),
        }
    }

    fn queue(&mut self, output: &Output) -> (&mut VecDeque<Owed>, u64) {
        let tolerant = self.tolerances.get_key_value(&output.name);
        let queue = self.queues.entry(tolerant.map(|(name, _)| name.as_str())).or_default();
        (queue, tolerant.map_or(0, |(_, &ms)| ms))
    }

    fn heads(&self) -> impl Iterator<Item = &Owed> {
        self.queues.values().filter_map(VecDeque::front)
    }

    /// Notes that `step` expects `outputs`.
    pub fn expect(&mut self, step: usize, outputs: &[Output], window: Window) {
        for output in outputs {
            let (queue, tolerance) = self.queue(output);
            let window = Window { latest: window.latest.saturating_add(tolerance), ..window };
            queue.push_back(Owed { output: output.clone(), step, window });
        }
    }

    /// Takes an output that came at `time`.
    pub fn observe(&mut self, actual: &Output, time: u64) -> Result<(), Miss> {
        let Some(Owed { output, step, window }) = self.queue(actual).0.pop_front() else {
            return Err(Miss { step: None, wrong: Wrong::Unexpected(actual.clone()) });
        };
        let wrong = match (output == *actual, time < window.earliest) {
            (true, false) if time <= window.latest => return Ok(()),
            (true, false) => Wrong::Missing { output, waited_ms: window.latest - window.due },
            (true, true) => Wrong::Early { output, by_ms: window.due - time },
            (false, false) => Wrong::Other { expected: output, actual: actual.clone() },
            (false, true) => return Err(Miss { step: None, wrong: Wrong::Unexpected(actual.clone()) }),
        };
        Err(Miss { step: Some(step), wrong })
    }

    /// Notes that the spec, left running after the last step, sends `outputs`.
    pub(super) fn allow(&mut self, outputs: &[Output], window: Window) {
        for output in outputs {
            let latest = window.latest.saturating_add(self.queue(output).1);
            self.allowed.push_back((output.clone(), Window { latest, ..window }));
        }
    }

    /// Notes that it may from now on send any output with one of these names.
    pub(super) fn allow_names(&mut self, names: BTreeSet<String>) {
        self.allowed_names.extend(names);
    }

    /// As [`Judge::observe`], after the last step of a test. What is not owed must be allowed by its
    /// [continuation](super::Continuation).
    pub fn observe_after_end(&mut self, actual: &Output, time: u64) -> Result<(), Miss> {
        if !self.queue(actual).0.is_empty() {
            return self.observe(actual, time);
        }
        self.allowed.retain(|(_, window)| time <= window.latest);
        match self.allowed.iter().position(|(output, window)| output == actual && window.earliest <= time) {
            Some(at) => drop(self.allowed.remove(at)),
            None if self.allowed_names.contains(&actual.name) => {}
            None => return Err(Miss { step: None, wrong: Wrong::AfterEnd(actual.clone()) }),
        }
        Ok(())
    }

    /// The last moment for the most urgent output that is owed, if any is.
    pub fn deadline(&self) -> Option<u64> {
        self.heads().map(|owed| owed.window.latest).min()
    }

    /// Fails if an output is owed that had to come before `time`.
    pub fn reach(&self, time: u64) -> Result<(), Miss> {
        self.heads()
            .filter(|owed| owed.window.latest < time)
            .min_by_key(|owed| owed.window.latest)
            .map_or(Ok(()), missing)
    }

    /// Fails if an output without a tolerance is owed.
    pub fn settle(&self) -> Result<(), Miss> {
        self.queues.get(&None).and_then(VecDeque::front).map_or(Ok(()), missing)
    }

    /// How many outputs are owed.
    pub fn owed(&self) -> usize {
        self.queues.values().map(VecDeque::len).sum()
    }

    /// Judges a reply in virtual time, where outputs without a tolerance come in the step that expects them.
    pub fn reply(
        &mut self,
        step: usize,
        expected: &[Output],
        actual: &[Output],
        time: u64,
    ) -> Result<(), Miss> {
        if expected == actual && self.deadline().is_none() {
            return Ok(());
        }
        self.expect(step, expected, Window::at(time));
        actual.iter().try_for_each(|output| self.observe(output, time))?;
        self.settle()
    }
}

fn missing(Owed { output, step, window }: &Owed) -> Result<(), Miss> {
    let wrong = Wrong::Missing { output: output.clone(), waited_ms: window.latest - window.due };
    Err(Miss { step: Some(*step), wrong })
}
