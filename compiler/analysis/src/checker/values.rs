//! Names and paths as values: `x`, `Lamp.Lit`, `leg[s].Car[k].speed`, `Gate is Closed`.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, ExprKind, Value};
use faultweave_syntax::SyntaxNode;
use faultweave_syntax::ast::{self, AstNode, Expr};

use super::expr::Typed;
use super::names::{Found, STATE, Wanted, wanted};
use super::paths::{Head, MACHINE, NODE};
use super::selection::{Access, Selection};
use super::{Checker, Context, Entity, LocalValue, domain, interface};
use crate::path::Step;
use crate::{Kind, Member, Symbol, Ty, Usage, items_of_kind, members};

const VALUE: Wanted = wanted(
    "variable, signal or constant",
    &[Kind::Local, Kind::Param, Kind::Index, Kind::Var, Kind::Signal, Kind::Const, Kind::Tree],
);
const DECLARED_VALUE: Wanted = wanted("signal or constant", &[Kind::Signal, Kind::Const, Kind::Tree]);
const OWNER: Wanted = wanted("machine, enum or tree", crate::path::OWNERS);

impl<'db> Checker<'db> {
    /// Whether the brackets of `indexed` pick an instance of an array of declarations, and no element of a value.
    pub(super) fn picks_instance(&self, indexed: &Expr) -> bool {
        let Some(array @ (Expr::NameExpr(_) | Expr::Member(_))) = indexed.child() else { return false };
        let is_member = matches!(array, Expr::Member(_));
        match self.peek(array.syntax(), &|kind| {
            VALUE.kinds.contains(&kind) || is_member && NODE.kinds.contains(&kind)
        }) {
            Some(Found::Member(_, member)) => member.is_array,
            Some(Found::Item(Entity { item, .. })) => {
                members(self.db, item).of(&[Kind::Index]).next().is_some()
            }
            Some(Found::Local(_)) | None => false,
        }
    }

    /// The value of a name or a path.
    pub(super) fn value(&mut self, path: &SyntaxNode) -> Option<Typed> {
        let step = self.step(path, VALUE)?;
        if step.owner.is_none() {
            self.name(step)
        } else if self.names_member(path) {
            self.member(&step)
        } else {
            let head = self.head(path, DECLARED_VALUE, Usage::Read)?;
            self.declared_value(&head)
        }
    }

    fn name(&mut self, step: Step) -> Option<Typed> {
        let name = &step.name;
        let is_free = |this: &Self| this.find(name.text(), |kind| VALUE.kinds.contains(&kind)).is_none();
        if name.text() == "nominal"
            && let Some(ty) = self.nominal.clone()
            && self.locals.iter().all(|it| &*it.symbol.name != "nominal")
        {
            return self.may_vary(name).then(|| Typed::new(ExprKind::Nominal, ty));
        } else if name.text() == "nominal" && is_free(self) {
            self.report(Code::Misplaced, name, "`nominal` has a value only in an `override`");
            return None;
        }
        let Some(found) = self.resolve(name, VALUE, Usage::Read) else {
            if let meant @ ("true" | "false") = name.text().to_lowercase().as_str() {
                self.last().suggest(name.range().into(), meant);
            }
            return None;
        };
        match found {
            Found::Local(position) => {
                let ty = self.locals[position].ty.clone();
                match (&self.locals[position].value, self.context) {
                    (LocalValue::Constant(value), _) => Some(Typed::literal(value.clone(), ty)),
                    (_, Context::Constant { outer_locals }) if position < outer_locals => {
                        self.not_constant(name);
                        None
                    }
                    (&LocalValue::Slot(slot), _) => Some(Typed::new(ExprKind::Local(slot), ty)),
                }
            }
            Found::Member(scope, member) if member.symbol.kind == Kind::Index => {
                let domain = domain(self.db, scope.item);
                let ty = domain.0.get(member.position)?.widened();
                Some(Typed::literal(domain.values(scope.instance).swap_remove(member.position), ty))
            }
            Found::Member(scope, member) => {
                self.may_vary(name).then(|| self.read_member(Some(Selection::of(scope)), member, &step))?
            }
            Found::Item(entity) => self.declared_value(&Head::of(entity, step)),
        }
    }

