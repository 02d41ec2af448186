//! The HTML report: static files in one folder, which work from disk.
//!
//! All markup is built with maud, so users' text is escaped unless code says otherwise. To add a page
//! to the navigation, add a function to `SECTIONS` in `pages.rs`.

mod diagram;
mod excerpt;
mod highlight;
mod left_out;
mod links;
mod machine;
mod missions;
mod overview;
mod pages;
mod parts;
mod requirements;
pub mod scenario;
mod shell;
mod site;
pub mod sneak;
mod source;
mod test_pages;
#[cfg(test)]
mod tests;
mod tree;

pub use pages::render_with;
pub use shell::{Page, Section, Sink};
use site::Site;
