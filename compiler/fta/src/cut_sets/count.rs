//! How many cut sets there are of each order, without listing any.
//!
//! A family of sets is counted by a polynomial, whose coefficient of degree k is its number of sets of order k. A
//! union adds polynomials and a product of independent families multiplies them, so one pass over the diagram
//! counts all. Only the lowest orders are kept apart.

use std::ops::Range;

use num_bigint::BigUint;
use num_traits::{CheckedAdd, CheckedMul, One, Zero};

use super::{Branch, Family, Item};
use crate::{Doubt, Limits};

/// How many sets a family has.
pub(crate) struct Counts {
    pub total: BigUint,
    /// The lowest orders that have sets, each with their number.
    pub by_order: Vec<(usize, BigUint)>,
}

/// The counts of one family: a polynomial whose coefficients lie in a common table.
#[derive(Clone)]
struct Tally<N> {
    total: N,
    /// The order that the first coefficient counts.
    least: usize,
    coefficients: Range<usize>,
}

impl Family {
    /// Counts all sets, and separately those of each of `orders` orders, from the lowest that has any.
    pub fn count(&self, orders: usize, limits: &Limits) -> Result<Counts, Doubt> {
        match self.count_in::<u64>(orders, limits)? {
            Some(counts) => Ok(counts),
            None => self.count_in::<BigUint>(orders, limits)?.ok_or(Doubt::Memory),
        }
    }

    /// `None` if a count does not fit in `N`.
    fn count_in<N>(&self, orders: usize, limits: &Limits) -> Result<Option<Counts>, Doubt>
    where
        N: Clone + Zero + One + CheckedAdd + CheckedMul + Into<BigUint>,
    {
        let variable = Tally { total: N::one(), least: 1, coefficients: 0..1 };
        let none = Tally { total: N::zero(), least: 0, coefficients: 0..0 };
        let (mut table, mut tallies) = (vec![N::one()], vec![none, Tally { least: 0, ..variable.clone() }]);
        for (turn, &Branch { item, without, with }) in self.branches.iter().enumerate() {
            limits.check_at(turn, 2 * size_of_val(&table[..]))?;
            let item = if let Item::Family(inner) = item { &tallies[inner] } else { &variable };
            let Some(tally) = combine(&mut table, &tallies[without], item, &tallies[with], orders) else {
                return Ok(None);
            };
            tallies.push(tally);
        }
        let Tally { total, least, coefficients } = tallies.swap_remove(self.root);
        let by_order = (least..).zip(&table[coefficients]).filter(|(_, count)| !count.is_zero());
        let by_order = by_order.map(|(order, count)| (order, count.clone().into())).collect();
        Ok(Some(Counts { total: total.into(), by_order }))
    }
}

/// `rest + a * b`, up to `orders` coefficients.
fn combine<N>(
    table: &mut Vec<N>,
    rest: &Tally<N>,
    a: &Tally<N>,
    b: &Tally<N>,
    orders: usize,
) -> Option<Tally<N>>
where
    N: Clone + Zero + CheckedAdd + CheckedMul,
{
    if a.total.is_zero() || b.total.is_zero() {
        return Some(rest.clone());
    }
    let product = a.least + b.least;
    let (mut least, mut end) = (product, product + a.coefficients.len() + b.coefficients.len() - 1);
    if !rest.total.is_zero() {
        (least, end) = (least.min(rest.least), end.max(rest.least + rest.coefficients.len()));
    }
    let (start, length) = (table.len(), orders.min(end - least));
    table.resize(start + length, N::zero());
    let (known, new) = table.split_at_mut(start);
    for (sum, count) in
        new.iter_mut().skip(rest.least.saturating_sub(least)).zip(&known[rest.coefficients.clone()])
    {
        sum.clone_from(count);
    }
    for (shift, factor) in (product - least..).zip(&known[a.coefficients.clone()]) {
        for (sum, count) in new.iter_mut().skip(shift).zip(&known[b.coefficients.clone()]) {
            *sum = sum.checked_add(&count.checked_mul(factor)?)?;
        }
    }
    let total = rest.total.checked_add(&a.total.checked_mul(&b.total)?)?;
    Some(Tally { total, least, coefficients: start..start + length })
}
