//! What the source shows of a comparison's operands, which decides how they are tapped. rustc tells their type.

use std::collections::HashSet;

use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Pat, Type, UnOp};

use crate::function::parameters;
use crate::macro_call;
use crate::syntax::{self, without_parentheses};
use crate::types::is_integer;

/// The type of a comparison's operands, behind any references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Operands {
    /// A signed integer of this many bits.
    Signed(u8),
    /// An unsigned integer of this many bits.
    Unsigned(u8),
    /// `char`.
    Char,
    /// `f32` or `f64`.
    Float,
    /// Anything else.
    Other,
}

/// What the names of a file are declared as.
#[derive(Default)]
pub struct Types {
    /// The variables that may be raw pointers.
    pointers: HashSet<String>,
    /// The `static mut` items, whose names look like those of constants.
    statics: HashSet<String>,
    /// The variables of the function at hand whose names look so, as the `N` of a formula does.
    capitals: Capitals,
    structs: HashSet<String>,
    /// The variants and constants, which make a pattern of their name one that can fail.
    values: HashSet<String>,
    /// Whether it has the like of `use Token::*`.
    imports_variants: bool,
}

/// Variables that are named like constants.
#[derive(Default)]
pub struct Capitals(HashSet<String>);

impl Visit<'_> for Capitals {
    fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
        let name = it.ident.to_string();
        self.0
            .extend((!name.contains(char::is_lowercase)).then_some(name));
    }

    // A pattern that may fail to match can name a constant.
    fn visit_arm(&mut self, it: &syn::Arm) {
        self.visit_expr(&it.body);
    }

    fn visit_expr_let(&mut self, it: &syn::ExprLet) {
        self.visit_expr(&it.expr);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

impl Operands {
    /// The type that has this name on a 64-bit target.
    pub fn named(name: &str) -> Self {
        let bits = || name[1..].parse().unwrap_or(64);
        match name {
            "char" => Self::Char,
            "f32" | "f64" => Self::Float,
            _ if !is_integer(name) => Self::Other,
            _ if name.starts_with('u') => Self::Unsigned(bits()),
            _ => Self::Signed(bits()),
        }
    }
}

fn looks_like_pointer(node: &impl ToTokens) -> bool {
    let is_sign = |word: &syn::Ident| {
        let word = word.to_string();
        matches!(&*word, "const" | "raw")
            || ["ptr", "null", "into_raw"]
                .iter()
                .any(|sign| word.contains(sign))
    };
    syntax::mentions(&node.to_token_stream(), &is_sign)
}

/// Whether a value is cast to a pointer, or a pattern declared as one.
fn is_written_as_pointer(pattern: &Pat, value: Option<&Expr>) -> bool {
    matches!(pattern, Pat::Type(it) if matches!(*it.ty, Type::Ptr(_)))
        || matches!(value, Some(Expr::Cast(it)) if matches!(*it.ty, Type::Ptr(_)))
}

impl Visit<'_> for Types {
    fn visit_item_static(&mut self, it: &syn::ItemStatic) {
        if let syn::StaticMutability::Mut(_) = it.mutability {
            self.statics.insert(it.ident.to_string());
        }
        visit::visit_item_static(self, it);
    }

    fn visit_variant(&mut self, it: &syn::Variant) {
        self.values.insert(it.ident.to_string());
    }

    fn visit_item_const(&mut self, it: &syn::ItemConst) {
        self.values.insert(it.ident.to_string());
        visit::visit_item_const(self, it);
    }

    fn visit_use_path(&mut self, it: &syn::UsePath) {
        self.imports_variants |= it.ident.to_string().starts_with(char::is_uppercase);
        visit::visit_use_path(self, it);
    }

    fn visit_item_struct(&mut self, it: &syn::ItemStruct) {
        self.structs.insert(it.ident.to_string());
    }
}

