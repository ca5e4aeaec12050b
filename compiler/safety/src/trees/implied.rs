//! The fault tree that a model implies: each hazard is the `or` of its causes, and each cause the `and` of its faults.
//!
//! A hazard can be reached only if all faults of some cause have occurred, but those need not be enough: their order
//! and the inputs must be right too. So the tree's probability is an upper bound on the hazard's. A fault that has
//! been mended may already have done its harm, so here a proof test lowers no figure.

use faultweave_fta::{Forest, Gate, Kind, Law, Node, NodeId, Probability, Question, Top};
use faultweave_model::ir::{FaultId, Figure, Model};
use faultweave_search::Limits;
use rustc_hash::FxHashMap;

use super::{analyse, groups, law};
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
    /// For each cause, the probability that all its faults occur within the mission, if they have figures.
    pub causes: Vec<Option<f64>>,
    /// An upper bound on the probability that the hazard is reached within the mission, or why there is none.
    pub bound: Result<f64, String>,
}

/// Why the causes that were found for `hazard` may not be all.
pub fn doubt(report: &Report, hazard: &Hazard) -> Option<String> {
    let is_certain = hazard.causes.found.iter().any(|cause| cause.faults.is_empty());
    let may_fail = !report.errors.found.is_empty() || report.errors.unknown.is_some();
    report
        .caveat(hazard)
        .or_else(|| (may_fail && !is_certain).then(|| "a run-time error may hide a cause".into()))
}

/// Why the figures of the other faults do not hold once those `given` have occurred, if they do not.
pub fn entanglement(model: &Model, given: &[FaultId]) -> Option<&'static str> {
    let is_entangled = model.groups.iter().any(|group| group.members.iter().any(|it| given.contains(it)));
    is_entangled.then_some("a given fault has a common cause with others, which makes those likelier")
}

/// A tree for each hazard. One whose causes are in [`doubt`] has an event without a figure for the others.
/// After an [`entanglement`], the members of the groups concerned have no figure.
pub fn forest(model: &Model, report: &Report, given: &[FaultId]) -> Forest {
    let mut builder = Builder::new(model);
    for hazard in &report.hazards {
        let (name, title) = (hazard.claim.name.clone(), hazard.claim.title.clone());
        let mut inputs = builder.causes(&hazard.causes.found);
        let others = doubt(report, hazard).map(|_| format!("other causes of {name}"));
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
    let mut weigh = |causes: &[Cause]| {
        if let Some(why) = entanglement(model, given) {
            return Err(why.to_owned());
        }
        let mut builder = Builder::new(model);
        let inputs = builder.causes(causes);
        let top = builder.any(inputs);
        let analysis = analyse(&builder.finish(), top, &Question { mission, ..Question::default() }, limits);
        is_timed |= analysis.is_timed;
        Ok(analysis.probability)
    };
    let hazard = |hazard: &Hazard| {
        let found = &hazard.causes.found;
        let exact = |it| if let Ok(Probability::Exact(it)) = it { Some(it) } else { None };
        let causes = found.chunks(1).map(|cause| exact(weigh(cause))).collect();
        let bound = doubt(report, hazard).map_or_else(|| weigh(found), Err).and_then(|it| match it {
            Probability::Between { upper: 1.0, reason, .. } => Err(reason),
            Probability::Exact(upper) | Probability::Between { upper, .. } => Ok(upper),
        });
        HazardOdds { causes, bound }
    };
    let hazards = report.hazards.iter().map(hazard).collect();
    Some(Odds { mission: is_timed.then_some(mission), hazards })
}

struct Builder<'a> {
    model: &'a Model,
    forest: Forest,
    events: FxHashMap<FaultId, NodeId>,
}

impl<'a> Builder<'a> {
    fn new(model: &'a Model) -> Self {
        Builder { model, forest: Forest::default(), events: FxHashMap::default() }
    }

    fn event(&mut self, id: FaultId) -> NodeId {
        let fault = &self.model.faults[id];
        let kind = Kind::event(law(fault.figure.map(|it| it.rate().map_or(it, Figure::Rate))));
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
