//! Numbers and severities as people write them.

use super::fields::is_phrase;
use super::grid::Cell;
use super::{Options, RateUnit};

/// The four classes, worst first, each with the words for it.
const CLASSES: [(&str, &str); 4] = [
    ("catastrophic", "catastrophic catastrophique katastrophal"),
    ("critical", "critical critique kritisch"),
    ("marginal", "marginal marginale"),
    ("negligible", "negligible négligeable vernachlässigbar"),
];

/// The numerals that MIL-STD-1629A gives the classes.
const NUMERALS: [&str; 4] = ["i", "ii", "iii", "iv"];

/// The words of a severity, less those that only say that it is one.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|it: char| !it.is_alphabetic()).map(str::to_lowercase);
    words.filter(|word| !["", "cat", "category", "class"].contains(&word.as_str())).collect()
}

/// The class that `text` names in words, as in `Critical` or `Cat. II - critical`. A bare number names none.
pub fn severity(text: &str) -> Option<&'static str> {
    let mut words = words(text);
    // MIL-STD-1629A calls the last class minor, which on other scales is not the last.
    if words.len() == 2 && ["iv", "minor"].iter().all(|it| words.iter().any(|word| word == it)) {
        return Some(CLASSES[3].0);
    }
    words.retain(|word| !NUMERALS.contains(&word.as_str()));
    let [word] = &words[..] else { return None };
    CLASSES.iter().find(|(_, words)| words.split(' ').any(|it| it == word)).map(|(class, _)| *class)
}

/// The class that `text` has on the scale of MIL-STD-1629A, if it is on that scale and does not contradict it.
pub fn standard_class(text: &str) -> Option<&'static str> {
    let words = words(text);
    let numbered = NUMERALS.iter().position(|it| words.iter().any(|word| word == it)).map(|at| CLASSES[at].0);
    match &words[..] {
        [word] if word == "minor" => Some(CLASSES[3].0),
        [_] => numbered.or_else(|| severity(text)),
        _ => severity(text).filter(|&class| numbered == Some(class)),
    }
}

/// The class that the options give to `text`, or else that which it names.
pub fn class_of(text: &str, options: &Options) -> Option<&'static str> {
    let given = options.severities.iter().find(|(value, _)| value.to_lowercase() == text.to_lowercase());
    given.map(|(_, class)| *class).or_else(|| severity(text))
}

/// `value` without the stray last digits that sums and products leave.
pub fn tidy(value: f64) -> f64 {
    format!("{value:.13e}").parse().unwrap_or(value)
}

