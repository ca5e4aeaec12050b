//! The names that are declared inside an item.

use std::sync::Arc;

use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind, SyntaxNode};
use rustc_hash::FxHashMap;

use crate::{Db, Item, Kind, Symbol};

/// Something declared inside an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its kind and name.
    pub symbol: Symbol,
    /// Its position among the item's members, which for an enum's value is that value.
    pub position: usize,
    /// For a nested state, the position of the state around it.
    pub parent: Option<usize>,
    /// Whether it is an `initial` state.
    pub initial: bool,
    /// Whether it is a `final` state.
    pub is_final: bool,
    /// Whether it is a variable with `clamp` or `wrap`.
    pub saturates: bool,
    /// Whether it is a tree's event with no binding.
    pub acts_as_fault: bool,
    /// Whether it has indices of its own.
    pub is_array: bool,
}

/// The members of an item. They hold no places, so most edits of a body leave them the same.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Members {
    all: Vec<Member>,
    by_name: FxHashMap<Arc<str>, Vec<usize>>,
}

impl Members {
    /// All of them, in the order written.
    pub fn all(&self) -> &[Member] {
        &self.all
    }

    /// Those of some kinds.
    pub fn of<'a>(&'a self, kinds: &'a [Kind]) -> impl Iterator<Item = &'a Member> {
        self.all.iter().filter(|member| kinds.contains(&member.symbol.kind))
    }

    /// Those with this name, of any kind.
    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Member> + use<'a> {
        self.by_name.get(name).into_iter().flatten().map(|&position| &self.all[position])
    }

    /// The first with this name and one of these kinds.
    pub fn get(&self, name: &str, kinds: &[Kind]) -> Option<&Member> {
        self.named(name).find(|member| kinds.contains(&member.symbol.kind))
    }

    /// The position of a state and those of the states around it, innermost first.
    pub(crate) fn ancestry(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |&state| self.all[state].parent)
    }
}

/// The members of an item.
#[salsa::tracked]
pub fn members<'db>(db: &'db dyn Db, item: Item<'db>) -> Members {
    let mut members = Members::default();
    let mut states = FxHashMap::default();
    for (kind, node) in member_nodes(&item.syntax(db)) {
        let Some(name) = declared_name(&node) else { continue };
        let name: Arc<str> = name.text().into();
        let position = members.all.len();
        members.by_name.entry(name.clone()).or_default().push(position);
        let symbol = item.symbol(db).member(kind, &name);
        let acts_as_fault = kind == Kind::Event && node.clause("=").is_none();
        let saturates = kind == Kind::Var && (node.has("clamp") || node.has("wrap"));
        let mut member = Member {
            symbol,
            position,
            parent: None,
            initial: false,
            is_final: false,
            saturates,
            acts_as_fault,
            is_array: matches!(kind, Kind::Signal | Kind::Gate | Kind::Event | Kind::Failure)
                && node.is_array(),
        };
        if kind == Kind::State {
            member.parent = node.ancestors().find_map(|outer| states.get(&outer).copied());
            (member.initial, member.is_final) = (node.has("initial"), node.has("final"));
            states.insert(node, position);
        }
        members.all.push(member);
    }
    members
}

/// The name of one of the [`member_nodes`].
pub(crate) fn declared_name(node: &SyntaxNode) -> Option<ast::Name> {
    ast::Name::cast(node.clone()).or_else(|| node.name())
}

/// What declares each member of an item, in the order written. Unlabelled transitions and a tree's top are
/// among them, though they have no name.
pub(crate) fn member_nodes(item: &SyntaxNode) -> Vec<(Kind, SyntaxNode)> {
    fn collect(node: &SyntaxNode, out: &mut Vec<(Kind, SyntaxNode)>) {
        for member in node.items::<SyntaxNode>() {
            let kind = match member.kind() {
                SyntaxKind::Var => Kind::Var,
                SyntaxKind::Signal => Kind::Signal,
                SyntaxKind::Timer => Kind::Timer,
                SyntaxKind::State => Kind::State,
                SyntaxKind::Transition => Kind::Label,
                SyntaxKind::Name => Kind::Value,
                SyntaxKind::Failure => Kind::Failure,
                SyntaxKind::TreeNode if member.keyword() == "event" => Kind::Event,
                SyntaxKind::TreeNode => Kind::Gate,
                _ => continue,
            };
            out.push((kind, member.clone()));
            if kind == Kind::State {
                collect(&member, out);
            }
        }
    }
    if item.kind() == SyntaxKind::Component {
        // What it declares are items.
        return Vec::new();
    }
    let kind = if item.is_array() { Kind::Index } else { Kind::Param };
    let mut out = item.params().map(|param| (kind, param.syntax().clone())).collect();
    collect(item, &mut out);
    out
}
