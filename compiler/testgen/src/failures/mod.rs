//! Mitigation tests: behavioural tests with a failure woven in.
//!
//! A [`Loom`] holds the behavioural tests, position by position. `entries` finds the states in which each
//! failure can strike and `reach` adds runs for those that the tests miss. `select` picks the pairs of
//! position and failure, `paths` leads a mitigation to its end, and `weave` makes the tests.
//! What a step of such a test does is the interpreter's business alone.

mod entries;
mod paths;
mod reach;
mod select;
mod weave;

use std::sync::Arc;

use faultweave_model::interp::{Config, Interpreter, Move, Record, Trace};
use faultweave_model::ir::*;
use faultweave_model::suite::{Goal, Status, Suite};
use faultweave_search::{Doubt, Limits, Masking, Sampler};
use rustc_hash::FxHashMap;

pub use entries::{Entry, Obstacle};
pub use select::{Choice, Selection};

use crate::Options;
use crate::rig::Withheld;

/// Which pairs of position and failure are tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Criterion {
    C1,
    C2,
    #[default]
    C3,
    C4,
}

impl Criterion {
    /// All four, the strongest first.
    pub const ALL: [Criterion; 4] = [Criterion::C1, Criterion::C2, Criterion::C3, Criterion::C4];
}

impl std::str::FromStr for Criterion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Criterion::ALL
            .into_iter()
            .find(|it| format!("{it:?}").eq_ignore_ascii_case(text))
            .ok_or("expected C1, C2, C3 or C4")
    }
}

/// A position of a behavioural test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    /// The test, as its place among the loom's.
    pub test: usize,
    /// How many moves it has made.
    pub at: usize,
}

/// A failure, and the position at which it strikes.
pub type Pair = (FailureId, Position);

/// A move with its choices.
type Step = (Move, Vec<Value>);

/// A run, with what happened on the way to each position.
struct Behaviour {
    id: String,
    /// The one failure that it is for, if it injects faults which that needs. Any other run is fault-free.
    only_for: Option<FailureId>,
    steps: Vec<Step>,
    records: Vec<Record>,
    configs: Vec<Arc<Config>>,
}

/// About how much memory a position takes besides its configuration, in bytes.
const POSITION_BYTES: usize = 512;

/// The behavioural tests of a model, ready to have its failures woven in.
pub struct Loom<'a> {
    model: &'a Model,
    limits: &'a Limits,
    /// The interpreter of ordinary runs.
    plain: Interpreter<'a>,
    sampler: Sampler,
    masking: Masking<'a>,
    /// The faults that a test may not inject before its failure, and how many it may inject in all.
    withheld: Withheld,
    max_faults: Option<u32>,
    tests: Vec<Behaviour>,
    /// The positions at which each state holds, in order.
    resting: IndexVec<StateId, Vec<Position>>,
    entries: Vec<Entry>,
    /// What is known of the pairs that were tried.
    tried: FxHashMap<Pair, Arc<weave::Attempt>>,
    /// The points that faulty runs have passed, and whether they came to what was looked for from there.
    followed: FxHashMap<weave::Waypoint, bool>,
    /// About how much memory a position takes.
    position_bytes: usize,
    /// Why the behavioural tests are not all there, if they are not.
    doubt: Option<String>,
}

impl<'a> Loom<'a> {
    /// A loom with the fault-free tests of the criterion `transitions`, for a suite with those `options`.
    pub fn new(model: &'a Model, options: &Options, limits: &'a Limits) -> Self {
        let criteria = vec![crate::Criterion::Transitions];
        let suite =
            crate::generate(model, &Options { criteria, max_faults: Some(0), ..Options::default() }, limits);
        Loom::with_tests(model, &suite, options, limits)
    }

