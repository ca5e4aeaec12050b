//! Compiles the generated parser, with the C compiler that Rust links with.

#![allow(clippy::disallowed_macros, reason = "cargo reads what a script prints")]

fn main() {
    println!("cargo::rerun-if-changed=src/parser.c");
    cc::Build::new()
        .std("c11")
        .include("src")
        .file("src/parser.c")
        .warnings(false)
        .compile("tree-sitter-faultweave");
}
