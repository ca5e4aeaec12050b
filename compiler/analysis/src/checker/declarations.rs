//! What each kind of item gives to others and adds to the model, with the kinds that need no file of their own.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, EventKind, ExprKind, IdKind, Value};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::literal::spell_duration;
use faultweave_syntax::{SyntaxKind, SyntaxNode, TextRange};

use super::names::wanted;
use super::types::Purpose;
use super::{Checker, Entity, interface, name_range, tick};
use crate::component::Argument;
use crate::facts::{Definition, Elements, Interface, Place};
use crate::fragment::Path;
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

impl<'db> Checker<'db> {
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
            Kind::Const => {
                (interface.ty, interface.value) = self.constant_item(node);
                let setting = self.item.setting(self.db).and_then(|it| parse_setting(it).ok());
                let is_untyped =
                    node.child::<ast::Expr>().is_none() && matches!(interface.ty.scalar(), Ty::Int(..));
                interface.divides =
                    is_untyped && setting.or(node.after("=")).is_some_and(|it| self.divides(&it));
            }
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
            Kind::Signal => {
                self.for_own_instances(|this| interface.types.push(this.ty(node.child(), Purpose::Computed)));
                interface.ty = interface.types.first().cloned().unwrap_or_default();
            }
            Kind::Function => {
                interface.params = self.params(node, Purpose::Computed);
                interface.ty = self.ty(node.child(), Purpose::Computed);
            }
            Kind::Input | Kind::Output | Kind::Message => {
                interface.params = self.params(node, Purpose::Stored)
            }
            Kind::Fault => self.for_own_instances(|this| interface.figures.push(this.figure(node))),
            Kind::Machine | Kind::Mitigation | Kind::Tree => {
                self.for_own_instances(|this| this.member_types(node, &mut interface))
            }
            _ => {}
        }
        interface
    }

    /// Adds the indices and types of one instance's members. Of two with one name, the first counts.
    fn member_types(&mut self, node: &SyntaxNode, interface: &mut Interface) {
        for member in node.items::<SyntaxNode>() {
            let purpose = match member.kind() {
                SyntaxKind::Var => Some(Purpose::Stored),
                SyntaxKind::Signal => Some(Purpose::Computed),
                SyntaxKind::TreeNode if member.is_array() => None,
                _ => continue,
            };
            let mut types = Vec::new();
            let domain = self.for_elements(&member, |this, _, _| {
                this.grow(1);
                types.extend(purpose.map(|purpose| this.ty(member.child(), purpose)));
            });
            let all = interface.members.entry(self.named(&member).0.into()).or_default();
            if self.own().instance == all.len() {
                all.push(Elements { domain, types });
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
                let of = self.path(self.own(), self.item.symbol(self.db));
                self.define(of, &function.body, name_range(node));
                self.export_item(IdKind::Function, 0_usize);
                self.model.functions.push(function);
            }
            Kind::Signal => {
                self.array(node, |this| this.signal(node, (this.item.symbol(this.db), 0), this.own_name()))
            }
            Kind::Input | Kind::Output | Kind::Message => self.event_item(node),
            Kind::Channel => {
                let capacity = self
                    .count(node.arguments().next(), "the capacity of a channel", 1..=MAX_CELLS)
                    .unwrap_or(1);
                let deadline = node.clause("within").map(|it| self.duration(it.child()));
                self.grow(capacity as usize);
                self.lint_unused(self.item.symbol(self.db), node);
                self.export_item(IdKind::Channel, 0_usize);
                self.model.channels.push(ir::Channel { name, capacity, deadline, is_polled: false, span });
            }
            Kind::Requirement => {
                self.export_item(IdKind::Requirement, 0_usize);
                self.model.requirements.push(ir::Requirement {
                    name,
                    text: node.title().unwrap_or_default(),
                    span,
                });
            }
            Kind::Machine => self.array(node, |this| _ = this.machine(node)),
            Kind::Fault => self.array(node, |this| this.fault(node)),
            Kind::Invariant => self.array(node, |this| {
                let invariant =
                    ir::Invariant { claim: this.claim(node), node: this.observer(node.after("=")) };
                this.model.invariants.push(invariant);
            }),
            Kind::Hazard => self.array(node, |this| {
                this.export_item(IdKind::Node, this.model.nodes.len());
                let hazard = ir::Hazard { claim: this.claim(node), node: this.observer(node.after("=")) };
                this.model.hazards.push(hazard);
            }),
            Kind::Property => {
                let property = ir::Property { claim: self.claim(node), formula: self.ltl(node.after("=")) };
                self.model.properties.push(property);
            }
            Kind::Response => self.array(node, |this| this.response(node)),
            Kind::Scenario => self.scenario(node),
            Kind::Common => self.group(node),
            Kind::Tree => self.array(node, |this| this.tree(node)),
            Kind::Component => self.component(node),
            Kind::Part => {
                self.domain(node);
                self.part(node);
            }
            Kind::Failures => self.table(node),
            Kind::Mitigation => self.mitigation(node),
            member => unreachable!("{} is not an item", member.described()),
        }
        if static_flaw(self.db, self.item).is_some() {
            self.facts.findings.truncate(findings);
            self.facts.definitions.clear();
        }
    }

    fn array(&mut self, node: &SyntaxNode, instance: impl FnMut(&mut Self)) {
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
                    format!(
                        "`{name}` ends a chain of more than {MAX_CHAIN} constants, types, functions and parts"
                    ),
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
        if let (Some(Argument::Constant(argument)), Some(ty)) = (self.item.argument(self.db), &declared) {
            // The part reports an argument that does not fit.
            let fits = |(own, value): &(Ty, Value)| {
                own.join(ty).is_some_and(|it| !it.is_error()) && ty.lower().admits(value)
            };
            return (ty.clone(), argument.clone().filter(fits).map(|(_, value)| value));
        }
        let written = match &declared {
            Some(ty) => self.constant(node.after("="), Some(ty)),
            None => self.untyped_constant(node.after("=")),
        };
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

    /// Adds one element of a signal, which is the item or a member of it.
    pub(super) fn signal(&mut self, node: &SyntaxNode, (symbol, element): (&Symbol, usize), name: String) {
        let ty = self.ty(node.child(), Purpose::Computed);
        let value = if self.item.is_parameter(self.db) && node.clause("=").is_none() {
            // Each part has an argument for it.
            ir::Expr::truth(false)
        } else {
            let value = self.frame(|this| this.receive(node.after("="), &ty)).expr;
            let of = self.path(Entity { element, ..self.own() }, symbol);
            self.define(of, &value, name_range(node));
            value
        };
        let (span, machine) = (self.named(node).1, symbol.owner.is_some().then(|| self.item_id(self.own())));
        let position = self.model.signals.push(ir::Signal { name, machine, ty: ty.lower(), value, span });
        self.export(IdKind::Signal, (symbol, element), position);
    }

    /// Notes that `value`, which has just been checked, defines a signal or function.
    pub(super) fn define(&mut self, of: Path, value: &ir::Expr, range: TextRange) {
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
        if self.item.is_parameter(self.db) {
            // It stands for an event that is declared elsewhere.
            return;
        }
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
                let via = node.clause("via").and_then(|it| it.references().next());
                EventKind::Message {
                    via: via
                        .and_then(|it| self.one_id(&it, wanted("channel", &[Kind::Channel]), Usage::Write)),
                }
            }
        };
        self.lint_unused(self.item.symbol(self.db), node);
        let (name, span) = self.named(node);
        self.export_item(IdKind::Event, 0_usize);
        self.model.events.push(ir::Event { name, params: lower_params(&params), kind, span });
    }
}
