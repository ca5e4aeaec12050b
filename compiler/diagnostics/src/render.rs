//! Diagnostics for a terminal, a build log and a program.
//!
//! Each function takes the files that the diagnostics' spans count in.

use std::ops::Range;

use ariadne::{Color, Config, IndexType, Report, ReportKind};
use codespan_reporting::files::{self, Files};
use codespan_reporting::{diagnostic as log, term};
use serde_json::{Value, json};

use crate::{Diagnostic, Severity, Source, Span};

/// Lines longer than this many bytes, as programs write them, are not quoted.
const LONGEST_QUOTED_LINE: usize = 1000;

/// Reports with the source quoted and marked.
pub fn rich(diagnostics: &[Diagnostic], sources: &[Source], colour: bool) -> String {
    // A file is indexed only once it is quoted.
    let mut cache = ariadne::FnCache::new(|name: &String| {
        sources.iter().rfind(|it| it.name() == name).map(Source::text).ok_or("there is no such file")
    });
    let locate = |span: Span| (sources[span.file].name().to_owned(), span.range());
    let quotable = |span: Span| {
        let source = &sources[span.file];
        (1..=LONGEST_QUOTED_LINE).contains(&source.line_range(source.line(span.start)).len())
    };
    let mut out = Vec::new();
    for diagnostic in diagnostics {
        if !quotable(diagnostic.place) {
            out.extend(short(std::slice::from_ref(diagnostic), sources).bytes());
            continue;
        }
        let tint = if diagnostic.is_error() { Color::Red } else { Color::Yellow };
        let heading = format!("{}[{}]", diagnostic.severity(), diagnostic.code);
        let mut report = Report::build(ReportKind::Custom(&heading, tint), locate(diagnostic.place))
            .with_config(Config::new().with_color(colour).with_index_type(IndexType::Byte))
            .with_message(&diagnostic.message);
        let others = diagnostic
            .labels
            .iter()
            .filter(|it| quotable(it.place))
            .map(|it| (it.place, &*it.message, Color::Blue));
        let mut marks: Vec<_> = others.chain([(diagnostic.place, "here", tint)]).collect();
        // Only marks that come in order share one excerpt.
        marks.sort_by_key(|(place, ..)| (place.file != diagnostic.place.file, *place));
        for (place, message, tint) in marks {
            report.add_label(ariadne::Label::new(locate(place)).with_message(message).with_color(tint));
        }
        if let Some(help) = &diagnostic.help {
            report.set_help(help);
        }
        report.finish().write(&mut cache, &mut out).expect("writing to memory cannot fail");
    }
    String::from_utf8_lossy(&out).into_owned()
}

/// One line each: `a.weave:1:13: error[unknown-name]: ..`, with the help in brackets.
pub fn short(diagnostics: &[Diagnostic], sources: &[Source]) -> String {
    let config = term::Config { display_style: term::DisplayStyle::Short, ..term::Config::default() };
    let line = |diagnostic: &Diagnostic| {
        let severity = match diagnostic.severity() {
            Severity::Error => log::Severity::Error,
            Severity::Warning => log::Severity::Warning,
        };
        let help = diagnostic.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let entry = log::Diagnostic::new(severity)
            .with_code(diagnostic.code)
            .with_message(format!("{}{help}", diagnostic.message))
            .with_label(log::Label::primary(diagnostic.place.file, diagnostic.place.range()));
        term::emit_into_string(&config, &Sources(sources), &entry).expect("spans lie within their files")
    };
    diagnostics.iter().map(line).collect()
}

/// One object for each diagnostic.
pub fn json(diagnostics: &[Diagnostic], sources: &[Source]) -> Vec<Value> {
    let placed = |mut object: Value, span: Span| {
        let source = &sources[span.file];
        let (start, end) = (source.position(span.start), source.position(span.end));
        object["file"] = source.name().into();
        object["line"] = start.line.into();
        object["column"] = start.column.into();
        object["end_line"] = end.line.into();
        object["end_column"] = end.column.into();
        object
    };
    let one = |it: &Diagnostic| {
        let head =
            json!({"code": it.code.name(), "severity": it.severity().to_string(), "message": it.message});
        let mut object = placed(head, it.place);
        object["help"] = it.help.clone().into();
        object["labels"] =
            it.labels.iter().map(|it| placed(json!({"message": it.message}), it.place)).collect();
        let fixes = it.fixes.iter().map(|fix| {
            let edits: Value =
                fix.edits.iter().map(|it| placed(json!({"text": it.text}), it.place)).collect();
            json!({"title": fix.title, "edits": edits})
        });
        object["fixes"] = fixes.collect();
        object
    };
    diagnostics.iter().map(one).collect()
}

struct Sources<'a>(&'a [Source]);

impl Sources<'_> {
    fn get(&self, file: usize) -> Result<&Source, files::Error> {
        self.0.get(file).ok_or(files::Error::FileMissing)
    }
}

impl<'a> Files<'a> for Sources<'_> {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, file: usize) -> Result<&'a str, files::Error> {
        self.get(file).map(Source::name)
    }

    fn source(&'a self, file: usize) -> Result<&'a str, files::Error> {
        self.get(file).map(Source::text)
    }

    fn line_index(&'a self, file: usize, offset: usize) -> Result<usize, files::Error> {
        Ok(self.get(file)?.line(offset) - 1)
    }

    fn line_range(&'a self, file: usize, index: usize) -> Result<Range<usize>, files::Error> {
        Ok(self.get(file)?.line_range(index + 1))
    }
}
