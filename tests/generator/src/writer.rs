//! The second pass: what its parts share, and the declarations that have no file of their own.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::Feature;
use crate::dice::Dice;
use crate::plan::{Event, EventKind, Plan, Reader};
use crate::types::{Type, VARIANTS, arguments, list};

/// The outcomes of a step multiply with each `choose` in it, so a spec has only this many.
const CHOICES: usize = 3;

pub struct Writer<'a> {
    pub dice: &'a Dice,
    pub plan: &'a Plan,
    features: &'a BTreeSet<Feature>,
    names: Cell<usize>,
    choices: Cell<usize>,
    /// The labels written so far, each with its machine.
    pub labels: RefCell<Vec<(usize, String)>>,
}

/// What may be written at a place.
#[derive(Clone, Default)]
pub struct Scope {
    pub locals: Vec<Local>,
    /// The machine whose members need no prefix.
    pub machine: Option<usize>,
    /// How many of the plan's signals and functions may be used.
    pub derived: usize,
    /// The first message of the same step that may be sent. Handlers send only later messages than
    /// their own, so that the queue runs dry.
    pub first_message: usize,
    pub may_choose: bool,
    pub may_ask_sent: bool,
}

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub ty: Type,
    /// Whether it is sure not to be known before the spec runs.
    pub varies: bool,
}

impl Scope {
    pub fn with(&self, name: &str, ty: &Type, varies: bool) -> Scope {
        let mut scope = self.clone();
        scope.locals.push(Local { name: name.to_owned(), ty: ty.clone(), varies });
        scope
    }

    /// With parameters, named by the prefix and their position.
    pub fn with_params(&self, prefix: &str, params: &[Type]) -> Scope {
        let add = |scope: Scope, (n, ty)| scope.with(&format!("{prefix}{n}"), ty, true);
        params.iter().enumerate().fold(self.clone(), add)
    }
}

/// The lines in braces, indented.
pub fn block(lines: &[String]) -> String {
    match lines {
        [] => "{ }".to_owned(),
        [line] if !line.contains('\n') => format!("{{ {line} }}"),
        _ => format!("{{\n  {}\n}}", lines.join("\n").replace('\n', "\n  ")),
    }
}

fn parameters(params: &[Type]) -> String {
    arguments(params.iter().enumerate().map(|(n, ty)| format!("p{n}: {ty}")))
}

impl<'a> Writer<'a> {
    pub fn new(dice: &'a Dice, features: &'a BTreeSet<Feature>, plan: &'a Plan) -> Writer<'a> {
        Writer {
            dice,
            plan,
            features,
            names: Cell::new(0),
            choices: Cell::new(0),
            labels: RefCell::default(),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// True that many times in a hundred, in a spec that has the feature.
    pub fn roll(&self, feature: Feature, chance: usize) -> bool {
        self.has(feature) && self.dice.percent(chance)
    }

    /// The text, that many times in a hundred, in a spec that has the feature.
    pub fn maybe(&self, feature: Feature, chance: usize, text: impl FnOnce() -> String) -> String {
        if self.roll(feature, chance) { text() } else { String::new() }
    }

    /// Whether to write one of the spec's few choices here.
    pub fn roll_choice(&self, chance: usize) -> bool {
        let chosen = self.choices.get() < CHOICES && self.roll(Feature::Choose, chance);
        self.choices.set(self.choices.get() + usize::from(chosen));
        chosen
    }

    /// A name that is used nowhere else.
    pub fn fresh(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.names.replace(self.names.get() + 1))
    }

    pub fn top_level(&self) -> Scope {
        Scope { derived: self.plan.derived.len(), ..Scope::default() }
    }

    pub fn inside(&self, machine: usize, outer: &Scope) -> Scope {
        let scope = Scope { machine: Some(machine), ..outer.clone() };
        match &self.plan.machines[machine].index {
            Some(index) => scope.with("i", index, false),
            None => scope,
        }
    }

    pub fn event(&self, accept: impl Fn(&Event) -> bool) -> Option<&'a Event> {
        self.dice.pick(self.plan.events.iter().filter(|event| accept(event)))
    }

    /// A probe that this kind of place may read, or with `None`, any probe.
    pub fn probe(&self, reader: Option<Reader>) -> Option<&'a str> {
        let readable = self.plan.probes.iter().filter(|it| reader.is_none() || it.also_read_by == reader);
        self.dice.pick(readable).map(|probe| probe.name.as_str())
    }

