//! The small texts of a sequence diagram: a message's label, a loop's bounds, a list of events.

use std::time::Duration;

use super::Message;
use crate::brackets::compound;

/// Reads `event(arguments) : result {time bound}`, where all but the event is optional.
pub fn fill(message: &mut Message, label: &str) -> Result<(), String> {
    let mut text = label.trim();
    if let Some((front, inside)) = text
        .strip_suffix('}')
        .and_then(|rest| rest.rsplit_once('{'))
        && is_about_time(inside)
    {
        message.bound =
            Some(time_bound(inside).ok_or_else(|| format!("`{{{inside}}}` is no time bound"))?);
        text = front.trim_end();
    }
    message.text = text.to_owned();
    message.event = text.to_owned();
    let call = text
        .match_indices(')')
        .find_map(|(at, _)| Some((compound(&text[..=at])?, text[at + 1..].trim())));
    if let Some(((event, arguments), rest)) = call {
        let result = [":", "->", "="]
            .iter()
            .find_map(|sign| rest.strip_prefix(sign));
        // With anything else after the parentheses, the label is prose.
        if result.is_some() || rest.is_empty() {
            message.event = event.to_owned();
            message.arguments = Some(arguments.into_iter().map(str::to_owned).collect());
            message.result = result.map(|result| result.trim().to_owned());
        }
    }
    Ok(())
}

fn is_about_time(text: &str) -> bool {
    let text = text.trim();
    let starts =
        text.starts_with(['<', '>', '.']) || text.starts_with(|c: char| c.is_ascii_digit());
    starts && text.trim_end_matches('.').ends_with(char::is_alphabetic)
}

/// `< 5s`, `<= 5s`, `> 5s`, `>= 5s`, `1s..5s`, or `5s` for at most that.
fn time_bound(text: &str) -> Option<(Duration, Duration)> {
    let time = |text: &str, or: Duration| match text.trim_start_matches('=').trim() {
        "" => Some(or),
        "0" => Some(Duration::ZERO),
        text => humantime::parse_duration(text).ok(),
    };
    let text = text.trim();
    let (least, most) = match (text.strip_prefix('>'), text.split_once("..")) {
        (Some(least), _) => (least, ""),
        (None, Some(ends)) => ends,
        (None, None) => ("", text.trim_start_matches('<')),
    };
    Some((time(least, Duration::ZERO)?, time(most, Duration::MAX)?))
        .filter(|(least, most)| least <= most)
}

/// The least and the most rounds of a loop, and the text after them: `3`, `3 times`, `2..5`, `(1, *)`, `at most 2`.
pub fn rounds(text: &str) -> Option<(u32, Option<u32>, &str)> {
    let text = text.trim().trim_start_matches(['(', '[']);
    // `up to 5 seconds` is no count.
    let after = |words| rounds(text.strip_prefix(words)?).filter(|it| it.2.is_empty());
    if let Some((most, ..)) = after("at most ").or_else(|| after("up to ")) {
        return Some((0, Some(most), ""));
    } else if let Some((least, ..)) = after("at least ") {
        return Some((least, None, ""));
    }
    let length = text
        .find(|c: char| !c.is_ascii_digit() && !" .,=*".contains(c))
        .unwrap_or(text.len());
    let (bounds, rest) = text.split_at(length);
    // `5s` is no count.
    if bounds.ends_with(|c: char| c.is_ascii_digit())
        && rest.starts_with(char::is_alphabetic)
        && rest != "x"
    {
        return None;
    }
    let rest = rest
        .trim_start_matches([')', ']'])
        .trim()
        .trim_start_matches("times")
        .trim();
    let numbers: Vec<&str> = bounds
        .split([' ', '.', ',', '='])
        .filter(|it| !it.is_empty())
        .collect();
    match numbers[..] {
        [least] if bounds.contains("..") => Some((least.parse().ok()?, None, rest)),
        [least, "*"] => Some((least.parse().ok()?, None, rest)),
        [exactly] => Some((exactly.parse().ok()?, exactly.parse().ok(), rest)),
        [least, most] => Some((least.parse().ok()?, Some(most.parse().ok()?), rest)),
        _ => None,
    }
}

/// The events of `consider {a, b}`.
pub fn events(text: &str) -> Vec<String> {
    let names = text
        .split([',', '{', '}', '[', ']'])
        .map(|name| name.trim().trim_end_matches("()"));
    names
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}
