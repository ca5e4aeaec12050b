//! The symbolic engine: sets of states and whole steps as binary decision diagrams.
//!
//! Running the step's code on bit vectors of diagrams gives one relation for each kind of move. Three
//! things follow from it. A target that no step from *any* state meets is unreachable, with no search.
//! Squaring the relation of a quiet tick gives waits of 2, 4, 8, .. ticks, so a long timer costs its
//! logarithm. And since which faults are allowed is a set of variables too, one fixed point answers
//! for all sets of faults at once.

mod execute;
mod explore;
mod lemma;
mod number;
mod order;
mod relation;
mod step;
mod trace;
mod traps;

pub use explore::{Exploration, Mode};
use faultweave_bdd::{Bdd, Exhausted, Manager};
pub use traps::Traps;

use self::order::Order;
use self::relation::Relation;
use self::step::Step;
use crate::code::Program;
use crate::space::Space;

type Bits = crate::bits::Bits<Bdd>;

/// Operations recurse once for each variable, so a model with more bits than this is left to the explicit engine.
const MAX_BITS: u64 = 1 << 16;

/// Garbage is not collected while there are fewer nodes than this.
const MIN_COLLECTED: usize = 3 << 16;

/// Why the engine has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Halt {
    /// It can go on if given more.
    Exhausted(Exhausted),
    /// A reachable step is beyond what the compiled code handles, so it cannot answer this question.
    Stuck,
}

impl From<Exhausted> for Halt {
    fn from(exhausted: Exhausted) -> Halt {
        Halt::Exhausted(exhausted)
    }
}

/// What the engine knows about a model, whatever the question. It is filled in as budgets allow.
#[derive(Default)]
pub struct Symbolic {
    bdd: Manager,
    /// Whether it has come to a fixed point, which makes it likely to do so again.
    pub has_won: bool,
    order: Order,
    /// The relation of each kind of move.
    relations: Vec<Relation>,
    /// The relations of 1, 2, 4, .. quiet ticks.
    waits: Vec<Step>,
    /// How many nodes there may be before the next collection.
    collect_at: usize,
}

impl Symbolic {
    /// The engine for a model, unless that has more than [`MAX_BITS`].
    fn new(space: &Space<'_>, program: &Program) -> Option<Symbolic> {
        (space.bits() <= MAX_BITS).then(|| Symbolic {
            bdd: Manager::default(),
            has_won: false,
            order: Order::new(space, program),
            relations: Vec::new(),
            waits: Vec::new(),
            collect_at: MIN_COLLECTED,
        })
    }

    /// Collects garbage if there is much, or if `now`. Only the engine's own diagrams and `kept` survive.
    fn collect_garbage(&mut self, now: bool, kept: impl Iterator<Item = Bdd>) {
        if now || self.bdd.nodes() > self.collect_at {
            let own = self
                .relations
                .iter()
                .flat_map(Relation::diagrams)
                .chain(self.waits.iter().flat_map(Step::diagrams));
            self.bdd.collect(own.chain(kept));
            self.collect_at = MIN_COLLECTED.max(self.bdd.nodes() * 2);
        }
    }
}
