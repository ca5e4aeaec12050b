//! Faults and their effects.

use std::ops::Range;

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, EffectKind, Tamper};
use faultweave_syntax::SyntaxNode;
use faultweave_syntax::ast::{self, AstNode, Expr};

use super::names::{ANY_EVENT, STATE, Wanted, wanted};
use super::paths::{FAULT, Head, MACHINE, Which};
use super::{Lowerer, Scope, domain, instance_name, interface, quote};
use crate::facts::Definition;
use crate::graph::Cost;
use crate::{Item, Kind, Member, Symbol, Ty, Usage};

const SIGNAL: Wanted = wanted("signal", &[Kind::Signal]);
const MESSAGE: Wanted = wanted("message", &[Kind::Message]);

/// Some instances of a machine or fault.
pub(super) type Instances<'db> = (Item<'db>, Range<usize>);

impl<'db> Lowerer<'db, '_> {
    /// Adds one instance of the item, which is the only scope.
    pub(super) fn fault(&mut self, node: &SyntaxNode, instance: usize) {
        let name = instance_name(self.db, self.item, instance);
        let possible = node.clause("while").map(|it| self.frame(|this| this.condition(it.child())));
        let (mut effects, mut extras) = (Vec::new(), 0);
        for effect in node.items::<SyntaxNode>() {
            let kinds = match effect.keyword() {
                "in" => self.extra_transitions(&effect, &name, &mut extras),
                _ => self.frame(|this| this.effect(&effect, instance)),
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

    /// The instances that a head names by a constant index; without one, all of them.
    pub(super) fn instances(&mut self, head: &Head, wanted: Wanted, usage: Usage) -> Option<Instances<'db>> {
        let item = self.resolve_item(Some(head.name.clone()), wanted, usage)?;
        let domain = domain(self.db, item);
        if head.index.is_none() {
            return Some((item, 0..domain.count()));
        }
        let ty = self.index_type(item, head)?;
        let index = self.constant(head.index.clone(), Some(&ty.widened()))?.1.scalar();
        let Some(instance) =
            usize::try_from(index.saturating_sub(domain.first())).ok().filter(|&it| it < domain.count())
        else {
            self.report(
                Code::BadIndex,
                &head.whole,
                format!("there is no `{}[{index}]`: its index is within {ty}", item.name(self.db)),
            );
            return None;
        };
        Some((item, instance..instance + 1))
    }

    /// The one instance that a head names.
    pub(super) fn one_instance(&mut self, head: &Head, (item, instances): Instances<'db>) -> Option<usize> {
        if head.index.is_some() {
            return Some(instances.start);
        }
        self.which(item, head).map(|which| if let Which::This(instance) = which { instance } else { 0 })
    }

    /// `Machine.member`, with an optional constant index.
    pub(super) fn machine_member(
        &mut self,
        path: &Expr,
        wanted: Wanted,
        usage: Usage,
    ) -> Option<(Head, Instances<'db>, &'db Member)> {
        if let Some(name) = path.as_name() {
            let message =
                format!("expected `Machine.{}`, found only `{}`", wanted.noun.to_uppercase(), name.text());
            self.unknown(&name, message, wanted.kinds, None);
            return None;
        } else if !matches!(path, Expr::Member(_)) {
            self.report(Code::WrongKind, path, format!("`{}` is no {}", quote(path), wanted.noun));
            return None;
        }
        let head = self.head(path.child(), MACHINE)?;
        let instances = self.instances(&head, MACHINE, Usage::Read)?;
        let name = self.member_name(path)?;
        let member = self.resolve_member(instances.0, &name, wanted, usage)?;
        Some((head, instances, member))
    }

    fn effect(&mut self, effect: &SyntaxNode, instance: usize) -> Option<Vec<EffectKind>> {
        match effect.keyword() {
            _ if ast::Error::cast(effect.clone()).is_some() => None,
            "send" => {
                let (message, arguments) = self.send(&ast::Send::cast(effect.clone())?, MESSAGE)?;
                Some(vec![EffectKind::Send(message, arguments)])
            }
            "override" | "hold" => self.overrides(effect),
            "block" => {
                let (_, (_, instances), label) =
                    self.machine_member(&effect.child()?, wanted("label", &[Kind::Label]), Usage::Affect)?;
                Some(instances.map(|it| EffectKind::Block(self.id(&label.symbol, it))).collect())
            }
            "freeze" => {
                let head = self.head(effect.child(), MACHINE)?;
                let (item, instances) = self.instances(&head, MACHINE, Usage::Affect)?;
                Some(
                    instances
                        .map(|instance| EffectKind::Freeze(self.machine_id(Scope { item, instance })))
                        .collect(),
                )
            }
            "triggers" => Some(
                effect
                    .children()
                    .filter_map(Expr::cast)
                    .flat_map(|it| self.triggered(&it, instance).unwrap_or_default())
                    .map(EffectKind::Triggers)
                    .collect(),
            ),
            keyword => {
                let event = self.resolve_item(
                    effect.child(),
                    if keyword == "delay" { MESSAGE } else { ANY_EVENT },
                    Usage::Affect,
                )?;
                if keyword != "delay" {
                    self.bind_params(&interface(self.db, event).params, effect);
                }
                let tamper = match keyword {
                    "drop" => Tamper::Drop(effect.clause("if").map(|it| self.condition(it.child()))),
                    "corrupt" => Tamper::Corrupt(self.arguments(effect, Some(event))),
                    "delay" => Tamper::Delay(self.duration(effect.child())),
                    _ => Tamper::Duplicate,
                };
                Some(vec![EffectKind::Tamper(self.item_id(event), tamper)])
            }
        }
    }

    fn triggered(&mut self, path: &Expr, instance: usize) -> Option<Vec<ir::FaultId>> {
        if let Expr::Member(_) = path {
            return Some(vec![self.external_event(path)?]);
        }
        let head = self.head(Some(path.clone()), FAULT)?;
        let (fault, instances) = self.instances(&head, FAULT, Usage::Affect)?;
        let symbol = fault.symbol(self.db);
        self.facts.definitions.push(Definition {
            of: (self.item.symbol(self.db).clone(), Some(instance)),
            reads: instances.clone().map(|it| ((symbol.clone(), Some(it)), path.range())).collect(),
            cost: Cost { depth: 1, ..Cost::default() },
            stacks: false,
            range: path.range(),
        });
        Some(instances.map(|it| self.id(symbol, it)).collect())
    }

    fn overrides(&mut self, effect: &SyntaxNode) -> Option<Vec<EffectKind>> {
        let path = effect.child::<Expr>()?;
        if let Some(name) = path.as_name() {
            let signal = self.resolve_item(Some(name), SIGNAL, Usage::Affect)?;
            return Some(vec![self.override_one(
                effect,
                signal.symbol(self.db),
                0,
                &interface(self.db, signal).ty,
            )]);
        }
        let (_, (machine, instances), signal) = self.machine_member(&path, SIGNAL, Usage::Affect)?;
        let types = interface(self.db, machine).members.get(&signal.symbol.name)?;
        let mut effects = Vec::new();
        self.for_instances(effect, machine, instances, |this, instance| {
            effects.push(this.override_one(
                effect,
                &signal.symbol,
                instance,
                types.get(instance).unwrap_or(&Ty::Error),
            ));
        });
        Some(effects)
    }

    fn override_one(&mut self, effect: &SyntaxNode, signal: &Symbol, instance: usize, ty: &Ty) -> EffectKind {
        let id = self.id(signal, instance);
        if effect.keyword() == "hold" {
            return EffectKind::Hold(id);
        }
        self.nominal = Some(ty.clone());
        let value = self.frame(|this| this.receive(effect.after("="), ty)).expr;
        self.nominal = None;
        self.define((signal.clone(), Some(instance)), &value, effect.range());
        EffectKind::Override(id, value)
    }

    /// `in Machine[.State] { .. }`. `count` is the number of the fault's extra transitions so far.
    fn extra_transitions(
        &mut self,
        effect: &SyntaxNode,
        fault: &str,
        count: &mut usize,
    ) -> Option<Vec<EffectKind>> {
        let path = effect.child::<Expr>()?;
        let ((item, instances), state) = if let Expr::Member(_) = path {
            let (_, instances, state) = self.machine_member(&path, STATE, Usage::Read)?;
            (instances, Some(state))
        } else {
            let head = self.head(Some(path), MACHINE)?;
            (self.instances(&head, MACHINE, Usage::Read)?, None)
        };
        let nodes: Vec<ast::Transition> = effect.items().collect();
        let (first, mut effects) = (*count + 1, Vec::new());
        *count += nodes.len();
        self.for_instances(effect, item, instances, |this, instance| {
            let machine = Scope { item, instance };
            this.scopes.push(machine);
            let lowered = nodes.iter().zip(first..).filter_map(|(node, number)| {
                Some((node.clone(), this.transition(node, format!("{fault}#{number}"), machine, state)?))
            });
            let lowered: Vec<_> = lowered.collect();
            effects.extend(lowered.iter().map(|(_, id)| EffectKind::Extra(*id)));
            if this.layout.is_none() {
                this.lint_block(effect, &lowered);
            }
            this.scopes.pop();
        });
        Some(effects)
    }
}
