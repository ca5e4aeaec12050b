//! The arguments and choices that are tried where there are too many to try them all.
//!
//! A spec mostly acts alike on all values between two constants that it compares them with. So a wide range is
//! stood in for by its ends and by each such threshold with its neighbours. A sample says whether it is complete,
//! since a search that leaves values out can find runs but prove nothing.

mod thresholds;

use std::collections::{BTreeSet, VecDeque};
use std::ops::{Range, RangeInclusive};

use fastrand::Rng;
use faultweave_model::interp::{Config, Interpreter, Menu, Move, Outcome, Stop};
use faultweave_model::ir::*;

use self::thresholds::Thresholds;

/// A range with no more values than this is tried whole, and of a wider one at most so many.
const NARROW: u64 = 16;
const MAX_VALUES: usize = 64;
/// How many things an input may be for, if random moves are to go through them all.
const MANY_THINGS: Range<u64> = 7..512;
/// How many ways to answer the choices of one step are tried, unless more are asked for.
pub const USUAL_WAYS: usize = 512;

/// Some of the possibilities, and whether they are all.
pub struct Sample<T> {
    /// Those that are tried.
    pub items: Vec<T>,
    /// Whether there are no others.
    pub is_whole: bool,
}

/// The values of a spec at which something may change: the ends of each range, and each threshold with its neighbours.
pub struct Sampler {
    /// For each parameter of each input.
    arguments: IndexVec<EventId, Vec<Vec<i64>>>,
    constants: BTreeSet<i64>,
}

fn around(thresholds: &BTreeSet<i64>, (lo, hi): (i64, i64)) -> Vec<i64> {
    if hi.abs_diff(lo) < NARROW {
        return (lo..=hi).collect();
    }
    let near = thresholds.range(lo..=hi).flat_map(|&n| [n.saturating_sub(1), n, n.saturating_add(1)]);
    let all = near.chain([lo, lo + 1, lo.midpoint(hi), hi]).filter(|n| (lo..=hi).contains(n));
    BTreeSet::from_iter(all).into_iter().collect()
}

/// The values of the first parameter of an input, if that looks as if it said which of many things the others are for.
pub fn indices(input: &Event) -> Option<RangeInclusive<i64>> {
    let [Param { ty: Type::Int { lo, hi }, .. }, _, ..] = input.params[..] else { return None };
    MANY_THINGS.contains(&hi.abs_diff(lo)).then_some(lo..=hi)
}

/// At most `most` of `values`, evenly spread, with the first and the last among them.
fn spread(values: &[i64], most: usize) -> Vec<i64> {
    let count = most.clamp(1, values.len());
    (0..count).map(|nth| values[nth * (values.len() - 1) / (count - 1).max(1)]).collect()
}

impl Sampler {
    /// The sampler of `model`.
    pub fn new(model: &Model) -> Sampler {
        let (Thresholds { of, all, .. }, none) = (Thresholds::new(model), BTreeSet::new());
        let of_event = |(id, event): (EventId, &Event)| {
            let params = event.params.iter().enumerate();
            // A threshold of a sum is met where each element has its share.
            let count = indices(event).map_or(1, |all| all.count() as i64);
            let with_shares =
                |at| of.get(&(id, at)).unwrap_or(&none).iter().flat_map(|&it| [it, it / count]).collect();
            params.map(|(at, param)| around(&with_shares(at), param.ty.bounds())).collect()
        };
        Sampler { arguments: model.events.iter_enumerated().map(of_event).collect(), constants: all }
    }

    /// The values for a `choose` from a range with these bounds.
    pub fn choices(&self, bounds: (i64, i64)) -> Vec<i64> {
        around(&self.constants, bounds)
    }

