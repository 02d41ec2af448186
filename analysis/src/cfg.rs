//! What attributes say of the builds that have their owner, and whether it is test code.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use crate::syntax;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;

/// The attributes that any item can have, and that neither change it nor add code.
pub const INERT_ATTRIBUTES: [&str; 10] = [
    "doc", "cfg", "allow", "warn", "deny", "forbid", "expect", "must_use", "rustfmt", "clippy",
];

/// Whether these make a function a test.
pub fn is_test_function(attributes: &[Attribute]) -> bool {
    const MARKS: [&str; 8] = [
        "test",
        "bench",
        "rstest",
        "test_case",
        "test_matrix",
        "quickcheck",
        "proptest",
        "wasm_bindgen_test",
    ];
    attributes
        .iter()
        .any(|attribute| MARKS.contains(&syntax::last_name(attribute.path()).as_str()))
}

/// Whether their owner is a test, or exists only under `cfg(test)`.
pub fn is_test_code(attributes: &[Attribute]) -> bool {
    let needs_test = |attribute: &Attribute| {
        attribute.path().is_ident("cfg")
            && attribute
                .parse_args()
                .is_ok_and(|predicate| outside_tests(&predicate) == Some(false))
    };
    is_test_function(attributes) || attributes.iter().any(needs_test)
}

/// A predicate's value in a build without tests, if that alone settles it.
fn outside_tests(predicate: &Meta) -> Option<bool> {
    settle(predicate, &|option| {
        option.path().is_ident("test").then_some(false)
    })
}

/// A `cfg` predicate's value, if what is known of its options settles it.
pub fn settle(predicate: &Meta, is_set: &dyn Fn(&Meta) -> Option<bool>) -> Option<bool> {
    let Meta::List(list) = predicate else {
        return is_set(predicate);
    };
    let operands = list
        .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .ok()?;
    let values: Vec<Option<bool>> = operands
        .iter()
        .map(|operand| settle(operand, is_set))
        .collect();
    let settled_by = |value: bool| {
        let all_others = values.iter().all(|it| *it == Some(!value));
        if values.contains(&Some(value)) {
            Some(value)
        } else {
            all_others.then_some(!value)
        }
    };
    match syntax::last_name(&list.path).as_str() {
        "all" => settled_by(false),
        "any" => settled_by(true),
        "not" => values.first()?.map(|value| !value),
        _ => None,
    }
}

/// An attribute itself, or those that a `cfg_attr` brings, each with the predicates that it needs.
pub fn unfolded(meta: &Meta) -> Vec<(Meta, Vec<Meta>)> {
    let list = match meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => list,
        _ => return vec![(meta.clone(), Vec::new())],
    };
    // What rustc cannot read, it reports itself.
    let parts = list
        .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .unwrap_or_default();
    let mut found: Vec<_> = parts.iter().skip(1).flat_map(unfolded).collect();
    for (_, predicates) in &mut found {
        predicates.push(parts[0].clone());
    }
    found
}

/// Whether an attribute turns rustc's own coverage on or off.
pub fn coverage_switch(meta: &Meta) -> Option<bool> {
    match meta {
        Meta::Path(path) if path.is_ident("no_coverage") => Some(false),
        Meta::List(list) if list.path.is_ident("coverage") => {
            Some(syntax::has_word(&list.tokens, &["on"]))
        }
        _ => None,
    }
}

/// Calls `visit` with the `#` and the brackets of each attribute among the tokens, however deep.
pub fn each_attribute(tokens: TokenStream, visit: &mut dyn FnMut(&TokenTree, &Group)) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        // An inner attribute has a `!` after its `#`.
        match tokens[..at]
            .iter()
            .rev()
            .take(2)
            .find(|it| syntax::is_punct(Some(it), "#"))
        {
            Some(pound) if group.delimiter() == Delimiter::Bracket => visit(pound, group),
            _ => each_attribute(group.stream(), visit),
        }
    }
}

/// Whether an attribute turns on rustc's own coverage features under `cfg(coverage)`, on any compiler.
pub fn needs_nightly_coverage(attribute: &Meta) -> bool {
    unfolded(attribute).iter().any(|(effect, predicates)| {
        let has = |part: &str| {
            predicates.iter().any(|it| {
                syntax::mentions(&it.to_token_stream(), &|word| {
                    word.to_string().contains(part)
                })
            })
        };
        let is_feature = coverage_switch(effect).is_some()
            || syntax::has_word(effect, &["coverage_attribute", "no_coverage"]);
        is_feature && has("coverage") && !has("nightly")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_test_code_only_if_no_other_build_has_it() {
        for (attribute, expected) in [
            ("cfg(test)", true),
            ("cfg(all(unix, test))", true),
            ("cfg(not(not(test)))", true),
            ("tokio::test", true),
            ("cfg(any(test, feature = \"x\"))", false),
            ("cfg(not(test))", false),
            ("cfg(feature = \"test\")", false),
        ] {
            let item: syn::ItemFn = syn::parse_str(&format!("#[{attribute}] fn f() {{}}")).unwrap();
            assert_eq!(is_test_code(&item.attrs), expected, "{attribute}");
        }
    }
}
