//! The cheapest cut sets, in order, however many others there are.
//!
//! The cost of the cheapest set of each family is known, so a walk can go straight to it. Each turning that the walk
//! does not take waits in a queue, under the cost of the cheapest set that way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Branch, Family, Item, UNIT};
use crate::{Doubt, Limits};

/// About how much memory each event of a listed set takes, once it has its name and has been written out.
const MEMBER_BYTES: usize = 192;

/// The least cost and the least size of some sets. Costs are whole numbers, so that equal ones are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Least {
    cost: u128,
    size: usize,
}

impl Least {
    fn plus(self, other: Least) -> Least {
        Least { cost: self.cost + other.cost, size: self.size + other.size }
    }

    fn minus(self, other: Least) -> Least {
        Least { cost: self.cost - other.cost, size: self.size - other.size }
    }
}

/// A set that is partly chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Walk {
    /// What it comes to at least.
    least: Least,
    /// The family to choose from next.
    at: usize,
    /// The variables so far, and the families to come back to: lists in the common table of links.
    chosen: Option<usize>,
    later: Option<usize>,
}

impl Family {
    /// The `most` cheapest sets with at most `max_size` variables, where a set costs the sum of its variables' `cost`.
    pub fn cheapest(
        &self,
        cost: impl Fn(usize) -> u128,
        most: usize,
        max_size: usize,
        limits: &Limits,
    ) -> Result<Vec<Vec<usize>>, Doubt> {
        let of_item = |item, least: &[Option<Least>]| match item {
            Item::Variable(variable) => Some(Least { cost: cost(variable), size: 1 }),
            Item::Family(inner) => least[inner],
        };
        let ways = |Branch { item, without, with }, least: &[Option<Least>]| {
            [least[without], of_item(item, least).zip(least[with]).map(|(a, b)| a.plus(b))]
        };
        let mut least = vec![None, Some(Least::default())];
        for &branch in &self.branches {
            let ways = ways(branch, &least).into_iter().flatten();
            least.push(ways.reduce(|a, b| Least { cost: a.cost.min(b.cost), size: a.size.min(b.size) }));
        }

        let mut sets = Vec::new();
        let mut links = Vec::<(usize, Option<usize>)>::new();
        let mut listed = 0;
        let start = least[self.root].map(|least| Walk { least, at: self.root, chosen: None, later: None });
        let mut queue = BinaryHeap::from_iter(
            start.filter(|it| it.least.size <= max_size).map(|it| (Reverse(it.least.cost), 0, it)),
        );
        // Among walks of one cost the newest goes first, or ties would be searched in breadth.
        for turn in 1.. {
            let Some((_, _, mut walk)) = queue.pop().filter(|_| sets.len() < most) else { break };
            limits.check_at(turn, 2 * (size_of_val(&links[..]) + size_of_val(queue.as_slice())) + listed)?;
            while let (UNIT, Some(link)) = (walk.at, walk.later) {
                (walk.at, walk.later) = links[link];
            }
            let (Some(branch), Some(here)) = (self.branch(walk.at), least[walk.at]) else {
                let chosen = std::iter::successors(walk.chosen, |&link| links[link].1);
                sets.push(chosen.map(|link| links[link].0).collect());
                listed += MEMBER_BYTES * (walk.least.size + 4);
                continue;
            };
            for (takes, way) in [false, true].into_iter().zip(ways(branch, &least)) {
                let Some(least) =
                    way.map(|it| walk.least.minus(here).plus(it)).filter(|it| it.size <= max_size)
                else {
                    continue;
                };
                let mut link = |value, rest| {
                    links.push((value, rest));
                    Some(links.len() - 1)
                };
                let next = match branch.item {
                    _ if !takes => Walk { least, at: branch.without, ..walk },
                    Item::Variable(it) => {
                        Walk { least, at: branch.with, chosen: link(it, walk.chosen), ..walk }
                    }
                    Item::Family(inner) => {
                        Walk { least, at: inner, later: link(branch.with, walk.later), ..walk }
                    }
                };
                queue.push((Reverse(least.cost), turn, next));
            }
        }
        Ok(sets)
    }
}
