//! The units of failure rates, as people write them. What is not clearly one unit is none.

use itertools::Itertools;

use super::Field;
use super::fields::has_word;
use super::figures::{shifted, tidy};

const HOURS: &str = "h hr hrs hour hours heure heures stunde stunden";
const YEARS: &str = "year years yr annum an jahr";
const FIT: &str = "fit fits";
const MILLION_HOURS: &str = "fpmh pmh mh mhr mhrs";
const MILLION: &str = "million millions millionen mio";
const BILLION: &str = "billion milliard milliarde";
const DOLLARS: &str = "usd us dollar dollars in of per least greatest loss amount cost failure";
const PER: &str = "per pro par in";
const RATES: &str = "values rate rates λ λp ausfallrate ausfallraten taux";

/// Words that change what a figure means in a way that is not worked out here.
const DOUBTFUL: &str = "percent pct ppm k m ten hundred thousand thousands zehn hundert tausend milliarden dix cent \
    mille milliards billions trillion mtbf mttf mean day days month months week cycle cycles demand km \
    µ μ u n micro nano milli kilo mega giga min minute minutes";

/// Words for a multiple, each with its power of ten.
const MULTIPLES: [(&str, i32); 3] = [
    ("k kusd keur tusd teur thousand thousands tausend tsd mille milliers", 3),
    ("m mm mn musd meur million millions millionen mio", 6),
    ("b bn billion billions mrd", 9),
];

/// Units of time, each with its length in hours.
const TIMES: [(&str, f64); 7] = [
    (HOURS, 1.0),
    (YEARS, 8760.0),
    ("yrs y jahre ans", 8760.0),
    ("day days d tage jours", 24.0),
    ("min mins minute minutes minuten", 1.0 / 60.0),
    ("s sec secs second seconds sekunden", 1.0 / 3600.0),
    ("ms", 1.0 / 3.6e6),
];

/// What the numbers of a column are multiplied by, to give those of a spec.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// That of a failure rate.
    Rate(RateUnit),
    /// Hundredths.
    Percent,
    /// Any other factor.
    Times(f64),
}

impl Unit {
    /// The unit that a header, an option or the end of a cell gives to a field, if it clearly gives one.
    pub fn of(field: Field, text: &str) -> Option<Unit> {
        let plain = Plain::new(text);
        let has_digits = plain.0.contains(|it: char| it.is_numeric());
        let multiples = Vec::from_iter(MULTIPLES.iter().filter(|it| plain.says(it.0)).map(|it| it.1));
        let is_plain = !has_digits && multiples.is_empty() && !plain.says("hundred hundreds ppm dozen");
        let is_percent = plain.0.contains('%') || plain.says("percent percentage pct prozent");
        match field {
            _ if field.is_rate() => RateUnit::within(text).or_else(|| plain.standard_rate()).map(Unit::Rate),
            Field::Criticality => Some(Unit::Times(shifted(1.0, plain.power().unwrap_or(0)))),
            Field::Mission => match Vec::from_iter(TIMES.iter().filter(|it| plain.says(it.0)))[..] {
                [&(_, hours)] if is_plain && !is_percent => Some(Unit::Times(hours)),
                _ => None,
            },
            Field::Ratio | Field::Loss => {
                let range = String::from_iter(plain.0.chars().filter(|it| it.is_numeric()));
                let is_clear = multiples.is_empty() && !plain.0.contains('‰') && !plain.says("ppm permille");
                match (range.as_str(), is_percent) {
                    ("" | "0100", true) if is_clear => Some(Unit::Percent),
                    ("" | "01", false) if is_clear => Some(Unit::Times(1.0)),
                    _ => None,
                }
            }
            Field::Cost | Field::CostMax => {
                let known = [MULTIPLES[0].0, MULTIPLES[1].0, MULTIPLES[2].0, DOLLARS].join(" ");
                let is_known = plain.words().all(|word| known.split_whitespace().any(|it| it == word));
                let is_foreign = plain.says("keur teur meur") || plain.0.contains(|it: char| !it.is_ascii());
                let is_clear = is_known && !is_foreign && !has_digits && !is_percent && multiples.len() < 2;
                is_clear.then(|| Unit::Times(shifted(1.0, -multiples.first().unwrap_or(&0))))
            }
            _ => (is_plain && !is_percent).then_some(Unit::Times(1.0)),
        }
    }

