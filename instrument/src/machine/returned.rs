//! A method that consumes its state and returns one writes it on return.

use std::ops::Range;

use statecov_analysis::exits::Exits;
use statecov_analysis::function::{Function, parameter};
use statecov_analysis::items::Located;
use statecov_analysis::resolver::Definition;
use statecov_analysis::result::{carried, errors};
use statecov_analysis::types::{pointee, referent, traits, type_arguments, type_name};
use statecov_analysis::{macro_call, rooted, syntax};
use syn::{FnArg, Item, ReceiverKind, Type};

use super::path::reader;
use super::probes::{Probes, Surroundings};
use crate::edit::{GroupId, Layer, Plan};
use crate::names::{RUNTIME, STEP};

/// How far into aliases and enums a state is looked for, which ends their cycles.
const DEEPEST: usize = 8;

/// Finds the states in a returned value. `__statecov_part` is a reference to the part at hand.
#[derive(Clone)]
struct Search<'a> {
    around: &'a Surroundings<'a>,
    function: Function<'a>,
    types: Vec<String>,
    /// Where those are defined, if that is known.
    type_paths: Vec<Definition>,
    /// Where the trait of the function's impl is defined. Another of its name is no state.
    own_trait: Option<Definition>,
    /// The statement for a state of the machine's own type.
    concrete: String,
    /// The statement for a trait object, if one can be a state.
    object: Option<String>,
    /// The members that the body fills from a variable, each with that.
    carried: Vec<(String, String)>,
    /// The variable that has the instance.
    root: &'a str,
    /// Whether the instance is only ever the old state, as a plain enum that is never written is.
    carries_old_state: bool,
    /// Whether the caller still has the instance, so that an error need not give it back.
    is_kept: bool,
    /// Whether each of its errors is another of its arguments, such as the state that was asked for.
    refuses: bool,
    /// Whether the part at hand is an error, whose state is the one that was not left.
    is_error: bool,
}

/// A field or a variable whose name starts so has the state that was left.
const OF_OLD_STATE: [&str; 5] = ["from", "old", "prev", "before", "source"];

/// In an error, so has a field of one of these names.
const OF_PRESENT_STATE: [&str; 4] = ["actual", "current", "found", "got"];

