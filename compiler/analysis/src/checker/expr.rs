//! Expressions, and whether their types fit where they stand.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::counted;
use faultweave_model::ir::{self, ExprKind, Value};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::literal::{Number, spell_name};

use super::{Checker, interface, quote};
use crate::facts::Place;
use crate::limits::with_stack;
use crate::{Item, Ty};

/// A lowered expression.
pub(super) struct Typed {
    pub expr: ir::Expr,
    pub ty: Ty,
    /// Its value, if it is a scalar that can have no other. This serves warnings; the expression is not simplified.
    pub known: Option<i64>,
}

impl Typed {
    /// An expression whose span [`Checker::expr`] fills in.
    pub fn new(kind: ExprKind, ty: Ty) -> Self {
        let known = if let ExprKind::Literal(Value::Scalar(value)) = kind { Some(value) } else { None };
        Self { expr: ir::Expr { kind, ty: ty.lower(), span: ir::Span::NONE }, ty, known }
    }

    pub fn literal(value: Value, ty: Ty) -> Self {
        Self::new(ExprKind::Literal(value), ty)
    }

    pub fn error() -> Self {
        Self::new(ExprKind::Nominal, Ty::Error)
    }

    pub fn knowing(self, known: Option<i64>) -> Self {
        Self { known, ..self }
    }

    pub fn boxed(self) -> Box<ir::Expr> {
        Box::new(self.expr)
    }
}

impl<'db> Checker<'db> {
    /// Checks an expression. One that is missing or has a mistake gets the error type.
    pub(super) fn expr(&mut self, expr: Option<Expr>) -> Typed {
        let typed = expr.filter(|_| self.grow(1)).and_then(|expr| {
            let mut typed = with_stack(|| self.form(&expr))?;
            // Brackets leave the place of what is inside them.
            if !matches!(expr, Expr::Paren(_)) {
                typed.expr.span = self.span(&expr);
            }
            if self.recording {
                self.facts.types.push((expr.range(), typed.ty.clone()));
            }
            Some(typed)
        });
        typed.filter(|it| !it.ty.is_error()).unwrap_or_else(|| {
            self.mistakes += 1;
            Typed::error()
        })
    }

    fn form(&mut self, expr: &Expr) -> Option<Typed> {
        match expr {
            Expr::Literal(literal) => self.literal(literal),
            Expr::NameExpr(_) | Expr::Member(_) => self.value(expr.syntax()),
            Expr::Index(_) if self.picks_instance(expr) => self.value(expr.syntax()),
            Expr::Paren(_) => Some(self.expr(expr.child())),
            Expr::Unary(_) => self.unary(expr),
            Expr::Binary(_) => self.binary(expr),
            Expr::Is(_) => self.is(expr),
            Expr::Conditional(_) => self.conditional(expr),
            Expr::Array(_) => {
                let (elements, element) = self.alike(expr.children())?;
                let ty = self.bounded(Ty::Array(element.into(), elements.len() as u32, None), expr)?;
                Some(Typed::new(ExprKind::Array(elements), ty))
            }
            Expr::Repeat(_) => {
                let (element, length) = expr.operands();
                let element = self.expr(element);
                let ty = self.repeated(element.ty.clone(), length, expr)?;
                let Ty::Array(_, len, _) = ty else { return None };
                Some(Typed::new(ExprKind::Repeat(element.boxed(), len), ty))
            }
            Expr::Index(_) => {
                let (array, index) = expr.operands();
                let array = self.expr(array);
                let (index, element) = self.index(&array.ty, index, expr);
                Some(Typed::new(ExprKind::Index(array.boxed(), index.boxed()), element))
            }
            Expr::Call(_) => self.call(expr),
            Expr::Choose(_) => self.choose(expr),
            Expr::Quantifier(_) => self.quantifier(expr),
            Expr::Unit(_) => {
                self.report(
                    Code::TypeMismatch,
                    expr,
                    "a rate stands only in a figure, or in a constant that is one",
                );
                None
            }
            Expr::Range(_) => {
                self.report(Code::Misplaced, expr, "a range is not a value")
                    .help("test for one with `LO <= x && x <= HI`");
                None
            }
            Expr::Error(_) => {
                self.skim(expr.children());
                None
            }
        }
    }

