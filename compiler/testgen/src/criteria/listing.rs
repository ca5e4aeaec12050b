//! How many goals a criterion lists. One unknown goal stands for those that it does not.

use faultweave_model::suite::{GoalId, Status};

use crate::goal::Goal;

/// How many paths or sequences a criterion lists for one machine or variable. They can be exponentially many.
pub const MAX_GOALS: usize = 1000;

/// How many combinations, such as pairs, a criterion lists.
pub const MAX_COMBINED: usize = 50_000;

/// How many sites their observers may name in all.
const MAX_SITES: usize = 4_000_000;

/// The goal that stands for those that are not listed.
pub fn unlisted(prefix: &GoalId, reason: String) -> Goal {
    Goal::settled(prefix.with(":?"), Status::Unknown, reason)
}

/// That goal, where there is no room for them.
pub fn too_many(prefix: &GoalId) -> Goal {
    unlisted(prefix, "there are too many of these, or some are too long; the others are not listed".into())
}

/// The combinations of one criterion.
#[derive(Default)]
pub struct Listing {
    pub goals: Vec<Goal>,
    sites: usize,
}

impl Listing {
    /// How many more goals there is room for, if each names so many `sites`.
    pub fn room(&self, sites: usize) -> usize {
        MAX_COMBINED.saturating_sub(self.goals.len()).min((MAX_SITES - self.sites) / sites.max(1))
    }

    /// Adds a goal that there is room for.
    pub fn push(&mut self, sites: usize, goal: Goal) {
        self.sites += sites;
        self.goals.push(goal);
    }

    /// Adds as many of `goals` as there is room for, and one that stands for the rest.
    pub fn extend(&mut self, prefix: &GoalId, sites: usize, mut goals: impl Iterator<Item = Goal>) {
        goals.by_ref().take(self.room(sites)).for_each(|goal| self.push(sites, goal));
        self.goals.extend(goals.next().map(|_| too_many(prefix)));
    }
}
