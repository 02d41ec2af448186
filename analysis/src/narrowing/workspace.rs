//! Finds definitions in the files of a run. A file is parsed only when a name leads to it.
//!
//! A run has no list of modules, so of several definitions a name means the nearest that fits its path.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use syn::Type;
use syn::visit::{self, Visit};

use super::edge::Edge;
use super::outline::{Definition, Exposure, Kind, Outline, Owner, Scope, Variant, scope_of};
use crate::function::{Function, parameters};
use crate::parse::{self, ANY_EDITION, Parsed};
use crate::position::Position;
use crate::{lex, syntax};

/// Ends a cycle of aliases.
const DEEPEST_ALIAS: usize = 4;

/// A definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id {
    pub file: usize,
    at: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum TypeName {
    /// A struct, an enum or a trait of the workspace.
    Own(Id),
    Foreign(String),
}

/// The names in a type, outermost first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Types(pub Rc<[TypeName]>);

pub(super) fn is_pointer(name: &str) -> bool {
    matches!(name, "Box" | "Rc" | "Arc" | "Pin")
}

fn is_cell(name: &str) -> bool {
    name != "Option" && !is_pointer(name)
}

impl Types {
    pub fn of(id: Id) -> Self {
        Self([TypeName::Own(id)].into())
    }

    pub fn own(&self) -> impl Iterator<Item = Id> {
        self.0.iter().filter_map(|name| match name {
            TypeName::Own(id) => Some(*id),
            TypeName::Foreign(_) => None,
        })
    }

    /// The names of other crates' types that stand before the first of the workspace's.
    pub fn wrappers(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map_while(|name| match name {
            TypeName::Own(_) => None,
            TypeName::Foreign(name) => Some(name.as_str()),
        })
    }

    /// Whether the value is in a cell, a lock or the like.
    pub fn is_in_cell(&self) -> bool {
        self.wrappers().any(is_cell)
    }

    pub fn inside_cell(&self) -> Self {
        self.inside(is_cell)
    }

    pub fn is_option(&self) -> bool {
        self.wrappers().any(|name| name == "Option")
    }

    /// What is inside the first wrapper that passes a test.
    pub fn inside(&self, is_meant: impl Fn(&str) -> bool) -> Self {
        match self.wrappers().position(is_meant) {
            Some(at) => Self(self.0[at + 1..].into()),
            None => self.clone(),
        }
    }
}

/// The types of a function.
pub(super) struct Signature {
    /// What `Self` is.
    pub owner: Types,
    /// The trait whose impl it is in.
    pub implemented: Option<Id>,
    /// With that of `self` first, if it has one.
    pub parameters: Vec<Types>,
    pub result: Types,
}

struct File<'a> {
    path: &'a str,
    text: &'a str,
    parsed: OnceCell<Rc<Parsed>>,
    outline: OnceCell<Outline<'a>>,
}

/// The source files of a run.
pub struct Workspace<'a> {
    files: Vec<File<'a>>,
    /// The crates' names, which their folders need not have.
    crates: HashSet<String>,
    /// The files that may define each name.
    index: OnceCell<HashMap<&'a str, Vec<usize>>>,
    signatures: RefCell<HashMap<Id, Rc<Signature>>>,
}

impl<'a> Workspace<'a> {
    /// Takes each file's path and text, and the names of the packages.
    pub fn new(files: impl Iterator<Item = (&'a str, &'a str)>, packages: &[&str]) -> Self {
        let file = |(path, text)| File {
            path,
            text,
            parsed: OnceCell::new(),
            outline: OnceCell::new(),
        };
        Self {
            files: files.map(file).collect(),
            crates: packages.iter().map(|name| name.replace('-', "_")).collect(),
            index: OnceCell::new(),
            signatures: RefCell::default(),
        }
    }

