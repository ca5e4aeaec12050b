//! An Open-PSA model. A form feed begins the next file, which the others can include by its number.

#![no_main]

use faultweave_fuzz::{assert_trees, read_open_psa};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_trees(read_open_psa(&Vec::from_iter(bytes.split(|&byte| byte == b'\x0c'))));
});
