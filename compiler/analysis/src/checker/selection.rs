//! Which instances a path stands for, given its indices.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, BinaryOp, ExprKind, Pick, Subscript};
use faultweave_syntax::{SyntaxNode, TextRange};

use super::expr::Typed;
use super::names::{Wanted, wanted};
use super::paths::{Head, MemberPath};
use super::{Checker, Entity, domain, interface, variants};
use crate::facts::{Domain, Read};
use crate::fragment::{Hop, Route, Target};
use crate::path::Step;
use crate::{Kind, Member, Symbol, Ty, Usage, lookup_in};

static NO_INDICES: Domain = Domain(Vec::new());

/// What the indices of a path may be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// Any expressions, so that an instance may be picked at run time.
    Read,
    /// Constants.
    One,
    /// Constants, or left out to mean all instances.
    Each,
}

/// The instances that a path may stand for. There is at least one.
pub(super) struct Selection<'db> {
    pub options: Vec<Entity<'db>>,
    /// The indices that pick among them at run time.
    subscripts: Vec<Subscript>,
    /// The distance from the first value of an index that is a constant, and out of bounds.
    pub outside: Option<i64>,
}

/// What an index of a path comes to.
enum Index {
    Fixed(i64),
    Open,
}

impl<'db> Selection<'db> {
    pub fn of(entity: Entity<'db>) -> Self {
        Selection { options: vec![entity], subscripts: Vec::new(), outside: None }
    }

    pub fn is_fixed(&self) -> bool {
        self.subscripts.is_empty()
    }

    /// The position among the options of the one that is picked.
    pub fn position(&self) -> ir::Expr {
        Typed::new(ExprKind::Position(self.subscripts.clone()), Ty::Int(0, self.options.len() as i64 - 1))
            .expr
    }

    pub fn has_one_index(&self) -> Option<&ir::Expr> {
        if let [only] = &self.subscripts[..] { Some(&only.index) } else { None }
    }
}

