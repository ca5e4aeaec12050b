//! The frames of one target, and the obligations that strengthen them.
//!
//! An obligation is a cube of states that leads to a bad step. If the frame before has a predecessor of it, that
//! becomes an obligation in turn; if not, the cube is generalised and its negation added as a clause. Clauses are
//! only about the *visible* latches, and more are made visible when a run turns out to be spurious.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::simulated::SimulatedStates;
use crate::circuit::{Conditions, Gates, Lanes, Literal, Run, Solver, System, Wire};
use crate::engines::{Finding, Method, Proof, Shared};
use crate::{Doubt, Limits};

/// The work for a question that only makes a clause smaller or moves it on, and so need not be answered.
const OPTIONAL_WORK: u64 = 300_000;
/// After so many bits in a row that a clause cannot do without, it is left as it is.
const MAX_FAILURES: usize = 12;

/// How many latches are made visible for the sake of one run that turns out to be none.
const MADE_VISIBLE_AT_ONCE: usize = 4;

/// The frame that comes after all others.
const EVERY_FRAME: usize = usize::MAX;

/// A set of states: latches that are true in all of them, in order.
type Cube = Vec<Wire>;

/// States from which a run goes on to a bad step.
struct Obligation {
    /// The bits that are visible, and all.
    cube: Cube,
    whole: Cube,
    inputs: Vec<bool>,
    /// The obligation that those inputs lead to, unless they make the bad step.
    leads_to: Option<usize>,
}

/// The search for one target.
pub struct Frames<'a> {
    system: Arc<System<'a>>,
    limits: &'a Limits,
    bad: Wire,
    premises: Premises,
    solver: Solver,
    /// For each frame, the literal that turns it on, and the cubes that it excludes and the next does not.
    frames: Vec<(Literal, Vec<Cube>)>,
    /// The cubes that no run comes to at all. What the solver learns from those is of use in every frame.
    unreachable: Vec<Cube>,
    obligations: Vec<Obligation>,
    /// The obligations that are open, each with the frame that it must be excluded from. The latest come first.
    queue: BTreeSet<(usize, std::cmp::Reverse<usize>)>,
    /// For each latch, in how many clauses it has been.
    activity: Vec<u32>,
    /// For each latch, whether clauses may be about it. The others are taken to have any value (localisation).
    is_visible: Vec<bool>,
    /// States that are reachable, and how many rounds of simulation those are from.
    simulated: SimulatedStates,
    rounds: usize,
    own_work: u64,
}

/// What is taken to be true in every frame.
struct Premises {
    /// The gates of the system, and those of the lemmas.
    gates: Gates,
    wires: Vec<Wire>,
    /// How many sets of lemmas, and of excluded bits, are among them.
    lemmas: usize,
    excluded: usize,
}

impl Premises {
    /// A solver that knows them.
    fn solver(&self, limits: &Limits) -> Solver {
        let mut solver = Solver::new(limits);
        self.wires.iter().for_each(|&wire| solver.assert(&self.gates, wire));
        solver
    }
}

impl<'a> Frames<'a> {
    pub fn new(system: Arc<System<'a>>, target: usize, limits: &'a Limits) -> Self {
        let premises =
            Premises { gates: system.gates.clone(), wires: system.facts.clone(), lemmas: 0, excluded: 0 };
        let mut solver = premises.solver(limits);
        let (first, mut roots) = (solver.fresh(), Vec::new());
        for root in &system.roots {
            let picked = solver.fresh();
            for (latch, &value) in root.state.iter().enumerate() {
                let bit = solver.literal(&system.gates, system.latch(latch).inverted_if(!value));
                solver.add([!picked, bit]);
            }
            roots.push(picked);
        }
        solver.add(roots.into_iter().chain([!first]));
        let (bad, counted) = (system.bad[target], Vec::from_iter(system.counted.iter().map(|it| it.1)));
        system.after(&counted).for_each(|wire| _ = solver.literal(&system.gates, wire));
        let activity = vec![0; system.next.len()];
        let frames = vec![(first, Vec::new())];
        let is_visible = (0..system.next.len()).map(|latch| system.is_central(latch)).collect();
        Frames {
            system,
            limits,
            bad,
            premises,
            solver,
            frames,
            unreachable: Vec::new(),
            obligations: Default::default(),
            queue: Default::default(),
            activity,
            simulated: Default::default(),
            is_visible,
            rounds: 0,
            own_work: 0,
        }
    }

