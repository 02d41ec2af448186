//! What Linux and macOS have in common.

extern crate std;

use core::ffi::{CStr, c_char, c_int, c_void};
use core::mem::ManuallyDrop;
use core::ptr::{NonNull, null_mut};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};

#[cfg(target_os = "macos")]
use super::apple as system;
#[cfg(target_os = "linux")]
use super::linux as system;
use system::{FAULTS, Limit, Mode, Offset, SignalSet, ThreadKey, errno};
use system::{MAP_ANONYMOUS, O_CLOEXEC, O_CREAT_EXCL, SIG_BLOCK, SIG_SETMASK};

/// Whether [`map`] can replace memory that is in use.
pub const CAN_MAP_OVER: bool = true;

const READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const MAP_PRIVATE: c_int = 2;
const MAP_FIXED: c_int = 0x10;
const O_RDWR: c_int = 2;
const RLIMIT_FSIZE: c_int = 1;
const RTLD_NOW: c_int = 2;
const STANDARD_OUTPUT: c_int = 1;

// std would allocate for a long path, so these are called directly.
unsafe extern "C" {
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn rename(old: *const c_char, new: *const c_char) -> c_int;
    fn mkdir(path: *const c_char, mode: Mode) -> c_int;
    fn write(file: c_int, buffer: *const u8, size: usize) -> isize;
    fn getrlimit(resource: c_int, limits: *mut [Limit; 2]) -> c_int;
    fn mmap(
        at: *mut c_void,
        size: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: Offset,
    ) -> *mut c_void;
    fn munmap(at: *mut c_void, size: usize) -> c_int;
    fn sigfillset(set: *mut SignalSet) -> c_int;
    fn sigdelset(set: *mut SignalSet, signal: c_int) -> c_int;
    fn pthread_sigmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn pthread_atfork(
        before: extern "C" fn(),
        parent: extern "C" fn(),
        child: extern "C" fn(),
    ) -> c_int;
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlerror() -> *const c_char;
    fn pthread_key_create(key: *mut ThreadKey, destructor: extern "C" fn(*mut c_void)) -> c_int;
    fn pthread_setspecific(key: ThreadKey, value: *const c_void) -> c_int;
}

/// Puts `errno` back when dropped: a probe may stand between a system call and the check of its error.
pub struct KeepErrno(c_int);

impl KeepErrno {
    pub fn new() -> Self {
        // SAFETY: the address is this thread's own.
        Self(unsafe { *errno() })
    }
}

impl Drop for KeepErrno {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { *errno() = self.0 }
    }
}

/// Holds signals back until it is dropped, so that no handler waits for a lock that its own thread has.
pub struct NoSignals(SignalSet);

impl NoSignals {
    pub fn new() -> Self {
        let (mut held, mut before) = Default::default();
        // SAFETY: both are whole sets.
        unsafe {
            sigfillset(&mut held);
            // Those that an instruction raises cannot wait.
            for signal in FAULTS {
                sigdelset(&mut held, signal);
            }
            pthread_sigmask(SIG_BLOCK, &held, &mut before);
        }
        Self(before)
    }
}

impl Drop for NoSignals {
    fn drop(&mut self) {
        // SAFETY: it is a whole set.
        unsafe { pthread_sigmask(SIG_SETMASK, &self.0, null_mut()) };
    }
}

/// # Safety
///
/// The memory must come from [`pages`](super::pages) with this size, and not be used again.
pub unsafe fn release(memory: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { munmap(memory.as_ptr().cast(), bytes) };
}

/// An open file. None is kept for long, since the program may count or close descriptors.
pub struct File(pub(super) std::fs::File);

impl File {
    pub fn create(path: &CStr) -> Option<Self> {
        // The process may change its user, and must still open the file to make it longer.
        let for_all = std::fs::Permissions::from_mode(0o666);
        Self::with_flags(path, O_RDWR | O_CREAT_EXCL)
            .inspect(|it| _ = it.0.set_permissions(for_all))
    }

    pub fn open(path: &CStr) -> Option<Self> {
        Self::with_flags(path, O_RDWR)
    }

    pub fn read(path: &CStr) -> Option<Self> {
        Self::with_flags(path, 0)
    }

    fn with_flags(path: &CStr, flags: c_int) -> Option<Self> {
        // SAFETY: the path ends in a zero, and the descriptor is ours.
        unsafe {
            let file = open(path.as_ptr(), flags | O_CLOEXEC, 0o644);
            (file >= 0).then(|| Self(std::fs::File::from_raw_fd(file)))
        }
    }

    /// Claims disk space first, as a mapped page without any would kill the program.
    pub fn reserve(&self, offset: usize, bytes: usize) -> bool {
        let mut limits = [Limit::MAX; 2];
        // SAFETY: the limits are two words.
        unsafe { getrlimit(RLIMIT_FSIZE, &mut limits) };
        // Passing the size limit would raise a signal.
        (offset + bytes) as Limit <= limits[0] && system::allocate(self, offset, bytes)
    }

    pub fn size(&self) -> usize {
        self.0.metadata().map_or(0, |it| it.len() as usize)
    }

    pub fn read_at<'b>(&self, offset: usize, buffer: &'b mut [u8]) -> &'b [u8] {
        let length = self.0.read_at(buffer, offset as u64).unwrap_or(0);
        &buffer[..length]
    }

    pub fn write_at(&self, offset: usize, bytes: &[u8]) -> bool {
        self.0.write_all_at(bytes, offset as u64).is_ok()
    }
}

