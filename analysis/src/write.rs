//! Whether an expression writes a place, and what it leaves there.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::{BinOp, Expr};

use crate::syntax;

/// How a call writes its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It leaves the next operand there, and gives nothing.
    Set,
    /// It leaves the next operand there, and gives the old value.
    Replace,
    /// It leaves the default there.
    Take,
    /// It leaves something that it works out.
    Update,
    /// The same, and its `Result` tells whether it wrote.
    Attempt,
}

/// The methods that write their receiver. A new kind of write is added here, or in [`Write::of`].
fn kind_of_method(name: &str) -> Option<Kind> {
    Some(match name {
        "set" | "store" => Kind::Set,
        "replace" | "swap" | "project_replace" => Kind::Replace,
        "take" => Kind::Take,
        "insert" | "clone_from" | "replace_with" => Kind::Update,
        "compare_exchange" | "compare_exchange_weak" | "fetch_update" => Kind::Attempt,
        _ if name.starts_with("fetch_") => Kind::Update,
        _ => return None,
    })
}

/// Whether a method of this name is known to write its receiver.
pub fn is_writer(name: &str) -> bool {
    kind_of_method(name).is_some()
}

/// Whose method a call that writes its receiver may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// Any type's, or a pin's.
    Any,
    Cell,
    CellOrOption,
    Option,
    Atomic,
    /// A raw pointer's.
    Pointer,
}

impl Writer {
    /// The number of arguments tells these from the methods of strings, vectors and iterators.
    pub fn of(call: &syn::ExprMethodCall) -> Option<Self> {
        Some(match (call.method.to_string().as_str(), call.args.len()) {
            ("set" | "clone_from" | "project_replace", 1) => Self::Any,
            ("swap" | "replace_with" | "update" | "store", 1) => Self::Cell,
            ("replace", 1) | ("take", 0) => Self::CellOrOption,
            ("insert" | "take_if" | "get_or_insert" | "get_or_insert_with", 1) => Self::Option,
            ("store" | "swap", 2) | ("compare_exchange" | "compare_exchange_weak", 4) => {
                Self::Atomic
            }
            (name, 2 | 3) if name.starts_with("fetch_") => Self::Atomic,
            ("write" | "write_volatile" | "write_unaligned", 1) => Self::Pointer,
            _ => return None,
        })
    }
}

/// Whether a function of this name may leave what it is given unfit to be read.
pub fn ends_its_argument(name: &str) -> bool {
    [
        "drop", "forget", "free", "dealloc", "read", "take", "leak", "raw",
    ]
    .iter()
    .any(|word| name.split('_').any(|it| it == *word))
}

/// Whether a use of a field could write it, to judge by the source before the use and after it.
pub fn could_write(before: &str, after: &str) -> bool {
    use rustc_lexer::TokenKind::{BlockComment, LineComment, Whitespace};
    let tokens = crate::lex::tokens(after)
        .filter(|(kind, _)| !matches!(kind, Whitespace | LineComment | BlockComment { .. }));
    let tokens: Vec<&str> = tokens.map(|(_, text)| text).take(16).collect();
    let mut rest = tokens.as_slice();
    while let [".", _, more @ ..] | [")", more @ ..] = rest {
        if more.first() == Some(&"(") {
            break;
        }
        rest = more;
    }
    let is_lent = before.trim_end_matches([' ', '(', '*']).ends_with("&mut");
    is_lent
        || match rest {
            ["=", next, ..] => !matches!(*next, "=" | ">"),
            ["+" | "-" | "*" | "/" | "%" | "^" | "&" | "|", "=", ..]
            | ["<", "<", "=", ..]
            | [">", ">", "=", ..] => true,
            [".", method, ..] => is_writer(method) || method.ends_with("_mut") || *method == "lock",
            _ => false,
        }
}

/// Whether a method of this name is known to leave its receiver as it is.
pub fn is_reader(name: &str) -> bool {
    const READERS: [&str; 22] = [
        "len",
        "contains",
        "cmp",
        "partial_cmp",
        "hash",
        "into",
        "to_owned",
        "as_str",
        "copied",
        "cloned",
        "get",
        "load",
        "clone",
        "eq",
        "ne",
        "as_ref",
        "borrow",
        "read",
        "fmt",
        "to_string",
        "unwrap",
        "expect",
    ];
    READERS.contains(&name) || name.starts_with("is_")
}

/// An assignment, or a call that is known to write.
pub struct Write<'e> {
    pub kind: Kind,
    /// The places that it writes, as they are spelled: a function is given references to them.
    pub places: Vec<&'e Expr>,
    /// What it leaves there, if it has one place and the source tells.
    pub value: Option<&'e Expr>,
}

