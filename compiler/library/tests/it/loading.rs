//! Specs and projects on the disk, and the context of their jobs.

use std::fs;
use std::sync::{Arc, Mutex};

use faultweave::tests::Criterion;
use faultweave::{Context, Error, Notice, Spec, Status, build, verify};
use tempfile::TempDir;

const COUNTER: &str = "input go
    machine M { var n: 0..3 clamp = 0  initial final state S { on go { n += 1 } } }
    invariant Low = M.n <= MOST";

/// A project whose one spec imports a constant, with `rest` at the end of its `faultweave.toml`.
fn project(rest: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("a.weave", format!("import \"most.weave\"\n{COUNTER}")),
        ("most.weave", "const MOST = 3".into()),
        ("faultweave.toml", format!("[[spec]]\nfile = 'a.weave'\n{rest}")),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn verified(spec: &Spec) -> Status {
    spec.verify(&verify::Options::default()).unwrap().status()
}

#[test]
fn the_listener_hears_of_each_file_that_is_read() {
    let (folder, heard) = (project(""), Arc::new(Mutex::new(Vec::new())));
    let names = Arc::clone(&heard);
    let listener = Arc::new(move |notice: Notice<'_>| {
        if let Notice::Reading(path) = notice {
            names.lock().unwrap().push(path.file_name().unwrap().to_owned());
        }
    });
    Context { listener, ..Context::default() }.load(folder.path().join("a.weave")).unwrap();
    assert_eq!(*heard.lock().unwrap(), ["faultweave.toml", "a.weave", "most.weave"]);
}

#[test]
fn a_constant_of_the_context_overrides_that_of_the_project() {
    let folder = project("set = { MOST = 2 }");
    assert_eq!(verified(&Context::default().load_project(&folder).unwrap()[0]), Status::Finding);
    let context = Context { constants: vec![("MOST".into(), "3".into())], ..Context::default() };
    assert_eq!(verified(&context.load_project(&folder).unwrap()[0]), Status::Ok);
}

#[test]
fn the_project_chooses_the_suite() {
    let options = |rest| Spec::load(project(rest).path().join("a.weave")).unwrap().test_options();
    let chosen = options("tests = { cover = ['states'], max-faults = 1, format = 'json' }").unwrap();
    assert_eq!((chosen.cover, chosen.max_faults), (vec![Criterion::States], Some(1)));
    let error = options("tests = { covr = 'states' }").unwrap_err();
    assert_eq!(error.to_string(), "faultweave.toml: `covr` of `tests`: there is no such option");
}

#[test]
fn a_mistake_in_a_spec_is_a_finding_and_a_missing_file_is_wrong_usage() {
    let error = Spec::parse(COUNTER).unwrap_err();
    assert!(matches!(&error, Error::Rejected(found) if found.errors() == 1), "{error}");
    assert!(error.to_string().starts_with("spec.weave:3:28: error[unknown-name]"), "{error}");
    assert_eq!(error.status(), Status::Finding);
    assert_eq!(Spec::load(project("").path().join("b.weave")).unwrap_err().status(), Status::Usage);
}

#[test]
fn a_build_script_can_refuse_a_violation_and_an_unknown_answer() {
    for (most, is_interrupted, status) in
        [(3, false, Status::Ok), (2, false, Status::Finding), (3, true, Status::Limit)]
    {
        let mut spec = Spec::parse(&format!("const MOST = {most} {COUNTER}")).unwrap();
        spec.context.interrupted = Arc::new(move || is_interrupted);
        let verdicts = spec.verify(&verify::Options::default()).unwrap();
        let required = build::require(verdicts.status(), &verdicts);
        assert_eq!(required.map_or_else(|it| it.status(), |()| Status::Ok), status, "{verdicts}");
    }
}