    /// Whether a remark gives a field another scale than `unit`, be it one that is not worked out here.
    pub(super) fn is_contradicted(unit: Option<Unit>, field: Field, remark: &str) -> bool {
        let plain = Plain::new(remark);
        let is_scaled = has_word("scale", remark) || plain.0.contains("units of 1");
        field.is_rate() && plain.says(RATES) && is_scaled && Unit::noted(field, remark).is_none()
            || Unit::noted(field, remark).is_some_and(|it| Some(it) != unit)
    }

    /// The scale that a remark such as "All rates in FIT" or "Costs in thousands" gives to a field.
    fn noted(field: Field, remark: &str) -> Option<Unit> {
        let plain = Plain::new(remark);
        if field.is_rate() && plain.says(RATES) {
            let unit = plain.unit().or_else(|| Plain(format!("{} h", plain.0)).unit());
            unit.filter(|it| !matches!(it, RateUnit::Hours(0 | 3))).map(Unit::Rate)
        } else if matches!(field, Field::Cost | Field::CostMax) && plain.says("values cost costs amounts") {
            MULTIPLES.iter().find(|it| plain.says(it.0)).map(|it| Unit::Times(shifted(1.0, -it.1)))
        } else {
            None
        }
    }

    /// The unit that an option gives: words as in a header, or a factor.
    pub fn given(field: Field, text: &str) -> Option<Unit> {
        match text.parse::<f64>() {
            Ok(factor) => (factor > 0.0 && factor.is_finite()).then_some(Unit::Times(factor)),
            Err(_) if matches!(field, Field::Ratio | Field::Loss) && text == "fraction" => {
                Some(Unit::Times(1.0))
            }
            Err(_) => Unit::of(field, text).filter(|it| {
                *it != Unit::Times(1.0) || matches!(field, Field::Mission | Field::Cost | Field::CostMax)
            }),
        }
    }

    /// The unit that follows the number in a cell, if nothing else does.
    pub(super) fn after_number(field: Field, rest: &str) -> Option<Unit> {
        match field {
            _ if field.is_rate() => RateUnit::after_number(rest).map(Unit::Rate),
            Field::Ratio | Field::Loss => (rest == "%").then_some(Unit::Percent),
            Field::Quantity => ["x", "×", "pcs"].contains(&rest).then_some(Unit::Times(1.0)),
            Field::Mission if rest.chars().all(char::is_alphabetic) => Unit::of(field, rest),
            Field::Cost | Field::CostMax if !rest.starts_with(['-', '/', '+']) => Unit::of(field, rest),
            _ => None,
        }
    }

    /// A number in this unit, in that of a spec.
    pub(super) fn apply(self, value: f64) -> f64 {
        match self {
            Unit::Rate(unit) => unit.per_hour(value),
            Unit::Percent => shifted(value, 2),
            Unit::Times(1.0) => value,
            Unit::Times(factor) => tidy(value * factor),
        }
    }
}

/// The unit of a failure rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RateUnit {
    /// Failures in ten to this power of hours: 0 per hour, 6 per million hours, 9 for FIT.
    Hours(i32),
    /// Failures in 8,760 hours.
    Year,
}

/// A text in lower case, with raised digits and the minus sign spelt in ASCII.
struct Plain(String);

impl Plain {
    fn new(text: &str) -> Plain {
        let text = text.to_lowercase().replace(['⁻', '−'], "-");
        let text = text.replace('¹', "1").replace('³', "^3").replace('⁶', "^6").replace('⁹', "^9");
        Plain(text.replace("h^-1", "h-1"))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split(|it: char| !it.is_alphabetic()).filter(|it| !it.is_empty())
    }

    fn says(&self, any: &str) -> bool {
        self.words().any(|word| any.split_whitespace().any(|it| it == word))
    }

    /// The power of ten that its digits stand for: 6 for `1/10^6`, `x10-6`, `E-06` or `1,000,000`.
    fn power(&self) -> Option<i32> {
        let text = self.0.replace("h-1", "h").replace([' ', ',', '\''], "");
        let (mut number, mut last) = (String::new(), ' ');
        for (at, it) in text.char_indices() {
            let rest = &text[at + it.len_utf8()..];
            let is_exponent = it == 'e' && rest.trim_start_matches(['-', '+']).starts_with(char::is_numeric);
            // The 1 of `1/h` is no part of the number.
            let is_dividend = it == '1' && rest.starts_with('/') && !last.is_numeric();
            number.extend((it.is_numeric() && !is_dividend || it == '^' || is_exponent).then_some(it));
            last = it;
        }
        match number.as_str() {
            "" | "1" => Some(0),
            "1000" | "10^3" => Some(3),
            "106" | "10^6" | "1e6" | "1e06" | "e6" | "e06" | "1000000" => Some(6),
            "109" | "10^9" | "1e9" | "1e09" | "e9" | "e09" | "1000000000" => Some(9),
            _ => None,
        }
    }