    /// The value of a constant, of a signal outside machines, or of the top of a tree.
    fn declared_value(&mut self, head: &Head<'db>) -> Option<Typed> {
        let (db, symbol, path) = (self.db, head.item().symbol(self.db), &head.last().path);
        match symbol.kind {
            Kind::Const => {
                let selection = self.select(head, Access::Read)?;
                self.either((&selection, path), |this, constant| this.constant_value(constant, path))
            }
            Kind::Tree => {
                self.may_observe(path).then_some(())?;
                let trees = self.select(head, Access::Read)?;
                self.observed(&trees, symbol, path)
            }
            _ => {
                self.may_vary(path).then_some(())?;
                let selection = self.select(head, Access::Read)?;
                let types = selection
                    .options
                    .iter()
                    .map(|it| interface(db, it.item).types.get(it.instance).unwrap_or(&Ty::Error));
                let ty = self.common_type(types, path)?;
                Some(self.read_signal(selection, symbol, ty, path))
            }
        }
    }

    fn constant_value(&mut self, Entity { item, .. }: Entity<'db>, path: &SyntaxNode) -> Option<Typed> {
        let constant = interface(self.db, item);
        if constant.ty.is_figure() && !matches!(self.context, Context::Constant { .. }) {
            let message = format!(
                "`{}` is {}, which cannot enter behaviour",
                item.name(self.db),
                constant.ty.scalar().described()
            );
            self.report(Code::TypeMismatch, path, message)
                .help("reals and rates stand only in figures; behaviour counts in integers");
            return None;
        }
        self.grow(constant.ty.cells() - 1).then_some(())?;
        match &constant.value {
            Some(value) => Some(Typed::literal(value.clone(), constant.ty.widened())),
            // What stands around a parameter can be checked by its type alone.
            None => item.is_parameter(self.db).then(|| Typed::new(ExprKind::Nominal, constant.ty.widened())),
        }
    }

    /// Reports a tree's node that stands outside a claim, and says whether it may stay.
    fn may_observe(&mut self, path: &SyntaxNode) -> bool {
        let help = match self.context {
            Context::Claim => return true,
            Context::Event => "make this a `gate`, which can name other nodes",
            _ => "trees observe the system and never act on it",
        };
        self.report(Code::Misplaced, path, "only a hazard, an invariant or a property can read a tree")
            .help(help);
        false
    }

    fn observed(&mut self, nodes: &Selection<'db>, symbol: &Symbol, path: &SyntaxNode) -> Option<Typed> {
        self.either((nodes, path), |this, node| {
            Some(Typed::new(ExprKind::Node(this.id(node, symbol)), Ty::Bool))
        })
    }

    /// Reads a variable or signal of one of some machines.
    fn read_member(
        &mut self,
        machines: Option<Selection<'db>>,
        member: &Member,
        step: &Step,
    ) -> Option<Typed> {
        let (db, symbol) = (self.db, &member.symbol);
        let selection = self.select_elements(machines, member, step, Access::Read)?;
        let types = selection.options.iter().map(|&it| member_type(db, it, symbol));
        let ty = self.common_type(types, &step.path)?;
        Some(match symbol.kind {
            Kind::Var => Typed::new(ExprKind::Var(self.pick(selection, symbol)), ty),
            _ => self.read_signal(selection, symbol, ty, &step.path),
        })
    }

    fn read_signal(
        &mut self,
        selection: Selection<'db>,
        symbol: &Symbol,
        ty: Ty,
        path: &SyntaxNode,
    ) -> Typed {
        let Some(distance) = selection.outside else {
            self.note_read(&selection, symbol, path.range());
            return Typed::new(ExprKind::Signal(self.pick(selection, symbol)), ty);
        };
        // `i > 0 && Car[i - 1].ready` must not make the first car's `ready` depend on itself. So this reads no
        // signal, and fails like any other index that is out of bounds.
        let (span, len) =
            (selection.has_one_index().map_or(ir::Span::NONE, |it| it.span), selection.options.len() as u32);
        let at = |typed: Typed| Box::new(ir::Expr { span, ..typed.expr });
        let filler = ty.lower().assemble(&mut || ty.lower().bounds().0);
        let all = Typed::new(
            ExprKind::Repeat(at(Typed::literal(filler, ty.clone())), len),
            Ty::Array(ty.clone().into(), len, None),
        );
        let index = match selection.has_one_index() {
            Some(_) => at(Typed::literal(Value::Scalar(distance), Ty::INT)),
            None => selection.position().into(),
        };
        Typed::new(ExprKind::Index(at(all), index), ty)
    }

