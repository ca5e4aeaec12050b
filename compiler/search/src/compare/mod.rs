//! Whether one model follows the runs of another: a mutant those of its spec, or one version those of the next.
//!
//! `follower` says what it is to follow, and `script` plays one run. The engines that have a circuit search both
//! models in one, in which all that they share is there once. Those that list states search their product, where
//! there is one.

mod follower;
mod leader;
mod script;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use faultweave_model::interp::{Config, Move, Trace};
use faultweave_model::ir::FaultId;
use faultweave_model::product::{Lead, Product};
pub use follower::{Follower, Likeness, Reaction};
pub use leader::Leader;
pub use script::{Ending, Script};

use crate::circuit::{Circuit, MAX_ROOTS, Miter, Root, System, View};
use crate::engines::bdd::{Exploration, Mode};
use crate::engines::bmc::Bmc;
use crate::engines::every::Every;
use crate::engines::explicit::Explicit;
use crate::engines::guided::{Aim, Guided, Position, Problem};
use crate::engines::ic3::Ic3;
use crate::engines::induction::Induction;
use crate::engines::simulation::Simulation;
use crate::engines::{Engine, Finding};
use crate::schedule::{Schedule, Table, costs};
use crate::space::Space;
use crate::witness::{Leg, Walk};
use crate::{Answer, Doubt, Method, Query, Scope, Target};

/// The work that goes into showing that no run departs sooner than the one found.
const SHORTENING: u64 = 20_000_000;

/// Only a run of at most this many steps is worth that.
const BRIEF: usize = 100;

/// A leader and a follower, with what has been compiled of them.
pub struct Comparison<'a> {
    leader: &'a Leader<'a>,
    follower: Follower<'a>,
    circuit: OnceCell<Option<Circuit>>,
    product: OnceCell<Option<Product>>,
    work: std::cell::Cell<u64>,
}

/// One search of a comparison.
struct Search<'a, 'c> {
    comparison: &'c Comparison<'a>,
    faults: Vec<FaultId>,
    /// The configurations of the two that it sets out from, unless that is before the start.
    from: Option<[&'c Config; 2]>,
    /// The run that has led the two there.
    after: Option<&'c Script>,
    miter: OnceCell<Option<RefCell<Miter<'c>>>>,
    proofs: RefCell<Option<Arc<System<'c>>>>,
}

impl<'a> Comparison<'a> {
    /// The comparison of `follower`, whose leader is `leader`.
    pub fn new(leader: &'a Leader<'a>, follower: Follower<'a>) -> Self {
        Comparison { leader, follower, circuit: OnceCell::new(), product: OnceCell::new(), work: 0.into() }
    }

    /// The work that it has spent so far, in the units of [`Query::budget`].
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    fn spend(&self, work: u64) {
        self.work.set(self.work() + work);
    }

    /// A run of the leader in whose last step the follower departs. It goes on from the end of `after`, and includes
    /// it. Of `query`, only the faults, the budget and whether any run will do count.
    pub fn departure(&self, after: Option<&Script>, query: &Query<'_>) -> Answer {
        let (leader, mut work) = (self.leader, 0);
        let own = match after.map(|script| (script, script.play(&self.follower, &mut work))) {
            Some((script, Ending::Departs(steps))) => return Answer::Reached(script.beginning(steps)),
            Some((_, Ending::Unclear)) => return Answer::Unknown(Doubt::TooMuchWork.into()),
            Some((_, Ending::Alike(config))) => Some(config),
            None => None,
        };
        self.spend(work);
        let (faults, from) =
            (query.faults.unwrap_or(&leader.scope.faults).to_vec(), after.zip(own.as_deref()));
        let from = from.map(|(script, own)| [script.end(), own]);
        let (miter, proofs) = Default::default();
        let search = Search { comparison: self, faults, from, after, miter, proofs };
        let (budget, table) =
            (query.budget.unwrap_or(u64::MAX), leader.table(self.follower.likeness, after.is_some()));
        let (mut trace, is_shortest) = match search.run(table, budget) {
            Ok(Ok(found)) => found,
            Ok(Err(proof)) => return Answer::Unreachable(proof),
            Err(doubt) => return Answer::Unknown(doubt.into()),
        };
        if !is_shortest
            && !query.any_run
            && trace.steps.len() <= BRIEF
            && let Ok(Ok((shorter, _))) = search.run(costs::FIRST_DEPARTURE, budget.min(SHORTENING))
        {
            trace = std::cmp::min_by_key(shorter, trace, |trace| trace.steps.len());
        }
        Answer::Reached(after.map(|script| script.trace.clone()).unwrap_or_default().then(&trace))
    }

