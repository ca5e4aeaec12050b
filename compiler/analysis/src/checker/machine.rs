//! Machines and the bodies of mitigations: their variables, signals, timers and states.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, IdKind, Overflow, Role, Stimulus, Value};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind, SyntaxNode, TextRange};

use super::types::Purpose;
use super::{Checker, Entity, name_range};
use crate::facts::Place;
use crate::limits::with_stack;
use crate::{Kind, Member, Symbol, Ty, Usage};

/// What a machine or a state directly holds.
#[derive(Default)]
struct Contents {
    transitions: Vec<ir::TransitionId>,
    ignores: Vec<Stimulus>,
    initial: Option<ir::StateId>,
}

pub(crate) fn role(node: &SyntaxNode) -> Option<Role> {
    match node.keyword() {
        "plant" => Some(Role::Plant),
        "sensor" => Some(Role::Sensor),
        "controller" => Some(Role::Controller),
        "actuator" => Some(Role::Actuator),
        _ => None,
    }
}

impl<'db> Checker<'db> {
    /// The ids that a table has gained since it had `before` entries.
    fn added<Id: From<usize> + Into<usize>>(&mut self, before: usize, now: usize) -> Vec<Id> {
        (before..now).map(|position| self.own_id(position.into())).collect()
    }

    /// Adds the instance of the item that is being checked.
    pub(super) fn machine(&mut self, node: &SyntaxNode) -> ir::MachineId {
        let (scope, name) = (self.own(), self.own_name());
        let is_mitigation = node.kind() == SyntaxKind::Mitigation;
        let (id, model) = (self.item_id(scope), &self.model);
        let (states, vars, timers) = (model.states.len(), model.vars.len(), model.timers.len());
        for member in node.items::<SyntaxNode>() {
            match member.kind() {
                SyntaxKind::Var => self.variable(&member, id),
                SyntaxKind::Signal => {
                    let symbol = self.member_symbol(Kind::Signal, &member);
                    self.for_elements(&member, |this, element, name| {
                        this.signal(&member, (&symbol, element), name)
                    });
                }
                SyntaxKind::Timer => self.timer(&member, id),
                _ => {}
            }
        }
        let contents = self.contents(node, &name, scope, None);
        let machine = ir::Machine {
            name,
            title: node.title(),
            role: role(node),
            mitigation: is_mitigation.then(|| self.item_id(scope)),
            initial: contents.initial.unwrap_or(0.into()),
            states: self.added(states, self.model.states.len()),
            vars: self.added(vars, self.model.vars.len()),
            timers: self.added(timers, self.model.timers.len()),
            transitions: contents.transitions,
            ignores: contents.ignores,
            span: self.named(node).1,
        };
        let position = self.model.machines.push(machine);
        self.export_item(IdKind::Machine, position);
        id
    }

    pub(super) fn member_symbol(&self, kind: Kind, node: &impl AstNode) -> Symbol {
        self.item.symbol(self.db).member(kind, node.name().as_ref().map_or("", |name| name.text()))
    }

    fn variable(&mut self, node: &SyntaxNode, machine: ir::MachineId) {
        let ty = self.ty(node.child(), Purpose::Stored);
        let (overflow, keyword) = match (node.has("clamp"), node.has("wrap")) {
            (true, _) => (Overflow::Clamp, "clamp"),
            (_, true) => (Overflow::Wrap, "wrap"),
            _ => (Overflow::Error, ""),
        };
        if let Some(token) = node.tokens().find(|it| it.text() == keyword)
            && ty.scalar().join(&Ty::INT).is_none()
        {
            self.finding(
                Code::BadType,
                token.text_range(),
                format!("`{keyword}` acts on integers, and this is {}", ty.described()),
            );
        }
        let value = node.after("=");
        let initial = self
            .frame(|this| this.constant(value.clone(), Some(&ty)))
            .map_or(Value::Scalar(0), |(_, value)| value);
        self.grow(ty.cells());
        let symbol = self.member_symbol(Kind::Var, node);
        self.lint_unused(&symbol, node);
        self.export(IdKind::Var, (&symbol, 0), self.model.vars.len());
        let (name, span) = self.named(node);
        let initial_span = value.map_or(span, |it| self.span(&it));
        self.model.vars.push(ir::Var {
            name,
            machine,
            ty: ty.lower(),
            overflow,
            initial,
            initial_span,
            span,
        });
    }

    fn timer(&mut self, node: &SyntaxNode, machine: ir::MachineId) {
        self.grow(1);
        let symbol = self.member_symbol(Kind::Timer, node);
        self.lint_unused(&symbol, node);
        self.export(IdKind::Timer, (&symbol, 0), self.model.timers.len());
        let (name, span) = self.named(node);
        self.model.timers.push(ir::Timer { name, machine, span });
    }

