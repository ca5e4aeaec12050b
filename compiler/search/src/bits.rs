//! Integers as vectors of bits, in two's complement and as wide as they need to be.
//!
//! This is the one definition of the step's arithmetic at the level of bits. A bit is a decision diagram
//! for one engine, and a wire of the circuit for others.

use std::ops::Not;

use faultweave_bdd::{Bdd, Exhausted, Manager};
use smallvec::SmallVec;

use crate::code::Alu;

/// A truth value that may depend on variables.
pub trait Bit: Copy + Eq + Not<Output = Self> + From<bool> {
    const FALSE: Self;

    fn is_constant(self) -> bool {
        self == Self::FALSE || !self == Self::FALSE
    }
}

/// What combines bits.
pub trait Logic {
    type Bit: Bit;
    /// Why an operation is broken off.
    type Error;

    fn and(&mut self, a: Self::Bit, b: Self::Bit) -> Result<Self::Bit, Self::Error>;
    fn xor(&mut self, a: Self::Bit, b: Self::Bit) -> Result<Self::Bit, Self::Error>;
    fn ite(&mut self, condition: Self::Bit, a: Self::Bit, b: Self::Bit) -> Result<Self::Bit, Self::Error>;

    fn or(&mut self, a: Self::Bit, b: Self::Bit) -> Result<Self::Bit, Self::Error> {
        Ok(!self.and(!a, !b)?)
    }
}

impl Bit for Bdd {
    const FALSE: Bdd = Bdd::FALSE;
}

impl Logic for Manager {
    type Bit = Bdd;
    type Error = Exhausted;

    fn and(&mut self, a: Bdd, b: Bdd) -> Result<Bdd, Exhausted> {
        Manager::and(self, a, b)
    }

    fn xor(&mut self, a: Bdd, b: Bdd) -> Result<Bdd, Exhausted> {
        Manager::xor(self, a, b)
    }

    fn ite(&mut self, condition: Bdd, a: Bdd, b: Bdd) -> Result<Bdd, Exhausted> {
        Manager::ite(self, condition, a, b)
    }
}

/// The bits from the lowest up. The last is the sign, and stands for all above it too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bits<B>(SmallVec<[B; 6]>);

impl<B: Bit> From<i64> for Bits<B> {
    fn from(n: i64) -> Self {
        Bits::trimmed((0..width(n, n)).map(|at| (n >> at & 1 == 1).into()).collect())
    }
}

/// The width that holds every number from `lo` to `hi`.
pub fn width(lo: i64, hi: i64) -> usize {
    let magnitude = |n: i64| (n ^ (n >> 63)) as u64;
    65 - (magnitude(lo) | magnitude(hi)).leading_zeros() as usize
}

impl<B: Bit> Bits<B> {
    fn trimmed(mut bits: SmallVec<[B; 6]>) -> Self {
        while matches!(bits[..], [.., below, sign] if below == sign) {
            bits.pop();
        }
        Bits(bits)
    }

    /// The number with these bits, which is not negative.
    pub fn unsigned(bits: impl IntoIterator<Item = B>) -> Self {
        Bits::trimmed(bits.into_iter().chain([B::FALSE]).collect())
    }

    /// The number with these bits, of which the last is its sign.
    pub fn signed(bits: impl IntoIterator<Item = B>) -> Self {
        Bits::trimmed(bits.into_iter().collect())
    }

    /// The same number in other bits.
    pub fn map(&self, change: impl Fn(B) -> B) -> Self {
        Bits::signed(self.0.iter().copied().map(change))
    }

    /// Each bit that it has.
    pub fn wires(&self) -> impl Iterator<Item = B> {
        self.0.iter().copied()
    }

    pub fn bit(&self, at: usize) -> B {
        self.0[at.min(self.0.len() - 1)]
    }

    fn sign(&self) -> B {
        self.bit(usize::MAX)
    }

    /// The same number wherever it lies from `lo` to `hi`, in no more bits than those need.
    pub fn within(mut self, (lo, hi): (i64, i64)) -> Self {
        let width = width(lo, hi);
        if lo >= 0 {
            return Bits::unsigned((0..(width - 1).min(self.0.len() - 1)).map(|at| self.bit(at)));
        }
        self.0.truncate(width);
        Bits::trimmed(self.0)
    }

