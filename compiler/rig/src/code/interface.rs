//! The functions of an adapter, under names that C, Python and Rust all accept.

use faultweave_model::ir::*;
use faultweave_model::suite::{Names, Tolerances};

use super::remark;
use crate::Subject;

/// What a parameter may not be called: the keywords and lower-case macros of the languages, and the templates' own names.
const RESERVED: &str = include_str!("../../templates/reserved.txt");

static SWITCH: Type = Type::Bool;

/// One function of an adapter.
pub struct Function<'m> {
    /// `input`, `set`, `fault`, `deliver` or `output`.
    pub request: &'static str,
    /// The name in the spec.
    pub subject: &'m str,
    /// The name in code.
    pub name: String,
    pub params: Vec<(String, &'m Type)>,
    /// A sentence for its comment.
    pub about: String,
}

/// An enum as code names it.
pub struct Enumeration<'m> {
    pub declared: &'m Enum,
    /// Its name in snake case, after `spec_`, and in camel case.
    pub snake: String,
    pub camel: String,
    /// Each value as a constant in capitals, and as a variant in camel case.
    pub values: Vec<(String, String)>,
}

pub struct Interface<'m> {
    pub model: &'m Model,
    pub stimuli: Vec<Function<'m>>,
    pub outputs: Vec<Function<'m>>,
    pub enums: IndexVec<EnumId, Enumeration<'m>>,
    pub tolerances: Tolerances,
}

impl<'m> Interface<'m> {
    pub fn of(subject: &'m Subject) -> Self {
        let (model, mut names) = (subject.tested(), Identifiers::default());
        let mut function = |request, subject: &'m str, params, about: String| Function {
            request,
            subject,
            name: names.snake(request, subject),
            params,
            about: remark(&about),
        };
        let (mut stimuli, mut outputs) = (Vec::new(), Vec::new());
        for (id, event) in model.events.iter_enumerated() {
            let mut names = Identifiers::reserved();
            let params = Vec::from_iter(event.params.iter().map(|it| (names.parameter(&it.name), &it.ty)));
            let typed =
                super::commas(&event.params, |it| format!("{}: {}", it.name, model.show_type(&it.ty)));
            let name = &event.name;
            let declared = if params.is_empty() { name.clone() } else { format!("{name}({typed})") };
            match (&event.kind, model.port(id)) {
                (EventKind::Input { .. }, Some(Port::Setting)) => {
                    let about =
                        format!("{name} has a new value. After a reset it is {}.", initial(model, event));
                    stimuli.push(function("set", name, params, about))
                }
                (EventKind::Input { .. }, _) => {
                    stimuli.push(function("input", name, params, format!("The input {declared} arrives.")))
                }
                (EventKind::Output { .. }, _) => {
                    outputs.push(function("output", name, params, format!("Reports the output {declared}.")))
                }
                (EventKind::Message { .. }, _) => {}
            }
        }
        for (_, fault) in model.faults.iter_enumerated().filter(|(id, _)| subject.injects(*id)) {
            let about = format!("The fault {} is switched on or off.", fault.name);
            stimuli.push(function("fault", &fault.name, vec![("active".into(), &SWITCH)], about));
        }
        for (id, channel) in model.channels.iter_enumerated() {
            if subject.part.is_none()
                || model.events.iter().any(|it| it.kind == EventKind::Message { via: Some(id) })
            {
                let about = format!(
                    "The oldest message on {} is handed over. If there is none, nothing happens.",
                    channel.name
                );
                stimuli.push(function("deliver", &channel.name, Vec::new(), about));
            }
        }
        let mut types = Identifiers::reserved();
        let enums = model.enums.iter().map(|declared| {
            let (snake, mut variants) = (names.snake("spec", &declared.name), Identifiers::reserved());
            let value = |value: &String| (names.snake(&snake, value).to_uppercase(), variants.camel(value));
            let values = declared.values.iter().map(value).collect();
            Enumeration { declared, camel: types.camel(&declared.name), snake, values }
        });
        Interface { model, stimuli, outputs, enums: enums.collect(), tolerances: model.tolerances() }
    }

    /// The names of an enum's value, as a constant and as a variant.
    pub fn value(&self, id: EnumId, json: &serde_json::Value) -> &(String, String) {
        let Enumeration { declared, values, .. } = &self.enums[id];
        let position = declared.values.iter().position(|it| json == it);
        &values[position.expect("the spec agrees with the values of the suite")]
    }
}

/// The value after a reset of what `setting` sets, which is a variable or else the state of a machine.
fn initial(model: &Model, setting: &Event) -> String {
    let var =
        model.vars.indices().find(|&var| model.var_name(var) == setting.name).map(|var| &model.vars[var]);
    let machine = model.machines.iter().find(|machine| machine.name == setting.name);
    let state = machine.map(|machine| model.states[model.initial_leaf(machine.initial)].name.clone());
    var.map(|var| model.show_value(&var.ty, &var.initial)).or(state).unwrap_or_default()
}

/// Gives out identifiers of ASCII letters, digits and single underscores, each once.
#[derive(Default)]
pub struct Identifiers(Names);

impl Identifiers {
    fn reserved() -> Identifiers {
        let mut names = Names::default();
        RESERVED.split_whitespace().for_each(|word| drop(names.claim(word)));
        Identifiers(names)
    }

    /// `prefix_` and then `name` in snake case.
    pub fn snake(&mut self, prefix: &str, name: &str) -> String {
        self.0.claim(&format!("{prefix}_{}", words(name).join("_")))
    }

    /// A name that hides no function or type that the generated code uses.
    fn parameter(&mut self, name: &str) -> String {
        let words = words(name);
        let is_taken = ["fw", "spec", "input", "set", "fault", "deliver"].contains(&words[0].as_str())
            && words.len() > 1;
        let prefix = if is_taken || words[0].starts_with(char::is_numeric) { "p_" } else { "" };
        self.0.claim(&format!("{prefix}{}", words.join("_")))
    }

    fn camel(&mut self, name: &str) -> String {
        let camel: String = words(name).iter().map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        self.0.claim(&if camel.starts_with(char::is_numeric) { format!("V{camel}") } else { camel })
    }
}

/// The words of a name, in lower-case ASCII; at least one. Other letters are spelt by their numbers.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        match letter {
            'A'..='Z' if previous.is_ascii_lowercase() => spaced.extend([' ', letter]),
            _ if letter.is_ascii_alphanumeric() => spaced.push(letter),
            _ if letter.is_alphanumeric() => spaced += &format!("u{:04x}", u32::from(letter)),
            _ => spaced.push(' '),
        }
        previous = letter;
    }
    let words = Vec::from_iter(spaced.split_whitespace().map(str::to_ascii_lowercase));
    if words.is_empty() { vec!["x".into()] } else { words }
}
