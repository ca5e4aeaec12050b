//! The rate of each failure mode, from the rate of a part, the number of parts and the mode's share.

use itertools::Itertools;

use super::columns::Sheet;
use super::fields::is_phrase;
use super::figures::{count, is_numeric, is_placeholder, tidy};
use super::grid::letters;
use super::modes::{Contents, Mode};
use super::open::Open;
use super::{Field, Sharing, Unit};

const SHARING: &str =
    "give --shared-rate each if each has all of it, even to split it, or first if it is the first's alone";

/// How far rounded shares may miss 100%.
const SHARE_ROUNDING: f64 = 0.015;

/// Settles the rates that modes share, and makes each rate that of all parts of its item.
pub fn settle(sheet: &Sheet<'_>, contents: &mut Contents, open: &mut Open) {
    let Some(at) = sheet.header.rates() else { return };
    check_formulas(sheet, at, &contents.modes, open);
    let has_shares = sheet.header.first(Field::Ratio).is_some() && sheet.field(at) != Some(Field::ModeRate);
    let is_of_item =
        has_shares || is_phrase("item-rate", &sheet.header.columns[at].label) || is_repeated(&contents.modes);
    // Without a column of items, a blank beside a share may or may not be the rate above.
    for [above, mode] in
        contents.modes.array_windows().filter(|_| has_shares && sheet.header.first(Field::Item).is_none())
    {
        let is_blank = mode.rate_row == mode.row && sheet.grid.rows[mode.row][at].text.is_empty();
        if is_blank && above.figures.contains_key(&Field::Rate) && mode.factor(Field::Ratio) < 1.0 {
            open.cell(mode.row, at, "stands beside a share; write the rate, or name the column of the items with --column item=HEADER");
        }
    }
    let shares = |a: &Mode, b: &Mode| {
        let text = |mode: &Mode| &sheet.grid.rows[mode.rate_row][at].text;
        a.rate_row == b.rate_row || is_of_item && a.item_row == b.item_row && text(a) == text(b)
    };
    for group in contents.modes.chunk_by_mut(shares) {
        share(sheet, at, group, open);
    }
    for item in contents.modes.chunk_by(|a, b| a.item_row == b.item_row) {
        contents.warnings.extend(check_shares(sheet, at, item, open));
    }
    let is_one_rate = |a: &Mode, b: &Mode| {
        a.item_row == b.item_row && a.figures.get(&Field::Rate) == b.figures.get(&Field::Rate)
    };
    for item in contents.modes.chunk_by(is_one_rate) {
        // The spec keeps it too, since a warning is soon gone.
        let warning = check_whole(sheet, item, open);
        contents.remarks.extend(warning.clone());
        contents.warnings.extend(warning);
    }
    check_lists(sheet, at, &contents.modes, open);
    for mode in &mut contents.modes {
        multiply(sheet, at, mode, open);
    }
}

/// Whether the modes of each item have one rate, in too many items for that to be chance.
fn is_repeated(modes: &[Mode]) -> bool {
    let items = modes.chunk_by(|a, b| a.item_row == b.item_row).filter(|item| item.len() > 1);
    let rates = items.map(|item| item.iter().map(|it| it.figures.get(&Field::Rate)).all_equal_value().ok());
    rates.collect::<Option<Vec<_>>>().is_some_and(|rates| rates.len() >= 3 && !rates.iter().all_equal())
}

/// Without a column of quantities, a rate beside `R1, R2`, `R1-R4` or `Relay (x4)` may be that of each part.
fn check_lists(sheet: &Sheet<'_>, at: usize, modes: &[Mode], open: &mut Open) {
    let wants_none = sheet.options.columns.iter().any(|(field, _)| *field == Field::Quantity);
    if wants_none
        || sheet.header.first(Field::Quantity).is_some()
        || sheet.field(at) != Some(Field::Rate)
        || sheet.header.is_exact()
    {
        return;
    }
    let is_list = |text: &str| {
        let names = text.split([',', ';', '-', '–', '.', '…', '&', ' ']).filter(|it| !it.is_empty());
        let kinds = names.map(|name| {
            let kind = name.trim_end_matches(|it: char| it.is_ascii_digit());
            let is_letters = !kind.is_empty() && kind.chars().all(|it| it.is_ascii_uppercase());
            (is_letters && kind.len() < name.len()).then_some(kind)
        });
        kinds.collect::<Option<Vec<_>>>().is_some_and(|kinds| kinds.len() > 1 && kinds.iter().all_equal())
    };
    let has_count = |text: &str| {
        let leading = text.split_inclusive(' ').take(2).collect::<String>();
        let ends = [text.split(' ').next(), text.rsplit(' ').next(), Some(leading.trim())];
        text.split(['(', ')', ',']).chain(ends.into_iter().flatten()).any(|it| count(it.trim()) > Some(1))
    };
    for column in sheet.designators().chain(sheet.header.first(Field::Item)) {
        let rated = modes.iter().filter(|mode| mode.figures.contains_key(&Field::Rate));
        for row in rated.flat_map(|mode| [mode.item_row, mode.row]) {
            let text = &sheet.grid.rows[row][column].text;
            if is_list(text) || has_count(text) {
                open.cell(row, column, "names several parts; add a column of quantities, or give --column quantity= if the rate is that of them all");
            }
        }
    }
}

