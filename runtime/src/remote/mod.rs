//! The recorder for a target without files, such as a microcontroller.
//!
//! It judges and keeps next to nothing. Each probe becomes a [message](crate::wire), and the command plays those to
//! the usual recorder. What a probe learns is sent before it returns, so no crash or hang loses it.

pub mod calls;
pub mod count;
pub mod guest;
mod link;
pub mod name;
mod processor;
pub mod task;
pub mod thread;

/// How many times the least memory the user has allowed.
const SCALE: usize = 1
    << (cfg!(statecov_scale = "1") as usize
        + 2 * cfg!(statecov_scale = "2") as usize
        + 4 * cfg!(statecov_scale = "4") as usize);

/// By how much the tables grow. A log in memory takes that room for itself.
const TABLES: usize = if cfg!(statecov_transport = "memory") {
    1
} else {
    SCALE
};
