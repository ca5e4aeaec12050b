//! The environment's part in `choose`.

use std::ops::ControlFlow;

use super::{Config, Interpreter, Move, Outcome, Step};
use crate::ir::{EventId, MachineId, Span, Type, Value};

/// What one `choose` offers. It is never empty.
#[derive(Clone, Copy, Debug)]
pub enum Menu<'a> {
    /// Any integer from the first to the second.
    Range(i64, i64),
    /// Any of these.
    Among(&'a [Value]),
}

impl Menu<'_> {
    /// The option at `position`, if there are that many.
    pub fn get(&self, position: u64) -> Option<Value> {
        match *self {
            Menu::Range(lo, hi) => lo.checked_add_unsigned(position).filter(|&n| n <= hi).map(Value::Scalar),
            Menu::Among(options) => options.get(usize::try_from(position).ok()?).cloned(),
        }
    }

    /// The position of `value`, if it is one of the options.
    pub fn position(&self, value: &Value) -> Option<u64> {
        match (*self, value) {
            (Menu::Range(lo, hi), &Value::Scalar(n)) => (lo..=hi).contains(&n).then(|| n.abs_diff(lo)),
            (Menu::Range(..), Value::Array(_)) => None,
            (Menu::Among(options), _) => {
                options.iter().position(|option| option == value).map(|at| at as u64)
            }
        }
    }

    /// Whether `value` is one of the options.
    pub fn offers(&self, value: &Value) -> bool {
        self.position(value).is_some()
    }
}

/// Why a machine gets a turn within a step.
#[derive(Clone, Copy, Debug)]
pub enum Occasion<'a> {
    /// It enters a state.
    Entry,
    /// It is offered an input or a message.
    Event(EventId, &'a [Value]),
    /// It is offered something that falls due.
    Time,
    /// Its `when` transitions are looked at.
    When,
}

/// Answers each `choose` of a step.
pub trait Chooser {
    /// Learns that `machine` gets a turn, which the questions until the next one belong to.
    fn turn(&mut self, _machine: MachineId, _occasion: Occasion<'_>, _config: &Config) {}

    /// Learns where the next question is written.
    fn ask(&mut self, _place: Span) {}

    /// The value picked, or `None` to abandon the step.
    fn pick(&mut self, ty: &Type, menu: Menu<'_>) -> Option<Value>;
}

impl<F: FnMut(&Type, Menu<'_>) -> Option<Value>> Chooser for F {
    fn pick(&mut self, ty: &Type, menu: Menu<'_>) -> Option<Value> {
        self(ty, menu)
    }
}

/// Gives recorded values, in order.
#[derive(Debug)]
pub struct Recorded<'a>(pub &'a [Value]);

impl Chooser for Recorded<'_> {
    fn pick(&mut self, _: &Type, _: Menu<'_>) -> Option<Value> {
        self.0.split_off_first().cloned()
    }
}

/// Counts through all the ways to answer a step's questions, the last question fastest.
#[derive(Default)]
struct ChoiceEnumerator {
    /// For each question, the position picked and whether there is one after it.
    digits: Vec<(u64, bool)>,
    asked: usize,
}

impl Chooser for ChoiceEnumerator {
    fn pick(&mut self, _: &Type, menu: Menu<'_>) -> Option<Value> {
        if self.asked == self.digits.len() {
            self.digits.push((0, false));
        }
        let (position, more) = &mut self.digits[self.asked];
        *more = menu.get(*position + 1).is_some();
        self.asked += 1;
        menu.get(*position)
    }
}

impl ChoiceEnumerator {
    fn advance(&mut self) -> bool {
        self.asked = 0;
        while let Some((position, more)) = self.digits.pop() {
            if more {
                self.digits.push((position + 1, false));
                return true;
            }
        }
        false
    }
}

impl Interpreter<'_> {
    /// A step for searches, which meet the same livelock very often. One that is seen to go round in a loop
    /// fails there and then, so its record is shorter than that of [`Interpreter::step`].
    pub fn search_step(&self, config: &Config, action: &Move, chooser: &mut dyn Chooser) -> Outcome {
        let mut step = Step::new(self, config.clone(), chooser);
        step.detects_loops = true;
        step.run(action)
    }

    /// Visits the outcome of a [`search_step`](Self::search_step) by `action` under every sequence of choices,
    /// until `visit` breaks. With each come the positions of the options picked.
    pub fn each_outcome<B>(
        &self,
        config: &Config,
        action: &Move,
        mut visit: impl FnMut(Outcome, &[u64]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut enumerator = ChoiceEnumerator::default();
        loop {
            let outcome = self.search_step(config, action, &mut enumerator);
            visit(outcome, &Vec::from_iter(enumerator.digits.iter().map(|&(position, _)| position)))?;
            if !enumerator.advance() {
                return ControlFlow::Continue(());
            }
        }
    }
}
