//! `faultweave fta`: the probability, the minimal cut sets and the importance measures of fault trees.

use std::path::PathBuf;

use anyhow::ensure;
use faultweave_fta::{Forest, Question, Top};
use faultweave_rig::named;
use faultweave_safety::trees::{analyse, translate};
use rayon::prelude::*;

use super::examples;
use crate::Status;
use crate::json::fta::Trees;
use crate::output::{self, Destination};
use crate::render::fta::{Answer, TreeList};
use crate::search::SearchArgs;
use crate::spec::Settings;
use crate::trees::{self, Mission};

/// How many cut sets `--list` lists at most, unless told.
const LISTED: usize = 100_000;

/// The arguments of `fta`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "fta fan.weave --mission 1000h --list --importance",
    "fta trees.xml --mission 8760h --top 10",
]))]
pub struct Args {
    /// A spec, a Galileo file (.dft), or the Open-PSA files (.xml) of one model [default: the spec of faultweave.toml]
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    settings: Settings,

    #[command(flatten)]
    mission: Mission,

    /// Only this tree; may be repeated
    #[arg(long, value_name = "NAME")]
    tree: Vec<String>,

    /// Do not count the cut sets
    #[arg(long, conflicts_with_all = ["list", "top"])]
    no_cut_sets: bool,

    /// List the minimal cut sets, the most probable first, up to 100,000 of them
    #[arg(long)]
    list: bool,

    /// List the N most probable cut sets
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Give each event's Birnbaum and Fussell-Vesely importance, and its risk achievement and reduction worth
    #[arg(long)]
    importance: bool,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    search: SearchArgs,
}

impl Args {
    /// The positions of the trees that were asked for.
    fn chosen<'a>(&self, names: impl Iterator<Item = &'a str>) -> anyhow::Result<Vec<usize>> {
        if self.tree.is_empty() {
            return Ok((0..names.count()).collect());
        }
        named(&self.tree, "tree", names.enumerate()).map_err(anyhow::Error::msg)
    }
}

/// Analyses the trees and writes what is found.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut is_refused = false;
    args.destination.check()?;
    let (model, forests): (_, Vec<Forest>) = if args.files.len() > 1 || trees::is_foreign(&args.files[0]) {
        ensure!(args.settings.values.is_empty(), "--set is only for the constants of a spec");
        let mut trees = match trees::read(&args.files, args.mission.of(None))? {
            Ok(trees) => trees,
            Err(mistake) => {
                output::error(mistake);
                return Ok(Status::Finding);
            }
        };
        is_refused = trees::refuses(&trees, &args.tree);
        if is_refused && !args.tree.is_empty() {
            return Ok(Status::Finding);
        }
        trees.warnings.iter().for_each(output::warning);
        let chosen = args.chosen(trees.forest.tops.iter().map(|it| &it.name[..]))?;
        trees.forest.tops = chosen.into_iter().map(|at| trees.forest.tops[at].clone()).collect();
        (None, vec![trees.forest])
    } else {
        let Some(model) = args.settings.load(&args.files[0])? else { return Ok(Status::Finding) };
        let chosen = args.chosen(model.trees.iter().map(|it| &it.claim.name[..]))?;
        let forests = chosen.into_iter().map(|at| translate(&model, &[at.into()]).forest).collect();
        (Some(model), forests)
    };
    let question = Question {
        mission: args.mission.of(model.as_ref()),
        cut_sets: !args.no_cut_sets,
        list: args.top.unwrap_or(if args.list { LISTED } else { 0 }),
        max_order: args.search.max_faults.map(|most| most as usize),
        importance: args.importance,
    };
    let tops: Vec<(&Forest, &Top)> =
        forests.iter().flat_map(|forest| forest.tops.iter().map(move |top| (forest, top))).collect();
    let answers: Vec<_> = args.search.run(|search| {
        let mut limits = search.limits.clone();
        limits.bytes /= rayon::current_num_threads().min(tops.len()).max(1);
        tops.par_iter()
            .map(|&(forest, top)| Answer { top, analysis: analyse(forest, top.node, &question, &limits) })
            .collect()
    })?;

    args.mission.warn_if_assumed(model.as_ref(), answers.iter().any(|it| it.analysis.is_timed));
    for Answer { top, analysis } in answers.iter().filter(|_| args.list && args.top.is_none()) {
        if let Some(sets) = analysis.cut_sets.as_ref().filter(|it| it.count > LISTED.into()) {
            let (name, count) = (&top.name, &sets.count);
            output::warning(format_args!(
                "{LISTED} of the {count} cut sets of `{name}` are listed; --top N lists N"
            ));
        }
    }
    args.destination.write(
        || TreeList { answers: &answers, question: &question }.to_string(),
        || Trees::new(&answers, &question),
    )?;
    Ok(Status::of(is_refused, answers.iter().any(|it| it.analysis.halt.is_some())))
}
