//! A Mealy machine in DOT.

#![no_main]

use faultweave_formats::mealy::from_dot;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| faultweave_fuzz::assert_imported(from_dot(bytes, None)));
