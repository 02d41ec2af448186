//! Signs that code depends on other code without running it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::edit::Body;
use crate::{lex, syntax};

/// A `static` whose type has only these words holds nothing that one test could leave for another.
const CONSTANT: [&str; 19] = [
    "static", "str", "bool", "char", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16",
    "i32", "i64", "i128", "isize", "f32", "f64", "Option",
];

/// These tell something of a type that only a function's body settles.
const INSPECTING: [&str; 10] = [
    "size_of",
    "size_of_val",
    "align_of",
    "align_of_val",
    "needs_drop",
    "Layout",
    "type_name",
    "type_name_of_val",
    "TypeId",
    "type_id",
];

/// A part of a string that may lead to source: a folder, an extension, or a program that reads it.
const OF_SOURCE: [&str; 6] = ["src", "rs", "cargo", "CARGO", "rustfmt", "git"];

impl Body {
    fn strings(&self) -> impl Iterator<Item = &str> {
        self.tokens
            .iter()
            .filter_map(|it| Some(it.text.split_once('"')?.1))
    }

    /// Whether it has one of these words, be it only as the `{WORD}` of a format.
    pub fn mentions(&self, words: &BTreeSet<String>) -> bool {
        let captured = self.strings().flat_map(|it| it.split('{').skip(1));
        let captured = captured.filter_map(|it| it.split([':', '}']).next());
        let mut all = self
            .tokens
            .iter()
            .map(|it| it.text.as_str())
            .chain(captured);
        all.any(|it| words.contains(it))
    }

    /// Whether it asks for a type's size, name or the like.
    pub fn inspects_types(&self) -> bool {
        self.tokens
            .iter()
            .any(|it| INSPECTING.contains(&it.text.as_str()))
    }

    /// Whether it may start its own program again, where its code runs under another test's name.
    pub fn may_restart(&self) -> bool {
        self.tokens.iter().any(|it| it.text == "current_exe")
    }

    /// Whether it seems to read source files while it runs, as a test of their style does.
    pub fn may_read_source(&self) -> bool {
        let mut parts = self
            .strings()
            .flat_map(|it| it.split(['/', '\\', '.', '"']));
        let mut pairs = self
            .tokens
            .iter()
            .map(|it| it.text.as_str())
            .tuple_windows();
        parts.any(|it| OF_SOURCE.contains(&it)) || pairs.any(|it: (_, _)| it == ("file", "!"))
    }
}

/// The names of the `static`s in which one test may leave something for another, those in macros' arguments too.
///
/// None if a macro declares one under a name that it is given.
pub fn shared_statics(text: &str) -> Option<Vec<String>> {
    let tokens = lex::tokens(text).map(|it| it.1);
    let mut tokens = tokens.filter(|it| !it.trim().is_empty());
    let mut names = Vec::new();
    while tokens.any(|it| it == "static") {
        let head = tokens.by_ref().take_while(|&it| it != "=").collect_vec();
        let is_named = |it: &&str| syntax::is_identifier(it) && !CONSTANT.contains(it);
        match head[..] {
            ["$" | "#" | "[", ..] | ["mut" | "ref", "$" | "#" | "[", ..] => return None,
            ["mut" | "ref", name, ":", ..] => names.push(name.to_owned()),
            [name, ":", ref of @ ..] if of.iter().any(is_named) => names.push(name.to_owned()),
            _ => {}
        }
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_static_is_shared_unless_its_type_is_plain() {
        let source = "static A: &'static [u8; 4] = b; static mut B: u8 = 0; fn f() { static C: OnceLock<u8> = c; }
            lazy_static! { static ref D: u8 = 1; } static E: Once = e; static F: Own = f;";
        assert_eq!(shared_statics(source).unwrap(), ["B", "C", "D", "E", "F"]);
        assert_eq!(
            shared_statics("($n:ident) => { static $n: Own = f; }"),
            None
        );
    }
}
