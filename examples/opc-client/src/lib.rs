//! A client for an industrial server, in the style of OPC UA. Its states are drawn in `client.mmd`.
//!
//! The client has two faults, left in to show what a violation looks like: `shutdown` does not insist
//! on `disconnect` first, and `connect` overlooks a session that is at work.

mod client;
mod server;

pub use client::{Client, Phase};
pub use server::{Change, Server, Status};
