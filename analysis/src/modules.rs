//! The files that one file refers to by `mod` and `include!`, as far as that shows without expanding.

use std::ops::Range;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Lit, LitStr};

use crate::cfg::{self, is_test_code};
use crate::include::{self, Evaluation};
use crate::position::Position;
use crate::{macro_call, syntax};

/// An absolute path in the source: the argument of an `include!`, or the literal of a `#[path]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AbsolutePath {
    /// What spells it.
    pub bytes: Range<usize>,
    /// Its value.
    pub path: PathBuf,
}

/// A file that something refers to. A `mod` refers to each file that could be its own.
#[derive(Clone, Default)]
pub struct Reference {
    /// The path by which rustc opens it.
    pub route: PathBuf,
    /// Where the files of its own modules are.
    pub folder: PathBuf,
    /// Its module's path from the crate's root.
    pub module: Vec<String>,
    /// Whether test code refers to it.
    pub is_test: bool,
    /// How many references lead to it.
    pub depth: usize,
    /// Where the reference stands.
    pub from: Position,
    /// What spells its path, if that is absolute.
    pub absolute: Option<AbsolutePath>,
    /// When it is evaluated if it is an expression. None unless an `include!` refers to it.
    pub evaluation: Option<Evaluation>,
}

impl Reference {
    /// A file whose modules lie beside it, as the root's do.
    pub fn root(route: &Path) -> Self {
        Self {
            route: route.to_owned(),
            folder: parent(route),
            ..Self::default()
        }
    }

    /// A file of which only the path is known.
    pub fn guessed(route: &Path) -> Self {
        let mut reference = Self::root(route);
        if !["lib.rs", "main.rs", "mod.rs"]
            .iter()
            .any(|name| route.ends_with(name))
        {
            reference.folder = route.with_extension("");
        }
        reference
    }

    /// The references in this file. `variable` gives what `env!` does.
    pub fn follow(self, file: &syn::File, variable: &dyn Fn(&str) -> Option<String>) -> Vec<Self> {
        let mut search = Search {
            at: self,
            variable,
            evaluation: Evaluation::CompileTime,
            is_quoted: false,
            is_inline: false,
            found: Vec::new(),
        };
        search.visit_file(file);
        search.found
    }
}

fn parent(path: &Path) -> PathBuf {
    path.parent().unwrap_or(Path::new("")).to_owned()
}

struct Search<'a> {
    /// The file, with the folder and module of the place being searched.
    at: Reference,
    variable: &'a dyn Fn(&str) -> Option<String>,
    evaluation: Evaluation,
    /// Whether the place is in a macro that makes text or tokens of it.
    is_quoted: bool,
    is_inline: bool,
    found: Vec<Reference>,
}

/// Every value of `path = ".."` in the attributes, and whether one always applies.
fn path_attributes(attributes: &[Attribute]) -> (Vec<LitStr>, bool) {
    let (mut paths, mut always) = (Vec::new(), false);
    for (meta, predicates) in attributes.iter().flat_map(|it| cfg::unfolded(&it.meta)) {
        if let syn::Meta::NameValue(it) = meta
            && it.path.is_ident("path")
            && let Expr::Lit(syn::ExprLit {
                lit: Lit::Str(path),
                ..
            }) = it.value
        {
            paths.push(path);
            always |= predicates.is_empty();
        }
    }
    (paths, always)
}

