//! The compiled step as a model for SPIN.
//!
//! One process makes a move and settles in one `atomic` sequence, so SPIN stores the same states as the explicit
//! engine does. Each check is an assertion at the end of that sequence.

mod statements;

use std::fmt::Write;

use faultweave_model::ir::Model;
use rustc_hash::FxHashSet;

use self::statements::Writer;
use crate::code::{Kind, Program, Purpose};
use crate::space::Space;
use crate::{Limits, Scope, Target};

/// How much of a user's name goes into an identifier. SPIN crashes on a very long one.
const MAX_NAME_BYTES: usize = 100;

/// How many statements may follow each other with no branch between. SPIN merges such a row into one step, and
/// refuses it if it sets more than 256 variables.
const MAX_MERGED: usize = 100;

/// Something that no run may do.
#[derive(Clone, Debug)]
pub struct Assertion {
    /// The id of its check.
    pub id: String,
    /// What may not happen. It is no deadlock.
    pub target: Target,
    /// How many different faults a run may inject for this to apply.
    pub faults: u32,
}

/// Writes `model` in Promela, or says why that cannot be done.
pub fn promela(model: &Model, assertions: &[Assertion], limits: &Limits) -> Result<String, String> {
    let targets = assertions.iter().map(|assertion| assertion.target.clone()).collect();
    let space = Space::new(model, targets, Scope { free_faults: false, ..Scope::all(model) }, limits);
    let program = space.program.as_ref().ok_or("the model's step is too large to compile")?;
    let mut taken = FxHashSet::default();
    let checks = Vec::from_iter(assertions.iter().map(|assertion| identifier("", &assertion.id, &mut taken)));
    let cells = space.layout.cells.iter().map(|cell| match cell.purpose {
        Purpose::Scratch => String::new(),
        _ => identifier("v_", &cell.name, &mut taken),
    });
    let marks = checks.iter().map(|check| format!("violates_{check}")).collect();
    let mut export = Export {
        space: &space,
        assertions,
        checks,
        body: Writer::new(&space.layout, program, cells.collect(), marks),
    };
    export.start(limits)?;
    export.step(program);
    export.finish()
}

/// A name for Promela and C that is like `name` and not yet `taken`.
fn identifier(prefix: &str, name: &str, taken: &mut FxHashSet<String>) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut base = format!("{prefix}{}", Vec::from_iter(words.take(12)).join("_"));
    base.truncate(MAX_NAME_BYTES);
    let mut candidates = (1..).map(|n| if n == 1 { base.clone() } else { format!("{base}_{n}") });
    candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
}

/// The texts of `statements`, with the text of a `branch` that does nothing after every so many.
fn unmerged(statements: impl IntoIterator<Item = String>, branch: &str) -> String {
    let statements = Vec::from_iter(statements);
    Vec::from_iter(statements.chunks(MAX_MERGED).map(<[_]>::concat)).join(branch)
}

/// The user's text, safe within a comment.
fn comment(text: &str) -> String {
    format!("/* {} */", text.replace(|it: char| it.is_control() || "*\\?".contains(it), " "))
}

struct Export<'a> {
    space: &'a Space<'a>,
    assertions: &'a [Assertion],
    /// The name of each assertion.
    checks: Vec<String>,
    body: Writer<'a>,
}

