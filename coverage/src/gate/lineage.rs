//! Finds an earlier report's lines in today's source.
//!
//! Functions are paired first, since they move between files as wholes. Within a pair, a diff aligns
//! the lines, and a second pass finds those that only changed places.

use std::collections::{BTreeMap, HashMap};

use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::document::File;
use crate::document::fingerprint::{self, Fingerprint};

/// A position in a report's files, and a line.
pub(super) type FileLine = (usize, u32);

/// A function's own lines, or those of a file that are in no function.
struct Piece<'a> {
    file: usize,
    path: &'a str,
    name: &'a str,
    /// Pieces that differ in this are never paired: `From<B>` is no new name for `From<A>`.
    impl_types: &'a str,
    numbers: Vec<u32>,
    prints: Vec<Fingerprint>,
    texts: Vec<u32>,
}

/// For each old line that still exists, where it is now.
pub(super) fn trace(old: &[File], new: &[File]) -> HashMap<FileLine, FileLine> {
    // A report from before `impl_types` has none at all, which must not make its impls look like others.
    let has_types = |files: &[File]| {
        let mut functions = files.iter().flat_map(|it| &it.functions);
        functions.any(|it| !it.impl_types.is_empty())
    };
    let with_types = has_types(old) && has_types(new);
    let mut pairing = Pairing {
        old: pieces(old, with_types),
        new: pieces(new, with_types),
        pairs: Vec::new(),
    };
    // Functions of one name may be in several impls. Their impl's line or their own tells them apart.
    let impl_line = |piece: &Piece<'_>| piece.prints.first().map(|it| it.parent);
    pairing.by(
        |piece| {
            (
                piece.path,
                piece.name,
                impl_line(piece),
                piece.texts.clone(),
            )
        },
        false,
    );
    pairing.by(
        |piece| (piece.path, piece.name, piece.prints.first().copied()),
        false,
    );
    pairing.by(|piece| (piece.path, piece.name, impl_line(piece)), false);
    pairing.by(
        |piece| (piece.path, piece.name, piece.texts.first().copied()),
        false,
    );
    pairing.by(|piece| (piece.path, piece.name), false);
    // What is left has moved to another file, or has a new name, which is on its first line.
    pairing.by(|piece| (piece.name, piece.texts.clone()), false);
    pairing.by(|piece| (piece.name, piece.texts.first().copied()), true);
    pairing.by(|piece| piece.name, true);
    pairing.by(
        |piece| {
            (piece.texts.len() > 3)
                .then(|| piece.texts[1..].to_vec())
                .ok_or(piece.texts.clone())
        },
        true,
    );
    let lines = pairing.pairs.iter().flat_map(|(old, new)| {
        align(old, new)
            .into_iter()
            .map(|(from, to)| ((old.file, old.numbers[from]), (new.file, new.numbers[to])))
    });
    lines.collect()
}

fn pieces(files: &[File], with_types: bool) -> Vec<Piece<'_>> {
    let mut all = Vec::new();
    for (position, file) in files.iter().enumerate() {
        let prints = fingerprint::parse(&file.fingerprints).unwrap_or_default();
        let first = all.len();
        let functions = file.functions.iter().map(|it| (&*it.name, &*it.impl_types));
        let names = std::iter::once(("", "")).chain(functions);
        all.extend(names.map(|(name, impl_types)| Piece {
            file: position,
            path: &file.path,
            name,
            impl_types: if with_types { impl_types } else { "" },
            numbers: vec![],
            prints: vec![],
            texts: vec![],
        }));
        // A nested function comes after the one around it, and so takes its lines from it.
        let mut owners = vec![first; prints.len()];
        for (function, piece) in file.functions.iter().zip(first + 1..) {
            let lines = owners
                .iter_mut()
                .take(function.end_line as usize)
                .skip(function.line.saturating_sub(1) as usize);
            for owner in lines {
                *owner = piece;
            }
        }
        for ((number, print), owner) in (1..).zip(prints).zip(owners) {
            all[owner].numbers.push(number);
            all[owner].prints.push(print);
            all[owner].texts.push(print.text);
        }
    }
    all
}

struct Pairing<'a> {
    old: Vec<Piece<'a>>,
    new: Vec<Piece<'a>>,
    pairs: Vec<(Piece<'a>, Piece<'a>)>,
}

