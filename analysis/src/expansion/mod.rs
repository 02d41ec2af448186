//! Whether text that is put into a macro's arguments changes what the macro makes of them.
//!
//! A macro may count its tokens, walk through them or quote them, and nothing in a call shows that. So the call is
//! expanded here as it is written and with the text, by the rules of each `macro_rules!` that its name may mean.
//! Narrowing uses the same rules to follow the code that a call stands for.

mod calls;
mod compare;
mod fragment;
mod names;
mod output;
mod pattern;
mod rules;
mod scope;
mod survivors;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;

pub use calls::{Call, attributed_item, calls};
pub use compare::{Change, Expander};
pub use survivors::Survivors;
pub use tokens::expanded;
pub use tree::Text;
