//! What a target without files sends, so that the command can record for it.
//!
//! The bytes of the *messages* are cut into *lines* of text, which may stand anywhere among other console output. A line
//! is [`MARK`] and then its number, its bytes and a checksum, at six bits a character. Numbers are little-endian, a text
//! has two bytes of length before it, and a list one.
//!
//! A machine, method, site, claim or type is sent as its address, then 1 and its fields, or 0 if it was sent lately.

/// Starts a line.
pub const MARK: &str = "@sc:";
/// The character for the six bits 0.
pub const FIRST_DIGIT: u8 = b'0';
/// The line which says that the recorder's own memory cannot be written.
pub const NO_MEMORY: &str = "@sc:!\n";
/// The line which says that the log in memory is full.
pub const LOG_FULL: &str = "@sc:#\n";
/// It changes with this format. It is the first byte after a start, whose line has the number 0.
pub const VERSION: u8 = 1;
/// The section that holds all of the recorder's memory.
pub const SECTION: &str = ".bss.__statecov";

/// CRC-16/CCITT-FALSE.
pub fn checksum(bytes: &[u8]) -> u16 {
    let mut sum = u16::MAX;
    for &byte in bytes {
        sum ^= u16::from(byte) << 8;
        for _ in 0..8 {
            sum = (sum << 1) ^ ((sum >> 15) * 0x1021);
        }
    }
    sum
}

/// Defines an enum of bytes, and the way back from a byte.
macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($(#[$own:meta])* $code:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name { $($(#[$own])* $code,)* }

        impl $name {
            /// The one with this byte.
            pub fn of(byte: u8) -> Option<Self> {
                [$(Self::$code),*].get(usize::from(byte)).copied()
            }
        }
    };
}

codes! {
    /// The first byte of a message. From `Test` on, each begins a new *moment*, and a call is known by the one that it began.
    Message {
        /// A probe, and how often it ran.
        Hit,
        /// An earlier moment, and a probe.
        HitAt,
        /// A moment, a decision's probe, and its vector.
        Vector,
        /// A test starts: its module and its name. Both are empty when one ends.
        Test,
        /// Another exception handler runs from here on: its number, or 0 for none.
        Context,
        /// A method and a watch.
        Enter,
        /// A function's name.
        Frame,
        /// A call, and perhaps a watch.
        Leave,
        /// Like `Enter`, for an async function.
        EnterTask,
        /// Like `Frame`, for an async function.
        FrameTask,
        /// An async call.
        Pause,
        /// An async call.
        Resume,
        /// An async call.
        Wait,
        /// An async call.
        Depart,
        /// An async call.
        Cancel,
        /// An action, a site, an address, a type and places.
        See,
        /// A reason, a place in the source, a claim and a watch.
        Claim,
        /// An arrival, a machine, a site and a watch.
        Arrive,
        /// A machine's key, a place in the source and a watch.
        Event,
        /// A machine's key and a watch.
        Arguments,
        /// Nothing more.
        CatchUp,
        /// A guest, its function's name or none, a machine and a watch.
        Meet,
        /// A guest, its function's name or none, an address, a type and places.
        MeetAt,
    }
}

codes! {
    /// One thing that a reader did to a name. A *script* is all that it did, up to `End`.
    ///
    /// A *watch* is an address, a type, its reader's address, a script, perhaps that of its listing, and perhaps that of
    /// its values. *Places* are the scripts of the states at an address, each after a 1 and 16 bits of its machine's key.
    Stroke {
        /// Ends a script, or a value in it.
        End,
        /// Any text.
        Text,
        /// Whether it is negative, and 16 bytes of size.
        Number,
        /// A type's name.
        TypeItself,
        /// A type's name.
        TypeState,
        /// Nothing more.
        Unreadable,
        /// Nothing more.
        Descend,
        /// Nothing more.
        Ascend,
        /// An address, a type, and whether it is a whole instance.
        Stop,
        /// The address of a place that the target has dropped to make room.
        Forgot,
        /// A part's position.
        Part,
        /// Nothing more.
        Wind,
        /// An address.
        Share,
        /// Nothing more.
        Compute,
        /// Nothing more.
        ExcludeWriters,
        /// Nothing more.
        ExcludeSharers,
        /// Nothing more.
        BeginTuple,
        /// Nothing more.
        EndTuple,
        /// A key and a script.
        Value,
    }
}

/// Whether a message begins a new moment.
pub fn begins_moment(message: Message) -> bool {
    message as u8 >= Message::Test as u8
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_checksum_has_the_standard_check_value() {
        assert_eq!(super::checksum(b"123456789"), 0x29b1);
    }
}
