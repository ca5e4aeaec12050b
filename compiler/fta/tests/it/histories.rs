//! Small generated trees in which order matters, against every order in which their events can occur.

use faultweave_fta::{Forest, Gate, Kind, Law, Limits, Moment, Probability, Question, Ties, analyse};

use crate::{EVERYTHING, events, everything, grow, is_close, value};

const EVENTS: usize = 5;
const RATE: f64 = 0.7;

/// Whether the last node is true once the events have occurred in this order.
fn outcome(forest: &Forest, order: &[usize]) -> bool {
    // The step at which each node last became true, while it is.
    let mut since: Vec<Option<usize>> = vec![None; forest.nodes.len()];
    for step in 0..=order.len() {
        for (at, node) in forest.nodes.iter().enumerate() {
            let inputs: Vec<_> = node.inputs().iter().map(|it| since[it.index()]).collect();
            let is_true = match node.kind {
                Kind::Gate(Gate::Pand(Ties::InOrder), _) => inputs[0].is_some() && inputs.is_sorted(),
                Kind::Gate(Gate::Pand(_), _) => inputs[0].is_some() && inputs.is_sorted_by(|a, b| a < b),
                Kind::Gate(Gate::Por(_), _) => {
                    inputs[0].is_some() && inputs.iter().all(|it| it.is_none() || *it >= inputs[0])
                }
                Kind::Gate(Gate::Latched, _) => inputs[0].or(since[at]).is_some(),
                Kind::Gate(gate, _) => value(gate, &Vec::from_iter(inputs.iter().map(Option::is_some))),
                _ => order[..step].contains(&at),
            };
            since[at] = since[at].or(Some(step)).filter(|_| is_true);
        }
    }
    since[since.len() - 1].is_some()
}

/// Every sequence of different events.
fn orders() -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new()];
    let mut next = 0;
    while let Some(order) = all.get(next).cloned() {
        all.extend((0..EVENTS).filter(|it| !order.contains(it)).map(|it| [&order[..], &[it]].concat()));
        next += 1;
    }
    all
}

/// The probability of one order of `k` events. The rates are equal, so all orders of the same events are equally likely.
fn weight(k: usize) -> f64 {
    let yes = 1.0 - (-RATE).exp();
    (1..=k).map(|i| yes / i as f64).product::<f64>() * (1.0 - yes).powi((EVENTS - k) as i32)
}

/// Whether the figure was exact. An exact figure must be right, and bounds must hold.
fn check(seed: u64, kinds: &[Gate], orders: &[Vec<usize>]) -> bool {
    let (mut dice, (mut forest, _)) = (fastrand::Rng::with_seed(seed), events(vec![Law::Rate(RATE); EVENTS]));
    let count = dice.usize(1..8);
    let top = grow(&mut forest, &mut dice, kinds, count);
    let failing: Vec<_> = orders.iter().filter(|order| outcome(&forest, order)).collect();
    let (expected, found) =
        (failing.iter().map(|order| weight(order.len())).sum::<f64>(), everything(&forest, top));

    let sets = found.cut_sets.unwrap().listed;
    for order in failing {
        let has_occurred = |name: &String| order.contains(&name[1..].parse().unwrap());
        assert!(
            sets.iter().any(|set| set.events.iter().all(has_occurred)),
            "seed {seed}: no cut set in {order:?}"
        );
    }
    match found.probability {
        Probability::Exact(it) => assert!(is_close(it, expected), "seed {seed}: {it}, not {expected}"),
        Probability::Between { lower, upper, ref reason } => {
            assert!(
                lower - 1e-12 <= expected && expected <= upper + 1e-12 && !reason.is_empty(),
                "seed {seed}"
            );
        }
    }
    matches!(found.probability, Probability::Exact(_))
}

#[test]
fn order_among_lasting_failures_has_an_exact_figure() {
    let dynamic =
        [Gate::Pand(Ties::InOrder), Gate::Pand(Ties::OutOfOrder), Gate::Por(Ties::InOrder), Gate::Latched];
    let (kinds, orders) =
        ([&[Gate::And, Gate::Or, Gate::Or, Gate::AtLeast(0)][..], &dynamic].concat(), orders());
    (0..400).for_each(|seed| assert!(check(seed, &kinds, &orders), "seed {seed}"));
}

#[test]
fn with_negation_a_figure_is_exact_or_a_bound() {
    let (kinds, orders) =
        ([Gate::And, Gate::Or, Gate::Not, Gate::Xor, Gate::Pand(Ties::InOrder), Gate::Latched], orders());
    let exact = (0..400).filter(|&seed| check(seed, &kinds, &orders)).count();
    assert!((200..400).contains(&exact), "{exact}");
}

/// Whether the figure was exact, for a top that counts if it is ever true. `idle` events of rate 0 change no figure,
/// but can make the tree too large for a chain.
fn check_ever(seed: u64, idle: usize, orders: &[Vec<usize>]) -> bool {
    let kinds = [
        Gate::And,
        Gate::Or,
        Gate::AtLeast(0),
        Gate::Not,
        Gate::Xor,
        Gate::Pand(Ties::InOrder),
        Gate::Latched,
    ];
    let (mut dice, (mut forest, _)) = (fastrand::Rng::with_seed(seed), events(vec![Law::Rate(RATE); EVENTS]));
    let count = dice.usize(1..8);
    let top = grow(&mut forest, &mut dice, &kinds, count);
    let is_reached = |order: &&Vec<usize>| (0..=order.len()).any(|steps| outcome(&forest, &order[..steps]));
    let expected: f64 = orders.iter().filter(is_reached).map(|order| weight(order.len())).sum();
    let at_end: f64 = orders.iter().filter(|it| outcome(&forest, it)).map(|it| weight(it.len())).sum();

    let mut inputs = Vec::from_iter((0..idle).map(|_| forest.add("idle", Kind::event(Law::Rate(0.0)))));
    inputs.push(top);
    let top = forest.formula(Gate::Or, inputs);
    let found = analyse(&forest, top, &Question { moment: Moment::Worst, ..EVERYTHING }, &Limits::default());
    let [lower, upper] = found.probability.bounds();
    assert!(lower - 1e-12 <= expected && expected <= upper + 1e-12, "seed {seed}: {found:?}, not {expected}");
    assert!(found.at_end.is_none_or(|it| is_close(it, at_end)), "seed {seed}: {found:?}, not {at_end}");
    lower == upper
}

#[test]
fn a_small_top_that_can_pass_has_the_probability_that_it_is_ever_true() {
    let orders = orders();
    (0..300).for_each(|seed| assert!(check_ever(seed, 0, &orders), "seed {seed}"));
}

#[test]
fn a_large_top_that_can_pass_has_bounds_of_that() {
    let orders = orders();
    let exact = (0..300).filter(|&seed| check_ever(seed, 12, &orders)).count();
    assert!((50..250).contains(&exact), "{exact}");
}
