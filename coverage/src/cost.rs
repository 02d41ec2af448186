//! What probes add to a firmware program.

use object::elf::{SHF_ALLOC, SHF_WRITE};
use object::{Object, ObjectSection, SectionFlags};
use serde::{Deserialize, Serialize};

/// The bytes that a program takes on its target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// Code, constants and the first values of variables.
    pub flash: u64,
    /// Variables, without the stack.
    pub ram: u64,
}

/// A program's size with probes and without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// As plain cargo builds it.
    pub plain: Footprint,
    /// As it was run.
    pub probed: Footprint,
}

impl Footprint {
    /// None for anything but an ELF file.
    pub fn of(program: &[u8]) -> Option<Self> {
        let mut all = Self::default();
        for section in object::File::parse(program).ok()?.sections() {
            let SectionFlags::Elf { sh_flags, .. } = section.flags() else {
                return None;
            };
            if sh_flags.contains(SHF_ALLOC) {
                all.flash += section.file_range().map_or(0, |(_, size)| size);
                all.ram += u64::from(sh_flags.contains(SHF_WRITE)) * section.size();
            }
        }
        Some(all)
    }
}
