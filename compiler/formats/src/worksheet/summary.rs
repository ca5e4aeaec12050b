//! What an import has made of a sheet, in a few lines that a user can check against it.

use faultweave_diagnostics::wording::counted;
use indexmap::IndexMap;
use itertools::Itertools;

use super::columns::Sheet;
use super::figures::{shifted, significant, tidy};
use super::grid::letters;
use super::modes::Mode;
use super::open::ranges;
use super::rows::Role;
use super::totals::Compared;
use super::{Field, RateUnit, Unit, rates};
use crate::weave::real;

pub fn summary(sheet: &Sheet<'_>, roles: &[(usize, Role)], modes: &[Mode], compared: &Compared) -> String {
    let mut lines = Vec::from_iter(sheet.grid.name.iter().map(|name| ("sheet", format!("{name:?}"))));
    lines.push(("header", rows(sheet.header.rows.clone())));
    let shown = |at: usize| format!("{} {:?}", letters(at), sheet.header.columns[at].label);
    let is_note = |&at: &usize| matches!(sheet.field(at), None | Some(Field::Function | Field::Note));
    for (at, field) in
        (0..sheet.width).filter(|at| !is_note(at)).filter_map(|at| Some((at, sheet.field(at)?)))
    {
        lines.push((field.name(), format!("column {}{}", shown(at), usage(sheet, at, field))));
    }
    let notes = (0..sheet.width).filter(is_note).filter(|&at| !sheet.header.columns[at].label.is_empty());
    lines.push(("note", notes.map(shown).join(", ")));

    let mut by_excuse = IndexMap::<_, Vec<_>>::new();
    let titles = (0..sheet.header.rows.start).filter(|&row| !sheet.grid.texts(row).is_empty());
    for (row, excuse) in
        titles.map(|row| (row, Some("above the header"))).chain(roles.iter().map(|it| (it.0, it.1.excuse())))
    {
        by_excuse.entry(excuse).or_default().push(row);
    }
    lines.push(("taken", rows(by_excuse.shift_remove(&None).unwrap_or_default())));
    let left = by_excuse
        .into_iter()
        .map(|(why, all)| format!("{} ({})", rows(all), why.unwrap_or_default()))
        .join(", ");
    lines.push(("left", if left.is_empty() { "no row".into() } else { left }));
    lines.push(("sum of rates", sum(modes)));
    lines.push(("totals agree", cells(&compared.agreeing)));
    lines.push(("not compared", cells(&compared.passed_over)));

    let lines = lines.iter().filter(|(_, text)| !text.is_empty());
    counted(modes.len(), "failure mode")
        + &String::from_iter(lines.map(|(key, text)| format!("\n  {key:<13} {text}")))
}

/// The unit of a column, and what is done with it.
fn usage(sheet: &Sheet<'_>, at: usize, field: Field) -> String {
    let unit = match sheet.units[at] {
        Some(Unit::Rate(RateUnit::Hours(0))) => ", per hour".into(),
        Some(Unit::Rate(RateUnit::Hours(9))) => ", in FIT".into(),
        Some(Unit::Rate(RateUnit::Hours(power))) => format!(", per 10^{power} hours"),
        Some(Unit::Rate(RateUnit::Year)) => ", per year".into(),
        Some(Unit::Percent) => ", in percent".into(),
        Some(Unit::Times(1.0)) if field == Field::Mission => ", in hours".into(),
        Some(Unit::Times(1.0)) | None => String::new(),
        Some(Unit::Times(factor)) => format!(", times {}", real(tidy(factor))),
    };
    let is_applied = sheet.header.rates().and_then(|it| sheet.field(it));
    unit + match (field, is_applied) {
        (Field::Quantity, Some(Field::Rate)) => ", multiplies the rate",
        (Field::Quantity, Some(_)) | (Field::Ratio, Some(Field::ModeRate)) => ", already in the rate",
        _ if sheet.header.rates() != Some(at) && (field.is_rate() || field == Field::Criticality) => {
            ", only compared"
        }
        _ => "",
    }
}

fn rows(rows: impl IntoIterator<Item = usize>) -> String {
    let list = ranges(rows.into_iter(), ", ");
    format!("{} {list}", if list.contains([',', '-']) { "rows" } else { "row" })
}

fn cells(places: &[(usize, usize)]) -> String {
    let columns = places.iter().map(|&(row, at)| (at, row)).sorted().chunk_by(|it| it.0);
    columns
        .into_iter()
        .map(|(at, all)| format!("column {} in {}", letters(at), rows(all.map(|it| it.1))))
        .join("; ")
}

fn sum(modes: &[Mode]) -> String {
    let (sum, without) = (rates::sum(modes), modes.iter().filter(|mode| rates::of(mode).is_none()));
    let shown = |value: f64| real(significant(value));
    let text = format!("{}/h, or {} FIT", shown(sum), shown(shifted(sum, -9)));
    match Vec::from_iter(without.map(|mode| mode.row)) {
        all if all.len() == modes.len() => "none, since no failure mode has a rate".into(),
        all if all.is_empty() => text,
        all => format!("{text}; there is no rate in {}", rows(all)),
    }
}
