//! Loading a spec, or all specs of a project.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io, thread};

use faultweave_analysis::FileSystem;
use faultweave_model::ir::{FaultId, Model};
use faultweave_project::{self as project, FILE_NAME, Project};

use crate::check::Diagnostics;
use crate::context::with_stack;
use crate::{Context, Error, Notice, Result};

/// A spec without errors. It is cheap to clone.
#[derive(Clone)]
pub struct Spec {
    /// What its jobs are done under. Its constants were used when the spec was loaded.
    pub context: Context,
    pub(crate) model: Arc<Model>,
    pub(crate) origin: Arc<Origin>,
}

/// Where a spec is from, and what was learnt there.
#[derive(Default)]
pub(crate) struct Origin {
    pub file: PathBuf,
    /// What its project says of it.
    pub entry: Option<project::Spec>,
    /// The constants that the project sets, and then those that the context does. Of two values, the later counts.
    pub constants: Vec<(String, String)>,
    pub diagnostics: Diagnostics,
}

impl Spec {
    /// Reads and checks the spec with this entry file, under the default [`Context`].
    pub fn load(file: impl AsRef<Path>) -> Result<Spec> {
        Context::default().load(file)
    }

    /// Checks a spec that imports nothing, under the name `spec.weave`.
    pub fn parse(text: &str) -> Result<Spec> {
        let entry = Path::new("spec.weave");
        let files =
            |path: &Path| if path == entry { Ok(text.into()) } else { Err(io::ErrorKind::NotFound.into()) };
        Context::default().load_from(entry, &files)
    }

    /// The name of its entry file, without the folder.
    pub fn name(&self) -> String {
        self.origin.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The compiler's warnings.
    pub fn warnings(&self) -> &Diagnostics {
        &self.origin.diagnostics
    }

    pub(crate) fn fault_names(&self, faults: &[FaultId]) -> Vec<String> {
        self.model.fault_names(faults).into_iter().map(String::from).collect()
    }

    #[doc(hidden)]
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Spec").field(&self.origin.file).finish()
    }
}

impl Context {
    /// Reads and checks the spec with this entry file. If a project names it, the project's constants and
    /// acceptances hold.
    pub fn load(&self, file: impl AsRef<Path>) -> Result<Spec> {
        self.load_from(file.as_ref(), self)
    }

    /// Loads each spec of the `faultweave.toml` in this folder or above it.
    pub fn load_project(&self, folder: impl AsRef<Path>) -> Result<Vec<Spec>> {
        let folder = folder.as_ref();
        let project = project_at(folder, self)?
            .ok_or_else(|| format!("there is no {FILE_NAME} in {} or above it", folder.display()))?;
        project.specs.iter().map(|entry| self.load(&entry.file)).collect()
    }

    /// The errors and warnings of the spec with this entry file.
    pub fn check(&self, file: impl AsRef<Path>) -> Result<Diagnostics> {
        Ok(self.compile(file.as_ref(), self, |_| ())?.0.diagnostics)
    }

    /// A spec of a model that the editor has compiled.
    #[doc(hidden)]
    pub fn adopt(&self, model: Arc<Model>) -> Spec {
        Spec { context: self.clone(), model, origin: Arc::default() }
    }

    pub(crate) fn load_from(&self, file: &Path, files: &dyn FileSystem) -> Result<Spec> {
        let (origin, model) = self.compile(file, files, |analysis| analysis.model().ok())?;
        let Some(model) = model else { return Err(Error::Rejected(origin.diagnostics)) };
        self.tell(Notice::Loaded(&origin.diagnostics));
        Ok(Spec { context: self.clone(), model: model.into(), origin: origin.into() })
    }

    fn compile<T>(
        &self,
        file: &Path,
        files: &dyn FileSystem,
        take: impl FnOnce(&faultweave_analysis::Analysis) -> T,
    ) -> Result<(Origin, T)> {
        let entry = entry_for(file, files)?.map(|(_, entry)| entry);
        let stored = entry.iter().flat_map(project::Spec::settings);
        let constants = Vec::from_iter(stored.chain(self.constants.iter().cloned()));
        with_stack(|| {
            let analysis = faultweave_analysis::analyse(file, files, &constants).map_err(Error::usage)?;
            let diagnostics = Diagnostics::of(analysis.diagnostics().to_vec(), analysis.sources());
            let taken = take(&analysis);
            // Freeing a large analysis takes a good part of the time of making it, and nobody need wait for that.
            let _ = thread::Builder::new().spawn(|| drop(analysis));
            Ok((Origin { file: file.into(), entry, constants, diagnostics }, taken))
        })
    }

    /// The nearest project, from `folder` upwards.
    #[doc(hidden)]
    pub fn project_at(&self, folder: &Path) -> Result<Option<Project>> {
        project_at(folder, self)
    }

    /// The project that has `file` as an entry file, and what it says of it.
    #[doc(hidden)]
    pub fn entry_for(&self, file: &Path) -> Result<Option<(Project, project::Spec)>> {
        entry_for(file, self)
    }
}

fn project_at(folder: &Path, files: &dyn FileSystem) -> Result<Option<Project>> {
    Project::find(&files.identify(folder), |path| files.read(path)).map_err(Error::usage)
}

fn entry_for(file: &Path, files: &dyn FileSystem) -> Result<Option<(Project, project::Spec)>> {
    let file = files.identify(file);
    let Some(folder) = file.parent() else { return Ok(None) };
    Ok(project_at(folder, files)?.and_then(|project| {
        let entry = project.specs.iter().find(|entry| files.identify(&entry.file) == file)?.clone();
        Some((project, entry))
    }))
}