    /// Resolves the names in expressions that are part of a mistake, and says no more about them.
    pub(super) fn skim(&mut self, exprs: impl IntoIterator<Item = Expr>) {
        let findings = self.facts.findings.len();
        exprs.into_iter().for_each(|expr| drop(self.expr(Some(expr))));
        self.facts.findings.truncate(findings);
    }

    fn literal(&mut self, literal: &ast::Literal) -> Option<Typed> {
        let message = match (literal.keyword(), literal.number()) {
            (truth @ ("true" | "false"), _) => {
                return Some(Typed::literal((truth == "true").into(), Ty::Bool));
            }
            (_, Some(Number::Int(value))) => return Some(Typed::literal(Value::Scalar(value), Ty::INT)),
            (_, Some(Number::Duration(ms))) => return Some(Typed::literal(Value::Scalar(ms), Ty::Duration)),
            (_, Some(Number::Real(_))) => {
                "a real can only be a probability, a rate or a cost; count in a smaller unit"
            }
            _ => "a string is not a value; use an enum",
        };
        self.report(Code::TypeMismatch, literal, message);
        None
    }

    /// An index into a value of type `array`, and the type of the element.
    pub(super) fn index(&mut self, array: &Ty, index: Option<Expr>, whole: &Expr) -> (Typed, Ty) {
        let Ty::Array(element, len, by) = array else {
            if !array.is_error() {
                self.report(
                    Code::TypeMismatch,
                    whole,
                    format!("only an array can be indexed, and this is {}", array.described()),
                );
            }
            self.skim(index);
            return (Typed::error(), Ty::Error);
        };
        if let Some(second) = whole.children::<Expr>().nth(2) {
            self.report(
                Code::BadIndex,
                &second,
                "an array of values takes one index in each pair of brackets",
            )
            .help("write `a[i][j]` for an array of arrays");
        }
        let ty = by.clone().map_or(Ty::Int(0, i64::from(*len) - 1), Ty::Enum);
        (self.receive(index, &ty), Ty::clone(element))
    }

    fn conditional(&mut self, expr: &Expr) -> Option<Typed> {
        let mut parts = expr.children::<Expr>();
        let condition = self.expect(parts.next(), &Ty::Bool);
        let then = self.dead_if(condition.known == Some(0), |this| this.expr(parts.next()));
        let otherwise = self.dead_if(condition.known == Some(1), |this| this.expect(parts.next(), &then.ty));
        let ty = then.ty.join(&otherwise.ty)?;
        let known = condition.known.and_then(|truth| if truth == 1 { then.known } else { otherwise.known });
        Some(Typed::new(ExprKind::If(condition.boxed(), then.boxed(), otherwise.boxed()), ty).knowing(known))
    }

    /// Expressions of one shape, and the type that holds them all.
    pub(super) fn alike(&mut self, mut exprs: impl Iterator<Item = Expr>) -> Option<(Vec<ir::Expr>, Ty)> {
        let Typed { expr, mut ty, .. } = self.expr(exprs.next());
        let mut all = vec![expr];
        for expr in exprs {
            let next = self.expect(Some(expr), &ty);
            ty = ty.join(&next.ty)?;
            all.push(next.expr);
        }
        Some((all, ty))
    }

    /// An expression of the shape of `want`.
    pub(super) fn expect(&mut self, expr: Option<Expr>, want: &Ty) -> Typed {
        let typed = self.expr(expr.clone());
        match expr {
            Some(expr) if typed.ty.join(want).is_none() => {
                self.mismatch(&expr, &typed, want);
                Typed::error()
            }
            _ => typed,
        }
    }

    pub(super) fn condition(&mut self, expr: Option<Expr>) -> ir::Expr {
        self.expect(expr, &Ty::Bool).expr
    }

