//! A tree as plain boolean logic over independent variables.
//!
//! Each node gets a formula that implies it and one that it implies. For `and`, `or` and their like over events with
//! figures, the two are the same formula, and the answer is exact. Where order, a duration or a missing figure comes
//! in they part, and their probabilities are bounds.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::chance::Chance;
use crate::dynamic::{Cluster, Solution, bearing_on};
use crate::logic::{Graph, Lit};
use crate::{Forest, Gate, Kind, Law, Moment, NodeId};

/// What is known of a node at some moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    /// If this holds, it is true.
    pub lower: Lit,
    /// If it is true, this holds.
    pub upper: Lit,
    /// If it has ever been true, this holds.
    pub ever: Lit,
    /// If this holds, it has been true from the start.
    always: Lit,
    /// Whether it stays true once it is.
    stays: bool,
    /// Whether events that occur in the course of the mission can only make `upper` true, and never false.
    pub rises: bool,
    /// Whether they can only make it false.
    falls: bool,
}

impl Bounds {
    fn lasting(lower: Lit, upper: Lit) -> Bounds {
        Bounds { lower, upper, ever: upper, always: Lit::FALSE, stays: true, rises: true, falls: false }
    }

    /// Of what is the same from the start of the mission to its end.
    fn fixed(lower: Lit, upper: Lit) -> Bounds {
        Bounds { always: lower, falls: true, ..Bounds::lasting(lower, upper) }
    }

    /// Of what implies this, and of which no more is known.
    fn narrowed(self) -> Bounds {
        Bounds { lower: Lit::FALSE, always: Lit::FALSE, falls: false, ..self }
    }

    fn negated(self) -> Bounds {
        let Bounds { lower, upper, ever, always, rises, falls, .. } = self;
        Bounds {
            lower: !upper,
            upper: !lower,
            ever: !always,
            always: !ever,
            stays: false,
            rises: falls,
            falls: rises,
        }
    }
}

/// Works out the [`Bounds`] of a tree's nodes. The variable of an event has the number of its node.
pub(crate) struct BooleanEncoder<'a> {
    forest: &'a Forest,
    graph: &'a mut Graph,
    /// The moment at which events are weighed, unless they are only named.
    moment: Option<Moment>,
    /// The chance of each variable.
    pub chances: Vec<Chance>,
    /// For a tested event, the variable that says that it has been mended earlier in the mission.
    mended: FxHashMap<NodeId, Lit>,
    /// The nodes whose bounds do not follow from their inputs.
    solved: IndexVec<NodeId, Option<Bounds>>,
}

impl<'a> BooleanEncoder<'a> {
    /// For cut sets: every event is a variable, and stands for its having occurred.
    pub fn of_names(forest: &'a Forest, graph: &'a mut Graph) -> Self {
        BooleanEncoder {
            forest,
            graph,
            moment: None,
            mended: FxHashMap::default(),
            chances: Vec::new(),
            solved: index_vec![None; forest.nodes.len()],
        }
    }

    /// For probabilities.
    pub fn of_figures(forest: &'a Forest, graph: &'a mut Graph, moment: Moment, mission: f64) -> Self {
        let laws = || forest.nodes.iter().map(|it| it.law());
        let chances =
            laws().map(|law| law.and_then(|it| it.chance(moment, mission)).unwrap_or(Chance::NEVER));
        let mut encoder = BooleanEncoder {
            moment: Some(moment),
            chances: chances.collect(),
            ..BooleanEncoder::of_names(forest, graph)
        };
        for (id, law) in forest.nodes.indices().zip(laws()) {
            if let Some(chance) = law.and_then(|it| it.mended(moment, mission)) {
                let coin = encoder.coin(chance);
                encoder.mended.insert(id, coin);
            }
        }
        encoder
    }

    fn coin(&mut self, chance: Chance) -> Lit {
        self.chances.push(chance);
        self.graph.variable(self.chances.len() - 1)
    }

