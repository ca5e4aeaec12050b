//! Every feature, in components and through the paths of their parts.

use faultweave_analysis::Kind;
use faultweave_ide::findings::Options;
use faultweave_ide::highlighting::Class;
use faultweave_syntax::{SyntaxKind, parse};

use crate::completion::cases_between;
use crate::findings::searched;
use crate::reading::{list, signature};
use crate::refactoring::renamed;
use crate::robustness::stride;
use crate::{Fixture, show, whole};

const SPEC: &str = r#"enum Side { Left, Right }
const BASE: rate = 3000 fit
input pedal(down: bool)
/// Lets pressure through.
component Valve "A meter valve" (
  supply: 0..9,
  /// Whether it is told to open.
  open: bool,
  message reset(hard: bool),
  const RATE: rate = BASE,
) {
  enum Mode { Soft, Hard }
  const HALF = RATE / 2
  message note(mode: Mode)
  fn scaled(by: 0..3): int = supply * by
  signal out: 0..9 = open ? supply : 0
  machine Monitor {
    var mode: Mode = Mode.Soft
    initial state Fine { trip: on reset(hard) if hard -> Tripped { send note(Mode.Hard) } }
    final state Tripped { on note(m) { mode = m } }
  }
  fault stuck permanent rate HALF { override open = true }
}
component Leg(wanted: bool) {
  part meter[w: 0..1] = Valve(supply: 9, open: wanted, reset: pedal)
  signal braking: bool = any(w in 0..1: meter[w].out > 0)
}
part leg[s: Side] = Leg(wanted: false)
fault jam permanent { block leg[Side.Left].meter[0].Monitor.trip }
hazard Unasked[s: Side] = leg[s].braking && leg[s].meter[1].scaled(2) & 1 == 1
invariant Calm = leg[Side.Left].meter[0].Monitor.mode != Valve.Mode.Hard
"#;

/// The spec with the cursor after the first `before`.
fn marked(before: &str) -> String {
    assert!(SPEC.contains(before), "{before}");
    SPEC.replacen(before, &format!("{before}$0"), 1)
}

fn at(before: &str) -> Fixture {
    Fixture::new(&marked(before))
}

