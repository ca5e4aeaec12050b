//! C99: an adapter, and a test program that reports in the Test Anything Protocol.
//!
//! An array is passed flat, row by row, since C cannot pass a nested one as `const`.

use faultweave_model::ir::Type;
use serde_json::Value as Json;

use super::interface::{Function, Interface};
use super::{Act, Call, Case, commas, each, fill, json};

pub fn adapter(interface: &Interface<'_>, spec: &str) -> String {
    let define = |function: &Function<'_>, body: String| {
        let params = commas(&function.params, |(name, ty)| match ty {
            Type::Array { .. } => format!("const {} {name}[{}]", scalar_type(interface, ty), ty.cells()),
            _ => format!("{} {name}", scalar_type(interface, ty)),
        });
        let params = if params.is_empty() { "void" } else { &params };
        format!("\n/* {} */\nvoid {}({params}) {{\n{body}}}\n", function.about, function.name)
    };
    let enums = each(&interface.enums, |it| {
        let (name, values) = (&it.snake, commas(&it.values, |(constant, _)| constant.clone()));
        let names = commas(&it.declared.values, |value| string(&json(value)));
        format!(
            "\nenum {name} {{ {values} }};\nconst char *const fw_{name}[] = {{{names}, NULL}};\n\
             enum {name} choose_{name}(void) {{ return (enum {name})fw_read_name(&fw_choices, fw_{name}); }}\n"
        )
    });
    let outputs = each(&interface.outputs, |it| {
        let args = Vec::from_iter(it.params.iter().map(|(name, ty)| put(interface, name, ty)))
            .join("    fw_put(\",\");\n");
        define(it, format!("    fw_begin({});\n{args}", string(&json(it.subject))))
    });
    let stubs = each(&interface.stimuli, |it| {
        let unused = each(&it.params, |(name, _)| format!("    (void){name};\n"));
        define(it, format!("{unused}    fw_die(\"{} is not filled in\");\n", it.name))
    });
    let cases = each(&interface.stimuli, |function| {
        let case = |key: &str, reading: &str, args: &str| {
            let (subject, name) = (string(&json(function.subject)), &function.name);
            format!(
                " else if (fw_is(fw_find(request, \"{key}\"), {subject})) {{\n{reading}        {name}({args});\n    }}"
            )
        };
        if function.request == "fault" {
            return case("inject", "", "true") + &case("clear", "", "false");
        }
        let reading =
            each(function.params.iter().enumerate(), |(at, (_, ty))| read(interface, &format!("a{at}"), ty));
        case(function.request, &reading, &commas(0..function.params.len(), |at| format!("a{at}")))
    });
    let failures = each(&interface.model.failures, |it| {
        format!("    if (fw_is(named, {})) return {};\n", string(&json(&it.name)), string(&it.name))
    });
    let parts = [
        ("spec", spec),
        ("enums", &enums),
        ("outputs", &outputs),
        ("stubs", &stubs),
        ("cases", &cases),
        ("failures", &failures),
    ];
    fill(include_str!("../../templates/adapter.c.in"), &parts)
}

/// The statements that read an argument of a request into a new variable.
fn read(interface: &Interface<'_>, name: &str, ty: &Type) -> String {
    let scalar = scalar_type(interface, ty);
    let value = match innermost(ty) {
        Type::Bool => "fw_read_bool(&args)".into(),
        Type::Enum { id, .. } => format!("({scalar})fw_read_name(&args, fw_{})", interface.enums[*id].snake),
        _ => "fw_read_int(&args)".into(),
    };
    match (ty, ty.cells()) {
        (Type::Array { .. }, cells) => format!(
            "        static {scalar} {name}[{cells}];\n        for (size_t i = 0; i < {cells}; i++) {name}[i] = {value};\n"
        ),
        _ => format!("        {scalar} {name} = {value};\n"),
    }
}

