//! Kinds of step in which an implementation is known to depart from its spec.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Action, Reason};

/// A kind of step that tests go round. A step is of this kind if it fits all the fields that are given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Deviation {
    /// The id of a transition that it takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transition: Option<String>,
    /// An input or a message that arrives in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The arguments of that, unless any will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<Json>>,
    /// A fault that becomes active in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inject: Option<String>,
    /// A fault that ceases in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clear: Option<String>,
    /// Whether it must be a tick.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wait: bool,
    /// A state that it begins in, as `Machine.State`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// Why the project puts up with it.
    pub reason: String,
}

impl Deviation {
    /// The reason of each goal that is excluded because of it.
    pub fn exclusion(&self) -> Reason {
        format!("it needs {self}, which is a known deviation: {}", self.reason).into()
    }
}

/// The kind of step, in words.
impl fmt::Display for Deviation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let input = |name: &String| {
            let action = Action::Input { input: name.clone(), args: self.args.clone().unwrap_or_default() };
            format!("gets `{action}`")
        };
        let deeds = [
            self.input.as_ref().map(input),
            self.inject.as_ref().map(|fault| format!("injects `{fault}`")),
            self.clear.as_ref().map(|fault| format!("clears `{fault}`")),
            self.wait.then(|| "waits".into()),
            self.transition.as_ref().map(|id| format!("takes `{id}`")),
        ];
        let deeds = Vec::from_iter(deeds.into_iter().flatten());
        f.write_str("a step")?;
        self.state.iter().try_for_each(|state| write!(f, " from `{state}`"))?;
        if deeds.is_empty() { Ok(()) } else { write!(f, " that {}", deeds.join(" and ")) }
    }
}
