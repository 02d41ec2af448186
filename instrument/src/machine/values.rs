//! What a machine's spec wants to know of each step.

/// What a machine's spec wants to know of each step. Expressions and patterns are Rust source.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Values {
    /// Each variable's name, its expression and its [writer](Self::VALUE).
    pub variables: Vec<[String; 3]>,
    /// The clock's expression.
    pub clock: Option<String>,
    /// The events' parameters.
    pub parameters: Vec<Parameter>,
    /// How many of an instance's earlier transitions to record with a step.
    pub earlier: u8,
    /// The delays of the time events in the clock's units, sorted. Empty if they are not known.
    pub delays: Vec<u64>,
}

/// One parameter of an event.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Parameter {
    /// The event's name.
    pub event: String,
    /// Its own.
    pub name: String,
    /// Its expression, if that is not just its name.
    pub rust: Option<String>,
    /// The pattern that binds it, if the event is a variant.
    pub pattern: Option<String>,
    /// Its [writer](Values::VALUE).
    pub writer: String,
}

impl Values {
    /// A *writer* is statements that spell a value out for `__statecov_out`, and this stands for the value in them. An empty
    /// one leaves that to the runtime.
    pub const VALUE: &str = "__statecov_value";
}

/// [`Values`], ready to plan with.
pub(super) struct Noting {
    /// Statements that write the variables and the clock, from a reference to the root.
    pub from_root: String,
    /// Each with its expression.
    pub parameters: Vec<(Parameter, proc_macro2::TokenStream)>,
    /// The runtime's `Noting`.
    pub descriptor: String,
}
