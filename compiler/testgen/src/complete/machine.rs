//! A Mealy machine as plain numbers, and its minimisation.
//!
//! Minimisation refines a partition, as Moore's algorithm does: two states stay in one class while their arcs have
//! the same labels and outputs and lead to the same classes.

use faultweave_search::Limits;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::refusal::Refusal;

pub type State = usize;
/// A move of the environment, with its choices.
pub type Label = u32;
pub type Word = Vec<Label>;

/// The state before the start. Only the starts leave it, and nothing leads back.
pub const UNSTARTED: State = 0;

/// Telling states apart takes a table of all pairs, so a machine may have no more than this.
const MAX_STATES: usize = 4096;
const MAX_CELLS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arc {
    pub label: Label,
    pub output: u32,
    pub to: State,
}

/// A deterministic machine in which no two states allow the same words with the same outputs.
pub struct Machine {
    pub labels: usize,
    /// The arcs out of each state, by label.
    pub arcs: Vec<Vec<Arc>>,
    /// For each state and label, the target and the output. A label that is not allowed leads to [`UNSTARTED`].
    table: Vec<(u32, u32)>,
    /// A shortest word to each state. The prefixes of one are the words of other states.
    pub access: Vec<Word>,
}

impl Machine {
    /// The smallest machine that behaves as `arcs` do. They are sorted by label, and every state is reachable.
    pub fn minimal(arcs: &[Vec<Arc>], labels: usize, limits: &Limits) -> Result<Machine, Refusal> {
        let mut class: Vec<State> = (0..arcs.len()).map(|state| state.min(1)).collect();
        let mut count = 0;
        loop {
            limits.check()?;
            let mut rows = IndexSet::<_, FxBuildHasher>::default();
            let row = |state: State| {
                let row = Vec::from_iter(arcs[state].iter().map(|arc| Arc { to: class[arc.to], ..*arc }));
                rows.insert_full((class[state], row)).0
            };
            let refined = (0..arcs.len()).map(row).collect();
            if rows.len() > MAX_STATES || rows.len() * labels > MAX_CELLS {
                return Err(Refusal::Unknown(format!(
                    "the minimised model has at least {} states and {labels} moves, which is too many",
                    rows.len() - 1
                )));
            }
            // Classes are numbered by their first member, so the same number of them is the same numbering.
            if rows.len() == count {
                return Ok(Machine::new(rows.into_iter().map(|(_, row)| row).collect(), labels));
            }
            (class, count) = (refined, rows.len());
        }
    }

    fn new(arcs: Vec<Vec<Arc>>, labels: usize) -> Machine {
        let mut table = vec![(0, 0); arcs.len() * labels];
        let (mut access, mut order) = (vec![Word::new(); arcs.len()], vec![UNSTARTED]);
        for at in 0..arcs.len() {
            let state = order[at];
            for arc in &arcs[state] {
                table[state * labels + arc.label as usize] = (arc.to as u32, arc.output);
                if access[arc.to].is_empty() {
                    access[arc.to] = [&access[state][..], &[arc.label]].concat();
                    order.push(arc.to);
                }
            }
        }
        Machine { labels, arcs, table, access }
    }

    /// How many states it has, counting [`UNSTARTED`].
    pub fn size(&self) -> usize {
        self.arcs.len()
    }

    /// The states that an implementation has too.
    pub fn states(&self) -> std::ops::Range<State> {
        1..self.size()
    }

    /// The target and the output, if `label` is allowed in `state`.
    #[inline]
    pub fn step(&self, state: State, label: Label) -> Option<(State, u32)> {
        let (to, output) = self.table[state * self.labels + label as usize];
        (to as State != UNSTARTED).then_some((to as State, output))
    }

    /// The states that `word` passes after `state`, for as long as it is allowed.
    pub fn walk(&self, state: State, word: &[Label]) -> impl Iterator<Item = State> {
        word.iter().scan(state, |state, &label| {
            *state = self.step(*state, label)?.0;
            Some(*state)
        })
    }

    pub fn after(&self, state: State, word: &[Label]) -> State {
        self.walk(state, word).last().unwrap_or(state)
    }

    /// What `word` shows of two states.
    #[inline]
    pub fn compare(&self, mut one: State, mut other: State, word: &[Label]) -> Comparison {
        for (at, &label) in word.iter().enumerate() {
            match (self.step(one, label), self.step(other, label)) {
                (Some(a), Some(b)) if a.1 != b.1 => return Comparison::Differ(at + 1),
                (Some(a), Some(b)) if a.0 != b.0 => (one, other) = (a.0, b.0),
                _ => return Comparison::Lost,
            }
        }
        Comparison::Alike(other)
    }

    /// After how many steps of `word` the two states have given different outputs.
    pub fn split(&self, one: State, other: State, word: &[Label]) -> Option<usize> {
        if let Comparison::Differ(steps) = self.compare(one, other, word) { Some(steps) } else { None }
    }
}

pub enum Comparison {
    /// The outputs differ after so many steps.
    Differ(usize),
    /// They do not differ so far, and the other state has become this one.
    Alike(State),
    /// No longer word can show a difference: the states have met, or one does not allow the word.
    Lost,
}

/// The words that no other one begins with.
pub fn maximal(mut words: Vec<Word>) -> Vec<Word> {
    words.sort_unstable_by(|a, b| b.cmp(a));
    words.dedup_by(|word, kept| kept.starts_with(word));
    words.reverse();
    words
}