    /// From one tick to that many.
    pub fn duration(&self, most_ticks: i64) -> String {
        let ticks = self.dice.int(1, most_ticks);
        match self.dice.below(8) {
            0 => format!("{ticks} * PERIOD"),
            1 if ticks == 1 => "PERIOD".to_owned(),
            _ => self.ticks(ticks),
        }
    }

    fn ticks(&self, ticks: i64) -> String {
        match ticks * self.plan.tick_ms {
            ms if ms % 60_000 == 0 => format!("{}min", ms / 60_000),
            ms if ms % 1000 == 0 => format!("{}s", ms / 1000),
            ms => format!("{ms}ms"),
        }
    }

    pub fn spec(&self) -> String {
        let mut sections = vec![self.preamble(), self.interface(), self.derived(None)];
        sections.extend((0..self.plan.machines.len()).map(|machine| vec![self.machine(machine)]));
        // Faults come after machines, whose labels they block.
        sections.push(self.faults());
        sections.push(self.properties());
        sections.retain(|lines| !lines.is_empty());
        sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
    }

    fn preamble(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.has(Feature::Time) {
            lines.push(format!("tick {}", self.ticks(1)));
            lines.push(format!("const PERIOD = {}", self.ticks(1)));
        }
        lines.push(format!("const K = {}", self.plan.constant));
        if self.has(Feature::Enums) || self.has(Feature::EnumIndices) {
            lines
                .extend([2, 3].map(|n| format!("enum {} {{ {} }}", Type::Enum(n), VARIANTS[..n].join(", "))));
        }
        lines.push("requirement R1 \"The system does as it is told.\"".to_owned());
        lines
    }

    fn interface(&self) -> Vec<String> {
        let events = self.plan.events.iter().enumerate().map(|(n, event)| {
            let head = format!("{}{}", event.name, parameters(&event.params));
            match event.kind {
                // The first input is always possible, so that few specs are stuck from the start.
                EventKind::Input if n == 0 => format!("input {head}"),
                EventKind::Input => format!("input {head}{}", self.input_clauses(event)),
                EventKind::Output => format!("output {head}"),
                EventKind::Message(_) => format!("message {head}"),
                EventKind::Queued(channel) => format!("message {head} via ch{channel}"),
            }
        });
        let channels = self.plan.channels.iter().enumerate().map(|(n, capacity)| {
            let deadline = self.maybe(Feature::Deadlines, 80, || format!(" within {}", self.duration(2)));
            format!("channel ch{n}({capacity}){deadline}")
        });
        events.chain(self.driver_input()).chain(channels).collect()
    }

    fn input_clauses(&self, input: &Event) -> String {
        let scope = self.top_level().with_params("p", &input.params);
        let possible = match self.probe(Some(Reader::While)) {
            Some(probe) => format!(" while {probe}"),
            None => self.dice.maybe(35, || format!(" while {}", self.condition(&scope, 1))),
        };
        possible + &self.maybe(Feature::Annotations, 60, || format!(" weight {}", self.dice.below(5)))
    }

    /// The signals of a machine, or the signals and functions of the top level.
    pub fn derived(&self, owner: Option<usize>) -> Vec<String> {
        let owned = self.plan.derived.iter().enumerate().filter(|(_, it)| it.owner == owner);
        let declare = |(rank, it): (usize, &crate::plan::Derived)| {
            let outer = Scope { derived: rank, ..Scope::default() }.with_params("p", &it.params);
            let scope = owner.map_or(outer.clone(), |machine| self.inside(machine, &outer));
            let keyword = if it.params.is_empty() { "signal" } else { "fn" };
            let ty =
                if it.ty.is_range() && self.dice.percent(10) { "int".to_owned() } else { it.ty.to_string() };
            format!(
                "{keyword} {}{}: {ty} = {}",
                it.name,
                parameters(&it.params),
                self.value(&it.ty, &scope, 2)
            )
        };
        owned.map(declare).collect()
    }

    /// The arguments of a `send`, a call or a `corrupt`, with commas between them.
    pub fn values(&self, params: &[Type], scope: &Scope, depth: usize) -> String {
        list(params.iter().map(|ty| self.value(ty, scope, depth).to_string()))
    }
}
