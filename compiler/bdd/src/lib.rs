//! Reduced ordered binary decision diagrams with complement edges (Brace, Rudell and Bryant, 1990).
//!
//! Faultweave races its engines against each other, and its answers may not depend on the clock. So what
//! this package adds to the well-known ones is a budget: work is counted exactly, the same on every
//! machine, and any operation can be broken off in the middle and tried again later.
//!
//! A variable is its level: the caller chooses the order. Nothing is freed until [`Manager::collect`].

mod inspect;
mod ops;
mod store;

pub use store::Manager;

/// A boolean function, valid in the manager that made it until a collection that does not keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bdd(u32);

impl Bdd {
    /// The constant true.
    pub const TRUE: Bdd = Bdd(0);
    /// The constant false.
    pub const FALSE: Bdd = Bdd(1);

    /// Whether it is true or false everywhere.
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// Itself, or its negation if `other` is a complement edge.
    fn signed_as(self, other: Bdd) -> Bdd {
        Bdd(self.0 ^ (other.0 & 1))
    }
}

impl From<bool> for Bdd {
    fn from(value: bool) -> Bdd {
        if value { Bdd::TRUE } else { Bdd::FALSE }
    }
}

impl std::ops::Not for Bdd {
    type Output = Bdd;

    fn not(self) -> Bdd {
        Bdd(self.0 ^ 1)
    }
}

/// A variable; those with lower numbers are nearer the root.
pub type Level = u32;

/// Why an operation was broken off. The manager and all earlier results stay valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    /// The budget of work is used up.
    Work,
    /// The budget of memory is, or the system has no more.
    Memory,
    /// The time is up, or the caller has asked to stop.
    Cancelled,
}

/// The result of an operation.
pub type Result<T = Bdd> = std::result::Result<T, Exhausted>;
