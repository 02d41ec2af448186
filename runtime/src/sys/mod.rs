//! All that the runtime asks of the operating system. Each system's file has the same items.

extern crate std;

use core::ptr::NonNull;

// The model checker puts its own atomics in the place of these.
pub use core::sync::atomic;
pub use std::process::abort;
pub use std::thread::{panicking, yield_now};

#[cfg(target_os = "macos")]
mod apple;
#[cfg(not(target_os = "linux"))]
mod elsewhere;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "macos")]
pub use apple::*;
#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
compile_error!("statecov records on Linux, macOS and Windows; pass `--target` with such a target");

pub type StartRoutine =
    unsafe extern "C-unwind" fn(*mut core::ffi::c_void) -> *mut core::ffi::c_void;

/// Zeroed memory from the system.
pub fn pages(bytes: usize) -> NonNull<u8> {
    let _errno = KeepErrno::new();
    // SAFETY: no mapping is replaced.
    unsafe { map(None, bytes, None) }
        .unwrap_or_else(|| abort())
        .cast()
}

/// Runs code of the program's. False if it panicked.
#[inline(always)]
pub fn survives(work: impl FnOnce()) -> bool {
    // Dropping the payload would run more of the program's code.
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    result.map_err(core::mem::forget).is_ok()
}
