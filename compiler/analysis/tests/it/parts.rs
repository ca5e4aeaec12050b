//! A part means its component's declarations, written out in its place.

use faultweave_analysis::{analyse_text, compile_text};
use faultweave_diagnostics::render;
use faultweave_generator::{Options, spec};
use faultweave_model::Model;
use faultweave_model::hash::forget_places;
use faultweave_model::ir::{Figure, Gate};
use faultweave_syntax::ast::{AstNode, Declaration};
use faultweave_syntax::parse;
use serde_json::Value;

fn model(text: &str) -> Model {
    compile_text(text).unwrap_or_else(|errors| panic!("{text}\n{errors}"))
}

fn without_names(model: &Model) -> Value {
    fn forget_names(json: &mut Value) {
        match json {
            Value::Object(fields) => {
                fields.retain(|key, value| !(["name", "id"].contains(&key.as_str()) && value.is_string()));
                fields.values_mut().for_each(forget_names);
            }
            Value::Array(items) => items.iter_mut().for_each(forget_names),
            _ => {}
        }
    }
    let mut json = serde_json::to_value(model).unwrap();
    forget_places(&mut json);
    forget_names(&mut json);
    json
}

/// The text of `declarations`, with `suffix` after each word that is the name of one of them.
fn renamed(declarations: &[Declaration], suffix: &str) -> String {
    let names = Vec::from_iter(declarations.iter().filter_map(|it| Some(it.name()?.syntax().to_string())));
    let tokens = declarations.iter().flat_map(|it| {
        let tokens = it.syntax().descendants_with_tokens().filter_map(|it| it.into_token());
        tokens
            .map(|it| (it.text().to_owned(), it.parent().unwrap().kind()))
            .chain([("\n".into(), it.syntax().kind())])
    });
    let is_name =
        |kind| matches!(kind, faultweave_syntax::SyntaxKind::Name | faultweave_syntax::SyntaxKind::NameRef);
    let rename = |(text, kind): (String, _)| match is_name(kind) && names.contains(&text) {
        true => format!("`{}{suffix}`", text.trim_matches('`')),
        false => text,
    };
    tokens.map(rename).collect()
}

#[test]
fn generated_specs_have_the_same_model_as_parts_and_written_out() {
    let mut with_parameters = 0;
    for seed in 0..200 {
        let file = parse(&spec(seed, &Options::with_additions())).file();
        let is_shared = |it: &Declaration| matches!(it, Declaration::Tick(_) | Declaration::Enum(_));
        let (shared, mut own): (Vec<_>, Vec<_>) = file.children::<Declaration>().partition(is_shared);
        // The signals become parameters with defaults, and parameters come first.
        own.sort_by_key(|it| !matches!(it, Declaration::Signal(_)));
        let texts = |all: &[Declaration]| Vec::from_iter(all.iter().map(|it| it.syntax().to_string()));
        let (signals, rest) = own.split_at(own.partition_point(|it| matches!(it, Declaration::Signal(_))));
        let parameter =
            |text: &String| text[text.find("signal").unwrap() + 6..].trim_end_matches(';').to_owned();
        let parameters = Vec::from_iter(texts(signals).iter().map(parameter)).join(",\n");
        with_parameters += usize::from(!signals.is_empty());
        let (shared, body) = (texts(&shared).join("\n"), texts(rest).join("\n"));
        let with_parts = format!(
            "{shared}\ncomponent Inner({parameters}) {{\n{body}\n}}
            component Outer {{ part inner[k: 0..1] = Inner }}  part outer = Outer  part last = Inner"
        );
        let written_out = format!("{shared}\n{}", ["_0", "_1", "_2"].map(|it| renamed(&own, it)).concat());
        assert!(without_names(&model(&with_parts)) == without_names(&model(&written_out)), "{with_parts}");
    }
    assert!(with_parameters > 20, "{with_parameters}");
}

#[test]
fn ids_are_paths_with_the_last_index_fastest() {
    let model = model(
        "enum Side { Left, Right }
        component Valve { fault stuck[a: 0..1] permanent }
        component Leg { part meter[s: Side, w: 1..2] = Valve }
        part leg = Leg
        tree T { top = atleast(2, lost)  event lost[s: Side, w: 1..2] = active(leg.meter[s, w].stuck[1]) }",
    );
    let names = Vec::from_iter(model.faults.iter().map(|it| it.name.as_str()).skip(1).step_by(2));
    let meters = ["Left,1", "Left,2", "Right,1", "Right,2"];
    assert_eq!(names, meters.map(|it| format!("leg.meter[{it}].stuck[1]")));
    assert!(matches!(&model.nodes[model.trees[0].top].gate, Gate::AtLeast(2, inputs) if inputs.len() == 4));
}

#[test]
fn figures_are_worked_out_exactly_for_each_part() {
    let model = model(
        "const BASE: rate = 2000 fit  const SHARE = 1.0 / 4
        component Valve(const RATE: rate = BASE) {
          fault shut permanent rate RATE * SHARE + 1e-6/h
          fault open permanent probability 1 / 8
        }
        part plain = Valve  part worn = Valve(RATE: BASE * 3)",
    );
    let figures = model.faults.iter().map(|it| match it.figure.unwrap() {
        Figure::Rate(it) | Figure::Probability(it) | Figure::Tested(it, _) => format!("{it:.3e}"),
    });
    assert_eq!(Vec::from_iter(figures), ["1.500e-6", "1.250e-1", "2.500e-6", "1.250e-1"]);
}

#[test]
fn a_mistake_that_depends_on_an_argument_names_the_part() {
    let analysis = analyse_text(
        "component Row(const N: int) { signal cells: [bool; N] = [false; N] }
        component Grid { part good = Row(N: 2)  part bad = Row(N: -1) }
        part grid[k: 0..3] = Grid",
    );
    let report = render::short(analysis.diagnostics(), &analysis.sources());
    assert!(report.contains("error") && report.lines().all(|it| it.contains("bad`")), "{report}");
}

#[test]
fn the_new_keywords_are_still_names() {
    let model = model(
        "tick 1s  const h = 2  const fit = 8 / h  type rate = 0..9  enum real { part, component }
        input part(component: rate)  output component(part: real)
        machine M {
          var fit: rate = 1  var part: rate = 0
          initial final state S {
            part: on part(component) { part = component
              fit = 2
              part = 3 fit += 1 }
            component: after 1s
            fit: every 1s { send component(real.part) }
          }
        }
        fault rate_of permanent rate 2e-6/h",
    );
    let ids = Vec::from_iter(model.transitions.iter().map(|it| it.id.as_str()));
    assert_eq!(
        (ids, model.faults[0].figure),
        (vec!["M.part", "M.component", "M.fit"], Some(Figure::Rate(2e-6)))
    );
}

#[test]
fn operators_on_bits_bind_and_round_as_in_rust() {
    let value = |text: &str| {
        let model = model(&format!("machine M {{ var x: -99..99 = {text}  initial state S }}"));
        model.vars[0].initial.scalar()
    };
    let texts = ["-7 >> 1", "1 << 2 + 1", "1 | 6 ^ 3 & 5", "-1 & 0x1F ^ 1 << 2", "5 & 3 == 1 ? 1 : 0"];
    assert_eq!(texts.map(value), [-4, 8, 7, 27, 1]);
}