/// `value` to the six digits that a message shows.
pub fn significant(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

/// Half of the last digit of the number that `text` begins with: how far it may have been rounded.
pub fn rounding(text: &str, mark: char) -> f64 {
    let (digits, exponent, _) = split(text);
    let places = digits.rsplit_once(mark).map_or(0, |(_, fraction)| fraction.len());
    format!("0.{}5{exponent}", "0".repeat(places)).parse().unwrap_or(0.0)
}

/// Whether a cell begins with a number, and has at most a short unit after it.
pub fn is_numeric(cell: &Cell) -> bool {
    let (digits, _, rest) = split(&cell.text);
    let is_unit = ["", "%", "x"].contains(&rest) || RateUnit::after_number(rest).is_some();
    cell.number.is_some()
        || cell.formula().is_some() && cell.is_uncalculated()
        || is_unit && digits.contains(|it: char| it.is_ascii_digit())
}

/// The number of parts in a text such as `x4` or `4 pcs`.
pub fn count(text: &str) -> Option<u32> {
    if let Some(digits) = text.strip_prefix(['x', '×']) {
        return digits.trim().parse().ok();
    }
    let (digits, word) = text.split_at(text.find(|it: char| !it.is_ascii_digit())?);
    let word = word.trim().trim_end_matches('.');
    let is_count = word == "×" || word.chars().all(char::is_alphabetic) && is_phrase("pieces", word);
    digits.parse().ok().filter(|_| is_count)
}

/// The number that a workbook's cell stores, and the unit that its format puts after it. A format that shows
/// another number than that, other than by rounding or as a percentage, gives what it shows as the error.
pub fn formatted(cell: &Cell, stored: f64) -> Result<(f64, String), String> {
    let Some(format) = cell.making.as_ref().and_then(|it| it.format.as_ref()).filter(|_| stored != 0.0)
    else {
        return Ok((stored, String::new()));
    };
    let shown = Cell::of(&ssfmt::format_default(stored, format).map_err(|_| format.to_string())?);
    if !shown.text.contains(char::is_alphanumeric) {
        return Ok((stored, String::new()));
    }
    let (value, rest) = number(&shown, Some('.')).map_err(|_| shown.text.clone())?;
    // A percent sign in quotes is only text, and does not multiply.
    let meant = [stored, shifted(stored, -2)].into_iter().take(if rest == "%" { 2 } else { 1 }).rev();
    let is_shown = |it: &f64| (it - value).abs() <= rounding(&shown.text, '.') * 1.001 + it * 1e-9;
    meant.into_iter().find(is_shown).map(|it| (it, rest.to_owned())).ok_or_else(|| shown.text.clone())
}

/// `value` over ten to `power`, without the stray last digit that a division can leave.
pub fn shifted(value: f64, power: i32) -> f64 {
    format!("{value}e{}", -power).parse().unwrap_or(value)
}

/// Whether a cell says that there is no figure.
pub fn is_placeholder(text: &str) -> bool {
    ["-", "--", "–", "—", "?", "n/a", "na", "n.a.", "tbd", "tbc", "none", "unknown"]
        .contains(&text.to_lowercase().as_str())
}

/// A text's leading number, as its digits with their marks, its exponent, and the rest.
fn split(text: &str) -> (&str, &str, &str) {
    let text = text.trim_start_matches(['$', ' ']);
    let is_digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let groups = |at: usize| (1..=3).all(|next| is_digit_at(at + next)) && !is_digit_at(at + 4);
    let is_part = |&(at, it): &(usize, char)| {
        it.is_ascii_digit() || ".,".contains(it) || " '".contains(it) && groups(at)
    };
    let end = text.char_indices().take_while(is_part).count();
    let signed = end + 1 + usize::from(text.get(end + 1..).is_some_and(|it| it.starts_with(['+', '-'])));
    let has_exponent = text[end..].starts_with(['e', 'E']) && is_digit_at(signed);
    let last = if has_exponent { (signed..).find(|&at| !is_digit_at(at)).unwrap_or(signed) } else { end };
    (&text[..end], &text[end..last], text[last..].trim())
}

/// The decimal mark that a number's own digits prove: `1,5` does, and `1,500` does not.
pub fn decimal_mark(text: &str) -> Option<char> {
    let (digits, exponent, _) = split(text);
    let at = digits.rfind(['.', ','])?;
    let (mark, other) = if digits[at..].starts_with('.') { ('.', ',') } else { (',', '.') };
    if digits[..at].contains(mark) {
        return Some(other);
    }
    let could_group =
        digits.len() - at == 4 && (1..=3).contains(&at) && !digits.starts_with('0') && exponent.is_empty();
    (!could_group).then_some(mark)
}

/// The number in a cell and the text after it. `usual` is the sheet's decimal mark, if that is known.
pub fn number(cell: &Cell, usual: Option<char>) -> Result<(f64, &str), String> {
    if let Some(number) = cell.number {
        return if number >= 0.0 { Ok((number, "")) } else { Err("is negative".into()) };
    }
    let (digits, exponent, rest) = split(&cell.text);
    let mark = match decimal_mark(&cell.text).or(usual) {
        None if digits.contains(['.', ',']) => {
            let whole = digits.replace(['.', ','], "");
            return Err(format!("could be a fraction or {whole}; give --decimal-mark comma or point"));
        }
        mark => mark.unwrap_or('.'),
    };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, "0"));
    let groups: Vec<_> = whole.split(['.', ',', ' ', '\'']).collect();
    let is_sound =
        digits.contains(|it: char| it.is_ascii_digit()) && groups[1..].iter().all(|it| it.len() == 3);
    let value = format!("0{}.{fraction}{exponent}", groups.concat()).parse::<f64>().ok();
    value
        .filter(|it| is_sound && it.is_finite())
        .map(|it| (it, rest))
        .ok_or("is not a number of zero or more".into())
}
