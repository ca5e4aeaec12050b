//! What is tested: a whole system, or the machines that `--sut` names.

use std::sync::Arc;

use faultweave_diagnostics::wording::listed;
use faultweave_model::ir::{Event, EventKind, FailureId, FaultId, Model, Role, without_indices};
use faultweave_model::part::Part;
use indexmap::IndexSet;

use crate::names::named;

/// A spec, and the part of it that is under test.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The whole spec.
    pub spec: Arc<Model>,
    /// The part, unless all machines are under test.
    pub part: Option<Part>,
}

impl Subject {
    /// The machines with these names, or all for no names. The name of an array or a part stands for all its machines.
    pub fn new(spec: &Arc<Model>, names: &[String]) -> Result<Self, String> {
        let machines = named(names, "machine", spec.behaviour().map(|(id, it)| (id, it.name.as_str())))?;
        let part = if names.is_empty() { None } else { Part::cut(spec, &machines) };
        Ok(Subject { spec: Arc::clone(spec), part })
    }

    /// The model that its tests are runs of.
    pub fn tested(&self) -> &Model {
        self.part.as_ref().map_or(&self.spec, |part| &part.alone)
    }

    /// The names of the machines under test; none if all are.
    pub fn names(&self) -> &[String] {
        self.part.as_ref().map_or(&[], |part| &part.names)
    }

    /// Whether a test may ask the rig to inject `fault`.
    pub fn injects(&self, fault: FaultId) -> bool {
        self.part.as_ref().is_none_or(|part| part.injects(fault))
    }

    /// Whether it is a part that sends nothing, neither an output nor a message to another machine.
    pub fn is_mute(&self) -> bool {
        let is_output = |event: &Event| matches!(event.kind, EventKind::Output { .. });
        self.part.as_ref().is_some_and(|part| !part.alone.events.iter().any(is_output))
    }

    /// The failure that a test names.
    pub fn failure(&self, name: Option<&str>) -> Option<FailureId> {
        self.spec.failures.position(|it| Some(it.name.as_str()) == name)
    }

    /// What to tell a user who named no machines, if that makes plants count as code.
    pub fn hint(&self) -> Option<String> {
        let machines = self.spec.behaviour().map(|(_, machine)| machine);
        let (plants, others): (Vec<_>, Vec<_>) = machines.partition(|it| it.role == Some(Role::Plant));
        let arrays = IndexSet::<_>::from_iter(others.iter().map(|it| without_indices(&it.name)));
        (!plants.is_empty() && !others.is_empty()).then(|| {
            format!(
                "the tests expect the implementation to play the plant {} too; to test it without, add --sut {}",
                listed(plants.iter().map(|it| &it.name), "and"),
                Vec::from_iter(arrays).join(",")
            )
        })
    }
}

/// The faults with these names. `none` alone names no fault, unless one is called so.
pub fn faults_named(spec: &Model, names: &[String]) -> Result<Vec<FaultId>, String> {
    if names == ["none"] && spec.faults.iter().all(|fault| fault.name != "none") {
        return Ok(Vec::new());
    }
    named(names, "fault", spec.faults.iter_enumerated().map(|(id, it)| (id, it.name.as_str())))
}