impl Search<'_> {
    /// Where a result has room for several states, the least of these is the member with the new one.
    fn rank(&self, member: &str) -> u8 {
        let variables = self
            .carried
            .iter()
            .filter(|it| it.0 == member)
            .map(|it| it.1.as_str());
        let is_carrier = variables.clone().any(|it| it == self.root);
        let is_old = |name: &str| OF_OLD_STATE.iter().any(|it| name.starts_with(it));
        let is_named_old = variables.chain([member]).any(is_old);
        match is_carrier {
            true if self.is_error => 0,
            false if self.is_error => {
                2 - u8::from(is_named_old || OF_PRESENT_STATE.contains(&member))
            }
            _ if is_named_old => 2,
            true if self.carries_old_state => 2,
            true => 0,
            false => 1,
        }
    }

    /// The position of each member in turn, the likeliest to have the new state first.
    fn in_order<'t>(&self, members: impl Iterator<Item = (String, &'t Type)>) -> Vec<usize> {
        let is_optional = |of| type_name(of).is_some_and(|it| it == "Option");
        let keys = members.map(|(name, of)| (self.rank(&name), is_optional(of)));
        let mut keys = Vec::from_iter(keys.zip(0..));
        keys.sort();
        keys.into_iter().map(|(_, at)| at).collect()
    }

    fn fields<'f>(
        &self,
        fields: &'f syn::Fields,
    ) -> impl Iterator<Item = (String, &'f syn::Field)> {
        let all = Vec::from_iter(fields.members().map(|it| syntax::text(&it)).zip(fields));
        let order = self.in_order(all.iter().map(|(name, field)| (name.clone(), &field.ty)));
        order.into_iter().map(move |at| all[at].clone())
    }

    fn statements(&self, of: &Type, depth: usize) -> Option<String> {
        let within = |of: &Type| self.statements(of, depth.checked_sub(1)?);
        let part = |place: &str, of: &Type| {
            Some(format!(
                "{{ let __statecov_part = &{place}; {} }}",
                within(of)?
            ))
        };
        let inside = |pattern: &str, of: &Type| {
            Some(format!(
                "if let {pattern} = __statecov_part {{ {} }}",
                within(of)?
            ))
        };
        let any = |all: Vec<Option<String>>| {
            all.into_iter()
                .flatten()
                .reduce(|first, next| first + &next)
        };
        if self.is_error && self.refuses {
            return None;
        }
        if self.is_state(of) {
            return Some(self.concrete.clone());
        }
        let definition = self.around.definitions.and_then(|it| it.item(of));
        match pointee(of).filter(|_| definition.is_none()) {
            // A pin leads where its pointer does.
            Some((pointer, inner)) if pointer == "Pin" => return within(inner),
            Some((_, inner)) => return part("**__statecov_part", inner),
            None => {}
        }
        if let Some(meant) = self.function.associated(of) {
            return within(meant);
        }
        let in_definition = |own: &Type, generics: &syn::Generics| {
            Some(rooted::member(own, definition?, generics, of))
        };
        match (of, self.wrapper_name(of), definition.map(|it| &*it.item)) {
            (Type::TraitObject(it), ..) => self.object.clone().filter(|_| self.is_state_trait(it)),
            (Type::Paren(it), ..) => within(&it.elem),
            (Type::Tuple(it), ..) => self
                .in_order((0..).map(|index: usize| index.to_string()).zip(&it.elems))
                .into_iter()
                .find_map(|index| part(&format!("__statecov_part.{index}"), &it.elems[index])),
            (.., Some(Item::Type(alias))) => within(&in_definition(&alias.ty, &alias.generics)?),
            // It tells what was refused.
            (.., Some(Item::Enum(_) | Item::Struct(_))) if self.is_error && self.is_kept => None,
            (Type::Path(used), _, Some(Item::Enum(it))) => {
                let path = self.enum_path(&used.path, definition?)?;
                let variant = |variant: &syn::Variant| {
                    self.fields(&variant.fields).find_map(|(member, field)| {
                        let name = &variant.ident;
                        let pattern = format!("{path}::{name} {{ {member}: __statecov_part, .. }}");
                        let found = inside(&pattern, &in_definition(&field.ty, &it.generics)?)?;
                        Some(format!(
                            "{}{{ {found} }};",
                            syntax::conditions(&variant.attrs)
                        ))
                    })
                };
                any(it.variants.iter().map(variant).collect())
            }
            (.., Some(Item::Struct(it))) => self.fields(&it.fields).find_map(|(member, field)| {
                let is_there = syntax::conditions(&field.attrs).is_empty()
                    && self.around.definitions?.can_see(of, field);
                let place = is_there.then(|| format!("__statecov_part.{member}"))?;
                part(&place, &in_definition(&field.ty, &it.generics)?)
            }),
            (_, Some(name), _) if name == "Poll" => inside(
                &format!("{RUNTIME}::Ready(__statecov_part)"),
                type_arguments(of).first()?,
            ),
            (_, Some(name), _) if name == "Option" => inside(
                &format!("{RUNTIME}::Some(__statecov_part)"),
                type_arguments(of).first()?,
            ),
            (_, Some(name), _) if name.ends_with("Result") || name == "ControlFlow" => {
                let variants = if name == "ControlFlow" {
                    ["Break", "Continue"]
                } else {
                    ["Ok", "Err"]
                };
                let side = |(variant, of)| {
                    let search = Self {
                        is_error: self.is_error || variant == "Err",
                        ..self.clone()
                    };
                    let found = search.statements(of, depth.checked_sub(1)?)?;
                    Some(format!(
                        "if let {RUNTIME}::{variant}(__statecov_part) = __statecov_part {{ {found} }}"
                    ))
                };
                any(variants
                    .into_iter()
                    .zip(type_arguments(of))
                    .map(side)
                    .collect())
            }
            _ => None,
        }
    }

    /// The name of the wrapper of std that a type is, whatever an import calls it.
    fn wrapper_name(&self, of: &Type) -> Option<String> {
        let Type::Path(it) = of else { return None };
        let is_wrapper = |it: &String| {
            it.ends_with("Result") || ["Option", "Poll", "ControlFlow"].contains(&&**it)
        };
        let defined = self
            .around
            .definitions
            .map(|all| all.defined_name(&it.path));
        type_name(of).into_iter().chain(defined).find(is_wrapper)
    }

    /// The path that names an enum's variants here. One from the root may come out of another module, through its private imports.
    fn enum_path(&self, used: &syn::Path, definition: &Located) -> Option<String> {
        if used.segments.first()?.ident == "crate" {
            return Some(self.around.definitions?.path_to(&definition.path()?));
        }
        let names = Vec::from_iter(used.segments.iter().map(|it| it.ident.to_string()));
        Some(names.join("::"))
    }

    /// Whether a type is one of the machine's own, by what its path names or else by its last name.
    fn is_state(&self, of: &Type) -> bool {
        let Some(name) = type_name(of) else {
            return false;
        };
        let definitions = self
            .around
            .definitions
            .filter(|_| !self.type_paths.is_empty());
        let resolved = definitions.and_then(|it| it.is_one_of(of, &self.type_paths));
        name == "Self" || resolved.unwrap_or_else(|| self.types.contains(&name))
    }

    /// Tells a next state from, say, a `Box<dyn Error>`.
    fn is_state_trait(&self, object: &syn::TypeTraitObject) -> bool {
        traits(&object.bounds).any(|path| {
            let all = self.around.definitions;
            let found = all.and_then(|it| it.path_of(&syn::parse_quote!(#path)));
            if let (Some(found), Some(own)) = (&found, &self.own_trait)
                && found.last() == own.last()
            {
                return found == own;
            }
            let defined = all.map(|it| it.defined_name(path));
            let mut names = defined.into_iter().chain([syntax::last_name(path)]);
            names.any(|it| self.types.contains(&it))
        })
    }
}

impl Probes {
    /// Whether the state is `self`, and the caller still has it after the call.
    pub(super) fn leaves_state_to_caller(&self, function: Function, around: &Surroundings) -> bool {
        let is_copy = || {
            let definition = around.definitions?.item(&function.owner?.self_ty)?;
            Some(syntax::derives(
                syntax::item_attributes(&definition.item),
                "Copy",
            ))
        };
        let receiver = function.signature.receiver().map(|it| &it.kind);
        !self.state.is_empty()
            && self.is_whole_self()
            && receiver.is_some_and(|it| {
                matches!(it, ReceiverKind::Reference(..)) || is_copy() == Some(true)
            })
    }

    /// Statements that note the state in a result, if its type can hold one. `__statecov_part` is a reference to it.
    pub(super) fn noting_result(
        &self,
        function: Function,
        result: &Type,
        read: &str,
        around: &Surroundings,
    ) -> Option<String> {
        let at = (around.locate)(function.start());
        let see =
            |arguments: String| self.arrive("Returned", &at, &function.name(), &arguments) + ";";
        let concrete = format!("{RUNTIME}::name::Concrete::__statecov_type(*__statecov_root)");
        let by_variant = reader(&self.naming_last_argument(&concrete));
        // The state of a function is an argument, whose type is what the function must return.
        let argument = self
            .state
            .first()
            .and_then(|path| parameter(function.signature, &path.place.root));
        let type_paths = match argument {
            Some(it) => Vec::from_iter(
                around
                    .definitions
                    .and_then(|all| all.path_of(referent(&it.ty))),
            ),
            None => around.type_paths.to_vec(),
        };
        let argument = argument.and_then(|it| type_name(referent(&it.ty)));
        let of_trait = function
            .owner
            .and_then(|it| it.trait_.as_ref())
            .filter(|_| self.state.is_empty());
        let own = around
            .types
            .iter()
            .cloned()
            .chain(of_trait.map(|it| syntax::last_name(&it.0)));
        let is_argument =
            |it: &String| it != self.root() && parameter(function.signature, it).is_some();
        let errors = errors(function.body);
        let search = Search {
            refuses: !self.state.is_empty() && !errors.is_empty() && errors.iter().all(is_argument),
            around,
            function,
            carried: carried(function.body),
            root: self.root(),
            carries_old_state: self.is_whole_self()
                && function
                    .signature
                    .receiver()
                    .is_none_or(|it| it.mutability.is_none()),
            is_kept: self.leaves_state_to_caller(function, around),
            is_error: false,
            types: argument.map_or_else(|| own.collect(), |name| vec![name]),
            type_paths,
            own_trait: of_trait
                .and_then(|(path, _)| around.definitions?.path_of(&syn::parse_quote!(#path))),
            concrete: see(format!("__statecov_part, {read}")),
            object: self
                .state
                .is_empty()
                .then(|| see(format!("&__statecov_part, {by_variant}"))),
        };
        search.statements(result, DEEPEST)
    }
}

/// Statements that make a `move` block take every parameter, and drop them in the function's order.
fn captures(signature: &syn::Signature) -> String {
    let capture = |input: &FnArg| match input {
        FnArg::Receiver(_) => "let _ = &self;".to_owned(),
        FnArg::Typed(it) => syntax::bound_names(&it.pat)
            .iter()
            .rev()
            .map(|name| format!("{}let _ = &{name};", syntax::conditions(&it.attrs)))
            .collect(),
    };
    signature.inputs.iter().rev().map(capture).collect()
}

impl Probes {
    /// Whether a way out that may give a state is hidden in a macro or a `?`, so that only a closure can catch it.
    pub(super) fn needs_closure(&self, function: Function, around: &Surroundings) -> bool {
        let exits = Exits::of(function.body);
        let may_return = |call: &&syn::Macro| {
            syntax::has_word(&call.tokens, &["return"])
                || match around.definitions {
                    Some(it) => it.expands_to(call, &["return"]),
                    None => {
                        !macro_call::only_shows(call)
                            && !syntax::has_word(&call.path, &["__statecov"])
                    }
                }
        };
        let error_is_state = || {
            let error = function
                .result()
                .and_then(|of| type_arguments(&of).get(1).copied().cloned());
            error.is_some_and(|of| self.noting_result(function, &of, "", around).is_some())
        };
        function.signature.constness.is_none()
            && (exits.macros.iter().any(may_return) || (exits.tries && error_is_state()))
    }

    /// What goes around a body so that every way out that may give a state comes to `last`, with `__statecov_next` set.
    pub(super) fn around_result(
        &self,
        function: Function,
        last: &str,
        around: &Surroundings,
        group: GroupId,
        plan: &mut Plan,
    ) -> (String, String) {
        let result = function
            .result()
            .map_or("_".to_owned(), |of| syntax::text(&of));
        let (start, end) = (
            format!("let __statecov_next: {result} ="),
            format!("; {last} __statecov_next"),
        );
        let is_taken = |range: &Range<usize>| {
            plan.wraps
                .iter()
                .any(|it| it.layer == Layer::Erased && it.range == *range)
        };
        if !self.needs_closure(function, around) {
            // The innermost block of this name is that of the last machine, and each of the others follows it.
            let returns: Vec<_> = Exits::of(function.body)
                .returns
                .into_iter()
                .filter(|it| !is_taken(it))
                .collect();
            returns
                .into_iter()
                .for_each(|range| plan.replace(group, range, "break '__statecov"));
            return (format!("{start} '__statecov: {{"), format!("}}{end}"));
        }
        let captures = captures(function.signature);
        match function.signature.asyncness {
            // An async block learns its type from its first `return`, and later ones are coerced to it.
            Some(_) => (
                format!(
                    "{start} async {{ {captures} if false {{ let __statecov_type: {result} = loop {{}}; return __statecov_type; }}"
                ),
                format!("}}.await{end}"),
            ),
            None => (
                format!("{start} {STEP}::once(move || -> {result} {{ {captures}"),
                format!("}}){end}"),
            ),
        }
    }
}
