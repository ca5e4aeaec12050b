//! Small generated trees against their truth tables.

use std::collections::BTreeSet;

use faultweave_fta::{Forest, Gate, Kind, Law, Limits, Question, analyse};

use crate::{EVERYTHING, events, everything, exact, grow, is_close, value};

/// The value of the last node for each set of events, which is a number with a bit for each.
fn table(forest: &Forest, events: usize) -> Vec<bool> {
    let row = |set: usize| {
        let mut values = Vec::<bool>::new();
        for (at, node) in forest.nodes.iter().enumerate() {
            values.push(match &node.kind {
                Kind::Constant(it) => *it,
                Kind::Event { .. } => set >> at & 1 == 1,
                Kind::Gate(gate, inputs) => {
                    value(*gate, &Vec::from_iter(inputs.iter().map(|it| values[it.index()])))
                }
            });
        }
        values[values.len() - 1]
    };
    (0..1 << events).map(row).collect()
}

fn probability(table: &[bool], figures: &[f64]) -> f64 {
    let weight = |set: usize| {
        (0..).zip(figures).map(|(at, p)| if set >> at & 1 == 1 { *p } else { 1.0 - p }).product::<f64>()
    };
    (0..table.len()).filter(|&set| table[set]).map(weight).sum()
}

fn minimal_sets(table: &[bool]) -> BTreeSet<Vec<String>> {
    let is_minimal = |&set: &usize| table[set] && (0..set).all(|other| other & set != other || !table[other]);
    let names = |set: usize| (0..10).filter(|at| set >> at & 1 == 1).map(|at| format!("e{at}")).collect();
    (0..table.len()).filter(is_minimal).map(names).collect()
}

fn check(seed: u64, kinds: &[Gate]) {
    let mut dice = fastrand::Rng::with_seed(seed);
    let figures: Vec<_> =
        (0..dice.usize(2..=9)).map(|_| [0.5, 0.1, 0.9, 1e-6, 0.03, 0.0, 1.0, 0.2][dice.usize(..8)]).collect();
    let (mut forest, _) = events(figures.iter().map(|&it| Law::Probability(it)));
    if seed.is_multiple_of(5) {
        forest.add("house", Kind::Constant(dice.bool()));
    }
    let count = dice.usize(1..16);
    let top = grow(&mut forest, &mut dice, kinds, count);
    let (table, found) = (table(&forest, figures.len()), everything(&forest, top));
    let whole = probability(&table, &figures);
    assert!(is_close(exact(&found), whole), "seed {seed}: {found:?}, not {whole}");

    let (expected, sets) = (minimal_sets(&table), found.cut_sets.unwrap());
    assert_eq!(BTreeSet::from_iter(sets.listed.iter().map(|it| it.events.clone())), expected, "seed {seed}");
    assert_eq!((sets.listed.len(), &sets.count), (expected.len(), &expected.len().into()), "seed {seed}");
    let of_order = |order| expected.iter().filter(move |it| it.len() == order);
    let by_order = (0..10).map(|order| (order, of_order(order).count())).filter(|it| it.1 > 0);
    assert_eq!(sets.by_order, Vec::from_iter(by_order.map(|(order, n)| (order, n.into()))), "seed {seed}");
    assert_eq!(sets.single_points, Vec::from_iter(of_order(1).flatten().cloned()), "seed {seed}");
    let weights: Vec<_> = sets.listed.iter().map(|it| it.probability.unwrap()).collect();
    assert!(weights.is_sorted_by(|&a, &b| a > b || is_close(a, b)), "seed {seed}: {weights:?}");

    let few =
        analyse(&forest, top, &Question { list: 2, max_order: Some(2), ..EVERYTHING }, &Limits::default());
    let (few, small) =
        (few.cut_sets.unwrap(), Vec::from_iter(sets.listed.iter().filter(|it| it.events.len() <= 2)));
    assert_eq!((few.count, few.listed.len()), (small.len().into(), small.len().min(2)), "seed {seed}");
    assert_eq!(few.are_all, small.len() == expected.len(), "seed {seed}");
    for (found, expected) in few.listed.iter().zip(small) {
        assert!(is_close(found.probability.unwrap(), expected.probability.unwrap()), "seed {seed}");
    }

    for it in found.importance.iter().filter(|_| whole > 0.0) {
        let at: usize = it.event[1..].parse().unwrap();
        let [without, with] =
            [0.0, 1.0].map(|p| probability(&table, &[&figures[..at], &[p], &figures[at + 1..]].concat()));
        assert!(
            is_close(it.achievement, with / whole) && is_close(it.reduction, whole / without),
            "seed {seed}: {it:?}"
        );
        assert!((it.birnbaum - (with - without)).abs() <= 1e-12 * with.max(without), "seed {seed}: {it:?}");
        assert!(
            (it.fussell_vesely - (1.0 - without / whole)).abs() <= 1e-9 * (1.0 + without / whole),
            "seed {seed}"
        );
    }
}

#[test]
fn coherent_trees() {
    (0..1500).for_each(|seed| check(seed, &[Gate::And, Gate::Or, Gate::And, Gate::Or, Gate::AtLeast(0)]));
}

#[test]
fn trees_with_negation() {
    (0..1500).for_each(|seed| {
        check(seed, &[Gate::And, Gate::Or, Gate::And, Gate::Or, Gate::AtLeast(0), Gate::Not, Gate::Xor])
    });
}
