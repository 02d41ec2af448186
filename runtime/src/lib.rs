//! The recorder that statecov links into probed programs. It records, and judges nothing.
//!
//! Nobody depends on it for its code: the command compiles [`SOURCES`] with the user's rustc, optimised,
//! and injects the result as `::__statecov`. It never uses the global allocator, which may be probed code.
//!
//! It is the one place with `unsafe`. The public functions are for generated code alone, which keeps the
//! promises that they state.
//!
//! Its core counts, follows steps and names states with `core` alone. Each file that needs a host says
//! `extern crate std`. For a target without files, `remote` takes the place of the core.

#![cfg_attr(not(test), no_std)]

pub mod constant;
pub mod layout;
pub mod machine;
pub mod name;
#[cfg(any(statecov_remote, not(statecov_injected)))]
pub mod wire;

mod compare;
mod probe;

#[cfg(not(statecov_remote))]
pub mod blocks;
#[cfg(not(statecov_remote))]
mod context;
#[cfg(not(statecov_remote))]
mod count;
#[cfg(not(statecov_remote))]
mod doctest;
#[cfg(not(statecov_remote))]
mod index;
#[cfg(not(statecov_remote))]
mod lock;
#[cfg(not(statecov_remote))]
mod memory;
#[cfg(not(statecov_remote))]
pub mod plant;
#[cfg(not(statecov_remote))]
mod spawn;
#[cfg(not(statecov_remote))]
mod store;
#[cfg(not(statecov_remote))]
mod sys;
#[cfg(not(statecov_remote))]
mod table;
#[cfg(not(statecov_remote))]
mod test_name;
#[cfg(not(statecov_remote))]
mod thread;

#[cfg(statecov_remote)]
mod remote;
#[cfg(statecov_remote)]
use remote::{count, thread};

#[cfg(not(statecov_injected))]
mod gate;
#[cfg(statecov_injected)]
use __statecov_gate as gate;

pub use compare::{Operand, OperandLabel, against, left, pair, right};
#[doc(hidden)]
pub use core::{
    any::type_name,
    concat, file, line, module_path,
    ops::ControlFlow::{Break, Continue},
    option::Option::{None, Some},
    option_env as kept,
    result::Result::{Err, Ok},
    sync::atomic::Ordering::Relaxed,
    task::Poll::Ready,
};
pub use count::hit;
pub use probe::*;

#[cfg(not(statecov_injected))]
macro_rules! sources {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $path)))),*] };
}

/// Each file that is injected, with its text. The roots are `lib.rs` and `gate.rs`.
#[cfg(not(statecov_injected))]
pub const SOURCES: &[(&str, &str)] = sources![
    "blocks.rs",
    "compare.rs",
    "constant.rs",
    "context.rs",
    "count.rs",
    "doctest.rs",
    "gate.rs",
    "index.rs",
    "layout.rs",
    "lib.rs",
    "lock.rs",
    "machine/births.rs",
    "machine/calls.rs",
    "machine/change.rs",
    "machine/description.rs",
    "machine/entry.rs",
    "machine/follow.rs",
    "machine/guest.rs",
    "machine/inner.rs",
    "machine/instance.rs",
    "machine/journal.rs",
    "machine/lone.rs",
    "machine/meeting.rs",
    "machine/mod.rs",
    "machine/observe.rs",
    "machine/outcome.rs",
    "machine/place.rs",
    "machine/polled.rs",
    "machine/reading.rs",
    "machine/search.rs",
    "machine/spill.rs",
    "machine/step.rs",
    "machine/steps.rs",
    "machine/task.rs",
    "machine/turn.rs",
    "machine/values.rs",
    "machine/watch.rs",
    "machine/write.rs",
    "memory.rs",
    "name/debug.rs",
    "name/mod.rs",
    "name/owned.rs",
    "name/pointer.rs",
    "name/select.rs",
    "name/spelling.rs",
    "name/standard.rs",
    "name/trail.rs",
    "name/types.rs",
    "name/value.rs",
    "name/walk.rs",
    "plant/controller.rs",
    "plant/fmu.rs",
    "plant/link.rs",
    "plant/mod.rs",
    "plant/protocol.rs",
    "probe.rs",
    "remote/calls.rs",
    "remote/count.rs",
    "remote/guest.rs",
    "remote/link.rs",
    "remote/mod.rs",
    "remote/name.rs",
    "remote/processor.rs",
    "remote/task.rs",
    "remote/thread.rs",
    "spawn.rs",
    "store.rs",
    "sys/apple.rs",
    "sys/elsewhere.rs",
    "sys/linux.rs",
    "sys/mod.rs",
    "sys/unix.rs",
    "sys/windows.rs",
    "table.rs",
    "test_name.rs",
    "thread.rs",
    "wire.rs",
];
