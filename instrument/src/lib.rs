//! Source in; probed source and a probe map out. Nothing here does I/O.

#[cfg(feature = "rewrite")]
pub mod exclusion;
pub mod machine;
#[cfg(feature = "rewrite")]
pub mod map;
#[cfg(feature = "rewrite")]
pub mod narrowing;
#[cfg(feature = "rewrite")]
pub mod unit;
