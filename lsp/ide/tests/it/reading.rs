//! The features that explain a spec. The one here has errors, which must not disturb them.

use faultweave_analysis::{Kind, Usage};
use faultweave_ide::folding::Fold;
use faultweave_ide::highlighting::Class;
use faultweave_ide::outline::Entry;

use crate::{Fixture, show, whole};

const SPEC: &str = r#"// A valve,
// and who opens it.
const MOST = 2 * 4
/// Asks for gas.
message supply(open: bool, rate: 0..MOST)
machine Controller {
  var tries: 0..MOST = 0
  initial state Idle {
    on nothing -> Nowhere { tries = }
    ask: when tries < 1 { let next = tries + 1; send supply(true, min(next, 2)) }
  }
}
machine Valve "The gas valve" {
  initial state Shut { initial state Tight { on supply(wanted, _r) } }
}
fault lost transient { drop supply }
"#;

/// The spec with the cursor after the first `before`.
fn at(before: &str) -> Fixture {
    Fixture::new(&SPEC.replacen(before, &format!("{before}$0"), 1))
}

impl Fixture {
    /// The hover at the cursor, on one line.
    pub fn hover(&self) -> String {
        let hover = self.ask(|it, file, at| it.hover(file, at)).unwrap();
        format!("{} | {}", hover.code, hover.paragraphs.join(" | "))
    }
}

/// The call at the cursor, and the parameter there.
pub fn signature(fixture: Fixture) -> Option<String> {
    let it = fixture.ask(|it, file, at| it.signature(file, at))?;
    Some(format!("{} {}", it.name, it.params[it.active]))
}

/// An outline on one line.
pub fn list(entries: &[Entry]) -> String {
    let entry = |it: &Entry| format!("{}({})", it.symbol.name, list(&it.children)).replace("()", "");
    entries.iter().map(entry).collect::<Vec<_>>().join(" ")
}

#[test]
fn hover_tells_type_docs_and_users() {
    let hover = |before| at(before).hover();
    assert_eq!(
        hover("send sup"),
        "message supply(open: bool, rate: 0..MOST) | Asks for gas. | Sent by `Controller.Idle` \
         | Received by `Valve.Tight` | Disturbed by `lost`"
    );
    assert_eq!(hover("0..MO"), "const MOST = 2 * 4 | value `8`");
    assert_eq!(
        hover("when tr"),
        "var tries: 0..MOST = 0 | variable of `Controller`; type `0..8` | Written in `Controller.Idle`"
    );
    assert_eq!(hover("supply(wan"), "wanted: bool | ");
    assert_eq!(hover("state Tig"), "initial state Tight | state of `Valve`, in `Shut`");
    assert_eq!(hover("{ dr"), "drop | The input, message or output is lost.");
    assert_eq!(hover("true, mi"), "min(a, b) | The smaller of two integers.");
}

#[test]
fn signature_help_follows_the_innermost_call() {
    assert_eq!(signature(at("send supply(")).unwrap(), "supply open: bool");
    assert_eq!(signature(at("min(next, ")).unwrap(), "min b");
    assert_eq!(signature(at("min(next, 2)")).unwrap(), "supply rate: 0..8");
    assert_eq!(signature(at("min(next, 2))")), None);
    assert_eq!(signature(Fixture::new("tree T { top = atleast(2, a, b, $0")).unwrap(), "atleast inputs..");
    assert_eq!(
        signature(Fixture::new("input i(a: bool)\nfault f transient { corrupt i = ($0")).unwrap(),
        "i a: bool"
    );
}

#[test]
fn highlights_tell_writes_from_reads() {
    let found = at("var tr").ask(|it, file, at| it.highlights(file, at));
    let usages: Vec<_> = found.into_iter().map(|(_, usage)| usage).collect();
    assert_eq!(usages, [Usage::Declare, Usage::Write, Usage::Read, Usage::Read]);
}

#[test]
fn the_outline_nests() {
    let outline = at("").ask(|it, file, _| it.outline(file));
    assert_eq!(list(&outline), "MOST supply Controller(tries Idle(ask)) Valve(Shut(Tight)) lost");
    assert_eq!(outline[3].detail.as_deref(), Some("The gas valve"));
}

#[test]
fn symbols_are_found_by_some_of_their_letters() {
    let found = |query| {
        at("").ask(|it, _, _| it.symbols(query).iter().map(|(_, at)| show(it, *at)).collect::<Vec<_>>())
    };
    assert_eq!(found("ctrl"), ["main 'Controller'"]);
    assert_eq!(found("valve.ti"), ["main 'Tight'"]);
}

#[test]
fn inlay_hints_give_values_types_and_parameters() {
    let hints = at("").ask(|it, file, _| it.inlay_hints(whole(it, file)));
    let labels: Vec<_> = hints.iter().map(|it| it.label.as_str()).collect();
    assert_eq!(labels, ["= 8", ": 1..9", "open:", "rate:", ": bool", ": 0..8"]);
}

#[test]
fn folds_are_comments_and_bodies() {
    let folds: Vec<_> = at("").ask(|it, file, _| it.folds(file)).into_iter().map(|(_, fold)| fold).collect();
    assert_eq!(folds, [Fold::Comments, Fold::Brackets, Fold::Brackets, Fold::Brackets]);
}

#[test]
fn a_word_is_coloured_as_what_it_acts_as() {
    let words =
        Fixture::new("input input\nconst tree = abs(1)").ask(|it, file, _| it.highlighting(whole(it, file)));
    let declared = |kind| Class::Name(kind, Usage::Declare);
    assert_eq!(
        words.into_iter().map(|(_, class)| class).collect::<Vec<_>>(),
        [
            Class::Keyword,
            declared(Kind::Input),
            Class::Keyword,
            declared(Kind::Const),
            Class::BuiltIn(Kind::Function)
        ]
    );
}
