//! Items, and the bodies of functions, closures and async blocks.

use std::ops::Range;

use proc_macro2::{Span, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Attribute, Expr, ImplItem, Item, TraitItem};

use super::walker::{Time, Walker, ends};
use crate::edit::{Layer, Purpose};
use crate::map::{Function, FunctionId, GapKind};

use statecov_analysis::cfg::is_test_code;
use statecov_analysis::effects::cannot_be_called;
use statecov_analysis::{syntax, types};

/// A name without its `r#`, or a macro's variable with its `$`.
fn name(ident: &syn::Ident) -> String {
    syntax::plain(ident).replace(syntax::VARIABLE_PREFIX, "$")
}

/// A type as a function's name shows it.
fn type_name(of: &syn::Type) -> String {
    match of {
        syn::Type::Path(it) => it
            .path
            .segments
            .last()
            .map(|it| name(&it.ident))
            .unwrap_or_default(),
        syn::Type::Reference(it) => format!("&{}", type_name(&it.elem)),
        other => syntax::text(other),
    }
}

/// See [`Function::impl_types`]. Lifetimes and the impl's own parameters make no other impl, and are left out.
fn impl_types(of: &syn::ItemImpl) -> String {
    let Some(last) = of
        .trait_
        .as_ref()
        .and_then(|(path, _)| path.segments.last())
    else {
        return String::new();
    };
    let is_parameter = |word: &syn::Ident| {
        of.generics.type_params().any(|it| it.ident == *word)
            || of.generics.const_params().any(|it| it.ident == *word)
    };
    let words = |node: &dyn ToTokens| {
        let (mut words, mut is_lifetime) = (Vec::new(), false);
        syntax::each_token(node.to_token_stream(), &mut |token| {
            match &token {
                TokenTree::Ident(word) if is_lifetime || is_parameter(word) => {}
                TokenTree::Ident(word) => words.push(name(word)),
                TokenTree::Punct(mark) if mark.as_char() != '&' => {}
                other => words.push(other.to_string()),
            }
            is_lifetime = syntax::is_punct(Some(&token), "'");
        });
        words.join(" ")
    };
    let arguments = words(&last.arguments);
    let mut own_arguments = types::type_arguments(types::referent(&of.self_ty)).into_iter();
    if arguments.is_empty() && own_arguments.all(|it| words(it).is_empty()) {
        return String::new();
    }
    let both = format!("{arguments} for {}", words(&of.self_ty));
    both.trim().to_owned()
}

