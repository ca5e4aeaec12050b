//! What the diagrams say, and where their parts lie.

#![allow(clippy::disallowed_methods, reason = "tests read files and run other tools")]

mod geometry;
mod levels;
#[path = "../../../../tests/skip.rs"]
mod skip;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use faultweave_analysis::analyse_text;
use faultweave_diagram::{Format, Subject, draw, draw_run, run_svg, subjects, svg};
use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::ir::{MachineId, TreeId, Value};
use faultweave_testgen::RandomMoves;

use self::geometry::check;
use self::skip::skip;

const WASHER: &str = include_str!("washer.weave");
const MACHINE: Subject = Subject::Machine(MachineId::from_raw_unchecked(0));
const TREE: Subject = Subject::Tree(TreeId::from_raw_unchecked(0));

fn model(text: &str) -> Model {
    analyse_text(text).model().unwrap()
}

fn random_run(interp: &Interpreter<'_>, steps: usize) -> Trace {
    let mut random = RandomMoves::new(interp, &Vec::from_iter(interp.model.faults.indices()), 1);
    let (mut trace, mut step) =
        (Trace::default(), Some((Move::Start, random.make(interp, &interp.blank(), &Move::Start))));
    while let Some((action, outcome)) = step.filter(|_| trace.steps.len() < steps) {
        trace.steps.push((action, outcome.choices()));
        step = outcome.end.ok().and_then(|config| random.roll(interp, &config));
    }
    trace
}

/// The start, and then each move so many times.
fn run(moves: &[(Move, usize)]) -> Trace {
    let mut trace = Trace::default();
    trace.steps.push((Move::Start, Vec::new()));
    moves.iter().for_each(|(action, times)| trace.steps.repeat((action.clone(), Vec::new()), *times));
    trace
}

/// The machines, parts and events that a part declares itself, or else the top level.
fn declared(model: &Model, part: Option<usize>) -> Vec<String> {
    let all = (model.machines.iter().map(|it| (&it.name, it.span)))
        .chain(model.parts.iter().map(|it| (&it.name, it.span)))
        .chain(model.events.iter().map(|it| (&it.name, it.span)));
    let own = all.filter(|(name, _)| model.part_of(name) == part);
    own.map(|(_, span)| model.text(span).trim_matches('`').to_owned()).collect()
}

/// Checks each diagram of a model, and that of a run: the geometry, that nothing is missing, and that it is always the same.
fn check_all(model: &Model) {
    for subject in subjects(model) {
        let drawn = svg(model, subject);
        assert_eq!(drawn, svg(model, subject));
        let seen = check(&drawn);
        let expected: Vec<String> = match subject {
            Subject::System => declared(model, None),
            Subject::Part(at) => declared(model, Some(at)),
            Subject::Machine(id) => {
                let transitions = model.transitions.iter().filter(|it| it.machine == id);
                let conditions = transitions.flat_map(|it| it.conditions()).map(|it| model.quote(it.span));
                let states = model.machines[id].states.iter().map(|&it| model.states[it].name.clone());
                states.chain(conditions.filter(|it| !it.contains("//"))).collect()
            }
            Subject::Tree(id) => {
                let nodes = model.nodes.iter().filter(|it| it.tree == Some(id));
                nodes.filter_map(|it| it.name.clone()).filter(|name| name != "top").collect()
            }
        };
        expected.iter().for_each(|text| assert!(seen.has(text), "{} lacks `{text}`", subject.title(model)));
    }
    let interp = Interpreter::new(model);
    check(&run_svg(&interp, &random_run(&interp, 30), None));
}

#[test]
fn no_label_of_an_example_overlaps_another_or_is_cut_off_or_missing() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let folders = root.read_dir().unwrap().filter_map(|it| it.unwrap().path().read_dir().ok());
    let files =
        folders.flatten().map(|it| it.unwrap().path()).filter(|it| it.extension() == Some("weave".as_ref()));
    // A file that is only there to be imported has errors on its own.
    let models = files.filter_map(|it| {
        faultweave_analysis::analyse(&it, &|path: &std::path::Path| std::fs::read_to_string(path), &[])
            .unwrap()
            .model()
            .ok()
    });
    assert!(models.inspect(check_all).count() > 20);
}

#[test]
fn nor_of_nested_states() {
    check_all(&model(WASHER));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let (count, mut text, mut open) =
            (random.usize(2..10), "input go(n: 0..9)\nmachine M {\n".to_owned(), 0);
        for state in 0..count {
            let closed = random.usize(0..=open);
            let initial = if closed == 0 { "initial" } else { "" };
            text += &format!("{}{initial} state S{state} {{\n", "}\n".repeat(closed));
            open = open + 1 - closed;
            for _ in 0..random.usize(0..3) {
                text += &format!("on go(n) if n == {} -> S{}\n", random.usize(0..10), random.usize(0..count));
            }
        }
        check_all(&model(&(text + &"}".repeat(open + 1))));
    }
}

