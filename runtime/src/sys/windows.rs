//! Windows. Paths are UTF-8 on this side, and may have `/` between their parts.

extern crate std;

use core::ffi::{CStr, c_void};
use core::fmt::Write;
use core::ptr::{NonNull, null, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::table::List;

type Handle = *mut c_void;

/// A view cannot take the place of memory that is in use. Only a fork would need that.
pub const CAN_MAP_OVER: bool = false;

const GENERIC_READ: u32 = 0x8000_0000;
const GENERIC_WRITE: u32 = 0x4000_0000;
const SHARE_ALL: u32 = 7;
const CREATE_NEW: u32 = 1;
const OPEN_EXISTING: u32 = 3;
const PAGE_READWRITE: u32 = 4;
const FILE_MAP_WRITE: u32 = 2;
const MEM_COMMIT_RESERVE: u32 = 0x3000;
const MEM_RELEASE: u32 = 0x8000;
const MOVEFILE_REPLACE_EXISTING: u32 = 1;
const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;
const OUT_OF_INDEXES: u32 = u32::MAX;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetLastError() -> u32;
    safe fn SetLastError(error: u32);
    fn CreateFileW(
        path: *const u16,
        access: u32,
        share: u32,
        security: *const c_void,
        disposition: u32,
        flags: u32,
        template: Handle,
    ) -> Handle;
    fn CloseHandle(handle: Handle) -> i32;
    fn GetFileSizeEx(file: Handle, size: *mut i64) -> i32;
    fn SetFilePointerEx(file: Handle, offset: i64, new: *mut i64, from: u32) -> i32;
    fn ReadFile(file: Handle, to: *mut u8, size: u32, read: *mut u32, at: *mut c_void) -> i32;
    fn WriteFile(file: Handle, from: *const u8, size: u32, done: *mut u32, at: *mut c_void) -> i32;
    fn CreateFileMappingW(
        file: Handle,
        security: *const c_void,
        protection: u32,
        size_high: u32,
        size_low: u32,
        name: *const u16,
    ) -> Handle;
    fn MapViewOfFile(mapping: Handle, access: u32, high: u32, low: u32, size: usize)
    -> *mut c_void;
    fn GetProcessHeap() -> Handle;
    fn HeapAlloc(heap: Handle, flags: u32, size: usize) -> *mut c_void;
    fn HeapFree(heap: Handle, flags: u32, memory: *mut c_void) -> i32;
    fn VirtualAlloc(at: *const c_void, size: usize, kind: u32, protection: u32) -> *mut c_void;
    fn VirtualFree(at: *mut c_void, size: usize, kind: u32) -> i32;
    fn MoveFileExW(old: *const u16, new: *const u16, flags: u32) -> i32;
    fn CreateDirectoryW(path: *const u16, security: *const c_void) -> i32;
    safe fn GetStdHandle(which: u32) -> Handle;
    fn GetNamedPipeServerProcessId(pipe: Handle, process: *mut u32) -> i32;
    fn GetModuleFileNameW(module: Handle, buffer: *mut u16, size: u32) -> u32;
    fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut Handle) -> i32;
    fn GetEnvironmentVariableW(name: *const u16, buffer: *mut u16, size: u32) -> u32;
    fn LoadLibraryExW(path: *const u16, file: Handle, flags: u32) -> Handle;
    fn GetProcAddress(library: Handle, name: *const core::ffi::c_char) -> *const c_void;
    fn FlsAlloc(callback: extern "system" fn(*mut c_void)) -> u32;
    fn FlsSetValue(index: u32, value: *const c_void) -> i32;
}

#[link(name = "ntdll")]
unsafe extern "system" {
    safe fn RtlDllShutdownInProgress() -> u8;
}

/// Puts the last error back when dropped: a probe may stand between a system call and the check of its error.
pub struct KeepErrno(u32);

impl KeepErrno {
    pub fn new() -> Self {
        Self(GetLastError())
    }
}

