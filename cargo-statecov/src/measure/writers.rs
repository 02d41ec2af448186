//! The Rust that spells out values whose shape the spec knows, so that they need no `Debug` of their own.

use statecov_analysis::syntax::check_statements;
use statecov_instrument::machine::Values;
use statecov_instrument::names::RUNTIME;
use statecov_model::data::objects::Source;
use statecov_model::expr::{Classes, Domain};

const OUT: &str = "__statecov_out";

fn piece(text: &str) -> String {
    format!("{OUT}.piece({text:?});")
}

/// A list of what `each` writes for the items that fit a pattern.
fn list(pattern: &str, items: &str, each: &str) -> String {
    format!(
        "{} for {pattern} in {items} {{ {each} {} }} {}",
        piece("["),
        piece(", "),
        piece("]")
    )
}

/// The user's expression on one line, so that no line of their source moves.
fn inline(rust: &str) -> String {
    match check_statements(rust)
        .ok()
        .and_then(|()| rust.parse::<proc_macro2::TokenStream>().ok())
    {
        Some(tokens) => format!("({})", tokens.to_string().replace('\n', "\\n")),
        None => format!(
            "({{ compile_error!({:?}) }})",
            format!("`{rust}` is not Rust")
        ),
    }
}

/// The writer of a variable or a parameter.
pub(super) fn of_domain(domain: &Domain) -> String {
    if domain.is_plain() {
        String::new()
    } else {
        write(domain, Values::VALUE)
    }
}

fn write(domain: &Domain, value: &str) -> String {
    match domain {
        _ if domain.is_plain() => format!("{RUNTIME}::write_value!({OUT}, {value});"),
        Domain::Optional(inner) => format!(
            "match &{value} {{ {RUNTIME}::Some(item) => {{ {} {} {} }} {RUNTIME}::None => {{ {} }} }}",
            piece("Some("),
            write(inner, "(*item)"),
            piece(")"),
            piece("None")
        ),
        Domain::Record(fields) => {
            let mut rust = piece("{");
            for field in fields {
                let read = field
                    .rust
                    .as_deref()
                    .map_or(format!("item.{}", field.name), inline);
                rust += &[
                    piece(&format!("{}: ", field.name)),
                    write(&field.domain, &read),
                    piece(", "),
                ]
                .concat();
            }
            format!("match &{value} {{ item => {{ {rust} {} }} }}", piece("}"))
        }
        Domain::Set(item, _) | Domain::Sequence(item, _) => {
            list("item", &format!("{value}.iter()"), &write(item, "(*item)"))
        }
        Domain::Map(key, item, _) => {
            let pair = [
                piece("("),
                write(key, "(*key)"),
                piece(", "),
                write(item, "(*item)"),
                piece(")"),
            ];
            list("(key, item)", &format!("{value}.iter()"), &pair.concat())
        }
        _ => format!("{OUT}.debug(&{value});"),
    }
}

/// A call may give an iterator, which is used up. Anything else is a place, which must stay.
fn iterable(written: &str, value: &str) -> String {
    if written.trim_end().ends_with(')') {
        value.to_owned()
    } else {
        format!("{value}.iter()")
    }
}

/// The writer of a class's objects.
pub(super) fn of_objects(classes: &Classes, source: &Source) -> String {
    let field = |value: &str| format!("{RUNTIME}::write_field!({OUT}, {value});");
    let mut each = piece("{id: ") + &field("id");
    for (feature, written) in &source.fields {
        let (feature, rust) = (&classes[*feature], inline(written));
        each += &piece(&format!(", {}: ", feature.name));
        each += &match feature.role() {
            Some(role) if !role.multiplicity.is_single() => {
                list("linked", &iterable(written, &rust), &field("linked"))
            }
            _ => field(&rust),
        };
    }
    let each = crate::template::with_variable(&each, "(*__statecov_root)");
    list(
        "(id, item)",
        &iterable(&source.rust, Values::VALUE),
        &(each + &piece("}")),
    )
}