#[test]
fn a_machine_shows_its_transitions_in_the_specs_words() {
    let dot = draw(&model(WASHER), MACHINE, Format::Dot);
    for line in [
        r#"n1 -> n1 [label="[1] on door(open) if open\n/ send ping"]"#,
        r#"n3 -> n4 [label="after 20min\n/ if n > 1 { send beep }"]"#,
        r#"[label="in any state\non ping\n/ n += 1", shape=box, style=dashed]"#,
        r#"n8 [label="Broken", shape=box, style=rounded, peripheries=2]"#,
    ] {
        assert!(dot.contains(line), "{line}\n{dot}");
    }
}

#[test]
fn a_chart_follows_each_message_past_the_faults() {
    let model = model(
        "tick 1s  input go(n: 0..3)  output done(n: 0..3)  channel bus(2)  message ask(n: 0..3)  message tell via bus
         machine A { initial state S { on go(n) { send ask(n) }  on tell { send done(0) } } }
         machine B { initial state P { on ask(n) -> Q { send tell } }  state Q }
         fault wrong permanent { corrupt ask = (3) }  fault slow permanent { delay ask 2s }
         fault deaf permanent { drop go if n == 2 }",
    );
    let go = |n| (Move::Input(0.into(), vec![Value::Scalar(n)]), 1);
    let inject = |fault: usize| (Move::Inject(fault.into()), 1);
    let trace =
        run(&[inject(0), inject(1), inject(2), go(2), go(1), (Move::Tick, 2), (Move::Deliver(0.into()), 1)]);
    let chart = draw_run(&Interpreter::new(&model), &trace, None, Format::Mermaid);
    let told = chart.lines().map(str::trim).filter(|line| !line.starts_with("Note over p0,"));
    let expected = "sequenceDiagram
        participant p0 as environment
        participant p1 as A
        participant p2 as B
        participant p3 as channel bus
        participant p4 as delayed messages
        Note over p1: S
        Note over p2: P
        Note over p0: go(2) dropped by deaf
        p0->>p1: go(1)
        Note over p1: stays in S<br>ask(1) corrupted by wrong
        p1->>p4: ask delayed by slow
        p4->>p2: ask(3)
        Note over p2: P → Q
        p2->>p3: tell
        p3->>p1: tell
        Note over p1: stays in S
        p1->>p0: done(0)";
    assert_eq!(Vec::from_iter(told), Vec::from_iter(expected.lines().map(str::trim)));
}

#[test]
fn a_hazard_shows_even_if_it_is_over_before_the_wait_is() {
    let model = model(
        "tick 1s  hazard Three = M.n == 3
         machine M { var n: 0..9 clamp = 0  initial state A { every 1s { n += 1 } } }",
    );
    let seen = check(&run_svg(&Interpreter::new(&model), &run(&[(Move::Tick, 8)]), None));
    assert!(seen.has("M.n = 7 Three is reached"), "{:?}", seen.rows);
}

#[test]
fn a_long_wait_is_one_step_and_a_long_run_says_what_is_left_out() {
    let model =
        model("tick 1ms  input go  machine M { initial state A { after 1000h -> B  on go }  state B }");
    let interp = Interpreter::new(&model);
    let seen = check(&run_svg(&interp, &run(&[(Move::Tick, 3_600_000_000)]), None));
    assert!(seen.has("1. wait 3599999999ms") && seen.has("2. wait 1ms after 1000h: A → B"));
    let seen = check(&run_svg(&interp, &run(&[(Move::Input(0.into(), Vec::new()), 1000)]), Some(999)));
    assert!(seen.has("steps 150 to 850 are not drawn") && seen.has("from step 999 on, over and over"));
}

#[test]
fn a_large_tree_is_whole_and_no_wider_than_a_screen() {
    for inputs in [2, 3, 13, 200] {
        let node =
            |n: usize| match Vec::from_iter((n * inputs + 1..=(n + 1) * inputs).map(|it| format!("n{it}"))) {
                _ if n * inputs >= 200 => format!("event n{n} \"Part {n} fails to open\" probability 1e-3\n"),
                below => format!("gate n{n} = or({})\n", below.join(", ")),
            };
        let nodes = (0..=200usize.div_ceil(inputs) * inputs).map(node).collect::<String>();
        let seen = check(&svg(&model(&format!("tree T {{ top = n0\n{nodes} }}")), TREE));
        assert!(seen.width < 1300.0);
        assert!((0..=200).all(|n| seen.rows.contains(&format!("n{n}"))));
    }
}

