//! A tree as plain boolean logic over independent variables.
//!
//! Each node gets a formula that implies it and one that it implies. For `and`, `or` and their like over events with
//! figures, the two are the same formula, and the answer is exact. Where order, a duration or a missing figure comes
//! in they part, and their probabilities are bounds.

use index_vec::{IndexVec, index_vec};

use crate::chance::Chance;
use crate::dynamic::{Cluster, Solution, bearing_on};
use crate::logic::{Graph, Lit};
use crate::{Forest, Gate, Kind, Law, NodeId};

/// What is known of a node at the end of the mission.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    /// If this holds, it is true.
    pub lower: Lit,
    /// If it is true, this holds.
    pub upper: Lit,
    /// If it has ever been true, this holds.
    ever: Lit,
    /// Whether it stays true once it is.
    stays: bool,
}

impl Bounds {
    fn lasting(lower: Lit, upper: Lit) -> Bounds {
        Bounds { lower, upper, ever: upper, stays: true }
    }
}

/// Works out the [`Bounds`] of a tree's nodes. The variable of an event has the number of its node.
pub(crate) struct Shadow<'a> {
    forest: &'a Forest,
    graph: &'a mut Graph,
    /// Whether events are to be weighed, rather than only named.
    weighs: bool,
    /// The chance of each variable.
    pub chances: Vec<Chance>,
    /// The nodes whose bounds a Markov chain gave.
    solved: IndexVec<NodeId, Option<Bounds>>,
}

impl<'a> Shadow<'a> {
    /// For cut sets: every event is a variable, and stands for its having occurred.
    pub fn of_names(forest: &'a Forest, graph: &'a mut Graph) -> Self {
        Shadow {
            forest,
            graph,
            weighs: false,
            chances: Vec::new(),
            solved: index_vec![None; forest.nodes.len()],
        }
    }

    /// For probabilities at `time`.
    pub fn of_figures(forest: &'a Forest, graph: &'a mut Graph, time: f64) -> Self {
        let chances =
            forest.nodes.iter().map(|it| it.law().and_then(|law| law.chance(time)).unwrap_or(Chance::NEVER));
        Shadow { weighs: true, chances: chances.collect(), ..Shadow::of_names(forest, graph) }
    }

    fn coin(&mut self, chance: Chance) -> Lit {
        self.chances.push(chance);
        self.graph.variable(self.chances.len() - 1)
    }

    /// Writes the exits of a cluster as formulas over new variables, with the distribution that its chain gave.
    pub fn adopt(&mut self, cluster: &Cluster, solution: &Solution) {
        match solution {
            &Solution::Between(least, most) => {
                let (lower, more) =
                    (self.coin(Chance::of(least)), self.coin(Chance::of((most - least) / (1.0 - least))));
                self.solved[cluster.exits[0]] = Some(Bounds::lasting(lower, self.graph.or([lower, more])));
            }
            Solution::Joint(outcomes) => {
                // One coin for each outcome chooses between it and those before it.
                let (mut exits, mut before) = (vec![Lit::FALSE; cluster.exits.len()], 0.0);
                for (values, probability) in outcomes.iter().filter(|(_, probability)| *probability > 0.0) {
                    let sum = before + probability;
                    let coin = self.coin(Chance { yes: probability / sum, no: before / sum });
                    for (exit, &value) in exits.iter_mut().zip(values) {
                        let coin = if before == 0.0 { Lit::TRUE } else { coin };
                        *exit = self.graph.and([!coin, *exit ^ value]) ^ value;
                    }
                    before = sum;
                }
                cluster
                    .exits
                    .iter()
                    .zip(exits)
                    .for_each(|(&id, it)| self.solved[id] = Some(Bounds::lasting(it, it)));
            }
        }
    }

