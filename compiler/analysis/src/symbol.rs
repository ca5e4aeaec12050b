//! What a name can stand for.

use std::fmt;
use std::sync::Arc;

use faultweave_syntax::TextSize;

macro_rules! kinds {
    ($($kind:ident = $noun:literal,)*) => {
        /// A kind of thing that is declared.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Kind { $(#[doc = $noun] $kind,)* }

        impl Kind {
            /// What messages call it, with its article.
            pub fn described(self) -> &'static str {
                match self { $(Self::$kind => $noun,)* }
            }
        }
    };
}

kinds! {
    Tick = "a tick",
    Const = "a constant",
    Type = "a type",
    Enum = "an enum",
    Function = "a function",
    Signal = "a signal",
    Input = "an input",
    Output = "an output",
    Message = "a message",
    Channel = "a channel",
    Requirement = "a requirement",
    Machine = "a machine",
    Fault = "a fault",
    Invariant = "an invariant",
    Hazard = "a hazard",
    Tree = "a tree",
    Failures = "a failure table",
    Mitigation = "a mitigation",
    Response = "a response",
    Property = "a property",
    Scenario = "a scenario",
    Common = "a common-cause group",
    Index = "an index",
    Param = "a parameter",
    Value = "a value",
    Var = "a variable",
    Timer = "a timer",
    State = "a state",
    Label = "a label",
    Gate = "a gate",
    Event = "an event",
    Failure = "a failure",
    Local = "a local name",
}

impl Kind {
    /// What messages call it, without an article.
    pub fn noun(self) -> &'static str {
        self.described().split_once(' ').map_or("", |(_, noun)| noun)
    }

    /// Members of one declaration need different names only if this is the same for them.
    pub(crate) fn namespace(self) -> Self {
        match self {
            Self::Index | Self::Signal | Self::Timer => Self::Var,
            Self::Event => Self::Gate,
            other => other,
        }
    }
}

/// A declared thing, known by its name. So it survives edits, and is the same in every system that has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// What it is.
    pub kind: Kind,
    /// Its name, without backticks.
    pub name: Arc<str>,
    /// The top-level declaration that it is in, unless it is one.
    pub owner: Option<Arc<str>>,
    /// For a [`Kind::Local`], where in its owner it is declared.
    pub offset: Option<TextSize>,
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.owner {
            Some(owner) if self.offset.is_none() => write!(f, "{owner}.{}", self.name),
            _ => f.write_str(&self.name),
        }
    }
}

/// What is done with a symbol where it is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// It is declared.
    Declare,
    /// Its value is read, a timer is stopped, or it is otherwise referred to.
    Read,
    /// A variable is assigned, or a timer started.
    Write,
    /// An event is sent.
    Send,
    /// A transition is triggered by it.
    Receive,
    /// It is in an `ignore`.
    Ignore,
    /// A fault acts on it.
    Affect,
}