/// The statements that write an argument of an output.
fn put(interface: &Interface<'_>, name: &str, ty: &Type) -> String {
    let scalar = |value: &str| match innermost(ty) {
        Type::Bool => format!("fw_put({value} ? \"true\" : \"false\");\n"),
        Type::Enum { id, .. } => format!("fw_put_name(fw_{}, (int){value});\n", interface.enums[*id].snake),
        _ => format!("fw_put_int({value});\n"),
    };
    let levels = std::iter::successors(Some(ty), |ty| element(ty)).filter(|ty| element(ty).is_some());
    let sizes = Vec::from_iter(levels.map(Type::cells));
    let Some(cells) = sizes.first() else { return format!("    {}", scalar(name)) };
    format!(
        "    for (size_t fw_i = 0; fw_i < {cells}; fw_i++) {{\n        if (fw_i > 0) fw_put(\",\");\n{}        {}{}    }}\n",
        each(&sizes, |size| format!("        if (fw_i % {size} == 0) fw_put(\"[\");\n")),
        scalar(&format!("{name}[fw_i]")),
        each(&sizes, |size| format!("        if ((fw_i + 1) % {size} == 0) fw_put(\"]\");\n")),
    )
}

pub fn tests(interface: &Interface<'_>, spec: &str, cases: &[Case<'_>]) -> String {
    let tolerances = each(&interface.tolerances, |(name, ms)| {
        format!("    if (strcmp(name, {}) == 0) return {ms};\n", string(&json(name)))
    });
    let (tick, tests) = (interface.model.tick_ms.to_string(), each(cases, |case| test(interface, case)));
    let runs = each(cases, |case| format!("    bench_run({0}, \"{0}\");\n", case.name));
    let parts =
        [("spec", spec), ("tick", &tick), ("tolerances", &tolerances), ("tests", &tests), ("runs", &runs)];
    fill(include_str!("../../templates/tests.c.in"), &parts)
}

fn test(interface: &Interface<'_>, case: &Case<'_>) -> String {
    let call = |(function, args): &Call<'_>| {
        let args = commas(function.params.iter().zip(args), |((_, ty), arg)| match ty {
            Type::Array { .. } => {
                format!("(const {}[]){{{}}}", scalar_type(interface, ty), scalars(interface, ty, arg))
            }
            _ => scalars(interface, ty, arg),
        });
        format!("{}({args})", function.name)
    };
    let steps = each(&case.steps, |step| {
        let choices = each(&step.choices, |choices| format!("    CHOOSE({});\n", string(choices)));
        let act = match &step.act {
            Act::Reset => {
                format!("sut_reset({})", case.test.failure.as_deref().map_or("NULL".into(), string))
            }
            Act::Wait(ms) => format!("WAIT({ms})"),
            Act::Call(stimulus) => call(stimulus),
        };
        format!("{choices}    {act};\n    EXPECT({});\n", commas(&step.expected, call))
    });
    let continuation = each(&case.continuation, |it| {
        format!("    LINGER({}, {}, {});\n", it.ticks, string(&it.choices), commas(&it.allowed, call))
    });
    let later = each(&case.later, |name| format!("{}, ", string(&json(name))));
    format!(
        "\n/* {} */\nstatic void {}(void) {{\n{steps}{continuation}    FINISH({later}NULL);\n}}\n",
        case.about.join("\n * "),
        case.name
    )
}

fn element(ty: &Type) -> Option<&Type> {
    if let Type::Array { element, .. } = ty { Some(element) } else { None }
}

fn innermost(ty: &Type) -> &Type {
    element(ty).map_or(ty, innermost)
}

fn scalar_type(interface: &Interface<'_>, ty: &Type) -> String {
    match innermost(ty) {
        Type::Bool => "bool".into(),
        Type::Enum { id, .. } => format!("enum {}", interface.enums[*id].snake),
        _ => "int64_t".into(),
    }
}

/// The scalars of a value, with commas between.
fn scalars(interface: &Interface<'_>, ty: &Type, value: &Json) -> String {
    match (ty, value) {
        (Type::Enum { id, .. }, _) => interface.value(*id, value).0.clone(),
        (Type::Array { element, .. }, Json::Array(items)) => {
            commas(items, |it| scalars(interface, element, it))
        }
        // C reads a negative number as a positive one that is negated, and this one has none.
        _ if *value == i64::MIN => "INT64_MIN".into(),
        _ => value.to_string(),
    }
}

/// A string literal. `?` is escaped against trigraphs, and octal escapes end after three digits.
fn string(text: &str) -> String {
    let escaped = each(text.bytes(), |byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{escaped}\"")
}
