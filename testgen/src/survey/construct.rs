//! How to make a machine, with stubs for the traits that it is made from.

use statecov_analysis::items::{self, Located};
use statecov_analysis::syntax;
use statecov_analysis::types::{self, type_arguments, type_name};
use syn::{Item, Type, TypeParamBound, WherePredicate};

use super::example::{constructors, inputs};
use super::methods::{Drafter, Method, result};
use super::stub::Dependencies;
use super::stub_text::Stub;

/// A way to make a machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Construction {
    /// The expression.
    pub new: String,
    /// Whether it has arguments that are no stubs, and so are guesses.
    pub has_guesses: bool,
    /// The stubs that it is made from, each in the variable of its parameter.
    pub stubs: Vec<Stub>,
}

impl<'a> Drafter<'a> {
    pub(super) fn construction(
        &self,
        home: &'a Located<'a>,
        methods: &[Method<'a>],
        dependencies: Dependencies,
        named: &mut Vec<&'a Located<'a>>,
    ) -> Option<Construction> {
        let name = items::name(&home.item)?.to_string();
        let constructor = constructors(methods, &name).into_iter().next();
        let is_bare = constructor.is_some_and(|it| it.function.sig.inputs.is_empty());
        let Some(method) = constructor.filter(|_| is_bare || !self.has_default(home)) else {
            let new = self.own_example(home);
            let has_guesses = !self.has_default(home) && !matches!(&*home.item, Item::Enum(_));
            return Some(Construction {
                new,
                has_guesses,
                ..Construction::default()
            });
        };
        let mut construction = Construction::default();
        let mut arguments = Vec::new();
        for (parameter, of) in inputs(&method.function.sig) {
            let (bounds, wrapping) = bounds(method, of);
            let Some(stub) = self.stub((home, method.owner), &parameter, &bounds, dependencies)
            else {
                construction.has_guesses = true;
                arguments.push(self.example(method.owner, of, named));
                continue;
            };
            construction.stubs.push(stub);
            arguments.push(wrapping.replace("{}", &format!("{parameter}.clone()")));
        }
        let signature = &method.function.sig;
        let wait = if signature.asyncness.is_some() {
            ".await"
        } else {
            ""
        };
        let unwrap = if result(signature)?.1 {
            ".unwrap()"
        } else {
            ""
        };
        construction.new = format!(
            "{name}::{}({}){wait}{unwrap}",
            signature.ident,
            arguments.join(", ")
        );
        Some(construction)
    }
}

/// The traits that a parameter's value must have, and what wraps it at `{}`.
fn bounds<'t>(method: &Method<'t>, of: &'t Type) -> (Vec<&'t syn::Path>, String) {
    let traits =
        |bounds: Vec<&'t TypeParamBound>| (types::traits(bounds).collect(), "{}".to_owned());
    let wrapped = |inner: &'t Type, wrapping: &str| {
        let (bounds, inside) = bounds(method, inner);
        (bounds, wrapping.replace("{}", &inside))
    };
    match (of, type_name(of).as_deref(), type_arguments(of).as_slice()) {
        (Type::ImplTrait(it), ..) => traits(it.bounds.iter().collect()),
        (Type::TraitObject(it), ..) => traits(it.bounds.iter().collect()),
        (Type::Paren(it), ..) => bounds(method, &it.elem),
        (Type::Reference(it), ..) => wrapped(&it.elem, "Box::leak(Box::new({}))"),
        (_, Some("Box"), [inner]) => wrapped(inner, "Box::new({})"),
        (_, Some("Rc"), [inner]) => wrapped(inner, "std::rc::Rc::new({})"),
        (_, Some("Arc"), [inner]) => wrapped(inner, "std::sync::Arc::new({})"),
        (_, Some("RefCell"), [inner]) => wrapped(inner, "std::cell::RefCell::new({})"),
        (_, Some("Mutex"), [inner]) => wrapped(inner, "std::sync::Mutex::new({})"),
        (_, name, _) => {
            let generics = [&method.of.generics, &method.function.sig.generics];
            let parameters = generics.into_iter().flat_map(|it| it.type_params());
            let declared = parameters
                .filter(|it| name.is_some_and(|name| it.ident == name))
                .flat_map(|it| &it.bounds);
            let clauses = generics
                .into_iter()
                .flat_map(|it| &it.where_clause)
                .flat_map(|it| &it.predicates);
            let required = clauses.filter_map(|it| match it {
                WherePredicate::Type(it) if syntax::text(&it.bounded_ty) == syntax::text(of) => {
                    Some(&it.bounds)
                }
                _ => None,
            });
            traits(declared.chain(required.flatten()).collect())
        }
    }
}
