//! Observers that look inside a step, which the coverage criteria need.

use serde::Serialize;

use super::{Expr, MachineId, Span, TransitionId};

/// A place that a step can pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Site {
    /// The transition's trigger is on offer, none before it was taken, and its conditions are about to be tested.
    Tried(TransitionId),
    /// The step has settled in the state of this `when .. for`, whose condition is about to start or stop its clock.
    Watched(TransitionId),
    /// The transition is taken.
    Taken(TransitionId),
    /// The machine is about to run the statement that is written there.
    Statement(MachineId, Span),
}

/// One thing that a [`Sequence`] waits for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SiteVisit {
    /// Where it happens.
    pub site: Site,
    /// What must hold there, with the locals of that place. It may fail only where the site itself goes on to.
    pub condition: Option<Expr>,
}

impl From<Site> for SiteVisit {
    fn from(site: Site) -> SiteVisit {
        SiteVisit { site, condition: None }
    }
}

/// True in a step in which the last of its stages comes, after the others in order and with no breaker
/// between. A stage comes with any of its visits; a site that brings a stage does not break that match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sequence {
    /// From one to [`Sequence::MAX_STAGES`] stages.
    pub stages: Vec<Vec<SiteVisit>>,
    /// The sites that undo the stages so far.
    pub breakers: Vec<Site>,
}

impl Sequence {
    /// How many stages there can be.
    pub const MAX_STAGES: usize = 60;

    /// The bit of the last stage. Its memory has a lower bit for each other stage that the past ends in.
    pub fn last(&self) -> u64 {
        1 << (self.stages.len() - 1)
    }

    /// The bit of each stage that `site` can bring, with its condition.
    pub fn at(&self, site: Site) -> impl Iterator<Item = (u64, &Option<Expr>)> {
        let visits = (0..)
            .zip(&self.stages)
            .flat_map(|(stage, visits)| visits.iter().map(move |visit| (1 << stage, visit)));
        visits.filter(move |(_, visit)| visit.site == site).map(|(bit, visit)| (bit, &visit.condition))
    }

    /// Every site that matters to it.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        self.stages.iter().flatten().map(|visit| visit.site).chain(self.breakers.iter().copied())
    }
}