#[test]
fn what_is_too_large_says_so() {
    let gates: String = (0..100_000).map(|n| format!("gate g{n} = not(g{})\n", n + 1)).collect();
    let chain = model(&format!("tree T {{ top = g0\n{gates} event g100000 }}"));
    assert!(svg(&chain, TREE).contains("of 100002 nodes are not drawn"));
    assert!(draw(&chain, TREE, Format::Dot).contains("\"g100000\""));

    let states: String = (1..300).map(|n| format!("state S{n} {{ on go -> S{} }}\n", n - 1)).collect();
    let seen = check(&svg(&model(&format!("input go  machine M {{ initial state S0\n{states} }}")), MACHINE));
    assert!(seen.has("too large for arrows") && seen.has("S299 → S298: on go"));

    let machine =
        |n| format!("machine M{n} {{ var n: bool = false  initial state S {{ on go {{ n = f() }} }} }}\n");
    let values = Vec::from_iter((0..150).map(|n| format!("M{n}.n"))).join(", ");
    let machines: String = (0..150).map(machine).collect();
    let tangle = model(&format!("input go  fn f(): bool = [{values}] == [true; 150]\n{machines}"));
    assert!(svg(&tangle, Subject::System).contains("Only the first 20000 ways"));

    let crowd = model(
        "input go(k: 0..999)
         machine M[i: 0..999] { var n: bool = false  initial state S { on go(k) { n = !M[k].n } } }",
    );
    assert!(check(&svg(&crowd, Subject::System)).has("M × 1000"));
    let press = (Move::Input(0.into(), vec![Value::Scalar(999)]), 1);
    let chart = run_svg(&Interpreter::new(&crowd), &run(&[press]), None);
    assert!(chart.contains("with 950 more transitions, is not drawn") && chart.contains("900 more changes"));
}

const NAME: &str = r#"</script>"'|\N&lt;#35;*a*"#;

/// A spec in which every name is `NAME` and a letter, and every title has backticks and control characters too.
fn hostile() -> Model {
    let title = format!("\"`{}`\\n\u{1}\"", NAME.replace('\\', "\\\\").replace('"', "\\\""));
    let text = "input `@i`  output `@o`
        machine `@M` TITLE { initial state `@S` TITLE { `@l`: on `@i` -> `@S` { send `@o` } } state `@Z` }
        component `@C` TITLE (`@p`: bool) { signal `@s`: bool = `@p`  fault `@f` permanent { hold `@s` } }
        part `@P`[k: 0..1] TITLE = `@C`(`@p`: `@M` is `@S`)
        tree `@T` TITLE { top = `@e`  event `@e` TITLE external }";
    model(&text.replace('@', NAME).replace("TITLE", &title))
}

/// Each diagram of a model, and that of a run.
fn all(model: &Model, format: Format) -> Vec<String> {
    let interp = Interpreter::new(model);
    let chart = draw_run(&interp, &random_run(&interp, 8), None, format);
    subjects(model).into_iter().map(|subject| draw(model, subject, format)).chain([chart]).collect()
}

#[test]
fn names_and_titles_stay_text_in_svg_and_mermaid() {
    for svg in all(&hostile(), Format::Svg) {
        assert!(check(&svg).has(NAME) && !svg.contains("</script"));
    }
    for mermaid in all(&hostile(), Format::Mermaid) {
        assert!(mermaid.contains("#60;/script#62;#34;'#124;#92;N#38;lt#59;#35;35#59;#42;a#42;"), "{mermaid}");
        assert!(!mermaid.replace("<br>", "").contains(['<', '`', '\\', '&', '*', '\u{1}']), "{mermaid}");
    }
}

#[test]
fn graphviz_reads_each_dot_and_shows_names_as_they_are() {
    for (model, name) in [(hostile(), NAME), (model(WASHER), "Washer")] {
        for dot in all(&model, Format::Dot) {
            let mut command = Command::new("dot");
            command.arg("-Tsvg").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let Ok(mut child) = command.spawn() else { return skip("Graphviz") };
            child.stdin.take().unwrap().write_all(dot.as_bytes()).unwrap();
            let output = child.wait_with_output().unwrap();
            assert!(output.status.success(), "{dot}\n{output:?}");
            let svg = String::from_utf8(output.stdout).unwrap();
            let drawn = roxmltree::Document::parse(&svg[svg.find("<svg").unwrap()..]).unwrap();
            assert!(drawn.descendants().any(|it| it.text().is_some_and(|text| text.contains(name))), "{svg}");
        }
    }
}
