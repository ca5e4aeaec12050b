//! Any text as a name, a string or a comment of a spec. Whatever it holds, it stays that one thing.

use std::collections::HashMap;

use faultweave_diagnostics::Code;
use faultweave_syntax::literal::spell_name;

use crate::Error;
use crate::limits::Room;

/// `text` on one line, with single spaces and nothing invisible.
pub fn one_line(text: &str) -> String {
    let visible = text.replace(['\u{200b}', '\u{feff}', '\u{ad}'], "");
    let words = visible.split(|it: char| it.is_whitespace() || it.is_control());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

/// `text` as a string literal.
pub fn string(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| line.replace(char::is_control, " ").replace('\\', "\\\\").replace('"', "\\\""));
    format!("\"{}\"", Vec::from_iter(lines).join("\\n"))
}

/// `text` as a comment of one line, with its line end. It is never a doc comment.
pub fn comment(text: &str) -> String {
    format!("// {}\n", one_line(text))
}

/// The mark for a guard or an action that was not understood. It stands as either, and `check` refuses it.
pub fn unwritten(original: &str) -> String {
    let text = one_line(&original.replace('`', "'"));
    format!("TODO(`{}`)", if text.is_empty() { "?" } else { &text })
}

/// A real as a literal that reads back as the same number. Zero has no sign.
pub fn real(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e-3..1e15 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// `operands` with `operator` between them. A long chain is cut into brackets, to keep the expression shallow.
pub fn join(operands: &[String], operator: &str) -> String {
    const CHAIN: usize = 32;
    if operands.len() <= CHAIN {
        return operands.join(&format!(" {operator} "));
    }
    join(
        &Vec::from_iter(operands.chunks(CHAIN).map(|chunk| format!("({})", join(chunk, operator)))),
        operator,
    )
}

/// A spec in the standard style.
pub fn formatted(text: &str) -> Result<String, Error> {
    let too_large = |cause: Error| cause.at("the spec would be too large");
    Room::of_text().take(text.len()).map_err(too_large)?;
    let file = faultweave_syntax::parse(text);
    if let Some(error) = file.errors().iter().find(|it| it.code == Code::Limit) {
        return Err(too_large(Error::of(&error.message)));
    }
    let text = faultweave_syntax::format::format(&file).map_err(|_| {
        Error::of("the result is not a valid spec, which is a fault in Faultweave; please report it")
    })?;
    Room::of_text().take(text.len()).map_err(too_large)?;
    Ok(text)
}

/// The names of one namespace, each with the last number that was put after it.
#[derive(Clone, Debug, Default)]
pub struct Names(HashMap<String, usize>);

impl Names {
    /// A new name as close to `wanted` as can be, spelt as a spec must spell it.
    pub fn fresh(&mut self, wanted: &str) -> String {
        spell_name(&self.unique(&one_line(&wanted.replace('`', "'")))).into_owned()
    }

    /// `wanted`, with a number after it if it is taken.
    pub fn unique(&mut self, wanted: &str) -> String {
        let stem = if wanted.is_empty() { "unnamed" } else { wanted };
        let mut name = stem.to_owned();
        while self.0.contains_key(&name) {
            let number = self.0.entry(stem.into()).or_default();
            *number += 1;
            name = format!("{stem}_{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
