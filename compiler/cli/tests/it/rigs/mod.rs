//! Tests for real rigs: parts, clocks, generated code, results, stored suites, logs and shards.

mod after_the_end;
mod clocks;
mod code;
mod logs;
mod parts;
mod projects;
mod results;
mod shards;
mod stored;

use serde_json::Value;

use crate::folder::{Ended, Folder, has};

const PUMP: &str = include_str!("../../../../../examples/sump_pump/sump_pump.weave");
const PUMP_ADAPTER: &str = include_str!("../../../../../examples/sump_pump/adapter.py");
const RAILROAD: &str = include_str!("../../../../../examples/railroad/railroad.weave");

impl Folder {
    /// The sump pump as `a.weave`, with its adapter, and as `bug.py` one that starts the pump too late.
    fn pump() -> Folder {
        let bug = PUMP_ADAPTER.replace("START_LEVEL = 3", "START_LEVEL = 4");
        Folder::with(&[("a.weave", PUMP), ("adapter.py", PUMP_ADAPTER), ("bug.py", &bug)])
    }
}

fn list(json: &Value) -> &[Value] {
    json.as_array().unwrap_or_else(|| panic!("{json} is no list"))
}

/// The text of a field in each of `items` that has it.
fn texts<'a>(items: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<&'a str> {
    items.into_iter().filter_map(|item| item[key].as_str()).collect()
}

fn steps(suite: &Value) -> impl Iterator<Item = &Value> {
    list(&suite["tests"]).iter().flat_map(|test| list(&test["steps"]))
}

fn goal<'a>(suite: &'a Value, id: &str) -> &'a Value {
    list(&suite["goals"]).iter().find(|goal| goal["id"] == id).unwrap_or_else(|| panic!("no goal {id}"))
}
