//! The code in macros: in the rules of a `macro_rules!`, and in what a macro is given.
//!
//! No macro is expanded here. Tokens are read as the code that they most likely are, and rustc has the last word.

mod arms;
mod code;
mod defined;
mod eager;
mod matcher;
mod parts;
mod rule;
mod template;
#[cfg(test)]
mod tests;

pub use arms::arm_lists;
pub use code::{Code, anchor, has_code, is_block_like};
pub use defined::Macros;
pub use rule::{Rule, rules};
pub use template::Template;