impl<'e> Write<'e> {
    /// None if the expression itself is not known to write.
    pub fn of(expr: &'e Expr) -> Option<Self> {
        let (kind, places, operand) = match expr {
            Expr::Assign(it) => match &*it.left {
                Expr::Tuple(parts) => (Kind::Set, parts.elems.iter().collect(), None),
                place => (Kind::Set, vec![place], Some(&*it.right)),
            },
            Expr::Binary(it) if assigns(it.op) => (Kind::Update, vec![&*it.left], None),
            Expr::MethodCall(it) => (
                kind_of_method(&it.method.to_string())?,
                vec![&*it.receiver],
                it.args.first(),
            ),
            Expr::Call(it) => {
                let Expr::Path(function) = &*it.func else {
                    return None;
                };
                let path = syntax::segments(&function.path);
                let path: Vec<&str> = path.iter().map(String::as_str).collect();
                match (path.as_slice(), Vec::from_iter(&it.args).as_slice()) {
                    ([.., "replace"], &[place, value]) => (Kind::Replace, vec![place], Some(value)),
                    ([.., "take"], &[place]) => (Kind::Take, vec![place], None),
                    ([.., "swap"], &[one, other]) => (Kind::Update, vec![one, other], None),
                    ([.., "Cell", "set"], &[place, value]) => (Kind::Set, vec![place], Some(value)),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let value = operand.filter(|_| matches!(kind, Kind::Set | Kind::Replace));
        Some(Self {
            kind,
            places,
            value,
        })
    }
}

fn assigns(operator: BinOp) -> bool {
    use BinOp::*;
    matches!(
        operator,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// How often tokens that cannot be parsed, such as a macro's rules, set a field of this name.
pub fn count_in_tokens(tokens: TokenStream, field: &str) -> usize {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut count = 0;
    for (at, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            count += count_in_tokens(group.stream(), field);
        } else if syntax::is_punct(Some(token), ".")
            && tokens.get(at + 1).is_some_and(|it| it.to_string() == field)
        {
            count += usize::from(match &tokens[at + 2..] {
                [_, TokenTree::Ident(method), ..] if syntax::is_punct(tokens.get(at + 2), ".") => {
                    kind_of_method(&method.to_string()) == Some(Kind::Set)
                }
                [TokenTree::Punct(it), next, ..] => {
                    it.as_char() == '='
                        && (it.spacing() == Spacing::Alone || !syntax::is_punct(Some(next), "=>"))
                }
                _ => false,
            });
        }
    }
    count
}

/// Whether a value is a struct that goes on with a place, as in `*job = Job { state, ..job.clone() }`.
pub fn is_update_of(place: &Expr, value: &Expr) -> bool {
    let Expr::Struct(syn::ExprStruct {
        rest: Some(rest), ..
    }) = value
    else {
        return false;
    };
    let old = crate::result::original(rest);
    let spelling = |it: &Expr| syntax::text(it).replace(['*', '(', ')', ' '], "");
    // The place is worked out once more, so that must run nothing.
    !crate::effects::may_call(place) && spelling(place) == spelling(old)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_told_by_its_neighbours() {
        for after in [" = A", ".phase = A", " |= 1", ".set(A)", ".lock()", ") = A"] {
            assert!(could_write("", after), "{after}");
        }
        for after in [" == A", " => 1", " <= 1", ".is_open()", ", x", ""] {
            assert!(!could_write("&", after), "{after}");
        }
        assert!(could_write("f(&mut ", ")"));
    }

    #[test]
    fn what_is_written_and_left() {
        for (source, expected) in [
            ("a = b", Some("a <- b")),
            ("(a, b) = c", Some("a, b <- ")),
            ("a |= b", Some("a <- ")),
            ("a.store(b, c)", Some("a <- b")),
            ("a.fetch_add(b, c)", Some("a <- ")),
            ("mem::replace(a, b)", Some("a <- b")),
            ("mem::swap(a, b)", Some("a, b <- ")),
            ("a == b", None),
            ("set(a, b)", None),
        ] {
            let expr = syn::parse_str(source).unwrap();
            let found = Write::of(&expr).map(|write| {
                let places: Vec<String> = write.places.iter().map(syntax::text).collect();
                format!("{} <- {}", places.join(", "), syntax::text(&write.value))
            });
            assert_eq!(found.as_deref(), expected, "{source}");
        }
        let rules = quote::quote!(($m:ident) => { $m.s = A; $m.s.set(B); $m.s == C; $m.t = D });
        assert_eq!(count_in_tokens(rules, "s"), 2);
    }
}