impl Walker<'_> {
    fn is_measured(&self, attributes: &[Attribute]) -> bool {
        self.options.include_tests || !is_test_code(attributes)
    }

    fn named(&mut self, name: String, walk: impl FnOnce(&mut Self)) {
        self.names.push(name);
        walk(self);
        self.names.pop();
    }

    pub(super) fn item(&mut self, item: &Item) {
        self.under(syntax::item_attributes(item), |walker| {
            walker.bare_item(item)
        });
    }

    /// Elsewhere each function has its own marker, but in a macro's rule the `cfg`s on the way must be gathered.
    fn under(&mut self, attributes: &[Attribute], walk: impl FnOnce(&mut Self)) {
        if self.definition.is_some() {
            self.in_region_if(attributes, walk)
        } else {
            walk(self)
        }
    }

    fn bare_item(&mut self, item: &Item) {
        match item {
            Item::Fn(it) => self.function(&it.attrs, &it.sig, &it.block),
            Item::Const(it) => self.initializer(&it.attrs, &it.expr),
            Item::Static(it) => self.initializer(&it.attrs, &it.expr),
            Item::Mod(it) if self.is_measured(&it.attrs) => self.named(name(&it.ident), |walker| {
                it.content
                    .iter()
                    .flat_map(|(_, items)| items)
                    .for_each(|item| walker.item(item));
            }),
            Item::Impl(it) if self.is_measured(&it.attrs) => {
                let name = match &it.trait_ {
                    Some((path, _)) => format!(
                        "<{} as {}>",
                        type_name(&it.self_ty),
                        type_name(&syn::parse_quote!(#path))
                    ),
                    None => type_name(&it.self_ty),
                };
                let outer = std::mem::replace(&mut self.impl_types, impl_types(it));
                self.named(name, |walker| {
                    it.items.iter().for_each(|item| walker.impl_item(item))
                });
                self.impl_types = outer;
            }
            Item::Trait(it) if self.is_measured(&it.attrs) => {
                self.named(name(&it.ident), |walker| {
                    it.items.iter().for_each(|item| walker.trait_item(item))
                });
            }
            Item::Macro(it) if self.is_measured(&it.attrs) => match &it.ident {
                Some(name) => self.definition(it, name),
                None => self.call_item(it),
            },
            _ => {}
        }
    }

    fn impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(it) => self.under(&it.attrs, |walker| {
                walker.function(&it.attrs, &it.sig, &it.block)
            }),
            ImplItem::Const(it) => self.initializer(&it.attrs, &it.expr),
            ImplItem::Macro(it) if self.is_measured(&it.attrs) => {
                self.under(&it.attrs, |walker| walker.items_call(&it.mac))
            }
            _ => {}
        }
    }

    fn trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(it) => it.default.iter().for_each(|body| {
                self.under(&it.attrs, |walker| {
                    walker.function(&it.attrs, &it.sig, body)
                })
            }),
            TraitItem::Const(it) => it
                .default
                .iter()
                .for_each(|(_, value)| self.initializer(&it.attrs, value)),
            TraitItem::Macro(it) if self.is_measured(&it.attrs) => self.items_call(&it.mac),
            _ => {}
        }
    }

    fn initializer(&mut self, attributes: &[Attribute], value: &Expr) {
        if self.is_measured(attributes) {
            self.in_block(syntax::range(value), |walker| {
                walker.at_compile_time(|walker| walker.visit_expr(value))
            });
        }
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        signature: &syn::Signature,
        body: &syn::Block,
    ) {
        if !self.is_measured(attributes) {
            return;
        }
        let ends = (
            syntax::signature_start(signature),
            body.brace_token.span.close(),
        );
        if attributes
            .iter()
            .any(|it| syntax::has_word(&it.meta, &["naked"]))
        {
            return self.naked(attributes, signature, ends);
        }
        self.plan.function(ends.0, body);
        if cannot_be_called(body) {
            return;
        }
        // In a macro's rule a variable may stand for `const`, and in its arguments the matcher may have taken the word.
        let start = ends.0.byte_range().start;
        let may_be_const = self.template().is_some_and(|it| it.follows_unknown(start))
            || self.source[..start].trim_end().ends_with("const");
        let time = if signature.constness.is_some() || may_be_const {
            Time::Both
        } else {
            Time::Run
        };
        let interior = syntax::interior(body, attributes);
        let outer_variables = self.types.enter(signature, body);
        let outer_function = self
            .function
            .replace(FunctionId(self.map.functions.len() as u32));
        self.names.push(name(&signature.ident));
        self.in_block(syntax::between(ends), |walker| {
            let frame = Frame {
                time,
                is_async: signature.asyncness.is_some(),
                own_region: true,
            };
            walker.body(frame, (interior.clone(), [""; 3]), ends.0, |walker| {
                let slot = walker.counter(interior, ends.0);
                walker.map.functions.push(Function {
                    site: walker.site(ends),
                    name: walker.names.join("::"),
                    impl_types: walker.impl_types.clone(),
                    slot,
                });
                walker.statements(body, Some(slot));
            });
        });
        self.names.pop();
        self.function = outer_function;
        self.types.leave(outer_variables);
    }

    /// A naked function can hold no probe, not even a marker, so it stays uncovered and is marked from beside it.
    fn naked(&mut self, attributes: &[Attribute], signature: &syn::Signature, ends: (Span, Span)) {
        self.in_block(syntax::between(ends), |walker| {
            walker.in_region("", |walker| {
                let group = walker.group(Purpose::Foundation, ends.0);
                let marker = walker.take_marker(group);
                let (conditions, own) = (syntax::conditions(attributes), name(&signature.ident));
                if !marker.is_empty() {
                    let beside =
                        format!("{conditions}const __STATECOV_{own}: () = {{ {marker} }};");
                    walker
                        .plan
                        .wrap(group, Layer::Call, ends.1.byte_range(), "", beside);
                }
                let name = [&walker.names[..], &[own]].concat().join("::");
                let function = Function {
                    site: walker.site(ends),
                    name,
                    impl_types: walker.impl_types.clone(),
                    slot: walker.uncounted(1),
                };
                walker.map.functions.push(function);
                walker.gap(ends, GapKind::Naked);
            })
        });
    }

    pub(super) fn closure(&mut self, closure: &syn::ExprClosure) {
        closure
            .inputs
            .iter()
            .for_each(|input| self.bind(input, None));
        let frame = Frame {
            time: if closure.constness.is_some() {
                Time::Both
            } else {
                Time::Run
            },
            is_async: closure.asyncness.is_some(),
            own_region: self.time == Time::Never,
        };
        let head = syntax::head(&closure.body);
        self.body(
            frame,
            head,
            syntax::first(&closure.body),
            |walker| match &*closure.body {
                Expr::Block(it) if it.label.is_none() => walker.statements(&it.block, None),
                body => {
                    let slot = walker.counter(syntax::range(body), syntax::first(body));
                    walker.value(body, ends(body), slot);
                }
            },
        );
    }

    pub(super) fn async_block(&mut self, block: &syn::ExprAsync) {
        let frame = Frame {
            time: Time::Run,
            is_async: true,
            own_region: self.time == Time::Never,
        };
        let head = (syntax::interior(&block.block, &block.attrs), [""; 3]);
        self.body(frame, head, block.async_token.span, |walker| {
            walker.statements(&block.block, None)
        });
    }

    /// Walks a body that has its own locals, and declares those that its probes turn out to need.
    fn body(
        &mut self,
        frame: Frame,
        (range, [open, inner, close]): (Range<usize>, [&str; 3]),
        at: Span,
        walk: impl FnOnce(&mut Self),
    ) {
        let outer = std::mem::replace(&mut self.time, frame.time);
        let plan = |walker: &mut Self| {
            let group = walker.group(Purpose::Foundation, at);
            let marker = if frame.own_region {
                walker.take_marker(group)
            } else {
                String::new()
            };
            if !inner.is_empty() {
                walker
                    .plan
                    .wrap(group, Layer::Statement, range.clone(), inner, close);
            }
            let declarations = walker.with_cells(frame.is_async, true, walk);
            walker.plan.wrap(
                group,
                Layer::Body,
                range,
                format!("{open}{marker}{declarations}"),
                "",
            );
        };
        if frame.own_region {
            self.in_region("", plan)
        } else {
            plan(self)
        }
        self.time = outer;
    }
}

#[derive(Clone, Copy)]
struct Frame {
    time: Time,
    is_async: bool,
    /// Whether `cfg` can remove it apart from the code around it.
    own_region: bool,
}
