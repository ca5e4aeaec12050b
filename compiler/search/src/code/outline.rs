//! The step in the pieces that a circuit is made from.
//!
//! It differs from the program that the other engines run in three ways. Settling is left to the circuit,
//! which gets each `when` on its own. [`Note`]s show outputs and what each `choose` offers, so that two models
//! can be compared. And it has the code that skips the ticks before the next deadline.

use faultweave_model::ir::*;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::expr::Frame;
use super::leap::Leap;
use super::values::Val;
use super::{Alu, Block, CellId, Layout, Op, Operand, Program};

pub struct Outline {
    pub layout: Layout,
    /// Its `finish` begins once the step has settled.
    pub program: Program,
    /// All `when` transitions, in the order in which they are tried.
    pub whens: Vec<When>,
    /// The positions of those whose test reads each cell.
    pub readers: FxHashMap<CellId, Vec<usize>>,
    pub leap: Leap,
    /// Code that finds whether the clocks and the count of faults are as in every settled state, and its results.
    pub invariants: Vec<(Block, Operand)>,
    /// The same for each condition that the spec claims never to be true.
    pub claims: Vec<(Block, Operand)>,
    /// About how many operations it took to compile.
    pub size: usize,
}

pub struct When {
    /// The code that finds whether it is enabled, and the result.
    pub test: Block,
    pub enabled: Operand,
    /// Whether a sequence listens to its test.
    pub is_watched: bool,
    pub take: Block,
}

/// What a step does that no cell shows.
#[derive(Clone, Debug)]
pub enum Note {
    Output(EventId, Vec<Operand>),
    /// The move delivers from an empty channel, and does nothing.
    Vain,
    /// The next `choose` offers the integers from this one on, or these values. The text stands for their type.
    From(String, Operand),
    Among(String, Vec<Vec<Operand>>),
}

/// Which kind of code is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Program,
    /// An outline. Its choices are told apart by the names of their values, or only by their shapes.
    Outline {
        by_name: bool,
    },
}

impl Builder<'_> {
    /// Adds a note to an outline.
    pub fn note(&mut self, note: impl FnOnce(&Self) -> Note) {
        if self.form != Form::Program {
            self.emit(Op::Note(note(self)));
        }
    }

    /// A text that two types share if a choice of one can stand for a choice of the other.
    pub fn kind_of(&self, ty: &Type) -> String {
        match ty {
            Type::Array { element, len, .. } => format!("[{}; {len}]", self.kind_of(element)),
            _ if self.form == (Form::Outline { by_name: false }) => String::new(),
            Type::Int { .. } => "int".into(),
            Type::Bool => "bool".into(),
            Type::Enum { id, .. } => format!("{:?}", self.model.enums[*id].values),
        }
    }

    /// That a count of ticks stands at 0 outside its state, and stops at the last time that matters inside it.
    pub fn clock_invariants(&mut self) -> Vec<(Block, Operand)> {
        let model = self.model;
        let wiring = self.wiring;
        let mut all = Vec::new();
        for (&id, cell) in wiring.debounces.iter().zip(self.layout.debounces.clone()) {
            all.extend(model.transitions[id].source.map(|source| {
                self.capture(|b| {
                    let age = b.load(cell);
                    let inside = b.is_in(source);
                    let stands = b.equal(age, 0.into());
                    b.or(stands, inside).at
                })
            }));
        }
        for (machine, declared) in model.behaviour() {
            for (depth, cell) in self.layout.clocks[machine].clone().into_iter().enumerate() {
                all.push(self.capture(|b| {
                    let timed = declared
                        .states
                        .iter()
                        .filter(|&&it| wiring.longest_after[it] > 0 && b.depth(it) == depth);
                    let last = Vec::from_iter(timed).into_iter().fold(Val::FALSE, |other, &state| {
                        let inside = b.is_in(state);
                        b.select(inside, (wiring.longest_after[state] as i64).into(), other)
                    });
                    let time = b.load(cell);
                    b.compute(Alu::Le, time, last).at
                }));
            }
        }
        all
    }

    pub fn when_transition(&mut self, id: TransitionId) -> When {
        let mut frame = Frame::default();
        self.machine = Some(self.model.transitions[id].machine);
        let (test, enabled) = self.capture(|b| b.test(id, false, &mut frame));
        let (take, ()) = self.capture(|b| {
            // One that has been taken out of a model may read arguments that it no longer has.
            if enabled != Val::FALSE {
                b.take(id, &mut frame);
            }
        });
        self.machine = None;
        When { test, enabled: enabled.at, is_watched: self.is_watched(id), take }
    }
}
