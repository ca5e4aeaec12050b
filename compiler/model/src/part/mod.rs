//! A part of the system, as a rig tests it.
//!
//! `edge` finds what crosses between the machines under test and the others. `models` derives two models
//! from that: the *world*, which is the whole system with the part's outputs alone showing, and the part
//! *alone*, in which the tester plays the rest. `projection` turns a run of the first into one of the second.

mod edge;
mod models;
mod projection;

use edge::Edge;
pub use projection::Projection;

use crate::ir::*;

/// Some machines of a system, cut out.
#[derive(Clone, Debug)]
pub struct Part {
    /// The names of the machines under test, in declaration order.
    pub names: Vec<String>,
    /// The whole system. It has the spec's moves, and its outputs are those of the part.
    pub world: Model,
    /// The part, with [`Model::ports`] for the rest. Machines, states and faults have the spec's ids.
    pub alone: Model,
    edge: Edge,
}

impl Part {
    /// The part that consists of `machines`; `None` if those are all that there are.
    pub fn cut(model: &Model, machines: &[MachineId]) -> Option<Part> {
        if model.behaviour().all(|(id, _)| machines.contains(&id)) {
            return None;
        }
        let edge = Edge::find(model, machines);
        let names = model.behaviour().filter(|(id, _)| edge.inside[*id]).map(|(_, it)| it.name.clone());
        let world = edge.world(model.clone());
        Some(Part { names: names.collect(), alone: edge.alone(world.clone()), world, edge })
    }

    /// Whether `machine` is under test. A mitigation is, if one of its failures can be tested.
    pub fn contains(&self, machine: MachineId) -> bool {
        self.edge.inside[machine]
    }

    /// Whether a machine under test has a transition for `event`, or ignores it by name.
    pub fn hears(&self, event: EventId) -> bool {
        self.edge.traffic[event].heard_inside
    }

    /// Whether `fault` acts in the part, so that the rig must inject it. Other faults show through the stimuli.
    pub fn injects(&self, fault: FaultId) -> bool {
        self.edge.injected[fault]
    }

    /// Why the part alone cannot show the mitigation of `failure`, if it cannot.
    pub fn obstacle(&self, failure: FailureId) -> Option<&str> {
        self.edge.obstacles[failure].as_deref()
    }

    /// Whether the text at `place` in the spec `model` is some of the part's own.
    pub fn owns(&self, model: &Model, place: Span) -> bool {
        let around = |it: &Span| it.file == place.file && it.start <= place.start && place.end <= it.end;
        self.edge.text(model).iter().any(around)
    }

    /// [`Part::world`] for an edited copy of the spec, such as a mutant.
    pub fn world_of(&self, edited: Model) -> Model {
        self.edge.world(edited)
    }

    /// [`Part::alone`] for an edited copy of the spec.
    pub fn alone_of(&self, edited: Model) -> Model {
        self.edge.alone(self.edge.world(edited))
    }
}
