//! Plans the coverage probes of one file, and writes its probe map.

mod branch;
mod call;
mod comparison;
mod decision;
mod definition;
mod expression;
mod fixed;
mod item;
mod logic;
mod macro_call;
mod piece;
mod statement;
#[cfg(test)]
mod tests;
mod thin;
mod walker;

pub(crate) use walker::{marker, plan};

pub(crate) use macro_call::keep_assertion_message;
