//! Faults that are ignored, never recovered from, or confused with each other.

use std::collections::BTreeSet;

use faultweave_model::ir::*;
use faultweave_model::suite::GoalKind;

use super::editor::{Editor, all, arguments, either, reaction};
use super::{Bugs, MAX_PARTNERS, Site, spread};

/// With how many others a fault is paired.
const MAX_PAIRS: usize = 3;

/// What a fault acts on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Signal(SignalId),
    Event(EventId),
}

impl Bugs<'_> {
    pub(super) fn of_faults(&mut self) {
        let model = self.model;
        let subjects: IndexVec<FaultId, _> = model.faults.iter().map(subjects).collect();
        let votes = self.votes();
        for (id, fault) in model.faults.iter_enumerated().filter(|(_, it)| !it.effects.is_empty()) {
            for at in spread(0..fault.effects.len(), MAX_PARTNERS) {
                let number = if fault.effects.len() > 1 { format!(":{}", at + 1) } else { String::new() };
                self.add_goal(
                    GoalKind::Effect.id(&fault.name).with(number),
                    Site::Fault(id),
                    move |editor| {
                        editor.rewrite().faults[id].effects.remove(at);
                    },
                );
            }
            if fault.transient {
                self.add(format_args!("no-recovery:{}", fault.name), Site::Fault(id), move |editor| {
                    let Some((host, _)) =
                        editor.model().behaviour().next().filter(|_| editor.markers.is_some())
                    else {
                        return editor.rewrite().faults[id].transient = false;
                    };
                    // Its probe only has to see the fault cleared.
                    let was_active = editor.flag(host);
                    let begins = Trigger::When(Expr::active(id).and(was_active.read().negated()));
                    editor.note(reaction(host, None, begins, vec![was_active.set(true)]));
                    let ends = Trigger::When(was_active.read().and(Expr::active(id).negated()));
                    editor.act(reaction(host, None, ends, Vec::new()));
                });
            }
            let mut near = subjects[id].clone();
            near.extend(votes.iter().filter(|vote| !vote.is_disjoint(&subjects[id])).flatten());
            let mut partners = Vec::from_iter(
                model.faults.indices().filter(|&it| it != id && !subjects[it].is_disjoint(&near)),
            );
            partners.sort_by_key(|&it| (subjects[it].is_disjoint(&subjects[id]), it < id));
            let can_hide = |&other: &FaultId| {
                fault.effects.iter().any(|it| can_suspend(&it.kind))
                    || overrides(model, id, other).next().is_some()
            };
            partners.into_iter().filter(can_hide).take(MAX_PAIRS).for_each(|other| self.confused(id, other));
        }
    }

    /// `fault` has no effect while `other` is active, if they came in one order; or none once `other` has been cleared.
    fn confused(&mut self, fault: FaultId, other: FaultId) {
        let model = self.model;
        let names = format!("{}:{}", model.faults[fault].name, model.faults[other].name);
        let Some((host, _)) = model.behaviour().next() else { return };
        for (order, comes_first) in [("first", true), ("last", false)] {
            self.add(format_args!("hidden:{names}:{order}"), Site::Fault(fault), move |editor| {
                let was_alone = editor.flag(host);
                let is_alone =
                    all([was_alone.read().negated(), Expr::active(fault), Expr::active(other).negated()]);
                let is_over = was_alone.read().and(Expr::active(fault).negated());
                for (condition, value) in [(is_alone, true), (is_over, false)] {
                    editor.note(reaction(host, None, Trigger::When(condition), vec![was_alone.set(value)]));
                }
                let is_in_order = if comes_first { was_alone.read() } else { was_alone.read().negated() };
                let is_hidden = Expr::active(other).and(is_in_order);
                suspend(editor, fault, &is_hidden);
                for (signal, value) in Vec::from_iter(overrides(editor.model(), fault, other)) {
                    let Model { faults, signals, .. } = editor.rewrite();
                    let kind = EffectKind::Override(
                        signal,
                        either(is_hidden.clone(), value, nominal(&signals[signal])),
                    );
                    faults[fault].effects.push(Effect { kind, span: Span::NONE });
                }
            });
        }
        if !model.faults[other].transient
            || !model.faults[fault].effects.iter().any(|it| can_suspend(&it.kind))
        {
            return;
        }
        self.add(format_args!("cleared-together:{names}"), Site::Fault(fault), move |editor| {
            let have_met = editor.flag(host);
            let meet = all([have_met.read().negated(), Expr::active(fault), Expr::active(other)]);
            let part = have_met.read().and(Expr::active(fault).negated());
            for (condition, value) in [(meet, true), (part, false)] {
                editor.note(reaction(host, None, Trigger::When(condition), vec![have_met.set(value)]));
            }
            suspend(editor, fault, &have_met.read().and(Expr::active(other).negated()));
        });
    }

    /// The sets of signals that one condition or definition reads together.
    fn votes(&self) -> BTreeSet<BTreeSet<Subject>> {
        let model = self.model;
        let conditions = model.behaviour_transitions().flat_map(|(_, it)| it.conditions());
        let mut roots = Vec::from_iter(conditions.chain(model.signals.iter().map(|it| &it.value)));
        model.blocks().for_each(|(_, block)| Stmt::walk(block, &mut |stmt| roots.extend(stmt.operands())));
        let signals = |root: &Expr| {
            let mut read = BTreeSet::new();
            root.walk(&mut |expr| {
                if let ExprKind::Signal(pick) = &expr.kind {
                    read.extend(pick.options().iter().copied().map(Subject::Signal));
                }
            });
            read
        };
        roots.into_iter().map(signals).filter(|read| read.len() > 1).collect()
    }
}

