//! Finds signals, functions, gates and faults that depend on themselves, or on too long a chain of others.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::listed;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checked;
use crate::facts::{Definition, Instance};
use crate::graph::{Dependencies, Flaw};
use crate::limits::{MAX_DEPTH, MAX_EXPANSION};
use crate::{Item, Kind, Symbol};

type Key<'a> = (&'a Symbol, Option<usize>);

fn key((symbol, instance): &Instance) -> Key<'_> {
    (symbol, *instance)
}

pub(crate) fn cycle_message(name: &str, others: impl Iterator<Item = String>) -> String {
    match listed(others, "and") {
        others if others.is_empty() => format!("`{name}` depends on itself"),
        others => format!("`{name}` depends on itself, through {others}"),
    }
}

impl<'db> Checked<'db> {
    pub(super) fn check_recursion(&mut self) {
        let definitions =
            self.items.iter().flat_map(|&(item, facts)| facts.definitions.iter().map(move |it| (item, it)));
        let definitions: Vec<(Item<'db>, &'db Definition)> = definitions.collect();
        let reads = definitions.iter().flat_map(|(_, it)| &it.reads);
        let picked: FxHashSet<_> =
            reads.filter(|((_, instance), _)| instance.is_none()).map(|((symbol, _), _)| symbol).collect();
        let mut graph = Dependencies::new();
        for (_, definition) in &definitions {
            let cost = graph.define(key(&definition.of), definition.reads.iter().map(|(read, _)| key(read)));
            let combine = if definition.stacks { u64::saturating_add } else { u64::max };
            cost.depth = combine(cost.depth, definition.cost.depth);
            cost.operations += definition.cost.operations;
            if picked.contains(&definition.of.0) {
                graph.define((&definition.of.0, None), [key(&definition.of)]).picks_one = true;
            }
        }
        let flaws: Vec<_> =
            graph.flaws(MAX_DEPTH).into_iter().filter(|(_, flaw)| *flaw != Flaw::Inherited).collect();
        if flaws.is_empty() {
            return;
        }
        let mut by_key = FxHashMap::<Key<'_>, Vec<_>>::default();
        for &(item, definition) in &definitions {
            by_key.entry(key(&definition.of)).or_default().push((item, definition));
        }
        let mut reported = FxHashSet::default();
        for (at, flaw) in flaws.into_iter().filter(|((symbol, _), _)| reported.insert(*symbol)) {
            let name = at.0.to_string();
            let message = match flaw {
                Flaw::Cycle(others) => {
                    self.report_cycle(at, &others, &by_key);
                    continue;
                }
                Flaw::TooDeep => format!(
                    "`{name}` is nested more than {MAX_DEPTH} deep, counting through what it depends on"
                ),
                _ => format!(
                    "`{name}` takes more than {MAX_EXPANSION} operations, counting through what it depends on"
                ),
            };
            if let Some(&(item, definition)) = by_key.get(&at).and_then(|it| it.first()) {
                self.report(item, Code::Limit, definition.range, message);
            }
        }
    }

    fn report_cycle(
        &mut self,
        start: Key<'db>,
        others: &[Key<'db>],
        by_key: &FxHashMap<Key<'db>, Vec<(Item<'db>, &'db Definition)>>,
    ) {
        let cycle: Vec<_> = [start].into_iter().chain(others.iter().copied()).collect();
        let steps = cycle.iter().zip(cycle.iter().cycle().skip(1)).enumerate().filter_map(
            |(position, (from, to))| {
                let read = |&(item, it): &(Item<'db>, &'db Definition)| {
                    Some((position, item, it.reads.iter().find(|(read, _)| key(read) == *to)?.1))
                };
                by_key.get(from)?.iter().find_map(read)
            },
        );
        // The machines alone may be sound, so an override that closes the cycle gets the blame.
        let Some((position, item, range)) =
            steps.min_by_key(|(_, item, _)| item.kind(self.db) != Kind::Fault)
        else {
            return;
        };
        let symbol = cycle[position].0;
        let through =
            cycle.iter().cycle().skip(position + 1).take(others.len()).filter(|(it, _)| *it != symbol);
        let help = match (symbol.kind, item.kind(self.db)) {
            (Kind::Signal, Kind::Fault) => Some(
                "an override reads signals with their overrides on; `nominal` is the value without this one",
            ),
            (Kind::Signal, _) => Some("a signal has no memory; keep an earlier value in a `var`"),
            _ => None,
        };
        let message = cycle_message(&symbol.to_string(), through.map(|(it, _)| it.to_string()));
        self.report(item, Code::Cycle, range, message).help = help.map(Into::into);
    }
}
