//! The conversation: a command a line.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use faultweave_model::interp::{Menu, Move};
use faultweave_model::ir::Type;

use super::{Session, typed, view};
use faultweave::internal::style::BAD;

const HELP: &str = "\
  NUMBER                 make that move of the list
  heat(true)             give an input; an input called like a command needs its ()
  wait [3s]              let a tick pass, or that much time
  inject F, clear F      switch a fault on or off
  deliver C              hand over the first message of a channel
  random [N]             make N random moves
  undo [N], redo [N]     take moves back, or make them again
  restart                go back to the start; `redo` then steps through the run again
  history                tell the run so far
  state, moves           show the state, or the possible moves
  load FILE [ID]         load a test, or a run that `verify` or `causes` wrote as JSON
  save FILE              save the run as a suite of one test
  quit
";

/// Where commands come from, and where answers go.
pub struct Console<'a> {
    /// Gives the next line, if there is one.
    pub read: &'a mut dyn FnMut() -> Option<String>,
    /// Shows text.
    pub write: &'a dyn Fn(&str) -> anyhow::Result<()>,
    /// Whether a person is typing. They get prompts, the state and the moves, and may try again after a slip.
    pub attended: bool,
}

impl Console<'_> {
    /// Starts the run, asking for its choices.
    pub fn start(&mut self, session: &mut Session<'_>) -> anyhow::Result<()> {
        self.make(session, &Move::Start, 1)
    }

    /// Obeys commands until `quit` or the end of the input.
    pub fn converse(&mut self, session: &mut Session<'_>) -> anyhow::Result<()> {
        let mut moved = true;
        for number in 1.. {
            if self.attended && moved {
                self.show(session, true, true)?;
            }
            let Some(line) = self.ask(if number == 1 { "a move, or `help`> " } else { "> " }) else { break };
            if ["quit", "exit"].contains(&line.as_str()) {
                break;
            }
            let before = session.trace();
            match self.obey(session, &line) {
                Err(error) if self.attended => (self.write)(&format!("{BAD}error{BAD:#}: {error:#}\n"))?,
                result => result.with_context(|| format!("line {number} of the input"))?,
            }
            moved = session.trace() != before;
        }
        Ok(())
    }

    fn ask(&mut self, prompt: &str) -> Option<String> {
        if self.attended {
            (self.write)(prompt).ok()?;
        }
        (self.read)().map(|line| line.trim_start_matches('\u{feff}').trim().to_owned())
    }

    fn obey(&mut self, session: &mut Session<'_>, line: &str) -> anyhow::Result<()> {
        let (interp, told) = (&*session.interp.clone(), session.trace().steps.len());
        let (word, rest) = line.split_once(' ').map_or((line, ""), |(word, rest)| (word, rest.trim()));
        let count = || {
            if rest.is_empty() {
                Ok(1)
            } else {
                rest.parse::<u32>().with_context(|| format!("`{rest}` is not a number"))
            }
        };
        match word {
            "" => return Ok(()),
            "help" | "?" => return (self.write)(HELP),
            "state" | "moves" => return self.show(session, word == "state", word == "moves"),
            "history" => return self.tell(session, 0),
            "save" | "load" if rest.is_empty() => bail!("`{word}` needs the name of a file"),
            "save" => return session.save(Path::new(rest)),
            "load" => {
                let named = rest.rsplit_once(' ').filter(|_| !Path::new(rest).exists());
                session
                    .load(Path::new(named.map_or(rest, |(path, _)| path.trim())), named.map(|(_, id)| id))?;
                return self.tell(session, 0);
            }
            "undo" => ensure!(session.undo(count()? as usize), "there is nothing to undo"),
            "restart" => _ = session.undo(usize::MAX),
            "redo" => ensure!(session.redo(count()? as usize), "there is nothing to redo"),
            "random" => session.roll(count()?),
            _ => {
                let (action, times) = match line.parse::<usize>() {
                    Ok(number) => {
                        let offered = session
                            .config()
                            .map(|config| view::offers(interp, &config).0)
                            .unwrap_or_default();
                        (
                            offered
                                .get(number.wrapping_sub(1))
                                .with_context(|| format!("there is no move {number}"))?
                                .clone(),
                            1,
                        )
                    }
                    Err(_) => typed::action(interp.model, line)?,
                };
                self.make(session, &action, times)?;
            }
        }
        self.tell(session, told)
    }

    fn make(&mut self, session: &mut Session<'_>, action: &Move, times: u64) -> anyhow::Result<()> {
        let model = session.interp.model;
        session.make(action, times, &mut |ty: &Type, menu: Menu<'_>| {
            let options = match menu {
                Menu::Range(lo, hi) => format!("{lo}..{hi}"),
                Menu::Among(options) => {
                    Vec::from_iter(options.iter().map(|option| model.show_value(ty, option))).join(" | ")
                }
            };
            loop {
                let line = self.ask(&format!("choose {options}> ")).filter(|line| !line.is_empty())?;
                let value = typed::values(&line).ok().and_then(|values| model.from_json(ty, values.first()?));
                if value.as_ref().is_some_and(|value| menu.offers(value)) || !self.attended {
                    return value;
                }
            }
        })
    }

    /// Tells the run from its step number `from` on.
    pub fn tell(&self, session: &Session<'_>, from: usize) -> anyhow::Result<()> {
        let scenes = session.interp.story(&session.trace(), Some(from));
        let first = scenes.iter().take_while(|scene| scene.step < from).count();
        (self.write)(&faultweave::internal::scenes(&scenes[first..], first, None))
    }

    fn show(&self, session: &Session<'_>, state: bool, moves: bool) -> anyhow::Result<()> {
        let Some(config) = session.config() else {
            return (self.write)("\nThe run has ended in an error; `undo` takes the last step back.\n");
        };
        let state = state.then(|| format!("\n{}", view::state(&session.interp, &config)));
        let moves = moves.then(|| format!("\n{}", view::menu(&session.interp, &config)));
        (self.write)(&String::from_iter(state.into_iter().chain(moves)))
    }
}
