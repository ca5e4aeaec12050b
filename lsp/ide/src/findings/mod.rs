//! What only a search can find.
//!
//! A [`Search`] owns a model, so it holds up no edit. It runs the [`PASSES`] in turn, and each adds to the
//! [`Findings`]: remarks to mark in the text, lenses that open a report, and notes for hover. To show something
//! new, write a pass and list it there. Findings are shown only while the text and the settings are those that were searched.

mod causes;
mod dead;
mod figures;
mod lenses;
mod missing;
mod verdicts;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use faultweave::{Context, Spec};
use faultweave_analysis::{File, Kind, System, Usage, check, files, items_of_kind, model};
use faultweave_model::Model;
use faultweave_model::ir::Span;
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::literal::name;
use faultweave_syntax::{Parse, TextRange};
pub(crate) use lenses::{Answer, merged};
pub use lenses::{Lens, Report};

use crate::diagnostics::{Diagnostic, Level, Origin};
use crate::{FileRange, Snapshot};

/// The passes, those whose findings are most urgent first.
const PASSES: [fn(&mut Pass<'_>) -> faultweave::Result<()>; 3] =
    [verdicts::find, figures::find, causes::find];

/// What to search for, and at what cost.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether to look for events of which a state says nothing.
    pub missing_requirements: bool,
    /// The work to spend on one question.
    pub budget: u64,
    /// The time to spend on one pass.
    pub time: Duration,
    /// The megabytes that the engines may hold.
    pub megabytes: u64,
    /// How many threads search, if not one for each core.
    pub threads: Option<NonZeroUsize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            missing_requirements: true,
            budget: 200_000_000,
            time: Duration::from_secs(10),
            megabytes: 536,
            threads: None,
        }
    }
}

/// What the search of one system has found so far.
#[derive(Clone, Debug)]
pub struct Findings {
    pub(crate) system: System,
    /// The system's files as they were searched, in the model's order.
    sources: Vec<(File, Parse)>,
    /// The constants that its project set then.
    settings: Vec<(String, String)>,
    is_complete: bool,
    pub(crate) remarks: Vec<Diagnostic>,
    lenses: Vec<Answer>,
    /// Paragraphs for the hover of the names that are declared at their places.
    pub(crate) notes: Vec<Answer>,
}

/// A system that is ready to be searched.
pub struct Search {
    model: Model,
    /// Whether a mitigation sends a message or rolls a machine forward. A search does not see where that leads.
    mitigations_command: bool,
    findings: Findings,
}

/// What a pass works with.
struct Pass<'a> {
    model: &'a Model,
    mitigations_command: bool,
    options: &'a Options,
    spec: &'a Spec,
    findings: &'a mut Findings,
    /// Shows findings before the pass is over.
    report: &'a mut (dyn FnMut(Findings) + Send),
}

impl Snapshot {
    /// A search for each system that has an open file, no error, and no complete findings.
    pub fn searches(&self) -> Vec<Search> {
        let db = &self.db;
        let search = |system| {
            let model = model(db, system)?;
            let mitigations_command = items_of_kind(db, system, Kind::Mitigation).iter().any(|&it| {
                let mut names = check(db, it).names.iter();
                names.any(|it| it.usage == Usage::Send && it.symbol.kind == Kind::Message)
                    || it.syntax(db).child::<ast::Rule>().is_some_and(|it| it.keyword() == "rollforward")
            });
            let sources = files(db, system).iter().map(|&it| (it, it.parse(db).clone())).collect();
            let (remarks, lenses, notes) = Default::default();
            let settings = system.settings(db).clone();
            let findings = Findings { system, sources, settings, is_complete: false, remarks, lenses, notes };
            Some(Search { model, mitigations_command, findings })
        };
        let is_due = |&it: &System| self.findings_of(it).is_none_or(|it| !it.is_complete);
        self.open_systems().filter(is_due).filter_map(search).collect()
    }

    /// What has been found for a system as it is now.
    pub(crate) fn findings_of(&self, system: System) -> Option<&Findings> {
        let findings = self.findings.get(&system).filter(|it| it.settings == *system.settings(&self.db))?;
        let now = files(&self.db, system).iter().map(|&file| (file, self.text(file)));
        let is_readable = files(&self.db, system).iter().all(|it| it.unreadable(&self.db).is_none());
        (is_readable && now.eq(findings.sources.iter().map(|(file, it)| (*file, it.text()))))
            .then_some(findings)
    }
}

impl Search {
    /// Searches, and reports all that is known whenever that has grown, until it is interrupted.
    pub fn run(
        mut self,
        options: &Options,
        interrupted: Arc<dyn Fn() -> bool + Send + Sync>,
        mut report: impl FnMut(Findings) + Send,
    ) {
        let context = Context {
            jobs: options.threads,
            max_time: Some(options.time),
            max_memory: Some(options.megabytes),
            interrupted: interrupted.clone(),
            ..Context::default()
        };
        let spec = &context.adopt(self.model.into());
        let report = &mut |findings| {
            if !interrupted() {
                report(findings);
            }
        };
        for (number, pass) in (1..).zip(PASSES) {
            if interrupted() {
                return;
            }
            let (model, mitigations_command) = (spec.model(), self.mitigations_command);
            // A pass fails only if it cannot start its threads. What it would have found then stays open.
            if pass(&mut Pass {
                model,
                mitigations_command,
                options,
                spec,
                findings: &mut self.findings,
                report,
            })
            .is_err()
            {
                return;
            }
            report(Findings { is_complete: number == PASSES.len(), ..self.findings.clone() });
        }
    }
}

impl Pass<'_> {
    fn place(&self, span: Span) -> FileRange {
        let (file, _) = self.findings.sources[span.file.index()];
        FileRange { file, range: TextRange::new(span.start.into(), span.end.into()) }
    }

    fn remark(&mut self, span: Span, level: Level, code: &str, message: String) -> &mut Diagnostic {
        let place = self.place(span);
        self.findings.remarks.push_mut(Diagnostic {
            origin: Origin::Search,
            level,
            code: code.into(),
            message,
            help: None,
            place,
            is_dead: false,
            labels: Vec::new(),
            fixes: Vec::new(),
        })
    }

    /// An answer about what has this `id`, and its name at `span`.
    fn answer(&self, (span, id): (Span, &str), title: String, report: Option<Report>) -> Answer {
        let (place, (_, parse)) = (self.place(span), &self.findings.sources[span.file.index()]);
        let is_instance = id.contains(['.', '[']) && id != name(&parse.text()[place.range]);
        Answer { instance: is_instance.then(|| id.into()), lens: Lens { place, title, report } }
    }

    fn lens(&mut self, subject: (Span, &str), title: String, report: Option<Report>) {
        self.findings.lenses.push(self.answer(subject, title, report));
    }

    fn note(&mut self, subject: (Span, &str), text: String) {
        self.findings.notes.push(self.answer(subject, text, None));
    }
}
