//! Names, types, compatibility and lowering, as salsa queries. This crate does no I/O, and no searching.
//!
//! For one answer, call [`compile_text`], [`compile`] or [`analyse`]. To follow edits, keep a [`Database`]:
//!
//! | query | gives | reruns when |
//! | --- | --- | --- |
//! | [`files`], [`items`] | a [`System`]'s files and top-level declarations | any of its files changes |
//! | [`lookup`] | the items with one name | an item is added, removed or renamed |
//! | [`members`], [`domain`], [`interface`] | what other items can know of an item | its text changes, or a constant or type that it uses |
//! | [`check`] | an item's [`Facts`]: names, types, scopes, findings | its text changes, or what it knows of another |
//! | [`diagnostics`] | all findings, with those that need the whole system | any file changes |
//!
//! [`model`] lowers a system that has no errors. [`navigation`] answers an editor's questions.

mod compile;
#[allow(missing_docs, reason = "salsa generates constructors and setters without any")]
mod database;
mod eval;
mod facts;
mod graph;
#[allow(missing_docs, reason = "salsa generates a constructor without any")]
mod item;
pub mod limits;
mod link;
mod lower;
mod member;
pub mod navigation;
mod statics;
mod symbol;
mod system;
mod types;

pub use compile::{Analysis, Rejected, UsageError, analyse, analyse_text, compile, compile_text, model};
pub use database::{Database, Db, File, FileSystem, System, Unreadable, files};
pub use facts::{Binding, Domain, Facts, Interface, Reference};
pub use item::{Item, items, items_of_kind, lookup};
pub use lower::{BUILT_INS, FIELDS, GATES, SEVERITIES, TEMPORAL_OPERATORS, check, domain, interface};
pub use member::{Member, Members, members};
pub use symbol::{Kind, Symbol, Usage};
pub use system::{diagnostics, source};
pub use types::{EnumTy, Ty};