/// A rate whose formula reads the quantity or the share has been multiplied by it already.
fn check_formulas(sheet: &Sheet<'_>, at: usize, modes: &[Mode], open: &mut Open) {
    let column = &sheet.header.columns[at];
    for mode in modes.iter().filter(|_| column.field == Some(Field::Rate) && !column.is_settled) {
        let formula = sheet.grid.rows[mode.row][at].formula().unwrap_or_default().replace('$', "");
        let reads = |factor| {
            let cell = sheet.header.first(factor).map(|it| format!("{}{}", letters(it), mode.row + 1));
            formula.split(|it: char| !it.is_alphanumeric() && it != '!').any(|it| Some(it) == cell.as_deref())
        };
        let products = [(Field::Ratio, Field::ModeRate), (Field::Quantity, Field::TotalRate)];
        if let Some((factor, product)) = products.into_iter().find(|(factor, _)| reads(*factor)) {
            let (factor, product) = (factor.name(), product.name());
            let problem = format!(
                "has the {factor} in its formula; give --column {product}={} so that it counts once",
                letters(at)
            );
            open.cell(mode.row, at, problem);
        }
    }
}

/// Modes with one rate between them need a share each, or an option.
fn share(sheet: &Sheet<'_>, at: usize, group: &mut [Mode], open: &mut Open) {
    let count = group.iter().filter(|mode| !mode.is_further).count();
    let ratios = sheet.header.first(Field::Ratio).filter(|_| sheet.field(at) != Some(Field::ModeRate));
    let has_share = |mode: &Mode| {
        let cell = ratios.map(|it| &sheet.grid.rows[mode.row][it]);
        mode.is_further || cell.is_some_and(|it| !it.text.is_empty() && !is_placeholder(&it.text))
    };
    let rate_row = group[0].rate_row;
    if count < 2 || !is_numeric(&sheet.grid.rows[rate_row][at]) || group.iter().all(has_share) {
        return;
    }
    let Some(sharing) = sheet.options.sharing else {
        return open.cell(
            rate_row,
            at,
            format!("may be the rate of several failure modes, which have no shares of it; {SHARING}"),
        );
    };
    let (stated, unstated): (Vec<_>, Vec<_>) = group.iter_mut().partition(|mode| has_share(mode));
    let left = 1.0 - stated.iter().filter(|it| !it.is_further).map(|it| it.factor(Field::Ratio)).sum::<f64>();
    let part = tidy(left.max(0.0) / unstated.len() as f64);
    for mode in unstated {
        match sharing {
            Sharing::Even => _ = mode.figures.insert(Field::Ratio, part),
            Sharing::First if mode.row != rate_row => _ = mode.figures.shift_remove(&Field::Rate),
            _ => {}
        }
    }
}

/// Rates that differ as their shares do have been multiplied by them already. Gives a warning if an option says otherwise.
fn check_shares(sheet: &Sheet<'_>, at: usize, item: &[Mode], open: &mut Open) -> Option<String> {
    let figures = |mode: &Mode| Some((*mode.figures.get(&Field::Rate)?, *mode.figures.get(&Field::Ratio)?));
    let modes = item.iter().filter(|mode| !mode.is_further);
    let pairs: Vec<_> = modes.map(figures).collect::<Option<_>>().filter(|_| !sheet.header.is_exact())?;
    let (&(rate, ratio), column) = (pairs.first()?, &sheet.header.columns[at]);
    let is_split = pairs.iter().all(|it| (it.0 * ratio - rate * it.1).abs() <= 0.05 * rate * it.1);
    let is_one_rate = pairs.iter().map(|it| it.0).all_equal();
    if is_split && !is_one_rate && column.field != Some(Field::ModeRate) {
        let (field, letters) = (column.field?.name(), letters(at));
        if column.is_settled {
            return Some(format!(
                "the rates of the item in row {} seem to hold its shares already; if so, give --column mode-rate={letters}",
                item[0].row + 1
            ));
        }
        open.cell(item[0].row, at, format!(
            "seems to be the mode's share of the rate already; give --column mode-rate={letters} if it is, or else --column {field}={letters}"
        ));
    }
    let sum: f64 = pairs.iter().map(|it| it.1).sum();
    let as_fractions: f64 = pairs.iter().map(|it| if it.1 <= 0.01 { it.1 * 100.0 } else { it.1 }).sum();
    let ratios = sheet.header.first(Field::Ratio)?;
    if !is_whole(sum)
        && (as_fractions - 1.0).abs() < SHARE_ROUNDING
        && sheet.units[ratios] == Some(Unit::Percent)
        && sheet.given_unit(ratios).is_none()
    {
        let row = item.iter().find(|mode| mode.factor(Field::Ratio) <= 0.01)?.row;
        open.cell(
            row,
            ratios,
            "seems to be a fraction among percentages; mend it, or give --unit ratio=percent",
        );
    }
    None
}

