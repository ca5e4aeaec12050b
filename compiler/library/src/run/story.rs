//! One test that did not pass, told in the words of the spec.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use faultweave_diagnostics::wording::counted;
use faultweave_model::interp::{Interpreter, Record, Trace};
use faultweave_model::ir::{MachineId, Model, RequirementId, Span, Transition};
use faultweave_model::suite::{Action, Miss, Output, Replayed, Test, Wrong, show_list};
use faultweave_rig::Subject;
use faultweave_runner::{Outcome, Verdict, excerpt};
use serde_json::json;

use super::alignment::align;
use crate::text::style::{BAD, FAINT, STRONG};

/// How many of the steps before a failure are listed.
const EARLIER_STEPS: usize = 50;
/// How many outputs, transitions or lines of stderr are listed.
const LISTED: usize = 20;

pub struct Teller<'a> {
    subject: &'a Subject,
    pub model: &'a Model,
    interp: Interpreter<'a>,
}

impl<'a> Teller<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Teller { subject, model: subject.tested(), interp: Interpreter::new(subject.tested()) }
    }

    fn is_tested(&self, machine: MachineId) -> bool {
        self.subject.part.as_ref().is_none_or(|part| part.contains(machine))
    }

    fn taken(&self, record: &Record) -> Vec<&'a Transition> {
        let taken = record.taken.iter().map(|&taken| &self.model.transitions[taken]);
        taken.filter(|transition| self.is_tested(transition.machine)).collect()
    }

    /// Where a step's expectation comes from: each `send`, or if it is silent, each transition taken.
    pub fn sources(&self, test: &Test, step: usize) -> Vec<Span> {
        let Ok(Replayed { records, .. }) = test.replay(&self.interp) else { return Vec::new() };
        match records[step].outputs.as_slice() {
            [] => self.taken(&records[step]).iter().map(|transition| transition.span).collect(),
            outputs => outputs.iter().map(|output| output.span).collect(),
        }
    }

    /// The requirements that a test fails in `step`: those of the latest step so far that traces to any,
    /// and those of its failure.
    pub fn requirements(&self, test: &Test, step: usize) -> BTreeSet<RequirementId> {
        let records = test.replay(&self.interp).map(|it| it.records).unwrap_or_default();
        let traced =
            |record| BTreeSet::from_iter(self.taken(record).into_iter().flat_map(|it| it.traces.clone()));
        let mut found =
            records.iter().take(step + 1).rev().map(traced).find(|it| !it.is_empty()).unwrap_or_default();
        found.extend(
            self.subject
                .failure(test.failure.as_deref())
                .iter()
                .flat_map(|&it| &self.model.failures[it].traces),
        );
        found
    }

    pub fn details(&self, f: &mut impl Write, test: &Test, outcome: &Outcome) -> fmt::Result {
        match &outcome.verdict {
            Verdict::Pass => {}
            Verdict::Fail { step, .. } => {
                writeln!(f, "\n{BAD}{} failed{BAD:#} {}", test.id, position(test, *step))?
            }
            Verdict::Error { step, .. } => {
                writeln!(f, "\n{BAD}{} had an error{BAD:#} {}", test.id, position(test, *step))?
            }
        }
        self.failure(f, test, &outcome.verdict)?;
        if let Some((shorter, verdict)) = outcome.shrunk.as_deref() {
            writeln!(f, "\n  {STRONG}This shorter run fails too:{STRONG:#}")?;
            self.failure(f, shorter, verdict)?;
        }
        let lines: Vec<&str> = outcome.stderr.lines().collect();
        if !lines.is_empty() {
            writeln!(f, "\n  The adapter's stderr ends with:")?;
        }
        for line in &lines[lines.len().saturating_sub(LISTED)..] {
            writeln!(
                f,
                "  {FAINT}|{FAINT:#} {}",
                excerpt(anstream::adapter::strip_str(line).to_string().as_bytes())
            )?;
        }
        Ok(())
    }

    fn failure(&self, f: &mut impl Write, test: &Test, verdict: &Verdict) -> fmt::Result {
        if let Verdict::Error { step, trouble } = verdict {
            if *step > 0 {
                steps_so_far(f, test, *step)?;
            }
            writeln!(f, "\n  {trouble}")?;
            return trouble
                .hint(*step == 0)
                .iter()
                .try_for_each(|it| writeln!(f, "  {STRONG}hint:{STRONG:#} {it}"));
        }
        let (Verdict::Fail { step, actual, miss }, Ok(replayed)) = (verdict, test.replay(&self.interp))
        else {
            return Ok(());
        };
        steps_so_far(f, test, *step)?;
        let (expected, blamed) = (&test.run.response(*step).outputs, miss.step.unwrap_or(*step));
        let is_about_time = match &miss.wrong {
            Wrong::Without(..) | Wrong::AfterEnd(_) => true,
            Wrong::Early { .. } | Wrong::Missing { waited_ms: 1.., .. } => true,
            _ => blamed != *step || expected == actual,
        };
        if is_about_time {
            writeln!(f, "\n  {BAD}x{BAD:#} {}", message(miss, *step))?;
        } else {
            self.comparison(f, expected, actual, &replayed.records[*step])?;
        }
        self.reasons(f, test, (blamed, *step), &replayed)
    }

    /// Expected beside actual, an output to a row.
    fn comparison(
        &self,
        f: &mut impl Write,
        expected: &[Output],
        actual: &[Output],
        record: &Record,
    ) -> fmt::Result {
        let lines = align(expected, actual);
        let pair = |row: usize| (lines[row].0.map(|at| &expected[at]), lines[row].1.map(|at| &actual[at]));
        let (rows, agrees) = (lines.len(), |row: usize| pair(row).0 == pair(row).1);
        let agreed = (0..rows).take_while(|&row| agrees(row)).count();
        let first = if rows > LISTED { agreed.saturating_sub(2) } else { 0 };
        let table: Vec<[String; 2]> = (first..rows.min(first + LISTED)).map(|row| cells(pair(row))).collect();
        let width = |column: usize| table.iter().map(|row| row[column].chars().count()).fold(8, usize::max);
        let (left, right) = (width(0), width(1));
        let from = if expected.is_empty() { "" } else { "expected because of" };
        let heading = format!("{:left$}   {:right$}   {from}", "expected", "actual");
        writeln!(f, "\n    {STRONG}{}{STRONG:#}", heading.trim_end())?;
        if first > 0 {
            writeln!(f, "    ({first} that agree)")?;
        }
        for (row, [wanted, got]) in (first..).zip(&table) {
            let mark = if agrees(row) { " ".to_owned() } else { format!("{BAD}x{BAD:#}") };
            let source = lines[row]
                .0
                .and_then(|at| record.outputs.get(at))
                .map(|it| self.source(it.span))
                .unwrap_or_default();
            writeln!(f, "  {mark} {}", format!("{wanted:left$}   {got:right$}   {source}").trim_end())?;
        }
        if first + table.len() < rows {
            writeln!(f, "    ({} more)", rows - first - table.len())?;
        }
        Ok(())
    }

    fn source(&self, span: Span) -> String {
        format!("{}  {FAINT}{}{FAINT:#}", self.model.place(span), excerpt(self.model.quote(span).as_bytes()))
    }

    /// Where the spec stood before the step, and what it did then.
    fn reasons(
        &self,
        f: &mut impl Write,
        test: &Test,
        (step, failed): (usize, usize),
        replayed: &Replayed,
    ) -> fmt::Result {
        let model = self.model;
        let this = if step == failed { "this step".into() } else { format!("step {step}") };
        writeln!(f)?;
        if let Some(failure) = model.failures.iter().find(|it| Some(&it.name) == test.failure.as_ref()) {
            let mitigation =
                failure.mitigation.map(|id| format!(" and its mitigation {}", model.mitigations[id].name));
            writeln!(
                f,
                "  This is a test of the failure {}{}.",
                failure.name,
                mitigation.unwrap_or_default()
            )?;
        }
        if let Some(earlier) = step.checked_sub(1) {
            let moves = test.run.steps[..earlier].iter().map(|step| match step.action {
                Action::Wait { wait_ms } => (wait_ms / model.tick_ms) as usize,
                _ => 1,
            });
            if let Ok(interp) = self.interp.for_test(test.failure.as_deref())
                && let Some(Ok(config)) = interp
                    .last_outcome(&Trace { steps: replayed.trace.steps.slice(..=moves.sum::<usize>()) })
                    .map(|it| it.end)
            {
                let states = interp
                    .machines(&config)
                    .filter(|&it| self.is_tested(it))
                    .map(|machine| model.state_name(config.states[machine]));
                writeln!(f, "  Before {this} the spec is in {}.", some_of(states.collect()))?;
            }
        }
        let taken = self.taken(&replayed.records[step]);
        writeln!(f, "  In {this} it takes{}", if taken.is_empty() { " no transition." } else { ":" })?;
        let taken = &taken[..taken.len().min(LISTED)];
        let width = taken.iter().map(|it| it.id.chars().count()).max().unwrap_or(0);
        for transition in taken {
            writeln!(f, "    {:width$}   {}", transition.id, model.place(transition.span))?;
            for requirement in transition.traces.iter().map(|&id| &model.requirements[id]) {
                writeln!(f, "      {FAINT}traces {}: {}{FAINT:#}", requirement.name, requirement.text)?;
            }
        }
        Ok(())
    }
}

