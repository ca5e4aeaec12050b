//! Names and paths as values: `x`, `Lamp.Lit`, `Car[k].speed`, `Gate is Closed`.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, ExprKind, Pick, Value};
use faultweave_syntax::ast::{self, AstNode, Expr};

use super::expr::Typed;
use super::names::{Found, STATE, Wanted, wanted};
use super::{Context, Lowerer, domain, interface, quote};
use crate::link::top_of;
use crate::{Item, Kind, Member, Symbol, Ty, Usage, items_of_kind, members};

const VALUE: Wanted = wanted(
    "variable, signal or constant",
    &[Kind::Local, Kind::Param, Kind::Index, Kind::Var, Kind::Signal, Kind::Const, Kind::Tree],
);
const OWNER: Wanted =
    wanted("machine, enum or tree", &[Kind::Machine, Kind::Enum, Kind::Type, Kind::Tree, Kind::Mitigation]);
pub(super) const MACHINE: Wanted = wanted("machine", &[Kind::Machine]);
pub(super) const FAULT: Wanted = wanted("fault", &[Kind::Fault]);
pub(super) const NODE: Wanted = wanted("gate or event", &[Kind::Gate, Kind::Event]);

/// A name, and the index after it if it has one.
pub(super) struct Head {
    pub name: ast::NameRef,
    pub index: Option<Expr>,
    pub whole: Expr,
}

/// Which instance an expression reads.
pub(super) enum Which {
    This(usize),
    /// One that is picked at run time.
    Picked(ir::Expr),
    /// One that does not exist, with its distance from the first.
    Outside(ir::Expr, i64),
}