impl Drop for KeepErrno {
    fn drop(&mut self) {
        SetLastError(self.0);
    }
}

/// No handler interrupts a thread here.
pub struct NoSignals;

impl NoSignals {
    pub fn new() -> Self {
        Self
    }
}

/// # Safety
///
/// The memory must come from [`pages`](super::pages), and not be used again.
pub unsafe fn release(memory: NonNull<u8>, _bytes: usize) {
    let _errno = KeepErrno::new();
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(memory.as_ptr().cast(), 0, MEM_RELEASE) };
}

/// A path or a name as the system takes it, with a zero at the end.
fn wide(text: &CStr) -> List<u16> {
    /// From this length on, a path needs a prefix.
    const LONG: usize = 248;
    let text = text.to_str().unwrap_or_default();
    let mut wide = List::new();
    if text.len() >= LONG && text.as_bytes()[1] == b':' {
        wide.extend(r"\\?\".encode_utf16());
    }
    let backslash = |unit| if unit == 0x2f { 0x5c } else { unit };
    wide.extend(text.encode_utf16().map(backslash).chain([0]));
    wide
}

fn narrow(wide: &[u16]) -> List<u8> {
    let mut text = List::new();
    for character in char::decode_utf16(wide.iter().copied()) {
        let _ = text.write_char(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    text
}

/// An open file. Others may read, move or delete it meanwhile.
pub struct File(Handle);

impl File {
    pub fn create(path: &CStr) -> Option<Self> {
        Self::with(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW)
    }

    pub fn open(path: &CStr) -> Option<Self> {
        Self::with(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING)
    }

    pub fn read(path: &CStr) -> Option<Self> {
        Self::with(path, GENERIC_READ, OPEN_EXISTING)
    }

    fn with(path: &CStr, access: u32, disposition: u32) -> Option<Self> {
        let path = wide(path);
        // SAFETY: the path ends in a zero.
        let file = unsafe {
            CreateFileW(
                path.as_ptr(),
                access,
                SHARE_ALL,
                null(),
                disposition,
                0,
                null_mut(),
            )
        };
        (file as isize != -1).then(|| Self(file))
    }

    /// Mapping a file claims its disk space, or fails.
    pub fn reserve(&self, _offset: usize, _bytes: usize) -> bool {
        true
    }

    pub fn size(&self) -> usize {
        let mut size = 0;
        // SAFETY: the file is open.
        unsafe { GetFileSizeEx(self.0, &mut size) };
        size as usize
    }

    pub fn read_at<'b>(&self, offset: usize, buffer: &'b mut [u8]) -> &'b [u8] {
        let (size, mut read) = (buffer.len() as u32, 0);
        // SAFETY: the file is open, and the size is the buffer's.
        unsafe {
            SetFilePointerEx(self.0, offset as i64, null_mut(), 0);
            ReadFile(self.0, buffer.as_mut_ptr(), size, &mut read, null_mut());
        }
        &buffer[..read as usize]
    }

    pub fn write_at(&self, offset: usize, bytes: &[u8]) -> bool {
        // SAFETY: the file is open.
        unsafe { SetFilePointerEx(self.0, offset as i64, null_mut(), 0) };
        write(self.0, bytes)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        unsafe { CloseHandle(self.0) };
    }
}

fn write(file: Handle, bytes: &[u8]) -> bool {
    let mut written = 0;
    // SAFETY: the size is that of the bytes.
    unsafe {
        WriteFile(
            file,
            bytes.as_ptr(),
            bytes.len() as u32,
            &mut written,
            null_mut(),
        )
    };
    written as usize == bytes.len()
}

/// Maps part of a file, which grows to hold it, or else zeroed memory, for good.
///
/// # Safety
///
/// `over` must be none.
pub unsafe fn map(
    part: Option<(&File, usize)>,
    bytes: usize,
    _over: Option<NonNull<u64>>,
) -> Option<NonNull<u64>> {
    let halves = |number: usize| ((number as u64 >> 32) as u32, number as u32);
    // SAFETY: the file is open, and a view keeps its mapping alive.
    let memory = unsafe {
        match part {
            None => VirtualAlloc(null(), bytes, MEM_COMMIT_RESERVE, PAGE_READWRITE),
            Some((file, offset)) => {
                let (high, low) = halves(offset + bytes);
                let mapping = CreateFileMappingW(file.0, null(), PAGE_READWRITE, high, low, null());
                let mapping = File(NonNull::new(mapping)?.as_ptr());
                let (high, low) = halves(offset);
                MapViewOfFile(mapping.0, FILE_MAP_WRITE, high, low, bytes)
            }
        }
    };
    NonNull::new(memory.cast())
}

pub fn move_file(old: &CStr, new: &CStr) -> bool {
    let (old, new) = (wide(old), wide(new));
    // SAFETY: both paths end in a zero.
    unsafe { MoveFileExW(old.as_ptr(), new.as_ptr(), MOVEFILE_REPLACE_EXISTING) != 0 }
}

pub fn make_folder(path: &CStr) -> bool {
    // SAFETY: the path ends in a zero.
    unsafe { CreateDirectoryW(wide(path).as_ptr(), null()) != 0 }
}

/// Writes to the standard output, past std's buffer and its lock.
pub fn print(text: &str) {
    write(GetStdHandle(STD_OUTPUT_HANDLE), text.as_bytes());
}

/// If the standard output is a pipe, the process that made it.
pub fn output() -> Option<u64> {
    let mut process = 0;
    // SAFETY: the number is writable.
    let found =
        unsafe { GetNamedPipeServerProcessId(GetStdHandle(STD_OUTPUT_HANDLE), &mut process) };
    (found != 0).then_some(process.into())
}

pub fn program(buffer: &mut [u8]) -> &str {
    let mut wide = [0; 1024];
    // SAFETY: the size is the buffer's.
    let length = unsafe { GetModuleFileNameW(null_mut(), wide.as_mut_ptr(), wide.len() as u32) };
    let text = narrow(&wide[..length as usize]);
    let Some(path) = buffer.get_mut(..text.len()) else {
        return "";
    };
    for (to, &from) in path.iter_mut().zip(text.iter()) {
        *to = if from == b'\\' { b'/' } else { from };
    }
    core::str::from_utf8(path).unwrap_or_default()
}

/// The running executable, for reading.
pub fn open_program() -> Option<File> {
    let mut buffer = [0; 1024];
    program(&mut buffer);
    File::read(CStr::from_bytes_until_nul(&buffer).ok()?)
}

/// Reads the environment without std, which would allocate. The value is never freed.
pub fn variable(name: &CStr) -> Option<&'static str> {
    let _errno = KeepErrno::new();
    let (name, mut value) = (wide(name), List::new());
    // SAFETY: the name ends in a zero, the size is the buffer's, and the text is forgotten.
    unsafe {
        let size = GetEnvironmentVariableW(name.as_ptr(), null_mut(), 0);
        if size == 0 {
            return None;
        }
        value.extend(core::iter::repeat_n(0, size as usize));
        let length = GetEnvironmentVariableW(name.as_ptr(), value.as_mut_ptr(), size);
        let text = core::mem::ManuallyDrop::new(narrow(value.get(..length as usize)?));
        Some(&*core::ptr::from_ref(text.text()))
    }
}

