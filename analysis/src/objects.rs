//! Finds the traits whose objects may be states.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, ItemTrait};

use crate::items::Located;
use crate::resolver::Resolver;
use crate::syntax;

/// The traits whose objects may be states.
pub struct Objects<'a> {
    items: &'a [Located<'a>],
    resolver: &'a Resolver<'a>,
    traits: BTreeSet<String>,
    /// The names that have been searched for an alias.
    searched: BTreeSet<String>,
}

impl<'a> Objects<'a> {
    /// Starts with those of the machines that are left to the attribute's macro.
    pub fn new(items: &'a [Located<'a>], resolver: &'a Resolver<'a>) -> Self {
        let mut objects = Self::empty(items, resolver);
        for located in items {
            let tokens = match &*located.item {
                Item::Macro(it) => it.mac.tokens.clone(),
                Item::Impl(it) => it.attrs.iter().map(ToTokens::to_token_stream).collect(),
                _ => continue,
            };
            // An attribute on an impl may be ours under another name.
            if matches!(&*located.item, Item::Impl(_)) || syntax::has_word(&tokens, &["machine"]) {
                objects.find_in_keys(tokens, &located.item);
            }
        }
        objects
    }

    fn empty(items: &'a [Located<'a>], resolver: &'a Resolver<'a>) -> Self {
        Self {
            items,
            resolver,
            traits: BTreeSet::new(),
            searched: BTreeSet::new(),
        }
    }

    /// Adds those of each `state` key among the tokens, which may hold a macro's variables.
    fn find_in_keys(&mut self, tokens: TokenStream, item: &Item) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.find_in_keys(group.stream(), item),
                TokenTree::Ident(key)
                    if key == "state" && syntax::is_punct(tokens.get(at + 1), "=") =>
                {
                    let place: Vec<_> = tokens[at..]
                        .iter()
                        .take_while(|it| !syntax::is_punct(Some(it), ",;"))
                        .collect();
                    let fields: Vec<_> = place
                        .windows(2)
                        .filter(|pair| syntax::is_punct(Some(pair[0]), "."))
                        .collect();
                    if fields.is_empty() {
                        self.find(item.to_token_stream());
                    }
                    for pair in fields {
                        self.find_in_field(&pair[1].to_string());
                    }
                }
                _ => {}
            }
        }
    }

    /// Adds the traits that follow `dyn` in these tokens, and in the aliases that they mention.
    pub fn find(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let text = if let TokenTree::Ident(word) = token {
                word.to_string()
            } else {
                String::new()
            };
            if let TokenTree::Group(group) = token {
                self.find(group.stream());
            } else if text == "dyn" {
                let is_path =
                    |it: &&TokenTree| matches!(it, TokenTree::Ident(_)) || it.to_string() == ":";
                if let Some(name) = tokens[index + 1..].iter().take_while(is_path).last() {
                    self.traits
                        .extend(self.resolver.original_names(&name.to_string()));
                }
            } else if text.starts_with(char::is_uppercase) && self.searched.insert(text.clone()) {
                let names = self.resolver.original_names(&text);
                for located in self.items {
                    if let Item::Type(alias) = &*located.item
                        && names.iter().any(|it| alias.ident == it)
                    {
                        self.find(alias.ty.to_token_stream());
                    }
                }
            }
        }
    }

    /// Adds those in the type of any field with this name.
    pub fn find_in_field(&mut self, name: &str) {
        for located in self.items {
            if let Item::Struct(it) = &*located.item
                && let Some(field) = syntax::field(&it.fields, name)
            {
                self.find(field.ty.to_token_stream());
            }
        }
    }

    /// Adds those of these traits whose objects a struct or an enum holds, since a step may return its state in one.
    pub fn find_held(&mut self, names: &BTreeSet<String>) {
        if names.is_subset(&self.traits) {
            return;
        }
        let mut held = Self::empty(self.items, self.resolver);
        for located in self.items {
            if matches!(&*located.item, Item::Struct(_) | Item::Enum(_)) {
                held.find(located.item.to_token_stream());
            }
        }
        self.traits.extend(held.traits.intersection(names).cloned());
    }

    /// The traits that were found, each with its file.
    pub fn traits(&self) -> impl Iterator<Item = (usize, &'a ItemTrait)> {
        self.items
            .iter()
            .filter_map(|located| match &*located.item {
                Item::Trait(it) if self.traits.contains(&it.ident.to_string()) => {
                    Some((located.file, it))
                }
                _ => None,
            })
    }
}
