//! A sequential circuit: inputs, latches, and wires that are true in a step that is looked for.

use std::ops::Range;

use faultweave_model::ir::{FaultId, Model};

use super::Circuit;
use super::builder::SystemBuilder;
use super::execute::Stops;
use super::gates::{Bus, Gates, Image, Lanes, Wire, in_lanes};
use crate::Target;
use crate::code::{Kind, TOOK_ANY};
use crate::witness::RawStep;

/// How many kinds of move are tried on a state to show that it is no deadlock.
const MAX_PROBES: usize = 12;

/// What a system is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// Random runs. A tick can first skip any number of ticks before the next deadline, and every bit of the state has its latch.
    Simulation,
    /// Solving for runs. A tick can skip to the next deadline.
    Runs,
    /// Proofs, and shortest runs. A tick is a tick, and a step that the circuit cannot follow is bad.
    Proofs,
    /// Proofs in which no state is deep: a tick can first skip any number of ticks before the next deadline. A miter
    /// takes gates to be equal in it.
    Swept,
    /// Proofs about the whole state. A tick is a tick, and every bit has its latch.
    Lemmas,
}

impl View {
    pub fn proves(self) -> bool {
        matches!(self, View::Proofs | View::Swept | View::Lemmas)
    }

    pub(super) fn has_all_latches(self) -> bool {
        matches!(self, View::Simulation | View::Lemmas)
    }
}

/// A count of the different faults that a run injects.
#[derive(Clone, Debug)]
pub struct Count {
    /// Those that do not count.
    pub given: Vec<FaultId>,
    pub most: Option<usize>,
}

/// A state that runs begin in, and the way there.
#[derive(Clone)]
pub struct Root {
    pub state: Vec<bool>,
    pub way: Vec<RawStep>,
}

/// The number of a root, and the inputs of each step from there.
#[derive(Clone, Debug)]
pub struct Run {
    pub root: usize,
    pub steps: Vec<Vec<bool>>,
}

pub struct System<'a> {
    /// The model whose moves it makes, and the circuit of that.
    pub model: &'a Model,
    pub circuit: &'a Circuit,
    /// Its nodes are the constant, the inputs, the latches and the gates, in that order.
    pub gates: Gates,
    pub inputs: usize,
    /// For each latch, which bit of a state it is, and its next value.
    pub bits: Vec<usize>,
    pub next: Vec<Wire>,
    /// Where the inputs make a move that is possible, and settles. No other step has a next state.
    pub settles: Wire,
    /// What is true of every state that a run comes to without a bad step.
    pub facts: Vec<Wire>,
    /// For each target, where a step meets it.
    pub bad: Vec<Wire>,
    /// In a miter for simulation, where a step leaves the two sides apart. In a swept one, where gates that were
    /// taken to be equal are not.
    pub hint: Wire,
    /// The leader's bits whose twins in the follower have latches of their own.
    pub(super) twins: Vec<usize>,
    /// If it keeps a [`Count`]: each fault that counts, with the bit that is true once a run has injected it.
    pub counted: Vec<(FaultId, usize)>,
    /// For each bit of a state, its value if it is known never to change.
    pub(super) constants: Vec<Option<bool>>,
    pub roots: Vec<Root>,
    /// The positions of the kinds of move that can be made.
    pub kinds: Vec<usize>,
    /// How many ticks are skipped, and where each `choose` is run with the position that it picks.
    pub(super) skipped: Bus,
    pub(super) choices: Vec<(Wire, Bus)>,
}

/// Whether a kind of move injects none but `faults`.
pub(super) fn is_among(kind: Kind, faults: &[FaultId]) -> bool {
    !matches!(kind, Kind::Inject(fault) if !faults.contains(&fault))
}

