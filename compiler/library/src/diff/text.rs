//! What a change does, most important first.

use faultweave_diagnostics::wording::counted;
use faultweave_diff::{
    Check, Claim, Declaration, Diff, Divergence, Edit, Figure, Hazard, Measure, NewCause, Outcome, Port,
    Requirement, Standing, Tests, Verdict,
};
use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::suite::{Action, Output, Run, show_list};
use faultweave_safety::trees::significant;
use faultweave_safety::verify;

use super::headline::headline;
use crate::text::document::{Block, Document, Piece, bad, code, doubt, good, plain};
use crate::text::scenes;

/// How many items of one list are shown, how many of them with a run, and how many steps of the differing run.
const MAX_ITEMS: usize = 30;
const MAX_RUNS: usize = 5;
const MAX_STEPS: usize = 60;

/// How many moves of a run are named on one line.
const MAX_MOVES: usize = 12;

/// The whole comparison, for people.
pub fn document(new: &Model, diff: &Diff) -> Document {
    let (new, with_old_claims) = (Interpreter::new(new), Interpreter::new(&diff.with_old_claims));
    let sections = [
        ("Causes", causes(&new, diff)),
        ("Claims", diff.claims.iter().map(|it| claim(&with_old_claims, it)).collect()),
        ("Checks", diff.checks.iter().map(|it| check(&new, it)).collect()),
        ("Behaviour", behaviour(diff)),
        ("Figures", diff.figures.iter().map(figure).collect()),
        ("Requirements affected", diff.requirements.iter().map(requirement).collect()),
        ("Tests affected", diff.tests.iter().flat_map(tests).collect()),
        ("Declarations", diff.declarations.iter().map(declaration).collect()),
    ];
    let mut blocks = vec![Block::Paragraph(headline(diff))];
    for (heading, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        let more = items.len().saturating_sub(MAX_ITEMS);
        blocks.push(Block::Heading(heading.into()));
        for (at, item) in items.into_iter().take(MAX_ITEMS).enumerate() {
            blocks.extend(
                item.into_iter().filter(|block| at < MAX_RUNS || !matches!(block, Block::Listing(..))),
            );
        }
        blocks.extend(
            (more > 0).then(|| Block::Item(vec![plain(format!("and {more} more; the JSON has all"))])),
        );
    }
    Document(blocks)
}

/// An item of a section, with what stands below it.
type Entry = Vec<Block>;

fn item<const N: usize>(pieces: [Piece; N]) -> Entry {
    vec![Block::Item(pieces.into())]
}

fn story(interp: &Interpreter<'_>, trace: &Trace, loop_start: Option<usize>) -> Block {
    let run = Run::record_endless(interp, trace, loop_start);
    let mut moves: Vec<Action> = Vec::new();
    for step in run.steps {
        match (moves.last_mut(), step.action) {
            (Some(Action::Wait { wait_ms }), Action::Wait { wait_ms: more }) => *wait_ms += more,
            (_, action) => moves.push(action),
        }
    }
    let rest = if moves.len() > MAX_MOVES || loop_start.is_some() { ", and so on" } else { "" };
    let moves = String::from_iter(moves.iter().take(MAX_MOVES).map(|action| format!(", {action}")));
    let story = scenes(&interp.story(trace, loop_start), 0, loop_start);
    Block::Listing(format!("start{moves}{rest}"), story)
}

