//! Handing the follower the values that the leader's `choose`s have picked.

use super::outputs::all_equal;
use crate::circuit::gates::{Bus, Gates, Image, Wire};
use crate::circuit::{Choice, Options};

/// How many of `choices` are asked.
pub(super) fn count(gates: &mut Gates, choices: &[Choice]) -> Bus {
    choices.iter().fold(0.into(), |count, choice| gates.plus(&count, &Bus::unsigned([choice.guard])))
}

/// The position that the last of the follower's choices picks, and where it is not offered the leader's value.
/// Its n-th choice in a step is given the leader's n-th, and picks its first option if it cannot use that.
pub(super) fn answer(gates: &mut Gates, made: &[Choice], asked: &[Choice]) -> (Bus, Wire) {
    let (own, earlier) = asked.split_last().expect("one is being asked");
    let alike = |(a, b): (&Choice, &Choice)| a.guard == b.guard;
    if let Some(twin) = made.get(earlier.len())
        && made.iter().zip(asked).all(alike)
        && (&twin.kind, &twin.options, &twin.last) == (&own.kind, &own.options, &own.last)
    {
        return (Bus::unsigned(twin.inputs.iter().copied()), Wire::FALSE);
    }
    let number = count(gates, earlier);
    let mut position = Bus::from(0);
    let mut is_offered = Wire::FALSE;
    for (at, choice) in made.iter().enumerate().filter(|(_, choice)| choice.kind == own.kind) {
        let (their_number, value) = (count(gates, &made[..at]), choice.value(gates));
        let is_due = gates.equal(&number, &their_number);
        let (place, fits) = own.position_of(gates, &value);
        let counts = gates.all([choice.guard, is_due, fits]);
        position = gates.select(counts, &place, &position);
        is_offered = gates.or(is_offered, counts);
    }
    (position, gates.and(own.guard, !is_offered))
}

impl Options {
    pub(super) fn buses(&self) -> impl Iterator<Item = &Bus> {
        let (first, all) = match self {
            Options::From(first) => (Some(first), &[][..]),
            Options::Among(all) => (None, &all[..]),
        };
        first.into_iter().chain(all.iter().flatten())
    }
}

impl Choice {
    /// Its copy, as far as that is there before its inputs are.
    pub(super) fn asked(&self, image: &Image) -> Choice {
        let options = match &self.options {
            Options::From(first) => Options::From(image.bus(first)),
            Options::Among(all) => Options::Among(
                all.iter().map(|option| option.iter().map(|it| image.bus(it)).collect()).collect(),
            ),
        };
        let guard = image.of(self.guard);
        let last = image.bus(&self.last);
        Choice { guard, kind: self.kind.clone(), options, last, inputs: Vec::new(), position: 0.into() }
    }

    pub(super) fn copied(&self, image: &Image) -> Choice {
        let inputs = self.inputs.iter().map(|&wire| image.of(wire)).collect();
        Choice { inputs, position: image.bus(&self.position), ..self.asked(image) }
    }

    /// The scalars of the value that it picks.
    fn value(&self, gates: &mut Gates) -> Vec<Bus> {
        match &self.options {
            Options::From(first) => vec![gates.plus(first, &self.position)],
            Options::Among(all) => (1..).zip(&all[1..]).fold(all[0].clone(), |other, (at, option)| {
                let is_picked = gates.equal(&self.position, &at.into());
                option.iter().zip(&other).map(|(a, b)| gates.select(is_picked, a, b)).collect()
            }),
        }
    }

    /// The position of `value` among its options, and where it is one of them.
    fn position_of(&self, gates: &mut Gates, value: &[Bus]) -> (Bus, Wire) {
        match &self.options {
            Options::From(first) => {
                let position = gates.minus(&value[0], first);
                let below = gates.less(&position, &0.into());
                let above = gates.less(&self.last, &position);
                (position, gates.and(!below, !above))
            }
            Options::Among(all) => {
                (0..).zip(all).fold((0.into(), Wire::FALSE), |(position, found), (at, option)| {
                    let is_it = all_equal(gates, option, value);
                    (gates.select(is_it, &Bus::from(at), &position), gates.or(found, is_it))
                })
            }
        }
    }
}
