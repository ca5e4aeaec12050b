//! Questions about a diagram that build nothing.

use std::collections::{BTreeSet, HashSet};

use crate::{Bdd, Level, Manager};

impl Manager {
    /// The variables that are true in the least assignment that satisfies `f`, if one does.
    ///
    /// Least is in the order of the variables, so no other solution has only some of them true.
    pub fn least(&self, mut f: Bdd) -> Option<BTreeSet<Level>> {
        let mut set = BTreeSet::new();
        while !f.is_constant() {
            let level = self.level(f);
            let (low, high) = self.cofactors(f, level);
            set.extend((low == Bdd::FALSE).then_some(level));
            f = if low == Bdd::FALSE { high } else { low };
        }
        (f == Bdd::TRUE).then_some(set)
    }

    /// The value of `f` where each variable has the given value.
    pub fn evaluate(&self, mut f: Bdd, value: impl Fn(Level) -> bool) -> bool {
        while !f.is_constant() {
            let (low, high) = self.cofactors(f, self.level(f));
            f = if value(self.level(f)) { high } else { low };
        }
        f == Bdd::TRUE
    }

    /// How many nodes `f` has.
    pub fn size(&self, f: Bdd) -> usize {
        self.nodes_of(f).len()
    }

    /// The variables that `f` depends on.
    pub fn support(&self, f: Bdd) -> BTreeSet<Level> {
        self.nodes_of(f).into_iter().map(|node| self.level(node)).collect()
    }

    fn nodes_of(&self, f: Bdd) -> HashSet<Bdd> {
        let (mut seen, mut pending) = (HashSet::new(), vec![f]);
        while let Some(f) = pending.pop() {
            if !f.is_constant() && seen.insert(f.signed_as(f)) {
                pending.extend(<[Bdd; 2]>::from(self.cofactors(f, self.level(f))));
            }
        }
        seen
    }
}
