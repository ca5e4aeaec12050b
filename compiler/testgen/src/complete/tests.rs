//! Completeness, against every implementation of small machines.

use fastrand::Rng;
use indexmap::IndexSet;

use super::machine::{Arc, Label, State, UNSTARTED};
use super::*;

/// Enough for a few attempts at the smallest machines.
const EFFORT: usize = 20_000;

/// A random machine. With `gaps`, some labels are not allowed; its last labels are its starts.
fn random(rng: &mut Rng, states: usize, inputs: Label, starts: Label, gaps: bool) -> Machine {
    let mut rows = vec![Vec::new(); states + 1];
    for (state, row) in rows.iter_mut().enumerate() {
        for label in if state == UNSTARTED { inputs..inputs + starts } else { 0..inputs } {
            if state == UNSTARTED || !gaps || rng.u8(..4) > 0 {
                row.push(Arc { label, output: rng.u32(..2), to: rng.usize(1..=states) });
            }
        }
    }
    let mut reachable = IndexSet::from([UNSTARTED]);
    let mut arcs = Vec::new();
    while let Some(&state) = reachable.get_index(arcs.len()) {
        arcs.push(
            rows[state].iter().map(|arc| Arc { to: reachable.insert_full(arc.to).0, ..*arc }).collect(),
        );
    }
    Machine::minimal(&arcs, (inputs + starts) as usize, &Limits::default()).unwrap()
}

/// An implementation, as far as the tests have used it: the target and output for each state and label.
type Table = Vec<Vec<Option<(State, u32)>>>;

/// Whether some implementation of at most `most` states passes the tests and yet can differ from the machine.
///
/// It fills in the table in every way as the tests come to its cells, so it meets every implementation.
fn escapes(machine: &Machine, tests: &[Word], table: &mut Table, used: usize, most: usize) -> bool {
    let mut gap = None;
    for test in tests {
        let (mut state, mut actual) = (UNSTARTED, UNSTARTED);
        for &label in test {
            let (to, output) = machine.step(state, label).expect("tests make only allowed moves");
            match table[actual][label as usize] {
                Some((_, given)) if given != output => return false,
                Some((next, _)) => (state, actual) = (to, next),
                None => {
                    gap = gap.into_iter().chain([(actual, label as usize, output)]).min();
                    break;
                }
            }
        }
    }
    if let Some((actual, label, output)) = gap {
        let found = (1..=most.min(used + 1)).any(|next| {
            table[actual][label] = Some((next, output));
            escapes(machine, tests, table, used.max(next), most)
        });
        table[actual][label] = None;
        return found;
    }
    let (mut pairs, mut at) = (IndexSet::from([(UNSTARTED, UNSTARTED)]), 0);
    while let Some(&(state, actual)) = pairs.get_index(at) {
        for arc in &machine.arcs[state] {
            match table[actual][arc.label as usize] {
                Some((next, output)) if output == arc.output => pairs.insert((arc.to, next)),
                _ => return true,
            };
        }
        at += 1;
    }
    false
}

fn is_complete(machine: &Machine, tests: &[Word], extra: u8) -> bool {
    let most = machine.states().len() + usize::from(extra);
    !escapes(machine, tests, &mut vec![vec![None; machine.labels]; most + 1], 0, most)
}

#[test]
fn no_wrong_implementation_of_a_small_machine_passes() {
    let (mut rng, limits) = (Rng::with_seed(1), Limits::default());
    let (mut with_twins, mut refused) = (0, 0);
    for round in 0..600 {
        let (extra_states, starts) = (round as u8 % 3, 1 + u32::from(round % 7 == 0));
        let states = rng.usize(2..=4 - usize::from(extra_states));
        let inputs = if states + usize::from(extra_states) == 4 { 2 } else { 3 };
        let machine = random(&mut rng, states, inputs, starts, round % 2 == 0);
        with_twins += usize::from(Separators::new(&machine, &limits).unwrap().twins().is_some());
        for method in [None, Some(Method::W), Some(Method::Wp), Some(Method::Uio), Some(Method::Ds)] {
            let longest = if round % 5 == 0 { 6 } else { usize::MAX };
            match words(&machine, Options { extra_states, method }, longest, EFFORT, &limits) {
                Ok(tests) => assert!(is_complete(&machine, &tests, extra_states), "{round} {method:?}"),
                Err(Refusal::Impossible(_)) if method.is_some() => refused += 1,
                Err(refusal) => panic!("{round} {method:?}: {refusal:?}"),
            }
        }
    }
    assert!(with_twins > 20 && refused > 4 * with_twins, "{with_twins} {refused}");
}

#[test]
fn an_extra_state_behind_a_repeated_input_needs_the_larger_suite() {
    let arc = |label| vec![Arc { label, output: 0, to: 1 }];
    let machine = Machine::minimal(&[arc(1), arc(0)], 2, &Limits::default()).unwrap();
    for extra_states in 0..5 {
        let options = Options { extra_states, method: None };
        let tests = words(&machine, options, usize::MAX, EFFORT, &Limits::default()).unwrap();
        assert!(is_complete(&machine, &tests, extra_states));
        assert!(!is_complete(&machine, &tests, extra_states + 1));
    }
}

#[test]
fn sampled_wrong_implementations_of_large_machines_fail() {
    let (mut rng, limits) = (Rng::with_seed(2), Limits::default());
    for extra_states in [0, 1] {
        let machine = random(&mut rng, 60, 4, 1, false);
        let tests =
            words(&machine, Options { extra_states, method: None }, usize::MAX, EFFORT, &limits).unwrap();
        let passes = |rows: &[Vec<Arc>], test: &Word| {
            let step = |(state, actual): (State, State), &label: &Label| {
                let arc = rows[actual].iter().find(|it| it.label == label)?;
                let (to, output) = machine.step(state, label)?;
                (arc.output == output).then_some((to, arc.to))
            };
            test.iter().try_fold((UNSTARTED, UNSTARTED), step).is_some()
        };
        assert!(tests.iter().all(|test| passes(&machine.arcs, test)));
        for _ in 0..2000 {
            let mut rows = machine.arcs.clone();
            let mut wrong = rng.usize(machine.states());
            if extra_states > 0 {
                // One arc leads to a copy of its target instead.
                let source = rng.usize(machine.states());
                let label = rng.usize(..4);
                let target = std::mem::replace(&mut rows[source][label].to, machine.size());
                wrong = rows.len();
                rows.push(machine.arcs[target].clone());
            }
            let arc = &mut rows[wrong][rng.usize(..4)];
            arc.to = 1 + (arc.to + rng.usize(..machine.size() - 2)) % (machine.size() - 1);
            assert!(!tests.iter().all(|test| passes(&rows, test)));
        }
    }
}