impl<'a> System<'a> {
    /// The runs of one model that inject only `faults`. Its circuit was compiled for `targets`.
    pub fn new(
        (model, circuit, targets): (&'a Model, &'a Circuit, &[Target]),
        roots: &[Root],
        (faults, count): (&[FaultId], Option<&Count>),
        view: View,
    ) -> Self {
        let mut builder =
            SystemBuilder::new(model, circuit, view, |at| is_among(circuit.layout.kinds[at], faults));
        let [latches, now] = builder.folded_state(roots);
        let within_count = count.map(|count| builder.count(&now, count));
        let mut state = now.clone();
        builder.leap(&mut [(circuit, &mut state)]);
        let lead = builder.lead(&state);
        for ((&latch, &read), &next) in latches.iter().zip(&now).zip(&circuit.next) {
            builder.connect(latch, if latch == read { lead.image.of(next) } else { read });
        }
        let (gates, stops) = (&mut builder.gates, circuit.stops.map(|wire| lead.image.of(wire)));
        let error = gates.and(lead.possible, stops.error);
        let bail = gates.and(lead.possible, stops.bail);
        let bad = |(target, &mark): (&Target, &Wire)| match target {
            // A step that goes round for ever bails, and is an error.
            Target::Error => gates.or(error, bail),
            _ => {
                let met = gates.and(lead.settles, lead.image.of(mark));
                if view.proves() { gates.or(met, bail) } else { met }
            }
        };
        let bad = targets.iter().zip(&circuit.marks[1..]).map(bad).collect();
        let mut facts = builder.facts(circuit, &now);
        facts.extend(within_count);
        builder.finish(&lead, (bad, Wire::FALSE), facts, roots)
    }

    /// The same runs, in which each of `targets` is a state that may be a deadlock: none of a few moves is seen to take a
    /// transition in it. Only its proofs mean anything.
    pub fn standstills((model, circuit): (&'a Model, &'a Circuit), targets: usize, roots: &[Root]) -> Self {
        let mut builder =
            SystemBuilder::new(model, circuit, View::Proofs, |at| is_among(circuit.layout.kinds[at], &[]));
        let (now, mut stands) = (builder.state(roots), Wire::TRUE);
        let lead = builder.lead(&now);
        now.iter().zip(&circuit.next).for_each(|(&latch, &next)| builder.connect(latch, lead.image.of(next)));
        let kinds = circuit
            .layout
            .kinds
            .iter()
            .enumerate()
            .rev()
            .filter(|it| is_among(*it.1, &[]) && !matches!(it.1, Kind::Clear(_)));
        for (at, &kind) in kinds.take(MAX_PROBES) {
            let mut ones = vec![circuit.kinds[at]];
            for &cell in circuit.argument_cells(kind) {
                let bits = circuit.cells[cell].iter().enumerate();
                ones.extend(
                    bits.filter(|(bit, _)| circuit.layout.cells[cell].lo >> bit & 1 == 1).map(|it| *it.1),
                );
            }
            let bind = |_: &mut Gates, _: &Image, node: usize| {
                now.get(node - 1).copied().unwrap_or_else(|| ones.contains(&Wire::of(node)).into())
            };
            let image = builder.gates.import(&circuit.gates, |_| true, bind);
            let Stops { impossible, error, bail, vain } = circuit.stops;
            let moves = builder
                .gates
                .all([circuit.marks[TOOK_ANY], !impossible, !error, !bail, !vain].map(|wire| image.of(wire)));
            stands = builder.gates.and(stands, !moves);
        }
        let bails = builder.gates.and(lead.possible, lead.image.of(circuit.stops.bail));
        let bad = builder.gates.or(stands, bails);
        let facts = builder.facts(circuit, &now);
        builder.finish(&lead, (vec![bad; targets], Wire::FALSE), facts, roots)
    }

    /// Drops the facts that a root does not bear out. One may have more faults than its runs are allowed.
    pub(super) fn drop_false_facts(&mut self) {
        for roots in self.roots.chunks(Lanes::BITS as usize).filter(|_| !self.circuit.layout.used.is_empty())
        {
            let mut values = vec![0; self.gates.len()];
            values[self.latches()]
                .copy_from_slice(&in_lanes(&Vec::from_iter(roots.iter().map(|it| &it.state[..]))));
            self.evaluate(&mut values);
            self.facts.retain(|fact| fact.read(&values) == Lanes::MAX);
        }
    }

    pub fn input(&self, number: usize) -> Wire {
        Wire::of(1 + number)
    }

    pub fn latch(&self, number: usize) -> Wire {
        Wire::of(1 + self.inputs + number)
    }

    /// The number of the latch that `wire` comes from, if it comes from one.
    pub fn latch_at(&self, wire: Wire) -> Option<usize> {
        wire.node().checked_sub(1 + self.inputs).filter(|&number| number < self.next.len())
    }

