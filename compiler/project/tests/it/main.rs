//! Finding and reading `faultweave.toml`.

use std::io;
use std::path::Path;

use faultweave_project::Project;

const ONE_SPEC: &str = "[[spec]]\nfile = 'specs/a.weave'\n";

#[test]
fn the_nearest_file_counts_and_paths_start_from_it() {
    let read = |path: &Path| match path.parent().unwrap() {
        folder if folder == Path::new("top") => Ok("not TOML".into()),
        folder if folder == Path::new("top/inner") => Ok(ONE_SPEC.into()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    let project = Project::find(Path::new("top/inner/specs"), read).unwrap().unwrap();
    assert_eq!(project.folder(), Path::new("top/inner"));
    assert_eq!(project.specs[0].file, Path::new("top/inner/specs/a.weave"));
    assert_eq!(Project::find(Path::new("elsewhere"), read), Ok(None));
}

#[test]
fn a_file_that_cannot_be_read_is_not_passed_over() {
    let error = Project::find(Path::new("a/b"), |_| Err(io::ErrorKind::PermissionDenied.into())).unwrap_err();
    assert_eq!(error.path, Path::new("a/b/faultweave.toml"));
}

#[test]
fn constants_are_given_as_they_would_be_typed() {
    let text = format!("{ONE_SPEC}set = {{ A = true, B = -2, C = '9s', D = [[1, 2], [3, 4]] }}");
    let settings = Project::parse("faultweave.toml".into(), &text).unwrap().specs[0].settings();
    let typed = Vec::from_iter(settings.iter().map(|(name, value)| format!("{name}={value}")));
    assert_eq!(typed, ["A=true", "B=-2", "C=9s", "D=[[1, 2], [3, 4]]"]);
}

#[test]
fn a_mistake_is_named() {
    for (rest, message) in [
        ("[spec.test]", "line 3"),
        ("set = { A = {} }", "expected a string, a number, a boolean or a list"),
        ("accept = [{ goal = 'g', reason = ' ' }]", "the acceptance of `g` has an empty `reason`"),
        ("[[spec]]\nfile = ''", "the `file` of a spec is empty"),
        (ONE_SPEC, "two of its specs have the file `specs/a.weave`"),
    ] {
        let error = Project::parse("faultweave.toml".into(), &format!("{ONE_SPEC}{rest}")).unwrap_err();
        assert!(error.problem.contains(message), "{error}");
    }
}
