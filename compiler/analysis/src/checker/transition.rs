//! Transitions: a machine's own, and a fault's extra ones.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, IdKind, Stimulus, Trigger};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxNode, TextRange};

use super::names::{Found, STATE, wanted};
use super::{Checker, Entity, interface};
use crate::facts::{Move, Place};
use crate::{Item, Kind, Member, Symbol, Ty, Usage, members};

impl<'db> Checker<'db> {
    /// Adds a transition of `machine`, which is the innermost scope. Gives its position in the item's own table.
    pub(super) fn transition(
        &mut self,
        node: &ast::Transition,
        id: String,
        machine: Entity<'db>,
        source: Option<&Member>,
    ) -> Option<ir::TransitionId> {
        self.grow(2);
        let is_extra = self.item.kind(self.db) == Kind::Fault;
        let priority = node.has("priority");
        if priority && (source.is_some() || is_extra) {
            let message = "`priority` marks only a machine's own transition outside its states";
            self.finding(Code::Misplaced, node.tokens().next()?.text_range(), message)
                .diagnostic
                .help("elsewhere, transitions are tried in the order written");
        }
        let head = node.child::<ast::Trigger>()?;
        let (trigger, guard, body) = self.frame(|this| {
            let trigger = this.trigger(&head, node, machine, source.is_some());
            let guard = node.clause("if").map(|it| this.expect(it.child(), &Ty::Bool));
            for condition in
                node.after("if").into_iter().chain(head.child().filter(|_| head.keyword() == "when"))
            {
                this.lint_contradiction(&condition, source);
            }
            let is_dead = guard.as_ref().is_some_and(|it| it.known == Some(0));
            (trigger, guard.map(|it| it.expr), this.dead_if(is_dead, |this| this.block(node.child())))
        });
        let target_name = node.clause("->").and_then(|it| it.child::<ast::NameRef>());
        let target = target_name.as_ref().and_then(|name| self.target(name, node, machine));
        if let Some(target) = target.filter(|_| self.recording) {
            let (machine, from) = (machine.item.symbol(self.db).clone(), source.map(|it| it.position));
            self.facts.moves.push(Move { machine, from, to: target.position });
        }
        let transition = ir::Transition {
            id,
            machine: self.item_id(machine),
            source: source.map(|state| self.id(machine, &state.symbol)),
            fault: is_extra.then(|| self.item_id(self.own())),
            priority,
            target: target.map(|state| self.id(machine, &state.symbol)),
            guard,
            body,
            span: self.span(node),
            trigger_span: self.span(&head),
            target_span: target_name.map(|name| self.span(&name)),
            traces: self.traces(node),
            trigger: trigger?,
        };
        let position = self.model.transitions.push(transition);
        if node.name().is_some() && !is_extra {
            self.export(IdKind::Transition, (&self.member_symbol(Kind::Label, node), 0), position);
        }
        Some(position)
    }

    fn target(
        &mut self,
        name: &ast::NameRef,
        transition: &ast::Transition,
        machine: Entity<'db>,
    ) -> Option<&'db Member> {
        let target = self.resolve_member(machine.item, name, STATE, Usage::Read);
        if target.is_none() && machine.item == self.item {
            // The new state goes below the member of the machine that this transition is in.
            let member = transition.syntax().ancestors().find(|it| it.ancestors().count() == 3)?;
            let indent = super::lints::indentation(&member).unwrap_or_else(|| "  ".into());
            let (place, name) = (Place::Here(TextRange::empty(member.range().end())), name.syntax());
            self.last().fix(
                format!("Create the state `{name}`"),
                place,
                format!("\n{indent}state {name} {{ }}"),
            );
        }
        target
    }

    fn trigger(
        &mut self,
        head: &ast::Trigger,
        whole: &ast::Transition,
        machine: Entity<'db>,
        in_state: bool,
    ) -> Option<Trigger> {
        Some(match head.keyword() {
            "on" => Trigger::On(self.on(head, whole)?),
            "after" if !in_state => {
                let is_extra = machine.item != self.item;
                let help = if is_extra {
                    "name the state: `in Machine.State { .. }`"
                } else {
                    "put it between the braces of a state, or use `every`"
                };
                self.report(
                    Code::Misplaced,
                    head,
                    "`after` counts the time in a state, but this transition is in none",
                )
                .help(help);
                return None;
            }
            "after" => Trigger::After(self.duration(head.child())),
            "every" => Trigger::Every(self.duration(head.child())),
            _ => {
                let condition = self.condition(head.child());
                match head.clause("for") {
                    Some(time) => Trigger::Debounce(condition, self.duration(time.child())),
                    None => Trigger::When(condition),
                }
            }
        })
    }

    /// What an `on` or `ignore` names, with its declaration if it is an event.
    pub(super) fn stimulus(
        &mut self,
        path: &SyntaxNode,
        usage: Usage,
    ) -> Option<(Stimulus, Option<Item<'db>>)> {
        const KINDS: &[Kind] = &[Kind::Input, Kind::Message, Kind::Timer];
        if let Some(name) = ast::NameRef::cast(path.clone())
            && let Some(Found::Member(machine, timer)) = self.find(name.text(), |kind| KINDS.contains(&kind))
        {
            self.record(&name, &timer.symbol, usage);
            return Some((Stimulus::Timer(self.id(machine, &timer.symbol)), None));
        }
        let event = self.one(path, wanted("input, message or timer", KINDS), usage)?;
        Some((Stimulus::Event(self.item_id(event)), Some(event.item)))
    }

    fn on(&mut self, head: &ast::Trigger, whole: &ast::Transition) -> Option<Stimulus> {
        let resolved = head.references().next().and_then(|path| self.stimulus(&path, Usage::Receive));
        let bound = head.params().collect::<Vec<_>>();
        let names_them = head.child::<ast::ParamList>().is_some();
        let params: &[(Symbol, Ty)] = match resolved {
            Some((_, Some(event))) if !names_them || self.arity(head, event, bound.len()) => {
                &interface(self.db, event).params
            }
            Some((Stimulus::Timer(_), _)) if !bound.is_empty() => {
                self.report(Code::ArgumentCount, head, "a timer has no arguments");
                &[]
            }
            _ => &[],
        };
        let visible = TextRange::new(head.range().end(), whole.range().end());
        for (position, param) in bound.iter().enumerate() {
            let name = param.name().filter(|_| self.grow(0))?;
            if let Some(first) =
                self.locals.iter().find(|it| *it.symbol.name == *name.text() && name.text() != "_")
            {
                self.duplicate(&name, &first.symbol.clone());
            }
            self.declare_local(
                param,
                params.get(position).map(|(_, ty)| ty.clone()).unwrap_or_default(),
                visible,
            );
        }
        self.slots = self.slots.max(params.len());
        self.lint_swapped(head, &bound, params);
        resolved.map(|(stimulus, _)| stimulus)
    }

    /// The member that a state's node declares.
    pub(super) fn state_member(&self, node: &ast::State) -> Option<&'db Member> {
        members(self.db, self.item).get(node.name()?.text(), &[Kind::State])
    }
}
