//! Layouts, and the SVG that shows them.

mod block;
mod canvas;
mod layered;
mod listing;
mod pages;
mod routes;
mod sequence;
mod symbols;
mod tree;

pub use block::wrapped;
pub use layered::layered;
pub use sequence::sequence;
pub use tree::tree;
