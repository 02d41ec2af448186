//! Joins run data, probe maps and specs into one coverage value, and renders it.
//!
//! Units and [`data`] files make a [`Run`]; a run and its specs make a [`Coverage`].

pub mod coverage;
pub mod data;
pub mod dwarf;
pub mod gate;
pub mod html;
pub mod render;
pub mod requirements;
pub mod review;
pub mod run;

pub use coverage::Coverage;
pub use run::Run;
