//! The verdicts of a run as text.

use std::fmt::{self, Write};

use faultweave_diagnostics::wording::{counted, listed};
use faultweave_model::suite::results::{Explored, Results};
use faultweave_runner::{Trouble, Verdict};

use super::outcomes::Record;
use super::story::position;
use super::trial::{Origin, Trial};
use crate::text::rough_time;
use crate::text::style::{BAD, DOUBT, FAINT, GOOD, STRONG};

/// How many causes are told step by step.
pub const DETAILED_CAUSES: usize = 10;

fn is_given_up(trial: &Trial) -> bool {
    matches!(trial.verdict(), Some(Verdict::Error { trouble: Trouble::GivenUp, .. }))
}

impl Record {
    /// All of it, given its `results`.
    pub fn list(&self, f: &mut impl Write, results: &Results) -> fmt::Result {
        self.list_verdicts(f)?;
        results.explored.iter().try_for_each(|it| writeln!(f, "{}", exploration(it)))?;
        self.list_causes(f)?;
        let (requirements, failures) = self.blamed();
        if !requirements.is_empty() {
            writeln!(f, "\nRequirements with a failed test:")?;
        }
        requirements.iter().try_for_each(|it| writeln!(f, "  {}  {FAINT}{}{FAINT:#}", it.name, it.text))?;
        if !failures.is_empty() {
            writeln!(f, "\nFailures with a failed test: {}", Vec::from_iter(failures).join(", "))?;
        }
        if !results.deviations.is_empty() {
            writeln!(f, "\n{DOUBT}Known deviations, which no test tries:{DOUBT:#}")?;
        }
        results.deviations.iter().try_for_each(|it| writeln!(f, "  {it}: {}", it.reason))?;
        write!(f, "\n{}", self.tally(results))
    }

    fn list_verdicts(&self, f: &mut impl Write) -> fmt::Result {
        let of = |origin| self.trials.iter().filter(move |it| it.origin == origin);
        for trial @ Trial { test, .. } in of(Origin::Suite).filter(|it| !is_given_up(it)) {
            let (style, word, remark) = match trial.verdict() {
                None => continue,
                Some(Verdict::Pass) => (GOOD, "pass", counted(test.run.steps.len(), "step")),
                Some(Verdict::Fail { step, .. }) => (BAD, "fail", position(test, *step)),
                Some(Verdict::Error { step, .. }) => (BAD, "error", position(test, *step)),
            };
            writeln!(f, "{style}{word:5}{style:#}  {}  {FAINT}{remark}{FAINT:#}", test.id)?;
        }
        if let untried @ 1.. = of(Origin::Suite).filter(|it| is_given_up(it)).count() {
            writeln!(f, "{BAD}error{BAD:#}  {}: {}", counted(untried, "more test"), Trouble::GivenUp)?;
        }
        if let detours @ 1.. = of(Origin::Detour).count() {
            let passed = of(Origin::Detour).filter(|it| it.has_passed()).count();
            writeln!(
                f,
                "{} tried the goals behind the failures, and {passed} passed.",
                counted(detours, "detour")
            )?;
        }
        Ok(())
    }

    fn list_causes(&self, f: &mut impl Write) -> fmt::Result {
        let causes = Vec::from_iter(self.causes.iter().filter(|it| !is_given_up(&self.trials[it.example])));
        for (number, cause) in (1..).zip(&causes).take(DETAILED_CAUSES) {
            if causes.len() > 1 {
                writeln!(f, "\n{STRONG}Cause {number} of {}: {}{STRONG:#}", causes.len(), cause.name)?;
            }
            let Trial { test, outcome, .. } = &self.trials[cause.example];
            outcome.iter().try_for_each(|outcome| self.teller().details(f, test, outcome))?;
            let others = cause.members.iter().filter(|&&at| at != cause.example);
            if cause.members.len() > 1 {
                let ids = listed(others.map(|&at| &self.trials[at].test.id), "and");
                writeln!(f, "\n  The same cause seems to stop {ids}.")?;
            }
        }
        if let more @ 1.. = causes.len().saturating_sub(DETAILED_CAUSES) {
            writeln!(f, "\nFor the details of {}, use --format json.", counted(more, "more cause"))?;
        }
        Ok(())
    }

    /// How many tests passed and how many did not, and how many goals are confirmed, on a line.
    pub fn tally(&self, results: &Results) -> String {
        let Results { passed, failed, errors, not_run, .. } = *results;
        let style = if passed == self.trials.len() { GOOD } else { BAD };
        let mut line = format!("{passed} passed, {} failed", failed - errors);
        line.extend((errors > 0).then(|| format!(", {}", counted(errors, "error"))));
        let rest = (not_run > 0).then(|| {
            let is_cut = self.trials.iter().any(|it| it.outcome.is_none() && it.unobeyed.is_none());
            let why = if is_cut { "interrupted with " } else { "" };
            format!("; {DOUBT}{why}{} not run{DOUBT:#}", counted(not_run, "test"))
        });
        format!("{style}{line}{style:#}{}{}\n", rest.unwrap_or_default(), upshot(results))
    }
}

/// What follows the counts of tests: how many causes they have, how many goals are confirmed, and what is left out.
pub fn upshot(results: &Results) -> String {
    let causes = results.causes().len();
    let causes = (results.failed > 1 && causes > 0).then(|| format!("; {}", counted(causes, "cause")));
    let goals = results.confirmed_goals.zip(results.planned_goals);
    let goals =
        goals.map(|(confirmed, planned)| format!("; {confirmed} of {} confirmed", counted(planned, "goal")));
    let open = (results.unknown_goals > 0 && goals.is_some())
        .then(|| format!(", and {} unknown", results.unknown_goals));
    let deviations = results.deviations.len();
    let deviations =
        (deviations > 0).then(|| format!("; {} left untested", counted(deviations, "known deviation")));
    causes.into_iter().chain(goals).chain(open).chain(deviations).collect()
}

/// What was explored, as a sentence.
pub fn exploration(explored: &Explored) -> String {
    let Explored { seed, runs, failed_runs, steps, waited_ms, cut_short } = *explored;
    format!(
        "Exploring from seed {seed} {}made {} with {} and {} of waiting, and {} failed.",
        if cut_short { "was cut short. It " } else { "" },
        counted(runs as usize, "run"),
        counted(steps as usize, "step"),
        rough_time(waited_ms),
        if failed_runs == 0 { "none".into() } else { failed_runs.to_string() },
    )
}
