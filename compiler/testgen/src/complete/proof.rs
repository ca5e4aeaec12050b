//! What a suite must show in order to be complete. The [`Planner`] finds cheap ways to show it.
//!
//! Both arguments count: were the implementation wrong and yet passed, the nodes that are apart would be
//! more states than it has.

use fastrand::Rng;
use faultweave_search::Limits;

use super::catalogue::Catalogue;
use super::evidence::NodeId;
use super::machine::{Label, State, Word, maximal};
use super::planner::{Planner, Problem, Weights};
use super::refusal::Refusal;
use super::separators::Separators;

/// The most attempts at a shorter suite, for each arc.
const ATTEMPTS_PER_ARC: usize = 8;

/// The shortest of several complete suites. `longest` bounds the steps of a test where it can, and no
/// further attempt is begun that would take the work beyond `effort`.
pub fn suite(
    separators: &Separators<'_>,
    extra: usize,
    longest: usize,
    effort: usize,
    limits: &Limits,
) -> Result<Vec<Word>, Refusal> {
    let problem = Problem { separators, catalogue: Catalogue::new(separators, limits)?, longest, limits };
    let (mut rng, has_twins) = (Rng::with_seed(0), separators.twins().is_some());
    let mut attempt = |weights: Option<Weights>| {
        let weights = weights.map_or_else(Weights::default, |weights| weights.varied(&mut rng));
        let mut planner = Planner::new(&problem, weights, rng.fork());
        if has_twins { count_states(&mut planner, extra) } else { confirm_arcs(&mut planner, extra) }?;
        Ok::<_, Refusal>((maximal(planner.evidence.tests), weights, planner.work))
    };
    let steps = |tests: &[Word]| tests.iter().map(Vec::len).sum::<usize>();
    let (mut best, mut weights, mut work) = attempt(None)?;
    let first = work;
    for _ in 0..ATTEMPTS_PER_ARC * separators.machine.arcs.iter().map(Vec::len).sum::<usize>() {
        if work + first > effort {
            break;
        }
        // A limit ends only the search for a shorter suite.
        let Ok((tests, tried, spent)) = attempt(Some(weights)) else { break };
        work += spent;
        if steps(&tests) <= steps(&best) {
            (best, weights) = (tests, tried);
        }
    }
    Ok(best)
}

/// Makes `node` apart from the settled node of every other state.
fn identify(planner: &mut Planner<'_>, node: NodeId) -> Result<(), Refusal> {
    if !planner.evidence.nodes[node].identified {
        let state = planner.evidence.nodes[node].state;
        planner.separate(node, planner.problem.separators.rivals(state).collect())?;
        planner.evidence.nodes[node].identified = true;
    }
    Ok(())
}

/// Where all states differ: proves of one arc after another that it leads where its target's access word does.
///
/// Suppose that it does not, and follow a shortest word that shows it from both places. Each of its first
/// `extra + 1` prefixes leads to a pair of different states of the implementation. Each pair holds a state
/// that neither the settled nodes nor the earlier pairs do, provided that its nodes are apart from those of
/// theirs that the machine tells from them. That is one state too many.
fn confirm_arcs(planner: &mut Planner<'_>, extra: usize) -> Result<(), Refusal> {
    for state in planner.machine.states().rev() {
        identify(planner, state)?;
    }
    while let Some((state, label)) = planner.next_arc() {
        let node = planner.run(state, &[label])?;
        let pair = [node, planner.evidence.nodes[node].state];
        pair.into_iter().try_for_each(|node| identify_below(planner, node, extra))?;
        separate_pairs(planner, pair, extra, &mut Vec::new())?;
        planner.evidence.confirm(state, label);
    }
    Ok(())
}

fn labels(planner: &Planner<'_>, node: NodeId) -> Vec<Label> {
    planner.machine.arcs[planner.evidence.nodes[node].state].iter().map(|arc| arc.label).collect()
}

