//! The step as a circuit, for the engines that solve for runs and proofs or simulate many runs at once.
//!
//! A [`Circuit`] is one model's step: gates from a state and a move to the next state. A [`System`] puts it, or
//! for a comparison two of them, into the form that those engines take: latches, inputs and bad wires.

mod aiger;
mod builder;
mod cases;
mod conditions;
mod execute;
mod flow;
mod gates;
mod lemma;
mod miter;
mod ports;
mod relations;
mod sat;
mod sweep;
mod system;
mod unroll;
mod words;

pub use cases::Case;
pub use conditions::Conditions;
use faultweave_model::interp::{Config, Interpreter};
use faultweave_model::ir::{EventId, Expr, IndexVec, Model};
pub use gates::{Bus, Gates, Lanes, Wire, everywhere, in_lanes};
pub use lemma::Guesses;
pub use miter::{Matching, Miter};
pub use ports::{LEAP, SHORT};
pub use sat::{Literal, Solver};
pub use system::{Count, Root, Run, System, View};
pub use unroll::Unrolling;

use self::execute::{Execution, Settling, Stops};
use self::words::{Word, Words};
use crate::code::{self, Block, CellId, Layout, Operand, Outline, Purpose};
use crate::{Backend, Limits, Target};

/// A step that can run more `choose`s than this has no circuit.
const MAX_CHOICES: usize = 256;

/// Nor has a question with more ways to start than this.
pub const MAX_ROOTS: usize = 64;

/// What a `choose` offers.
#[derive(Clone, PartialEq)]
enum Options {
    /// The integers from this one on.
    From(Bus),
    /// These values, each as its scalars.
    Among(Vec<Vec<Bus>>),
}

/// One time that a step can run a `choose`.
#[derive(Clone)]
struct Choice {
    guard: Wire,
    /// The type of its values.
    kind: String,
    options: Options,
    /// The position of the last option.
    last: Bus,
    /// The inputs that pick one, and the position of that.
    inputs: Vec<Wire>,
    position: Bus,
}

/// An output that a step sends where its guard is true.
#[derive(Clone, PartialEq)]
struct Output {
    guard: Wire,
    event: EventId,
    args: Vec<Bus>,
}

/// How ticks in which nothing falls due are skipped.
struct Leap {
    /// Whether any clock runs, and how many ticks can then be skipped.
    runs: Wire,
    room: Bus,
    /// The inputs that say how many are.
    ticks: Vec<Wire>,
    /// The state afterwards, bit by bit.
    state: Vec<Wire>,
    /// How many of the first nodes all this takes.
    nodes: usize,
}

/// The step of one model.
pub struct Circuit {
    pub layout: Layout,
    gates: Gates,
    /// The inputs that hold each cell, lowest bit first. The stored cells have the first nodes, in order.
    cells: IndexVec<CellId, Vec<Wire>>,
    /// An input for each kind of move, of which one is true.
    kinds: Vec<Wire>,
    /// The inputs of arguments and choices, in order.
    free: Vec<Wire>,
    /// The state after the step, bit by bit.
    next: Vec<Wire>,
    stops: Stops,
    marks: Vec<Wire>,
    outputs: Vec<Output>,
    choices: Vec<Choice>,
    /// What is true of every settled state: each cell is within its bounds, no clock runs outside its state, and no `when` is enabled.
    facts: Vec<Wire>,
    /// Where a state has each condition that the spec claims never to be true.
    claims: Vec<Wire>,
    leap: Leap,
}

/// How many bits a cell with these bounds has. It has a sign only if it can be negative.
fn width((lo, hi): (i64, i64)) -> usize {
    if lo == hi { 0 } else { crate::bits::width(lo, hi) - usize::from(lo >= 0) }
}

/// The value of a cell with these bounds and bits.
fn number((lo, hi): (i64, i64), bits: impl IntoIterator<Item = Wire>) -> Bus {
    match lo {
        _ if lo == hi => lo.into(),
        0.. => Bus::unsigned(bits),
        _ => Bus::signed(bits),
    }
}

impl Circuit {
    /// The circuit of a model, unless it would be too large; and the work that it took either way.
    pub fn new(
        interp: &Interpreter<'_>,
        (targets, claims): (&[Target], &[Expr]),
        scope: &crate::Scope,
        by_name: bool,
        limits: &Limits,
    ) -> (Option<Circuit>, u64) {
        let Some(outline) = code::outline(interp, (targets, claims), scope, by_name) else {
            return (None, 0);
        };
        let mut work = 8 * outline.size as u64;
        // A sequence could tell that a `when` is tried again in the next pass.
        let may_pause = outline.whens.iter().all(|when| !when.is_watched);
        let nested = (scope.backend != Backend::Passes).then_some(Settling::Nested);
        let ways = nested.into_iter().chain(may_pause.then_some(Settling::Passes));
        let circuit = ways.take_while(|_| limits.check().is_ok()).find_map(|settling| {
            let mut execution =
                Execution::new(Words::default(), (&outline, settling), targets.len() + 1, limits);
            let circuit = Circuit::build(&mut execution, &outline);
            work += execution.work();
            circuit
        });
        (circuit, work)
    }

