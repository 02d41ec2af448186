//! Finds a state's name in what `type_name` gives.

#[cfg(not(statecov_remote))]
use crate::table::List;

/// `Door` for `house::Door<house::Open>`.
pub fn itself(name: &str) -> &str {
    let path = without_arguments(name);
    path.rsplit("::").next().unwrap_or(path)
}

/// A type's path, and what stands in the angle brackets at its end.
fn split_arguments(name: &str) -> (&str, &str) {
    let Some(inside) = name.strip_suffix('>') else {
        return (name, "");
    };
    let open = unnested_from_end(inside).find(|&(_, c)| c == '<');
    open.map_or((name, ""), |(at, _)| (&inside[..at], &inside[at + 1..]))
}

/// The characters that no later bracket encloses, last first.
fn unnested_from_end(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    text.char_indices().rev().filter(move |&(at, c)| {
        match c {
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | ']' => depth += 1,
            '<' | '(' | '[' if depth > 0 => {
                depth -= 1;
                return false;
            }
            _ => {}
        }
        depth == 0
    })
}

/// How many types and constants a type is given.
pub fn count_arguments(name: &str) -> usize {
    arguments_from_end(name).count()
}

/// The types and constants that a type is given, last first. Lifetimes are left out.
fn arguments_from_end(name: &str) -> impl Iterator<Item = &str> {
    let (_, arguments) = split_arguments(name);
    let commas = unnested_from_end(arguments).filter(|&(_, c)| c == ',');
    let starts = commas.map(|(at, _)| at + 1).chain([0]);
    let mut end = arguments.len();
    starts
        .map(move |start| {
            arguments[start..core::mem::replace(&mut end, start.saturating_sub(1))].trim()
        })
        .filter(|text| !text.is_empty() && !text.starts_with('\''))
}

fn is_constant(argument: &str) -> bool {
    argument.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        || matches!(argument, "true" | "false")
}

/// `house::Open` for `house::Door<'_, u8, house::Open, 3>`. A type without arguments is its own state.
pub fn state_type(name: &str) -> &str {
    match arguments_from_end(name).find(|it| !is_constant(it)) {
        Some(argument) => argument,
        None if count_arguments(name) == 0 => without_arguments(name),
        None => "",
    }
}

/// `house::Door` for `house::Door<house::Open>`.
pub fn without_arguments(name: &str) -> &str {
    split_arguments(name).0
}

/// `rx::Wait<u8>` for `link::rx::Wait<u8>`, if `rx::Wait` is the longest of these ends that its path has.
pub fn from_end<'a>(name: &'a str, ends: &[&str]) -> Option<&'a str> {
    let path = without_arguments(name);
    let starts = ends.iter().filter_map(|end| path.strip_suffix(end));
    let start = starts
        .filter(|it| it.is_empty() || it.ends_with("::"))
        .map(str::len)
        .min()?;
    Some(&name[start..])
}

/// Writes `Open` for `house::Door<'_, u8, house::Open, 3>`.
#[cfg(not(statecov_remote))]
pub fn spell_state(name: &str, out: &mut List<u8>) {
    let mut constant = None;
    for argument in arguments_from_end(name) {
        if !is_constant(argument) {
            return spell_without_paths(argument, out);
        }
        constant = constant.or(Some(argument));
    }
    out.extend(constant.unwrap_or(itself(name)).bytes());
}

#[cfg(not(statecov_remote))]
fn spell_without_paths(name: &str, out: &mut List<u8>) {
    for part in name.split_inclusive(['<', '>', '(', ')', '[', ']', ',', ' ', '&']) {
        out.extend(part.rsplit("::").next().unwrap_or(part).bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typestate_is_its_last_type_argument_or_itself() {
        for (name, state) in [
            ("a::Idle", "Idle"),
            ("a::Idle<'_>", "Idle"),
            ("a::Door<a::b::Open>", "Open"),
            ("a::Door<'_, fn() -> (u8, u8), a::Open, 3>", "Open"),
            ("a::Pin<u8, a::Output<a::PushPull>>", "Output<PushPull>"),
            ("a::Gear<3>", "3"),
            ("a::Outer<u8>::run::Inner", "Inner"),
        ] {
            let mut out = List::new();
            spell_state(name, &mut out);
            assert_eq!(out.text(), state);
        }
        assert_eq!(itself("a::Expect<a::Client>"), "Expect");
    }
}