impl<'db> Checker<'db> {
    pub(super) fn select(&mut self, head: &Head<'db>, access: Access) -> Option<Selection<'db>> {
        let (db, mut selection) = (self.db, Some(Selection::of(head.first)));
        for (at, (step, item)) in head.steps.iter().enumerate() {
            let entered = selection.and_then(|it| {
                if at == 0 { Some(it) } else { self.enter(it, &head.steps[at - 1].0, item.symbol(db)) }
            });
            let Some(entered) = entered else {
                self.skim(head.steps[at..].iter().flat_map(|(step, _)| step.indices.iter().cloned()));
                self.mistakes += 1;
                return None;
            };
            selection = self.index_by(
                entered,
                (step, access),
                |it| domain(db, it.item),
                |it, instance| Entity { instance, ..it },
            );
        }
        self.mistakes += usize::from(selection.is_none());
        selection
    }

    /// The same for the elements of a member of each of `owners`.
    pub(super) fn select_elements(
        &mut self,
        owners: Option<Selection<'db>>,
        member: &Member,
        step: &Step,
        access: Access,
    ) -> Option<Selection<'db>> {
        let Some(owners) = owners else {
            self.skim(step.indices.iter().cloned());
            return None;
        };
        let db = self.db;
        let indices = |owner: Entity<'db>| {
            let elements = member
                .is_array
                .then(|| interface(db, owner.item).members.get(&member.symbol.name)?.get(owner.instance));
            elements.flatten().map_or(&NO_INDICES, |it| &it.domain)
        };
        let selection =
            self.index_by(owners, (step, access), indices, |it, element| Entity { element, ..it });
        self.mistakes += usize::from(selection.is_none());
        selection
    }

    pub(super) fn select_member(&mut self, path: &MemberPath<'db>, access: Access) -> Option<Selection<'db>> {
        let owners = self.select(&path.head, access);
        self.select_elements(owners, path.member, &path.step, access)
    }

    /// The one instance that a path to a declaration names.
    pub(super) fn one(&mut self, path: &SyntaxNode, wanted: Wanted, usage: Usage) -> Option<Entity<'db>> {
        Some(self.instances(path, (wanted, usage), Access::One)?[0])
    }

    pub(super) fn one_id<Id: From<usize>>(
        &mut self,
        path: &SyntaxNode,
        wanted: Wanted,
        usage: Usage,
    ) -> Option<Id> {
        self.one(path, wanted, usage).map(|entity| self.item_id(entity))
    }

    /// The instances that a path to a declaration names by constants.
    pub(super) fn instances(
        &mut self,
        path: &SyntaxNode,
        (wanted, usage): (Wanted, Usage),
        access: Access,
    ) -> Option<Vec<Entity<'db>>> {
        let head = self.head(path, wanted, usage)?;
        let options = self.select(&head, access)?.options;
        // A message that is a parameter may stand for an input or an output.
        let Some(kind) = options
            .iter()
            .map(|it| it.item.actual_kind(self.db))
            .find(|it| !wanted.kinds.contains(it) && *it != Kind::Mitigation)
        else {
            return Some(options);
        };
        self.wrong_argument(&head.last().name, kind, wanted);
        None
    }

    /// Goes from some parts, which `step` has named, to the declaration of `symbol` in each.
    fn enter(&mut self, mut parts: Selection<'db>, step: &Step, symbol: &Symbol) -> Option<Selection<'db>> {
        let db = self.db;
        for part in &mut parts.options {
            if part.item.kind(db) == Kind::Component {
                self.wrong_kind(&step.name, part.item.symbol(db), wanted("part", &[Kind::Part]));
                return None;
            }
            let variant = *variants(db, part.item).get(part.instance)?;
            let item = *lookup_in(db, self.system, Some(variant), &symbol.name)
                .iter()
                .find(|it| it.symbol(db) == symbol)?;
            let hop = Hop { from: part.route, part: part.item.name(db).clone(), instance: part.instance };
            let route = Route::Hop(self.numbering.hops.insert_full(hop).0 as u32);
            *part = Entity { route, item, instance: 0, element: 0 };
        }
        self.grow(parts.options.len() - 1).then_some(parts)
    }

    /// Replaces each option by those of its instances that the indices of `step` allow.
    fn index_by(
        &mut self,
        mut selection: Selection<'db>,
        (step, access): (&Step, Access),
        domain_of: impl Fn(Entity<'db>) -> &'db Domain,
        numbered: impl Fn(Entity<'db>, usize) -> Entity<'db>,
    ) -> Option<Selection<'db>> {
        let first = domain_of(selection.options[0]);
        if first.0.is_empty() && step.indices.is_empty() {
            return Some(selection);
        }
        let indices = if access == Access::Each && step.indices.is_empty() {
            first.0.iter().map(|_| Index::Open).collect()
        } else {
            self.indices(&mut selection, (step, access), first)?
        };
        let mut options = Vec::new();
        for &option in &selection.options {
            let domain = domain_of(option);
            let fits = |(index, (first, len)): (&Index, (i64, usize))| match index {
                Index::Fixed(value) => (0..len as i64).contains(&value.saturating_sub(first)),
                Index::Open => true,
            };
            if domain != first
                && (access == Access::Read && !selection.is_fixed()
                    || !indices.iter().zip(domain.extents()).all(fits))
            {
                let message = format!(
                    "the indices of `{}` differ between the instances before it, so name one of those by constants",
                    step.name.text()
                );
                self.report(Code::BadIndex, &step.path, message);
                return None;
            }
            let numbers = indices.iter().zip(domain.extents()).fold(
                vec![0],
                |outer: Vec<usize>, (index, (first, len))| {
                    let own = match *index {
                        Index::Fixed(value) => (value - first) as usize..(value - first) as usize + 1,
                        Index::Open => 0..len,
                    };
                    outer
                        .into_iter()
                        .flat_map(|outer| own.clone().map(move |own| outer * len + own))
                        .collect()
                },
            );
            // An id takes far less room than an expression.
            self.grow(numbers.len() / 16).then_some(())?;
            options.extend(numbers.into_iter().map(|number| numbered(option, number)));
        }
        Some(Selection { options, ..selection })
    }

    /// Checks the indices of `step`, and adds those that are not constants within `domain` to `selection`.
    fn indices(
        &mut self,
        selection: &mut Selection<'db>,
        (step, access): (&Step, Access),
        domain: &Domain,
    ) -> Option<Vec<Index>> {
        if step.indices.len() != domain.0.len() {
            if !selection.options[0].item.damaged(self.db) {
                self.wrong_indices(step, domain);
            }
            self.skim(step.indices.iter().cloned());
            return None;
        }
        let (mistakes, mut indices) = (self.mistakes, Vec::new());
        for ((written, ty), (first, len)) in step.indices.iter().zip(&domain.0).zip(domain.extents()) {
            let (before, written) = (self.mistakes, Some(written.clone()));
            let (value, index) = if access == Access::Read {
                let index = self.expect(written, ty).expr;
                ((self.mistakes == before).then(|| self.try_constant(&index)).flatten(), Some(index))
            } else {
                (self.constant(written, Some(&ty.widened())).map(|(_, value)| value.scalar()), None)
            };
            match value.map(|value| (value, value.saturating_sub(first))) {
                _ if ty.is_error() => self.mistakes += 1,
                Some((value, distance)) if (0..len as i64).contains(&distance) => {
                    indices.push(Index::Fixed(value));
                    continue;
                }
                Some((value, distance)) => {
                    selection.outside = Some(distance);
                    self.out_of_bounds((step, access), value, ty);
                }
                None => {}
            }
            selection.subscripts.extend(index.map(|index| Subscript { index, first, len }));
            indices.push(Index::Open);
        }
        (self.mistakes == mistakes).then_some(indices)
    }

    fn out_of_bounds(&mut self, (step, access): (&Step, Access), value: i64, ty: &Ty) {
        let message = match step.indices.len() {
            1 => format!("there is no `{}[{value}]`: its index is within {ty}", step.name.text()),
            _ => format!("an index of `{}` is {value}, and must be within {ty}", step.name.text()),
        };
        if access == Access::Read && (self.dead || self.is_repeated()) {
            self.always_fails(&step.path, message);
        } else {
            self.report(Code::BadIndex, &step.path, message);
        }
    }

    fn wrong_indices(&mut self, step: &Step, domain: &Domain) {
        let name = step.name.text();
        let (message, help) = match (&domain.0[..], step.indices.len()) {
            ([], _) => (format!("`{name}` is not an array, so it takes no index"), None),
            ([ty], 0) => (
                format!("`{name}` is an array, so this needs an index"),
                Some(format!("name one instance, as in `{name}[k]`, with `k` in {ty}")),
            ),
            (types, given) => {
                let all = Vec::from_iter(types.iter().map(Ty::to_string)).join(", ");
                let has =
                    if types.len() == 1 { "one index".into() } else { format!("{} indices", types.len()) };
                (
                    format!("`{name}` has {has}, but this gives {given}"),
                    Some(format!("it is an array over `[{all}]`")),
                )
            }
        };
        self.report(Code::BadIndex, &step.path, message).help = help;
    }

    /// The ids of `symbol` in the options, with what picks among them.
    pub(super) fn pick<Id: From<usize>>(&mut self, selection: Selection<'db>, symbol: &Symbol) -> Pick<Id> {
        let symbol = self.numbering.symbol(symbol);
        let mut ids = selection.options.iter().map(|it| self.numbering.id(Target::Named(it.path(symbol))));
        match &selection.subscripts[..] {
            [] => Pick::One(ids.next().expect("there is an option")),
            [Subscript { index, first, .. }] => {
                Pick::Indexed { index: index.clone().into(), first: *first, options: ids.collect() }
            }
            _ => Pick::Indexed { index: selection.position().into(), first: 0, options: ids.collect() },
        }
    }

    /// Notes that the current definition depends on a signal or function.
    pub(super) fn note_read(&mut self, selection: &Selection<'db>, symbol: &Symbol, place: TextRange) {
        let symbol = self.numbering.symbol(symbol);
        let read = match &selection.options[..] {
            [only] => Read::One(only.path(symbol)),
            all => Read::Any(self.picks.insert_full(all.iter().map(|it| it.path(symbol)).collect()).0),
        };
        self.reads.push((read, place));
    }

    /// The value that `read` gives for the option that is picked, where the model has no [`Pick`] for that.
    pub(super) fn either(
        &mut self,
        (selection, path): (&Selection<'db>, &SyntaxNode),
        mut read: impl FnMut(&mut Self, Entity<'db>) -> Option<Typed>,
    ) -> Option<Typed> {
        if selection.is_fixed() {
            return read(self, selection.options[0]);
        }
        let position = selection.position();
        if position.chooses() {
            self.report(Code::Misplaced, path, "an index of this cannot `choose`")
                .help("choose in a `let` first");
            return None;
        }
        self.grow(4 * selection.options.len()).then_some(())?;
        let all = selection.options.iter().map(|&option| read(self, option)).collect::<Option<Vec<_>>>()?;
        let ty = self.common_type(all.iter().map(|it| &it.ty), path)?;
        let mut all = Vec::from_iter(all.into_iter().map(|it| it.expr));
        // Even a single option must have its index checked.
        all.extend((all.len() == 1).then(|| all[0].clone()));
        Some(Typed::new(halves(all, 0, &position, &ty.lower()).kind, ty))
    }

    /// The type that holds the values of all instances of what `path` names.
    pub(super) fn common_type<'a>(
        &mut self,
        mut types: impl Iterator<Item = &'a Ty>,
        path: &SyntaxNode,
    ) -> Option<Ty> {
        let first = types.next()?.clone();
        let ty = types.try_fold(first, |all, one| all.join(one));
        if ty.is_none() {
            let message = format!(
                "the shape of `{}` differs between instances, so the index must be a constant",
                super::quote(path)
            );
            self.report(Code::TypeMismatch, path, message);
        }
        ty
    }
}

/// The one of `options`, which are numbered from `first`, that is at `position`: a binary search.
fn halves(mut options: Vec<ir::Expr>, first: usize, position: &ir::Expr, ty: &ir::Type) -> ir::Expr {
    if options.len() == 1 {
        return options.remove(0);
    }
    let (later, middle) = (options.split_off(options.len() / 2), first + options.len());
    let is_earlier = ir::Expr::binary(BinaryOp::Lt, position.clone(), ir::Expr::integer(middle as i64));
    let [earlier, later] =
        [(options, first), (later, middle)].map(|(half, first)| Box::new(halves(half, first, position, ty)));
    ir::Expr { kind: ExprKind::If(is_earlier.into(), earlier, later), ty: ty.clone(), span: ir::Span::NONE }
}
