//! The engines for questions about one model, each made when its turn first comes.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use faultweave_model::interp::{Config, Move};
use faultweave_model::ir::FaultId;

use crate::circuit::{Circuit, Conditions, Count, MAX_ROOTS, Root, System, View};
use crate::engines::bdd::{Exploration, Mode};
use crate::engines::bmc::Bmc;
use crate::engines::explicit::Explicit;
use crate::engines::guided::{Aim, Guided, Position, Problem};
use crate::engines::houdini::Houdini;
use crate::engines::ic3::Ic3;
use crate::engines::induction::Induction;
use crate::engines::places::Places;
use crate::engines::seeded_bmc::SeededBmc;
use crate::engines::simulation::{Corpus, SharedCorpus, Simulation, Stimuli};
use crate::engines::{Engine, Method};
use crate::schedule::{Schedule, Table, costs};
use crate::space::{Origin, Space};
use crate::{Limits, Scope, Slicing, Target, claims};

/// Decision diagrams are soon done with most models whose state and arguments have no more bits than this.
const FEW_BITS: u64 = 150;

/// The first turn of the diagrams would take most of a smaller budget than this.
const SMALL_BUDGET: u64 = 3_000_000;

/// With at least this budget, engines work side by side.
const LARGE_BUDGET: u64 = 40_000_000;

pub struct EngineFactory<'a> {
    pub space: &'a Space<'a>,
    pub origin: Arc<Origin>,
    limits: &'a Limits,
    /// The faults that runs may inject, and what has been found and made for those runs.
    faults: RefCell<Vec<FaultId>>,
    count: Option<Count>,
    corpus: RefCell<SharedCorpus>,
    systems: RefCell<Vec<(View, Arc<System<'a>>)>>,
}

impl<'a> EngineFactory<'a> {
    pub fn new(
        space: &'a Space<'a>,
        from: Option<&Config>,
        faults: Option<&[FaultId]>,
        limits: &'a Limits,
    ) -> Rc<Self> {
        EngineFactory::counting(space, Arc::new(space.origin(from, limits)), (faults, None), limits)
    }

    /// The same for runs from `origin`, in which the engines with a circuit keep a `count`.
    pub fn counting(
        space: &'a Space<'a>,
        origin: Arc<Origin>,
        (faults, count): (Option<&[FaultId]>, Option<Count>),
        limits: &'a Limits,
    ) -> Rc<Self> {
        let factory = EngineFactory {
            space,
            origin,
            limits,
            faults: RefCell::default(),
            count,
            corpus: RefCell::default(),
            systems: RefCell::default(),
        };
        factory.allow(faults.unwrap_or(&space.scope.faults));
        Rc::new(factory)
    }

    /// Lets the engines that are made from now on inject those of `faults` that are in scope. Says whether that is a change.
    pub fn allow(&self, faults: &[FaultId]) -> bool {
        let faults =
            Vec::from_iter(self.space.scope.faults.iter().copied().filter(|fault| faults.contains(fault)));
        let is_change = self.faults.replace(faults.clone()) != faults;
        if is_change {
            self.corpus.take();
            self.systems.take();
        }
        is_change
    }

