//! Tests as numbered procedures, for a person at a bench.

use std::fmt::Write;

use faultweave_formats::markdown::code;
use faultweave_model::ir::show_millis;
use faultweave_model::suite::{Action, Response, Suite, Test, show_json, show_list};

/// How a name or a value is set off from the words around it.
type Quote = fn(&str) -> String;

/// One step, in words.
struct Instruction {
    act: String,
    expect: String,
}

/// The steps of a test, from the reset on.
fn instructions(suite: &Suite, test: &Test, quote: Quote) -> Vec<Instruction> {
    let act = |action: &Action| match action {
        Action::Input { .. } => format!("Give the input {}", quote(&action.to_string())),
        Action::Wait { wait_ms } => format!("Wait {}", show_millis(*wait_ms)),
        Action::Inject { inject } => format!("Inject the fault {}", quote(inject)),
        Action::Clear { clear } => format!("Clear the fault {}", quote(clear)),
        Action::Deliver { deliver, empty: true } => {
            format!("Deliver on {}, where no message should be waiting", quote(deliver))
        }
        Action::Deliver { deliver, .. } => format!("Deliver the oldest message on {}", quote(deliver)),
        Action::Set { set, value } => format!("Set {} to {}", quote(set), quote(&show_json(value))),
    };
    let instruction = |(mut act, Response { choices, outputs }): (String, &Response)| {
        if !choices.is_empty() {
            act += &format!(", with the free values {}", quote(&show_list(choices)));
        }
        let (late, strict): (Vec<_>, Vec<_>) =
            outputs.iter().partition(|it| suite.tolerances_ms.contains_key(&it.name));
        let in_order = Vec::from_iter(strict.iter().map(|output| quote(&output.to_string()))).join(", then ");
        let within = late.iter().map(|it| {
            format!("{} within {}", quote(&it.to_string()), show_millis(suite.tolerances_ms[&it.name]))
        });
        let parts = Vec::from_iter(Some(in_order).filter(|it| !it.is_empty()).into_iter().chain(within));
        Instruction { act, expect: if parts.is_empty() { "no new output".into() } else { parts.join("; ") } }
    };
    let reset = ("Reset the system, with no fault active".to_owned(), &test.run.start);
    let steps = test.run.steps.iter().map(|step| (act(&step.action), &step.response));
    [reset].into_iter().chain(steps).map(instruction).collect()
}

/// The goals that a reader cares about. Mutants are too many, and their ids say nothing.
pub(crate) fn purposes(test: &Test) -> impl Iterator<Item = &str> {
    test.covers.iter().filter(|goal| !goal.kind().is_mutation()).map(|goal| &**goal)
}

/// A table with a header and a row for each step. Its last columns are left for the tester to fill in.
pub fn table(suite: &Suite) -> Vec<[String; 7]> {
    let mut rows =
        vec![["Test", "Step", "Action", "Expected", "Covers", "Observed", "Result"].map(String::from)];
    for test in &suite.tests {
        let mut covers = Vec::from_iter(purposes(test)).join(", ");
        for (number, Instruction { act, expect }) in
            instructions(suite, test, str::to_owned).into_iter().enumerate()
        {
            let (id, covers) = (test.id.clone(), std::mem::take(&mut covers));
            rows.push([id, number.to_string(), act, expect, covers, String::new(), String::new()]);
        }
    }
    rows
}

/// A Markdown page with a section for each test.
pub fn markdown(spec: &str, suite: &Suite) -> String {
    let mut page = format!("# Test procedures for {}\n\n", code(spec));
    if !suite.sut.is_empty() {
        page += &format!("Under test: {}.\n\n", code(&suite.sut.join(", ")));
    }
    if let Some(hash) = &suite.model_hash {
        page += &format!("Hash of the model: {}.\n\n", code(hash));
    }
    page += "A test passes if each step gives the outputs that it lists, and no others. \
             An output that follows a wait comes at its end.\n";
    for (number, test) in (1..).zip(&suite.tests) {
        let _ = writeln!(page, "\n## {number}. {}\n", code(&test.id));
        if let Some(failure) = &test.failure {
            let _ = writeln!(page, "This is a test of the failure {}.\n", code(failure));
        }
        let goals = Vec::from_iter(purposes(test).map(code));
        if !goals.is_empty() {
            let _ = writeln!(page, "Covers {}.\n", goals.join(", "));
        }
        for (number, Instruction { act, expect }) in instructions(suite, test, code).iter().enumerate() {
            let _ = writeln!(page, "{number}. {act}. Expect {expect}.");
        }
        page += "\nResult: pass / fail at step ____  Tester: ________  Date: ________\n";
    }
    page
}