    /// Its value where each bit has the given one.
    pub fn value(&self, holds: impl Fn(B) -> bool) -> i64 {
        (0..64).filter(|&at| holds(self.bit(at))).fold(0, |n, at| n | 1 << at)
    }

    pub fn compute<L: Logic<Bit = B>>(&self, op: Alu, b: &Self, logic: &mut L) -> Result<Self, L::Error> {
        let a = self;
        let truth = match op {
            Alu::Add => return a.plus(b, logic),
            Alu::Sub => return a.minus(b, logic),
            Alu::Mul => return a.times(b, logic),
            Alu::Div => return Ok(a.divided_by(b, logic)?.0),
            Alu::Rem => return Ok(a.divided_by(b, logic)?.1),
            Alu::Min => return a.or_else(a.is_less(b, logic)?, b, logic),
            Alu::Max => return b.or_else(a.is_less(b, logic)?, a, logic),
            Alu::And => return a.bitwise(b, |a, b| logic.and(a, b)),
            Alu::Or => return a.bitwise(b, |a, b| logic.or(a, b)),
            Alu::Xor => return a.bitwise(b, |a, b| logic.xor(a, b)),
            Alu::Shl => return a.shifted(b, Bits::doubled, logic),
            Alu::Shr => return a.shifted(b, Bits::halved, logic),
            Alu::Eq => a.equals(b, logic)?,
            Alu::Ne => !a.equals(b, logic)?,
            Alu::Lt => a.is_less(b, logic)?,
            Alu::Le => !b.is_less(a, logic)?,
        };
        Ok(Bits::unsigned([truth]))
    }

    /// How many of its bits are not constants.
    pub fn unknown(&self) -> usize {
        self.0.iter().filter(|bit| !bit.is_constant()).count()
    }

    /// Each bit with what it adds to the number.
    pub fn weighted(&self) -> impl Iterator<Item = (B, i128)> {
        self.0
            .iter()
            .enumerate()
            .map(|(at, &bit)| (bit, if at + 1 == self.0.len() { -(1 << at) } else { 1 << at }))
    }

    /// Where it needs more than 64 bits.
    pub fn overflows<L: Logic<Bit = B>>(&self, logic: &mut L) -> Result<B, L::Error> {
        Ok(!self.equals(&Bits(self.0.iter().copied().take(64).collect()), logic)?)
    }

    pub fn is_nonzero<L: Logic<Bit = B>>(&self, logic: &mut L) -> Result<B, L::Error> {
        self.0.iter().try_fold(B::FALSE, |any, &bit| logic.or(any, bit))
    }

    fn pairs<'a>(&'a self, other: &'a Self, extra: usize) -> impl Iterator<Item = (B, B)> + 'a {
        (0..self.0.len().max(other.0.len()) + extra).map(|at| (self.bit(at), other.bit(at)))
    }

    fn bitwise<E>(&self, other: &Self, mut op: impl FnMut(B, B) -> Result<B, E>) -> Result<Self, E> {
        Ok(Bits::trimmed(self.pairs(other, 0).map(|(a, b)| op(a, b)).collect::<Result<_, _>>()?))
    }

    /// This number where `condition` holds, and `other` elsewhere.
    pub fn or_else<L: Logic<Bit = B>>(
        &self,
        condition: B,
        other: &Self,
        logic: &mut L,
    ) -> Result<Self, L::Error> {
        self.bitwise(other, |a, b| logic.ite(condition, a, b))
    }

    pub fn equals<L: Logic<Bit = B>>(&self, other: &Self, logic: &mut L) -> Result<B, L::Error> {
        self.pairs(other, 0).try_fold(!B::FALSE, |same, (a, b)| {
            let differs = logic.xor(a, b)?;
            logic.and(same, !differs)
        })
    }

    pub fn is_less<L: Logic<Bit = B>>(&self, other: &Self, logic: &mut L) -> Result<B, L::Error> {
        let sign = self.0.len().max(other.0.len()) - 1;
        self.pairs(other, 0).enumerate().try_fold(B::FALSE, |less, (at, (a, b))| {
            let differs = logic.xor(a, b)?;
            logic.ite(differs, if at == sign { a } else { b }, less)
        })
    }

