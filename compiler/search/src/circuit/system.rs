//! A sequential circuit: inputs, latches, and wires that are true in a step that is looked for.

use std::ops::Range;

use faultweave_model::interp::Move;
use faultweave_model::ir::{FaultId, Model};

use super::execute::Stops;
use super::gates::{Bus, Gates, Image, Lanes, Wire};
use super::sweep::{Sample, Sweep};
use super::{Circuit, number, width};
use crate::Target;
use crate::code::{CellId, Kind, TOOK_ANY};
use crate::witness::Leg;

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
}

impl View {
    pub(super) fn proves(self) -> bool {
        matches!(self, View::Proofs | View::Swept)
    }
}

/// A state that runs begin in, and the way there.
#[derive(Clone)]
pub struct Root {
    pub state: Vec<bool>,
    pub way: Vec<Leg>,
}

/// The number of a root, and the inputs of each step from there.
pub struct Run {
    pub root: usize,
    pub steps: Vec<Vec<bool>>,
}

/// The inputs that make a tick skip to the next deadline, and stop one tick short of it.
pub const LEAP: usize = 0;
pub const SHORT: usize = 1;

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
    pub roots: Vec<Root>,
    /// The positions of the kinds of move that can be made.
    pub kinds: Vec<usize>,
    /// How many ticks are skipped, and where each `choose` is run with the position that it picks.
    skipped: Bus,
    choices: Vec<(Wire, Bus)>,
}

/// A system under construction.
pub(super) struct Draft<'a> {
    pub gates: Gates,
    model: &'a Model,
    circuit: &'a Circuit,
    view: View,
    inputs: Vec<Wire>,
    /// Where each kind of move is made.
    pub kinds: Vec<Wire>,
    /// Each latch, with the bit of a root's state that it begins with, and its next value.
    latches: Vec<(Wire, usize, Wire)>,
    skipped: Bus,
}

/// What the leading side does in a step.
pub(super) struct Lead {
    pub image: Image,
    pub possible: Wire,
    pub settles: Wire,
}

impl Circuit {
    /// The inputs of a system that hold the number of the kind of move.
    pub fn selector(&self) -> Range<usize> {
        SHORT + 1..SHORT + 1 + width((0, self.kinds.len() as i64 - 1))
    }

    /// The input of a system that stands for one of an argument or a choice.
    pub fn port(&self, wire: Wire) -> usize {
        self.selector().end + self.free.binary_search(&wire).expect("it is an argument or a choice")
    }

    fn argument_cells(&self, kind: Kind) -> &[CellId] {
        if let Kind::Input(event) = kind { &self.layout.arguments[event] } else { &[] }
    }

    pub(super) fn argument_wires(&self, kind: Kind) -> impl Iterator<Item = Wire> {
        self.argument_cells(kind).iter().flat_map(|&cell| &self.cells[cell]).copied()
    }

    /// For each scalar of the arguments of a kind of move, the inputs of a system that hold it.
    pub fn argument_ports(&self, kind: Kind) -> impl Iterator<Item = Vec<usize>> {
        self.argument_cells(kind)
            .iter()
            .map(|&cell| self.cells[cell].iter().map(|&wire| self.port(wire)).collect())
    }

    /// The inputs of a system that say how many ticks are skipped, where that can be any number.
    pub fn wait_ports(&self) -> Range<usize> {
        let first = self.selector().end + self.free.len();
        first..first + self.leap.ticks.len()
    }

    /// The inputs of a system that pick choices.
    pub fn choice_ports(&self) -> impl Iterator<Item = usize> {
        self.choices.iter().flat_map(|choice| &choice.inputs).map(|&wire| self.port(wire))
    }

    /// The value of each scalar of the arguments of a move, with the bounds that it must have.
    pub(super) fn arguments(&self, kind: Kind, bit: impl Fn(Wire) -> Wire) -> Vec<(Bus, (i64, i64))> {
        let value = |&cell: &CellId| {
            let bounds = (self.layout.cells[cell].lo, self.layout.cells[cell].hi);
            (number(bounds, self.cells[cell].iter().copied().map(&bit)), bounds)
        };
        self.argument_cells(kind).iter().map(value).collect()
    }
}

