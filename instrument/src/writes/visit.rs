//! The walk through a file's items, functions and expressions.

use std::collections::HashMap;

use statecov_analysis::blank::Blanks;
use statecov_analysis::cfg::{is_test_code, is_test_function};
use statecov_analysis::function::{Function, functions};
use statecov_analysis::guess::{Binding, Scope, Variable};
use statecov_analysis::items::Located;
use statecov_analysis::krate::Crate;
use statecov_analysis::load::Source;
use statecov_analysis::questions::Stores;
use statecov_analysis::signatures::Signatures;
use statecov_analysis::syntax;
use statecov_analysis::types::{referent, type_name};
use statecov_analysis::write::Write;
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, ImplItem, Item, Stmt, TraitItem};

use super::claim::Usage;
use super::lead::{Body, Lead, Leads};
use super::walker::{Context, Found, Steps, Visits, Walker};
use crate::edit::Plan;
use crate::krate::Request;
use crate::machine::Step;
use crate::spot::Spot;

/// Plans each file's probes.
pub(crate) fn plan<'a>(
    signatures: &'a Signatures<'a>,
    krate: &'a Crate<'a>,
    request: &Request,
    leads: &Leads,
    steps: &Steps,
    plans: &mut [Plan],
) -> Vec<Found> {
    let mut by_field: HashMap<&str, Vec<&Lead>> = HashMap::new();
    leads
        .all
        .iter()
        .for_each(|lead| by_field.entry(lead.field()).or_default().push(lead));
    let walk = |(file, (source, plan)): (usize, (&Source, &mut Plan))| {
        let is_test_step = |it: &&Located| {
            let is_step = |function: Function| {
                steps.contains_key(&(file, function.start().byte_range().start))
            };
            it.file == file && it.is_test && functions(&it.item).into_iter().any(is_step)
        };
        let mut walker = Walker {
            krate,
            request,
            leads,
            by_field: &by_field,
            steps,
            file,
            source,
            tests_have_machine: krate.items.iter().any(|it| is_test_step(&it)),
            plan,
            found: Found::default(),
            scope: Scope {
                signatures,
                module: source.module.clone(),
                own: None,
                variables: Vec::new(),
            },
            context: Context {
                function: "\"\"".to_owned(),
                is_in_test_item: source.is_test,
                ..Context::default()
            },
            visits: Visits::default(),
            spellings: HashMap::new(),
            chain: 0..0,
            inputs: Vec::new(),
            discarded: None,
            updated: None,
            loans: Vec::new(),
            question: None,
            item: None,
        };
        source.file().inspect(|file| walker.visit_file(file));
        walker.found
    };
    krate
        .sources
        .files
        .iter()
        .zip(plans)
        .enumerate()
        .map(walk)
        .collect()
}

