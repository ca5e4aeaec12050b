//! Two steps in one circuit, with a wire that is true where the second departs from the first.
//!
//! A cell of the follower is taken to equal its twin in the leader until a run shows otherwise, and has no latches
//! of its own. So all that the two have in common is there once. That the cell is still equal after a step is
//! then part of what must be proved (speculative reduction: Mony, Baumgartner, Paruthi and Kanzelman, 2005).
//! A swept system does the same with gates, so that a difference which dies out leaves the rest alone.

mod choices;
mod outputs;

use faultweave_model::ir::{EventId, FaultId, IndexVec, Model, TransitionId};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use self::choices::{answer, count};
use super::builder::{LeaderStep, SystemBuilder};
use super::execute::Stops;
use super::gates::{Bus, Gates, Image, Lanes, Wire, everywhere, in_lanes};
use super::sweep::{Sample, Sweep};
use super::system::{Root, System, View, is_among};
use super::{Circuit, Conditions, Guesses, number};
use crate::Equivalence;
use crate::code::CellId;

/// Which moves and outputs of two models are the same.
#[derive(Clone)]
pub struct Matching {
    /// For each of the leader's kinds of move, the position of the follower's. One that has none is not made.
    pub kinds: Vec<Option<usize>>,
    /// For each of the follower's outputs, the leader's.
    pub outputs: IndexVec<EventId, Option<EventId>>,
    pub equivalence: Equivalence,
    /// Where the follower is a copy with the same cells: the transitions, of which the leader must take one for the
    /// two to step differently from the same state. Its circuit then has a target for each transition.
    pub differs_in: Option<Vec<TransitionId>>,
}

pub struct Miter<'a> {
    model: &'a Model,
    sides: [&'a Circuit; 2],
    matching: Matching,
    /// The follower's stops, as far as they count.
    stops: Stops,
    /// Each has the leader's state and then the follower's.
    roots: Vec<Root>,
    /// For each of the follower's cells, the leader's of that name, and whether the two are taken to be equal.
    twins: IndexVec<CellId, Option<(CellId, bool)>>,
    /// Whether outputs are compared as sequences. At first each is compared with the one in its place.
    is_exact: bool,
    /// How often it has learnt that cells or outputs are not what it took them for.
    pub lessons: usize,
    stops_at_errors: bool,
    /// The follower's nodes that can come to matter.
    visible: Vec<bool>,
    samples: Vec<Sample>,
    extra_roots: Vec<Root>,
}

impl Circuit {
    /// The value of a stored cell, given the bits of the state.
    pub fn value(&self, cell: CellId, state: impl Fn(usize) -> Wire) -> Bus {
        let bounds = (self.layout.cells[cell].lo, self.layout.cells[cell].hi);
        number(bounds, self.cells[cell].iter().map(|wire| state(wire.node() - 1)))
    }

    /// Each stored cell under its name, and its number among those of that name.
    fn named_cells(&self) -> impl Iterator<Item = ((&str, usize), CellId)> {
        let mut counts = FxHashMap::<&str, usize>::default();
        self.layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored()).map(move |(id, cell)| {
            let count = counts.entry(&cell.name).or_default();
            *count += 1;
            ((&cell.name[..], *count), id)
        })
    }

    /// The nodes that can come to matter to what a tester sees, or to what is queued.
    fn visible(&self, equivalence: Equivalence, stops: Stops) -> Vec<bool> {
        let outputs =
            self.outputs.iter().flat_map(|it| it.args.iter().flat_map(Bus::wires).chain([it.guard]));
        let choices = self
            .choices
            .iter()
            .flat_map(|it| it.options.buses().chain([&it.last]).flat_map(Bus::wires).chain([it.guard]));
        let stops = [stops.impossible, stops.error, stops.bail, stops.vain];
        let queues = self
            .layout
            .channels
            .iter()
            .filter(|_| equivalence == Equivalence::Queues)
            .flat_map(|it| it.contents());
        let stops = stops.into_iter().chain(queues.flat_map(|cell| &self.cells[cell]).copied());
        let mut cone = vec![false; self.gates.len()];
        let next = |node: usize| self.next.get(node.checked_sub(1)?).copied();
        self.gates.extend_cone(&mut cone, outputs.chain(choices).chain(stops), next);
        cone
    }
}

