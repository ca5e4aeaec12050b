//! Looking for a run that kills one mutant, or for the proof that none does.

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model};
use faultweave_model::product::{Lead, Product};
use faultweave_search::{Answer, Doubt, Limits, Query, Scope, Searcher, Target};

use super::lockstep::Lockstep;
use super::script::{Ending, Script};

/// What all hunts in one spec share.
pub struct Ground<'a> {
    pub spec: Interpreter<'a>,
    pub limits: &'a Limits,
    /// What a step on the interpreter costs, in the units of [`Query::budget`].
    pub step_work: u64,
}

impl<'a> Ground<'a> {
    pub fn new(model: &'a Model, limits: &'a Limits) -> Self {
        let cells = model.vars.iter().map(|var| var.ty.cells()).sum::<usize>();
        let mut expressions = 0;
        model.clone().edit_expressions(&mut |_| expressions += 1);
        let step_work =
            10 + (model.transitions.len() + model.states.len() + cells + expressions / 2) as u64 / 8;
        Ground { spec: Interpreter::new(model), limits, step_work }
    }

    /// What it costs to make a mutant's model.
    pub fn copy_work(&self) -> u64 {
        30 * self.step_work
    }
}

/// The runs that a search is among.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Runs<'a> {
    pub faults: &'a [FaultId],
    pub max_faults: Option<u32>,
}

/// The hunt for one mutant.
pub struct Hunt<'a> {
    ground: &'a Ground<'a>,
    mutant: &'a Interpreter<'a>,
    product: Option<Product>,
    /// The work done so far.
    pub work: u64,
}

impl<'a> Hunt<'a> {
    pub fn new(ground: &'a Ground<'a>, mutant: &'a Interpreter<'a>) -> Self {
        let product = Product::new(ground.spec.model, mutant.model, Lead::First);
        Hunt { ground, mutant, product, work: 3 * ground.copy_work() }
    }

    /// A run among `runs` that kills the mutant. It goes on from the end of `after`, and includes it.
    pub fn search(&mut self, runs: Runs<'_>, after: Option<&Script>, budget: u64) -> Answer {
        let join = |way: Trace| after.map(|script| script.trace.clone()).unwrap_or_default().then(&way);
        match self.search_product(runs, after, budget) {
            Some(Answer::Reached(way)) => {
                let trace = join(way);
                // An error of the product may be the spec's own, which no test contains.
                if self.is_killed_by(&trace) {
                    return Answer::Reached(trace);
                }
            }
            Some(answer) => return answer,
            None => {}
        }
        match self.search_in_lockstep(runs, after, budget) {
            Answer::Reached(way) => Answer::Reached(join(way)),
            answer => answer,
        }
    }

    fn is_killed_by(&self, trace: &Trace) -> bool {
        let script = Script::new(&self.ground.spec, trace.clone());
        script.is_some_and(|script| matches!(script.play(self.mutant, &mut 0), Ending::Killed(_)))
    }

    fn search_product(&mut self, runs: Runs<'_>, after: Option<&Script>, budget: u64) -> Option<Answer> {
        let Product { model: both, outputs, .. } = self.product.as_ref()?;
        let scope = Scope { max_faults: runs.max_faults, ..Scope::with_faults(runs.faults.iter().copied()) };
        let mut searcher = Searcher::new(
            both,
            vec![Target::Discord(outputs.clone()), Target::Error],
            scope,
            self.ground.limits,
        );
        let from = match after {
            Some(script) => {
                let interp = searcher.interpreter();
                Some(interp.last_outcome(&script.trace)?.end.ok()?)
            }
            None => None,
        };
        let query = Query { from: from.as_ref(), first: true, budget: Some(budget), ..Query::about(0..2) };
        let answers = searcher.reach(&query);
        self.work += 10 * self.ground.copy_work() + searcher.work();
        answers.into_iter().min_by_key(|answer| match answer {
            Answer::Reached(way) => (0, way.steps.len()),
            Answer::Unknown(unknown) => (1, usize::from(unknown.doubt == Doubt::Preempted)),
            Answer::Unreachable => (2, 0),
        })
    }

    fn search_in_lockstep(&mut self, runs: Runs<'_>, after: Option<&Script>, budget: u64) -> Answer {
        let (Ground { spec, limits, step_work, .. }, Runs { faults, max_faults }) = (self.ground, runs);
        let from = match after.map(|script| (script, script.play(self.mutant, &mut 0))) {
            Some((script, Ending::Alive(config))) => Some((script.end.clone(), *config)),
            Some(_) => return Answer::Unknown(Doubt::TooMuchWork.into()),
            None => None,
        };
        // A step is made on both sides.
        let granted = budget / (2 * step_work);
        let mut left = granted;
        let answer =
            Lockstep { spec, mutant: self.mutant, faults, max_faults, limits }.search(from, &mut left);
        self.work += (granted - left) * 2 * step_work;
        answer
    }
}