    pub fn work(&self) -> u64 {
        self.solver.work() + self.own_work + self.simulated.words.get() / 16
    }

    /// No run of so many moves or fewer meets the target.
    pub fn depth(&self) -> u64 {
        self.frames.len() as u64 - 1
    }

    pub fn bytes(&self) -> usize {
        self.solver.bytes() + self.obligations.len() * 1024
    }

    /// Takes the states that so many `rounds` of simulation have come to, unless it has them.
    pub fn look_at(&mut self, (simulated, rounds): &(Vec<Vec<Lanes>>, usize)) {
        if *rounds > self.rounds {
            self.own_work += self.simulated.words.get() / 16;
            (self.simulated, self.rounds) = (SimulatedStates::new(&self.system, simulated), *rounds);
        }
    }

    /// Adds what is new in `shared` to its premises. That takes steps away, so the frames stay true.
    pub fn take_in(&mut self, shared: &Shared) {
        let (system, Premises { gates, wires, lemmas, excluded }) = (&*self.system, &mut self.premises);
        let known = wires.len();
        for conditions in &shared.lemmas[*lemmas..] {
            wires.extend(conditions.about(system, gates, &Vec::from_iter(system.latches().map(Wire::of))));
        }
        for bits in &shared.excluded[*excluded..] {
            wires.push(!gates.all(system.after(bits)));
        }
        (*lemmas, *excluded) = (shared.lemmas.len(), shared.excluded.len());
        wires[known..].iter().for_each(|&wire| self.solver.assert(gates, wire));
    }

    /// Deals with one obligation, or finds the next, or begins a new frame.
    pub fn advance(&mut self, work: u64) -> Result<Vec<Finding>, Doubt> {
        let last = self.frames.len() - 1;
        let Some(&(frame, std::cmp::Reverse(at))) = self.queue.first() else {
            self.obligations.clear();
            let bad = self.solver.literal(&self.system.gates, self.bad);
            return match self.solver.solve(&[self.frames[last].0, bad], work) {
                Some(true) => Ok(Vec::from_iter(self.add_obligation(self.bad_step(), None, last))),
                Some(false) => self.push_forward(),
                None => Ok(Vec::new()),
            };
        };
        let cube = self.obligations[at].cube.clone();
        let is_excluded = self.frames[frame..]
            .iter()
            .flat_map(|it| &it.1)
            .chain(&self.unreachable)
            .any(|known| includes(known, &cube));
        let mut reached = frame;
        if !is_excluded {
            match self.suggestion(&cube, frame).map(Err).or_else(|| self.predecessor(&cube, frame, work)) {
                None => return Ok(Vec::new()),
                Some(Ok(())) => {
                    let next =
                        cube.iter().map(|&bit| next_of(&self.system, bit)).chain([self.system.settles]);
                    return Ok(Vec::from_iter(self.add_obligation(next.collect(), Some(at), frame - 1)));
                }
                Some(Err(needed)) => reached = self.learn(needed, frame),
            }
        }
        self.queue.pop_first();
        self.queue.extend((reached < last).then_some((reached + 1, std::cmp::Reverse(at))));
        Ok(Vec::new())
    }

    /// A part of `cube` that seems to be unreachable, and can be excluded from `frame`.
    fn suggestion(&mut self, cube: &[Wire], frame: usize) -> Option<Cube> {
        // A cube with a bit for each fault has too many pairs.
        let parts = if self.rounds == 0 || !self.system.counted.is_empty() || self.simulated.meets(cube) {
            Vec::new()
        } else {
            self.simulated.suggest(cube)
        };
        parts.into_iter().find_map(|part| match self.root_in(&part) {
            None => self.predecessor(&part, frame, OPTIONAL_WORK)?.err(),
            Some(_) => None,
        })
    }

