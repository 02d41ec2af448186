//! The values that a search tries for a parameter, from its type and the literals of the machine's source.

use std::collections::BTreeSet;

use statecov_analysis::items::Located;
use statecov_analysis::syntax;
use statecov_analysis::types::{is_integer, type_arguments, type_name};
use syn::{Item, Lit, Type};

use super::example::referent;
use super::methods::Drafter;

/// The most literals of one kind that are tried.
const MOST_LITERALS: usize = 48;

impl<'a> Drafter<'a> {
    fn literals(&self, owner: &Located) -> Vec<Lit> {
        let mut literals = Vec::new();
        syntax::each_token(
            self.krate.source(owner).parsed.tokens.clone(),
            &mut |token| {
                literals.extend(syn::parse2::<Lit>(token.into()));
            },
        );
        literals
    }

    fn integers(&self, owner: &Located, name: &str) -> Vec<String> {
        let bits: u32 = name[1..].parse().unwrap_or(32).min(64);
        let is_signed = name.starts_with('i');
        let range = if is_signed {
            -(1_i128 << (bits - 1))..1 << (bits - 1)
        } else {
            0..1 << bits
        };
        if bits == 8 {
            return range.map(|it| it.to_string()).collect();
        }
        let written = self.literals(owner).into_iter().filter_map(|it| match it {
            Lit::Int(it) => it.base10_parse::<u64>().ok().map(i128::from),
            _ => None,
        });
        let written = BTreeSet::from_iter(written.chain([0, 2]))
            .into_iter()
            .take(MOST_LITERALS);
        let near = written
            .flat_map(|it| [it - 1, it, it + 1, -it])
            .chain([range.start, range.end - 1]);
        BTreeSet::from_iter(near.filter(|it| range.contains(it)))
            .iter()
            .map(i128::to_string)
            .collect()
    }

    /// The literals that `pick` spells, after those that are always tried.
    fn written(
        &self,
        owner: &Located,
        usual: &[&str],
        pick: fn(Lit) -> Vec<String>,
    ) -> Vec<String> {
        let found = BTreeSet::from_iter(self.literals(owner).into_iter().flat_map(pick));
        let mut found = Vec::from_iter(found);
        found.sort_by_key(String::len);
        found.truncate(MOST_LITERALS);
        usual.iter().map(|&it| it.to_owned()).chain(found).collect()
    }

    /// Some values of a type, as Rust. None if no way to make one is known.
    pub fn values(
        &self,
        owner: &Located,
        of: &Type,
        named: &mut Vec<&'a Located<'a>>,
    ) -> Vec<String> {
        let (borrow, inner) = referent(of);
        let own = self
            .krate
            .resolver
            .item_of(&owner.module, inner)
            .map(|it| &*it.item);
        let text = |it| {
            if let Lit::Str(it) = it {
                vec![format!("{:?}", it.value())]
            } else {
                Vec::new()
            }
        };
        let values = match (own, inner, type_name(inner).as_deref()) {
            (Some(Item::Enum(it)), ..) if it.variants.iter().any(|it| it.fields.is_empty()) => {
                let plain = it.variants.iter().filter(|it| it.fields.is_empty());
                plain
                    .map(|variant| format!("{}::{}", it.ident, variant.ident))
                    .collect()
            }
            (None, _, Some("str")) => return self.written(owner, &["\"\"", "\"a\""], text),
            (None, _, Some("String")) => {
                let texts = self.written(owner, &["\"\"", "\"a\""], text);
                texts.iter().map(|it| format!("{it}.into()")).collect()
            }
            (None, Type::Slice(it), _) if syntax::text(&it.elem) == "u8" => self.written(
                owner,
                &["[]", "[0]", "[255; 4]", "[1; 64]"],
                |it| match it {
                    Lit::ByteStr(it) => vec![format!("{:?}", it.value())],
                    _ => Vec::new(),
                },
            ),
            (None, _, Some("bool")) => vec!["false".to_owned(), "true".to_owned()],
            (None, _, Some("char")) => self.written(owner, &["'a'", "' '", "'0'"], |it| match it {
                Lit::Char(it) => vec![format!("{:?}", it.value())],
                _ => Vec::new(),
            }),
            (None, _, Some("f32" | "f64")) => {
                self.written(owner, &["0.0", "-1.0"], |it| match it {
                    Lit::Float(it) => {
                        let value = it
                            .base10_parse::<f32>()
                            .ok()
                            .filter(|it| (it * 2.0).is_finite());
                        value
                            .iter()
                            .flat_map(|it| [it * 0.995, *it, it * 1.005])
                            .map(|it| format!("{it:?}"))
                            .collect()
                    }
                    _ => Vec::new(),
                })
            }
            (None, _, Some("Option")) => {
                let held = type_arguments(inner)
                    .first()
                    .map(|it| self.values(owner, it, named));
                let held = held.into_iter().flatten().map(|it| format!("Some({it})"));
                ["None".to_owned()].into_iter().chain(held).collect()
            }
            (None, _, Some(name)) if is_integer(name) => self.integers(owner, name),
            (Some(_), ..) => {
                let example = self.example(owner, of, named);
                return Vec::from_iter((!example.contains("todo!")).then_some(example));
            }
            _ => Vec::new(),
        };
        values.iter().map(|it| format!("{borrow}{it}")).collect()
    }
}
