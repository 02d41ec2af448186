//! Plans the probes that open steps and note writes.

mod declaration;

pub use declaration::Declaration;
