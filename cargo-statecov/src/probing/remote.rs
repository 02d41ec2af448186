//! Targets without files, whose programs send what they run. See [`statecov_runtime::wire`].

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use statecov_runtime::wire::SECTION;

use super::recipe::REMOTE;

const WASI: &str = "wasm32-wasip1";

/// The recorder's memory is this, times a power of two.
pub const LEAST_RAM: usize = 256;
/// The most of it.
pub const MOST_RAM: usize = LEAST_RAM << 7;

/// How such a target sends, and with how much memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Remote {
    /// The way out.
    pub transport: Transport,
    /// How often [`LEAST_RAM`] is doubled.
    pub doublings: u32,
}

/// The way by which lines leave a target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transport {
    /// The console of the debugger or the emulator.
    #[default]
    Semihosting,
    /// A log that a debugger dumps.
    Memory,
    /// The function with this path.
    Function(String),
}

/// Where the recorder's memory is in a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// Where the linker script has its variables.
    #[default]
    Usual,
    /// The script has none, so a second one puts it in the region `RAM`.
    InRam,
    /// There is no such region either. The recorder says so if its memory cannot be written.
    Anywhere,
}

/// Whether programs for this target send what they run.
pub fn is_remote(target: &str) -> bool {
    let is_bare = target.split('-').any(|part| part == "none");
    let is_microcontroller = ["thumbv6m", "thumbv7m", "thumbv7em", "thumbv8m", "riscv32"];
    target == WASI || (is_bare && is_microcontroller.iter().any(|it| target.starts_with(it)))
}

impl Remote {
    /// The flags of the runtime's build.
    pub(super) fn flags(&self, target: &str) -> Vec<String> {
        // WebAssembly has memory to spare.
        let doublings = self.doublings.max(if target == WASI { 4 } else { 0 });
        let transport = match self.transport {
            Transport::Semihosting => "semihosting",
            Transport::Memory => "memory",
            Transport::Function(_) => "function",
        };
        let bits = [1, 2, 4].into_iter().filter(|bit| doublings & bit != 0);
        let mut flags = vec![
            REMOTE.to_owned(),
            format!("--cfg=statecov_transport={transport:?}"),
        ];
        flags.extend(bits.map(|bit| format!("--cfg=statecov_scale=\"{bit}\"")));
        flags
    }

    /// What a program's root needs for the runtime to call the user's function.
    pub(super) fn sender(&self) -> Option<String> {
        let Transport::Function(path) = &self.transport else {
            return None;
        };
        Some(format!(
            "#[unsafe(no_mangle)] fn __statecov_send(bytes: &[u8]) {{ {path}(bytes); }}"
        ))
    }
}

/// Whether a linker script has left the recorder's memory alone, which may then lie in flash.
pub(super) fn is_unplaced(outputs: &[PathBuf]) -> bool {
    let name = format!("\0{SECTION}\0");
    let mut programs = outputs
        .iter()
        .filter_map(|it| fs::read(it).ok())
        .filter(|it| it.starts_with(b"\x7fELF"));
    programs.any(|bytes| bytes.windows(name.len()).any(|it| it == name.as_bytes()))
}

/// Writes the script for [`Placement::InRam`], and gives rustc's flag for it.
pub(super) fn placing_flag(script: &Path) -> io::Result<String> {
    fs::write(
        script,
        format!("SECTIONS {{ .statecov (NOLOAD) : {{ *({SECTION}) }} > RAM }}\n"),
    )?;
    Ok(format!("-Clink-arg=-T{}", script.display()))
}
