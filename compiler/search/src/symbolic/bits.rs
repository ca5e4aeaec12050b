//! Integers as vectors of diagrams, in two's complement and as wide as they need to be.

use faultweave_bdd::{Bdd, Manager, Result};
use smallvec::SmallVec;

use crate::code::Alu;

/// The bits from the lowest up. The last is the sign, and stands for all above it too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bits(SmallVec<[Bdd; 6]>);

impl From<i64> for Bits {
    fn from(n: i64) -> Bits {
        Bits::trimmed((0..width(n, n)).map(|at| (n >> at & 1 == 1).into()).collect())
    }
}

/// The width that holds every number from `lo` to `hi`.
fn width(lo: i64, hi: i64) -> usize {
    let magnitude = |n: i64| (n ^ (n >> 63)) as u64;
    65 - (magnitude(lo) | magnitude(hi)).leading_zeros() as usize
}

impl Bits {
    fn trimmed(mut bits: SmallVec<[Bdd; 6]>) -> Bits {
        while matches!(bits[..], [.., below, sign] if below == sign) {
            bits.pop();
        }
        Bits(bits)
    }

    /// The number with these bits, which is not negative.
    pub fn unsigned(bits: impl IntoIterator<Item = Bdd>) -> Bits {
        Bits::trimmed(bits.into_iter().chain([Bdd::FALSE]).collect())
    }

    pub fn bit(&self, at: usize) -> Bdd {
        self.0[at.min(self.0.len() - 1)]
    }

    fn sign(&self) -> Bdd {
        self.bit(usize::MAX)
    }

    /// The same number wherever it lies from `lo` to `hi`, in no more bits than those need.
    pub fn within(mut self, (lo, hi): (i64, i64)) -> Bits {
        let width = width(lo, hi);
        if lo >= 0 {
            return Bits::unsigned((0..(width - 1).min(self.0.len() - 1)).map(|at| self.bit(at)));
        }
        self.0.truncate(width);
        Bits::trimmed(self.0)
    }

    /// Its value where each diagram has the given one.
    pub fn value(&self, holds: impl Fn(Bdd) -> bool) -> i64 {
        (0..64).filter(|&at| holds(self.bit(at))).fold(0, |n, at| n | 1 << at)
    }

    pub fn compute(&self, op: Alu, b: &Bits, bdd: &mut Manager) -> Result<Bits> {
        let a = self;
        let truth = match op {
            Alu::Add => return a.plus(b, bdd),
            Alu::Sub => return a.minus(b, bdd),
            Alu::Mul => return a.times(b, bdd),
            Alu::Div => return Ok(a.divided_by(b, bdd)?.0),
            Alu::Rem => return Ok(a.divided_by(b, bdd)?.1),
            Alu::Min => return a.or_else(a.is_less(b, bdd)?, b, bdd),
            Alu::Max => return b.or_else(a.is_less(b, bdd)?, a, bdd),
            Alu::And => return a.bitwise(b, |a, b| bdd.and(a, b)),
            Alu::Or => return a.bitwise(b, |a, b| bdd.or(a, b)),
            Alu::Eq => a.equals(b, bdd)?,
            Alu::Ne => !a.equals(b, bdd)?,
            Alu::Lt => a.is_less(b, bdd)?,
            Alu::Le => !b.is_less(a, bdd)?,
        };
        Ok(Bits::unsigned([truth]))
    }

    /// How many of its bits are not constants.
    pub fn unknown(&self) -> usize {
        self.0.iter().filter(|bit| !bit.is_constant()).count()
    }

    /// Each bit with what it adds to the number.
    pub fn weighted(&self) -> impl Iterator<Item = (Bdd, i128)> {
        self.0
            .iter()
            .enumerate()
            .map(|(at, &bit)| (bit, if at + 1 == self.0.len() { -(1 << at) } else { 1 << at }))
    }

    /// Where it needs more than 64 bits.
    pub fn overflows(&self, bdd: &mut Manager) -> Result {
        Ok(!self.equals(&Bits(self.0.iter().copied().take(64).collect()), bdd)?)
    }

    pub fn is_nonzero(&self, bdd: &mut Manager) -> Result {
        self.0.iter().try_fold(Bdd::FALSE, |any, &bit| bdd.or(any, bit))
    }

    fn pairs<'a>(&'a self, other: &'a Bits, extra: usize) -> impl Iterator<Item = (Bdd, Bdd)> + 'a {
        (0..self.0.len().max(other.0.len()) + extra).map(|at| (self.bit(at), other.bit(at)))
    }

    pub fn bitwise(&self, other: &Bits, mut op: impl FnMut(Bdd, Bdd) -> Result) -> Result<Bits> {
        Ok(Bits::trimmed(self.pairs(other, 0).map(|(a, b)| op(a, b)).collect::<Result<_>>()?))
    }

    /// This number where `condition` holds, and `other` elsewhere.
    pub fn or_else(&self, condition: Bdd, other: &Bits, bdd: &mut Manager) -> Result<Bits> {
        self.bitwise(other, |a, b| bdd.ite(condition, a, b))
    }

