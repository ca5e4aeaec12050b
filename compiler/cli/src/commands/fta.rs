//! `faultweave fta`: the probability, the minimal cut sets and the importance measures of fault trees.

use std::path::PathBuf;

use anyhow::ensure;
use faultweave_fta::{Forest, Moment, Question};
use faultweave_model::Model;
use faultweave_rig::named;
use faultweave_safety::trees::{analyse, analyse_tree};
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

/// Where the trees are from.
enum Source {
    Spec(Box<Model>),
    Foreign(Forest),
}

/// Analyses the trees and writes what is found.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut is_refused = false;
    args.destination.check()?;
    let source = if args.files.len() > 1 || trees::is_foreign(&args.files[0]) {
        ensure!(args.settings.values.is_empty(), "--set is only for the constants of a spec");
        let trees = match trees::read(&args.files, args.mission.of(None))? {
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
        Source::Foreign(trees.forest)
    } else {
        let Some(model) = args.settings.load(&args.files[0])? else { return Ok(Status::Finding) };
        Source::Spec(model.into())
    };
    let (model, headings): (_, Vec<_>) = match &source {
        Source::Spec(model) => {
            (Some(&**model), model.trees.iter().map(|it| (&it.claim.name, &it.claim.title)).collect())
        }
        Source::Foreign(forest) => (None, forest.tops.iter().map(|it| (&it.name, &it.title)).collect()),
    };
    let chosen = args.chosen(headings.iter().map(|(name, _)| name.as_str()))?;
    let question = Question {
        mission: args.mission.of(model),
        // Other tools' files keep the meaning that their standards give them.
        moment: if model.is_some() { Moment::Worst } else { Moment::End },
        cut_sets: !args.no_cut_sets,
        list: args.top.unwrap_or(if args.list { LISTED } else { 0 }),
        max_order: args.search.max_faults.map(|most| most as usize),
        importance: args.importance,
    };
    let answers: Vec<_> = args.search.run(|search| {
        let mut limits = search.limits.clone();
        limits.bytes /= rayon::current_num_threads().min(chosen.len()).max(1);
        let answer = |&at: &usize| {
            let analysis = match &source {
                Source::Spec(model) => analyse_tree(model, at.into(), &question, &limits),
                Source::Foreign(forest) => analyse(forest, forest.tops[at].node, &question, &limits),
            };
            let (name, title) = headings[at];
            Answer { name, title: title.as_deref(), analysis }
        };
        chosen.par_iter().map(answer).collect()
    })?;

    args.mission.warn_if_assumed(model, answers.iter().any(|it| it.analysis.is_timed));
    for Answer { name, analysis, .. } in answers.iter().filter(|_| args.list && args.top.is_none()) {
        if let Some(sets) = analysis.cut_sets.as_ref().filter(|it| it.count > LISTED.into()) {
            let count = &sets.count;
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