impl<'a> Draft<'a> {
    /// A system that makes those moves of `circuit` that `allows` accepts by their positions.
    pub fn new(model: &'a Model, circuit: &'a Circuit, view: View, allows: impl Fn(usize) -> bool) -> Self {
        let mut gates = Gates::default();
        let inputs = gates.inputs(circuit.wait_ports().end);
        let selector = Bus::unsigned(inputs[circuit.selector()].iter().copied());
        let kind =
            |at: usize| if allows(at) { gates.equal(&selector, &(at as i64).into()) } else { Wire::FALSE };
        let kinds = (0..circuit.kinds.len()).map(kind).collect();
        Draft { gates, model, circuit, view, inputs, kinds, latches: Vec::new(), skipped: 0.into() }
    }

    /// A latch that begins as that bit of each root.
    pub fn latch(&mut self, bit: usize) -> Wire {
        let now = self.gates.input();
        self.latches.push((now, bit, now));
        now
    }

    pub fn connect(&mut self, latch: Wire, next: Wire) {
        if let Ok(at) = self.latches.binary_search_by_key(&latch, |it| it.0) {
            self.latches[at].2 = next;
        }
    }

    /// The state of the leading side. A fault that is off in every root and is never injected is folded away.
    pub fn state(&mut self, roots: &[Root]) -> Vec<Wire> {
        let circuit = self.circuit;
        let never_injected =
            circuit.layout.kinds.iter().zip(&self.kinds).filter_map(|(kind, &made)| match kind {
                Kind::Inject(fault) if made == Wire::FALSE => circuit.layout.injected[*fault].cell(),
                _ => None,
            });
        let mut is_off = vec![false; circuit.state_bits()];
        for bit in never_injected.map(|cell| circuit.cells[cell][0].node() - 1) {
            is_off[bit] = self.view != View::Simulation && roots.iter().all(|root| !root.state[bit]);
        }
        (0..is_off.len()).map(|bit| if is_off[bit] { Wire::FALSE } else { self.latch(bit) }).collect()
    }

    /// Moves the state of each side on by the ticks that a tick skips first.
    pub fn leap(&mut self, sides: &mut [(&Circuit, &mut Vec<Wire>)]) {
        let tick = self.circuit.layout.kinds.iter().position(|&kind| kind == Kind::Tick);
        let Some(tick) = tick.filter(|_| self.view != View::Proofs) else { return };
        let import = |gates: &mut Gates, side: &Circuit, state: &[Wire], ticks: &Bus| {
            let bind = |_: &mut Gates, _: &Image, node: usize| match side
                .leap
                .ticks
                .binary_search(&Wire::of(node))
            {
                Ok(bit) => ticks.bit(bit),
                Err(_) => state.get(node - 1).copied().unwrap_or(Wire::FALSE),
            };
            gates.import(&side.gates, |node| node < side.leap.nodes, bind)
        };
        let (gates, none) = (&mut self.gates, Bus::from(0));
        let (mut runs, mut room) = (Wire::FALSE, none.clone());
        for (side, state) in sides.iter() {
            let image = import(gates, side, state, &none);
            let (own_runs, own) = (image.of(side.leap.runs), image.bus(&side.leap.room));
            let is_less = gates.less(&own, &room);
            let is_sooner = gates.ite(runs, is_less, Wire::TRUE);
            let counts = gates.and(own_runs, is_sooner);
            (runs, room) = (gates.or(runs, own_runs), gates.select(counts, &own, &room));
        }
        let has_room = gates.less(&none, &room);
        let leaps = gates.all([self.kinds[tick], self.inputs[LEAP], has_room]);
        let ticks = gates.minus(&room, &Bus::unsigned([self.inputs[SHORT]]));
        let mut others = none.clone();
        if self.view != View::Runs {
            let wanted = Bus::unsigned(self.inputs[self.circuit.wait_ports()].iter().copied());
            let is_beyond = gates.less(&room, &wanted);
            let fits = gates.and(self.kinds[tick], !is_beyond);
            others = gates.select(fits, &wanted, &none);
        }
        self.skipped = gates.select(leaps, &ticks.within((0, i64::MAX)), &others);
        for (side, state) in sides {
            let image = import(&mut self.gates, side, state, &self.skipped);
            **state = side.leap.state.iter().map(|&bit| image.of(bit)).collect();
        }
    }