    /// MIL-STD-1629A's own λp is per hour, so its header need only give the power of ten.
    fn standard_rate(&self) -> Option<RateUnit> {
        let is_scaled = self.says("λp") && matches!(self.power(), Some(6 | 9));
        let is_alone = self.words().all(|word| ["failure", "part", "rate", "λp", "x", "e"].contains(&word));
        Plain(format!("{} h", self.0)).unit().filter(|_| is_scaled && is_alone)
    }

    /// Whether it is the rate of a portion of a part, as `FIT/pin` is.
    fn is_per_portion(&self) -> bool {
        let spelt = Plain(self.0.replace('/', " per "));
        spelt
            .words()
            .tuple_windows()
            .any(|(per, word)| PER.split(' ').any(|it| it == per) && has_word("portion", word))
    }

    fn unit(&self) -> Option<RateUnit> {
        if self.0.contains(['%', '‰']) || self.says(DOUBTFUL) || self.is_per_portion() {
            return None;
        }
        let named = [(FIT, 9), (BILLION, 9), (MILLION_HOURS, 6), (MILLION, 6)];
        let mut powers = Vec::from_iter(named.iter().filter(|it| self.says(it.0)).map(|it| it.1));
        powers.extend(Some(self.power()?).filter(|&it| it != 0));
        // It may be said twice, as in `FIT (per 10^9 h)`, but a multiple of a named unit is another.
        let is_explained = self.says(HOURS) && !(self.says(MILLION) && self.power() != Some(0));
        powers.dedup_by(|a, b| a == b && is_explained);
        let counts_hours = self.says(HOURS) || self.says(FIT) || self.says(MILLION_HOURS);
        match (&powers[..], counts_hours, self.says(YEARS)) {
            ([], false, true) => Some(RateUnit::Year),
            ([], true, false) => Some(RateUnit::Hours(0)),
            (&[power], true, false) => Some(RateUnit::Hours(power)),
            _ => None,
        }
    }
}

impl RateUnit {
    /// The unit that a header or an option names, if it clearly names one.
    pub fn within(text: &str) -> Option<RateUnit> {
        Plain::new(text).unit()
    }

    /// The unit that follows the number in a cell, if nothing else does. So `5000 h`, `1-6 FIT` and `10^-6/h` have none.
    pub(super) fn after_number(rest: &str) -> Option<RateUnit> {
        let plain = Plain::new(rest);
        let known =
            [HOURS, YEARS, FIT, MILLION_HOURS, MILLION, BILLION, PER, "x e f failure failures"].join(" ");
        let is_known = plain.words().all(|word| known.split(' ').any(|it| it == word));
        // The text up to what makes it a rate, where only a negative power of ten may stand.
        let end = ["/", "per", "pro", "par", "in ", "h-1", "fit", "fpmh", "pmh"].map(|it| plain.0.find(it));
        let before = plain.0[..end.into_iter().flatten().min()?].replace([' ', '^', '('], "");
        let factor = before.strip_prefix(['x', '×', '*', '·']).and_then(|it| it.strip_prefix("10-"));
        let is_sound = match factor.or(before.strip_prefix("e-")) {
            Some(power) => power.parse::<u8>().is_ok(),
            None => ["", "f", "failure", "failures"].contains(&before.as_str()),
        };
        plain.unit().filter(|_| is_known && is_sound)
    }

    /// A rate in this unit, per hour.
    pub fn per_hour(self, rate: f64) -> f64 {
        match self {
            RateUnit::Hours(power) => shifted(rate, power),
            RateUnit::Year => rate / 8760.0,
        }
    }
}

/// Whether a text begins as the unit of a rate does, like `per demand` or `1/cycle`.
pub fn is_per_something(text: &str) -> bool {
    let text = text.to_lowercase();
    ["/", "1/", "per ", "pro ", "par "].iter().any(|it| text.starts_with(it))
}
