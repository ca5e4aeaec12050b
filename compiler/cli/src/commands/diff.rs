//! `faultweave diff`: what a change to a spec does.

use std::path::{Path, PathBuf};

use faultweave_analysis::FileSystem;
use faultweave_diff::{Claim, Diff, Figure, Hazard, Measure, Options, Standing, Verdict};
use faultweave_model::Model;
use faultweave_model::ir::Source;

use super::examples;
use crate::git::Revision;
use crate::json::diff::Change;
use crate::output::{self, Destination};
use crate::render::diff;
use crate::search::SearchArgs;
use crate::spec::{Disk, Settings, model_of};
use crate::suites::A_SUITE;
use crate::trees::Mission;
use crate::{Status, files};

/// The arguments of `diff`.
#[derive(Debug, clap::Args)]
#[command(
    override_usage = "faultweave diff [OPTIONS] OLD NEW\n       faultweave diff [OPTIONS] --git REV FILE"
)]
#[command(after_help = examples(&[
    "diff old.weave fan.weave",
    "diff --git HEAD fan.weave --fail-on new-cause,violation,rise -o review.md",
]))]
pub struct Args {
    /// The entry file of the old spec; with --git, of both
    #[arg(value_name = "OLD")]
    old: PathBuf,

    /// The entry file of the new spec
    #[arg(value_name = "NEW", required_unless_present = "git", conflicts_with = "git")]
    new: Option<PathBuf>,

    /// Compare the spec and its imports as they were at this revision with the working tree
    #[arg(long, value_name = "REV")]
    git: Option<String>,

    #[command(flatten)]
    settings: Settings,

    #[command(flatten)]
    mission: Mission,

    /// The changes that give exit status 1
    #[arg(long, value_name = "CHANGE,..", value_enum, value_delimiter = ',', default_value = "any")]
    fail_on: Vec<Gate>,

    /// Say which tests of this suite the change breaks [default: one that covers the old transitions]
    #[arg(long, value_name = "SUITE.json")]
    suite: Option<PathBuf>,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// For people.
    Text,
    /// One JSON object, for programs.
    Json,
    /// For a pull request.
    #[value(alias = "md")]
    Markdown,
}

/// A kind of change that a build may refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Gate {
    /// A set of faults brings about a hazard or a run-time error that did not before.
    NewCause,
    /// A check is violated that was not, or a claim is removed or weakened.
    Violation,
    /// The runs are not the same.
    #[value(alias = "behavior")]
    Behaviour,
    /// The inputs, outputs, channels, faults or tick are not the same.
    Interface,
    /// The probability of a tree or a hazard has risen, or is new.
    Probability,
    /// The criticality or the severity of a failure has risen, or is new.
    Criticality,
    /// A probability, criticality or severity that the old spec has too has risen.
    Rise,
    /// Any difference in causes, claims, verdicts, behaviour or figures.
    Any,
    /// None.
    Never,
}

impl Gate {
    /// A finding if there is such a change, and a limit if there may be.
    fn status(self, diff: &Diff) -> Status {
        let Diff { checks, claims, behaviour, figures, is_bounded, .. } = diff;
        let causes_are_open = *is_bounded || diff.causes().any(|it| it.caveat.is_some());
        let rise = |of_failures: bool| {
            let is_meant =
                |it: &&Figure| matches!(it.measure, Measure::Criticality | Measure::Severity) == of_failures;
            let meant = || figures.iter().filter(is_meant);
            (
                meant().any(|it| it.has_risen() || it.is_new()),
                meant().any(Figure::may_have_risen) || causes_are_open && !of_failures,
            )
        };
        let has_new = |it: &Hazard| it.new_causes().next().is_some();
        let (is_found, is_open) = match self {
            Gate::NewCause => (diff.causes().any(has_new), causes_are_open),
            Gate::Violation => (
                checks.iter().any(|it| it.is_newly_violated())
                    || claims.iter().any(Claim::is_lost)
                    || has_new(&diff.errors),
                *is_bounded
                    || !claims.is_empty()
                    || diff.errors.is_cut_short.contains(&true)
                    || checks.iter().any(|it| it.standings()[1] == Standing::Unknown),
            ),
            Gate::Behaviour => {
                (matches!(behaviour.verdict, Verdict::Differs(_)), behaviour.verdict != Verdict::Same)
            }
            Gate::Probability => rise(false),
            Gate::Criticality => rise(true),
            Gate::Rise => (
                figures.iter().any(Figure::has_risen),
                figures.iter().any(Figure::may_have_risen) || causes_are_open,
            ),
            Gate::Interface => (!behaviour.interface.is_empty(), false),
            Gate::Any => (diff.is_different(), diff.is_open()),
            Gate::Never => (false, false),
        };
        Status::of(is_found, is_open)
    }
}

/// Compares the two specs and writes what differs.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, output) = (args.destination.format()?, &args.destination.output);
    let old = match &args.git {
        Some(revision) => load_revision(&args.settings, &args.old, revision)?,
        None => args.settings.load(&args.old)?,
    };
    let (Some(old), Some(new)) = (old, args.settings.load(args.new.as_ref().unwrap_or(&args.old))?) else {
        return Ok(Status::Finding);
    };
    let suite = args.suite.as_deref().map(|path| files::read_json(path, A_SUITE)).transpose()?;
    let options =
        Options { max_faults: args.search.max_faults, suite: suite.as_ref(), mission: args.mission.hours };
    let result = args.search.run(|search| Diff::of([&old, &new], &options, &search.limits))?;

    match format {
        Format::Text => output.text(&diff::document([&old, &new], &result).text())?,
        Format::Markdown => output.bytes(diff::document([&old, &new], &result).markdown().as_bytes())?,
        Format::Json => output.json(&Change::new(&new, &result))?,
    }
    Ok(args.fail_on.iter().map(|gate| gate.status(&result)).fold(Status::Ok, Status::worst))
}

fn load_revision(settings: &Settings, file: &Path, revision: &str) -> anyhow::Result<Option<Model>> {
    let (revision, old) = Revision::of_file(file, revision)?;
    if old != Disk.identify(file) {
        output::stderr(format_args!("comparing {} with {}\n", file.display(), revision.show(&old)));
    }
    let mut model = model_of(&settings.analyse(&old, &revision)?);
    for source in model.iter_mut().flat_map(|model| &mut model.files) {
        *source = Source::new(revision.show(Path::new(source.name())), source.text());
    }
    Ok(model)
}
