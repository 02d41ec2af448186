//! The data file: 64-bit words in the machine's byte order, a header and then records.
//!
//! A record's first word is its [`Kind`] plus its length in words times 256. It is written last, so a
//! zero word ends the data however the process died. Records refer to each other by their first word's
//! position in the file, and to text by its position among the [`Kind::Name`] records. The modules below
//! give the other words' positions.

/// The first word of a file. It changes with the layout.
pub const MAGIC: u64 = u64::from_le_bytes(*b"statcov3");

/// The extension of a program that the runtime has copied beside its data.
pub const KEPT_PROGRAM: &str = "program";

/// The name under which a program is copied, if it is a doctest: that of rustdoc's temporary folder.
pub fn kept_name(program: &str) -> Option<&str> {
    let mut parts = without_extension(program).rsplit('/');
    parts.next().filter(|&file| file == "rust_out")?;
    parts.next()
}

fn without_extension(program: &str) -> &str {
    program.strip_suffix(".exe").unwrap_or(program)
}

/// The test of a doctest's process, until its own name is known.
pub const DOCTESTS: &str = "doctests";

/// A program's name without cargo's hash. It stands for the test where none is known.
pub fn program_name(program: &str) -> &str {
    let file = without_extension(program)
        .rsplit('/')
        .next()
        .unwrap_or_default();
    match file.rsplit_once('-') {
        Some((name, hash)) if hash.len() == 16 && hash.bytes().all(|b| b.is_ascii_hexdigit()) => {
            name
        }
        _ => file,
    }
}

/// The mark that a process writes among the harness's output, which ties its data file to the verdicts
/// around it. The command takes it out again.
pub mod harness {
    /// Names the pipe that the command reads: by its inode, or on Windows by the process that made it.
    /// A process whose output goes elsewhere writes no mark.
    pub const OUTPUT_VARIABLE: &core::ffi::CStr = c"STATECOV_OUTPUT";
    /// Starts the mark. [`TRACED`] may follow, and then comes the file's name.
    pub const MARK_START: &str = "\u{1e}statecov:";
    /// The process sees who starts each thread, so it takes no thread of a test for a test.
    pub const TRACED: &str = "+";
    /// Ends the mark.
    pub const MARK_END: &str = "\u{1f}";
}

/// A name in a doctest's data that tells which doctest it is.
pub mod clue {
    /// For a doctest that is a program of its own. Its path and line follow, as a function's name has them.
    pub const FUNCTION: &str = "doctest in function ";
    /// For a merged doctest. The stem follows of a file beside the data, which holds the doctest's name.
    pub const THREAD: &str = "doctest of thread ";
    /// The extension of that file.
    pub const EXTENSION: &str = "doctest";
    /// What stands before the line in a doctest's name.
    pub const LINE: &str = "(line ";
}

/// How a process says that it cannot make its data file.
pub mod lost {
    /// It makes an empty folder with this extension among the data files.
    pub const EXTENSION: &str = "lost";

    /// Failing that, it sends its program's path to a local socket. This shows the name for a data folder.
    pub struct Socket<'a>(pub &'a str);

    #[cfg(not(statecov_remote))]
    impl core::fmt::Display for Socket<'_> {
        fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
            write!(
                f,
                "statecov-{:x}",
                crate::table::mix_text(0, self.0.as_bytes())
            )
        }
    }
}

