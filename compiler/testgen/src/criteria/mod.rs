//! The coverage criteria. Each is a function from a model to goals, and may add observers to the model.

mod boundaries;
mod causes;
mod classes;
mod data_flow;
mod decisions;
mod gates;
mod hazards;
mod listing;
mod messages;
mod reading;
mod requirements;
mod scenarios;
mod stimuli;
mod structure;
mod transitions;
mod uses;

use faultweave_model::Model;
use faultweave_model::suite::GoalKind;
use faultweave_search::Limits;

use crate::goal::Goal;

/// Something that a suite can cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Criterion {
    Transitions,
    Hazards,
    Causes,
    Scenarios,
    Failures,
    Mutants,
    Bugs,
    Basic,
    Complete,
    States,
    TransitionPairs,
    PrimePaths,
    AllDefs,
    AllUses,
    DuPaths,
    Machines,
    MessageEdges,
    MessagePaths,
    Gates,
    EventPairs,
    Sequences,
    Classes,
    Mcdc,
    Boundaries,
    Requirements,
    Usage,
}

impl Criterion {
    /// Every criterion.
    pub const ALL: &[Criterion] = &[
        Criterion::Transitions,
        Criterion::Hazards,
        Criterion::Causes,
        Criterion::Scenarios,
        Criterion::Failures,
        Criterion::Mutants,
        Criterion::Bugs,
        Criterion::Basic,
        Criterion::Complete,
        Criterion::States,
        Criterion::TransitionPairs,
        Criterion::PrimePaths,
        Criterion::AllDefs,
        Criterion::AllUses,
        Criterion::DuPaths,
        Criterion::Machines,
        Criterion::MessageEdges,
        Criterion::MessagePaths,
        Criterion::Gates,
        Criterion::EventPairs,
        Criterion::Sequences,
        Criterion::Classes,
        Criterion::Mcdc,
        Criterion::Boundaries,
        Criterion::Requirements,
        Criterion::Usage,
    ];

    /// The criteria of the default suite.
    pub const DEFAULT: &[Criterion] = &[Criterion::Basic, Criterion::Bugs];

    /// What [`Criterion::Basic`] stands for.
    pub(crate) const BASIC: &[Criterion] = &[
        Criterion::Transitions,
        Criterion::Hazards,
        Criterion::Scenarios,
        Criterion::Mutants,
        Criterion::Failures,
    ];

