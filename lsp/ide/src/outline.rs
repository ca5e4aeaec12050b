//! The declarations of a file as a tree, and those of the workspace by name.

use faultweave_analysis::{File, Kind, Symbol, Usage, check, items, members};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind as K, TextRange};
use indexmap::IndexMap;

use crate::hover::full_name;
use crate::{FileRange, Snapshot, tokens};

/// How many symbols a search of the workspace gives.
const MAX_MATCHES: usize = 256;

/// A declaration with those inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its kind and name.
    pub symbol: Symbol,
    /// Its title, type or trigger.
    pub detail: Option<String>,
    /// All of it.
    pub range: TextRange,
    /// Its name.
    pub name_range: TextRange,
    /// What it declares in turn.
    pub children: Vec<Entry>,
}

impl Snapshot {
    /// The declarations of a file.
    pub fn outline(&self, file: File) -> Vec<Entry> {
        let (db, mut outline) = (&self.db, Vec::new());
        for item in self.items_in(FileRange { file, range: self.syntax(file).text_range() }) {
            let root = item.syntax(db);
            let is_shown = |it: &Symbol| !matches!(it.kind, Kind::Local | Kind::Param | Kind::Index);
            for name in check(db, item).names.iter().filter(|it| it.usage == Usage::Declare) {
                let node = is_shown(&name.symbol).then(|| tokens::declaring(&root, name.range)).flatten();
                let Some(node) = node.filter(|_| !name.symbol.name.trim().is_empty()) else { continue };
                let trigger = node.child::<ast::Trigger>().filter(|_| node.kind() == K::Transition);
                let detail = (node.title().or_else(|| trigger.map(|it| tokens::header(it.syntax()))))
                    .or_else(|| self.sort_of(item, &name.symbol));
                let [range, name_range] =
                    [node.text_range(), name.range].map(|it| self.place(item, it).range);
                let symbol = name.symbol.clone();
                insert(&mut outline, Entry { symbol, detail, range, name_range, children: Vec::new() });
            }
        }
        outline
    }

    /// The declarations whose names hold the letters of `query` in order, the best matches first.
    /// `Valve.Op` looks among the members of `Valve`.
    pub fn symbols(&self, query: &str) -> Vec<(Symbol, FileRange)> {
        let (db, query) = (&self.db, query.to_lowercase());
        let rank = |symbol: &Symbol| {
            let name =
                if query.contains('.') { full_name(symbol) } else { symbol.name.to_string() }.to_lowercase();
            let mut letters = name.chars();
            let fits = !name.is_empty() && query.chars().all(|wanted| letters.any(|it| it == wanted));
            fits.then(|| (name.find(&query).unwrap_or(usize::MAX), symbol.owner.is_some(), name.len()))
        };
        let mut found = IndexMap::new();
        for &item in self.systems.iter().flat_map(|&it| items(db, it)) {
            let inner = members(db, item).all().iter().map(|it| &it.symbol);
            let inner = inner.filter(|it| !matches!(it.kind, Kind::Param | Kind::Index));
            for symbol in std::iter::once(item.symbol(db)).chain(inner) {
                found.extend(rank(symbol).map(|rank| ((item.file(db), symbol), (rank, item.system(db)))));
            }
        }
        found.sort_by_cached_key(|_, (rank, _)| *rank);
        let best = found.into_iter().take(MAX_MATCHES);
        best.filter_map(|((_, it), (_, system))| Some((it.clone(), self.declared_at(system, it)?))).collect()
    }
}

fn insert(entries: &mut Vec<Entry>, entry: Entry) {
    match entries.last_mut() {
        Some(last) if last.range.contains_range(entry.range) => insert(&mut last.children, entry),
        _ => entries.push(entry),
    }
}