fn subjects(fault: &Fault) -> BTreeSet<Subject> {
    let subject = |effect: &Effect| match effect.kind {
        EffectKind::Override(signal, _) | EffectKind::Hold(signal) => Some(Subject::Signal(signal)),
        EffectKind::Tamper(event, _) => Some(Subject::Event(event)),
        _ => None,
    };
    fault.effects.iter().filter_map(subject).collect()
}

/// The signals that `other` overrides and `fault` then holds, each with its value. To hide a `hold` is to let that win.
fn overrides(model: &Model, fault: FaultId, other: FaultId) -> impl Iterator<Item = (SignalId, Expr)> {
    let holds = move |signal| {
        other < fault
            && model.faults[fault]
                .effects
                .iter()
                .any(|it| matches!(it.kind, EffectKind::Hold(held) if held == signal))
    };
    model.faults[other].effects.iter().filter_map(move |effect| match &effect.kind {
        EffectKind::Override(signal, value) if holds(*signal) => Some((*signal, value.clone())),
        _ => None,
    })
}

fn nominal(signal: &Signal) -> Expr {
    Expr { kind: ExprKind::Nominal, ty: signal.ty.clone(), span: Span::NONE }
}

fn can_suspend(effect: &EffectKind) -> bool {
    matches!(effect, EffectKind::Override(..) | EffectKind::Tamper(_, Tamper::Drop(_) | Tamper::Corrupt(_)))
}

/// Takes the effects of `fault` away while `condition` holds, as far as they [can be](can_suspend).
fn suspend(editor: &mut Editor<'_>, fault: FaultId, condition: &Expr) {
    let Model { faults, signals, events, .. } = editor.rewrite();
    for effect in &mut faults[fault].effects {
        match &mut effect.kind {
            EffectKind::Override(signal, value) => {
                *value = either(condition.clone(), nominal(&signals[*signal]), value.clone());
            }
            EffectKind::Tamper(_, Tamper::Drop(filter)) => {
                *filter = Some(all([condition.clone().negated()].into_iter().chain(filter.take())));
            }
            EffectKind::Tamper(event, Tamper::Corrupt(wrong)) => {
                for (wrong, right) in wrong.iter_mut().zip(arguments(&events[*event])) {
                    *wrong = either(condition.clone(), right, wrong.clone());
                }
            }
            _ => {}
        }
    }
}
