//! Whether one model follows the runs of another: a mutant those of its spec, or one version those of the next.
//!
//! `follower` says what it is to follow, and `script` plays one run. The engines that have a circuit search both
//! models in one, in which all that they share is there once. Those that list states search their product, where
//! there is one.

mod follower;
mod leader;
mod script;
mod speculation;

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

use faultweave_model::interp::{Config, Move, Trace};
use faultweave_model::ir::FaultId;
use faultweave_model::product::{Lead, Product};
pub use follower::{Follower, Likeness, Reaction};
pub use leader::Leader;
pub use script::{Ending, Script};

use self::speculation::Speculation;
use crate::circuit::Circuit;
use crate::engines::bdd::{Exploration, Mode};
use crate::engines::every::Every;
use crate::engines::explicit::Explicit;
use crate::engines::guided::{Aim, Guided, Position, Problem};
use crate::engines::{Engine, Finding};
use crate::schedule::{Schedule, Table, costs};
use crate::space::Space;
use crate::witness::{Leg, Walk};
use crate::{Answer, Doubt, Method, Proof, Query, Scope, Target};

/// The work that goes into showing that no run departs sooner than the one found.
const SHORTENING: u64 = 20_000_000;

/// Only a run of at most this many steps is worth that.
const BRIEF: usize = 100;

/// The work of a quick proof.
const QUICK: u64 = 100_000;

/// A leader and a follower, with what has been compiled of them.
pub struct Comparison<'a> {
    leader: &'a Leader<'a>,
    follower: Follower<'a>,
    circuit: Rc<OnceCell<Option<Circuit>>>,
    product: OnceCell<Option<Product>>,
    work: Rc<Cell<u64>>,
}

/// One search of a comparison.
struct Search<'c> {
    comparison: &'c Comparison<'c>,
    faults: Vec<FaultId>,
    /// The configurations of the two that it sets out from, unless that is before the start.
    from: Option<[&'c Config; 2]>,
    /// The run that has led the two there.
    after: Option<&'c Script>,
    speculation: OnceCell<Option<RefCell<Speculation<'c>>>>,
}

impl<'a> Comparison<'a> {
    /// The comparison of `follower`, whose leader is `leader`.
    pub fn new(leader: &'a Leader<'a>, follower: Follower<'a>) -> Self {
        Comparison { leader, follower, circuit: Rc::default(), product: OnceCell::new(), work: Rc::default() }
    }

    /// The same follower, held to its queues as well. The two share their circuit, and their work.
    pub fn with_queues(&self) -> Self {
        let follower = Follower { likeness: Likeness::Queues, ..self.follower };
        Comparison {
            circuit: self.circuit.clone(),
            work: self.work.clone(),
            ..Comparison::new(self.leader, follower)
        }
    }

    /// The proof that the follower departs in no run at all, if a step of induction gives it sooner than a search would.
    pub fn quick_proof(&self) -> Option<Proof> {
        let faults = self.leader.scope.faults.clone();
        (!self.leader.is_small(&faults)).then_some(())?;
        let search =
            Search { comparison: self, faults, from: None, after: None, speculation: OnceCell::new() };
        search.run(costs::ONE_STEP, QUICK).ok()?.err()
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
        let search = Search { comparison: self, faults, from, after, speculation: OnceCell::new() };
        let (budget, table) =
            (query.budget.unwrap_or(u64::MAX), leader.table(&search.faults, after.is_some()));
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

impl<'c> Search<'c> {
    /// A run with whether it is a shortest one, or the proof that there is none.
    fn run(&self, table: Table, budget: u64) -> Result<Result<(Trace, bool), Proof>, Doubt> {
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
                _ => self.speculation()?.engine(method, table.is_breadth_first),
            };
            schedule.add(grant, [(0, 0)], Box::new(make));
        }
        let result = loop {
            let (slot, finding) = match schedule.next(&[0], budget, 0) {
                Ok((slot, mut findings)) => (slot, findings.remove(0).1),
                Err(doubt) => break Err(doubt),
            };
            let (legs, is_shortest, inputs) = match finding {
                Finding::Run { legs, is_shortest } => (legs, is_shortest, None),
                Finding::WrongGuess { legs, inputs } => (legs, false, Some(inputs)),
                Finding::Proof(proof) => break Ok(Err(proof)),
                Finding::Causes(_) => continue,
            };
            let method = schedule.method(slot);
            match self.replay(&legs) {
                Ok(Ok(trace)) => break Ok(Ok((trace, is_shortest))),
                Ok(Err(ends)) if method.has_circuit() && self.refine(method, legs, &ends, inputs) => schedule
                    .restart(|other| other == method || matches!(other, Method::Simulation | Method::Relay)),
                Err(Doubt::Disagreement)
                    if method == Method::Ic3 && self.speculation().is_some_and(|mut it| it.heed_errors()) =>
                {
                    schedule.restart(|other| other == method)
                }
                // An error of the product may be the leader's own, and a circuit takes a step that it cannot follow
                // for a bad one.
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

    fn speculation(&self) -> Option<RefMut<'_, Speculation<'c>>> {
        let make = || Speculation::new(self.comparison, self.from, &self.faults).map(RefCell::new);
        self.speculation.get_or_init(make).as_ref().map(RefCell::borrow_mut)
    }

    /// Learns from a run that ends with the two in agreement, and says whether there was anything to learn.
    fn refine(
        &self,
        method: Method,
        legs: Vec<Leg>,
        [ours, theirs]: &[Config; 2],
        inputs: Option<Vec<bool>>,
    ) -> bool {
        let mut shorter = legs.clone();
        shorter.last_mut().into_iter().for_each(|last| last.times -= 1);
        let Ok(Err(before)) = self.replay(&shorter) else { return false };
        self.speculation()
            .is_some_and(|mut it| it.refine(method, legs, [before.each_ref(), [ours, theirs]], inputs))
    }
}