    /// Adds an obligation for the states that, like the last solution, make all of `wires` true. Gives the run, if
    /// a root is among them.
    fn add_obligation(&mut self, wires: Vec<Wire>, leads_to: Option<usize>, frame: usize) -> Option<Finding> {
        let inputs = (0..self.system.inputs).map(|at| self.solver.value(self.system.input(at))).collect();
        let whole = self.justify(wires);
        let cube = self.localise(&whole);
        let (root, at) = (self.root_in(&cube), self.obligations.len());
        self.obligations.push(Obligation { cube, whole, inputs, leads_to });
        let Some(root) = root else {
            self.queue.insert((frame, std::cmp::Reverse(at)));
            return None;
        };
        let chain = Vec::from_iter(std::iter::successors(Some(at), |&at| self.obligations[at].leads_to));
        if let Some(missed) = self.first_miss(root, &chain) {
            self.make_visible(&missed);
            self.queue.clear();
            return None;
        }
        let steps = chain.iter().map(|&at| self.obligations[at].inputs.clone()).collect();
        let mut run = Run { root, steps };
        self.queue.clear();
        Some(match self.system.follow(&run) {
            (raw_steps, true) => Finding::WrongGuess { raw_steps, inputs: run.steps.pop()? },
            _ => Finding::of(&self.system, run),
        })
    }

    /// What makes the step of the last solution bad. With further faults it might be excluded.
    fn bad_step(&self) -> Vec<Wire> {
        let bits = Vec::from_iter(self.system.counted.iter().map(|it| it.1));
        let unused = self.system.after(&bits).filter(|&wire| !self.solver.value(wire));
        unused.map(|wire| !wire).chain([self.bad]).collect()
    }

    /// The bits of `cube` that are visible. If a state that is known to be reachable has those, more are made visible.
    fn localise(&mut self, cube: &[Wire]) -> Cube {
        let mut part =
            Vec::from_iter(cube.iter().copied().filter(|&bit| self.is_visible[latch_of(&self.system, bit)]));
        if self.rounds == 0 || self.simulated.meets(cube) || self.root_in(cube).is_some() {
            return cube.to_vec();
        }
        self.exclude_known(&mut part, cube);
        self.make_visible(&part);
        part
    }

    fn make_visible(&mut self, bits: &[Wire]) {
        bits.iter().for_each(|&bit| self.is_visible[latch_of(&self.system, bit)] = true);
    }

    /// Adds bits of `cube`, which has no root, to `part` until that has none; and likewise for the simulated states.
    fn exclude_known(&self, part: &mut Cube, cube: &[Wire]) {
        if self.rounds > 0 && !self.simulated.meets(cube) {
            self.simulated.complete(part, cube);
        }
        while let Some(root) = self.root_in(part).map(|at| &self.system.roots[at].state) {
            part.push(
                *cube.iter().find(|&&bit| !holds(&self.system, root, bit)).expect("the cube has no root"),
            );
        }
        part.sort_unstable();
    }

    /// Makes the steps of a `chain` of obligations from a root. Gives the rarest bits that one needs and lacks, if any.
    fn first_miss(&mut self, root: usize, chain: &[usize]) -> Option<Cube> {
        let (system, mut values) = (&*self.system, vec![0; self.system.gates.len()]);
        values[system.latches()]
            .iter_mut()
            .zip(&system.roots[root].state)
            .for_each(|(value, &bit)| *value = bit.into());
        for Obligation { whole, inputs, .. } in chain.iter().map(|&at| &self.obligations[at]) {
            let mut missed = Vec::from_iter(whole.iter().copied().filter(|bit| bit.read(&values) & 1 == 0));
            if !missed.is_empty() {
                missed.sort_by_cached_key(|&bit| {
                    (self.is_visible[latch_of(system, bit)], self.simulated.count(bit))
                });
                missed.truncate(MADE_VISIBLE_AT_ONCE);
                return Some(missed);
            }
            values[1..].iter_mut().zip(inputs).for_each(|(value, &bit)| *value = bit.into());
            system.evaluate(&mut values);
            system.clock(&mut values, 1);
            self.own_work += values.len() as u64 / 14;
        }
        None
    }