impl<'a> Walker<'a> {
    pub(super) fn function(
        &mut self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        body: &Block,
    ) {
        let start = syntax::signature_start(signature).byte_range().start;
        let steps = self
            .steps
            .get(&(self.file, start))
            .map_or(&[][..], Vec::as_slice);
        let name = syntax::text(&signature.ident);
        let is_in_test_item = self.context.is_in_test_item || is_test_code(attributes);
        let is_test = is_test_function(attributes) || (is_in_test_item && !self.tests_have_machine);
        let mut result = Vec::new();
        syntax::each_word(
            quote::ToTokens::to_token_stream(&signature.output),
            &mut |word| result.push(word.to_string()),
        );
        let context = Context {
            function: if name.starts_with('$') {
                format!("stringify!({name})")
            } else {
                format!("{:?}", syntax::plain(&signature.ident))
            },
            name: (!name.starts_with('$')).then(|| syntax::plain(&signature.ident)),
            result,
            steps,
            is_in_test_item,
            is_test: is_test && steps.is_empty(),
            runs: true,
            is_constant: signature.constness.is_some(),
            is_detached: false,
            is_in_macro: false,
            is_unsafe: syntax::has_word(&signature.safety, &["unsafe"]),
            head: signature
                .asyncness
                .is_none()
                .then(|| syntax::interior(body, attributes)),
            stores: match self.leads.lookups.is_empty() {
                true => Default::default(),
                false => Stores::of(body).into(),
            },
            blanks: Blanks::of(signature, body).into(),
            generics: signature
                .generics
                .type_params()
                .map(|it| it.ident.to_string())
                .collect(),
            ..self.context.clone()
        };
        self.found.bodies.push(Body {
            bytes: syntax::interior(body, attributes),
            looks_back: steps.iter().any(|(_, it)| it.looks_back),
            is_set_up: context.is_test,
        });
        let (outer, head) = (
            std::mem::take(&mut self.scope.variables),
            Spot::of_block(body, attributes),
        );
        self.within(
            |it| *it = context,
            |walker| {
                for input in &signature.inputs {
                    match input {
                        FnArg::Receiver(it) => {
                            let is_lent =
                                matches!(it.kind, syn::ReceiverKind::Reference(.., Some(_)));
                            let binding = if is_lent {
                                Binding::Lent
                            } else {
                                Binding::Other
                            };
                            walker.scope.variables.push(Variable {
                                name: "self".to_owned(),
                                of: walker.scope.own.clone(),
                                binding,
                                is_mutable: false,
                            });
                        }
                        FnArg::Typed(it) => {
                            walker.claim_bindings(&it.pat, &head);
                            walker.scope.bind_typed(it, Binding::Other);
                        }
                    }
                }
                let waits = signature.asyncness.map(|_| body);
                let wants_frame = steps.is_empty() && signature.constness.is_none();
                walker.in_frame(wants_frame.then(|| head.clone()), waits, |walker| {
                    walker.receive_guest(signature, head);
                    walker.visit_block(body)
                });
            },
        );
        self.scope.variables = outer;
    }

    fn closure(&mut self, it: &syn::ExprClosure) {
        let (head, item) = (Spot::of_body(&it.body), self.item.take());
        self.within(Context::detach, |walker| {
            for input in &it.inputs {
                walker.claim_bindings(input, &head);
                walker.scope.bind_item(input, item.clone());
            }
            let outer = std::mem::take(&mut walker.loans);
            walker.in_frame(it.asyncness.is_none().then_some(head), None, |walker| {
                walker.visit_expr(&it.body)
            });
            let loans = std::mem::replace(&mut walker.loans, outer);
            loans
                .iter()
                .for_each(|loan| walker.watch_chain(loan, &it.body));
        });
    }

    fn async_block(&mut self, it: &syn::ExprAsync) {
        let is_step = |(_, step): &(String, Step)| {
            step.task.as_ref().is_some_and(|(body, _)| {
                body.block.brace_token.span.open().byte_range()
                    == it.block.brace_token.span.open().byte_range()
            })
        };
        let head = Some(Spot::of_block(&it.block, &it.attrs))
            .filter(|_| !self.context.steps.iter().any(is_step));
        self.within(Context::detach, |walker| {
            walker.in_frame(head, Some(&it.block), |walker| {
                walker.visit_block(&it.block)
            })
        });
    }

    /// Walks the calls of a chain, which all start at the same byte.
    fn in_chain(&mut self, expr: &Expr, walk: impl FnOnce(&mut Self)) {
        let (range, outer) = (syntax::range(expr), self.chain.clone());
        if outer.start != range.start || outer.end < range.end {
            self.chain = range;
        }
        walk(self);
        self.chain = outer;
    }

    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        for (at, statement) in statements.iter().enumerate() {
            let Some(parts) = syntax::statement(statement) else {
                self.visit_stmt(statement);
                continue;
            };
            let (outer, variables) = (std::mem::take(&mut self.loans), self.scope.variables.len());
            self.unused(statement, &statements[at + 1..]);
            match statement {
                Stmt::Local(it) => self.local(it, &parts),
                Stmt::Macro(it) => self.macro_call(
                    &it.mac,
                    Some(&parts).filter(|_| !parts.open || at + 1 < statements.len()),
                ),
                Stmt::Expr(value, semicolon) => {
                    self.discarded = semicolon.map(|_| syntax::range(value).end);
                    self.visit_expr(value);
                }
                Stmt::Item(_) => {}
            }
            let loans = std::mem::replace(&mut self.loans, outer);
            if !loans.is_empty() {
                self.watch_loans(loans, variables, &statements[at..]);
            }
        }
    }
}

