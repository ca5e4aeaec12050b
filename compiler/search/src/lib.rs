//! Finds a run that reaches a target, or proves that none does.
//!
//! There are three kinds of question. A [`Prover`] is asked whether runs of a model reach some [`Target`]s, and with
//! which faults. A [`Leader`] is asked whether a second model does otherwise in one of its runs. And a [`Route`] is
//! a run that only the interpreter gives a meaning.
//!
//! All go to the same `engines`, which take turns by one `schedule`. Turns are measured in work, not time, so the
//! answers are the same on any machine and any number of threads. Threads are those of the current rayon pool.
//!
//! Every answer starts as unknown. Only an engine can make a [`Proof`], and every run is replayed on the interpreter
//! before it is returned.

mod bits;
mod certificate;
mod circuit;
mod claims;
mod code;
mod compare;
mod engines;
mod masking;
mod moves;
mod promela;
mod prover;
mod question;
mod route;
mod schedule;
mod slice;
mod space;
mod witness;

pub use certificate::{aiger, certificate};
pub use compare::{Comparison, Difference, Ending, Equivalence, Follower, Leader, Script};
pub use engines::bdd::Traps;
pub use engines::explicit::{Edge, Graph};
pub use engines::{Method, Proof};
pub use faultweave_limits::{Doubt, Limits, Progress};
pub use masking::{Masking, is_never_met};
pub use moves::{Sample, Sampler};
pub use promela::{Assertion, promela};
pub use prover::{Cause, Causes, CausesQuery, Prover};
pub use question::{Answer, Backend, Query, Scope, Slicing, Target, Unknown};
pub use route::Route;
pub use schedule::{budgets, in_rounds};
pub use slice::isolate;
