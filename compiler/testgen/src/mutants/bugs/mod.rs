//! The ways in which code goes wrong that are no slips in a spec: it has memory that the spec lacks.
//!
//! Each bug is a mutant whose model gets variables, timers and transitions of its own. It is the *hardest* of its
//! family to catch, so that a test of it catches the others too. A timer that is resumed where it should restart, for
//! example, is early by no more than the real one would be. Each file lists one family.

mod editor;
mod faults;
mod inputs;
mod levels;
mod numbers;
mod order;
pub(super) mod parts;
mod repetition;
mod waits;

use std::fmt::{self, Display};
use std::sync::Arc;

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;
use faultweave_model::part::Part;
use faultweave_model::suite::{GoalId, GoalKind, Names};
use faultweave_model::wiring::Wiring;
use faultweave_search::{Difference, Target};
use indexmap::IndexMap;

use self::editor::Editor;
use self::levels::{Level, levels};
use super::change::{Change, implementation};
use super::mutant::{Kind, Mutant, MutatedPart};

/// How many instances of an array of machines get bugs of their own. They share their code.
const MAX_INSTANCES: usize = 3;

/// Of how many instances the effect of each transition is shown, and of how many parts each constant.
const MAX_SHOWN: usize = 64;

/// How many exits, transitions or variables are combined with one thing. It keeps the bugs linear in the spec's size.
const MAX_PARTNERS: usize = 8;

/// The edit of a model that plants a bug.
#[derive(Clone)]
pub struct Bug {
    plant: Arc<dyn Fn(&mut Editor<'_>) + Send + Sync>,
    site: Site,
}

/// The spec with transitions that are taken where a bug would act.
pub struct Probe {
    pub model: Model,
    /// The steps on the way there, and last a step that takes one of those transitions.
    pub targets: Vec<Target>,
}

/// What a bug is in.
#[derive(Clone, Copy, Debug)]
enum Site {
    Machine(MachineId),
    /// How a machine treats an input or a message.
    Reception(MachineId, EventId),
    /// The expression that is written there.
    Text(Span),
    Fault(FaultId),
}

impl Bug {
    pub fn plant(&self, model: &mut Model) {
        (self.plant)(&mut Editor::new(model));
    }

    /// The steps of `spec` in which it can do otherwise.
    pub fn difference(&self, spec: &Interpreter<'_>) -> Difference {
        if let Site::Text(_) | Site::Fault(_) = self.site {
            return Difference::anywhere();
        }
        let mut model = implementation(spec.model);
        let mut editor = Editor::new(&mut model);
        (self.plant)(&mut editor);
        Difference::trying(spec, editor.touched.iter().map(|(state, trigger)| (*state, trigger.as_ref())))
    }

    /// Its probe, if it has one.
    pub fn probe(&self, spec: &Model) -> Option<Probe> {
        let mut model = spec.clone();
        let mut editor = Editor::for_probe(&mut model);
        (self.plant)(&mut editor);
        let waypoints = editor.waypoints.into_iter().map(|id| vec![id]);
        let targets = waypoints.chain([editor.markers?]).map(Target::Took).collect();
        Some(Probe { model, targets })
    }

    /// The fault without which it changes nothing, if there is one.
    pub fn fault(&self) -> Option<FaultId> {
        if let Site::Fault(fault) = self.site { Some(fault) } else { None }
    }

    /// Whether it is in the code of `part`.
    pub fn is_in(&self, part: &Part, model: &Model) -> bool {
        match self.site {
            Site::Machine(machine) => part.contains(machine),
            Site::Reception(machine, event) => part.contains(machine) && part.hears(event),
            Site::Text(place) => part.owns(model, place),
            Site::Fault(fault) => part.injects(fault),
        }
    }
}

impl fmt::Debug for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.site.fmt(f)
    }
}

