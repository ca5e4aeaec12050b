//! What a column can mean. The words by which it is known are in `headers.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

/// The meaning of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Field {
    Id,
    Item,
    Function,
    Mode,
    Cause,
    Effect,
    Severity,
    Quantity,
    Rate,
    /// The rate times the quantity.
    TotalRate,
    /// The rate times the quantity and the ratio.
    ModeRate,
    Ratio,
    Loss,
    Mission,
    Criticality,
    Cost,
    CostMax,
    Table,
    Fault,
    Note,
}

/// Each field with its name, in the order in which headers are tried.
const FIELDS: [(Field, &str); 20] = [
    (Field::Id, "id"),
    (Field::Item, "item"),
    (Field::Function, "function"),
    (Field::Mode, "mode"),
    (Field::Loss, "loss"),
    (Field::Cause, "cause"),
    (Field::Effect, "effect"),
    (Field::Severity, "severity"),
    (Field::Ratio, "ratio"),
    (Field::Quantity, "quantity"),
    (Field::ModeRate, "mode-rate"),
    (Field::TotalRate, "total-rate"),
    (Field::Rate, "rate"),
    (Field::Mission, "mission"),
    (Field::Criticality, "criticality"),
    (Field::Cost, "cost"),
    (Field::CostMax, "cost-max"),
    (Field::Table, "table"),
    (Field::Fault, "fault"),
    (Field::Note, "note"),
];

/// The lists of `headers.txt`, by name.
static LISTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let (mut lists, mut name) = (HashMap::<_, Vec<_>>::new(), "");
    let lines = include_str!("headers.txt").lines().filter(|line| !line.starts_with('#'));
    for word in lines.flat_map(str::split_whitespace) {
        match word.strip_suffix(':') {
            Some(next) => name = next,
            None => lists.entry(name).or_default().push(word),
        }
    }
    lists
});

impl Field {
    /// The field that `--column` calls `name`.
    pub fn named(name: &str) -> Result<Field, String> {
        let found = FIELDS.iter().find(|(_, known)| known.eq_ignore_ascii_case(name.trim()));
        let names = || FIELDS.map(|(_, name)| name).join(", ");
        found
            .map(|(field, _)| *field)
            .ok_or_else(|| format!("`{name}` is no field; the fields are {}", names()))
    }

    /// Its name for `--column`.
    pub fn name(self) -> &'static str {
        FIELDS.iter().find(|(field, _)| *field == self).map_or("", |(_, name)| name)
    }

    /// The field that a header usually means.
    pub(super) fn of(header: &str) -> Option<Field> {
        let phrase = phrase(header);
        let (field, _) = FIELDS.into_iter().find(|(_, name)| is_listed(name, &phrase))?;
        let field = if field == Field::Mode && header.contains('%') { Field::Ratio } else { field };
        let is_other = || has_word("other-figure", header) || has_word("source", &unbracketed(header));
        (!field.is_figure() || !is_other()).then_some(field)
    }

    /// Whether several columns can have it, their texts being joined.
    pub(super) fn is_text(self) -> bool {
        matches!(self, Field::Cause | Field::Effect | Field::Note)
    }

    /// Whether it is one of the failure rates.
    pub(super) fn is_rate(self) -> bool {
        matches!(self, Field::Rate | Field::TotalRate | Field::ModeRate)
    }

    /// Whether it is a number.
    pub fn is_figure(self) -> bool {
        use Field::{Cost, CostMax, Criticality, Loss, Mission, Quantity, Ratio};
        self.is_rate() || matches!(self, Quantity | Ratio | Loss | Mission | Criticality | Cost | CostMax)
    }
}

/// Whether `text` is one of the phrases of a list.
pub fn is_phrase(list: &str, text: &str) -> bool {
    is_listed(list, &phrase(text))
}

/// Whether `text` has one of the words of a list.
pub fn has_word(list: &str, text: &str) -> bool {
    text.to_lowercase().split(|it: char| !it.is_alphabetic()).any(|word| is_listed(list, word))
}

fn is_listed(list: &str, text: &str) -> bool {
    LISTS[list]
        .iter()
        .any(|known| known.strip_suffix('*').map_or(*known == text, |stem| text.starts_with(stem)))
}

/// A text's letters in lower case, less what it has in brackets.
fn phrase(text: &str) -> String {
    let outside = unbracketed(text).to_lowercase();
    outside.split(|it: char| !it.is_alphabetic() && it != '#').filter(|it| !is_listed("filler", it)).collect()
}

fn unbracketed(text: &str) -> String {
    let mut depth = 0u32;
    let is_outside = |it: &char| {
        depth += u32::from("([".contains(*it));
        let keep = depth == 0;
        depth = depth.saturating_sub(u32::from(")]".contains(*it)));
        keep
    };
    text.chars().filter(is_outside).collect()
}
