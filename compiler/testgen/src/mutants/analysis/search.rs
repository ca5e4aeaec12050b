//! The search for a run that kills one mutant: first without faults, then with them, and last with polls.

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::FaultId;
use faultweave_search::{Answer, Comparison, Doubt, Follower, Query, Unknown};

use super::probe::Probed;
use super::{Fate, MutationAnalysis, Progress};
use crate::mutants::polling::with_polls;

/// The reason of a mutant that differs only in what is queued.
const QUEUES_ONLY: &str =
    "it is not equivalent, since it changes what is queued on a channel; but no output ever shows that";

impl MutationAnalysis<'_> {
    /// A new run that kills mutant number `at`, or else its fate; how many stages are done with; and the work done.
    pub(super) fn search_one(&self, at: usize, budget: u64) -> (Result<Trace, Fate>, usize, u64) {
        let (model, Progress { mut stages, survived, .. }) = (self.model_of(at), self.progress[at]);
        let is_first = self.progress[at].budget == 0;
        let mutant = Interpreter::new(&model);
        let (fate, mut played) = self.play(at, &mutant, self.given + survived..self.scripts.len());
        if let Some(fate) = fate {
            return (Err(fate), stages, played);
        }
        let follower = self.follower(at, &mutant);
        let comparison = Comparison::new(&self.leader, follower);
        if let Some(probe) = self.probe(at) {
            while let Some(faults) = self.stages.get(stages) {
                match self.catch((&probe, &comparison), None, faults, (budget, &mut played)) {
                    Probed::NeverActs => stages += 1,
                    Probed::Caught(trace) if !self.is_withheld(&trace) => {
                        return (Ok(trace), stages, played + comparison.work());
                    }
                    _ => break,
                }
                if stages == self.stages.len() {
                    return (Err(self.unkillable()), stages, played + comparison.work());
                }
            }
        }
        let plain = self.by_stages(&comparison, &mut stages, is_first, budget);
        if model.channels.is_empty() || plain.is_ok() || is_first && matches!(plain, Err(Fate::Open(_))) {
            return (plain, stages, played + comparison.work());
        }
        let polling = Comparison::new(&self.polled_leader, Follower { leader: self.polled, ..follower });
        let poll = |budget| {
            self.by_stages(&polling, &mut 0, is_first, budget).map(|it| with_polls(self.polled, &it))
        };
        let result = match plain {
            Err(open @ Fate::Open(_)) => poll(budget / 4).map_err(|_| open),
            Err(Fate::Equivalent) => match comparison.with_queues().departure(None, &query(None, budget)) {
                Answer::Unreachable(_) => Err(Fate::Equivalent),
                Answer::Unknown(unknown) => poll(budget / 4).map_err(|_| Fate::Open(unknown)),
                Answer::Reached(_) => poll(budget).map_err(|fate| match fate {
                    Fate::Equivalent => Fate::Excluded(QUEUES_ONLY.into()),
                    fate => fate,
                }),
            },
            _ => poll(budget),
        };
        (result, stages, played + comparison.work() + polling.work())
    }

    /// A run in which a mutant departs, with as few faults as it needs; or else its fate. The first `stages` are known
    /// to have no such run, and those that turn out to have none are added.
    fn by_stages(
        &self,
        comparison: &Comparison<'_>,
        stages: &mut usize,
        is_first: bool,
        budget: u64,
    ) -> Result<Trace, Fate> {
        // One that outlasts the first round is most likely equivalent, which only the last stage can show.
        let mut order = Vec::from_iter(*stages..self.stages.len());
        if !is_first {
            order.reverse();
        }
        let (mut run, mut doubt) = (None::<Trace>, Unknown::from(Doubt::Disagreement));
        for stage in order {
            let faults = &self.stages[stage];
            if stage < *stages
                || run.as_ref().is_some_and(|it| it.faults().iter().all(|it| faults.contains(it)))
            {
                continue;
            }
            match comparison.departure(None, &query(Some(faults), budget)) {
                Answer::Unreachable(_) => *stages = stage + 1,
                Answer::Reached(trace) => run = Some(trace),
                Answer::Unknown(unknown) => {
                    doubt = unknown;
                    // A run with faults is second best, so it is not looked for while one without may yet be cheap.
                    if is_first {
                        break;
                    }
                }
            }
        }
        match (run, self.stages.len() - *stages) {
            (Some(trace), _) if !self.is_withheld(&trace) => Ok(trace),
            (Some(trace), 1) => {
                let (fault, _) = self.rules.withheld.blame(self.spec.model, &trace);
                Err(Fate::Excluded(format!("it shows only under {fault}")))
            }
            (None, 0) => Err(self.unkillable()),
            _ => Err(Fate::Open(doubt)),
        }
    }

    fn is_withheld(&self, trace: &Trace) -> bool {
        trace.faults().iter().any(|it| self.rules.withheld.contains(it))
    }

    /// The fate of a mutant that no stage kills.
    fn unkillable(&self) -> Fate {
        let bounded = |most| Fate::Excluded(format!("no run within --max-faults {most} kills it"));
        self.rules.max_faults.map_or(Fate::Equivalent, bounded)
    }
}

fn query(faults: Option<&[FaultId]>, budget: u64) -> Query<'_> {
    Query { faults, budget: Some(budget), any_run: true, ..Query::default() }
}
