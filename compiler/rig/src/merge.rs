//! Joining the results of shards into the result of the whole.

use faultweave_diagnostics::wording::listed;
use faultweave_model::suite::results::{Explored, Results};
use faultweave_model::suite::{Job, Names, Stamp, Version};
use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

/// The result of the whole.
#[derive(Clone, Debug)]
pub struct Merged {
    /// The command that was split.
    pub command: Job,
    /// The fields of its JSON.
    pub fields: Map<String, Json>,
}

/// The fields that a command's shards each count a share of, and those that they each list a share of.
fn shared_out(command: Job) -> (&'static [&'static str], &'static [&'static str]) {
    match command {
        Job::Tests => (&[], &["tests", "goals"]),
        Job::Run => (&["passed", "failed", "errors", "not_run"], &["results"]),
        Job::Mutate => (&["killed", "survived", "equivalent", "excluded", "unknown"], &["mutants"]),
    }
}

/// The lists in which shards may repeat each other.
const SETS: [&str; 6] =
    ["warnings", "adapters", "failed_requirements", "failed_failures", "unconfirmed_goals", "extra_tests"];

/// Joins results, each with the name of its file. They must be all the shards of one job, each once.
pub fn merge(results: Vec<(String, Json)>) -> Result<Merged, String> {
    let mut shards =
        results.into_iter().map(|(name, json)| Share::new(name, json)).collect::<Result<Vec<_>, _>>()?;
    shards.sort_by_key(|it| it.stamp.shard.index);
    check_set(&shards)?;
    let command = shards[0].stamp.command;
    let (counts, lists) = shared_out(command);
    let mut fields = shards[0].fields.clone();
    for &key in counts {
        let numbers = shards.iter().map(|it| it.field(key, Json::as_u64)).collect::<Result<Vec<_>, _>>()?;
        fields.insert(key.into(), numbers.into_iter().fold(0, u64::saturating_add).into());
    }
    if let accepted @ 1.. =
        shards.iter().filter_map(|it| it.fields.get("accepted")?.as_u64()).fold(0, u64::saturating_add)
    {
        fields.insert("accepted".into(), accepted.into());
    }
    for &key in lists {
        let lists = shards.iter().map(|it| it.field(key, Json::as_array)).collect::<Result<Vec<_>, _>>()?;
        // Tests were dealt out in turn, so taking them in turn gives the order of the suite.
        let mut items = Vec::from_iter(lists.into_iter().flat_map(|list| list.iter().enumerate()));
        items.sort_by_key(|&(turn, _)| if command == Job::Run { turn } else { 0 });
        fields.insert(key.into(), items.into_iter().map(|(_, item)| item.clone()).collect());
    }
    for key in SETS {
        let words =
            IndexSet::<_>::from_iter(shards.iter().filter_map(|it| it.fields.get(key)?.as_array()).flatten());
        if !words.is_empty() {
            fields.insert(key.into(), words.into_iter().cloned().collect());
        }
    }
    if command == Job::Run {
        sum_up_runs(&shards, &mut fields)
            .map_err(|cause| format!("the shards are not well formed: {cause}"))?;
    }
    if let Some(complete) = fields.get_mut("complete") {
        *complete = shards.iter().all(|it| it.fields.get("complete") == Some(&Json::Bool(true))).into();
    }
    let mut names = Names::default();
    for test in fields.get_mut("tests").and_then(Json::as_array_mut).into_iter().flatten() {
        if let Some(Json::String(id)) = test.get_mut("id") {
            *id = names.claim(id);
        }
    }
    Ok(Merged { command, fields })
}

/// Puts what the `shards` of a run have confirmed and explored in the `fields` of the whole.
fn sum_up_runs(shards: &[Share], fields: &mut Map<String, Json>) -> serde_json::Result<()> {
    let read = |fields: &Map<String, Json>| Results::deserialize(Json::Object(fields.clone()));
    let parts = shards.iter().map(|it| read(&it.fields)).collect::<Result<Vec<_>, _>>()?;
    let mut whole = read(fields)?;
    whole.unconfirmed_goals.sort();
    // A shard that an earlier release has run does not say what it has confirmed.
    whole.planned_goals =
        parts.iter().try_fold(0usize, |sum, it| Some(sum.saturating_add(it.planned_goals?)));
    whole.confirmed_goals = whole.planned_goals.map(|all| all.saturating_sub(whole.unconfirmed_goals.len()));
    whole.explored = parts.iter().filter_map(|it| it.explored).reduce(Explored::and);
    *fields = serde_json::from_value(serde_json::to_value(whole)?)?;
    Ok(())
}

struct Share {
    name: String,
    stamp: Stamp,
    fields: Map<String, Json>,
}

impl Share {
    fn new(name: String, json: Json) -> Result<Share, String> {
        let not_a_shard = || format!("{name} is not the JSON of `tests`, `run` or `mutate` with --shard");
        let Json::Object(mut fields) = json else { return Err(not_a_shard()) };
        let stamp = fields.shift_remove("shard").and_then(|stamp| Stamp::deserialize(stamp).ok());
        let stamp =
            stamp.filter(|it| (1..=it.shard.count).contains(&it.shard.index)).ok_or_else(not_a_shard)?;
        Version::deserialize(fields.get("format").ok_or_else(not_a_shard)?)
            .map_err(|problem| format!("{name}: {problem}"))?;
        Ok(Share { name, stamp, fields })
    }

    fn field<'a, T>(&'a self, key: &str, read: impl Fn(&'a Json) -> Option<T>) -> Result<T, String> {
        self.fields.get(key).and_then(read).ok_or_else(|| format!("{} has no proper \"{key}\"", self.name))
    }
}

fn check_set(shards: &[Share]) -> Result<(), String> {
    let first = shards.first().ok_or("there is nothing to merge")?;
    let job = |it: &Share| (it.stamp.command, it.stamp.shard.count, it.stamp.job.clone());
    if let Some(other) = shards.iter().find(|it| job(it) != job(first)) {
        return Err(format!(
            "{} and {} are shards of different jobs: the command, the spec, the suite, the options or the number of shards differs",
            first.name, other.name
        ));
    }
    if let Some([a, b]) = shards.windows(2).find(|pair| pair[0].stamp.shard == pair[1].stamp.shard) {
        return Err(format!("{} and {} are both shard {}", a.name, b.name, a.stamp.shard));
    }
    let count = first.stamp.shard.count;
    let missing =
        (1..=count).filter(|&index| shards.binary_search_by_key(&index, |it| it.stamp.shard.index).is_err());
    match count as usize - shards.len() {
        0 => Ok(()),
        _ => Err(format!(
            "the set is not whole: it lacks {}",
            listed(missing.map(|index| format!("--shard {index}/{count}")), "and")
        )),
    }
}