    /// A loom with the tests of `suite` that the model agrees with and that inject nothing.
    pub fn with_tests(model: &'a Model, suite: &Suite, options: &Options, limits: &'a Limits) -> Self {
        let plain = Interpreter::new(model);
        let mut loom = Loom {
            model,
            limits,
            position_bytes: POSITION_BYTES + plain.blank().bytes(),
            plain,
            sampler: Sampler::new(model),
            masking: Masking::new(model, limits),
            withheld: Withheld::new(model, options, options.criteria.is_empty()),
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
                .and_then(|it| it.reason.clone()),
        };
        for test in &suite.tests {
            if let Ok(replayed) = test.run.replay(&loom.plain)
                && replayed.trace.faults().is_empty()
            {
                loom.add(test.id.clone(), None, &replayed.trace);
            }
        }
        loom.serve_entries();
        loom
    }

    /// Each failure with each state in which it applies.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Adds as much of `trace` as is possible as a behavioural test.
    fn add(&mut self, id: String, only_for: Option<FailureId>, trace: &Trace) {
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
    fn positions(&self) -> usize {
        self.tests.iter().map(|test| test.steps.len()).sum()
    }

    fn config(&self, position: Position) -> &Arc<Config> {
        &self.tests[position.test].configs[position.at]
    }

    fn rule(&self, failure: FailureId) -> Option<Rule> {
        self.model.failures[failure].mitigation.map(|id| self.model.mitigations[id].rule)
    }

    fn pair_id(&self, (failure, Position { test, at }): Pair) -> String {
        format!("failure:{}@{}:{at}", self.model.failures[failure].name, self.tests[test].id)
    }

    /// The tests of a selection, with its goals and the warnings about them.
    pub fn suite(&self, selection: &Selection) -> Suite {
        let mut suite = Suite::new(self.model);
        suite.goals.clone_from(&selection.goals);
        suite.warnings.clone_from(&selection.warnings);
        self.weave_all(selection, &mut suite);
        suite
    }
}

/// A goal that no test covers.
fn missed(id: String, status: Status, reason: impl ToString) -> Goal {
    Goal::new(id, status, Some(reason.to_string()))
}

/// Why a search on the interpreter gave up, in words for the user.
fn gave_up(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Budget => "no way from the injection to the end of the mitigation was found within the bounds of that search".into(),
        other => other.to_string(),
    }
}

/// The mitigation tests and their goals.
pub(crate) fn suite(model: &Model, options: &Options, limits: &Limits) -> Suite {
    if model.failures.is_empty() {
        return Suite::new(model);
    }
    let mut loom = Loom::new(model, options, limits);
    let withheld = loom.withheld.clone();
    for (id, failure) in model.failures.iter_enumerated() {
        if options.max_faults == Some(0) {
            loom.exclude(id, "its tests inject a fault (--max-faults)");
        } else if let Some(obstacle) = options.part.as_ref().and_then(|part| part.obstacle(id)) {
            loom.exclude(id, obstacle);
        } else if withheld.is_lacking(failure.fault) {
            loom.exclude(
                id,
                &format!("the rig cannot inject `{}` (--faults)", model.faults[failure.fault].name),
            );
        } else if failure.mitigation.is_none() && withheld.contains(&failure.fault) {
            loom.exclude(
                id,
                "another failure mitigates the effects that it expects; --cover failures tests it",
            );
        }
    }
    // The criteria choose among all pairs at once, so each shard makes the whole choice and weaves its share.
    let mut selection = loom.select(options.pairs);
    let (own, others): (Vec<_>, Vec<_>) =
        selection.chosen.drain(..).partition(|choice| options.shard.has_name(&choice.goals[0]));
    let is_own: FxHashMap<&String, bool> = [(&own, true), (&others, false)]
        .into_iter()
        .flat_map(|(choices, is_own)| choices.iter().flat_map(|it| &it.goals).map(move |goal| (goal, is_own)))
        .collect();
    selection
        .goals
        .retain(|goal| is_own.get(&goal.id).copied().unwrap_or_else(|| options.shard.has_name(&goal.id)));
    selection.chosen = own;
    loom.suite(&selection)
}
