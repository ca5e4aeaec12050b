//! The one type for everything that is wrong or suspect in a spec.

use crate::{Code, Severity, Span};

/// A finding at a place of type `P`.
///
/// Each phase uses the places it knows, such as offsets in a declaration, and [`Diagnostic::map`] turns them
/// into [`Span`]s at the end. A finding then stays the same when text above it moves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic<P = Span> {
    /// The kind of finding, which also fixes its severity.
    pub code: Code,
    /// What is wrong, in lower case and complete on its own.
    pub message: String,
    /// Where it is.
    pub place: P,
    /// Other places that explain it.
    pub labels: Vec<Label<P>>,
    /// What to try.
    pub help: Option<String>,
    /// Edits that would repair it, the likeliest first.
    pub fixes: Vec<Fix<P>>,
}

/// A place with a remark.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label<P = Span> {
    /// Where.
    pub place: P,
    /// The remark.
    pub message: String,
}

/// One way to repair a finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix<P = Span> {
    /// A command, as an editor's menu shows it.
    pub title: String,
    /// Edits that do not overlap, all relative to the unchanged text.
    pub edits: Vec<Edit<P>>,
}

/// Replaces a stretch of text, which is empty for an insertion.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit<P = Span> {
    /// What to replace.
    pub place: P,
    /// The new text.
    pub text: String,
}

impl<P> Diagnostic<P> {
    /// A finding with no labels, help or fixes.
    pub fn new(code: Code, place: P, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place, labels: Vec::new(), help: None, fixes: Vec::new() }
    }

    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.code.severity()
    }

    /// Whether it leaves the spec without a meaning.
    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    /// Points at another place.
    pub fn label(&mut self, place: P, message: impl Into<String>) -> &mut Self {
        self.labels.push(Label { place, message: message.into() });
        self
    }

    /// Says what to try.
    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// Offers a fix of one edit.
    pub fn fix(&mut self, title: impl Into<String>, place: P, text: impl Into<String>) -> &mut Self {
        self.fixes.push(Fix { title: title.into(), edits: vec![Edit { place, text: text.into() }] });
        self
    }

    /// Suggests `text` instead of what stands at `place`, as both help and fix.
    pub fn suggest(&mut self, place: P, text: &str) -> &mut Self {
        self.help(format!("did you mean `{text}`?")).fix(format!("Change to `{text}`"), place, text)
    }

    /// The same finding with every place converted.
    pub fn map<Q>(&self, convert: impl Fn(&P) -> Q) -> Diagnostic<Q> {
        let label = |it: &Label<P>| Label { place: convert(&it.place), message: it.message.clone() };
        let edit = |it: &Edit<P>| Edit { place: convert(&it.place), text: it.text.clone() };
        let fix = |it: &Fix<P>| Fix { title: it.title.clone(), edits: it.edits.iter().map(edit).collect() };
        Diagnostic {
            code: self.code,
            message: self.message.clone(),
            place: convert(&self.place),
            labels: self.labels.iter().map(label).collect(),
            help: self.help.clone(),
            fixes: self.fixes.iter().map(fix).collect(),
        }
    }
}
