//! Drafts stubs: types that have some traits, record their calls and return scripted values.

use std::path::{Path, PathBuf};

use quote::ToTokens;
use statecov_analysis::function::parameters;
use statecov_analysis::items::Located;
use statecov_analysis::krate::{Crate, with_crate};
use statecov_analysis::load::Build;
use statecov_analysis::syntax::{self, segments};
use statecov_analysis::types::{associated_name, is_integer, traits, type_arguments, type_name};
use syn::visit_mut::{self, VisitMut};
use syn::{Item, TraitItem, Type};

use super::methods::Drafter;
use super::stub_text::{Implementation, Stub, StubMethod};

/// Where a dependency's source is.
pub struct Dependency {
    /// Its package's folder.
    pub folder: PathBuf,
    /// Its root file, from there.
    pub root: PathBuf,
    /// Its edition.
    pub edition: u16,
}

/// Finds a dependency by the name that code gives it.
pub type Dependencies<'a> = &'a dyn Fn(&str) -> Option<Dependency>;

/// One stub as it is put together.
#[derive(Default)]
struct Drafting {
    stub: Stub,
    /// The module whose private parts a scenario sees. None while a dependency's trait is at hand.
    home: Option<Vec<String>>,
    traits: Vec<String>,
    /// The traits' type parameters and associated types by name, and what each is.
    types: Vec<(String, Type)>,
}

impl<'a> Drafter<'a> {
    /// A stub for a parameter, with those of these traits whose source is found, if any is.
    pub(super) fn stub(
        &self,
        (home, user): (&Located, &Located),
        parameter: &str,
        bounds: &[&syn::Path],
        dependencies: Dependencies,
    ) -> Option<Stub> {
        let is_derived = |name: &String| {
            [
                "Clone", "Debug", "Default", "Send", "Sync", "Sized", "Unpin",
            ]
            .contains(&name.as_str())
        };
        let names = bounds.iter().map(|it| syntax::last_name(it));
        let mut stub = Drafting::default();
        stub.stub.parameter = parameter.to_owned();
        stub.stub.traits = names.filter(|it| !is_derived(it)).collect();
        for bound in bounds
            .iter()
            .filter(|it| !is_derived(&syntax::last_name(it)))
        {
            let own = self.own_trait(user, bound);
            stub.home = own.map(|_| self.krate.source(home).module.clone());
            match own {
                Some(located) => self.implement(located, bound, &mut stub),
                None => self.implement_foreign(user, bound, dependencies, &mut stub),
            }
        }
        Some(stub.stub).filter(|it| !it.impls.is_empty())
    }

    fn own_trait(&self, user: &Located, path: &syn::Path) -> Option<&'a Located<'a>> {
        let found = self.krate.resolver.resolve(&user.module, &segments(path));
        found
            .iter()
            .filter_map(|it| self.krate.resolver.definition(it))
            .find(|it| matches!(&*it.item, Item::Trait(_)))
    }

    /// The `use` items of a module, each with the word that its path starts with.
    fn imports(&self, module: &[String]) -> impl Iterator<Item = (String, &'a syn::ItemUse)> {
        self.krate
            .items
            .iter()
            .filter(move |it| it.module == module && !it.is_test)
            .filter_map(|it| match &*it.item {
                Item::Use(
                    it @ syn::ItemUse {
                        tree: syn::UseTree::Path(path),
                        ..
                    },
                ) => Some((path.ident.to_string(), it)),
                _ => None,
            })
    }

    fn implement_foreign(
        &self,
        user: &Located,
        bound: &syn::Path,
        dependencies: Dependencies,
        stub: &mut Drafting,
    ) {
        let (path, name) = (segments(bound), syntax::last_name(bound));
        let brings = |it: &syn::ItemUse| {
            syntax::mentions(&it.tree.to_token_stream(), &|word| *word == path[0])
                || has_glob(&it.tree)
        };
        let roots = self
            .imports(&user.module)
            .filter(|(_, it)| brings(it))
            .map(|(root, _)| root);
        for root in roots.chain([path[0].clone()]) {
            let Some(dependency) = dependencies(&root) else {
                continue;
            };
            let build = Build {
                name: &root,
                root: &dependency.root,
                edition: dependency.edition,
                read: &|path: &Path| (self.krate.build.read)(&dependency.folder.join(path)),
                host: None,
                ..*self.krate.build
            };
            let is_it = |it: &&Located| {
                !it.is_test && matches!(&*it.item, Item::Trait(it) if it.ident == name)
            };
            let implement = |krate: &Crate| {
                krate
                    .items
                    .iter()
                    .find(is_it)
                    .map(|it| Drafter { krate }.implement(it, bound, stub))
            };
            if with_crate(&build, implement).is_some() {
                return;
            }
        }
    }