impl<'db> Lowerer<'db, '_> {
    pub(super) fn name(&mut self, name: &ast::NameRef) -> Option<Typed> {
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
            Found::Local(position) if matches!(self.context, Context::Constant { outer_locals } if position < outer_locals) =>
            {
                self.not_constant(name);
                None
            }
            Found::Local(position) => Some(Typed::new(
                ExprKind::Local(self.locals[position].slot),
                self.locals[position].ty.clone(),
            )),
            Found::Member(scope, member) if member.symbol.kind == Kind::Index => {
                let domain = domain(self.db, scope.item);
                Some(Typed::literal(domain.index(scope.instance), domain.0.as_ref()?.widened()))
            }
            Found::Member(scope, member) => self
                .may_vary(name)
                .then(|| self.read(scope.item, member, Which::This(scope.instance), name))?,
            Found::Item(item) => self.top_level_value(item, name),
        }
    }

    fn top_level_value(&mut self, item: Item<'db>, name: &ast::NameRef) -> Option<Typed> {
        let symbol = item.symbol(self.db);
        match symbol.kind {
            Kind::Const => {
                let constant = interface(self.db, item);
                self.grow(constant.ty.cells() - 1).then_some(())?;
                Some(Typed::literal(constant.value.clone()?, constant.ty.widened()))
            }
            Kind::Tree => self.observed(&top_of(symbol), name),
            _ => self.may_vary(name).then(|| {
                self.reads.push(((symbol.clone(), Some(0)), name.range()));
                Typed::new(
                    ExprKind::Signal(Pick::One(self.item_id(item))),
                    interface(self.db, item).ty.clone(),
                )
            }),
        }
    }

    /// The value of a tree's node.
    fn observed(&mut self, symbol: &Symbol, node: &impl AstNode) -> Option<Typed> {
        if self.context == Context::Claim {
            return Some(Typed::new(ExprKind::Node(self.id(symbol, 0)), Ty::Bool));
        }
        let help = if self.context == Context::Event {
            "make this a `gate`, which can name other nodes"
        } else {
            "trees observe the system and never act on it"
        };
        self.report(Code::Misplaced, node, "only a hazard, an invariant or a property can read a tree")
            .help(help);
        None
    }

    /// Reads a variable or signal of a machine.
    fn read(
        &mut self,
        machine: Item<'db>,
        member: &Member,
        which: Which,
        node: &impl AstNode,
    ) -> Option<Typed> {
        let symbol = &member.symbol;
        let types = interface(self.db, machine).members.get(&symbol.name)?;
        let ty = match which {
            Which::This(instance) => Some(types.get(instance)?.clone()),
            _ => types.iter().try_fold(types[0].clone(), |all, one| all.join(one)),
        };
        let Some(ty) = ty else {
            self.report(
                Code::TypeMismatch,
                node,
                format!("the shape of `{symbol}` differs between instances, so the index must be a constant"),
            );
            return None;
        };
        let kind = match which {
            _ if symbol.kind == Kind::Var => ExprKind::Var(self.pick(machine, symbol, which)),
            // `i > 0 && Car[i - 1].ready` must not make the first car's `ready` depend on itself. So this reads no
            // signal, and fails like any other index that is out of bounds.
            Which::Outside(index, distance) => {
                let at = |typed: Typed| Box::new(ir::Expr { span: index.span, ..typed.expr });
                let filler = ty.lower().assemble(&mut || ty.lower().bounds().0);
                let all = ExprKind::Repeat(at(Typed::literal(filler, ty.clone())), types.len() as u32);
                let all = Typed::new(all, Ty::Array(ty.clone().into(), types.len() as u32, None));
                ExprKind::Index(at(all), at(Typed::literal(Value::Scalar(distance), Ty::INT)))
            }
            _ => {
                let instance = if let Which::This(instance) = which { Some(instance) } else { None };
                self.reads.push(((symbol.clone(), instance), node.range()));
                ExprKind::Signal(self.pick(machine, symbol, which))
            }
        };
        Some(Typed::new(kind, ty))
    }

    pub(super) fn pick<Id: From<usize>>(
        &mut self,
        array: Item<'db>,
        symbol: &Symbol,
        which: Which,
    ) -> Pick<Id> {
        match which {
            Which::This(instance) => Pick::One(self.id(symbol, instance)),
            Which::Picked(index) | Which::Outside(index, _) => {
                let domain = domain(self.db, array);
                // An id takes far less room than an expression.
                self.grow(domain.count() / 16);
                let options = (0..domain.count()).map(|instance| self.id(symbol, instance)).collect();
                Pick::Indexed { index: index.into(), first: domain.first(), options }
            }
        }
    }

    /// Takes `NAME` or `NAME[INDEX]` apart.
    pub(super) fn head(&mut self, expr: Option<Expr>, wanted: Wanted) -> Option<Head> {
        let whole = expr?.unbracketed();
        let (name, index) = match whole.operands() {
            (Some(array), Some(index)) if matches!(whole, Expr::Index(_)) => (array.as_name(), Some(index)),
            _ => (whole.as_name(), None),
        };
        if name.is_none() && !matches!(whole, Expr::Error(_)) {
            self.report(Code::WrongKind, &whole, format!("`{}` is no {}", quote(&whole), wanted.noun));
        }
        Some(Head { name: name?, index, whole })
    }

    /// The item that a head names. A mitigation can name itself where a machine is wanted.
    pub(super) fn head_item(&mut self, head: &Head, wanted: Wanted, usage: Usage) -> Option<Item<'db>> {
        let own = self.item.symbol(self.db);
        if own.kind == Kind::Mitigation && *own.name == *head.name.text() && !self.scopes.is_empty() {
            self.record(&head.name, own, usage);
            return Some(self.item);
        }
        let item = self.resolve_item(Some(head.name.clone()), wanted, usage);
        if item.is_none() {
            self.skim(head.index.clone());
        }
        item
    }

    /// The type of the index of `item`, if it should have one and `head` gives one.
    pub(super) fn index_type(&mut self, item: Item<'db>, head: &Head) -> Option<&'db Ty> {
        let is_array = matches!(item.kind(self.db), Kind::Machine | Kind::Fault);
        let ty = is_array.then(|| domain(self.db, item).0.as_ref()).flatten();
        let name = item.name(self.db);
        match (ty, &head.index) {
            _ if ty.is_some() == head.index.is_some() => return ty,
            _ if item.damaged(self.db) => {}
            (Some(ty), _) => {
                let error = self.report(
                    Code::BadIndex,
                    &head.whole,
                    format!("`{name}` is an array, so this needs an index"),
                );
                error.help(format!("name one instance, as in `{name}[k]`, with `k` in {ty}"));
            }
            (None, _) => {
                _ = self.report(
                    Code::BadIndex,
                    &head.whole,
                    format!("`{name}` is not an array, so it takes no index"),
                )
            }
        }
        self.mistakes += 1;
        None
    }

    /// The instance of `item` that an expression reads.
    pub(super) fn which(&mut self, item: Item<'db>, head: &Head) -> Option<Which> {
        let mistakes = self.mistakes;
        let Some(ty) = self.index_type(item, head) else {
            return (self.mistakes == mistakes).then_some(Which::This(0));
        };
        let index = self.expect(head.index.clone(), ty);
        if self.mistakes > mistakes || ty.is_error() {
            return None;
        }
        let domain = domain(self.db, item);
        let Some(value) = self.try_constant(&index.expr) else { return Some(Which::Picked(index.expr)) };
        let distance = value.saturating_sub(domain.first());
        if (0..domain.count() as i64).contains(&distance) {
            return Some(Which::This(distance as usize));
        }
        let message = format!("there is no `{}[{value}]`: its index is within {ty}", item.name(self.db));
        if self.dead || self.scopes.iter().any(|scope| super::domain(self.db, scope.item).0.is_some()) {
            self.always_fails(&head.whole, message);
        } else {
            self.report(Code::BadIndex, &head.whole, message);
        }
        Some(Which::Outside(index.expr, distance))
    }

    /// `Owner.name`.
    pub(super) fn member(&mut self, expr: &Expr) -> Option<Typed> {
        let head = self.head(expr.child(), OWNER)?;
        let owner = self.head_item(&head, OWNER, Usage::Read)?;
        let name = self.member_name(expr)?;
        match owner.kind(self.db) {
            Kind::Enum | Kind::Type => {
                self.which(owner, &head)?;
                let ty = interface(self.db, owner).ty.clone();
                let Ty::Enum(it) = &ty else {
                    if !ty.is_error() {
                        self.wrong_kind(&head.name, owner.symbol(self.db), OWNER);
                    }
                    return None;
                };
                let declaration = items_of_kind(self.db, self.system, Kind::Enum)[it.id.index()];
                let value =
                    self.resolve_member(declaration, &name, wanted("value", &[Kind::Value]), Usage::Read)?;
                Some(Typed::literal(Value::Scalar(value.position as i64), ty))
            }
            Kind::Tree => {
                self.which(owner, &head)?;
                let node = self.resolve_member(owner, &name, NODE, Usage::Read)?;
                self.observed(&node.symbol, expr)
            }
            Kind::Mitigation if owner != self.item => {
                self.wrong_kind(&head.name, owner.symbol(self.db), MACHINE);
                None
            }
            _ => {
                self.may_vary(expr).then_some(())?;
                let which = self.which(owner, &head);
                let Some(member) = self.resolve_member(
                    owner,
                    &name,
                    wanted("variable or signal", &[Kind::Var, Kind::Signal]),
                    Usage::Read,
                ) else {
                    if members(self.db, owner).get(name.text(), &[Kind::State]).is_some() {
                        self.last().suggest(
                            expr.range().into(),
                            &format!("{} is {}", head.whole.syntax(), name.syntax()),
                        );
                    }
                    return None;
                };
                self.read(owner, member, which?, expr)
            }
        }
    }

    /// The name after the dot.
    pub(super) fn member_name(&mut self, expr: &Expr) -> Option<ast::NameRef> {
        if expr.has("*") {
            self.report(Code::Misplaced, expr, "`.*` stands only in a failure's `applies`");
        }
        expr.child()
    }

    /// `Machine is State`.
    pub(super) fn is(&mut self, expr: &Expr) -> Option<Typed> {
        let mut subject = expr.child::<Expr>()?;
        let state = expr.child::<ast::NameRef>()?;
        if self.chained(expr) || !self.may_vary(expr) {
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
        let head = self.head(Some(subject), MACHINE)?;
        let machine = self.head_item(&head, MACHINE, Usage::Read)?;
        let which = self.which(machine, &head);
        let state = self.resolve_member(machine, &state, STATE, Usage::Read)?;
        Some(Typed::new(ExprKind::InState(self.pick(machine, &state.symbol, which?)), Ty::Bool))
    }
}