/// Collects bugs.
struct Bugs<'m> {
    model: &'m Model,
    wiring: Wiring<'m>,
    levels: Arc<[Level]>,
    found: Vec<Mutant>,
    ids: Names,
}

/// Every bug of `model`.
pub fn bugs(model: &Model) -> Vec<Mutant> {
    let mut bugs = Bugs {
        model,
        wiring: Wiring::new(model),
        levels: levels(model).into(),
        found: Vec::new(),
        ids: Names::default(),
    };
    let mut arrays = IndexMap::<Span, Vec<MachineId>>::new();
    model.behaviour().for_each(|(id, machine)| arrays.entry(machine.span).or_default().push(id));
    arrays
        .values()
        .flat_map(|instances| spread(instances, MAX_SHOWN))
        .for_each(|&machine| bugs.effects(machine));
    for machine in arrays.into_values().flat_map(|instances| spread(instances, MAX_INSTANCES)) {
        bugs.of_waits(machine);
        bugs.of_inputs(machine);
        bugs.of_levels(machine);
        bugs.of_repetition(machine);
        bugs.of_order(machine);
    }
    bugs.of_clocks();
    bugs.of_numbers();
    bugs.of_parts();
    bugs.of_faults();
    bugs.found
}

impl<'m> Bugs<'m> {
    fn add(
        &mut self,
        name: impl Display,
        site: Site,
        plant: impl Fn(&mut Editor<'_>) + Send + Sync + 'static,
    ) {
        self.add_goal(GoalKind::Bug.id(name), site, plant);
    }

    fn add_goal(&mut self, id: GoalId, site: Site, plant: impl Fn(&mut Editor<'_>) + Send + Sync + 'static) {
        let place = match site {
            Site::Machine(machine) | Site::Reception(machine, _) => self.model.machines[machine].span,
            Site::Text(place) => place,
            Site::Fault(fault) => self.model.faults[fault].span,
        };
        self.found.push(Mutant {
            id: self.ids.claim(&id).into(),
            kind: Kind::Bug,
            edits: Vec::new(),
            place,
            change: Change::Plant(Bug { plant: Arc::new(plant), site }),
            mutated_part: MutatedPart::Definition,
        });
    }

    /// A transition is left out. To catch that is to show its effect in an output.
    fn effects(&mut self, machine: MachineId) {
        for (id, transition) in self.transitions(machine).into_iter().filter(|(_, it)| acts(it)) {
            self.add_goal(GoalKind::Effect.id(&transition.id), Site::Machine(machine), move |editor| {
                editor.withhold(id, Expr::truth(true));
            });
        }
    }

    /// The transitions of `machine` in the order in which it tries them, without those of faults.
    fn transitions(&self, machine: MachineId) -> Vec<(TransitionId, &'m Transition)> {
        let tried = self.wiring.tried[machine].iter().map(|&id| (id, &self.model.transitions[id]));
        tried.filter(|(_, transition)| transition.fault.is_none()).collect()
    }

    /// Whether `transition` is tried throughout `state`.
    fn applies(&self, transition: &Transition, state: StateId) -> bool {
        transition.source.is_none_or(|source| self.model.is_within(state, source))
    }

    /// Whether some innermost state lies in both. `None` stands for the whole machine.
    fn overlap(&self, a: Option<StateId>, b: Option<StateId>) -> bool {
        a.zip(b).is_none_or(|(a, b)| self.model.is_within(a, b) || self.model.is_within(b, a))
    }
}

fn acts(transition: &Transition) -> bool {
    transition.target.is_some() || !transition.body.is_empty()
}

/// At most `most` of `items`, evenly spread, with the first and the last among them.
fn spread<T: Clone>(items: impl IntoIterator<Item = T>, most: usize) -> Vec<T> {
    let items = Vec::from_iter(items);
    let count = most.min(items.len());
    (0..count).map(|nth| items[nth * (items.len() - 1) / (count - 1).max(1)].clone()).collect()
}
