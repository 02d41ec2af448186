//! Statecharts for statecov: their meaning, their data, and conformance.
//!
//! A [`Model`] is a diagram, whatever its format was, and [`check`] judges what a run did against it.
//! Nothing here does I/O: files come from a [`Loader`].

#![forbid(unsafe_code)]

pub mod aspect;
pub mod binding;
pub mod brackets;
pub mod chart;
pub mod conformance;
pub mod data;
pub mod decision;
pub mod draft;
pub mod error;
pub mod expr;
pub mod journal;
pub mod label;
pub mod lint;
pub mod model;
pub mod name;
pub mod observed;
pub mod overlay;
pub mod pattern;
mod place;
pub mod sequence;
pub mod settings;
pub mod sheet;
pub mod show;
pub mod simulation;
pub mod unit;

pub use binding::{Binding, Fit};
pub use chart::{Action, Chart, Configuration, Route};
pub use conformance::{Conformance, check, validate};
pub use error::{Problem, SpecError, Warning};
pub use label::{Label, Trigger};
pub use model::{Arrow, ArrowId, ArrowKind, Kind, Model, Origin, State, StateId};
pub use observed::{Code, Observed};
pub use overlay::Overlay;
pub use place::{Lines, Place};
pub use settings::Loader;
