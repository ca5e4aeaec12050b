//! Changing every id and every place in a model, to put it beside others or to close the gaps in it.

use std::sync::Arc;

use super::*;

/// Which table of a model an id is for. Enums are not among them, since types are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum IdKind {
    Requirement,
    Event,
    Channel,
    Function,
    Signal,
    Machine,
    State,
    Var,
    Timer,
    Transition,
    Fault,
    Node,
    Tree,
    Table,
    Mitigation,
}

impl IdKind {
    /// How many kinds there are.
    pub const COUNT: usize = IdKind::Mitigation as usize + 1;
}

/// What ids and places become.
pub trait Renumbering {
    /// The new value of an id.
    fn id(&mut self, kind: IdKind, id: usize) -> usize;

    /// The new value of a place other than [`Span::NONE`].
    fn span(&mut self, span: Span) -> Span {
        span
    }
}

impl<F: FnMut(IdKind, usize) -> usize> Renumbering for F {
    fn id(&mut self, kind: IdKind, id: usize) -> usize {
        self(kind, id)
    }
}

/// Something that holds ids or places.
pub trait Renumber {
    /// Changes them all. Nothing moves within its table.
    fn renumber(&mut self, by: &mut impl Renumbering);
}

impl Model {
    /// The length of each table, by [`IdKind`].
    pub fn lengths(&self) -> [usize; IdKind::COUNT] {
        [
            self.requirements.len(),
            self.events.len(),
            self.channels.len(),
            self.functions.len(),
            self.signals.len(),
            self.machines.len(),
            self.states.len(),
            self.vars.len(),
            self.timers.len(),
            self.transitions.len(),
            self.faults.len(),
            self.nodes.len(),
            self.trees.len(),
            self.tables.len(),
            self.mitigations.len(),
        ]
    }

    /// Adds all that `other` declares, but for its enums. It must have the ids that it then has here.
    pub fn append(&mut self, other: Model) {
        macro_rules! append {
            ($($table:ident)*) => { $(self.$table.extend(other.$table);)* };
        }
        append!(requirements events channels functions signals machines states vars timers transitions faults groups);
        append!(nodes trees hazards invariants responses properties scenarios tables failures mitigations);
    }

    /// Each id that does not begin with another: all but those of states, variables, nodes and the like.
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let mut names = Vec::new();
        macro_rules! add {
            ($($table:ident)* => $name:expr) => { $(names.extend(self.$table.iter_mut().map($name));)* };
        }
        add!(requirements events channels functions machines faults groups tables failures mitigations => |it| &mut it.name);
        add!(trees hazards invariants responses properties scenarios => |it| &mut it.claim.name);
        add!(transitions => |it| &mut it.id);
        let signals = self.signals.iter_mut().filter(|it| it.machine.is_none()).map(|it| &mut it.name);
        names.into_iter().chain(signals)
    }
}

macro_rules! ids {
    ($($id:ident: $kind:ident,)*) => {$(
        impl Renumber for $id {
            fn renumber(&mut self, by: &mut impl Renumbering) {
                *self = by.id(IdKind::$kind, self.index()).into();
            }
        }
    )*};
}

ids! {
    RequirementId: Requirement, EventId: Event, ChannelId: Channel, FunctionId: Function, SignalId: Signal,
    MachineId: Machine, StateId: State, VarId: Var, TimerId: Timer, TransitionId: Transition, FaultId: Fault,
    NodeId: Node, TreeId: Tree, TableId: Table, MitigationId: Mitigation,
}

/// Each struct names the fields that hold ids or places, then all others. So a new field cannot be overlooked.
macro_rules! structs {
    ($($name:ident { $($field:ident),* } { $($other:ident),* })*) => {$(
        impl Renumber for $name {
            fn renumber(&mut self, by: &mut impl Renumbering) {
                let $name { $($field,)* $($other: _,)* } = self;
                $($field.renumber(by);)*
            }
        }
    )*};
}

structs! {
    Model {
        enums, requirements, events, channels, functions, signals, machines, states, vars, timers, transitions, faults,
        groups, nodes, trees, hazards, invariants, responses, properties, scenarios, tables, failures, mitigations, parts
    } { tick_ms, declares_tick, files, ports, is_fenced }
    Part { span, component_span } { name, title, component, component_title, parameters, parent }
    Enum { span } { name, values }
    Requirement { span } { name, text }
    Event { kind, span } { name, params }
    Channel { deadline, span } { name, capacity, is_polled }
    Function { body, span } { name, params, ty }
    Signal { machine, value, span } { name, ty }
    Machine { mitigation, initial, states, vars, timers, transitions, ignores, span } { name, title, role }
    State { machine, parent, initial, entry, exit, transitions, ignores, span } { name, title, is_final }
    Var { machine, initial_span, span } { name, ty, overflow, initial }
    Timer { machine, span } { name }
    Transition {
        machine, source, fault, trigger, guard, target, body, traces, span, trigger_span, target_span
    } { id, priority }
    Fault { possible, effects, span } { name, title, transient, external, figure }
    Effect { kind, span } {}
    Group { members, span } { name, title, beta }
    Node { tree, gate, span } { name, title, figure }
    Sequence { stages, breakers } {}
    SiteVisit { site, condition } {}
    Claim { traces, span } { name, title, tolerates }
    Tree { claim, top, explains } {}
    Hazard { claim, node } {}
    Invariant { claim, node } {}
    Response { claim, cause, effect, bound } {}
    Property { claim, formula } {}
    Scenario { claim, stages, avoid } {}
    Table { span } { name, title, mission_ms }
    Failure {
        table, fault, applies, mitigation, detected, safe, traces, span
    } { name, title, severity, rate, ratio, loss, cost, item, effect, cause, note }
    Mitigation { machine, rule, span } { name, title, alongside }
    Expr { kind, span } { ty }
    Counter { lo, hi } { local }
    Subscript { index } { first, len }
    Stmt { kind, span } {}
    Duration { span } { ticks }
}

