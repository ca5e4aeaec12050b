//! `faultweave causes`: the minimal sets of faults that bring each hazard about.

use faultweave_formats::trees::{Trees, to_spec};
use faultweave_formats::weave::comment;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{Claim, Figure, Model};
use faultweave_rig::named;
use faultweave_safety::causes::{Cause, Options, Report, causes};
use faultweave_safety::trees::implied;

use super::examples;
use crate::Status;
use crate::json::causes::Hazards;
use crate::output::{self, Destination};
use crate::render::causes::{CauseList, show_set};
use crate::search::SearchArgs;
use crate::spec::Spec;
use crate::trees::Mission;

/// With more causes than this, the text shows their runs only on request.
const MAX_TOLD: usize = 12;

/// The arguments of `causes`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "causes fan.weave",
    "causes fan.weave --hazard RunsOn --max-faults 2 -o causes.json",
]))]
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

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    search: SearchArgs,
}

/// Finds the causes and writes them.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let hazards = model.all_hazards().map(|(it, _)| (&it.name, it.name.as_str()));
    let faults = model.faults.iter_enumerated().map(|(id, it)| (id, it.name.as_str()));
    let hazards = named(&args.hazard, "hazard or tree", hazards).map_err(anyhow::Error::msg)?;
    let options = Options {
        hazards: hazards.into_iter().cloned().collect(),
        given: named(&args.given, "fault", faults).map_err(anyhow::Error::msg)?,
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
    let text = || {
        let runs = args.runs || found().count() <= MAX_TOLD;
        let hint = if runs { "" } else { "\nFor the run of each cause, add --runs.\n" };
        let list =
            CauseList { interp: &interp, report: &report, given: &options.given, runs, odds: odds.as_ref() };
        format!("{list}{hint}")
    };
    if args.tree {
        args.destination.output.bytes(implied_spec(&model, &report, &options, mission)?.as_bytes())?;
    } else {
        args.destination.write(text, || Hazards::new(&interp, &report, &options, odds.as_ref()))?;
    }
    let mut searches = report
        .hazards
        .iter()
        .flat_map(|hazard| [&hazard.causes].into_iter().chain(&hazard.missed))
        .chain([&report.errors]);
    let has_finding = found().any(|cause| cause.faults.is_empty()) || !report.errors.found.is_empty();
    let lacks_figures = odds.iter().flat_map(|it| &it.hazards).any(|it| it.limit.is_some());
    Ok(Status::of(has_finding, lacks_figures || searches.any(|causes| causes.unknown.is_some())))
}

/// The spec with a tree for each hazard, whose minimal cut sets are its causes.
fn implied_spec(model: &Model, report: &Report, options: &Options, mission: f64) -> anyhow::Result<String> {
    let mut warnings = Vec::new();
    for hazard in &report.hazards {
        let doubt = report.caveat(hazard);
        warnings.extend(doubt.map(|doubt| format!("`{}` may have other causes: {doubt}", hazard.claim.name)));
    }
    let entanglement = implied::entanglement(model, &options.given);
    warnings.extend(entanglement.map(|why| format!("{why}, so they have no figure here")));
    warnings.iter().for_each(output::warning);
    let mut heading = comment("Each tree says which faults must have occurred for its hazard to be reached.");
    heading +=
        &comment("Order and timing are left out, so its probability is an upper bound on the hazard's.");
    if model.faults.iter().any(|it| matches!(it.figure, Some(Figure::Tested(..)))) {
        heading += &comment(&format!("Its proof tests are those that matter to a mission of {mission} h."));
    }
    if !options.given.is_empty() {
        heading += &comment(&format!("These are given: {}.", show_set(model, &options.given)));
    }
    let spec = to_spec(
        &Trees {
            forest: implied::forest(model, report, &options.given, mission),
            warnings,
            refused: Vec::new(),
        },
        mission,
    )?;
    Ok(format!("{heading}\n{}", spec.text))
}