    fn import_module(&self, module: &[String], stub: &mut Drafting) {
        let glob = |root: &str, within| {
            let path = [&[root.to_owned()], self.open_part(module, within)].concat();
            format!("use {}::*;\n", path.join("::"))
        };
        let outside = glob(self.krate.build.name, None);
        let inside = stub.home.as_ref().map(|home| glob("crate", Some(home)));
        stub.stub
            .imports
            .insert((inside.unwrap_or(outside.clone()), outside));
    }

    fn implement(&self, located: &Located, bound: &syn::Path, stub: &mut Drafting) {
        let Item::Trait(it) = &*located.item else {
            return;
        };
        if stub.traits.contains(&it.ident.to_string()) {
            return;
        }
        stub.traits.push(it.ident.to_string());
        self.import_module(&located.module, stub);
        for (_, import) in self
            .imports(&located.module)
            .filter(|(root, _)| root == "std" || root == "core")
        {
            let line = format!("use {};\n", syntax::text(&import.tree));
            stub.stub.imports.insert((line.clone(), line));
        }
        for path in traits(&it.supertraits) {
            self.own_trait(located, path)
                .inspect(|outer| self.implement(outer, path, stub));
        }
        let as_type = Type::Path(syn::parse_quote!(#bound));
        let given = type_arguments(&as_type);
        let mut arguments = Vec::new();
        for (position, parameter) in it.generics.type_params().enumerate() {
            let of = given
                .get(position)
                .copied()
                .or(parameter.default.as_ref().map(|(_, of)| of));
            let of = of.cloned().unwrap_or_else(unit);
            arguments.push(syntax::text(&of));
            stub.types.push((parameter.ident.to_string(), of));
        }
        let mut items = Vec::new();
        for item in &it.items {
            match item {
                TraitItem::Type(of) => {
                    let value = self.associated(located, bound, of, stub);
                    items.push(format!("type {} = {};\n", of.ident, syntax::text(&value)));
                    stub.types.push((of.ident.to_string(), value));
                }
                TraitItem::Const(it) if it.default.is_none() => {
                    items.push(format!(
                        "const {}: {} = {};\n",
                        it.ident,
                        syntax::text(&it.ty),
                        fallback(&it.ty).unwrap_or("todo!()".into())
                    ));
                }
                _ => {}
            }
        }
        let mut methods = Vec::new();
        for item in &it.items {
            if let TraitItem::Fn(syn::TraitItemFn {
                sig, default: None, ..
            }) = item
            {
                methods.push(stub.method(sig));
            }
        }
        let arguments = if arguments.is_empty() {
            String::new()
        } else {
            format!("<{}>", arguments.join(", "))
        };
        stub.stub.impls.push(Implementation {
            of: format!("{}{arguments}", it.ident),
            items,
            methods,
        });
    }

    /// A type for an associated one: that which the bound asks for, or else one that has its own bound.
    fn associated(
        &self,
        owner: &Located,
        bound: &syn::Path,
        of: &syn::TraitItemType,
        stub: &mut Drafting,
    ) -> Type {
        if let Some(syn::PathArguments::AngleBracketed(it)) =
            bound.segments.last().map(|last| &last.arguments)
        {
            for argument in &it.args {
                if let syn::GenericArgument::AssocType(it) = argument
                    && it.ident == of.ident
                {
                    return it.ty.clone();
                }
            }
        }
        let Some(required) = traits(&of.bounds).find_map(|path| self.own_trait(owner, path)) else {
            return unit();
        };
        let implementer = self
            .krate
            .items
            .iter()
            .filter(|it| !it.is_test)
            .find_map(|located| {
                let Item::Impl(it) = &*located.item else {
                    return None;
                };
                self.own_trait(located, &it.trait_.as_ref()?.0)
                    .filter(|it| std::ptr::eq(*it, required))?;
                self.import_module(&self.self_type(located)?.module, stub);
                let Type::Path(path) = &*it.self_ty else {
                    return None;
                };
                let name = &path.path.segments.last()?.ident;
                Some(syn::parse_quote!(#name))
            });
        implementer.unwrap_or_else(unit)
    }
}

impl Drafting {
    fn method(&mut self, signature: &syn::Signature) -> StubMethod {
        let mut signature = signature.clone();
        self.visit_signature_mut(&mut signature);
        let (name, mut shown) = (&signature.ident, Vec::new());
        for it in parameters(&signature) {
            shown.push(match &*it.pat {
                syn::Pat::Ident(pattern) if is_printable(&it.ty) => {
                    format!("{{{}:?}}", syntax::plain(&pattern.ident))
                }
                _ => "_".to_owned(),
            });
        }
        let call = format!("\"{}({})\"", syntax::plain(name), shown.join(", "));
        let call = if call.contains('{') {
            format!("std::format!({call})")
        } else {
            call
        };
        let answer = match &signature.output {
            syn::ReturnType::Default => String::new(),
            syn::ReturnType::Type(_, of) => self.answer(&signature, of),
        };
        let body = if signature.receiver().is_some() {
            format!("self.calls.record({call});\n{answer}")
        } else {
            "todo!()".into()
        };
        let variable = |it: &syn::PatType| match &*it.pat {
            syn::Pat::Ident(pattern) => Some(pattern.ident.to_string()),
            _ => None,
        };
        StubMethod {
            name: syntax::plain(name),
            parameters: parameters(&signature).map(variable).collect(),
            result: match &signature.output {
                syn::ReturnType::Default => None,
                syn::ReturnType::Type(_, of) => Some(type_name(of).unwrap_or_default()),
            },
            head: syntax::text(&signature),
            body,
        }
    }

    fn answer(&mut self, signature: &syn::Signature, of: &Type) -> String {
        let is_open = |word: &syn::Ident| {
            word == "impl" || signature.generics.type_params().any(|it| it.ident == *word)
        };
        let (name, text) = (&signature.ident, syntax::text(of));
        if syntax::mentions(&of.to_token_stream(), &is_open)
            || text.contains('\'')
            || signature.receiver().is_none()
        {
            return "todo!()".to_owned();
        }
        self.stub.fields.push(format!(
            "pub {name}: Script<{}>,\n",
            text.replace('&', "&'static ")
        ));
        match fallback(of) {
            Some(value) => format!("self.{name}.next().unwrap_or({value})"),
            None => format!("self.{name}.next().expect(\"a value is scripted for `{name}`\")"),
        }
    }
}

/// Whether a type is sure to have `Debug`.
fn is_printable(of: &Type) -> bool {
    match of {
        Type::Reference(it) => is_printable(&it.elem),
        Type::Slice(it) => is_printable(&it.elem),
        Type::Array(it) => is_printable(&it.elem),
        _ => type_name(of).is_some_and(|name| {
            let plain = [
                "bool", "char", "str", "String", "f32", "f64", "Duration", "Vec", "Option",
            ];
            (is_integer(&name) || plain.contains(&name.as_str()))
                && type_arguments(of).into_iter().all(is_printable)
        }),
    }
}

/// What a method gives when nothing is scripted: success, and zero.
fn fallback(of: &Type) -> Option<String> {
    Some(
        match (of, type_name(of).as_deref(), type_arguments(of).first()) {
            (Type::Tuple(it), ..) if it.elems.is_empty() => "()".to_owned(),
            (_, Some("Result"), inner) => {
                format!(
                    "Ok({})",
                    inner.map_or(Some("()".to_owned()), |it| fallback(it))?
                )
            }
            (_, Some("Option"), _) => "None".to_owned(),
            (_, Some("bool"), _) => "false".to_owned(),
            (_, Some("f32" | "f64"), _) => "0.0".to_owned(),
            (_, Some(name @ ("String" | "Vec")), _) => format!("{name}::new()"),
            (_, Some(name), _) if is_integer(name) => "0".to_owned(),
            _ => return None,
        },
    )
}

/// Fills in the traits' type parameters and associated types.
impl VisitMut for Drafting {
    fn visit_type_mut(&mut self, of: &mut Type) {
        let name = match &*of {
            Type::Path(it) if let Some(parameter) = it.path.get_ident() => {
                Some(parameter.to_string())
            }
            other => associated_name(other),
        };
        match self
            .types
            .iter()
            .find(|(known, _)| Some(known) == name.as_ref())
        {
            Some((_, value)) => *of = value.clone(),
            None => visit_mut::visit_type_mut(self, of),
        }
    }
}

fn unit() -> Type {
    syn::parse_quote!(())
}

fn has_glob(tree: &syn::UseTree) -> bool {
    match tree {
        syn::UseTree::Glob(_) => true,
        syn::UseTree::Path(it) => has_glob(&it.tree),
        syn::UseTree::Group(it) => it.items.iter().any(has_glob),
        _ => false,
    }
}
