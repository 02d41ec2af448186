//! Groups of flags that several subcommands share.

mod cargo;
mod driving;
mod gates;
mod output;
mod peer;
mod probes;
mod reporting;

pub use cargo::{BuildFlags, CargoWords, FOR_CARGO, Locate, takes_value};
pub use driving::{Driving, Features};
pub use gates::{Gates, Tolerance};
pub use output::{Format, Output, Selection};
pub use peer::PeerFlags;
pub use probes::Probes;
pub use reporting::{Flags, Given, Reporting};