pub fn around_fork(_before: extern "C" fn(), _parent: extern "C" fn(), _child: extern "C" fn()) {}

/// Whether the process is ending, and the system has stopped every other thread wherever it was.
pub fn is_alone() -> bool {
    RtlDllShutdownInProgress() != 0
}

/// Calls a function at the end of each thread that asks for it.
#[derive(Clone, Copy)]
pub struct ThreadExit(u32);

static AT_THREAD_EXIT: AtomicPtr<()> = AtomicPtr::new(null_mut());

impl ThreadExit {
    pub fn new(call: extern "C" fn(*mut c_void)) -> Option<Self> {
        const PIN_BY_ADDRESS: u32 = 5;
        extern "system" fn ended(value: *mut c_void) {
            // SAFETY: `new` has stored such a function.
            let call: extern "C" fn(*mut c_void) =
                unsafe { core::mem::transmute(AT_THREAD_EXIT.load(Relaxed)) };
            if !is_alone() {
                call(value);
            }
        }
        AT_THREAD_EXIT.store(call as *mut (), Relaxed);
        // SAFETY: a library that has this code is pinned first, so the callback stays loaded.
        let index = unsafe {
            GetModuleHandleExW(PIN_BY_ADDRESS, ended as *const c_void, &mut null_mut());
            FlsAlloc(ended)
        };
        (index != OUT_OF_INDEXES).then_some(Self(index))
    }