    /// The bounds of `top`.
    pub fn cast(&mut self, top: NodeId) -> Bounds {
        let forest = self.forest;
        let (order, triggers) = (bearing_on(forest, top), forest.triggers());
        // An event that can be dormant or forbidden may occur less often than its law says, but never more.
        let restricted = forest.restrictions.iter().flat_map(|it| it.members.iter().copied());
        let mut is_held_back: IndexVec<NodeId, _> = index_vec![false; forest.nodes.len()];
        forest.cone(forest.spares().chain(restricted)).into_iter().for_each(|id| is_held_back[id] = true);
        let remembers = |&id: &NodeId| matches!(forest.nodes[id].gate(), Some(Gate::Latched | Gate::Total));
        let remembers = order.iter().any(remembers);

        // Triggers and shared spares may form cycles, so this is a least fixed point. A round that adds to it sets
        // off at least one more trigger, or one more claim.
        let mut bounds = index_vec![Bounds::lasting(Lit::FALSE, Lit::FALSE); forest.nodes.len()];
        let spares: Vec<_> = forest.spares().collect();
        for _ in 0..=forest.dependencies.len() + spares.len() {
            let mut is_changed = false;
            for &id in &order {
                let new = match (self.solved[id], &forest.nodes[id].kind) {
                    (Some(solved), _) => solved,
                    (_, &Kind::Constant(value)) => Bounds::lasting(Lit::FALSE ^ value, Lit::FALSE ^ value),
                    (_, Kind::Event { law, .. }) if triggers[id].is_empty() => {
                        self.event(id, law, is_held_back[id])
                    }
                    (_, Kind::Event { law, .. }) => {
                        let own = self.event(id, law, is_held_back[id]);
                        let all: Vec<_> = triggers[id].iter().map(|&it| bounds[it]).chain([own]).collect();
                        self.gate(Gate::Or, &all, remembers)
                    }
                    (_, Kind::Gate(Gate::Spare, _)) => {
                        Bounds::lasting(Lit::FALSE, self.spare(id, &spares, &bounds))
                    }
                    (_, Kind::Gate(gate, inputs)) => {
                        self.gate(*gate, &Vec::from_iter(inputs.iter().map(|&it| bounds[it])), remembers)
                    }
                };
                is_changed |= new != std::mem::replace(&mut bounds[id], new);
            }
            if !is_changed {
                break;
            }
        }
        bounds[top]
    }

    fn event(&mut self, id: NodeId, law: &Law, is_held_back: bool) -> Bounds {
        if self.weighs && matches!(law, Law::Unknown(_)) {
            return Bounds::lasting(Lit::FALSE, Lit::TRUE);
        }
        let variable = self.graph.variable(id.index());
        let bounds = Bounds::lasting(if is_held_back { Lit::FALSE } else { variable }, variable);
        if self.weighs && law.is_mended() {
            Bounds { ever: Lit::TRUE, stays: false, ..bounds }
        } else {
            bounds
        }
    }

    /// A spare gate fails only if each input has failed, or can have gone to another gate whose first input has.
    fn spare(&mut self, id: NodeId, spares: &[NodeId], bounds: &IndexVec<NodeId, Bounds>) -> Lit {
        let inputs = |gate: NodeId| self.forest.nodes[gate].inputs();
        let mut all = vec![bounds[inputs(id)[0]].upper];
        for input in &inputs(id)[1..] {
            let rivals = spares.iter().filter(|&&other| other != id && inputs(other).contains(input));
            let taken = rivals
                .map(|&it| if inputs(it)[0] == *input { Lit::TRUE } else { bounds[inputs(it)[0]].upper });
            all.push(self.graph.or(taken.chain([bounds[*input].upper])));
        }
        self.graph.and(all)
    }

    /// Unless the tree `remembers`, nothing asks what has ever been true.
    fn gate(&mut self, gate: Gate, inputs: &[Bounds], remembers: bool) -> Bounds {
        let (graph, first) = (&mut *self.graph, inputs[0]);
        let mut vote = |needed| {
            let mut side =
                |side: fn(&Bounds) -> Lit| graph.at_least(needed, inputs.iter().map(side).collect());
            let ever = if remembers { side(|it| it.ever) } else { Lit::TRUE };
            Bounds {
                lower: side(|it| it.lower),
                upper: side(|it| it.upper),
                ever,
                stays: inputs.iter().all(|it| it.stays),
            }
        };
        match gate {
            Gate::Pand(_) | Gate::Por(_) if inputs.len() == 1 => first,
            Gate::And => vote(inputs.len()),
            Gate::Or => vote(1),
            Gate::AtLeast(needed) => vote(needed),
            Gate::Pand(_) => Bounds { lower: Lit::FALSE, ..vote(inputs.len()) },
            Gate::Por(_) | Gate::Spare => Bounds { lower: Lit::FALSE, ..first },
            Gate::Timed | Gate::Passing => Bounds { lower: Lit::FALSE, stays: false, ..first },
            Gate::Latched if first.stays => first,
            Gate::Latched => Bounds::lasting(first.lower, first.ever),
            Gate::Total => Bounds::lasting(Lit::FALSE, first.ever),
            Gate::Not => Bounds { lower: !first.upper, upper: !first.lower, ever: Lit::TRUE, stays: false },
            Gate::Xor => inputs[1..].iter().fold(first, |a, &b| xor(graph, a, b)),
        }
    }
}

fn xor(graph: &mut Graph, a: Bounds, b: Bounds) -> Bounds {
    let [lower, upper] = if a.lower == a.upper && b.lower == b.upper {
        [graph.xor(a.lower, b.lower); 2]
    } else {
        [[a.lower, !b.upper, !a.upper, b.lower], [a.upper, !b.lower, !a.lower, b.upper]].map(
            |[p, q, r, s]| {
                let ways = [graph.and([p, q]), graph.and([r, s])];
                graph.or(ways)
            },
        )
    };
    Bounds { lower, upper, ever: graph.or([a.ever, b.ever]), stays: false }
}