    /// Writes the exits of a cluster as formulas over new variables, with the distribution that its chain gave.
    pub fn encode_cluster(&mut self, cluster: &Cluster, solution: &Solution) {
        match solution {
            &Solution::Between(least, most) => {
                let lower = self.coin(Chance::of(least));
                let more = self.coin(Chance::of((most - least) / (1.0 - least)));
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

    /// Bounds nodes that have these probabilities, and may depend on each other in any way.
    ///
    /// Each implies that it or a less likely one is true. Those events lie one within the next, and none is likelier than
    /// its members together. So an `and` gets the least of the probabilities, and an `or` their sum.
    pub fn couple(&mut self, mut nodes: Vec<(NodeId, f64)>) {
        nodes.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (mut any, mut sum) = (Lit::FALSE, 0.0);
        for (id, probability) in nodes {
            let more =
                self.coin(Chance::of(if sum + probability < 1.0 { probability / (1.0 - sum) } else { 1.0 }));
            any = self.graph.or([any, more]);
            sum += probability;
            self.solved[id] = Some(Bounds::lasting(Lit::FALSE, any));
        }
    }

    /// The bounds of `top` and of all beneath it.
    pub fn encode(&mut self, top: NodeId) -> IndexVec<NodeId, Bounds> {
        let forest = self.forest;
        let (order, triggers) = (bearing_on(forest, top), forest.triggers());
        // An event that can be dormant or forbidden may occur less often than its law says, but never more.
        let restricted = forest.restrictions.iter().flat_map(|it| it.members.iter().copied());
        let mut is_held_back: IndexVec<NodeId, _> = index_vec![false; forest.nodes.len()];
        forest.cone(forest.spares().chain(restricted)).into_iter().for_each(|id| is_held_back[id] = true);
        let remembers = |&id: &NodeId| match forest.nodes[id].gate() {
            Some(Gate::Not | Gate::Xor) => self.moment == Some(Moment::Worst),
            gate => matches!(gate, Some(Gate::Latched | Gate::Total)),
        };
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
                    (_, &Kind::Constant(value)) => Bounds::fixed(Lit::FALSE ^ value, Lit::FALSE ^ value),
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
        bounds
    }

    fn event(&mut self, id: NodeId, law: &Law, is_held_back: bool) -> Bounds {
        if self.moment.is_some() && matches!(law, Law::Unknown(_)) {
            return Bounds::lasting(Lit::FALSE, Lit::TRUE);
        }
        let variable = self.graph.variable(id.index());
        let lower = if is_held_back { Lit::FALSE } else { variable };
        let bounds = Bounds::lasting(lower, variable);
        match law {
            _ if self.moment.is_none() => bounds,
            Law::Probability(_) | Law::Initial(_) => Bounds::fixed(lower, variable),
            Law::Tested { .. } => {
                let ever = self.graph.or(self.mended.get(&id).copied().into_iter().chain([variable]));
                Bounds { ever, stays: false, ..bounds }
            }
            Law::AtEnd(_) => Bounds { ever: Lit::TRUE, stays: false, ..bounds },
            Law::Rate(_) | Law::Unknown(_) => bounds,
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
            let always = if remembers { side(|it| it.always) } else { Lit::FALSE };
            Bounds {
                always,
                rises: inputs.iter().all(|it| it.rises),
                falls: inputs.iter().all(|it| it.falls),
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
            Gate::Pand(_) => vote(inputs.len()).narrowed(),
            Gate::Por(_) | Gate::Spare => first.narrowed(),
            Gate::Timed | Gate::Passing => Bounds { stays: false, ..first.narrowed() },
            Gate::Latched if first.stays => first,
            Gate::Latched => Bounds { always: first.always, ..Bounds::lasting(first.lower, first.ever) },
            Gate::Total => Bounds::lasting(Lit::FALSE, first.ever),
            Gate::Not => first.negated(),
            Gate::Xor => inputs[1..].iter().fold(first, |a, &b| xor(graph, a, b)),
        }
    }
}

fn xor(graph: &mut Graph, a: Bounds, b: Bounds) -> Bounds {
    // What implies that just one is true and what that implies, from the same for each.
    let mut apart = |[a_lower, a_upper, b_lower, b_upper]: [Lit; 4]| {
        if a_lower == a_upper && b_lower == b_upper {
            return [graph.xor(a_lower, b_lower); 2];
        }
        [[a_lower, !b_upper, !a_upper, b_lower], [a_upper, !b_lower, !a_lower, b_upper]].map(
            |[p, q, r, s]| {
                let ways = [graph.and([p, q]), graph.and([r, s])];
                graph.or(ways)
            },
        )
    };
    let [lower, upper] = apart([a.lower, a.upper, b.lower, b.upper]);
    let [always, ever] = apart([a.always, a.ever, b.always, b.ever]);
    let is_fixed = a.rises && a.falls && b.rises && b.falls;
    Bounds { lower, upper, ever, always, stays: false, rises: is_fixed, falls: is_fixed }
}
