//! Missing requirements: events that can arrive in a state that says nothing of them.

use faultweave::verify::Pair;
use faultweave_diagnostics::{Edit, Fix};
use faultweave_model::ir::{Stimulus, Trigger};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{Parse, SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashSet;

use super::Pass;
use crate::diagnostics::Level;
use crate::{FileRange, tokens};

pub(super) fn show(pass: &mut Pass<'_>, pairs: &[Pair]) {
    let mut shown = FxHashSet::default();
    for pair in pairs {
        let (span, Some(event)) = (pair.place.span, spelling(pass, pair)) else { continue };
        // The instances of an array or a component share their text.
        if !shown.insert((span, event.clone())) {
            continue;
        }
        let (place, (_, parse)) = (pass.place(span), &pass.findings.sources[span.file.index()]);
        let fix = |title, member: String| {
            let edits = append(parse, &tokens::declaring(&parse.syntax(), place.range)?, &member)?;
            let edit = |(range, text)| Edit { place: FileRange { range, ..place }, text };
            Some(Fix { title, edits: edits.into_iter().map(edit).collect() })
        };
        let fixes = [
            fix(format!("Add `ignore {event}`"), format!("ignore {event}")),
            fix(format!("Add a transition on `{event}`"), format!("on {event} {{ }}")),
        ];
        pass.remark(span, Level::Hint, "unspecified", pair.message.clone())
            .fixes
            .extend(fixes.into_iter().flatten());
    }
}

/// How the machine names the event where it handles it. Parts and their parameters make that differ from its id.
fn spelling(pass: &Pass<'_>, pair: &Pair) -> Option<String> {
    let model = pass.model;
    let is_the_event = |trigger: &Trigger| match *trigger {
        Trigger::On(Stimulus::Event(id)) => model.events[id].name == pair.event,
        Trigger::On(Stimulus::Timer(id)) => model.timers[id].name == pair.event,
        _ => false,
    };
    let mut own = model
        .transitions
        .iter()
        .filter(|it| it.fault.is_none() && model.machines[it.machine].name == pair.machine);
    let transition = own.find(|it| is_the_event(&it.trigger))?;
    let (_, parse) = &pass.findings.sources[transition.span.file.index()];
    let first = tokens::ending_at(&parse.syntax(), (transition.span.start + 1).into())?;
    let trigger: ast::Trigger = first.parent_ancestors().find_map(ast::Transition::cast)?.child()?;
    trigger.references().next().map(|it| it.to_string())
}

/// The edits that make `member` the last of a state, on a line of its own unless it is the only one.
fn append(parse: &Parse, state: &SyntaxNode, member: &str) -> Option<Vec<(TextRange, String)>> {
    let (text, root) = (parse.text(), parse.syntax());
    let Some(body) = state.child::<ast::Body>().map(|it| it.range()) else {
        return Some(vec![(TextRange::empty(state.text_range().end()), format!(" {{ {member} }}"))]);
    };
    let inside = TextRange::new(body.start() + TextSize::of('{'), body.end() - TextSize::of('}'));
    if text[inside].trim().is_empty() {
        return Some(vec![(inside, format!(" {member} "))]);
    }
    let line = text[..state.text_range().start().into()].rsplit(['\n', '\r']).next()?;
    let indent = &line[..line.len() - line.trim_start().len()];
    let outer = format!("{}{indent}", if text.contains("\r\n") { "\r\n" } else { "\n" });
    let inner = format!("{outer}{}", if indent.ends_with('\t') { "\t" } else { "  " });
    let blank = |token: Option<SyntaxToken>, otherwise| {
        let token = token.filter(|it| it.kind() == SyntaxKind::Whitespace);
        token.map_or(TextRange::empty(otherwise), |it| it.text_range())
    };
    let mut edits = vec![(
        blank(tokens::ending_at(&root, inside.end()), inside.end()),
        format!("{inner}{member}{outer}"),
    )];
    if !text[inside].contains(['\n', '\r']) {
        edits.insert(
            0,
            (
                blank(tokens::touching(&root, inside.start(), &[SyntaxKind::Whitespace]), inside.start()),
                inner,
            ),
        );
    }
    Some(edits)
}
