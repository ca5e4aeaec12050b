//! Resolving the names of a path such as `leg[s].Monitor.trip`. Its indices are left to `selection`.
//!
//! A path is a *head*, which goes through any number of parts to a declaration, and perhaps one member of that. Names
//! are resolved in components as they are written, so this needs no constant and never fails for lack of one.

use faultweave_diagnostics::Code;
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind, SyntaxNode};

use super::names::{Found, Wanted, wanted};
use super::{Checker, Entity, quote};
use crate::path::{OWNERS, Step};
use crate::{Item, Kind, Member, Usage, contents, inside, lookup_in, members};

pub(super) const MACHINE: Wanted = wanted("machine", &[Kind::Machine]);
pub(super) const FAULT: Wanted = wanted("fault", &[Kind::Fault]);
pub(super) const TREE: Wanted = wanted("tree", &[Kind::Tree]);
pub(super) const NODE: Wanted = wanted("gate or event", &[Kind::Gate, Kind::Event]);
const PART: Wanted = wanted("part", &[Kind::Part, Kind::Component]);

/// A path to a declaration.
pub(super) struct Head<'db> {
    /// What its first name stands for.
    pub first: Entity<'db>,
    /// Each step, with the declaration that it names.
    pub steps: Vec<(Step, Item<'db>)>,
}

impl<'db> Head<'db> {
    pub fn of(first: Entity<'db>, step: Step) -> Self {
        Head { first, steps: vec![(step, first.item)] }
    }

    pub fn item(&self) -> Item<'db> {
        self.steps[self.steps.len() - 1].1
    }

    pub fn last(&self) -> &Step {
        &self.steps[self.steps.len() - 1].0
    }
}

/// A path to a member of a declaration.
pub(super) struct MemberPath<'db> {
    pub head: Head<'db>,
    pub step: Step,
    pub member: &'db Member,
}

impl<'db> Checker<'db> {
    /// What `path` names, if that has a kind that `fits`. Nothing is reported or recorded.
    pub(super) fn peek(&self, path: &SyntaxNode, fits: &dyn Fn(Kind) -> bool) -> Option<Found<'db>> {
        let (db, Step { owner, name, .. }) = (self.db, Step::of(path)?);
        let Some(owner) = owner else { return self.find(name.text(), fits) };
        let Found::Item(owner) = self.peek(&owner, &|kind| OWNERS.contains(&kind))? else { return None };
        let Some(component) = inside(db, owner.item) else {
            return Some(Found::Member(
                owner,
                members(db, owner.item).named(name.text()).find(|it| fits(it.symbol.kind))?,
            ));
        };
        let item =
            *lookup_in(db, self.system, Some(component), name.text()).iter().find(|it| fits(it.kind(db)))?;
        Some(Found::Item(Entity { item, ..owner }))
    }

    /// Whether `path` ends in a member, and not in a declaration: it has a dot, and no part before that.
    pub(super) fn names_member(&self, path: &SyntaxNode) -> bool {
        let is_part = |owner: &SyntaxNode| {
            self.peek(owner, &|kind| OWNERS.contains(&kind))
                .is_some_and(|it| PART.kinds.contains(&self.symbol(it).kind))
        };
        Step::of(path)
            .map_or(path.kind() == SyntaxKind::Member, |step| step.owner.is_some_and(|it| !is_part(&it)))
    }

    /// The last step of `path`, which must be one.
    pub(super) fn step(&mut self, path: &SyntaxNode, wanted: Wanted) -> Option<Step> {
        let step = Step::of(path);
        match path.kind() {
            _ if step.is_some() => {}
            SyntaxKind::Member if path.has("*") => {
                self.report(Code::Misplaced, path, "`.*` stands only in a failure's `applies`");
            }
            // The parser has reported what is missing. An editor still wants to know what comes before that.
            SyntaxKind::Member => {
                let (findings, owner) = (self.facts.findings.len(), path.first_child()?);
                self.head(&owner, Wanted { kinds: OWNERS, ..wanted }, Usage::Read);
                self.facts.findings.truncate(findings);
            }
            SyntaxKind::Error => {}
            _ => _ = self.report(Code::WrongKind, path, format!("`{}` is no {}", quote(path), wanted.noun)),
        }
        step
    }

    /// The declaration that `path` names. If it is nothing that is wanted, that is the last finding.
    pub(super) fn head(&mut self, path: &SyntaxNode, wanted: Wanted, usage: Usage) -> Option<Head<'db>> {
        let step = self.step(path, wanted)?;
        let indices = step.indices.clone();
        let head = match step.owner.clone() {
            None => self.first_step(&step.name, wanted, usage).map(|first| Head::of(first, step)),
            Some(owner) => self.head(&owner, PART, Usage::Read).and_then(|mut head| {
                let item = self.declared_in(head.item(), &step.name, wanted, usage)?;
                head.steps.push((step, item));
                Some(head)
            }),
        };
        if head.is_none() {
            self.mistakes += 1;
            self.skim(indices);
        }
        head
    }

    fn first_step(&mut self, name: &ast::NameRef, wanted: Wanted, usage: Usage) -> Option<Entity<'db>> {
        // A mitigation can name itself where a machine is wanted.
        let own = self.item.symbol(self.db);
        if own.kind == Kind::Mitigation && *own.name == *name.text() && !self.scopes.is_empty() {
            self.record(name, own, usage);
            return Some(self.own());
        }
        match self.resolve(name, wanted, usage)? {
            Found::Item(entity) => Some(entity),
            other => {
                self.wrong_kind(name, &self.symbol(other).clone(), wanted);
                None
            }
        }
    }

    /// What a name stands for among the declarations of a part or a component.
    fn declared_in(
        &mut self,
        part: Item<'db>,
        name: &ast::NameRef,
        wanted: Wanted,
        usage: Usage,
    ) -> Option<Item<'db>> {
        let (db, component) = (self.db, inside(self.db, part)?);
        let named = lookup_in(db, self.system, Some(component), name.text());
        let item = named.iter().copied().find(|it| wanted.kinds.contains(&it.kind(db)));
        match item {
            Some(item) => self.record(name, item.symbol(db), usage),
            None => self.not_among(
                contents(db, component).iter().map(|it| it.symbol(db)),
                component.component(db),
                name,
                wanted,
            ),
        }
        item
    }

    /// The member that `path` names, of a declaration that is one of `owners`.
    pub(super) fn member_path(
        &mut self,
        path: &SyntaxNode,
        [owners, wanted]: [Wanted; 2],
        usage: Usage,
    ) -> Option<MemberPath<'db>> {
        let step = self.step(path, wanted)?;
        let Some(owner) = &step.owner else {
            let message = format!(
                "expected `Machine.{}`, found only `{}`",
                wanted.noun.to_uppercase(),
                step.name.text()
            );
            self.unknown(&step.name, message, wanted.kinds, None);
            return None;
        };
        let head = self.head(owner, owners, Usage::Read)?;
        let member = self.resolve_member(head.item(), &step.name, wanted, usage)?;
        Some(MemberPath { head, step, member })
    }

    /// Resolves the names in the indices of a path, whose values do not matter.
    pub(super) fn skim_indices(&mut self, head: &Head<'db>) {
        let mistakes = self.mistakes;
        self.skim(head.steps.iter().flat_map(|(step, _)| step.indices.iter().cloned()));
        self.mistakes = mistakes;
    }
}
