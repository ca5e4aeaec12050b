//! The causes of each hazard: its minimal critical sets of faults.

use faultweave_model::ir::{Claim, FaultId, Model};
pub use faultweave_search::{Cause, Causes};
use faultweave_search::{CausesQuery, Limits, Scope, Searcher, Target};

use crate::shortest::Shortener;

/// Which causes to look for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of the hazards and trees; none means all.
    pub hazards: Vec<String>,
    /// Faults that the system already has. They may be injected, and do not count.
    pub given: Vec<FaultId>,
    /// The size of the largest causes.
    pub max_faults: Option<u32>,
    /// The work to spend on each hazard at most.
    pub budget: Option<u64>,
}

/// The causes of one hazard or tree.
#[derive(Clone, Debug)]
pub struct Hazard {
    /// The hazard or tree.
    pub claim: Claim,
    /// Its causes, by size and then by name.
    pub causes: Causes,
    /// For a tree that explains a hazard: the least sets of faults with which that hazard can come unforeseen.
    pub missed: Option<Causes>,
}

/// The causes of the hazards asked about.
#[derive(Clone, Debug)]
pub struct Report {
    /// Hazards, then trees.
    pub hazards: Vec<Hazard>,
    /// The least sets of faults that lead to a run-time error, which ends a run and so may hide a cause.
    pub errors: Causes,
    /// The limit on the size of causes, if there are faults enough for it to matter.
    pub max_faults: Option<u32>,
}

impl Report {
    /// Why `hazard` may have causes beyond those listed; `None` if it is proved to have no others.
    pub fn caveat(&self, hazard: &Hazard) -> Option<String> {
        let none = hazard.causes.found.is_empty();
        match (&hazard.causes.unknown, self.max_faults, &self.errors.unknown) {
            (Some(unknown), ..) => Some(unknown.to_string()),
            _ if hazard.causes.found.iter().any(|cause| cause.faults.is_empty()) => None,
            (_, Some(most), _) => Some(format!(
                "only causes of at most {most} {} were looked for",
                if most == 1 { "fault" } else { "faults" }
            )),
            _ if none && !self.errors.found.is_empty() => {
                Some("a run-time error ends some runs, and may hide a cause".into())
            }
            (.., Some(unknown)) if none => {
                Some(format!("run-time errors, which may hide a cause, were not ruled out: {unknown}"))
            }
            _ => None,
        }
    }
}

/// Finds the causes, and tells `on_cause` of each cause of a hazard as soon as it is known.
pub fn causes(
    model: &Model,
    options: &Options,
    limits: &Limits,
    on_cause: &mut dyn FnMut(&Claim, &Cause),
) -> Report {
    let trees = model.hazards.iter().map(|_| None).chain(model.trees.indices().map(Some));
    let asked = |claim: &Claim| options.hazards.is_empty() || options.hazards.contains(&claim.name);
    let mut hazards = Vec::new();
    for ((claim, node), tree) in model.all_hazards().zip(trees).filter(|((claim, _), _)| asked(claim)) {
        let causes = of(model, Target::Node(node), options, limits, &mut |cause| on_cause(claim, cause));
        let missed = tree.filter(|&tree| model.trees[tree].explains.is_some()).and_then(|tree| {
            let mut observed = model.clone();
            let unforeseen = observed.unforeseen(tree)?;
            Some(of(&observed, Target::Node(unforeseen), options, limits, &mut |_| {}))
        });
        hazards.push(Hazard { claim: claim.clone(), causes, missed });
    }
    let error_free = hazards.iter().any(|hazard| hazard.causes.error_free);
    let errors =
        if error_free { Causes::default() } else { of(model, Target::Error, options, limits, &mut |_| {}) };
    let candidates = model.faults.indices().filter(|fault| !options.given.contains(fault)).count();
    Report { hazards, errors, max_faults: options.max_faults.filter(|&most| (most as usize) < candidates) }
}

fn of(
    model: &Model,
    target: Target,
    options: &Options,
    limits: &Limits,
    on_cause: &mut dyn FnMut(&Cause),
) -> Causes {
    // Compiling a large model for each of its hazards would outlast any limit.
    if let Err(doubt) = limits.check() {
        return Causes { unknown: Some(doubt.into()), ..Causes::default() };
    }
    let (targets, scope) = (vec![target], Scope::all(model));
    let mut searcher = Searcher::new(model, targets.clone(), scope.clone(), limits);
    let query = CausesQuery {
        target: 0,
        given: options.given.clone(),
        max_size: options.max_faults,
        budget: options.budget,
    };
    let mut causes = searcher.causes(&query, on_cause);
    let mut shortener = Shortener::new(&searcher, model, &targets, &scope, limits);
    for cause in &mut causes.found {
        let allowed = [&cause.faults[..], &options.given].concat();
        cause.trace = shortener.shorten(0, Some(&allowed), std::mem::take(&mut cause.trace));
    }
    causes.sort(model);
    causes
}