impl<'a> Pairing<'a> {
    /// Pairs the pieces that share a key, in order. A `weak` key must be unique, and the pieces alike.
    fn by<K: Ord>(&mut self, key: impl Fn(&Piece<'a>) -> K, weak: bool) {
        let key = |piece: &Piece<'a>| (piece.impl_types, key(piece));
        let mut groups: BTreeMap<_, (Vec<Piece<'a>>, Vec<Piece<'a>>)> = BTreeMap::new();
        for piece in self.old.drain(..) {
            groups.entry(key(&piece)).or_default().0.push(piece);
        }
        for piece in self.new.drain(..) {
            groups.entry(key(&piece)).or_default().1.push(piece);
        }
        for (old, new) in groups.into_values() {
            let sure = old.len() == new.len()
                && (!weak || (old.len() == 1 && are_alike(&old[0], &new[0])));
            if sure {
                self.pairs.extend(old.into_iter().zip(new));
            } else {
                self.old.extend(old);
                self.new.extend(new);
            }
        }
    }
}

fn are_alike(old: &Piece<'_>, new: &Piece<'_>) -> bool {
    align(old, new).len() * 3 >= old.texts.len().min(new.texts.len()) * 2
}

/// Pairs of positions in the two pieces.
fn align(old: &Piece<'_>, new: &Piece<'_>) -> Vec<(usize, usize)> {
    if old.texts == new.texts {
        return (0..old.texts.len()).map(|at| (at, at)).collect();
    }
    // Which lines of each piece are still free. Equal text under an equal parent is the better match.
    let (mut old_free, mut new_free): (Vec<usize>, Vec<usize>) = (
        (0..old.texts.len()).collect(),
        (0..new.texts.len()).collect(),
    );
    let mut pairs = Vec::new();
    let mut pass = |key: &dyn Fn(Fingerprint) -> (u32, u16), unique: bool| {
        let keys = |piece: &Piece<'_>, free: &[usize]| {
            free.iter()
                .map(|&at| key(piece.prints[at]))
                .collect::<Vec<_>>()
        };
        let old_keys = keys(old, &old_free);
        let new_keys = keys(new, &new_free);
        let mut found = if unique {
            unique_pairs(&old_keys, &new_keys)
        } else {
            diff_pairs(&old_keys, &new_keys)
        };
        for pair in found.iter_mut() {
            *pair = (old_free[pair.0], new_free[pair.1]);
        }
        found.sort_unstable();
        old_free.retain(|at| found.binary_search_by_key(at, |pair| pair.0).is_err());
        found.sort_unstable_by_key(|pair| pair.1);
        new_free.retain(|at| found.binary_search_by_key(at, |pair| pair.1).is_err());
        pairs.extend(found);
    };
    pass(&|print| (print.text, print.parent), false);
    pass(&|print| (print.text, print.parent), true);
    pass(&|print| (print.text, 0), true);
    pairs
}

fn diff_pairs(old: &[(u32, u16)], new: &[(u32, u16)]) -> Vec<(usize, usize)> {
    let equal = capture_diff_slices(Algorithm::Patience, old, new)
        .into_iter()
        .filter(|op| matches!(op, DiffOp::Equal { .. }));
    equal
        .flat_map(|op| op.old_range().zip(op.new_range()))
        .collect()
}

