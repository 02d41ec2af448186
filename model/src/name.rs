//! How names in a diagram are compared with names in code.

use wildmatch::WildMatch;

/// The form in which names are compared: lower case, without spaces, hyphens, underscores and `::`.
pub fn key(name: &str) -> String {
    let name = name.strip_prefix("r#").unwrap_or(name);
    // A leading hyphen is a sign: the states `-1` and `1` differ.
    let negative = name.parse::<i128>().is_ok_and(i128::is_negative);
    let significant = |c: &char| !c.is_whitespace() && *c != '_' && (*c != '-' || negative);
    name.split("::")
        .flat_map(str::chars)
        .filter(significant)
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether two names match: `FIN_WAIT_1` is `FinWait1`.
pub fn same(a: &str, b: &str) -> bool {
    // Judging a step compares names many times, and most are plain words.
    let is_plain = |name: &str| name.bytes().all(|it| it.is_ascii_alphanumeric());
    if is_plain(a) && is_plain(b) {
        return a.eq_ignore_ascii_case(b);
    }
    a == b || key(a) == key(b)
}

/// Whether a name fits a pattern in which `*` stands for any text.
pub fn fits(pattern: &str, text: &str) -> bool {
    same(pattern, text) || WildMatch::new(&key(pattern)).matches(&key(text))
}

/// Whether the text is one word of letters, digits and underscores.
pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_identifier_char)
}

/// Whether the character can be part of an identifier.
pub fn is_identifier_char(c: char) -> bool {
    c.is_alphanumeric() || unicode_ident::is_xid_continue(c)
}

/// The candidate most like `name`, if any is near enough to be what was meant.
pub fn nearest<'a, S: AsRef<str> + ?Sized + 'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a S>,
) -> Option<&'a str> {
    const NEAR_ENOUGH: f64 = 0.84;
    let wanted = key(name);
    let mut best = (NEAR_ENOUGH, None);
    for candidate in candidates.into_iter().map(S::as_ref) {
        let score = strsim::jaro_winkler(&wanted, &key(candidate));
        if score >= best.0 {
            best = (score, Some(candidate));
        }
    }
    best.1
}

/// The cure for a wrong name: the nearest candidate if there is one, and else `otherwise`.
pub fn suggest<'a, S: AsRef<str> + ?Sized + 'a>(
    wrong: &str,
    candidates: impl IntoIterator<Item = &'a S>,
    otherwise: &str,
) -> String {
    match nearest(wrong, candidates) {
        Some(near) => format!("did you mean `{near}`?"),
        None => otherwise.to_owned(),
    }
}

/// The identifiers and numbers in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_identifier_char(c))
        .filter(|word| !word.is_empty())
}

/// The identifier that a text starts with, which may be empty, and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_identifier_char(c)).unwrap_or(text.len()))
}

/// Whether one of some names is the [`same`] as the wanted one.
pub fn is_among(wanted: &str, names: impl IntoIterator<Item: AsRef<str>>) -> bool {
    names.into_iter().any(|name| same(name.as_ref(), wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_whatever_their_case_and_separators() {
        assert!(same("FIN_WAIT_1", "FinWait1"));
        assert!(same("fin-wait 1", "FinWait1"));
        assert!(same("ÜBER_LAST", "ÜberLast"));
        assert!(same("r#move", "Move"));
        assert!(!same("FinWait1", "FinWait2"));
        assert!(!same("-1", "1"));
    }

    #[test]
    fn a_typo_has_a_nearest_name_and_a_stranger_has_none() {
        assert_eq!(
            nearest("Conected", ["Down", "Connected"]),
            Some("Connected")
        );
        assert_eq!(nearest("Idle", ["Down", "Connected"]), None);
    }
}