/// The header.
pub mod header {
    /// [`MAGIC`](super::MAGIC).
    pub const MAGIC: usize = 0;
    /// The file's length in words.
    pub const LENGTH: usize = 1;
    /// Not zero if the file could not grow.
    pub const INCOMPLETE: usize = 2;
    /// How many threads have outlived the test that started them, and have not ended.
    pub const STRAYS: usize = 3;
    /// The header's own length. The first record is the program's path.
    pub const WORDS: usize = 4;
}

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// Nothing: the unused end of a mapping.
    Padding = 1,
    /// A length in bytes, then UTF-8.
    Name,
    /// See [`context`].
    Context,
    /// See [`chunk`].
    Chunk,
    /// See [`outcome`].
    Transition,
    /// See [`outcome`].
    Stay,
    /// See [`owned`].
    Owned,
    /// A machine, 1 for events or 0 for states, then the name that lists them: see [`listing`].
    Listing,
    /// A [`Loss`], then a place's name or a probe.
    Loss,
    /// See [`sample`].
    Sample,
    /// A line of the [journal](crate::machine::journal), laid out like a [`Kind::Name`].
    Journal,
    /// A machine, the name of a place at which its state was written, and the test.
    Write,
    /// See [`spill`].
    Spill,
}

impl Kind {
    /// The kind in a record's first word.
    pub fn of(word: u64) -> Option<Self> {
        use Kind::*;
        let all = [
            Padding, Name, Context, Chunk, Transition, Stay, Owned, Listing, Loss, Sample, Journal,
            Write, Spill,
        ];
        all.into_iter().find(|&kind| kind as u8 == word as u8)
    }
}

/// A test and the states that are live.
pub mod context {
    /// The test's name.
    pub const TEST: usize = 1;
    /// The last transition of the step that is running here, or 0. If the process dies, the marks still
    /// in this context's chunks belong to it.
    pub const OPEN_TRANSITION: usize = 2;
    /// From here on, for each machine: its name, its state's name, and the visit or 0.
    pub const LIVE: usize = 3;
}

/// Neighbouring counters in one context.
pub mod chunk {
    /// How many counters a chunk has.
    pub const SIZE: usize = 32;
    /// The context.
    pub const CONTEXT: usize = 1;
    /// The first counter's probe, or the decision's if [`VECTOR`] is not 0.
    pub const PROBE: usize = 2;
    /// The first counter's vector, for a decision's large vectors.
    pub const VECTOR: usize = 3;
    /// The vector under which floats count at a comparison's boundary, apart from integers at the same place.
    pub const OF_FLOATS: u64 = SIZE as u64;
    /// The runtime's own link to the next chunk that has marks, or 0 if this one is in no list.
    pub const NEXT: usize = 4;
    /// A bit for each counter that ran since the last change of context.
    pub const MARKS: usize = 5;
    /// The counters.
    pub const COUNTS: usize = 6;
}

/// A transition or a stay.
pub mod outcome {
    /// How often it happened.
    pub const COUNT: usize = 1;
    /// How often it was its step's only transition.
    pub const ALONE: usize = 2;
    /// The test's name.
    pub const TEST: usize = 3;
    /// The machine's name.
    pub const MACHINE: usize = 4;
    /// The old state's name.
    pub const FROM: usize = 5;
    /// The event's name.
    pub const EVENT: usize = 6;
    /// The new state's name.
    pub const TO: usize = 7;
    /// The name of the place, if there was a write.
    pub const PLACE: usize = 8;
    /// In the text of a transition's place, stands before each inner method that the write is in.
    pub const WITHIN: u8 = 0x1f;
    /// [`WRITTEN`], [`SAMPLED`], [`WHOLE_TRACE`] and [`ONE_DETOUR`].
    pub const FLAGS: usize = 9;
    /// How many names the trace has.
    pub const TRACE_LENGTH: usize = 10;
    /// The trace, then the stack to the record's end.
    pub const TRACE: usize = 11;

    /// A write was seen.
    pub const WRITTEN: u64 = 1;
    /// The change was found by sampling.
    pub const SAMPLED: u64 = 2;
    /// The trace starts at the instance's first known state.
    pub const WHOLE_TRACE: u64 = 4;
    /// Each time, the instance had been in the same states since it last had the new one, and so history held the same.
    pub const ONE_DETOUR: u64 = 64;
}

/// The values of steps that are alike. It is laid out like an [`outcome`], with these differences.
pub mod sample {
    /// The name that lists the variables at the start, the arguments, the variables at the end, and the
    /// earlier steps, with [`PART`] between them.
    pub const TEXT: usize = super::outcome::ALONE;