/// The keys that each side has exactly once.
fn unique_pairs(old: &[(u32, u16)], new: &[(u32, u16)]) -> Vec<(usize, usize)> {
    let mut places: HashMap<(u32, u16), [Vec<usize>; 2]> = HashMap::new();
    for (side, keys) in [old, new].into_iter().enumerate() {
        for (at, &key) in keys.iter().enumerate() {
            places.entry(key).or_default()[side].push(at);
        }
    }
    places
        .values()
        .filter(|[old, new]| old.len() == 1 && new.len() == 1)
        .map(|[old, new]| (old[0], new[0]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Function;

    /// A function runs from a line that starts with `fn` to the next `}` with its indentation.
    fn file((path, source): &(&str, &str)) -> File {
        let mut functions: Vec<Function> = Vec::new();
        let mut closing = "}".to_owned();
        let mut impl_types = "";
        for (line, text) in (1..).zip(source.lines()) {
            impl_types = text.strip_prefix("impl ").unwrap_or(impl_types);
            if let Some((indentation, rest)) = text.split_once("fn ") {
                closing = format!("{indentation}}}");
                functions.push(Function {
                    name: rest.split([' ', '(']).next().unwrap().to_owned(),
                    impl_types: impl_types.to_owned(),
                    line,
                    end_line: line,
                    count: 0,
                });
            } else if text == closing {
                functions.last_mut().unwrap().end_line = line;
            }
        }
        File {
            path: (*path).into(),
            functions,
            fingerprints: fingerprint::of_source(source),
            ..File::default()
        }
    }

    fn found(old: &[(&str, &str)], new: &[(&str, &str)], line: u32) -> Option<FileLine> {
        let files = |sources: &[(&str, &str)]| sources.iter().map(file).collect::<Vec<_>>();
        trace(&files(old), &files(new)).get(&(0, line)).copied()
    }

    const ONE: &str = "fn one {\n if a {\n  stop();\n }\n go();\n}\n";
    const TWO: &str = "fn two {\n stop();\n}\n";

    #[test]
    fn a_line_is_followed_through_moves_and_renames() {
        let old = [("a.rs", &*format!("{ONE}{TWO}"))];
        assert_eq!(
            found(&old, &[("a.rs", &format!("\n\n{TWO}{ONE}"))], 3),
            Some((0, 8))
        );
        assert_eq!(
            found(&old, &[("a.rs", TWO), ("b.rs", ONE)], 3),
            Some((1, 3))
        );
        assert_eq!(
            found(&old, &[("b.rs", &ONE.replace(" go", " new();\n go"))], 5),
            Some((0, 6))
        );
        assert_eq!(
            found(&old, &[("a.rs", &ONE.replace("one", "uno"))], 3),
            Some((0, 3))
        );
        assert_eq!(
            found(
                &old,
                &[("a.rs", &ONE.replace('\n', "\r\n").replace("  ", "\t\t"))],
                3
            ),
            Some((0, 3))
        );
        assert_eq!(
            found(
                &old,
                &[("a.rs", "fn one {\n go();\n if a {\n  stop();\n }\n}\n")],
                5
            ),
            Some((0, 2))
        );
    }

    #[test]
    fn a_new_line_with_the_same_text_is_not_the_old_one() {
        let new = "fn one {\n if b {\n  stop();\n }\n if a {\n  stop();\n }\n go();\n}\n";
        assert_eq!(found(&[("a.rs", ONE)], &[("a.rs", new)], 3), Some((0, 6)));
    }

    #[test]
    fn functions_of_one_name_are_told_apart_by_their_impls() {
        let from = |of: &str, body: &str| {
            format!("impl From<{of}> {{\n fn from({of}) {{\n{body}  E(n)\n }}\n}}\n")
        };
        let (a, b) = (from("A", ""), from("B", "  one();\n"));
        let (edited, c) = (from("B", "  two();\n"), from("C", "  three();\n"));
        let old = format!("{b}{a}");
        let added = format!("{c}{edited}{a}");
        assert_eq!(
            found(&[("a.rs", &old)], &[("a.rs", &added)], 4),
            Some((0, 10))
        );
        // `From<C>` takes the place of `From<B>`, which is deleted or moves.
        let replaced = format!("{}{a}", from("C", "  one();\n"));
        assert_eq!(found(&[("a.rs", &old)], &[("a.rs", &replaced)], 4), None);
        assert_eq!(
            found(&[("a.rs", &old)], &[("a.rs", &replaced), ("b.rs", &b)], 4),
            Some((1, 4))
        );
    }

    #[test]
    fn an_impl_is_followed_from_a_report_without_its_types() {
        let new = [file(&(
            "a.rs",
            "impl From<A> {\n fn from {\n  go();\n }\n}\n",
        ))];
        let mut old = new.clone();
        old[0].functions[0].impl_types.clear();
        assert_eq!(trace(&old, &new).get(&(0, 3)), Some(&(0, 3)));
    }

    #[test]
    fn a_line_of_a_deleted_function_is_gone() {
        assert_eq!(found(&[("a.rs", ONE)], &[("a.rs", TWO)], 3), None);
    }
}
