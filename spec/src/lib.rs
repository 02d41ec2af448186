//! State diagrams for statecov: readers, one model, and conformance.
//!
//! [`read`] turns a diagram into a [`Model`], and [`check`] judges what a run did against it. Nothing
//! here does I/O: files come from a [`Loader`].

pub mod accept;
pub mod aspect;
pub mod binding;
pub mod chart;
pub mod conformance;
pub mod data;
pub mod error;
pub mod expr;
pub mod generate;
pub mod infer;
pub mod label;
pub mod lint;
pub mod model;
pub mod name;
pub mod observed;
pub mod overlay;
pub mod pattern;
pub mod read;
pub mod scenario;
pub mod settings;
pub mod show;
pub mod unit;

pub use binding::{Binding, Fit};
pub use chart::{Action, Chart, Configuration, Route};
pub use conformance::{Conformance, check, validate};
pub use error::{Problem, SpecError, Warning};
pub use label::{Label, Trigger};
pub use model::{Arrow, ArrowId, ArrowKind, Kind, Model, Origin, Place, State, StateId};
pub use observed::{Code, Observed};
pub use overlay::Overlay;
pub use read::{Loader, read, read_one};
