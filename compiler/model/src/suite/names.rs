//! The ids of tests, which come from their goals.

use rustc_hash::{FxHashMap, FxHashSet};

/// Gives out ids, each once.
#[derive(Clone, Debug, Default)]
pub struct Names {
    taken: FxHashSet<String>,
    /// For each stem, how many numbers are known to be taken.
    tried: FxHashMap<String, usize>,
}

impl Names {
    /// The id of a test that is there for `goal`: `transition:Lamp.Lit#2` gives `transition-Lamp.Lit-2`.
    ///
    /// It needs no quotes in a shell, and has no `:` or `@`, so it can be part of a goal's id.
    pub fn after(&mut self, goal: &str) -> String {
        let words = goal.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '.');
        self.claim(&Vec::from_iter(words.filter(|word| !word.is_empty())).join("-"))
    }

    /// `id` if it is free, and otherwise the first of `id_2`, `id_3` and so on that is.
    pub fn claim(&mut self, id: &str) -> String {
        let tried = self.tried.entry(id.to_owned()).or_default();
        loop {
            *tried += 1;
            let candidate = if *tried == 1 { id.to_owned() } else { format!("{id}_{tried}") };
            if self.taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    }
}
