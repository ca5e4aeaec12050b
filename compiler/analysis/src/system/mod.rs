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
mod variants;

use faultweave_diagnostics::{Code, Diagnostic, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use self::places::Places;
use crate::checker::name_range;
use crate::expansion::{Expansion, Placed};
use crate::facts::{Facts, Finding, Place};
use crate::limits::{MAX_DIAGNOSTICS, MAX_FILE_BYTES, MAX_TOKENS};
use crate::{Db, File, Item, Kind, Symbol, System, Unreadable, Usage, files};

/// A file as diagnostics show it.
#[salsa::tracked]
pub fn source(db: &dyn Db, file: File) -> Source {
    Source::new(file.name(db).display().to_string(), file.parse(db).text().clone())
}

/// A system whose items have been checked.
struct Checked<'db> {
    db: &'db dyn Db,
    system: System,
    /// Each item as it is written.
    items: Vec<(Item<'db>, &'db Facts)>,
    /// The facts of those and of all their variants.
    facts: Vec<&'db Facts>,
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

    fn check_items(&mut self) {
        let (db, system) = (self.db, self.system);
        let expansion = Expansion::new(db, system).and_then(|mut it| it.try_components(system).map(|()| it));
        match expansion {
            Ok(expansion) => {
                self.gather_findings(&expansion);
                self.check_failure_names();
                self.check_groups(&expansion);
                self.check_recursion(&expansion);
            }
            Err((item, limit)) => {
                self.report(item, Code::Limit, name_range(&item.syntax(db)), format!("with this, {limit}"));
            }
        }
    }

    /// Reports name a failure without its table, so no two tables may share a name.
    fn check_failure_names(&mut self) {
        let mut first = FxHashMap::<_, &Symbol>::default();
        for (item, facts) in
            self.items.clone().into_iter().filter(|(item, _)| item.kind(self.db) == Kind::Failures)
        {
            for name in facts.names.iter().filter(|it| it.symbol.kind == Kind::Failure) {
                let first = *first.entry((&name.symbol.component, &name.symbol.name)).or_insert(&name.symbol);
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
    fn check_groups(&mut self, expansion: &Expansion<'db>) {
        let (mut first, mut reported) = (FxHashMap::default(), FxHashSet::default());
        for &Placed { site, item, facts } in &expansion.placed {
            for &(path, range) in &facts.grouped {
                if let Some(member) = expansion.locate(site, &facts.fragment, path)
                    && let Some((other, group)) = first.insert(member, (site, item.symbol(self.db)))
                    && reported.insert((item.symbol(self.db), range))
                {
                    let [fault, name] = [(member.site, member.symbol), (other, group)]
                        .map(|(site, symbol)| expansion.name(site, &symbol.to_string()));
                    self.report(
                        item,
                        Code::BadFigure,
                        range,
                        format!("`{fault}` is already in the group `{name}`"),
                    )
                    .label(Place::Declaration(group.clone()), "that group is declared here");
                }
            }
        }
    }

    /// Adds the warnings that need to know every use of a name, and drops those that a use answers.
    fn add_warnings(&mut self) {
        let names = self.facts.iter().flat_map(|facts| &facts.names).filter(|it| it.usage != Usage::Declare);
        let mut uses: FxHashSet<(&Symbol, Usage)> = names.map(|it| (&it.symbol, it.usage)).collect();
        // What a part does with a parameter, it does with the event that it is given.
        let passed = FxHashSet::from_iter(self.facts.iter().flat_map(|facts| &facts.passed));
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for [event, parameter] in &passed {
                for usage in [Usage::Read, Usage::Send, Usage::Receive, Usage::Ignore] {
                    has_grown |= uses.contains(&(parameter, usage)) && uses.insert((event, usage));
                }
            }
        }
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
    let mut checked = Checked { db, system, items: Vec::new(), facts: Vec::new(), findings: Vec::new() };
    let mut diagnostics = file_diagnostics(db, files(db, system));
    checked.check_items();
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