    fn circuit(&self) -> Option<&Circuit> {
        let compile = || {
            let Follower { interp, likeness, .. } = self.follower;
            let (circuit, work) = Circuit::new(
                interp,
                &[],
                &Scope::all(interp.model),
                likeness == Likeness::Runs,
                self.leader.limits,
            );
            self.spend(work);
            circuit
        };
        self.circuit.get_or_init(compile).as_ref()
    }
}

impl<'c> Search<'_, 'c> {
    /// A run with whether it is a shortest one, or the proof that there is none.
    fn run(&self, table: Table, budget: u64) -> Result<Result<(Trace, bool), crate::Proof>, Doubt> {
        let leader = self.comparison.leader;
        let space = OnceCell::new();
        let mut schedule = Schedule::new(table, leader.limits);
        for &grant in
            table.grants.iter().filter(|it| leader.scope.engine.is_none_or(|only| only == it.method))
        {
            let (method, space) = (grant.method, &space);
            let make = move || match method {
                Method::Guided => Some(self.guided(table.is_breadth_first)),
                Method::Explicit | Method::Bdd => {
                    self.on_product(method, space.get_or_init(|| self.product()).as_ref()?)
                }
                _ => self.on_miter(method, table.is_breadth_first),
            };
            schedule.add(grant, [(0, 0)], Box::new(make));
        }
        let result = loop {
            let (slot, finding) = match schedule.next(&[0], budget, 0) {
                Ok((slot, mut findings)) => (slot, findings.remove(0).1),
                Err(doubt) => break Err(doubt),
            };
            let (legs, is_shortest) = match finding {
                Finding::Run { legs, is_shortest } => (legs, is_shortest),
                Finding::Proof(proof) => break Ok(Err(proof)),
                Finding::Causes(_) => continue,
            };
            match self.replay(&legs) {
                Ok(Ok(trace)) => break Ok(Ok((trace, is_shortest))),
                Ok(Err(state)) if schedule.method(slot).has_circuit() && self.refine(&state) => {
                    schedule.restart(|method| method.has_circuit() && method != Method::Simulation)
                }
                // An error of the product may be the leader's own, and a circuit takes a step that it cannot follow for a bad one.
                Ok(Err(_)) | Err(Doubt::Disagreement) => schedule.dismiss(slot, Doubt::Preempted),
                Err(doubt) => schedule.dismiss(slot, doubt),
            }
        };
        self.comparison.spend(schedule.work());
        result
    }

    fn configs(&self) -> [Config; 2] {
        let Follower { leader, interp, .. } = self.comparison.follower;
        self.from.map_or_else(|| [leader.blank(), interp.blank()], |both| both.map(Config::clone))
    }

    /// As much of the run of `legs` as the follower takes to depart; or where the two end, if it does not.
    fn replay(&self, legs: &[Leg]) -> Result<Result<Trace, [Config; 2]>, Doubt> {
        let (Comparison { leader, follower, .. }, [ours, theirs], mut work) =
            (self.comparison, self.configs(), 0);
        let trace = Walk::new(follower.leader, Some(&ours)).make(legs, leader.limits)?;
        let script = Script::starting(follower.leader, ours, trace).ok_or(Doubt::Disagreement)?;
        let ending = script.play_from(follower, theirs, &mut work);
        self.comparison.spend(3 * work);
        match ending {
            Ending::Departs(steps) => Ok(Ok(script.beginning(steps))),
            Ending::Alike(config) => Ok(Err([script.end().clone(), *config])),
            Ending::Unclear => Err(Doubt::TooMuchWork),
        }
    }

