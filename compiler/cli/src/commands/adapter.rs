//! `faultweave adapter`: an adapter to fill in.

use faultweave_rig::code::{self, Language};

use super::examples;
use crate::output::Output;
use crate::spec::Spec;
use crate::suites::Sut;
use crate::{Status, files};

/// The arguments of `adapter`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("path", |path| path.help("Write the adapter to this new file instead of stdout")))]
#[command(after_help = examples(&["adapter fan.weave --lang c -o adapter.c"]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// The language to write it in
    #[arg(long, value_enum)]
    lang: Lang,

    #[command(flatten)]
    sut: Sut,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Lang {
    C,
    Python,
    Rust,
}

/// Writes the adapter.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let subject = args.sut.subject(&model)?;
    args.sut.advise(&subject);
    let language = match args.lang {
        Lang::C => Language::C,
        Lang::Python => Language::Python,
        Lang::Rust => Language::Rust,
    };
    let text = code::adapter(language, &args.spec.name(), &subject);
    match args.output.file() {
        Some(path) => files::create(path, text.as_bytes())?,
        None => args.output.bytes(text.as_bytes())?,
    }
    Ok(Status::Ok)
}