/// Maps part of a file, or else zeroed memory, for good.
///
/// # Safety
///
/// `over`, if given, must start as many bytes of an earlier result of this function.
pub unsafe fn map(
    part: Option<(&File, usize)>,
    bytes: usize,
    over: Option<NonNull<u64>>,
) -> Option<NonNull<u64>> {
    let (flags, file, offset) = part.map_or((MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), |(f, at)| {
        (MAP_SHARED, f.0.as_raw_fd(), at)
    });
    let (at, fixed) = over.map_or((null_mut(), 0), |at| (at.as_ptr().cast(), MAP_FIXED));
    // SAFETY: only a mapping of our own is replaced.
    let mapped = unsafe { mmap(at, bytes, READ_WRITE, flags | fixed, file, offset as Offset) };
    NonNull::new(mapped.cast()).filter(|_| mapped as isize != -1)
}

pub fn move_file(old: &CStr, new: &CStr) -> bool {
    // SAFETY: both paths end in a zero.
    unsafe { rename(old.as_ptr(), new.as_ptr()) == 0 }
}

/// Needs neither a descriptor nor room in a file.
pub fn make_folder(path: &CStr) -> bool {
    // SAFETY: the path ends in a zero.
    unsafe { mkdir(path.as_ptr(), 0o755) == 0 }
}

/// Writes to the standard output, past std's buffer and its lock.
pub fn print(text: &str) {
    // SAFETY: the bytes are the text's.
    unsafe { write(STANDARD_OUTPUT, text.as_ptr(), text.len()) };
}

/// The inode of the standard output.
pub fn output() -> Option<u64> {
    // SAFETY: the descriptor is only looked at.
    let output = ManuallyDrop::new(unsafe { std::fs::File::from_raw_fd(STANDARD_OUTPUT) });
    output.metadata().ok().map(|it| it.ino())
}

/// Reads the environment without std's lock, which this thread may hold.
pub fn variable(name: &CStr) -> Option<&'static str> {
    // SAFETY: libc never frees a value that it has handed out.
    unsafe {
        NonNull::new(getenv(name.as_ptr()).cast_mut())
            .and_then(|at| CStr::from_ptr(at.as_ptr()).to_str().ok())
    }
}

/// Whether the system has stopped every other thread, which it does only when no more code will run.
pub fn is_alone() -> bool {
    false
}

pub fn around_fork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) {
    // SAFETY: the handlers are plain functions.
    unsafe { pthread_atfork(before, parent, child) };
}

/// Calls a function at the end of each thread that asks for it, after Rust's thread-local destructors.
#[derive(Clone, Copy)]
pub struct ThreadExit(ThreadKey);

impl ThreadExit {
    pub fn new(call: extern "C" fn(*mut c_void)) -> Option<Self> {
        let mut key = 0;
        // SAFETY: the key is writable.
        let is_made = unsafe { pthread_key_create(&mut key, call) } == 0;
        #[cfg(target_os = "linux")]
        if is_made {
            system::delete_on_unload(key);
        }
        is_made.then_some(Self(key))
    }

    pub fn ask(self) {
        // SAFETY: the key exists, and the value is never read.
        unsafe { pthread_setspecific(self.0, core::ptr::dangling()) };
    }
}

/// `cargo check --tests --target T` compares the numbers and sizes with those of T's headers.
#[cfg(test)]
const _: () = {
    assert!(READ_WRITE == libc::PROT_READ | libc::PROT_WRITE);
    assert!(MAP_SHARED == libc::MAP_SHARED && MAP_PRIVATE == libc::MAP_PRIVATE);
    assert!(MAP_FIXED == libc::MAP_FIXED && MAP_ANONYMOUS == libc::MAP_ANON);
    assert!(O_RDWR == libc::O_RDWR && O_CLOEXEC == libc::O_CLOEXEC);
    assert!(O_CREAT_EXCL == libc::O_CREAT | libc::O_EXCL);
    assert!(RLIMIT_FSIZE as i64 == libc::RLIMIT_FSIZE as i64);
    assert!(SIG_BLOCK == libc::SIG_BLOCK && SIG_SETMASK == libc::SIG_SETMASK);
    use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    assert!(matches!(
        FAULTS,
        [SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV, SIGSYS]
    ));
    assert!(size_of::<Offset>() == size_of::<libc::off_t>());
    assert!(size_of::<[Limit; 2]>() == size_of::<libc::rlimit>());
    assert!(size_of::<Mode>() == size_of::<libc::mode_t>());
    assert!(size_of::<ThreadKey>() == size_of::<libc::pthread_key_t>());
    assert!(size_of::<SignalSet>() == size_of::<libc::sigset_t>());
};

unsafe extern "C" {
    pub fn calloc(count: usize, size: usize) -> *mut c_void;
    pub fn free(memory: *mut c_void);
}

/// A shared library, which stays loaded.
pub struct Library(*mut c_void);

impl Library {
    /// # Safety
    ///
    /// What the library runs as it is loaded must be sound.
    pub unsafe fn open(path: &CStr) -> Result<Self, std::string::String> {
        // SAFETY: the caller's promise. After a failure `dlerror` gives a text.
        unsafe {
            match dlopen(path.as_ptr(), RTLD_NOW) {
                library if library.is_null() => {
                    Err(CStr::from_ptr(dlerror()).to_string_lossy().into_owned())
                }
                library => Ok(Self(library)),
            }
        }
    }

    pub fn symbol(&self, name: &CStr) -> Option<*const c_void> {
        // SAFETY: the library is loaded, and the name ends in a zero.
        Some(unsafe { dlsym(self.0, name.as_ptr()) }.cast_const()).filter(|it| !it.is_null())
    }
}
