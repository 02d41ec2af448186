//! What the command and a controller's process say to each other.
//!
//! A message of the command starts with one of the orders below. Each answer starts with [`DONE`], or is [`FAILED`] and a text.

/// Names the file of the link.
pub const VARIABLE: &str = "STATECOV_PLANT";

/// Make the machine. The answer is empty.
pub const MAKE: u64 = 1;
/// Run the controller on these floats. The answer has its outputs, and then the name of its state if that is new.
pub const STEP: u64 = 2;
/// Load and start an FMU. There follow its version, library, name, token and resources, and a count of ports. Each port is a
/// name, a type, a reference, its [`port`] flags and a first value. The answer is that of [`ADVANCE`].
pub const LOAD: u64 = 3;
/// Have the FMU step from a time for a length of time, with a value for each driven port. The answer has a value for each port that is
/// read, and then the FMU's warnings.
pub const ADVANCE: u64 = 4;
/// Terminate the FMU. The answer is empty.
pub const END: u64 = 5;

/// The order was carried out.
pub const DONE: u64 = 0;
/// It was not.
pub const FAILED: u64 = 1;

/// What is done with a variable of an FMU.
pub mod port {
    /// It gets its first value before the FMU is initialised.
    pub const PRESET: u64 = 1;
    /// It gets its first value while the FMU is initialised.
    pub const STARTED: u64 = 2;
    /// It is set before each step.
    pub const DRIVEN: u64 = 4;
    /// It is read after each step.
    pub const READ: u64 = 8;
}