fn causes(new: &Interpreter<'_>, diff: &Diff) -> Vec<Entry> {
    let set = |faults: &[String]| {
        if faults.is_empty() { plain("no fault at all") } else { code(faults.join(" + ")) }
    };
    // Each entry has a rank: the fewer faults a new cause needs, the sooner it comes.
    let mut entries = Vec::new();
    for Hazard { name, exists, added, removed, caveat, is_cut_short, .. } in diff.causes() {
        for NewCause { faults, is_gain, trace } in added {
            let (word, note) = match (is_gain, faults.len()) {
                (true, _) => (plain("added"), ", where fewer faults were enough"),
                _ if is_cut_short[0] => (doubt("perhaps added"), ""),
                (false, 1) => (bad("added"), ", a single point of failure"),
                (false, _) => (bad("added"), ""),
            };
            let entry = item([word, plain(" to "), code(name), plain(": "), set(faults), plain(note)]);
            entries.push(((u8::from(*is_gain) * 2, faults.len()), entry, (!is_gain).then_some(trace)));
        }
        if !exists[1] {
            entries.push((
                (1, 0),
                item([doubt("gone"), plain(": the new spec has no hazard or tree "), code(name)]),
                None,
            ));
        }
        for faults in removed.iter().filter(|_| exists[1]) {
            let is_subsumed = added.iter().any(|cause| cause.faults.iter().all(|it| faults.contains(it)));
            let (word, note) = if is_subsumed {
                (plain("removed"), ", as fewer faults are enough")
            } else {
                (good("removed"), "")
            };
            entries.push((
                (3, 0),
                item([word, plain(" from "), code(name), plain(": "), set(faults), plain(note)]),
                None,
            ));
        }
        if let Some(why) = caveat {
            entries.push((
                (1, 0),
                item([doubt("not complete"), plain(" for "), code(name), plain(format!(": {why}"))]),
                None,
            ));
        }
    }
    entries.sort_by_key(|(rank, ..)| *rank);
    let with_run = |(at, (_, mut entry, trace)): (usize, (_, Entry, Option<&Trace>))| {
        entry.extend(trace.filter(|_| at < MAX_RUNS).map(|trace| story(new, trace, None)));
        entry
    };
    entries.into_iter().enumerate().map(with_run).collect()
}

fn claim(interp: &Interpreter<'_>, claim: &Claim) -> Entry {
    let word = match (claim.is_removed, claim.is_lost()) {
        (true, _) => bad("removed"),
        (false, true) => bad("weakened"),
        (false, false) => doubt("perhaps weakened"),
    };
    let (mut line, mut run) = (vec![code(&claim.id), plain(": "), word], None);
    line.extend(claim.tolerates.map(|[old, new]| plain(format!(", from tolerates {old} to {new}"))));
    line.push(plain(match &claim.old_text {
        Outcome::Holds => "; its old text still holds".into(),
        Outcome::Violated(it) => {
            run = it.trace.as_ref().map(|trace| story(interp, trace, it.loop_start));
            format!("; the new model violates its old text: {}", it.summary)
        }
        Outcome::NewCause(faults) => {
            format!("; on the new model its old text has a new cause: {}", faults.join(" + "))
        }
        Outcome::Uncheckable(why) => format!("; its old text cannot be checked on the new model: {why}"),
        Outcome::Unknown(why) => format!("; it is not known whether its old text still holds: {why}"),
    }));
    [Block::Item(line)].into_iter().chain(run).collect()
}

fn check(new: &Interpreter<'_>, check: &Check) -> Entry {
    let [before, after] = check.standings().map(|standing| match standing {
        Standing::Holds => good("holds"),
        Standing::Violated => bad("violated"),
        Standing::Unknown => doubt("unknown"),
        Standing::Absent => doubt("not stated"),
    });
    let (mut line, mut run) = (vec![code(&check.id), plain(": "), before, plain(" -> "), after], None);
    match check.sides[1].as_ref().map(|it| &it.verdict) {
        Some(verify::Verdict::Violated(it)) => {
            line.push(plain(format!("; {}", it.summary)));
            run = it.trace.as_ref().map(|trace| story(new, trace, it.loop_start));
        }
        Some(verify::Verdict::Unknown(why)) => line.push(plain(format!("; {why}"))),
        _ => {}
    }
    [Block::Item(line)].into_iter().chain(run).collect()
}

fn behaviour(diff: &Diff) -> Vec<Entry> {
    let behaviour = &diff.behaviour;
    let mut entries = match &behaviour.verdict {
        _ if diff.differs_in_names => vec![item([plain("Every run is the same under the new names.")])],
        Verdict::Same if diff.has_outputs && diff.is_different() => {
            vec![item([plain("Every run is the same.")])]
        }
        Verdict::Same | Verdict::SameUpTo(_) | Verdict::Differs(None) => Vec::new(),
        Verdict::Differs(Some(run)) => vec![divergence(run)],
        Verdict::Unknown(why) => vec![item([doubt("unknown"), plain(format!(": {why}"))])],
    };
    if behaviour.same_without_faults && !diff.differs_in_names && !matches!(behaviour.verdict, Verdict::Same)
    {
        entries.insert(0, item([plain("Every run without faults is the same.")]));
    }
    entries.extend(behaviour.interface.iter().map(|Port { kind, name, shapes }| {
        let shaped = |shape: &str| {
            code(format!("{name}{}{shape}", if shape.starts_with('(') { "" } else { " " }).trim())
        };
        let lead = plain(format!("Change of interface: {kind} "));
        match shapes {
            [Some(old), Some(new)] => item([lead, shaped(old), plain(" is now "), shaped(new)]),
            [None, _] => item([lead, code(name), plain(" is new")]),
            [_, None] => item([lead, code(name), plain(" is gone")]),
        }
    }));
    entries
}

