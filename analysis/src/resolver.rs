//! Resolves a path through `mod`, `use` and `type` to where it is defined.

use std::collections::{BTreeSet, HashMap};

use syn::{Item, UseTree};

use crate::items::{self, Located};
use crate::macro_call;
use crate::syntax::{self, segments};
use crate::types::{held, referent};

/// A definition's path from the crate's root.
pub type Definition = Vec<String>;

/// How many imports a name is followed through.
const MOST_IMPORTS: usize = 12;

#[derive(Default)]
struct Namespace {
    /// Each name, with the path that it stands for, or none if it is defined here.
    names: HashMap<String, Vec<Option<Vec<String>>>>,
    globs: Vec<Vec<String>>,
}

/// One search for what a path names.
#[derive(Default)]
struct Search {
    /// The names that are being looked up.
    open: Vec<Definition>,
    stops_at_alias: bool,
}

pub struct Resolver<'a> {
    scopes: HashMap<Vec<String>, Namespace>,
    definitions: HashMap<Definition, &'a Located<'a>>,
    /// The type aliases, by their own names.
    aliases: HashMap<String, Vec<&'a Located<'a>>>,
    /// Edition 2015 starts the paths of `use` at the root.
    from_root: bool,
}

impl Namespace {
    fn import(&mut self, tree: &UseTree, prefix: &[String]) {
        let to = |last: &syn::Ident| {
            prefix
                .iter()
                .cloned()
                .chain((last != "self").then(|| syntax::plain(last)))
                .collect::<Vec<_>>()
        };
        match tree {
            UseTree::Path(it) => {
                self.import(&it.tree, &[prefix, &[syntax::plain(&it.ident)]].concat())
            }
            UseTree::Name(it) => {
                self.add(to(&it.ident).pop().unwrap_or_default(), Some(to(&it.ident)))
            }
            UseTree::Rename(it) => self.add(syntax::plain(&it.rename), Some(to(&it.ident))),
            UseTree::Glob(_) => self.globs.push(prefix.to_vec()),
            UseTree::Group(it) => it.items.iter().for_each(|tree| self.import(tree, prefix)),
        }
    }

    fn add(&mut self, name: String, path: Option<Vec<String>>) {
        self.names.entry(name).or_default().push(path);
    }
}

