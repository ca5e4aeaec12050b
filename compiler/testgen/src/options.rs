//! What the caller asks of a suite.

use faultweave_model::ir::{FaultId, Model};
use faultweave_model::part::Part;
use faultweave_model::suite::{Deviation, GoalId, Shard, Test};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::criteria::Criterion;
use crate::{complete, pair_criterion, usage};

/// What kind of suite to make.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What to cover; nothing means the default suite.
    pub criteria: Vec<Criterion>,
    /// How many different faults one test may inject.
    pub max_faults: Option<u32>,
    /// Where [`Criterion::Failures`] lets each failure strike.
    pub pairs: pair_criterion::Criterion,
    /// What [`Criterion::Complete`] guarantees, and by which method.
    pub complete: complete::Options,
    /// How many steps a test should have at most.
    pub max_length: Option<usize>,
    /// How many steps the whole suite may have; the tests that cover most risk are kept.
    pub max_steps: Option<usize>,
    /// Which uses [`Criterion::Usage`] draws.
    pub usage: usage::Usage,
    /// How much work to spend on mutants, if not the usual amount.
    pub mutant_work: Option<u64>,
    /// The machines under test, unless all are.
    pub part: Option<Part>,
    /// The faults that the rig can inject, unless it can inject all.
    pub faults: Option<Vec<FaultId>>,
    /// Which share of the goals to take on.
    pub shard: Shard,
    /// The tests of an earlier suite. Those that are still valid are kept, with their ids.
    pub keep: Vec<Test>,
    /// The kinds of step that no test makes.
    pub deviations: Vec<Deviation>,
    /// The only goals to take on, unless all.
    pub only: Option<FxHashSet<GoalId>>,
    /// Whether the goals that a short search does not settle stay unknown.
    pub is_hurried: bool,
}

impl Options {
    /// Whether `goal` is among those to take on.
    pub(crate) fn wants(&self, goal: &GoalId) -> bool {
        self.shard.has_name(goal) && self.only.as_ref().is_none_or(|only| only.contains(goal))
    }

    /// The criteria that it comes to, each once.
    pub(crate) fn each_criterion(&self) -> IndexSet<Criterion> {
        let named = if self.criteria.is_empty() { Criterion::DEFAULT } else { &self.criteria };
        let parts =
            |it: &Criterion| if *it == Criterion::Basic { Criterion::BASIC.to_vec() } else { vec![*it] };
        named.iter().flat_map(parts).collect()
    }

    pub(crate) fn asks_for(&self, criterion: Criterion) -> bool {
        self.each_criterion().contains(&criterion)
    }

    /// Whether a fault that has a mitigation is tested only through that.
    pub(crate) fn keeps_mitigated_faults_out(&self) -> bool {
        self.criteria.is_empty() || self.criteria.iter().any(|it| Criterion::DEFAULT.contains(it))
    }

    /// The model that the tests are runs of: the part alone, or else the whole of `model`.
    pub fn tested<'a>(&'a self, model: &'a Model) -> &'a Model {
        self.part.as_ref().map_or(model, |part| &part.alone)
    }
}
