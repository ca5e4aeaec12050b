//! What each kind of item gives to others and adds to the model, with the kinds that need no file of their own.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, EventKind, ExprKind, Value};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::literal::spell_duration;
use faultweave_syntax::{SyntaxKind, SyntaxNode, TextRange};

use super::names::wanted;
use super::types::Purpose;
use super::{Lowerer, Scope, interface, name_range, tick};
use crate::facts::{Definition, Instance, Interface, Place};
use crate::graph::{Cost, Flaw};
use crate::item::parse_setting;
use crate::limits::{MAX_CELLS, MAX_CHAIN, with_stack};
use crate::statics::static_flaw;
use crate::system::recursion::cycle_message;
use crate::types::EnumTy;
use crate::{Kind, Symbol, Ty, Usage, items_of_kind, members};

fn lower_params(params: &[(Symbol, Ty)]) -> Vec<ir::Param> {
    params.iter().map(|(symbol, ty)| ir::Param { name: symbol.name.to_string(), ty: ty.lower() }).collect()
}

fn depth(expr: &ir::Expr) -> u64 {
    1 + expr.operands().into_iter().map(|it| with_stack(|| depth(it))).max().unwrap_or(0)
}

impl<'db> Lowerer<'db, '_> {
    pub(super) fn interface(&mut self) -> Interface {
        let (node, mut interface) = (&self.item.syntax(self.db), Interface::default());
        match self.item.kind(self.db) {
            Kind::Function if static_flaw(self.db, self.item).is_some() => {
                interface.params =
                    node.params().map(|it| (self.member_symbol(Kind::Param, &it), Ty::Error)).collect();
            }
            _ if static_flaw(self.db, self.item).is_some() => {}
            Kind::Tick => {
                interface.value = self.milliseconds(node.child()).map(|ms| Value::Scalar(ms as i64))
            }
            Kind::Const => (interface.ty, interface.value) = self.constant_item(node),
            Kind::Type => interface.ty = self.ty(node.child(), Purpose::Constant),
            Kind::Enum => {
                let values: Vec<_> =
                    members(self.db, self.item).all().iter().map(|it| it.symbol.name.clone()).collect();
                let name = self.item.name(self.db).clone();
                let id = self.item.ordinal(self.db).into();
                if !values.is_empty() {
                    interface.ty = Ty::Enum(EnumTy { name, values, id }.into());
                }
            }
            Kind::Function | Kind::Signal => {
                interface.params = self.params(node, Purpose::Computed);
                interface.ty = self.ty(node.child(), Purpose::Computed);
            }
            Kind::Input | Kind::Output | Kind::Message => {
                interface.params = self.params(node, Purpose::Stored)
            }
            Kind::Fault => interface.figure = self.figure(node),
            Kind::Machine => self.for_own_instances(|this, _| this.member_types(node, &mut interface)),
            Kind::Mitigation => {
                self.scopes.push(Scope { item: self.item, instance: 0 });
                self.member_types(node, &mut interface);
            }
            _ => {}
        }
        interface
    }

    /// Adds the types of one instance's variables and signals. Of two with one name, the first counts.
    fn member_types(&mut self, node: &SyntaxNode, interface: &mut Interface) {
        for member in node.items::<SyntaxNode>() {
            let purpose = match member.kind() {
                SyntaxKind::Var => Purpose::Stored,
                SyntaxKind::Signal => Purpose::Computed,
                _ => continue,
            };
            self.grow(1);
            let ty = self.ty(member.child(), purpose);
            let types = interface.members.entry(self.named(&member).0.into()).or_default();
            if self.scopes.last().is_some_and(|scope| scope.instance == types.len()) {
                types.push(ty);
            }
        }
    }

    pub(super) fn item(&mut self) {
        let node = &self.item.syntax(self.db);
        if let Some(flaw) = static_flaw(self.db, self.item) {
            self.report_flaw(node, flaw);
        }
        let ((name, span), findings) = (self.named(node), self.facts.findings.len());
        self.grow(1);
        match self.item.kind(self.db) {
            Kind::Tick => self.tick_item(node),
            Kind::Const => drop(self.constant_item(node)),
            Kind::Type => drop(self.ty(node.child(), Purpose::Constant)),
            Kind::Enum => {
                let values: Vec<_> = node.items::<ast::Name>().map(|it| it.text().to_owned()).collect();
                if values.is_empty() && !self.damaged() {
                    self.finding(
                        Code::MissingPart,
                        name_range(node),
                        format!("the enum `{name}` has no value"),
                    );
                }
                self.model.enums.push(ir::Enum { name, values, span });
            }
            Kind::Function => {
                let function = self.function(node);
                self.define((self.item.symbol(self.db).clone(), Some(0)), &function.body, name_range(node));
                self.model.functions.push(function);
            }
            Kind::Signal => self.signal(node, None),
            Kind::Input | Kind::Output | Kind::Message => self.event_item(node),
            Kind::Channel => {
                let capacity = self
                    .count(node.arguments().next(), "the capacity of a channel", 1..=MAX_CELLS)
                    .unwrap_or(1);
                let deadline = node.clause("within").map(|it| self.duration(it.child()));
                self.grow(capacity as usize);
                self.lint_unused(self.item.symbol(self.db), node);
                self.model.channels.push(ir::Channel { name, capacity, deadline, is_polled: false, span });
            }
            Kind::Requirement => {
                self.model.requirements.push(ir::Requirement {
                    name,
                    text: node.title().unwrap_or_default(),
                    span,
                });
            }
            Kind::Machine => self.array(node, |this, instance| _ = this.machine(node, instance)),
            Kind::Fault => self.array(node, |this, instance| this.fault(node, instance)),
            Kind::Invariant => {
                let invariant =
                    ir::Invariant { claim: self.claim(node), node: self.observer(node.after("=")) };
                self.model.invariants.push(invariant);
            }
            Kind::Hazard => {
                let hazard = ir::Hazard { claim: self.claim(node), node: self.observer(node.after("=")) };
                self.model.hazards.push(hazard);
            }
            Kind::Property => {
                let property = ir::Property { claim: self.claim(node), formula: self.ltl(node.after("=")) };
                self.model.properties.push(property);
            }
            Kind::Response => self.response(node),
            Kind::Scenario => self.scenario(node),
            Kind::Common => self.group(node),
            Kind::Tree => self.tree(node),
            Kind::Failures => self.table(node),
            Kind::Mitigation => self.mitigation(node),
            member => unreachable!("{} is not an item", member.described()),
        }
        if static_flaw(self.db, self.item).is_some() {
            self.facts.findings.truncate(findings);
            self.facts.definitions.clear();
        }
    }

    fn array(&mut self, node: &SyntaxNode, instance: impl FnMut(&mut Self, usize)) {
        self.domain(node);
        self.for_own_instances(instance);
    }

    fn report_flaw(&mut self, node: &SyntaxNode, flaw: &Flaw<Symbol>) {
        let name = self.item.name(self.db);
        match flaw {
            Flaw::Cycle(others) => {
                let error = &mut self
                    .finding(
                        Code::Cycle,
                        name_range(node),
                        cycle_message(name, others.iter().map(Symbol::to_string)),
                    )
                    .diagnostic;
                error.help = (node.kind() == SyntaxKind::Function)
                    .then(|| "a function cannot recurse; `any`, `all` and `count` can loop".into());
            }
            Flaw::TooDeep | Flaw::TooLarge => {
                self.finding(
                    Code::Limit,
                    name_range(node),
                    format!("`{name}` ends a chain of more than {MAX_CHAIN} constants, types and functions"),
                );
            }
            Flaw::Inherited => {}
        }
    }

    /// Several files may each state the tick, if they agree.
    fn tick_item(&mut self, node: &SyntaxNode) {
        let ticks = items_of_kind(self.db, self.system, Kind::Tick);
        let first_tick = Place::Declaration(ticks[0].symbol(self.db).clone());
        let both = self.milliseconds(node.child()).zip(tick(self.db, self.system).milliseconds());
        let previous = self.item.ordinal(self.db).checked_sub(1).map(|it| ticks[it]);
        if let Some(((own, first), previous)) = both.zip(previous)
            && (own != first || previous.file(self.db) == self.item.file(self.db))
        {
            self.report(
                Code::DuplicateName,
                node,
                format!("the tick is already declared, as {}", spell_duration(first as i64)),
            )
            .label(first_tick, "first declared here");
        }
    }

    fn constant_item(&mut self, node: &SyntaxNode) -> (Ty, Option<Value>) {
        let declared = node.child().map(|it| self.ty(Some(it), Purpose::Constant));
        let written = self.constant(node.after("="), declared.as_ref());
        let ty = declared.or_else(|| written.as_ref().map(|(ty, _)| ty.widened())).unwrap_or_default();
        let Some(setting) = self.item.setting(self.db) else { return (ty, written.map(|(_, value)| value)) };

        // The setting's text is in no file, so what is wrong with it is reported at the constant's name.
        let findings = self.facts.findings.len();
        let recording = std::mem::take(&mut self.recording);
        let parsed = parse_setting(setting);
        let value = self.constant(parsed.clone().ok(), Some(&ty)).map(|(_, value)| value);
        let found = self.facts.findings.drain(findings..).map(|it| it.diagnostic).find(|it| it.is_error());
        self.recording = recording;
        if let Some(why) = parsed.err().or(found.map(|it| it.message)) {
            let hint = if let Ty::Enum(it) = &ty {
                format!("; its values are written as in `{}.{}`", it.name, it.values[0])
            } else {
                String::new()
            };
            self.finding(
                Code::BadSetting,
                name_range(node),
                format!("cannot set `{}` to `{setting}`: {why}{hint}", self.named(node).0),
            );
        }
        (ty, value)
    }

    pub(super) fn function(&mut self, node: &SyntaxNode) -> ir::Function {
        let params = self.params(node, Purpose::Computed);
        let ty = self.ty(node.child(), Purpose::Computed);
        let body = self.frame(|this| {
            this.bind_params(&params, node);
            this.receive(node.after("="), &ty).expr
        });
        let (name, span) = self.named(node);
        ir::Function { name, params: lower_params(&params), ty: ty.lower(), body, span }
    }

    pub(super) fn signal(&mut self, node: &SyntaxNode, machine: Option<Scope<'db>>) {
        let ty = self.ty(node.child(), Purpose::Computed);
        let value = self.frame(|this| this.receive(node.after("="), &ty)).expr;
        let symbol = if machine.is_some() {
            self.member_symbol(Kind::Signal, node)
        } else {
            self.item.symbol(self.db).clone()
        };
        self.define((symbol, Some(machine.map_or(0, |it| it.instance))), &value, name_range(node));
        let ((name, span), machine) = (self.named(node), machine.map(|it| self.machine_id(it)));
        self.model.signals.push(ir::Signal { name, machine, ty: ty.lower(), value, span });
    }

    /// Notes that `value`, which has just been lowered, defines a signal or function.
    pub(super) fn define(&mut self, of: Instance, value: &ir::Expr, range: TextRange) {
        let (mut operations, mut stacks) = (0, false);
        value.walk(&mut |it| {
            operations += 1;
            stacks |= matches!(it.kind, ExprKind::Nominal);
        });
        let cost = Cost { depth: depth(value) + 1, operations, picks_one: false };
        self.facts.definitions.push(Definition {
            of,
            reads: std::mem::take(&mut self.reads),
            cost,
            stacks,
            range,
        });
    }

    fn event_item(&mut self, node: &SyntaxNode) {
        let params = self.params(node, Purpose::Stored);
        let kind = match self.item.kind(self.db) {
            Kind::Input => EventKind::Input {
                possible: node.clause("while").map(|it| {
                    self.frame(|this| {
                        this.bind_params(&interface(this.db, this.item).params, &it);
                        this.condition(it.child())
                    })
                }),
                weight: self
                    .count(node.after("weight"), "a weight", 0..=u32::MAX as usize)
                    .map_or(1, u64::from),
            },
            Kind::Output => {
                EventKind::Output { tolerance: node.clause("within").map(|it| self.duration(it.child())) }
            }
            _ => {
                let via = node.clause("via").and_then(|it| it.child());
                EventKind::Message {
                    via: self
                        .resolve_item(via, wanted("channel", &[Kind::Channel]), Usage::Write)
                        .map(|it| self.item_id(it)),
                }
            }
        };
        self.lint_unused(self.item.symbol(self.db), node);
        let (name, span) = self.named(node);
        self.model.events.push(ir::Event { name, params: lower_params(&params), kind, span });
    }
}
