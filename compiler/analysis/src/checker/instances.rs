//! Checking the same text for each instance of an array.

use faultweave_diagnostics::Code;
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxNode, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Purpose;
use super::{Checker, Entity, Local, LocalValue, domain};
use crate::facts::{Binding, Domain, Finding};
use crate::limits::MAX_INSTANCES;
use crate::{Kind, Symbol, Ty, Usage};

/// Names, titles and types cost time and room in each instance, though they are no pieces of their own.
const BYTES_PER_PIECE: usize = 64;

impl<'db> Checker<'db> {
    /// The indices that `node` declares.
    pub(super) fn domain(&mut self, node: &impl AstNode) -> Domain {
        let Some(list) = node.child::<ast::ParamList>().filter(|_| node.is_array()) else {
            return Domain::default();
        };
        let mut domain = Domain::default();
        for index in list.children::<ast::Param>() {
            let ty = self.ty(index.child(), Purpose::Stored);
            let is_index = matches!(ty, Ty::Int(..) | Ty::Enum(_) | Ty::Error);
            if !is_index {
                self.report(Code::BadType, &index, format!("an index is a range or an enum, not `{ty}`"));
            }
            domain.0.push(if is_index { ty } else { Ty::Error });
            if domain.count() > MAX_INSTANCES {
                self.report(
                    Code::Limit,
                    &index,
                    format!("an array can have at most {MAX_INSTANCES} instances"),
                );
                domain.0.fill(Ty::Error);
            }
        }
        if domain.0.is_empty() && !self.damaged() {
            self.report(Code::BadType, &list, "an array needs an index, such as `k: 0..2`");
        }
        domain
    }

    /// Checks `text` so many times, and reports each mistake in it once. `name` gives the id of an instance.
    pub(super) fn repeat(
        &mut self,
        (text, count): (&SyntaxNode, usize),
        name: impl Fn(usize) -> String,
        mut check: impl FnMut(&mut Self, usize),
    ) {
        if count == 1 {
            return check(self, 0);
        }
        let (start, recording, mut rounds) = (self.facts.findings.len(), self.recording, 0);
        self.grow(count.saturating_mul(usize::from(text.text_range().len()) / BYTES_PER_PIECE));
        let mut counts = FxHashMap::<_, usize>::default();
        let key = |it: &Finding| (it.diagnostic.code, it.diagnostic.place.clone());
        for instance in 0..count {
            let before = self.facts.findings.len();
            check(self, instance);
            self.recording = false;
            rounds += 1;
            let mut in_round = FxHashSet::default();
            for mut finding in self.facts.findings.split_off(before) {
                let count = counts.entry(key(&finding)).or_default();
                *count += usize::from(in_round.insert(key(&finding)));
                if *count == 1 {
                    if rounds > 1 {
                        finding.diagnostic.message += &format!(", in `{}`", name(instance));
                    }
                    self.facts.findings.push(finding);
                }
            }
            if self.has_errors(start) || !self.grow(1) {
                break;
            }
        }
        self.recording = recording;
        // What is dead in one instance only is there for the others.
        let stands = |it: &Finding| {
            it.diagnostic.is_error() || it.diagnostic.code == Code::AlwaysFails || counts[&key(it)] == rounds
        };
        let kept: Vec<_> = self.facts.findings.drain(start..).filter(stands).collect();
        self.facts.findings.extend(kept);
    }

    /// Checks `text` once for each of `entities`.
    pub(super) fn for_each_of(
        &mut self,
        text: &SyntaxNode,
        entities: &[Entity<'db>],
        mut check: impl FnMut(&mut Self, Entity<'db>),
    ) {
        let db = self.db;
        let name =
            |at: usize| domain(db, entities[at].item).id(entities[at].item.name(db), entities[at].instance);
        self.repeat((text, entities.len()), name, |this, at| check(this, entities[at]));
    }

    /// Checks the item once for each of its instances, which is then the only scope.
    pub(super) fn for_own_instances(&mut self, mut check: impl FnMut(&mut Self)) {
        let (own, indices, name) = (self.own(), domain(self.db, self.item), self.item.name(self.db));
        self.repeat(
            (&self.item.syntax(self.db), indices.count()),
            |instance| indices.id(name, instance),
            |this, instance| {
                this.scopes.push(Entity { instance, ..own });
                check(this);
                this.scopes.pop();
            },
        );
    }

    /// The id of the instance that is being checked, without the path of any part.
    pub(super) fn own_name(&self) -> String {
        domain(self.db, self.item).id(self.item.name(self.db), self.own().instance)
    }

    /// Checks a member once for each of its elements, which is given with its id. Gives the indices of the member.
    pub(super) fn for_elements(
        &mut self,
        member: &SyntaxNode,
        mut check: impl FnMut(&mut Self, usize, String),
    ) -> Domain {
        let (indices, name) = (self.domain(member), self.named(member).0);
        self.repeat(
            (member, indices.count()),
            |element| indices.id(&name, element),
            |this, element| {
                this.scoped(|this| {
                    for ((index, ty), value) in member.params().zip(&indices.0).zip(indices.values(element)) {
                        let Some(name) = index.name() else { continue };
                        let symbol = this.member_symbol(Kind::Index, &index);
                        let symbol = Symbol { offset: Some(name.range().start()), ..symbol };
                        this.declare_index((&name, &symbol), ty, member.range());
                        this.locals.push(Local {
                            symbol,
                            ty: ty.widened(),
                            value: LocalValue::Constant(value),
                        });
                    }
                    check(this, element, indices.id(&name, element));
                });
            },
        );
        indices
    }

    fn declare_index(&mut self, (name, symbol): (&ast::Name, &Symbol), ty: &Ty, visible: TextRange) {
        if let Some(first) = self.locals.iter().find(|it| it.symbol.name == symbol.name) {
            self.duplicate(name, &first.symbol.clone());
        }
        self.record(name, symbol, Usage::Declare);
        if self.recording {
            self.facts.bindings.push(Binding { symbol: symbol.clone(), ty: ty.clone(), visible });
        }
    }

    /// Whether the same text is checked with other values of some index or parameter too.
    pub(super) fn is_repeated(&self) -> bool {
        self.scopes.iter().any(|scope| !domain(self.db, scope.item).0.is_empty())
            || self.locals.iter().any(|it| matches!(it.value, LocalValue::Constant(_)))
    }
}
