//! What a suite does to the mutants of a spec.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;
use faultweave_model::suite::Run;

use super::{Entry, Kind, Mutants, Score, Verdict};
use crate::text::style::{BAD, DOUBT, FAINT, GOOD, STRONG};
use crate::text::{column, show};

/// The mutants that need attention, and then the score by kind.
impl Display for Mutants {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(f, |f| self.write(f, false))
    }
}

impl Mutants {
    /// Its text with the killed and the equivalent mutants too.
    pub fn in_full(&self) -> impl Display {
        fmt::from_fn(|f| show(f, |f| self.write(f, true)))
    }

    fn write(&self, f: &mut Formatter<'_>, all: bool) -> fmt::Result {
        let mut by_kind = BTreeMap::<Kind, Vec<Verdict>>::new();
        for Entry { id, kind, verdict, edits, test, trace, reason } in &self.mutants {
            by_kind.entry(*kind).or_default().push(*verdict);
            let (word, style, note) = match verdict {
                Verdict::Killed | Verdict::Equivalent if !all => continue,
                Verdict::Killed => ("killed", GOOD, test.as_ref().map(|test| format!("by {test}"))),
                Verdict::Equivalent => {
                    ("equivalent", STRONG, Some("it gives the spec's outputs in every run".into()))
                }
                Verdict::Survived => ("survived", BAD, trace.as_ref().map(|trace| killing(&trace.run()))),
                Verdict::Excluded => ("excluded", DOUBT, reason.clone()),
                Verdict::Unknown => {
                    let accepted = self.accepted.get(&**id).map(|reason| format!("accepted: {reason}"));
                    ("undecided", DOUBT, accepted.or(reason.clone()))
                }
            };
            writeln!(f, "{style}{word}{style:#} {}: {} {FAINT}({id}){FAINT:#}", edits[0].place, kind.name())?;
            for edit in edits {
                writeln!(f, "  - {}\n{}", edit.before, format!("  + {}", edit.after).trim_end())?;
            }
            writeln!(f, "  {}\n", note.unwrap_or_default())?;
        }
        writeln!(f, "{}: {:#}", counted(self.mutants.len(), "mutant"), self.score)?;
        let width = column(by_kind.keys().map(|kind| kind.name()), 30);
        for (kind, verdicts) in by_kind {
            writeln!(f, "  {:width$}  {:#}", kind.name(), Score::of(verdicts))?;
        }
        f.write_str(if self.lacked_work { "A larger --mutant-work may decide more.\n" } else { "" })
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
