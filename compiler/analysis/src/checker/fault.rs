//! Faults and their effects.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, EffectKind, IdKind, Tamper};
use faultweave_syntax::SyntaxNode;
use faultweave_syntax::ast::{self, AstNode, Expr};

use super::names::{ANY_EVENT, STATE, Wanted, wanted};
use super::paths::MACHINE;
use super::selection::{Access, Selection};
use super::values::member_type;
use super::{Checker, Entity, interface};
use crate::facts::{Definition, Read};
use crate::graph::Cost;
use crate::{Kind, Member, Symbol, Ty, Usage};

const SIGNAL: Wanted = wanted("signal", &[Kind::Signal]);
const MESSAGE: Wanted = wanted("message", &[Kind::Message]);

impl<'db> Checker<'db> {
    /// Adds the instance of the item that is being checked.
    pub(super) fn fault(&mut self, node: &SyntaxNode) {
        let name = self.own_name();
        let possible = node.clause("while").map(|it| self.frame(|this| this.condition(it.child())));
        let (mut effects, mut extras) = (Vec::new(), 0);
        for effect in node.items::<SyntaxNode>() {
            let kinds = match effect.keyword() {
                "in" => self.extra_transitions(&effect, &name, &mut extras),
                _ => self.frame(|this| this.effect(&effect)),
            };
            let span = self.span(&effect);
            self.grow(kinds.as_ref().map_or(0, Vec::len));
            effects.extend(kinds.into_iter().flatten().map(|kind| ir::Effect { kind, span }));
        }
        if effects.is_empty() {
            let message = format!(
                "`{}` has no effect and nothing reads it, so injecting it changes nothing",
                self.named(node).0
            );
            self.report_unless(
                self.item.symbol(self.db),
                &[Usage::Read],
                Code::FaultWithoutEffect,
                node,
                message,
            )
            .help("give it an effect such as `block`, `drop` or `override`, or test it with `active(..)`");
        }
        let transient = node.has("transient");
        let figure = self.figure(node);
        let span = self.named(node).1;
        self.export_item(IdKind::Fault, self.model.faults.len());
        self.model.faults.push(ir::Fault {
            name,
            title: node.title(),
            transient,
            external: false,
            possible,
            effects,
            figure,
            span,
        });
    }

    /// `Machine.member`, whose indices are constants. Gives the member, and the instances that have it.
    pub(super) fn machine_member(
        &mut self,
        path: &SyntaxNode,
        (wanted, usage): (Wanted, Usage),
        access: Access,
    ) -> Option<(&'db Member, Vec<Entity<'db>>)> {
        let path = self.member_path(path, [MACHINE, wanted], usage)?;
        Some((path.member, self.select_member(&path, access)?.options))
    }

    fn effect(&mut self, effect: &SyntaxNode) -> Option<Vec<EffectKind>> {
        let path = effect.first_child().filter(|_| ast::Error::cast(effect.clone()).is_none())?;
        match effect.keyword() {
            "send" => {
                let (message, arguments) = self.send(&ast::Send::cast(effect.clone())?, MESSAGE)?;
                Some(vec![EffectKind::Send(message, arguments)])
            }
            "override" | "hold" => self.overrides(effect, &path),
            "block" => {
                let (label, machines) = self.machine_member(
                    &path,
                    (wanted("label", &[Kind::Label]), Usage::Affect),
                    Access::Each,
                )?;
                Some(machines.into_iter().map(|it| EffectKind::Block(self.id(it, &label.symbol))).collect())
            }
            "freeze" => {
                let machines = self.instances(&path, (MACHINE, Usage::Affect), Access::Each)?;
                Some(machines.into_iter().map(|it| EffectKind::Freeze(self.item_id(it))).collect())
            }
            "triggers" => {
                Some(effect.children().flat_map(|it| self.triggered(&it).unwrap_or_default()).collect())
            }
            keyword => {
                let kinds = if keyword == "delay" { MESSAGE } else { ANY_EVENT };
                let (events, mut effects) =
                    (self.instances(&path, (kinds, Usage::Affect), Access::Each)?, Vec::new());
                self.for_each_of(effect, &events, |this, event| {
                    let tamper = this.frame(|this| this.tamper(effect, event));
                    effects.push(EffectKind::Tamper(this.item_id(event), tamper));
                });
                Some(effects)
            }
        }
    }

