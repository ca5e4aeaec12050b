//! What can be asked, and what can be answered.

use std::fmt;

use faultweave_model::interp::{Config, Outcome, Stop, Trace};
use faultweave_model::ir::{EventId, FaultId, Model, NodeId, TransitionId};

use crate::{Doubt, Method, Proof};

/// A condition on a step. The start counts as a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The step settles, and the observer is true. [`Model::observe`] adds observers of any kind.
    Node(NodeId),
    /// The step settles, having taken one of these transitions.
    Took(Vec<TransitionId>),
    /// The step ends in a run-time error.
    Error,
    /// The step leads into a deadlock. Ask this only of runs without faults.
    Deadlock,
    /// The step settles, and what it sends of the first outputs of these pairs is not what it sends of
    /// the second, in the same order and with the same arguments. The two of a pair have as many scalars.
    OutputMismatch(Vec<[EventId; 2]>),
}

impl Target {
    /// For each machine, the target that it takes a transition.
    pub fn each_machine_moves(model: &Model) -> Vec<Target> {
        let own =
            |machine| model.transitions.indices().filter(move |&it| model.transitions[it].machine == machine);
        model.behaviour().map(|(machine, _)| Target::Took(own(machine).collect())).collect()
    }

    /// The observers whose past it depends on. They multiply the states, so targets share a
    /// search only if they have the same.
    pub fn memory(&self, model: &Model) -> Vec<NodeId> {
        if let Target::Node(node) = self { model.memory_of(*node) } else { Vec::new() }
    }

    /// Whether a step meets this target. One step cannot show a deadlock, so for that the answer is no.
    pub fn is_met(&self, outcome: &Outcome) -> bool {
        match (self, &outcome.end) {
            (Target::Node(node), Ok(config)) => config.nodes[*node].value,
            (Target::Took(any), Ok(_)) => {
                any.iter().any(|transition| outcome.record.taken.contains(transition))
            }
            (Target::OutputMismatch(pairs), Ok(_)) => {
                let of = |side: usize| {
                    outcome.record.outputs.iter().filter_map(move |output| {
                        Some((pairs.iter().position(|pair| pair[side] == output.event)?, &output.args))
                    })
                };
                !of(0).eq(of(1))
            }
            (Target::Error, Err(stop)) => matches!(stop, Stop::Error(_)),
            _ => false,
        }
    }
}

/// The runs that a question is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The faults that may be injected, in declaration order.
    pub faults: Vec<FaultId>,
    /// How many different ones a run may inject.
    pub max_faults: Option<u32>,
    /// Whether to keep transient faults out of the stored state where that is sound. Searching is then
    /// much cheaper, but a shortest run is one with the fewest steps besides injecting and clearing those.
    pub free_faults: bool,
    /// The one engine to use, if not all.
    pub engine: Option<Method>,
    /// Whether to search slices; only tests change this.
    pub slicing: Slicing,
    /// How the engines run a step; only tests and benchmarks change this.
    pub backend: Backend,
}

impl Scope {
    /// Runs that inject only these faults.
    pub fn with_faults(faults: impl IntoIterator<Item = FaultId>) -> Scope {
        let faults = faults.into_iter().collect();
        Scope {
            faults,
            max_faults: None,
            free_faults: true,
            engine: None,
            slicing: Slicing::Auto,
            backend: Backend::Auto,
        }
    }

    /// Runs without faults.
    pub fn fault_free() -> Scope {
        Scope::with_faults([])
    }

    /// All runs of `model`.
    pub fn all(model: &Model) -> Scope {
        Scope::with_faults(model.faults.indices())
    }

    /// Whether it has every run of `other`.
    pub(crate) fn includes(&self, other: &Scope) -> bool {
        let most = |it: &Scope| it.faults.len().min(it.max_faults.map_or(usize::MAX, |most| most as usize));
        most(other) <= most(self)
            && other.faults.iter().all(|it| most(other) == 0 || self.faults.contains(it))
    }
}

/// Whether a target is searched for in a copy of the model that has only what it depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slicing {
    /// Where that leaves out enough to pay.
    Auto,
    /// Wherever that can be done.
    Always,
    /// Nowhere.
    Never,
}

/// How the engines run a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// As bytecode at first, and as machine code once that pays.
    Auto,
    /// On the plain interpreter.
    Interpreter,
    /// As bytecode.
    Bytecode,
    /// As machine code, where this build and this machine can.
    Native,
    /// As bytecode, and in circuits that settle in passes though they are small enough not to.
    Passes,
}

/// A question about some of a prover's targets.
#[derive(Clone, Debug, Default)]
pub struct Query<'a> {
    /// The targets, as positions among the prover's.
    pub targets: Vec<usize>,
    /// Further targets, which get only a bounded amount of work once the others are settled.
    pub optional: Vec<usize>,
    /// Where to search from, instead of from before the start. Its active faults must be in scope, and
    /// count as the only ones injected so far.
    pub from: Option<&'a Config>,
    /// The faults that may be injected, if not all in scope.
    pub faults: Option<&'a [FaultId]>,
    /// Whether to stop at the first of `targets` that is reached.
    pub first: bool,
    /// Whether any short run will do, so that no work goes into showing that none is shorter.
    pub any_run: bool,
    /// How much work to spend at most. A unit is about one step of the model.
    pub budget: Option<u64>,
}

impl Query<'_> {
    /// A question about `targets`, from the start and with no budget.
    pub fn about(targets: impl IntoIterator<Item = usize>) -> Self {
        Query { targets: targets.into_iter().collect(), ..Query::default() }
    }
}

/// What became of a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// This run reaches it, in its last step. From [`Query::from`], the run has no start.
    Reached(Trace),
    /// It is proved that no run does.
    Unreachable(Proof),
    /// Neither is known.
    Unknown(Unknown),
}

impl Answer {
    /// Whether it is proved that no run reaches the target.
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Answer::Unreachable(_))
    }

    /// Whether a larger budget might give an answer.
    pub fn needs_work(&self) -> bool {
        matches!(self, Answer::Unknown(unknown) if unknown.doubt == Doubt::Budget)
    }

    /// The run, if the target was reached.
    pub fn into_trace(self) -> Option<Trace> {
        if let Answer::Reached(trace) = self { Some(trace) } else { None }
    }
}

/// The lack of an answer, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// What stopped the search.
    pub doubt: Doubt,
    /// The variables, timers and inputs with the most values, most first.
    pub widest: Vec<String>,
    /// Up to how many moves after the start it is proved that no run reaches the target.
    pub depth: u64,
}

impl From<Doubt> for Unknown {
    fn from(doubt: Doubt) -> Unknown {
        Unknown { doubt, widest: Vec::new(), depth: 0 }
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size_matters = matches!(
            self.doubt,
            Doubt::Time | Doubt::Memory | Doubt::Budget | Doubt::GaveUp | Doubt::TooWide
        );
        write!(f, "{}", self.doubt)?;
        if size_matters && !self.widest.is_empty() {
            write!(f, "; most of the search is due to {}", self.widest.join(", "))?;
        }
        Ok(())
    }
}