    pub fn equals(&self, other: &Bits, bdd: &mut Manager) -> Result {
        self.pairs(other, 0).try_fold(Bdd::TRUE, |same, (a, b)| {
            let differs = bdd.xor(a, b)?;
            bdd.and(same, !differs)
        })
    }

    pub fn is_less(&self, other: &Bits, bdd: &mut Manager) -> Result {
        let sign = self.0.len().max(other.0.len()) - 1;
        self.pairs(other, 0).enumerate().try_fold(Bdd::FALSE, |less, (at, (a, b))| {
            let differs = bdd.xor(a, b)?;
            bdd.ite(differs, if at == sign { a } else { b }, less)
        })
    }

    pub fn plus(&self, other: &Bits, bdd: &mut Manager) -> Result<Bits> {
        self.add(other, false, bdd)
    }

    pub fn minus(&self, other: &Bits, bdd: &mut Manager) -> Result<Bits> {
        self.add(other, true, bdd)
    }

    fn add(&self, other: &Bits, subtract: bool, bdd: &mut Manager) -> Result<Bits> {
        if other.0[..] == [Bdd::FALSE] {
            return Ok(self.clone());
        }
        let mut carry = Bdd::from(subtract);
        let sum = self.pairs(other, 1).map(|(a, b)| {
            let differs = bdd.xor(a, if subtract { !b } else { b })?;
            let bit = bdd.xor(differs, carry)?;
            carry = bdd.ite(differs, carry, a)?;
            Ok(bit)
        });
        Ok(Bits::trimmed(sum.collect::<Result<_>>()?))
    }

    pub fn times(&self, other: &Bits, bdd: &mut Manager) -> Result<Bits> {
        // The factor with fewer unknown bits picks the terms.
        let (term, picker) = if self.unknown() < other.unknown() { (other, self) } else { (self, other) };
        let zero = Bits::from(0);
        picker.0.iter().enumerate().try_fold(zero.clone(), |sum, (at, &bit)| {
            let shifted =
                Bits::trimmed(std::iter::repeat_n(Bdd::FALSE, at).chain(term.0.iter().copied()).collect());
            sum.add(&shifted.or_else(bit, &zero, bdd)?, at == picker.0.len() - 1, bdd)
        })
    }

    /// The quotient and the remainder, both truncated toward zero. They mean nothing where `divisor` is 0.
    pub fn divided_by(&self, divisor: &Bits, bdd: &mut Manager) -> Result<(Bits, Bits)> {
        let (dividend, by) = (self.negated_if(self.sign(), bdd)?, divisor.negated_if(divisor.sign(), bdd)?);
        let (mut quotient, mut rest) = (Vec::new(), Bits::from(0));
        for &bit in dividend.0.iter().rev() {
            let doubled =
                Bits::unsigned([bit].into_iter().chain(rest.0.iter().copied().take(by.0.len() - 1)));
            let too_small = doubled.is_less(&by, bdd)?;
            rest = doubled.or_else(too_small, &doubled.minus(&by, bdd)?, bdd)?;
            quotient.push(!too_small);
        }
        let negative = bdd.xor(self.sign(), divisor.sign())?;
        Ok((
            Bits::unsigned(quotient.into_iter().rev()).negated_if(negative, bdd)?,
            rest.negated_if(self.sign(), bdd)?,
        ))
    }

    fn negated_if(&self, condition: Bdd, bdd: &mut Manager) -> Result<Bits> {
        if condition == Bdd::FALSE {
            return Ok(self.clone());
        }
        Bits::from(0).minus(self, bdd)?.or_else(condition, self, bdd)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_on_constants_is_that_of_integers() {
        let bdd = &mut Manager::default();
        let numbers: Vec<i64> = (-9..=9).chain([255, -256, 1 << 40, i64::MAX, i64::MIN]).collect();
        let value = |bits: Bits, bdd: &mut Manager| {
            (bits.overflows(bdd) == Ok(Bdd::FALSE)).then(|| bits.value(|bit| bit == Bdd::TRUE))
        };
        for (&a, &b) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))) {
            let (x, y) = (Bits::from(a), Bits::from(b));
            assert_eq!(value(x.plus(&y, bdd).unwrap(), bdd), a.checked_add(b));
            assert_eq!(value(x.minus(&y, bdd).unwrap(), bdd), a.checked_sub(b));
            assert_eq!(value(x.times(&y, bdd).unwrap(), bdd), a.checked_mul(b));
            assert_eq!(x.is_less(&y, bdd), Ok((a < b).into()));
            assert_eq!(x.equals(&y, bdd), Ok((a == b).into()));
            if b != 0 {
                let (quotient, rest) = x.divided_by(&y, bdd).unwrap();
                assert_eq!(
                    (value(quotient, bdd), value(rest, bdd)),
                    (a.checked_div(b), Some(a.wrapping_rem(b)))
                );
            }
        }
    }
}