    fn guided(&self, is_breadth_first: bool) -> Box<dyn Engine + 'c> {
        let (Comparison { leader, follower, .. }, [ours, theirs]) = (self.comparison, self.configs());
        let problem = Problem {
            interp: follower.leader,
            sampler: leader.sampler(),
            aim: Aim::Departure(follower),
            from: Position::new(ours, Some(theirs)),
            opening: self.from.is_none().then(|| (Move::Start, Vec::new())),
            faults: self.faults.clone(),
            max_faults: leader.scope.max_faults,
        };
        Box::new(Guided::new(problem, is_breadth_first, leader.limits))
    }

    fn product(&self) -> Option<Space<'c>> {
        let Comparison { leader, follower, product, .. } = self.comparison;
        let make = || Product::new(follower.leader.model, follower.interp.model, Lead::First);
        let Product { model, outputs, .. } =
            (follower.likeness != Likeness::Runs).then(|| product.get_or_init(make))?.as_ref()?;
        let scope = Scope { faults: self.faults.clone(), ..leader.scope.clone() };
        let space =
            Space::new(model, vec![Target::Discord(outputs.clone()), Target::Error], scope, leader.limits);
        self.comparison.spend(100 * space.layout.cells.len() as u64);
        Some(space)
    }

    fn on_product<'s>(&self, method: Method, space: &'s Space<'s>) -> Option<Box<dyn Engine + 's>>
    where
        'c: 's,
    {
        let limits = self.comparison.leader.limits;
        let from = match self.after {
            Some(script) => Some(space.interp.last_outcome(&script.trace)?.end.ok()?),
            None => None,
        };
        // A departure at the start is left to the engine that has the interpreter.
        let origin =
            Some(Arc::new(space.origin(from.as_ref(), limits))).filter(|origin| origin.hits.is_empty())?;
        let engine: Box<dyn Engine + 's> = match method {
            Method::Bdd => Box::new(Exploration::new(space, origin, &self.faults, Mode::Fast, limits)?),
            _ => Box::new(Explicit::new(space, origin, &self.faults, limits)),
        };
        Some(Box::new(Every { engine, open: vec![0, 1] }))
    }

    fn on_miter(&self, method: Method, is_exact: bool) -> Option<Box<dyn Engine + 'c>> {
        let (leader, miter) = (
            self.comparison.leader,
            self.miter.get_or_init(|| self.new_miter().map(RefCell::new)).as_ref()?.borrow(),
        );
        let system = |view| {
            let system = miter.system(&self.faults, view);
            self.comparison.spend(8 * system.gates.len() as u64);
            Arc::new(system)
        };
        let proofs = || self.proofs.borrow_mut().get_or_insert_with(|| system(View::Proofs)).clone();
        Some(match method {
            Method::Simulation => {
                let survey = leader.survey(&self.faults)?;
                let seeds = survey.corpus.iter().filter(|_| self.from.is_none());
                let seeds = seeds.map(|seed| seed.with_state(miter.doubled(&seed.state))).collect();
                Box::new(Simulation::new(
                    system(View::Simulation),
                    survey.stimuli.clone(),
                    seeds,
                    leader.limits,
                ))
            }
            Method::Bmc => {
                Box::new(Bmc::new(if is_exact { proofs() } else { system(View::Runs) }, leader.limits))
            }
            Method::Induction => Box::new(Induction::new(proofs(), leader.limits)),
            _ => Box::new(Ic3::new(proofs(), leader.limits)),
        })
    }

    fn sides(&self) -> Option<[&'c Circuit; 2]> {
        let Comparison { leader, follower, .. } = self.comparison;
        follower.interp.failure.is_none().then_some(())?;
        Some([leader.circuit()?, self.comparison.circuit()?])
    }

    fn encode(&self, [ours, theirs]: &[Config; 2]) -> Option<Vec<bool>> {
        let (Follower { leader, interp, .. }, sides) = (self.comparison.follower, self.sides()?);
        Some([sides[0].encode(leader.model, ours), sides[1].encode(interp.model, theirs)].concat())
    }

    /// The miter, unless there are too many ways to start or the follower departs in one.
    fn new_miter(&self) -> Option<Miter<'c>> {
        let (Comparison { leader, follower, .. }, sides) = (self.comparison, self.sides()?);
        let root = |(start, config, record): &(Leg, Config, _)| match follower.react(
            &follower.interp.blank(),
            &Move::Start,
            record,
            config,
        ) {
            Reaction::Alike(own) => Some(Root {
                state: self.encode(&[config.clone(), own.end.ok()?])?,
                start: Some(start.clone()),
            }),
            _ => None,
        };
        let roots = match self.from {
            Some(_) => vec![Root { state: self.encode(&self.configs())?, start: None }],
            None => leader.starts()?.iter().map(root).collect::<Option<_>>()?,
        };
        (1..=MAX_ROOTS).contains(&roots.len()).then_some(())?;
        Some(Miter::new(follower.leader.model, sides, follower.matching(sides)?, roots))
    }

    /// Learns from a run in which the two agree, and says whether there was anything to learn.
    fn refine(&self, ends: &[Config; 2]) -> bool {
        self.proofs.take();
        let miter = self.miter.get().and_then(Option::as_ref);
        miter.zip(self.encode(ends)).is_some_and(|(miter, state)| miter.borrow_mut().refine(&state))
    }
}
