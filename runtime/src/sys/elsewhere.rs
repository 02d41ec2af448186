//! Stands in for what only Linux offers: stacks, a thread's parent, and a socket that needs no file.

use core::ffi::{c_int, c_void};

use super::StartRoutine;

pub fn send(_name: &str, _message: &str) {}

pub fn thread_id() -> u32 {
    0
}

pub fn is_main_thread() -> bool {
    false
}

pub fn parent_thread() -> Option<u32> {
    None
}

/// # Safety
///
/// It is never called, since no thread starts through the runtime here.
pub unsafe fn create_thread(
    _linked: *mut c_void,
    _thread: *mut c_void,
    _attributes: *const c_void,
    _routine: StartRoutine,
    _argument: *mut c_void,
) -> c_int {
    super::abort()
}

pub fn offset(address: usize) -> u64 {
    address as u64
}

pub fn is_in_executable() -> bool {
    false
}

/// Other systems keep a library loaded once it has recorded, so this makes no difference there.
pub fn has_own_std() -> bool {
    false
}

/// One address that means nothing, so that the report says why it has no stack.
pub fn stack(buffer: &mut [u64]) -> &[u64] {
    &buffer[..1]
}
