//! A plant's signals, and their values at one moment.

use statecov_model::Place;
use statecov_model::expr::{Domain, Value, Variable};

/// What expressions and `step` call the simulated seconds.
pub const TIME: &str = "time";
/// What expressions call the environment's mode.
pub(super) const MODE: &str = "mode";

/// What gives a signal its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Nothing does, unless a mission sets it.
    Environment,
    /// Its rate.
    Equation,
    /// The FMU.
    Fmu,
    /// The controller.
    Output,
}

/// A float that changes with time.
#[derive(Clone, Debug)]
pub struct Signal {
    /// What expressions call it.
    pub name: String,
    /// What gives it its values.
    pub source: Source,
    /// Its first value, if that is given.
    pub first: Option<f64>,
    /// Whether expressions and `step` take it for a boolean, which is 0 or 1 elsewhere.
    pub is_boolean: bool,
    /// Where it is first named.
    pub place: Place,
}

impl Signal {
    pub(super) fn new(name: &str, source: Source, place: Place) -> Self {
        Self {
            name: name.to_owned(),
            source,
            first: None,
            is_boolean: false,
            place,
        }
    }

    pub(super) fn variable(&self) -> Variable {
        Variable::new(
            &self.name,
            if self.is_boolean {
                Domain::Bool
            } else {
                Domain::REALS
            },
        )
    }

    pub(super) fn value(&self, level: f64) -> Value {
        if self.is_boolean {
            Value::Bool(level != 0.0)
        } else {
            Value::real(level)
        }
    }
}

/// The position of the signal with this name. Letter case counts first, since `t` and `T` may both be there.
pub(super) fn find<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    let exact = names.clone().position(|it| it == wanted);
    exact.or_else(|| {
        names
            .clone()
            .position(|it| statecov_model::name::same(it, wanted))
    })
}

/// A plant and its controller at one time.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    /// The simulated seconds.
    pub time: f64,
    /// Each signal's value.
    pub levels: &'a [f64],
    /// The controller's state, which is empty until it is known.
    pub state: &'a str,
    /// The environment's mode, which is empty if it has no diagram.
    pub mode: &'a str,
}