#[test]
fn completion_follows_paths() {
    let table = "
        hazard H = $0                                       ==> leg Side BASE Valve ..
        hazard H = leg[$0                                   ==> Side.Left Side.Right ..
        hazard H = leg[Side.Left].$0                        ==> wanted braking meter
        hazard H = leg[Side.Left].meter[1].$0               ==> supply open out Monitor RATE Mode HALF scaled
        hazard H = leg[Side.Left].meter[1].Mon$0 is Fine    ==> supply open out Monitor ..
        hazard H = leg[Side.Left].meter[1].Monitor.$0       ==> mode
        hazard H = leg[Side.Left].meter[1].Monitor is $0    ==> Fine Tripped
        hazard H = leg[Side.Left].meter[1].Monitor.mode == $0 ==> Valve.Mode.Soft Valve.Mode.Hard ..
        hazard H = leg[Side.Left] is $0                     ==>
        hazard H = Valve.$0                                 ==> Mode
        hazard H = Valve.Mode.$0                            ==> Soft Hard
        hazard H = nothing.meter.$0                         ==>
        hazard H = active($0                                ==> jam leg
        hazard H = active(leg[Side.Left].meter[0].$0)       ==> stuck
        fault f permanent { block $0 }                      ==> leg
        fault f permanent { block leg.meter.$0 }            ==> Monitor.trip
        fault f permanent { block leg.meter.Monitor.$0 }    ==> trip
        fault f permanent { freeze leg.$0 }                 ==> meter
        fault f permanent { override leg.$0 }               ==> wanted braking meter
        fault f permanent { drop leg.meter.$0 }             ==> reset note
        fault f permanent { corrupt leg[Side.Left].meter[0].note = ($0) } ==> Valve.Mode.Soft ..
        fault f permanent { in leg.meter.Monitor { on pedal -> $0 } }     ==> Fine Tripped
        machine M { initial state S { on leg[Side.Left].meter[0].note($0  ==> mode
        message m via $0                                    ==>
        common C beta 0.1 = jam, $0                         ==> jam leg
        common C beta 0.1 = leg.meter.$0                    ==> stuck
        signal s: Valve.$0                                  ==> Mode
    ";
    cases_between(SPEC, "", table);
}

#[test]
fn completion_makes_parts_and_figures() {
    let table = "
        part p = $0                                  ==> Valve Leg
        part p[k: 0..1] = Va$0(open: true)           ==> Valve Leg
        part p = Leg $0                              ==>
        part p = Valve($0                            ==> supply: open: reset: RATE:
        part p = Valve(open: true, $0)               ==> supply: reset: RATE:
        part p = Valve($0, supply: min(1, 2))        ==> open: reset: RATE:
        part p = Valve(¶  open: true,¶  $0¶)         ==> supply: reset: RATE:
        part p = Valve(supply: 1, op$0en: true)      ==> open reset RATE
        part p = Valve(open: $0                      ==> true false leg ..
        part p = Valve(reset: $0)                    ==> pedal leg p
        part p = Valve(RATE: $0)                     ==> BASE leg p
        component C($0                               ==> const message
        component C(a: bool, const K: $0             ==> Side Valve leg bool int duration rate real ..
        const R: $0                                  ==> Side Valve leg bool int duration rate real ..
        fault f permanent rate $0                    ==> BASE leg
        fault f permanent rate 5 $0                  ==> fit tested
    ";
    cases_between(SPEC, "", table);
}

#[test]
fn completion_in_a_component_knows_its_names() {
    let table = "
        $0                                                 ==> const type enum ..
        part q = $0                                        ==> Valve Leg
        signal s: bool = $0                                ==> own s v leg ..
        signal s: bool = v.$0                              ==> supply open out ..
        machine M { initial state S { on $0 } }            ==> go pedal v leg
        machine M { initial state S { on go($0) } }        ==> far
        fault f permanent { block $0 }                     ==> v leg
    ";
    let before = format!("{SPEC}component C(own: bool, message go(far: bool)) {{\n  part v = Valve\n  ");
    for after in ["\n}\n", ""] {
        cases_between(&before, after, table);
    }
    let found =
        Fixture::new(&format!("{before}$0\n}}")).ask(|it, file, at| it.completions(file, at)).unwrap();
    let has = |word| found.items.iter().any(|it| it.text == word);
    assert_eq!(["part", "import", "tick", "cycle", "component"].map(has), [true, false, false, false, false]);
    cases_between(&format!("{before}}}\n"), "", "fault f permanent { hold $0 } ==> leg");
    cases_between(
        "component A { part b = B }\ncomponent B { part a = A }\npart p = A\n",
        "",
        "hazard H = active($0 ==>",
    );
}

#[test]
fn the_blank_after_a_parts_equals_sign_offers_components() {
    let offers = |text: &str| {
        let found = Fixture::new(&format!("{SPEC}{text}"))
            .ask(|it, file, at| it.completions_on_typing(file, at, " "));
        found.map(|it| it.items.len())
    };
    assert_eq!(["part p = $0", "hazard H = $0"].map(offers), [Some(2), None]);
}

#[test]
fn hover_tells_whose_it_is_and_what_figures_come_to() {
    let table = [
        ("= Le", "component Leg(wanted: bool) | Used by `leg`"),
        ("block le", "part leg[s: Side] = Leg(wanted: false) | Made of `component Leg(wanted: bool)`"),
        (
            "9, op",
            "open: bool | parameter of `Valve` | Whether it is told to open. | Overridden by `Valve.stuck` \
             | Named in the arguments of `Leg.meter`",
        ),
        ("[w].o", "signal out: 0..9 = open ? supply : 0 | signal of `Valve`"),
        (
            "Monitor.mo",
            "var mode: Mode = Mode.Soft | variable of `Valve.Monitor` | Written in `Valve.Monitor.Tripped`",
        ),
        ("const BA", "const BASE: rate = 3000 fit | value `3e-6/h`"),
        ("= RA", "const RATE: rate = BASE | parameter of `Valve`; value `3e-6/h` by default"),
        ("fault st", "fault stuck permanent rate HALF | fault of `Valve`; rate `1.5e-6/h` by default"),
        ("3000 f", "fit | Failures in time, a unit for rates: `1 fit` is `1e-9/h`."),
    ];
    for (before, expected) in table {
        assert_eq!(at(before).hover(), expected);
    }
    for (before, word) in [("\ncomp", "component"), ("\npa", "part"), ("BASE: r", "rate")] {
        assert!(at(before).hover().starts_with(&format!("{word} | ")));
    }
    assert!(at("= Va").hover().starts_with("component Valve \"A meter valve\" (supply: 0..9, open: bool,"));
}

#[test]
fn signature_help_goes_by_the_names_of_arguments() {
    let typed = |text| signature(Fixture::new(&format!("{SPEC}{text}$0")));
    assert_eq!(typed("part p = Valve(").unwrap(), "Valve supply: 0..9");
    assert_eq!(typed("part p = Valve(RATE: ").unwrap(), "Valve const RATE: rate = BASE");
    assert_eq!(typed("part p = Valve(open: true, supply: 1, ").unwrap(), "Valve message reset(hard: bool)");
    assert_eq!(typed("part p = Valve(supply: min(1, ").unwrap(), "min b");
    assert_eq!(typed("component C {\n  part p = Leg(\n  signal s: bool = "), None);
    assert_eq!(typed("hazard H = scaled("), None);
    assert_eq!(signature(at(".scaled(")).unwrap(), "scaled by: 0..3");
    assert_eq!(signature(at("send note(")).unwrap(), "note mode: Mode");
}

#[test]
fn every_name_has_one_colour_and_leads_to_its_declaration() {
    assert!(faultweave_analysis::compile_text(SPEC).is_ok(), "{:#?}", at("").diagnostics());
    let tokens = parse(SPEC).syntax().descendants_with_tokens().filter_map(|it| it.into_token());
    let words = tokens.filter(|it| matches!(it.kind(), SyntaxKind::Ident | SyntaxKind::Keyword));
    let words: Vec<_> = words.filter(|it| !matches!(it.text(), "true" | "false")).collect();
    at("").ask(|it, file, _| {
        let colours = it.highlighting(whole(it, file));
        assert_eq!(
            Vec::from_iter(colours.iter().map(|it| it.0)),
            Vec::from_iter(words.iter().map(|it| it.text_range()))
        );
        for (word, (range, class)) in words.iter().zip(colours) {
            match class {
                Class::Name(..) => {
                    let found = it.definitions(file, range.start());
                    assert_eq!(Vec::from_iter(found.iter().map(|it| &SPEC[it.range])), [word.text()]);
                }
                Class::BuiltIn(kind) => assert_eq!(kind == Kind::Type, word.text() != "any", "{word}"),
                Class::Keyword => assert_eq!(word.kind(), SyntaxKind::Keyword, "{word}"),
            }
        }
    });
}

#[test]
fn a_rename_goes_through_paths_and_arguments() {
    for (before, old) in
        [("9, op", "open"), (".met", "meter"), ("= Va", "Valve"), (".Mon", "Monitor"), (".tr", "trip")]
    {
        let prose = |text: String| text.replace("to fresh", "to open").replace("A fresh", "A meter");
        assert_eq!(renamed(&marked(before), "fresh").unwrap(), prose(SPEC.replace(old, "fresh")));
    }
}

#[test]
fn the_names_of_a_component_are_a_scope_of_their_own() {
    let rename = |before, name| renamed(&marked(before), name);
    assert!(rename("signal brak", "out").is_ok());
    assert!(rename("signal ou", "jam").is_ok());
    assert!(rename("signal ou", "open").unwrap_err().contains("`open` is already a signal"));
    assert!(rename("const HA", "BASE").is_err());
    let text = "signal top: bool = true\ncomponent C($0a: bool) { signal s: bool = a && top }";
    assert!(renamed(text, "top").unwrap_err().ends_with("one name would hide another"));
    let text = "component A($0x: bool) {}\ncomponent B(x: bool) { part a = A(x: x) }\npart b = B(x: true)";
    assert_eq!(
        renamed(text, "y").unwrap(),
        "component A(y: bool) {}\ncomponent B(x: bool) { part a = A(y: x) }\npart b = B(x: true)"
    );
}

#[test]
fn the_outline_hints_and_symbols_know_components() {
    at("").ask(|it, file, _| {
        assert_eq!(
            list(&it.outline(file)),
            "Side(Left Right) BASE pedal Valve(supply open reset RATE Mode(Soft Hard) HALF note scaled out \
             Monitor(mode Fine(trip) Tripped) stuck) Leg(wanted meter braking) leg jam Unasked Calm"
        );
        let hints = it.inlay_hints(whole(it, file));
        let labels: Vec<_> = hints.iter().map(|it| it.label.as_str()).collect();
        assert_eq!(labels, ["= 3e-6/h", ": bool", ": Mode", ": int", "by:"]);
        assert_eq!(show(it, it.symbols("leg.brak")[0].1), "main 'braking'");
        assert_eq!(it.folds(file).len(), 4);
    });
}

const LAMPS: &str = "input press\ncomponent Lamp(message toggle, const WORKS: bool) {\n  \
    machine Other { initial final state Idle }\n  \
    machine M {\n    initial final state Off { on toggle if WORKS -> On }\n    final state On\n    final state Never\n  }\n  \
    invariant Dark = M is Off\n}\ncomponent Spare { invariant Idle = true }\n\
    part lamp[k: 0..2] = Lamp(toggle: press, WORKS: k == 0)\n";

#[test]
fn a_lens_names_the_parts_that_it_is_about() {
    let fixture = searched(LAMPS);
    assert_eq!(
        fixture.lenses(),
        [
            "main 'Dark': lamp[0].Dark: violated: show the run",
            "main 'Dark': lamp[1].Dark and 1 more: holds",
            "main 'Idle': not searched: the system has no such part",
        ]
    );
    // The checker and the search each find it. `On` is entered in one part, which is enough.
    assert_eq!(fixture.greyed(), ["main 'Never'"; 2]);
    let many = searched("fault f[k: 0..7] permanent\nhazard H[k: 0..7] = active(f[k])").lenses();
    assert_eq!(
        many[5..],
        ["main 'H': H[5]: reachable, 1 cause: f[5]", "main 'H': and 2 more, which the command line shows"]
    );
}

#[test]
fn hover_gives_the_probability_in_each_part() {
    let fixture = searched(
        "component C(const P: real) { tree T { top = g  gate $0g = or(a, b)  event a probability P  event b probability 0 } }\n\
         part x = C(P: 0.1)\npart y = C(P: 0.2)",
    );
    assert!(
        fixture.hover().ends_with("x.T.g: Probability: 0.1 | y.T.g: Probability: 0.2"),
        "{}",
        fixture.hover()
    );
}

#[test]
fn a_fix_names_an_event_as_the_component_does() {
    let mut fixture = Fixture::new(&LAMPS.replace("k == 0", "k >= 0")).searched(Options::default());
    assert_eq!(fixture.diagnostics().iter().filter(|it| it.contains("can arrive")).count(), 1);
    assert!(fixture.fix("Add `ignore toggle`").contains("state On { ignore toggle }"));
}

#[test]
fn quick_fixes_in_a_component_leave_no_error() {
    for (inside, title) in [
        ("machine M { initial state S { on go -> S } }", "Create the input `go`"),
        ("machine M { initial state S { after 2s -> S } }", "Add `tick 1s`"),
        ("signal s: bool = wantd", "Change to `wanted`"),
        ("part d = D", "Add `wanted: wanted`"),
    ] {
        let text = format!(
            "component D(wanted: bool) {{}}\ncomponent C(wanted: bool) {{\n  {inside}\n}}\npart c = C(wanted: true)\n"
        );
        let fixed = Fixture::new(&text).fix(title);
        assert!(faultweave_analysis::compile_text(&fixed).is_ok(), "{fixed}");
    }
}

#[test]
fn the_preview_follows_the_cursor_into_a_component() {
    let shown = |name| {
        let fixture = Fixture::new(&LAMPS.replacen(name, &format!("$0{name}"), 1));
        let preview = fixture.ask(|it, file, at| it.preview(file, None, Some(at))).unwrap();
        assert!(preview.draw().is_some());
        preview.choices().remove(preview.shown).id
    };
    assert_eq!(["Never", "Other"].map(shown), ["lamp[0].M", "lamp[0].Other"]);
}

#[test]
fn no_question_fails_while_components_are_typed() {
    let (entire, mut cut) = (at(""), Fixture::new(""));
    for place in (0..=SPEC.len()).step_by(stride(11)) {
        println!("byte {place}");
        entire.ask_at(place);
        let line_end = SPEC[place..].find('\n').map_or(place, |it| place + it);
        for rest in ["", &SPEC[line_end..]] {
            cut.workspace.edit(&cut.path, format!("{}{rest}", &SPEC[..place]));
            cut.ask_at(place);
            cut.ask_about_the_file(place);
        }
    }
}
