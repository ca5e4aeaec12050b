//! The fault tree that a model implies: each hazard is the `or` of its causes, and each cause the `and` of its faults.
//!
//! A hazard can be reached only if all faults of some cause have occurred, but those need not be enough: their order
//! and the inputs must be right too. So the tree's probability is an upper bound on the hazard's. A fault that has
//! been mended may already have done its harm, so it is exposed for the mission or the time between its proof tests,
//! whichever is longer. The bound also allows for tests that fall within a mission.

use faultweave_fta::{
    Analysis, Forest, Gate, Kind, Law, Node, NodeId, Probability, Question, Top, analyse,
    exposure_in_any_mission,
};
use faultweave_model::ir::{FaultId, Figure, Model};
use faultweave_search::Limits;
use rustc_hash::FxHashMap;

use super::{MS_PER_HOUR, groups, law};
use crate::causes::{Cause, Hazard, Report};

/// The figures of a [`Report`].
#[derive(Clone, Debug, PartialEq)]
pub struct Odds {
    /// The hours of the mission, if any figure depends on them.
    pub mission: Option<f64>,
    /// Those of each hazard.
    pub hazards: Vec<HazardOdds>,
}

/// The figures of one hazard.
#[derive(Clone, Debug, PartialEq)]
pub struct HazardOdds {
    /// For each cause, the probability that all its faults occur, if they have figures.
    pub causes: Vec<Option<Chance>>,
    /// An upper bound on the probability that the hazard is reached within a mission, or why there is none.
    pub bound: Result<Chance, String>,
    /// The limit that kept some of these from being known.
    pub limit: Option<String>,
}

/// The probability that some faults occur.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chance {
    /// With each at its longest exposure.
    pub worst: f64,
    /// Within the first mission, if that is known exactly.
    pub at_end: Option<f64>,
}

/// Why the figures of the other faults do not hold once those `given` have occurred, if they do not.
pub fn entanglement(model: &Model, given: &[FaultId]) -> Option<&'static str> {
    let is_entangled = model.groups.iter().any(|group| group.members.iter().any(|it| given.contains(it)));
    is_entangled.then_some("a given fault has a common cause with others, which makes those likelier")
}

/// A tree for each hazard. One whose causes may not be all has an event without a figure for the others.
/// After an [`entanglement`], the members of the groups concerned have no figure.
pub fn forest(model: &Model, report: &Report, given: &[FaultId], mission: f64) -> Forest {
    let mut builder = Builder::new(model, mission, exposure_in_any_mission);
    for hazard in &report.hazards {
        let (name, title) = (hazard.claim.name.clone(), hazard.claim.title.clone());
        let mut inputs = builder.causes(&hazard.causes.found);
        let others = report.caveat(hazard).map(|_| format!("other causes of {name}"));
        inputs.extend(others.map(|it| builder.forest.add(it, Kind::event(Law::missing()))));
        let node = builder.any(inputs);
        builder.forest.tops.push(Top { name, title, node });
    }
    let mut groups = Vec::new();
    for group in model.groups.iter().filter(|group| group.members.iter().any(|it| given.contains(it))) {
        for &event in group.members.iter().filter_map(|it| builder.events.get(it)) {
            builder.forest.nodes[event].kind = Kind::event(Law::missing());
        }
        groups.push(&group.name);
    }
    let mut forest = builder.finish();
    forest.groups.retain(|it| !groups.contains(&&it.name));
    forest
}

/// The figures of `report`, if any fault has one. With faults `given`, they are conditional on those.
pub fn odds(
    model: &Model,
    report: &Report,
    given: &[FaultId],
    mission: f64,
    limits: &Limits,
) -> Option<Odds> {
    model.faults.iter().find(|it| it.figure.is_some())?;
    let mut is_timed = false;
    let hazard = |hazard: &Hazard| {
        let (found, mut limit) = (&hazard.causes.found, None);
        let mut weigh = |causes: &[Cause], is_one_cause: bool| {
            if let Some(why) = entanglement(model, given) {
                return Err(why.to_owned());
            }
            let mut builder =
                Builder::new(model, mission, if is_one_cause { f64::max } else { exposure_in_any_mission });
            let inputs = builder.causes(causes);
            let top = builder.any(inputs);
            let Analysis { probability, at_end, halt, is_timed: has_rate, .. } =
                analyse(&builder.finish(), top, &Question { mission, ..Question::default() }, limits);
            is_timed |= has_rate;
            limit = limit.take().or(halt.map(|it| it.to_string()));
            match probability {
                Probability::Between { upper, reason, .. } if is_one_cause || upper == 1.0 => Err(reason),
                Probability::Exact(worst) | Probability::Between { upper: worst, .. } => {
                    Ok(Chance { worst, at_end })
                }
            }
        };
        let causes = found.chunks(1).map(|cause| weigh(cause, true).ok()).collect();
        let bound = report.caveat(hazard).map_or_else(|| weigh(found, false), Err);
        HazardOdds { causes, bound, limit }
    };
    let hazards = report.hazards.iter().map(hazard).collect();
    Some(Odds { mission: is_timed.then_some(mission), hazards })
}

struct Builder<'a> {
    model: &'a Model,
    mission: f64,
    /// For how long a tested fault is exposed, given the hours between its tests and those of the mission.
    exposure: fn(f64, f64) -> f64,
    forest: Forest,
    events: FxHashMap<FaultId, NodeId>,
}

impl<'a> Builder<'a> {
    fn new(model: &'a Model, mission: f64, exposure: fn(f64, f64) -> f64) -> Self {
        Builder { model, mission, exposure, forest: Forest::default(), events: FxHashMap::default() }
    }

    fn event(&mut self, id: FaultId) -> NodeId {
        let fault = &self.model.faults[id];
        let kind = Kind::event(law(match fault.figure {
            Some(Figure::Tested(rate, ms)) => {
                Some(match (self.exposure)(ms as f64 / MS_PER_HOUR, self.mission) {
                    hours if hours <= self.mission => Figure::Rate(rate),
                    hours => Figure::Tested(rate, (hours * MS_PER_HOUR).round() as u64),
                })
            }
            figure => figure,
        }));
        let node = || Node { name: fault.name.clone(), title: fault.title.clone(), kind };
        *self.events.entry(id).or_insert_with(|| self.forest.nodes.push(node()))
    }

    fn causes(&mut self, causes: &[Cause]) -> Vec<NodeId> {
        let cause = |cause: &Cause| match Vec::from_iter(cause.faults.iter().map(|&it| self.event(it))) {
            none if none.is_empty() => self.forest.add("needs_no_fault", Kind::Constant(true)),
            events => self.forest.formula(Gate::And, events),
        };
        causes.iter().map(cause).collect()
    }

    fn any(&mut self, inputs: Vec<NodeId>) -> NodeId {
        if inputs.is_empty() {
            self.forest.add("has_no_cause", Kind::Constant(false))
        } else {
            self.forest.formula(Gate::Or, inputs)
        }
    }

    fn finish(self) -> Forest {
        Forest { groups: groups(self.model, |fault| self.events.get(&fault).copied()), ..self.forest }
    }
}
