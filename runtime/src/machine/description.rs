//! What the rewriter tells the runtime of a machine, a function and a place in the source.

/// A machine's keys.
#[derive(Clone, Copy)]
pub struct Machine {
    /// Its name.
    pub name: &'static str,
    /// A hash of that name.
    pub key: u64,
    /// The same for machines whose state is the same field.
    pub family: u64,
    /// The `path:line` of its first part.
    pub at: &'static str,
    /// The placeholder states.
    pub transient: &'static [&'static str],
    /// How many levels of nested enums make a state.
    pub depth: u8,
    /// How many parts its state has, which is more than one for a tuple.
    pub parts: u8,
    /// Whether each new instance passes a [`Reason::Birth`].
    pub sees_births: bool,
}

/// What a machine's spec needs besides its variables.
pub struct Noting {
    /// How many of an instance's earlier transitions a sample lists.
    pub earlier: u8,
    /// The delays of its time events, in the clock's units. Times between the same two are alike.
    pub delays: &'static [u64],
}

/// A function whose calls are steps.
pub struct Method {
    /// Its machine.
    pub machine: Machine,
    /// Present if its steps note values.
    pub noting: Option<&'static Noting>,
    /// The function's name.
    pub name: &'static str,
    /// Its `path:line`.
    pub at: &'static str,
    /// How it holds its instance.
    pub access: Access,
    /// What else there is to know of it: a sum of [`traits`].
    pub traits: u8,
}

/// What a [`Method`] may be like.
pub mod traits {
    /// It needs no record of its own when its instance calls it.
    pub const PLAIN: u8 = 1;
    /// It is a `const fn`, which has no guard to end its step if it panics.
    pub const CONSTANT: u8 = 2;
    /// A reference to the state may outlast the call.
    pub const LENDS: u8 = 4;
    /// It may move the instance that it was given.
    pub const MOVES: u8 = 8;
    /// It may return a new instance.
    pub const BUILDS: u8 = 16;
    /// Its state is the whole instance, or its type.
    pub const WHOLE: u8 = 32;
    /// It is not one of the machine's own, so that the methods which it calls are steps.
    pub const LOOSE: u8 = 64;
    /// It only asks whether there is a next state, so the states that the method of its name returns inside it go nowhere.
    pub const QUERY: u8 = 128;
}

impl Method {
    #[inline(always)]
    pub(crate) fn is(&self, traits: u8) -> bool {
        self.traits & traits != 0
    }
}

/// How a function holds its instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// By `&mut`.
    Exclusive,
    /// By `&`, so other threads and tasks may change the state.
    Shared,
    /// By value, so its address means nothing after the call.
    Moved,
    /// In a local variable, which has no value yet.
    Local,
}

/// Where a probe of a write stands.
pub struct Site {
    /// Its `path:line`.
    pub at: &'static str,
    /// The function that holds it. Empty in a macro that is outside any.
    pub function: &'static str,
    /// What else there is to know of it: a sum of [`marks`].
    pub marks: u8,
}

/// What a [`Site`] may be like.
pub mod marks {
    /// Its writes are set-up.
    pub const SET_UP: u8 = 1;
    /// It is known to write a state, so that a place must be found.
    pub const SURE: u8 = 2;
    /// A [`Reason::Write`](super::Reason::Write) has announced it.
    pub const ANNOUNCED: u8 = 4;
    /// It writes only a part of the value that the probe is given.
    pub const PARTIAL: u8 = 8;
    /// It is in a trait's provided method, which has no step and is yet one of the instance's own.
    pub const PROVIDED: u8 = 16;
    /// It stores a mutable variable, which may be a copy of the instance that has made steps of its own.
    pub const DRAFT: u8 = 32;
}

impl Site {
    #[inline(always)]
    pub(crate) fn is(&self, marks: u8) -> bool {
        self.marks & marks != 0
    }
}

/// What happens to the value that a probe is given.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Action {
    /// It is about to be written.
    Writing,
    /// It has been written.
    Written,
    /// It has been written, unless the attempt failed.
    MaybeWritten,
    /// It has been written, and could not be read before.
    Overwritten,
    /// It is about to go to code that may have no probes.
    Lending,
    /// It has come back from there.
    Sampled,
    /// It is no state, whatever lay at its address before.
    Unrelated,
}

/// A field that leads to a machine's state.
pub struct Claim {
    /// The machine.
    pub machine: Machine,
    /// The part of a tuple that it leads to. None if the probe is given the instance.
    pub part: Option<u8>,
    /// Whether it is a field of the instance itself.
    pub is_first: bool,
    /// The path of the type that has the field, in a macro that other types may use too. Otherwise empty.
    pub owner: &'static str,
}

/// Why such a field is used.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Reason {
    /// A write follows at once.
    Write,
    /// A reference to it is made, which may go anywhere.
    Loan,
    /// The lines that follow belong to its state.
    Visit,
    /// It gets its first value.
    Birth,
}

/// How a function comes by a state that it has in a variable or returns.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Arrival {
    /// It is the variable's first value.
    First,
    /// The variable has been assigned, or declared again.
    Assigned,
    /// It is returned.
    Returned,
    /// The variable is as it was, but now lies in a closure that probes have put around the function's body.
    Enclosed,
    /// The instance goes on in another variable, which a struct update has made from it.
    Continued,
}
