//! Checks the spec, and writes its suite as Rust tests.

use faultweave::build;

fn main() {
    build::script(|context| {
        let spec = context.load("spec/door.weave")?;
        build::rust_tests(&spec, &spec.test_options()?, "tests/adapter/mod.rs")
    });
}
