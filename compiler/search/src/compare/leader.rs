//! What all comparisons with one model share. It is made when first needed, and is the same whoever needs it first.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use faultweave_model::interp::{Config, Interpreter, Move, Record, Stop};
use faultweave_model::ir::FaultId;

use super::Likeness;
use crate::circuit::{Circuit, MAX_ROOTS, Root, System, View};
use crate::engines::simulation::{Corpus, Reached, Simulation, Stimuli};
use crate::engines::{Engine, Turn};
use crate::schedule::{Table, costs};
use crate::witness::Leg;
use crate::{Graph, Limits, Sampler, Scope};

/// A model whose runs without faults have no more steps than this is small.
const FEW_EDGES: usize = 20_000;

/// The work that goes into finding states in which a model does something new.
const SURVEY_WORK: u64 = 10_000_000;

/// A model whose runs others are to follow.
pub struct Leader<'a> {
    interp: &'a Interpreter<'a>,
    pub(super) scope: Scope,
    pub(super) limits: &'a Limits,
    likeness: Likeness,
    sampler: OnceLock<Sampler>,
    is_small: bool,
    circuit: OnceLock<Option<Circuit>>,
    starts: OnceLock<Option<Vec<Start>>>,
    surveys: Mutex<Vec<(Vec<FaultId>, Arc<Survey>)>>,
}

/// A way to start, where it leads, and what happens in it.
type Start = (Leg, Config, Record);

/// Random moves of a model, and the states that they have come to.
pub(super) struct Survey {
    pub stimuli: Arc<Stimuli>,
    pub corpus: Vec<Reached>,
}

impl<'a> Leader<'a> {
    /// The leader of followers with that `likeness`, in the runs of `scope`.
    pub fn new(interp: &'a Interpreter<'a>, scope: Scope, likeness: Likeness, limits: &'a Limits) -> Self {
        let is_small = likeness != Likeness::Runs
            && Graph::new(interp.model, Vec::new(), Scope::fault_free(), FEW_EDGES, limits).is_ok();
        let (sampler, circuit, starts, surveys) = Default::default();
        Leader { interp, scope, limits, likeness, sampler, is_small, circuit, starts, surveys }
    }

    pub(super) fn table(&self, likeness: Likeness, is_onward: bool) -> Table {
        match likeness {
            Likeness::Runs => costs::VERSION,
            _ if self.is_small => costs::SMALL_MUTANT,
            _ if is_onward => costs::ONWARD,
            _ => costs::MUTANT,
        }
    }

    pub(super) fn sampler(&self) -> &Sampler {
        self.sampler.get_or_init(|| Sampler::new(self.interp.model))
    }

    pub(super) fn circuit(&self) -> Option<&Circuit> {
        let by_name = self.likeness == Likeness::Runs;
        self.circuit
            .get_or_init(|| Circuit::new(self.interp, &[], &self.scope, by_name, self.limits).0)
            .as_ref()
    }

    /// The starts that settle, unless there are too many.
    pub(super) fn starts(&self) -> Option<&[Start]> {
        let list = || {
            let all =
                self.sampler().ways(self.interp, &self.interp.blank(), (&Move::Start, &[]), 8 * MAX_ROOTS);
            let is_known = all.is_whole && all.items.iter().all(|it| it.0.end != Err(Stop::TooMuchWork));
            let leg = |positions| Leg { action: Move::Start, positions, faults: Vec::new(), times: 1 };
            is_known.then(|| {
                all.items
                    .into_iter()
                    .filter_map(|(it, at)| Some((leg(at), it.end.ok()?, it.record)))
                    .collect()
            })
        };
        self.starts.get_or_init(list).as_deref()
    }

    pub(super) fn survey(&self, faults: &[FaultId]) -> Option<Arc<Survey>> {
        let mut surveys = self.surveys.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, survey)) = surveys.iter().find(|it| it.0 == faults) {
            return Some(survey.clone());
        }
        let (model, circuit) = (self.interp.model, self.circuit()?);
        let root = |(start, config, _): &Start| Root {
            state: circuit.encode(model, config),
            way: vec![start.clone()],
        };
        let roots = Vec::from_iter(self.starts().filter(|starts| !starts.is_empty())?.iter().map(root));
        let system = Arc::new(System::new((model, circuit, &[]), &roots, faults, View::Simulation));
        let stimuli = Arc::new(Stimuli::new(&system, self.sampler()));
        let corpus = Rc::<RefCell<Corpus>>::default();
        let mut simulation = Simulation::new(system, stimuli.clone(), corpus.clone(), self.limits);
        let turn = Turn {
            until: if self.is_small { SURVEY_WORK / 100 } else { SURVEY_WORK },
            bytes: self.limits.bytes,
        };
        while simulation.work() < turn.until && simulation.advance(&[], turn).is_ok() {}
        let survey = Arc::new(Survey { stimuli, corpus: corpus.take().plain });
        surveys.push((faults.to_vec(), survey.clone()));
        Some(survey)
    }
}
