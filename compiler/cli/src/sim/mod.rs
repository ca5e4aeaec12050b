//! The simulator: a run that can be added to and taken back, and the conversation that steers it.

mod console;
pub mod runs;
mod session;
mod typed;
mod view;

pub use console::Console;
pub use session::Session;
