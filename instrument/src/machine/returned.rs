//! A method that consumes its state and returns one writes it on return.

use syn::{GenericArgument, PathArguments, ReturnType, Type};

use super::{Machine, Sight, Surroundings, reader};
use crate::syntax::{self, RUNTIME};

pub(crate) fn type_name(of: &Type) -> Option<String> {
    match of {
        Type::Path(it) => Some(syntax::last_name(&it.path)),
        Type::Group(it) => type_name(&it.elem),
        Type::Paren(it) => type_name(&it.elem),
        _ => None,
    }
}

pub(crate) fn type_arguments(of: &Type) -> Vec<&Type> {
    let Type::Path(path) = of else { return Vec::new() };
    let Some(PathArguments::AngleBracketed(it)) = path.path.segments.last().map(|last| &last.arguments)
    else {
        return Vec::new();
    };
    it.args
        .iter()
        .filter_map(|argument| if let GenericArgument::Type(it) = argument { Some(it) } else { None })
        .collect()
}

/// A smart pointer's name, and what it points to.
pub(super) fn pointee(of: &Type) -> Option<(String, &Type)> {
    let name = type_name(of).filter(|name| matches!(name.as_str(), "Box" | "Rc" | "Arc" | "Pin"))?;
    Some((name, type_arguments(of).first()?))
}

/// Finds the states in a returned value. `__statecov_part` is a reference to the part at hand.
struct Search<'a> {
    types: &'a [String],
    /// The statement for a state of the machine's own type.
    concrete: String,
    /// The statement for a trait object, if one can be a state.
    object: Option<String>,
}

impl Search<'_> {
    fn statements(&self, of: &Type) -> Option<String> {
        let inside = |pattern: &str, of: &Type| {
            Some(format!("if let {pattern} = __statecov_part {{ {} }}", self.statements(of)?))
        };
        if let Some((_, inner)) = pointee(of) {
            return Some(format!(
                "{{ let __statecov_part = &**__statecov_part; {} }}",
                self.statements(inner)?
            ));
        }
        match (of, type_name(of), type_arguments(of).as_slice()) {
            (Type::TraitObject(_), ..) => self.object.clone(),
            (Type::Tuple(it), ..) => it.elems.iter().enumerate().find_map(|(index, element)| {
                Some(format!(
                    "{{ let __statecov_part = &__statecov_part.{index}; {} }}",
                    self.statements(element)?
                ))
            }),
            (_, Some(name), _) if name == "Self" || self.types.contains(&name) => Some(self.concrete.clone()),
            (_, Some(name), [held]) if name == "Option" => {
                inside(&format!("{RUNTIME}::Some(__statecov_part)"), held)
            }
            (_, Some(name), sides) if name.ends_with("Result") => {
                let side = |(variant, of): (&&str, &&Type)| {
                    inside(&format!("{RUNTIME}::{variant}(__statecov_part)"), of)
                };
                Some(["Ok", "Err"].iter().zip(sides).filter_map(side).collect::<String>())
                    .filter(|both| !both.is_empty())
            }
            _ => None,
        }
    }
}

impl Machine {
    /// Statements that note the state in `__statecov_next`, if the return type can hold one.
    pub(super) fn plan_return(
        &self,
        signature: &syn::Signature,
        read: &str,
        at: &str,
        around: &Surroundings,
        constant: bool,
    ) -> Option<String> {
        let ReturnType::Type(_, result) = &signature.output else { return None };
        // A value that only carries its state along has not written it again.
        let place = self.place(if self.is_whole_self() { Sight::Write } else { Sight::MaybeWrite }, at);
        let see = |arguments: String| {
            format!(
                "{RUNTIME}::{}::see(&{place}, {arguments});",
                if constant { "constant" } else { "machine" }
            )
        };
        let by_variant =
            reader(&format!("{RUNTIME}::write_name!(__statecov_out, false, **__statecov_root);"));
        let mut types = around.types.to_vec();
        // The state of a function is an argument, whose type is what the function must return.
        types.extend(signature.inputs.iter().find_map(|input| {
            match input {
                syn::FnArg::Typed(it)
                    if self.state.first().is_some_and(|path| {
                        syntax::text(&it.pat).trim_start_matches("mut ") == path.root
                    }) =>
                {
                    type_name(&it.ty)
                }
                _ => None,
            }
        }));
        let search = Search {
            types: &types,
            concrete: see(format!("__statecov_part, {read}")),
            object: self.state.is_empty().then(|| see(format!("&__statecov_part, {by_variant}"))),
        };
        Some(format!("{{ let __statecov_part = &__statecov_next; {} }}", search.statements(result)?))
    }
}
