//! Temporal properties: looks for a fair, endless run of the model that the negated formula accepts.
//!
//! There are two ways, which take turns. The `product` of the formula's `tableau` with the graph of states is exact, and
//! needs few states. A `watchdog` turns the question into one about a finite run, which every engine can work on.

mod lasso;
mod product;
mod tableau;
mod watchdog;

use faultweave_model::ir::{Model, Property};
use faultweave_search::{Answer, Doubt, Prover, Query, Scope, Target, Unknown, isolate};

use self::lasso::Lasso;
use self::product::Product;
use self::tableau::Tableau;
use self::watchdog::{Automaton, Patience};
use super::{Check, CheckId, Verdict, Verification, Violation};

/// The way in which a property is checked.
#[derive(Clone, Copy)]
pub enum Approach {
    Graph,
    Watchdog,
}

impl From<Lasso> for Verdict {
    fn from(Lasso { trace, loop_start }: Lasso) -> Verdict {
        let summary = "the property is false of a run that repeats its last steps for ever".into();
        Verdict::Violated(Violation { summary, trace: Some(trace), loop_start: Some(loop_start) })
    }
}

fn unknown(doubt: Doubt) -> Verdict {
    Verdict::Unknown(doubt.into())
}

impl Verification<'_> {
    pub(super) fn check_property(&mut self, property: &Property, approach: Approach) {
        let claim = &property.claim;
        if !self.is_open(&CheckId::Property(claim.name.clone())) {
            return;
        }
        let words =
            claim.title.clone().unwrap_or_else(|| format!("{} is true of every endless run", claim.name));
        let (bound, holds) = self.fault_bound(claim.tolerates.unwrap_or(0) as usize);
        let faults = self.model.faults.indices().filter(|_| bound > 0);
        let scope = Scope { max_faults: Some(bound), free_faults: false, ..Scope::with_faults(faults) };
        let verdict = self.preempted().or_else(|| match approach {
            Approach::Watchdog => self.outwait(property, &scope).err(),
            Approach::Graph => match self.refute_apart(property, &scope) {
                Ok(has_errors) => has_errors.then(|| self.masked(&scope)),
                Err(verdict) => Some(verdict),
            },
        });
        self.record(Check {
            verdict: verdict.unwrap_or(holds),
            faults: self.covered(bound),
            ..Check::stated(CheckId::Property, claim, words)
        });
    }

    /// Looks for a run of which the property is false. If there is none, says whether some run ends in an error.
    fn refute(&self, model: &Model, property: &Property, scope: &Scope) -> Result<bool, Verdict> {
        let (tableau, negation) = Tableau::of_negation(&property.formula);
        let graph = self.explore(model, tableau.targets(), scope.clone())?;
        let product = Product::new(&graph, &tableau, negation, self.limits).map_err(unknown)?;
        let Some((stem, cycle)) = product.lasso(&tableau) else { return Ok(graph.has_errors()) };
        let trace = graph.trace(stem.iter().chain(&cycle).copied()).ok_or(unknown(Doubt::Disagreement))?;
        Err(Lasso::closed(model, trace, stem.len()).into())
    }

    /// The same, but first for the slice of the property, which may have far fewer states. If the property holds of
    /// that, and it has no run-time error, then no other error can matter.
    fn refute_apart(&self, property: &Property, scope: &Scope) -> Result<bool, Verdict> {
        let atoms = Tableau::of_negation(&property.formula).0.targets();
        match isolate(self.model, &atoms, scope).map(|(slice, scope)| self.refute(&slice, property, &scope)) {
            Some(Ok(false)) => Ok(false),
            // The whole has at least as many states.
            Some(Err(Verdict::Unknown(why))) if why.doubt != Doubt::Disagreement => {
                Err(Verdict::Unknown(why))
            }
            _ => self.refute(self.model, property, scope),
        }
    }

    /// Asks the prover about ever more patient watchdogs, until one never barks or a run shows why it does.
    fn outwait(&mut self, property: &Property, scope: &Scope) -> Result<(), Verdict> {
        let automaton = Automaton::of_negation(&property.formula, self.limits).map_err(unknown)?;
        for patience in Patience::levels(self.model) {
            let mut observed = self.model.clone();
            let watchdog = automaton.watchdog(&mut observed, patience);
            let prover =
                Prover::new(&observed, vec![Target::Node(watchdog.barks)], scope.clone(), self.limits);
            let query = Query { budget: self.budget, any_run: true, ..Query::about([0]) };
            match self.masking.reach(&prover, &query).remove(0) {
                Answer::Unreachable(_) => return Ok(()),
                Answer::Unknown(why) => return Err(Verdict::Unknown(Unknown { depth: 0, ..why })),
                Answer::Reached(trace) => {
                    let search = (prover.interpreter(), watchdog.is_pending);
                    let found = Lasso::along(self.model, &property.formula, (search, &trace), self.limits);
                    found.map_err(unknown)?.map_or(Ok(()), Err)?;
                }
            }
        }
        Err(unknown(Doubt::GaveUp))
    }
}
