//! Verdicts, causes and trees. They are asked for through the library, which gives them as JSON.

mod requirements;
mod trees;