    /// The step of the leading side from `state`.
    pub fn lead(&mut self, state: &[Wire]) -> Lead {
        let (circuit, inputs, kinds) = (self.circuit, &self.inputs, &self.kinds);
        let bind = |_: &mut Gates, _: &Image, node: usize| match circuit.kinds.binary_search(&Wire::of(node))
        {
            Ok(kind) => kinds[kind],
            Err(_) if node <= state.len() => state[node - 1],
            Err(_) if circuit.leap.ticks.contains(&Wire::of(node)) => Wire::FALSE,
            Err(_) => inputs[circuit.port(Wire::of(node))],
        };
        let (image, gates) = (self.gates.import(&circuit.gates, |_| true, bind), &mut self.gates);
        let stops = circuit.stops.map(|wire| image.of(wire));
        let mut made = Wire::FALSE;
        for (&kind, &is_made) in circuit.layout.kinds.iter().zip(kinds) {
            let arguments = circuit.arguments(kind, |wire| image.of(wire));
            let fit = Vec::from_iter(arguments.iter().map(|(value, bounds)| gates.within(value, *bounds)));
            let is_made = gates.all(fit.into_iter().chain([is_made]));
            made = gates.or(made, is_made);
        }
        let possible = gates.all([made, !stops.impossible, !stops.vain]);
        Lead { possible, settles: gates.all([possible, !stops.error, !stops.bail]), image }
    }

    /// What is true of every settled `state` of a side, where that is of use.
    pub fn facts(&mut self, side: &Circuit, state: &[Wire]) -> Vec<Wire> {
        let (facts, mut cone) =
            (if self.view.proves() { &side.facts[..] } else { &[] }, vec![false; side.gates.len()]);
        side.gates.extend_cone(&mut cone, facts.iter().copied(), |_| None);
        let image = self.gates.import(&side.gates, |node| cone[node], |_, _, node| state[node - 1]);
        facts.iter().map(|&fact| image.of(fact)).collect()
    }

    /// A sweep onto the gates so far.
    pub fn sweep(&self, samples: &[Sample], settles: Wire) -> Sweep {
        Sweep::new(&self.gates, samples, settles, |sample, node| {
            match self.latches.binary_search_by_key(&node, |it| it.0.node()) {
                Ok(latch) => sample.state[self.latches[latch].1],
                Err(_) => sample.inputs[node - 1],
            }
        })
    }

    /// The system, without the latches and gates that nothing depends on.
    pub fn finish(
        self,
        lead: &Lead,
        (bad, hint): (Vec<Wire>, Wire),
        mut facts: Vec<Wire>,
        roots: &[Root],
    ) -> System<'a> {
        let Draft { gates: all, model, circuit, view, inputs, kinds, mut latches, skipped } = self;
        let choices =
            circuit.choices.iter().map(|it| (lead.image.of(it.guard), lead.image.bus(&it.position)));
        let choices = Vec::from_iter(choices);
        let next_of =
            |node: usize| Some(latches[latches.binary_search_by_key(&node, |it| it.0.node()).ok()?].2);
        let told = choices.iter().flat_map(|(guard, position)| position.wires().chain([*guard]));
        let kept = latches.iter().map(|it| it.0).filter(|_| view == View::Simulation);
        let mut cone = vec![false; all.len()];
        let needed =
            bad.iter().copied().chain([lead.settles, hint]).chain(told).chain(skipped.wires()).chain(kept);
        all.extend_cone(&mut cone, needed, next_of);

        // A fact is of use only if it is about the latches that stay.
        let mut is_foreign = vec![false; all.len()];
        for node in 1..all.len() {
            is_foreign[node] =
                all.gate(node).map_or(!cone[node], |gate| gate.iter().any(|it| is_foreign[it.node()]));
        }
        facts.retain(|&fact| fact != Wire::TRUE && !is_foreign[fact.node()]);
        facts.sort_unstable();
        facts.dedup();
        all.extend_cone(&mut cone, facts.iter().copied(), |_| None);
        latches.retain(|it| cone[it.0.node()]);

