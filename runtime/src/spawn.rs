//! Hands a test on to the threads that it starts, by standing in for `pthread_create`.

#![allow(
    dead_code,
    reason = "only the injected runtime stands in, and only on Linux"
)]

use core::ffi::{c_int, c_void};
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::memory::{allocate, free};
use crate::sys;
use crate::test_name::Origin;
use crate::{doctest, thread};

static IS_SEEN: AtomicBool = AtomicBool::new(false);

/// Whether this program's threads start here.
pub fn is_seen() -> bool {
    IS_SEEN.load(Relaxed)
}

/// Makes [`create_thread`] the program's `pthread_create`. The symbol is weak, so a program's own wins.
///
/// A static program has no next definition to look up, so it needs the C library's by its inner name. Naming
/// a function that uses it makes the linker take it in.
#[cfg(all(
    statecov_injected,
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64")
))]
mod stand_in {
    macro_rules! define {
        ($inner:literal, $user:literal) => {
            #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
            define!($inner, $user, "jmp {}");
            #[cfg(target_arch = "aarch64")]
            define!($inner, $user, "b {}");
        };
        ($inner:literal, $user:literal, $jump:literal) => {
            core::arch::global_asm!(
                ".pushsection .text.statecov_pthread_create, \"ax\", %progbits",
                ".balign 16",
                ".weak pthread_create",
                ".type pthread_create, %function",
                "pthread_create:",
                $jump,
                ".popsection",
                ".pushsection .data.rel.ro.statecov_linked, \"aw\", %progbits",
                ".balign 8",
                concat!(".weak ", $inner),
                ".globl __statecov_linked_create",
                ".hidden __statecov_linked_create",
                "__statecov_linked_create:",
                concat!(".dc.a ", $inner),
                concat!(".dc.a ", $user),
                ".popsection",
                sym super::create_thread,
            );
        };
    }
    #[cfg(not(target_env = "musl"))]
    define!("__pthread_create_2_1", "timer_create");
    #[cfg(target_env = "musl")]
    define!("__pthread_create", "thrd_create");

    unsafe extern "C" {
        #[link_name = "__statecov_linked_create"]
        pub safe static LINKED: *mut core::ffi::c_void;
    }
}

#[cfg(not(all(
    statecov_injected,
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64")
)))]
mod stand_in {
    pub const LINKED: *mut core::ffi::c_void = core::ptr::null_mut();
}

/// What the program gives `pthread_create`. To call it as `C-unwind` would keep the runtime out of programs with `panic = "abort"`.
type Routine = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

/// What a new thread is handed.
struct Start {
    routine: Routine,
    argument: *mut c_void,
    origin: Origin,
}

/// # Safety
///
/// As for `pthread_create`.
pub unsafe extern "C" fn create_thread(
    thread: *mut c_void,
    attributes: *const c_void,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    IS_SEEN.store(true, Relaxed);
    let start = allocate::<Start>(1);
    // SAFETY: the memory is ours until a thread starts, and the rest is the caller's promise.
    unsafe {
        start.write(Start {
            routine,
            argument,
            origin: thread::origin_of_child(),
        });
        let error = sys::create_thread(
            stand_in::LINKED,
            thread,
            attributes,
            run,
            start.as_ptr().cast(),
        );
        if error != 0 {
            free(start, 1);
        }
        error
    }
}

/// It holds nothing that needs dropping, since `pthread_exit` unwinds through it.
unsafe extern "C-unwind" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `create_thread` made this for one thread alone.
    let start = unsafe {
        let memory = NonNull::new_unchecked(start.cast::<Start>());
        let start = memory.read();
        free(memory, 1);
        start
    };
    thread::local().origin.set(start.origin);
    // SAFETY: the promise of whoever started the thread.
    let result = unsafe { (start.routine)(start.argument) };
    if start.origin == Origin::Main {
        doctest::leave_name();
    }
    result
}
