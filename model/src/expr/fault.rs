//! Why an expression may have no value.

use std::sync::Arc;

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Fault {
    /// It reads a variable or parameter whose value is not known.
    #[error("the value of `{0}` was not recorded")]
    Unknown(Arc<str>),
    /// It depends on which state is or was active, and that is not known.
    #[error("it is not known which state was active")]
    UnknownState,
    /// It depends on when a state was entered, and that is not known.
    #[error("it is not known when the state was entered")]
    UnknownTime,
    /// It depends on quoted words.
    #[error("it depends on prose")]
    Prose,
    /// It would take too long.
    #[error("it visits too many items")]
    TooMuchWork,
    /// It divides by zero.
    #[error("it divides by zero")]
    DivisionByZero,
    /// A result does not fit 128 bits.
    #[error("it overflows")]
    Overflow,
    /// It reads an item that a collection does not have.
    #[error("it reads an item that is not there")]
    NoSuchItem,
    /// Its value is `None`, where a boolean or a number is needed.
    #[error("it is undefined")]
    Undefined,
    /// It follows a role that may have one object, and has several.
    #[error("`{0}` has several objects")]
    Several(Arc<str>),
    /// A query calls itself on the same object, or too deeply.
    #[error("the recursion of `{0}()` does not end")]
    Recursion(Arc<str>),
}

impl Fault {
    /// Whether the values are at fault, as opposed to what is known about them.
    pub fn is_undefined(&self) -> bool {
        matches!(
            self,
            Self::DivisionByZero
                | Self::Overflow
                | Self::NoSuchItem
                | Self::Undefined
                | Self::Several(_)
                | Self::Recursion(_)
        )
    }
}