    /// The step read several events.
    pub const MIXED: u64 = 8;
    /// The clock went on in it, and the spec has time events.
    pub const WAITED: u64 = 16;
    /// Other steps of the instance ran meanwhile, so it only counts steps, and has no values.
    pub const OVERLAPPED: u64 = 32;
    /// From this bit up, the flags hold the number of transitions, up to 2.
    pub const TRANSITIONS: u32 = 8;

    /// Ends one list.
    pub const PART: char = '\u{1d}';
    /// Starts a key and a value, or an earlier step's from, event, to and time since.
    pub const ENTRY: char = '\u{1e}';
    /// Stands between those.
    pub const FIELD: char = '\u{1f}';
    /// The key of the clock, which comes last.
    pub const CLOCK: &str = "#clock";
}

/// A buffer for the samples that the data file has no room for. When it is full, its steps go to the file
/// `DATA_FILE.NUMBER.steps`, which the command judges and removes while the process runs on.
///
/// Each step is a [`sample`] up to its flags, whose text is a length in bytes, and then those bytes padded to a word.
pub mod spill {
    /// The number of the file that its steps will go to, from 1.
    pub const NUMBER: usize = 1;
    /// How many words they take.
    pub const LENGTH: usize = 2;
    /// They start here.
    pub const STEPS: usize = 3;
    /// How many words a step has before its text.
    pub const HEAD: usize = super::outcome::FLAGS + 1;

    /// The extension of those files.
    pub const EXTENSION: &str = "steps";
    /// A file that is in the data folder for as long as the command is taking them away.
    pub const TAKING: &str = "taking.new";
}

/// Counters that belong to a transition.
pub mod owned {
    /// The transition.
    pub const TRANSITION: usize = 1;
    /// A chunk that has the counters, in any context.
    pub const CHUNK: usize = 2;
    /// A bit for each counter.
    pub const MARKS: usize = 3;
}

/// A listing is text in which a choice stands for each of its alternatives, and choices nest.
pub mod listing {
    /// Starts a choice.
    pub const OPEN: &str = "\u{1}";
    /// Ends an alternative.
    pub const END: &str = "\u{2}";
    /// Ends a choice.
    pub const CLOSE: &str = "\u{3}";
    /// Stands for values that cannot be listed.
    pub const UNKNOWN: &str = "\u{4}";
}

/// Something that could not be recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Loss {
    /// A step began while its state could not be read.
    Unreadable,
    /// A step ended in a transient state.
    LeftTransient,
    /// There were too many distinct states or events.
    TooManyNames,
    /// A decision had too many distinct vectors. This one comes with a probe.
    TooManyVectors,
    /// A write was made, and what it changed is not known.
    UncheckedWrite,
    /// Signal handlers that ran probes interrupted one another.
    Interrupted,
    /// A target had no room to keep a place in mind.
    Forgotten,
}

impl Loss {
    /// The loss with this code.
    pub fn of(code: u64) -> Option<Self> {
        use Loss::*;
        let all = [
            Unreadable,
            LeftTransient,
            TooManyNames,
            TooManyVectors,
            UncheckedWrite,
            Interrupted,
            Forgotten,
        ];
        all.into_iter().find(|&loss| loss as u64 == code)
    }
}

/// A file that the wrapper puts beside each build script, by which that knows what it is.
pub const SCRIPT_MARK: &str = "statecov-build-script";

/// Whether the program at this path is a compiler, which runs proc macros.
pub fn is_compiler(program: &str) -> bool {
    matches!(program_name(program), "rustc" | "rustdoc" | "clippy-driver")
}

/// What names the data file of the build script that has this `OUT_DIR`.
#[cfg(not(statecov_remote))]
pub fn script_key(out_folder: &str) -> u64 {
    crate::table::mix_text(0, out_folder.as_bytes())
}
