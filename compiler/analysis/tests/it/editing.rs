//! What an editor relies on.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use faultweave_analysis::navigation::{declaration, item_at, reference_at, references, visible_symbols};
use faultweave_analysis::{Database, File, Kind, System, analyse_text, check, diagnostics, items, model};
use faultweave_diagnostics::render;
use faultweave_generator::{Options, spec};
use faultweave_syntax::TextSize;

use crate::valid_specs;

fn no_files(_: &Path) -> io::Result<String> {
    Err(io::ErrorKind::NotFound.into())
}

fn open(db: &mut Database, name: &str, text: &str) -> (File, System) {
    let file = db.open(Path::new(name), &no_files);
    db.update(file, Ok(text), &no_files);
    (file, System::new(db, file, Vec::new()))
}

/// Opens `text`, and gives a function that edits it and says how many declarations are then checked.
fn counting_checks(text: &str) -> impl FnMut(&str) -> usize + use<> {
    let checks = Arc::new(AtomicUsize::new(0));
    let counter = checks.clone();
    let mut db = Database::observed(move |event| {
        let is_check = matches!(event.kind, salsa::EventKind::WillExecute { database_key } if format!("{database_key:?}").starts_with("check("));
        counter.fetch_add(is_check.into(), Ordering::Relaxed);
    });
    let (file, system) = open(&mut db, "spec.weave", text);
    move |text| {
        db.update(file, Ok(text), &no_files);
        diagnostics(&db, system);
        checks.swap(0, Ordering::Relaxed)
    }
}

#[test]
fn a_component_is_checked_once_however_many_parts_it_has() {
    let text = "input go\n\
        component C(lit: bool) { machine M { initial state S { on go if lit } }  signal s: bool = lit }\n\
        part c[k: 0..199] = C(lit: k > 3)\n";
    let mut checks_after = counting_checks(text);
    assert_eq!(checks_after(text), 6);
    // The machine, and the component around it.
    assert_eq!(checks_after(&text.replace("if lit", "if !lit")), 2);
}

#[test]
fn editing_one_machine_does_not_recheck_another() {
    let text = "const N = 3\ninput go\n\
        machine A { var n: 0..N = 0  initial state S { on go { n = 1 } } }\n\
        machine B { initial state S { on go if A.n < N && A is S -> S } }\n";
    let mut checks_after = counting_checks(text);
    assert_eq!(checks_after(text), 4);
    assert_eq!(checks_after(&text.replace("{ n = 1 }", "if n > 0 { n = 2 }\n on go -> S")), 1);
    assert_eq!(checks_after(&text.replace("{ n = 1 }", "{ n = ")), 1);
    assert_eq!(checks_after(text), 1);
    assert_eq!(checks_after(&format!("// A remark.\ninput other\n{text}")), 1);
    assert_eq!(checks_after(&text.replace("N = 3", "N = 4")), 3);
}

/// Cuts, repeats and swaps pieces of specs. No result may panic, or differ from that of a fresh database.
#[test]
fn after_any_edits_the_result_is_that_of_a_fresh_check() {
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let rounds = std::env::var("FAULTWEAVE_EDITS").map_or(8, |it| it.parse().unwrap());
    let written = valid_specs().into_iter().map(|path| fs::read_to_string(path).unwrap());
    let mut db = Database::default();
    let (file, system) = open(&mut db, "spec.weave", "");
    for original in written.chain((0..30).map(|seed| spec(seed, &Options::with_additions()))) {
        let code: String =
            original.lines().filter(|it| !it.starts_with("//")).flat_map(|it| [it, "\n"]).collect();
        let pieces: Vec<_> = code
            .split_inclusive(|it: char| !it.is_alphanumeric() && it != '_')
            .flat_map(|it| <[&str; 2]>::from(it.split_at(it.floor_char_boundary(it.len() - 1))))
            .filter(|it| !it.is_empty())
            .collect();
        for _ in 0..rounds {
            let mut edited = pieces.clone();
            for _ in 0..=below(2) {
                let (at, other) = (below(edited.len()), pieces[below(pieces.len())]);
                match below(8) {
                    0 => edited.truncate(at + 1),
                    1 | 2 => edited[at] = "",
                    3 => edited.insert(at, other),
                    _ => edited[at] = other,
                }
            }
            let text = edited.concat();
            let fresh = std::panic::catch_unwind(|| analyse_text(&text)).unwrap_or_else(|_| panic!("{text}"));
            db.update(file, Ok(&text), &no_files);
            assert_eq!(diagnostics(&db, system), fresh.diagnostics(), "{text}");
            assert_eq!(model(&db, system), fresh.model().ok(), "{text}");
            assert_eq!(
                render::rich(fresh.diagnostics(), &fresh.sources(), false).is_empty(),
                fresh.diagnostics().is_empty()
            );
        }
    }
}

#[test]
fn names_types_and_scopes_are_known_despite_errors() {
    let text = "input set(level: 0..9)\nmachine M {\n  var n: 0..9 = 0\n  initial state S {\n    \
        on set(x) if x = n -> Nowhere { let y = x; n = y + }\n  }\n}\nhazard H = M.n > 1\n";
    let mut db = Database::default();
    let (file, system) = open(&mut db, "spec.weave", text);
    let at =
        |needle: &str| item_at(&db, system, file, TextSize::new(text.find(needle).unwrap() as u32)).unwrap();
    assert!(!diagnostics(&db, system).is_empty());

    let (hazard, offset) = at("n > 1");
    let variable = &reference_at(&db, hazard, offset).unwrap().symbol;
    let (machine, range) = declaration(&db, system, variable).unwrap();
    assert_eq!((machine, range.start()), at("n: 0..9"));
    assert_eq!(references(&db, system, variable).len(), 4);

    let locals: Vec<_> =
        check(&db, machine).bindings.iter().map(|it| format!("{}: {}", it.symbol, it.ty)).collect();
    assert_eq!(locals, ["x: 0..9", "y: 0..9"]);
    let locals_at = |needle| {
        visible_symbols(&db, machine, at(needle).1).iter().filter(|it| it.kind == Kind::Local).count()
    };
    assert_eq!([locals_at("on set"), locals_at("let y"), locals_at("y +")], [0, 1, 2]);
}

#[test]
fn systems_share_files() {
    let mut db = Database::default();
    let (part, alone) = open(&mut db, "parts/hazard.weave", "hazard H = M is S");
    let (_, whole) =
        open(&mut db, "main.weave", "import \"parts/../parts/hazard.weave\"\nmachine M { initial state S }");
    assert_eq!((diagnostics(&db, alone).len(), diagnostics(&db, whole).len()), (1, 0));
    db.update(part, Err(io::ErrorKind::NotFound.into()), &no_files);
    assert_eq!(diagnostics(&db, whole)[0].code.name(), "bad-import");
}

#[test]
fn names_are_known_where_a_constant_of_a_component_has_no_value() {
    let text = "component C(const N: 1..4, const P: real) {
          const Q: real = P * P + P
          machine M[k: 0..N] { signal e[u: 0..N]: bool = true  initial state A }
          fault f permanent { override M[N].e[N] = true }
          tree T[j: 0..N] { top = e[N]  event e[k: 0..N] = M[N].e[N] }
          hazard H = T[N].e[N]
        }";
    let mut db = Database::default();
    let (system, db) = (open(&mut db, "spec.weave", text).1, &db);
    let names = Vec::from_iter(items(db, system).iter().flat_map(|&it| &check(db, it).names));
    for name in ["N", "P"] {
        assert_eq!(names.iter().filter(|it| &*it.symbol.name == name).count(), text.matches(name).count());
    }
}
