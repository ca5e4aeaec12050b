//! Which engines take part in each kind of search, and with what shares.
//!
//! A unit of work takes about 30 ns, and one of decision diagrams about four times that.

use crate::Method::{self, *};

/// What an engine is granted.
#[derive(Clone, Copy)]
pub struct Grant {
    pub method: Method,
    /// The work of its first turn, and how much the first engine of the table has done by then.
    pub(super) first: u64,
    pub(super) after: u64,
    /// What it gets from then on for every 16 units of the first engine, at a pace of 1.
    pub(super) share: u64,
    /// The work of its first turn if the first engine is slow by then.
    pub(super) first_if_slow: u64,
}

impl Grant {
    /// How many units of the other engines take as long as one of its own.
    pub(super) fn cost(self) -> u64 {
        if self.method == Bdd { 4 } else { 1 }
    }

    /// The same with a first turn that is so many times as long.
    pub fn lengthened(self, factor: u64) -> Grant {
        Grant { first: self.first * factor, first_if_slow: self.first_if_slow * factor, ..self }
    }
}

const fn grant(method: Method, after: u64, first: u64, share: u64) -> Grant {
    Grant { method, first, after, share, first_if_slow: first }
}

/// The costs of one kind of search.
#[derive(Clone, Copy)]
pub struct Table {
    grants: &'static [Grant],
    /// The others' shares are divided by this while the first engine is getting on well.
    pub(super) restraint: u64,
    /// Whether the engines that can go either way take one tick at a time, and so find a shortest run.
    pub is_breadth_first: bool,
    /// Whether its engines all work on one model, and so can share lemmas.
    pub(super) shares_lemmas: bool,
}

impl Table {
    /// Its grants; only that of `engine`, if one is named.
    pub fn grants(self, engine: Option<Method>) -> impl Iterator<Item = Grant> {
        self.grants.iter().copied().filter(move |it| engine.is_none_or(|only| only == it.method))
    }
}

const fn led(restraint: u64, grants: &'static [Grant]) -> Table {
    Table { grants, restraint, is_breadth_first: false, shares_lemmas: true }
}

const fn even(grants: &'static [Grant]) -> Table {
    Table { shares_lemmas: false, ..led(1, grants) }
}

const fn breadth_first(grants: &'static [Grant]) -> Table {
    Table { is_breadth_first: true, ..even(grants) }
}

/// Showing that some move always takes a transition.
pub const STANDSTILL: Grant = grant(Induction, 0, 100_000, 2);

/// Showing that no place has a run-time error.
pub const PLACES: Grant = grant(Places, 2_000_000, 2_000_000, 32);

/// Narrow data. Listing the states ends most small searches in its first turn, and most large ones in the end.
pub const NARROW: Table = led(
    160,
    &[
        grant(Explicit, 0, 150_000, 16),
        Grant { first_if_slow: 6_000_000, ..grant(Bdd, 0, 1_500_000, 16) },
        grant(Induction, 1_500_000, 60_000, 3),
        grant(Bmc, 1_500_000, 100_000, 8),
        grant(Simulation, 1_500_000, 100_000, 4),
        grant(Ic3, 3_000_000, 300_000, 12),
        grant(Guided, 3_000_000, 100_000, 2),
        grant(SeededBmc, 6_000_000, 300_000, 4),
        grant(Houdini, 3_000_000, 600_000, 16),
    ],
);

/// The same for causes, which the diagrams find for all sets of faults at once.
pub const NARROW_CAUSES: Table = led(
    160,
    &[
        grant(Explicit, 0, 150_000, 16),
        grant(Bdd, 0, 6_000_000, 16),
        grant(Induction, 1_500_000, 60_000, 3),
        grant(Bmc, 1_500_000, 100_000, 8),
        grant(Simulation, 1_500_000, 100_000, 4),
        grant(Ic3, 3_000_000, 300_000, 12),
    ],
);

/// Causes of one order. Only the engines that can do without those that are known take part, and one that helps them.
pub const ORDER: Table = led(
    1,
    &[grant(Simulation, 0, 100_000, 16), grant(Ic3, 0, 300_000, 128), grant(Houdini, 2_000_000, 600_000, 16)],
);

/// An inductive invariant for a target that is known to be unreachable. Simulation only serves the others.
pub const INVARIANT: Table = led(
    1,
    &[
        grant(Simulation, 0, 300_000, 16),
        grant(Ic3, 0, 300_000, 64),
        grant(Houdini, 0, 600_000, 64),
        grant(Bdd, 200_000, 1_500_000, 16),
    ],
);

/// Wide data or long timers.
pub const WIDE: Table = led(4, &WIDE_GRANTS);

