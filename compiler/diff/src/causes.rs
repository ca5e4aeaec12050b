//! The causes that each hazard has gained and lost.

use faultweave_model::Model;
use faultweave_model::interp::Trace;
use faultweave_safety::causes::{Causes, Options, causes};
use faultweave_safety::trees::implied::odds;
use faultweave_safety::trees::mission_hours;
use faultweave_search::Limits;
use indexmap::IndexMap;

use crate::{each_side, pairs};

/// What a change does to the causes of one hazard or tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Hazard {
    /// Its name.
    pub name: String,
    /// Whether each side has it.
    pub exists: [bool; 2],
    /// The causes that only the new side has.
    pub added: Vec<NewCause>,
    /// Those that only the old side has, as the names of their faults.
    pub removed: Vec<Vec<String>>,
    /// The upper bound on its probability that the causes give on each side, if they give one.
    pub bounds: [Option<f64>; 2],
    /// Why these lists may be wrong or incomplete, if they may.
    pub caveat: Option<String>,
    /// Whether that is for a limit of time, memory or work.
    pub is_cut_short: bool,
}

/// A cause that only the new side has.
#[derive(Clone, Debug, PartialEq)]
pub struct NewCause {
    /// The names of its faults.
    pub faults: Vec<String>,
    /// Whether some of these faults were enough before, so that it is a gain.
    pub is_gain: bool,
    /// A run of the new side that shows it.
    pub trace: Trace,
}

/// The causes of one hazard on one side.
#[derive(Default)]
struct Known {
    causes: IndexMap<Vec<String>, Trace>,
    bound: Option<f64>,
    caveat: Option<String>,
    is_cut_short: bool,
}

/// The hazards; the run-time errors as if they were one; and whether any of those was found on either side.
pub fn compare(
    models: [&Model; 2],
    options: &crate::Options<'_>,
    limits: &Limits,
) -> (Vec<Hazard>, Hazard, bool) {
    let [(old, old_errors), (new, new_errors)] =
        each_side(models, limits, |model, limits| known(model, options, limits));
    let has_errors = !old_errors.causes.is_empty() || !new_errors.causes.is_empty();
    let errors = change(("run-time errors".into(), [Some(old_errors), Some(new_errors)]));
    (pairs([old, new]).map(change).collect(), errors, has_errors)
}

fn change((name, sides): (String, [Option<Known>; 2])) -> Hazard {
    let exists = sides.each_ref().map(Option::is_some);
    let [old, new] = sides.map(Option::unwrap_or_default);
    let added = new.causes.iter().filter(|(faults, _)| !old.causes.contains_key(*faults));
    let added = added.map(|(faults, trace)| NewCause {
        is_gain: old.causes.keys().any(|before| before.iter().all(|fault| faults.contains(fault))),
        faults: faults.clone(),
        trace: trace.clone(),
    });
    Hazard {
        name,
        exists,
        bounds: [old.bound, new.bound],
        added: added.collect(),
        removed: old.causes.keys().filter(|faults| !new.causes.contains_key(*faults)).cloned().collect(),
        caveat: new.caveat.or(old.caveat),
        is_cut_short: old.is_cut_short || new.is_cut_short,
    }
}

fn known(model: &Model, options: &crate::Options<'_>, limits: &Limits) -> (IndexMap<String, Known>, Known) {
    let report = causes(
        model,
        &Options { max_faults: options.max_faults, ..Options::default() },
        limits,
        &mut |_, _| {},
    );
    let odds = odds(model, &report, &[], mission_hours(model, options.mission), limits);
    let known = |causes: &Causes, bound, caveat| {
        let names = |faults| model.fault_names(faults).into_iter().map(String::from).collect();
        let found = causes.found.iter().map(|cause| (names(&cause.faults), cause.trace.clone()));
        Known { causes: found.collect(), bound, caveat, is_cut_short: causes.unknown.is_some() }
    };
    let hazards = report.hazards.iter().enumerate().map(|(at, hazard)| {
        let bound = odds.as_ref().and_then(|odds| odds.hazards[at].bound.clone().ok());
        (hazard.claim.name.clone(), known(&hazard.causes, bound, report.caveat(hazard)))
    });
    (hazards.collect(), known(&report.errors, None, report.errors.unknown.as_ref().map(ToString::to_string)))
}
