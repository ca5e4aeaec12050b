//! Files as parts of systems.

use crate::{Fixture, path, show};

const NONE: [&str; 0] = [];
const SPLIT: &str = "//- hazards.weave\nhazard H = $0M is S\n//- main.weave\nimport \"hazards.weave\"\nmachine M { initial state S }\n";

#[test]
fn a_part_is_checked_within_the_system_that_imports_it() {
    let fixture = Fixture::new(SPLIT);
    assert_eq!(fixture.diagnostics(), NONE);
    assert_eq!(fixture.ask(|it, file, at| show(it, it.definitions(file, at)[0])), "main 'M'");
    assert_eq!(fixture.ask(|it, file, _| it.path(it.entries(file)[0]).to_owned()), path("main.weave"));
}

#[test]
fn a_buffer_wins_over_the_disk_until_it_is_closed() {
    let (mut fixture, main) = (Fixture::new(SPLIT), path("main.weave"));
    fixture.workspace.edit(&main, "import \"hazards.weave\"\nmachine M { initial state T }".into());
    assert!(!fixture.workspace.load(&main));
    assert_eq!(fixture.diagnostics(), ["hazards 'S': `M` has no state `S`"]);
    fixture.workspace.close(&main);
    assert_eq!(fixture.diagnostics(), NONE);
}

#[test]
fn a_file_may_go_and_come_back() {
    let (mut fixture, main) = (Fixture::new(SPLIT), path("main.weave"));
    let text = fixture.disk.lock().unwrap().remove(&main).unwrap();
    assert!(fixture.workspace.load_under(&path("")));
    assert_eq!(fixture.diagnostics().len(), 1);
    fixture.disk.lock().unwrap().insert(main.clone(), format!("\u{feff}{text}"));
    assert!(fixture.workspace.load(&main));
    assert_eq!(fixture.diagnostics(), NONE);
}

#[test]
fn a_shared_file_has_the_errors_of_any_system_and_the_warnings_of_all() {
    let shared = |text: &str| {
        let systems = "//- a.weave\nimport \"shared.weave\"\nmachine M { initial state S { on go -> S } }\n\
            //- b.weave\nimport \"shared.weave\"\nmachine M { initial state T }\n";
        Fixture::new(&format!("//- shared.weave\ninput go\n{text}\n{systems}")).diagnostics()
    };
    assert_eq!(shared(""), NONE);
    assert_eq!(shared("input spare").len(), 1);
    assert_eq!(shared("hazard H = M is S"), ["shared 'S': `M` has no state `S` (as part of b.weave)"]);
}

#[test]
fn files_that_import_each_other_are_one_system() {
    let fixture = Fixture::new(
        "//- a.weave\nhazard H = M is S\n//- b.weave\nimport \"c.weave\"\nimport \"a.weave\"\n\
         //- c.weave\nimport \"b.weave\"\nmachine M { initial state S }\n",
    );
    assert_eq!(fixture.diagnostics(), NONE);
    assert_eq!(fixture.ask(|it, file, _| it.entries(file).len()), 1);
}

#[test]
fn a_project_names_entry_files_and_sets_their_constants() {
    let mut fixture = Fixture::new(
        "//- part.weave\nconst N = 1\nmachine M { var x: 0..3 = N initial state S { when x == 2 -> S } }\n\
         //- all.weave\nimport \"part.weave\"\n",
    );
    let mut write = |text: &str| {
        fixture.disk.lock().unwrap().insert(path("faultweave.toml"), text.into());
        let (has_changed, problems) = fixture.workspace.load_projects();
        let errors = fixture.diagnostics().iter().filter(|it| it.contains("0..3")).count();
        (has_changed, problems.len(), errors, fixture.ask(|it, file, _| it.entries(file).len()))
    };
    assert_eq!(write("[[spec]]\nfile = 'all.weave'"), (true, 0, 0, 1));
    assert_eq!(write("[[spec]]\nfile = 'all.weave' # the same"), (false, 0, 0, 1));
    assert_eq!(write("[[spec]]\nfile = 'part.weave'\nset.N = 7"), (true, 0, 1, 2));
    assert_eq!(write("[[spec]]\nfiel = 'part.weave'"), (true, 1, 0, 1));
}
