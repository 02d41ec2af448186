//! The rustc wrapper and the runtime: probed programs behave as before, and the counts are true.

mod builds;
mod compile_time;
mod constants;
mod counts;
mod fallback;
mod files;
mod linking;
mod macros;
mod tokens;
mod totals;
mod traps;
