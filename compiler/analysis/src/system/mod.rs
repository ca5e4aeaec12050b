//! The diagnostics of a whole system: those of its files and items, and what shows only when they are put together.
//!
//! These passes run after every edit, so each is linear in the items' [`Facts`] and reads no tree. Only `ids` does
//! more, for the few specs that need it.

mod allow;
mod guesses;
mod ids;
mod places;
pub(crate) mod reachability;
pub(crate) mod recursion;
mod unused;

use faultweave_diagnostics::{Code, Diagnostic, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use self::places::Places;
use crate::facts::{Facts, Finding, Place};
use crate::limits::{
    MAX_DECLARATIONS, MAX_DIAGNOSTICS, MAX_FILE_BYTES, MAX_PARTS, MAX_SYSTEM_WORK, MAX_TOKENS,
};
use crate::lower::name_range;
use crate::statics::{is_static, statics_in_order};
use crate::{Db, File, Item, Kind, Symbol, System, Unreadable, Usage, check, files, items};

/// A file as diagnostics show it.
#[salsa::tracked]
pub fn source(db: &dyn Db, file: File) -> Source {
    Source::new(file.name(db).display().to_string(), file.parse(db).text().clone())
}

/// A system whose items have been checked.
struct Checked<'db> {
    db: &'db dyn Db,
    system: System,
    items: Vec<(Item<'db>, &'db Facts)>,
    findings: Vec<(Item<'db>, Finding)>,
}

impl<'db> Checked<'db> {
    fn report(
        &mut self,
        item: Item<'db>,
        code: Code,
        place: impl Into<Place>,
        message: String,
    ) -> &mut Diagnostic<Place> {
        let diagnostic = Diagnostic::new(code, place.into(), message);
        &mut self
            .findings
            .push_mut((item, Finding { diagnostic, unless: Vec::new(), guess: None }))
            .1
            .diagnostic
    }

    /// The first item with which the system passes a limit, and which limit that is.
    fn over_limit(&self) -> Option<(Item<'db>, String)> {
        let (db, all) = (self.db, items(self.db, self.system));
        if let Some(&item) = all.get(MAX_DECLARATIONS) {
            return Some((item, format!("the system has more than {MAX_DECLARATIONS} declarations")));
        }
        // In this order, no item sets off work that has not been counted.
        let others = all.iter().filter(|it| !is_static(it.kind(db)));
        let (mut parts, mut work) = (0_usize, 0);
        statics_in_order(db, self.system).iter().chain(others).find_map(|&item| {
            let facts = check(db, item);
            (parts, work) = (parts.saturating_add(facts.parts), work + facts.work);
            if parts > MAX_PARTS {
                Some((
                    item,
                    format!("the model has more than {MAX_PARTS} parts once its arrays are expanded"),
                ))
            } else if work > MAX_SYSTEM_WORK {
                Some((item, format!("the constants take more than {MAX_SYSTEM_WORK} steps to work out")))
            } else {
                None
            }
        })
    }

    fn check_items(&mut self) {
        let db = self.db;
        if let Some((item, limit)) = self.over_limit() {
            self.report(item, Code::Limit, name_range(&item.syntax(db)), format!("with this, {limit}"));
            return;
        }
        for &item in items(db, self.system) {
            let facts = check(db, item);
            // Most warnings about an item that has an error would follow from that error.
            let is_broken = facts.findings.iter().any(|it| it.diagnostic.is_error()) || item.damaged(db);
            let findings = facts.findings.iter().filter(|it| it.diagnostic.is_error() || !is_broken);
            self.findings.extend(findings.map(|it| (item, it.clone())));
            self.items.push((item, facts));
        }
    }

    /// Reports name a failure without its table, so no two tables may share a name.
    fn check_failure_names(&mut self) {
        let mut first = FxHashMap::<&str, &Symbol>::default();
        for (item, facts) in
            self.items.clone().into_iter().filter(|(item, _)| item.kind(self.db) == Kind::Failures)
        {
            for name in facts.names.iter().filter(|it| it.symbol.kind == Kind::Failure) {
                let first = *first.entry(&name.symbol.name).or_insert(&name.symbol);
                if first.owner != name.symbol.owner {
                    let message = format!(
                        "`{}` is already a failure of `{}`",
                        first.name,
                        first.owner.as_deref().unwrap_or_default()
                    );
                    self.report(item, Code::DuplicateName, name.range, message)
                        .label(Place::Declaration(first.clone()), "first declared here");
                }
            }
        }
    }

    /// A fault's figure is split between itself and one common cause, so no fault may be in two groups.
    fn check_groups(&mut self) {
        let mut first = FxHashMap::default();
        for (item, facts) in self.items.clone().into_iter().filter(|(_, facts)| !facts.grouped.is_empty()) {
            let mut reported = None;
            for (member, range) in &facts.grouped {
                if let Some(group) = first.insert(member, item.symbol(self.db))
                    && reported.replace(range) != Some(range)
                {
                    let message = format!("`{}` is already in the group `{group}`", member.0);
                    self.report(item, Code::BadFigure, *range, message)
                        .label(Place::Declaration(group.clone()), "that group is declared here");
                }
            }
        }
    }

    /// Adds the warnings that need to know every use of a name, and drops those that a use answers.
    fn add_warnings(&mut self) {
        let names =
            self.items.iter().flat_map(|(_, facts)| &facts.names).filter(|it| it.usage != Usage::Declare);
        let uses: FxHashSet<(&Symbol, Usage)> = names.map(|it| (&it.symbol, it.usage)).collect();
        self.findings
            .retain(|(_, it)| !it.unless.iter().any(|(symbol, usage)| uses.contains(&(symbol, *usage))));
        self.lint_unused(&uses);
        self.lint_roles();
        self.lint_unreachable_states();
    }
}

/// What is wrong with the files themselves.
fn file_diagnostics(db: &dyn Db, files: &[File]) -> Vec<Diagnostic> {
    let problem = |file: File| {
        let name = file.name(db).display();
        file.unreadable(db).as_ref().map(|why| match why {
            Unreadable::Io(why) => (Code::BadImport, format!("cannot read `{name}`: {why}")),
            Unreadable::OneTooMany => {
                let limits = format!("{} MiB or {MAX_TOKENS} tokens", MAX_FILE_BYTES >> 20);
                (Code::Limit, format!("with `{name}`, the system has more than {limits}"))
            }
            Unreadable::TooLarge => {
                (Code::Limit, format!("`{name}` is larger than {} MiB", MAX_FILE_BYTES >> 20))
            }
        })
    };
    let mut diagnostics = Vec::new();
    for (index, &file) in files.iter().enumerate() {
        let span = |range: &faultweave_syntax::TextRange| Span {
            file: index,
            start: range.start().into(),
            end: range.end().into(),
        };
        diagnostics.extend(file.parse(db).errors().iter().map(|error| error.map(span)));
        let entry = (index + 1 == files.len()).then_some((Default::default(), file));
        for (place, file) in file.imports(db).iter().chain(&entry) {
            diagnostics
                .extend(problem(*file).map(|(code, message)| Diagnostic::new(code, span(place), message)));
        }
    }
    diagnostics
}

/// All diagnostics of a system, in order of place. A span's file is its index in [`files`].
#[salsa::tracked(returns(deref))]
pub fn diagnostics(db: &dyn Db, system: System) -> Vec<Diagnostic> {
    let mut checked = Checked { db, system, items: Vec::new(), findings: Vec::new() };
    let mut diagnostics = file_diagnostics(db, files(db, system));
    checked.check_items();
    checked.check_failure_names();
    checked.check_groups();
    checked.check_recursion();
    // An error may hide the very use that would answer a warning.
    if diagnostics.is_empty() && !checked.findings.iter().any(|(_, it)| it.diagnostic.is_error()) {
        checked.add_warnings();
        diagnostics.extend(checked.shared_ids());
    } else {
        checked.findings.retain(|(_, it)| it.unless.is_empty());
        checked.drop_names_that_may_be_lost();
    }

    let places = Places::new(db, system);
    let line = |span: Span| (span.file, source(db, files(db, system)[span.file]).line(span.start));
    let broken_lines: FxHashSet<_> = diagnostics.iter().map(|it| line(it.place)).collect();
    let mut allowed = allow::Allowed::default();
    for (index, &file) in files(db, system).iter().enumerate() {
        allowed.read(db, file, index, &mut diagnostics);
    }
    let mut findings = std::mem::take(&mut checked.findings);
    let mut has_asked_for_tick = false;
    findings.retain(|(item, Finding { diagnostic, .. })| {
        let line = line(places.span(*item, &diagnostic.place));
        let is_repeated = diagnostic.code == Code::NoTick && std::mem::replace(&mut has_asked_for_tick, true);
        !is_repeated && !broken_lines.contains(&line) && !allowed.allows(diagnostic.code, line)
    });

    let total = diagnostics.len() + findings.len();
    findings.sort_by_key(|(_, it)| it.diagnostic.severity());
    findings.truncate(MAX_DIAGNOSTICS);
    checked.guess(&mut findings);
    diagnostics
        .extend(findings.iter().map(|(item, it)| it.diagnostic.map(|place| places.span(*item, place))));
    diagnostics.sort_by_key(|it| (it.severity(), it.place));
    diagnostics.truncate(MAX_DIAGNOSTICS);
    diagnostics.sort_by_key(|it| it.place);
    if let Some(last) = diagnostics.last_mut().filter(|_| total > MAX_DIAGNOSTICS) {
        last.message += &format!("; {} more diagnostics are not shown", total - MAX_DIAGNOSTICS);
    }
    for edit in diagnostics.iter_mut().flat_map(|it| &mut it.fixes).flat_map(|it| &mut it.edits) {
        let source = source(db, files(db, system)[edit.place.file]);
        if source.text()[source.line_range(1)].ends_with("\r\n") {
            edit.text = edit.text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
    }
    diagnostics
}
