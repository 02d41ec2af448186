//! Source in; probed source and a probe map out. Nothing here does I/O.

pub mod machine;
#[cfg(feature = "rewrite")]
pub mod map;
#[cfg(feature = "rewrite")]
pub mod unit;
