//! How new a state is: whether it has a value, or a pair of values, that no state before it had (Lipovetzky and
//! Geffner, "Best-first width search", 2017). Clocks do not count, or every tick would be new.

use std::hash::BuildHasher;

use faultweave_model::interp::Config;
use faultweave_model::ir::Value;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// Pairs are looked at only where a step makes no more than this many.
const MAX_PAIRS: usize = 400;

/// A number for each value of `configs` in its place. Two may share one, which costs only some guidance.
pub fn atoms<'a>(configs: impl Iterator<Item = &'a Config>, flag: bool) -> Vec<u64> {
    fn scalars(value: &Value, all: &mut Vec<i64>) {
        match value {
            Value::Scalar(n) => all.push(*n),
            Value::Array(items) => items.iter().for_each(|item| scalars(item, all)),
        }
    }
    let mut values = vec![flag.into()];
    for config in configs {
        values.push(config.phase as i64);
        values.extend(config.states.iter().map(|state| state.index() as i64));
        config.vars.iter().for_each(|value| scalars(value, &mut values));
        values.extend(config.channels.iter().chain([&config.delayed]).map(|messages| messages.len() as i64));
        let flags = config.injected.iter().copied().chain(config.nodes.iter().map(|memory| memory.value));
        let running =
            config.timers.iter().map(|&left| left > 0).chain(config.debounces.iter().map(Option::is_some));
        values.extend(flags.chain(running).map(i64::from));
    }
    values.into_iter().enumerate().map(|atom| FxBuildHasher.hash_one(atom)).collect()
}

#[derive(Default)]
pub struct Novelty {
    seen: FxHashSet<u64>,
}

impl Novelty {
    /// Notes a step between two states. Gives 1 if it brings a new value, 2 if a new pair, and otherwise nothing.
    pub fn of(&mut self, before: &[u64], after: &[u64]) -> Option<u8> {
        let changed =
            Vec::from_iter(after.iter().enumerate().filter(|&(at, atom)| before.get(at) != Some(atom)));
        let singles = changed.iter().filter(|(_, atom)| self.seen.insert(**atom)).count();
        let pairs = changed.iter().flat_map(|(_, a)| after.iter().map(move |b| (b.min(a), b.max(a))));
        let is_cheap = changed.len() * after.len() <= MAX_PAIRS;
        let pairs = pairs
            .take_while(|_| is_cheap)
            .filter(|pair| self.seen.insert(FxBuildHasher.hash_one(pair)))
            .count();
        if singles > 0 { Some(1) } else { (pairs > 0).then_some(2) }
    }

    pub fn bytes(&self) -> usize {
        self.seen.capacity() * 10
    }
}
