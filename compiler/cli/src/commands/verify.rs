//! `faultweave verify`: verdicts on the model.

use faultweave_formats::annotations::{Annotation, github, sarif};
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::Place;
use faultweave_model::suite::Run;
use faultweave_safety::verify::{Check, Options, Report, Verdict, verify};
use serde::Serialize;

use crate::Status;
use crate::output::Output;
use crate::render::annotations::{of_diagnostics, of_verdicts};
use crate::render::verdicts::Verdicts;
use crate::search::SearchArgs;
use crate::spec::{Disk, Spec, model_of};

/// The arguments of `verify`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Also check that no machine gets stuck, and that the system can always get back to its start
    #[arg(long)]
    liveness: bool,

    /// Also list the events that can reach a machine in a state in which the spec says nothing of them
    #[arg(long)]
    unspecified: bool,

    /// Stop at the first violation, and leave the open checks unknown
    #[arg(long)]
    fail_fast: bool,

    /// The form of the verdicts [default: by the ending of PATH, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object, for programs
    Json,
    /// A SARIF log of the checks that do not hold
    Sarif,
    /// The same as annotations for GitHub Actions
    Github,
}

/// Checks the model and writes the verdicts.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let format = args.output.format_among(args.format, &[("json", Format::Json), ("sarif", Format::Sarif)]);
    let annotate = |findings: Vec<Annotation>| {
        let is_sarif = format == Some(Format::Sarif);
        args.output.bytes(
            if is_sarif { sarif(&findings, env!("CARGO_PKG_VERSION")) } else { github(&findings) }.as_bytes(),
        )
    };
    let analysis = args.spec.settings.analyse(&args.spec.file, &Disk)?;
    let Some(model) = model_of(&analysis) else {
        // Whatever reads the findings must not take a spec that was never verified for a clean one.
        if let Some(Format::Sarif | Format::Github) = format {
            annotate(of_diagnostics(analysis.diagnostics(), &analysis.sources()))?;
        }
        return Ok(Status::Finding);
    };
    let Args { liveness, unspecified, fail_fast, .. } = args;
    let options =
        Options { liveness, unspecified, fail_fast, max_faults: args.search.max_faults, budget: None };
    let report = args.search.run(|search| verify(&model, &options, &search.limits))?;
    let interp = Interpreter::new(&model);
    match format.unwrap_or(Format::Text) {
        Format::Text => args.output.text(&Verdicts(&interp, &report).to_string())?,
        Format::Json => args.output.json(&Json::new(&interp, &report, unspecified))?,
        Format::Sarif | Format::Github => annotate(of_verdicts(&interp, &report))?,
    }
    let status = |check: &Check| match check.verdict {
        Verdict::Holds | Verdict::HoldsUpTo(_) => Status::Ok,
        Verdict::Violated(_) => Status::Finding,
        Verdict::Unknown(_) => Status::Limit,
    };
    Ok(report.checks.iter().map(status).fold(Status::Ok, Status::worst))
}

#[derive(Serialize)]
struct Json<'a> {
    /// Whether every check was decided, with no limit on faults.
    complete: bool,
    checks: Vec<JsonCheck<'a>>,
    warnings: Vec<JsonWarning<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unspecified: Option<Vec<JsonPair<'a>>>,
}

#[derive(Serialize)]
struct JsonCheck<'a> {
    id: &'a str,
    verdict: &'static str,
    complete: bool,
    claim: &'a str,
    /// What goes wrong, or why the check is unknown or not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requirements: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Run>,
}

#[derive(Serialize)]
struct JsonWarning<'a> {
    id: &'a str,
    message: &'a str,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize)]
struct JsonPair<'a> {
    machine: &'a str,
    state: &'a str,
    event: &'a str,
    /// Whether the state has transitions for the event, whose guards can all be false.
    guarded: bool,
    trace: Run,
}

impl<'a> Json<'a> {
    fn new(interp: &Interpreter<'a>, report: &'a Report, with_pairs: bool) -> Self {
        let model = interp.model;
        let checks: Vec<_> = report.checks.iter().map(|check| JsonCheck::new(interp, check)).collect();
        let warnings = report.warnings.iter().map(|it| JsonWarning {
            id: &it.id,
            message: &it.message,
            place: model.place(it.span),
        });
        let pairs = report.unspecified.iter().map(|pair| JsonPair {
            machine: &model.machines[model.states[pair.state].machine].name,
            state: &model.states[pair.state].name,
            event: pair.event(model),
            guarded: pair.guarded,
            trace: Run::record(interp, &pair.trace),
        });
        let complete = checks.iter().all(|check| check.complete);
        Json {
            complete,
            checks,
            warnings: warnings.collect(),
            unspecified: with_pairs.then(|| pairs.collect()),
        }
    }
}

impl<'a> JsonCheck<'a> {
    fn new(interp: &Interpreter<'a>, check: &'a Check) -> Self {
        let (verdict, complete, reason, trace) = match &check.verdict {
            Verdict::Holds => ("holds", true, None, None),
            Verdict::HoldsUpTo(most) => {
                ("holds", false, Some(format!("only runs within --max-faults {most} were checked")), None)
            }
            Verdict::Unknown(unknown) => ("unknown", false, Some(unknown.to_string()), None),
            Verdict::Violated(it) => (
                "violated",
                true,
                Some(it.summary.clone()),
                it.trace.as_ref().map(|trace| Run::record_endless(interp, trace, it.loop_start)),
            ),
        };
        let requirements =
            check.traces.iter().map(|&id| interp.model.requirements[id].name.as_str()).collect();
        let place = check.span.map(|span| interp.model.place(span));
        JsonCheck {
            id: &check.id,
            verdict,
            complete,
            claim: &check.claim,
            reason,
            place,
            requirements,
            trace,
        }
    }
}
