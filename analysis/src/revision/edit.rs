//! What an edit has changed in a file: only the bodies of some functions, or more.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;
use proc_macro2::{Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;

use super::attributes::{is_inert, may_remember};
use crate::{cfg, parse, syntax};

/// A body with one of these words may define something that other code uses without calling it.
const DEFINING: [&str; 5] = ["impl", "macro_rules", "mod", "no_mangle", "export_name"];

/// Who runs a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// Only the test harness.
    Test,
    /// Those who call it.
    Callers,
    /// It may matter to code that never calls it, as a `const fn` or a macro does.
    #[default]
    Anywhere,
}

/// An outermost function, a macro that stands among items, or one of a file's [`Revision::definitions`].
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub name: String,
    /// That of its signature.
    pub line: u32,
    pub reach: Reach,
    /// Whether all code that uses it has its name, as need not be so for a method.
    pub is_used_by_name: bool,
    /// Whether it settles the type of its result, as under `async fn` and `-> impl Trait`.
    pub settles_type: bool,
    /// Whether an attribute may give an earlier result in place of running it.
    pub may_be_remembered: bool,
    bytes: Range<usize>,
    pub(super) tokens: Vec<Token>,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub text: String,
    line: u32,
}

/// One version of a file.
pub struct Revision {
    pub bodies: Vec<Body>,
    /// What may refer to other code outside them: constants, `static`s, renamings, attributes and macros' arguments.
    pub definitions: Vec<Body>,
    /// The tokens outside the bodies.
    frame: Vec<Token>,
}

/// An edit that left all but bodies as they were.
#[derive(Debug, Default)]
pub struct Edit {
    /// As they are now.
    pub changed: Vec<Body>,
    /// Those that only stand on other lines.
    pub moved: Vec<Body>,
    /// The new number of each line that is not in a changed body.
    pub lines: BTreeMap<u32, u32>,
}

impl Revision {
    /// None if the text is no list of items.
    pub fn of(text: &str) -> Option<Self> {
        let parsed = parse::file(text, parse::ANY_EDITION);
        let mut finder = Finder::default();
        finder.visit_file(parsed.file.as_ref().ok()?);
        let (mut bodies, mut frame) = (finder.bodies, Vec::new());
        bodies.sort_by_key(|it| it.bytes.start);
        flatten(parsed.tokens.clone(), &mut |text, span| {
            let (at, line) = (span.byte_range().start, span.start().line as u32);
            let next = bodies.partition_point(|it| it.bytes.end <= at);
            let body = bodies.get_mut(next).filter(|it| it.bytes.contains(&at));
            let tokens = body.map_or(&mut frame, |it| &mut it.tokens);
            tokens.push(Token { text, line });
        });
        Some(Self {
            bodies,
            definitions: finder.definitions,
            frame,
        })
    }

    /// None if more than bodies have changed.
    pub fn edit_to(&self, new: &Self) -> Option<Edit> {
        if !is_same(&self.frame, &new.frame) || self.bodies.len() != new.bodies.len() {
            return None;
        }
        let mut edit = Edit::default();
        let mut pairs = self.frame.iter().zip(&new.frame).collect_vec();
        for (old, new) in self.bodies.iter().zip(&new.bodies) {
            let own = old.tokens.iter().zip(&new.tokens);
            if !is_same(&old.tokens, &new.tokens) {
                let mut changed = new.clone();
                if old.reach != new.reach {
                    changed.reach = Reach::Anywhere;
                }
                edit.changed.push(changed);
                continue;
            }
            if own.clone().any(|(old, new)| old.line != new.line) {
                edit.moved.push(new.clone());
            }
            pairs.extend(own);
        }
        let first_of_each_line = pairs.into_iter().rev();
        edit.lines = first_of_each_line
            .map(|(old, new)| (old.line, new.line))
            .collect();
        Some(edit)
    }
}

fn is_same(old: &[Token], new: &[Token]) -> bool {
    let texts = new.iter().map(|it| &it.text);
    old.iter().map(|it| &it.text).eq(texts)
}

fn flatten(tokens: TokenStream, take: &mut dyn FnMut(String, Span)) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                take(format!("<{:?}", group.delimiter()), group.span_open());
                flatten(group.stream(), take);
                take(format!("{:?}>", group.delimiter()), group.span_close());
            }
            TokenTree::Punct(it) if it.spacing() == Spacing::Joint => {
                take(format!("{it}~"), it.span());
            }
            other => take(other.to_string(), other.span()),
        }
    }
}

#[derive(Default)]
struct Finder {
    bodies: Vec<Body>,
    definitions: Vec<Body>,
    /// The names of the functions that other functions of the file call.
    called: BTreeSet<String>,
}

impl Finder {
    fn add(
        &mut self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        block: &syn::Block,
        is_test: bool,
    ) -> &mut Body {
        attributes.iter().for_each(|it| self.visit_attribute(it));
        let name = syntax::plain(&signature.ident);
        let reach = if is_test && !self.called.contains(&name) {
            Reach::Test
        } else if signature.constness.is_some() || syntax::has_word(block, &DEFINING) {
            Reach::Anywhere
        } else {
            Reach::Callers
        };
        self.bodies.push_mut(Body {
            name,
            line: syntax::signature_start(signature).start().line as u32,
            reach,
            settles_type: signature.asyncness.is_some()
                || syntax::has_word(&signature.output, &["impl"]),
            may_be_remembered: !is_test && may_remember(attributes),
            bytes: block.brace_token.span.join().byte_range(),
            ..Body::default()
        })
    }

