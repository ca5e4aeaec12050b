//! The behavioural tests position by position, and what is known of a failure at each position.

use std::collections::BTreeSet;
use std::sync::Arc;

use faultweave_model::interp::{Config, Interpreter, Move, Record, Steps, Trace};
use faultweave_model::ir::*;
use faultweave_model::suite::{GoalId, GoalKind, Status, Suite};
use faultweave_search::{Doubt, Limits, Masking, Sampler};
use rustc_hash::FxHashMap;

use super::entries::{self, Entry};
use crate::options::Options;
use crate::withheld::Withheld;

/// A position of a behavioural test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    /// The test, as its place among the injector's.
    pub test: usize,
    /// How many moves it has made.
    pub at: usize,
}

/// A failure, and the position at which it strikes.
pub type Pair = (FailureId, Position);

/// A move with its choices.
pub type Step = (Move, Vec<Value>);

/// A run, with what happened on the way to each position.
pub(super) struct Behaviour {
    pub(super) id: String,
    /// The one failure that it is for, if it injects faults which that needs. Any other run is fault-free.
    pub(super) only_for: Option<FailureId>,
    pub(super) steps: Vec<Step>,
    pub(super) records: Vec<Record>,
    pub(super) configs: Vec<Arc<Config>>,
}

/// Steps that a search found.
#[derive(Clone, Default)]
pub struct Path {
    pub steps: Steps,
    /// The mitigation's transitions that they take.
    pub taken: BTreeSet<TransitionId>,
    /// A transition whose clock stands still during one of their ticks.
    pub paused: Option<TransitionId>,
}

/// A point in a faulty run: its failure and position, whether detection is looked for, and its configuration.
pub type Waypoint = (Pair, bool, Config);

/// What comes of a failure at a position.
pub enum Attempt {
    /// It is never detected from there, or the rule then has no target.
    Inapplicable,
    /// The mitigation cannot end.
    NoPath,
    Unknown(Doubt),
    Woven(Strike),
}

/// The steps from an injection to the end of the mitigation.
pub struct Strike {
    /// The injection and the moves of the behavioural test that come before the mitigation's first step.
    pub lead_in: Vec<Step>,
    pub paths: Vec<Path>,
    /// The position from which the behavioural test goes on afterwards.
    pub onward: usize,
}

/// About how much memory a position takes besides its configuration, in bytes.
const POSITION_BYTES: usize = 512;

/// The behavioural tests of a model, ready to have its failures woven in.
pub struct FailureInjector<'a> {
    pub(super) model: &'a Model,
    pub(super) limits: &'a Limits,
    /// The interpreter of ordinary runs.
    pub(super) plain: Interpreter<'a>,
    pub(super) sampler: Sampler,
    pub(super) masking: Masking<'a>,
    /// The faults that a test may not inject before its failure, and how many it may inject in all.
    pub(super) withheld: Withheld,
    pub(super) max_faults: Option<u32>,
    pub(super) tests: Vec<Behaviour>,
    /// The positions at which each state holds, in order.
    pub(super) resting: IndexVec<StateId, Vec<Position>>,
    pub(super) entries: Vec<Entry>,
    /// What is known of the pairs that were tried.
    pub(super) tried: FxHashMap<Pair, Arc<Attempt>>,
    /// The points that faulty runs have passed, and whether they came to what was looked for from there.
    pub(super) followed: FxHashMap<Waypoint, bool>,
    /// About how much memory a position takes.
    pub(super) position_bytes: usize,
    /// Why the behavioural tests are not all there, if they are not.
    pub(super) doubt: Option<String>,
}

impl<'a> FailureInjector<'a> {
    /// Replays the tests of `suite` that the model agrees with and that inject nothing.
    pub(super) fn replaying(model: &'a Model, suite: &Suite, options: &Options, limits: &'a Limits) -> Self {
        let plain = Interpreter::new(model);
        let mut injector = FailureInjector {
            model,
            limits,
            position_bytes: POSITION_BYTES + plain.blank().bytes(),
            plain,
            sampler: Sampler::new(model),
            masking: Masking::new(model, limits),
            withheld: Withheld::new(model, options, options.keeps_mitigated_faults_out()),
            max_faults: options.max_faults,
            tests: Vec::new(),
            resting: model.states.iter().map(|_| Vec::new()).collect(),
            entries: entries::of(model),
            tried: FxHashMap::default(),
            followed: FxHashMap::default(),
            doubt: suite
                .goals
                .iter()
                .find(|goal| goal.status == Status::Unknown)
                .and_then(|it| it.reason.clone())
                .map(String::from),
        };
        for test in &suite.tests {
            if let Ok(replayed) = test.run.replay(&injector.plain)
                && replayed.trace.faults().is_empty()
            {
                injector.add(test.id.clone(), None, &replayed.trace);
            }
        }
        injector
    }

    /// Each failure with each state in which it applies.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Adds as much of `trace` as is possible as a behavioural test.
    pub(super) fn add(&mut self, id: String, only_for: Option<FailureId>, trace: &Trace) {
        let model = self.model;
        // As many again may be remembered of the faulty runs.
        let positions = 2 * (self.positions() + trace.steps.len());
        if let Err(doubt) = self.limits.allow(self.position_bytes.saturating_mul(positions)) {
            self.doubt = Some(doubt.to_string());
            return;
        }
        let mut test =
            Behaviour { id, only_for, steps: Vec::new(), records: Vec::new(), configs: Vec::new() };
        for (at, (step, outcome)) in trace.steps.iter().zip(self.plain.replay(trace)).enumerate() {
            let Ok(config) = outcome.end else { break };
            if let Err(doubt) = self.limits.check() {
                self.doubt = Some(doubt.to_string());
                break;
            }
            for state in model.behaviour().flat_map(|(machine, _)| model.ancestry(config.states[machine])) {
                self.resting[state].push(Position { test: self.tests.len(), at });
            }
            test.steps.push(step.clone());
            test.records.push(outcome.record);
            test.configs.push(config.into());
        }
        self.tests.push(test);
    }

    /// How many positions the behavioural tests have.
    pub(super) fn positions(&self) -> usize {
        self.tests.iter().map(|test| test.steps.len()).sum()
    }

    pub(super) fn config(&self, position: Position) -> &Arc<Config> {
        &self.tests[position.test].configs[position.at]
    }

    pub(super) fn rule(&self, failure: FailureId) -> Option<Rule> {
        self.model.failures[failure].mitigation.map(|id| self.model.mitigations[id].rule)
    }

    pub(super) fn pair_id(&self, (failure, Position { test, at }): Pair) -> GoalId {
        GoalKind::Failure
            .id(format_args!("{}@{}:{at}", self.model.failures[failure].name, self.tests[test].id))
    }
}

/// Why a search on the interpreter gave up, in words for the user.
pub(super) fn gave_up(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Budget => "no way from the injection to the end of the mitigation was found within the bounds of that search".into(),
        other => other.to_string(),
    }
}
