//! Nominal behaviour: the interface, and the machines behind it.
//!
//! The `span` of anything that has a name is that name where it is declared.

use serde::Serialize;

use super::*;

/// A requirement that other things trace to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Requirement {
    /// Its name.
    pub name: String,
    /// What it demands.
    pub text: String,
    /// Its name in the source.
    pub span: Span,
}

/// A parameter of an event or a function.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Its declared type.
    pub ty: Type,
}

/// An input, an output or a message.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    /// Its name.
    pub name: String,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Which of the three it is.
    pub kind: EventKind,
    /// Its name in the source.
    pub span: Span,
}

/// Where an event comes from and goes to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// From the environment.
    Input {
        /// Its `while`.
        possible: Option<Expr>,
        /// Its share in usage-based tests; 1 unless stated.
        weight: u64,
    },
    /// To the environment.
    Output {
        /// How late an implementation may be with it.
        tolerance: Option<Duration>,
    },
    /// Between machines.
    Message {
        /// The channel that it is queued on.
        via: Option<ChannelId>,
    },
}

/// An asynchronous first-in, first-out queue.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Channel {
    /// Its name.
    pub name: String,
    /// How many messages it holds; at least 1.
    pub capacity: u32,
    /// How long a message may wait on it.
    pub deadline: Option<Duration>,
    /// Whether a delivery may be asked of it while it is empty, and then does nothing. Only in a copy that the tool makes.
    #[serde(skip)]
    pub is_polled: bool,
    /// Its name in the source.
    pub span: Span,
}

/// A function. No function or signal depends on itself, not even through an override.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// Its parameters.
    pub params: Vec<Param>,
    /// The declared type of its result.
    pub ty: Type,
    /// Its result.
    pub body: Expr,
    /// Its name in the source.
    pub span: Span,
}

/// A value derived from the configuration.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Signal {
    /// Its bare name.
    pub name: String,
    /// The machine that declares it, if one does.
    pub machine: Option<MachineId>,
    /// Its declared type.
    pub ty: Type,
    /// Its nominal value.
    pub value: Expr,
    /// Its name in the source.
    pub span: Span,
}

/// The part that a machine plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Role {
    Plant,
    Sensor,
    Controller,
    Actuator,
}

/// One machine instance, or the body of a mitigation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Machine {
    /// Its name, with the index of an instance: `Car[1]`, `Wheel[FrontLeft]`.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Its role.
    pub role: Option<Role>,
    /// The mitigation whose body this is.
    pub mitigation: Option<MitigationId>,
    /// Its outermost initial state.
    pub initial: StateId,
    /// All its states, nested ones too, in the order written.
    pub states: Vec<StateId>,
    /// Its variables.
    pub vars: Vec<VarId>,
    /// Its timers.
    pub timers: Vec<TimerId>,
    /// Its own transitions outside any state, `priority` ones too, in the order written.
    pub transitions: Vec<TransitionId>,
    /// The triggers (events and timers) that it `ignore`s in every state.
    pub ignores: Vec<Stimulus>,
    /// Its name in the source.
    pub span: Span,
}

/// A state.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct State {
    /// Its bare name.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Its machine.
    pub machine: MachineId,
    /// The state directly around it.
    pub parent: Option<StateId>,
    /// The initial one of the states directly inside it; `None` exactly if there are none.
    pub initial: Option<StateId>,
    /// Whether it is itself marked `final`; see [`Model::is_final`].
    pub is_final: bool,
    /// Its `entry` block.
    pub entry: Vec<Stmt>,
    /// Its `exit` block.
    pub exit: Vec<Stmt>,
    /// The machine's own transitions declared directly in it, in the order written.
    pub transitions: Vec<TransitionId>,
    /// What it `ignore`s.
    pub ignores: Vec<Stimulus>,
    /// Its name in the source.
    pub span: Span,
}

/// What happens when a variable is given a value outside its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Overflow {
    /// A run-time error.
    Error,
    /// It takes the nearest value.
    Clamp,
    /// It wraps around.
    Wrap,
}

/// A variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Var {
    /// Its bare name.
    pub name: String,
    /// Its machine.
    pub machine: MachineId,
    /// Its declared type.
    pub ty: Type,
    /// `clamp`, `wrap` or neither.
    pub overflow: Overflow,
    /// Its value at the start, which its type admits.
    pub initial: Value,
    /// The expression that gave `initial`.
    pub initial_span: Span,
    /// Its name in the source.
    pub span: Span,
}

/// A timer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Timer {
    /// Its bare name.
    pub name: String,
    /// Its machine.
    pub machine: MachineId,
    /// Its name in the source.
    pub span: Span,
}

/// What an `on` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stimulus {
    /// An input or a message.
    Event(EventId),
    /// One of the machine's timers.
    Timer(TimerId),
}

/// What starts a transition.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// `on`.
    On(Stimulus),
    /// `after`; the transition has a `source`.
    After(Duration),
    /// `every`.
    Every(Duration),
    /// `when`.
    When(Expr),
    /// `when .. for`.
    Debounce(Expr, Duration),
}

/// A transition. Its trigger, guard and block share one frame of locals.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Transition {
    /// Its id: `Valve.close`, `Car[1].Moving#2`, `M#1`, `flat[1]#1`.
    ///
    /// A fault's `in Car { .. }` over a whole array gives one transition for each instance, all with one id.
    pub id: String,
    /// The machine that takes it.
    pub machine: MachineId,
    /// The state that declares it (or that a fault's `in` names); `None` if it applies in every state.
    pub source: Option<StateId>,
    /// The fault whose extra transition it is. Such a one is not listed in its state or machine.
    pub fault: Option<FaultId>,
    /// Whether it is marked `priority`.
    pub priority: bool,
    /// Its trigger.
    pub trigger: Trigger,
    /// Its `if`.
    pub guard: Option<Expr>,
    /// Its `->`.
    pub target: Option<StateId>,
    /// Its block.
    pub body: Vec<Stmt>,
    /// The requirements that it traces to.
    pub traces: Vec<RequirementId>,
    /// The whole transition, from its label to its `traces`.
    pub span: Span,
    /// The trigger alone, from its keyword on.
    pub trigger_span: Span,
    /// The name of its target.
    pub target_span: Option<Span>,
}

impl Transition {
    /// One that nobody wrote, which `machine` takes on `stimulus` in every state, and which does nothing.
    pub fn on(machine: MachineId, stimulus: Stimulus) -> Transition {
        Transition {
            id: String::new(),
            machine,
            source: None,
            fault: None,
            priority: false,
            trigger: Trigger::On(stimulus),
            guard: None,
            target: None,
            body: Vec::new(),
            traces: Vec::new(),
            span: Span::NONE,
            trigger_span: Span::NONE,
            target_span: None,
        }
    }
}
