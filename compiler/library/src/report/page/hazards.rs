//! The causes that the model gives each hazard, and the cut sets and figures of each tree.

use faultweave_diagnostics::wording::counted;
use faultweave_diagram::Subject;
use faultweave_fta::{Analysis, CutSets, Meaning, Probability};
use faultweave_model::ir::{Claim, FaultId};
use faultweave_safety::causes::Hazard;
use faultweave_safety::trees::{in_words, occasion, significant};
use maud::{Markup, html};

use super::{badge, message, table};
use crate::Trace;
use crate::fta::Tree;
use crate::report::evidence::Evidence;
use crate::report::findings::Weight;

/// How many causes of a hazard are listed, and how many of them with their runs.
const MAX_CAUSES: usize = 1000;
const MAX_RUNS: usize = 12;

/// How many events of a tree have their importance listed.
const MAX_EVENTS: usize = 20;

impl Evidence {
    fn show_claim(&self, claim: &Claim) -> Markup {
        html! { h3 { code { (claim.name) } @if let Some(title) = &claim.title { " " (title) } " " (self.place(Some(claim.span))) } }
    }

    fn show_faults(&self, faults: &[FaultId]) -> Markup {
        html! { @if faults.is_empty() { "no fault at all" } @else { code { (self.model.fault_names(faults).join(" + ")) } } }
    }

    pub(super) fn show_causes(&self) -> Option<Markup> {
        (!self.causes.report.hazards.is_empty()).then(|| html! {
            p.faint { "A cause is a least set of faults with which some run of the model reaches the hazard." }
            @for (at, hazard) in self.causes.report.hazards.iter().enumerate() { (self.show_hazard(at, hazard)) }
        })
    }

    fn show_hazard(&self, at: usize, hazard: &Hazard) -> Markup {
        let (found, odds) = (&hazard.causes.found, self.causes.odds.as_ref().map(|odds| &odds.hazards[at]));
        html! {
            (self.show_claim(&hazard.claim))
            p {
                @match self.causes.report.caveat(hazard) {
                    Some(why) if found.is_empty() => { (badge("not complete", Some(Weight::Unknown))) " No cause was found; " (why) "." }
                    Some(why) => { (badge("not complete", Some(Weight::Unknown))) " It has at least " (counted(found.len(), "cause")) "; " (why) "." }
                    None if found.is_empty() => { (badge("unreachable", None)) " No set of faults brings it about." }
                    None => { "It has exactly " (counted(found.len(), "cause")) "." }
                }
                @match odds.map(|odds| &odds.bound) {
                    Some(Ok(bound)) => { " Its probability within a mission is at most " strong { (significant(bound.worst)) } "." }
                    Some(Err(why)) => { " It has no bound on its probability: " (message(why)) "." }
                    None => {}
                }
            }
            ul.causes {
                @for (number, cause) in found.iter().enumerate().take(MAX_CAUSES) {
                    @let heading = html! {
                        (self.show_faults(&cause.faults))
                        @match cause.faults.len() {
                            0 => { " " (badge("needs no fault", Some(Weight::Wrong))) }
                            1 => { " " (badge("single point", Some(Weight::Exposed))) }
                            _ => {}
                        }
                        @if let Some(chance) = odds.and_then(|odds| odds.causes[number]) { span.faint { " probability " (significant(chance.worst)) } }
                    };
                    li {
                        @if number < MAX_RUNS {
                            details { summary { (heading) } (self.show_run(&format!("cause-{at}-{number}"), &Trace::new(&self.model, &cause.trace))) }
                        } @else { (heading) }
                    }
                }
            }
            @if found.len() > MAX_CAUSES { p { "The " (found.len() - MAX_CAUSES) " largest are left out; " code { "faultweave causes" } " lists all." } }
            @for cause in hazard.missed.iter().flat_map(|missed| &missed.found).take(MAX_CAUSES) {
                p { (badge("missed", Some(Weight::Wrong))) " With " (self.show_faults(&cause.faults)) ", the hazard that this tree explains comes unforeseen." }
            }
        }
    }

    pub(super) fn show_trees(&self) -> Option<Markup> {
        (!self.trees.trees.is_empty()).then(|| {
            html! {
                p.faint { "These figures are of each tree as it is drawn, whatever the machines allow." }
                @for ((id, tree), solved @ Tree { analysis, .. }) in self.model.trees.iter_enumerated().zip(&self.trees.trees) {
                    (self.show_claim(&tree.claim))
                    (self.show_diagram(Subject::Tree(id)))
                    (self.show_probability(analysis))
                    @if let Some(sets) = &analysis.cut_sets { (show_cut_sets(solved, sets)) }
                    @if !analysis.importance.is_empty() { (show_importance(analysis)) }
                }
            }
        })
    }

    fn show_probability(&self, analysis: &Analysis) -> Markup {
        html! {
            p {
                "Probability" (occasion(analysis, self.trees.mission_hours)) ": " strong { (in_words(&analysis.probability)) }
                @if let Probability::Between { reason, .. } = &analysis.probability { ", as " (message(reason)) } "."
                @if let Some(at_end) = analysis.at_end.filter(|_| analysis.meaning != Meaning::End) {
                    " At the end of the first mission it is " (significant(at_end)) "."
                }
            }
        }
    }
}

fn show_cut_sets(tree: &Tree, sets: &CutSets) -> Markup {
    html! {
        p {
            "Minimal cut sets: " strong { (sets.count) }
            @for (order, count) in &sets.by_order { "; " (count) " of order " (order) } "."
            @if sets.count > tree.listed().len().into() { " The first " (tree.listed().len()) " are listed." }
            @if !sets.are_sufficient { " They leave out order and time: the top needs one, but one may not be enough." }
        }
        @if tree.listed().len() > 0 {
            (table(&["Cut set", "Probability"], html! {
                @for (events, probability) in tree.listed() {
                    tr {
                        td { @if events.is_empty() { "no failure" } @else { code { (events.join(" + ")) } } }
                        td { (probability.map_or("no figure".into(), significant)) }
                    }
                }
            }))
        }
    }
}

fn show_importance(analysis: &Analysis) -> Markup {
    html! {
        (table(&["Event", "Probability", "Birnbaum", "Fussell-Vesely", "Achievement worth", "Reduction worth"], html! {
            @for it in analysis.importance.iter().take(MAX_EVENTS) {
                tr {
                    td { code { (it.event) } }
                    @for value in [it.probability, it.birnbaum, it.fussell_vesely, it.achievement, it.reduction] { td { (significant(value)) } }
                }
            }
        }))
        p.faint {
            @if analysis.importance.len() > MAX_EVENTS { "These are the first " (MAX_EVENTS) " of " (analysis.importance.len()) " events. " }
            "Fussell-Vesely is the share by which the probability of the top falls without the event."
        }
    }
}
