//! Rust: an adapter, and tests for `cargo test`. Both use nothing but `std`.

use faultweave_model::ir::Type;
use serde_json::Value as Json;

use super::interface::{Function, Interface};
use super::{Act, Call, Case, commas, each, fill, json};

pub fn adapter(interface: &Interface<'_>, spec: &str) -> String {
    let method = |function: &Function<'_>, rig: &str, body: &str| {
        let params = each(&function.params, |(name, ty)| format!(", {name}: {}", type_name(interface, ty)));
        let Function { name, about, .. } = function;
        format!("\n    /// {about}\n    pub fn {name}(&mut self{rig}{params}) {{\n        {body}\n    }}\n")
    };
    let enums = each(&interface.enums, |it| {
        let variants = each(&it.values, |(_, variant)| format!("        {variant},\n"));
        format!(
            "    #[derive(Clone, Copy, Debug, PartialEq, Eq)]\n    pub enum {} {{\n{variants}    }}\n",
            it.camel
        )
    });
    let wires = each(&interface.enums, |it| {
        let pairs = it.values.iter().zip(&it.declared.values);
        let pairs = commas(pairs, |((_, variant), name)| format!("{variant} = {:?}", json(name)));
        format!("named!({}: {pairs});\n", it.camel)
    });
    let outputs = each(&interface.outputs, |it| {
        let args = commas(&it.params, |(name, _)| format!("{name}.write()"));
        method(it, "", &format!("self.report({:?}, &[{args}]);", json(it.subject)))
    });
    let stubs =
        each(&interface.stimuli, |it| method(it, ", rig: &mut Rig", &format!("todo!(\"{}\")", it.name)));
    let cases = each(&interface.stimuli, |Function { request, subject, name, params, .. }| {
        let case = |key: &str, args: &str| {
            format!("        (\"{key}\", {:?}) => sut.{name}(rig{args}),\n", json(subject))
        };
        match *request {
            "fault" => case("inject", ", true") + &case("clear", ", false"),
            other => case(other, &each(params, |_| ", Wire::read(args)".into())),
        }
    });
    let failures = commas(&interface.model.failures, |it| format!("({:?}, {:?})", json(&it.name), it.name));
    let parts = [
        ("spec", spec),
        ("enums", &enums),
        ("wires", &wires),
        ("outputs", &outputs),
        ("stubs", &stubs),
        ("cases", &cases),
        ("failures", &failures),
    ];
    fill(include_str!("../../templates/adapter.rs.in"), &parts)
}

pub fn tests(interface: &Interface<'_>, spec: &str, adapter: &str, cases: &[Case<'_>]) -> String {
    let tolerances = commas(&interface.tolerances, |(name, ms)| format!("({:?}, {ms})", json(name)));
    let (tick, tests) = (interface.model.tick_ms.to_string(), each(cases, |case| test(interface, case)));
    let adapter = format!("{adapter:?}");
    let parts = [
        ("spec", spec),
        ("adapter", &adapter),
        ("tick", &tick),
        ("tolerances", &tolerances),
        ("tests", &tests),
    ];
    fill(include_str!("../../templates/tests.rs.in"), &parts)
}

fn test(interface: &Interface<'_>, case: &Case<'_>) -> String {
    let call = |(function, args): &Call<'_>, rig: Option<&str>| {
        let args = function.params.iter().zip(args).map(|((_, ty), arg)| literal(interface, ty, arg));
        format!("{}({})", function.name, commas(rig.map(String::from).into_iter().chain(args), |it| it))
    };
    let sends = |outputs: &[Call<'_>]| match outputs {
        [] => "|_| ()".into(),
        [only] => format!("|it| it.{}", call(only, None)),
        all => format!("|it| {{\n{}    }}", each(all, |it| format!("        it.{};\n", call(it, None)))),
    };
    let steps = each(&case.steps, |step| {
        let choices = each(&step.choices, |choices| format!("    bench.choose({choices:?});\n"));
        let act = match &step.act {
            Act::Reset => {
                format!("let mut sut = Implementation::reset(&mut bench.rig, {:?})", case.test.failure)
            }
            Act::Wait(ms) => format!("bench.wait(&mut sut, {ms})"),
            Act::Call(stimulus) => format!("sut.{}", call(stimulus, Some("&mut bench.rig"))),
        };
        let expected = match &step.expected[..] {
            [] => "expect_nothing()".into(),
            outputs => format!("expect({})", sends(outputs)),
        };
        format!("{choices}    {act};\n    bench.{expected};\n")
    });
    let continuation = each(&case.continuation, |it| {
        format!("    bench.linger(&mut sut, {}, {:?}, {});\n", it.ticks, it.choices, sends(&it.allowed))
    });
    let later = commas(&case.later, |name| format!("{:?}", json(name)));
    let about = each(&case.about, |line| format!("// {line}\n"));
    format!(
        "\n{about}#[test]\nfn {}() {{\n    let mut bench = Bench::default();\n{steps}{continuation}    bench.finish(&mut sut, &[{later}]);\n}}\n",
        case.name
    )
}

fn type_name(interface: &Interface<'_>, ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Int { .. } => "i64".into(),
        Type::Enum { id, .. } => format!("spec::{}", interface.enums[*id].camel),
        Type::Array { element, len, .. } => format!("[{}; {len}]", type_name(interface, element)),
    }
}

fn literal(interface: &Interface<'_>, ty: &Type, value: &Json) -> String {
    match (ty, value) {
        (Type::Enum { id, .. }, _) => {
            format!("{}::{}", type_name(interface, ty), interface.value(*id, value).1)
        }
        (Type::Array { element, .. }, Json::Array(items)) => {
            format!("[{}]", commas(items, |it| literal(interface, element, it)))
        }
        _ => value.to_string(),
    }
}
