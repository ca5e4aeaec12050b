//! `faultweave causes`: the minimal sets of faults that bring each hazard about.

use anyhow::anyhow;
use faultweave_diagnostics::wording::{listed, near_miss};
use faultweave_formats::trees::{Trees, to_spec};
use faultweave_formats::weave::comment;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{Claim, Model};
use faultweave_model::suite::Run;
use faultweave_safety::causes::{Cause, Causes, Options, Report, causes};
use faultweave_safety::trees::DEFAULT_MISSION;
use faultweave_safety::trees::implied::{self, Odds};
use serde::Serialize;

use crate::Status;
use crate::output::{self, Format, Output};
use crate::render::causes::{CauseList, show_set};
use crate::search::SearchArgs;
use crate::spec::Spec;
use crate::trees::Mission;

/// With more causes than this, the text shows their runs only on request.
const MAX_TOLD: usize = 12;

/// The arguments of `causes`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Only this hazard or tree; may be repeated
    #[arg(long, value_name = "NAME")]
    hazard: Vec<String>,

    /// Faults that the system already has, with commas between; the causes are then the further faults
    #[arg(long, value_name = "FAULTS", value_delimiter = ',')]
    given: Vec<String>,

    /// Show the run of each cause, however many there are
    #[arg(long)]
    runs: bool,

    /// Write the fault tree that the causes imply, as a spec
    #[arg(long, conflicts_with_all = ["runs", "format"])]
    tree: bool,

    #[command(flatten)]
    mission: Mission,

    /// The form of the causes [default: json for a PATH that ends in .json, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    search: SearchArgs,
}

/// The position of `name` among `known`, or an error that suggests what was meant.
pub fn find<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> anyhow::Result<usize> {
    let known: Vec<_> = known.collect();
    known.iter().position(|&it| it == name.trim()).ok_or_else(|| {
        match near_miss(name, known.iter().copied()) {
            Some(meant) => anyhow!("the spec has no {what} `{name}`; did you mean `{meant}`?"),
            None if known.is_empty() => anyhow!("the spec has no {what} at all"),
            None => {
                anyhow!("the spec has no {what} `{name}`; it has {}", listed(known.iter().copied(), "and"))
            }
        }
    })
}

/// Finds the causes and writes them.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let hazard = |name: &String| {
        find("hazard or tree", name, model.all_hazards().map(|(it, _)| &it.name[..]))
            .map(|_| name.trim().into())
    };
    let fault =
        |name: &String| find("fault", name, model.faults.iter().map(|it| &it.name[..])).map(Into::into);
    let options = Options {
        hazards: args.hazard.iter().map(hazard).collect::<Result<_, _>>()?,
        given: args.given.iter().map(fault).collect::<Result<_, _>>()?,
        max_faults: args.search.max_faults,
        budget: None,
    };
    let mission = args.mission.of(Some(&model));
    let (report, odds) = args.search.run(|search| {
        let mut tell = |hazard: &Claim, cause: &Cause| {
            search.note(format!("found a cause of {}: {}", hazard.name, show_set(&model, &cause.faults)))
        };
        let report = causes(&model, &options, &search.limits, &mut tell);
        let odds =
            implied::odds(&model, &report, &options.given, mission, &search.limits).filter(|_| !args.tree);
        (report, odds)
    })?;
    args.mission.warn_if_assumed(Some(&model), odds.as_ref().is_some_and(|it| it.mission.is_some()));

    let (interp, found) =
        (Interpreter::new(&model), || report.hazards.iter().flat_map(|hazard| &hazard.causes.found));
    match args.output.format(args.format) {
        _ if args.tree => args.output.bytes(implied_spec(&model, &report, &options)?.as_bytes())?,
        Format::Text => {
            let runs = args.runs || found().count() <= MAX_TOLD;
            let hint = if runs { "" } else { "\nFor the run of each cause, add --runs.\n" };
            args.output.text(&format!(
                "{}{hint}",
                CauseList {
                    interp: &interp,
                    report: &report,
                    given: &options.given,
                    runs,
                    odds: odds.as_ref()
                }
            ))?;
        }
        Format::Json => args.output.json(&Json::new(&interp, &report, &options, odds.as_ref()))?,
    }
    let searches = report
        .hazards
        .iter()
        .flat_map(|hazard| [&hazard.causes].into_iter().chain(&hazard.missed))
        .chain([&report.errors]);
    Ok(if found().any(|cause| cause.faults.is_empty()) || !report.errors.found.is_empty() {
        Status::Finding
    } else if searches.into_iter().any(|causes| causes.unknown.is_some()) {
        Status::Limit
    } else {
        Status::Ok
    })
}

