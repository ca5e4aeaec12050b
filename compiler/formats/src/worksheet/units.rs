//! The units of failure rates, as people write them. What is not clearly one unit is none.

use super::figures::shifted;

const HOURS: &str = "h hr hrs hour hours heure heures stunde stunden";
const YEARS: &str = "year years yr annum an jahr";
const FIT: &str = "fit fits";
const MILLION_HOURS: &str = "fpmh pmh mh mhr mhrs";
const MILLION: &str = "million millions millionen mio";
const BILLION: &str = "billion milliard milliarde";
const PER: &str = "per pro par in";

/// Words that change what a figure means in a way that is not worked out here.
const DOUBTFUL: &str = "percent pct ppm k m ten hundred thousand thousands zehn hundert tausend milliarden dix cent \
    mille milliards billions trillion mtbf mttf mean day days month months week cycle cycles demand km";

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

    fn unit(&self) -> Option<RateUnit> {
        if self.0.contains(['%', '‰']) || self.says(DOUBTFUL) {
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
