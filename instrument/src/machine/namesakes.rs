//! Finds the variables that are spelled like a machine's own, and are others because another macro wrote them.

use std::collections::BTreeSet;
use std::ops::Range;

use statecov_analysis::declaration::Declaration;
use statecov_analysis::function::{Function, functions};
use statecov_analysis::place::Place;

use super::pieces::Pieces;

/// The numbers of their pieces. `arguments` are the bytes that the declaration was read from.
pub(super) fn find(
    declaration: &Declaration,
    arguments: Range<usize>,
    item: &syn::Item,
    pieces: &Pieces,
) -> Result<BTreeSet<usize>, String> {
    let keys = declaration.event.iter().chain([&declaration.state]);
    let places = keys.flat_map(|it| Place::expressions(it).unwrap_or_default());
    let variables = BTreeSet::from_iter(places.filter_map(|it| Some(Place::of(&it)?.root)));
    let mut namesakes = BTreeSet::new();
    for variable in &variables {
        let mut meant = pieces.words(arguments.clone(), variable);
        meant.retain(|it| !pieces.is_key(it));
        for function in functions(item) {
            let mut others = hygienes(function, variable, pieces);
            // A lone one is meant, wherever its name was written.
            if others.len() < 2 {
                continue;
            }
            if !meant.iter().any(|it| others.remove(&*it.hygiene)) {
                return Err(format!(
                    "`{}` has several variables called `{variable}`, and the attribute sees none of them; \
                     pass the name to the macro that writes the attribute",
                    function.name()
                ));
            }
            let bytes = function.start().byte_range().start..function.interior().end;
            let mut uses = pieces.words(bytes, variable);
            uses.retain(|it| others.contains(&*it.hygiene));
            namesakes.extend(uses.iter().map(|it| it.number));
        }
    }
    Ok(namesakes)
}

/// That of each variable with this name that a function binds.
fn hygienes<'p>(function: Function, name: &str, pieces: &'p Pieces) -> BTreeSet<&'p str> {
    let bindings = function.bindings().into_iter().filter(|it| it == &name);
    let piece = |it: &syn::Ident| pieces.at(it.span().byte_range().start);
    bindings.map(|it| &*piece(it).hygiene).collect()
}
