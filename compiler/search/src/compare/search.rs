//! One search for a departure: which engines take part, and what becomes of their findings.

use std::cell::{OnceCell, RefCell, RefMut};
use std::sync::Arc;

use faultweave_model::interp::{Config, Move, Trace};
use faultweave_model::ir::FaultId;
use faultweave_model::product::{Lead, Product};

use super::speculation::Speculation;
use super::{Comparison, Ending, Equivalence, Follower, Script};
use crate::engines::bdd::{Exploration, Mode};
use crate::engines::every::Every;
use crate::engines::explicit::Explicit;
use crate::engines::guided::{Aim, Guided, Position, Problem};
use crate::engines::{Engine, Finding};
use crate::schedule::{Schedule, Table};
use crate::space::Space;
use crate::witness::{RawStep, Walk};
use crate::{Answer, Doubt, Method, Scope, Target};

/// One search of a comparison.
pub struct Search<'c> {
    comparison: &'c Comparison<'c>,
    faults: Vec<FaultId>,
    /// The configurations of the two that it sets out from, unless that is before the start.
    from: Option<[&'c Config; 2]>,
    /// The run that has led the two there.
    after: Option<&'c Script>,
    speculation: OnceCell<Option<RefCell<Speculation<'c>>>>,
}

impl<'c> Search<'c> {
    /// The search from the start, or on from a run with where that leaves the follower.
    pub fn new(
        comparison: &'c Comparison<'c>,
        faults: &[FaultId],
        after: Option<(&'c Script, &'c Config)>,
    ) -> Self {
        let (from, after) = after.map(|(script, own)| ([script.end(), own], script)).unzip();
        Search { comparison, faults: faults.to_vec(), from, after, speculation: OnceCell::new() }
    }

    /// The answer, and whether its run is known to be a shortest one.
    pub fn run(&self, table: Table, budget: u64) -> (Answer, bool) {
        let leader = self.comparison.leader;
        let space = OnceCell::new();
        let mut schedule = Schedule::new(table, leader.limits);
        for grant in table.grants(leader.scope.engine) {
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
            let (slot, mut findings) = match schedule.next(&[0], budget, 0) {
                Ok(turn) => turn,
                Err(doubt) => break (Answer::Unknown(doubt.into()), false),
            };
            let finding = findings.remove(0).1;
            let is_shortest = matches!(finding, Finding::Run { is_shortest: true, .. });
            let mut inputs = None;
            let raw_steps = match finding {
                Finding::Run { raw_steps, .. } => raw_steps,
                Finding::WrongGuess { raw_steps, inputs: last } => {
                    inputs = Some(last);
                    raw_steps
                }
                Finding::Proof(proof) => break (Answer::Unreachable(proof), false),
                Finding::Causes(_) | Finding::Lemmas(_) | Finding::Inputs(_) => continue,
            };
            let method = schedule.method(slot);
            match self.replay(&raw_steps) {
                Ok(Ok(trace)) => break (Answer::Reached(trace), is_shortest),
                Ok(Err(ends)) if method.has_circuit() && self.refine(method, raw_steps, &ends, inputs) => {
                    schedule.restart(|other| {
                        other == method
                            || matches!(other, Method::Simulation | Method::SeededBmc | Method::Houdini)
                    })
                }
                Err(Doubt::Disagreement)
                    if method == Method::Ic3
                        && self.speculation().is_some_and(|mut it| it.stop_at_errors()) =>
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

    /// As much of the run of `raw_steps` as the follower takes to depart; or where the two end, if it does not.
    fn replay(&self, raw_steps: &[RawStep]) -> Result<Result<Trace, [Config; 2]>, Doubt> {
        let Comparison { leader, follower, .. } = self.comparison;
        let [ours, theirs] = self.configs();
        let mut work = 0;
        let trace = Walk::new(follower.leader, Some(&ours)).make(raw_steps, leader.limits)?;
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

    /// The states to list: those of the follower alone if only its errors can show, and otherwise those of both.
    fn product(&self) -> Option<Space<'c>> {
        let Comparison { leader, follower, product, .. } = self.comparison;
        let scope = Scope { faults: self.faults.clone(), ..leader.scope.clone() };
        if self.after.is_none()
            && !leader.is_small(&self.faults)
            && self.speculation().is_some_and(|it| it.departs_only_by_error())
        {
            return Some(Space::new(follower.interp.model, vec![Target::Error], scope, leader.limits));
        }
        let make = || Product::new(follower.leader.model, follower.interp.model, Lead::First);
        let Product { model, outputs, .. } =
            (follower.equivalence != Equivalence::Runs).then(|| product.get_or_init(make))?.as_ref()?;
        let space = Space::new(
            model,
            vec![Target::OutputMismatch(outputs.clone()), Target::Error],
            scope,
            leader.limits,
        );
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
        Some(Box::new(Every { engine, open: (0..space.targets.len()).collect() }))
    }

    fn speculation(&self) -> Option<RefMut<'_, Speculation<'c>>> {
        let make = || Speculation::new(self.comparison, self.from, &self.faults).map(RefCell::new);
        self.speculation.get_or_init(make).as_ref().map(RefCell::borrow_mut)
    }

    /// Learns from a run that ends with the two in agreement, and says whether there was anything to learn.
    fn refine(
        &self,
        method: Method,
        raw_steps: Vec<RawStep>,
        [ours, theirs]: &[Config; 2],
        inputs: Option<Vec<bool>>,
    ) -> bool {
        let mut shorter = raw_steps.clone();
        shorter.last_mut().into_iter().for_each(|last| last.times -= 1);
        let Ok(Err(before)) = self.replay(&shorter) else { return false };
        self.speculation()
            .is_some_and(|mut it| it.refine(method, raw_steps, [before.each_ref(), [ours, theirs]], inputs))
    }
}
