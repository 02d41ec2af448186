//! The way out of a `const fn`, built as a crate of its own with SanitizerCoverage's load tracing.
//!
//! At compile time [`pass`] only reads a byte. At run time the read first calls
//! `__sanitizer_cov_load1` with its address. `no_builtins` keeps the crate out of link-time
//! optimisation, which would start again from bitcode that lacks the call.
#![cfg_attr(statecov_injected, no_std, no_builtins)]

/// Reads the first byte of a message.
///
/// # Safety
///
/// The byte must be readable.
#[inline(never)]
pub const unsafe fn pass(message: *const u8) -> u8 {
    // SAFETY: the caller's promise.
    unsafe { *message }
}
