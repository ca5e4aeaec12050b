//! Adapters and tests in the user's own language.
//!
//! An adapter has one typed function for each stimulus, which the user fills in, and one for each output, which
//! the user calls. Exported tests call the same functions directly, so they need nothing of Faultweave.
//! `interface` lists those functions under names that every language accepts. Each language has a module,
//! and two templates that hold what does not depend on the spec.

mod c;
mod interface;
mod python;
mod rust;

use std::collections::BTreeSet;

use faultweave_model::suite::{Action, Output, Suite, Test};
use serde_json::Value as Json;

use self::interface::{Function, Identifiers, Interface};
use crate::Subject;
use crate::procedure::purposes;

/// For how many ticks after its last step an exported test follows one course of the spec.
const MAX_OVERTIME: u64 = 1000;

/// The languages that code is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Language {
    C,
    Python,
    Rust,
}

/// An adapter for `subject`, whose entry file is called `spec`.
pub fn adapter(language: Language, spec: &str, subject: &Subject) -> String {
    let part = subject.part.as_ref().map(|part| format!(" --sut {}", part.names.join(",")));
    let (interface, spec) = (Interface::of(subject), remark(&format!("{spec}{}", part.unwrap_or_default())));
    match language {
        Language::C => c::adapter(&interface, &spec),
        Language::Python => python::adapter(&interface, &spec),
        Language::Rust => rust::adapter(&interface, &spec),
    }
}

/// The tests of `suite`, which the subject must agree with, as code that uses its [`adapter`].
pub fn tests(language: Language, spec: &str, subject: &Subject, suite: &Suite) -> Result<String, String> {
    let (interface, spec) = (Interface::of(subject), remark(spec));
    let cases = Case::all(suite, &interface)?;
    Ok(match language {
        Language::C => c::tests(&interface, &spec, &cases),
        Language::Python => python::tests(&interface, &spec, &cases),
        Language::Rust => rust::tests(&interface, &spec, "adapter.rs", &cases),
    })
}

/// The same in Rust as a module to `include!`, which finds the adapter at this absolute path.
pub fn rust_module(spec: &str, adapter: &str, subject: &Subject, suite: &Suite) -> Result<String, String> {
    let interface = Interface::of(subject);
    let tests = rust::tests(&interface, &remark(spec), adapter, &Case::all(suite, &interface)?);
    let stem = spec.strip_suffix(".weave").unwrap_or(spec);
    Ok(format!("mod {} {{\n{tests}}}\n", Identifiers::default().snake("spec", stem)))
}

/// A function with its arguments.
type Call<'a> = (&'a Function<'a>, Vec<Json>);

/// A test, as calls of the interface.
struct Case<'a> {
    test: &'a Test,
    /// The name of its function.
    name: String,
    /// Lines for its comment.
    about: Vec<String>,
    steps: Vec<CaseStep<'a>>,
    /// What the spec does when it is left running, as long as an output may be owed.
    continuation: Vec<Linger<'a>>,
    /// The names of the outputs that it may send after that.
    later: BTreeSet<String>,
}

/// Ticks after the last step, of which all but the last are silent.
struct Linger<'a> {
    ticks: u64,
    /// A JSON list.
    choices: String,
    allowed: Vec<Call<'a>>,
}

struct CaseStep<'a> {
    /// The choices as a JSON list, if there are any.
    choices: Option<String>,
    act: Act<'a>,
    expected: Vec<Call<'a>>,
}

enum Act<'a> {
    Reset,
    Wait(u64),
    Call(Call<'a>),
}

impl<'a> Case<'a> {
    fn all(suite: &'a Suite, interface: &'a Interface<'a>) -> Result<Vec<Self>, String> {
        let mut names = Identifiers::default();
        suite.tests.iter().map(|test| Case::of(test, interface, &mut names)).collect()
    }

    fn of(test: &'a Test, interface: &'a Interface<'a>, names: &mut Identifiers) -> Result<Self, String> {
        let call = |request: &str, name: &str, args: &[Json]| {
            let mut all = interface.stimuli.iter().chain(&interface.outputs);
            let function = all.find(|it| it.request == request && it.subject == name);
            let unknown =
                || format!("test `{}` uses `{name}`, which the machines under test do not have", test.id);
            function.map(|function| (function, args.to_vec())).ok_or_else(unknown)
        };
        let calls = |outputs: &[Output]| -> Result<Vec<_>, _> {
            outputs.iter().map(|it| call("output", &it.name, &it.args)).collect()
        };
        let mut steps = Vec::new();
        for number in 0..=test.run.steps.len() {
            let act = match number.checked_sub(1).map(|index| &test.run.steps[index].action) {
                None => Act::Reset,
                Some(Action::Wait { wait_ms }) => Act::Wait(*wait_ms),
                Some(Action::Input { input, args }) => Act::Call(call("input", input, args)?),
                Some(Action::Inject { inject }) => Act::Call(call("fault", inject, &[true.into()])?),
                Some(Action::Clear { clear }) => Act::Call(call("fault", clear, &[false.into()])?),
                Some(Action::Deliver { deliver, .. }) => Act::Call(call("deliver", deliver, &[])?),
                Some(Action::Set { set, value }) => Act::Call(call("set", set, std::slice::from_ref(value))?),
            };
            let response = test.run.response(number);
            let expected = calls(&response.outputs)?;
            let choices =
                (!response.choices.is_empty()).then(|| Json::from(response.choices.clone()).to_string());
            steps.push(CaseStep { choices, act, expected });
        }
        let (mut continuation, mut later) = (Vec::new(), BTreeSet::new());
        if let needed @ 1.. = test.overtime_ticks(interface.model) {
            let mut course = test.continuation(interface.model);
            let known = Vec::from_iter(course.by_ref().take(needed.min(MAX_OVERTIME) as usize));
            for _ in known.len() as u64..needed {
                later.extend(course.open_tick());
                if course.is_over() {
                    break;
                }
            }
            for stretch in known.split_inclusive(|tick| !tick.is_silent()) {
                if let Some(last) = stretch.last().filter(|tick| !tick.is_silent() || !later.is_empty()) {
                    let choices = Json::from(last.choices.clone()).to_string();
                    continuation.push(Linger {
                        ticks: stretch.len() as u64,
                        choices,
                        allowed: calls(&last.outputs)?,
                    });
                }
            }
        }
        let about = [remark(&test.id)]
            .into_iter()
            .chain(purposes(test).map(|goal| format!("covers {}", remark(goal))));
        Ok(Case {
            test,
            name: names.snake("test", &test.id),
            about: about.collect(),
            steps,
            continuation,
            later,
        })
    }
}

/// A template with each `{{name}}` replaced. What is put in is not looked at again, so it may hold anything.
fn fill(template: &str, parts: &[(&str, &str)]) -> String {
    let mut pieces = template.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").expect("a template closes its braces");
        filled += parts.iter().find(|(key, _)| *key == name).expect("a template names known parts").1;
        filled += rest;
    }
    filled
}

/// The user's text as it may stand in a comment of any language: nothing in it can end one or begin a line.
fn remark(text: &str) -> String {
    text.replace(|it: char| !it.is_alphanumeric() && !" _.,:;#@()[]+-=>'".contains(it), "_")
}

/// A name as it stands in a request or a reply.
fn json(name: &str) -> String {
    Json::from(name).to_string()
}

/// The texts of `items`, with commas between.
fn commas<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(text)).join(", ")
}

/// The texts of `items`, one after the other.
fn each<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect()
}
