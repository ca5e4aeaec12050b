//! Finds a run that reaches a target, or proves that none does.
//!
//! A [`Searcher`] compiles a model for some [`Target`]s and then answers questions about them. Two engines
//! take turns at each question: explicit breadth-first search, which is best where data is narrow, and a
//! symbolic one, for wide data, long timers and many faults. Their turns are measured in work, not time,
//! so the answers are the same on any machine and any number of threads. Where neither gets far, random runs
//! with long waits get a share too. Threads are those of the
//! current rayon pool.
//!
//! [`Answer::Unreachable`] is always a proof, and every run is replayed on the interpreter before it is returned.

mod aut;
mod causes;
mod code;
mod explicit;
mod graph;
mod limits;
mod probe;
mod promela;
mod question;
mod race;
mod searcher;
mod space;
mod symbolic;
mod witness;

pub use causes::{Cause, Causes, CausesQuery};
pub use graph::{Edge, Graph};
pub use limits::{Limits, Progress};
pub use promela::{Assertion, promela};
pub use question::{Answer, Backend, Doubt, Engines, Query, Scope, Target, Unknown};
pub use searcher::Searcher;