    fn define(&mut self, name: Option<&syn::Ident>, content: &impl ToTokens) -> &mut Body {
        let mut tokens = Vec::new();
        flatten(content.to_token_stream(), &mut |text, span| {
            let line = span.start().line as u32;
            tokens.push(Token { text, line });
        });
        self.definitions.push_mut(Body {
            name: name.map_or("#[..]".to_owned(), syntax::plain),
            line: tokens.first().map_or(1, |it| it.line),
            is_used_by_name: name.is_some(),
            tokens,
            ..Body::default()
        })
    }
}

impl Visit<'_> for Finder {
    fn visit_file(&mut self, file: &syn::File) {
        let mut words = Vec::new();
        flatten(file.to_token_stream(), &mut |text, _| words.push(text));
        for (before, name, open, close) in words.iter().tuple_windows() {
            let has_no_arguments = open == "<Parenthesis" && close == "Parenthesis>";
            if has_no_arguments && before != "fn" && before != "." {
                self.called.insert(name.clone());
            }
        }
        syn::visit::visit_file(self, file);
    }

    fn visit_item_fn(&mut self, it: &syn::ItemFn) {
        let is_test = cfg::is_test_function(&it.attrs)
            && matches!(it.vis, syn::Visibility::Inherited)
            && !syntax::has_word(&it.block, &DEFINING);
        self.add(&it.attrs, &it.sig, &it.block, is_test)
            .is_used_by_name = true;
    }

    fn visit_impl_item_fn(&mut self, it: &syn::ImplItemFn) {
        self.add(&it.attrs, &it.sig, &it.block, false);
    }

    fn visit_trait_item_fn(&mut self, it: &syn::TraitItemFn) {
        if let Some(block) = &it.default {
            self.add(&it.attrs, &it.sig, block, false);
        }
    }

    fn visit_item_const(&mut self, it: &syn::ItemConst) {
        self.define(Some(&it.ident), &it.expr);
        syn::visit::visit_item_const(self, it);
    }

    fn visit_impl_item_const(&mut self, it: &syn::ImplItemConst) {
        self.define(Some(&it.ident), &it.expr);
    }

    fn visit_item_static(&mut self, it: &syn::ItemStatic) {
        self.define(Some(&it.ident), &it.expr);
        syn::visit::visit_item_static(self, it);
    }

    fn visit_use_rename(&mut self, it: &syn::UseRename) {
        self.define(Some(&it.rename), &it.ident);
    }

    fn visit_attribute(&mut self, it: &syn::Attribute) {
        if !is_inert(it) {
            self.define(None, it);
        }
    }

    fn visit_item_macro(&mut self, it: &syn::ItemMacro) {
        if it.ident.is_some() || syntax::has_word(&it.mac.tokens, &["fn"]) {
            let span = it.mac.delimiter.span().join();
            let name = it.ident.as_ref().map(syntax::plain);
            self.bodies.push(Body {
                name: name.unwrap_or_else(|| syntax::last_name(&it.mac.path)) + "!",
                line: span.start().line as u32,
                bytes: span.byte_range(),
                ..Body::default()
            });
        } else if !it.mac.path.is_ident("include") && !syntax::has_word(&it.mac.tokens, &["static"])
        {
            // Its rules may make a function or a test of its arguments. A `static` is followed by its name.
            self.define(None, &it.mac.tokens).name = syntax::last_name(&it.mac.path) + "!";
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The changed bodies, or `all`.
    fn changed(old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|it| Revision::of(it).unwrap());
        let show = |it: &Body| format!("{} {:?}", it.name, it.reach);
        let edit = old.edit_to(&new);
        edit.map_or("all".into(), |it| it.changed.iter().map(show).join(", "))
    }

    #[test]
    fn an_edit_is_of_bodies_or_of_everything() {
        for (source, expected) in [
            ("fn f() { X } fn g() {}", "f Callers"),
            (
                "impl A { fn f() { X } } trait T { fn g() { X } }",
                "f Callers, g Callers",
            ),
            ("#[test] fn t() { a.t(); X }", "t Test"),
            ("#[test] fn t() { X } fn g() { t() }", "t Callers"),
            ("const fn f() { X }", "f Anywhere"),
            ("fn f() { impl A { const B: u8 = X; } }", "f Anywhere"),
            ("macro_rules! m { () => { X } }", "m! Anywhere"),
            ("const A: u8 = X;", "all"),
            ("fn f(a: [u8; X]) {}", "all"),
            ("/// X\nstruct A;", "all"),
            ("// X\nstruct A;", ""),
        ] {
            let [old, new] = ["1", "2"].map(|it| source.replace('X', it));
            assert_eq!(changed(&old, &new), expected, "{source}");
        }
    }

    #[test]
    fn lines_follow_their_tokens() {
        let [old, new] = [
            "fn f() {}\nfn g() {\nh() }",
            "fn f() {\n1 }\nfn g() {\n\nh() }",
        ]
        .map(|it| Revision::of(it).unwrap());
        let lines = old.edit_to(&new).unwrap().lines;
        assert_eq!(lines, [(1, 1), (2, 3), (3, 5)].into());
    }
}
