//! From goals to a suite: which faults each goal needs, and what became of it.
//!
//! Goals are toured with no fault, then with one, and then with as many as are allowed, so each gets as few as it
//! needs. A goal that no stage covers is infeasible only if that is proved and no run-time error can hide it.
//! Searches that run out of work are put off to a later pass with a larger budget.

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model};
use faultweave_model::suite::{self, Run, Status, Suite, Test};
use faultweave_search::{Answer, Doubt, Limits, Masking, Prover, Query, Scope};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::goal::{Explanation, Goal, groups};
use crate::options::Options;
use crate::reasons::Diagnosis;
use crate::tour::Tour;
use crate::withheld::Withheld;

/// The work after which a search makes way for the other goals, the mutants and the failures.
const FIRST_PASS: u64 = 12_000_000;

/// By what that grows in each later pass.
const GROWTH: u64 = 8;

pub struct Cover<'a> {
    model: &'a Model,
    goals: Vec<Goal>,
    /// The faults that no test injects.
    withheld: &'a Withheld,
    max_faults: Option<u32>,
    max_length: Option<usize>,
    limits: &'a Limits,
    masking: Masking<'a>,
    /// The work for each search, beyond which its goals are put off.
    budget: Option<u64>,
    put_off: Vec<usize>,
    /// What became of each goal, once that is known.
    fates: Vec<Option<(Status, Option<String>)>>,
    /// The tests, each with the goals that it is there for.
    tests: Vec<(Trace, Vec<usize>)>,
}

impl<'a> Cover<'a> {
    pub fn new(
        model: &'a Model,
        goals: Vec<Goal>,
        withheld: &'a Withheld,
        options: &Options,
        limits: &'a Limits,
    ) -> Self {
        let fate = |(status, why)| (status, (status != Status::Covered).then_some(why));
        let fates = goals.iter().map(|goal| goal.settled.clone().map(fate)).collect();
        let Options { max_faults, max_length, .. } = *options;
        Cover {
            model,
            goals,
            withheld,
            max_faults,
            max_length,
            limits,
            masking: Masking::new(model, limits),
            budget: None,
            put_off: Vec::new(),
            fates,
            tests: Vec::new(),
        }
    }

    /// Gives each goal the shortest run that it can have, and joins none.
    pub fn one_by_one(self) -> Self {
        Cover { max_length: Some(1), ..self }
    }

    /// The suite, however long its goals take.
    pub fn suite(self) -> Suite {
        self.suite_from(FIRST_PASS)
    }

    /// Settles goals that the first pass left unknown in `suite`, however long they take, and adds their tests.
    pub fn second_pass(self, suite: &mut Suite) {
        let Suite { tests, goals, .. } = self.suite_from(FIRST_PASS * GROWTH);
        let mut settled = FxHashMap::from_iter(goals.into_iter().map(|goal| (goal.id.clone(), goal)));
        for goal in &mut suite.goals {
            if let Some(now) = settled.remove(&goal.id) {
                *goal = now;
            }
        }
        suite.tests.extend(tests);
    }

    fn suite_from(mut self, mut budget: u64) -> Suite {
        let mut open = self.open();
        while !open.is_empty() {
            // With faults there are several ways to cover a goal, which take turns.
            self.budget = (!self.model.faults.is_empty()).then_some(budget);
            (open, budget) = (self.pass(open), budget.saturating_mul(GROWTH));
        }
        self.finish()
    }

    /// The suite of the goals that are soon settled, in which the others are unknown; and those others.
    pub fn first_pass(mut self) -> (Suite, Vec<Goal>) {
        self.budget = Some(FIRST_PASS);
        let put_off = self.pass(self.open());
        (self.finish(), put_off.into_iter().map(|goal| self.goals[goal].clone()).collect())
    }

    fn open(&self) -> Vec<usize> {
        (0..self.goals.len()).filter(|&goal| self.goals[goal].settled.is_none()).collect()
    }

    /// Works on `open` goals, and gives those that more work may settle.
    fn pass(&mut self, open: Vec<usize>) -> Vec<usize> {
        let mut by_faults = IndexMap::<Option<Vec<FaultId>>, Vec<usize>>::new();
        for goal in open {
            self.fates[goal] = None;
            by_faults.entry(self.goals[goal].faults.clone()).or_default().push(goal);
        }
        let mut diagnosis = Diagnosis::new(self.model, self.limits);
        for (faults, goals) in by_faults {
            let faults = faults.unwrap_or_else(|| self.model.faults.indices().collect());
            let scope = Scope::with_faults(faults.iter().copied());
            for goal in self.cover(&faults, goals) {
                let Goal { target, explanation, .. } = &self.goals[goal];
                let masked = self.masking.review(self.model, (target, &scope), self.budget);
                if masked.as_ref().is_some_and(|why| why.doubt == Doubt::Budget) {
                    self.put_off.push(goal);
                }
                let (status, reason) = match (masked, explanation) {
                    (Some(why), _) => (Status::Unknown, why.to_string()),
                    (None, Explanation::Unsure(reason)) => (Status::Unknown, reason.to_string()),
                    (None, Explanation::Because(reason)) => (Status::Infeasible, reason.clone()),
                    (None, Explanation::Transition(it)) => {
                        (Status::Infeasible, diagnosis.why_never_taken(*it))
                    }
                };
                self.fates[goal] = Some((status, Some(reason)));
            }
        }
        self.put_off.sort_unstable();
        std::mem::take(&mut self.put_off)
    }

