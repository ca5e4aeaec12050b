//! Sums that are not worked out until something needs their bits.
//!
//! The bits of `100 * (a + b)` make large diagrams, and those of its difference from `95 * c` larger ones,
//! though the comparison of the two is small. So a comparison of scaled sums is built directly, as a threshold
//! on the weighted bits of their terms.

use std::collections::BTreeMap;
use std::rc::Rc;

use faultweave_bdd::{Bdd, Level, Manager, Result};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Bits;
use crate::code::Alu;

/// Sums of numbers with fewer unknown bits than this are cheap to work out at once.
const WIDE: usize = 7;

/// A sum of more terms than this is worked out.
const MAX_TERMS: usize = 16;

/// Bits that depend on variables further down do not turn into constants on the way, and leave ever more
/// different sums. Beyond this many, working the bits out is the cheaper way.
const MAX_SUMS: usize = 1500;

#[derive(Clone)]
pub enum Number {
    Known(Bits),
    /// A sum, a difference or a product with a constant, with how many terms it has.
    Deferred(Rc<(Alu, Number, Number)>, usize),
}

/// Truth values, each with its weight.
type Terms = Vec<(Bdd, i128)>;

impl Number {
    /// `a op b`, which is known not to overflow.
    pub fn compute(op: Alu, a: Number, b: Number, bdd: &mut Manager) -> Result<Number> {
        let terms = a.terms() + b.terms();
        let is_linear =
            matches!(op, Alu::Add | Alu::Sub) || op == Alu::Mul && a.constant().or(b.constant()).is_some();
        if is_linear && terms <= MAX_TERMS && (a.is_wide() || b.is_wide()) {
            return Ok(Number::Deferred(Rc::new((op, a, b)), terms));
        }
        if !(a.is_scaled() || b.is_scaled()) || !matches!(op, Alu::Eq | Alu::Ne | Alu::Lt | Alu::Le) {
            return Ok(Number::Known(a.bits(bdd)?.compute(op, &b.bits(bdd)?, bdd)?));
        }
        let mut weights = BTreeMap::new();
        a.weigh(1, &mut weights);
        b.weigh(-1, &mut weights);
        let mut threshold = Threshold::default();
        let (difference, offset) = threshold.intern(weights);
        let mut at_most = |bound: i128| threshold.at_most(difference, bound - offset, bdd);
        let truth = match op {
            Alu::Lt => at_most(-1)?,
            Alu::Le => at_most(0)?,
            _ => {
                let less = at_most(-1)?;
                let not_more = at_most(0)?;
                bdd.xor(less, if op == Alu::Eq { not_more } else { !not_more })?
            }
        };
        if threshold.sums.len() > MAX_SUMS {
            return Ok(Number::Known(a.bits(bdd)?.compute(op, &b.bits(bdd)?, bdd)?));
        }
        Ok(Number::Known(Bits::unsigned([truth])))
    }

    pub fn bits(&self, bdd: &mut Manager) -> Result<Bits> {
        match self {
            Number::Known(bits) => Ok(bits.clone()),
            Number::Deferred(parts, _) => parts.1.bits(bdd)?.compute(parts.0, &parts.2.bits(bdd)?, bdd),
        }
    }

    fn terms(&self) -> usize {
        if let Number::Deferred(_, terms) = self { *terms } else { 1 }
    }

    fn is_scaled(&self) -> bool {
        matches!(self, Number::Deferred(parts, _) if parts.0 == Alu::Mul || parts.1.is_scaled() || parts.2.is_scaled())
    }

    fn is_wide(&self) -> bool {
        !matches!(self, Number::Known(bits) if bits.unknown() < WIDE)
    }

    /// Its value, if it is a constant.
    fn constant(&self) -> Option<i128> {
        let Number::Known(bits) = self else { return None };
        (bits.unknown() == 0).then(|| bits.value(|bit| bit == Bdd::TRUE).into())
    }

    /// Adds `factor` times the weight of each of its bits.
    fn weigh(&self, factor: i128, weights: &mut BTreeMap<Bdd, i128>) {
        match self {
            Number::Known(bits) => {
                bits.weighted().for_each(|(bit, weight)| *weights.entry(bit).or_default() += factor * weight)
            }
            Number::Deferred(parts, _) => match &**parts {
                (Alu::Mul, a, b) if let Some(constant) = a.constant() => b.weigh(factor * constant, weights),
                (Alu::Mul, a, b) => a.weigh(factor * b.constant().unwrap_or_default(), weights),
                (op, a, b) => {
                    a.weigh(factor, weights);
                    b.weigh(if *op == Alu::Sub { -factor } else { factor }, weights);
                }
            },
        }
    }
}

/// Builds diagrams of "this weighted sum is at most that".
#[derive(Default)]
struct Threshold {
    sums: IndexSet<Terms, FxBuildHasher>,
    /// The least and greatest value of each sum.
    bounds: Vec<(i128, i128)>,
    /// A sum's top variable, and the sum and the constant that are left when that is false and true.
    splits: FxHashMap<usize, (Level, [(usize, i128); 2])>,
    built: FxHashMap<(usize, i128), Bdd>,
}

impl Threshold {
    /// The number of the sum without its constant part, and that part.
    fn intern(&mut self, weights: BTreeMap<Bdd, i128>) -> (usize, i128) {
        let constant = weights.get(&Bdd::TRUE).copied().unwrap_or(0);
        let terms: Terms =
            weights.into_iter().filter(|&(bit, weight)| !bit.is_constant() && weight != 0).collect();
        let bounds =
            terms.iter().fold((0, 0), |(lo, hi), &(_, weight)| (lo + weight.min(0), hi + weight.max(0)));
        let (sum, new) = self.sums.insert_full(terms);
        self.bounds.extend(new.then_some(bounds));
        (sum, constant)
    }

    /// The result means nothing once there are more than [`MAX_SUMS`] sums.
    fn at_most(&mut self, sum: usize, bound: i128, bdd: &mut Manager) -> Result {
        let (least, greatest) = self.bounds[sum];
        if bound < least || bound >= greatest {
            return Ok((bound >= greatest).into());
        }
        if self.sums.len() > MAX_SUMS {
            return Ok(Bdd::FALSE);
        }
        if let Some(&known) = self.built.get(&(sum, bound)) {
            return Ok(known);
        }
        bdd.spend_outside(
            size_of::<(usize, i128, Bdd)>() * 2 * self.built.len()
                + self.sums.len() * self.sums[0].len() * 32,
        )?;
        if !self.splits.contains_key(&sum) {
            let level = self.sums[sum].iter().map(|&(bit, _)| bdd.level(bit)).fold(Level::MAX, Level::min);
            let [mut low, mut high] = [BTreeMap::new(), BTreeMap::new()];
            for &(bit, weight) in &self.sums[sum] {
                bdd.spend()?;
                let (if_false, if_true) = bdd.cofactors(bit, level);
                *low.entry(if_false).or_default() += weight;
                *high.entry(if_true).or_default() += weight;
            }
            let parts = [self.intern(low), self.intern(high)];
            self.splits.insert(sum, (level, parts));
        }
        let (level, [low, high]) = self.splits[&sum];
        let low = self.at_most(low.0, bound - low.1, bdd)?;
        let high = self.at_most(high.0, bound - high.1, bdd)?;
        let result = bdd.branch(level, low, high)?;
        self.built.insert((sum, bound), result);
        Ok(result)
    }
}
