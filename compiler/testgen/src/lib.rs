//! Test generation.
//!
//! A [`Criterion`] turns a model into goals. The goals are handed to the search engines, the runs that
//! come back are joined into few tests, and the interpreter gives each its expected outputs.
//!
//! [`generate`] is the place to start reading. Imports run one way, from there down to `goal`.

mod audit;
pub mod complete;
mod cover;
mod credit;
mod criteria;
pub mod detour;
pub mod explore;
pub mod failures;
mod fallible;
mod fence;
mod fingerprint;
mod generate;
mod goal;
mod keep;
mod memory;
mod mitigated;
mod mitigation_tests;
pub mod mutants;
mod naming;
mod options;
mod pair_criterion;
mod part;
mod postman;
mod random;
mod reasons;
mod risk;
mod tour;
pub mod usage;
mod withheld;

pub use audit::audit;
pub use credit::{effects_unshown, goals_met};
pub use criteria::Criterion;
pub use fence::fenced;
pub use fingerprint::fingerprints;
pub use generate::generate;
pub use options::Options;
pub use random::RandomMoves;
