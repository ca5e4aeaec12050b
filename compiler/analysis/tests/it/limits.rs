//! Past a limit there is one diagnostic, and below it a model. These run on a test's small stack.

use std::path::Path;

use faultweave_analysis::limits::*;
use faultweave_analysis::{analyse, analyse_text, compile_text};
use faultweave_diagnostics::Code;

/// `first`, then a line for each of `1..=count` with its number and the one before.
fn chain(first: &str, count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).fold(format!("{first}\n"), |text, n| text + &line(n, n - 1) + "\n")
}

#[track_caller]
fn assert_limit(text: &str) {
    let codes: Vec<_> = analyse_text(text).diagnostics().iter().map(|it| it.code).collect();
    assert_eq!(codes, [Code::Limit]);
}

#[test]
fn chains_are_bounded() {
    let constants = |count| {
        chain(&format!("const Last = C{count}\nconst C0 = 0"), count, |n, m| format!("const C{n} = C{m} + 1"))
    };
    let functions = |count| {
        chain(&format!("const Last = f{count}()\nfn f0(): int = 0"), count, |n, m| {
            format!("fn f{n}(): int = f{m}() + 1")
        })
    };
    let signals = |count| chain("signal s0: bool = true", count, |n, m| format!("signal s{n}: bool = !s{m}"));
    let triggers = |count| {
        chain("fault f0 permanent\nhazard H = active(f0)", count, |n, m| {
            format!("fault f{n} permanent {{ triggers f{m} }}")
        })
    };
    for text in [&constants as &dyn Fn(usize) -> String, &functions, &signals, &triggers] {
        compile_text(&text(250)).unwrap();
        assert_limit(&text(3000));
    }
    assert_limit(&chain("signal s: int = 0", 1000, |n, _| {
        format!("fault f{n} permanent {{ override s = nominal + 1 }}")
    }));
}

#[test]
fn the_deepest_expression_lowers() {
    compile_text(&format!("const A = {}1{}", "(".repeat(250), ")".repeat(250))).unwrap();
    compile_text(&format!("signal s: int = 1{}", " + 1".repeat(250))).unwrap();
}

#[test]
fn sizes_are_bounded() {
    assert_limit("type T = [bool; 1_000_000_000_000]");
    assert_limit("const A = [[[0; 1000]; 1000]; 1000]");
    assert_limit("channel c(1_000_000)");
    assert_limit("fault f[k: -9223372036854775807..9223372036854775806] permanent");
    assert_limit("machine M[k: 1..4096] { var a: [bool; 60_000] = [true; 60_000]  initial state S }");
    assert_limit("const N = count(i in 0..1_000_000_000_000: true)");
    assert_limit("tick 1ms  channel c(1) within 1_000_000_000h");
    assert_limit(&chain("signal s0: int = 1", 40, |n, m| format!("signal s{n}: int = s{m} + s{m}")));
    assert_limit(&chain("type T0 = bool", 40, |n, m| format!("type T{n} = [T{m}; 1]")));
    assert_limit(&" ".repeat(MAX_FILE_BYTES + 1));
}

#[test]
fn a_chain_of_gates_may_be_long() {
    let count = 100_000;
    let gates = chain(&format!("tree T {{ top = g0  event g{count} external"), count, |n, m| {
        format!("gate g{m} = not(g{n})")
    });
    let model = compile_text(&(gates + "}")).unwrap();
    assert_eq!(model.trees[0].top.index(), count + 1);
}

#[test]
fn a_flood_of_mistakes_is_cut_short() {
    let analysis = analyse_text(&chain("", 2000, |n, _| format!("const C{n} = missing{n}")));
    assert_eq!(analysis.diagnostics().len(), MAX_DIAGNOSTICS);
    assert!(analysis.diagnostics().last().unwrap().message.ends_with("1500 more diagnostics are not shown"));
}

#[test]
fn local_names_are_bounded() {
    let lets =
        |count| chain("machine M { initial state S { entry {", count, |n, _| format!("let a{n} = 0")) + "}}}";
    compile_text(&lets(MAX_LOCALS)).unwrap();
    assert_limit(&lets(MAX_LOCALS + 1));
}

#[test]
fn products_of_sizes_are_bounded() {
    let title = "x".repeat(1 << 20);
    assert_limit(&format!("fault f[k: 1..4096] \"{title}\" permanent"));
    // Each of these takes as many steps as it has cells, and only the first names them all.
    let count = MAX_SYSTEM_WORK / MAX_CELLS + 1;
    let first = chain("const All = [", count, |n, _| format!("C{n},")) + "]";
    assert_limit(&chain(&first, count, |n, _| format!("const C{n} = [0; {MAX_CELLS}][0]")));
}

#[test]
fn the_files_of_a_system_are_bounded_together() {
    let half = format!("/*{}*/", "x".repeat(MAX_FILE_BYTES / 2));
    let files =
        |path: &Path| Ok(if path == "main" { "import \"a\" import \"b\"".into() } else { half.clone() });
    let analysis = analyse(Path::new("main"), &files, &[]).unwrap();
    let messages: Vec<_> = analysis.diagnostics().iter().map(|it| &it.message).collect();
    assert_eq!(messages, ["with `a`, the system has more than 32 MiB or 2000000 tokens"]);
}
