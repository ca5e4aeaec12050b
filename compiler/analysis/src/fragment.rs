//! The typed, resolved tree of one declaration.
//!
//! It has the shapes of the model, but stands alone, like an object file. Its places count from the start of the
//! declaration. Each id in it is the number of a [`Target`]: mostly a path, which says by names how to get from the
//! declaration to the thing meant. So it does not depend on what else the system has, and serves every part that it is in.

use std::sync::Arc;

use faultweave_model::Model;
use faultweave_model::ir::{self, IdKind};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Symbol;

/// The way to the part that something is declared in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Route {
    /// It is in none.
    Top,
    /// The one that the fragment itself is in.
    Here,
    /// A position in [`Fragment::hops`].
    Hop(u32),
}

/// A step into one instance of a part.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Hop {
    pub from: Route,
    pub part: Arc<str>,
    pub instance: usize,
}

/// One thing of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    pub route: Route,
    /// A position in [`Fragment::symbols`].
    pub symbol: u32,
    /// Which instance of its declaration, and which element of it if it is a member with indices. Both count from 0.
    pub instance: u32,
    pub element: u32,
}

/// What an id stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// A position in one of the fragment's own tables.
    Own(usize),
    Named(Path),
}

/// What a part gives one of its parameters, other than a constant.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Given {
    Signal(ir::Expr),
    Event(Path),
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Fragment {
    /// What the declaration adds to the model, for all its instances.
    pub model: Model,
    pub targets: Vec<Target>,
    pub hops: Vec<Hop>,
    pub symbols: Vec<Symbol>,
    /// The position in its own tables of each thing that has a name, by instance and element.
    pub exports: FxHashMap<(IdKind, Symbol, u32, u32), usize>,
    /// For a part: by its instance and the name of the parameter.
    pub given: FxHashMap<(usize, Arc<str>), Given>,
}

/// The tables of a fragment that is being made, in which nothing stands twice.
#[derive(Default)]
pub(crate) struct Numbering {
    pub targets: IndexSet<Target, FxBuildHasher>,
    pub hops: IndexSet<Hop, FxBuildHasher>,
    symbols: IndexSet<Symbol, FxBuildHasher>,
}

impl Numbering {
    pub fn symbol(&mut self, symbol: &Symbol) -> u32 {
        self.symbols.get_index_of(symbol).unwrap_or_else(|| self.symbols.insert_full(symbol.clone()).0) as u32
    }

    pub fn id<Id: From<usize>>(&mut self, target: Target) -> Id {
        self.targets.insert_full(target).0.into()
    }

    pub fn finish(self, fragment: &mut Fragment) {
        fragment.targets = self.targets.into_iter().collect();
        fragment.hops = self.hops.into_iter().collect();
        fragment.symbols = self.symbols.into_iter().collect();
    }
}
