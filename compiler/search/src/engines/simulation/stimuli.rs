//! Random moves as the inputs of a system, drawn once for all lanes and used again and again.

use std::ops::Range;

use fastrand::Rng;

use crate::circuit::{Circuit, LEAP, Lanes, SHORT, System};
use crate::code::Kind;
use crate::moves::{Sampler, indices};

/// How many sets of moves there are, and how many further ones in which every lane waits.
const MIXED: usize = 96;
const WAITS: usize = 4;

/// The inputs of one lane: the number of a set, and the lane.
pub type Stimulus = (Set, u8);
pub type Set = u16;

pub struct Stimuli(Vec<Vec<Lanes>>);

impl Stimuli {
    pub fn new(system: &System<'_>, sampler: &Sampler) -> Stimuli {
        let (circuit, rng) = (system.circuit, &mut Rng::with_seed(0));
        let kind = |at: usize| circuit.layout.kinds[at];
        let of = |wanted: fn(Kind) -> bool| {
            Vec::from_iter(system.kinds.iter().copied().filter(|&at| wanted(kind(at))))
        };
        let ticks = of(|kind| kind == Kind::Tick);
        let classes = [
            (12, of(|kind| matches!(kind, Kind::Input(_)))),
            (4, ticks.clone()),
            (4, of(|kind| matches!(kind, Kind::Deliver(_)))),
            (2, of(|kind| matches!(kind, Kind::Inject(_)))),
            (1, of(|kind| matches!(kind, Kind::Clear(_)))),
        ];
        let lots =
            classes.iter().filter(|it| !it.1.is_empty()).flat_map(|it| std::iter::repeat_n(&it.1, it.0));
        let lots = Vec::from_iter(lots);
        let set = |number: usize| {
            let mut inputs = vec![0; system.inputs];
            circuit.choice_ports().for_each(|port| inputs[port] = rng.u128(..));
            // Each lane has its own order of magnitude for a wait that ends before the next deadline.
            let (bits, lanes) = (circuit.wait_ports().len() as u32, 0..Lanes::BITS);
            let reach = |bit: u32| {
                lanes.clone().map(|lane| Lanes::from(bit < lane % (bits + 2)) << lane).sum::<Lanes>()
            };
            circuit.wait_ports().zip(0..).for_each(|(port, bit)| inputs[port] = rng.u128(..) & reach(bit));
            (inputs[LEAP], inputs[SHORT]) = match number {
                MIXED.. => (Lanes::MAX, 0),
                _ => (rng.u128(..), rng.u128(..) & rng.u128(..) & rng.u128(..)),
            };
            for lane in 0..Lanes::BITS {
                let class = if number < MIXED { rng.choice(&lots).copied() } else { Some(&ticks) };
                let Some(&at) = class.and_then(|class| rng.choice(class)) else { continue };
                let arguments = if let Kind::Input(event) = kind(at) {
                    sampler.draw(system.model, event, rng)
                } else {
                    Vec::new()
                };
                put_move(circuit, &mut inputs, lane, at, &arguments);
            }
            inputs
        };
        let mut sets = Vec::from_iter((0..MIXED + WAITS).map(set));
        sets.extend(sweeps(system, sampler, rng));
        Stimuli(sets)
    }

    /// The sets that, one after the other, give each element of an array the same value; none if no input does that.
    pub fn sweep(&self) -> Range<Set> {
        (MIXED + WAITS) as Set..self.0.len() as Set
    }

    /// The number of a set of any moves, or of one in which every lane waits for its next deadline.
    pub fn pick(rng: &mut Rng, waits: bool) -> Set {
        (if waits { MIXED + rng.usize(..WAITS) } else { rng.usize(..MIXED) }) as Set
    }

    pub fn set(&self, number: Set) -> &[Lanes] {
        &self.0[usize::from(number)]
    }

    pub fn inputs(&self, (number, lane): Stimulus) -> impl Iterator<Item = bool> {
        self.set(number).iter().map(move |lanes| lanes >> lane & 1 == 1)
    }
}

/// Has one `lane` of `inputs` make the move that has this position among the kinds.
fn put_move(circuit: &Circuit, inputs: &mut [Lanes], lane: u32, kind: usize, arguments: &[i64]) {
    let ports = circuit.argument_ports(circuit.layout.kinds[kind]).zip(arguments.iter().copied());
    for (ports, value) in ports.chain([(circuit.selector().collect(), kind as i64)]) {
        for (bit, port) in ports.into_iter().enumerate() {
            inputs[port] |= ((value >> bit & 1) as Lanes) << lane;
        }
    }
}

/// Sets in which each lane repeats one input with the same arguments but the first, which goes through its values.
fn sweeps(system: &System<'_>, sampler: &Sampler, rng: &mut Rng) -> Vec<Vec<Lanes>> {
    let (model, circuit) = (system.model, system.circuit);
    let indexed = Vec::from_iter(system.kinds.iter().filter_map(|&at| {
        let Kind::Input(event) = circuit.layout.kinds[at] else { return None };
        Some((at, event, indices(&model.events[event])?))
    }));
    let longest = indexed.iter().map(|(.., range)| range.clone().count()).max().unwrap_or(0);
    let mut sets = vec![vec![0; system.inputs]; longest];
    for (lane, (at, event, range)) in (0..Lanes::BITS).zip(indexed.iter().cycle()) {
        let mut arguments = sampler.draw(model, *event, rng);
        for (inputs, index) in sets.iter_mut().zip(range.clone().cycle()) {
            arguments[0] = index;
            put_move(circuit, inputs, lane, *at, &arguments);
        }
    }
    sets
}
