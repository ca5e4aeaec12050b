//! Moves and values as a person types them.

use anyhow::{Context, anyhow, bail};
use faultweave_model::Model;
use faultweave_model::interp::Move;
use faultweave_model::suite::Action;
use serde_json::Value as Json;

/// The longest wait of one command, in ticks.
const MAX_WAIT: u64 = 5_000_000;

/// The move that `line` names, and how often it is made: `heat(true)`, `wait 3s`, `inject stuck`.
pub fn action(model: &Model, line: &str) -> anyhow::Result<(Move, u64)> {
    let name = |text: &str| text.trim().trim_matches('`').to_owned();
    let is_input = model.events.iter().any(|event| event.name == line);
    let action = match line.split_once(' ').filter(|(_, rest)| !is_input && !rest.starts_with('(')) {
        None if line == "wait" && !is_input => Action::Wait { wait_ms: model.tick_ms },
        Some(("wait", duration)) => Action::Wait { wait_ms: millis(duration.trim())? },
        Some(("inject", fault)) => Action::Inject { inject: name(fault) },
        Some(("clear", fault)) => Action::Clear { clear: name(fault) },
        Some(("deliver", channel)) => Action::Deliver { deliver: name(channel), empty: false },
        _ => match line.split_once('(').filter(|_| !is_input) {
            Some((input, args)) => Action::Input {
                input: name(input),
                args: values(args.strip_suffix(')').context("a `)` is missing")?)?,
            },
            None => Action::Input { input: name(line), args: Vec::new() },
        },
    };
    let (action, times) =
        action.resolve(model).map_err(|problem| anyhow!("{problem}; `help` lists the commands"))?;
    if times > MAX_WAIT {
        bail!("one command can wait for {MAX_WAIT} ticks at most");
    }
    Ok((action, times))
}

fn millis(text: &str) -> anyhow::Result<u64> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = [("ms", 1), ("s", 1000), ("min", 60_000), ("h", 3_600_000)]
        .into_iter()
        .find(|(name, _)| *name == unit.trim());
    let millis =
        number.parse::<u64>().ok().zip(scale).and_then(|(number, (_, scale))| number.checked_mul(scale));
    millis.with_context(|| format!("`{text}` is not a duration such as 3s or 200ms"))
}

/// Values with commas between, as JSON. An enum value may be written with or without its enum.
pub fn values(text: &str) -> anyhow::Result<Vec<Json>> {
    let word = |piece: &str| {
        let (word, mark) = piece.split_at(piece.find(['[', ']', ',']).unwrap_or(piece.len()));
        match word.trim() {
            word if word.is_empty() || serde_json::from_str::<Json>(word).is_ok() => format!("{word}{mark}"),
            name => {
                format!("{}{mark}", Json::from(name.rsplit('.').next().unwrap_or(name).trim_matches('`')))
            }
        }
    };
    let json: String = text.split_inclusive(['[', ']', ',']).map(word).collect();
    serde_json::from_str(&format!("[{json}]")).map_err(|_| anyhow!("`{text}` is not a list of values"))
}
