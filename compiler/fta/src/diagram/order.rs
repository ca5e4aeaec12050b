//! Orders of a module's leaves. No one rule suits all trees, and the best may be a thousand times better than the worst.

use crate::logic::modules::Module;

/// A rule that gives the leaves of a module, from the root of its diagram down.
pub(super) type Rule = fn(&Module) -> Vec<usize>;

/// The rules that are raced, each with the divisor of its turns. The first is seldom far from the best, and the
/// others are there for when it is.
pub(super) const RULES: [(Rule, u64); 4] =
    [(shared_first, 1), (heaviest_first, 4), (largest_first, 8), (smallest_first, 8)];

/// [`heaviest_first`] weighs the whole module again for each leaf, unless that would visit more inputs than this.
const MAX_WEIGHING: usize = 50_000_000;

/// Depth first, gates before leaves, and of either those that most gates read.
fn shared_first(module: &Module) -> Vec<usize> {
    let mut uses = vec![0.0; module.len()];
    module.gates.iter().flat_map(|gate| &gate.inputs).for_each(|input| uses[input.node()] += 1.0);
    depth_first(module, |node| if node > module.leaves.len() { -uses[node] } else { 1.0 / uses[node] })
}

fn largest_first(module: &Module) -> Vec<usize> {
    let sizes = sizes(module);
    depth_first(module, |node| -sizes[node])
}

/// In a long chain of gates, this puts each gate's own events above the rest of the chain.
fn smallest_first(module: &Module) -> Vec<usize> {
    let sizes = sizes(module);
    depth_first(module, |node| sizes[node])
}

/// Takes out the leaf with the greatest weight, again and again (Minato, Ishiura and Yajima, 1990).
fn heaviest_first(module: &Module) -> Vec<usize> {
    let (leaves, inputs) =
        (module.leaves.len(), module.gates.iter().map(|it| it.inputs.len()).sum::<usize>());
    let batch = (leaves * inputs).div_ceil(MAX_WEIGHING);
    let mut is_out = vec![false; module.len()];
    let mut order = Vec::new();
    let mut left = Vec::from_iter(1..=leaves);
    while !left.is_empty() {
        let weights = weights(module, &is_out);
        left.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]).then(a.cmp(&b)));
        for node in left.drain(..batch.clamp(1, left.len())) {
            is_out[node] = true;
            order.push(node - 1);
        }
        for gate in 1 + leaves..module.len() {
            is_out[gate] = module.inputs(gate).iter().all(|it| is_out[it.node()]);
        }
    }
    order
}

/// The leaves as a depth-first walk meets them, which takes the inputs of each gate by rising `key`.
fn depth_first(module: &Module, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut order = Vec::new();
    let mut seen = vec![false; module.len()];
    let mut pending = vec![module.root.node()];
    while let Some(node) = pending.pop() {
        if std::mem::replace(&mut seen[node], true) {
            continue;
        }
        order.extend((1..=module.leaves.len()).contains(&node).then(|| node - 1));
        let start = pending.len();
        pending.extend(module.inputs(node).iter().rev().map(|it| it.node()));
        pending[start..].sort_by(|&a, &b| key(b).total_cmp(&key(a)));
    }
    order
}

/// For each node, how many leaves it would have if nothing were shared.
fn sizes(module: &Module) -> Vec<f64> {
    let mut sizes: Vec<f64> = Vec::new();
    for node in 0..module.len() {
        sizes.push(module.inputs(node).iter().map(|it| sizes[it.node()]).sum::<f64>().max(1.0));
    }
    sizes
}

/// The root weighs one, and each gate shares its weight equally among those of its inputs that are not out.
fn weights(module: &Module, is_out: &[bool]) -> Vec<f64> {
    let mut weights = vec![0.0; module.len()];
    weights[module.root.node()] = 1.0;
    for node in (0..module.len()).rev() {
        let inputs = || module.inputs(node).iter().filter(|it| !is_out[it.node()]);
        let share = weights[node] / inputs().count() as f64;
        inputs().for_each(|it| weights[it.node()] += share);
    }
    weights
}