    fn finish(&self) -> Suite {
        let interp = Interpreter::new(self.model);
        let test = |(trace, goals): &(Trace, Vec<usize>)| Test {
            covers: goals.iter().map(|&goal| self.goals[goal].id.clone()).collect(),
            run: Run::record(&interp, trace),
            ..Test::default()
        };
        let goal = |(goal, fate): (&Goal, &Option<(Status, Option<String>)>)| match fate.clone() {
            Some((status, Some(reason))) => suite::Goal::missed(goal.id.clone(), status, reason),
            _ => suite::Goal::covered(goal.id.clone()),
        };
        let (tests, goals) =
            (self.tests.iter().map(test).collect(), self.goals.iter().zip(&self.fates).map(goal).collect());
        Suite { tests, goals, ..Suite::new(self.model) }
    }

    /// Covers `goals` with as few of `faults` as each needs. Gives those that no run with them can cover.
    fn cover(&mut self, faults: &[FaultId], mut goals: Vec<usize>) -> Vec<usize> {
        let usable: Vec<_> = faults.iter().copied().filter(|fault| !self.withheld.contains(fault)).collect();
        let most = self.max_faults.map_or(usable.len(), |most| usable.len().min(most as usize));
        // An external event does nothing to the implementation, so a test with real faults says more.
        let real: Vec<_> =
            usable.iter().copied().filter(|&fault| !self.model.faults[fault].external).collect();
        let stages = [(&[][..], 0), (&real, 1), (&usable, 1), (&usable, most)];
        let stages = stages.map(|(faults, bound)| (faults, bound.min(most).min(faults.len())));
        let stages =
            IndexSet::<_>::from_iter(stages.map(|stage| if stage.1 == 0 { stages[0] } else { stage }));
        for (at, &(faults, bound)) in stages.iter().enumerate() {
            let scope =
                Scope { max_faults: Some(bound as u32), ..Scope::with_faults(faults.iter().copied()) };
            let mut tour =
                Tour::new(self.model, &self.goals, &goals, &scope, self.limits).within(self.max_length);
            let missed = tour.plan(self.budget);
            self.tests.extend(tour.tests());
            // Each stage has all runs of the one before, so only the last has to tell whether there is any.
            let is_last = at + 1 == stages.len();
            goals = if is_last {
                self.settle_unknown(missed)
            } else {
                missed.into_iter().map(|it| it.0).collect()
            };
        }
        if most == faults.len() {
            return goals;
        }
        if most < usable.len() {
            let reason = format!(
                "no run with at most {most} {} covers it (--max-faults)",
                if most == 1 { "fault" } else { "faults" }
            );
            goals
                .drain(..)
                .for_each(|goal| self.fates[goal] = Some((Status::Excluded, Some(reason.clone()))));
        }
        self.settle_withheld(faults, goals)
    }

    /// Records the goals whose answer is unknown, and gives the others.
    fn settle_unknown(&mut self, answers: Vec<(usize, Answer)>) -> Vec<usize> {
        let open = answers.into_iter().filter_map(|(goal, answer)| {
            self.put_off.extend(answer.needs_work().then_some(goal));
            let Answer::Unknown(unknown) = answer else { return Some(goal) };
            self.fates[goal] = Some((Status::Unknown, Some(unknown.to_string())));
            None
        });
        open.collect()
    }

    /// Records the goals that only a withheld fault can cover, and gives those that nothing can.
    fn settle_withheld(&mut self, faults: &[FaultId], goals: Vec<usize>) -> Vec<usize> {
        let mut missed = Vec::new();
        for group in groups(self.model, &self.goals, &goals) {
            if let Err(doubt) = self.limits.check() {
                missed.extend(group.into_iter().map(|goal| (goal, Answer::Unknown(doubt.clone().into()))));
                continue;
            }
            let targets = group.iter().map(|&goal| self.goals[goal].target.clone()).collect();
            let prover =
                Prover::new(self.model, targets, Scope::with_faults(faults.iter().copied()), self.limits);
            for (&goal, answer) in group.iter().zip(prover.reach(&Query {
                budget: self.budget,
                any_run: true,
                ..Query::about(0..group.len())
            })) {
                let Answer::Reached(trace) = answer else {
                    missed.push((goal, answer));
                    continue;
                };
                let (fault, is_mitigated) = self.withheld.blame(self.model, &trace);
                let advice = if is_mitigated { "; name its criterion with --cover to test it" } else { "" };
                let reason = format!("it needs {fault}{advice}");
                self.fates[goal] = Some((Status::Excluded, Some(reason)));
            }
        }
        self.settle_unknown(missed)
    }
}