/// The value of an integer, byte or character literal, or of a limit such as `u8::MAX`.
pub fn literal(expr: &Expr) -> Option<i128> {
    match without_parentheses(expr) {
        Expr::Lit(it) => match &it.lit {
            Lit::Int(it) if !it.suffix().starts_with('f') => it.base10_parse().ok(),
            Lit::Byte(it) => Some(it.value().into()),
            Lit::Char(it) => Some(u32::from(it.value()).into()),
            _ => None,
        },
        Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => literal(&it.expr)?.checked_neg(),
        Expr::Path(it) if it.path.segments.len() == 2 => {
            match (
                Operands::named(&it.path.segments[0].ident.to_string()),
                &*syntax::last_name(&it.path),
            ) {
                (Operands::Unsigned(_), "MIN") => Some(0),
                (Operands::Unsigned(bits), "MAX") => (u128::MAX >> (128 - bits)).try_into().ok(),
                (Operands::Signed(bits), "MIN") => Some(i128::MIN >> (128 - bits)),
                (Operands::Signed(bits), "MAX") => Some(i128::MAX >> (128 - bits)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Whether an expression is made of literals and constants, going by the case of their names.
pub fn is_constant(expr: &Expr) -> bool {
    match without_parentheses(expr) {
        Expr::Lit(it) => !matches!(it.lit, Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_)),
        Expr::Path(it) => {
            !syntax::last_name(&it.path).contains(char::is_lowercase)
                && !syntax::last_name(&it.path).is_empty()
        }
        Expr::Unary(it) => !matches!(it.op, UnOp::Deref(_)) && is_constant(&it.expr),
        Expr::Binary(it) => is_constant(&it.left) && is_constant(&it.right),
        Expr::Cast(it) => is_constant(&it.expr),
        Expr::Call(it) => {
            matches!(&*it.func, Expr::Path(it) if matches!(&*syntax::last_name(&it.path), "size_of" | "align_of"))
        }
        _ => false,
    }
}

/// Whether an operand is plainly no number. Many of these need their expected type, which a tap would hide.
pub fn is_no_number(expr: &Expr) -> bool {
    let is_variant = |path: &syn::Path| {
        let name = syntax::last_name(path);
        name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
    };
    match without_parentheses(expr) {
        Expr::Lit(it) => matches!(
            it.lit,
            Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_) | Lit::Bool(_)
        ),
        Expr::Path(it) => is_variant(&it.path),
        Expr::Call(it) => {
            matches!(&*it.func, Expr::Path(it) if is_variant(&it.path) || syntax::last_name(&it.path).starts_with("null"))
        }
        Expr::Reference(it) => it.mutability.is_some() || is_no_number(&it.expr),
        Expr::Index(it) => matches!(&*it.index, Expr::Range(_)),
        Expr::Cast(it) => matches!(&*it.ty, Type::Ptr(_)),
        Expr::Macro(it) => macro_call::is_standard(&it.mac),
        Expr::Array(_)
        | Expr::Repeat(_)
        | Expr::Tuple(_)
        | Expr::Struct(_)
        | Expr::Closure(_)
        | Expr::Range(_)
        | Expr::RawAddr(_) => true,
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        _ => false,
    }
}

impl Types {
    pub fn of(file: &syn::File) -> Self {
        let mut types = Self::default();
        types.visit_file(file);
        types
    }

    /// Notes a function's variables. Gives those of the function around it, for [`Self::leave`].
    pub fn enter(&mut self, signature: &syn::Signature, body: &syn::Block) -> Capitals {
        let mut capitals = Capitals::default();
        capitals.visit_signature(signature);
        capitals.visit_block(body);
        for it in parameters(signature) {
            if matches!(&*it.ty, Type::Ptr(_)) {
                self.declare_pointer(&it.pat);
            }
        }
        std::mem::replace(&mut self.capitals, capitals)
    }

    pub fn leave(&mut self, outer: Capitals) {
        self.capitals = outer;
    }

    /// Whether a pattern matches every value, as far as the file shows.
    pub fn always_matches(&self, pattern: &Pat) -> bool {
        let is_struct = |path: &syn::Path| {
            let name = path.get_ident().map(ToString::to_string);
            !self.imports_variants
                && name.is_some_and(|it| self.structs.contains(&it) && !self.values.contains(&it))
        };
        let all = |parts: &Punctuated<Pat, _>| parts.iter().all(|it| self.always_matches(it));
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => true,
            Pat::Ident(it) => match &it.subpat {
                Some((_, inner)) => self.always_matches(inner),
                None => syntax::bound_names(pattern)
                    .iter()
                    .any(|it| !self.values.contains(it)),
            },
            Pat::Paren(it) => self.always_matches(&it.pat),
            Pat::Reference(it) => self.always_matches(&it.pat),
            Pat::Tuple(it) => all(&it.elems),
            Pat::TupleStruct(it) => is_struct(&it.path) && all(&it.elems),
            Pat::Struct(it) => {
                is_struct(&it.path) && it.fields.iter().all(|it| self.always_matches(&it.pat))
            }
            _ => false,
        }
    }

    fn declare_pointer(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Type(it) => self.declare_pointer(&it.pat),
            Pat::Ident(it) => _ = self.pointers.insert(it.ident.to_string()),
            _ => {}
        }
    }

    /// Notes the local that a pattern binds. Pointers matter only in async code.
    pub fn bind(&mut self, pattern: &Pat, value: Option<&Expr>, is_async: bool) {
        if is_async
            && (is_written_as_pointer(pattern, value)
                || looks_like_pointer(pattern)
                || value.is_some_and(looks_like_pointer))
        {
            self.declare_pointer(pattern);
        }
    }

    /// Whether an operand can have another value each time.
    pub fn varies(&self, operand: &Expr) -> bool {
        !is_constant(operand)
            || syntax::mentions(&operand.to_token_stream(), &|word| {
                let word = word.to_string();
                self.statics.contains(&word) || self.capitals.0.contains(&word)
            })
    }

    pub fn may_be_pointer(&self, operand: &Expr) -> bool {
        let is_address = matches!(without_parentheses(operand), Expr::Cast(_));
        !is_address
            && (looks_like_pointer(operand) || self.pointers.contains(&syntax::text(operand)))
    }
}
