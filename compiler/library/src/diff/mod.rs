//! What a change to a spec does: to its causes, its verdicts, its behaviour, its figures and its tests.

mod gate;
mod git;
mod headline;
mod result;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use faultweave_analysis::FileSystem;
use faultweave_diff::Diff;
pub use faultweave_diff::{Declaration, Edit, Measure, Requirement, Side, Standing};
use faultweave_model::ir::Source;
pub use gate::Gate;
pub use result::{
    Broken, Change, Check, Claim, Divergence, Figure, Hazard, Loss, OldText, OtherSide, Port, Tests,
};

use self::git::Revision;
use crate::tests::A_SUITE;
use crate::{Context, Notice, Result, Spec};

/// How to compare.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A stored suite of the old spec to try on the new, in place of one that covers the old transitions.
    pub suite: Option<PathBuf>,
    /// For how many hours rates act, if not for those of the specs' failure tables, or else a year.
    pub mission: Option<f64>,
    /// How many different faults a run may inject.
    pub max_faults: Option<u32>,
}

impl Spec {
    /// Compares this spec with an `old` one.
    pub fn diff(&self, old: &Spec, options: &Options) -> Result<Change> {
        let suite = options.suite.as_deref().map(|path| self.context.read_json(path, A_SUITE)).transpose()?;
        let Options { mission, max_faults, .. } = *options;
        let options = faultweave_diff::Options { max_faults, suite: suite.as_ref(), mission };
        let diff = self.context.search(|limits| Diff::of([&old.model, &self.model], &options, limits))?;
        Ok(Change::new(&self.model, diff))
    }
}

impl Context {
    /// Loads a spec and its imports as they were at a revision of their git repository.
    pub fn load_revision(&self, file: impl AsRef<Path>, revision: &str) -> Result<Spec> {
        let file = file.as_ref();
        let (revision, then) = Revision::of_file(file, revision)?;
        if then != self.identify(file) {
            self.tell(Notice::Log(&format!("comparing {} with {}\n", file.display(), revision.show(&then))));
        }
        let mut spec = self.load_from(&then, &revision)?;
        for source in &mut Arc::make_mut(&mut spec.model).files {
            *source = Source::new(revision.show(Path::new(source.name())), source.text());
        }
        Ok(spec)
    }
}
