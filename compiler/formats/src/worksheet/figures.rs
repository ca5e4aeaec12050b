//! Numbers and severities as people write them.

use super::Options;
use super::grid::Cell;

/// The four classes, worst first, each with the words for it.
const CLASSES: [(&str, &str); 4] = [
    ("catastrophic", "catastrophic catastrophique katastrophal"),
    ("critical", "critical critique kritisch"),
    ("marginal", "marginal marginale"),
    ("negligible", "negligible négligeable vernachlässigbar"),
];

/// The class that `text` names in words, as in `Critical` or `Cat. II - critical`. A bare number names none.
pub fn severity(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let is_rank = |word: &&str| ["", "i", "ii", "iii", "iv", "cat", "category", "class"].contains(word);
    let [word] = Vec::from_iter(text.split(|it: char| !it.is_alphabetic()).filter(|word| !is_rank(word)))[..]
    else {
        return None;
    };
    CLASSES.iter().find(|(_, words)| words.split(' ').any(|it| it == word)).map(|(class, _)| *class)
}

/// The class that the options give to `text`, or else that which it names.
pub fn class_of(text: &str, options: &Options) -> Option<&'static str> {
    let given = options.severities.iter().find(|(value, _)| value.to_lowercase() == text.to_lowercase());
    given.map(|(_, class)| *class).or_else(|| severity(text))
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
            return Err(format!("could be a fraction or {whole}; write {digits}0 or {whole}"));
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
