//! Warnings about what is dead or suspect within one item. None of them needs a search.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, ExprKind, Figure, Gate, Pick, StmtKind, Trigger};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::literal::spell_duration;
use faultweave_syntax::{SyntaxKind, SyntaxNode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, name_range, quote};
use crate::facts::Place;
use crate::{Kind, Symbol, Ty, Usage};

/// The white space before a node that starts its line.
pub(super) fn indentation(node: &SyntaxNode) -> Option<String> {
    let space =
        node.prev_sibling_or_token()?.into_token().filter(|it| it.kind() == SyntaxKind::Whitespace)?;
    space.text().rsplit_once('\n').map(|(_, indent)| indent.to_owned())
}

/// The tokens of a node, to compare with another's.
pub(super) fn words(node: &impl AstNode) -> String {
    let tokens = node
        .syntax()
        .descendants_with_tokens()
        .filter_map(|it| it.into_token())
        .filter(|it| !it.kind().is_trivia());
    tokens.fold(String::new(), |all, token| all + token.text() + " ")
}

/// A path to an event, to compare with another.
fn spelling(path: &SyntaxNode) -> String {
    ast::NameRef::cast(path.clone()).map_or_else(|| words(path).replace(' ', ""), |name| name.text().into())
}

/// What a trigger waits for, if it is an `on`.
fn event_of(trigger: &ast::Trigger) -> Option<String> {
    trigger.references().next().filter(|_| trigger.keyword() == "on").as_ref().map(spelling)
}

/// Whether a transition does anything. Nothing is lost with one that does not.
fn acts(transition: &SyntaxNode) -> bool {
    transition.clause("->").is_some() || transition.items::<SyntaxNode>().next().is_some()
}

/// Transitions without a guard, one of which takes `event` whichever state inside `block` the machine is in.
fn takers_inside(block: &SyntaxNode, event: &str) -> Option<Vec<ast::Transition>> {
    let takes = |it: &ast::Transition| {
        let name = it.child().and_then(|trigger| event_of(&trigger));
        name.is_some_and(|it| it == event) && it.clause("if").is_none()
    };
    let of_state = |state: ast::State| {
        state.items().find(takes).map(|it| vec![it]).or_else(|| takers_inside(state.syntax(), event))
    };
    let takers = block.items().map(of_state).collect::<Option<Vec<_>>>()?.concat();
    (!takers.is_empty()).then_some(takers)
}