    fn mismatch(&mut self, expr: &Expr, found: &Typed, want: &Ty) {
        let message = format!("expected {}, found {}", want.described(), found.ty.described());
        let text = expr.syntax().to_string();
        let simple = !matches!(expr, Expr::Binary(_) | Expr::Conditional(_));
        let literal = found.known.filter(|_| matches!(expr, Expr::Literal(_)));
        let meant = match (want, &found.ty, literal) {
            (Ty::Bool, Ty::Int(..), Some(value @ (0 | 1))) => Some((value == 1).to_string()),
            (Ty::Bool, Ty::Int(..), None) if expr.syntax().parent().is_some_and(|it| it.keyword() == "!") => {
                None
            }
            (Ty::Bool, Ty::Int(..), None) if simple => Some(format!("{text} != 0")),
            (Ty::Int(..), Ty::Bool, None) if simple => Some(format!("({text} ? 1 : 0)")),
            (Ty::Enum(it), Ty::Int(..), Some(value)) => it
                .values
                .get(value as usize)
                .map(|value| format!("{}.{}", spell_name(&it.name), spell_name(value))),
            _ => None,
        };
        let error = self.report(Code::TypeMismatch, expr, message);
        match (meant, want, &found.ty) {
            (Some(meant), ..) if !meant.contains('\n') => _ = error.suggest(expr.range().into(), &meant),
            (_, Ty::Bool, Ty::Int(..)) => _ = error.help("an integer is not a condition; compare it with 0"),
            (_, Ty::Duration, Ty::Int(..)) => _ = error.help("give it a unit: `ms`, `s`, `min` or `h`"),
            _ => {}
        }
    }

    /// A value that is checked against `want` at run time.
    pub(super) fn receive(&mut self, expr: Option<Expr>, want: &Ty) -> Typed {
        let typed = self.expect(expr.clone(), want);
        if let (Some(expr), Some(value), Ty::Int(lo, hi)) = (expr, typed.known, want)
            && !(lo..=hi).contains(&&value)
        {
            self.always_fails(&expr, format!("{value} is outside `{want}`"));
        }
        typed
    }

    /// Warns of a run-time error that comes whenever `node` is reached.
    pub(super) fn always_fails(&mut self, node: &impl AstNode, why: String) {
        if !self.dead && !matches!(self.context, super::Context::Constant { .. }) {
            self.report(
                Code::AlwaysFails,
                node,
                format!("{why}, so this is a run-time error whenever it is reached"),
            );
        }
    }

    /// The arguments that `node` gives to a function or event.
    pub(super) fn arguments(&mut self, node: &impl AstNode, callee: Option<Item<'db>>) -> Vec<ir::Expr> {
        self.no_filter(node);
        let params = callee.map_or(&[][..], |it| &interface(self.db, it).params);
        let arguments: Vec<_> = node.arguments().collect();
        if callee.is_none_or(|callee| !self.arity(node, callee, arguments.len())) {
            self.mistakes += 1;
            self.skim(arguments);
            return Vec::new();
        }
        arguments
            .into_iter()
            .zip(params)
            .map(|(argument, (_, ty))| self.receive(Some(argument), ty).expr)
            .collect()
    }

    pub(super) fn no_filter(&mut self, node: &impl AstNode) {
        if let Some(filter) = node.child::<ast::ArgList>().and_then(|list| list.clause("if")) {
            self.report(Code::Misplaced, &filter, "only `sent` takes an `if`")
                .help("a conditional value is written `c ? a : b`");
        }
    }

    /// Whether `callee` has `given` parameters.
    pub(super) fn arity(&mut self, node: &impl AstNode, callee: Item<'db>, given: usize) -> bool {
        let params = &interface(self.db, callee).params;
        if params.len() != given && !callee.damaged(self.db) {
            let symbol = callee.symbol(self.db);
            let declared = params
                .iter()
                .map(|(param, ty)| format!("{}: {ty}", param.name))
                .collect::<Vec<_>>()
                .join(", ");
            let message = format!(
                "`{symbol}` has {}, but `{}` has {given}",
                counted(params.len(), "argument"),
                quote(node)
            );
            let error = self
                .report(Code::ArgumentCount, node, message)
                .label(Place::Declaration(symbol.clone()), "declared here");
            error.help = (!params.is_empty()).then(|| format!("it is declared as `{symbol}({declared})`"));
        }
        params.len() == given
    }
}
