//! Typed indices into the tables of a [`Model`](super::Model).

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $(index_vec::define_index_type! { $(#[$doc])* pub struct $name = u32; })*
    };
}

ids! {
    /// A source file.
    FileId,
    /// An enum type.
    EnumId,
    /// A requirement.
    RequirementId,
    /// An input, output or message.
    EventId,
    /// A channel.
    ChannelId,
    /// A function.
    FunctionId,
    /// A signal.
    SignalId,
    /// A machine instance, or a mitigation's body.
    MachineId,
    /// A state.
    StateId,
    /// A variable.
    VarId,
    /// A timer.
    TimerId,
    /// A transition.
    TransitionId,
    /// A fault instance.
    FaultId,
    /// An observer: a gate, an event or the condition of a property.
    NodeId,
    /// A fault tree.
    TreeId,
    /// A hazard.
    HazardId,
    /// A failure table.
    TableId,
    /// A row of a failure table.
    FailureId,
    /// A mitigation.
    MitigationId,
    /// A slot in the frame of one transition, block, function, signal, effect or condition.
    ///
    /// The parameters of the function, or of the event concerned (the trigger's, the input's in its
    /// `while`, the one that a fault drops or corrupts), take the first slots whether or not they are
    /// named. Each `let` and loop variable has a slot that no other name in scope with it shares.
    Local,
}
