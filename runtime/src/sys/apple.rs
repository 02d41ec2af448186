//! What macOS has of its own.

use core::ffi::{CStr, c_char, c_int, c_ulong};

use super::File;

pub(super) type Offset = i64;
pub(super) type Limit = u64;
pub(super) type Mode = u16;
pub(super) type ThreadKey = c_ulong;
pub(super) type SignalSet = [u32; 1];

pub(super) const MAP_ANONYMOUS: c_int = 0x1000;
pub(super) const O_CLOEXEC: c_int = 0x100_0000;
pub(super) const O_CREAT_EXCL: c_int = 0xa00;
pub(super) const SIG_BLOCK: c_int = 1;
pub(super) const SIG_SETMASK: c_int = 3;
/// SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV and SIGSYS.
pub(super) const FAULTS: [c_int; 6] = [4, 5, 10, 8, 11, 12];

unsafe extern "C" {
    #[link_name = "__error"]
    pub(super) safe fn errno() -> *mut c_int;
    fn _NSGetExecutablePath(buffer: *mut c_char, size: *mut u32) -> c_int;
}

/// There is no `posix_fallocate`, so the space is claimed by writing it.
pub(super) fn allocate(file: &File, offset: usize, bytes: usize) -> bool {
    static ZEROS: [u8; 1 << 14] = [0; 1 << 14];
    let end = offset + bytes;
    (offset..end)
        .step_by(ZEROS.len())
        .all(|at| file.write_at(at, &ZEROS[..ZEROS.len().min(end - at)]))
}

pub fn program(buffer: &mut [u8]) -> &str {
    let mut size = buffer.len() as u32;
    // SAFETY: the size is the buffer's.
    if unsafe { _NSGetExecutablePath(buffer.as_mut_ptr().cast(), &mut size) } != 0 {
        return "";
    }
    let path = CStr::from_bytes_until_nul(buffer).unwrap_or_default();
    path.to_str().unwrap_or_default()
}

/// The running executable, for reading.
pub fn open_program() -> Option<File> {
    let mut buffer = [0; 1024];
    program(&mut buffer);
    File::read(CStr::from_bytes_until_nul(&buffer).ok()?)
}
