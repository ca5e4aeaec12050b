//! A fault tree in the Galileo format.

#![no_main]

use faultweave_formats::galileo::read;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| faultweave_fuzz::assert_trees(read(bytes)));
