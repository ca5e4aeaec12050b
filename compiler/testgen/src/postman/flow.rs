//! Minimum-cost flow on arcs without capacities.
//!
//! The method is that of successive shortest paths: flow goes from surpluses to deficits along the cheapest ways,
//! on which earlier flow may be taken back, until every node is balanced.

use std::collections::VecDeque;

use faultweave_search::{Doubt, Limits};

pub struct Arc {
    pub from: usize,
    pub to: usize,
    pub cost: i64,
}

/// How often to use each arc so that every node sends out its `surplus`, at the least cost.
/// The graph must be strongly connected, and the surpluses must sum to 0.
///
/// Each round finds the shortest paths from the nodes with a surplus, on which flow may also be taken back,
/// and sends what it can along them. Flow on shortest paths never makes a cycle of negative cost.
pub fn balance(arcs: &[Arc], mut surplus: Vec<i64>, limits: &Limits) -> Result<Vec<i64>, Doubt> {
    let (nodes, mut flow) = (surplus.len(), vec![0; arcs.len()]);
    // For each node: an arc, the node at its other end, and 1 along it or -1 against it.
    let mut ways = vec![Vec::new(); nodes];
    for (at, arc) in arcs.iter().enumerate() {
        ways[arc.from].push((at, arc.to, 1));
        ways[arc.to].push((at, arc.from, -1));
    }
    while surplus.iter().any(|&left| left > 0) {
        limits.check()?;
        let mut queued = Vec::from_iter(surplus.iter().map(|&left| left > 0));
        let mut distance = Vec::from_iter(queued.iter().map(|&source| if source { 0 } else { i64::MAX }));
        let mut queue = VecDeque::from_iter((0..nodes).filter(|&node| queued[node]));
        let mut came = vec![None; nodes];
        while let Some(node) = queue.pop_front() {
            queued[node] = false;
            for &(arc, next, sense) in &ways[node] {
                let through = distance[node] + sense * arcs[arc].cost;
                if (sense > 0 || flow[arc] > 0) && through < distance[next] {
                    (distance[next], came[next]) = (through, Some((arc, node, sense)));
                    if !std::mem::replace(&mut queued[next], true) {
                        queue.push_back(next);
                    }
                }
            }
        }
        // A path may begin at any node with a surplus: each part of a shortest path is one.
        for sink in 0..nodes {
            let mut source = sink;
            let mut amount = -surplus[sink];
            let mut path = Vec::new();
            while let Some((arc, before, sense)) = came[source].filter(|_| amount > 0 && surplus[source] <= 0)
            {
                amount = if sense < 0 { amount.min(flow[arc]) } else { amount };
                path.push((arc, sense));
                source = before;
            }
            let amount = amount.min(surplus[source]).max(0);
            path.into_iter().for_each(|(arc, sense)| flow[arc] += sense * amount);
            surplus[source] -= amount;
            surplus[sink] += amount;
        }
    }
    Ok(flow)
}
