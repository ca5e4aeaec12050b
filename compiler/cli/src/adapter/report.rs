//! The verdicts of a run, for people and for programs.

use std::fmt::{self, Write};

use faultweave_model::interp::Record;
use faultweave_model::interp::Trace;
use faultweave_model::ir::{Model, Span};
use faultweave_model::suite::{Action, Output, Replayed, Response, Test, show_list};
use serde_json::{Value as Json, json};

use super::trouble::excerpt;
use super::{CheckedSuite, Outcome, Trouble, Verdict};
use crate::Status;
use crate::output::style::{BAD, DOUBT, FAINT, GOOD, STRONG};

/// How many tests are told step by step. One bug often fails hundreds in the same way.
const DETAILED_TESTS: usize = 10;
/// How many of the steps before a failure are listed.
const EARLIER_STEPS: usize = 50;
/// How many outputs, transitions or lines of stderr are listed.
const LISTED: usize = 20;

/// What a run found. It displays as styled text.
pub struct Report<'a> {
    suite: &'a CheckedSuite<'a>,
    model: &'a Model,
    outcomes: Vec<Outcome>,
}

impl<'a> Report<'a> {
    /// The report on the outcomes of the suite's first tests.
    pub fn new(suite: &'a CheckedSuite<'a>, outcomes: Vec<Outcome>) -> Report<'a> {
        Report { suite, model: suite.interp.model, outcomes }
    }

    /// All is well only if every test ran and passed.
    pub fn status(&self) -> Status {
        match (self.outcomes.len() - self.passed(), self.not_run()) {
            (0, 0) => Status::Ok,
            (0, _) => Status::Limit,
            _ => Status::Finding,
        }
    }

    fn count(&self, wanted: impl Fn(&Verdict) -> bool) -> usize {
        self.outcomes.iter().filter(|outcome| wanted(&outcome.verdict)).count()
    }

    fn passed(&self) -> usize {
        self.count(|verdict| *verdict == Verdict::Pass)
    }

    fn errors(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Error { .. }))
    }

    fn not_run(&self) -> usize {
        self.suite.tests().len() - self.outcomes.len()
    }

    fn results(&self) -> impl Iterator<Item = (&Test, &Outcome)> {
        self.suite.tests().iter().zip(&self.outcomes)
    }

    /// The report as JSON. `failed` includes the errors, so that a script that asks only for it is safe.
    pub fn json(&self) -> Json {
        json!({
            "passed": self.passed(),
            "failed": self.outcomes.len() - self.passed(),
            "errors": self.errors(),
            "not_run": self.not_run(),
            "results": self.results().map(|(test, outcome)| self.result_json(test, outcome)).collect::<Json>(),
        })
    }

    fn result_json(&self, test: &Test, Outcome { verdict, stderr }: &Outcome) -> Json {
        match verdict {
            Verdict::Pass => json!({"id": test.id, "verdict": "pass"}),
            Verdict::Fail { step, actual } => {
                let replayed = self.suite.replay(test).ok();
                let sources = replayed.iter().flat_map(|it| self.sources(&it.records[*step]));
                json!({
                    "id": test.id, "verdict": "fail", "step": step,
                    "expected": response(test, *step).outputs, "actual": actual,
                    "sources": sources.map(|span| self.model.place(span)).collect::<Vec<_>>(),
                    "stderr": stderr,
                })
            }
            Verdict::Error { step, trouble } => json!({
                "id": test.id, "verdict": "error", "step": step, "message": trouble.to_string(), "stderr": stderr,
            }),
        }
    }

    /// Where a step's expectation comes from: each `send`, or if it is silent, each transition taken.
    fn sources(&self, record: &Record) -> Vec<Span> {
        match record.outputs.as_slice() {
            [] => record.taken.iter().map(|&taken| self.model.transitions[taken].span).collect(),
            outputs => outputs.iter().map(|output| output.span).collect(),
        }
    }

    fn details(&self, f: &mut impl Write, test: &Test, outcome: &Outcome) -> fmt::Result {
        match &outcome.verdict {
            Verdict::Pass => {}
            Verdict::Fail { step, actual } => {
                writeln!(f, "\n{BAD}{} failed{BAD:#} {}", test.id, position(test, *step))?;
                steps_so_far(f, test, *step)?;
                if let Ok(replayed) = self.suite.replay(test) {
                    self.comparison(f, &response(test, *step).outputs, actual, &replayed.records[*step])?;
                    self.reasons(f, test, *step, &replayed)?;
                }
            }
            Verdict::Error { step, trouble } => {
                writeln!(f, "\n{BAD}{} had an error{BAD:#} {}", test.id, position(test, *step))?;
                if *step > 0 {
                    steps_so_far(f, test, *step)?;
                }
                writeln!(f, "\n  {trouble}")?;
                if let Some(hint) = trouble.hint(*step == 0) {
                    writeln!(f, "  {STRONG}hint:{STRONG:#} {hint}")?;
                }
            }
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

    /// Expected beside actual, an output to a row.
    fn comparison(
        &self,
        f: &mut impl Write,
        expected: &[Output],
        actual: &[Output],
        record: &Record,
    ) -> fmt::Result {
        let agreed = expected.iter().zip(actual).take_while(|(a, b)| a == b).count();
        let rows = expected.len().max(actual.len());
        let first = if rows > LISTED { agreed.saturating_sub(2) } else { 0 };
        let table: Vec<[String; 2]> =
            (first..rows.min(first + LISTED)).map(|row| cells(expected.get(row), actual.get(row))).collect();
        let width = |column: usize| table.iter().map(|row| row[column].chars().count()).fold(8, usize::max);
        let (left, right) = (width(0), width(1));
        let from = if expected.is_empty() { "" } else { "expected because of" };
        let heading = format!("{:left$}   {:right$}   {from}", "expected", "actual");
        writeln!(f, "\n    {STRONG}{}{STRONG:#}", heading.trim_end())?;
        if first > 0 {
            writeln!(f, "    ({first} that agree)")?;
        }
        for (row, [wanted, got]) in (first..).zip(&table) {
            let mark =
                if expected.get(row) == actual.get(row) { " ".to_owned() } else { format!("{BAD}x{BAD:#}") };
            let source = record.outputs.get(row).map(|output| self.source(output.span)).unwrap_or_default();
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
    fn reasons(&self, f: &mut impl Write, test: &Test, step: usize, replayed: &Replayed) -> fmt::Result {
        let model = self.model;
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
            if let Ok(interp) = self.suite.interpreter(test)
                && let Some(Ok(config)) = interp
                    .last_outcome(&Trace { steps: replayed.trace.steps.slice(..=moves.sum::<usize>()) })
                    .map(|it| it.end)
            {
                let states = interp.machines(&config).map(|machine| model.state_name(config.states[machine]));
                writeln!(f, "  Before this step the spec is in {}.", some_of(states.collect()))?;
            }
        }
        let taken = &replayed.records[step].taken;
        writeln!(f, "  In this step it takes{}", if taken.is_empty() { " no transition." } else { ":" })?;
        let taken: Vec<_> = taken.iter().take(LISTED).map(|&taken| &model.transitions[taken]).collect();
        let width = taken.iter().map(|it| it.id.chars().count()).max().unwrap_or(0);
        for transition in taken {
            writeln!(f, "    {:width$}   {}", transition.id, model.place(transition.span))?;
            for requirement in transition.traces.iter().map(|&id| &model.requirements[id]) {
                writeln!(f, "      {FAINT}traces {}: {}{FAINT:#}", requirement.name, requirement.text)?;
            }
        }
        Ok(())
    }

    fn summary(&self, f: &mut impl Write) -> fmt::Result {
        let (passed, errors) = (self.passed(), self.errors());
        let style = if self.status() == Status::Ok { GOOD } else { BAD };
        write!(f, "\n{style}{passed} passed, {} failed", self.outcomes.len() - passed - errors)?;
        if errors > 0 {
            write!(f, ", {}", counted(errors, "error"))?;
        }
        write!(f, "{style:#}")?;
        if self.not_run() > 0 {
            write!(f, "; {DOUBT}interrupted with {} not run{DOUBT:#}", counted(self.not_run(), "test"))?;
        }
        writeln!(f)
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let was_tried =
            |verdict: &Verdict| !matches!(verdict, Verdict::Error { trouble: Trouble::GivenUp, .. });
        let tried = || self.results().filter(|(_, outcome)| was_tried(&outcome.verdict));
        for (test, outcome) in tried() {
            let (style, word, remark) = match &outcome.verdict {
                Verdict::Pass => (GOOD, "pass", counted(test.run.steps.len(), "step")),
                Verdict::Fail { step, .. } => (BAD, "fail", position(test, *step)),
                Verdict::Error { step, .. } => (BAD, "error", position(test, *step)),
            };
            writeln!(f, "{style}{word:5}{style:#}  {}  {FAINT}{remark}{FAINT:#}", test.id)?;
        }
        let untried = self.count(|verdict| !was_tried(verdict));
        if untried > 0 {
            writeln!(f, "{BAD}error{BAD:#}  {}: {}", counted(untried, "more test"), Trouble::GivenUp)?;
        }
        let mut unpassed = tried().filter(|(_, outcome)| outcome.verdict != Verdict::Pass);
        for (test, outcome) in unpassed.by_ref().take(DETAILED_TESTS) {
            self.details(f, test, outcome)?;
        }
        if let more @ 1.. = unpassed.count() {
            writeln!(f, "\nFor the details of {}, use --format json.", counted(more, "more test"))?;
        }
        self.summary(f)
    }
}

fn response(test: &Test, step: usize) -> &Response {
    step.checked_sub(1).map_or(&test.run.start, |index| &test.run.steps[index].response)
}

fn position(test: &Test, step: usize) -> String {
    if step == 0 { "at the start".to_owned() } else { format!("at step {step} of {}", test.run.steps.len()) }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
        match response(test, step).choices.as_slice() {
            [] => action,
            choices => format!("{action} choosing {}", show_list(choices)),
        }
    };
    let width = (first..last).map(|step| describe(step).chars().count()).max().unwrap_or(0);
    for step in first..last {
        let outputs = some_of(response(test, step).outputs.iter().map(Output::to_string).collect());
        let arrow = if outputs.is_empty() { "" } else { "->" };
        writeln!(f, "{}", format!("  {step:4}  {:width$}  {arrow} {outputs}", describe(step)).trim_end())?;
    }
    writeln!(f, "  {BAD}{last:4}  {}{BAD:#}", describe(last))
}

/// One row of the comparison. Where `true` and `"true"` would look the same, both are shown as JSON.
fn cells(expected: Option<&Output>, actual: Option<&Output>) -> [String; 2] {
    let look_alike = expected != actual && expected.map(Output::to_string) == actual.map(Output::to_string);
    [expected, actual].map(|output| match output {
        None => "nothing".to_owned(),
        Some(output) if look_alike => excerpt(json!(output).to_string().as_bytes()),
        Some(output) => excerpt(output.to_string().as_bytes()),
    })
}
