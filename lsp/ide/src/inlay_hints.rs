//! What the text leaves unsaid: types of local names, names of arguments, and values of constants.

use faultweave_analysis::navigation::{declarers, reference_at};
use faultweave_analysis::{Item, Kind, Ty, check, interface};
use faultweave_syntax::TextSize;
use faultweave_syntax::ast::{self, AstNode};

use crate::{FileRange, Snapshot, tokens};

/// A value longer than this is left to hover.
const LONGEST_VALUE: usize = 40;

/// What a hint tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tells {
    /// The type of the name before it.
    Type,
    /// The parameter of the argument after it.
    Parameter,
    /// The value of the expression before it.
    Value,
}

/// Text that is shown in a line without being in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    /// Where.
    pub offset: TextSize,
    /// What it tells.
    pub tells: Tells,
    /// The text.
    pub label: String,
}

impl Snapshot {
    /// The hints in a range, in order.
    pub fn inlay_hints(&self, place: FileRange) -> Vec<InlayHint> {
        let (db, mut hints) = (&self.db, Vec::new());
        for item in self.items_in(place) {
            let mut hint = |offset: TextSize, tells, label| {
                hints.push(InlayHint { offset: offset + item.offset(db), tells, label })
            };
            for binding in check(db, item).bindings.iter().filter(|it| it.ty != Ty::Error) {
                if let Some(name) = binding.symbol.offset.and_then(|it| reference_at(db, item, it)) {
                    hint(name.range.end(), Tells::Type, format!(": {}", binding.ty));
                }
            }
            for list in item.syntax(db).descendants().filter_map(ast::ArgList::cast) {
                let params = self.callee(item, &list).map_or(&[][..], |it| &interface(db, it).params);
                for (argument, (param, _)) in list.children::<ast::Expr>().zip(params) {
                    // `Tank.level` and `Lamp.Lit` speak for themselves, and so does any lone name.
                    let is_name = matches!(argument, ast::Expr::NameExpr(_) | ast::Expr::Member(_));
                    if !is_name
                        || (params.len() > 1 && !argument.syntax().to_string().ends_with(&*param.name))
                    {
                        hint(argument.range().start(), Tells::Parameter, format!("{}:", param.name));
                    }
                }
            }
            if let Some((end, value)) = self.computed_value(item) {
                hint(end, Tells::Value, format!("= {value}"));
            }
        }
        hints.retain(|it| place.range.contains_inclusive(it.offset));
        hints.sort_by_key(|it| it.offset);
        hints.dedup_by_key(|it| (it.offset, it.tells));
        hints
    }

    fn callee<'a>(&'a self, item: Item<'a>, list: &ast::ArgList) -> Option<Item<'a>> {
        let name = tokens::open_call(&list.syntax().first_token()?)?.callee;
        let symbol = &reference_at(&self.db, item, name.text_range().start())?.symbol;
        declarers(&self.db, item.system(&self.db), symbol).find(|it| it.symbol(&self.db) == symbol)
    }

    /// The end of a constant's expression and its value, unless the one spells the other or parts may differ in it.
    fn computed_value(&self, item: Item<'_>) -> Option<(TextSize, String)> {
        let db = &self.db;
        let written =
            (item.kind(db) == Kind::Const && !self.may_vary(item)).then(|| item.syntax(db).after("="))??;
        let value = interface(db, item).ty.show(interface(db, item).value.as_ref()?);
        let is_plain = matches!(written, ast::Expr::Literal(_) | ast::Expr::Member(_) | ast::Expr::Array(_));
        let is_news = !is_plain && value.len() <= LONGEST_VALUE && written.syntax().to_string() != value;
        is_news.then(|| (written.range().end(), value))
    }
}
