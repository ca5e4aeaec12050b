//! `faultweave diagram`: a picture of the system, a component, a machine, a fault tree or a run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use faultweave::Status;
use faultweave_diagnostics::wording::listed;
use faultweave_diagram::{Format, Subject, draw, draw_run, named, subjects};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;

use crate::arguments::{Spec, examples};
use crate::files;
use crate::output::{Destination, Output};
use crate::sim::runs;

/// The arguments of `diagram`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("format", |format| format.visible_alias("to")))]
#[command(after_help = examples(&[
    "diagram fan.weave --of Fan -o fan.svg",
    "diagram fan.weave --all pictures --format mermaid",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// The component, part, machine, mitigation or fault tree to draw [default: the top level]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["all", "load"])]
    of: Option<String>,

    /// Write every diagram of the spec into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["load", "path"])]
    all: Option<PathBuf>,

    /// Draw a run from this JSON file: a suite, or what `verify`, `causes` or `diff` wrote
    #[arg(long, value_name = "FILE.json")]
    load: Option<PathBuf>,

    /// Which run of that file, by its id
    #[arg(long, value_name = "ID", requires = "load")]
    run: Option<String>,

    #[command(flatten)]
    destination: Destination<Target>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Target {
    /// A picture that needs no other program
    Svg,
    /// For Graphviz
    #[value(alias = "gv")]
    Dot,
    /// For Markdown pages
    #[value(alias = "mmd")]
    Mermaid,
}

/// Writes the diagram.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let spec = args.spec.load()?;
    let model = spec.model();
    let (format, ending) = match args.destination.format()? {
        Target::Svg => (Format::Svg, "svg"),
        Target::Dot => (Format::Dot, "dot"),
        Target::Mermaid => (Format::Mermaid, "mmd"),
    };
    let output = &args.destination.output;
    if let Some(path) = &args.load {
        let loaded = runs::load(&Interpreter::new(model), path, args.run.as_deref())?;
        output.bytes(draw_run(&loaded.interp, &loaded.trace, loaded.loop_start(), format).as_bytes())?;
        return Ok(Status::Ok);
    }
    let all = subjects(model);
    if all.is_empty() {
        bail!("{} has no machine, part, signal or fault tree to draw", spec.name());
    }
    match &args.all {
        Some(folder) => write_all(model, &all, folder, format, ending)?,
        None => output.bytes(draw(model, choose(model, &all, args.of.as_deref())?, format).as_bytes())?,
    }
    Ok(Status::Ok)
}

fn choose(model: &Model, all: &[Subject], name: Option<&str>) -> anyhow::Result<Subject> {
    let names = || listed(all.iter().map(|subject| subject.name(model)), "and");
    match (name, all) {
        (Some(name), _) => named(model, name)
            .with_context(|| format!("there is no diagram of `{name}`, only of {}", names())),
        (None, &[only] | &[only @ Subject::System, ..]) => Ok(only),
        (None, _) => bail!("there are several diagrams; name one of {} with --of, or use --all", names()),
    }
}

/// Writes a file for each subject, and prints its path. No name leads out of the folder, or to another's file.
fn write_all(
    model: &Model,
    all: &[Subject],
    folder: &Path,
    format: Format,
    ending: &str,
) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut taken = HashSet::new();
    for &subject in all {
        let words =
            subject.name(model).split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
        let stem: String = Vec::from_iter(words).join("-").chars().take(60).collect();
        let (mut name, mut number) = (stem.clone(), 1);
        while name.is_empty() || !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        let path = folder.join(format!("{name}.{ending}"));
        files::replace(&path, draw(model, subject, format).as_bytes())?;
        Output::default().text(&format!("{}\n", path.display()))?;
    }
    Ok(())
}
