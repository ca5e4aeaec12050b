//! Renaming and quick fixes.

use crate::{Fixture, path};

pub fn renamed(text: &str, name: &str) -> Result<String, String> {
    let mut fixture = Fixture::new(text);
    let edits = fixture.ask(|it, file, at| it.rename(file, at, name))?;
    Ok(fixture.apply(edits))
}

#[test]
fn a_new_name_gets_backticks_if_it_needs_them() {
    let text = "machine M { initial state $0A }\nhazard H = M is A";
    assert_eq!(renamed(text, "on").unwrap(), "machine M { initial state `on` }\nhazard H = M is `on`");
    assert_eq!(renamed(text, "`Früh`").unwrap(), "machine M { initial state Früh }\nhazard H = M is Früh");
    assert!(renamed(text, "a`b").is_err());
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let text = "const N = 1\ninput i(v: 0..1)\nmachine M { var $0x: 0..1 = 0  var y: 0..1 = 0\n\
        initial state S { on i(v) { y = x * v * N } } }";
    assert_eq!(renamed(text, "y").unwrap_err(), "cannot rename to `y`: `y` is already a variable of `M`");
    for hidden in ["v", "N"] {
        assert!(renamed(text, hidden).unwrap_err().ends_with("one name would hide another"));
    }
    // That a rename also repairs an error elsewhere excuses nothing.
    assert!(renamed(&format!("{text}\nhazard H = M.v > 0"), "v").is_err());
    assert!(renamed(&format!("{text}\nhazard H = M.z > 0"), "z").is_ok());
    assert!(renamed(&text.replace("* N", "* N * unknown"), "z").unwrap().contains("y = z * v"));
}

#[test]
fn a_rename_spreads_through_shared_files_and_no_further() {
    let mut fixture = Fixture::new(
        "//- a.weave\nimport \"h.weave\"\nmachine $0M { initial state S }\n\
         //- b.weave\nimport \"h.weave\"\nmachine M { initial state S }\n\
         //- c.weave\nmachine M { initial state S }\n\
         //- h.weave\nhazard H = M is S\n",
    );
    fixture.apply(fixture.ask(|it, file, at| it.rename(file, at, "Pump")).unwrap());
    let has_pump = |name| fixture.workspace.buffer(&path(name)).is_some_and(|it| it.contains("Pump"));
    assert_eq!(["a.weave", "b.weave", "h.weave", "c.weave"].map(has_pump), [true, true, true, false]);
    assert_eq!(fixture.diagnostics(), [""; 0]);
}

#[test]
fn imports_follow_files_that_move() {
    let moved = |old, new| {
        let mut fixture = Fixture::new("//- main.weave\nimport \"parts/a.weave\"\n//- parts/a.weave\n");
        fixture.apply(fixture.ask(|it, _, _| it.move_files(&[(path(old), path(new))])))
    };
    assert_eq!(moved("parts/a.weave", "b.weave"), "import \"b.weave\"\n");
    assert_eq!(moved("parts", "lib/x"), "import \"lib/x/a.weave\"\n");
    assert_eq!(moved("main.weave", "top/main.weave"), "import \"../parts/a.weave\"\n");
}

#[test]
fn quick_fixes_leave_no_error() {
    for (text, title) in [
        ("input go\nmachine M { initial state Idle { on go -> Idel } }", "Change to `Idle`"),
        ("input go\nmachine M { initial state Idle { on go -> Busy } }", "Create the state `Busy`"),
        ("machine M { initial state S { on go -> S } }", "Create the input `go`"),
        ("machine M { initial state S { after 2s -> S } }", "Add `tick 1s`"),
        (
            "machine M { initial state S }\nfault f permanent\ntree T { top = f  event f }",
            "Bind it to `active(f)`",
        ),
    ] {
        let mut fixture = Fixture::new(text);
        let fixed = fixture.fix(title);
        assert!(faultweave_analysis::compile_text(&fixed).is_ok(), "{fixed}");
    }
}
