//! The runs and the places that results point to.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use faultweave_model::Model;
use faultweave_model::interp::{self, Interpreter, Stop};
use faultweave_model::ir::{Place, Span};
use faultweave_model::story::Scene;
use faultweave_model::suite::Run;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use crate::context::with_stack;
use crate::text::{scenes, show};

/// A run of a spec, such as a counterexample. It displays as a table of steps, each with what happens in it.
#[derive(Clone)]
pub struct Trace {
    pub(crate) model: Arc<Model>,
    pub(crate) moves: interp::Trace,
    /// In an endless run, the first of the moves that repeat.
    pub(crate) loop_start: Option<usize>,
}

impl Trace {
    pub(crate) fn new(model: &Arc<Model>, moves: &interp::Trace) -> Trace {
        Trace { model: Arc::clone(model), moves: moves.clone(), loop_start: None }
    }

    /// Its steps with their outputs, as its JSON has them.
    pub fn run(&self) -> Run {
        with_stack(|| Run::record_endless(&Interpreter::new(&self.model), &self.moves, self.loop_start))
    }

    pub(crate) fn story(&self) -> Vec<Scene> {
        with_stack(|| Interpreter::new(&self.model).story(&self.moves, self.loop_start))
    }

    /// The run-time error in which it ends, if it does.
    pub(crate) fn error(&self) -> Option<(String, Location)> {
        match self.end()? {
            Err(Stop::Error(error)) => Some((error.to_string(), Location::new(&self.model, error.span))),
            _ => None,
        }
    }

    /// Where it goes wrong: at its error, or else in the first state that is not final.
    pub fn culprit(&self) -> Option<Location> {
        let Ok(config) = self.end()? else { return self.error().map(|(_, place)| place) };
        let mut states = self.model.behaviour().map(|(machine, _)| config.states[machine]);
        let stuck = states.find(|&it| !self.model.is_final(it))?;
        Some(Location::new(&self.model, self.model.states[stuck].span))
    }

    fn end(&self) -> Option<Result<interp::Config, Stop>> {
        with_stack(|| Some(Interpreter::new(&self.model).last_outcome(&self.moves)?.end))
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, |f| f.write_str(&scenes(&self.story(), 0, self.loop_start)))
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.run().fmt(f)
    }
}

impl Serialize for Trace {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.run().serialize(to)
    }
}

impl JsonSchema for Trace {
    fn schema_name() -> Cow<'static, str> {
        Run::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        Run::schema_id()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Run::json_schema(generator)
    }
}

/// The text of a spec that something is about. It displays, and dereferences, as the [`Place`] where that begins.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Location {
    place: Place,
    #[doc(hidden)]
    #[serde(skip)]
    pub span: Span,
}

impl Location {
    pub(crate) fn new(model: &Model, span: Span) -> Location {
        Location { place: model.place(span), span }
    }
}

impl Deref for Location {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.place
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(f)
    }
}