/// The spec with a tree for each hazard, whose minimal cut sets are its causes.
fn implied_spec(model: &Model, report: &Report, options: &Options) -> anyhow::Result<String> {
    let mut warnings = Vec::new();
    for hazard in &report.hazards {
        let doubt = implied::doubt(report, hazard);
        warnings.extend(doubt.map(|doubt| format!("`{}` may have other causes: {doubt}", hazard.claim.name)));
    }
    let entanglement = implied::entanglement(model, &options.given);
    warnings.extend(entanglement.map(|why| format!("{why}, so they have no figure here")));
    warnings.iter().for_each(output::warning);
    let mut heading = comment("Each tree says which faults must have occurred for its hazard to be reached.");
    heading +=
        &comment("Order and timing are left out, so its probability is an upper bound on the hazard's.");
    if !options.given.is_empty() {
        heading += &comment(&format!("These are given: {}.", show_set(model, &options.given)));
    }
    let spec = to_spec(
        &Trees { forest: implied::forest(model, report, &options.given), warnings },
        DEFAULT_MISSION,
    )?;
    Ok(format!("{heading}\n{}", spec.text))
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    given: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_faults: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mission_hours: Option<f64>,
    hazards: Vec<JsonHazard<'a>>,
    /// The minimal sets of faults that lead to a run-time error.
    errors: Vec<JsonCause<'a>>,
    errors_complete: bool,
}

#[derive(Serialize)]
struct JsonHazard<'a> {
    name: &'a str,
    complete: bool,
    /// Why it is not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// If faults have figures: no less than the probability that it is reached within the mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    upper_bound: Option<f64>,
    /// Why it has no such bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_bound_reason: Option<String>,
    causes: Vec<JsonCause<'a>>,
    /// For a tree that explains a hazard, the causes of that hazard which it does not foresee.
    #[serde(skip_serializing_if = "Option::is_none")]
    missed: Option<Vec<JsonCause<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    missed_complete: Option<bool>,
}

#[derive(Serialize)]
struct JsonCause<'a> {
    faults: Vec<&'a str>,
    /// That all of them occur within the mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f64>,
    trace: Run,
}

impl<'a> Json<'a> {
    fn new(interp: &Interpreter<'a>, report: &'a Report, options: &Options, odds: Option<&Odds>) -> Self {
        let model = interp.model;
        let list = |causes: &Causes| -> Vec<_> {
            causes
                .found
                .iter()
                .map(|it| JsonCause {
                    faults: model.fault_names(&it.faults),
                    probability: None,
                    trace: Run::record(interp, &it.trace),
                })
                .collect()
        };
        let is_complete = |causes: &Causes| causes.unknown.is_none() && report.max_faults.is_none();
        let hazards = report.hazards.iter().enumerate().map(|(at, hazard)| {
            let (reason, missed) = (report.caveat(hazard), hazard.missed.as_ref());
            let (name, mut causes) = (&hazard.claim.name, list(&hazard.causes));
            let odds = odds.map(|it| &it.hazards[at]);
            for (cause, probability) in causes.iter_mut().zip(odds.into_iter().flat_map(|it| &it.causes)) {
                cause.probability = *probability;
            }
            JsonHazard {
                name,
                complete: reason.is_none(),
                reason,
                upper_bound: odds.and_then(|it| it.bound.clone().ok()),
                no_bound_reason: odds.and_then(|it| it.bound.clone().err()),
                causes,
                missed: missed.map(list),
                missed_complete: missed.map(is_complete),
            }
        });
        Json {
            given: model.fault_names(&options.given),
            max_faults: report.max_faults,
            mission_hours: odds.and_then(|it| it.mission),
            hazards: hazards.collect(),
            errors: list(&report.errors),
            errors_complete: is_complete(&report.errors),
        }
    }
}
