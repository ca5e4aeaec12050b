//! Common-cause groups.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, FaultId};
use faultweave_syntax::SyntaxNode;
use faultweave_syntax::ast::{AstNode, Expr};

use super::Lowerer;
use super::paths::FAULT;
use crate::{Kind, Usage};

impl Lowerer<'_, '_> {
    pub(super) fn group(&mut self, node: &SyntaxNode) {
        let beta = self.fraction(node.after("beta"), "a beta factor").unwrap_or_default();
        let members = node
            .children()
            .filter_map(Expr::cast)
            .filter_map(|it| self.group_member(&it))
            .flatten()
            .collect();
        let (name, span) = self.named(node);
        self.model.groups.push(ir::Group { name, title: node.title(), beta, members, span });
    }

    /// The faults that `path` names: an event of a tree, one fault, or all of an array.
    fn group_member(&mut self, path: &Expr) -> Option<Vec<FaultId>> {
        if let Expr::Member(_) = path {
            let fault = self.external_event(path)?;
            let event = self.facts.names.iter().rfind(|it| it.symbol.kind == Kind::Event);
            self.facts.grouped.extend(event.map(|it| ((it.symbol.clone(), 0), path.range())));
            return Some(vec![fault]);
        }
        let head = self.head(Some(path.clone()), FAULT)?;
        let (fault, instances) = self.instances(&head, FAULT, Usage::Read)?;
        let symbol = fault.symbol(self.db);
        if super::interface(self.db, fault).figure.is_none() {
            self.report(
                Code::BadFigure,
                path,
                format!("`{symbol}` has no figure for the group to take a share of"),
            )
            .help("give the fault a `probability` or a `rate`");
        }
        self.grow(instances.len());
        self.facts.grouped.extend(instances.clone().map(|it| ((symbol.clone(), it), path.range())));
        Some(instances.map(|it| self.id(symbol, it)).collect())
    }
}
