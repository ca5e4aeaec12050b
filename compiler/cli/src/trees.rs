//! What the commands about fault trees have in common: the mission, and other tools' files.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use faultweave_formats::trees::Trees;
use faultweave_formats::{Error, galileo, open_psa};
use faultweave_model::Model;
use faultweave_safety::trees::{DEFAULT_MISSION, disputed, mission_hours, stated_mission, translate};

use crate::files::{cannot_read, ending, read_foreign};
use crate::output;

/// `[--mission DURATION]`. Flatten it into the command's arguments.
#[derive(Clone, Debug, clap::Args)]
pub struct Mission {
    /// How long rates act, as in 10h or 0.5h [default: that of the spec's failure tables, else 8760h]
    #[arg(long = "mission", value_name = "DURATION", value_parser = hours)]
    pub hours: Option<f64>,
}

impl Mission {
    /// Its length in hours.
    pub fn of(&self, model: Option<&Model>) -> f64 {
        model.map_or(self.hours.unwrap_or(DEFAULT_MISSION), |model| mission_hours(model, self.hours))
    }

    /// Warns if a result `depends` on a length that nobody stated.
    pub fn warn_if_assumed(&self, model: Option<&Model>, depends: bool) {
        if depends && self.hours.is_none() && model.and_then(stated_mission).is_none() {
            output::warning(format_args!(
                "the figures are for a mission of {}h; set another with --mission",
                self.of(model)
            ));
        }
    }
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

/// Whether a file's ending says that it is another tool's fault tree.
pub fn is_foreign(path: &Path) -> bool {
    matches!(ending(path).as_str(), "xml" | "dft")
}

/// Reads one Galileo file, or Open-PSA files. The inner error is a mistake in what they say.
pub fn read(files: &[PathBuf], mission: f64) -> anyhow::Result<Result<Trees, Error>> {
    if let [file] = files
        && ending(file) == "dft"
    {
        let bytes = read_foreign(file).with_context(|| cannot_read(file))?;
        return Ok(galileo::read(&bytes).map_err(|cause| Error(format!("{}: {cause}", file.display()))));
    }
    for file in files {
        ensure!(ending(file) == "xml", "only Open-PSA files (.xml) can be read together");
        regular(file).with_context(|| cannot_read(file))?;
    }
    Ok(open_psa::read(files, mission, &|path| Ok((regular(path)?, read_foreign(path)?))))
}

/// Tells why tops have no figure, and says whether any of those `asked` for has none. To ask for none is to ask for all.
pub fn refuses(trees: &Trees, asked: &[String]) -> bool {
    let refused = trees.refused.iter().filter(|(name, _)| asked.is_empty() || asked.contains(name));
    refused.inspect(|(_, reason)| output::error(reason)).count() > 0
}

/// All trees of `model` as an Open-PSA file.
pub fn open_psa(model: &Model) -> anyhow::Result<String> {
    ensure!(
        !model.trees.is_empty(),
        "the spec has no tree; `faultweave causes --tree` writes those that it implies"
    );
    if let Some((event, [first, second])) = disputed(model) {
        bail!(
            "cannot export the trees: `{first}` and `{second}` have different figures for `{event}`, and the format has one for each event"
        );
    }
    let forest = translate(model, &Vec::from_iter(model.trees.indices())).forest;
    let (xml, warnings) = open_psa::write(&forest).context("cannot export the trees")?;
    warnings.iter().for_each(output::warning);
    Ok(xml)
}

/// The canonical path of a file. An include must not lead to a device or a pipe, which might never end.
fn regular(path: &Path) -> std::io::Result<PathBuf> {
    let path = path.canonicalize()?;
    if path.is_file() { Ok(path) } else { Err(std::io::Error::other("it is not a regular file")) }
}