fn divergence(Divergence { side, run, failure, other, .. }: &Divergence) -> Entry {
    let outputs = |outputs: &[Output]| match outputs {
        [] => vec![plain("-")],
        _ => vec![code(Vec::from_iter(outputs.iter().map(Output::to_string)).join(", "))],
    };
    let steps = run.steps.iter().map(|step| (step.action.to_string(), &step.response));
    let mut rows = vec![["", "step", "old", "new"].map(|it| vec![plain(it)]).to_vec()];
    let skipped = (run.steps.len() + 1).saturating_sub(MAX_STEPS);
    for (number, (action, response)) in
        [("start".into(), &run.start)].into_iter().chain(steps).enumerate().skip(skipped)
    {
        let chosen = if response.choices.is_empty() {
            String::new()
        } else {
            format!(", choose {}", show_list(&response.choices))
        };
        let mut sides = [outputs(&response.outputs), outputs(&response.outputs)];
        if number == run.steps.len() {
            sides[side.other().index()] =
                other.as_ref().map_or_else(|why| vec![bad(why)], |given| outputs(given));
        }
        rows.push([vec![plain(number)], vec![code(action + &chosen)]].into_iter().chain(sides).collect());
    }
    let mut line = vec![plain(if skipped > 0 { "The end of a run" } else { "A run" })];
    line.extend(failure.iter().flat_map(|name| [plain(" through the mitigation of "), code(name)]));
    line.push(plain(" that differs in its last step:"));
    vec![Block::Item(line), Block::Table(rows)]
}

fn figure(figure: &Figure) -> Entry {
    let what = match figure.measure {
        Measure::Probability => "The probability of ",
        Measure::Bound => "The upper bound on the probability of ",
        Measure::LowerBound => "The lower bound on the probability of ",
        Measure::Cause => "The probability of the cause of ",
        Measure::Exposure => "The hours between the proof tests of ",
        Measure::Hazard => "The upper bound from the causes of ",
        Measure::Severity => "The severity of ",
        Measure::Criticality => "The criticality of ",
    };
    let [old, new] = figure.values.map(|value| match (value, figure.measure) {
        (None, _) => "none".into(),
        (Some(rank), Measure::Severity) => {
            ["negligible", "marginal", "critical", "catastrophic"][rank as usize - 1].into()
        }
        (Some(value), _) if value.is_nan() => "unknown".into(),
        (Some(value), _) => significant(value),
    });
    let new = if figure.has_risen() || figure.is_new() { bad(&new) } else { plain(new) };
    item([plain(what), code(&figure.name), plain(format!(": {old} -> ")), new])
}

fn requirement(Requirement { name, through }: &Requirement) -> Entry {
    item([code(name), plain(format!(", through {}", through.join(", ")))])
}

fn tests(Tests { total, untried, broken, .. }: &Tests) -> Vec<Entry> {
    if *total == 0 {
        return vec![item([plain("There was no test to try.")])];
    }
    let (at_least, rest) = if *untried > 0 {
        ("at least ", format!("; a limit left {untried} untried"))
    } else {
        Default::default()
    };
    let summary = format!(
        "The new spec disagrees with {at_least}{} of the old one's {}{rest}.",
        broken.len(),
        counted(*total, "test")
    );
    let each = broken.iter().map(|(id, why)| item([code(id), plain(format!(" {why}"))]));
    [item([plain(summary)])].into_iter().chain(each).collect()
}

fn declaration(Declaration { kind, name, edit, old_name, old, new, place }: &Declaration) -> Entry {
    let edit = match edit {
        Edit::Added => "added",
        Edit::Removed => "removed",
        Edit::Changed => "changed",
        Edit::Renamed => "renamed",
        Edit::Reordered => "reordered",
    };
    let mut line =
        vec![plain(format!("{edit} ")), code(format!("{kind} {}", old_name.as_ref().unwrap_or(name)).trim())];
    line.extend(old_name.iter().flat_map(|_| [plain(" to "), code(name)]));
    line.push(plain(format!(" ({place})")));
    line.extend(
        old.iter().zip(new).flat_map(|(old, new)| [plain(": "), code(old), plain(" -> "), code(new)]),
    );
    vec![Block::Item(line)]
}
