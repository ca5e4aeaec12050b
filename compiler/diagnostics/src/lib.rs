//! What Faultweave tells a user about a spec: one [`Diagnostic`] type, the registry of its [`Code`]s, and a
//! renderer for each kind of reader. This crate knows nothing of the language.

mod codes;
mod diagnostic;
pub mod render;
mod source;
pub mod wording;

pub use codes::{Code, Severity, reference};
pub use diagnostic::{Diagnostic, Edit, Fix, Label};
pub use source::{Position, Source, Span};
