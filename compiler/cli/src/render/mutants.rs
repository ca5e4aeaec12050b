//! What a suite does to the mutants of a spec.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Goal, Run, Status};
use faultweave_search::Doubt;
use faultweave_testgen::mutants::{Kind, Mutant, Verdict, is_undecided};
use serde::{Deserialize, Serialize};

use super::column;
use crate::output::style::{BAD, DOUBT, FAINT, GOOD, STRONG};

/// How many mutants met each fate.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct Score {
    pub killed: usize,
    pub survived: usize,
    pub equivalent: usize,
    pub excluded: usize,
    pub unknown: usize,
    /// How many of the unknown ones the project accepts.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub accepted: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Score {
    /// The score of these verdicts.
    pub fn of<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>) -> Score {
        let mut score = Score::default();
        for verdict in verdicts {
            *match verdict {
                Verdict::Killed(_) => &mut score.killed,
                Verdict::Survived(_) => &mut score.survived,
                Verdict::Equivalent => &mut score.equivalent,
                Verdict::Excluded(_) => &mut score.excluded,
                Verdict::Unknown(_) => &mut score.unknown,
            } += 1;
        }
        score
    }

    /// The score of a suite with these goals, one for each mutant.
    pub fn of_goals(goals: &[&Goal]) -> Score {
        let mut score = Score::default();
        for goal in goals {
            *match goal.status {
                Status::Covered => &mut score.killed,
                Status::Infeasible => &mut score.equivalent,
                Status::Excluded if !is_undecided(goal) => &mut score.excluded,
                Status::Excluded | Status::Unknown => &mut score.unknown,
            } += 1;
            score.accepted += usize::from(goal.accepted.is_some());
        }
        score
    }
}

/// Equivalent mutants are no mistakes, so they are left out of the total.
impl Display for Score {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Score { killed, survived, equivalent, excluded, unknown, accepted } = *self;
        let total = killed + survived + excluded + unknown;
        let style = if survived > 0 {
            BAD
        } else if killed < total {
            DOUBT
        } else {
            GOOD
        };
        if total == 0 && equivalent > 0 {
            return write!(f, "all {equivalent} proved equivalent");
        }
        write!(f, "{style}{killed} of {total} killed{style:#}")?;
        for (number, word) in [(survived, "survived"), (excluded, "excluded"), (unknown, "undecided")] {
            if number > 0 {
                write!(f, ", {number} {word}")?;
            }
        }
        if accepted > 0 {
            write!(f, " ({accepted} accepted)")?;
        }
        if equivalent > 0 { write!(f, "; {equivalent} more proved equivalent") } else { Ok(()) }
    }
}

/// The mutants that need attention, or `all` of them, and then the score by kind.
pub struct Report<'a> {
    /// The spec.
    pub model: &'a Model,
    /// Its mutants.
    pub verdicts: &'a [(Mutant, Verdict)],
    /// The project's reasons for the undecided ones that it accepts.
    pub accepted: &'a BTreeMap<String, String>,
    /// Whether to list killed and equivalent mutants too.
    pub all: bool,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let interp = Interpreter::new(self.model);
        let mut by_kind = BTreeMap::<Kind, Vec<&Verdict>>::new();
        for (mutant, verdict) in self.verdicts {
            by_kind.entry(mutant.kind).or_default().push(verdict);
            let (word, style, note) = match verdict {
                Verdict::Killed(_) | Verdict::Equivalent if !self.all => continue,
                Verdict::Killed(test) => ("killed", GOOD, format!("by {test}")),
                Verdict::Equivalent => {
                    ("equivalent", STRONG, "it gives the spec's outputs in every run".into())
                }
                Verdict::Survived(trace) => ("survived", BAD, killing(&Run::record(&interp, trace))),
                Verdict::Excluded(reason) => ("excluded", DOUBT, reason.clone()),
                Verdict::Unknown(_) if let Some(reason) = self.accepted.get(&mutant.id) => {
                    ("undecided", DOUBT, format!("accepted: {reason}"))
                }
                Verdict::Unknown(reason) => ("undecided", DOUBT, reason.clone()),
            };
            let diffs = Vec::from_iter(mutant.edits.iter().map(|edit| edit.diff(self.model)));
            writeln!(
                f,
                "{style}{word}{style:#} {}: {} {FAINT}({}){FAINT:#}",
                diffs[0].place,
                mutant.kind.name(),
                mutant.id
            )?;
            for diff in diffs {
                writeln!(f, "  - {}\n{}", diff.before, format!("  + {}", diff.after).trim_end())?;
            }
            writeln!(f, "  {note}\n")?;
        }
        let score = Score {
            accepted: self.accepted.len(),
            ..Score::of(self.verdicts.iter().map(|(_, verdict)| verdict))
        };
        writeln!(f, "{}: {score}", counted(self.verdicts.len(), "mutant"))?;
        let width = column(by_kind.keys().map(|kind| kind.name()), 30);
        by_kind.into_iter().try_for_each(|(kind, verdicts)| {
            writeln!(f, "  {:width$}  {}", kind.name(), Score::of(verdicts))
        })?;
        let lacked_work = Verdict::Unknown(Doubt::Budget.to_string());
        if self.verdicts.iter().any(|(_, verdict)| *verdict == lacked_work) {
            writeln!(f, "A larger --mutant-work may decide more.")?;
        }
        Ok(())
    }
}

/// A run that kills a mutant in its last step, in a sentence.
fn killing(run: &Run) -> String {
    let responses = [&run.start].into_iter().chain(run.steps.iter().map(|step| &step.response));
    let actions = ["start".into()].into_iter().chain(run.steps.iter().map(|step| step.action.to_string()));
    let steps = actions.zip(responses).map(|(action, response)| match &response.choices[..] {
        [] => action,
        choices => format!("{action} choosing {}", faultweave_model::suite::show_list(choices)),
    });
    let outputs = &run.steps.last().map_or(&run.start, |step| &step.response).outputs;
    let expected = match &outputs[..] {
        [] => "no output".into(),
        _ => Vec::from_iter(outputs.iter().map(ToString::to_string)).join(", "),
    };
    format!("this run would kill it: {} -> {expected}", Vec::from_iter(steps).join("; "))
}
