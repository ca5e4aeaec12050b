//! The results of the jobs that a report draws on.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use faultweave_model::Model;
use faultweave_safety::fmeca::Consequences;
use faultweave_safety::trees::Mission;
use faultweave_search::Limits;

use super::Options;
use super::testing::Testing;
use crate::causes::{self, Hazards};
use crate::fta::{self, Trees};
use crate::tests::Tests;
use crate::verify::{self, Verdicts};
use crate::{Result, Spec};

/// How many of the most probable cut sets of a tree are listed.
const LISTED_CUT_SETS: usize = 20;

/// For how long after the time limit runs and diagrams are still drawn.
const DRAWING_TIME: Duration = Duration::from_millis(500);

/// All that is known of a spec.
#[derive(Debug)]
pub struct Evidence {
    pub name: String,
    pub model: Arc<Model>,
    /// Each option that bears on the answers, with its value.
    pub stated: Vec<(String, String)>,
    /// The compiler's warnings.
    pub warnings: Vec<String>,
    pub verdicts: Verdicts,
    pub causes: Hazards,
    pub consequences: Consequences,
    pub trees: Trees,
    pub testing: Testing,
    /// When to stop drawing.
    pub deadline: Option<Instant>,
}

impl Evidence {
    /// Does each job in at most half of the time that is left.
    pub fn gather(spec: &Spec, tests: &Tests, options: &Options, limits: &Limits) -> Result<Evidence> {
        let Options { mission, max_faults, .. } = *options;
        let results = options.results.clone().map(|(_, results)| results);
        let testing = Testing::new(tests, results).map_err(|problem| {
            format!("{problem}; give the --suite or the options that `run` had, or run the tests again")
        })?;
        let figures = fta::Options { mission, top: LISTED_CUT_SETS, importance: true, ..Default::default() };
        let trees = Trees::of(spec, &figures, &limits.halved())?;
        let verdicts =
            Verdicts::of(spec, &verify::Options { max_faults, ..Default::default() }, &limits.halved());
        let wanted = causes::Options { max_faults, mission, ..Default::default() };
        let causes = Hazards::of(spec, &wanted, [&limits.halved(), limits], |_| {})?;
        Ok(Evidence {
            name: spec.name(),
            model: Arc::clone(&spec.model),
            stated: stated(spec, tests, options)?,
            warnings: spec.warnings().short().lines().map(String::from).collect(),
            verdicts,
            consequences: Consequences::from_causes(&spec.model, &causes.report),
            causes,
            trees,
            testing,
            deadline: limits.deadline.and_then(|it| it.checked_add(DRAWING_TIME)),
        })
    }
}

fn stated(spec: &Spec, tests: &Tests, options: &Options) -> Result<Vec<(String, String)>> {
    let resolved = tests.options.resolve(spec, &tests.subject)?;
    let or = |items: Vec<String>, none: &str| if items.is_empty() { none.into() } else { items.join(", ") };
    let (model, settings, context) = (&spec.model, &spec.origin.constants, &spec.context);
    let criteria =
        or(resolved.criteria.iter().map(|it| it.describe().0.into()).collect(), "the default criteria");
    let bounds = [("--max-length", resolved.max_length), ("--max-steps", resolved.max_steps)];
    let bounds =
        String::from_iter(bounds.iter().filter_map(|(flag, most)| Some(format!(", {flag} {}", (*most)?))));
    let generated = format!("generated for {criteria}, with failures by {:?}{bounds}", resolved.pairs);
    let limits = [
        options.max_faults.map(|most| format!("--max-faults {most}")),
        context.max_time.map(|most| format!("--max-time {}", most.as_secs_f64())),
        context.max_memory.map(|most| format!("--max-memory {most}")),
    ];
    let faults = resolved.faults.map(|faults| or(spec.fault_names(&faults), "none"));
    let shown = |path: &PathBuf| path.display().to_string();
    let stated = [
        (
            "Constants set",
            or(settings.iter().map(|(name, value)| format!("{name} = {value}")).collect(), "none"),
        ),
        ("Mission of trees and causes", format!("{} h", Mission::of(Some(model), options.mission).hours)),
        ("Suite", tests.options.suite.as_ref().map_or(generated, shown)),
        ("Machines under test", or(tests.subject.names().to_vec(), "all")),
        ("Faults that the rig injects", faults.unwrap_or("all".into())),
        ("Results", options.results.as_ref().map_or("none".into(), |(name, _)| name.clone())),
        ("Limits set", or(limits.into_iter().flatten().collect(), "none")),
    ];
    Ok(stated.map(|(option, value)| (option.into(), value)).into())
}
