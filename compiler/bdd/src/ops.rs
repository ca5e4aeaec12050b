//! The operations. Each recurses once for each level, so the stack must be as deep as the order is long.

use crate::{Bdd, Level, Manager, Result};

/// Tags for the cache, where an operation has no third operand. No diagram has such a number.
const AND: u32 = u32::MAX;
const XOR: u32 = u32::MAX - 1;
const EXISTS: u32 = u32::MAX - 2;
const SHIFT: u32 = u32::MAX - 256;

/// Tells the third operand of [`Manager::and_exists`] from that of [`Manager::ite`].
const CUBE: u32 = 1 << 31;

impl Manager {
    /// The function that is true where the variable is.
    pub fn var(&mut self, level: Level) -> Result {
        self.branch(level, Bdd::FALSE, Bdd::TRUE)
    }

    /// The conjunction that gives each variable its value.
    pub fn assignment(&mut self, values: impl IntoIterator<Item = (Level, bool)>) -> Result {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_unstable();
        values.dedup();
        values.into_iter().rev().try_fold(Bdd::TRUE, |rest, (level, value)| match value {
            true => self.branch(level, Bdd::FALSE, rest),
            false => self.branch(level, rest, Bdd::FALSE),
        })
    }

    /// A set of variables, as the quantifiers and [`Manager::shift`] take it.
    pub fn cube(&mut self, levels: impl IntoIterator<Item = Level>) -> Result {
        self.assignment(levels.into_iter().map(|level| (level, true)))
    }

    /// `f` and `g`.
    pub fn and(&mut self, f: Bdd, g: Bdd) -> Result {
        let (f, g) = (f.min(g), f.max(g));
        if f == Bdd::TRUE || f == g {
            return Ok(g);
        }
        if f == Bdd::FALSE || f == !g {
            return Ok(Bdd::FALSE);
        }
        self.split([f.0, g.0, AND], [f, g], |this, [f, g]| this.and(f, g))
    }

    /// `f` or `g`.
    pub fn or(&mut self, f: Bdd, g: Bdd) -> Result {
        Ok(!self.and(!f, !g)?)
    }

    /// Exactly one of `f` and `g`.
    pub fn xor(&mut self, f: Bdd, g: Bdd) -> Result {
        let sign = Bdd::TRUE.signed_as(f).signed_as(g);
        let (f, g) = (f.signed_as(f), g.signed_as(g));
        let (f, g) = (f.min(g), f.max(g));
        let result = match () {
            () if f == g => Bdd::FALSE,
            () if f == Bdd::TRUE => !g,
            () => self.split([f.0, g.0, XOR], [f, g], |this, [f, g]| this.xor(f, g))?,
        };
        Ok(result.signed_as(sign))
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn ite(&mut self, condition: Bdd, then: Bdd, otherwise: Bdd) -> Result {
        let (f, g, h) =
            if condition.0 & 1 == 0 { (condition, then, otherwise) } else { (!condition, otherwise, then) };
        match () {
            () if f == Bdd::TRUE || g == h => Ok(g),
            () if g == Bdd::TRUE || g == f => self.or(f, h),
            () if g == Bdd::FALSE || g == !f => self.and(!f, h),
            () if h == Bdd::TRUE || h == !f => self.or(!f, g),
            () if h == Bdd::FALSE || h == f => self.and(f, g),
            () => {
                let sign = g;
                let (g, h) = (g.signed_as(sign), h.signed_as(sign));
                Ok(self
                    .split([f.0, g.0, h.0], [f, g, h], |this, [f, g, h]| this.ite(f, g, h))?
                    .signed_as(sign))
            }
        }
    }

    /// Applies `operation` to the cofactors of `operands` at their top variable.
    #[inline(always)]
    fn split<const N: usize>(
        &mut self,
        key: [u32; 3],
        operands: [Bdd; N],
        operation: impl Fn(&mut Self, [Bdd; N]) -> Result,
    ) -> Result {
        if let Some(known) = self.recall(key) {
            return Ok(known);
        }
        self.spend()?;
        let level = operands.iter().map(|&f| self.level(f)).fold(Level::MAX, Level::min);
        let parts = operands.map(|f| self.cofactors(f, level));
        let low = operation(self, parts.map(|part| part.0))?;
        let high = operation(self, parts.map(|part| part.1))?;
        let result = self.branch(level, low, high)?;
        Ok(self.remember(key, result))
    }

    /// The part of `cube` from `level` down.
    #[inline(always)]
    fn cube_from(&self, mut cube: Bdd, level: Level) -> Bdd {
        while self.level(cube) < level {
            cube = self.cofactors(cube, self.level(cube)).1;
        }
        cube
    }

    /// Whether `f` holds for some values of the variables in `cube`.
    pub fn exists(&mut self, f: Bdd, cube: Bdd) -> Result {
        self.and_exists(f, Bdd::TRUE, cube)
    }

    /// Whether `f` and `g` hold together for some values of the variables in `cube`.
    pub fn and_exists(&mut self, f: Bdd, g: Bdd, cube: Bdd) -> Result {
        let (f, g) = if f == g { (f, Bdd::TRUE) } else { (f.max(g), f.min(g)) };
        if g == Bdd::FALSE || f == !g {
            return Ok(Bdd::FALSE);
        }
        if f == Bdd::TRUE {
            return Ok(f);
        }
        let level = self.level(f).min(self.level(g));
        let cube = self.cube_from(cube, level);
        if cube == Bdd::TRUE {
            return self.and(f, g);
        }
        let key = if g == Bdd::TRUE { [f.0, cube.0, EXISTS] } else { [f.0, g.0 | CUBE, cube.0] };
        if let Some(known) = self.recall(key) {
            return Ok(known);
        }
        self.spend()?;
        let ((f0, f1), (g0, g1)) = (self.cofactors(f, level), self.cofactors(g, level));
        let quantified = self.level(cube) == level;
        let low = self.and_exists(f0, g0, cube)?;
        if quantified && low == Bdd::TRUE {
            return Ok(self.remember(key, low));
        }
        let high = self.and_exists(f1, g1, cube)?;
        let result = if quantified { self.or(low, high)? } else { self.branch(level, low, high)? };
        Ok(self.remember(key, result))
    }

    /// `f` with each variable in `cube` moved down `by` levels. The move must keep the variables of `f` in order.
    pub fn shift(&mut self, f: Bdd, cube: Bdd, by: i8) -> Result {
        let level = self.level(f);
        if f.is_constant() {
            return Ok(f);
        }
        let cube = self.cube_from(cube, level);
        if cube == Bdd::TRUE {
            return Ok(f);
        }
        let regular = f.signed_as(f);
        let key = [regular.0, cube.0, SHIFT.wrapping_add_signed(by.into())];
        if let Some(known) = self.recall(key) {
            return Ok(known.signed_as(f));
        }
        self.spend()?;
        let (low, high) = self.cofactors(regular, level);
        let low = self.shift(low, cube, by)?;
        let high = self.shift(high, cube, by)?;
        let moved = if self.level(cube) == level { level.wrapping_add_signed(by.into()) } else { level };
        let result = self.branch(moved, low, high)?;
        Ok(self.remember(key, result).signed_as(f))
    }
}
