//! One executable and its debug info, wherever that is: inside it, or in `.dwo` or `.dwp` files.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use object::{Object, ObjectSegment, ReadCache};

const ELF: [u8; 4] = *b"\x7fELF";

/// Why a program cannot say where its addresses are.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DwarfError {
    /// It is gone or damaged.
    #[error("{program} cannot be read ({reason}); run the tests again")]
    Unreadable {
        /// Its path.
        program: String,
        /// What went wrong.
        reason: String,
    },
    /// It has no line tables.
    #[error("{0} has no debug info; take out the linker argument or other step that strips it")]
    Stripped(String),
    /// It is for a system whose stacks are not recorded.
    #[error("stacks are recorded only on Linux")]
    Foreign,
    /// The addresses are not its own.
    #[error(
        "the state was written in a shared library that {0} loaded, and only executables are resolved"
    )]
    Elsewhere(String),
}

/// One call at an address. Inlining puts several at the same one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineCall {
    /// The function's whole path.
    pub function: String,
    /// The file as the compiler knew it; empty if unknown.
    pub path: PathBuf,
    pub line: u32,
}

/// An executable.
pub struct Program {
    pub path: String,
    pub debug: Loader,
    /// The address of the ELF header, from which the runtime counts.
    pub base: u64,
}

impl Program {
    pub fn open(path: &str) -> Result<Self, DwarfError> {
        let mut magic = [0; ELF.len()];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut magic));
        read.map_err(|error| unreadable(path, error))?;
        if magic != ELF {
            return Err(DwarfError::Foreign);
        }
        let debug = Loader::new(path).map_err(|error| unreadable(path, error))?;
        if debug.get_section_range(b".debug_line").is_none() {
            return Err(DwarfError::Stripped(path.to_owned()));
        }
        let base = with_object(path, |object| {
            object.segments().map(|segment| segment.address()).min()
        })?;
        Ok(Self {
            path: path.to_owned(),
            debug,
            base: base.unwrap_or(0),
        })
    }

    /// The calls that a recorded return address lies in, innermost first.
    pub fn calls(&self, return_address: u64) -> Vec<InlineCall> {
        // The return address itself may belong to the next line.
        let address = self.base.wrapping_add(return_address);
        // A stack may end in a null address.
        let Some(address) = address.checked_sub(1) else {
            return Vec::new();
        };
        let mut calls = Vec::new();
        if let Ok(mut frames) = self.debug.find_frames(address) {
            while let Ok(Some(frame)) = frames.next() {
                let function = frame
                    .function
                    .as_ref()
                    .and_then(|name| name.demangle().ok())
                    .unwrap_or_default();
                let (file, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
                let path = file.map(path_clean::clean).unwrap_or_default();
                calls.push(InlineCall {
                    function: function.into_owned(),
                    path,
                    line: line.unwrap_or(0),
                });
            }
        }
        // Line tables alone give short names or none. The symbol has the whole name of the outermost call.
        if let Some(symbol) = self.debug.find_symbol(address) {
            let function = addr2line::demangle_auto(Cow::from(symbol), None).into_owned();
            match calls.last_mut() {
                Some(outermost) => outermost.function = function,
                None => calls.push(InlineCall {
                    function,
                    path: PathBuf::new(),
                    line: 0,
                }),
            }
        }
        calls
    }
}

/// Reads only the parts of an executable that `read` asks for.
pub fn with_object<R>(
    path: &str,
    read: impl for<'a> FnOnce(&object::File<'a, &'a ReadCache<File>>) -> R,
) -> Result<R, DwarfError> {
    let cache =
        ReadCache::new(File::open(Path::new(path)).map_err(|error| unreadable(path, error))?);
    Ok(read(
        &object::File::parse(&cache).map_err(|error| unreadable(path, error))?,
    ))
}

fn unreadable(path: &str, error: impl ToString) -> DwarfError {
    DwarfError::Unreadable {
        program: path.to_owned(),
        reason: error.to_string(),
    }
}
