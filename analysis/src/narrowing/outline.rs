//! The definitions of one parsed file.

use std::collections::HashMap;
use std::rc::Rc;

use syn::visit::{self, Visit};
use syn::{Expr, Ident, ImplItem, Item, TraitItem, Type};

use crate::cfg::is_test_code;
use crate::function::Function;
use crate::macro_call;
use crate::position::Position;
use crate::syntax;

/// The names of the folders, the file and the inline modules around something.
pub(super) type Scope = Rc<[String]>;

pub(super) fn scope_of(path: &str) -> Scope {
    let names = path.trim_end_matches(".rs").split('/');
    let modules = names.filter(|name| !matches!(*name, "src" | "lib" | "main" | "mod"));
    modules.map(|name| name.replace('-', "_")).collect()
}

pub(super) struct Definition<'a> {
    /// For an impl, that of its trait.
    pub name: String,
    pub scope: Scope,
    pub kind: Kind<'a>,
    pub owner: Owner<'a>,
    pub is_test_code: bool,
    /// For a function, who may call it.
    pub exposure: Exposure,
}

/// Who may name something.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exposure {
    /// Its own module.
    Private,
    /// Some or all of its crate.
    Crate,
    Public,
}

impl Exposure {
    fn of(visibility: &syn::Visibility) -> Self {
        match visibility {
            syn::Visibility::Public(_) => Self::Public,
            syn::Visibility::Restricted(_) => Self::Crate,
            syn::Visibility::Inherited => Self::Private,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    None,
    Impl(&'a syn::ItemImpl),
    /// The position of the trait among the file's definitions.
    Trait(usize),
}

pub(super) enum Kind<'a> {
    Function(Box<Function<'a>>),
    Constant(&'a Expr),
    Struct(Variant),
    Enum(Vec<Variant>),
    Trait,
    /// An impl of a trait.
    Impl,
    Alias(&'a Type),
    Macro(&'a syn::Macro),
}

/// A variant of an enum, or a struct.
pub(super) struct Variant {
    pub name: String,
    /// By name or number.
    pub fields: Vec<(String, Type)>,
    /// That of each field.
    pub exposures: Vec<Exposure>,
    pub discriminant: Option<Box<Expr>>,
    /// Whether a derived `Default` gives it.
    pub is_default: bool,
}

impl Variant {
    fn new(name: &Ident, fields: &syn::Fields) -> Self {
        let members = fields.members().map(|member| member_name(&member));
        Self {
            name: syntax::plain(name),
            fields: members.zip(fields.iter().map(|it| it.ty.clone())).collect(),
            exposures: fields.iter().map(|it| Exposure::of(&it.vis)).collect(),
            discriminant: None,
            is_default: false,
        }
    }
}

pub(super) fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => syntax::plain(name),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub by_name: HashMap<String, Vec<usize>>,
    /// The functions, by where their signatures start.
    pub by_start: HashMap<Position, usize>,
    /// The path behind each name that a `use` brings in.
    pub imports: HashMap<String, Vec<String>>,
    scope: Scope,
    in_test_code: bool,
}

impl<'a> Outline<'a> {
    pub fn of(file: &'a syn::File, path: &str) -> Self {
        let mut outline = Self {
            scope: scope_of(path),
            ..Self::default()
        };
        outline.visit_file(file);
        outline.definitions.shrink_to_fit();
        outline
    }

    fn add(&mut self, name: String, kind: Kind<'a>, owner: Owner<'a>) {
        let at = self.definitions.len();
        let mut is_test = self.in_test_code;
        if let Kind::Function(function) = &kind {
            self.by_start.insert(function.start().start().into(), at);
            is_test |= is_test_code(function.attributes);
        }
        self.by_name.entry(name.clone()).or_default().push(at);
        self.definitions.push(Definition {
            name,
            scope: self.scope.clone(),
            kind,
            owner,
            is_test_code: is_test,
            exposure: Exposure::Public,
        });
    }

    fn add_function(&mut self, function: Function<'a>, owner: Owner<'a>, exposure: Exposure) {
        let at = self.definitions.len();
        self.add(function.name(), Kind::Function(function.into()), owner);
        self.definitions[at].exposure = exposure;
    }

    fn add_free(&mut self, name: &Ident, kind: Kind<'a>) {
        self.add(syntax::plain(name), kind, Owner::None);
    }

    fn add_type(&mut self, item: &Item) {
        match item {
            Item::Struct(it) => {
                self.add_free(&it.ident, Kind::Struct(Variant::new(&it.ident, &it.fields)));
            }
            Item::Enum(it) => {
                let variants = it.variants.iter().map(|variant| Variant {
                    discriminant: variant.discriminant.clone().map(|(_, value)| value.into()),
                    is_default: variant.attrs.iter().any(|it| it.path().is_ident("default")),
                    ..Variant::new(&variant.ident, &variant.fields)
                });
                self.add_free(&it.ident, Kind::Enum(variants.collect()));
            }
            _ => {}
        }
    }

    fn add_impl(&mut self, it: &'a syn::ItemImpl) {
        let owner = Owner::Impl(it);
        if let Some((path, _)) = &it.trait_ {
            self.add(syntax::last_name(path), Kind::Impl, owner);
        }
        for item in &it.items {
            match item {
                ImplItem::Fn(method) => {
                    let exposure = match it.trait_ {
                        Some(_) => Exposure::Public,
                        None => Exposure::of(&method.vis),
                    };
                    self.add_function(Function::method(it, method), owner, exposure);
                }
                ImplItem::Const(it) => {
                    self.add(syntax::plain(&it.ident), Kind::Constant(&it.expr), owner);
                }
                _ => {}
            }
        }
    }

    fn add_trait(&mut self, it: &'a syn::ItemTrait) {
        let owner = Owner::Trait(self.definitions.len());
        self.add_free(&it.ident, Kind::Trait);
        for item in &it.items {
            if let TraitItem::Fn(method) = item
                && let Some(body) = &method.default
            {
                let function = Function {
                    attributes: &method.attrs,
                    signature: &method.sig,
                    body,
                    owner: None,
                    is_private: false,
                };
                self.add_function(function, owner, Exposure::of(&it.vis));
            }
        }
    }

    fn add_imports(&mut self, tree: &syn::UseTree, before: &[String]) {
        let path = |last: &Ident| [before, &[syntax::plain(last)]].concat();
        match tree {
            syn::UseTree::Path(it) => self.add_imports(&it.tree, &path(&it.ident)),
            syn::UseTree::Name(it) => {
                self.imports
                    .insert(syntax::plain(&it.ident), path(&it.ident));
            }
            syn::UseTree::Rename(it) => {
                self.imports
                    .insert(syntax::plain(&it.rename), path(&it.ident));
            }
            syn::UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_imports(tree, before);
                }
            }
            syn::UseTree::Glob(_) => {}
        }
    }
}

impl<'a> Visit<'a> for Outline<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        let outer = (self.scope.clone(), self.in_test_code);
        self.in_test_code |= is_test_code(syntax::item_attributes(item));
        match item {
            Item::Fn(it) => {
                self.add_function(Function::free(it), Owner::None, Exposure::of(&it.vis))
            }
            Item::Const(it) => self.add_free(&it.ident, Kind::Constant(&it.expr)),
            Item::Type(it) => self.add_free(&it.ident, Kind::Alias(&it.ty)),
            Item::Impl(it) => self.add_impl(it),
            Item::Trait(it) => self.add_trait(it),
            Item::Use(it) => self.add_imports(&it.tree, &[]),
            Item::Mod(it) => {
                self.scope = [&self.scope, &[syntax::plain(&it.ident)][..]]
                    .concat()
                    .into()
            }
            Item::Macro(it) => match (&it.ident, macro_call::defined_item(&it.mac)) {
                (Some(name), _) => self.add_free(name, Kind::Macro(&it.mac)),
                (None, Some(defined)) => self.add_type(&defined),
                (None, None) => {}
            },
            _ => self.add_type(item),
        }
        visit::visit_item(self, item);
        (self.scope, self.in_test_code) = outer;
    }
}
