//! What a function's attributes may do behind its back.

use crate::{cfg, syntax};

/// Attributes, by their first or last name, that neither run code nor keep a function's result.
const INERT: [&str; 22] = [
    "doc",
    "path",
    "cfg",
    "allow",
    "warn",
    "deny",
    "forbid",
    "expect",
    "inline",
    "cold",
    "must_use",
    "track_caller",
    "deprecated",
    "unsafe",
    "no_mangle",
    "export_name",
    "link_section",
    "target_feature",
    "coverage",
    "rustfmt",
    "clippy",
    "machine",
];

/// Those that add code to a function, but run it on every call.
const PASSING: [&str; 3] = ["instrument", "async_recursion", "main"];

fn is_among(meta: &syn::Meta, names: &[&str]) -> bool {
    syntax::segments(meta.path())
        .iter()
        .any(|it| names.contains(&it.as_str()))
}

pub(super) fn is_inert(attribute: &syn::Attribute) -> bool {
    cfg::unfolded(&attribute.meta)
        .iter()
        .all(|(meta, _)| is_among(meta, &INERT))
}

/// Whether a function with these attributes may give an earlier result in place of running, as under `#[cached]`.
pub(super) fn may_remember(attributes: &[syn::Attribute]) -> bool {
    let mut all = attributes.iter().flat_map(|it| cfg::unfolded(&it.meta));
    !all.all(|(meta, _)| is_among(&meta, &INERT) || is_among(&meta, &PASSING))
}
