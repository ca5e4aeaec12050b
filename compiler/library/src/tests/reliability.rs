//! What may be concluded if all random uses of a suite pass.

use faultweave_diagnostics::wording::counted;
use faultweave_model::suite::{GoalKind, Test};
use faultweave_testgen::usage;

use crate::text::rough_time;

/// The claim that the uses among `tests` support, with what such a use is; `None` if there are none.
pub fn claim(tests: &[Test]) -> Option<String> {
    let uses = tests.iter().filter(|test| test.covers.iter().any(|goal| goal.kind() == GoalKind::Usage));
    let (mut steps, mut times): (Vec<_>, Vec<_>) =
        uses.map(|it| (it.run.steps.len(), it.run.waited_ms())).unzip();
    steps.sort_unstable();
    times.sort_unstable();
    let (longest, middle) = (*times.last()?, times.len() / 2);
    let lasting = match longest {
        0 => "in which no time passes".into(),
        _ => format!("and lasts {}; the longest lasts {}", rough_time(times[middle]), rough_time(longest)),
    };
    Some(format!(
        "A use is a random run from a reset, without faults. The median one has {} {lasting}.\n\
         If all {} pass, at least {}% of such uses succeed, with {}% confidence. That says nothing of longer or other uses.",
        counted(steps[middle], "step"),
        times.len(),
        (usage::reliability(times.len()) * 1e4).floor() / 100.0,
        usage::CONFIDENCE * 100.0,
    ))
}
