//! Runs the cases in `tests/specs/mistakes`, whose README gives the format.

use std::fs;

use faultweave_analysis::{Analysis, analyse_text};
use faultweave_diagnostics::{Diagnostic, Source, render};

use crate::{analyse_file, specs_in};

fn report(analysis: &Analysis) -> String {
    render::short(analysis.diagnostics(), &analysis.sources())
}

#[test]
fn each_mistake_gives_one_message_on_its_line() {
    for path in specs_in("tests/specs/mistakes") {
        let analysis = analyse_file(&path);
        let [diagnostic] = analysis.diagnostics() else {
            panic!("{}:\n{}", path.display(), report(&analysis))
        };
        let source = &analysis.sources()[diagnostic.place.file];
        let line = source.text()[source.line_range(source.line(diagnostic.place.start))].trim_end();
        assert!(
            line.trim_end_matches('?').ends_with(&format!("// {}", diagnostic.severity())),
            "{}",
            report(&analysis)
        );
    }
}

fn apply_first_fix(text: &str, diagnostic: &Diagnostic) -> Option<String> {
    let mut text = text.to_owned();
    let mut edits = diagnostic.fixes.first()?.edits.clone();
    edits.sort_by_key(|edit| edit.place);
    edits.iter().rev().for_each(|edit| text.replace_range(edit.place.range(), &edit.text));
    Some(text)
}

/// Checks one case, which starts at the byte `start` of `text`.
fn run_case(text: &str, start: usize) -> Result<(), String> {
    let (analysis, source) = (analyse_text(text), Source::new("", text));
    let marks = text
        .lines()
        .zip(1..)
        .flat_map(|(line, number)| line.split(" // ").skip(1).map(move |it| (number, it.trim())));
    let marks: Vec<_> =
        marks.filter(|(_, it)| it.starts_with("error: ") || it.starts_with("warning: ")).collect();
    let found: Vec<_> =
        analysis.diagnostics().iter().filter(|it| it.is_error() || it.place.start >= start).collect();
    let expected = marks.iter().map(|(line, mark)| (*line, mark.trim_end_matches(", fixed").to_owned()));
    if !expected
        .eq(found.iter().map(|it| (source.line(it.place.start), format!("{}: {}", it.severity(), it.code))))
    {
        return Err(format!("expected {marks:?}, found\n{}", report(&analysis)));
    }
    for (_, diagnostic) in marks.iter().zip(found).filter(|((_, mark), _)| mark.ends_with(", fixed")) {
        let fixed = apply_first_fix(text, diagnostic).ok_or("there is no fix")?;
        analyse_text(&fixed)
            .model()
            .map_err(|errors| format!("the fix {:?} leaves\n{errors}", diagnostic.fixes[0]))?;
    }
    Ok(())
}

#[test]
fn neighbouring_mistakes_give_the_marked_diagnostics() {
    let mut failures = String::new();
    for path in specs_in("tests/specs/mistakes/neighbours") {
        let file = fs::read_to_string(&path).unwrap();
        let mut parts = file.split("// --- ");
        let prelude = parts.next().unwrap();
        for case in parts {
            let (name, body) = case.split_once('\n').unwrap();
            let plain = format!("{prelude}{body}");
            let as_saved_on_windows = plain
                .replace('\n', "\r\n")
                .replace("\n  ", "\n\t")
                .replace("\t  ", "\t\t")
                .replace("\t  ", "\t\t")
                .replace("\t  ", "\t\t");
            let start = as_saved_on_windows.match_indices('\n').nth(prelude.lines().count() - 1).unwrap().0;
            if let Err(why) =
                run_case(&plain, prelude.len()).and_then(|()| run_case(&as_saved_on_windows, start))
            {
                failures += &format!("--- {}: {name}: {why}\n", path.file_name().unwrap().display());
            }
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}
