//! The engines. Each looks for runs or proofs in its own way, a turn at a time, and knows nothing of the others.

pub mod bdd;
pub mod bmc;
pub mod every;
pub mod explicit;
pub mod folding;
pub mod guided;
pub mod houdini;
pub mod ic3;
pub mod induction;
pub mod places;
pub mod seeded_bmc;
pub mod simulation;

use std::sync::Arc;

use faultweave_model::ir::FaultId;

use crate::Doubt;
use crate::circuit::{Conditions, Run, System};
use crate::witness::RawStep;

/// How many causes of one target are listed. They can be exponentially many, and each has a run.
pub const MAX_CAUSES: usize = 20_000;

/// An engine, by its algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// Breadth-first search over packed states.
    Explicit,
    /// A fixed point over sets of states, as binary decision diagrams.
    Bdd,
    /// Best-first search on the interpreter, with threshold values and jumps to the next deadline.
    Guided,
    /// Random runs of the circuit, many at once, from states in which a gate has done something new.
    Simulation,
    /// Bounded model checking.
    Bmc,
    /// Bounded model checking from states that simulation has come to.
    SeededBmc,
    /// k-induction.
    Induction,
    /// IC3, which is also called property-directed reachability.
    Ic3,
    /// Lemmas that are guessed from simulation, and proved together by induction.
    Houdini,
    /// The others, on a slice for each place that can have a run-time error.
    Places,
}

impl Method {
    /// Every engine that does its own searching.
    pub const ALL: [Method; 9] = [
        Method::Explicit,
        Method::Bdd,
        Method::Guided,
        Method::Simulation,
        Method::Bmc,
        Method::SeededBmc,
        Method::Induction,
        Method::Ic3,
        Method::Houdini,
    ];

    /// Whether it adds to the states that simulation has come to.
    pub(crate) fn simulates(self) -> bool {
        matches!(self, Method::Simulation | Method::SeededBmc)
    }

    /// Whether it works on the circuit.
    pub fn has_circuit(self) -> bool {
        !matches!(self, Method::Explicit | Method::Bdd | Method::Guided | Method::Places)
    }
}

/// That no run reaches a target. Only an engine can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proof(Option<Method>);

impl Proof {
    fn by(method: Method) -> Finding {
        Finding::Proof(Proof(Some(method)))
    }

    /// The engine that found it; none if the compiled step shows it without a search.
    pub fn method(self) -> Option<Method> {
        self.0
    }
}

/// What an engine has to say about a target.
#[derive(Clone, Debug)]
pub enum Finding {
    /// A run that reaches it, if the interpreter agrees; and whether the engine knows of no shorter one.
    Run {
        raw_steps: Vec<RawStep>,
        is_shortest: bool,
    },
    /// A run in whose last step, which has these inputs, two gates differ that the circuit takes to be equal.
    WrongGuess {
        raw_steps: Vec<RawStep>,
        inputs: Vec<bool>,
    },
    /// A run of a system that counts faults. It is left as inputs, so that it can be varied.
    Inputs(Run),
    Proof(Proof),
    /// What is true of every state that a run comes to.
    Lemmas(Arc<Conditions>),
    /// All its minimal critical sets, or one more than [`MAX_CAUSES`] of them.
    Causes(Vec<Vec<FaultId>>),
}

impl Finding {
    /// That `run`, which need not be a shortest one, meets a target of `system`.
    fn of(system: &System<'_>, run: Run) -> Finding {
        if system.counted.is_empty() {
            Finding::Run { raw_steps: system.raw_steps(&run), is_shortest: false }
        } else {
            Finding::Inputs(run)
        }
    }
}

/// Findings, each with the position of its target.
pub type Findings = Vec<(usize, Finding)>;

/// What an engine may spend before it hands back.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// The value of [`Engine::work`] at which to pause.
    pub until: u64,
    /// How much memory it may hold.
    pub bytes: usize,
}

impl Turn {
    fn allows(self, bytes: usize) -> Result<(), Doubt> {
        if bytes <= self.bytes { Ok(()) } else { Err(Doubt::Memory) }
    }
}

/// What the engines of one search have in common. It only grows.
#[derive(Default)]
pub struct Shared {
    pub lemmas: Vec<Arc<Conditions>>,
    /// Sets of bits of the state. A step after which all bits of one are true is of no interest.
    pub excluded: Vec<Vec<usize>>,
}

impl Shared {
    /// Adds what `other`, of which this is an earlier copy, has gained.
    fn catch_up(&mut self, other: &Shared) {
        self.lemmas.extend_from_slice(&other.lemmas[self.lemmas.len()..]);
        self.excluded.extend_from_slice(&other.excluded[self.excluded.len()..]);
    }
}

pub trait Engine: Send {
    /// Takes in what the others have found. None of them is at work meanwhile.
    fn catch_up(&mut self, _: &Shared) {}

    /// Does a piece of work on the `wanted` targets, which are never more than the last time. An error says why
    /// it can do no more.
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt>;

    /// The work done so far. A unit is about one compiled step of a simple model.
    fn work(&self) -> u64;

    /// The memory that it holds.
    fn bytes(&self) -> usize;

    /// Up to how many moves after the start it has proved that no run meets `target`.
    fn depth(&self, _target: usize) -> u64 {
        0
    }

    /// Whether it is getting on so badly that others should have most of the work.
    fn is_slow(&self) -> bool {
        false
    }
}
