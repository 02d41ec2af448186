//! Joins run data, probe maps and specs into one coverage value, and renders it.

pub mod data;
