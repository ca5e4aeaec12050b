//! `faultweave adapter`: an adapter to fill in.

use anyhow::Context;
use clap::ValueEnum;
use faultweave::Status;
use faultweave::internal::ending;
use faultweave_rig::code::{self, Language};

use crate::arguments::{Spec, Sut, examples};
use crate::files;
use crate::output::Output;

/// The arguments of `adapter`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("path", |path| path.help("Write the adapter to this new file instead of stdout")))]
#[command(mut_arg("depfile", |depfile| depfile.hide(true).conflicts_with("path")))]
#[command(after_help = examples(&["adapter fan.weave --lang c -o adapter.c"]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// The language to write it in [default: as the ending of PATH says]
    #[arg(long, value_enum)]
    lang: Option<Lang>,

    #[command(flatten)]
    sut: Sut,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Lang {
    C,
    #[value(alias = "py")]
    Python,
    #[value(alias = "rs")]
    Rust,
}

/// Writes the adapter.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let by_ending = args.output.file().and_then(|path| Lang::from_str(&ending(path), false).ok());
    let lang = args.lang.or(by_ending).context("say with --lang whether to write c, python or rust")?;
    let spec = args.spec.load()?;
    let subject = args.sut.subject(&spec)?;
    spec.advise(&subject, &args.sut.names());
    let language = match lang {
        Lang::C => Language::C,
        Lang::Python => Language::Python,
        Lang::Rust => Language::Rust,
    };
    let text = code::adapter(language, &spec.name(), &subject);
    match args.output.file() {
        Some(path) => files::create(path, text.as_bytes())?,
        None => args.output.bytes(text.as_bytes())?,
    }
    Ok(Status::Ok)
}
