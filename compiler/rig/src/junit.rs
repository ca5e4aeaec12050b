//! Results as JUnit XML, which build servers show.

use std::io;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

/// One test's result.
#[derive(Clone, Debug)]
pub struct Case {
    /// The test's id.
    pub name: String,
    /// How long it took.
    pub time: Duration,
    /// How it ended, unless it passed.
    pub ending: Option<Ending>,
    /// What the adapter wrote to stderr.
    pub stderr: String,
}

/// The end of a test that did not pass.
#[derive(Clone, Debug)]
pub struct Ending {
    /// Which kind it is.
    pub kind: Kind,
    /// The reason, in one line.
    pub message: String,
    /// The whole story.
    pub details: String,
}

/// The ways not to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Failure,
    Error,
    Skipped,
}

/// The report of one suite called `name`.
pub fn report(name: &str, cases: &[Case]) -> io::Result<Vec<u8>> {
    let count = |kind| cases.iter().filter(|it| it.ending.as_ref().is_some_and(|it| it.kind == kind)).count();
    let totals = [
        ("name", legal(name)),
        ("tests", cases.len().to_string()),
        ("failures", count(Kind::Failure).to_string()),
        ("errors", count(Kind::Error).to_string()),
        ("skipped", count(Kind::Skipped).to_string()),
        ("time", seconds(cases.iter().map(|case| case.time).sum())),
    ];
    let totals = || totals.iter().map(|(key, value)| (*key, value.as_str()));
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    // The schema of Jenkins's xUnit plugin has `skipped` only on a suite.
    let overall = totals().filter(|(key, _)| *key != "skipped");
    writer.create_element("testsuites").with_attributes(overall).write_inner_content(|writer| {
        let suite = writer.create_element("testsuite").with_attributes(totals());
        suite
            .write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(writer, name, case)))
            .map(drop)
    })?;
    Ok([writer.into_inner(), vec![b'\n']].concat())
}

fn write_case(writer: &mut Writer<Vec<u8>>, suite: &str, case: &Case) -> io::Result<()> {
    let (name, suite, time) = (legal(&case.name), legal(suite), seconds(case.time));
    let element = writer.create_element("testcase").with_attributes([
        ("name", &*name),
        ("classname", &suite),
        ("time", &time),
    ]);
    let Some(Ending { kind, message, details }) = &case.ending else {
        return element.write_empty().map(drop);
    };
    let tag = match kind {
        Kind::Failure => "failure",
        Kind::Error => "error",
        Kind::Skipped => "skipped",
    };
    element.write_inner_content(|writer| {
        let ending = writer.create_element(tag).with_attribute(("message", &*legal(message)));
        ending.write_text_content(BytesText::new(&legal(details)))?;
        if !case.stderr.is_empty() {
            writer.create_element("system-err").write_text_content(BytesText::new(&legal(&case.stderr)))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// XML 1.0 has no way to write most control characters, not even escaped.
fn legal(text: &str) -> String {
    text.replace(
        |it: char| it < ' ' && !"\t\n\r".contains(it) || matches!(it, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}