    /// Checks the transitions and states directly inside `node`, which is the machine or the state `within`.
    fn contents(
        &mut self,
        node: &SyntaxNode,
        machine: &str,
        scope: Entity<'db>,
        within: Option<&Member>,
    ) -> Contents {
        let mut contents = Contents::default();
        let (mut written, mut states) = (Vec::new(), Vec::new());
        let mut number = 0;
        for member in node.items::<SyntaxNode>() {
            if let Some(transition) = ast::Transition::cast(member.clone()) {
                number += 1;
                let id = match (transition.name(), within) {
                    (Some(label), _) => format!("{machine}.{}", label.text()),
                    (None, Some(state)) => format!("{machine}.{}#{number}", state.symbol.name),
                    (None, None) => format!("{machine}#{number}"),
                };
                if let Some(id) = self.transition(&transition, id, scope, within) {
                    contents.transitions.push(self.own_id(id));
                    written.push((transition, id));
                }
            } else if let Some(state) = ast::State::cast(member.clone()) {
                let id = with_stack(|| self.state(&state, machine, scope, within));
                contents.initial = contents.initial.or(id.filter(|_| state.has("initial")));
                states.push(state);
            } else if member.kind() == SyntaxKind::Ignore {
                let ignored = member.references().filter_map(|path| self.stimulus(&path, Usage::Ignore));
                contents.ignores.extend(ignored.map(|(stimulus, _)| stimulus));
            }
        }
        if within.is_none() || !states.is_empty() {
            self.one_initial(node, &states);
        }
        self.lint_block(node, &written);
        contents
    }

    fn state(
        &mut self,
        node: &ast::State,
        machine: &str,
        scope: Entity<'db>,
        parent: Option<&Member>,
    ) -> Option<ir::StateId> {
        self.grow(1);
        let member = self.state_member(node)?;
        let (name, span) = self.named(node);
        let state = ir::State {
            name,
            title: node.title(),
            machine: self.item_id(scope),
            parent: parent.map(|it| self.id(scope, &it.symbol)),
            initial: None,
            is_final: node.has("final"),
            entry: self.action(node, "entry"),
            exit: self.action(node, "exit"),
            transitions: Vec::new(),
            ignores: Vec::new(),
            span,
        };
        let id = self.model.states.push(state);
        let Contents { transitions, ignores, initial } =
            self.contents(node.syntax(), machine, scope, Some(member));
        let state = &mut self.model.states[id];
        (state.transitions, state.ignores, state.initial) = (transitions, ignores, initial);
        self.lint_missing_braces(node);
        self.export(IdKind::State, (&member.symbol, 0), id);
        Some(self.own_id(id))
    }

    fn action(&mut self, state: &ast::State, keyword: &str) -> Vec<ir::Stmt> {
        let mut first: Option<(TextRange, Vec<ir::Stmt>)> = None;
        for action in state.items::<ast::Action>().filter(|it| it.keyword() == keyword) {
            let block = self.frame(|this| this.block(action.child()));
            let place = action.tokens().next().map_or(action.range(), |it| it.text_range());
            if let Some((earlier, _)) = &first {
                self.finding(
                    Code::DuplicateName,
                    place,
                    format!("this state already has an `{keyword}` block"),
                )
                .diagnostic
                .label((*earlier).into(), "the first is here");
            }
            first.get_or_insert((place, block));
        }
        first.map(|(_, block)| block).unwrap_or_default()
    }

    /// Checks that exactly one of the states directly inside `owner` is initial.
    fn one_initial(&mut self, owner: &SyntaxNode, states: &[ast::State]) {
        let (name, mut initial) = (self.named(owner).0, states.iter().filter(|it| it.has("initial")));
        match (initial.next(), states.first()) {
            _ if self.damaged() => {}
            (Some(first), _) => {
                // A state that is there twice has been reported as such.
                for second in
                    initial.filter(|it| self.named(*it).0 != self.named(first).0).collect::<Vec<_>>()
                {
                    self.finding(
                        Code::InitialState,
                        name_range(second),
                        format!("`{name}` already has an initial state"),
                    )
                    .diagnostic
                    .label(name_range(first).into(), "this one is initial too");
                }
            }
            (None, Some(first)) => {
                let (title, place) = (
                    format!("Make `{}` initial", self.named(first).0),
                    TextRange::empty(first.range().start()),
                );
                self.finding(Code::InitialState, name_range(owner), format!("`{name}` has no initial state"))
                    .diagnostic
                    .help("write `initial state` for the one that it starts in")
                    .fix(title, Place::Here(place), "initial ");
            }
            (None, None) => {
                self.finding(Code::InitialState, name_range(owner), format!("`{name}` has no state"))
                    .diagnostic
                    .help("it needs at least one, such as `initial final state Ready`");
            }
        }
    }
}
