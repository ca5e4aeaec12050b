//! The `faultweave` command.

fn main() {}