    pub fn plus<L: Logic<Bit = B>>(&self, other: &Self, logic: &mut L) -> Result<Self, L::Error> {
        self.add(other, false, logic)
    }

    pub fn minus<L: Logic<Bit = B>>(&self, other: &Self, logic: &mut L) -> Result<Self, L::Error> {
        self.add(other, true, logic)
    }

    fn add<L: Logic<Bit = B>>(&self, other: &Self, subtract: bool, logic: &mut L) -> Result<Self, L::Error> {
        if other.0[..] == [B::FALSE] {
            return Ok(self.clone());
        }
        let mut carry = B::from(subtract);
        let sum = self.pairs(other, 1).map(|(a, b)| {
            let differs = logic.xor(a, if subtract { !b } else { b })?;
            let bit = logic.xor(differs, carry)?;
            carry = logic.ite(differs, carry, a)?;
            Ok(bit)
        });
        Ok(Bits::trimmed(sum.collect::<Result<_, _>>()?))
    }

    pub fn times<L: Logic<Bit = B>>(&self, other: &Self, logic: &mut L) -> Result<Self, L::Error> {
        // The factor with fewer unknown bits picks the terms.
        let (term, picker) = if self.unknown() < other.unknown() { (other, self) } else { (self, other) };
        let zero = Bits::from(0);
        picker.0.iter().enumerate().try_fold(zero.clone(), |sum, (at, &bit)| {
            sum.add(&term.doubled(at).or_else(bit, &zero, logic)?, at == picker.0.len() - 1, logic)
        })
    }

    fn doubled(&self, times: usize) -> Self {
        Bits::signed(std::iter::repeat_n(B::FALSE, times).chain(self.wires()))
    }

    fn halved(&self, times: usize) -> Self {
        Bits::signed(self.wires().skip(times.min(self.0.len() - 1)))
    }

    /// A barrel shifter: each of the lowest six bits of `by` decides on one shift by a power of two.
    fn shifted<L: Logic<Bit = B>>(
        &self,
        by: &Self,
        shift: fn(&Self, usize) -> Self,
        logic: &mut L,
    ) -> Result<Self, L::Error> {
        (0..6).try_fold(self.clone(), |value, at| shift(&value, 1 << at).or_else(by.bit(at), &value, logic))
    }

    /// The quotient and the remainder, both truncated toward zero. They mean nothing where `divisor` is 0.
    pub fn divided_by<L: Logic<Bit = B>>(
        &self,
        divisor: &Self,
        logic: &mut L,
    ) -> Result<(Self, Self), L::Error> {
        let dividend = self.negated_if(self.sign(), logic)?;
        let by = divisor.negated_if(divisor.sign(), logic)?;
        let (mut quotient, mut rest) = (Vec::new(), Bits::from(0));
        for &bit in dividend.0.iter().rev() {
            let doubled =
                Bits::unsigned([bit].into_iter().chain(rest.0.iter().copied().take(by.0.len() - 1)));
            let too_small = doubled.is_less(&by, logic)?;
            rest = doubled.or_else(too_small, &doubled.minus(&by, logic)?, logic)?;
            quotient.push(!too_small);
        }
        let negative = logic.xor(self.sign(), divisor.sign())?;
        Ok((
            Bits::unsigned(quotient.into_iter().rev()).negated_if(negative, logic)?,
            rest.negated_if(self.sign(), logic)?,
        ))
    }

    fn negated_if<L: Logic<Bit = B>>(&self, condition: B, logic: &mut L) -> Result<Self, L::Error> {
        if condition == B::FALSE {
            return Ok(self.clone());
        }
        Bits::from(0).minus(self, logic)?.or_else(condition, self, logic)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_on_constants_is_that_of_integers() {
        let bdd = &mut Manager::default();
        let numbers: Vec<i64> = (-9..=9).chain([255, -256, 1 << 40, i64::MAX, i64::MIN]).collect();
        let value = |bits: Bits<Bdd>, bdd: &mut Manager| {
            (bits.overflows(bdd) == Ok(Bdd::FALSE)).then(|| bits.value(|bit| bit == Bdd::TRUE))
        };
        for (&a, &b) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))) {
            let (x, y) = (Bits::<Bdd>::from(a), Bits::from(b));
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