    /// The number of the first latch that is a follower's.
    pub fn first_follower(&self) -> usize {
        self.bits.partition_point(|&bit| bit < self.circuit.state_bits())
    }

    /// Whether a latch is sure to matter: it counts a fault, or in a miter is the follower's or the twin of one that is.
    pub fn is_central(&self, latch: usize) -> bool {
        let bit = self.bits[latch];
        latch >= self.first_follower()
            || self.twins.contains(&bit)
            || self.counted.iter().any(|it| it.1 == bit)
    }

    /// A whole state of so many `bits`, given those that are its `latches`. The others are false.
    pub fn spread<Bit: Copy + From<bool>>(&self, latches: &[Bit], bits: usize) -> Vec<Bit> {
        let mut state = vec![false.into(); bits];
        self.bits.iter().zip(latches).filter(|it| *it.0 < bits).for_each(|(&bit, &value)| state[bit] = value);
        state
    }

    /// The values after a step of the latches for these bits of a state.
    pub fn after(&self, bits: &[usize]) -> impl Iterator<Item = Wire> {
        bits.iter().map(|bit| self.bits.binary_search(bit).map_or(Wire::FALSE, |latch| self.next[latch]))
    }

    /// The nodes of its latches.
    pub fn latches(&self) -> Range<usize> {
        1 + self.inputs..1 + self.inputs + self.next.len()
    }

    /// Computes the gates, given the inputs and latches in `values`.
    pub fn evaluate(&self, values: &mut [Lanes]) {
        self.gates.evaluate(self.latches().end, values);
    }

    /// Gives the latches their next values in the lanes that `moves` has.
    pub fn clock(&self, values: &mut [Lanes], moves: Lanes) {
        let next = Vec::from_iter(self.next.iter().map(|wire| wire.read(values)));
        values[self.latches()].iter_mut().zip(next).for_each(|(now, next)| *now ^= moves & (*now ^ next));
    }

    /// The moves of a run.
    pub fn raw_steps(&self, run: &Run) -> Vec<RawStep> {
        self.follow(run).0
    }

    /// The same, and whether the [hint](Self::hint) is true in its last step.
    pub fn follow(&self, run: &Run) -> (Vec<RawStep>, bool) {
        self.follow_from(&self.roots[run.root].state, self.roots[run.root].way.clone(), &run.steps)
    }

    /// The same for `steps` from a `state` that `raw_steps` lead to.
    pub fn follow_from(
        &self,
        state: &[bool],
        mut raw_steps: Vec<RawStep>,
        steps: &[Vec<bool>],
    ) -> (Vec<RawStep>, bool) {
        let (layout, mut values) = (&self.circuit.layout, vec![0; self.gates.len()]);
        values[self.latches()].iter_mut().zip(state).for_each(|(value, &bit)| *value = bit.into());
        for (at, inputs) in steps.iter().enumerate() {
            values[1..].iter_mut().zip(inputs).for_each(|(value, &bit)| *value = bit.into());
            self.evaluate(&mut values);
            let holds = |wire: Wire| wire.read(&values) & 1 == 1;
            // A random move that cannot be made is no move.
            if !holds(self.settles) && (at + 1 < steps.len() || !self.bad.iter().any(|&bad| holds(bad))) {
                continue;
            }
            let selector = Bus::unsigned(self.circuit.selector().map(|at| self.input(at)));
            let kind = layout.kinds[(selector.value(holds) as usize).min(layout.kinds.len() - 1)];
            let arguments = self.circuit.arguments(kind, |wire| self.input(self.circuit.port(wire)));
            let asked = self.choices.iter().filter(|(guard, _)| holds(*guard));
            let raw_step = RawStep {
                action: kind.with(self.model, &Vec::from_iter(arguments.iter().map(|it| it.0.value(holds)))),
                positions: asked.map(|(_, position)| position.value(holds) as u64).collect(),
                faults: Vec::new(),
                times: 1 + self.skipped.value(holds) as u64,
            };
            raw_step.append_to(&mut raw_steps);
            self.clock(&mut values, 1);
        }
        (raw_steps, self.hint.read(&values) & 1 == 1)
    }
}
