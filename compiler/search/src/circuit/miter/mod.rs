//! Two steps in one circuit, with a wire that is true where the second departs from the first.
//!
//! A cell of the follower is taken to equal its twin in the leader until a run shows otherwise, and has no latches
//! of its own. So all that the two have in common is there once. That the cell is still equal after a step is
//! then part of what must be proved (speculative reduction: Mony, Baumgartner, Paruthi and Kanzelman, 2005).
//! A swept system does the same with gates, so that a difference which dies out leaves the rest alone.

mod choices;
mod outputs;

use faultweave_model::ir::{EventId, FaultId, IndexVec, Model};
use rustc_hash::FxHashMap;

use self::choices::{answer, count};
use super::draft::{Draft, Lead};
use super::gates::{Bus, Gates, Image, Lanes, Wire};
use super::sweep::{Sample, Sweep};
use super::system::{Root, System, View, is_among};
use super::{Circuit, number};
use crate::Likeness;
use crate::code::CellId;

/// Which moves and outputs of two models are the same.
pub struct Matching {
    /// For each of the leader's kinds of move, the position of the follower's. One that has none is not made.
    pub kinds: Vec<Option<usize>>,
    /// For each of the follower's outputs, the leader's.
    pub outputs: IndexVec<EventId, Option<EventId>>,
    pub likeness: Likeness,
}

pub struct Miter<'a> {
    model: &'a Model,
    sides: [&'a Circuit; 2],
    matching: Matching,
    /// Each has the leader's state and then the follower's.
    roots: Vec<Root>,
    /// For each of the follower's cells, the leader's of that name, and whether the two are taken to be equal.
    twins: IndexVec<CellId, Option<(CellId, bool)>>,
    /// Whether outputs are compared as sequences. At first each is compared with the one in its place.
    is_exact: bool,
    /// How often it has learnt that cells or outputs are not what it took them for.
    pub lessons: usize,
    heeds_errors: bool,
    /// The twins that matter and differ in a root.
    unlike_at_first: Vec<(CellId, CellId)>,
    /// The follower's nodes that can come to matter.
    visible: Vec<bool>,
    samples: Vec<Sample>,
    springboards: Vec<Root>,
}

