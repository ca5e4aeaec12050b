//! The declarations that have a new name and are otherwise as they were.
//!
//! A guess that is wrong can hide nothing, since the models are still compared in full: under the names that it gives.

use faultweave_model::ir::{EventKind, Gate, MachineId, Model};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::declarations::{Entries, Entry, Key};

/// The new name of each renamed declaration, by its key on the old side.
#[derive(Default)]
pub struct Renames(pub FxHashMap<Key, String>);

impl Renames {
    /// Pairs what only the old side has with what only the new has, where the two read alike but for such names.
    pub fn between(sides: &[Entries; 2]) -> Renames {
        let lone = [0, 1]
            .map(|side| Vec::from_iter(sides[side].keys().filter(|key| !sides[1 - side].contains_key(*key))));
        let mut renames = Renames::default();
        if lone.iter().any(Vec::is_empty) {
            return renames;
        }
        let names = FxHashSet::from_iter(lone.iter().flatten().map(|key| key.name.as_str()));
        let texts = sides.each_ref().map(|side| texts(side, &names));
        let uses = sides.each_ref().map(|side| {
            let mut uses = FxHashMap::<&str, usize>::default();
            let words =
                side.values().flat_map(|entry| &entry.tokens).filter(|it| names.contains(it.as_str()));
            words.for_each(|word| *uses.entry(word).or_default() += 1);
            uses
        });
        // What is in a component, machine, tree or table is matched once it is known what became of that.
        for depth in 0..3 {
            let is_meant = |key: &&&Key| key.component.iter().len() + key.owner.iter().len() == depth;
            let kept = FxHashSet::from_iter(lone[0].iter().map(|key| renames.key(key)));
            let mut alike = IndexMap::<_, [Vec<&Key>; 2]>::new();
            for &key in
                lone[0].iter().filter(is_meant).filter(|key| !sides[1].contains_key(&renames.key(key)))
            {
                let Key { kind, component, owner, .. } = renames.key(key);
                alike.entry((kind, component, owner, &texts[0][key])).or_default()[0].push(key);
            }
            for &key in lone[1].iter().filter(is_meant).filter(|key| !kept.contains(**key)) {
                let Key { kind, component, owner, .. } = key.clone();
                alike.entry((kind, component, owner, &texts[1][key])).or_default()[1].push(key);
            }
            // What is used less than before may be something else, that only looks the same.
            let is_used = |(old, new): &(&Key, &Key)| {
                let count = |side: usize, key: &Key| uses[side].get(key.name.as_str()).copied().unwrap_or(0);
                count(1, new) + count(1, old) >= count(0, old) + count(0, new)
            };
            let pairs = alike.into_values().flat_map(|[old, new]| old.into_iter().zip(new)).filter(is_used);
            renames.0.extend(pairs.map(|(old, new)| (old.clone(), new.name.clone())));
        }
        renames
    }

    /// The key that a declaration of the old side has on the new.
    pub fn key(&self, old: &Key) -> Key {
        let outer = |kind, component, name: &String| {
            self.0.get(&Key { kind, component, owner: None, name: name.clone() }).unwrap_or(name).clone()
        };
        Key {
            kind: old.kind,
            component: old.component.as_ref().map(|name| outer("component", None, name)),
            owner: old.owner.as_ref().map(|(kind, name)| (*kind, outer(kind, old.component.clone(), name))),
            name: self.0.get(old).unwrap_or(&old.name).clone(),
        }
    }

    /// The old model with the new names.
    pub fn apply(&self, old: &Model) -> Model {
        let mut paths = Paths { renames: self, parts: FxHashMap::default() };
        for part in &old.parts {
            let mut new = part.name.clone();
            paths.rename("part", None, &mut new);
            paths.parts.insert(&part.name, (&part.component, new));
        }
        paths.apply(old)
    }
}

/// Renames what a model calls by its path.
struct Paths<'a> {
    renames: &'a Renames,
    /// The component and the new path of each part, by its old path.
    parts: FxHashMap<&'a str, (&'a str, String)>,
}