    /// Its name on the command line, and what it covers.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Criterion::Transitions => ("transitions", "each transition of the machines and faults is taken"),
            Criterion::States => ("states", "each state is entered"),
            Criterion::TransitionPairs => {
                ("transition-pairs", "each transition of a machine follows each that can come before it")
            }
            Criterion::PrimePaths => {
                ("prime-paths", "each longest path of a machine that repeats no state is taken")
            }
            Criterion::AllDefs => ("all-defs", "each assignment reaches some use"),
            Criterion::AllUses => ("all-uses", "each assignment reaches each use"),
            Criterion::DuPaths => ("du-paths", "each assignment reaches each use along each simple path"),
            Criterion::Machines => ("machines", "each machine takes a transition"),
            Criterion::MessageEdges => {
                ("message-edges", "each message goes from each sender to each receiver")
            }
            Criterion::MessagePaths => {
                ("message-paths", "each longest chain of messages between machines is followed")
            }
            Criterion::Gates => ("gates", "each gate is true and false, and each of its inputs decides it"),
            Criterion::EventPairs => {
                ("event-pairs", "each input follows each, and comes in each state where it must do nothing")
            }
            Criterion::Sequences => ("sequences", "each input follows each canonical sequence"),
            Criterion::Classes => {
                ("classes", "the classes that the guards cut arguments into are combined pairwise")
            }
            Criterion::Mcdc => ("mcdc", "each condition of each decision decides it, both ways"),
            Criterion::Boundaries => (
                "boundaries",
                "each comparison is met just below, at and just above; each timer just before and when due",
            ),
            Criterion::Requirements => {
                ("requirements", "each transition that traces to a requirement is taken")
            }
            Criterion::Usage => ("usage", "random uses, drawn by the weights of the inputs"),
            Criterion::Hazards => ("hazards", "each hazard and the top of each tree is reached"),
            Criterion::Causes => ("causes", "each hazard and tree is reached by each of its causes"),
            Criterion::Scenarios => ("scenarios", "each scenario is played"),
            Criterion::Failures => ("failures", "each failure of the tables strikes, as --criterion says"),
            Criterion::Mutants => ("mutants", "each small mistake that outputs can reveal is caught"),
            Criterion::Bugs => ("bugs", "each bug of code, such as a timer that is not cancelled, is caught"),
            Criterion::Basic => ("basic", "the default suite without the bugs of code"),
            Criterion::Complete => {
                ("complete", "every wrong implementation with at most --extra-states more states fails")
            }
        }
    }

    /// The kinds of its goals.
    pub(crate) fn kinds(self) -> &'static [GoalKind] {
        match self {
            Criterion::Transitions => &[GoalKind::Transition],
            Criterion::Hazards => &[GoalKind::Hazard],
            Criterion::Causes => &[GoalKind::Cause],
            Criterion::Scenarios => &[GoalKind::Scenario],
            Criterion::Failures => &[GoalKind::Failure],
            Criterion::Mutants => &[GoalKind::Mutant],
            Criterion::Bugs => &[GoalKind::Bug, GoalKind::Effect],
            Criterion::Basic => &[
                GoalKind::Transition,
                GoalKind::Hazard,
                GoalKind::Scenario,
                GoalKind::Mutant,
                GoalKind::Failure,
            ],
            Criterion::Complete => &[GoalKind::Complete],
            Criterion::States => &[GoalKind::State],
            Criterion::TransitionPairs => &[GoalKind::Pair],
            Criterion::PrimePaths => &[GoalKind::Path],
            Criterion::AllDefs => &[GoalKind::Def],
            Criterion::AllUses => &[GoalKind::Use],
            Criterion::DuPaths => &[GoalKind::DuPath],
            Criterion::Machines => &[GoalKind::Machine],
            Criterion::MessageEdges => &[GoalKind::Message],
            Criterion::MessagePaths => &[GoalKind::MessagePath],
            Criterion::Gates => &[GoalKind::Gate],
            Criterion::EventPairs => &[GoalKind::Events, GoalKind::NoEffect],
            Criterion::Sequences => &[GoalKind::Sequence],
            Criterion::Classes => &[GoalKind::Class],
            Criterion::Mcdc => &[GoalKind::Mcdc],
            Criterion::Boundaries => &[GoalKind::Boundary],
            Criterion::Requirements => &[GoalKind::Requirement],
            Criterion::Usage => &[GoalKind::Usage],
        }
    }

    pub(crate) fn goals(self, model: &mut Model, max_faults: Option<u32>, limits: &Limits) -> Vec<Goal> {
        match self {
            Criterion::Transitions => transitions::goals(model),
            Criterion::States => structure::states(model),
            Criterion::TransitionPairs => structure::transition_pairs(model),
            Criterion::PrimePaths => structure::prime_paths(model),
            Criterion::AllDefs => data_flow::all_defs(model),
            Criterion::AllUses => data_flow::all_uses(model),
            Criterion::DuPaths => data_flow::du_paths(model, limits),
            Criterion::Machines => structure::machines(model),
            Criterion::MessageEdges => messages::edges(model),
            Criterion::MessagePaths => messages::paths(model),
            Criterion::Gates => gates::goals(model),
            Criterion::EventPairs => stimuli::event_pairs(model),
            Criterion::Sequences => stimuli::canonical_sequences(model, limits),
            Criterion::Classes => classes::goals(model),
            Criterion::Mcdc => decisions::mcdc(model, limits),
            Criterion::Boundaries => boundaries::goals(model, limits),
            Criterion::Requirements => requirements::goals(model),
            // Its tests are drawn, not searched for: see `crate::usage`.
            Criterion::Usage => Vec::new(),
            Criterion::Hazards => hazards::goals(model),
            Criterion::Causes => causes::goals(model, max_faults, limits),
            Criterion::Scenarios => scenarios::goals(model),
            // Its tests are woven, not searched for: see `crate::failures`.
            Criterion::Failures => Vec::new(),
            // Each has a model of its own: see `crate::mutants`.
            Criterion::Mutants | Criterion::Bugs => Vec::new(),
            // It stands for others.
            Criterion::Basic => Vec::new(),
            // Its tests are built on the unfolded model: see `crate::complete`.
            Criterion::Complete => Vec::new(),
        }
    }
}