/// Each enum has a pattern for each of its variants, with the parts of that which hold ids or places.
macro_rules! enums {
    ($($name:ident { $($pattern:pat => $($part:ident)*,)* })*) => {$(
        impl Renumber for $name {
            fn renumber(&mut self, by: &mut impl Renumbering) {
                match self { $($pattern => { $($part.renumber(by);)* })* }
            }
        }
    )*};
}

enums! {
    EventKind {
        Self::Input { possible, .. } => possible, Self::Output { tolerance } => tolerance, Self::Message { via } => via,
    }
    Stimulus { Self::Event(event) => event, Self::Timer(timer) => timer, }
    Trigger {
        Self::On(stimulus) => stimulus, Self::After(wait) | Self::Every(wait) => wait, Self::When(test) => test,
        Self::Debounce(test, wait) => test wait,
    }
    EffectKind {
        Self::Override(signal, value) => signal value, Self::Hold(signal) => signal, Self::Tamper(event, how) => event how,
        Self::Block(transition) | Self::Extra(transition) => transition, Self::Freeze(machine) => machine,
        Self::Send(event, args) => event args, Self::Triggers(fault) => fault,
    }
    Tamper { Self::Drop(test) => test, Self::Corrupt(args) => args, Self::Delay(wait) => wait, Self::Duplicate =>, }
    Gate {
        Self::Condition(test) => test, Self::Basic(fault) => fault, Self::Sequence(sequence) => sequence,
        Self::Same(a) | Self::Not(a) | Self::Latched(a) => a, Self::Xor(a, b) | Self::Inhibit(a, b) => a b,
        Self::And(all) | Self::Or(all) | Self::AtLeast(_, all) | Self::Pand(all) => all,
        Self::Held(limit, a) | Self::Within(limit, a) | Self::Total(limit, a) => limit a,
    }
    Site {
        Self::Tried(id) | Self::Watched(id) | Self::Taken(id) => id, Self::Statement(machine, span) => machine span,
    }
    Ltl {
        Self::Atom(node) => node, Self::Logic(_, a, b) | Self::Until(a, b) => a b,
        Self::Not(a) | Self::Next(a) | Self::Always(a) | Self::Eventually(a) => a,
    }
    Rule {
        Self::Rollback { to, .. } | Self::Rollforward(to) | Self::Deferred(to) => to,
        Self::Resume | Self::Stop | Self::Retry(_) | Self::Internal =>,
    }
    ExprKind {
        Self::Var(pick) => pick, Self::Signal(pick) => pick, Self::InState(pick) => pick, Self::Active(pick) => pick,
        Self::Len(channel) => channel, Self::Sent(event, None) => event, Self::Sent(event, Some((_, test))) => event test,
        Self::Node(node) | Self::Previously(node) => node, Self::Took(transition) => transition,
        Self::Unary(_, a) | Self::Repeat(a, _) => a, Self::If(test, a, b) => test a b,
        Self::Binary(_, a, b) | Self::Logic(_, a, b) | Self::Index(a, b) | Self::ChooseRange(a, b) => a b,
        Self::Array(all) | Self::ChooseAmong(all) => all, Self::Call(function, args) => function args,
        Self::Quantified(_, counter, body) => counter body, Self::Position(subscripts) => subscripts,
        Self::Literal(_) | Self::Local(_) | Self::Nominal | Self::Ticked =>,
    }
    StmtKind {
        Self::Assign { var, indices, value, .. } => var indices value, Self::Let(_, value) => value,
        Self::Send(event, args) => event args, Self::If(test, a, b) => test a b, Self::For(counter, body) => counter body,
        Self::Start(timer, wait) => timer wait, Self::Stop(timer) => timer,
    }
}

impl Renumber for Span {
    fn renumber(&mut self, by: &mut impl Renumbering) {
        if *self != Span::NONE {
            *self = by.span(*self);
        }
    }
}

impl<Id: Renumber + Clone> Renumber for Pick<Id> {
    fn renumber(&mut self, by: &mut impl Renumbering) {
        match self {
            Pick::One(id) => id.renumber(by),
            Pick::Indexed { index, options, .. } => {
                index.renumber(by);
                Arc::make_mut(options).iter_mut().for_each(|id| id.renumber(by));
            }
        }
    }
}

impl<T: Renumber> Renumber for Box<T> {
    fn renumber(&mut self, by: &mut impl Renumbering) {
        T::renumber(self, by);
    }
}

impl<T: Renumber> Renumber for Option<T> {
    fn renumber(&mut self, by: &mut impl Renumbering) {
        self.iter_mut().for_each(|it| it.renumber(by));
    }
}

impl<T: Renumber> Renumber for Vec<T> {
    fn renumber(&mut self, by: &mut impl Renumbering) {
        self.iter_mut().for_each(|it| it.renumber(by));
    }
}

impl<I: index_vec::Idx, T: Renumber> Renumber for IndexVec<I, T> {
    fn renumber(&mut self, by: &mut impl Renumbering) {
        self.raw.renumber(by);
    }
}

impl<A: Renumber, B: Renumber> Renumber for (A, B) {
    fn renumber(&mut self, by: &mut impl Renumbering) {
        self.0.renumber(by);
        self.1.renumber(by);
    }
}
