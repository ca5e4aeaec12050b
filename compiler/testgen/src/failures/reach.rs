//! Nothing is dropped: an entry that no position serves gets a run that does, or the reason why there is none.

use faultweave_model::interp::{Config, Interpreter, Move, Phase, Trace};
use faultweave_model::ir::*;
use faultweave_model::suite::{Obstacle, Reason, Status};
use faultweave_search::{Answer, Doubt, Masking, Prover, Query, Scope, Target};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::paths::{PathQuery, is_over};
use super::positions::{Attempt, FailureInjector, gave_up};
use crate::fallible::cannot_fail;

/// At how many positions the search for a path may give up before the others are left untried.
pub const MAX_DOUBTS: usize = 2;

/// What is asked of a run, each question more than the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    Enters,
    Rests,
    Injectable,
    HasTarget,
}

impl<'a> FailureInjector<'a> {
    pub(super) fn serve_entries(&mut self) {
        let mut interp = self.plain.clone();
        let mut open: Vec<_> =
            (0..self.entries.len()).filter(|&entry| !self.is_served(&mut interp, entry)).collect();
        let mut refuted = Vec::new();
        for (entry, answer) in
            open.clone().into_iter().zip(self.ask(&open, Demand::HasTarget, &Scope::fault_free()))
        {
            match answer {
                Answer::Unreachable(_) => refuted.push(entry),
                Answer::Unknown(why) => {
                    self.entries[entry].unserved = Some((Status::Unknown, why.to_string().into()))
                }
                Answer::Reached(run) => self.entries[entry].unserved = self.serve(&mut interp, entry, &run),
            }
        }
        // The obstacle is the first demand that no run meets.
        open = refuted;
        let demands = [
            (Demand::Injectable, Obstacle::NoTarget),
            (Demand::Rests, Obstacle::NotInjectable),
            (Demand::Enters, Obstacle::Passing),
        ];
        for (demand, obstacle) in demands {
            let answers = self.ask(&open, demand, &Scope::fault_free());
            for (entry, answer) in std::mem::take(&mut open).into_iter().zip(answers) {
                match answer {
                    Answer::Unreachable(_) => open.push(entry),
                    Answer::Unknown(why) => {
                        self.entries[entry].unserved = Some((Status::Unknown, why.to_string().into()))
                    }
                    Answer::Reached(_) => self.entries[entry].unserved = infeasible(obstacle),
                }
            }
        }
        open.into_iter().for_each(|entry| self.entries[entry].unserved = infeasible(Obstacle::Unreached));
        self.model.failures.indices().for_each(|failure| self.serve_after_other_faults(&mut interp, failure));
        // Without `applies`, a failure has only the states in which it can strike, unless it would have none.
        let never = infeasible(Obstacle::NotInjectable);
        let strikes =
            FxHashSet::from_iter(self.entries.iter().filter(|it| it.unserved != never).map(|it| it.failure));
        let failures = &self.model.failures;
        self.entries.retain(|it| {
            failures[it.failure].applies.is_some() || it.unserved != never || !strikes.contains(&it.failure)
        });
    }

    /// Serves the entries of `failure` that need other faults first, with as few as will do.
    fn serve_after_other_faults(&mut self, interp: &mut Interpreter<'a>, failure: FailureId) {
        let mut open =
            Vec::from_iter((0..self.entries.len()).filter(|&at| self.entries[at].failure == failure));
        let obstacles = [Obstacle::NotInjectable, Obstacle::Unreached, Obstacle::Passing].map(infeasible);
        open.retain(|&at| obstacles.contains(&self.entries[at].unserved));
        let own = &self.plain.wiring.activators[self.model.failures[failure].fault];
        let others = Vec::from_iter(self.model.faults.indices().filter(|it| !own.contains(it)));
        let usable = Scope::with_faults(others.iter().copied().filter(|it| !self.withheld.contains(it)));
        let most =
            self.max_faults.map_or(u32::MAX, |most| most.saturating_sub(1)).min(usable.faults.len() as u32);
        let bounded = |bound: u32| Scope { max_faults: Some(bound.min(most)), ..usable.clone() };
        let stages =
            IndexSet::from([bounded(1), bounded(most)]).into_iter().filter(|_| most > 0).map(|it| (it, true));
        let ruled_out = ((most as usize) < others.len()).then(|| (Scope::with_faults(others), false));
        for (scope, is_allowed) in Vec::from_iter(stages.chain(ruled_out)) {
            let answers = self.ask(&open, Demand::HasTarget, &scope);
            for (entry, answer) in std::mem::take(&mut open).into_iter().zip(answers) {
                match answer {
                    Answer::Unreachable(_) => open.push(entry),
                    Answer::Unknown(why) => {
                        self.entries[entry].unserved = Some((Status::Unknown, why.to_string().into()))
                    }
                    Answer::Reached(run) if is_allowed => {
                        self.entries[entry].unserved = self.serve(interp, entry, &run)
                    }
                    Answer::Reached(run) => {
                        self.entries[entry].unserved = Some((Status::Excluded, self.needs(&run).into()))
                    }
                }
            }
        }
    }

