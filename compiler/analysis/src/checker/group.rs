//! Common-cause groups.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, FaultId};
use faultweave_syntax::SyntaxNode;
use faultweave_syntax::ast::{AstNode, Expr};

use super::selection::Access;
use super::{Checker, interface};
use crate::{Kind, Usage};

impl Checker<'_> {
    pub(super) fn group(&mut self, node: &SyntaxNode) {
        let beta = self.fraction(node.after("beta"), "a beta factor").unwrap_or_default();
        let paths = node.children().filter(|it| Expr::cast(it.clone()).is_some());
        let members = paths.filter_map(|it| self.group_member(&it)).flatten().collect();
        let (name, span) = self.named(node);
        self.model.groups.push(ir::Group { name, title: node.title(), beta, members, span });
    }

    /// The faults that `path` names: an event of a tree, one fault, or all of an array.
    fn group_member(&mut self, path: &SyntaxNode) -> Option<Vec<FaultId>> {
        let (faults, symbol) = self.faults(path, Usage::Read, Access::Each)?;
        let first = faults.options[0].item;
        let states_figure =
            || ["probability", "rate"].iter().any(|it| first.syntax(self.db).clause(it).is_some());
        if symbol.kind == Kind::Fault && interface(self.db, first).figures.contains(&None) && !states_figure()
        {
            self.report(
                Code::BadFigure,
                path,
                format!("`{symbol}` has no figure for the group to take a share of"),
            )
            .help("give the fault a `probability` or a `rate`");
        }
        self.grow(faults.options.len());
        for &fault in &faults.options {
            let member = self.path(fault, symbol);
            self.facts.grouped.push((member, path.range()));
        }
        Some(faults.options.into_iter().map(|it| self.id(it, symbol)).collect())
    }
}