    /// For each scalar of the arguments of an input: its bounds, and its values.
    pub fn scalars<'a>(
        &'a self,
        model: &'a Model,
        event: EventId,
    ) -> impl Iterator<Item = ((i64, i64), &'a [i64])> {
        let params = model.events[event].params.iter().zip(&self.arguments[event]);
        params.flat_map(|(param, values)| {
            std::iter::repeat_n((param.ty.bounds(), &values[..]), param.ty.cells())
        })
    }

    /// Values for each scalar of the arguments of an input, which make about `lists` argument lists at most.
    pub(crate) fn values(&self, model: &Model, event: EventId, lists: usize) -> Vec<Vec<i64>> {
        let scalars = Vec::from_iter(self.scalars(model, event));
        let (mut values, mut lists) = (vec![Vec::new(); scalars.len()], lists as f64);
        // Those with few values choose first, and leave the rest of their share to the others.
        let mut order = Vec::from_iter(0..scalars.len());
        order.sort_by_key(|&at| scalars[at].1.len());
        for (done, at) in order.into_iter().enumerate() {
            let share =
                if lists < 1.0 { 1.0 } else { lists.powf(1.0 / (scalars.len() - done) as f64).max(2.0) };
            values[at] = spread(scalars[at].1, MAX_VALUES.min(share as usize));
            lists /= values[at].len() as f64;
        }
        values
    }

    /// The moves of an input: all if there are no more than `whole`, and else about `sampled` at most.
    pub(crate) fn moves(&self, model: &Model, event: EventId, whole: usize, sampled: usize) -> Sample<Move> {
        let declared = &model.events[event];
        let most = declared.affordable_lists(whole);
        let mut lists = Vec::from_iter(declared.argument_lists().take(most + 1));
        let mut is_whole = lists.len() <= most;
        if !is_whole {
            let values = self.values(model, event, declared.affordable_lists(sampled));
            let list = |mut number: usize| {
                let digit = |values: &Vec<i64>| {
                    let value = values[number % values.len()];
                    number /= values.len();
                    value
                };
                declared.assemble(&Vec::from_iter(values.iter().map(digit)))
            };
            lists = (0..values.iter().map(Vec::len).product()).map(list).collect();
            is_whole = declared.argument_lists().nth(lists.len()).is_none();
        }
        Sample { items: lists.into_iter().map(|args| Move::Input(event, args)).collect(), is_whole }
    }

    /// Random scalars for the arguments of an input. Most are among its values; the others lie near one, or anywhere.
    pub(crate) fn draw(&self, model: &Model, event: EventId, rng: &mut Rng) -> Vec<i64> {
        let scalar = |((lo, hi), values): ((i64, i64), &[i64])| {
            let value = values[rng.u32(..values.len() as u32) as usize];
            match rng.u8(..8) {
                _ if hi.abs_diff(lo) < NARROW => value,
                0 | 1 => rng.i64(lo..=hi),
                2 => {
                    let reach = (hi.abs_diff(lo) / 2) >> rng.u32(..hi.abs_diff(lo).ilog2());
                    value.saturating_add(rng.i64(-(reach as i64)..=reach as i64)).clamp(lo, hi)
                }
                _ => value,
            }
        };
        self.scalars(model, event).map(scalar).collect()
    }

    /// The outcomes of a move that settle, among those whose choices begin with `fixed`.
    pub fn outcomes(
        &self,
        interp: &Interpreter<'_>,
        from: &Config,
        action: &Move,
        fixed: &[Value],
    ) -> Sample<Outcome> {
        let Sample { items, is_whole } = self.ways(interp, from, (action, fixed), USUAL_WAYS);
        Sample { items: items.into_iter().map(|it| it.0).filter(|it| it.end.is_ok()).collect(), is_whole }
    }

    /// At most `most` outcomes of a move whose choices begin with `fixed`, each with the positions of its choices.
    /// A range is tried whole if that takes no more than an eighth of them.
    pub(crate) fn ways(
        &self,
        interp: &Interpreter<'_>,
        from: &Config,
        (action, fixed): (&Move, &[Value]),
        most: usize,
    ) -> Sample<(Outcome, Vec<u64>)> {
        let mut sample = Sample { items: Vec::new(), is_whole: true };
        let mut pending = VecDeque::from([Vec::new()]);
        for _ in 0..most {
            let Some(mut positions) = pending.pop_front() else { break };
            let mut asked = 0;
            let outcome = interp.search_step(from, action, &mut |_: &Type, menu: Menu<'_>| {
                if asked == positions.len() {
                    let options = match (fixed.get(asked), menu) {
                        (Some(value), _) => vec![menu.position(value)?],
                        (None, Menu::Among(options)) => (0..options.len() as u64).collect(),
                        (None, Menu::Range(lo, hi)) if hi.abs_diff(lo) < most as u64 / 8 => {
                            (0..=hi.abs_diff(lo)).collect()
                        }
                        (None, Menu::Range(lo, hi)) => {
                            sample.is_whole = false;
                            let values = spread(&around(&self.constants, (lo, hi)), MAX_VALUES);
                            values.into_iter().map(|value| value.abs_diff(lo)).collect()
                        }
                    };
                    let others = options[1..].iter().take((most + 1).saturating_sub(pending.len()));
                    pending.extend(others.map(|&other| [&positions[..], &[other]].concat()));
                    positions.push(options[0]);
                }
                asked += 1;
                menu.get(positions[asked - 1])
            });
            let is_endless = outcome.end == Err(Stop::TooMuchWork);
            sample.items.extend((asked >= fixed.len() || is_endless).then_some((outcome, positions)));
            if is_endless {
                return Sample { is_whole: false, ..sample };
            }
        }
        sample.is_whole &= pending.is_empty();
        sample
    }
}