/// Identifies all that is within `depth` steps of `node`; the deepest first, which often does for the rest.
fn identify_below(planner: &mut Planner<'_>, node: NodeId, depth: usize) -> Result<(), Refusal> {
    if depth > 0 {
        for label in labels(planner, node) {
            let child = planner.run(node, &[label])?;
            identify_below(planner, child, depth - 1)?;
        }
    }
    identify(planner, node)
}

/// Makes each pair within `depth` steps of `pair` apart from the pairs on the way to it, and from `above`.
fn separate_pairs(
    planner: &mut Planner<'_>,
    pair: [NodeId; 2],
    depth: usize,
    above: &mut Vec<NodeId>,
) -> Result<(), Refusal> {
    for node in pair {
        let state = |node: NodeId| planner.evidence.nodes[node].state;
        let rivals = above.iter().copied().filter(|&rival| state(rival) != state(node)).collect();
        planner.separate(node, rivals)?;
    }
    if depth > 0 {
        above.extend(pair);
        for label in labels(planner, pair[0]) {
            let next = [planner.run(pair[0], &[label])?, planner.run(pair[1], &[label])?];
            separate_pairs(planner, next, depth - 1, above)?;
        }
        above.truncate(above.len() - 2);
    }
    Ok(())
}

/// Where some states cannot be told apart: state counting, after Petrenko and Yevtushenko.
///
/// Take a shortest word from a settled node that shows a fault, and a set of states that all differ. The
/// visits of the word to that set, and the set's settled nodes, are different states of the implementation:
/// two with different states of the machine are apart, and two with the same would make the word shorter.
/// So every word is followed until, for some set, these are more than the implementation has.
fn count_states(planner: &mut Planner<'_>, extra: usize) -> Result<(), Refusal> {
    let (machine, separators) = (planner.machine, planner.problem.separators);
    let (mut sets, mut sets_of) = (Vec::<Vec<State>>::new(), vec![Vec::new(); machine.size()]);
    for state in machine.states() {
        planner.problem.limits.check()?;
        if sets_of[state].is_empty() {
            let mut set = vec![state];
            for other in separators.rivals(state) {
                if set.iter().all(|&member| separators.differ(member, other)) {
                    set.push(other);
                }
            }
            set.iter().for_each(|&member| sets_of[member].push(sets.len()));
            sets.push(set);
        }
        planner.separate(state, separators.rivals(state).collect())?;
    }
    let most = machine.states().len() + extra;
    let mut counts = Vec::from_iter(sets.iter().map(Vec::len));
    for root in 0..machine.size() {
        // The nodes of the word that is being followed, each with the labels still to try from it.
        let mut path = vec![(root, labels(planner, root))];
        while let Some((node, untried)) = path.last_mut() {
            let Some(label) = untried.pop() else {
                let state = planner.evidence.nodes[*node].state;
                path.pop();
                sets_of[state].iter().filter(|_| !path.is_empty()).for_each(|&set| counts[set] -= 1);
                continue;
            };
            // A word that begins along an access word is a shorter one from another settled node.
            if planner.evidence.is_settled(*node) && planner.evidence.is_confirmed(*node, label) {
                continue;
            }
            let child = planner.run(*node, &[label])?;
            let state = planner.evidence.nodes[child].state;
            sets_of[state].iter().for_each(|&set| counts[set] += 1);
            let full = sets_of[state].iter().copied().find(|&set| counts[set] > most);
            path.push((child, if full.is_some() { Vec::new() } else { labels(planner, child) }));
            if let Some(set) = full {
                let visits = path[1..].iter().map(|&(node, _)| (node, planner.evidence.nodes[node].state));
                let visits = Vec::from_iter(visits.filter(|(_, state)| sets_of[*state].contains(&set)));
                for (at, &(node, state)) in visits.iter().enumerate().rev() {
                    let others = sets[set].iter().map(|&it| (it, it)).chain(visits[..at].iter().copied());
                    planner.separate(node, others.filter(|it| it.1 != state).map(|it| it.0).collect())?;
                }
            }
        }
    }
    Ok(())
}
