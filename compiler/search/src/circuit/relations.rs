//! Linear relations that the numbers of a model have had in all the states that were seen.
//!
//! The equations are found as in Karr's analysis (1976): each state eliminates one candidate, and mends the others
//! with it. That is done modulo a prime, and what is left counts if it has a multiple with small factors.

use super::gates::{Bus, Gates, Wire};

const PRIME: i128 = (1 << 61) - 1;

/// By what an equation is multiplied at most to make its factors whole, and how large they may then be.
const MAX_MULTIPLE: i128 = 100;
const MAX_FACTOR: i128 = 1 << 20;

/// That a sum of multiples of values equals `bound`, or is at most that.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Relation {
    /// The position of each value, with its factor.
    terms: Vec<(usize, i64)>,
    bound: i64,
    is_equation: bool,
}

impl Relation {
    fn sum(&self, row: &[i64]) -> i128 {
        self.terms.iter().map(|&(at, factor)| i128::from(row[at]) * i128::from(factor)).sum()
    }

    pub fn holds(&self, row: &[i64]) -> bool {
        let (sum, bound) = (self.sum(row), i128::from(self.bound));
        sum == bound || sum < bound && !self.is_equation
    }

    /// Where it is true of `values`. Each side is a plain sum, as the spec would write it.
    pub fn wire(&self, gates: &mut Gates, values: &[&Bus]) -> Wire {
        let mut sides = [Bus::from(0), Bus::from(0)];
        for &(at, factor) in &self.terms {
            let Ok(term) = values[at].times(&factor.abs().into(), gates);
            let side = &mut sides[usize::from(factor < 0)];
            *side = gates.plus(&term, side);
        }
        let side = &mut sides[usize::from(self.bound >= 0)];
        *side = gates.plus(side, &self.bound.abs().into());
        let [left, right] = &sides;
        if self.is_equation { gates.equal(left, right) } else { !gates.less(right, left) }
    }
}

/// A basis of the equations that all `rows` meet, as far as their factors are small.
pub fn equations(rows: &[&[i64]]) -> Vec<Relation> {
    let Some(first) = rows.first() else { return Vec::new() };
    let unit = |at| Vec::from_iter((0..first.len()).map(|other| i128::from(other == at)));
    let mut candidates = Vec::from_iter((0..first.len()).map(unit));
    for row in rows {
        let error = |factors: &Vec<i128>| {
            let terms = factors.iter().zip(row.iter().zip(*first)).filter(|it| *it.0 != 0);
            terms
                .map(|(factor, (&a, &b))| (i128::from(a) - i128::from(b)) % PRIME * factor % PRIME)
                .sum::<i128>()
                % PRIME
        };
        let Some(at) = candidates.iter().position(|it| error(it) != 0) else { continue };
        let pivot = candidates.remove(at);
        let scale = inverse(error(&pivot));
        for factors in &mut candidates[at..] {
            let times = error(factors) * scale % PRIME;
            factors.iter_mut().zip(&pivot).for_each(|(own, other)| *own = (*own - times * other) % PRIME);
        }
    }
    candidates.iter().filter_map(|factors| whole(factors, first)).collect()
}

fn inverse(n: i128) -> i128 {
    num_integer::Integer::extended_gcd(&n.rem_euclid(PRIME), &PRIME).x
}

/// The equation with the least whole multiple of `factors` that `row` meets.
fn whole(factors: &[i128], row: &[i64]) -> Option<Relation> {
    let nearest = |n: i128| (n + PRIME / 2).rem_euclid(PRIME) - PRIME / 2;
    let scaled = |by: i128| factors.iter().map(move |factor| nearest(factor * by));
    let by = (1..=MAX_MULTIPLE).find(|&by| scaled(by).all(|it| it.abs() <= MAX_FACTOR))?;
    let terms = scaled(by).enumerate().filter(|it| it.1 != 0).map(|(at, factor)| (at, factor as i64));
    let relation = Relation { terms: terms.collect(), bound: 0, is_equation: true };
    Some(Relation { bound: small(relation.sum(row))?, ..relation })
}

/// `n`, if it and its negative are both integers of the language.
fn small(n: i128) -> Option<i64> {
    i64::try_from(n).ok().filter(|&it| it != i64::MIN)
}

/// That one value is never much above another, for each two whose ranges in `rows` do not explain that.
pub fn orderings(rows: &[&[i64]]) -> Vec<Relation> {
    let columns = 0..rows.first().map_or(0, |row| row.len());
    let most = |value: &dyn Fn(&[i64]) -> i128| rows.iter().map(|row| value(row)).max().unwrap_or(0);
    let highest = Vec::from_iter(columns.clone().map(|at| most(&|row| row[at].into())));
    let lowest = Vec::from_iter(columns.clone().map(|at| -most(&|row| -i128::from(row[at]))));
    let ordering = |(a, b): (usize, usize)| {
        let (lead, apart) = (most(&|row| i128::from(row[a]) - i128::from(row[b])), highest[a] - lowest[b]);
        let both_vary = lowest[a] < highest[a] && lowest[b] < highest[b];
        let relation = Relation { terms: vec![(a, 1), (b, -1)], bound: small(lead)?, is_equation: false };
        (both_vary && 2 * lead.abs() < apart).then_some(relation)
    };
    let pairs = columns.clone().flat_map(|a| columns.clone().map(move |b| (a, b)));
    pairs.filter(|(a, b)| a != b).filter_map(ordering).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_random_rows_were_made_to_meet_is_found() {
        let mut rng = fastrand::Rng::with_seed(0);
        let row = |_| {
            let [a, b] = [(); 2].map(|()| rng.i64(0..60_000));
            [a, 198_000 - a, 3 * b, 2 * a + 20 * b + 1, a + rng.i64(-9_000..=3)]
        };
        let rows = Vec::from_iter((0..100_000).map(row));
        let rows = Vec::from_iter(rows.iter().map(|it| &it[..]));
        let equation = |terms: &[_], bound| Relation { terms: terms.into(), bound, is_equation: true };
        let expected = [equation(&[(0, 1), (1, 1)], 198_000), equation(&[(0, -6), (2, -20), (3, 3)], 3)];
        assert_eq!(equations(&rows[..50]), expected);
        assert!(
            orderings(&rows).contains(&Relation { is_equation: false, ..equation(&[(4, 1), (0, -1)], 3) })
        );
    }
}
