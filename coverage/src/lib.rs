//! Joins runs, probe maps and models, and works out totals, gaps and gates. It renders nothing.
//!
//! Units and [`data`] files make a [`Run`]; a run and its specs make a [`Coverage`].

#![forbid(unsafe_code)]

mod cost;
pub mod data;
pub mod document;
pub mod dwarf;
pub mod gate;
mod join;
mod machine;
mod metric;
mod notes;
mod own;
pub mod requirements;
pub mod review;
pub mod run;
pub mod saved;
mod source;
pub mod words;

pub use cost::{Cost, Footprint};
pub use join::coverage::*;
pub use join::narrow::RankedGap;
pub use join::tally::{Tally, ways_taken};
pub use machine::Condensed;
pub use machine::gap::{Gap, RuledOut};
pub use machine::result::*;
pub use metric::{Metric, Total, Totals};
pub use notes::{Exclusion, Warning};
pub use own::keys::{Never, OwnKeys};
pub use run::{FileId, Frame, Location, Occurrence, Run};
pub use source::file::*;
pub use statecov_analysis::deed::Deed;
pub use statecov_instrument::map::{BranchKind, Span};
pub use statecov_instrument::options::Metrics;
pub use statecov_instrument::unit::Unmeasured;
pub use statecov_model::decision::{Boundary, McdcForm};
