//! Goals as a suite stores them: their ids, what became of them, and why.
//!
//! Ids and reasons are text in a file. They are read into types here, and nowhere else.

use std::borrow::{Borrow, Cow};
use std::fmt::{self, Display};
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

/// What became of a goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Goal {
    /// Its id.
    pub id: GoalId,
    /// Whether a test covers it.
    pub status: Status,
    /// Why none does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub reason: Option<Reason>,
    /// If it is unknown and the project accepts that, the project's reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
}

impl Goal {
    /// A goal that a test covers.
    pub fn covered(id: GoalId) -> Goal {
        Goal { id, status: Status::Covered, reason: None, accepted: None }
    }

    /// A goal that no test covers.
    pub fn missed(id: GoalId, status: Status, reason: impl Into<Reason>) -> Goal {
        Goal { id, status, reason: Some(reason.into()), accepted: None }
    }

    /// Whether it is unknown, and not accepted.
    pub fn is_open(&self) -> bool {
        self.status == Status::Unknown && self.accepted.is_none()
    }

    /// Whether it is neither covered, nor infeasible, nor ruled out.
    pub fn is_undecided(&self) -> bool {
        self.status == Status::Unknown || self.reason == Some(Reason::DefaultWorkUsedUp)
    }
}

/// Whether a test covers a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// One does.
    Covered,
    /// It is proved that no run can.
    Infeasible,
    /// Neither is known.
    Unknown,
    /// An option, the rig or a mitigation rules it out.
    Excluded,
}

/// Declares [`GoalKind`] with the word that each kind's ids begin with.
macro_rules! goal_kinds {
    ($($kind:ident $word:literal,)*) => {
        /// What a goal is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum GoalKind {
            $(#[doc = concat!("Its ids begin with `", $word, "`.")] $kind,)*
            /// It is from a suite that was written by hand.
            Other,
        }

        impl GoalKind {
            /// The word that its ids begin with.
            pub fn word(self) -> &'static str {
                match self {
                    $(GoalKind::$kind => $word,)*
                    GoalKind::Other => "other",
                }
            }

            fn read(word: &str) -> GoalKind {
                match word {
                    $($word => GoalKind::$kind,)*
                    _ => GoalKind::Other,
                }
            }
        }
    };
}

goal_kinds! {
    Transition "transition",
    Hazard "hazard",
    Cause "cause",
    Scenario "scenario",
    Failure "failure",
    Mutant "mutant",
    Bug "bug",
    Effect "effect",
    Complete "complete",
    State "state",
    Pair "pair",
    Path "path",
    Def "def",
    Use "use",
    DuPath "du-path",
    Machine "machine",
    Message "message",
    MessagePath "message-path",
    Gate "gate",
    Events "events",
    NoEffect "no-effect",
    Sequence "sequence",
    Class "class",
    Mcdc "mcdc",
    Boundary "boundary",
    Requirement "requirement",
    Usage "usage",
}

impl GoalKind {
    /// Whether its goals are wrong copies of the spec, which a test covers by telling them from it.
    pub fn is_mutation(self) -> bool {
        matches!(self, GoalKind::Mutant | GoalKind::Bug | GoalKind::Effect)
    }

    /// The id of the goal of this kind that is about `subject`.
    pub fn id(self, subject: impl Display) -> GoalId {
        GoalId { text: format!("{}:{subject}", self.word()), kind: self }
    }
}

/// The id of a goal, such as `transition:Lamp.Lit#2`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct GoalId {
    text: String,
    kind: GoalKind,
}

impl GoalId {
    /// What the goal is about.
    pub fn kind(&self) -> GoalKind {
        self.kind
    }

    /// The id of a goal of the same kind, which has `more` at its end.
    pub fn with(&self, more: impl Display) -> GoalId {
        GoalId { text: format!("{}{more}", self.text), kind: self.kind }
    }
}

/// What all ids of the kind begin with.
impl From<GoalKind> for GoalId {
    fn from(kind: GoalKind) -> GoalId {
        GoalId { text: kind.word().into(), kind }
    }
}

impl From<String> for GoalId {
    fn from(text: String) -> GoalId {
        GoalId { kind: GoalKind::read(text.split(':').next().unwrap_or_default()), text }
    }
}

impl From<GoalId> for String {
    fn from(id: GoalId) -> String {
        id.text
    }
}

impl Deref for GoalId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for GoalId {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for GoalId {
    fn borrow(&self) -> &str {
        self
    }
}

impl std::hash::Hash for GoalId {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl PartialEq<&str> for GoalId {
    fn eq(&self, text: &&str) -> bool {
        self.text == *text
    }
}

impl Display for GoalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl JsonSchema for GoalId {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// Why no test covers a goal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Reason {
    /// No run lets a failure strike in a state.
    Obstacle(Obstacle),
    /// It is an undecided mutant, which suites of version 0.1.0 list as excluded.
    DefaultWorkUsedUp,
    /// These words say why. Nothing depends on which they are.
    Words(String),
}

impl Reason {
    /// How a file spells it.
    pub fn as_str(&self) -> &str {
        match self {
            Reason::Obstacle(obstacle) => obstacle.describe().0,
            Reason::DefaultWorkUsedUp => {
                "the work that the default suite spends on mutants was used up; --cover mutants spends more"
            }
            Reason::Words(words) => words,
        }
    }
}

impl From<String> for Reason {
    fn from(words: String) -> Reason {
        let mut known = Obstacle::ALL.map(Reason::Obstacle).into_iter().chain([Reason::DefaultWorkUsedUp]);
        known.find(|reason| reason.as_str() == words).unwrap_or(Reason::Words(words))
    }
}

impl From<&str> for Reason {
    fn from(words: &str) -> Reason {
        words.to_owned().into()
    }
}

impl From<Obstacle> for Reason {
    fn from(obstacle: Obstacle) -> Reason {
        Reason::Obstacle(obstacle)
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> String {
        reason.as_str().into()
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Why no run can let a failure strike in a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`describe` says what each means")]
pub enum Obstacle {
    Unreached,
    Passing,
    NotInjectable,
    NoTarget,
    NoPath,
}

impl Obstacle {
    const ALL: [Obstacle; 5] = [
        Obstacle::Unreached,
        Obstacle::Passing,
        Obstacle::NotInjectable,
        Obstacle::NoTarget,
        Obstacle::NoPath,
    ];

    /// Its word in a file, and what that means.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Obstacle::Unreached => ("unreached", "no run enters the state before the failure"),
            Obstacle::Passing => ("passing", "the state is only ever entered and left within one step"),
            Obstacle::NotInjectable => (
                "not-injectable",
                "the fault's `while` never holds in the state, whichever other faults come first",
            ),
            Obstacle::NoTarget => ("no-target", "the mitigation's rule has nowhere to go from the state"),
            Obstacle::NoPath => {
                ("no-path", "from the state, the mitigation never starts or never reaches a final state")
            }
        }
    }
}
