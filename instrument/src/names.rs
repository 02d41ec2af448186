//! What probes call the runtime, and how they get their numbers.

/// The path of the runtime. Edition 2015 finds it through an `extern crate` in the crate's root.
pub const RUNTIME: &str = "::__statecov";

/// A hash that is the same for the command and for the attribute, whichever compiler built them.
pub fn hash(parts: &[&str]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0xff]));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ hash >> 29
}

/// Starts the name of the variable that a kept region makes rustc list in its dep-info.
pub const REGION_PREFIX: &str = "STATECOV_KEPT_";

/// The runtime's type that stands beside an operand's in rustc's messages.
pub const OPERAND_LABEL: &str = "OperandLabel";

/// The path of the runtime in a macro's rule, which may be expanded in a crate that lacks it.
pub const RUNTIME_IN_MACRO: &str = "$crate::__statecov";

/// Starts each probe's number, in hexadecimal. Where a compiled crate has this text, a macro has quoted a probe.
pub const NUMBER_PREFIX: &str = "0x0_0_";

/// The runtime's probes of a machine's own functions.
pub(crate) const STEP: &str = "::__statecov::machine::step";

/// The runtime's probes of functions that are handed an instance.
pub(crate) const GUEST: &str = "::__statecov::machine::guest";

/// The runtime's probes of writes.
pub(crate) const WRITE: &str = "::__statecov::machine::write";

/// Starts the note by which rustc lists each use of a field. The field's number follows, in hexadecimal.
pub const FIELD_NOTE: &str = "statecov field ";

/// Takes the place of a macro's name, to ask whether a file must be read without the macros of its crate's other files.
pub const CRATES_MACROS: &str = "the crate's macros";

/// Ends the name of a file's twin, which lies beside it in the mirror and has the text that was written.
pub const TWIN_SUFFIX: &str = ".statecov-twin";
