//! Putting steps, and the latches around them, together into a [`System`].

use faultweave_model::ir::{FaultId, Model};

use super::Circuit;
use super::gates::{Bus, Gates, Image, Wire};
use super::ports::{LEAP, SHORT};
use super::sweep::{Sample, Sweep};
use super::system::{Count, Root, System, View};
use crate::code::Kind;

/// A change may spread by one bit of a count in each round, so the search for constant bits is given up after this.
const MAX_FOLDING_ROUNDS: usize = 64;

/// A system under construction.
pub(super) struct SystemBuilder<'a> {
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
    /// The faults that are counted, each with the bit that says whether the run has injected it.
    counted: Vec<(FaultId, usize)>,
    constants: Vec<Option<bool>>,
}

/// What the leading side does in a step.
pub(super) struct LeaderStep {
    pub image: Image,
    pub possible: Wire,
    pub settles: Wire,
}

impl<'a> SystemBuilder<'a> {
    /// A system that makes those moves of `circuit` that `allows` accepts by their positions.
    pub fn new(model: &'a Model, circuit: &'a Circuit, view: View, allows: impl Fn(usize) -> bool) -> Self {
        let mut gates = Gates::default();
        let inputs = gates.inputs(circuit.wait_ports().end);
        let selector = Bus::unsigned(inputs[circuit.selector()].iter().copied());
        let kind =
            |at: usize| if allows(at) { gates.equal(&selector, &(at as i64).into()) } else { Wire::FALSE };
        let kinds = (0..circuit.kinds.len()).map(kind).collect();
        SystemBuilder {
            gates,
            model,
            circuit,
            view,
            inputs,
            kinds,
            latches: Vec::new(),
            skipped: 0.into(),
            counted: Vec::new(),
            constants: Vec::new(),
        }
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
            is_off[bit] = !self.view.has_all_latches() && roots.iter().all(|root| !root.state[bit]);
        }
        (0..is_off.len()).map(|bit| if is_off[bit] { Wire::FALSE } else { self.latch(bit) }).collect()
    }

    /// The latches of a model by itself, and what it reads in their place. A bit that is the same in every root, and that
    /// no move can change while the other such bits stay, is folded away.
    pub fn folded_state(&mut self, roots: &[Root]) -> [Vec<Wire>; 2] {
        let (circuit, mut values) = (self.circuit, vec![None; self.circuit.gates.len()]);
        let common = |bit: usize| {
            Some(roots.first()?.state[bit]).filter(|&it| roots.iter().all(|root| root.state[bit] == it))
        };
        let mut constants = Vec::from_iter((0..circuit.state_bits()).map(common));
        values[0] = Some(false);
        for (kind, _) in circuit.kinds.iter().zip(&self.kinds).filter(|it| *it.1 == Wire::FALSE) {
            values[kind.node()] = Some(false);
        }
        for round in 0.. {
            values[1..=constants.len()].copy_from_slice(&constants);
            circuit.gates.evaluate_partly(&mut values);
            let changing = constants
                .iter_mut()
                .zip(&circuit.next)
                .filter(|(now, next)| now.is_some() && next.read_partly(&values) != **now);
            if changing.map(|(now, _)| *now = None).count() == 0 {
                break;
            } else if round == MAX_FOLDING_ROUNDS {
                constants.fill(None);
            }
        }
        let has_all = self.view.has_all_latches();
        let latch = |(bit, constant): (usize, &Option<bool>)| {
            constant.filter(|_| !has_all).map_or_else(|| self.latch(bit), Wire::from)
        };
        let latches = Vec::from_iter(constants.iter().enumerate().map(latch));
        let read = latches
            .iter()
            .zip(&constants)
            .map(|(&latch, constant)| constant.map_or(latch, Wire::from))
            .collect();
        self.constants = constants;
        [latches, read]
    }

    /// Keeps `count` of the faults that a run from a `state` injects, and gives the fact that they are not too many.
    /// A transient fault gets a latch for that, whose bit comes after those of the circuit.
    pub fn count(&mut self, state: &[Wire], count: &Count) -> Wire {
        let (circuit, mut used, mut next_bit) = (self.circuit, Vec::new(), state.len());
        for (at, &kind) in circuit.layout.kinds.iter().enumerate() {
            let Kind::Inject(fault) = kind else { continue };
            let is_counted = self.kinds[at] != Wire::FALSE && !count.given.contains(&fault);
            let Some(cell) = circuit.layout.injected[fault].cell().filter(|_| is_counted) else { continue };
            let own = circuit.cells[cell][0].node() - 1;
            let is_transient = self.model.faults[fault].transient;
            let bit = if is_transient { next_bit } else { own };
            next_bit += usize::from(is_transient);
            used.push((at, if is_transient { self.latch(bit) } else { state[own] }));
            self.counted.push((fault, bit));
        }
        let exceeds = self.gates.exceeds(used.iter().map(|it| it.1), count.most.map_or(0, |most| most + 1));
        let is_full =
            count.most.map_or(Wire::FALSE, |most| most.checked_sub(1).map_or(Wire::TRUE, |it| exceeds[it]));
        for (at, is_used) in used {
            let may_inject = self.gates.or(is_used, !is_full);
            self.kinds[at] = self.gates.and(self.kinds[at], may_inject);
            let is_used_then = self.gates.or(is_used, self.kinds[at]);
            self.connect(is_used, is_used_then);
        }
        exceeds.last().map_or(Wire::TRUE, |&too_many| !too_many)
    }

    /// Moves the state of each side on by the ticks that a tick skips first.
    pub fn leap(&mut self, sides: &mut [(&Circuit, &mut Vec<Wire>)]) {
        let tick = self.circuit.layout.kinds.iter().position(|&kind| kind == Kind::Tick);
        let Some(tick) = tick.filter(|_| !matches!(self.view, View::Proofs | View::Lemmas)) else { return };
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
            let own_runs = image.of(side.leap.runs);
            let own = image.bus(&side.leap.room);
            let is_less = gates.less(&own, &room);
            let is_sooner = gates.ite(runs, is_less, Wire::TRUE);
            let counts = gates.and(own_runs, is_sooner);
            runs = gates.or(runs, own_runs);
            room = gates.select(counts, &own, &room);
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
    pub fn lead(&mut self, state: &[Wire]) -> LeaderStep {
        let circuit = self.circuit;
        let inputs = &self.inputs;
        let kinds = &self.kinds;
        let bind = |_: &mut Gates, _: &Image, node: usize| match circuit.kinds.binary_search(&Wire::of(node))
        {
            Ok(kind) => kinds[kind],
            Err(_) if node <= state.len() => state[node - 1],
            Err(_) if circuit.leap.ticks.contains(&Wire::of(node)) => Wire::FALSE,
            Err(_) => inputs[circuit.port(Wire::of(node))],
        };
        let image = self.gates.import(&circuit.gates, |_| true, bind);
        let gates = &mut self.gates;
        let stops = circuit.stops.map(|wire| image.of(wire));
        let mut made = Wire::FALSE;
        for (&kind, &is_made) in circuit.layout.kinds.iter().zip(kinds) {
            let arguments = circuit.arguments(kind, |wire| image.of(wire));
            let fit = Vec::from_iter(arguments.iter().map(|(value, bounds)| gates.within(value, *bounds)));
            let is_made = gates.all(fit.into_iter().chain([is_made]));
            made = gates.or(made, is_made);
        }
        let possible = gates.all([made, !stops.impossible, !stops.vain]);
        LeaderStep { possible, settles: gates.all([possible, !stops.error, !stops.bail]), image }
    }

    /// What is true of every settled `state` of a side, where that is of use.
    pub fn facts(&mut self, side: &Circuit, state: &[Wire]) -> Vec<Wire> {
        let facts = if self.view.proves() { &side.facts[..] } else { &[] };
        let mut cone = vec![false; side.gates.len()];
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
        lead: &LeaderStep,
        (bad, hint): (Vec<Wire>, Wire),
        mut facts: Vec<Wire>,
        roots: &[Root],
    ) -> System<'a> {
        let SystemBuilder {
            gates: all,
            model,
            circuit,
            view,
            inputs,
            kinds,
            mut latches,
            skipped,
            counted,
            constants,
        } = self;
        let choices =
            circuit.choices.iter().map(|it| (lead.image.of(it.guard), lead.image.bus(&it.position)));
        let choices = Vec::from_iter(choices);
        let next_of =
            |node: usize| Some(latches[latches.binary_search_by_key(&node, |it| it.0.node()).ok()?].2);
        let told = choices.iter().flat_map(|(guard, position)| position.wires().chain([*guard]));
        let kept =
            latches.iter().filter(|it| view.has_all_latches() || counted.iter().any(|own| own.1 == it.1));
        let kept = kept.map(|it| it.0);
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
        let root = |root: &Root| Root {
            state: latches.iter().map(|it| root.state.get(it.1) == Some(&true)).collect(),
            ..root.clone()
        };
        let mut system = System {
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
            counted,
            constants,
            roots: roots.iter().map(root).collect(),
            kinds: (0..kinds.len()).filter(|&kind| kinds[kind] != Wire::FALSE).collect(),
            skipped: image.bus(&skipped),
            choices: choices
                .iter()
                .map(|(guard, position)| (image.of(*guard), image.bus(position)))
                .collect(),
        };
        system.drop_false_facts();
        system
    }
}
