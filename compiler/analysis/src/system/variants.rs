//! One list of findings from all the variants in which a declaration was checked.

use faultweave_diagnostics::Code;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checked;
use crate::expansion::{Expansion, Placed};
use crate::facts::{Facts, Finding, Place};
use crate::{check, items};

fn key(finding: &Finding) -> (Code, &Place) {
    (finding.diagnostic.code, &finding.diagnostic.place)
}

impl<'db> Checked<'db> {
    /// Reports each mistake once. One that only some arguments bring about names the first part that has them.
    pub(super) fn gather_findings(&mut self, expansion: &Expansion<'db>) {
        let db = self.db;
        let (mut seen, mut by_place) = (FxHashSet::default(), FxHashMap::<_, Vec<Placed<'db>>>::default());
        for &placed in expansion.placed.iter().filter(|it| it.site != 0 && seen.insert(it.item)) {
            by_place.entry((placed.item.file(db), placed.item.offset(db))).or_default().push(placed);
        }
        for &item in items(db, self.system) {
            let facts = check(db, item);
            let own = item.variant(db).and_then(|_| by_place.remove(&(item.file(db), item.offset(db))));
            let others = Vec::from_iter(own.into_iter().flatten().filter(|it| it.item != item));
            let all = || [facts].into_iter().chain(others.iter().map(|it| it.facts));
            // Most warnings about an item that has an error would follow from that error.
            let is_broken =
                all().flat_map(|it| &it.findings).any(|it| it.diagnostic.is_error()) || item.damaged(db);
            // What is dead in one part only is there for the others.
            let has = |facts: &Facts, finding| facts.findings.iter().any(|it| key(it) == key(finding));
            let stands = |it: &&'db Finding| {
                let is_general = it.diagnostic.code == Code::AlwaysFails
                    || others.is_empty()
                    || all().all(|facts| has(facts, it));
                it.diagnostic.is_error() || !is_broken && is_general
            };
            self.findings.extend(facts.findings.iter().filter(stands).map(|it| (item, it.clone())));
            let mut reported =
                FxHashSet::from_iter(facts.findings.iter().filter(|_| !others.is_empty()).map(key));
            for other in &others {
                let site = &expansion.sites[other.site];
                for mut finding in
                    other.facts.findings.iter().filter(|it| reported.insert(key(it))).filter(stands).cloned()
                {
                    finding.diagnostic.message += &format!(", in the part `{}`", site.name);
                    if let Some((_, part, _)) = site.part {
                        finding
                            .diagnostic
                            .label(Place::Declaration(part.symbol(db).clone()), "with these arguments");
                    }
                    self.findings.push((item, finding));
                }
            }
            self.facts.extend(all());
            self.items.push((item, facts));
        }
    }
}
