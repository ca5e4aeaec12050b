//! The failure modes, effects and criticality analysis: what each failure costs, and what it brings about.

mod cost;

pub use cost::{Assumptions, Cost, Figures, Return, Standard, Tally, criticality, item_rate};
use faultweave_model::ir::{FaultId, IndexVec, Model};
use faultweave_search::Limits;
use indexmap::IndexMap;

use crate::causes;

/// With more faults than this, the causes of a hazard are too many to list, so a worksheet stops at pairs unless asked.
const MANY_FAULTS: usize = 100;

/// The hazards and trees that one fault has a part in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// Those that it causes alone.
    pub alone: Vec<String>,
    /// Those that it causes with others, each with every least set of others.
    pub with_others: IndexMap<String, Vec<Vec<FaultId>>>,
}

/// What the model knows of the faults.
#[derive(Clone, Debug, Default)]
pub struct Consequences {
    /// The part that each plays.
    pub parts: IndexVec<FaultId, Part>,
    /// The hazards that need no fault, and so have no fault among their causes.
    pub inherent: Vec<String>,
    /// For each hazard that may have further causes, why.
    pub caveats: Vec<String>,
    /// Whether a search for causes met a limit.
    pub is_cut_short: bool,
}

impl Consequences {
    /// Finds the causes of every hazard, and sorts them by fault.
    pub fn of(model: &Model, max_faults: Option<u32>, limits: &Limits) -> Consequences {
        let is_endless = max_faults.is_none() && model.faults.len() > MANY_FAULTS;
        let options =
            causes::Options { max_faults: max_faults.or(is_endless.then_some(2)), ..Default::default() };
        let report =
            model.all_hazards().next().map(|_| causes::causes(model, &options, limits, &mut |_, _| {}));
        Consequences::from_causes(model, &report.unwrap_or_default())
    }

    /// Sorts the causes of `report` by fault.
    pub fn from_causes(model: &Model, report: &causes::Report) -> Consequences {
        let parts = model.faults.iter().map(|_| Part::default()).collect();
        let mut all = Consequences { parts, ..Consequences::default() };
        for hazard in &report.hazards {
            let name = &hazard.claim.name;
            all.caveats
                .extend(report.caveat(hazard).map(|why| format!("`{name}` may have further causes: {why}")));
            all.is_cut_short |= hazard.causes.unknown.is_some();
            for cause in &hazard.causes.found {
                match cause.faults[..] {
                    [] => all.inherent.push(name.clone()),
                    [only] => all.parts[only].alone.push(name.clone()),
                    _ => cause.faults.iter().for_each(|&fault| {
                        let others = cause.faults.iter().copied().filter(|&other| other != fault).collect();
                        all.parts[fault].with_others.entry(name.clone()).or_default().push(others);
                    }),
                }
            }
        }
        all
    }

    /// How many faults are known to cause a hazard alone.
    pub fn single_points(&self) -> usize {
        self.parts.iter().filter(|part| !part.alone.is_empty()).count()
    }

    /// The faults that cause a hazard alone, and that no failure gives a mitigation.
    pub fn unmitigated(&self, model: &Model) -> Vec<FaultId> {
        let is_mitigated =
            |fault| model.failures.iter().any(|it| it.fault == fault && it.mitigation.is_some());
        model
            .faults
            .indices()
            .filter(|&fault| !self.parts[fault].alone.is_empty() && !is_mitigated(fault))
            .collect()
    }
}

/// The declared faults that no failure names.
pub fn without_row(model: &Model) -> Vec<FaultId> {
    let has_row = |fault| model.failures.iter().any(|failure| failure.fault == fault);
    model.faults.indices().filter(|&fault| !model.faults[fault].external && !has_row(fault)).collect()
}
