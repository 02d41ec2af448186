//! What a function's attributes may do behind its back.

use crate::{cfg, syntax};

/// Further attributes, by their first or last name, that neither run code nor keep a function's result.
const INERT: [&str; 12] = [
    "path",
    "inline",
    "cold",
    "track_caller",
    "deprecated",
    "unsafe",
    "no_mangle",
    "export_name",
    "link_section",
    "target_feature",
    "coverage",
    "machine",
];

/// Those that add code to a function, but run it on every call.
const PASSING: [&str; 3] = ["instrument", "async_recursion", "main"];

fn is_among(meta: &syn::Meta, names: &[&str]) -> bool {
    syntax::segments(meta.path())
        .iter()
        .any(|it| names.contains(&it.as_str()))
}

fn does_nothing(meta: &syn::Meta) -> bool {
    is_among(meta, &cfg::INERT_ATTRIBUTES) || is_among(meta, &INERT)
}

pub(super) fn is_inert(attribute: &syn::Attribute) -> bool {
    cfg::unfolded(&attribute.meta)
        .iter()
        .all(|(meta, _)| does_nothing(meta))
}

/// Whether a function with these attributes may give an earlier result in place of running, as under `#[cached]`.
pub(super) fn may_remember(attributes: &[syn::Attribute]) -> bool {
    let mut all = attributes.iter().flat_map(|it| cfg::unfolded(&it.meta));
    !all.all(|(meta, _)| does_nothing(&meta) || is_among(&meta, &PASSING))
}
