//! What an `include!` names, and how an included expression is read.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::{Expr, Lit};

use crate::{macro_call, syntax};

/// When the code at a place is evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Evaluation {
    /// By the compiler, as in a `const`.
    #[default]
    CompileTime,
    /// By the program.
    RunTime,
    /// By both, as in a `const fn`.
    Either,
}

impl Evaluation {
    /// In the body of a function or closure.
    pub fn of_body(is_const: bool) -> Self {
        if is_const {
            Self::Either
        } else {
            Self::RunTime
        }
    }

    /// For code that stands in two places.
    pub fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Either }
    }
}

/// The text that literals, `concat!` and `env!` spell.
pub fn text(expr: &Expr, variable: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let call = match expr {
        Expr::Macro(it) => &it.mac,
        Expr::Lit(it) => {
            return match &it.lit {
                Lit::Str(text) => Some(text.value()),
                Lit::Char(character) => Some(character.value().into()),
                Lit::Int(number) => Some(number.base10_digits().to_owned()),
                _ => None,
            };
        }
        _ => return None,
    };
    let arguments = macro_call::expressions(call)?;
    match &*syntax::last_name(&call.path) {
        "concat" => arguments.iter().map(|it| text(it, variable)).collect(),
        "env" => variable(&text(arguments.first()?, variable)?),
        "stringify" => Some(call.tokens.to_string()),
        _ => None,
    }
}

/// Whether a macro of this name reads a file as data.
pub fn reads_data(name: &Ident) -> bool {
    name == "include_str" || name == "include_bytes"
}

/// The other names that a `use` among these tokens gives such a macro.
pub fn aliases(tokens: TokenStream) -> Vec<Ident> {
    let mut words = Vec::new();
    syntax::each_word(tokens, &mut |word| words.push(word.clone()));
    let renamings = words
        .windows(3)
        .filter(|it| reads_data(&it[0]) && it[1] == "as");
    renamings.map(|it| it[2].clone()).collect()
}

/// The ends of each path to data that may be relative, and that a macro makes or one of the `aliases` is given.
///
/// Those in exported macros are left out, since they are relative to the files of other crates.
pub fn made_paths(tokens: TokenStream, aliases: &[Ident]) -> Vec<(Span, Span)> {
    let tokens = Vec::from_iter(tokens);
    let (mut found, mut is_exported) = (Vec::new(), false);
    for (at, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        match &tokens[..at] {
            [.., pound]
                if syntax::is_punct(Some(pound), "#")
                    && group.delimiter() == Delimiter::Bracket =>
            {
                is_exported |= syntax::has_word(group, &["macro_export"]);
                found.extend(made_paths(group.stream(), aliases));
            }
            [.., TokenTree::Ident(word), _, _] if word == "macro_rules" && is_exported => {
                is_exported = false;
            }
            [.., TokenTree::Ident(name), bang]
                if syntax::is_punct(Some(bang), "!")
                    && (reads_data(name) || aliases.contains(name)) =>
            {
                let mut path = Vec::from_iter(group.stream());
                path.pop_if(|last| syntax::is_punct(Some(last), ","));
                if let (Some(first), Some(last)) = (path.first(), path.last())
                    && (path.len() > 1 || !reads_data(name))
                    && !syntax::has_word(group, &["env"])
                {
                    found.push((first.span(), last.span()));
                }
            }
            _ => found.extend(made_paths(group.stream(), aliases)),
        }
    }
    found
}

/// A file that is one expression, as an item in which that is evaluated as it is where it is included.
pub fn as_item(tokens: &TokenStream, evaluation: Evaluation) -> Option<syn::File> {
    let expr: Expr = syn::parse2(tokens.clone()).ok()?;
    let at = syntax::first(&expr);
    let head = match evaluation {
        _ if is_data(&expr) => TokenStream::new(),
        Evaluation::CompileTime => TokenStream::new(),
        Evaluation::RunTime => quote_spanned!(at=> ||),
        Evaluation::Either => quote_spanned!(at=> const ||),
    };
    let end = quote_spanned!(syntax::last(&expr)=> ;);
    syn::parse2(quote_spanned!(at=> const _: () = #head #tokens #end)).ok()
}

/// Whether an expression only spells out a value. A probe in it would keep `&` from making it static.
fn is_data(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) | Expr::Closure(_) | Expr::Const(_) => true,
        Expr::Array(it) => it.elems.iter().all(is_data),
        Expr::Tuple(it) => it.elems.iter().all(is_data),
        Expr::Struct(it) => it.fields.iter().all(|field| is_data(&field.expr)),
        Expr::Cast(it) => is_data(&it.expr),
        Expr::Paren(it) => is_data(&it.expr),
        Expr::Reference(it) => is_data(&it.expr),
        Expr::Repeat(it) => is_data(&it.expr),
        Expr::Unary(it) => is_data(&it.expr),
        Expr::Macro(it) => {
            let name = syntax::last_name(&it.mac.path);
            name.starts_with("include") || matches!(&*name, "concat" | "env" | "stringify")
        }
        Expr::Call(it) => {
            let is_constructor = matches!(&*it.func, Expr::Path(callee)
                if syntax::last_name(&callee.path).starts_with(char::is_uppercase));
            is_constructor && it.args.iter().all(is_data)
        }
        _ => false,
    }
}
