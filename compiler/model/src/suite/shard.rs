//! One share of a piece of work that several machines do.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hash::digest;

/// Share number `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

/// Which share a result is, and of what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stamp {
    /// The share.
    #[serde(flatten)]
    pub shard: Shard,
    /// The command that was split.
    pub command: Job,
    /// A digest of all that decides what the whole work is. The shares of one job have the same.
    pub job: String,
}

/// The kinds of work that can be split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Job {
    Tests,
    Run,
    Mutate,
}

impl Shard {
    /// All of the work.
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// Whether it has the item at `position`, where items are dealt out in turn.
    pub fn has_position(self, position: usize) -> bool {
        position % self.count as usize + 1 == self.index as usize
    }

    /// Whether it has the item called `name`. That does not depend on which other items there are.
    pub fn has_name(self, name: &str) -> bool {
        let lot = || usize::from_str_radix(&digest(&name)[..7], 16).expect("a digest is hexadecimal");
        self.count == 1 || self.has_position(lot())
    }
}

impl Default for Shard {
    fn default() -> Shard {
        Shard::WHOLE
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text.split_once('/').and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
        let shard = numbers.map(|(index, count)| Shard { index, count });
        shard
            .filter(|it| (1..=it.count).contains(&it.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}
