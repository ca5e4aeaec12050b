//! `faultweave check` and `faultweave explain`.

use serde_json::Value;

use crate::faultweave;

const MISSPELT: &str = "machine Tür { initial state Zu { on go -> Zuu } }\ninput go\n";
const SUSPECT: &str = "const N = 1\ninput spare\nmachine M { initial final state S }\n";

#[test]
fn every_format_gives_the_same_place_however_the_file_is_saved() {
    for text in
        [MISSPELT.to_owned(), format!("\u{feff}{}", MISSPELT.replace('\n', "\r\n").replace(' ', "\t"))]
    {
        let check =
            |format| faultweave(&[("a.weave", text.as_bytes())], &format!("check a.weave --format {format}"));
        let line = "a.weave:1:43: error[unknown-name]: `Tür` has no state `Zuu` (did you mean `Zu`?)\n";
        assert_eq!(check("short"), (1, String::new(), line.into()));
        assert!(check("text").2.contains("a.weave:1:43"));
        let json: Value = serde_json::from_str(&check("json").1).unwrap();
        let first = &json["diagnostics"][0];
        assert_eq!(json["format"], 1);
        assert_eq!(
            [&first["code"], &first["severity"], &first["file"]],
            ["unknown-name", "error", "a.weave"]
        );
        assert_eq!([&first["line"], &first["column"]], [1, 43]);
    }
}

#[test]
fn the_exit_status_tells_findings_from_wrong_usage() {
    let files: &[(&str, &[u8])] = &[
        ("a.weave", SUSPECT.as_bytes()),
        ("cr.weave", b"// A remark.\rconst N = M"),
        ("latin1.weave", b"// T\xfcr"),
    ];
    for (args, status, says) in [
        ("check a.weave", 0, "warning[never-received]"),
        ("check a.weave --deny-warnings", 1, "1 warning"),
        ("check a.weave --set N=2", 0, "0 errors"),
        ("check a.weave --set M=2", 2, "no such constant"),
        ("check a.weave --set N=true", 2, "expected an integer"),
        ("check a.weave --set N", 2, "NAME=VALUE"),
        ("check cr.weave --format short", 1, "cr.weave:2:11"),
        ("check b.weave", 2, "no such file"),
        ("check latin1.weave", 2, "UTF-8"),
        ("explain no-tik", 2, "`no-tick`"),
    ] {
        let (code, _, stderr) = faultweave(files, args);
        assert!(code == status && stderr.contains(says), "{args}: {code}: {stderr}");
    }
}

#[test]
fn a_file_counts_once_however_it_is_reached() {
    let files: &[(&str, &[u8])] = &[
        ("spec/a.weave", b"import \"parts/p.weave\" import \"../spec/parts/p.weave\""),
        ("spec/parts/p.weave", b"import \"../a.weave\"\nconst N = M"),
    ];
    let (_, _, stderr) = faultweave(files, "check spec/a.weave ./spec/parts/p.weave --format short");
    assert!(stderr.starts_with("spec/parts/p.weave:2:11: error") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn explain_prints_a_page_or_the_list() {
    assert!(faultweave(&[], "explain no-tick").1.starts_with("error[no-tick]\n\nThe spec is timed"));
    assert!(faultweave(&[], "explain").1.contains("unreachable-state"));
}