    /// `Owner.name`.
    fn member(&mut self, step: &Step) -> Option<Typed> {
        let (db, name) = (self.db, &step.name);
        let head = self.head(step.owner.as_ref()?, OWNER, Usage::Read)?;
        let owner = head.item();
        match owner.kind(db) {
            Kind::Enum | Kind::Type => {
                let ty = self.type_of(&head)?;
                let Ty::Enum(it) = &ty else {
                    self.wrong_kind(&head.last().name, owner.symbol(db), OWNER);
                    return None;
                };
                let declaration = items_of_kind(db, self.system, Kind::Enum)[it.id.index()];
                let value =
                    self.resolve_member(declaration, name, wanted("value", &[Kind::Value]), Usage::Read)?;
                Some(Typed::literal(Value::Scalar(value.position as i64), ty))
            }
            Kind::Tree => {
                let node = self.resolve_member(owner, name, NODE, Usage::Read)?;
                self.may_observe(&step.path).then_some(())?;
                let trees = self.select(&head, Access::Read);
                let nodes = self.select_elements(trees, node, step, Access::Read)?;
                self.observed(&nodes, &node.symbol, &step.path)
            }
            Kind::Mitigation if owner != self.item => {
                self.wrong_kind(&head.last().name, owner.symbol(db), MACHINE);
                None
            }
            _ => {
                self.may_vary(&step.path).then_some(())?;
                let machines = self.select(&head, Access::Read);
                let readable = wanted("variable or signal", &[Kind::Var, Kind::Signal]);
                let Some(member) = self.resolve_member(owner, name, readable, Usage::Read) else {
                    if members(db, owner).get(name.text(), &[Kind::State]).is_some() {
                        let meant = format!("{} is {}", head.last().path, name.syntax());
                        self.last().suggest(step.path.range().into(), &meant);
                    }
                    return None;
                };
                self.read_member(machines, member, step)
            }
        }
    }

    /// `Machine is State`.
    pub(super) fn is(&mut self, expr: &Expr) -> Option<Typed> {
        let mut subject = expr.child::<Expr>()?;
        let state = expr.child::<ast::NameRef>()?;
        if self.chained(expr) || !self.may_vary(expr) {
            return None;
        }
        // In `a & M is S`, the `&` binds tighter.
        if let (Expr::Binary(_), "&" | "|" | "^") = (&subject, subject.keyword()) {
            self.refuse_bits_of_conditions(&subject);
            return None;
        }
        if let Some(machine) = subject.child::<Expr>().filter(|_| subject.keyword() == "!") {
            let meant = format!("!({} is {})", machine.syntax(), state.syntax());
            self.report(
                Code::NeedsBrackets,
                expr,
                "`!` binds tighter than `is`, so here it negates the machine",
            )
            .suggest(expr.range().into(), &meant);
            subject = machine;
        }
        let head = self.head(subject.syntax(), MACHINE, Usage::Read)?;
        let machines = self.select(&head, Access::Read);
        let state = self.resolve_member(head.item(), &state, STATE, Usage::Read)?;
        Some(Typed::new(ExprKind::InState(self.pick(machines?, &state.symbol)), Ty::Bool))
    }
}

/// The type of a variable, or of one element of a signal, in one instance of a machine.
pub(super) fn member_type<'db>(db: &'db dyn crate::Db, entity: Entity<'db>, member: &Symbol) -> &'db Ty {
    let elements =
        interface(db, entity.item).members.get(&member.name).and_then(|it| it.get(entity.instance));
    elements.and_then(|it| it.types.get(entity.element)).unwrap_or(&Ty::Error)
}