impl Context<'_> {
    fn detach(&mut self) {
        (self.runs, self.is_detached, self.is_constant) = (true, true, false);
        self.head = None;
    }
}

impl Visit<'_> for Walker<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (depth, own) = (self.scope.module.len(), self.scope.own.take());
        let is_test = is_test_code(syntax::item_attributes(item));
        let enter = |it: &mut Context| {
            (it.is_in_test_item, it.runs) = (it.is_in_test_item || is_test, false);
            it.asking_trait = None;
        };
        self.within(enter, |walker| match item {
            Item::Fn(it) => walker.function(&it.attrs, &it.sig, &it.block),
            Item::Macro(it) if it.ident.is_some() => walker.definition(it),
            Item::Mod(it) => {
                walker.scope.module.push(syntax::plain(&it.ident));
                visit::visit_item_mod(walker, it);
            }
            Item::Impl(it) => {
                let is_blanket = it.generics.type_params().any(|parameter| {
                    type_name(referent(&it.self_ty)).is_some_and(|name| parameter.ident == name)
                });
                walker.scope.own = walker.scope.of_type(&it.self_ty).filter(|_| !is_blanket);
                walker.answer_in_impl(it);
                visit::visit_item_impl(walker, it);
            }
            Item::Trait(it) => {
                walker.ask_in_trait(it);
                visit::visit_item_trait(walker, it);
            }
            _ => visit::visit_item(walker, item),
        });
        self.scope.module.truncate(depth);
        self.scope.own = own;
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(it) => self.function(&it.attrs, &it.sig, &it.block),
            _ => visit::visit_impl_item(self, item),
        }
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(syn::TraitItemFn {
                attrs,
                sig,
                default: Some(body),
                ..
            }) => self.function(attrs, sig, body),
            _ => visit::visit_trait_item(self, item),
        }
    }

    fn visit_block(&mut self, block: &Block) {
        self.within(|_| {}, |walker| walker.statements(&block.stmts));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.question(expr);
        match expr {
            Expr::Closure(it) => self.closure(it),
            Expr::Async(it) => self.async_block(it),
            Expr::Const(it) => {
                self.within(|it| it.runs = false, |walker| walker.visit_block(&it.block))
            }
            Expr::Unsafe(it) => self.within(
                |it| it.is_unsafe = true,
                |walker| walker.visit_block(&it.block),
            ),
            Expr::Struct(it) => self.literal(it),
            Expr::Field(_) | Expr::Index(_) => _ = self.place(expr, Usage::Read),
            _ if !self.context.runs => visit::visit_expr(self, expr),
            Expr::Assign(it) => self.assignment(expr, &it.left, &it.right),
            Expr::Binary(it) if Write::of(expr).is_some() => {
                self.assignment(expr, &it.left, &it.right)
            }
            Expr::Call(it) => self.in_chain(expr, |walker| walker.call(expr, it)),
            Expr::MethodCall(it) => self.in_chain(expr, |walker| walker.method_call(expr, it)),
            Expr::Await(_) | Expr::Try(_) => {
                self.in_chain(expr, |walker| visit::visit_expr(walker, expr))
            }
            Expr::Reference(_) | Expr::RawAddr(_) => _ = self.borrow(expr),
            Expr::If(_) | Expr::While(_) | Expr::ForLoop(_) | Expr::Match(_) => {
                self.branching(expr)
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call, None);
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_pat(&mut self, _: &syn::Pat) {}
}
