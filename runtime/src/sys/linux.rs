//! What Linux has of its own.

extern crate std;

use core::ffi::{CStr, c_char, c_int, c_void};
use core::fmt::Write;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use super::{File, KeepErrno, StartRoutine};
use crate::table::List;

#[cfg(target_env = "musl")]
pub(super) type Offset = i64;
#[cfg(not(target_env = "musl"))]
pub(super) type Offset = core::ffi::c_long;
#[cfg(target_env = "musl")]
pub(super) type Limit = u64;
#[cfg(not(target_env = "musl"))]
pub(super) type Limit = core::ffi::c_ulong;
pub(super) type Mode = u32;
pub(super) type ThreadKey = u32;
pub(super) type SignalSet = [usize; 128 / size_of::<usize>()];

pub(super) const MAP_ANONYMOUS: c_int = 0x20;
pub(super) const O_CLOEXEC: c_int = 0o2_000_000;
pub(super) const O_CREAT_EXCL: c_int = 0o300;
pub(super) const SIG_BLOCK: c_int = 0;
pub(super) const SIG_SETMASK: c_int = 2;
/// SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV and SIGSYS.
pub(super) const FAULTS: [c_int; 6] = [4, 5, 7, 8, 11, 31];

const EINTR: c_int = 4;
const ENOSYS: c_int = 38;
const AT_PHDR: usize = 3;

unsafe extern "C" {
    #[link_name = "__errno_location"]
    pub(super) safe fn errno() -> *mut c_int;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    safe fn posix_fallocate(file: c_int, offset: Offset, length: Offset) -> c_int;
    safe fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int;
    fn sendto(
        socket: c_int,
        buffer: *const u8,
        size: usize,
        flags: c_int,
        to: *const u8,
        length: u32,
    ) -> isize;
    fn opendir(path: *const c_char) -> *mut c_void;
    #[cfg_attr(target_env = "gnu", link_name = "readdir64")]
    fn readdir(folder: *mut c_void) -> *const c_char;
    fn closedir(folder: *mut c_void) -> c_int;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    safe fn getauxval(kind: usize) -> usize;
    static __ehdr_start: u8;
}

pub(super) fn allocate(file: &File, offset: usize, bytes: usize) -> bool {
    loop {
        match posix_fallocate(file.0.as_raw_fd(), offset as Offset, bytes as Offset) {
            EINTR => continue,
            error => return error == 0,
        }
    }
}

/// The running executable, for reading.
pub fn open_program() -> Option<File> {
    File::read(c"/proc/self/exe")
}

/// Sends a datagram to the local socket with this abstract name, if there is one.
pub fn send(name: &str, message: &str) {
    const AF_UNIX: u16 = 1;
    const SOCK_DGRAM_NONBLOCK: c_int = 0o4002;
    let mut address = List::new();
    address.extend(
        AF_UNIX
            .to_ne_bytes()
            .into_iter()
            .chain([0])
            .chain(name.bytes()),
    );
    let socket = socket(AF_UNIX.into(), SOCK_DGRAM_NONBLOCK | O_CLOEXEC, 0);
    if socket >= 0 {
        // SAFETY: the socket is ours, and each size is that of its buffer.
        unsafe {
            sendto(
                OwnedFd::from_raw_fd(socket).as_raw_fd(),
                message.as_ptr(),
                message.len(),
                0,
                address.as_ptr(),
                address.len() as u32,
            )
        };
    }
}

pub fn program(buffer: &mut [u8]) -> &str {
    link(c"/proc/self/exe", buffer)
}

fn link<'b>(path: &CStr, buffer: &'b mut [u8]) -> &'b str {
    // SAFETY: the size is the buffer's.
    let length = unsafe { readlink(path.as_ptr(), buffer.as_mut_ptr(), buffer.len()) };
    core::str::from_utf8(&buffer[..length.max(0) as usize]).unwrap_or_default()
}

/// The kernel's number for this thread, or 0.
pub fn thread_id() -> u32 {
    let mut buffer = [0; 64];
    let number = link(c"/proc/thread-self", &mut buffer).rsplit('/').next();
    number.and_then(|it| it.parse().ok()).unwrap_or(0)
}

pub fn is_main_thread() -> bool {
    let _errno = KeepErrno::new();
    thread_id() == std::process::id()
}

/// The thread of the parent process that started this one.
pub fn parent_thread() -> Option<u32> {
    /// Where a folder's entry has its name.
    const NAME: usize = 19;
    let parent = std::os::unix::process::parent_id();
    let has_us = |thread: &u32| {
        let mut path = List::new();
        let _ = write!(path, "/proc/{parent}/task/{thread}/children\0");
        let path = CStr::from_bytes_until_nul(&path).unwrap_or_default();
        let mut buffer = [0; 64];
        File::read(path).is_some_and(|file| {
            let children = core::str::from_utf8(file.read_at(0, &mut buffer)).unwrap_or_default();
            children.trim().parse() == Ok(std::process::id())
        })
    };
    let mut path = List::new();
    let _ = write!(path, "/proc/{parent}/task\0");
    // SAFETY: the path and each entry's name end in a zero, and the folder is open while it is read.
    unsafe {
        let folder = NonNull::new(opendir(path.as_ptr().cast()))?.as_ptr();
        let found = core::iter::from_fn(|| NonNull::new(readdir(folder).cast_mut()))
            .filter_map(|entry| {
                CStr::from_ptr(entry.as_ptr().add(NAME))
                    .to_str()
                    .ok()?
                    .parse()
                    .ok()
            })
            .find(has_us);
        closedir(folder);
        found
    }
}