        let mut gates = Gates::default();
        let ports = gates.inputs(inputs.len() + latches.len());
        let bind = |_: &mut Gates, _: &Image, node: usize| match latches
            .binary_search_by_key(&node, |it| it.0.node())
        {
            Ok(latch) => ports[inputs.len() + latch],
            Err(_) => ports[node - 1],
        };
        let image = gates.import(&all, |node| cone[node], bind);
        let root =
            |root: &Root| Root { state: latches.iter().map(|it| root.state[it.1]).collect(), ..root.clone() };
        System {
            model,
            circuit,
            gates,
            inputs: inputs.len(),
            bits: latches.iter().map(|it| it.1).collect(),
            next: latches.iter().map(|it| image.of(it.2)).collect(),
            settles: image.of(lead.settles),
            facts: facts.iter().map(|&fact| image.of(fact)).collect(),
            bad: bad.iter().map(|&wire| image.of(wire)).collect(),
            hint: image.of(hint),
            twins: Vec::new(),
            roots: roots.iter().map(root).collect(),
            kinds: (0..kinds.len()).filter(|&kind| kinds[kind] != Wire::FALSE).collect(),
            skipped: image.bus(&skipped),
            choices: choices
                .iter()
                .map(|(guard, position)| (image.of(*guard), image.bus(position)))
                .collect(),
        }
    }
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
        faults: &[FaultId],
        view: View,
    ) -> Self {
        let mut draft = Draft::new(model, circuit, view, |at| is_among(circuit.layout.kinds[at], faults));
        let now = draft.state(roots);
        let mut state = now.clone();
        draft.leap(&mut [(circuit, &mut state)]);
        let lead = draft.lead(&state);
        now.iter().zip(&circuit.next).for_each(|(&latch, &next)| draft.connect(latch, lead.image.of(next)));
        let (gates, stops) = (&mut draft.gates, circuit.stops.map(|wire| lead.image.of(wire)));
        let (error, bail) = (gates.and(lead.possible, stops.error), gates.and(lead.possible, stops.bail));
        let bad = |(target, &mark): (&Target, &Wire)| match target {
            // A step that goes round for ever bails, and is an error.
            Target::Error => gates.or(error, bail),
            _ => {
                let met = gates.and(lead.settles, lead.image.of(mark));
                if view.proves() { gates.or(met, bail) } else { met }
            }
        };
        let bad = targets.iter().zip(&circuit.marks[1..]).map(bad).collect();
        let facts = draft.facts(circuit, &now);
        draft.finish(&lead, (bad, Wire::FALSE), facts, roots)
    }

    /// The same runs, in which each of `targets` is a state that may be a deadlock: none of a few moves is seen to take a
    /// transition in it. Only its proofs mean anything.
    pub fn standstills((model, circuit): (&'a Model, &'a Circuit), targets: usize, roots: &[Root]) -> Self {
        let mut draft =
            Draft::new(model, circuit, View::Proofs, |at| is_among(circuit.layout.kinds[at], &[]));
        let (now, mut stands) = (draft.state(roots), Wire::TRUE);
        let lead = draft.lead(&now);
        now.iter().zip(&circuit.next).for_each(|(&latch, &next)| draft.connect(latch, lead.image.of(next)));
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
            let (image, Stops { impossible, error, bail, vain }) =
                (draft.gates.import(&circuit.gates, |_| true, bind), circuit.stops);
            let moves = draft
                .gates
                .all([circuit.marks[TOOK_ANY], !impossible, !error, !bail, !vain].map(|wire| image.of(wire)));
            stands = draft.gates.and(stands, !moves);
        }
        let bails = draft.gates.and(lead.possible, lead.image.of(circuit.stops.bail));
        let (bad, facts) = (draft.gates.or(stands, bails), draft.facts(circuit, &now));
        draft.finish(&lead, (vec![bad; targets], Wire::FALSE), facts, roots)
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

    /// Whether a latch of a miter is the follower's, or the twin of one that is.
    pub fn is_apart(&self, latch: usize) -> bool {
        latch >= self.first_follower() || self.twins.contains(&self.bits[latch])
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
    pub fn legs(&self, run: &Run) -> Vec<Leg> {
        self.follow(run).0
    }

    /// The same, and whether the [hint](Self::hint) is true in its last step.
    pub fn follow(&self, run: &Run) -> (Vec<Leg>, bool) {
        self.follow_from(&self.roots[run.root].state, self.roots[run.root].way.clone(), &run.steps)
    }

    /// The same for `steps` from a `state` that `legs` lead to.
    pub fn follow_from(&self, state: &[bool], mut legs: Vec<Leg>, steps: &[Vec<bool>]) -> (Vec<Leg>, bool) {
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
            let leg = Leg {
                action: kind.with(self.model, &Vec::from_iter(arguments.iter().map(|it| it.0.value(holds)))),
                positions: asked.map(|(_, position)| position.value(holds) as u64).collect(),
                faults: Vec::new(),
                times: 1 + self.skipped.value(holds) as u64,
            };
            match legs.last_mut() {
                Some(last)
                    if last.action == Move::Tick
                        && (&last.action, &last.positions) == (&leg.action, &leg.positions) =>
                {
                    last.times += leg.times
                }
                _ => legs.push(leg),
            }
            self.clock(&mut values, 1);
        }
        (legs, self.hint.read(&values) & 1 == 1)
    }
}
