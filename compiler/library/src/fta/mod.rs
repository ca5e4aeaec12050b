//! The probability, the minimal cut sets and the importance measures of fault trees.

pub(crate) mod foreign;
mod result;
mod text;

use std::path::PathBuf;

use faultweave_fta::{Analysis, Moment, Question, analyse};
use faultweave_rig::named;
use faultweave_safety::trees::{Mission, analyse_tree};
use faultweave_search::Limits;
use rayon::prelude::*;
pub use result::{Bounds, Count, CutSets, Importance, Listed, Occasion, Order, Ratio, Tree, Trees};

use crate::{Context, Error, Notice, Result, Spec};

/// What to work out.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of the trees; none means all.
    pub trees: Vec<String>,
    /// For how many hours rates act, if not for those of the spec's failure tables, or else a year.
    pub mission: Option<f64>,
    /// Whether to leave the cut sets uncounted.
    pub no_cut_sets: bool,
    /// How many of the most probable cut sets to list.
    pub top: usize,
    /// The most events of a cut set that is counted. The probability is of all.
    pub max_faults: Option<u32>,
    /// Whether to give the importance of each event.
    pub importance: bool,
}

/// The name and the title of a tree.
type Heading<'a> = (&'a String, &'a Option<String>);

impl Spec {
    /// Works out the figures of the spec's fault trees.
    pub fn fta(&self, options: &Options) -> Result<Trees> {
        let trees = self.context.search(|limits| Trees::of(self, options, limits))??;
        trees.warning().iter().for_each(|it| self.context.warn(it));
        Ok(trees)
    }
}

impl Context {
    /// Works out the figures of one Galileo file (`.dft`), or of the Open-PSA files (`.xml`) of one model.
    pub fn fta(&self, files: &[PathBuf], options: &Options) -> Result<Trees> {
        ensure!(self.constants.is_empty(), "--set is only for the constants of a spec");
        let mission = Mission::of(None, options.mission);
        let read = self.read_trees(files, mission.hours)?.map_err(|mistake| Error::Invalid(mistake.0))?;
        let asked = |name| options.trees.is_empty() || options.trees.contains(name);
        let mut refusals = Vec::from_iter(read.refused.iter().filter(|it| asked(&it.0)).map(|it| &it.1));
        let fatal = refusals.pop_if(|_| !options.trees.is_empty());
        refusals.iter().for_each(|reason| self.tell(Notice::Error(&reason.0)));
        if let Some(reason) = fatal {
            return Err(Error::Invalid(reason.0.clone()));
        }
        read.warnings.iter().for_each(|it| self.warn(it));
        let forest = &read.forest;
        let headings = Vec::from_iter(forest.tops.iter().map(|it| (&it.name, &it.title)));
        // Other tools' files keep the meaning that their standards give them.
        let question = options.question(mission, Moment::End);
        let solve = |at: usize, limits: &Limits| analyse(forest, forest.tops[at].node, &question, limits);
        let solved = self.search(|limits| options.solve(&headings, &question, limits, solve))??;
        let trees = Trees::new(solved, question, mission, !refusals.is_empty());
        trees.warning().iter().for_each(|it| self.warn(it));
        Ok(trees)
    }
}

impl Trees {
    pub(crate) fn of(spec: &Spec, options: &Options, limits: &Limits) -> Result<Trees> {
        let mission = Mission::of(Some(&spec.model), options.mission);
        let question = options.question(mission, Moment::Worst);
        let headings = Vec::from_iter(spec.model.trees.iter().map(|it| (&it.claim.name, &it.claim.title)));
        let solve = |at: usize, limits: &Limits| analyse_tree(&spec.model, at.into(), &question, limits);
        Ok(Trees::new(options.solve(&headings, &question, limits, solve)?, question, mission, false))
    }
}

impl Options {
    fn question(&self, mission: Mission, moment: Moment) -> Question {
        Question {
            mission: mission.hours,
            moment,
            cut_sets: !self.no_cut_sets,
            list: self.top,
            max_order: self.max_faults.map(|most| most as usize),
            importance: self.importance,
        }
    }

    /// Solves the trees that are asked for, side by side.
    fn solve(
        &self,
        headings: &[Heading<'_>],
        question: &Question,
        limits: &Limits,
        analyse: impl Fn(usize, &Limits) -> Analysis + Sync,
    ) -> Result<Vec<Tree>> {
        let chosen = match &self.trees[..] {
            [] => Vec::from_iter(0..headings.len()),
            names => named(names, "tree", headings.iter().map(|(name, _)| name.as_str()).enumerate())?,
        };
        let at_once = rayon::current_num_threads().min(chosen.len()).max(1);
        let limits = Limits { bytes: limits.bytes / at_once, ..limits.clone() };
        Ok(chosen.par_iter().map(|&at| Tree::new(headings[at], analyse(at, &limits), question)).collect())
    }
}
