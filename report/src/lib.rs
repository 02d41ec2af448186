//! Joins a statecov run into one coverage value, and renders it.
