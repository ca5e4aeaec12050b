//! `faultweave sim`: stepping through a spec at the terminal.

use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;

use anyhow::Context;
use faultweave::Status;
use faultweave_model::interp::{Interpreter, Stop};

use crate::arguments::{Spec, examples};
use crate::output::{self, Output};
use crate::sim::{Console, Session};

/// The arguments of `sim`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["sim fan.weave", "sim fan.weave --random 20 --seed 7 -o walk.json"]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Begin at the end of a run from this JSON file: a suite, or what `verify` or `causes` wrote
    #[arg(long, value_name = "FILE.json")]
    load: Option<PathBuf>,

    /// Which run of that file, by its id
    #[arg(long, value_name = "ID", requires = "load")]
    run: Option<String>,

    /// Make this many random moves and end, without asking for anything
    #[arg(long, value_name = "STEPS")]
    random: Option<u32>,

    /// The seed of random moves
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,

    /// Let random moves inject and clear faults
    #[arg(long)]
    with_faults: bool,

    /// At the end, save the run as a suite of one test
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    save: Option<PathBuf>,
}

/// Runs a session on stdin and stdout.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let spec = args.spec.load()?;
    let (interp, stdin) = (Interpreter::new(spec.model()), std::io::stdin());
    let attended = stdin.is_terminal() && args.random.is_none();
    let mut lines = stdin.lock().split(b'\n');
    let mut read = || Some(String::from_utf8_lossy(&lines.next()?.ok()?).into_owned());
    let mut console = Console { read: &mut read, write: &|text| Output::default().text(text), attended };
    let mut session = Session::new(&interp, args.seed, args.with_faults);

    match (&args.load, args.random) {
        (Some(path), _) => session.load(path, args.run.as_deref())?,
        (None, Some(_)) => session.start_at_random(),
        (None, None) => console.start(&mut session)?,
    }
    session.roll(args.random.unwrap_or(0));
    console.tell(&session, 0)?;
    if args.random.is_none() {
        console.converse(&mut session)?;
    }
    args.save.iter().try_for_each(|path| session.save(path)).context("the run was not saved")?;
    Ok(match session.stop() {
        None => Status::Ok,
        Some(limit @ Stop::TooMuchWork) => {
            output::error(limit);
            Status::Limit
        }
        Some(_) => Status::Finding,
    })
}
