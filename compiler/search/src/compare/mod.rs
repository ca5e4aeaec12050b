//! Whether one model follows the runs of another: a mutant those of its spec, or one version those of the next.
//!
//! `follower` says what it is to follow, and `script` plays one run. The engines that have a circuit search both
//! models in one, in which all that they share is there once. Those that list states search their product, where
//! there is one.

mod difference;
mod follower;
mod leader;
mod script;
mod search;
mod speculation;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub use difference::Difference;
use faultweave_model::product::Product;
pub use follower::{Equivalence, Follower, Reaction};
pub use leader::Leader;
pub use script::{Ending, Script};

use self::search::Search;
use crate::circuit::Circuit;
use crate::schedule::costs;
use crate::witness::MAX_BREADTH_FIRST_STEPS;
use crate::{Answer, Doubt, Query, Scope};

/// The work that goes into showing that no run departs sooner than the one found.
const SHORTENING: u64 = 20_000_000;

/// A leader and a follower, with what has been compiled of them.
pub struct Comparison<'a> {
    leader: &'a Leader<'a>,
    follower: Follower<'a>,
    circuit: Rc<OnceCell<Option<Circuit>>>,
    product: OnceCell<Option<Product>>,
    work: Rc<Cell<u64>>,
}

impl<'a> Comparison<'a> {
    /// The comparison of `follower`, whose leader is `leader`.
    pub fn new(leader: &'a Leader<'a>, follower: Follower<'a>) -> Self {
        Comparison { leader, follower, circuit: Rc::default(), product: OnceCell::new(), work: Rc::default() }
    }

    /// The same follower, held to its queues as well. The two share their circuit, and their work.
    pub fn with_queues(&self) -> Self {
        let follower = Follower { equivalence: Equivalence::Queues, ..self.follower };
        Comparison {
            circuit: self.circuit.clone(),
            work: self.work.clone(),
            ..Comparison::new(self.leader, follower)
        }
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
        let faults = query.faults.unwrap_or(&leader.scope.faults);
        let search = Search::new(self, faults, after.zip(own.as_deref()));
        let (budget, table) = (query.budget.unwrap_or(u64::MAX), leader.table(faults, after.is_some()));
        let (answer, is_shortest) = search.run(table, budget);
        let Answer::Reached(mut trace) = answer else { return answer };
        if !is_shortest
            && !query.any_run
            && trace.steps.len() <= MAX_BREADTH_FIRST_STEPS
            && let (Answer::Reached(shorter), _) = search.run(costs::FIRST_DEPARTURE, budget.min(SHORTENING))
        {
            trace = std::cmp::min_by_key(shorter, trace, |trace| trace.steps.len());
        }
        Answer::Reached(after.map(|script| script.trace.clone()).unwrap_or_default().then(&trace))
    }

    fn circuit(&self) -> Option<&Circuit> {
        let compile = || {
            let Follower { interp, equivalence, .. } = self.follower;
            let (circuit, work) = Circuit::new(
                interp,
                (&[], &[]),
                &Scope::all(interp.model),
                equivalence == Equivalence::Runs,
                self.leader.limits,
            );
            self.spend(work);
            circuit
        };
        self.circuit.get_or_init(compile).as_ref()
    }
}
