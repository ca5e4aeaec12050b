//! Random runs of the circuit, one in each bit of a word, in the manner of a coverage-guided fuzzer.
//!
//! A state is kept if the step into it gave some gate a value that it never had. Each round sets out from such
//! states, with threshold values and waits to the next deadline. A run that meets a target is then rid of the
//! moves that it does not need. This proves nothing.

mod corpus;
mod stimuli;

use std::sync::Arc;

pub use corpus::{Corpus, Reached, SharedCorpus};
use fastrand::Rng;
pub use stimuli::{Set, Stimuli};

use self::corpus::Moves;
use self::stimuli::Stimulus;
use super::{Engine, Finding, Findings, Shared, Turn};
use crate::circuit::{Lanes, Run, System, Wire};
use crate::witness::RawStep;
use crate::{Doubt, Limits};

/// How many gates are computed in one unit of work.
pub const GATES_PER_UNIT: u64 = 14;
/// A long wait has at most `2^MAX_POWER` moves.
const MAX_POWER: u32 = 17;
/// Of so many rounds, one begins with a sweep.
const SWEEP_EVERY: u64 = 16;
/// How many passes over a run look for moves to leave out.
const MAX_PASSES: usize = 12;

pub struct Simulation<'a> {
    system: Arc<System<'a>>,
    stimuli: Arc<Stimuli>,
    limits: &'a Limits,
    rng: Rng,
    values: Vec<Lanes>,
    /// The wires that have never been true: at all, and in a step that leaves the two sides of a miter apart.
    unseen: [Vec<Wire>; 2],
    corpus: SharedCorpus,
    shared: Shared,
    rounds: u64,
    steps: u64,
}

impl<'a> Simulation<'a> {
    /// It sets out from the states of `corpus`, and adds to them.
    pub fn new(
        system: Arc<System<'a>>,
        stimuli: Arc<Stimuli>,
        corpus: SharedCorpus,
        limits: &'a Limits,
    ) -> Self {
        let wires = (system.latches().start..system.gates.len()).map(Wire::of);
        let wires = Vec::from_iter(wires.flat_map(|wire| [wire, !wire]));
        let unseen = [wires.clone(), if system.hint == Wire::FALSE { Vec::new() } else { wires }];
        let (values, rng) = (vec![0; system.gates.len()], Rng::with_seed(system.roots.len() as u64));
        Simulation {
            system,
            stimuli,
            limits,
            rng,
            values,
            unseen,
            corpus,
            shared: Shared::default(),
            rounds: 0,
            steps: 0,
        }
    }

