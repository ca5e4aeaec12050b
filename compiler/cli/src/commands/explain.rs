//! `faultweave explain`: the page of a diagnostic.

use faultweave::Status;
use faultweave::internal::style::STRONG;
use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::near_miss;

use crate::arguments::examples;
use crate::output::Output;

/// The arguments of `explain`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["explain unknown-name"]))]
pub struct Args {
    /// A code, such as `unknown-name`; without one, all are listed
    code: Option<String>,
}

/// Prints a code's page, or the list of codes.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let text = match args.code.as_deref().map(|name| (name, Code::from_name(name))) {
        Some((_, Some(code))) => format!("{STRONG}{}[{code}]{STRONG:#}\n\n{}", code.severity(), code.page()),
        Some((name, None)) => match near_miss(name, Code::ALL.iter().map(|it| it.name())) {
            Some(meant) => anyhow::bail!("there is no diagnostic `{name}`; did you mean `{meant}`?"),
            None => anyhow::bail!("there is no diagnostic `{name}`; `faultweave explain` lists them"),
        },
        None => {
            let line = |it: &Code| {
                format!("{STRONG}{:21}{STRONG:#}{:9}{}\n", it.name(), it.severity().to_string(), it.summary())
            };
            Code::ALL.iter().map(line).collect()
        }
    };
    Output::default().text(&text)?;
    Ok(Status::Ok)
}