impl<'a> Resolver<'a> {
    pub fn new(items: &'a [Located<'a>], edition: u16) -> Self {
        let (scopes, definitions, aliases) = Default::default();
        let mut resolver = Self {
            scopes,
            definitions,
            aliases,
            from_root: edition == 2015,
        };
        for located in items {
            let scope = resolver.scopes.entry(located.module.clone()).or_default();
            match &*located.item {
                Item::Use(it) => scope.import(&it.tree, &[]),
                Item::Mod(it) => scope.add(syntax::plain(&it.ident), None),
                Item::Type(syn::ItemType { ident, ty, .. }) => {
                    let path = if let syn::Type::Path(it) = &**ty {
                        segments(&it.path)
                    } else {
                        Vec::new()
                    };
                    scope.add(syntax::plain(ident), Some(path));
                    resolver
                        .aliases
                        .entry(syntax::plain(ident))
                        .or_default()
                        .push(located);
                }
                Item::Macro(it) => {
                    if let Some(name) = macro_call::defined_item(&it.mac)
                        .as_ref()
                        .and_then(items::name)
                    {
                        scope.add(syntax::plain(name), None);
                    }
                }
                item => {
                    if let (Some(name), Some(path)) = (items::name(item), located.path()) {
                        scope.add(syntax::plain(name), None);
                        resolver.definitions.insert(path, located);
                    }
                }
            }
        }
        resolver
    }

    /// What a path names in a module. `cfg` may give it several meanings.
    pub fn resolve(&self, module: &[String], path: &[String]) -> BTreeSet<Definition> {
        self.follow(module, path, &mut Search::default())
    }

    fn follow(
        &self,
        module: &[String],
        path: &[String],
        search: &mut Search,
    ) -> BTreeSet<Definition> {
        let mut found: BTreeSet<Definition> =
            path.first().map(|_| module.to_vec()).into_iter().collect();
        for segment in path {
            let mut next = |place: &Definition| match segment.as_str() {
                "crate" => BTreeSet::from([Vec::new()]),
                "self" => BTreeSet::from([place.clone()]),
                "super" => place
                    .split_last()
                    .map(|(_, outer)| outer.to_vec())
                    .into_iter()
                    .collect(),
                name => self.look_up(place, name, search),
            };
            found = found.iter().flat_map(&mut next).collect();
        }
        if found.is_empty() && self.from_root && !module.is_empty() {
            self.follow(&[], path, search)
        } else {
            found
        }
    }

    fn look_up(&self, module: &[String], name: &str, search: &mut Search) -> BTreeSet<Definition> {
        let here = [module, &[name.to_owned()]].concat();
        // Globs may go round in circles.
        let Some(scope) = self
            .scopes
            .get(module)
            .filter(|_| !search.open.contains(&here) && search.open.len() < MOST_IMPORTS)
        else {
            return BTreeSet::new();
        };
        if search.stops_at_alias && self.alias_at(&here).is_some() {
            return [here].into();
        }
        search.open.push(here.clone());
        let mut found = BTreeSet::new();
        match scope.names.get(name) {
            Some(meanings) => {
                for meaning in meanings {
                    found.extend(meaning.as_ref().map_or_else(
                        || [here.clone()].into(),
                        |path| self.follow(module, path, search),
                    ));
                }
            }
            None if self.is_named_anywhere(name) => {
                for glob in &scope.globs {
                    for source in self.follow(module, glob, search) {
                        found.extend(self.look_up(&source, name, search));
                    }
                }
            }
            None => {}
        }
        search.open.pop();
        found
    }

    /// Spares a search of every glob for the name of another crate.
    fn is_named_anywhere(&self, name: &str) -> bool {
        self.scopes
            .values()
            .any(|scope| scope.names.contains_key(name))
    }

    /// A name, and those that some module's import or alias has it stand for.
    pub fn original_names(&self, name: &str) -> BTreeSet<String> {
        let meanings = self.scopes.values().filter_map(|it| it.names.get(name));
        let paths = meanings.flatten().flatten();
        let originals = paths.filter_map(|path| path.last().cloned());
        originals.chain([name.to_owned()]).collect()
    }

    pub fn definition(&self, path: &Definition) -> Option<&'a Located<'a>> {
        self.definitions.get(path).copied()
    }

    /// The item that a type names in a module, if that is plain to see.
    pub fn item_of(&self, module: &[String], of: &syn::Type) -> Option<&'a Located<'a>> {
        let syn::Type::Path(it) = of else { return None };
        let found = self.resolve(module, &segments(&it.path));
        self.definition(found.first().filter(|_| found.len() == 1)?)
    }

    fn alias_at(&self, path: &Definition) -> Option<&'a Located<'a>> {
        let (name, module) = path.split_last()?;
        self.aliases
            .get(name)?
            .iter()
            .find(|it| it.module == module)
            .copied()
    }

    /// The same as [`Self::item_of`], except that it gives an alias and not what that stands for.
    pub fn item_or_alias(&self, module: &[String], of: &syn::Type) -> Option<&'a Located<'a>> {
        let syn::Type::Path(it) = of else { return None };
        let mut search = Search {
            stops_at_alias: true,
            ..Search::default()
        };
        let found = self.follow(module, &segments(&it.path), &mut search);
        let only = found.first().filter(|_| found.len() == 1)?;
        self.alias_at(only).or_else(|| self.definition(only))
    }

    /// Whether a type is sure to be another crate's: its path starts at a name that is imported from one, or is one.
    pub fn is_of_other_crate(&self, module: &[String], of: &syn::Type) -> bool {
        let syn::Type::Path(it) = of else {
            return false;
        };
        let whole = segments(&it.path);
        // In `crate::link::io::Error`, the first name that is no module of this crate decides.
        let (module, path) = self.last_module(module, &whole);
        let first = match self.meaning(&module, &path[0]) {
            Some(Some(imported)) if imported.len() > 1 => &imported[..1],
            None if path.len() > 1
                && it.qself.is_none()
                && path[0].starts_with(char::is_lowercase) =>
            {
                &path[..1]
            }
            _ => return false,
        };
        self.resolve(&module, first).is_empty()
    }

    /// The last of the crate's modules that a path leads through, and the names after it.
    fn last_module<'p>(&self, module: &[String], path: &'p [String]) -> (Definition, &'p [String]) {
        let inside = |end: usize| {
            let mut found = self.resolve(module, &path[..end]).into_iter();
            Some((found.find(|it| self.scopes.contains_key(it))?, &path[end..]))
        };
        let last = (1..path.len()).rev().find_map(inside);
        last.unwrap_or((module.to_vec(), path))
    }

    /// The first of a name's meanings in a module, as [`Namespace::names`] has them.
    fn meaning(&self, module: &[String], name: &str) -> Option<&Option<Vec<String>>> {
        self.scopes.get(module)?.names.get(name)?.first()
    }

    /// Follows a path that names no definition as far as the imports go: to a module, and the names that are not known there.
    pub fn dead_end(
        &self,
        module: &[String],
        path: &[String],
    ) -> Option<(Definition, Vec<String>)> {
        let (mut module, mut path) = (module.to_vec(), path.to_vec());
        for _ in 0..MOST_IMPORTS {
            let (inner, rest) = self.last_module(&module, &path);
            let (first, others) = rest.split_first()?;
            match self.meaning(&inner, first) {
                Some(Some(imported)) if imported.first() != Some(first) => {
                    (module, path) = (inner, [imported, others].concat());
                }
                _ => return Some((inner, rest.to_vec())),
            }
        }
        None
    }

    /// A module, and then those whose names it has through globs.
    pub fn with_globs(&self, module: &[String]) -> Vec<Definition> {
        let (mut found, mut next) = (vec![module.to_vec()], 0);
        while let Some(user) = found.get(next).cloned() {
            let globs = self.scopes.get(&user).into_iter().flat_map(|it| &it.globs);
            for source in globs.flat_map(|glob| self.resolve(&user, glob)) {
                if !found.contains(&source) {
                    found.push(source);
                }
            }
            next += 1;
        }
        found
    }

    /// The names under which a module imports other things.
    pub fn imported_names(&self, module: &[String]) -> BTreeSet<&String> {
        let names = self.scopes.get(module).into_iter().flat_map(|it| &it.names);
        let imports = names.filter(|(_, meanings)| meanings.iter().any(Option::is_some));
        imports.map(|(name, _)| name).collect()
    }

    /// The field of a struct, and the item that it holds if that is plain to see.
    pub fn field(
        &self,
        of: &'a Located<'a>,
        name: &str,
    ) -> Option<(&'a syn::Field, Option<&'a Located<'a>>)> {
        let Item::Struct(it) = &*of.item else {
            return None;
        };
        let field = syntax::field(&it.fields, name)?;
        Some((field, self.item_of(&of.module, held(&field.ty))))
    }

    /// What an impl is for, through any references.
    pub fn self_type(&self, owner: &Located) -> BTreeSet<Definition> {
        let Item::Impl(it) = &*owner.item else {
            return BTreeSet::new();
        };
        match referent(&it.self_ty) {
            syn::Type::Path(of)
                if !it
                    .generics
                    .type_params()
                    .any(|it| of.path.is_ident(&it.ident)) =>
            {
                self.resolve(&owner.module, &segments(&of.path))
            }
            _ => BTreeSet::new(),
        }
    }

    /// The alias of this name that lies nearest to a module, unless a type has the name there.
    pub fn alias(&self, module: &[String], name: &str) -> Option<&'a Located<'a>> {
        let name = [name.to_owned()];
        let nearness = |it: &&Located| {
            it.module
                .iter()
                .zip(module)
                .take_while(|(a, b)| a == b)
                .count()
        };
        let nearest = self
            .aliases
            .get(&name[0])?
            .iter()
            .copied()
            .max_by_key(nearness)?;
        let is_taken = || {
            self.resolve(module, &name)
                .iter()
                .any(|it| it.ends_with(&name))
        };
        (nearest.module == module || !is_taken()).then_some(nearest)
    }

    /// Whether a path in a module names this item of another crate, as it is or through `use`.
    pub fn is_foreign(&self, module: &[String], path: &[String], wanted: &[&str]) -> bool {
        let (Some(scope), Some((first, rest))) = (self.scopes.get(module), path.split_first())
        else {
            return path == wanted;
        };
        let mut imports = scope.names.get(first).into_iter().flatten().flatten();
        path == wanted
            || imports.any(|start| [start, rest].concat() == wanted)
            || scope
                .globs
                .iter()
                .any(|start| [start, path].concat() == wanted)
    }

    /// The paths of the types and functions outside tests, for suggestions.
    pub fn paths(&self) -> Vec<String> {
        let mut paths: Vec<String> = self
            .definitions
            .iter()
            .filter(|(_, it)| !it.is_test)
            .map(|(path, _)| path.join("::"))
            .collect();
        paths.sort();
        paths
    }
}
