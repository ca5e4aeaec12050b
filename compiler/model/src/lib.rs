//! The integrated model, and the plain interpreter that defines what a step of it does.
//!
//! [`ir`] is what the compiler lowers a spec to. [`interp`] gives it its meaning: every run that leaves
//! the tool is replayed there. [`suite`] is the stored form of such runs.

pub mod hash;
pub mod interp;
pub mod ir;
pub mod observers;
pub mod part;
pub mod product;
pub mod size;
pub mod story;
pub mod story_table;
pub mod suite;
pub mod wiring;

pub use ir::Model;
