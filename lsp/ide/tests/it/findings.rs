//! What searches show.

use std::sync::Arc;

use faultweave_ide::findings::Options;

use crate::{Fixture, show, whole};

impl Fixture {
    pub fn searched(mut self, options: Options) -> Self {
        for search in self.ask(|it, _, _| it.searches()) {
            search.run(&options, Arc::new(|| false), |it| self.workspace.record(it));
        }
        self
    }

    pub fn lenses(&self) -> Vec<String> {
        self.ask(|it, file, _| {
            it.lenses(file).iter().map(|at| format!("{}: {}", show(it, at.place), at.title)).collect()
        })
    }

    pub fn greyed(&self) -> Vec<String> {
        let all = self.ask(|it, file, _| it.diagnostics_at(whole(it, file)));
        self.ask(|it, _, _| all.iter().filter(|it| it.is_dead).map(|at| show(it, at.place)).collect())
    }
}

pub fn searched(text: &str) -> Fixture {
    Fixture::new(text).searched(Options { missing_requirements: false, ..Options::default() })
}

const KETTLE: &str = "tick 1s\ninput press\nmachine K {\n  initial state Idle { on press -> Hot }\n  \
    state Hot { stop: after 2s -> Idle }\n}\nfault weld permanent { block K.stop }\n\
    tree Dry tolerates 1 { top = held(5s, hot)  event hot = K is Hot }\nhazard Both = sent(press) && K is Idle\n\
    hazard Warm = K is Hot\nresponse Quick = when K is Hot then K is Idle within 2s\n\
    property Stays = eventually(K is Hot)\n";

#[test]
fn each_claim_has_a_lens_that_opens_its_run() {
    let fixture = searched(KETTLE);
    assert_eq!(
        fixture.lenses(),
        [
            "main 'Dry': tolerates: violated: show the run",
            "main 'Dry': reachable, 1 cause: weld",
            "main 'Both': unreachable, whichever faults occur",
            "main 'Warm': reachable with no fault",
            "main 'Quick': holds in runs without faults",
            "main 'Stays': violated: show the run",
        ]
    );
    let report = |lens: usize| fixture.ask(|it, file, _| it.lenses(file)[lens].report.clone().unwrap().text);
    assert!(report(1).contains("inject weld") && report(1).contains("K: Idle -> Hot"), "{}", report(1));
    assert!(report(5).contains("over and over"), "{}", report(5));
    assert_eq!(fixture.diagnostics().len(), 3);
}

#[test]
fn hover_gives_the_probability_of_a_gate() {
    let spec = "tree T { top = or(both, timed, c, latent)  gate both = and(a, b)  gate timed = and(a, d)\n\
        event a probability 0.1  event b probability 0.2  event c  event d rate 1e-6/h\n\
        event latent rate 1e-6/h tested 87600h }";
    let figure = |name: &str| {
        let hover =
            searched(&spec.replacen(name, &format!("$0{name}"), 1)).ask(|it, file, at| it.hover(file, at));
        hover.unwrap().paragraphs.into_iter().find(|it| it.starts_with("Probability"))
    };
    assert_eq!(figure("both").unwrap(), "Probability: 0.02");
    assert_eq!(figure("timed").unwrap(), "Probability after 8760 h: 8.72174e-4");
    assert!(figure("T").unwrap().ends_with("and 1 (bounds only: `c` has no figure)"));
    assert_eq!(figure("latent").unwrap(), "Probability in the worst mission of 8760 h: 0.0838727");
    assert_eq!(figure("c, "), None);
}

#[test]
fn findings_last_only_as_long_as_their_text() {
    let mut fixture = searched(KETTLE);
    assert!(fixture.ask(|it, _, _| it.searches().is_empty()));
    fixture.workspace.edit(&fixture.path, format!(" {KETTLE}"));
    assert_eq!(fixture.diagnostics(), [""; 0]);
    assert_eq!(fixture.lenses()[0], "main 'Dry': searching…");
    fixture.workspace.edit(&fixture.path, format!("{KETTLE}?"));
    assert_eq!(fixture.lenses()[0], "main 'Dry': not searched: the spec has errors");
}

