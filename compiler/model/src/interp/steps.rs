//! The steps of a trace, stored so that a wait of any length takes the room of one tick.

use std::ops::{Bound, Index, RangeBounds};

use super::Move;
use crate::ir::Value;

/// A move with its choices.
type Step = (Move, Vec<Value>);

/// A list of moves with their choices, in which equal neighbours are stored once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Steps {
    /// Each step, unlike the one before, with the position at which its repetitions end.
    runs: Vec<(Step, usize)>,
}

impl Steps {
    /// How many steps there are.
    pub fn len(&self) -> usize {
        self.runs.last().map_or(0, |&(_, end)| end)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The step at position `at`, and the position at which its repetitions end.
    pub fn run_at(&self, at: usize) -> Option<(&Step, usize)> {
        self.runs.get(self.runs.partition_point(|&(_, end)| end <= at)).map(|(step, end)| (step, *end))
    }

    /// Each step, with how many times in a row it is made.
    pub fn runs(&self) -> impl Iterator<Item = (&Step, usize)> {
        self.runs.iter().scan(0, |start, (step, end)| Some((step, end - std::mem::replace(start, *end))))
    }

    /// Each step, as often as it is made.
    pub fn iter(&self) -> impl Iterator<Item = &Step> {
        self.runs().flat_map(|(step, times)| std::iter::repeat_n(step, times))
    }

    /// Adds a step.
    pub fn push(&mut self, step: Step) {
        self.repeat(step, 1);
    }

    /// Adds a step so many `times`.
    pub fn repeat(&mut self, step: Step, times: usize) {
        let end = self.len() + times;
        match self.runs.last_mut() {
            Some(last) if last.0 == step => last.1 = end,
            _ if times > 0 => self.runs.push((step, end)),
            _ => {}
        }
    }

    /// Adds all of `more`.
    pub fn append(&mut self, more: &Steps) {
        more.runs().for_each(|(step, times)| self.repeat(step.clone(), times));
    }

    /// The steps at `positions`, as far as there are any.
    pub fn slice(&self, positions: impl RangeBounds<usize>) -> Steps {
        let (mut part, mut start) = (Steps::default(), 0);
        let from = match positions.start_bound() {
            Bound::Included(&at) => at,
            Bound::Excluded(&at) => at + 1,
            Bound::Unbounded => 0,
        };
        let to = match positions.end_bound() {
            Bound::Included(&at) => at + 1,
            Bound::Excluded(&at) => at,
            Bound::Unbounded => usize::MAX,
        };
        for (step, end) in &self.runs {
            let times = to.min(*end).saturating_sub(from.max(std::mem::replace(&mut start, *end)));
            if times > 0 {
                part.repeat(step.clone(), times);
            }
        }
        part
    }

    /// Keeps the first `len` steps.
    pub fn truncate(&mut self, len: usize) {
        *self = self.slice(..len);
    }
}

impl Index<usize> for Steps {
    type Output = Step;

    fn index(&self, at: usize) -> &Step {
        self.run_at(at).expect("the position is that of a step").0
    }
}

impl Extend<Step> for Steps {
    fn extend<I: IntoIterator<Item = Step>>(&mut self, steps: I) {
        steps.into_iter().for_each(|step| self.push(step));
    }
}

impl FromIterator<Step> for Steps {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Steps {
        let mut all = Steps::default();
        all.extend(steps);
        all
    }
}
