//! Targets that can share a search, and the slices that they are split among. Each is compiled when it is first needed.

use std::cell::OnceCell;

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::Model;

use crate::slice::{Slice, partition};
use crate::space::Space;
use crate::{Limits, Scope, Slicing, Target};

self_cell::self_cell! {
    /// A slice's model, and that compiled.
    struct Compiled {
        owner: Model,
        #[covariant]
        dependent: Space,
    }
}

pub struct Group<'m> {
    model: &'m Model,
    limits: &'m Limits,
    pub scope: Scope,
    /// Its targets, and the position of each among the prover's, in order.
    pub targets: Vec<Target>,
    pub questions: Vec<usize>,
    whole: OnceCell<Space<'m>>,
    parts: OnceCell<Vec<Part>>,
}

/// Targets that are searched for in one slice.
pub struct Part {
    pub questions: Vec<usize>,
    slice: Slice,
    compiled: OnceCell<Compiled>,
}

/// Where some targets are searched for: the whole of a model, or a slice of it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub space: &'a Space<'a>,
    pub slice: Option<&'a Slice>,
    /// The position among the prover's of each target of the space.
    pub questions: &'a [usize],
}

impl Site<'_> {
    /// The position in the space of one of the prover's targets.
    pub fn position(&self, question: usize) -> usize {
        self.questions.binary_search(&question).expect("a target is asked about only where it is compiled")
    }
}

impl<'m> Group<'m> {
    pub fn new(model: &'m Model, scope: Scope, questions: Vec<(usize, Target)>, limits: &'m Limits) -> Self {
        let (questions, targets) = questions.into_iter().unzip();
        Group { model, limits, scope, targets, questions, whole: OnceCell::new(), parts: OnceCell::new() }
    }

    /// The slices, smallest first. A target that is in none needs the whole.
    pub fn parts(&self, interp: &Interpreter<'_>) -> &[Part] {
        let part = |(members, slice): (Vec<usize>, Option<Slice>)| {
            let questions = members.into_iter().map(|at| self.questions[at]).collect();
            Some(Part { questions, slice: slice?, compiled: OnceCell::new() })
        };
        self.parts.get_or_init(|| match self.scope.slicing {
            Slicing::Never => Vec::new(),
            _ => partition(interp, &self.targets, &self.scope, self.limits)
                .into_iter()
                .filter_map(part)
                .collect(),
        })
    }

    /// The site of one of its parts, or of the whole.
    pub fn site<'a>(&'a self, part: Option<&'a Part>) -> Site<'a> {
        let Some(Part { questions, slice, compiled }) = part else {
            let compile = || {
                Space::new(self.model, self.targets.clone(), self.scope.clone(), self.limits)
                    .with_claims_of(self.model)
            };
            return Site { space: self.whole.get_or_init(compile), slice: None, questions: &self.questions };
        };
        let compiled = compiled.get_or_init(|| {
            let target = |question| self.targets[self.questions.partition_point(|it| it < question)].clone();
            let (targets, scope) = (questions.iter().map(target).collect(), slice.scope(&self.scope));
            Compiled::new(slice.cut(self.model), |model| {
                Space::new(model, targets, scope, self.limits).with_claims_of(self.model)
            })
        });
        Site { space: compiled.borrow_dependent(), slice: Some(slice), questions }
    }
}