/// Several parts of one kind may follow each other under one name, so shares may add up to several wholes.
fn is_whole(sum: f64) -> bool {
    sum > 0.5 && (sum - sum.round()).abs() < SHARE_ROUNDING
}

/// The shares of one rate must be all of it. Gives a warning where it is known that only some modes are listed.
fn check_whole(sheet: &Sheet<'_>, item: &[Mode], open: &mut Open) -> Option<String> {
    let (header, first, last) = (&sheet.header, item.first()?, item.last()?);
    let ratios = header.first(Field::Ratio).filter(|_| !header.is_exact())?;
    let modes = item.iter().filter(|mode| !mode.is_further);
    let shares: Vec<_> = modes.map(|mode| mode.figures.get(&Field::Ratio)).collect::<Option<_>>()?;
    let sum: f64 = shares.iter().copied().sum();
    let is_rate_of_item =
        first.figures.contains_key(&Field::Rate) && sheet.field(header.rates()?) != Some(Field::ModeRate);
    if !is_rate_of_item || is_whole(sum) && (sum < 1.5 || first.rate_row != last.rate_row) {
        return None;
    }
    let percent = tidy(sum * 100.0);
    // A criticality worksheet of MIL-STD-1629A need not list the modes that cause no loss.
    let is_excerpt = shares.len() == 1
        || sheet.options.partial_shares
        || header.first(Field::Loss).is_some()
        || (first.row.saturating_sub(1)..=last.row + 1).any(|row| sheet.options.skips(row));
    if sum > 1.0 {
        open.cell(first.row, ratios, "begins shares of one rate that add up to more than 100%; mend them, or leave a row out with --skip-rows");
    } else if !is_excerpt {
        open.cell(first.row, ratios, "begins shares of one rate that add up to less than 100%; mend them, or give --partial-shares if the other modes are left out on purpose");
    }
    Some(format!(
        "the shares of the item in row {} add up to {percent}%",
        first.item_row.max(first.rate_row) + 1
    ))
}

fn multiply(sheet: &Sheet<'_>, at: usize, mode: &mut Mode, open: &mut Open) {
    let Some(&rate) = mode.figures.get(&Field::Rate) else { return };
    let (quantities, quantity) = (sheet.header.first(Field::Quantity), mode.factor(Field::Quantity));
    match (sheet.field(at), quantities) {
        (Some(Field::Rate), Some(column)) if !mode.figures.contains_key(&Field::Quantity) => {
            let cell = &sheet.grid.rows[mode.row][column];
            if cell.text.is_empty() || is_placeholder(&cell.text) {
                open.cell(
                    mode.row,
                    column,
                    "is no quantity; write one, or give --column quantity= to count each part once",
                );
            }
        }
        (Some(Field::Rate), Some(_)) if !(rate * quantity).is_finite() => {
            open.cell(mode.row, at, "is too large")
        }
        (Some(Field::Rate), Some(_)) if quantity != 1.0 => {
            _ = mode.figures.insert(Field::Rate, tidy(rate * quantity))
        }
        (Some(Field::ModeRate), Some(column)) if quantity != 1.0 && !sheet.header.columns[at].is_settled => {
            let letters = letters(at);
            open.cell(mode.row, column, format!(
                "may be in the mode's rate or not; give --column mode-rate={letters} if it is, or else --column rate={letters} --column ratio="
            ));
        }
        _ => {}
    }
    if sheet.field(at) == Some(Field::ModeRate)
        && let Some(ratio) = mode.figures.shift_remove(&Field::Ratio)
    {
        mode.texts.entry(Field::Note).or_default().insert(format!("Its rate is {ratio} of the item's"));
    }
}

/// How often a mode occurs, per hour.
pub fn of(mode: &Mode) -> Option<f64> {
    Some(mode.figures.get(&Field::Rate)? * mode.factor(Field::Ratio))
}

/// How often any of `modes` occurs, per hour.
pub fn sum(modes: &[Mode]) -> f64 {
    tidy(modes.iter().filter(|mode| !mode.is_further).filter_map(of).fold(0.0, |sum, it| sum + it))
}