/// What went wrong in `step`, in one line.
pub fn message(miss: &Miss, step: usize) -> String {
    let whose = miss.step.filter(|&due| due != step).map(|due| format!("; step {due} expects it"));
    excerpt(format!("{}{}", miss.wrong, whose.unwrap_or_default()).as_bytes())
}

pub fn position(test: &Test, step: usize) -> String {
    if step == 0 { "at the start".to_owned() } else { format!("at step {step} of {}", test.run.steps.len()) }
}

fn some_of(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        let more = items.split_off(LISTED).len();
        items.push(format!("and {more} more"));
    }
    items.join(", ")
}

/// The steps up to the last that was sent, each earlier one with the outputs that it rightly gave.
fn steps_so_far(f: &mut impl Write, test: &Test, last: usize) -> fmt::Result {
    let first = last.saturating_sub(EARLIER_STEPS);
    if first > 0 {
        writeln!(f, "  (the start and {} passed)", counted(first - 1, "step"))?;
    }
    let describe = |step: usize| {
        let action =
            step.checked_sub(1).map_or("start".to_owned(), |index| test.run.steps[index].action.to_string());
        match test.run.response(step).choices.as_slice() {
            [] => action,
            choices => format!("{action} choosing {}", show_list(choices)),
        }
    };
    let width = (first..last).map(|step| describe(step).chars().count()).max().unwrap_or(0);
    for step in first..last {
        let outputs = some_of(test.run.response(step).outputs.iter().map(Output::to_string).collect());
        let arrow = if outputs.is_empty() { "" } else { "->" };
        writeln!(f, "{}", format!("  {step:4}  {:width$}  {arrow} {outputs}", describe(step)).trim_end())?;
    }
    writeln!(f, "  {BAD}{last:4}  {}{BAD:#}", describe(last))
}

/// One row of the comparison. Where `true` and `"true"` would look the same, both are shown as JSON.
fn cells((expected, actual): (Option<&Output>, Option<&Output>)) -> [String; 2] {
    let look_alike = expected != actual && expected.map(Output::to_string) == actual.map(Output::to_string);
    [expected, actual].map(|output| match output {
        None => "nothing".to_owned(),
        Some(output) if look_alike => excerpt(json!(output).to_string().as_bytes()),
        Some(output) => excerpt(output.to_string().as_bytes()),
    })
}
