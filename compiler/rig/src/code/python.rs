//! Python: an adapter, and tests for pytest.

use faultweave_model::ir::Type;
use serde_json::Value as Json;

use super::interface::{Function, Interface};
use super::{Act, Call, Case, commas, each, fill, json};

pub fn adapter(interface: &Interface<'_>, spec: &str) -> String {
    let method = |function: &Function<'_>, body: &str| {
        let params = each(&function.params, |(name, ty)| format!(", {name}: {}", type_name(interface, ty)));
        let Function { name, about, .. } = function;
        format!("\n    def {name}(self{params}) -> None:\n        \"\"\"{about}\"\"\"\n        {body}\n")
    };
    let outputs = each(&interface.outputs, |it| {
        let args = each(&it.params, |(name, _)| format!(", {name}"));
        method(it, &format!("self.report({}{args})", json(it.subject)))
    });
    let stubs =
        each(&interface.stimuli, |it| method(it, &format!("raise NotImplementedError(\"{}\")", it.name)));
    let cases = each(&interface.stimuli, |Function { request, subject, name, .. }| {
        let case = |key: &str, rest: &str, args: &str| {
            format!("        case {{\"{key}\": {}{rest}}}:\n            sut.{name}({args})\n", json(subject))
        };
        match *request {
            "input" => case("input", ", \"args\": args", "*args"),
            "set" => case("set", ", \"value\": value", "value"),
            "fault" => case("inject", "", "True") + &case("clear", "", "False"),
            other => case(other, "", ""),
        }
    });
    let literal = if (outputs.clone() + &stubs).contains("Literal[") { ", Literal" } else { "" };
    let parts =
        [("spec", spec), ("literal", literal), ("outputs", &outputs), ("stubs", &stubs), ("cases", &cases)];
    fill(include_str!("../../templates/adapter.py.in"), &parts)
}

pub fn tests(interface: &Interface<'_>, spec: &str, cases: &[Case<'_>]) -> String {
    let tolerances = commas(&interface.tolerances, |(name, ms)| format!("{}: {ms}", json(name)));
    let tolerances = format!("{{{tolerances}}}");
    let (tick, tests) = (interface.model.tick_ms.to_string(), each(cases, test));
    let parts = [("spec", spec), ("tick", &tick), ("tolerances", &tolerances), ("tests", &tests)];
    fill(include_str!("../../templates/tests.py.in"), &parts)
}

fn test(case: &Case<'_>) -> String {
    let output = |(function, args): &Call<'_>| {
        format!("[{}{}]", json(function.subject), each(args, |arg| format!(", {}", literal(arg))))
    };
    let steps = each(&case.steps, |step| {
        let choices = each(&step.choices, |choices| format!("    bench.choose({})\n", json(choices)));
        let act = match &step.act {
            Act::Reset => format!("reset({})", each(case.test.failure.as_deref(), json)),
            Act::Wait(ms) => format!("wait({ms})"),
            Act::Call((function, args)) => format!("sut.{}({})", function.name, commas(args, literal)),
        };
        format!("{choices}    bench.{act}\n    bench.expect({})\n", commas(&step.expected, output))
    });
    let continuation = each(&case.continuation, |it| {
        let allowed = each(&it.allowed, |call| format!(", {}", output(call)));
        format!("    bench.linger({}, {}{allowed})\n", it.ticks, json(&it.choices))
    });
    let later = commas(&case.later, |name| json(name));
    let about = each(&case.about, |line| format!("    # {line}\n"));
    format!(
        "\n\ndef {}() -> None:\n{about}    bench = Bench()\n{steps}{continuation}    bench.finish({later})\n",
        case.name
    )
}

fn type_name(interface: &Interface<'_>, ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Int { .. } => "int".into(),
        Type::Enum { id, .. } => {
            format!("Literal[{}]", commas(&interface.enums[*id].declared.values, |it| json(it)))
        }
        Type::Array { element, .. } => format!("list[{}]", type_name(interface, element)),
    }
}

/// JSON's numbers and strings are Python's too.
fn literal(value: &Json) -> String {
    match value {
        Json::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Json::Array(items) => format!("[{}]", commas(items, literal)),
        other => other.to_string(),
    }
}
