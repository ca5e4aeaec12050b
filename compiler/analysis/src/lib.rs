//! Names, types, compatibility and lowering, as salsa queries. This crate does no I/O, and no searching.
//!
//! For one answer, call [`compile_text`], [`compile`] or [`analyse`]. To follow edits, keep a [`Database`]:
//!
//! | query | gives | reruns when |
//! | --- | --- | --- |
//! | [`files`], [`items`] | a [`System`]'s files and declarations, also those in components | any of its files changes |
//! | [`lookup`] | the items with one name | an item is added, removed or renamed |
//! | [`members`], [`domain`], [`interface`] | what other items can know of an item | its text changes, or a constant or type that it uses |
//! | [`check`] | an item's [`Facts`]: its typed tree, names, scopes and findings | its text changes, or what it knows of another |
//! | [`diagnostics`] | all findings, with those that need the whole system | any file changes |
//!
//! A declaration in a component is checked once for each [`Variant`], however many parts have that. [`model`] lowers a
//! system that has no errors: it copies each typed tree into each part, and turns its paths into ids.
//! [`navigation`] answers an editor's questions.

mod checker;
mod compile;
#[allow(missing_docs, reason = "salsa generates a constructor without any")]
mod component;
#[allow(missing_docs, reason = "salsa generates constructors and setters without any")]
mod database;
mod eval;
mod expansion;
mod facts;
mod fragment;
mod graph;
#[allow(missing_docs, reason = "salsa generates a constructor without any")]
mod item;
pub mod limits;
mod lower;
mod member;
pub mod navigation;
mod path;
mod statics;
mod symbol;
mod system;
mod types;

pub use checker::{BUILT_INS, FIELDS, GATES, SEVERITIES, TEMPORAL_OPERATORS, check, domain, interface};
pub use compile::{Analysis, Rejected, UsageError, analyse, analyse_text, compile, compile_text, model};
pub use component::{Variant, contents, inside};
pub use database::{Database, Db, File, FileSystem, System, Unreadable, files};
pub use facts::{Binding, Domain, Elements, Facts, Interface, Reference};
pub use item::{Item, items, items_of_kind, lookup, lookup_in};
pub use member::{Member, Members, members};
pub use symbol::{Kind, Symbol, Usage};
pub use system::{diagnostics, source};
pub use types::{EnumTy, Ty};
