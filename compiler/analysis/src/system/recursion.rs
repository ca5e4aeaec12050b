//! Finds signals, functions, gates and faults that depend on themselves, or on too long a chain of others.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::listed;
use faultweave_syntax::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checked;
use crate::expansion::{Expansion, Located, Placed};
use crate::facts::{Definition, Read};
use crate::graph::{Dependencies, Flaw};
use crate::limits::{MAX_DEPTH, MAX_EXPANSION};
use crate::{Item, Kind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'db> {
    One(Located<'db>),
    /// One of the picks of the placed item at a position.
    Any(usize, usize),
}

/// A definition at one site.
struct Defined<'db> {
    item: Item<'db>,
    definition: &'db Definition,
    of: Located<'db>,
    reads: Vec<(Key<'db>, TextRange)>,
}

pub(crate) fn cycle_message(name: &str, others: impl Iterator<Item = String>) -> String {
    match listed(others, "and") {
        others if others.is_empty() => format!("`{name}` depends on itself"),
        others => format!("`{name}` depends on itself, through {others}"),
    }
}

impl<'db> Checked<'db> {
    pub(super) fn check_recursion(&mut self, expansion: &Expansion<'db>) {
        let mut graph = Dependencies::new();
        for Defined { definition, of, reads, .. } in self.definitions(expansion) {
            let cost = graph.define(Key::One(of), reads.into_iter().map(|(read, _)| read));
            let combine = if definition.stacks { u64::saturating_add } else { u64::max };
            cost.depth = combine(cost.depth, definition.cost.depth);
            cost.operations += definition.cost.operations;
        }
        for (at, &Placed { site, facts, .. }) in expansion.placed.iter().enumerate() {
            for (pick, paths) in facts.picks.iter().enumerate() {
                let options = paths.iter().filter_map(|&path| expansion.locate(site, &facts.fragment, path));
                graph.define(Key::Any(at, pick), options.map(Key::One)).picks_one = true;
            }
        }
        let flaws: Vec<_> =
            graph.flaws(MAX_DEPTH).into_iter().filter(|(_, flaw)| *flaw != Flaw::Inherited).collect();
        if flaws.is_empty() {
            return;
        }
        let mut by_key = FxHashMap::<Key<'_>, Vec<_>>::default();
        self.definitions(expansion).for_each(|it| by_key.entry(Key::One(it.of)).or_default().push(it));
        let mut reported = FxHashSet::default();
        for (key, flaw) in flaws {
            let (Key::One(at), Some([first, ..])) = (key, by_key.get(&key).map(Vec::as_slice)) else {
                continue;
            };
            let name = expansion.name(at.site, &at.symbol.to_string());
            let message = match flaw {
                _ if !reported.insert(at.symbol) => continue,
                Flaw::Cycle(others) => {
                    self.report_cycle(&[vec![key], others].concat(), &by_key, expansion);
                    continue;
                }
                Flaw::TooDeep => format!(
                    "`{name}` is nested more than {MAX_DEPTH} deep, counting through what it depends on"
                ),
                _ => format!(
                    "`{name}` takes more than {MAX_EXPANSION} operations, counting through what it depends on"
                ),
            };
            self.report(first.item, Code::Limit, first.definition.range, message);
        }
    }

    /// All definitions, but for the defaults of the parameters that have an argument.
    fn definitions<'a>(
        &self,
        expansion: &'a Expansion<'db>,
    ) -> impl Iterator<Item = Defined<'db>> + use<'a, 'db> {
        let db = self.db;
        let is_replaced = move |it: &Placed<'db>| {
            it.item.is_parameter(db) && expansion.given(it.site, it.item.name(db)).is_some()
        };
        let placed = expansion
            .placed
            .iter()
            .enumerate()
            .filter(move |(_, it)| !it.facts.definitions.is_empty() && !is_replaced(it));
        placed.flat_map(move |(at, &Placed { site, item, facts })| {
            let locate = move |path| expansion.locate(site, &facts.fragment, path);
            let read = move |&(read, range): &(Read, TextRange)| match read {
                Read::One(path) => Some((Key::One(locate(path)?), range)),
                Read::Any(pick) => Some((Key::Any(at, pick), range)),
            };
            facts.definitions.iter().filter_map(move |definition| {
                let reads = definition.reads.iter().filter_map(read).collect();
                Some(Defined { item, definition, of: locate(definition.of)?, reads })
            })
        })
    }

    fn report_cycle(
        &mut self,
        cycle: &[Key<'db>],
        by_key: &FxHashMap<Key<'db>, Vec<Defined<'db>>>,
        expansion: &Expansion<'db>,
    ) {
        let steps = cycle.iter().zip(cycle.iter().cycle().skip(1)).enumerate().filter_map(
            |(position, (from, to))| {
                let read = |it: &Defined<'db>| {
                    Some((position, it.of, it.item, it.reads.iter().find(|(read, _)| read == to)?.1))
                };
                by_key.get(from)?.iter().find_map(read)
            },
        );
        // The machines alone may be sound, so an override or an argument that closes the cycle gets the blame.
        let blame = |item: Item<'db>| {
            [Kind::Fault, Kind::Part].iter().position(|&kind| kind == item.kind(self.db)).unwrap_or(2)
        };
        let Some((position, start, item, range)) = steps.min_by_key(|&(_, _, item, _)| blame(item)) else {
            return;
        };
        let name = |it: Located<'db>| expansion.name(it.site, &it.symbol.to_string());
        let others = cycle.iter().cycle().skip(position + 1).take(cycle.len() - 1);
        let through = others.filter_map(|key| if let Key::One(it) = key { Some(name(*it)) } else { None });
        let help = match (start.symbol.kind, item.kind(self.db)) {
            (Kind::Signal, Kind::Fault) => Some(
                "an override reads signals with their overrides on; `nominal` is the value without this one",
            ),
            (Kind::Signal, _) => Some("a signal has no memory; keep an earlier value in a `var`"),
            _ => None,
        };
        let message = cycle_message(&name(start), through.filter(|it| *it != name(start)));
        self.report(item, Code::Cycle, range, message).help = help.map(Into::into);
    }
}
