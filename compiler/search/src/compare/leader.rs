//! What all comparisons with one model share. It is made when first needed, and is the same whoever needs it first.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use faultweave_model::interp::{Config, Interpreter, Move, Record, Stop};
use faultweave_model::ir::FaultId;
use indexmap::IndexSet;

use super::script::Checkpoint;
use super::{Equivalence, Script};
use crate::circuit::{Circuit, Conditions, Lanes, MAX_ROOTS, Root, System, View};
use crate::engines::explicit::Explicit;
use crate::engines::houdini::Houdini;
use crate::engines::simulation::{Corpus, Reached, SharedCorpus, Simulation, Stimuli};
use crate::engines::{Engine, Turn};
use crate::schedule::{Table, costs};
use crate::space::Space;
use crate::witness::RawStep;
use crate::{Limits, Sampler, Scope, Target};

/// About how much work it takes at most to list the states of a model that is small, and of one that is listable.
const SMALL_WORK: u64 = 20_000;
const LISTABLE_WORK: u64 = 6_000_000;

/// The work that goes into finding states in which a model does something new.
const PRESIMULATION_WORK: u64 = 10_000_000;

/// How many conditions about two things at once a presimulation may watch, for each gate of the step.
const JOINT_MODES_PER_GATE: usize = 4;

/// A model whose runs others are to follow.
pub struct Leader<'a> {
    interp: &'a Interpreter<'a>,
    pub(super) scope: Scope,
    pub(super) limits: &'a Limits,
    equivalence: Equivalence,
    sampler: OnceLock<Sampler>,
    sizes: ByFaults<Size>,
    circuit: OnceLock<Option<Circuit>>,
    starts: OnceLock<Option<Vec<Start>>>,
    checkpoints: Vec<Checkpoint>,
    presimulations: ByFaults<Option<Arc<Presimulation>>>,
    lemmas: ByFaults<Arc<Conditions>>,
}

type ByFaults<T> = Mutex<Vec<(Vec<FaultId>, T)>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Size {
    Small,
    Listable,
    Narrow,
    Wide,
}

/// A way to start, where it leads, and what happens in it.
type Start = (RawStep, Config, Record);

/// Random moves of a model, and the states that they have come to.
pub(super) struct Presimulation {
    pub stimuli: Arc<Stimuli>,
    pub corpus: Vec<Reached>,
    /// The roots of some of those, which are numbered after the starts.
    pub checkpoints: Vec<Root>,
    /// Words of states that runs have come to.
    simulated: Vec<Vec<Lanes>>,
}

impl<'a> Leader<'a> {
    /// The leader of followers with that `equivalence`, in the runs of `scope`.
    pub fn new(
        interp: &'a Interpreter<'a>,
        scope: Scope,
        equivalence: Equivalence,
        limits: &'a Limits,
    ) -> Self {
        Leader {
            interp,
            scope,
            limits,
            equivalence,
            sampler: Default::default(),
            sizes: Default::default(),
            circuit: Default::default(),
            starts: Default::default(),
            checkpoints: Default::default(),
            presimulations: Default::default(),
            lemmas: Default::default(),
        }
    }

    /// The same, whose searches also set out from where `runs` have come and random ones do not.
    pub fn with_known_runs(self, runs: &[Script]) -> Self {
        let seen = &mut Default::default();
        Leader {
            checkpoints: runs.iter().flat_map(|run| run.checkpoints(self.interp, seen)).collect(),
            ..self
        }
    }

    /// The costs of a search among the runs that inject only `faults`.
    pub(super) fn table(&self, faults: &[FaultId], is_onward: bool) -> Table {
        match (self.equivalence != Equivalence::Runs).then(|| self.size(faults)) {
            None => costs::VERSION,
            Some(Size::Small) => costs::SMALL_MUTANT,
            Some(_) if is_onward => costs::ONWARD,
            Some(Size::Listable) => costs::LISTABLE_MUTANT,
            Some(Size::Narrow) => costs::NARROW_MUTANT,
            Some(Size::Wide) => costs::WIDE_MUTANT,
        }
    }

    pub(super) fn is_small(&self, faults: &[FaultId]) -> bool {
        self.size(faults) == Size::Small
    }

    fn size(&self, faults: &[FaultId]) -> Size {
        once_for(&self.sizes, faults, || {
            let scope = Scope { faults: faults.to_vec(), ..self.scope.clone() };
            let space = Space::new(self.interp.model, vec![Target::Took(Vec::new())], scope, self.limits);
            let mut explicit =
                Explicit::new(&space, Arc::new(space.origin(None, self.limits)), faults, self.limits);
            let turn = Turn {
                until: if space.is_wide() { SMALL_WORK } else { LISTABLE_WORK },
                bytes: self.limits.bytes,
            };
            let mut result = Ok(Vec::new());
            while explicit.work() < turn.until && result.as_ref().is_ok_and(Vec::is_empty) {
                result = explicit.advance(&[0], turn);
            }
            match result {
                Ok(proofs) if !proofs.is_empty() && explicit.work() <= 2 * SMALL_WORK => Size::Small,
                Ok(proofs) if !proofs.is_empty() => Size::Listable,
                _ if space.is_wide() => Size::Wide,
                _ => Size::Narrow,
            }
        })
    }

    pub(super) fn sampler(&self) -> &Sampler {
        self.sampler.get_or_init(|| Sampler::new(self.interp.model))
    }