    pub fn ask(self) {
        // SAFETY: the index exists, and the value is never read.
        unsafe { FlsSetValue(self.0, core::ptr::dangling()) };
    }
}

/// One value for each thread, which is never freed. With MinGW, std would ask the program's allocator for it.
#[cfg(target_env = "gnu")]
pub fn thread_value<T>(make: fn() -> T) -> NonNull<T> {
    use core::sync::atomic::AtomicU32;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn TlsAlloc() -> u32;
        safe fn TlsGetValue(index: u32) -> *mut c_void;
        safe fn TlsSetValue(index: u32, value: *mut c_void) -> i32;
    }
    static INDEX: AtomicU32 = AtomicU32::new(OUT_OF_INDEXES);

    let _errno = KeepErrno::new();
    if INDEX.load(Relaxed) == OUT_OF_INDEXES {
        let _ = INDEX.compare_exchange(OUT_OF_INDEXES, TlsAlloc(), Relaxed, Relaxed);
    }
    let index = INDEX.load(Relaxed);
    NonNull::new(TlsGetValue(index).cast()).unwrap_or_else(|| {
        let value = crate::memory::boxed(make());
        TlsSetValue(index, value.as_ptr().cast());
        value
    })
}

/// C's function, on the same heap, so that a program needs no more of the C library than std does.
pub unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    const HEAP_ZERO_MEMORY: u32 = 8;
    // SAFETY: any size may be asked for.
    unsafe {
        HeapAlloc(
            GetProcessHeap(),
            HEAP_ZERO_MEMORY,
            count.saturating_mul(size),
        )
    }
}

/// Likewise.
pub unsafe extern "C" fn free(memory: *mut c_void) {
    // SAFETY: the caller's promise that it is null, or from `calloc`.
    unsafe { HeapFree(GetProcessHeap(), 0, memory) };
}

/// A shared library, which stays loaded.
pub struct Library(Handle);

impl Library {
    /// # Safety
    ///
    /// What the library runs as it is loaded must be sound.
    pub unsafe fn open(path: &CStr) -> Result<Self, std::string::String> {
        /// Has the libraries that it needs looked for beside it.
        const LOAD_WITH_ALTERED_SEARCH_PATH: u32 = 8;
        // SAFETY: the caller's promise, and the path ends in a zero.
        let library = unsafe {
            LoadLibraryExW(
                wide(path).as_ptr(),
                null_mut(),
                LOAD_WITH_ALTERED_SEARCH_PATH,
            )
        };
        match library.is_null() {
            true => Err(std::format!("{}", std::io::Error::last_os_error())),
            false => Ok(Self(library)),
        }
    }

    pub fn symbol(&self, name: &CStr) -> Option<*const c_void> {
        // SAFETY: the library is loaded, and the name ends in a zero.
        Some(unsafe { GetProcAddress(self.0, name.as_ptr()) }).filter(|it| !it.is_null())
    }
}