    /// The engines, each for the `targets` that are given for it, that are to share a `budget`.
    pub fn schedule(
        self: &Rc<Self>,
        mode: Mode<'a>,
        budget: Option<u64>,
        targets: impl Fn(Method) -> Vec<usize>,
    ) -> Schedule<'a> {
        let is_below = |work| budget.is_some_and(|budget| budget < work);
        let (space, has_won) = (self.space, self.space.symbolic().as_ref().is_some_and(|it| it.has_won));
        let table: Table = match mode {
            _ if self.count.is_some() => costs::ORDER,
            Mode::Invariant => costs::INVARIANT,
            Mode::Shortest if has_won => costs::SYMBOLIC_SHORTEST,
            Mode::Shortest => costs::SHORTEST,
            _ if space.is_wide() && is_below(SMALL_BUDGET) => costs::WIDE,
            _ if has_won || space.is_wide() && space.bits() <= FEW_BITS => costs::SYMBOLIC,
            _ if space.has_many_bits() => costs::WIDE,
            Mode::Causes { .. } if space.scope.engine.is_none() => costs::NARROW_CAUSES,
            _ => costs::NARROW,
        };
        let mut schedule = Schedule::new(table, self.limits);
        schedule.has_partners =
            matches!(mode, Mode::Fast | Mode::Invariant) && self.count.is_none() && !is_below(LARGE_BUDGET);
        for grant in table.grants(space.scope.engine) {
            // A larger model takes more steps to list, and dearer ones.
            let size = space.weight.div_ceil(4).max(space.interp.model.transitions.len() as u64 / 32);
            let is_listing = grant.method == Method::Explicit && mode != Mode::Shortest;
            let grant = grant.lengthened(if is_listing { size.min(64) } else { 1 });
            // It takes all steps out of a state to see a deadlock.
            let sees_all = matches!(grant.method, Method::Explicit | Method::Bdd);
            let own = targets(grant.method)
                .into_iter()
                .filter(|&at| sees_all || space.targets[at] != Target::Deadlock);
            let factory = self.clone();
            schedule.add(grant, own.map(|at| (at, at)), Box::new(move || factory.engine(grant.method, mode)));
            // That is soon done, so it comes second.
            if grant.method == space.scope.engine.map_or(Method::Explicit, |_| Method::Induction)
                && mode == Mode::Fast
                && self.count.is_none()
            {
                let (factory, deadlocks) = (
                    self.clone(),
                    targets(grant.method).into_iter().filter(|&at| space.targets[at] == Target::Deadlock),
                );
                schedule.add(
                    costs::STANDSTILL,
                    deadlocks.map(|at| (at, at)),
                    Box::new(move || factory.no_standstill()),
                );
            }
        }
        let errors = Vec::from_iter(
            targets(Method::Places).into_iter().filter(|&at| space.targets[at] == Target::Error),
        );
        let is_whole =
            self.count.is_none() && self.origin.from.is_none() && space.scope.slicing != Slicing::Never;
        if mode == Mode::Fast
            && is_whole
            && !errors.is_empty()
            && space.scope.engine.is_none_or(|it| it == Method::Places)
        {
            let factory = self.clone();
            let make = move || factory.engine(Method::Places, mode);
            schedule.add(costs::PLACES, errors.into_iter().map(|at| (at, at)), Box::new(make));
        }
        schedule
    }

    fn engine(&self, method: Method, mode: Mode<'a>) -> Option<Box<dyn Engine + 'a>> {
        let &EngineFactory { space, limits, .. } = self;
        let origin = self.origin.clone();
        let faults = self.faults.borrow().clone();
        Some(match method {
            Method::Explicit => Box::new(Explicit::new(space, origin, &faults, limits)),
            Method::Bdd => {
                let faults = if let Mode::Causes { .. } = mode { &space.scope.faults } else { &faults };
                Box::new(Exploration::new(space, origin, faults, mode, limits)?)
            }
            // A model that was refused has no roots, and is too large for the interpreter too.
            Method::Guided if origin.roots.is_empty() && origin.doubt.is_some() => return None,
            Method::Guided => {
                let problem = Problem {
                    interp: &space.interp,
                    sampler: space.sampler(),
                    aim: Aim::Targets(&space.targets),
                    from: Position::new(origin.from.clone().unwrap_or_else(|| space.interp.blank()), None),
                    opening: origin.from.is_none().then(|| (Move::Start, Vec::new())),
                    faults,
                    max_faults: space.scope.max_faults,
                };
                Box::new(Guided::new(problem, false, limits))
            }
            Method::Simulation => Box::new(self.simulation()?),
            Method::SeededBmc => {
                Box::new(SeededBmc::new(self.simulation()?, self.system(View::Runs)?, limits))
            }
            Method::Bmc if mode == Mode::Shortest => Box::new(Bmc::new(self.system(View::Proofs)?, limits)),
            Method::Bmc => Box::new(Bmc::new(self.system(View::Runs)?, limits)),
            Method::Induction => Box::new(Induction::new(self.system(View::Proofs)?, limits)),
            Method::Houdini => {
                let system = self.system(View::Lemmas)?;
                let stimuli = Stimuli::new(&system, space.sampler()).into();
                let claims =
                    space.targets.iter().map(|it| claims::position(&space.claims, space.interp.model, it));
                Box::new(Houdini::guessing(
                    system,
                    stimuli,
                    (self.corpus.borrow().clone(), claims.collect()),
                    limits,
                ))
            }
            Method::Places => {
                Box::new(Places::new(space.interp.model, Scope { faults, ..space.scope.clone() }, limits)?)
            }
            Method::Ic3 => {
                Box::new(Ic3::new(self.system(View::Swept)?, self.corpus.borrow().clone(), limits))
            }
        })
    }

    fn simulation(&self) -> Option<Simulation<'a>> {
        let system = self.system(View::Simulation)?;
        if self.corpus.borrow().read().plain.is_empty() {
            *self.corpus.borrow().write() = Corpus::new(&system.roots);
        }
        let stimuli = Arc::new(Stimuli::new(&system, self.space.sampler()));
        Some(Simulation::new(system, stimuli, self.corpus.borrow().clone(), self.limits))
    }

    pub fn system(&self, view: View) -> Option<Arc<System<'a>>> {
        let (space, mut systems) = (self.space, self.systems.borrow_mut());
        if let Some((_, system)) = systems.iter().find(|it| it.0 == view) {
            return Some(system.clone());
        }
        let (circuit, roots) = self.roots()?;
        let system = Arc::new(System::new(
            (space.interp.model, circuit, &space.targets),
            &roots,
            (&self.faults.borrow(), self.count.as_ref()),
            view,
        ));
        systems.push((view, system.clone()));
        Some(system)
    }

    /// The lemma that a proof about the target at this position gives the search for the others, if it gives one.
    pub fn lemma(&self, position: usize) -> Option<Arc<Conditions>> {
        let space = self.space;
        let claim = claims::position(&space.claims, space.interp.model, &space.targets[position])?;
        // No step leads to the state that a search sets out from, so the proof says nothing of that.
        let has_start = self.origin.from.is_none() && !self.systems.borrow().is_empty();
        Some(has_start.then(|| space.circuit(self.limits))??.claim(claim).into())
    }

    /// The engine that proves there to be no deadlock because some move always takes a transition.
    fn no_standstill(&self) -> Option<Box<dyn Engine + 'a>> {
        let (circuit, roots) = self.faults.borrow().is_empty().then(|| self.roots())??;
        let system =
            System::standstills((self.space.interp.model, circuit), self.space.targets.len(), &roots);
        Some(Box::new(Induction::new(Arc::new(system), self.limits).without_runs()))
    }

    /// The circuit and the roots in it, unless there is none or they are too many.
    fn roots(&self) -> Option<(&'a Circuit, Vec<Root>)> {
        let (&EngineFactory { space, limits, .. }, origin) = (self, &self.origin);
        let has_roots = origin.doubt.is_none() && (1..=MAX_ROOTS).contains(&origin.roots.len());
        let model = space.interp.model;
        let circuit = has_roots.then(|| space.circuit(limits))??;
        let root = |(key, start): &(Vec<u64>, _)| {
            let decoded = || space.layout.decode(&space.interp, &space.executable.packing.unpack(key));
            Root {
                state: circuit.encode(model, &origin.from.clone().unwrap_or_else(decoded)),
                way: Vec::from_iter(Option::clone(start)),
            }
        };
        Some((circuit, origin.roots.iter().map(root).collect()))
    }
}
