//! A run of a leader, ready to be played to many followers.

use faultweave_model::interp::{Config, Interpreter, Record, Trace};
use faultweave_model::ir::{Span, TransitionId};
use rustc_hash::FxHashSet;

use super::difference::{catch_up, is_level};
use super::follower::{Follower, Reaction};
use crate::engines::guided::step_work;
use crate::witness::RawStep;

/// How many steps a follower may make one at a time within a wait that the leader makes in one go.
const MAX_LAG: usize = 1 << 20;

/// A configuration that a run comes to, with the way there.
pub(super) type Checkpoint = (Vec<RawStep>, Config);

/// A step or an idle wait.
struct Segment {
    /// Where in the trace it ends.
    end: usize,
    record: Record,
    after: Config,
}

/// A run with what the leader does in it.
pub struct Script {
    /// Its moves.
    pub trace: Trace,
    from: Config,
    segments: Vec<Segment>,
    /// Where the transitions that it takes are written.
    taken: FxHashSet<Span>,
}

/// How a follower does in a whole script.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// It follows throughout, and is then in this configuration.
    Alike(Box<Config>),
    /// It departs in the last of so many steps.
    Departs(usize),
    /// It is too much work to tell.
    Unclear,
}

impl Script {
    /// The script of `trace`, if each of its steps settles.
    pub fn new(leader: &Interpreter<'_>, trace: Trace) -> Option<Script> {
        Script::starting(leader, leader.blank(), trace)
    }

    pub(super) fn starting(leader: &Interpreter<'_>, from: Config, trace: Trace) -> Option<Script> {
        let (mut segments, mut taken) = (Vec::new(), FxHashSet::default());
        for (stretch, outcome) in leader.stretches(from.clone(), &trace.steps, None) {
            taken.extend(outcome.record.taken.iter().map(|&id| leader.model.transitions[id].span));
            segments.push(Segment { end: stretch.end, after: outcome.end.ok()?, record: outcome.record });
        }
        Some(Script { trace, from, segments, taken })
    }

    /// Where it leaves the leader.
    pub fn end(&self) -> &Config {
        self.segments.last().map_or(&self.from, |segment| &segment.after)
    }

    /// Whether it takes the transition that is written at `place`.
    pub fn takes(&self, place: Span) -> bool {
        self.taken.contains(&place)
    }

    /// The first so many `steps` of its trace.
    pub fn beginning(&self, steps: usize) -> Trace {
        Trace { steps: self.trace.steps.slice(..steps) }
    }

    /// The places in it just before and after each step in which a transition is taken that is not yet `seen`.
    pub(super) fn checkpoints(
        &self,
        leader: &Interpreter<'_>,
        seen: &mut FxHashSet<TransitionId>,
    ) -> Vec<Checkpoint> {
        let mut checkpoints = Vec::new();
        let mut way = Vec::<RawStep>::new();
        let mut before = &self.from;
        let mut done = 0;
        for Segment { end, record, after } in &self.segments {
            let is_new = record.taken.iter().filter(|&&id| seen.insert(id)).count() > 0;
            checkpoints.extend((is_new && !way.is_empty()).then(|| (way.clone(), before.clone())));
            let times = (end - std::mem::replace(&mut done, *end)) as u64;
            RawStep { times, ..RawStep::of(leader, before, &self.trace.steps[end - 1]) }.append_to(&mut way);
            checkpoints.extend(is_new.then(|| (way.clone(), after.clone())));
            before = after;
        }
        checkpoints.dedup();
        checkpoints
    }

    /// Plays it to a follower, and adds to `work`.
    pub fn play(&self, follower: &Follower<'_>, work: &mut u64) -> Ending {
        self.play_from(follower, follower.interp.blank(), work)
    }

    pub(super) fn play_from(&self, follower: &Follower<'_>, mut config: Config, work: &mut u64) -> Ending {
        let (mut done, mut allowed) = (0, self.segments.len() + MAX_LAG);
        // Where the leader was before this segment, and whether the follower is left behind since it was level with it.
        let (mut lead, mut is_behind) = (&self.from, false);
        for Segment { end, record, after } in &self.segments {
            let before = std::mem::replace(&mut lead, after);
            let is_alike = follower.difference.is_some_and(|it| !it.is_in(follower.leader, before, record));
            if is_alike && (is_behind || is_level(&config, before)) {
                done = *end;
                is_behind = true;
                *work += 1;
                continue;
            } else if std::mem::take(&mut is_behind) {
                config = catch_up(config, before);
            }
            while done < *end {
                let Some(left) = allowed.checked_sub(1) else { return Ending::Unclear };
                (allowed, done) = (left, done + 1);
                let mut outcome = match follower.react(&config, &self.trace.steps[done - 1].0, record, after)
                {
                    Reaction::Alike(outcome) => outcome,
                    Reaction::Departs => return Ending::Departs(done),
                    Reaction::Unclear => return Ending::Unclear,
                };
                *work += step_work(&outcome);
                done += follower.interp.idle(&config, &mut outcome, (end - done) as u64) as usize;
                let Ok(next) = outcome.end else { return Ending::Unclear };
                config = next;
            }
        }
        Ending::Alike(Box::new(if is_behind { catch_up(config, lead) } else { config }))
    }
}
