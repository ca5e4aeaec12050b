//! `faultweave report`: all the evidence about a spec in one page.

use std::path::PathBuf;

use anyhow::anyhow;
use faultweave_diagnostics::render;
use faultweave_model::Model;
use faultweave_report::{Evidence, Options, Testing, Weight};
use faultweave_rig::Subject;

use super::examples;
use crate::Status;
use crate::files::read_json;
use crate::output::{self, Destination};
use crate::spec::{Disk, Spec, model_of};
use crate::suites::Source;
use crate::trees::Mission;

/// The arguments of `report`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "report fan.weave -o report.html",
    "report fan.weave --suite suite.json --results results.json -o traceability.csv",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// What `run --format json` wrote for the same suite
    #[arg(long, value_name = "RESULTS.json")]
    results: Option<PathBuf>,

    #[command(flatten)]
    mission: Mission,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Everything, in one page that needs no network
    Html,
    /// The traceability alone
    Csv,
}

/// Gathers the evidence and writes it.
pub fn run(mut args: Args) -> anyhow::Result<Status> {
    let format = args.destination.format()?;
    let analysis = args.spec.settings.analyse(&args.spec.file, &Disk)?;
    let Some(model) = model_of(&analysis) else { return Ok(Status::Finding) };
    let results = args
        .results
        .as_deref()
        .map(|path| read_json(path, "what `faultweave run --format json` writes"))
        .transpose()?;
    // The suite leaves half of the time for the rest.
    let time = args.source.generation.search.max_time;
    args.source.generation.search.max_time = time.map(|whole| whole / 2);
    let (subject, suite) = args.source.obtain(&args.spec, &model)?;
    args.source.generation.search.max_time = time;
    let testing = Testing::new(&model, subject.tested(), suite, results).map_err(|problem| {
        anyhow!("{problem}; give the --suite or the options that `run` had, or run the tests again")
    })?;
    let search = &args.source.generation.search;
    let options = Options {
        max_faults: search.max_faults,
        mission: args.mission.of(Some(&model)),
        stated: args.stated(&model, &subject)?,
        warnings: render::short(analysis.diagnostics(), &analysis.sources())
            .lines()
            .map(String::from)
            .collect(),
    };
    let (bytes, summary, findings) = search.run(|search| {
        let evidence = Evidence::gather(&model, testing, options, &search.limits);
        let bytes = match format {
            Format::Csv => evidence.traceability(),
            Format::Html => {
                evidence.html(&args.spec.name(), env!("CARGO_PKG_VERSION")).map(String::into_bytes)
            }
        };
        let findings = evidence.findings();
        (bytes, evidence.summary(&findings), findings)
    })?;
    args.destination.output.bytes(&bytes?)?;
    output::stderr(format_args!("findings: {summary}\n"));
    let has = |weight| findings.iter().any(|finding| finding.weight == weight);
    Ok(Status::of(has(Weight::Wrong), has(Weight::Unknown)))
}

impl Args {
    /// The options that bear on the answers, each with its value.
    fn stated(&self, model: &Model, subject: &Subject<'_>) -> anyhow::Result<Vec<(String, String)>> {
        let (search, tests) = (&self.source.generation.search, self.source.generation.options(subject)?);
        let or =
            |items: Vec<String>, none: &str| if items.is_empty() { none.into() } else { items.join(", ") };
        let settings = self.spec.settings.all(&self.spec.file, &Disk)?;
        let criteria =
            or(tests.criteria.iter().map(|it| it.describe().0.into()).collect(), "the default criteria");
        let bounds = [("--max-length", tests.max_length), ("--max-steps", tests.max_steps)];
        let bounds = String::from_iter(
            bounds.iter().filter_map(|(flag, most)| Some(format!(", {flag} {}", (*most)?))),
        );
        let generated = format!("generated for {criteria}, with failures by {:?}{bounds}", tests.pairs);
        let limits = [
            search.max_faults.map(|most| format!("--max-faults {most}")),
            search.max_time.map(|most| format!("--max-time {}", most.as_secs_f64())),
            search.max_memory.map(|most| format!("--max-memory {most}")),
        ];
        let faults = tests
            .faults
            .map(|faults| or(model.fault_names(&faults).into_iter().map(String::from).collect(), "none"));
        let shown = |path: &PathBuf| path.display().to_string();
        let stated = [
            (
                "Constants set",
                or(settings.iter().map(|(name, value)| format!("{name} = {value}")).collect(), "none"),
            ),
            ("Mission of trees and causes", format!("{} h", self.mission.of(Some(model)))),
            ("Suite", self.source.suite.as_ref().map_or(generated, shown)),
            ("Machines under test", or(subject.names().to_vec(), "all")),
            ("Faults that the rig injects", faults.unwrap_or("all".into())),
            ("Results", self.results.as_ref().map_or("none".into(), shown)),
            ("Limits set", or(limits.into_iter().flatten().collect(), "none")),
        ];
        Ok(stated.map(|(option, value)| (option.into(), value)).into())
    }
}