    pub fn corpus(&self) -> std::sync::RwLockReadGuard<'_, Corpus> {
        self.corpus.read()
    }

    /// The moves that lead to a state of the corpus.
    pub fn way_to(&mut self, reached: &Reached) -> Vec<RawStep> {
        let each =
            reached.moves.iter().flat_map(|&(stimulus, times)| std::iter::repeat_n(stimulus, times as usize));
        let steps = Vec::from_iter(each.map(|stimulus| self.stimuli.inputs(stimulus).collect()));
        self.steps += steps.len() as u64;
        let root = &self.system.roots[reached.root];
        self.system.follow_from(&root.state, root.way.clone(), &steps).0
    }

    /// The sets of moves of one round: a few of any kind, then a wait, then a few more. Every other round has no
    /// wait, and each doubling of it comes half as often. A few rounds first fill an array.
    fn plan(&mut self) -> Vec<(Set, u32)> {
        self.rounds += 1;
        let (rng, power) = (&mut self.rng, self.rounds.trailing_zeros().min(MAX_POWER));
        let before = rng.usize(1..=4 + 2 * power as usize);
        let after = rng.usize(1..=4);
        let mut plan = Vec::from_iter((0..before + after).map(|_| (Stimuli::pick(rng, false), 1)));
        if power > 0 {
            plan.insert(before, (Stimuli::pick(rng, true), 3 << (power - 1)));
        }
        if self.rounds % SWEEP_EVERY == SWEEP_EVERY - 1 {
            plan.splice(..0, self.stimuli.sweep().map(|set| (set, 1)));
        }
        plan
    }

    fn round(&mut self, wanted: &[usize]) -> Result<Findings, Doubt> {
        let (system, stimuli) = (self.system.clone(), self.stimuli.clone());
        let starts = Vec::from_iter((0..Lanes::BITS).map(|_| self.corpus.read().pick(&mut self.rng).clone()));
        for (latch, value) in self.values[system.latches()].iter_mut().enumerate() {
            *value = starts.iter().rev().fold(0, |lanes, start| lanes << 1 | Lanes::from(start.state[latch]));
        }
        let (mut made, mut hits) = (Vec::<(Set, u32)>::new(), Vec::<(usize, usize, Moves)>::new());
        let way = |made: &[(Set, u32)], lane: u32| {
            let own = made.iter().map(|&(set, times)| ((set, lane as u8), times));
            Vec::from_iter(starts[lane as usize].moves.iter().copied().chain(own))
        };
        for (set, times) in self.plan() {
            made.push((set, 0));
            self.values[1..=system.inputs].copy_from_slice(stimuli.set(set));
            for time in 1..=times {
                made.last_mut().into_iter().for_each(|last| last.1 = time);
                let settles = self.evaluate()?;
                for &target in wanted {
                    let lanes = self.unless_excluded(system.bad[target].read(&self.values));
                    if lanes != 0 && hits.iter().all(|hit| hit.0 != target) {
                        let lane = each_lane(lanes).min_by_key(|&lane| length(&starts[lane as usize].moves));
                        hits.extend(lane.map(|lane| (target, starts[lane as usize].root, way(&made, lane))));
                    }
                }
                let apart = system.hint.read(&self.values) & settles;
                let mut novel = 0;
                for (unseen, among) in self.unseen.iter_mut().zip([settles, apart]).filter(|it| it.1 != 0) {
                    unseen.retain(|wire| {
                        let lanes = wire.read(&self.values) & among;
                        novel |= if lanes & novel == 0 { lanes & lanes.wrapping_neg() } else { 0 };
                        lanes == 0
                    });
                }
                system.clock(&mut self.values, settles);
                for lane in each_lane(novel) {
                    let state =
                        self.values[system.latches()].iter().map(|lanes| lanes >> lane & 1 == 1).collect();
                    let (reached, mut corpus) = (
                        Reached { state, root: starts[lane as usize].root, moves: way(&made, lane) },
                        self.corpus.write(),
                    );
                    (if apart >> lane & 1 == 1 { &mut corpus.apart } else { &mut corpus.plain })
                        .push(reached);
                }
            }
        }
        self.corpus.write().end_round(&self.values[system.latches()]);
        let mut findings = Vec::new();
        for (target, root, moves) in hits {
            let Some(moves) = self.minimise(root, moves, system.bad[target])? else { continue };
            let steps = moves.into_iter().map(|stimulus| stimuli.inputs(stimulus).collect()).collect();
            findings.push((target, Finding::of(&system, Run { root, steps })));
        }
        Ok(findings)
    }

    /// Those of `lanes` in which the step is not excluded.
    fn unless_excluded(&mut self, lanes: Lanes) -> Lanes {
        let (system, excluded) = (&self.system, &self.shared.excluded);
        if lanes == 0 || excluded.is_empty() {
            return lanes;
        }
        self.steps += excluded.len() as u64 * 8 / system.gates.len() as u64;
        let all = |bits: &Vec<usize>| {
            system.after(bits).fold(Lanes::MAX, |all, wire| all & wire.read(&self.values))
        };
        excluded.iter().fold(lanes, |lanes, bits| lanes & !all(bits))
    }

    /// Computes the gates, and gives the lanes that settle.
    fn evaluate(&mut self) -> Result<Lanes, Doubt> {
        self.steps += 1;
        if self.steps.is_multiple_of(64) {
            self.limits.check()?;
        }
        self.system.evaluate(&mut self.values);
        Ok(self.system.settles.read(&self.values))
    }

    /// Makes `moves` from `root` in every lane, but for the lanes that each is left out of. Gives for each lane the
    /// moves that it has made by the time that `bad` is true, if it ever is.
    fn replay(
        &mut self,
        root: usize,
        moves: &[(Stimulus, u32)],
        left_out: &[Lanes],
        bad: Wire,
    ) -> Result<Vec<Option<Moves>>, Doubt> {
        let (system, all) = (self.system.clone(), |bit: bool| Lanes::from(bit).wrapping_neg());
        self.values[system.latches()]
            .iter_mut()
            .zip(&system.roots[root].state)
            .for_each(|it| *it.0 = all(*it.1));
        let (mut open, mut made) = (Lanes::MAX, vec![Moves::new(); Lanes::BITS as usize]);
        for (&(stimulus, times), &left_out) in moves.iter().zip(left_out) {
            self.values[1..].iter_mut().zip(self.stimuli.inputs(stimulus)).for_each(|it| *it.0 = all(it.1));
            let mut counts = [0; Lanes::BITS as usize];
            for _ in (0..times).take_while(|_| left_out != Lanes::MAX) {
                let settles = self.evaluate()?;
                let hits = bad.read(&self.values);
                let moving = (settles | hits) & open & !left_out;
                each_lane(moving).for_each(|lane| counts[lane as usize] += 1);
                open &= !(hits & moving);
                system.clock(&mut self.values, moving);
                if moving & open == 0 {
                    break;
                }
            }
            made.iter_mut()
                .zip(counts)
                .filter(|it| it.1 > 0)
                .for_each(|(made, count)| made.push((stimulus, count)));
        }
        Ok((0..).zip(made).map(|(lane, made)| (open >> lane & 1 == 0).then_some(made)).collect())
    }

    /// As few of `moves` as were found to make `bad` true; nothing if all of them do not.
    fn minimise(&mut self, root: usize, mut moves: Moves, bad: Wire) -> Result<Option<Vec<Stimulus>>, Doubt> {
        let mut idle_passes = 0;
        for pass in 0..MAX_PASSES {
            // Lane 0 keeps all. Some leave out one move, some a stretch of them, and the rest any at random.
            let mut left_out = vec![0; moves.len()];
            for lane in 1..Lanes::BITS {
                let from = self.rng.usize(..moves.len());
                let rng = &mut self.rng;
                let (to, odds) = (rng.usize(from..moves.len()), 2 + lane % 5);
                let single = (lane as usize - 1 + pass * 48) % moves.len();
                for (at, lanes) in left_out.iter_mut().enumerate() {
                    let is_out = match lane {
                        _ if lane as usize <= moves.len().min(48) => at == single,
                        _ if lane % 3 == 0 => (from..=to).contains(&at),
                        _ => rng.u32(..odds) == 0,
                    };
                    *lanes |= Lanes::from(is_out) << lane;
                }
            }
            let ends = self.replay(root, &moves, &left_out, bad)?;
            let Some(best) = ends.into_iter().flatten().min_by_key(|it| (it.len(), length(it))) else {
                return Ok(None);
            };
            idle_passes = if best.len() < moves.len() { 0 } else { idle_passes + 1 };
            moves = best;
            if idle_passes * 48 >= moves.len() {
                break;
            }
        }
        Ok(Some(
            moves
                .into_iter()
                .flat_map(|(stimulus, times)| std::iter::repeat_n(stimulus, times as usize))
                .collect(),
        ))
    }
}

fn length(moves: &Moves) -> u64 {
    moves.iter().map(|it| u64::from(it.1)).sum()
}

pub fn each_lane(lanes: Lanes) -> impl Iterator<Item = u32> {
    let rest = std::iter::successors(Some(lanes), |lanes| Some(lanes & lanes.wrapping_sub(1)));
    rest.take_while(|&lanes| lanes != 0).map(Lanes::trailing_zeros)
}

impl Engine for Simulation<'_> {
    fn catch_up(&mut self, shared: &Shared) {
        self.shared.excluded.extend_from_slice(&shared.excluded[self.shared.excluded.len()..]);
    }

    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        turn.allows(self.bytes())?;
        self.round(wanted)
    }

    fn work(&self) -> u64 {
        let (gates, latches) = (self.system.gates.len() as u64, self.system.next.len() as u64);
        self.steps * (8 + gates / GATES_PER_UNIT) + self.rounds * (400 + 4 * latches)
    }

    fn bytes(&self) -> usize {
        self.values.len() * 32 + self.corpus.read().len() * (self.system.next.len() + 512)
    }
}
