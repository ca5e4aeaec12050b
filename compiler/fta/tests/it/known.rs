//! Figures that follow from a formula, and trees that are too large for anything naive.

use faultweave_fta::{
    BetaGroup, BigUint, Dependency, Doubt, Forest, Gate, Kind, Law, Limits, NodeId, Probability, Question,
    Ties, analyse,
};

use crate::{EVERYTHING, events, everything, exact, grow, is_close};

const PAND: Gate = Gate::Pand(Ties::InOrder);

fn exposed(mean: f64) -> f64 {
    -(-mean).exp_m1()
}

#[test]
fn a_tiny_probability_from_a_markov_chain_keeps_its_digits() {
    let (mut forest, events) = events(vec![Law::Rate(1e-9); 4]);
    let top = forest.formula(PAND, events);
    assert!(is_close(exact(&everything(&forest, top)), exposed(1e-9).powi(4) / 24.0));
}

#[test]
fn rates_that_are_far_apart() {
    let (mut forest, events) = events([Law::Rate(1e5), Law::Rate(1e-3)]);
    let top = forest.formula(PAND, events);
    let expected = exposed(1e-3) - 1e-3 / (1e5 + 1e-3);
    assert!(is_close(exact(&everything(&forest, top)), expected));
}

#[test]
fn pand_of_probabilities_is_only_bounded() {
    let (mut forest, events) = events(vec![Law::Probability(0.5); 2]);
    let top = forest.formula(PAND, events);
    let found = everything(&forest, top);
    assert!(matches!(found.probability, Probability::Between { lower: 0.0, upper: 0.25, .. }), "{found:?}");
    assert!(!found.cut_sets.unwrap().are_sufficient && found.importance.is_empty());
}

#[test]
fn an_open_order_of_dependent_failures_gives_bounds() {
    let (mut forest, events) = events([Law::Rate(1.0), Law::Rate(0.0), Law::Rate(0.0)]);
    let top = forest.formula(PAND, events[1..].to_vec());
    forest.dependencies.push(Dependency {
        name: "d".into(),
        trigger: events[0],
        dependents: events[1..].to_vec(),
    });
    let found = everything(&forest, top).probability;
    assert!(
        matches!(found, Probability::Between { lower: 0.0, upper, .. } if is_close(upper, exposed(1.0))),
        "{found:?}"
    );
}

#[test]
fn events_that_bring_each_other_about() {
    let (mut forest, events) = events(vec![Law::Rate(0.1); 3]);
    for at in 0..3 {
        forest.dependencies.push(Dependency {
            name: "d".into(),
            trigger: events[(at + 1) % 3],
            dependents: vec![events[at]],
        });
    }
    let top = forest.formula(Gate::And, events);
    let found = everything(&forest, top);
    assert!(is_close(exact(&found), exposed(0.3)));
    assert_eq!(found.cut_sets.unwrap().single_points, ["e0", "e1", "e2"]);
}

#[test]
fn a_spare_that_is_also_in_plain_use_is_not_dormant() {
    let (mut forest, events) = events([Law::Rate(1.0)]);
    let cold = forest.add("cold", Kind::Event { law: Law::Rate(1.0), dormancy: 0.0 });
    let spare = forest.formula(Gate::Spare, vec![events[0], cold]);
    assert!(is_close(exact(&everything(&forest, spare)), 1.0 - 2.0 * (-1.0_f64).exp()));
    let top = forest.formula(Gate::And, vec![spare, cold]);
    assert!(is_close(exact(&everything(&forest, top)), exposed(1.0).powi(2)));
}

#[test]
fn many_like_events_under_a_pand() {
    let (mut forest, events) = events(vec![Law::Rate(5.0); 120]);
    let halves = events.chunks(60).map(|it| forest.formula(Gate::And, it.to_vec())).collect();
    let top = forest.formula(PAND, halves);
    assert!(is_close(exact(&everything(&forest, top)), exposed(5.0).powi(120) / 2.0));
}

#[test]
fn a_beta_factor_takes_its_share_of_the_rate() {
    let (mut forest, members) = events(vec![Law::Rate(0.5); 2]);
    let top = forest.formula(Gate::And, members.clone());
    forest.groups.push(BetaGroup { name: "both".into(), title: None, beta: 0.1, members: members.clone() });
    let found = everything(&forest, top);
    assert!(is_close(exact(&found), exposed(0.05) + (1.0 - exposed(0.05)) * exposed(0.45).powi(2)));
    assert_eq!(found.cut_sets.unwrap().single_points, ["both"]);
    assert!(is_close(exact(&everything(&forest, members[0])), exposed(0.5)));
}

