//! The old side of `diff --git`, and the workflow that uses it.

use serde_json::{Value, json};

use crate::folder::{Ended, Folder, has};

const SAFE: &str =
    "input go\nfault f permanent\nmachine M { initial final state A { on go } }\nhazard H = false\n";
const WORKFLOW: &str = include_str!("../../../../examples/pull_requests/review.yml");

/// `repo NAME` makes a repository with a safe spec, and `harm FILE` gives a spec a new cause.
const SHELL: &str = r#"set -e
    git config --global user.name test; git config --global user.email test@example.org
    git config --global protocol.file.allow always
    commit() { git add -A; git commit -qm change; }
    repo() { git init -q ~/$1; cd ~/$1; mkdir specs; cp ~/safe specs/s.weave; commit; }
    harm() { sed 's/false/active(f)/' ~/safe > $1; }
    outer() { repo library; repo outer; git submodule -q add ../library vendor
        echo 'import "../vendor/specs/s.weave"' > specs/s.weave; commit; }
    gate() { faultweave diff --git HEAD "$1" --fail-on new-cause --format json; }
"#;

fn run(script: &str) -> Ended {
    Folder::with(&[("safe", SAFE)]).script(&format!("{SHELL}{script}"))
}

#[test]
fn the_old_side_is_as_the_revision_had_it() {
    if !has("git") {
        return;
    }
    let project = r#"repo r; sed 's/false/ON \&\& active(f)/' ~/safe > specs/s.weave; echo 'const ON = true' >> specs/s.weave
        printf '[[spec]]\nfile = "specs/s.weave"\nset = { ON = false }' > faultweave.toml; commit"#;
    for script in [
        "repo r; git mv specs/s.weave specs/t.weave; harm specs/t.weave; gate specs/t.weave",
        "repo r; mv specs new; harm new/s.weave; cd new; gate s.weave",
        "repo r; mkdir v2; harm v2/s.weave; ln -s specs cur; commit; ln -sfn v2 cur; gate cur/s.weave",
        "repo r; mkdir v2; harm v2/s.weave; ln -s specs cur; commit; ln -sfn v2 cur; cd; gate r/cur/s.weave",
        "repo other; harm specs/s.weave; commit; repo r; ln -s specs cur; commit; ln -sfn ../other/specs cur; gate cur/s.weave",
        // An import counts from where the file really is.
        "repo r; echo 'import \"s.weave\"' > specs/main.weave; harm s.weave; ln -s specs/main.weave main.weave; commit
            harm specs/s.weave; gate main.weave",
        "outer; (cd vendor; harm specs/s.weave; commit); gate vendor/specs/s.weave",
        "outer; (cd vendor; harm specs/s.weave; commit); gate specs/s.weave",
        "outer; (cd vendor; mv specs new; harm new/s.weave; commit); gate vendor/new/s.weave",
        "outer; git rm -q vendor; harm specs/s.weave; gate specs/s.weave",
        "outer; cd vendor; harm specs/s.weave; commit; cp ~/safe specs/s.weave; commit; harm specs/s.weave; gate specs/s.weave",
        "repo r; git worktree add -q ../linked; cd ../linked; harm specs/s.weave
            printf '#!/bin/sh\ncd specs; faultweave diff --git HEAD s.weave --format json > ~/said' > ~/r/.git/hooks/pre-commit
            chmod +x ~/r/.git/hooks/pre-commit; git commit -qam change || { cat ~/said; exit 1; }",
        "repo r; mv .git ~/apart; export GIT_DIR=~/apart GIT_WORK_TREE=~/r; harm specs/s.weave; gate specs/s.weave",
        &format!("{project}; rm faultweave.toml; gate specs/s.weave"),
        &format!("{project}; mv specs new; echo '[[spec]]\nfile = \"new/s.weave\"' > faultweave.toml; gate new/s.weave"),
    ] {
        let ended = run(script);
        assert_eq!((ended.status, &ended.json()["hazards"][0]["added"]), (1, &json!([["f"]])), "{script}");
    }
    run("repo r; mv specs new; gate new/s.weave")
        .expect(0)
        .says("comparing new/s.weave with HEAD:specs/s.weave\n");
}

