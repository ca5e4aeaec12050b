//! The syntax of paths such as `leg[s].meter[2].out`, and where they lead by their names alone.

use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::{SyntaxKind, SyntaxNode};

use crate::{Db, Item, Kind, inside, lookup, lookup_in};

/// What a dot can follow.
pub const OWNERS: &[Kind] =
    &[Kind::Machine, Kind::Enum, Kind::Type, Kind::Tree, Kind::Mitigation, Kind::Part, Kind::Component];

/// The last name of a path, with the indices after it.
#[derive(Clone)]
pub(crate) struct Step {
    /// The path before the dot.
    pub owner: Option<SyntaxNode>,
    pub name: ast::NameRef,
    pub indices: Vec<Expr>,
    /// The whole path up to here.
    pub path: SyntaxNode,
}

impl Step {
    /// The last step of `path`, if that is one.
    pub fn of(path: &impl AstNode) -> Option<Step> {
        let path = Expr::cast(path.syntax().clone())
            .map_or_else(|| path.syntax().clone(), |it| it.unbracketed().syntax().clone());
        let (named, indices) = match path.kind() {
            SyntaxKind::Index => {
                (path.first_child()?, path.children().skip(1).filter_map(Expr::cast).collect())
            }
            _ => (path.clone(), Vec::new()),
        };
        let (owner, name) = match named.kind() {
            SyntaxKind::NameRef => (None, ast::NameRef::cast(named)?),
            SyntaxKind::NameExpr => (None, named.child()?),
            SyntaxKind::Member => (named.first_child(), named.child()?),
            _ => return None,
        };
        Some(Step { owner, name, indices, path })
    }
}

/// The parts that `path` goes through from `item`, and the declaration of some `kinds` that it ends in.
pub(crate) fn follow<'db>(
    db: &'db dyn Db,
    item: Item<'db>,
    path: &SyntaxNode,
    kinds: &[Kind],
) -> Option<(Vec<Item<'db>>, Item<'db>)> {
    let Step { owner, name, .. } = Step::of(path)?;
    let fits = |it: &Item<'db>| kinds.contains(&it.kind(db));
    let Some(owner) = owner else { return Some((Vec::new(), lookup(db, item, name.text()).find(fits)?)) };
    let (mut parts, part) = follow(db, item, &owner, OWNERS)?;
    parts.push(part);
    Some((
        parts,
        lookup_in(db, item.system(db), Some(inside(db, part)?), name.text()).iter().copied().find(fits)?,
    ))
}
