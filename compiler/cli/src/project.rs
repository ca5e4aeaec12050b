//! What `faultweave.toml` adds to a command line.
//!
//! The file's options are put among the user's arguments before those are parsed, so each means just what
//! it means when typed. One that the user has given, or that conflicts with one, is left out.

use std::any::TypeId;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, Parser};
use faultweave_analysis::FileSystem;
use faultweave_diagnostics::wording::{listed, near_miss};
use faultweave_project::{FILE_NAME, Project, Spec, Value};

use crate::commands::Cli;
use crate::listener::context;

/// The commands that take what they can of `[spec.tests]`, but for these options.
const SHARING: [&str; 6] = ["run", "mutate", "report", "export", "adapter", "monitor"];
const UNSHARED: [&str; 5] = ["output", "depfile", "format", "shard", "jobs"];

/// Parses a command line. As clap does, it ends the process on wrong usage and after `--help`.
pub fn command_line(typed: Vec<OsString>) -> anyhow::Result<Cli> {
    let Some((project, arguments)) = completed(&typed)? else { return Ok(Cli::parse_from(typed)) };
    Cli::try_parse_from(&arguments).or_else(|error| {
        let added = arguments.iter().filter(|it| !typed.contains(it)).map(|it| it.to_string_lossy());
        let message = error.to_string();
        let problem = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        bail!("{problem}\n{} adds {}", shortened(&project.path).display(), listed(added, "and"))
    })
}

/// The arguments with all that a project adds; `None` if no project has a say.
fn completed(typed: &[OsString]) -> anyhow::Result<Option<(Project, Vec<OsString>)>> {
    let mut cli = Cli::command();
    let Ok(matches) = cli.clone().ignore_errors(true).try_get_matches_from(typed) else { return Ok(None) };
    cli.build();
    let Some((name, given)) = matches.subcommand() else { return Ok(None) };
    let command = cli.find_subcommand(name).expect("it was just matched");
    let has = |id: &str| command.get_arguments().any(|arg| arg.get_id() == id);
    let (mut files, mut found) = (Vec::new(), None);
    if name == "fta" && !is_given(given, "files") {
        let Some((project, spec)) = only_entry()? else { return Ok(None) };
        files.push(shortened(&spec.file).into());
        found = Some((project, Additions::default()));
    } else if name == "check" && !is_given(given, "files") {
        let Some(project) = context().project_at(Path::new("."))? else { return Ok(None) };
        files.extend(project.specs.iter().map(|spec| shortened(&spec.file).into()));
        found = Some((project, Additions::default()));
    } else if has("file") && has("values") {
        // `monitor LOG` has left out its first argument, not its last.
        let is_log = |file: &&PathBuf| {
            has("log") && !is_given(given, "log") && file.extension() != Some("weave".as_ref())
        };
        let entry = match given.get_one::<PathBuf>("file").filter(|file| !is_log(file)) {
            Some(file) => context().entry_for(file)?,
            None => only_entry()?.inspect(|(_, spec)| files.push(shortened(&spec.file).into())),
        };
        if let Some((project, spec)) = entry {
            let additions = Additions::of(&cli, command, given, &project, &spec);
            let additions = additions.with_context(|| shortened(&project.path).display().to_string())?;
            found = Some((project, additions));
        }
    }
    // There are no options before a command's name.
    Ok(found.map(|(project, added)| {
        (project, [&typed[..2], &files, &added.options, &typed[2..], &added.last].concat())
    }))
}

fn only_entry() -> anyhow::Result<Option<(Project, Spec)>> {
    let Some(project) = context().project_at(Path::new("."))? else { return Ok(None) };
    let files = || listed(project.specs.iter().map(|spec| shortened(&spec.file).display().to_string()), "or");
    ensure!(project.specs.len() < 2, "{FILE_NAME} has several specs; name one: {}", files());
    Ok(project.specs.first().cloned().map(|spec| (project, spec)))
}

fn is_given(matches: &ArgMatches, id: &str) -> bool {
    matches.value_source(id) == Some(ValueSource::CommandLine)
}

/// `path` from the working directory, if it lies within.
fn shortened(path: &Path) -> &Path {
    env::current_dir().ok().and_then(|here| path.strip_prefix(context().identify(&here)).ok()).unwrap_or(path)
}

#[derive(Default)]
struct Additions {
    options: Vec<OsString>,
    /// `--` and the adapter's command.
    last: Vec<OsString>,
}

impl Additions {
    fn of(
        cli: &Command,
        command: &Command,
        given: &ArgMatches,
        project: &Project,
        spec: &Spec,
    ) -> anyhow::Result<Self> {
        let name = command.get_name();
        let mut wanted = Vec::new();
        for (key, value) in spec.options_of(name).into_iter().flatten() {
            wanted.push((option(command, key)?, value));
        }
        for (key, value) in spec.tests.iter().filter(|_| SHARING.contains(&name)) {
            option(cli.find_subcommand("tests").expect("it is a command"), key)?;
            wanted.extend(
                option(command, key)
                    .ok()
                    .filter(|_| !UNSHARED.contains(&key.as_str()))
                    .map(|arg| (arg, value)),
            );
        }
        let mut present =
            Vec::from_iter(command.get_arguments().filter(|arg| is_given(given, arg.get_id().as_str())));
        let excludes = |a: &Arg, b: &Arg| command.get_arg_conflicts_with(a).contains(&b);
        let mut additions = Additions::default();
        for (arg, value) in wanted {
            if !present.iter().any(|&other| other == arg || excludes(arg, other) || excludes(other, arg)) {
                additions.add(arg, value, project.folder())?;
                present.push(arg);
            }
        }
        if !additions.last.is_empty() && present.iter().all(|arg| arg.get_id() != "directory") {
            additions.options.extend(["--directory".into(), project.folder().into()]);
        }
        Ok(additions)
    }

    fn add(&mut self, arg: &Arg, value: &Value, folder: &Path) -> anyhow::Result<()> {
        let Some(long) = arg.get_long() else {
            let Value::List(words) = value else {
                bail!("`command` must be a list, such as [\"python3\", \"adapter.py\"]")
            };
            self.last =
                ["--".into()].into_iter().chain(words.iter().map(|word| word.to_string().into())).collect();
            return Ok(());
        };
        let values = match (value, arg.get_action()) {
            (Value::Flag(is_on), ArgAction::SetTrue) => {
                self.options.extend(is_on.then(|| format!("--{long}").into()));
                return Ok(());
            }
            (Value::List(items), _) if items.is_empty() && long == "faults" => vec!["none".into()],
            (Value::List(items), _) => items.iter().map(Value::to_string).collect(),
            (single, _) => vec![single.to_string()],
        };
        for value in values {
            let mut word = OsString::from(format!("--{long}="));
            if arg.get_value_parser().type_id() == TypeId::of::<PathBuf>() {
                word.push(shortened(&folder.join(value)));
            } else {
                word.push(value);
            }
            self.options.push(word);
        }
        Ok(())
    }
}

/// The option of `command` that a key of the file stands for.
fn option<'c>(command: &'c Command, key: &str) -> anyhow::Result<&'c Arg> {
    let key_of = |arg: &'c Arg| {
        if arg.is_last_set() { Some("command") } else { arg.get_long().filter(|it| *it != "help") }
    };
    command.get_arguments().find(|arg| key_of(arg) == Some(key)).with_context(|| {
        let near = near_miss(key, command.get_arguments().filter_map(key_of));
        let advice = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        format!("`{}` has no option `{key}`{advice}", command.get_name())
    })
}
