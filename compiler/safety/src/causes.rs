//! The causes of each hazard: its minimal critical sets of faults.

use faultweave_model::ir::{Claim, FaultId, Model};
pub use faultweave_search::{Cause, Causes};
use faultweave_search::{CausesQuery, Limits, Prover, Scope, Target};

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
#[derive(Clone, Debug, Default)]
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
        self.doubt(&hazard.causes)
    }

    /// If `hazard` may have further causes: the size up to which it is proved to have none.
    pub fn complete_up_to(&self, hazard: &Hazard) -> Option<u32> {
        let Causes { unknown, complete_up_to, .. } = &hazard.causes;
        self.caveat(hazard).and(if unknown.is_some() { *complete_up_to } else { self.max_faults })
    }

    /// Whether it is proved that there are no other `causes`, which are those of a hazard or those that a tree misses.
    pub fn are_all(&self, causes: &Causes) -> bool {
        self.doubt(causes).is_none()
    }

    fn doubt(&self, causes: &Causes) -> Option<String> {
        match (&causes.unknown, self.max_faults) {
            (Some(unknown), _) => Some(match causes.complete_up_to {
                None => unknown.to_string(),
                Some(0) => format!("it is proved only that some fault is needed, and then {unknown}"),
                Some(1) => format!("all causes of one fault are listed, and then {unknown}"),
                Some(most) => format!("all causes of up to {most} faults are listed, and then {unknown}"),
            }),
            _ if causes.found.iter().any(|cause| cause.faults.is_empty()) => None,
            (_, Some(most)) => Some(format!(
                "only causes of at most {most} {} were looked for",
                if most == 1 { "fault" } else { "faults" }
            )),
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
    let (mut observed, mut questions, mut hazards) = (model.clone(), Vec::new(), Vec::new());
    for ((claim, node), tree) in model.all_hazards().zip(trees).filter(|((claim, _), _)| asked(claim)) {
        questions.push((Target::Node(node), Subject::Hazard(hazards.len())));
        let unforeseen = tree.and_then(|tree| observed.unforeseen(tree));
        questions.extend(unforeseen.map(|node| (Target::Node(node), Subject::Missed(hazards.len()))));
        hazards.push(Hazard { claim: claim.clone(), causes: Causes::default(), missed: None });
    }
    // Last, because the search for a hazard often rules errors out on its way.
    questions.push((Target::Error, Subject::Errors));

    let (targets, subjects): (Vec<_>, Vec<_>) = questions.into_iter().unzip();
    let query = |target| CausesQuery { target, given: options.given.clone(), max_size: options.max_faults };
    let queries = Vec::from_iter((0..targets.len()).map(query));
    let (mut prover, mut errors) =
        (Prover::new(&observed, targets, Scope::all(model), limits), Causes::default());
    let all = prover.causes(&queries, options.budget, &mut |target, cause| {
        if let Subject::Hazard(at) = subjects[target] {
            on_cause(&hazards[at].claim, cause);
        }
    });
    for (target, mut causes) in all.into_iter().enumerate() {
        causes.sort(model);
        for cause in causes.found.iter_mut().take_while(|_| limits.check().is_ok()) {
            prover.tighten(target, Some(&[&cause.faults[..], &options.given].concat()), &mut cause.trace);
        }
        match subjects[target] {
            Subject::Hazard(at) => hazards[at].causes = causes,
            Subject::Missed(at) => hazards[at].missed = Some(causes),
            Subject::Errors => errors = causes,
        }
    }
    let candidates = model.faults.indices().filter(|fault| !options.given.contains(fault)).count();
    Report { hazards, errors, max_faults: options.max_faults.filter(|&most| (most as usize) < candidates) }
}

/// What a search for causes is for. A hazard is given by its position in the report.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Hazard(usize),
    Missed(usize),
    Errors,
}
