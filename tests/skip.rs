//! For the tests of any crate that need a tool which may be missing.

/// Says that a test is skipped for want of a tool, or fails it where all tools must be there.
pub fn skip(tool: &str) {
    use std::io::Write;
    assert!(std::env::var_os("FAULTWEAVE_REQUIRE_TOOLS").is_none(), "this test needs {tool}");
    // `eprintln!` would be captured and never shown.
    let _ = writeln!(std::io::stderr(), "skipped a test that needs {tool}");
}