#[test]
fn an_old_side_that_git_cannot_give_is_no_pass() {
    if !has("git") {
        return;
    }
    run("repo r; harm new.weave; gate new.weave")
        .expect(2)
        .says("there is nothing to compare new.weave with");
    run("repo r; ln -s loop.weave loop.weave; commit; rm loop.weave; harm loop.weave; gate loop.weave")
        .expect(2);
    run("outer; rm -rf vendor/.git .git/modules; gate vendor/specs/s.weave")
        .expect(2)
        .says("the submodule vendor lacks the commit");
    run("repo r; echo 'import \"../../safe\"' > specs/s.weave; commit; gate specs/s.weave")
        .expect(1)
        .says("outside the repository");
}

/// The script of a step of the workflow.
fn step(name: &str) -> String {
    let script =
        WORKFLOW.split_once(&format!("- name: {name}\n")).unwrap().1.split_once("run: |\n").unwrap().1;
    Vec::from_iter(script.lines().take_while(|line| line.is_empty() || line.starts_with("          ")))
        .join("\n")
}

/// Runs the workflow's comparison and comment after a `change`, on a pull request that has `comments`.
/// Gives the status of the comparison, the request that GitHub gets, and the body of the comment.
fn review(change: &str, comments: &[Value]) -> (i32, String, String) {
    let gh = "#!/bin/sh\nif [ $2 = --paginate ]; then cat ~/comments; else echo $4 $5 > ~/request; cp $7 ~/body; fi";
    // The comments come in two pages.
    let comments = format!("[]{}", json!(comments));
    let (compare, comment) = (step("Compare with the base"), step("Comment"));
    let folder = Folder::with(&[
        ("safe", SAFE),
        ("bin/gh", gh),
        ("comments", &comments),
        ("compare", &compare),
        ("comment", &comment),
    ]);
    let ended = folder.script(&format!(
        "{SHELL} chmod +x bin/gh; repo r; {change}; commit
        export SPEC=specs/t.weave RUNNER_TEMP=~ GITHUB_STEP_SUMMARY=~/summary GITHUB_REPOSITORY=o/r NUMBER=7 IS_OWN=true
        status=0; bash -e ~/compare || status=$?; bash -e ~/comment; exit $status"
    ));
    (ended.status, folder.read("request"), folder.json("body")["body"].as_str().unwrap().into())
}

#[test]
fn the_workflow_says_if_it_has_not_compared_and_edits_only_its_own_comment() {
    if !has("git") || !has("jq") {
        return;
    }
    let mark = "<!-- faultweave review of specs/t.weave -->\n";
    let comment =
        |id: u32, login: &str, body: &str| json!({"id": id, "user": {"login": login}, "body": body});
    let comments = [
        comment(1, "github-actions[bot]", mark),
        comment(2, "github-actions[bot]", "Coverage"),
        comment(3, "a-user", mark),
    ];

    let (status, request, body) = review("git mv specs/s.weave specs/t.weave; harm specs/t.weave", &comments);
    assert_eq!((status, &*request), (1, "PATCH repos/o/r/issues/comments/1\n"));
    assert!(body.starts_with(mark) && body.contains("new single point of failure"), "{body}");

    let (status, request, body) = review("harm specs/t.weave", &comments[1..]);
    assert_eq!((status, &*request), (2, "POST repos/o/r/issues/7/comments\n"));
    assert!(body.contains("The spec was not compared with the base."), "{body}");

    let (_, _, body) = review("harm specs/t.weave; printf %65536s x > ~/review.md", &[]);
    assert!(body.len() <= 65_536 && body.ends_with("The rest is in the summary of this run."));
}
