//! The values of literal tokens, and the spelling of values.

use std::borrow::Cow;

use crate::SyntaxKind;
use crate::lexer::{Token, lex};

const UNITS: [(&str, i64); 4] = [("h", 3_600_000), ("min", 60_000), ("s", 1000), ("ms", 1)];

/// The value of a number token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer.
    Int(i64),
    /// A real.
    Real(f64),
    /// A duration in milliseconds.
    Duration(i64),
}

/// Why a token has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// What is wrong.
    pub message: String,
    /// The token that was probably meant.
    pub meant: Option<String>,
}

fn malformed<T>(message: impl Into<String>, meant: Option<String>) -> Result<T, Malformed> {
    Err(Malformed { message: message.into(), meant })
}

/// The milliseconds in a unit of time, however people spell it.
pub(crate) fn loose_unit(word: &str) -> Option<i64> {
    match word.to_lowercase().as_str() {
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Some(1),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1000),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60_000),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(3_600_000),
        "d" | "day" | "days" => Some(86_400_000),
        _ => None,
    }
}

/// The right spelling of `amount` times `unit`, if that is a whole number of milliseconds.
pub(crate) fn respell_duration(amount: &str, unit: &str) -> Option<String> {
    let ms = amount.replace('_', "").parse::<f64>().ok()? * loose_unit(unit)? as f64;
    ((ms - ms.round()).abs() < 1e-6 && ms < 1e15).then(|| spell_duration(ms.round() as i64))
}

/// Reads a number token.
pub fn number(text: &str) -> Result<Number, Malformed> {
    let plain = if text.contains('_') { Cow::Owned(text.replace('_', "")) } else { Cow::Borrowed(text) };
    let too_large = || malformed(format!("`{text}` does not fit in 64 bits"), None);
    let (radix, digits) = match plain.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, &*plain),
    };
    if !digits.is_empty() && digits.chars().all(|it| it.is_digit(radix)) {
        return i64::from_str_radix(digits, radix).map(Number::Int).or_else(|_| too_large());
    }
    if let Ok(real) = plain.parse::<f64>() {
        return if real.is_finite() { Ok(Number::Real(real)) } else { too_large() };
    }
    let (amount, unit) = plain.split_at(plain.find(char::is_alphabetic).unwrap_or(plain.len()));
    match UNITS.iter().find(|(name, _)| *name == unit) {
        Some(_) if amount.contains('.') => {
            malformed("a duration is a whole number of its unit", respell_duration(amount, unit))
        }
        Some((_, ms)) => match amount.parse::<i64>().ok().and_then(|it| it.checked_mul(*ms)) {
            Some(ms) => Ok(Number::Duration(ms)),
            None => too_large(),
        },
        None if plain.ends_with("fit") => {
            malformed("a blank stands before `fit`", Some(text.replace("fit", " fit")))
        }
        None if radix == 10 && unit.chars().all(char::is_alphabetic) => malformed(
            format!("`{unit}` is not a unit; the units are `ms`, `s`, `min` and `h`"),
            respell_duration(amount, unit),
        ),
        None => malformed(format!("`{text}` is not a number"), None),
    }
}

/// Reads a string token.
pub fn string(text: &str) -> Result<String, Malformed> {
    let mut chars = text.chars();
    if chars.next() != Some('"') {
        chars.next_back();
        return malformed(
            "a string stands between straight double quotes",
            Some(format!("{:?}", chars.as_str())),
        );
    }
    let mut value = String::new();
    while let Some(next) = chars.next() {
        value.push(match next {
            '"' => return Ok(value),
            '\\' => match chars.next() {
                Some('n') => '\n',
                Some(escaped @ ('"' | '\\')) => escaped,
                _ => return malformed(r#"a string's only escapes are `\"`, `\\` and `\n`"#, None),
            },
            other => other,
        });
    }
    malformed("this string is not closed on its line", None)
}

/// The name that a name token stands for.
pub fn name(text: &str) -> &str {
    text.trim_matches('`')
}

/// A name as it must be written: between backticks if it is reserved or no identifier.
pub fn spell_name(name: &str) -> Cow<'_, str> {
    match lex(name).next() {
        Some(first) if first.kind == SyntaxKind::Ident && first.text == name => Cow::Borrowed(name),
        _ => Cow::Owned(format!("`{name}`")),
    }
}

/// A duration in the largest unit that divides it.
pub fn spell_duration(ms: i64) -> String {
    let (unit, size) = UNITS.into_iter().find(|(_, size)| ms != 0 && ms % size == 0).unwrap_or(("s", 1000));
    format!("{}{unit}", ms / size)
}

/// Checks a token on its own.
pub(crate) fn validate(token: &Token<'_>) -> Result<(), Malformed> {
    let text = token.text;
    match token.kind {
        SyntaxKind::Number => number(text).map(drop),
        SyntaxKind::String => string(text).map(drop),
        SyntaxKind::Ident if text == "``" => malformed("a name cannot be empty", None),
        SyntaxKind::Ident if text.strip_prefix('`').is_some_and(|rest| !rest.ends_with('`')) => {
            malformed("this name has no closing backtick", None)
        }
        SyntaxKind::Comment if text.strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/")) => {
            malformed("this comment is never closed with `*/`", None)
        }
        _ => Ok(()),
    }
}
