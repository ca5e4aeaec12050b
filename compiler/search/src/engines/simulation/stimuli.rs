//! Random moves as the inputs of a system, drawn once for all lanes and used again and again.

use fastrand::Rng;

use crate::circuit::{LEAP, Lanes, SHORT, System};
use crate::code::Kind;
use crate::moves::Sampler;

/// How many sets of moves there are, and how many further ones in which every lane waits.
const MIXED: usize = 96;
const WAITS: usize = 4;

/// The inputs of one lane: the number of a set, and the lane.
pub type Stimulus = (u8, u8);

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
        let ports =
            Vec::from_iter(circuit.layout.kinds.iter().map(|&it| Vec::from_iter(circuit.argument_ports(it))));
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
                let mut put = |ports: &mut dyn Iterator<Item = usize>, value: i64| {
                    ports
                        .enumerate()
                        .for_each(|(bit, port)| inputs[port] |= ((value >> bit & 1) as Lanes) << lane);
                };
                put(&mut circuit.selector(), at as i64);
                if let Kind::Input(event) = kind(at) {
                    let values = sampler.draw(system.model, event, rng);
                    ports[at]
                        .iter()
                        .zip(values)
                        .for_each(|(ports, value)| put(&mut ports.iter().copied(), value));
                }
            }
            inputs
        };
        Stimuli((0..MIXED + WAITS).map(set).collect())
    }

    /// The number of a set of any moves, or of one in which every lane waits for its next deadline.
    pub fn pick(rng: &mut Rng, waits: bool) -> u8 {
        (if waits { MIXED + rng.usize(..WAITS) } else { rng.usize(..MIXED) }) as u8
    }

    pub fn set(&self, number: u8) -> &[Lanes] {
        &self.0[usize::from(number)]
    }

    pub fn inputs(&self, (number, lane): Stimulus) -> impl Iterator<Item = bool> {
        self.set(number).iter().map(move |lanes| lanes >> lane & 1 == 1)
    }
}
