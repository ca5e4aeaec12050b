//! The page on limits, and specs just inside and outside them. The crates that own the limits test each further.

use faultweave_analysis::limits as spec;
use faultweave_formats::limits as import;
use faultweave_model::interp;
use faultweave_model::ir::Duration;

use crate::faultweave;

#[test]
fn the_page_states_the_limits() {
    let page = include_str!("../../../../docs/limits.md");
    let mib = |bytes: usize| format!("{} MiB", bytes >> 20);
    let limits = [
        ("a spec, with", mib(spec::MAX_FILE_BYTES)),
        ("its tokens", spec::MAX_TOKENS.to_string()),
        ("its declarations", spec::MAX_DECLARATIONS.to_string()),
        ("nesting in a declaration", spec::MAX_NESTING.to_string()),
        ("a chain of constants", spec::MAX_CHAIN.to_string()),
        ("the depth of a signal", spec::MAX_DEPTH.to_string()),
        ("the operations of a signal", spec::MAX_EXPANSION.to_string()),
        ("parameters", spec::MAX_LOCALS.to_string()),
        ("the steps to work out the", spec::MAX_CONSTANT_WORK.to_string()),
        ("the steps to work out all", spec::MAX_SYSTEM_WORK.to_string()),
        ("instances", spec::MAX_INSTANCES.to_string()),
        ("cells of an array", spec::MAX_CELLS.to_string()),
        ("dimensions", spec::MAX_DIMENSIONS.to_string()),
        ("a duration", format!("2^{}", (Duration::MAX_TICKS as f64).log2())),
        ("retries", spec::MAX_RETRIES.to_string()),
        ("expressions, statements", spec::MAX_SIZE.to_string()),
        ("levels of parts", spec::MAX_PART_DEPTH.to_string()),
        ("diagnostics", spec::MAX_DIAGNOSTICS.to_string()),
        ("another tool's file", mib(import::MAX_BYTES)),
        ("words and marks in DOT", import::MAX_ELEMENTS.to_string()),
        ("nesting of subgraphs", import::MAX_NESTING.to_string()),
        ("transitions, or states", import::MAX_TRANSITIONS.to_string()),
        ("variables in GraphWalker", import::MAX_VARIABLES.to_string()),
        ("words and marks in one guard", import::MAX_SCRIPT_TOKENS.to_string()),
        ("nesting of XML", import::MAX_XML_DEPTH.to_string()),
        ("files of an Open-PSA", import::MAX_FILES.to_string()),
        ("events that its common-cause", import::MAX_COMMON_EVENTS.to_string()),
        ("a workbook", mib(import::MAX_UNZIPPED_BYTES)),
        ("cells of all its sheets", import::MAX_CELLS.to_string()),
        ("failure modes", import::MAX_MODES.to_string()),
        ("rows of a sheet", import::MAX_ROWS.to_string()),
        ("columns of a sheet", import::MAX_COLUMNS.to_string()),
        ("transitions in one step", interp::MAX_TRANSITIONS.to_string()),
        ("operations in one step", faultweave_limits::MAX_STEP_WORK.to_string()),
        ("memory for one step", mib(faultweave_limits::MAX_STEP_BYTES)),
        ("ticks in a run", format!("2^{}", interp::MAX_TICKS.ilog2())),
        ("steps in a run", interp::MAX_MADE.to_string()),
        ("a line of an adapter", mib(faultweave_rig::MAX_LINE_BYTES)),
        ("outputs that a log owes", faultweave_rig::monitor::MAX_OWED.to_string()),
        ("a message to the language server", mib(faultweave_lsp::MAX_MESSAGE_BYTES)),
    ];
    for (what, limit) in limits {
        let row = page.lines().find(|line| line.starts_with(&format!("| {what}"))).expect(what);
        assert_eq!(row.split('|').nth(2).unwrap().trim().replace(',', ""), limit, "{row}");
    }
}

/// Makes a spec of a given size.
type Scalable<'a> = &'a dyn Fn(usize) -> String;

/// A spec with these statements in a transition, and these declarations.
fn counter(statements: &str, declarations: &str) -> String {
    format!(
        "input go machine M {{ var x: 0..9 wrap = 0 initial state S {{ on go {{ {statements} }} }} }} {declarations}"
    )
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[track_caller]
fn assert_refused(spec: &str, limit: usize) {
    let (status, _, errors) = faultweave(&[("a.weave", spec.as_bytes())], "check a.weave --format short");
    assert!(
        status == 1 && errors.contains("error[limit]") && errors.contains(&format!(" {limit} ")),
        "{errors}"
    );
}

#[test]
fn every_command_works_just_inside_a_limit() {
    let array = |depth| {
        let (ty, value) = (nested("[", "bool", "; 1]", depth), nested("[", "true", "; 1]", depth));
        counter("x += 1", &format!("signal s: {ty} = {value} invariant I = s == s"))
    };
    let states = |depth| {
        let open = String::from_iter((0..depth).map(|it| format!("initial final state S{it} {{ ")));
        format!("machine M {{ {open}{} }}", "}".repeat(depth))
    };
    let cases: [(Scalable<'_>, usize, usize); 6] = [
        (&|n| counter(&format!("x = {}", nested("(", "x + 1", ")", n)), ""), 246, spec::MAX_NESTING),
        (&|n| counter(&nested("if x < 9 {", "x += 1", "}", n), ""), 123, spec::MAX_NESTING),
        (&states, 127, spec::MAX_NESTING),
        (&array, spec::MAX_DIMENSIONS, spec::MAX_DIMENSIONS),
        (&|n| counter(&format!("x = [1; {n}][x]"), ""), spec::MAX_CELLS, spec::MAX_CELLS),
        (
            &|n| counter("x += 1", &format!("fault f[k: 1..{n}] permanent {{ drop go }}")),
            4096,
            spec::MAX_INSTANCES,
        ),
    ];
    for (spec, most, limit) in cases {
        for command in ["check", "fmt", "ir", "verify"] {
            let (status, _, errors) =
                faultweave(&[("a.weave", spec(most).as_bytes())], &format!("{command} a.weave"));
            assert_eq!(status, 0, "{command} of {most}: {errors}");
        }
        let (status, _, errors) = faultweave(&[("a.weave", spec(most + 1).as_bytes())], "check a.weave");
        assert!(
            status == 1 && errors.contains("error[limit]") && errors.contains(&format!(" {limit}")),
            "{errors}"
        );
    }
}

#[test]
fn too_many_tokens_are_refused_unparsed() {
    assert_refused(&"(".repeat(spec::MAX_TOKENS + 1), spec::MAX_TOKENS);
}

#[test]
fn too_many_declarations_are_refused_unchecked() {
    assert_refused(&"input a\n".repeat(spec::MAX_DECLARATIONS + 1), spec::MAX_DECLARATIONS);
}
