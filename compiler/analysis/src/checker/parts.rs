//! Components, and the arguments that parts give them.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::listed;
use faultweave_syntax::ast::{self, AstNode, Declaration, Expr};
use faultweave_syntax::literal::spell_name;
use faultweave_syntax::{SyntaxNode, TextRange};

use super::names::{ANY_EVENT, Found, Wanted, wanted};
use super::{Checker, Entity, interface, name_range, quote, variants};
use crate::component::{Argument, arguments_of, component_name, may_be_inside, nesting_flaw, parameter};
use crate::facts::Place;
use crate::fragment::{Given, Hop, Route};
use crate::graph::Flaw;
use crate::item::kind_of;
use crate::limits::MAX_PART_DEPTH;
use crate::statics::static_flaw;
use crate::{Item, Kind, Ty, Usage, Variant, contents, inside};

const PARAMETER: Wanted = wanted("parameter", &[Kind::Signal, Kind::Const, Kind::Message]);

/// An argument, with its parameter as that is written.
type Bound<'db> = (Item<'db>, Option<Expr>);

impl<'db> Checker<'db> {
    /// Its declarations are items of their own, so all that is left is what may not stand in it.
    pub(super) fn component(&mut self, node: &SyntaxNode) {
        for declaration in node.items::<Declaration>().filter(|it| !kind_of(it).is_some_and(may_be_inside)) {
            let Some(keyword) = declaration.tokens().next() else { continue };
            self.finding(
                Code::Misplaced,
                keyword.text_range(),
                format!("a component cannot hold `{}`", keyword.text()),
            )
            .diagnostic
            .help("move it to the top level");
        }
        let name = self.item.name(self.db);
        match nesting_flaw(self.db, self.item) {
            Some(Flaw::Cycle(others)) => {
                let next = others.first().unwrap_or(name);
                let used = node
                    .items::<ast::Part>()
                    .filter_map(|it| component_name(&it))
                    .find(|it| *it.text() == **next);
                let through = if others.is_empty() {
                    String::new()
                } else {
                    format!(", through {}", listed(others, "and"))
                };
                let place = used.map_or(name_range(node), |it| it.range());
                self.finding(Code::Cycle, place, format!("the component `{name}` contains itself{through}"))
                    .diagnostic
                    .help("a part is written out in its place, so this would never end");
            }
            Some(Flaw::TooDeep | Flaw::TooLarge) => {
                self.finding(
                    Code::Limit,
                    name_range(node),
                    format!("`{name}` has more than {MAX_PART_DEPTH} levels of parts"),
                );
            }
            Some(Flaw::Inherited) | None => {}
        }
    }