impl Circuit {
    /// The value of a stored cell, given the bits of the state.
    fn value(&self, cell: CellId, state: impl Fn(usize) -> Wire) -> Bus {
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
    fn visible(&self, likeness: Likeness) -> Vec<bool> {
        let outputs =
            self.outputs.iter().flat_map(|it| it.args.iter().flat_map(Bus::wires).chain([it.guard]));
        let choices = self
            .choices
            .iter()
            .flat_map(|it| it.options.buses().chain([&it.last]).flat_map(Bus::wires).chain([it.guard]));
        let stops = [self.stops.impossible, self.stops.error, self.stops.bail, self.stops.vain];
        let queues =
            self.layout.channels.iter().filter(|_| likeness == Likeness::Queues).flat_map(|it| it.contents());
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
        let (names, visible) =
            (FxHashMap::from_iter(sides[0].named_cells()), sides[1].visible(matching.likeness));
        let mut twins = index_vec::index_vec![None; sides[1].layout.cells.len()];
        for (name, cell) in sides[1].named_cells() {
            let matters = sides[1].cells[cell].iter().any(|wire| visible[wire.node()]);
            twins[cell] = names.get(&name).map(|&twin| (twin, matters));
        }
        let (samples, springboards) = Default::default();
        let mut miter = Miter {
            model,
            sides,
            matching,
            roots: Vec::new(),
            twins,
            is_exact: false,
            lessons: 0,
            heeds_errors: false,
            unlike_at_first: Vec::new(),
            visible,
            samples,
            springboards,
        };
        let before = miter.twins.clone();
        roots.iter().for_each(|root| _ = miter.separate(&root.state));
        let unlike = before.iter_enumerated().filter(|(cell, twin)| miter.twins[*cell] != **twin);
        let unlike_at_first = unlike.filter_map(|(cell, twin)| Some(((*twin)?.0, cell))).collect();
        Miter { roots, unlike_at_first, ..miter }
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
    pub fn heed_errors(&mut self) -> bool {
        !std::mem::replace(&mut self.heeds_errors, true)
    }

    /// Adds steps to those in which gates are compared: a state for each lane, and the inputs.
    pub fn sample(&mut self, states: &[&[bool]], inputs: Vec<Lanes>) {
        let bit =
            |bit: usize| states.iter().rev().fold(0, |lanes, state| lanes << 1 | Lanes::from(state[bit]));
        self.samples.push(Sample { state: (0..states[0].len()).map(bit).collect(), inputs });
    }

    pub fn samples(&self) -> usize {
        self.samples.len()
    }

    /// Takes no two gates for equal from now on.
    pub fn stop_sweeping(&mut self) {
        self.samples.clear();
    }

    /// Adds a state that some run leads to, as a further root of simulation.
    pub fn add_springboard(&mut self, root: Root) {
        self.springboards.push(root);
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

    /// The system of the runs that inject only `faults`. Its one target is a departure, or a wrong guess. With it
    /// comes the work that it took.
    pub fn system(&self, faults: &[FaultId], view: View) -> (System<'a>, u64) {
        let [leader, follower] = self.sides;
        let allows =
            |at: usize| self.matching.kinds[at].is_some() && is_among(leader.layout.kinds[at], faults);
        let mut draft = Draft::new(self.model, leader, view, allows);
        let ours = draft.state(&self.roots);
        let (mut theirs, mut guesses, mut latches) = (Vec::new(), Vec::new(), Vec::new());
        for (cell, _) in follower.layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored()) {
            let bits = theirs.len()..theirs.len() + follower.cells[cell].len();
            if let Some((twin, true)) = self.twins[cell].filter(|_| view != View::Simulation) {
                let value = leader.value(twin, |bit| ours[bit]);
                theirs.extend((0..bits.len()).map(|bit| value.bit(bit)));
                guesses.push((twin, cell));
            } else {
                theirs.extend(bits.clone().map(|bit| draft.latch(ours.len() + bit)));
                latches.extend(bits.map(|bit| (theirs[bit], follower.next[bit])));
            }
        }
        let facts = [draft.facts(leader, &ours), draft.facts(follower, &theirs)].concat();
        let mut before = ours.clone();
        draft.leap(&mut [(leader, &mut before), (follower, &mut theirs)]);
        let mut lead = draft.lead(&before);
        ours.iter().zip(&leader.next).for_each(|(&latch, &next)| draft.connect(latch, lead.image.of(next)));
        let mut sweep = (view == View::Swept && !self.samples.is_empty())
            .then(|| draft.sweep(&self.samples, lead.settles));
        if let Some(sweep) = &mut sweep {
            for (bits, &(twin, _)) in
                follower.cells.iter().zip(&self.twins).filter_map(|(bits, twin)| Some((bits, twin.as_ref()?)))
            {
                bits.iter()
                    .zip(&leader.cells[twin])
                    .for_each(|(own, other)| sweep.pair(theirs[own.node() - 1], before[other.node() - 1]));
            }
        }
        let (image, refusals) = self.follow(&mut draft, &lead, &theirs, sweep.as_mut());
        let mut wrong = self.wrong(&mut draft.gates, [&lead.image, &image], &guesses, refusals);
        let mut hint = match view {
            View::Simulation => self.apart(&mut draft.gates, [&lead.image, &image]),
            _ => draft.gates.any(sweep.into_iter().flat_map(|sweep| sweep.guesses)),
        };
        let mut next = Vec::from_iter(latches.iter().map(|it| image.of(it.1)));
        if let Some((is_level, level)) =
            self.levelled(&mut draft.gates, &before, &theirs).filter(|_| view == View::Swept)
        {
            let (image, refusals) = self.follow(&mut draft, &lead, &level, None);
            let gates = &mut draft.gates;
            let wrong_there = self.wrong(gates, [&lead.image, &image], &guesses, refusals);
            (wrong, hint) = (gates.ite(is_level, wrong_there, wrong), gates.and(!is_level, hint));
            next.iter_mut()
                .zip(&latches)
                .for_each(|(next, it)| *next = gates.ite(is_level, image.of(it.1), *next));
        }
        latches.iter().zip(next).for_each(|(it, next)| draft.connect(it.0, next));
        if view == View::Swept && !self.heeds_errors {
            // Whether a step has an error depends on much that the difference does not.
            lead.settles = lead.possible;
        }

        let gates = &mut draft.gates;
        let wrong = gates.or(wrong, if view == View::Swept { hint } else { Wire::FALSE });
        let unclear = gates
            .and(lead.possible, if view.proves() { lead.image.of(leader.stops.bail) } else { Wire::FALSE });
        let departs = gates.and(lead.settles, wrong);
        let (bad, work) =
            (gates.or(departs, unclear), 2 * gates.work + (gates.len() * self.samples.len() / 8) as u64);
        let springboards = self.springboards.iter().filter(|_| view == View::Simulation);
        let roots = Vec::from_iter(self.roots.iter().chain(springboards).cloned());
        let apart =
            self.twins.iter().flatten().filter(|(_, is_equal)| !is_equal).flat_map(|it| &leader.cells[it.0]);
        let mut system = draft.finish(&lead, (vec![bad], hint), facts, &roots);
        system.twins = apart.map(|wire| wire.node() - 1).collect();
        (system, work)
    }

    /// Where the cells that differ from the start have come to equal their twins, and the follower's state there.
    /// A solver could not see by itself that the two steps are then the same gates.
    fn levelled(&self, gates: &mut Gates, ours: &[Wire], theirs: &[Wire]) -> Option<(Wire, Vec<Wire>)> {
        let ([leader, follower], mut is_level, mut level) = (self.sides, Wire::TRUE, theirs.to_vec());
        for &(twin, cell) in &self.unlike_at_first {
            let value = leader.value(twin, |bit| ours[bit]);
            let is_equal = gates.equal(&value, &follower.value(cell, |bit| theirs[bit]));
            is_level = gates.and(is_level, is_equal);
            follower.cells[cell]
                .iter()
                .enumerate()
                .for_each(|(at, wire)| level[wire.node() - 1] = value.bit(at));
        }
        (is_level != Wire::TRUE).then_some((is_level, level))
    }

    /// Where the follower departs in a step in which the leader settles, or `guesses` about cells are wrong after it.
    fn wrong(
        &self,
        gates: &mut Gates,
        images: [&Image; 2],
        guesses: &[(CellId, CellId)],
        mut wrong: Vec<Wire>,
    ) -> Wire {
        let [ours, theirs] = [0, 1].map(|side| self.sides[side].stops.map(|wire| images[side].of(wire)));
        let stops =
            [(theirs.impossible, ours.impossible), (theirs.error, ours.error), (theirs.bail, ours.bail)];
        let vain = Some((theirs.vain, ours.vain)).filter(|_| self.matching.likeness == Likeness::Runs);
        // The leader settles, so a stop that the two share does not happen.
        wrong.extend(stops.into_iter().chain(vain).filter(|(theirs, ours)| theirs != ours).map(|it| it.0));
        let queues = self.sides[0].layout.channels.iter().zip(&self.sides[1].layout.channels);
        let queues = queues.filter(|_| self.matching.likeness == Likeness::Queues);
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
        draft: &mut Draft<'_>,
        lead: &Lead,
        state: &[Wire],
        mut sweep: Option<&mut Sweep>,
    ) -> (Image, Vec<Wire>) {
        let [leader, follower] = self.sides;
        let mut given = FxHashMap::default();
        for (at, own) in self.matching.kinds.iter().enumerate().filter_map(|(at, own)| Some((at, (*own)?))) {
            given.insert(follower.kinds[own], draft.kinds[at]);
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
        let image = draft.gates.import_with(&follower.gates, |_| true, bind, replace);
        let counts = [&made, &asked].map(|choices| count(&mut draft.gates, choices));
        refusals.push(!draft.gates.equal(&counts[0], &counts[1]));
        (image, if self.matching.likeness == Likeness::Runs { refusals } else { Vec::new() })
    }
}
