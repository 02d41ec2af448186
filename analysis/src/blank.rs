//! The memory that a function fills in through raw pointers, which holds no value before.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, UnOp};

use crate::guess::Guess;
use crate::{function, macro_call, syntax};

/// The words by which code asks for such memory.
const SOURCES: [&str; 8] = [
    "uninit",
    "new_uninit",
    "new_uninit_slice",
    "spare_capacity_mut",
    "zeroed",
    "malloc",
    "calloc",
    "Layout",
];

/// What these give has its value.
const FILLING: [&str; 4] = [
    "assume_init",
    "assume_init_mut",
    "assume_init_read",
    "write",
];

/// A field of such a type needs none.
const EMPTY: [&str; 3] = ["MaybeUninit", "PhantomData", "PhantomPinned"];

/// What one function shows of it.
#[derive(Default)]
pub struct Blanks {
    /// The variables that have such memory, or point to it.
    variables: Vec<String>,
    /// By a pointer's text, the fields behind it that are assigned or get a raw pointer of their own.
    filled: BTreeMap<String, BTreeSet<String>>,
    /// The pointers through which a field is used before it is filled, or is filled only on some ways.
    live: BTreeSet<String>,
}

/// The `p` of `(*p)`.
fn pointer(base: &Expr) -> Option<&Expr> {
    match syntax::without_parentheses(base) {
        Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => Some(&it.expr),
        _ => None,
    }
}

impl Blanks {
    pub fn of(signature: &syn::Signature, body: &Block) -> Self {
        let slots =
            function::parameters(signature).filter(|it| syntax::has_word(&it.ty, &["MaybeUninit"]));
        let mut search = Search::default();
        search.visit_block(body);
        let mut blanks = Self {
            variables: slots.flat_map(|it| syntax::bound_names(&it.pat)).collect(),
            filled: search.filled,
            live: search.live,
        };
        // Most functions end here.
        if blanks.filled.is_empty() {
            return blanks;
        }
        for local in search.locals {
            if local
                .init
                .as_ref()
                .is_some_and(|it| blanks.leads_to_blank(&it.expr))
            {
                blanks.variables.extend(syntax::bound_names(&local.pat));
            }
        }
        blanks
    }

    /// Whether the struct that `base` names is being filled in. `of` is its type.
    pub fn has(&self, base: &Expr, of: Option<&Guess>) -> bool {
        let Some(pointer) = pointer(base) else {
            return false;
        };
        // To write each of several fields is to make a new value, wherever the memory is from.
        let is_filled = match (of, self.filled.get(&syntax::text(pointer))) {
            (Some(Guess::Own(it)), Some(filled)) if let Item::Struct(it) = &*it.item => {
                let is_given = |(member, field): (syn::Member, &syn::Field)| {
                    filled.contains(&syntax::text(&member)) || syntax::has_word(&field.ty, &EMPTY)
                };
                it.fields.len() > 1 && it.fields.members().zip(&it.fields).all(is_given)
            }
            _ => false,
        };
        (is_filled && !self.live.contains(&syntax::text(pointer))) || self.leads_to_blank(pointer)
    }

    fn leads_to_blank(&self, value: &Expr) -> bool {
        let is_blank = |word: &syn::Ident| {
            SOURCES.iter().any(|it| word == it) || self.variables.iter().any(|it| word == it)
        };
        syntax::mentions(&value.to_token_stream(), &is_blank) && !syntax::has_word(value, &FILLING)
    }
}

#[derive(Default)]
struct Search<'a> {
    locals: Vec<&'a syn::Local>,
    filled: BTreeMap<String, BTreeSet<String>>,
    live: BTreeSet<String>,
    /// How many conditions are around the code at hand, and were around each pointer's first use.
    depth: usize,
    depths: BTreeMap<String, usize>,
}

/// The texts of the `p` and the `f` of `(*p).f`.
fn pointer_and_field(place: &Expr) -> Option<(String, String)> {
    let Expr::Field(field) = syntax::without_parentheses(place) else {
        return None;
    };
    Some((
        syntax::text(pointer(&field.base)?),
        syntax::text(&field.member),
    ))
}

impl Search<'_> {
    fn fill(&mut self, place: &Expr) {
        let Some((pointer, field)) = pointer_and_field(place) else {
            return;
        };
        let is_new = self
            .filled
            .entry(pointer.clone())
            .or_default()
            .insert(field);
        if *self.depths.entry(pointer.clone()).or_insert(self.depth) != self.depth && is_new {
            self.live.insert(pointer);
        }
    }

    fn read(&mut self, place: &Expr) {
        if let Some((pointer, field)) = pointer_and_field(place)
            && !self
                .filled
                .get(&pointer)
                .is_some_and(|it| it.contains(&field))
        {
            self.live.insert(pointer);
        }
    }
}

impl<'a> Visit<'a> for Search<'a> {
    fn visit_local(&mut self, it: &'a syn::Local) {
        self.locals.push(it);
        visit::visit_local(self, it);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let outer = self.depth;
        match expr {
            Expr::Assign(it) => {
                self.visit_expr(&it.right);
                return self.fill(&it.left);
            }
            Expr::RawAddr(it) => self.fill(&it.expr),
            Expr::Field(_) => self.read(expr),
            Expr::If(_) | Expr::Match(_) => self.depth += 1,
            _ => {}
        }
        visit::visit_expr(self, expr);
        self.depth = outer;
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if syntax::last_name(&call.path) == "addr_of_mut" {
            macro_call::expressions(call)
                .iter()
                .flatten()
                .for_each(|it| self.fill(it));
        }
    }

    fn visit_item(&mut self, _: &Item) {}
}
