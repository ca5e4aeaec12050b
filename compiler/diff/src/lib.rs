//! What a change to a spec does.
//!
//! Each module compares one aspect of an old model and a new one. Everything is matched by name, once the old
//! model has the new names of what was only renamed. An array of two always holds the old side's first.

mod behaviour;
mod causes;
mod checks;
mod claims;
mod declarations;
mod figures;
mod impact;
mod renames;

use std::hash::Hash;

pub use behaviour::{Behaviour, Divergence, Port, Verdict};
pub use causes::{Hazard, NewCause};
pub use checks::{Check, Standing};
pub use claims::{Claim, Outcome};
pub use declarations::{Declaration, Edit};
use faultweave_model::Model;
use faultweave_model::suite::Suite;
use faultweave_search::Limits;
pub use figures::{Figure, Measure};
pub use impact::{Requirement, Tests};
use indexmap::IndexMap;

/// One of the two specs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Side {
    Old,
    New,
}

impl Side {
    /// Its position in an array of two.
    pub fn index(self) -> usize {
        self as usize
    }

    /// The side that it is not.
    pub fn other(self) -> Side {
        if self == Side::Old { Side::New } else { Side::Old }
    }
}

/// How to compare.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    /// How many different faults a run may inject.
    pub max_faults: Option<u32>,
    /// The old side's suite, if not one that covers its transitions.
    pub suite: Option<&'a Suite>,
    /// The mission time of the trees, in hours, if not their own.
    pub mission: Option<f64>,
}

/// All that a change does, most important first.
#[derive(Clone, Debug)]
pub struct Diff {
    /// Each hazard and tree of either side.
    pub hazards: Vec<Hazard>,
    /// The sets of faults that lead to a run-time error, which ends a run and may hide a cause.
    pub errors: Hazard,
    /// Whether a limit on faults left some runs out.
    pub is_bounded: bool,
    /// The checks whose verdicts differ, or are not known.
    pub checks: Vec<Check>,
    /// The old side's claims that are removed or weakened, or may be.
    pub claims: Vec<Claim>,
    /// The new model with those claims, whose runs their violations are.
    pub with_old_claims: Model,
    /// Whether the runs are the same.
    pub behaviour: Behaviour,
    /// Whether they differ only in the names of what was renamed.
    pub differs_in_names: bool,
    /// Whether either side sends an output, so that the same runs say something of what it does.
    pub has_outputs: bool,
    /// The probabilities and criticalities that moved.
    pub figures: Vec<Figure>,
    /// The requirements that something in the change traces to.
    pub requirements: Vec<Requirement>,
    /// The old side's tests that no longer hold, if a suite was given, or if behaviour may differ and there is time.
    pub tests: Option<Tests>,
    /// What was edited.
    pub declarations: Vec<Declaration>,
}

impl Diff {
    /// Compares the old model with the new. At a limit, what is still open is unknown.
    pub fn of(models: [&Model; 2], options: &Options<'_>, limits: &Limits) -> Diff {
        let is_bounded =
            models.iter().any(|it| options.max_faults.is_some_and(|most| it.faults.len() > most as usize));
        let outline = declarations::Outline::of(models);
        let renamed = (!outline.renames.0.is_empty()).then(|| outline.renames.apply(models[0]));
        let named = [renamed.as_ref().unwrap_or(models[0]), models[1]];
        let (hazards, errors, has_errors) = causes::compare(named, options, limits);
        let (checks, new_has_errors) = checks::compare(named, options.max_faults, limits);
        let (claims, with_old_claims) =
            claims::compare(named, &hazards, new_has_errors, options.max_faults, limits);
        let figures = figures::compare(named, &hazards, options.mission, limits);
        // The search for causes has ruled errors in or out, unless it left runs with many faults aside.
        let is_error_free = || {
            !has_errors
                && !errors.is_cut_short.contains(&true)
                && (!is_bounded || behaviour::is_error_free(models, limits))
        };
        let mut behaviour = Behaviour::of(models, is_error_free, options.max_faults, limits);
        let is_moot =
            options.suite.is_none() && (behaviour.verdict == Verdict::Same || limits.check().is_err());
        let tests = (!is_moot).then(|| Tests::of(models, options, limits));
        // A test may well go deeper than a search got.
        if let (Verdict::Unknown(_) | Verdict::SameUpTo(_), Some(run)) =
            (&behaviour.verdict, tests.as_ref().and_then(|tests| tests.divergence.clone()))
        {
            behaviour.verdict = Verdict::Differs(Some(run.into()));
        }
        let mut diff = Diff {
            differs_in_names: renamed.is_some()
                && !behaviour.interface.is_empty()
                && behaviour::is_plainly_same(named),
            has_outputs: models.into_iter().any(behaviour::has_outputs),
            figures,
            claims,
            with_old_claims,
            hazards,
            errors,
            is_bounded,
            checks,
            behaviour,
            requirements: Vec::new(),
            tests,
            declarations: outline.changes(),
        };
        diff.requirements = impact::requirements(models, named, &diff, &outline);
        diff
    }

    /// The hazards, then the run-time errors.
    pub fn causes(&self) -> impl Iterator<Item = &Hazard> {
        self.hazards.iter().chain([&self.errors])
    }

    /// Whether causes, claims, verdicts, behaviour or figures are known to differ.
    pub fn is_different(&self) -> bool {
        self.causes().any(Hazard::has_changed)
            || self.claims.iter().any(Claim::is_lost)
            || self.checks.iter().any(|check| !check.is_open())
            || matches!(self.behaviour.verdict, Verdict::Differs(_))
            || self.figures.iter().any(|figure| !figure.is_open())
    }

    /// Whether a limit has left some of them unknown.
    pub fn is_open(&self) -> bool {
        self.is_bounded
            || self.causes().any(|hazard| hazard.caveat.is_some())
            || self.checks.iter().any(Check::is_open)
            || self.claims.iter().any(|claim| !claim.is_lost())
            || self.figures.iter().any(Figure::is_open)
            || matches!(self.behaviour.verdict, Verdict::Unknown(_))
    }
}

/// Each key of either side with both its values, in the new side's order and then the old's.
fn pairs<K: Hash + Eq, V>([old, new]: [IndexMap<K, V>; 2]) -> impl Iterator<Item = (K, [Option<V>; 2])> {
    let mut all = IndexMap::<_, _>::from_iter(new.into_iter().map(|(key, value)| (key, [None, Some(value)])));
    old.into_iter().for_each(|(key, value)| all.entry(key).or_insert([None, None])[0] = Some(value));
    all.into_iter()
}

/// The result of `work` on each side, worked out together.
fn each_side<T: Send>(
    [old, new]: [&Model; 2],
    limits: &Limits,
    work: impl Fn(&Model, &Limits) -> T + Sync,
) -> [T; 2] {
    let half = Limits { bytes: limits.bytes / 2, ..limits.clone() };
    rayon::join(|| work(old, &half), || work(new, &half)).into()
}
