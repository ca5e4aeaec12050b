//! The evidence about a spec, for an assessor.
//!
//! [`Evidence`] runs every analysis once. `findings` and `traceability` draw conclusions from it, and `page`
//! only lays those out.

mod findings;
mod page;
mod testing;
mod traceability;

use std::time::{Duration, Instant};

use faultweave_fta::{Analysis, Question};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{IndexVec, TreeId};
use faultweave_safety::fmeca::Consequences;
use faultweave_safety::trees::analyse_tree;
use faultweave_safety::trees::implied::{self, Odds};
use faultweave_safety::{causes, verify};
use faultweave_search::Limits;
pub use findings::{Finding, Weight};
pub use testing::Testing;

/// How many of the most probable cut sets of a tree are listed.
const LISTED_CUT_SETS: usize = 20;

/// For how long after the time limit runs and diagrams are still drawn.
const DRAWING_TIME: Duration = Duration::from_millis(500);

/// What a report is made under.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How many different faults a run may inject.
    pub max_faults: Option<u32>,
    /// The length of the mission, in hours.
    pub mission: f64,
    /// Each option as the report is to state it, with its value.
    pub stated: Vec<(String, String)>,
    /// The compiler's warnings.
    pub warnings: Vec<String>,
}

/// All that is known of a spec.
pub struct Evidence<'m> {
    model: &'m Model,
    interp: Interpreter<'m>,
    options: Options,
    verdicts: verify::Report,
    causes: causes::Report,
    odds: Option<Odds>,
    consequences: Consequences,
    trees: IndexVec<TreeId, Analysis>,
    testing: Testing,
    /// When to stop drawing.
    deadline: Option<Instant>,
}

impl<'m> Evidence<'m> {
    /// Verifies `model`, finds its causes and works out its trees. At a limit, what is still open is unknown.
    pub fn gather(model: &'m Model, testing: Testing, options: Options, limits: &Limits) -> Self {
        let Options { max_faults, mission, .. } = options;
        let question = Question {
            mission,
            cut_sets: true,
            list: LISTED_CUT_SETS,
            importance: true,
            ..Question::default()
        };
        let for_trees = limits.halved();
        let trees = model.trees.indices().map(|id| analyse_tree(model, id, &question, &for_trees)).collect();
        let verdicts =
            verify::verify(model, &verify::Options { max_faults, ..Default::default() }, &limits.halved());
        let causes = causes::causes(
            model,
            &causes::Options { max_faults, ..Default::default() },
            &limits.halved(),
            &mut |_, _| {},
        );
        Evidence {
            model,
            interp: Interpreter::new(model),
            options,
            verdicts,
            odds: implied::odds(model, &causes, &[], mission, limits),
            consequences: Consequences::from_causes(model, &causes),
            causes,
            trees,
            testing,
            deadline: limits.deadline.and_then(|it| it.checked_add(DRAWING_TIME)),
        }
    }
}
