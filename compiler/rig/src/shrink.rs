//! Making a failed test short.
//!
//! Ever smaller runs of steps are taken out, as in delta debugging (Zeller and Hildebrandt, 2002), and then
//! waits and other repeats are shortened. Each candidate gets its expected outputs from the spec, and is dropped if the spec does
//! not allow it, so what comes out is a test in its own right. A test of a part is cut in the run of the whole
//! system that it comes from, so its stimuli stay realistic.

use faultweave_model::hash::digest;
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::ir::Value;
use faultweave_model::suite::{Run, Test};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::Subject;

/// How many candidates are considered for one test, whether or not the spec allows them.
const MAX_CANDIDATES: usize = 5000;

/// How often a piece must come to be taken out everywhere at once.
const HABIT: usize = 16;

/// What the implementation does with a candidate.
pub enum Answer<T> {
    /// It fails at this step, with these details.
    Fails(usize, T),
    /// It does not fail.
    Survives,
    /// No more candidates may be tried.
    Enough,
}

/// A move with its choices, and how many times in a row it is made.
type Piece = ((Move, Vec<Value>), usize);

struct Shrinker<'a, T> {
    subject: &'a Subject,
    test: &'a Test,
    /// The interpreter of the pieces, and that of the tests.
    source: Interpreter<'a>,
    tested: Interpreter<'a>,
    pieces: Vec<Piece>,
    /// The steps and the ticks of the shortest run known to fail.
    size: (usize, usize),
    best: Option<(Test, T)>,
    seen: FxHashSet<String>,
    candidates_left: usize,
    attempt: &'a mut dyn FnMut(&Test) -> Answer<T>,
}

/// A shorter test than the first `failed` steps of `test` that fails too, with its details, if one is found.
pub fn shrink<T>(
    subject: &Subject,
    test: &Test,
    failed: usize,
    attempt: &mut dyn FnMut(&Test) -> Answer<T>,
) -> Option<(Test, T)> {
    let failure = subject.failure(test.failure.as_deref());
    let tested = Interpreter::new(subject.tested()).for_failure(failure);
    let (source, run) = match &test.origin {
        Some(origin) => (Interpreter::new(&subject.spec).for_failure(failure), origin.clone()),
        None => (tested.clone(), test.run.beginning(failed)),
    };
    let trace = run.replay(&source).ok()?.trace;
    let mut shrinker = Shrinker {
        pieces: trace.steps.runs().map(|(step, times)| (step.clone(), times)).collect(),
        size: (failed, test.run.beginning(failed).replay(&tested).ok()?.trace.steps.len()),
        subject,
        test,
        source,
        tested,
        best: None,
        seen: FxHashSet::default(),
        candidates_left: MAX_CANDIDATES,
        attempt,
    };
    while shrinker.remove_habits() | shrinker.remove_steps() | shrinker.shorten_repeats() {}
    shrinker.best
}

impl<T> Shrinker<'_, T> {
    /// Takes out each piece that comes often, everywhere but near the end. That thins a long loop all at once.
    fn remove_habits(&mut self) -> bool {
        let mut counts = IndexMap::<Piece, usize>::new();
        self.pieces.iter().for_each(|piece| *counts.entry(piece.clone()).or_default() += 1);
        let mut has_shrunk = false;
        for (habit, _) in counts.into_iter().filter(|&(_, count)| count >= HABIT) {
            let (body, end) = self.pieces.split_at(self.pieces.len().saturating_sub(HABIT));
            has_shrunk |=
                self.adopt(body.iter().filter(|&piece| *piece != habit).chain(end).cloned().collect());
        }
        has_shrunk
    }

    fn remove_steps(&mut self) -> bool {
        let (mut width, mut has_shrunk) = (self.pieces.len() - 1, false);
        while width > 0 && self.candidates_left > 0 {
            // The first piece is the start, which stays.
            let mut end = self.pieces.len();
            while end > width {
                let is_removed = self.adopt([&self.pieces[..end - width], &self.pieces[end..]].concat());
                has_shrunk |= is_removed;
                // A round trip of the system can begin anywhere, so short ones are looked for at each place.
                end -= if is_removed || width > 16 { width } else { 1 };
            }
            width = if width > 16 { width / 2 } else { width - 1 };
        }
        has_shrunk
    }

    fn shorten_repeats(&mut self) -> bool {
        let mut has_shrunk = false;
        for at in 0..self.pieces.len() {
            let mut cut = self.pieces[at].1 / 2;
            while cut > 0 {
                let mut pieces = self.pieces.clone();
                pieces[at].1 -= cut;
                has_shrunk |= self.adopt(pieces);
                cut = (cut / 2).min(self.pieces[at].1 - 1);
            }
        }
        has_shrunk
    }

    /// Goes on with `pieces`, if they make a test that fails no later than the best so far.
    fn adopt(&mut self, pieces: Vec<Piece>) -> bool {
        let Some(left) = self.candidates_left.checked_sub(1) else { return false };
        self.candidates_left = left;
        let Some(mut candidate) = self.candidate(&pieces).filter(|it| self.seen.insert(digest(&it.run)))
        else {
            return false;
        };
        let (step, details) = match (self.attempt)(&candidate) {
            Answer::Fails(step, details) => (step, details),
            Answer::Survives => return false,
            Answer::Enough => {
                self.candidates_left = 0;
                return false;
            }
        };
        candidate.run = candidate.run.beginning(step);
        let size = (step, candidate.run.replay(&self.tested).map_or(usize::MAX, |it| it.trace.steps.len()));
        if size > self.size {
            return false;
        }
        if size < self.size {
            (self.size, self.best) = (size, Some((candidate, details)));
        }
        self.pieces = pieces;
        true
    }

    /// The test that `pieces` make, if the spec allows each of their moves.
    fn candidate(&self, pieces: &[Piece]) -> Option<Test> {
        let mut trace = Trace::default();
        pieces.iter().for_each(|(step, times)| trace.steps.repeat(step.clone(), *times));
        let source = &self.source;
        source.last_outcome(&trace)?.end.ok()?;
        if let (Some(part), Some(_)) = (&self.subject.part, &self.test.origin) {
            trace = Some(part.project(source.failure, &trace).trace).filter(|it| !it.steps.is_empty())?;
        }
        let (id, failure) = (self.test.id.clone(), self.test.failure.clone());
        Some(Test { id, failure, run: Run::record(&self.tested, &trace), ..Test::default() })
    }
}
