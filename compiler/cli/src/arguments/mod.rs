//! The arguments that several commands have. Each group is flattened into theirs.

mod limits;
mod suite;

use std::path::PathBuf;

use clap::builder::Styles;
use faultweave::Context;
use faultweave_model::ir::split_ids;
pub use limits::{SearchArgs, seconds};
pub use suite::{Filter, Generation, Source, Sut};

use crate::listener;

/// The ids in the values of an option that takes lists with commas between.
pub fn ids(lists: &[String]) -> Vec<String> {
    lists.iter().flat_map(|list| split_ids(list)).map(String::from).collect()
}

/// `FILE [--set NAME=VALUE]..`.
#[derive(Clone, Debug, clap::Args)]
pub struct Spec {
    /// The spec's entry file [default: that of faultweave.toml]
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// The constants to override.
    #[command(flatten)]
    pub settings: Settings,
}

/// `[--set NAME=VALUE]..`, for a command that names its files in another way.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Settings {
    /// Give a constant another value; VALUE is a constant expression
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    pub values: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((faultweave_syntax::literal::name(name.trim()).to_owned(), value.trim().to_owned()))
}

impl Spec {
    /// Loads it for a command that does not search.
    pub fn load(&self) -> faultweave::Result<faultweave::Spec> {
        self.settings.context().load(&self.file)
    }

    /// Loads it for searches within these limits.
    pub fn load_within(&self, limits: &SearchArgs) -> faultweave::Result<faultweave::Spec> {
        self.settings.context_within(limits).load(&self.file)
    }
}

impl Settings {
    /// The context with these constants.
    pub fn context(&self) -> Context {
        Context { constants: self.values.clone(), ..listener::context() }
    }

    /// The same with limits.
    pub fn context_within(&self, limits: &SearchArgs) -> Context {
        let SearchArgs { jobs, max_time, max_memory, .. } = *limits;
        Context { jobs, max_time, max_memory, ..self.context() }
    }
}

/// `[--mission DURATION]`.
#[derive(Clone, Debug, clap::Args)]
pub struct Mission {
    /// How long rates act, as in 10h or 0.5h [default: that of the spec's failure tables, else 8760h]
    #[arg(long = "mission", value_name = "DURATION", value_parser = hours)]
    pub hours: Option<f64>,
}

/// Reads a duration, which unlike those of a spec may have a fraction.
pub fn hours(text: &str) -> Result<f64, &'static str> {
    let in_unit = |(unit, per_hour): (&str, f64)| {
        Some(text.strip_suffix(unit)?.replace('_', "").parse::<f64>().ok()? / per_hour)
    };
    let hours = [("h", 1.0), ("min", 60.0), ("s", 3600.0), ("ms", 3.6e6)].into_iter().find_map(in_unit);
    hours
        .filter(|it| it.is_sign_positive() && *it < 1e100)
        .ok_or("expected a number and `h`, `min`, `s` or `ms`, as in 8760h")
}

/// The end of a command's help. A test runs each line in the project that `init` makes.
pub fn examples(lines: &[&str]) -> String {
    let heading = *Styles::default().get_header();
    let lines = lines.iter().map(|line| format!("\n  faultweave {line}"));
    format!("{heading}Examples:{heading:#}{}", String::from_iter(lines))
}
