//! The arms that a macro is given, as `select!` is.

use proc_macro2::{TokenStream, TokenTree};

use super::code::is_arrow;

/// For each list of two or more arms among some tokens, the first byte of what follows each `=>`.
pub fn arm_lists(tokens: TokenStream) -> Vec<Vec<usize>> {
    let tokens = Vec::from_iter(tokens);
    let bodies = tokens.windows(3).filter(|it| is_arrow(it));
    let bodies = Vec::from_iter(bodies.map(|it| it[2].span().byte_range().start));
    let mut lists = Vec::from_iter(Some(bodies).filter(|it| it.len() > 1));
    for token in &tokens {
        if let TokenTree::Group(group) = token {
            lists.extend(arm_lists(group.stream()));
        }
    }
    lists
}