    fn tamper(&mut self, effect: &SyntaxNode, event: Entity<'db>) -> Tamper {
        if effect.keyword() == "delay" {
            return Tamper::Delay(self.duration(effect.children().nth(1).and_then(Expr::cast)));
        }
        self.bind_params(&interface(self.db, event.item).params, effect);
        match effect.keyword() {
            "drop" => Tamper::Drop(effect.clause("if").map(|it| self.condition(it.child()))),
            "corrupt" => Tamper::Corrupt(self.arguments(effect, Some(event.item))),
            _ => Tamper::Duplicate,
        }
    }

    fn triggered(&mut self, path: &SyntaxNode) -> Option<Vec<EffectKind>> {
        let (faults, symbol) = self.faults(path, Usage::Affect, Access::Each)?;
        if symbol.kind == Kind::Fault {
            let of = self.path(self.own(), self.item.symbol(self.db));
            let reads =
                faults.options.iter().map(|&it| (Read::One(self.path(it, symbol)), path.range())).collect();
            let cost = Cost { depth: 1, ..Cost::default() };
            self.facts.definitions.push(Definition { of, reads, cost, stacks: false, range: path.range() });
        }
        Some(faults.options.into_iter().map(|it| EffectKind::Triggers(self.id(it, symbol))).collect())
    }

    fn overrides(&mut self, effect: &SyntaxNode, path: &SyntaxNode) -> Option<Vec<EffectKind>> {
        let (db, mut effects) = (self.db, Vec::new());
        let named = if self.names_member(path) {
            self.machine_member(path, (SIGNAL, Usage::Affect), Access::Each)
                .map(|(member, all)| (&member.symbol, all))
        } else {
            self.instances(path, (SIGNAL, Usage::Affect), Access::Each)
                .map(|all| (all[0].item.symbol(db), all))
        };
        let Some((symbol, signals)) = named else {
            self.nominal = Some(Ty::Error);
            self.skim(effect.after("="));
            self.nominal = None;
            return None;
        };
        self.for_each_of(effect, &signals, |this, signal| {
            let ty = match symbol.owner {
                Some(_) => member_type(db, signal, symbol),
                None => interface(db, signal.item).types.get(signal.instance).unwrap_or(&Ty::Error),
            };
            effects.push(this.override_one(effect, (signal, symbol), ty));
        });
        Some(effects)
    }

    fn override_one(
        &mut self,
        effect: &SyntaxNode,
        (signal, symbol): (Entity<'db>, &Symbol),
        ty: &Ty,
    ) -> EffectKind {
        let id = self.id(signal, symbol);
        if effect.keyword() == "hold" {
            return EffectKind::Hold(id);
        }
        self.nominal = Some(ty.clone());
        let value = self.frame(|this| this.receive(effect.after("="), ty)).expr;
        self.nominal = None;
        let of = self.path(signal, symbol);
        self.define(of, &value, effect.range());
        EffectKind::Override(id, value)
    }

    /// `in Machine[.State] { .. }`. `count` is the number of the fault's extra transitions so far.
    fn extra_transitions(
        &mut self,
        effect: &SyntaxNode,
        fault: &str,
        count: &mut usize,
    ) -> Option<Vec<EffectKind>> {
        let path = effect.child::<Expr>()?.syntax().clone();
        let (head, state) = if self.names_member(&path) {
            let named = self.member_path(&path, [MACHINE, STATE], Usage::Read)?;
            self.select_elements(
                Some(Selection::of(named.head.first)),
                named.member,
                &named.step,
                Access::One,
            )?;
            (named.head, Some(named.member))
        } else {
            (self.head(&path, MACHINE, Usage::Read)?, None)
        };
        // Where an index is not known, the transitions are still checked, in the machine as it is written.
        let written = Entity { item: head.item(), ..head.first };
        let machines = self.select(&head, Access::Each).map_or_else(|| vec![written], |it| it.options);
        let nodes: Vec<ast::Transition> = effect.items().collect();
        let (first, mut effects) = (*count + 1, Vec::new());
        *count += nodes.len();
        self.for_each_of(effect, &machines, |this, machine| {
            this.scopes.push(machine);
            let added = nodes.iter().zip(first..).filter_map(|(node, number)| {
                Some((node.clone(), this.transition(node, format!("{fault}#{number}"), machine, state)?))
            });
            let added: Vec<_> = added.collect();
            effects.extend(added.iter().map(|&(_, position)| EffectKind::Extra(this.own_id(position))));
            this.lint_block(effect, &added);
            this.scopes.pop();
        });
        Some(effects)
    }
}
