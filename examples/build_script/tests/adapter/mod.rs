//! An adapter for door.weave. It needs no other crate.
//!
//! Fill in `Implementation`. Then: rustc --edition 2021 adapter.rs && faultweave run door.weave -- ./adapter
//! Replies go to stdout, so log with `eprintln!`.

#![allow(dead_code, non_camel_case_types, unused_macros, unused_variables)]

use std::collections::VecDeque;
use std::io::{self, BufRead};

/// The enums of the spec.
pub mod spec {
}

/// Takes the outputs of the implementation, and gives it the values of `choose`.
#[derive(Default)]
pub struct Rig {
    /// Each output's name and arguments, as JSON.
    pub outputs: Vec<(&'static str, String)>,
    pub choices: Tokens,
}

impl Rig {
    /// The next value that the test has picked for a `choose` in this step.
    pub fn choose<T: Wire>(&mut self) -> T {
        T::read(&mut self.choices)
    }

    /// Sends the outputs so far. Call it yourself only under `--clock real`, as soon as one happens.
    pub fn flush(&mut self) {
        let object = |(name, args): (&str, String)| ["{\"name\":", name, ",\"args\":[", &args, "]}"].concat();
        let objects: Vec<String> = self.outputs.drain(..).map(object).collect();
        println!("{}{}{}", "{\"outputs\":[", objects.join(","), "]}");
    }

    fn report(&mut self, name: &'static str, args: &[String]) {
        self.outputs.push((name, args.join(",")));
    }

    /// Reports the output bolt(locked: bool).
    pub fn output_bolt(&mut self, locked: bool) {
        self.report("\"bolt\"", &[locked.write()]);
    }
}

// ---- Fill in from here ----

use door::Door;

/// Passes each stimulus to the code under test, and what that sends to the rig.
pub struct Implementation {
    door: Door,
}

impl Implementation {
    /// Starts the code afresh, with no fault active. In a test of a failure, `failure` is its name.
    pub fn reset(rig: &mut Rig, failure: Option<&str>) -> Self {
        Implementation { door: Door::default() }
    }

    /// Advances the clock of the code. Time is virtual, so there is no need to sleep.
    pub fn wait(&mut self, rig: &mut Rig, ms: u64) {
        self.drive(rig, |door| door.elapse(ms));
    }

    /// The input badge(valid: bool) arrives.
    pub fn input_badge(&mut self, rig: &mut Rig, valid: bool) {
        self.drive(rig, |door| door.show_badge(valid));
    }

    /// The input passed arrives.
    pub fn input_passed(&mut self, rig: &mut Rig) {
        self.drive(rig, Door::pass);
    }

    /// Does something to the door, and reports the bolt if it has moved.
    fn drive(&mut self, rig: &mut Rig, action: impl FnOnce(&mut Door)) {
        let was_locked = self.door.is_locked();
        action(&mut self.door);
        if self.door.is_locked() != was_locked {
            rig.output_bolt(!was_locked);
        }
    }
}

// ---- Fill in up to here ----

/// The strings, numbers and booleans of some JSON, as written. The types say how they nest.
pub type Tokens = VecDeque<String>;

/// The tokens of each field of a request; those before any field come under an empty key.
pub fn fields(json: &str) -> Vec<(String, Tokens)> {
    let (mut fields, mut token) = (vec![(String::new(), Tokens::new())], String::new());
    let (mut is_quoted, mut is_escaped) = (false, false);
    for letter in json.chars() {
        if is_quoted || !"{}[],: \t\r\n".contains(letter) {
            token.push(letter);
            is_quoted ^= letter == '"' && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
        } else if letter == ':' {
            fields.push((std::mem::take(&mut token).trim_matches('"').into(), Tokens::new()));
        } else if !token.is_empty() {
            fields.last_mut().unwrap().1.push_back(std::mem::take(&mut token));
        }
    }
    fields
}

/// A value of the spec.
pub trait Wire {
    fn read(tokens: &mut Tokens) -> Self;
    fn write(&self) -> String;
}

fn next(tokens: &mut Tokens) -> String {
    tokens.pop_front().expect("the test gives no further value in this step")
}

impl Wire for bool {
    fn read(tokens: &mut Tokens) -> Self {
        next(tokens).parse().expect("a boolean")
    }
    fn write(&self) -> String {
        self.to_string()
    }
}

impl Wire for i64 {
    fn read(tokens: &mut Tokens) -> Self {
        next(tokens).parse().expect("an integer")
    }
    fn write(&self) -> String {
        self.to_string()
    }
}

impl<T: Wire, const N: usize> Wire for [T; N] {
    fn read(tokens: &mut Tokens) -> Self {
        std::array::from_fn(|_| T::read(tokens))
    }
    fn write(&self) -> String {
        format!("[{}]", self.iter().map(T::write).collect::<Vec<_>>().join(","))
    }
}

macro_rules! named {
    ($type:ident: $($value:ident = $name:literal),*) => {
        impl Wire for spec::$type {
            fn read(tokens: &mut Tokens) -> Self {
                match next(tokens).as_str() {
                    $($name => Self::$value,)*
                    other => panic!("unknown value, so write the adapter anew: {other}"),
                }
            }
            fn write(&self) -> String {
                String::from(match self { $(Self::$value => $name,)* })
            }
        }
    };
}


/// Each failure's name, as JSON and plain.
const FAILURES: &[(&str, &str)] = &[];

fn perform(sut: &mut Implementation, rig: &mut Rig, kind: &str, subject: &str, args: &mut Tokens) {
    match (kind, subject) {
        ("wait_ms", ms) => sut.wait(rig, ms.parse().expect("a time")),
        ("input", "\"badge\"") => sut.input_badge(rig, Wire::read(args)),
        ("input", "\"passed\"") => sut.input_passed(rig),
        _ => panic!("unknown request, so write the adapter anew: {kind} {subject}"),
    }
}

fn main() {
    let (mut rig, mut sut) = (Rig::default(), None);
    for line in io::stdin().lock().lines() {
        let request = fields(&line.expect("a line of text"));
        let field = |keys: &[&str]| request.iter().find(|(key, _)| keys.contains(&key.as_str())).cloned();
        let tokens = |keys: &[&str]| field(keys).unwrap_or_default().1;
        rig.choices = tokens(&["choices"]);
        match field(&["wait_ms", "input", "set", "inject", "clear", "deliver"]) {
            Some((kind, subject)) => {
                let sut = sut.as_mut().expect("a reset comes first");
                perform(sut, &mut rig, &kind, &subject[0], &mut tokens(&["args", "value"]));
            }
            None => {
                let named = tokens(&["failure"]);
                let failure = FAILURES.iter().find(|(json, _)| named.iter().any(|it| it == json));
                drop(sut.take());
                sut = Some(Implementation::reset(&mut rig, failure.map(|(_, name)| *name)));
            }
        }
        rig.flush();
    }
}
