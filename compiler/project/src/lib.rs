//! `faultweave.toml`: the entry files of a project, each with its constants and the options of its commands.
//!
//! The command line and the editor both read it here. Which options exist is for the command line to say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use faultweave_model::suite::Deviation;
use serde::Deserialize;

/// The name of a project's file.
pub const FILE_NAME: &str = "faultweave.toml";

/// A project.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    /// Where its file is.
    #[serde(skip)]
    pub path: PathBuf,
    /// Its systems.
    #[serde(rename = "spec")]
    pub specs: Vec<Spec>,
}

/// One `[[spec]]`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The entry file. It is written from the project's folder, and held here with that folder before it.
    pub file: PathBuf,
    /// The constants to override.
    #[serde(default)]
    set: BTreeMap<String, Value>,
    /// The goals that may stay unknown.
    #[serde(default)]
    pub accept: Vec<Acceptance>,
    /// The steps in which the implementation is known to depart from the spec.
    #[serde(default, rename = "deviation")]
    pub deviations: Vec<Deviation>,
    /// The options of `tests`, which hold for every command that has them.
    #[serde(default)]
    pub tests: Options,
    /// The options of `run`.
    #[serde(default)]
    pub run: Options,
    /// The options of `mutate`.
    #[serde(default)]
    pub mutate: Options,
    /// The options of `verify`.
    #[serde(default)]
    pub verify: Options,
    /// The options of `causes`.
    #[serde(default)]
    pub causes: Options,
    /// The options of `fmeca`.
    #[serde(default)]
    pub fmeca: Options,
}

/// A goal that the project accepts as unknown.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    /// Its id.
    pub goal: String,
    /// The fingerprint of the text that it is about. With another, or none, the acceptance does not count.
    pub text: Option<String>,
    /// Why that is acceptable.
    pub reason: String,
}

/// Options by their long names, without the dashes before them.
pub type Options = BTreeMap<String, Value>;

/// The value of an option or a constant. It displays as it would be typed.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a string, a number, a boolean or a list of them")]
#[allow(missing_docs)]
pub enum Value {
    Flag(bool),
    Integer(i64),
    Real(f64),
    Text(String),
    List(Vec<Value>),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Flag(it) => it.fmt(f),
            Value::Integer(it) => it.fmt(f),
            Value::Real(it) => it.fmt(f),
            Value::Text(it) => it.fmt(f),
            Value::List(items) => {
                write!(f, "[{}]", Vec::from_iter(items.iter().map(Value::to_string)).join(", "))
            }
        }
    }
}

/// Why a project's file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: String,
}

impl Project {
    /// The project of the nearest file in `folder` or above it, if there is one.
    pub fn find(folder: &Path, read: impl Fn(&Path) -> io::Result<String>) -> Result<Option<Project>, Error> {
        for path in folder.ancestors().map(|it| it.join(FILE_NAME)) {
            match read(&path) {
                Ok(text) => return Project::parse(path, &text).map(Some),
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                Err(error) => return Err(Error { path, problem: error.to_string() }),
            }
        }
        Ok(None)
    }

    /// Reads the text of the file at `path`.
    pub fn parse(path: PathBuf, text: &str) -> Result<Project, Error> {
        let error = |problem: String| Error { path: path.clone(), problem };
        let mut project: Project =
            toml::from_str(text).map_err(|it| error(it.to_string().trim_end().into()))?;
        for (at, spec) in project.specs.iter().enumerate() {
            if spec.file.as_os_str().is_empty() {
                return Err(error("the `file` of a spec is empty".into()));
            }
            if let Some(Acceptance { goal, .. }) = spec.accept.iter().find(|it| it.reason.trim().is_empty()) {
                return Err(error(format!("the acceptance of `{goal}` has an empty `reason`")));
            }
            if let Some(deviation) = spec.deviations.iter().find(|it| it.reason.trim().is_empty()) {
                return Err(error(format!("the deviation in {deviation} has an empty `reason`")));
            }
            if project.specs[..at].iter().any(|other| other.file == spec.file) {
                return Err(error(format!("two of its specs have the file `{}`", spec.file.display())));
            }
        }
        project.specs.iter_mut().for_each(|spec| spec.file = path.with_file_name("").join(&spec.file));
        Ok(Project { path, ..project })
    }

    /// The folder that its paths start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

impl Spec {
    /// The constants to override, each with the text of its value.
    pub fn settings(&self) -> Vec<(String, String)> {
        self.set.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
    }

    /// The options that are written for `command` itself.
    pub fn options_of(&self, command: &str) -> Option<&Options> {
        Some(match command {
            "tests" => &self.tests,
            "run" => &self.run,
            "mutate" => &self.mutate,
            "verify" => &self.verify,
            "causes" => &self.causes,
            "fmeca" => &self.fmeca,
            _ => return None,
        })
    }
}