    /// Why no test can make `run` before its failure.
    fn needs(&self, run: &Trace) -> String {
        if !run.faults().iter().any(|fault| self.withheld.contains(fault)) {
            return "it needs other faults first, and more than --max-faults allows".into();
        }
        let (fault, is_mitigated) = self.withheld.blame(self.model, run);
        format!("it needs first {fault}{}", if is_mitigated { "; --cover failures tests it" } else { "" })
    }

    /// Rules out the tests of a failure.
    pub(super) fn exclude(&mut self, failure: FailureId, why: &str) {
        for entry in self.entries.iter_mut().filter(|entry| entry.failure == failure) {
            entry.unserved.get_or_insert((Status::Excluded, why.into()));
        }
    }

    fn is_served(&mut self, interp: &mut Interpreter<'a>, entry: usize) -> bool {
        self.is_served_from(interp, entry, 0)
    }

    /// Whether a position serves `entry`, in the test numbered `first` or a later one.
    fn is_served_from(&mut self, interp: &mut Interpreter<'a>, entry: usize, first: usize) -> bool {
        let (failure, state) = (self.entries[entry].failure, self.entries[entry].state);
        interp.failure = Some(failure);
        let mut doubts = 0;
        for position in Vec::from_iter(self.candidates(failure, state).filter(|it| it.test >= first)) {
            match *self.attempt(interp, (failure, position)) {
                Attempt::Woven(_) => return true,
                Attempt::Unknown(_) if doubts == MAX_DOUBTS => break,
                Attempt::Unknown(_) => doubts += 1,
                _ => {}
            }
        }
        false
    }

    /// The engines' answers, for each of `entries`, on whether a run of `scope` meets `demand`.
    fn ask(&mut self, entries: &[usize], demand: Demand, scope: &Scope) -> Vec<Answer> {
        // Observers that remember the past multiply the states, so only entries that need the same share a search.
        let mut groups = IndexMap::<_, Vec<usize>>::new();
        for (at, &entry) in entries.iter().enumerate() {
            let memory = match self.rule(self.entries[entry].failure).filter(|_| demand == Demand::HasTarget)
            {
                Some(Rule::Rollback { to, .. }) => (Some(to), None),
                Some(Rule::Rollforward(_) | Rule::Deferred(_)) => (None, Some(entry)),
                _ => (None, None),
            };
            groups.entry(memory).or_default().push(at);
        }
        let mut answers = vec![Answer::Unknown(Doubt::Preempted.into()); entries.len()];
        for ((earlier, _), group) in groups {
            let mut model = self.model.clone();
            let always = model.watch(Expr::truth(true));
            let past =
                earlier.map_or(Expr::previously(always), |state| latched(&mut model, Expr::in_state(state)));
            let targets = group
                .iter()
                .map(|&at| self.question(&mut model, entries[at], demand, (always, &past)))
                .collect();
            let prover = Prover::new(&model, targets, scope.clone(), self.limits);
            let query = Query { any_run: true, ..Query::about(0..group.len()) };
            // A `while` that fails as an observer ends runs that the spec's own errors do not.
            let mut conditions = group.iter().flat_map(|&at| self.possible(entries[at]));
            let is_fallible = matches!(demand, Demand::Injectable | Demand::HasTarget)
                && conditions.any(|it| !cannot_fail(&self.plain, it));
            let found = match is_fallible {
                true => Masking::new(&model, self.limits).reach(&prover, &query),
                false => self.masking.reach(&prover, &query),
            };
            for (&at, answer) in group.iter().zip(found) {
                answers[at] = answer;
            }
        }
        answers
    }

