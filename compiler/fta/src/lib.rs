//! Fault-tree analysis: exact probabilities, minimal cut sets and importance.
//!
//! A [`Forest`] holds trees, wherever they came from; this crate knows neither files nor models. [`analyse`] takes
//! one top through these stages:
//!
//! 1. `dynamic` finds the parts in which order matters, and solves each as a Markov chain.
//! 2. `encoder` writes the tree as plain boolean logic: one formula if that is exact, else one for each bound.
//! 3. `logic` simplifies a formula and cuts it into independent modules.
//! 4. `diagram` builds a binary decision diagram of each module, racing several orders of its variables.
//! 5. `chance` and `cut_sets` read the answers off the diagrams, and `weigh` says which figure is the headline.
//!
//! Nothing is truncated. Work is counted and never timed, and all functions of reals come from `libm`, so the same
//! tree gives the same digits on any machine.

mod analysis;
mod chance;
mod cut_sets;
mod diagram;
mod dynamic;
mod encoder;
mod forest;
mod law;
mod logic;
mod weigh;

pub use analysis::{Analysis, CutSet, CutSets, Importance, Meaning, Probability, Question, analyse};
pub use faultweave_limits::{Doubt, Limits};
pub use forest::{BetaGroup, Dependency, Forest, Gate, Kind, Node, NodeId, Restriction, Stated, Ties, Top};
pub use law::{Law, Moment, exposure_in_any_mission};
pub use num_bigint::BigUint;