    /// Whether the function that an edge enters is plain source, and not part of a macro.
    pub fn can_read(&'a self, entry: Edge) -> bool {
        self.function_at(entry.file, entry.position).is_some()
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.text)
    }

    pub(super) fn outline(&'a self, file: usize) -> &'a Outline<'a> {
        let file = &self.files[file];
        file.outline.get_or_init(|| {
            let parsed = file
                .parsed
                .get_or_init(|| parse::file(file.text, ANY_EDITION));
            // A file that is no list of items, such as an included expression, defines nothing.
            match &parsed.file {
                Ok(tree) => Outline::of(tree, file.path),
                Err(_) => Outline::default(),
            }
        })
    }

    fn index(&'a self) -> &'a HashMap<&'a str, Vec<usize>> {
        const KEYWORDS: [&str; 7] = [
            "fn",
            "struct",
            "enum",
            "trait",
            "const",
            "type",
            "macro_rules",
        ];
        self.index.get_or_init(|| {
            let mut index: HashMap<&str, Vec<usize>> = HashMap::new();
            for (file, text) in self.texts().enumerate() {
                for (keyword, name) in lex::words(text).tuple_windows() {
                    if KEYWORDS.contains(&keyword) {
                        let files = index.entry(name).or_default();
                        if files.last() != Some(&file) {
                            files.push(file);
                        }
                    }
                }
            }
            index
        })
    }

    pub(super) fn get(&'a self, id: Id) -> &'a Definition<'a> {
        &self.outline(id.file).definitions[id.at]
    }

    pub(super) fn function(&'a self, id: Id) -> Option<Function<'a>> {
        match self.get(id).kind {
            Kind::Function(ref function) => Some(**function),
            _ => None,
        }
    }

    pub(super) fn function_at(&'a self, file: usize, start: Position) -> Option<Id> {
        let at = *self.outline(file).by_start.get(&start)?;
        Some(Id { file, at })
    }

    pub(super) fn definitions(&'a self, files: impl Iterator<Item = usize>) -> Vec<Id> {
        let mut found = Vec::new();
        for file in files {
            let count = self.outline(file).definitions.len();
            found.extend((0..count).map(|at| Id { file, at }));
        }
        found
    }

    /// The definitions in the files that have this text. Unlike [`Self::named`], it finds impls.
    pub(super) fn near_text(&'a self, text: &str) -> Vec<Id> {
        self.definitions(self.texts().positions(|source| source.contains(text)))
    }

    /// The files that may name a type: those that have its name, and no other definition of that name.
    pub(super) fn users(&'a self, of: Id) -> impl Iterator<Item = usize> {
        let name = self.get(of).name.as_str();
        let definers = self.index().get(name).map_or(&[][..], Vec::as_slice);
        let files = self.texts().positions(move |text| text.contains(name));
        files.filter(move |file| *file == of.file || !definers.contains(file))
    }

    /// The definitions that can see what is private to a scope, in the files that have one of these words.
    pub(super) fn within(&'a self, scope: &Scope, words: &[String]) -> Vec<Id> {
        let files = self.files.iter().positions(|file| {
            let own = scope_of(file.path);
            (own.starts_with(scope) || scope.starts_with(&own))
                && words.iter().any(|word| file.text.contains(word))
        });
        let mut found = self.definitions(files);
        found.retain(|&id| self.get(id).scope.starts_with(scope));
        found
    }

    /// The definitions of a name, in the files that pass a test.
    pub(super) fn named(&'a self, name: &str, in_file: impl Fn(usize) -> bool) -> Vec<Id> {
        let mut found = Vec::new();
        for &file in self.index().get(name).into_iter().flatten() {
            if in_file(file) {
                let positions = self.outline(file).by_name.get(name).into_iter().flatten();
                found.extend(positions.map(|&at| Id { file, at }));
            }
        }
        found
    }

    /// A path with its first name replaced by what the file imports under it.
    pub(super) fn imported(&'a self, path: &[String], from: Id) -> Vec<String> {
        let imports = &self.outline(from.file).imports;
        match path.split_first() {
            Some((first, rest)) if let Some(whole) = imports.get(first) => [whole, rest].concat(),
            _ => path.to_vec(),
        }
    }

    /// The definitions outside impls that a path may mean. There are several where `cfg` chooses.
    pub(super) fn resolve(
        &'a self,
        path: &[String],
        from: Id,
        fits: impl Fn(&Kind<'a>) -> bool,
    ) -> Vec<Id> {
        let scope = &self.get(from).scope;
        let is_wanted = |id: &Id| {
            let it = self.get(*id);
            matches!(it.owner, Owner::None) && fits(&it.kind)
        };
        if let [name] = path {
            let mut here = self.named(name, |file| file == from.file);
            here.retain(|id| is_wanted(id) && self.get(*id).scope == *scope);
            if !here.is_empty() {
                return here;
            }
        }
        let path = self.imported(path, from);
        let Some((name, modules)) = path.split_last() else {
            return Vec::new();
        };
        let mut found = self.named(name, |_| true);
        found.retain(is_wanted);
        // A module that no definition is in may export one again, unless it is another crate's.
        let is_in = |id: &Id, module: &String| self.get(*id).scope.contains(module);
        if let Some(first) = modules.first()
            && !matches!(first.as_str(), "crate" | "self" | "super")
            && !self.crates.contains(first)
            && !self
                .files
                .iter()
                .any(|it| it.path.replace('-', "_").contains(first))
            && !found.iter().any(|id| is_in(id, first))
        {
            return Vec::new();
        }
        found.into_iter().max_set_by_key(|id| {
            let own = &self.get(*id).scope;
            let named = modules.iter().filter(|module| is_in(id, module)).count();
            let shared = own.iter().zip(&**scope).take_while(|(a, b)| a == b).count();
            (named, shared, std::cmp::Reverse(own.len()))
        })
    }

    /// The types that a path names, with aliases opened.
    pub(super) fn types_named(&'a self, path: &[String], from: Id) -> Types {
        let mut finder = TypeFinder::new(self, from);
        finder.add(path);
        Types(finder.found.into())
    }

    pub(super) fn types(&'a self, of: &Type, from: Id) -> Types {
        let mut finder = TypeFinder::new(self, from);
        finder.visit_type(of);
        Types(finder.found.into())
    }

    /// What `Self` is in a definition.
    pub(super) fn owner(&'a self, id: Id) -> Types {
        match (self.get(id).owner, &self.get(id).kind) {
            (Owner::Impl(it), _) if !syntax::has_word(&it.self_ty, &["Self"]) => {
                self.types(&it.self_ty, id)
            }
            (Owner::Trait(at), _) => Types::of(Id { at, ..id }),
            (_, Kind::Struct(_) | Kind::Enum(_)) => Types::of(id),
            _ => Types::default(),
        }
    }

    pub(super) fn signature(&'a self, id: Id, function: Function<'a>) -> Rc<Signature> {
        if let Some(known) = self.signatures.borrow().get(&id) {
            return known.clone();
        }
        let owner = self.owner(id);
        let receiver = function.signature.receiver().map(|_| owner.clone());
        let others = parameters(function.signature).map(|it| self.types(&it.ty, id));
        let path = function.owner.and_then(|it| it.trait_.as_ref());
        let implemented = path.map(|(path, _)| self.types_named(&syntax::segments(path), id));
        let signature = Rc::new(Signature {
            implemented: implemented.and_then(|types| types.own().next()),
            parameters: receiver.into_iter().chain(others).collect(),
            result: match &function.signature.output {
                syn::ReturnType::Default => Types::default(),
                syn::ReturnType::Type(_, of) => self.types(of, id),
            },
            owner,
        });
        self.signatures.borrow_mut().insert(id, signature.clone());
        signature
    }

    /// The variants of an enum; none for anything else.
    pub(super) fn variants(&'a self, id: Id) -> &'a [Variant] {
        match &self.get(id).kind {
            Kind::Enum(variants) => variants,
            _ => &[],
        }
    }

    /// The first enum among some types that has this variant.
    pub(super) fn variant(&'a self, types: &Types, name: &str) -> Option<(Id, &'a Variant)> {
        types.own().find_map(|id| {
            let variant = self.variants(id).iter().find(|it| it.name == name)?;
            Some((id, variant))
        })
    }

    /// The type of a field of a struct, or else of the variant that is named.
    pub(super) fn field(&'a self, types: &Types, variant: Option<&str>, member: &str) -> Types {
        for id in types.own() {
            let holder = match (&self.get(id).kind, variant) {
                (Kind::Struct(it), None) => Some(it),
                (Kind::Enum(all), Some(name)) => all.iter().find(|it| it.name == name),
                _ => None,
            };
            let mut fields = holder.into_iter().flat_map(|it| &it.fields);
            if let Some((_, of)) = fields.find(|(name, _)| name == member) {
                return self.types(of, id);
            }
        }
        Types::default()
    }

    /// Who may name a field of the first struct among some types.
    pub(super) fn field_exposure(&'a self, types: &Types, member: &str) -> Exposure {
        let found = types.own().find_map(|id| match &self.get(id).kind {
            Kind::Struct(it) => {
                let at = it.fields.iter().position(|(name, _)| name == member)?;
                Some(it.exposures[at])
            }
            _ => None,
        });
        found.unwrap_or(Exposure::Private)
    }

    /// The functions and constants of this name that belong to the first of some types to have any.
    /// A trait has those of all its impls.
    pub(super) fn members(
        &'a self,
        types: &Types,
        name: &str,
        in_file: impl Fn(usize) -> bool,
    ) -> Vec<Id> {
        if types.own().next().is_none() {
            return Vec::new();
        }
        let all = self.named(name, in_file);
        let belongs = |id: Id, to: Id| match self.function(id) {
            Some(function) => {
                let signature = self.signature(id, function);
                signature.owner.own().next() == Some(to) || signature.implemented == Some(to)
            }
            None => {
                !matches!(self.get(id).owner, Owner::None)
                    && self.owner(id).own().next() == Some(to)
            }
        };
        for to in types.own() {
            let mut found: Vec<Id> = all.iter().copied().filter(|&id| belongs(id, to)).collect();
            if found.is_empty() {
                found.extend(all.iter().filter(|&&id| self.is_provided_for(id, to)));
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    fn is_provided_for(&'a self, method: Id, implementer: Id) -> bool {
        let Owner::Trait(at) = self.get(method).owner else {
            return false;
        };
        let name = &self.get(Id { at, ..method }).name;
        self.implementers(name).contains(&implementer)
    }

    /// The workspace's types that are seen to implement the trait of this name.
    pub(super) fn implementers(&'a self, name: &str) -> Vec<Id> {
        let mut impls = self.near_text(name);
        impls.retain(|&id| matches!(self.get(id).kind, Kind::Impl) && self.get(id).name == name);
        let owners = impls.into_iter().map(|id| self.owner(id));
        owners.filter_map(|types| types.own().next()).collect()
    }
}

struct TypeFinder<'a> {
    workspace: &'a Workspace<'a>,
    from: Id,
    aliases: usize,
    found: Vec<TypeName>,
}

impl<'a> TypeFinder<'a> {
    fn new(workspace: &'a Workspace<'a>, from: Id) -> Self {
        Self {
            workspace,
            from,
            aliases: 0,
            found: Vec::new(),
        }
    }

    fn add(&mut self, path: &[String]) {
        let workspace = self.workspace;
        if path == ["Self"] {
            return self.found.extend_from_slice(&workspace.owner(self.from).0);
        }
        let is_type = |kind: &Kind| {
            matches!(
                kind,
                Kind::Struct(_) | Kind::Enum(_) | Kind::Trait | Kind::Alias(_)
            )
        };
        let Some(&id) = workspace.resolve(path, self.from, is_type).first() else {
            return self
                .found
                .extend(path.last().cloned().map(TypeName::Foreign));
        };
        match workspace.get(id).kind {
            Kind::Alias(_) if self.aliases == DEEPEST_ALIAS => {}
            Kind::Alias(of) => {
                let from = std::mem::replace(&mut self.from, id);
                self.aliases += 1;
                self.visit_type(of);
                self.aliases -= 1;
                self.from = from;
            }
            _ => self.found.push(TypeName::Own(id)),
        }
    }
}

impl Visit<'_> for TypeFinder<'_> {
    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&syntax::segments(path));
        visit::visit_path(self, path);
    }

    fn visit_expr(&mut self, _: &syn::Expr) {}
}