impl Paths<'_> {
    /// The part that holds what has this `path`, and the rest of the path.
    fn split<'p>(&self, path: &'p str) -> (Option<&(&str, String)>, &'p str) {
        let mut cuts = path.rmatch_indices('.').map(|(at, _)| (self.parts.get(&path[..at]), &path[at + 1..]));
        cuts.find(|(part, _)| part.is_some()).unwrap_or((None, path))
    }

    /// Renames a declaration, or one instance of it such as `leg[0].flat[1]`.
    fn rename(&self, kind: &'static str, owner: Option<(&'static str, &str)>, path: &mut String) {
        let (part, name) = self.split(path);
        let (outer, owner) = match owner.map(|(kind, path)| (kind, self.split(path))) {
            Some((kind, (part, name))) => (part, Some((kind, without_index(name).to_owned()))),
            None => (part, None),
        };
        let component = outer.map(|(component, _)| component.to_string());
        let new = [name, without_index(name)].into_iter().find_map(|own| {
            let key = Key { kind, component: component.clone(), owner: owner.clone(), name: own.into() };
            Some(format!("{}{}", self.renames.0.get(&key)?, &name[own.len()..]))
        });
        *path = part.map(|(_, new)| format!("{new}.")).unwrap_or_default() + new.as_deref().unwrap_or(name);
    }

    /// An enum has the name of its component before its own, and not that of a part.
    fn rename_enum(&self, old: &Model, path: &mut String) {
        let is_component = |(outer, _): &(&str, &str)| old.parts.iter().any(|it| it.component == *outer);
        let (component, name) = path.split_once('.').filter(is_component).unzip();
        let (component, name) = (component.map(String::from), name.unwrap_or(path).into());
        *path = self.renames.key(&Key { kind: "enum", component, owner: None, name }).to_string();
    }

    fn apply(&self, old: &Model) -> Model {
        let mut model = old.clone();
        let machine = |id: MachineId| Some(("machine", old.machines[id].name.as_str()));
        model.enums.iter_mut().for_each(|it| self.rename_enum(old, &mut it.name));
        model.parts.iter_mut().for_each(|it| self.rename("part", None, &mut it.name));
        model.channels.iter_mut().for_each(|it| self.rename("channel", None, &mut it.name));
        model.functions.iter_mut().for_each(|it| self.rename("fn", None, &mut it.name));
        model.machines.iter_mut().for_each(|it| self.rename("machine", None, &mut it.name));
        model.states.iter_mut().for_each(|it| self.rename("state", machine(it.machine), &mut it.name));
        model.vars.iter_mut().for_each(|it| self.rename("var", machine(it.machine), &mut it.name));
        model
            .signals
            .iter_mut()
            .for_each(|it| self.rename("signal", it.machine.and_then(machine), &mut it.name));
        model.faults.iter_mut().for_each(|it| self.rename("fault", None, &mut it.name));
        model.trees.iter_mut().for_each(|it| self.rename("tree", None, &mut it.claim.name));
        model.hazards.iter_mut().for_each(|it| self.rename("hazard", None, &mut it.claim.name));
        model.invariants.iter_mut().for_each(|it| self.rename("invariant", None, &mut it.claim.name));
        model.responses.iter_mut().for_each(|it| self.rename("response", None, &mut it.claim.name));
        model.properties.iter_mut().for_each(|it| self.rename("property", None, &mut it.claim.name));
        model.scenarios.iter_mut().for_each(|it| self.rename("scenario", None, &mut it.claim.name));
        for row in &mut model.failures {
            self.rename("failure", Some(("failures", &old.tables[row.table].name)), &mut row.name);
        }
        for event in &mut model.events {
            let kind = match event.kind {
                EventKind::Input { .. } => "input",
                EventKind::Output { .. } => "output",
                EventKind::Message { .. } => "message",
            };
            self.rename(kind, None, &mut event.name);
        }
        for node in &mut model.nodes {
            if let (Gate::Basic(fault), Some(tree), Some(name)) = (&node.gate, node.tree, &mut node.name) {
                self.rename("event", Some(("tree", &old.trees[tree].claim.name)), name);
                model.faults[*fault].name = format!("{}.{name}", model.trees[tree].claim.name);
            }
        }
        model
    }
}

fn without_index(name: &str) -> &str {
    name.rsplit_once('[').filter(|_| name.ends_with(']')).map_or(name, |(own, _)| own)
}

/// The words of each declaration and of those inside it, with a blank for each of `names`.
fn texts<'a>(entries: &'a Entries, names: &FxHashSet<&str>) -> FxHashMap<&'a Key, Vec<&'a str>> {
    let mut texts = FxHashMap::<_, Vec<_>>::default();
    for (key, Entry { tokens, .. }) in entries {
        let words = || tokens.iter().map(|it| if names.contains(it.as_str()) { "" } else { it.as_str() });
        for holder in std::iter::successors(Some(key), |key| entries[*key].parent.as_ref()) {
            texts.entry(holder).or_default().extend(words());
        }
    }
    texts
}