const WIDE_GRANTS: [Grant; 9] = [
    grant(Explicit, 0, 20_000, 16),
    grant(Guided, 0, 40_000, 2),
    grant(Induction, 0, 60_000, 3),
    grant(Bmc, 0, 200_000, 8),
    grant(Simulation, 0, 300_000, 12),
    grant(Ic3, 0, 200_000, 16),
    grant(Bdd, 0, 1_500_000, 16),
    grant(SeededBmc, 400_000, 500_000, 12),
    grant(Houdini, 400_000, 600_000, 20),
];

/// Wide data in few values, or a model that decision diagrams have mastered before.
/// The diagrams come second and get a larger share.
pub const SYMBOLIC: Table = Table {
    grants: &{
        let [explicit, guided, induction, bmc, simulation, ic3, bdd, seeded_bmc, houdini] = WIDE_GRANTS;
        [explicit, Grant { share: 24, ..bdd }, guided, induction, bmc, simulation, ic3, seeded_bmc, houdini]
    },
    ..WIDE
};

/// A shorter run than one that is known, in such a model.
pub const SYMBOLIC_SHORTEST: Table = breadth_first(&[
    grant(Bdd, 0, 4_000_000, 16),
    grant(Explicit, 0, 100_000, 8),
    grant(Bmc, 0, 300_000, 16),
]);

/// A shorter run than one that is known. Only the engines that find a shortest one take part.
pub const SHORTEST: Table = breadth_first(&[
    grant(Explicit, 0, 100_000, 16),
    grant(Bmc, 0, 300_000, 16),
    grant(Bdd, 0, 1_500_000, 16),
]);

/// A mutant of a spec with few states.
pub const SMALL_MUTANT: Table = even(&[
    grant(Explicit, 0, 30_000, 16),
    grant(Guided, 0, 20_000, 4),
    grant(Induction, 0, 60_000, 4),
    grant(Simulation, 0, 100_000, 16),
    grant(Bmc, 0, 100_000, 16),
    grant(Ic3, 0, 200_000, 32),
    grant(SeededBmc, 500_000, 300_000, 8),
    grant(Bdd, 500_000, 500_000, 8),
    grant(Houdini, 500_000, 500_000, 16),
]);

/// A mutant of a spec whose states take a moment to list.
pub const LISTABLE_MUTANT: Table = even(&[
    grant(Simulation, 0, 100_000, 16),
    grant(Induction, 0, 60_000, 2),
    grant(Ic3, 0, 200_000, 24),
    grant(Explicit, 0, 2_000_000, 256),
    grant(Bmc, 0, 200_000, 8),
    grant(Guided, 0, 50_000, 16),
    grant(SeededBmc, 600_000, 300_000, 4),
    grant(Bdd, 400_000, 500_000, 8),
    grant(Houdini, 300_000, 3_000_000, 128),
]);

/// A mutant of a spec with more states. The two side by side differ in few gates. Induction comes after IC3, so
/// that it has the lemmas.
pub const NARROW_MUTANT: Table = even(&[
    grant(Simulation, 0, 300_000, 40),
    grant(Ic3, 0, 300_000, 120),
    grant(Induction, 60_000, 400_000, 24),
    grant(Bmc, 100_000, 300_000, 32),
    grant(Guided, 100_000, 50_000, 4),
    grant(SeededBmc, 600_000, 300_000, 16),
    grant(Explicit, 600_000, 500_000, 16),
    grant(Bdd, 600_000, 500_000, 16),
    grant(Houdini, 200_000, 3_000_000, 120),
]);

/// A mutant of a spec with wide data, which has far too many states to list.
pub const WIDE_MUTANT: Table = even(&[
    grant(Simulation, 0, 300_000, 40),
    grant(Ic3, 0, 300_000, 120),
    grant(Induction, 60_000, 400_000, 24),
    grant(Bmc, 100_000, 300_000, 32),
    grant(Guided, 100_000, 50_000, 4),
    grant(SeededBmc, 600_000, 500_000, 24),
    grant(Bdd, 8_000_000, 300_000, 4),
    grant(Houdini, 200_000, 3_000_000, 120),
]);

/// A few steps on from the end of a run that the two have made together.
pub const ONWARD: Table = even(&[
    grant(Guided, 0, 30_000, 16),
    grant(Bmc, 30_000, 300_000, 64),
    grant(Simulation, 30_000, 300_000, 64),
]);

/// Two versions of a spec.
pub const VERSION: Table = even(&[
    grant(Guided, 0, 100_000, 16),
    grant(Induction, 0, 150_000, 16),
    grant(Simulation, 0, 300_000, 16),
    grant(Bmc, 0, 300_000, 32),
    grant(Ic3, 0, 400_000, 64),
    grant(SeededBmc, 500_000, 500_000, 16),
]);

/// The first step in which two versions differ, once some such step is known.
pub const FIRST_DEPARTURE: Table =
    breadth_first(&[grant(Guided, 0, 300_000, 16), grant(Bmc, 0, 300_000, 32)]);

/// Runs that only the interpreter can make.
pub const INTERPRETED: Table = even(&[grant(Guided, 0, 100_000, 16)]);
