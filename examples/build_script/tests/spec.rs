//! The tests that build.rs has made of the spec.

include!(concat!(env!("OUT_DIR"), "/door.rs"));