impl Export<'_> {
    /// The largest number of faults that some assertion tells from one more.
    fn counted_faults(&self) -> u32 {
        let all = self.space.interp.model.faults.len() as u32;
        self.assertions.iter().map(|it| it.faults).filter(|&most| most < all).max().unwrap_or(0)
    }

    /// Each way to start, as the interpreter has it.
    fn start(&mut self, limits: &Limits) -> Result<(), String> {
        let (space, origin) = (self.space, self.space.origin(None, limits));
        if let Some(doubt) = origin.doubt {
            return Err(format!("the ways to start cannot be listed: {doubt}"));
        }
        self.body.line("if /* The start. */");
        for (key, _) in &origin.roots {
            let values = space.executable.packing.unpack(key);
            let stored = space
                .layout
                .cells
                .iter_enumerated()
                .filter(|(id, cell)| cell.is_stored() && values[*id] != 0);
            let assignments = unmerged(
                stored.map(|(id, _)| format!("; {} = {}", self.body.cells[id], values[id])),
                "; if :: skip fi",
            );
            self.body.line(format!(":: true{assignments}"));
        }
        if origin.start_fails {
            self.body.line(":: goto error");
        }
        self.body.line("fi;");
        let hits = origin.hits.iter().filter(|(target, _)| self.assertions[*target].target != Target::Error);
        let marks = hits.map(|(target, _)| format!("violates_{} = 1; ", self.checks[*target]));
        let marks = unmerged(marks, "if :: skip fi; ");
        self.body.line(marks + "move = -1 }; step: atomic { if :: move == -1 -> goto settled :: else fi;");
        Ok(())
    }

    /// The tester's choice of a move, and all that follows from it.
    fn step(&mut self, program: &Program) {
        let layout = &self.space.layout;
        let model = self.space.interp.model;
        let counted = self.counted_faults();
        self.body.line("if /* The tester's move. */");
        for (at, kind) in layout.kinds.iter().enumerate() {
            let (words, code) = match *kind {
                Kind::Input(event) => {
                    let select = |&id: &crate::code::CellId| {
                        format!(
                            "; select({} : {} .. {})",
                            self.body.cells[id], layout.cells[id].lo, layout.cells[id].hi
                        )
                    };
                    (
                        model.events[event].name.clone(),
                        unmerged(layout.arguments[event].iter().map(select), "; if :: skip fi"),
                    )
                }
                Kind::Deliver(channel) => {
                    (format!("deliver {}", model.channels[channel].name), String::new())
                }
                Kind::Tick => (format!("wait {}", model.show_ticks(1)), String::new()),
                Kind::Clear(fault) => (format!("clear {}", model.faults[fault].name), String::new()),
                Kind::Inject(fault) => {
                    let used = format!("used[{}]", fault.index());
                    let count = format!(
                        "; if :: !{used} && faults <= {counted} -> {used} = 1; faults++ :: else fi\
                         ; if :: faults > MOST_FAULTS -> goto end_run :: else fi"
                    );
                    (format!("inject {}", model.faults[fault].name), count)
                }
            };
            self.body.line(format!(":: move = {at}{code} {}", comment(&words)));
        }
        self.body.line("fi;");
        self.body.step(program);
    }

    fn finish(mut self) -> Result<String, String> {
        let (layout, model) = (&self.space.layout, self.space.interp.model);
        let mut text = String::from(include_str!("header.pml"));
        let (mut settled, mut error) = (Vec::new(), String::new());
        let mut most = format!("(CHECK == 0) * {}", model.faults.len());
        for (number, (Assertion { id, target, faults }, name)) in
            (1..).zip(self.assertions.iter().zip(&self.checks))
        {
            let _ = writeln!(text, "#define {name} {number} {}", comment(id));
            let applies = format!("(CHECK == 0 || CHECK == {name}) && faults <= {faults}");
            let line = format!("  assert(!(violates_{name} && {applies})); violates_{name} = 0;\n");
            most.extend((*faults > 0).then(|| format!(" + (CHECK == {name}) * {faults}")));
            if *target == Target::Error {
                let _ = write!(error, "  violates_{name} = 1;\n{line}");
            } else {
                settled.push(line);
            }
        }
        let _ = writeln!(text, "#define MOST_FAULTS ({most})\n");
        for (id, cell) in layout.cells.iter_enumerated().filter(|(_, it)| it.purpose != Purpose::Scratch) {
            let name = &self.body.cells[id];
            let states = layout.state.position(|&it| it == id).map(|machine| {
                let each = layout.leaves[machine]
                    .iter()
                    .enumerate()
                    .map(|(at, &it)| format!("{at} {}", model.states[it].name));
                format!(" {}", comment(&Vec::from_iter(each).join(", ")))
            });
            let _ = writeln!(text, "{} {name};{}", type_of((cell.lo, cell.hi)), states.unwrap_or_default());
            settled.extend((cell.purpose == Purpose::Argument).then(|| format!("  {name} = 0;\n")));
        }
        layout.cells.iter().for_each(|cell| self.body.check_range((cell.lo, cell.hi)));
        let (body, word, words) = self.body.finish()?;
        text.extend(self.checks.iter().map(|name| format!("bit violates_{name};\n")));
        // They cannot be `hidden`, since SPIN tests a guard on them again when it backtracks.
        let wipe =
            format!("  move = 0; d_step {{ for (move : 0 .. {}) {{ r[move] = 0 }}; skip }};\n", words - 1);
        let faults = model.faults.len().max(1);
        let settled = unmerged(settled, "  if :: skip fi;\n");
        let counter = type_of((-1, words.max(layout.kinds.len()) as i64));
        let _ = write!(
            text,
            "short faults; bit used[{faults}]; /* The different faults injected, as far as a check counts them. */\n\
             {counter} move;\n{word} r[{words}]; /* What a step computes on its way. */\n\n\
             active proctype system() {{\natomic {{\n{body}settled:\n{settled}{wipe}  move = 0\n}};\n\
             goto step;\nerror:\n{error}end_run: false;\n\
             beyond: printf(\"a step outgrows the buffers of the export\\n\"); assert(false)\n}}\n"
        );
        Ok(text)
    }
}

/// The least type that holds a range.
fn type_of(range: (i64, i64)) -> &'static str {
    match range {
        (0.., ..=1) => "bit",
        (0.., ..=255) => "byte",
        (-32768.., ..=32767) => "short",
        _ => "int",
    }
}