    /// The variant of each instance of the item, which is a part.
    pub(super) fn variants(&mut self) -> Vec<Variant<'db>> {
        let (db, mut all) = (self.db, Vec::new());
        let is_sound = |it: &Variant<'db>| {
            nesting_flaw(db, it.component(db)).is_none() && static_flaw(db, self.item).is_none()
        };
        let Some(written) = inside(db, self.item).filter(is_sound) else { return all };
        let mut bound = self.bind_arguments(&self.item.syntax(db), written);
        bound.sort_by_key(|(parameter, _)| parameter.name(db));
        self.for_own_instances(|this| {
            let argument = |(parameter, value): &Bound<'db>| {
                Some((parameter.name(db).clone(), this.argument(*parameter, value.clone())?))
            };
            all.push(Variant::new(
                db,
                written.component(db),
                Vec::from_iter(bound.iter().filter_map(argument)),
            ));
        });
        all
    }

    /// What the component must know of an argument. It is not yet held against the type of its parameter, which may
    /// depend on the other arguments.
    fn argument(&mut self, parameter: Item<'db>, value: Option<Expr>) -> Option<Argument> {
        let db = self.db;
        match parameter.kind(db) {
            Kind::Const => Some(Argument::Constant(match &interface(db, parameter).ty {
                ty if ty.is_figure() => value.and_then(|it| self.figures(&it, Some(ty.scalar()))),
                _ => self.untyped_constant(value),
            })),
            Kind::Message => {
                let value = value?;
                let Found::Item(mut event) =
                    self.peek(value.syntax(), &|kind| ANY_EVENT.kinds.contains(&kind))?
                else {
                    return None;
                };
                if event.item.is_parameter(db) {
                    event = self.one(value.syntax(), ANY_EVENT, Usage::Pass)?;
                }
                Some(event.item.actual_kind(db)).filter(|&kind| kind != Kind::Message).map(Argument::Event)
            }
            _ => None,
        }
    }

    pub(super) fn part(&mut self, node: &SyntaxNode) {
        let db = self.db;
        component_name(node)
            .and_then(|name| self.resolve(&name, wanted("component", &[Kind::Component]), Usage::Read));
        let bound = inside(db, self.item).map(|written| self.bind_arguments(node, written));
        self.for_own_instances(|this| {
            match bound.as_ref().zip(variants(db, this.item).get(this.own().instance)) {
                Some((bound, &variant)) => {
                    bound.iter().for_each(|(written, value)| this.give(variant, *written, value.clone()))
                }
                None => this.skim(arguments_of(node).filter_map(|it| it.child())),
            }
        });
    }

    /// Pairs the arguments of a part with the parameters of its component, and reports any that is left over.
    fn bind_arguments(&mut self, part: &SyntaxNode, component: Variant<'db>) -> Vec<Bound<'db>> {
        let (db, findings, mut bound) = (self.db, self.facts.findings.len(), Vec::<Bound<'db>>::new());
        let parameters = || contents(db, component).iter().copied().take_while(move |it| it.is_parameter(db));
        for (position, argument) in arguments_of(part).enumerate() {
            let Some(name) = argument.child::<ast::NameRef>() else {
                let error = self.report(
                    Code::ArgumentCount,
                    &argument,
                    "an argument begins with the name of its parameter",
                );
                if let Some(label) =
                    parameters().nth(position).map(|it| format!("{}: ", spell_name(it.name(db))))
                {
                    error.fix(
                        format!("Add `{}`", label.trim_end()),
                        TextRange::empty(argument.range().start()).into(),
                        label,
                    );
                }
                continue;
            };
            let Some(parameter) = parameter(db, component, name.text()) else {
                self.not_among(
                    parameters().map(|it| it.symbol(db)),
                    component.component(db),
                    &name,
                    PARAMETER,
                );
                continue;
            };
            self.record(&name, parameter.symbol(db), Usage::Pass);
            if bound.iter().any(|it| it.0 == parameter) {
                self.report(Code::DuplicateName, &name, format!("`{}` already has an argument", name.text()));
            } else {
                bound.push((parameter, argument.child()));
            }
        }
        let is_missing =
            |it: &Item<'db>| bound.iter().all(|own| own.0 != *it) && it.syntax(db).clause("=").is_none();
        let missing = Vec::from_iter(parameters().filter(is_missing));
        if !missing.is_empty()
            && !self.has_errors(findings)
            && !self.damaged()
            && !component.component(db).damaged(db)
        {
            self.report_missing(part, &missing);
        }
        bound
    }

    fn report_missing(&mut self, part: &SyntaxNode, missing: &[Item<'db>]) {
        let (db, Some(value)) = (self.db, part.after("=")) else { return };
        let names = listed(missing.iter().map(|it| it.name(db)), "and");
        // What has the same name here is most likely meant.
        let stand_in = |parameter: &Item<'db>| {
            let name = spell_name(parameter.name(db));
            let value = match &interface(db, *parameter).ty {
                _ if self.find(parameter.name(db), |kind| kind != Kind::Part).is_some() => name.to_string(),
                Ty::Bool => "false".into(),
                &Ty::Int(lo, hi) => 0.clamp(lo, hi).to_string(),
                _ => name.to_string(),
            };
            format!("{name}: {value}")
        };
        let added = Vec::from_iter(missing.iter().map(stand_in)).join(", ");
        let (place, text) = match (arguments_of(part).last(), value.child::<ast::ArgList>()) {
            (Some(last), _) => (TextRange::empty(last.range().end()), format!(", {added}")),
            (None, Some(empty)) => (empty.range(), format!("({added})")),
            (None, None) => (TextRange::empty(value.range().end()), format!("({added})")),
        };
        self.report(Code::ArgumentCount, &value, format!("this part needs an argument for {names}"))
            .label(Place::Declaration(missing[0].symbol(db).clone()), "this has no default")
            .fix(format!("Add `{added}`"), place.into(), text);
    }

    /// Checks one argument of the instance at hand, and keeps it for the part that this will be.
    fn give(&mut self, variant: Variant<'db>, written: Item<'db>, value: Option<Expr>) {
        let (db, own) = (self.db, self.own());
        let Some((parameter, value)) = parameter(db, variant, written.name(db)).zip(value) else { return };
        let (ty, symbol) = (&interface(db, parameter).ty, parameter.symbol(db));
        let given = match symbol.kind {
            Kind::Const => return drop(self.constant(Some(value), Some(ty))),
            Kind::Signal => {
                let expr = self.frame(|this| this.receive(Some(value.clone()), ty)).expr;
                let hop = Hop { from: own.route, part: self.item.name(db).clone(), instance: own.instance };
                let route = Route::Hop(self.numbering.hops.insert_full(hop).0 as u32);
                let of = self.path(Entity { route, item: parameter, instance: 0, element: 0 }, symbol);
                self.define(of, &expr, value.range());
                Given::Signal(expr)
            }
            _ => {
                let Some(event) = self.event_argument(parameter, &value) else { return };
                self.facts.passed.push([event.item.symbol(db).clone(), symbol.clone()]);
                Given::Event(self.path(event, event.item.symbol(db)))
            }
        };
        self.facts.fragment.given.insert((own.instance, symbol.name.clone()), given);
    }

    fn event_argument(&mut self, parameter: Item<'db>, value: &Expr) -> Option<Entity<'db>> {
        let (db, event) = (self.db, self.one(value.syntax(), ANY_EVENT, Usage::Pass)?);
        let [wanted, found] = [parameter, event.item]
            .map(|it| Vec::from_iter(interface(db, it).params.iter().map(|(_, ty)| ty)));
        if wanted == found || wanted.iter().chain(&found).any(|ty| ty.is_error()) {
            return Some(event);
        }
        let [wanted, found] =
            [wanted, found].map(|types| Vec::from_iter(types.into_iter().map(Ty::to_string)).join(", "));
        let message = format!(
            "`{}` must carry `({wanted})`, but `{}` carries `({found})`",
            parameter.name(db),
            quote(value)
        );
        self.report(Code::TypeMismatch, value, message)
            .label(Place::Declaration(parameter.symbol(db).clone()), "declared here");
        None
    }

    /// Reports that a message which is a parameter stands for a `kind` of event that is not wanted here.
    pub(super) fn wrong_argument(&mut self, name: &ast::NameRef, kind: Kind, wanted: Wanted) {
        self.report(
            Code::WrongKind,
            name,
            format!("`{}` stands for {}, not {}", name.text(), kind.described(), wanted.described()),
        );
    }
}
