//! Rewrites that keep a formula's meaning and lessen the sharing in it, which is what makes a diagram large.
//!
//! They generalise the contraction, factorisation and extraction of Platz and Olsen's FAUNET (1976).

use rustc_hash::FxHashMap;

use super::{Formula, Graph, Lit, Op, images_of};

/// Each round uncovers work for the next, but hardly any is left after these.
const MAX_ROUNDS: usize = 12;

/// An equivalent formula.
pub(crate) fn simplify(mut formula: Formula) -> Formula {
    let mut size = usize::MAX;
    for _ in 0..MAX_ROUNDS {
        formula = factor(&pair_twins(&flatten(&formula)));
        let now = formula.graph.uses(formula.root).iter().map(|&it| it as usize).sum();
        if now == std::mem::replace(&mut size, now) {
            break;
        }
    }
    flatten(&formula)
}

/// `and(a, and(b, c))` becomes `and(a, b, c)`, unless the inner gate is used elsewhere too.
fn flatten(formula: &Formula) -> Formula {
    let (old, uses) = (&formula.graph, formula.graph.uses(formula.root));
    let mut is_merged = vec![false; old.len()];
    for node in (0..old.len()).filter(|&node| uses[node] > 0 && old[node].op == Op::And) {
        for input in old[node].inputs.iter().filter(|it| !it.is_negated()) {
            is_merged[input.node()] = uses[input.node()] == 1 && old[input.node()].op == Op::And;
        }
    }
    formula.rebuilt(
        |node| uses[node] > 0 && !is_merged[node],
        |graph, node, images| {
            let (mut inputs, mut pending) = (Vec::new(), old[node].inputs.clone());
            while let Some(input) = pending.pop() {
                if is_merged[input.node()] {
                    pending.extend(&old[input.node()].inputs);
                } else {
                    inputs.push(input.within(images));
                }
            }
            graph.term(old[node].op, inputs)
        },
    )
}

/// Inputs that only ever stand side by side, in several `and`s, get a gate of their own.
fn pair_twins(formula: &Formula) -> Formula {
    let (old, uses) = (&formula.graph, formula.graph.uses(formula.root));
    let mut readers = vec![Vec::new(); 2 * old.len()];
    for node in (0..old.len()).filter(|&node| uses[node] > 0 && old[node].op == Op::And) {
        old[node].inputs.iter().for_each(|input| readers[input.0 as usize].push(node));
    }
    let mut twins = FxHashMap::<&[usize], Vec<Lit>>::default();
    for (lit, readers) in (0..).map(Lit).zip(&readers) {
        if readers.len() > 1 && readers.len() == uses[lit.node()] as usize {
            twins.entry(readers).or_default().push(lit);
        }
    }
    let twins: FxHashMap<Lit, &[Lit]> =
        twins.values().flat_map(|all| all.iter().map(|&it| (it, &all[..]))).collect();
    formula.rebuilt(
        |node| uses[node] > 0,
        |graph, node, images| {
            let mut inputs = Vec::new();
            for &input in &old[node].inputs {
                match twins.get(&input) {
                    Some(all) if all[0] == input => inputs.push(graph.and(images_of(all, images))),
                    Some(_) => {}
                    None => inputs.push(input.within(images)),
                }
            }
            graph.term(old[node].op, inputs)
        },
    )
}

/// In each `and`, drops the clauses that another input settles, and takes common literals out of the rest.
fn factor(formula: &Formula) -> Formula {
    let (old, uses) = (&formula.graph, formula.graph.uses(formula.root));
    formula.rebuilt(
        |node| uses[node] > 0,
        |graph, node, images| {
            let inputs = &old[node].inputs;
            if old[node].op != Op::And {
                return graph.term(old[node].op, images_of(inputs, images));
            }
            let is_given = |lit: Lit| inputs.binary_search(&lit).is_ok();
            let (mut kept, mut clauses) = (Vec::new(), Vec::new());
            for &input in inputs {
                let inner = &old[input.node()];
                let image = input.within(images);
                let is_clause = input.is_negated() && inner.op == Op::And;
                if is_clause && inner.inputs.iter().any(|&it| is_given(!it)) {
                    continue;
                }
                if is_clause
                    && uses[input.node()] == 1
                    && image.is_negated()
                    && graph[image.node()].op == Op::And
                {
                    let given: Vec<_> =
                        inner.inputs.iter().filter(|&&it| is_given(it)).map(|it| it.within(images)).collect();
                    let mut clause = graph[image.node()].inputs.clone();
                    clause.retain(|it| !given.contains(it));
                    clauses.push(clause);
                } else {
                    kept.push(image);
                }
            }
            kept.extend(extract(graph, clauses));
            graph.and(kept)
        },
    )
}

/// Conjuncts which say that none of the sorted `clauses` is wholly true: `or(and(a, b), and(a, c))` is
/// `and(a, or(b, c))`. The literals that stand in most clauses are taken out first.
fn extract(graph: &mut Graph, clauses: Vec<Vec<Lit>>) -> Vec<Lit> {
    let mut places = FxHashMap::<Lit, Vec<usize>>::default();
    for (at, clause) in clauses.iter().enumerate() {
        clause.iter().for_each(|&lit| places.entry(lit).or_default().push(at));
    }
    let mut shared: Vec<_> = places.into_iter().filter(|(_, places)| places.len() > 1).collect();
    shared.sort_unstable_by_key(|(lit, places)| (std::cmp::Reverse(places.len()), *lit));
    let (mut clauses, mut conjuncts): (Vec<_>, _) = (clauses.into_iter().map(Some).collect(), Vec::new());
    for (_, mut places) in shared {
        places.retain(|&at| clauses[at].is_some());
        if places.len() < 2 {
            continue;
        }
        let group: Vec<_> = places.iter().filter_map(|&at| clauses[at].take()).collect();
        let mut common = group[0].clone();
        common.retain(|lit| group.iter().all(|clause| clause.binary_search(lit).is_ok()));
        let rest =
            |clause: Vec<Lit>| graph.and(clause.into_iter().filter(|it| common.binary_search(it).is_err()));
        let rests: Vec<_> = group.into_iter().map(rest).collect();
        common.push(graph.or(rests));
        conjuncts.push(!graph.and(common));
    }
    conjuncts.extend(clauses.into_iter().flatten().map(|clause| !graph.and(clause)));
    conjuncts
}
