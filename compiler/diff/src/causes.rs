//! The causes that each hazard has gained and lost.

use faultweave_model::Model;
use faultweave_model::interp::Trace;
use faultweave_safety::causes::{Causes, Options, causes};
use faultweave_safety::trees::Mission;
use faultweave_safety::trees::implied::{HazardOdds, odds};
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
    /// Those that the new side is known to lack, as the names of their faults.
    pub removed: Vec<Vec<String>>,
    /// The causes of either side.
    pub(crate) known: Vec<Vec<String>>,
    /// What each side says of its probability.
    pub(crate) odds: [Odds; 2],
    /// Why these lists may be wrong or incomplete, if they may.
    pub caveat: Option<String>,
    /// Whether a limit of time, memory or work stopped the search on each side.
    pub is_cut_short: [bool; 2],
}

/// What one side says of the probability of a hazard. A figure is not a number if a limit came first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Odds {
    /// The upper bound that its causes give, if they give one.
    pub bound: Option<f64>,
    /// Each cause, with its probability if it has one.
    pub causes: IndexMap<Vec<String>, Option<f64>>,
}

impl Hazard {
    /// The sets of faults that lead to it, and are known not to have before.
    pub fn new_causes(&self) -> impl Iterator<Item = &NewCause> {
        self.added.iter().filter(|cause| !cause.is_gain && !self.is_cut_short[0])
    }

    /// Whether its causes are known to differ.
    pub fn has_changed(&self) -> bool {
        !self.is_cut_short[0] && !self.added.is_empty() || !self.removed.is_empty()
    }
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
    odds: Odds,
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
    // A search that was cut short may only have missed a cause, unless it has found a smaller one.
    let is_gone = |faults: &&Vec<String>| {
        let is_within = |cause: &Vec<String>| cause.iter().all(|fault| faults.contains(fault));
        !new.causes.contains_key(*faults) && (!new.is_cut_short || new.causes.keys().any(is_within))
    };
    Hazard {
        name,
        exists,
        added: added.collect(),
        removed: old.causes.keys().filter(is_gone).cloned().collect(),
        known: old.causes.keys().chain(new.causes.keys()).cloned().collect(),
        odds: [old.odds, new.odds],
        caveat: new.caveat.or(old.caveat),
        is_cut_short: [old.is_cut_short, new.is_cut_short],
    }
}

fn known(model: &Model, options: &crate::Options<'_>, limits: &Limits) -> (IndexMap<String, Known>, Known) {
    let report = causes(
        model,
        &Options { max_faults: options.max_faults, ..Options::default() },
        limits,
        &mut |_, _| {},
    );
    let odds = odds(model, &report, &[], Mission::of(Some(model), options.mission).hours, limits);
    let known = |causes: &Causes, odds: Option<&HazardOdds>, caveat| {
        let names = |faults| model.fault_names(faults).into_iter().map(String::from).collect();
        let found = causes.found.iter().map(|cause| (names(&cause.faults), cause.trace.clone()));
        let found = IndexMap::<Vec<String>, _>::from_iter(found);
        let odds = odds.map(|HazardOdds { causes, bound, limit }| Odds {
            bound: bound.as_ref().ok().map(|it| it.worst).or(limit.as_ref().map(|_| f64::NAN)),
            causes: found.keys().cloned().zip(causes.iter().map(|it| it.map(|it| it.worst))).collect(),
        });
        Known {
            causes: found,
            odds: odds.unwrap_or_default(),
            caveat,
            is_cut_short: causes.unknown.is_some(),
        }
    };
    let hazards = report.hazards.iter().enumerate().map(|(at, hazard)| {
        let odds = odds.as_ref().map(|odds| &odds.hazards[at]);
        (hazard.claim.name.clone(), known(&hazard.causes, odds, report.caveat(hazard)))
    });
    (hazards.collect(), known(&report.errors, None, report.errors.unknown.as_ref().map(ToString::to_string)))
}