    /// The `while` of an entry's fault.
    fn possible(&self, entry: usize) -> Option<&'a Expr> {
        self.model.faults[self.model.failures[self.entries[entry].failure].fault].possible.as_ref()
    }

    /// `past` says that a rule which goes back has somewhere to go.
    fn question(
        &self,
        model: &mut Model,
        entry: usize,
        demand: Demand,
        (always, past): (NodeId, &Expr),
    ) -> Target {
        let (failure, state) = (self.entries[entry].failure, self.entries[entry].state);
        let injectable = self.possible(entry).cloned().into_iter().fold(Expr::in_state(state), Expr::and);
        let condition = match (demand, self.rule(failure)) {
            (Demand::Enters, _) => return model.entering(state).map_or(Target::Node(always), Target::Took),
            (Demand::Rests, _) => Expr::in_state(state),
            (Demand::HasTarget, Some(Rule::Rollback { .. } | Rule::Retry(_))) => injectable.and(past.clone()),
            (Demand::HasTarget, Some(Rule::Rollforward(to) | Rule::Deferred(to))) => {
                latched(model, injectable).and(Expr::in_state(to))
            }
            _ => injectable,
        };
        Target::Node(model.watch(condition))
    }

    /// Adds a test that serves `entry`: `run`, which leads to where the failure can be injected, or failing
    /// that one in which it is also detected and mitigated. Otherwise says why there is none.
    fn serve(&mut self, interp: &mut Interpreter<'a>, entry: usize, run: &Trace) -> Option<(Status, Reason)> {
        if self.is_served(interp, entry) || self.try_test(interp, entry, run) {
            return None;
        }
        let mut doubt = Doubt::Budget;
        // From the start, the search knows of no other fault.
        for prefix in [run, &Trace::default()].into_iter().take(if run.faults().is_empty() { 2 } else { 1 }) {
            match self.detour(interp, self.entries[entry].state, prefix) {
                Ok(Some(run)) if self.try_test(interp, entry, &run) => return None,
                Ok(None) if prefix.steps.is_empty() => return infeasible(Obstacle::NoPath),
                Ok(_) => {}
                Err(why) => doubt = why,
            }
        }
        Some((Status::Unknown, self.doubt.clone().unwrap_or_else(|| gave_up(&doubt)).into()))
    }

    /// Adds `run` to the behavioural tests if it serves `entry`.
    fn try_test(&mut self, interp: &mut Interpreter<'a>, entry: usize, run: &Trace) -> bool {
        let test = self.tests.len();
        let added = self.tests.iter().filter(|test| test.id.starts_with('x')).count();
        let only_for = (!run.faults().is_empty()).then_some(self.entries[entry].failure);
        self.add(format!("x{}", added + 1), only_for, run);
        let serves = self.is_served_from(interp, entry, test);
        if !serves {
            self.tests.truncate(test);
            self.resting.iter_mut().for_each(|positions| positions.retain(|it| it.test < test));
            self.tried.retain(|(_, position), _| position.test < test);
            self.followed.clear();
        }
        serves
    }

    /// The moves, but for its failure, of a mitigation test that begins with `prefix` and strikes in `state`.
    fn detour(
        &self,
        interp: &Interpreter<'_>,
        state: StateId,
        prefix: &Trace,
    ) -> Result<Option<Trace>, Doubt> {
        let Some((failure, mitigation)) = interp.mitigated() else { return Err(Doubt::Budget) };
        let mut run = prefix.clone();
        if !self.prolong(&mut run, interp, Some(state), &is_over)? {
            return Ok(None);
        }
        let begun = |config: Config| config.phase == Phase::Running || is_over(&config);
        let started = interp.replay(&run).position(|outcome| outcome.end.is_ok_and(begun));
        run.steps.truncate(started.map_or(0, |at| at + 1));
        run.steps =
            run.steps.iter().filter(|(action, _)| *action != Move::Inject(failure.fault)).cloned().collect();
        if let Rule::Rollforward(to) = mitigation.rule {
            self.prolong(&mut run, &self.plain, None, &|config| self.plain.is_in(config, to))?;
        }
        Ok(Some(run))
    }

    /// Leads `run` on to a configuration that `is_end`; false if it is proved that nothing does.
    fn prolong(
        &self,
        run: &mut Trace,
        interp: &Interpreter<'_>,
        strike_in: Option<StateId>,
        is_end: &(dyn Fn(&Config) -> bool + Sync),
    ) -> Result<bool, Doubt> {
        let from = interp.last_outcome(run).map_or(Ok(interp.blank()), |outcome| outcome.end);
        let from = from.map_err(|_| Doubt::Budget)?;
        let start = (Move::Start, Vec::new());
        let opening = run.steps.is_empty().then_some(&start);
        let path = self.find(&PathQuery { interp, from: &from, opening, strike_in, is_end, beyond: None })?;
        path.iter().for_each(|path| run.steps.append(&path.steps));
        Ok(path.is_some())
    }
}

fn infeasible(obstacle: Obstacle) -> Option<(Status, Reason)> {
    Some((Status::Infeasible, obstacle.into()))
}

/// A condition that is true once `condition` has been.
fn latched(model: &mut Model, condition: Expr) -> Expr {
    let now = model.watch(condition);
    Expr::node(model.observe(Gate::Latched(now)))
}