    /// The latches whose values in the last solution, with its inputs, are enough to give `wires` theirs.
    fn justify(&mut self, mut wires: Vec<Wire>) -> Cube {
        let (system, solver) = (&*self.system, &self.solver);
        let (mut seen, mut cube) = (vec![false; system.gates.len()], Vec::new());
        while let Some(wire) = wires.pop() {
            self.own_work += 1;
            if std::mem::replace(&mut seen[wire.node()], true) {
                continue;
            }
            match system.gates.gate(wire.node()) {
                Some([a, b, Wire::FALSE]) if !solver.value(b) && (solver.value(a) || seen[b.node()]) => {
                    wires.push(b)
                }
                Some([select, a, b]) => wires.extend([if solver.value(select) { a } else { b }, select]),
                None => cube.extend(system.latch_at(wire).map(|_| wire.inverted_if(!solver.value(wire)))),
            }
        }
        cube.sort_unstable();
        cube
    }

    fn root_in(&self, cube: &[Wire]) -> Option<usize> {
        self.system
            .roots
            .iter()
            .position(|root| cube.iter().all(|&bit| holds(&self.system, &root.state, bit)))
    }

    /// Whether a state of the frame before `frame`, outside `cube`, leads into it. If none does, the error has
    /// those of its bits that show so. Nothing if `work` does not tell. Before [`EVERY_FRAME`] is any state at all.
    fn predecessor(&mut self, cube: &[Wire], frame: usize, work: u64) -> Option<Result<(), Cube>> {
        let (system, solver) = (&*self.system, &mut self.solver);
        let outside = solver.fresh();
        let settles = solver.literal(&system.gates, system.settles);
        let clause = Vec::from_iter(cube.iter().map(|&bit| solver.literal(&system.gates, !bit)));
        solver.add(clause.into_iter().chain([!outside]));
        let next =
            Vec::from_iter(cube.iter().map(|&bit| solver.literal(&system.gates, next_of(system, bit))));
        let within = self.frames.get(frame - 1).map(|it| it.0).into_iter().chain([outside, settles]);
        let result = solver.solve(&Vec::from_iter(within.chain(next.iter().copied())), work);
        let mut needed =
            Vec::from_iter(cube.iter().zip(next).filter(|it| solver.needed(it.1)).map(|it| *it.0));
        solver.add([!outside]);
        if result? {
            return Some(Ok(()));
        }
        self.exclude_known(&mut needed, cube);
        Some(Err(needed))
    }

    /// Excludes `cube`, and as much around it as can be, from `frame` and those that allow it. Gives the last.
    fn learn(&mut self, mut cube: Cube, mut frame: usize) -> usize {
        let mut bits = cube.clone();
        bits.sort_by_key(|&bit| {
            self.system
                .latch_at(bit)
                .map(|latch| (latch >= self.system.first_follower(), self.activity[latch]))
        });
        let (mut failures, is_never_simulated) = (0, self.rounds > 0 && !self.simulated.meets(&cube));
        for bit in bits {
            let fewer = Vec::from_iter(cube.iter().copied().filter(|&other| other != bit));
            if failures < MAX_FAILURES
                && fewer.len() < cube.len()
                && self.root_in(&fewer).is_none()
                && !(is_never_simulated && self.simulated.meets(&fewer))
            {
                match self.predecessor(&fewer, frame, OPTIONAL_WORK) {
                    Some(Err(needed)) => (cube, failures) = (needed, 0),
                    _ => failures += 1,
                }
            }
        }
        while frame + 1 < self.frames.len()
            && let Some(Err(needed)) = self.predecessor(&cube, frame + 1, OPTIONAL_WORK)
        {
            (cube, frame) = (needed, frame + 1);
        }
        cube.iter().filter_map(|&bit| self.system.latch_at(bit)).for_each(|latch| self.activity[latch] += 1);
        let is_last = frame + 1 == self.frames.len();
        match is_last.then(|| self.predecessor(&cube, EVERY_FRAME, OPTIONAL_WORK)).flatten() {
            Some(Err(needed)) => self.exclude(needed, EVERY_FRAME),
            _ => self.exclude(cube, frame),
        }
        frame
    }

