//! A suite as a listing.

use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;
use faultweave_model::ir::show_millis;
use faultweave_model::suite::{Action, GoalKind, Reason, Response, Status, Suite, Test, show_list};
use indexmap::IndexMap;

use super::{Tests, reliability};
use crate::mutate::Score;
use crate::text::style::{BAD, DOUBT, FAINT, GOOD, STRONG};
use crate::text::{column, show};

/// The kinds of goal that are too many to name, and get a score.
const SCORED: [GoalKind; 2] = [GoalKind::Mutant, GoalKind::Bug];

/// How many undecided mutants are named.
const MAX_UNDECIDED: usize = 20;

/// The tests with their steps, then the coverage.
impl Display for Tests {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(f, |f| {
            self.tests.iter().try_for_each(|test| write_test(f, test))?;
            write_coverage(f, self)
        })
    }
}

/// The goals that no test covers, and how many are covered.
pub fn coverage(suite: &Suite) -> impl Display {
    fmt::from_fn(|f| show(f, |f| write_coverage(f, suite)))
}

fn write_test(f: &mut Formatter<'_>, test: &Test) -> fmt::Result {
    let failure = test.failure.as_ref().map_or(String::new(), |failure| format!(", with failure {failure}"));
    writeln!(f, "{STRONG}{}{STRONG:#} ({}{failure})", test.id, counted(test.run.steps.len(), "step"))?;
    let actions: Vec<_> = ["start".into()]
        .into_iter()
        .chain(test.run.steps.iter().map(|step| step.action.to_string()))
        .collect();
    let responses = [&test.run.start].into_iter().chain(test.run.steps.iter().map(|step| &step.response));
    let width = column(&actions, 40);
    for (number, (action, Response { choices, outputs })) in actions.iter().zip(responses).enumerate() {
        let mut line = format!("{number:>5}  {action:width$}");
        if !choices.is_empty() {
            line += &format!("  choosing {}", show_list(choices));
        }
        if !outputs.is_empty() {
            line += &format!("  -> {}", Vec::from_iter(outputs.iter().map(ToString::to_string)).join(", "));
        }
        writeln!(f, "{}", line.trim_end())?;
    }
    let covers = textwrap::Options::new(100)
        .initial_indent("  covers ")
        .subsequent_indent("         ")
        .break_words(false);
    let covers = covers
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .word_separator(textwrap::WordSeparator::AsciiSpace);
    let named = test.covers.iter().filter(|id| !id.kind().is_mutation());
    let mut goals = Vec::from_iter(named.map(ToString::to_string));
    for kind in [GoalKind::Effect, GoalKind::Mutant, GoalKind::Bug] {
        let count = test.covers.iter().filter(|id| id.kind() == kind).count();
        goals.extend((count > 0).then(|| counted(count, kind.word())));
    }
    writeln!(f, "{FAINT}{}{FAINT:#}\n", textwrap::fill(&goals.join(", "), covers))
}

fn write_coverage(f: &mut Formatter<'_>, Suite { tests, goals, deviations, .. }: &Suite) -> fmt::Result {
    let (mutants, goals): (Vec<_>, Vec<_>) = goals.iter().partition(|goal| SCORED.contains(&goal.id.kind()));
    let undecided = Vec::from_iter(
        mutants.iter().copied().filter(|goal| goal.status == Status::Unknown).take(MAX_UNDECIDED),
    );
    let others = [
        (Status::Infeasible, "infeasible", STRONG),
        (Status::Excluded, "excluded", DOUBT),
        (Status::Unknown, "unknown", BAD),
    ];
    for (status, word, style) in others {
        let mut by_reason = IndexMap::<_, Vec<&str>>::new();
        for goal in goals.iter().chain(&undecided).filter(|goal| goal.status == status) {
            let accepted = goal.accepted.as_ref().map(|reason| format!("accepted: {reason}").into());
            by_reason.entry(accepted.or(goal.reason.clone())).or_default().push(&goal.id);
        }
        for (reason, ids) in by_reason {
            ids.iter().try_for_each(|id| writeln!(f, "{style}{word}{style:#} {id}"))?;
            match reason {
                Some(Reason::Obstacle(it)) => writeln!(f, "  {}: {}\n", it.describe().0, it.describe().1)?,
                other => writeln!(f, "  {}\n", other.as_ref().map_or("", Reason::as_str))?,
            }
        }
    }

    let steps = tests.iter().flat_map(|test| &test.run.steps);
    let waited =
        steps.clone().map(|step| if let Action::Wait { wait_ms } = step.action { wait_ms } else { 0 }).sum();
    let waiting = if waited > 0 { format!(", {} of waiting", show_millis(waited)) } else { String::new() };
    writeln!(f, "{}, {}{waiting}", counted(tests.len(), "test"), counted(steps.count(), "step"))?;
    let mut kinds = IndexMap::<GoalKind, Vec<Status>>::new();
    goals.iter().for_each(|goal| kinds.entry(goal.id.kind()).or_default().push(goal.status));
    let width = column(kinds.keys().map(|kind| kind.word()).chain(mutants.first().map(|_| "mutant")), 20);
    for (kind, statuses) in kinds {
        let with = |status| statuses.iter().filter(|&&other| other == status).count();
        let style = if with(Status::Unknown) + with(Status::Excluded) == 0 { GOOD } else { DOUBT };
        write!(
            f,
            "  {:width$}  {style}{} of {} covered{style:#}",
            kind.word(),
            with(Status::Covered),
            statuses.len()
        )?;
        others
            .iter()
            .filter(|(status, ..)| with(*status) > 0)
            .try_for_each(|(status, word, _)| write!(f, ", {} {word}", with(*status)))?;
        writeln!(f)?;
    }
    for kind in SCORED {
        let own = Vec::from_iter(mutants.iter().copied().filter(|goal| goal.id.kind() == kind));
        if !own.is_empty() {
            writeln!(f, "  {:width$}  {:#}", kind.word(), Score::of_goals(&own))?;
        }
    }
    if mutants.is_empty() && goals.is_empty() {
        writeln!(f, "  the spec has nothing of this kind to cover")?;
    }
    for deviation in deviations {
        writeln!(
            f,
            "{DOUBT}No test makes {deviation}{DOUBT:#}, which is a known deviation: {}",
            deviation.reason
        )?;
    }
    reliability::claim(tests).iter().try_for_each(|claim| writeln!(f, "{claim}"))
}
