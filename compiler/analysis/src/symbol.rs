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
    Component = "a component",
    Part = "a part",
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
    /// The declaration that it is a member of, unless it is a declaration itself.
    pub owner: Option<Arc<str>>,
    /// The component that it or its owner is declared in.
    pub component: Option<Arc<str>>,
    /// For a local name or the index of a member, where in its owner it is declared.
    pub offset: Option<TextSize>,
}

impl Symbol {
    /// The symbol of one of its members.
    pub(crate) fn member(&self, kind: Kind, name: &str) -> Symbol {
        let (owner, component) = (Some(self.name.clone()), self.component.clone());
        Symbol { kind, name: name.into(), owner, component, offset: None }
    }

    /// The name of the declaration that it is, or is a member of.
    pub fn declaration(&self) -> &Arc<str> {
        self.owner.as_ref().unwrap_or(&self.name)
    }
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
    /// An event is given to a part, or a parameter gets an argument.
    Pass,
}