impl Search<'_> {
    fn refer(&mut self, route: PathBuf, folder: PathBuf, name: Option<&str>) -> &mut Reference {
        let module = self
            .at
            .module
            .iter()
            .cloned()
            .chain(name.map(str::to_owned))
            .collect();
        self.found.push_mut(Reference {
            route,
            folder,
            module,
            is_test: self.at.is_test,
            depth: self.at.depth + 1,
            from: self.at.from,
            absolute: None,
            evaluation: None,
        })
    }

    fn during(&mut self, evaluation: Evaluation, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.evaluation, evaluation);
        walk(self);
        self.evaluation = outer;
    }

    fn under(&mut self, attributes: &[Attribute], walk: impl FnOnce(&mut Self)) {
        let outer = self.at.is_test;
        self.at.is_test |= is_test_code(attributes);
        walk(self);
        self.at.is_test = outer;
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        signature: &syn::Signature,
        body: &syn::Block,
    ) {
        let evaluation = Evaluation::of_body(signature.constness.is_some());
        self.under(attributes, |search| {
            search.during(evaluation, |search| search.visit_block(body))
        });
    }

    fn module(&mut self, it: &syn::ItemMod) {
        let (name, (paths, always)) = (syntax::plain(&it.ident), path_attributes(&it.attrs));
        self.at.from = it.mod_token.span.start().into();
        let base = if self.is_inline {
            self.at.folder.clone()
        } else {
            parent(&self.at.route)
        };
        let folder = self.at.folder.join(&name);
        if it.content.is_some() {
            let outer = (
                self.at.clone(),
                std::mem::replace(&mut self.is_inline, true),
            );
            self.at.folder = paths.first().map_or(folder, |path| base.join(path.value()));
            self.at.module.push(name);
            visit::visit_item_mod(self, it);
            (self.at, self.is_inline) = outer;
            return;
        }
        for literal in &paths {
            let path = literal.value();
            let route = base.join(&path);
            let is_absolute = Path::new(&path).is_absolute();
            if !(is_absolute && self.is_quoted) {
                self.refer(route.clone(), parent(&route), Some(&name))
                    .absolute = is_absolute.then(|| AbsolutePath {
                    bytes: literal.span().byte_range(),
                    path: path.into(),
                });
            }
        }
        if !always {
            self.refer(
                self.at.folder.join(format!("{name}.rs")),
                folder.clone(),
                Some(&name),
            );
            self.refer(folder.join("mod.rs"), folder, Some(&name));
        }
    }

    fn include(&mut self, call: &syn::Macro) {
        let arguments = macro_call::expressions(call).unwrap_or_default();
        let Some(argument) = arguments.first() else {
            return;
        };
        let Some(path) = include::text(argument, self.variable) else {
            return;
        };
        let is_absolute = Path::new(&path).is_absolute();
        if is_absolute && self.is_quoted {
            return;
        }
        self.at.from = syntax::first(argument).start().into();
        let (route, evaluation) = (parent(&self.at.route).join(&path), self.evaluation);
        let reference = self.refer(route.clone(), parent(&route), None);
        reference.evaluation = Some(evaluation);
        reference.absolute = is_absolute.then(|| AbsolutePath {
            bytes: syntax::range(argument),
            path: path.into(),
        });
    }

    /// Searches whatever in a macro's arguments reads as items, or as a call of a macro.
    fn arguments(&mut self, tokens: TokenStream) {
        if !syntax::has_word(&tokens, &["mod", "include"]) {
            return;
        }
        if let Ok(file) = syn::parse2::<syn::File>(tokens.clone()) {
            return self.visit_file(&file);
        }
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                continue;
            };
            let call = tokens[at.saturating_sub(2)..=at].iter().cloned().collect();
            match syn::parse2::<syn::Macro>(call) {
                Ok(call) => self.visit_macro(&call),
                Err(_) => self.arguments(group.stream()),
            }
        }
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_item(&mut self, it: &syn::Item) {
        self.during(Evaluation::CompileTime, |search| {
            visit::visit_item(search, it)
        });
    }

    fn visit_type(&mut self, it: &syn::Type) {
        self.during(Evaluation::CompileTime, |search| {
            visit::visit_type(search, it)
        });
    }

    fn visit_expr_const(&mut self, it: &syn::ExprConst) {
        self.during(Evaluation::CompileTime, |search| {
            search.visit_block(&it.block)
        });
    }

    fn visit_expr_closure(&mut self, it: &syn::ExprClosure) {
        let evaluation = Evaluation::of_body(it.constness.is_some());
        self.during(evaluation, |search| search.visit_expr(&it.body));
    }

    fn visit_impl_item_fn(&mut self, it: &syn::ImplItemFn) {
        self.function(&it.attrs, &it.sig, &it.block);
    }

    fn visit_trait_item_fn(&mut self, it: &syn::TraitItemFn) {
        if let Some(body) = &it.default {
            self.function(&it.attrs, &it.sig, body);
        }
    }

    fn visit_item_mod(&mut self, it: &syn::ItemMod) {
        self.under(&it.attrs, |search| search.module(it));
    }

    fn visit_item_fn(&mut self, it: &syn::ItemFn) {
        self.function(&it.attrs, &it.sig, &it.block);
    }

    fn visit_item_macro(&mut self, it: &syn::ItemMacro) {
        if it.ident.is_none() {
            // A macro such as `lazy_static!` may put its arguments into a function.
            self.under(&it.attrs, |search| {
                search.during(Evaluation::Either, |search| search.visit_macro(&it.mac))
            });
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = syntax::last_name(&call.path);
        if name == "include" {
            return self.include(call);
        }
        let outer = self.is_quoted;
        self.is_quoted |= ["quote", "stringify", "snapshot"]
            .iter()
            .any(|it| name.contains(it));
        self.arguments(call.tokens.clone());
        self.is_quoted = outer;
    }
}