#[test]
fn an_interrupted_search_reports_nothing() {
    let search = Fixture::new(KETTLE).ask(|it, _, _| it.searches()).remove(0);
    let asked = std::sync::atomic::AtomicBool::new(false);
    let after_the_start = move || asked.swap(true, std::sync::atomic::Ordering::Relaxed);
    search.run(&Options::default(), Arc::new(after_the_start), |it| panic!("{it:?}"));
}

#[test]
fn only_what_is_dead_in_every_instance_and_with_every_fault_is_grey() {
    let fixture = searched(
        "input go\nmachine M[i: 0..1] {\n  var n: 0..3 = 0\n  initial final state A {\n    on go if n > 2 -> B\n    \
         on go if n == i { n = 0 }\n    on go if active(f) -> A\n  }\n  final state B\n}\nfault f permanent\n",
    );
    assert_eq!(fixture.greyed(), ["main 'on go if n > 2 -> B'", "main 'B'"]);
}

#[test]
fn what_a_mitigation_may_command_is_not_grey() {
    let fixture = searched(
        "message cut\nactuator machine M { initial final state A { on cut -> A } }\nfault f permanent\n\
         mitigation G then stop { initial final state S { entry { send cut } } }\n\
         failures T { failure F { fault: f  mitigation: G } }\n",
    );
    assert_eq!(fixture.greyed(), [""; 0]);
}

#[test]
fn a_search_that_runs_out_says_unknown_and_greys_nothing() {
    let text = "input go\nmachine M {\n  var n: 0..1000000000 wrap = 1\n  initial state A {\n    \
        on go if n == 987654321 -> B\n    on go { n = n * 48271 + 1 }\n  }\n  final state B\n}\nhazard H = M is B\n";
    let fixture =
        Fixture::new(text).searched(Options { budget: 1, missing_requirements: false, ..Options::default() });
    assert_eq!(fixture.lenses(), ["main 'H': unknown whether it can be reached"]);
    assert_eq!(fixture.diagnostics(), [""; 0]);
}

#[test]
fn deadlock_and_run_time_errors_are_marked_where_they_happen() {
    let stuck = searched("input go\nmachine M { initial state A { on go -> B }  state B {} }").diagnostics();
    assert!(matches!(&stuck[..], [only] if only.starts_with("main 'B': deadlock")), "{stuck:?}");
    let failing = searched("input go\nmachine M { var n: 0..1 = 0  initial state A { on go { n += 1 } } }")
        .diagnostics();
    assert!(
        matches!(&failing[..], [only] if only.starts_with("main 'n += 1': run-time error")),
        "{failing:?}"
    );
}

#[test]
fn either_fix_settles_a_missing_requirement() {
    let spec =
        |state: &str| format!("input go\nmachine M {{\n  initial state A {{ on go -> B }}\n  {state}\n}}\n");
    for (before, after) in [
        ("final state B", "final state B { @ }"),
        ("final state B {}", "final state B { @ }"),
        ("final state B { entry { } }", "final state B {\n    entry { }\n    @\n  }"),
        ("final state B {\n    entry { } // why\n  }", "final state B {\n    entry { } // why\n    @\n  }"),
    ] {
        for (title, member, line_end) in
            [("Add `ignore go`", "ignore go", "\n"), ("Add a transition on `go`", "on go { }", "\r\n")]
        {
            let mut fixture =
                Fixture::new(&spec(before).replace('\n', line_end)).searched(Options::default());
            assert_eq!(
                fixture.diagnostics(),
                ["main 'B': `go` can arrive in M.B, which has no transition for it"]
            );
            assert_eq!(fixture.fix(title), spec(&after.replace('@', member)).replace('\n', line_end));
            assert_eq!(fixture.searched(Options::default()).diagnostics(), [""; 0]);
        }
    }
}

#[test]
fn findings_go_when_the_project_sets_another_constant() {
    let mut fixture = searched("const N = 1  machine M { initial final state S }  invariant Small = N < 5");
    assert_eq!(fixture.lenses(), ["main 'Small': holds"]);
    let project = "[[spec]]\nfile = 'main.weave'\nset.N = 7";
    fixture.disk.lock().unwrap().insert(crate::path("faultweave.toml"), project.into());
    fixture.workspace.load_projects();
    assert_eq!(fixture.lenses(), ["main 'Small': searching…"]);
    assert_eq!(fixture.searched(Options::default()).lenses(), ["main 'Small': violated: show the run"]);
}
