//! How a test went wrong, less what differs between two runs that meet one bug.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{MachineId, Model, StateId, Stmt, StmtKind};
use faultweave_model::suite::{Action, Output, Test, Wrong};
use faultweave_rig::Subject;

use crate::session::Verdict;
use crate::trouble::Trouble;

/// The first thing that was wrong. An output is known by its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Defect {
    /// The output came, and was not due.
    Extra(String),
    /// It did not come.
    Missing(String),
    /// It had other arguments.
    Arguments(String),
    /// The adapter came to grief.
    Trouble(Trouble),
}

/// What was wrong, after which kind of step, and where the spec stood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symptom {
    /// What was wrong.
    pub defect: Defect,
    /// The step in words, without its arguments.
    occasion: String,
    /// The states of the machines under test before the step. A long wait also has those after it, since the
    /// defect may have come at any time in it.
    states: Vec<Vec<StateId>>,
    /// The machines that can send the output.
    senders: Vec<MachineId>,
}

impl Symptom {
    /// The symptom of a test, unless it has passed.
    pub fn of(subject: &Subject, test: &Test, verdict: &Verdict) -> Option<Symptom> {
        let (step, defect) = match verdict {
            Verdict::Pass => return None,
            Verdict::Fail { step, actual, miss } => {
                (miss.step.unwrap_or(*step), Defect::of(&miss.wrong, actual))
            }
            Verdict::Error { step, trouble } => (*step, Defect::Trouble(trouble.clone())),
        };
        let model = subject.tested();
        let action = step.checked_sub(1).and_then(|at| test.run.steps.get(at)).map(|it| &it.action);
        let occasion = match action {
            _ if matches!(&defect, Defect::Trouble(it) if !it.is_crash()) => String::new(),
            None => " at the start".into(),
            Some(Action::Wait { .. }) => " in a wait".into(),
            Some(Action::Input { input, .. }) => format!(" after `{input}`"),
            Some(Action::Set { set, .. }) => format!(" after `set {set}`"),
            Some(other) => format!(" after `{other}`"),
        };
        let states_after = |steps: usize| {
            let interp = Interpreter::new(model).for_test(test.failure.as_deref()).ok()?;
            let end =
                interp.last_outcome(&test.run.beginning(steps).replay(&interp).ok()?.trace)?.end.ok()?;
            let is_tested = |&it: &MachineId| subject.part.as_ref().is_none_or(|part| part.contains(it));
            Some(interp.machines(&end).filter(is_tested).map(|it| end.states[it]).collect())
        };
        let moments = match action {
            _ if occasion.is_empty() => vec![],
            None => vec![],
            Some(action) if action.wait_ms() > model.tick_ms => vec![step - 1, step],
            Some(_) => vec![step - 1],
        };
        let states = moments.into_iter().filter_map(states_after).collect();
        Some(Symptom { senders: defect.senders(model), defect, occasion, states })
    }

    /// Whether the two are the same but for the machines that cannot send the output.
    pub fn resembles(&self, other: &Symptom, model: &Model) -> bool {
        self.agrees(other, |state| self.senders.contains(&model.states[*state].machine))
    }

    /// Whether the two are the same, with each machine in the same state.
    pub fn matches(&self, other: &Symptom) -> bool {
        self.agrees(other, |_| true)
    }

    fn agrees(&self, other: &Symptom, counts: impl Fn(&StateId) -> bool) -> bool {
        let is_shared = |ours: &Vec<StateId>| {
            let counted = |states: &Vec<StateId>| Vec::from_iter(states.iter().copied().filter(&counts));
            other.states.iter().any(|theirs| counted(ours) == counted(theirs))
        };
        (&self.defect, &self.occasion) == (&other.defect, &other.occasion)
            && (self.states.is_empty() || self.states.iter().any(is_shared))
    }

    /// It in a few words.
    pub fn describe(&self, model: &Model) -> String {
        let defect = match &self.defect {
            Defect::Extra(name) => format!("`{name}` comes when it is not due"),
            Defect::Missing(name) => format!("`{name}` does not come"),
            Defect::Arguments(name) => format!("`{name}` has wrong arguments"),
            Defect::Trouble(trouble) => trouble.to_string(),
        };
        let tells = |state: &&StateId| {
            let machine = model.states[**state].machine;
            self.senders.contains(&machine) && model.leaves(machine).nth(1).is_some()
        };
        let states = self.states.iter().take(1).flatten().filter(tells).map(|&it| model.state_name(it));
        let place = states.reduce(|a, b| format!("{a} and {b}")).map(|states| format!(", in {states}"));
        format!("{defect}{}{}", self.occasion, place.unwrap_or_default())
    }
}

impl Defect {
    fn of(wrong: &Wrong, sent: &[Output]) -> Defect {
        match wrong {
            Wrong::Without(_, wrong) => Defect::of(wrong, sent),
            Wrong::Unexpected(output) | Wrong::AfterEnd(output) | Wrong::Early { output, .. } => {
                Defect::Extra(output.name.clone())
            }
            Wrong::Missing { output, .. } => Defect::Missing(output.name.clone()),
            Wrong::Other { expected, actual } if expected.name == actual.name => {
                Defect::Arguments(actual.name.clone())
            }
            Wrong::Other { expected, actual } if sent.contains(expected) => {
                Defect::Extra(actual.name.clone())
            }
            Wrong::Other { expected, .. } => Defect::Missing(expected.name.clone()),
        }
    }

    fn senders(&self, model: &Model) -> Vec<MachineId> {
        let (Defect::Extra(name) | Defect::Missing(name) | Defect::Arguments(name)) = self else {
            return Vec::new();
        };
        let mut senders = Vec::new();
        for (machine, block) in model.blocks() {
            Stmt::walk(block, &mut |stmt| {
                if matches!(stmt.kind, StmtKind::Send(event, _) if model.events[event].name == *name) {
                    senders.push(machine);
                }
            });
        }
        senders
    }
}
