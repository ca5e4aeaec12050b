//! Suites that every wrong implementation of bounded size fails.
//!
//! The model is unfolded into a minimal Mealy machine (`unfold`, `machine`). `proof` says what the tests must
//! show, `evidence` keeps what they do show, and `planner` closes the gap cheaply. `classic` has the
//! methods of the textbooks.

mod catalogue;
mod classic;
mod evidence;
mod machine;
mod planner;
mod proof;
mod refusal;
mod separators;
#[cfg(test)]
mod tests;
mod unfold;

pub use classic::Method;
use faultweave_model::Model;
use faultweave_model::suite::{Goal, GoalKind, Run, Status, Suite, Test};
use faultweave_search::Limits;
use machine::{Machine, Word};
use refusal::Refusal;
use separators::Separators;
use unfold::Unfolding;

/// The work spent on making a suite shorter, in comparisons of two steps.
const EFFORT: usize = 80_000_000;

const ANY_STIMULUS: &str = "to be complete for the machines under test, the suite gives them every stimulus in every state, realistic or not";
const NO_TOLERANCE: &str = "the tests are complete for implementations that are never late, but the tolerance of an output can hide a mistake from them";

/// What a complete suite guarantees, and how it is made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How many more states than the minimised model an implementation may have.
    pub extra_states: u8,
    /// A classic method, instead of the one that needs the fewest steps.
    pub method: Option<Method>,
}

/// The tests of a complete suite, each of which begins with a start.
fn words(
    machine: &Machine,
    options: Options,
    longest: usize,
    effort: usize,
    limits: &Limits,
) -> Result<Vec<Word>, Refusal> {
    let separators = Separators::new(machine, limits)?;
    let extra = options.extra_states.into();
    match options.method {
        Some(method) => classic::suite(&separators, method, extra, limits),
        None => proof::suite(&separators, extra, longest, effort, limits).map_err(|refusal| match refusal {
            Refusal::Unknown(why) if separators.twins().is_some() => Refusal::Unknown(format!(
                "{why}; some states differ only in the moves that they allow, so tests must be long"
            )),
            refusal => refusal,
        }),
    }
}

/// Adds the tests of a complete suite, and their one goal. `is_part` says that `model` is only the machines under test.
pub(crate) fn extend(
    suite: &mut Suite,
    model: &Model,
    is_part: bool,
    options: Options,
    max_length: Option<usize>,
    limits: &Limits,
) {
    let mut id = GoalKind::Complete.id("model");
    let runs = Unfolding::new(model, limits).and_then(|unfolding| -> Result<Vec<Run>, _> {
        let states = unfolding.machine.states().len() + usize::from(options.extra_states);
        id = GoalKind::Complete.id(format_args!("{states}-states"));
        let longest = max_length.map_or(usize::MAX, |most| most.saturating_add(1));
        let words = words(&unfolding.machine, options, longest, EFFORT, limits)?;
        Ok(unfolding.runs(model, &words, limits)?)
    });
    let goal = match runs {
        Ok(runs) => {
            let is_strict = suite.tolerances_ms.is_empty();
            let covers = Vec::from_iter(is_strict.then(|| id.clone()));
            let test = |run| Test { id: "complete".into(), covers: covers.clone(), run, ..Test::default() };
            suite.tests.extend(runs.into_iter().map(test));
            if is_part {
                suite.warnings.push(ANY_STIMULUS.into());
            }
            if is_strict { Goal::covered(id) } else { Goal::missed(id, Status::Excluded, NO_TOLERANCE) }
        }
        Err(Refusal::Impossible(reason)) => {
            suite.warnings.push(format!("the suite is not complete: {reason}"));
            Goal::missed(id, Status::Infeasible, reason)
        }
        Err(Refusal::Unknown(reason)) => Goal::missed(id, Status::Unknown, reason),
    };
    suite.goals.push(goal);
}