#[test]
fn a_proof_test_starts_the_exposure_again() {
    let (forest, events) = events([Law::Tested { rate: 0.01, first: 0.1, interval: 0.1 }]);
    for (mission, since, longest) in [(0.05, 0.05, 0.05), (0.25, 0.05, 0.1), (0.3, 0.1, 0.1), (0.8, 0.1, 0.1)]
    {
        let found = analyse(&forest, events[0], &Question { mission, ..EVERYTHING }, &Limits::default());
        assert!(is_close(exact(&found), exposed(0.01 * since)), "{mission}");
        assert!(is_close(found.peak.unwrap(), exposed(0.01 * longest)), "{mission}");
    }
}

#[test]
fn counts_beyond_any_machine_word() {
    let (mut forest, events) = events(vec![Law::Probability(0.1); 600]);
    let ors = events.chunks(3).map(|it| forest.formula(Gate::Or, it.to_vec())).collect();
    let top = forest.formula(Gate::And, ors);
    let sets =
        analyse(&forest, top, &Question { list: 5, ..EVERYTHING }, &Limits::default()).cut_sets.unwrap();
    let count = BigUint::from(3_u32).pow(200);
    assert_eq!((sets.count, sets.by_order, sets.listed.len()), (count.clone(), vec![(200, count)], 5));
}

/// A chain of gates, each over an event and the gate before; `link` makes one.
fn chain(link: impl Fn(&mut Forest, usize, NodeId, NodeId) -> NodeId) -> (Forest, NodeId) {
    let (mut forest, events) = events(vec![Law::Probability(1e-6); 100_001]);
    let top = (1..events.len()).fold(events[0], |below, at| link(&mut forest, at, events[at], below));
    (forest, top)
}

#[test]
fn chains_of_100_000_gates_need_no_large_stack() {
    let question = Question { list: 3, ..EVERYTHING };
    let count = |(forest, top): (Forest, NodeId)| {
        analyse(&forest, top, &question, &Limits::default()).cut_sets.unwrap().count
    };
    assert_eq!(count(chain(|forest, _, a, b| forest.formula(Gate::Or, vec![a, b]))), 100_001_u32.into());
    let alternate = |at: usize| if at.is_multiple_of(2) { Gate::Or } else { Gate::And };
    assert_eq!(count(chain(|forest, at, a, b| forest.formula(alternate(at), vec![a, b]))), 50_001_u32.into());
    // Neighbours share an event, so there are no modules, and one diagram has all the levels.
    let neighbours = |forest: &mut Forest, _, event: NodeId, below| {
        let pair = forest.formula(Gate::And, vec![event, event - 1]);
        forest.formula(Gate::Or, vec![pair, below])
    };
    assert_eq!(count(chain(neighbours)), 100_000_u32.into());
}

#[test]
fn a_cycle_is_found() {
    let (mut forest, events) = events([Law::missing()]);
    let a = forest.formula(Gate::Or, events.clone());
    let b = forest.formula(Gate::And, vec![events[0], a]);
    assert_eq!(forest.cycle(), None);
    forest.nodes[a].kind = Kind::Gate(Gate::Or, vec![b]);
    assert_eq!(forest.cycle(), Some(vec![a, b]));
}

#[test]
fn a_limit_gives_no_figure() {
    let (mut dice, (mut forest, _)) = (fastrand::Rng::with_seed(1), events(vec![Law::Probability(0.1); 300]));
    let mut triple = |forest: &mut Forest| {
        forest.formula(Gate::And, (0..3).map(|_| NodeId::new(dice.usize(..300))).collect())
    };
    let triples = (0..600).map(|_| triple(&mut forest)).collect();
    let hard = forest.formula(Gate::Or, triples);
    let found = analyse(&forest, hard, &EVERYTHING, &Limits { bytes: 4 << 20, ..Limits::default() });
    assert!(matches!(found.probability, Probability::Between { lower: 0.0, upper: 1.0, .. }));
    assert_eq!((found.halt, found.cut_sets), (Some(Doubt::Memory), None));

    let top = grow(&mut forest, &mut dice, &[Gate::And], 1);
    let found = analyse(
        &forest,
        top,
        &EVERYTHING,
        &Limits { interrupted: std::sync::Arc::new(|| true), ..Limits::default() },
    );
    assert_eq!(found.halt, Some(Doubt::Interrupted));
}

#[test]
fn a_huge_vote_is_refused_before_it_is_written_out() {
    let (mut forest, events) = events(vec![Law::Probability(0.1); 100_000]);
    let top = forest.formula(Gate::AtLeast(50_000), events);
    let found = analyse(&forest, top, &EVERYTHING, &Limits { bytes: 1 << 30, ..Limits::default() });
    assert_eq!(found.halt, Some(Doubt::Memory));
}
