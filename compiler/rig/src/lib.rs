//! What stands between a suite and a real rig.
//!
//! A [`Subject`] is what is tested. [`code`] writes adapters and tests in the user's own language, and
//! [`procedure`] tests for a person. [`shrink`] shortens a test that failed, [`monitor`] checks a recorded run,
//! and [`junit`] and [`merge`] take results to a build server. Nothing here starts a process or opens a file.

pub mod code;
pub mod junit;
pub mod merge;
pub mod monitor;
mod names;
pub mod procedure;
pub mod shrink;
mod subject;

pub use names::named;
pub use subject::{Subject, faults_named};

/// The longest line of an adapter or a log. Parsed, it can take forty times as much memory.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// The files of a new project, each with its name.
pub const STARTER: [(&str, &str); 4] = [
    ("faultweave.toml", include_str!("../templates/init/faultweave.toml.in")),
    ("fan.weave", include_str!("../templates/init/fan.weave")),
    ("fan.py", include_str!("../templates/init/fan.py")),
    ("adapter.py", include_str!("../templates/init/adapter.py.in")),
];
