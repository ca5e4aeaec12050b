//! Minimal cut sets as a zero-suppressed decision diagram (Minato, 1993; Rauzy, 1993).
//!
//! A minimal cut set is a least set of variables that makes the formula true while all others are false. Those of a
//! function are those of its low branch, and the variable with each of the high branch's that holds none of them.

pub(crate) mod count;
pub(crate) mod list;

use crate::diagram::store::{Meter, Node, Store, with_room};
use crate::diagram::{self, Diagram};
use crate::logic::Lit;
use crate::logic::modules::Leaf;
use crate::{Doubt, Limits};

/// The family without any set, and the family of the empty set.
const NONE: usize = 0;
const UNIT: usize = 1;

/// What a branch adds to its sets.
#[derive(Clone, Copy, Debug)]
enum Item {
    Variable(usize),
    /// Any one set of another family, which does not have the empty set.
    Family(usize),
}

/// The sets of `without`, and those of `with` joined to `item`.
#[derive(Clone, Copy, Debug)]
struct Branch {
    item: Item,
    without: usize,
    with: usize,
}

/// The minimal cut sets of a formula.
pub(crate) struct Family {
    /// The families from number 2 on, each after those that it names.
    branches: Vec<Branch>,
    root: usize,
}

impl Family {
    /// The minimal cut sets of the last of `diagrams`.
    pub fn of(diagrams: &[Diagram], limits: &Limits) -> Result<Family, Doubt> {
        let (mut branches, mut roots) = (Vec::new(), Vec::new());
        let limits = &limits.less(diagram::bytes(diagrams));
        for diagram in diagrams {
            let known = vec![None; diagram.nodes.len()];
            let limits = &limits.less(size_of_val(&known[..]) + size_of_val(&branches[..]));
            let mut minimiser =
                Minimiser { diagram, known, store: Store::new(), meter: Meter::new(limits, u64::MAX) };
            let Some(root) = with_room(diagram.leaves.len(), || minimiser.minimal(diagram.root)) else {
                return Err(minimiser.meter.halt.unwrap_or(Doubt::Memory));
            };
            let ((nodes, root), first) = (minimiser.store.finish(root), branches.len());
            let number = |edge: Lit| if edge.node() == 0 { edge.0 as usize } else { first + edge.node() + 1 };
            branches.extend(nodes[1..].iter().map(|node| Branch {
                item: match diagram.leaves[node.level as usize] {
                    Leaf::Variable(variable) => Item::Variable(variable),
                    Leaf::Module(module) => Item::Family(roots[module]),
                },
                without: number(node.low),
                with: number(node.high),
            }));
            roots.push(number(root));
        }
        Ok(Family { branches, root: roots.pop().unwrap_or(NONE) })
    }

    fn branch(&self, family: usize) -> Option<Branch> {
        family.checked_sub(2).map(|at| self.branches[at])
    }

    /// The variables that are a cut set on their own.
    pub fn singles(&self) -> Vec<usize> {
        let (mut singles, mut pending) = (Vec::new(), vec![self.root]);
        while let Some(family) = pending.pop() {
            let Some(Branch { item, without, with }) = self.branch(family) else { continue };
            pending.push(without);
            match item {
                Item::Variable(variable) if with == UNIT => singles.push(variable),
                Item::Family(inner) if with == UNIT => pending.push(inner),
                _ => {}
            }
        }
        singles
    }
}

/// Works out the minimal cut sets of one module. In its store, false is [`NONE`] and true is [`UNIT`].
struct Minimiser<'a> {
    diagram: &'a Diagram,
    /// The family of each node of the diagram.
    known: Vec<Option<Lit>>,
    store: Store,
    meter: Meter<'a>,
}

impl Minimiser<'_> {
    fn node(&mut self, level: u32, low: Lit, high: Lit) -> Option<Lit> {
        self.meter.step(&self.store)?;
        Some(if high == Lit::FALSE { low } else { self.store.intern(Node { level, low, high }) })
    }

    fn minimal(&mut self, edge: Lit) -> Option<Lit> {
        // A negated edge is true with no variable at all.
        if edge.is_negated() || edge == Lit::FALSE {
            return Some(Lit::FALSE ^ edge.is_negated());
        }
        if let known @ Some(_) = self.known[edge.node()] {
            return known;
        }
        let Node { level, low, high } = self.diagram.nodes[edge.node()];
        let low = self.minimal(low)?;
        let high = self.minimal(high)?;
        let high = self.without(high, low)?;
        self.known[edge.node()] = Some(self.node(level, low, high)?);
        self.known[edge.node()]
    }

    /// The sets of `family` that hold no set of `smaller`.
    ///
    /// In a monotone function a set of the low branch satisfies the high branch too, so a minimal set there can
    /// hold it only by being equal to it. Then a plain difference will do, which is much less work.
    fn without(&mut self, family: Lit, mut smaller: Lit) -> Option<Lit> {
        // Both families are minimal, so only the family of the empty set has that set.
        if family.node() == 0 {
            return Some(if smaller == Lit::TRUE { Lit::FALSE } else { family });
        }
        let Node { level, low, high } = self.store.nodes[family.node()];
        let is_monotone = self.diagram.is_monotone;
        while self.store.nodes[smaller.node()].level < level {
            smaller = self.store.nodes[smaller.node()].low;
        }
        if family == smaller || smaller == Lit::TRUE && !is_monotone {
            return Some(Lit::FALSE);
        }
        if smaller.node() == 0 {
            return Some(family);
        }
        if let known @ Some(_) = self.store.recall(family, smaller) {
            return known;
        }
        let other = self.store.nodes[smaller.node()];
        let (lacking, having) =
            if other.level == level { (other.low, other.high) } else { (smaller, Lit::FALSE) };
        let new_low = self.without(low, lacking)?;
        let mut new_high = self.without(high, having)?;
        if !is_monotone {
            new_high = self.without(new_high, lacking)?;
        }
        let result = if (new_low, new_high) == (low, high) {
            self.meter.step(&self.store).map(|()| family)?
        } else {
            self.node(level, new_low, new_high)?
        };
        self.store.remember(family, smaller, result);
        Some(result)
    }
}
