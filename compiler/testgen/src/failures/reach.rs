//! Nothing is dropped: an entry that no position serves gets a run that does, or the reason why there is none.

use faultweave_model::interp::{Config, Interpreter, Move, Phase, Trace};
use faultweave_model::ir::*;
use faultweave_model::suite::Status;
use faultweave_search::{Answer, Doubt, Prover, Query, Scope, Target};
use indexmap::IndexMap;

use super::paths::{Quest, is_over};
use super::weave::Attempt;
use super::{Loom, Obstacle, gave_up};
use crate::fallible::cannot_fail;

/// At how many positions the search for a path may give up before the others are left untried.
pub const MAX_DOUBTS: usize = 2;

/// What is asked of a fault-free run, each question more than the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    Enters,
    Rests,
    Injectable,
    HasTarget,
}

impl<'a> Loom<'a> {
    pub(super) fn serve_entries(&mut self) {
        let mut interp = self.plain.clone();
        let mut open: Vec<_> =
            (0..self.entries.len()).filter(|&entry| !self.is_served(&mut interp, entry)).collect();
        let mut refuted = Vec::new();
        for (entry, answer) in open.clone().into_iter().zip(self.ask(&open, Demand::HasTarget)) {
            match answer {
                Answer::Unreachable(_) => refuted.push(entry),
                Answer::Unknown(why) => {
                    self.entries[entry].unserved = Some((Status::Unknown, why.to_string()))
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
            let answers = self.ask(&open, demand);
            for (entry, answer) in std::mem::take(&mut open).into_iter().zip(answers) {
                match answer {
                    Answer::Unreachable(_) => open.push(entry),
                    Answer::Unknown(why) => {
                        self.entries[entry].unserved = Some((Status::Unknown, why.to_string()))
                    }
                    Answer::Reached(_) => self.entries[entry].unserved = infeasible(obstacle),
                }
            }
        }
        open.into_iter().for_each(|entry| self.entries[entry].unserved = infeasible(Obstacle::Unreached));
        let model = self.model;
        self.entries.retain(|entry| {
            model.failures[entry.failure].applies.is_some()
                || entry.unserved != infeasible(Obstacle::NotInjectable)
        });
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

    /// The engines' answers, for each of `entries`, on whether a fault-free run meets `demand`.
    fn ask(&self, entries: &[usize], demand: Demand) -> Vec<Answer> {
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
            let targets =
                group.iter().map(|&at| self.question(&mut model, entries[at], demand, (always, &past)));
            // A `while` that fails as an observer cuts off runs, which then prove nothing.
            let is_fallible = matches!(demand, Demand::Injectable | Demand::HasTarget)
                && group
                    .iter()
                    .flat_map(|&at| self.possible(entries[at]))
                    .any(|it| !cannot_fail(&self.plain, it));
            let targets = targets.chain(is_fallible.then_some(Target::Error)).collect();
            let prover = Prover::new(&model, targets, Scope::fault_free(), self.limits);
            let mut found = prover.reach(&Query { any_run: true, ..Query::about(0..group.len()) });
            if is_fallible && found.iter().any(Answer::is_unreachable) {
                let doubt = match prover.reach(&Query::about([group.len()])).remove(0) {
                    Answer::Unreachable(_) => None,
                    Answer::Reached(_) => Some(Doubt::Masked.into()),
                    Answer::Unknown(unknown) => Some(unknown),
                };
                if let Some(doubt) = doubt {
                    found
                        .iter_mut()
                        .filter(|it| it.is_unreachable())
                        .for_each(|it| *it = Answer::Unknown(doubt.clone()));
                }
            }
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
    fn serve(&mut self, interp: &mut Interpreter<'a>, entry: usize, run: &Trace) -> Option<(Status, String)> {
        if self.is_served(interp, entry) || self.try_test(interp, entry, run) {
            return None;
        }
        let mut doubt = Doubt::Budget;
        for prefix in [run, &Trace::default()] {
            match self.detour(interp, self.entries[entry].state, prefix) {
                Ok(Some(run)) if self.try_test(interp, entry, &run) => return None,
                Ok(None) if prefix.steps.is_empty() => return infeasible(Obstacle::NoPath),
                Ok(_) => {}
                Err(why) => doubt = why,
            }
        }
        Some((Status::Unknown, self.doubt.clone().unwrap_or_else(|| gave_up(&doubt))))
    }

    /// Adds `run` to the behavioural tests if it serves `entry`.
    fn try_test(&mut self, interp: &mut Interpreter<'a>, entry: usize, run: &Trace) -> bool {
        let test = self.tests.len();
        let added = self.tests.iter().filter(|test| test.id.starts_with('x')).count();
        self.add(format!("x{}", added + 1), run);
        let serves = self.is_served_from(interp, entry, test);
        if !serves {
            self.tests.truncate(test);
            self.resting.iter_mut().for_each(|positions| positions.retain(|it| it.test < test));
            self.tried.retain(|(_, position), _| position.test < test);
            self.followed.clear();
        }
        serves
    }

    /// The fault-free moves of a mitigation test that begins with `prefix` and strikes in `state`.
    fn detour(
        &self,
        interp: &Interpreter<'_>,
        state: StateId,
        prefix: &Trace,
    ) -> Result<Option<Trace>, Doubt> {
        let Some((_, mitigation)) = interp.mitigated() else { return Err(Doubt::Budget) };
        let mut run = prefix.clone();
        if !self.prolong(&mut run, interp, Some(state), &is_over)? {
            return Ok(None);
        }
        let begun = |config: Config| config.phase == Phase::Running || is_over(&config);
        let started = interp.replay(&run).position(|outcome| outcome.end.is_ok_and(begun));
        run.steps.truncate(started.map_or(0, |at| at + 1));
        run.steps =
            run.steps.iter().filter(|(action, _)| !matches!(action, Move::Inject(_))).cloned().collect();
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
        is_end: &dyn Fn(&Config) -> bool,
    ) -> Result<bool, Doubt> {
        let from = interp.last_outcome(run).map_or(Ok(interp.blank()), |outcome| outcome.end);
        let (from, start) = (from.map_err(|_| Doubt::Budget)?, (Move::Start, Vec::new()));
        let opening = run.steps.is_empty().then_some(&start);
        let path = self.find(&Quest { interp, from: &from, opening, strike_in, is_end, beyond: None })?;
        path.iter().for_each(|path| run.steps.append(&path.steps));
        Ok(path.is_some())
    }
}

fn infeasible(obstacle: Obstacle) -> Option<(Status, String)> {
    Some((Status::Infeasible, obstacle.reason().into()))
}

/// A condition that is true once `condition` has been.
fn latched(model: &mut Model, condition: Expr) -> Expr {
    let now = model.watch(condition);
    Expr::node(model.observe(Gate::Latched(now)))
}
