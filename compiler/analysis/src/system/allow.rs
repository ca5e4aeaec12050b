//! `// allow(code, ..)`: at the end of a line it allows those warnings on that line, and on a line of its own it
//! allows them on the next line of code.

use faultweave_diagnostics::wording::near_miss;
use faultweave_diagnostics::{Code, Diagnostic, Severity, Span};
use faultweave_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashSet;

use super::source;
use crate::{Db, File};

const OPENING: &str = "allow(";

/// A file's index and a line in it.
type Line = (usize, usize);

#[derive(Default)]
pub(super) struct Allowed(FxHashSet<(Code, Line)>);

/// A comment that allows something.
#[derive(Debug, PartialEq)]
struct Comment {
    /// The line that it is about.
    line: usize,
    /// Each name in it, with its offset.
    names: Vec<(usize, String)>,
}

#[salsa::tracked(returns(deref))]
fn comments(db: &dyn Db, file: File) -> Vec<Comment> {
    let (source, root) = (source(db, file), file.parse(db).syntax());
    let comment = |(opening, _): (usize, &str)| {
        let token = root
            .covering_element(TextRange::at(TextSize::new(opening as u32), 1.into()))
            .into_token()
            .filter(|it| it.kind() == SyntaxKind::Comment)?;
        let start = usize::from(token.text_range().start());
        source.text()[start..opening].trim_start_matches(['/', '*', ' ', '\t']).is_empty().then_some(())?;
        let (list, _) = token.text()[opening - start + OPENING.len()..].split_once(')')?;
        Some(Comment { line: line_meant(&token, source), names: names(list, opening + OPENING.len()) })
    };
    source.text().match_indices(OPENING).filter_map(comment).collect()
}

fn names(list: &str, mut offset: usize) -> Vec<(usize, String)> {
    let name = |part: &str| {
        let start = offset + part.len() - part.trim_start().len();
        offset += part.len() + ",".len();
        (start, part.trim().to_owned())
    };
    list.split(',').map(name).collect()
}

fn line_meant(comment: &SyntaxToken, source: &faultweave_diagnostics::Source) -> usize {
    let start = comment.text_range().start().into();
    let own = source.line(start);
    let stands_alone = source.text()[source.line_range(own).start..start].trim().is_empty();
    let next = std::iter::successors(comment.next_token(), SyntaxToken::next_token)
        .find(|it| !it.kind().is_trivia());
    next.filter(|_| stands_alone).map_or(own, |it| source.line(it.text_range().start().into()))
}

impl Allowed {
    /// Notes what the file with this index allows, and reports names that cannot be allowed.
    pub fn read(&mut self, db: &dyn Db, file: File, index: usize, diagnostics: &mut Vec<Diagnostic>) {
        for comment in comments(db, file) {
            for (start, name) in &comment.names {
                let span = Span { file: index, start: *start, end: start + name.len() };
                let message = match Code::from_name(name) {
                    Some(code) if code.severity() == Severity::Warning => {
                        self.0.insert((code, (index, comment.line)));
                        continue;
                    }
                    Some(_) => format!("`{name}` is an error, and only a warning can be allowed"),
                    None => format!("there is no warning `{name}`"),
                };
                let warning = diagnostics.push_mut(Diagnostic::new(Code::BadAllow, span, message));
                let warnings = Code::ALL.iter().filter(|it| it.severity() == Severity::Warning);
                if let Some(meant) = near_miss(name, warnings.map(|it| it.name())) {
                    warning.suggest(span, meant);
                }
            }
        }
    }

    pub fn allows(&self, code: Code, line: Line) -> bool {
        self.0.contains(&(code, line))
    }
}