    pub(super) fn circuit(&self) -> Option<&Circuit> {
        let by_name = self.equivalence == Equivalence::Runs;
        let compile = || {
            // Only a mutant knows where it can differ. Two versions are compiled alike, so that they share more gates.
            let each =
                self.interp.model.transitions.indices().filter(|_| !by_name).map(|id| Target::Took(vec![id]));
            Circuit::new(self.interp, (&Vec::from_iter(each), &[]), &self.scope, by_name, self.limits).0
        };
        self.circuit.get_or_init(compile).as_ref()
    }

    /// The starts that settle, unless there are too many.
    pub(super) fn starts(&self) -> Option<&[Start]> {
        let list = || {
            let all =
                self.sampler().ways(self.interp, &self.interp.blank(), (&Move::Start, &[]), 8 * MAX_ROOTS);
            let is_known = all.is_whole && all.items.iter().all(|it| it.0.end != Err(Stop::TooMuchWork));
            let raw_step =
                |positions| RawStep { action: Move::Start, positions, faults: Vec::new(), times: 1 };
            is_known.then(|| {
                all.items
                    .into_iter()
                    .filter_map(|(it, at)| Some((raw_step(at), it.end.ok()?, it.record)))
                    .collect()
            })
        };
        self.starts.get_or_init(list).as_deref()
    }

    pub(super) fn presimulation(&self, faults: &[FaultId]) -> Option<Arc<Presimulation>> {
        once_for(&self.presimulations, faults, || self.presimulate(faults).map(Arc::new))
    }

    /// What is true of every state that the runs with only `faults` come to.
    pub(super) fn lemmas(&self, faults: &[FaultId]) -> Arc<Conditions> {
        let prove = || {
            let presimulation = self.presimulation(faults).filter(|_| !self.is_small(faults))?;
            let system = System::new(
                (self.interp.model, self.circuit()?, &[]),
                &self.roots()?,
                (faults, None),
                View::Lemmas,
            );
            let guesses = system.circuit.guesses(&presimulation.simulated);
            Houdini::new(system.into(), presimulation.stimuli.clone(), guesses, self.limits).lemmas()
        };
        once_for(&self.lemmas, faults, || prove().unwrap_or_default().into())
    }

    fn roots(&self) -> Option<Vec<Root>> {
        let model = self.interp.model;
        let circuit = self.circuit()?;
        let root = |(start, config, _): &Start| Root {
            state: circuit.encode(model, config),
            way: vec![start.clone()],
        };
        Some(self.starts().filter(|starts| !starts.is_empty())?.iter().map(root).collect())
    }

    fn presimulate(&self, faults: &[FaultId]) -> Option<Presimulation> {
        let model = self.interp.model;
        let circuit = self.circuit()?;
        let roots = self.roots()?;
        let is_allowed = |raw_step: &RawStep| match raw_step.action {
            Move::Inject(fault) => faults.contains(&fault),
            Move::Poll(_) => false,
            _ => true,
        };
        let checkpoints = self.checkpoints.iter().filter(|it| it.0.iter().all(is_allowed));
        let checkpoints =
            checkpoints.map(|(way, config)| Root { state: circuit.encode(model, config), way: way.clone() });
        let (starts, roots) = (roots.len(), Vec::from_iter(roots.into_iter().chain(checkpoints)));
        let mut system = System::new((model, circuit, &[]), &roots, (faults, None), View::Simulation);
        // With gates of their own, two states that have not been seen together count as something new.
        circuit.joint_modes(JOINT_MODES_PER_GATE * system.gates.len()).at(&mut system.gates, &system.next);
        let system = Arc::new(system);
        let stimuli = Arc::new(Stimuli::new(&system, self.sampler()));
        let corpus = SharedCorpus::new(Corpus::new(&roots[..starts]));
        let mut simulation = Simulation::new(system, stimuli.clone(), corpus.clone(), self.limits);
        let work = if self.is_small(faults) { PRESIMULATION_WORK / 100 } else { PRESIMULATION_WORK };
        let mut simulate = |until| {
            let turn = Turn { until, bytes: self.limits.bytes };
            while simulation.work() < until && simulation.advance(&[], turn).is_ok() {}
        };
        // A checkpoint has a long way to it, so it counts only for what the runs from the start have not done.
        simulate(work);
        corpus.write().seeds = roots.iter().enumerate().skip(starts).map(Reached::at).collect();
        simulate(if roots.len() > starts { work + work / 2 } else { 0 });

        let simulated = corpus.read().words();
        let mut corpus = std::mem::take(&mut corpus.write().plain);
        let used = IndexSet::<_>::from_iter((0..starts).chain(corpus.iter().map(|it| it.root)));
        corpus.iter_mut().for_each(|it| it.root = used.get_index_of(&it.root).unwrap_or_default());
        corpus.extend(used.iter().map(|&root| &roots[root]).enumerate().skip(starts).map(Reached::at));
        let checkpoints = used.iter().skip(starts).map(|&root| roots[root].clone()).collect();
        Some(Presimulation { stimuli, corpus, checkpoints, simulated })
    }
}

/// What `make` gives for `faults`. It is made once.
fn once_for<T: Clone>(made: &ByFaults<T>, faults: &[FaultId], make: impl FnOnce() -> T) -> T {
    let known = |made: &[(Vec<FaultId>, T)]| Some(made.iter().find(|it| it.0 == faults)?.1.clone());
    let lock = || made.lock().unwrap_or_else(PoisonError::into_inner);
    // Making may wait for other threads, and this one may meanwhile take on their work, so it holds no lock.
    let earlier = known(&lock());
    earlier.unwrap_or_else(|| {
        let value = make();
        lock().push((faults.to_vec(), value.clone()));
        value
    })
}