impl<'a> Miter<'a> {
    /// The comparison of two circuits, of which the first is that of `model`.
    pub fn new(model: &'a Model, sides: [&'a Circuit; 2], matching: Matching, roots: Vec<Root>) -> Self {
        Miter::with_stops(model, sides, matching, roots, sides[1].stops)
    }

    /// Whether it is plain from the gates that the follower can depart in no way but by a run-time error.
    pub fn departs_only_by_error(&self, faults: &[FaultId]) -> bool {
        let (matching, stops) = (self.matching.clone(), Stops { error: Wire::FALSE, ..self.sides[1].stops });
        let miter = Miter::with_stops(self.model, self.sides, matching, self.roots.clone(), stops);
        miter.system(faults, &Conditions::default(), View::Proofs).0.bad == [Wire::FALSE]
    }

    fn with_stops(
        model: &'a Model,
        sides: [&'a Circuit; 2],
        matching: Matching,
        roots: Vec<Root>,
        stops: Stops,
    ) -> Self {
        let (names, visible) =
            (FxHashMap::from_iter(sides[0].named_cells()), sides[1].visible(matching.equivalence, stops));
        let mut twins = index_vec::index_vec![None; sides[1].layout.cells.len()];
        for (name, cell) in sides[1].named_cells() {
            let matters = sides[1].cells[cell].iter().any(|wire| visible[wire.node()]);
            twins[cell] = names.get(&name).map(|&twin| (twin, matters));
        }
        let (samples, extra_roots) = Default::default();
        let mut miter = Miter {
            model,
            sides,
            matching,
            stops,
            roots: Vec::new(),
            twins,
            is_exact: false,
            lessons: 0,
            stops_at_errors: false,
            visible,
            samples,
            extra_roots,
        };
        roots.iter().for_each(|root| _ = miter.separate(&root.state));
        Miter { roots, ..miter }
    }

    /// Stops taking cells to be equal that differ in `state`. Says whether there were any.
    pub fn separate(&mut self, state: &[bool]) -> bool {
        let ([leader, follower], mut any) = (self.sides, false);
        let (ours, theirs) = state.split_at(leader.state_bits());
        for (cell, twin) in self.twins.iter_mut_enumerated() {
            if let Some((twin, is_equal @ true)) = twin {
                *is_equal = leader.value(*twin, |bit| ours[bit].into())
                    == follower.value(cell, |bit| theirs[bit].into());
                any |= !*is_equal;
            }
        }
        self.lessons += usize::from(any);
        any
    }

    /// Compares outputs as sequences from now on. Says whether it did not before.
    pub fn compare_exactly(&mut self) -> bool {
        self.lessons += usize::from(!self.is_exact);
        !std::mem::replace(&mut self.is_exact, true)
    }

    /// Lets no run go on through a run-time error of the leader from now on. Says whether one could before.
    pub fn stop_at_errors(&mut self) -> bool {
        !std::mem::replace(&mut self.stops_at_errors, true)
    }

    /// Adds steps to those in which gates are compared: a state for each lane, and the inputs.
    pub fn sample(&mut self, states: &[&[bool]], inputs: Vec<Lanes>) {
        self.samples.push(Sample { state: in_lanes(states), inputs });
    }

    pub fn samples(&self) -> usize {
        self.samples.len()
    }

    /// Takes no two gates for equal from now on.
    pub fn stop_sweeping(&mut self) {
        self.samples.clear();
    }

    /// Adds states that runs lead to, as further roots of simulation, and gives the number of the first.
    pub fn add_extra_roots(&mut self, roots: impl IntoIterator<Item = Root>) -> usize {
        let first = self.roots.len() + self.extra_roots.len();
        self.extra_roots.extend(roots);
        first
    }

    /// A state of both sides that has this one of the leader, and the same for the follower as far as that goes.
    pub fn doubled(&self, leading: &[bool]) -> Vec<bool> {
        let [leader, follower] = self.sides;
        let mut state = [leading, &self.roots[0].state[leading.len()..]].concat();
        for (bits, twin) in follower.cells.iter().zip(&self.twins) {
            for (own, other) in twin.iter().flat_map(|&(twin, _)| bits.iter().zip(&leader.cells[twin])) {
                state[leading.len() + own.node() - 1] = leading[other.node() - 1];
            }
        }
        state
    }

    /// The system of the runs that inject only `faults`, in which `lemmas` are true of the leader. Its one target is a
    /// departure, or a wrong guess. With it comes the work that it took.
    pub fn system(&self, faults: &[FaultId], lemmas: &Conditions, view: View) -> (System<'a>, u64) {
        let [leader, follower] = self.sides;
        let allows =
            |at: usize| self.matching.kinds[at].is_some() && is_among(leader.layout.kinds[at], faults);
        let mut builder = SystemBuilder::new(self.model, leader, view, allows);
        let ours = builder.state(&self.roots);
        let (mut theirs, mut guesses, mut latches) = (Vec::new(), Vec::new(), Vec::new());
        for (cell, _) in follower.layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored()) {
            let bits = theirs.len()..theirs.len() + follower.cells[cell].len();
            if let Some((twin, true)) = self.twins[cell].filter(|_| view != View::Simulation) {
                let value = leader.value(twin, |bit| ours[bit]);
                theirs.extend((0..bits.len()).map(|bit| value.bit(bit)));
                guesses.push((twin, cell));
            } else {
                theirs.extend(bits.clone().map(|bit| builder.latch(ours.len() + bit)));
                latches.extend(bits.clone().map(|bit| (theirs[bit], cell, bit - bits.start)));
            }
        }
        let mut facts = [builder.facts(leader, &ours), builder.facts(follower, &theirs)].concat();
        facts.extend(lemmas.at(&mut builder.gates, &ours));
        let mut before = ours.clone();
        builder.leap(&mut [(leader, &mut before), (follower, &mut theirs)]);
        let mut lead = builder.lead(&before);
        ours.iter().zip(&leader.next).for_each(|(&latch, &next)| builder.connect(latch, lead.image.of(next)));
        // If only a rare step can set the two apart, samples say nothing of the gates in it.
        let is_rare = self.matching.differs_in.is_some() && !latches.iter().any(|it| self.matters(it.1));
        let mut sweep = (view == View::Swept && !self.samples.is_empty() && !is_rare)
            .then(|| builder.sweep(&self.samples, lead.settles));
        if let Some(sweep) = &mut sweep {
            for (bits, &(twin, _)) in
                follower.cells.iter().zip(&self.twins).filter_map(|(bits, twin)| Some((bits, twin.as_ref()?)))
            {
                bits.iter()
                    .zip(&leader.cells[twin])
                    .for_each(|(own, other)| sweep.pair(theirs[own.node() - 1], before[other.node() - 1]));
            }
        }
        let (image, refusals) = self.follow(&mut builder, &lead, &theirs, sweep.as_mut());
        let mut wrong = self.wrong(&mut builder.gates, [&lead.image, &image], &guesses, refusals);
        let mut hint = match view {
            View::Simulation => self.apart(&mut builder.gates, [&lead.image, &image]),
            _ => builder.gates.any(sweep.into_iter().flat_map(|sweep| sweep.guesses)),
        };
        let (quiet, level) = match view {
            View::Simulation => Default::default(),
            _ => self.quiet(&mut builder.gates, &lead.image, [&before, &theirs]),
        };
        let quiet = quiet.unwrap_or(Wire::FALSE);
        wrong = builder.gates.and(!quiet, wrong);
        hint = builder.gates.and(!quiet, hint);
        for (latch, cell, bit) in latches {
            let own = image.of(follower.next[follower.cells[cell][bit].node() - 1]);
            let next = level.get(&cell).map_or(own, |value| builder.gates.ite(quiet, value.bit(bit), own));
            builder.connect(latch, next);
        }
        if view == View::Swept && !self.stops_at_errors {
            // Whether a step has an error depends on much that the difference does not.
            lead.settles = lead.possible;
        }

        let gates = &mut builder.gates;
        let wrong = gates.or(wrong, if view == View::Swept { hint } else { Wire::FALSE });
        let unclear = gates
            .and(lead.possible, if view.proves() { lead.image.of(leader.stops.bail) } else { Wire::FALSE });
        let departs = gates.and(lead.settles, wrong);
        let bad = gates.or(departs, unclear);
        let work = 2 * gates.work + (gates.len() * self.samples.len() / 8) as u64;
        let extra_roots = self.extra_roots.iter().filter(|_| view == View::Simulation);
        let roots = Vec::from_iter(self.roots.iter().chain(extra_roots).cloned());
        let apart =
            self.twins.iter().flatten().filter(|(_, is_equal)| !is_equal).flat_map(|it| &leader.cells[it.0]);
        let mut system = builder.finish(&lead, (vec![bad], hint), facts, &roots);
        system.twins = apart.map(|wire| wire.node() - 1).collect();
        (system, work)
    }

    /// The guesses about how the two sides differ, given some `known` states of both.
    pub fn guesses(&self, known: impl IntoIterator<Item = Vec<Lanes>>) -> Guesses {
        let ([leader, follower], mut quantities) = (self.sides, IndexMap::new());
        let (mut twins, offset) = (Vec::new(), leader.state_bits());
        quantities
            .extend(leader.layout.cells.indices().filter_map(|it| Some(((0, it), leader.quantity(it, 0)?))));
        for (cell, twin) in
            self.twins.iter_enumerated().filter(|(_, it)| it.is_none_or(|(_, is_equal)| !is_equal))
        {
            let Some(own) = follower.quantity(cell, offset).filter(|_| self.matters(cell)) else { continue };
            let (at, _) = quantities.insert_full((1, cell), own);
            quantities[at].is_in_focus = true;
            if let Some((other, _, quantity)) = twin.and_then(|(twin, _)| quantities.get_full_mut(&(0, twin)))
            {
                quantity.is_in_focus = true;
                twins.push([other, at]);
            }
        }
        let known = Vec::from_iter([everywhere(&self.roots[0].state)].into_iter().chain(known));
        Guesses::new(
            offset + follower.state_bits(),
            &Vec::from_iter(quantities.into_values()),
            &twins,
            &known,
        )
    }

    /// Whether a cell of the follower can come to matter to a departure.
    fn matters(&self, cell: CellId) -> bool {
        self.sides[1].cells[cell].iter().any(|wire| self.visible[wire.node()])
    }

    /// Where the two are in the same state and the leader's step does not come by their difference; and the value that
    /// each cell which is not taken to be equal then has next. A solver could not see that the steps are then the same.
    fn quiet(
        &self,
        gates: &mut Gates,
        lead: &Image,
        states: [&[Wire]; 2],
    ) -> (Option<Wire>, FxHashMap<CellId, Bus>) {
        let ([leader, follower], mut level) = (self.sides, FxHashMap::default());
        let Some(transitions) = &self.matching.differs_in else { return (None, level) };
        let mut quiet = !gates.any(transitions.iter().map(|id| lead.of(leader.marks[1 + id.index()])));
        // It has no deadlines, and so counts no ages.
        let is_age = |cell| follower.layout.channels.iter().any(|queue| queue.ticks.contains(&cell));
        let stored =
            follower.layout.cells.iter_enumerated().filter(|(id, it)| it.is_stored() && !is_age(*id));
        for (cell, own) in stored {
            let Some((twin, is_equal)) = self.twins[cell] else { return (None, level) };
            let is_idle = !self.matters(cell)
                && (own.lo, own.hi) == (leader.layout.cells[twin].lo, leader.layout.cells[twin].hi);
            if !is_equal && !is_idle {
                let ours = leader.value(twin, |bit| states[0][bit]);
                let is_same = gates.equal(&ours, &follower.value(cell, |bit| states[1][bit]));
                quiet = gates.and(quiet, is_same);
                level.insert(cell, leader.value(twin, |bit| lead.of(leader.next[bit])));
            }
        }
        (Some(quiet), level)
    }

    /// Where the follower departs in a step in which the leader settles, or `guesses` about cells are wrong after it.
    fn wrong(
        &self,
        gates: &mut Gates,
        images: [&Image; 2],
        guesses: &[(CellId, CellId)],
        mut wrong: Vec<Wire>,
    ) -> Wire {
        let [ours, theirs] = [(0, self.sides[0].stops), (1, self.stops)]
            .map(|(side, stops)| stops.map(|wire| images[side].of(wire)));
        let stops =
            [(theirs.impossible, ours.impossible), (theirs.error, ours.error), (theirs.bail, ours.bail)];
        let vain = Some((theirs.vain, ours.vain)).filter(|_| self.matching.equivalence == Equivalence::Runs);
        // The leader settles, so a stop that the two share does not happen.
        wrong.extend(stops.into_iter().chain(vain).filter(|(theirs, ours)| theirs != ours).map(|it| it.0));
        let queues = self.sides[0].layout.channels.iter().zip(&self.sides[1].layout.channels);
        let queues = queues.filter(|_| self.matching.equivalence == Equivalence::Queues);
        let queued = queues.flat_map(|(ours, theirs)| ours.contents().zip(theirs.contents()));
        wrong.extend(
            guesses.iter().copied().chain(queued).map(|cells| self.differ_after(gates, images, cells)),
        );
        wrong.push(!self.same_outputs(gates, images));
        gates.any(wrong)
    }

    /// Where a cell of the leader and one of the follower differ after a step.
    fn differ_after(&self, gates: &mut Gates, images: [&Image; 2], cells: (CellId, CellId)) -> Wire {
        let after = |side: usize, cell| {
            self.sides[side].value(cell, |bit| images[side].of(self.sides[side].next[bit]))
        };
        !gates.equal(&after(0, cells.0), &after(1, cells.1))
    }

    /// Where a cell differs from its twin after a step.
    fn apart(&self, gates: &mut Gates, images: [&Image; 2]) -> Wire {
        let pairs = self.twins.iter_enumerated().filter_map(|(cell, twin)| Some(((*twin)?.0, cell)));
        let each = Vec::from_iter(pairs.map(|cells| self.differ_after(gates, images, cells)));
        gates.any(each)
    }

    /// The follower's step from `state`, with the leader's move and choices; and where it refuses those choices.
    fn follow(
        &self,
        builder: &mut SystemBuilder<'_>,
        lead: &LeaderStep,
        state: &[Wire],
        mut sweep: Option<&mut Sweep>,
    ) -> (Image, Vec<Wire>) {
        let [leader, follower] = self.sides;
        let mut given = FxHashMap::default();
        for (at, own) in self.matching.kinds.iter().enumerate().filter_map(|(at, own)| Some((at, (*own)?))) {
            given.insert(follower.kinds[own], builder.kinds[at]);
            let ours = leader.argument_wires(leader.layout.kinds[at]).map(|wire| lead.image.of(wire));
            given.extend(follower.argument_wires(follower.layout.kinds[own]).zip(ours));
        }
        let made = Vec::from_iter(leader.choices.iter().map(|choice| choice.copied(&lead.image)));
        let (mut asked, mut refusals) = (Vec::new(), Vec::new());
        let bind = |gates: &mut Gates, image: &Image, node: usize| {
            if let Some(choice) = follower.choices.get(asked.len()).filter(|it| it.inputs[0].node() == node) {
                asked.push(choice.asked(image));
                let (position, refused) = answer(gates, &made, &asked);
                given.extend(choice.inputs.iter().enumerate().map(|(bit, &wire)| (wire, position.bit(bit))));
                refusals.push(refused);
            }
            state.get(node - 1).or(given.get(&Wire::of(node))).copied().unwrap_or(Wire::FALSE)
        };
        let replace = |gates: &mut Gates, node: usize, wire| {
            sweep.as_mut().filter(|_| self.visible[node]).map_or(wire, |sweep| sweep.replace(gates, wire))
        };
        let image = builder.gates.import_with(&follower.gates, |_| true, bind, replace);
        let counts = [&made, &asked].map(|choices| count(&mut builder.gates, choices));
        refusals.push(!builder.gates.equal(&counts[0], &counts[1]));
        (image, if self.matching.equivalence == Equivalence::Runs { refusals } else { Vec::new() })
    }
}