fn next_create() -> *mut c_void {
    const RTLD_NEXT: *mut c_void = core::ptr::without_provenance_mut(usize::MAX);
    let name = c"pthread_create".as_ptr();
    // Here an older glibc would give the function's first version, which reads other attributes.
    #[cfg(all(target_arch = "x86", target_env = "gnu"))]
    {
        unsafe extern "C" {
            fn dlvsym(
                handle: *mut c_void,
                name: *const c_char,
                version: *const c_char,
            ) -> *mut c_void;
        }
        // SAFETY: both names end in a zero.
        let found = unsafe { dlvsym(RTLD_NEXT, name, c"GLIBC_2.1".as_ptr()) };
        if !found.is_null() {
            return found;
        }
    }
    // SAFETY: the name ends in a zero.
    unsafe { dlsym(RTLD_NEXT, name) }
}

/// The `pthread_create` that the program would have had without ours: `linked`, unless that is null.
///
/// # Safety
///
/// As for that function.
pub unsafe fn create_thread(
    linked: *mut c_void,
    thread: *mut c_void,
    attributes: *const c_void,
    routine: StartRoutine,
    argument: *mut c_void,
) -> c_int {
    type Create =
        unsafe extern "C" fn(*mut c_void, *const c_void, StartRoutine, *mut c_void) -> c_int;
    static NEXT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    let mut create = linked;
    if create.is_null() {
        create = NEXT.load(Relaxed);
    }
    if create.is_null() {
        create = next_create();
        NEXT.store(create, Relaxed);
    }
    // SAFETY: the address is null or that of such a function, and the rest is the caller's promise.
    unsafe {
        match core::mem::transmute::<*mut c_void, Option<Create>>(create) {
            Some(create) => create(thread, attributes, routine, argument),
            None => ENOSYS,
        }
    }
}

/// An address as an offset from the ELF header of the program or shared library that has this runtime.
#[inline(always)]
pub fn offset(address: usize) -> u64 {
    address.wrapping_sub((&raw const __ehdr_start).addr()) as u64
}

/// Whether this runtime is in the executable, whose program headers follow its ELF header.
#[inline(always)]
pub fn is_in_executable() -> bool {
    const PAGE: u64 = 4096;
    static HEADERS: AtomicUsize = AtomicUsize::new(0);
    if HEADERS.load(Relaxed) == 0 {
        HEADERS.store(getauxval(AT_PHDR), Relaxed);
    }
    offset(HEADERS.load(Relaxed)) < PAGE
}

/// Whether this runtime is in a shared library that has its own copy of std, as a `cdylib` does.
pub fn has_own_std() -> bool {
    unsafe extern "C" {
        fn dladdr(address: *const c_void, info: *mut [usize; 4]) -> c_int;
    }
    let mut info = [0; 4];
    // SAFETY: `Dl_info` is four pointers, of which the second is the ELF header of the address's library.
    !is_in_executable()
        && unsafe { dladdr(std::process::id as *const c_void, &mut info) } != 0
        && offset(info[1]) == 0
}

/// Keeps a key's destructor from being called once `dlclose` has taken its code away.
pub fn delete_on_unload(key: ThreadKey) {
    /// The key plus one, or 0.
    static KEY: AtomicUsize = AtomicUsize::new(0);
    #[used]
    #[unsafe(link_section = ".fini_array")]
    static AT_UNLOAD: extern "C" fn() = delete;
    extern "C" fn delete() {
        unsafe extern "C" {
            fn pthread_key_delete(key: ThreadKey) -> c_int;
        }
        if let Some(key) = KEY.load(Relaxed).checked_sub(1) {
            // SAFETY: the key exists, and this runs once.
            unsafe { pthread_key_delete(key as ThreadKey) };
        }
    }
    if !is_in_executable() {
        KEY.store(key as usize + 1, Relaxed);
    }
}

/// Fills the buffer with return addresses, innermost first, as offsets from the ELF header.
#[cfg(not(target_arch = "arm"))]
pub fn stack(buffer: &mut [u64]) -> &[u64] {
    unsafe extern "C" {
        fn _Unwind_Backtrace(
            each: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
            data: *mut c_void,
        ) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    }
    extern "C" fn each(frame: *mut c_void, free: *mut c_void) -> c_int {
        const STOP: c_int = 5;
        // SAFETY: `free` is the iterator below, and the frame is the unwinder's.
        let (free, address) = unsafe {
            (
                &mut *free.cast::<core::slice::IterMut<u64>>(),
                _Unwind_GetIP(frame),
            )
        };
        let Some(word) = free.next() else { return STOP };
        *word = offset(address);
        0
    }
    let mut free = buffer.iter_mut();
    // SAFETY: the iterator outlives the walk.
    unsafe { _Unwind_Backtrace(each, (&raw mut free).cast()) };
    let unused = free.len();
    &buffer[..buffer.len() - unused]
}

/// This unwinder has no `_Unwind_GetIP`. The report says that the stack is missing.
#[cfg(target_arch = "arm")]
pub fn stack(buffer: &mut [u64]) -> &[u64] {
    &buffer[..1]
}
