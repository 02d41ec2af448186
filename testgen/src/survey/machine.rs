//! Puts together what a machine's code offers a test.

use std::collections::{BTreeMap, BTreeSet};

use statecov_analysis::declaration::Declared;
use statecov_analysis::items::Located;
use statecov_analysis::krate::Crate;
use statecov_analysis::place::{Place, Way};
use statecov_analysis::syntax::{self, derives, is_public};
use syn::{Expr, Item};

use super::calls::Call;
use super::construct::Construction;
use super::methods::{Drafter, Method, sees};
use super::stub::Dependencies;

/// What a machine's code offers a test. Rust text in it calls the machine `self`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// The file and inline modules in which its private parts can be seen.
    pub home: Home,
    /// What tests beside its code import.
    pub inside: Imports,
    /// What tests in another crate do.
    pub outside: Imports,
    /// How to make one.
    pub construction: Option<Construction>,
    /// Its events.
    pub calls: Vec<Call>,
    /// A public way to read its state.
    pub getter: Option<String>,
    /// Its state's type, if that is an enum.
    pub states: Option<Enumeration>,
}

/// Paths from the crate's root that a test can use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Imports {
    /// For each of the machine's types, the innermost such module around it; empty for the root.
    pub modules: BTreeSet<String>,
    /// The types themselves, by their names.
    pub types: BTreeMap<String, String>,
}

/// Where a module that sees a machine's private parts can be put.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Home {
    /// The file.
    pub path: String,
    /// Whether the machine is in that file's own module, and not in an inline one.
    pub is_outermost: bool,
}

/// An enum of the crate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Enumeration {
    /// Its name.
    pub name: String,
    /// Its variants.
    pub variants: Vec<String>,
    /// Whether it derives `Debug`.
    pub is_debug: bool,
    /// Whether it derives `PartialEq`.
    pub is_comparable: bool,
    /// Whether no variant has fields.
    pub is_plain: bool,
}

/// Surveys the machine that has these parts.
pub fn survey(krate: &Crate, parts: &[Declared], dependencies: Dependencies) -> Survey {
    Drafter { krate }
        .survey(parts, dependencies)
        .unwrap_or_default()
}

impl<'a> Drafter<'a> {
    fn survey(&self, parts: &[Declared], dependencies: Dependencies) -> Option<Survey> {
        let declares = |owner: &Located, part: &Declared| {
            matches!(&*owner.item, Item::Impl(it) if it.impl_token.span.start().line as u32 == part.line)
                && self.krate.source(owner).path == part.path
        };
        let owners = self
            .krate
            .items
            .iter()
            .filter(|owner| parts.iter().any(|part| declares(owner, part)));
        let mut types: Vec<&Located> = owners.filter_map(|owner| self.self_type(owner)).collect();
        types.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let Some(&home) = types.first() else {
            return Some(Survey {
                home: Home {
                    path: parts.first()?.path.clone(),
                    is_outermost: true,
                },
                ..Survey::default()
            });
        };
        let declaration = &parts[0].declaration;
        let methods: Vec<Method> = types.iter().flat_map(|of| self.methods_of(of)).collect();
        let key = syn::parse_str(&declaration.state).ok();
        let place = key
            .as_ref()
            .and_then(Place::of)
            .filter(|it| it.root == "self");
        let state = place.and_then(|place| self.place(home, &place));
        let mut named = vec![home];
        named.extend(state.and_then(|(of, _)| of));
        let calls = self.calls(&methods, parts, &mut named);
        let construction = self.construction(home, &methods, dependencies, &mut named);
        let source = self.krate.source(home);
        let is_open = state.is_some_and(|(_, is_open)| is_open);
        Some(Survey {
            home: Home {
                path: source.path.clone(),
                is_outermost: source.module == home.module,
            },
            inside: self.imports_of(&named, Some(&source.module)),
            outside: self.imports_of(&named, None),
            construction,
            calls,
            getter: key
                .and_then(|state| getter(&methods, &state))
                .or_else(|| is_open.then(|| declaration.state.clone())),
            states: state.and_then(|(of, _)| enumeration(of?)),
        })
    }

    /// `within` is the module whose private parts the tests see, if they lie in the crate.
    fn imports_of(&self, named: &[&Located], within: Option<&[String]>) -> Imports {
        let mut imports = Imports::default();
        for located in named {
            let open = self.open_part(&located.module, within);
            imports.modules.insert(open.join("::"));
            let (name, visibility) = match &*located.item {
                Item::Struct(it) => (&it.ident, &it.vis),
                Item::Enum(it) => (&it.ident, &it.vis),
                _ => continue,
            };
            // A type of a private module has its path where one around it exports it.
            let of: syn::Type = syn::parse_quote!(#name);
            let exports = |module: &&[String]| {
                self.krate
                    .resolver
                    .item_of(module, &of)
                    .is_some_and(|it| std::ptr::addr_eq(it, *located))
            };
            let module = (0..=open.len())
                .rev()
                .map(|length| &open[..length])
                .find(exports);
            if let Some(module) = module.filter(|_| sees(within, &located.module, visibility)) {
                let path = [module, &[name.to_string()]].concat().join("::");
                imports.types.entry(name.to_string()).or_insert(path);
            }
        }
        imports
    }

    /// The type of a place such as `self.link.state`, if it is the crate's, and whether all its fields are public.
    fn place(
        &self,
        home: &'a Located<'a>,
        place: &Place,
    ) -> Option<(Option<&'a Located<'a>>, bool)> {
        let (mut located, mut is_open) = (Some(home), true);
        for way in place
            .ways()
            .filter(|way| !matches!(way, Way::Deref | Way::Borrow))
        {
            let Way::Field(name) = way else { return None };
            let (field, _) = self.krate.resolver.field(located?, name)?;
            located = self.krate.resolver.item_of(&located?.module, &field.ty);
            is_open &= is_public(&field.vis);
        }
        Some((located, is_open))
    }
}

fn enumeration(located: &Located) -> Option<Enumeration> {
    let Item::Enum(it) = &*located.item else {
        return None;
    };
    Some(Enumeration {
        name: it.ident.to_string(),
        variants: it
            .variants
            .iter()
            .map(|variant| variant.ident.to_string())
            .collect(),
        is_debug: derives(&it.attrs, "Debug"),
        is_comparable: derives(&it.attrs, "PartialEq"),
        is_plain: it.variants.iter().all(|variant| variant.fields.is_empty()),
    })
}

/// A call of the public method whose whole body is the state.
fn getter(methods: &[Method], state: &Expr) -> Option<String> {
    methods
        .iter()
        .filter(|it| it.is_public())
        .find_map(|Method { function, .. }| {
            let [syn::Stmt::Expr(tail, None)] = function.block.stmts.as_slice() else {
                return None;
            };
            let syn::ReturnType::Type(_, result) = &function.sig.output else {
                return None;
            };
            let star = if matches!(**result, syn::Type::Reference(_)) {
                "*"
            } else {
                ""
            };
            let is_getter = function.sig.inputs.len() == 1 && function.sig.asyncness.is_none();
            (is_getter && bare(tail) == bare(state))
                .then(|| format!("{star}self.{}()", function.sig.ident))
        })
}

/// The source of a value, without what only borrows or copies it.
fn bare(value: &Expr) -> String {
    match value {
        Expr::Reference(it) => bare(&it.expr),
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => bare(&it.expr),
        Expr::MethodCall(it) if it.method == "clone" => bare(&it.receiver),
        _ => syntax::text(value),
    }
}