    fn build(execution: &mut Execution<'_>, outline: &Outline) -> Option<Circuit> {
        let (layout, words) = (&outline.layout, &mut execution.words);
        let mut cells = index_vec::index_vec![Vec::new(); layout.cells.len()];
        let stored = layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored());
        let arguments = layout.cells.iter_enumerated().filter(|(_, it)| it.purpose == Purpose::Argument);
        for (id, cell) in stored.chain(arguments) {
            cells[id] = words.gates.inputs(width((cell.lo, cell.hi)));
        }
        let kinds = words.gates.inputs(layout.kinds.len());
        let (mut before, mut facts) = (Vec::new(), Vec::new());
        for (cell, bits) in layout.cells.iter().zip(&cells) {
            let bounds =
                if cell.purpose == Purpose::Scratch { (cell.lo, cell.lo) } else { (cell.lo, cell.hi) };
            let value = number(bounds, bits.iter().copied());
            facts.extend(cell.is_stored().then(|| words.gates.within(&value, bounds)));
            before.push(words.word(value, bounds));
        }
        let state = |words: &Words, values: &[Word]| {
            let stored =
                layout.cells.iter().zip(&cells).zip(values).filter(|((cell, _), _)| cell.is_stored());
            Vec::from_iter(
                stored
                    .flat_map(|((_, bits), &value)| (0..bits.len()).map(move |at| words.bus(value).bit(at))),
            )
        };
        let start = execution.begin(before);

        let code::Leap { measure, runs, room, ticks, skip } = &outline.leap;
        let [runs, room] = [*runs, *room].map(|result| execution.value(measure, result, &start));
        let skipped = execution.block(skip, start.clone())?;
        let leap = Leap {
            runs: execution.words.is_nonzero(runs?),
            room: execution.words.bus(room?).clone(),
            ticks: cells[*ticks].clone(),
            state: state(&execution.words, &skipped.cells),
            nodes: execution.words.gates.len(),
        };

        let end = execution.step(start.clone(), &kinds).unwrap_or_else(|| start.clone());
        let (stops, marks) = (execution.stops, execution.marks.clone());
        for when in outline.whens.iter().filter(|when| !when.is_watched) {
            let enabled = execution.value(&when.test, when.enabled, &start);
            facts.extend(enabled.map(|enabled| !execution.words.is_nonzero(enabled)));
        }
        for (test, result) in &outline.invariants {
            let invariant = execution.value(test, *result, &start);
            facts.extend(invariant.map(|invariant| execution.words.is_nonzero(invariant)));
        }
        facts.retain(|&fact| fact != Wire::TRUE);
        let claim = |(test, result): &(Block, Operand)| {
            let value = execution.value(test, *result, &start);
            value.map_or(Wire::FALSE, |it| execution.words.is_nonzero(it))
        };
        let claims = outline.claims.iter().map(claim).collect();
        if execution.is_too_large() || execution.choices.len() > MAX_CHOICES {
            return None;
        }
        let words = &execution.words;
        let output = |sent: &flow::Sent| Output {
            guard: sent.guard,
            event: EventId::new(sent.tag),
            args: sent.args.iter().map(|&arg| words.bus(arg).clone()).collect(),
        };
        let (next, outputs) = (state(words, &end.cells), end.outputs.iter().map(output).collect());
        let (gates, choices) = (words.gates.clone(), std::mem::take(&mut execution.choices));
        let arguments = layout.arguments.iter().flatten().flat_map(|&cell| &cells[cell]);
        let free = arguments.chain(choices.iter().flat_map(|choice| &choice.inputs)).copied().collect();
        Some(Circuit {
            layout: layout.clone(),
            gates,
            cells,
            kinds,
            free,
            next,
            stops,
            marks,
            outputs,
            choices,
            facts,
            claims,
            leap,
        })
    }

    /// Whether it is plain that it has no step that it cannot follow.
    pub fn follows_every_step(&self) -> bool {
        self.stops.bail == Wire::FALSE
    }

    /// How many bits a state has. Bit `n` is the input at node `n + 1`.
    pub fn state_bits(&self) -> usize {
        self.next.len()
    }

    /// The bits of `config`.
    pub fn encode(&self, model: &Model, config: &Config) -> Vec<bool> {
        let values = self.layout.encode(model, config);
        let stored = self.layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored());
        let bits = |(id, _): (CellId, _)| {
            let value = values[id];
            (0..self.cells[id].len()).map(move |at| value >> at & 1 == 1)
        };
        stored.flat_map(bits).collect()
    }
}