    fn exclude(&mut self, cube: Cube, frame: usize) {
        let earlier = self.frames.iter_mut().take(frame.saturating_add(1));
        earlier.for_each(|it| it.1.retain(|known| !includes(&cube, known)));
        let clause = Vec::from_iter(cube.iter().map(|&bit| self.solver.literal(&self.system.gates, !bit)));
        self.solver.add(clause.into_iter().chain(self.frames.get(frame).map(|it| !it.0)));
        self.frames.get_mut(frame).map_or(&mut self.unreachable, |it| &mut it.1).push(cube);
    }

    /// Begins a new frame, and moves each clause on as far as it holds. Gives the proof, if that empties a frame.
    fn push_forward(&mut self) -> Result<Vec<Finding>, Doubt> {
        let on = self.solver.fresh();
        let last = self.frames.len() - 1;
        self.solver.add([!self.frames[last].0, on]);
        self.frames.push((on, Vec::new()));
        for frame in 1..=last {
            for cube in self.frames[frame].1.clone() {
                self.limits.check()?;
                if self.frames[frame].1.contains(&cube)
                    && let Some(Err(needed)) = self.predecessor(&cube, frame + 1, OPTIONAL_WORK)
                {
                    self.exclude(needed, frame + 1);
                }
            }
            if self.frames[frame].1.is_empty() {
                return self.certify(frame);
            }
        }
        Ok(Vec::new())
    }

    /// The proof, once it is checked that `frame` has the roots, is closed under a step, and has no bad one.
    fn certify(&mut self, frame: usize) -> Result<Vec<Finding>, Doubt> {
        let (system, mut solver) = (&*self.system, self.premises.solver(self.limits));
        let cubes = Vec::from_iter(self.frames[frame..].iter().flat_map(|it| &it.1).chain(&self.unreachable));
        for cube in &cubes {
            let clause = Vec::from_iter(cube.iter().map(|&bit| solver.literal(&system.gates, !bit)));
            solver.add(clause);
        }
        let steps = cubes
            .iter()
            .map(|cube| cube.iter().map(|&it| next_of(system, it)).chain([system.settles]).collect());
        for wires in steps.chain([vec![self.bad]]) {
            let literals = Vec::from_iter(wires.into_iter().map(|wire| solver.literal(&system.gates, wire)));
            match solver.solve(&literals, u64::MAX) {
                Some(false) => {}
                _ => return Err(self.limits.check().err().unwrap_or(Doubt::Disagreement)),
            }
        }
        let has_roots = cubes.iter().all(|cube| self.root_in(cube).is_none());
        self.own_work += solver.work();
        let mut lemmas = Conditions::new(system.bits.iter().max().map_or(0, |last| last + 1));
        for cube in cubes {
            let bits = cube
                .iter()
                .map(|&bit| Wire::of(1 + system.bits[latch_of(system, bit)]).inverted_if(bit.is_inverted()));
            lemmas.wires.push(!lemmas.gates.all(bits));
        }
        has_roots
            .then(|| vec![Finding::Lemmas(lemmas.into()), Proof::by(Method::Ic3)])
            .ok_or(Doubt::Disagreement)
    }
}

/// Whether every state of `inner` is one of `outer`.
fn includes(outer: &[Wire], inner: &[Wire]) -> bool {
    outer.len() <= inner.len() && outer.iter().all(|bit| inner.binary_search(bit).is_ok())
}

fn latch_of(system: &System<'_>, bit: Wire) -> usize {
    system.latch_at(bit).expect("a cube has only latches")
}

fn next_of(system: &System<'_>, bit: Wire) -> Wire {
    system.next[latch_of(system, bit)].inverted_if(bit.is_inverted())
}

fn holds(system: &System<'_>, state: &[bool], bit: Wire) -> bool {
    state[latch_of(system, bit)] != bit.is_inverted()
}
