//! A system with each of its parts written out in its place.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::variants;
use crate::fragment::{Fragment, Given, Path, Route};
use crate::item::top_level;
use crate::limits::{MAX_DECLARATIONS, MAX_SIZE, MAX_SYSTEM_WORK};
use crate::statics::statics_in_order;
use crate::{Db, Facts, Item, Kind, Symbol, System, Variant, check, contents, domain, items, items_of_kind};

/// The top level, or one instance of a part.
pub(crate) struct Site<'db> {
    /// Its path, which is empty for the top level.
    pub name: String,
    /// The site that the part is declared in, that declaration, and which instance this is.
    pub part: Option<(usize, Item<'db>, usize)>,
}

/// An item at one site.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'db> {
    pub site: usize,
    pub item: Item<'db>,
    pub facts: &'db Facts,
}

/// Where a [`Path`] leads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Located<'db> {
    pub site: usize,
    pub symbol: &'db Symbol,
    pub instance: u32,
    pub element: u32,
}

pub(crate) struct Expansion<'db> {
    db: &'db dyn Db,
    /// The first is the top level.
    pub sites: Vec<Site<'db>>,
    pub placed: Vec<Placed<'db>>,
    /// The sites of each array of parts, by the site that it is declared in and its name.
    children: FxHashMap<(usize, &'db str), Range<usize>>,
    /// The items that have been checked, and the variants that have a site.
    checked: FxHashSet<Item<'db>>,
    variants: FxHashSet<Variant<'db>>,
    size: usize,
    work: usize,
}

/// The first item with which a system passes a limit, and which limit that is.
pub(crate) type Excess<'db> = (Item<'db>, String);

impl<'db> Expansion<'db> {
    /// Checks and places the items of a system, and stops as soon as that passes a limit.
    pub fn new(db: &'db dyn Db, system: System) -> Result<Self, Excess<'db>> {
        if let Some(&item) = items(db, system).get(MAX_DECLARATIONS) {
            return Err((item, format!("the system has more than {MAX_DECLARATIONS} declarations")));
        }
        let mut expansion = Expansion {
            db,
            sites: vec![Site { name: String::new(), part: None }],
            placed: Vec::new(),
            children: FxHashMap::default(),
            checked: FxHashSet::default(),
            variants: FxHashSet::default(),
            size: 0,
            work: 0,
        };
        // In this order, no item sets off work that has not been counted.
        statics_in_order(db, system).iter().try_for_each(|&item| expansion.check(item).map(drop))?;
        expansion.place(0, top_level(db, system))?;
        Ok(expansion)
    }

    /// Gives each component that no part uses as it is written a site of its own, so that it is checked as well.
    pub fn try_components(&mut self, system: System) -> Result<(), Excess<'db>> {
        let db = self.db;
        for &component in items_of_kind(db, system, Kind::Component) {
            let written = Variant::written(db, component);
            if self.variants.insert(written) {
                self.sites.push(Site { name: component.name(db).to_string(), part: None });
                self.place(self.sites.len() - 1, contents(db, written))?;
            }
        }
        Ok(())
    }

    fn check(&mut self, item: Item<'db>) -> Result<&'db Facts, Excess<'db>> {
        let facts = check(self.db, item);
        if facts.work > 0 && self.checked.insert(item) {
            self.work += facts.work;
        }
        if self.work > MAX_SYSTEM_WORK {
            return Err((item, format!("the constants take more than {MAX_SYSTEM_WORK} steps to work out")));
        }
        Ok(facts)
    }

    fn place(&mut self, site: usize, items: &[Item<'db>]) -> Result<(), Excess<'db>> {
        let db = self.db;
        for &item in items {
            let facts = self.check(item)?;
            self.placed.push(Placed { site, item, facts });
            self.size = self.size.saturating_add(facts.size);
            let variants = if item.kind(db) == Kind::Part { variants(db, item) } else { &[] };
            if self.size > MAX_SIZE {
                let limit = format!(
                    "the model has more than {MAX_SIZE} pieces once its arrays and parts are expanded"
                );
                return Err((self.outermost(site, item), limit));
            } else if self.placed.len() + self.sites.len() + variants.len() > MAX_DECLARATIONS + 1 {
                let limit = format!(
                    "the system has more than {MAX_DECLARATIONS} declarations once its parts are expanded"
                );
                return Err((self.outermost(site, item), limit));
            } else if variants.is_empty() {
                continue;
            }
            let first = self.sites.len();
            self.children.insert((site, item.name(db)), first..first + variants.len());
            for instance in 0..variants.len() {
                let name = self.name(site, &domain(db, item).id(item.name(db), instance));
                self.sites.push(Site { name, part: Some((site, item, instance)) });
            }
            for (inner, &variant) in (first..).zip(variants) {
                self.variants.insert(variant);
                self.place(inner, contents(db, variant))?;
            }
        }
        Ok(())
    }

    /// The outermost part around an item at a site, or else that item.
    fn outermost(&self, site: usize, item: Item<'db>) -> Item<'db> {
        self.sites[site].part.map_or(item, |(outer, part, _)| self.outermost(outer, part))
    }

    /// The id of what is called `own` at a site.
    pub fn name(&self, site: usize, own: &str) -> String {
        if site == 0 { own.into() } else { format!("{}.{own}", self.sites[site].name) }
    }

    /// What the part at a site gives one of its parameters, with the site and the fragment that this is read in.
    pub fn given(&self, site: usize, parameter: &Arc<str>) -> Option<(usize, Item<'db>, &'db Given)> {
        let (outer, part, instance) = self.sites[site].part?;
        Some((outer, part, check(self.db, part).fragment.given.get(&(instance, parameter.clone()))?))
    }

    /// Where a path of a fragment at `site` leads, unless that is through a part that has a mistake.
    pub fn locate(&self, site: usize, fragment: &'db Fragment, path: Path) -> Option<Located<'db>> {
        let (site, symbol) =
            (self.follow(site, fragment, path.route)?, &fragment.symbols[path.symbol as usize]);
        if symbol.kind == Kind::Message
            && let Some((outer, part, &Given::Event(event))) = self.given(site, &symbol.name)
        {
            return self.locate(outer, &check(self.db, part).fragment, event);
        }
        Some(Located { site, symbol, instance: path.instance, element: path.element })
    }

    fn follow(&self, site: usize, fragment: &Fragment, route: Route) -> Option<usize> {
        match route {
            Route::Top => Some(0),
            Route::Here => Some(site),
            Route::Hop(hop) => {
                let hop = &fragment.hops[hop as usize];
                self.children
                    .get(&(self.follow(site, fragment, hop.from)?, &*hop.part))?
                    .clone()
                    .nth(hop.instance)
            }
        }
    }
}