impl Checker<'_> {
    /// Asks the system to warn if nothing uses what `node` declares. See `system::unused`.
    pub(super) fn lint_unused(&mut self, symbol: &Symbol, node: &impl AstNode) {
        if self.recording {
            self.facts.meant_for_use.push((symbol.clone(), name_range(node)));
        }
    }

    /// Looks at the transitions that stand together in a machine, a state or a fault's `in`.
    pub(super) fn lint_block(
        &mut self,
        block: &SyntaxNode,
        transitions: &[(ast::Transition, ir::TransitionId)],
    ) {
        // For a trigger and a guard, the transition that always gets there first.
        let mut takers = FxHashMap::<(String, Option<String>), &ast::Transition>::default();
        let mut in_order: Vec<_> = transitions.iter().collect();
        in_order.sort_by_key(|(_, id)| !self.model.transitions[*id].priority);
        let leaves = |(_, id): &&(_, ir::TransitionId)| match &self.model.transitions[*id] {
            ir::Transition { trigger: Trigger::After(time), guard: None, target: Some(_), .. } => {
                Some(time.ticks)
            }
            _ => None,
        };
        let first_out =
            in_order.iter().filter_map(|it| Some((leaves(it)?, &it.0))).min_by_key(|(ticks, _)| *ticks);
        // Each event is looked for once, since that takes as long as there are states.
        let mut looked_for = FxHashSet::default();
        for (node, id) in in_order {
            let Some(head) = node.child::<ast::Trigger>() else { continue };
            let transition = &self.model.transitions[*id];
            let trigger = match &transition.trigger {
                Trigger::On(_) => format!("on {}", event_of(&head).unwrap_or_default()),
                Trigger::After(time) => format!("after {}", time.ticks),
                Trigger::Every(time) => format!("every {}", time.ticks),
                _ => words(&head),
            };
            let too_late = first_out.filter(
                |(ticks, _)| matches!(transition.trigger, Trigger::After(time) if time.ticks > *ticks),
            );
            let guard = node
                .clause("if")
                .map(|it| head.params().map(|it| words(&it)).collect::<String>() + &words(&it));
            let earlier =
                takers.get(&(trigger.clone(), None)).map(|it| (*it, "has the same trigger and no guard"));
            let earlier = earlier.or_else(|| {
                takers
                    .get(&(trigger.clone(), guard.clone()))
                    .map(|it| (*it, "has the same trigger and guard"))
            });
            self.lint_endless(&head, *id);
            if let Some((earlier, why)) =
                earlier.or(too_late.map(|(_, it)| (it, "always leaves the state sooner")))
            {
                self.shadowed(&head, std::slice::from_ref(earlier), why);
            } else if let Some(event) =
                event_of(&head).filter(|_| !node.has("priority") && acts(node.syntax()))
                && looked_for.insert(event.clone())
                && let Some(inner) = takers_inside(block, &event)
            {
                self.shadowed(
                    &head,
                    &inner,
                    "with the same trigger and no guard stands in each state, and goes first",
                );
            }
            // One that has a label may be blocked by a fault, and then the next takes its place.
            let taker = takers.entry((trigger, guard)).or_insert(node);
            if taker.name().is_some() {
                *taker = node;
            }
        }
        for name in block.items::<ast::Ignore>().flat_map(|it| it.references()) {
            if let Some(taker) = takers.get(&(format!("on {}", spelling(&name)), None)) {
                self.report(
                    Code::Unused,
                    &name,
                    format!("`{}` is not ignored here, since a transition always takes it", spelling(&name)),
                )
                .label(taker.range().into(), "this one");
            }
        }
        self.lint_priority(block, &takers);
    }

    /// Finds the transitions of a machine's states that one of its `priority` transitions always beats.
    fn lint_priority(
        &mut self,
        machine: &SyntaxNode,
        takers: &FxHashMap<(String, Option<String>), &ast::Transition>,
    ) {
        if !takers.values().any(|it| it.has("priority")) {
            return;
        }
        for head in machine
            .items::<ast::State>()
            .flat_map(|it| it.syntax().descendants())
            .filter_map(ast::Trigger::cast)
        {
            let taker = event_of(&head).and_then(|name| takers.get(&(format!("on {name}"), None)));
            if let Some(taker) =
                taker.filter(|it| it.has("priority") && head.syntax().parent().is_some_and(|it| acts(&it)))
            {
                self.shadowed(
                    &head,
                    std::slice::from_ref(taker),
                    "has `priority`, the same trigger and no guard",
                );
            }
        }
    }

    fn shadowed(&mut self, head: &ast::Trigger, takers: &[ast::Transition], why: &str) {
        let labelled = takers.iter().filter(|it| it.name().is_some());
        let unless: Vec<_> =
            labelled.map(|it| (self.member_symbol(Kind::Label, it), Usage::Affect)).collect();
        let by = &takers[0];
        let finding = self.finding(
            Code::ShadowedTransition,
            head.range(),
            format!("this transition is never taken, because another {why}"),
        );
        finding.unless = unless;
        finding.diagnostic.label(
            by.child::<ast::Trigger>().map_or(by.range(), |it| it.range()).into(),
            "this one is taken instead",
        );
    }

    /// A `when` that changes nothing is enabled again at once.
    fn lint_endless(&mut self, head: &ast::Trigger, id: ir::TransitionId) {
        let transition = &self.model.transitions[id];
        let mut acts = transition.target.is_some() || !matches!(transition.trigger, Trigger::When(_));
        ir::Stmt::walk(&transition.body, &mut |stmt| acts |= matches!(stmt.kind, StmtKind::Assign { .. }));
        let sends =
            || head.syntax().parent().into_iter().flat_map(|it| it.descendants()).filter_map(ast::Send::cast);
        let is_message = |path: SyntaxNode| self.peek(&path, &|kind| kind == Kind::Message).is_some();
        if !acts && !sends().flat_map(|it| it.references()).any(is_message) {
            self.report(
                Code::AlwaysFails,
                head,
                "this `when` changes nothing that it tests, so once it is taken it is taken for ever",
            )
            .help("give it a target, or change a variable in its block");
        }
    }

    /// A state without braces does not own the transitions that are indented under it.
    pub(super) fn lint_missing_braces(&mut self, state: &ast::State) {
        let Some(next) = state.syntax().next_sibling().and_then(ast::Transition::cast) else { return };
        let width = |node| indentation(node).map(|it| it.replace('\t', "    ").len());
        let indented =
            width(state.syntax()).zip(width(next.syntax())).is_some_and(|(state, next)| next > state);
        let same_line = width(next.syntax()).is_none()
            && next.syntax().prev_sibling_or_token().and_then(|it| it.prev_sibling_or_token())
                == Some(state.syntax().clone().into());
        if state.child::<ast::Body>().is_none() && (indented || same_line) {
            let name = self.named(state).0;
            self.report(
                Code::StateWithoutBraces,
                &next,
                format!("this transition is not inside `{name}`, so it applies in the other states too"),
            )
            .label(name_range(state).into(), "this state has no braces")
            .help("put the state's transitions between `{` and `}`");
        }
    }

    /// Arguments are bound by position, whatever they are called.
    pub(super) fn lint_swapped(
        &mut self,
        head: &ast::Trigger,
        bound: &[ast::Param],
        params: &[(Symbol, Ty)],
    ) {
        let names: Vec<_> = bound.iter().map(|it| self.named(it).0).collect();
        let declared = || params.iter().map(|(it, _)| &*it.name);
        if names.len() == params.len()
            && !declared().eq(&names)
            && declared().all(|it| names.iter().any(|name| name == it))
        {
            let order = declared().collect::<Vec<_>>().join(", ");
            self.report(
                Code::SwappedArguments,
                head,
                format!("arguments are bound by position, and these are declared as `({order})`"),
            );
        }
    }

    pub(super) fn lint_repeated_inputs(&mut self, inputs: &[Expr]) {
        let mut seen = FxHashSet::default();
        for input in inputs
            .iter()
            .filter(|it| self.recording && !matches!(it, Expr::Call(_)) && !seen.insert(words(*it)))
            .collect::<Vec<_>>()
        {
            self.report(
                Code::RepeatedInput,
                input,
                format!("`{}` is already an input of this gate", quote(input)),
            );
        }
    }

    /// Compares the figure of an event that is bound to `active(f)` with that of `f`.
    pub(super) fn lint_event_figure(&mut self, event: &ast::TreeNode, figure: Option<Figure>, gate: &Gate) {
        if let (Some(figure), Gate::Condition(ir::Expr { kind: ExprKind::Active(Pick::One(fault)), .. })) =
            (figure, gate)
            && let Some(stated) = event.clause("probability").or_else(|| event.clause("rate"))
        {
            self.lint_figure(&stated, figure, *fault);
        }
    }

    /// Compares a figure with that of a fault.
    pub(super) fn lint_figure(&mut self, place: &impl AstNode, figure: Figure, fault: ir::FaultId) {
        let Some(&(symbol, own)) = self.fault_figures.get(&fault) else { return };
        // A failure's row has no place for a proof test, so one that only one side states is no disagreement.
        let both_tested = matches!((figure, own), (Figure::Tested(..), Figure::Tested(..)));
        let show = |figure| match figure {
            Figure::Probability(it) => format!("probability {it:.3e}"),
            Figure::Tested(it, ms) if both_tested => {
                format!("rate {it:.3e}/h tested {}", spell_duration(ms as i64))
            }
            Figure::Rate(it) | Figure::Tested(it, _) => format!("rate {it:.3e}/h"),
        };
        if show(figure) != show(own) {
            self.report(
                Code::FiguresDisagree,
                place,
                format!("this gives {}, but `{symbol}` has {}", show(figure), show(own)),
            )
            .label(Place::Declaration(symbol.clone()), "the fault is declared here")
            .help("leave this one out to take the fault's figure");
        }
    }
}
