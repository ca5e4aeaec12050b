//! One mutant: its mistake, where that is, and what a suite can do to it.

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model, Span, StateId, Trigger};
use faultweave_model::part::Part;
use faultweave_model::suite::GoalId;
use faultweave_search::{Difference, Unknown};

use super::change::{self, Change};
use super::text::Splice;

/// A spec with one mistake.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// `mutant:`, the transition, state, variable, signal or function that is changed, `/` and a number.
    pub id: GoalId,
    /// The kind of mistake.
    pub kind: Kind,
    /// The edits of the spec that make it. Only a missing or an extra state takes more than one.
    pub edits: Vec<Splice>,
    pub(super) place: Span,
    pub(super) change: Change,
    pub(super) mutated_part: MutatedPart,
}

impl Mutant {
    /// Its model. As an implementation would, it has no observers and refuses no input or fault.
    pub fn model(&self, spec: &Model) -> Model {
        let mut model = change::implementation(spec);
        self.change.apply(self.place, &mut model);
        model
    }

    /// The same with all that `spec` has.
    pub(crate) fn whole_model(&self, spec: &Model) -> Model {
        let mut model = spec.clone();
        self.change.apply(self.place, &mut model);
        model
    }

    /// A word for its kind of mistake, which for a bug is the first of its id.
    pub fn family(&self) -> &str {
        let word = || self.id.split([':', '/']).nth(1).unwrap_or_default();
        if self.id.kind() == faultweave_model::suite::GoalKind::Bug { word() } else { self.kind.name() }
    }

    /// Whether it is in the code of `part`.
    pub(super) fn is_in(&self, part: &Part, spec: &Model) -> bool {
        match &self.change {
            Change::Plant(bug) => bug.is_in(part, spec),
            _ => part.owns(spec, self.place),
        }
    }

    /// The fault without which it changes nothing, if there is one.
    pub(super) fn fault(&self) -> Option<FaultId> {
        if let Change::Plant(bug) = &self.change { bug.fault() } else { None }
    }

    /// Where the text is that it changes.
    pub(crate) fn place(&self) -> Span {
        self.place
    }

    /// The text that it changes, and the change.
    pub(crate) fn text(&self, spec: &Model) -> String {
        let edits =
            self.edits.iter().map(|edit| edit.diff(spec)).map(|it| format!("\n{}\n{}", it.before, it.after));
        spec.quote(self.place) + &String::from_iter(edits)
    }

    /// The steps of `spec` in which it can do otherwise.
    pub fn difference(&self, spec: &Interpreter<'_>) -> Difference {
        let model = spec.model;
        let written = |place| change::written_at(model, place).into_iter().map(|id| &model.transitions[id]);
        let states = |place| model.states.indices().filter(move |&id| model.states[id].span == place);
        match (self.mutated_part, &self.change) {
            (_, Change::Plant(bug)) => bug.difference(spec),
            (MutatedPart::Start, _) => Difference::taking(Vec::new()),
            (MutatedPart::Body(place), _) => Difference::taking(change::written_at(model, place)),
            // Each period has a clock, which runs in all states.
            (MutatedPart::Head(place), Change::Delay(_) | Change::Disable)
                if written(place).any(|it| matches!(it.trigger, Trigger::Every(_))) =>
            {
                Difference::anywhere()
            }
            (MutatedPart::Head(place), _) => {
                Difference::trying(spec, written(place).map(|it| (it.source, Some(&it.trigger))))
            }
            (MutatedPart::State(place), &Change::Copy(original)) => {
                let copies = |state: StateId| {
                    let own = written(original).filter(move |it| it.machine == model.states[state].machine);
                    own.map(move |it| (Some(state), Some(&it.trigger)))
                };
                Difference::trying(spec, states(place).flat_map(copies))
            }
            (MutatedPart::State(place), _) => {
                Difference::trying(spec, states(place).map(|it| (Some(it), None)))
            }
            (MutatedPart::Definition, _) => Difference::anywhere(),
        }
    }
}

/// What a mistake is in.
#[derive(Clone, Copy, Debug)]
pub(super) enum MutatedPart {
    /// An initial value.
    Start,
    /// The trigger or the guard of the transition that is written there; or its target or its statements.
    Head(Span),
    Body(Span),
    /// The state that is declared there.
    State(Span),
    /// A signal or a function.
    Definition,
}

/// The kinds of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Kind {
    WrongOutput,
    MissingOutput,
    WrongTarget,
    MissingTransition,
    ExtraTransition,
    MissingState,
    ExtraState,
    WrongGuard,
    WrongAssignment,
    MissingAssignment,
    WrongValue,
    WrongDelay,
    TimerNotRestarted,
    TimerNotStopped,
    /// A bug of code, which no edit of the spec makes.
    Bug,
}

impl Kind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Kind::WrongOutput => "wrong output",
            Kind::MissingOutput => "missing output",
            Kind::WrongTarget => "wrong target",
            Kind::MissingTransition => "missing transition",
            Kind::ExtraTransition => "extra transition",
            Kind::MissingState => "missing state",
            Kind::ExtraState => "extra state",
            Kind::WrongGuard => "wrong guard",
            Kind::WrongAssignment => "wrong assignment",
            Kind::MissingAssignment => "missing assignment",
            Kind::WrongValue => "wrong value",
            Kind::WrongDelay => "wrong delay",
            Kind::TimerNotRestarted => "timer not restarted",
            Kind::TimerNotStopped => "timer not stopped",
            Kind::Bug => "bug",
        }
    }
}

/// What a suite does to a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The test with this id kills it.
    Killed(String),
    /// No test kills it, and this run would, in its last step.
    Survived(Trace),
    /// It is proved that no run kills it.
    Equivalent,
    /// No test kills it, and the options rule out any run that could, for this reason.
    Excluded(String),
    /// A limit was hit first.
    Unknown(Unknown),
}
