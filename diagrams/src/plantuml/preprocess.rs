//! PlantUML's comments, includes, conditions, variables and macros.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;

use crate::cursor::Cursor;
use crate::source::{Files, Source, circle, resolve};
use crate::{MAX_DEPTH, too_deep};
use statecov_model::brackets::{inside, split_unnested};
use statecov_model::name::is_identifier_char;
use statecov_model::{Place, Problem, SpecError, Warning};

pub(crate) type Line = (Place, String);

/// The most macro calls in one diagram. Macros that call each other multiply.
const MAX_CALLS: usize = 50_000;

/// The most bytes that macros may add to one diagram.
const MAX_EXPANSION: usize = 2 << 20;

/// An include that cannot be had is passed over if its name has one of these words.
const STYLE_WORDS: [&str; 7] = [
    "style", "theme", "skin", "color", "colour", "palette", "layout",
];

struct Macro {
    /// Each with its default; none if the macro takes no parentheses.
    parameters: Option<Vec<(String, String)>>,
    body: String,
}

/// One `!if` and its branches.
struct Condition {
    holds: bool,
    /// Whether no later branch may be taken.
    settled: bool,
}

pub(super) struct Preprocessor<'a> {
    files: &'a Files<'a>,
    macros: HashMap<String, Macro>,
    included: Vec<PathBuf>,
    chain: Vec<String>,
    calls: usize,
    expanded: usize,
    pub(super) lines: Vec<Line>,
    pub(super) warnings: Vec<Warning>,
}

/// The lines without comments, with continued lines joined.
pub(crate) fn clean_lines(source: &Source) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let (mut in_comment, mut continues) = (false, false);
    for (place, mut rest) in source.lines() {
        let mut text = String::new();
        while !rest.is_empty()
            && (in_comment || !text.trim().is_empty() || !rest.trim_start().starts_with('\''))
        {
            // A comment that opens after other text must close on its line.
            let opens =
                |(before, after): &(&str, &str)| before.trim().is_empty() || after.contains("'/");
            let split = if in_comment {
                rest.split_once("'/")
            } else {
                rest.split_once("/'").filter(opens)
            };
            let (before, after) = split.unwrap_or((rest, ""));
            text.push_str(if in_comment { "" } else { before });
            (in_comment, rest) = (in_comment ^ split.is_some(), after);
        }
        let joined = text.strip_suffix('\\').filter(|text| !text.ends_with('\\'));
        match lines.last_mut().filter(|_| continues) {
            Some((_, last)) => last.push_str(joined.unwrap_or(&text)),
            None => lines.push((
                place,
                joined.unwrap_or(text.trim_end()).trim_start().to_owned(),
            )),
        }
        continues = joined.is_some();
    }
    lines.retain(|(_, line)| !line.is_empty());
    lines
}

/// The lines between each `@startuml` and its end, starting with that line; or else all the lines.
pub(super) fn diagrams(lines: &[Line]) -> Vec<&[Line]> {
    let starts = (0..lines.len()).filter(|&at| Cursor::new(&lines[at].1).eat("@startuml"));
    let extent = |start: usize| {
        let length = lines[start + 1..]
            .iter()
            .position(|(_, line)| line.starts_with("@end") || line.starts_with("@start"));
        &lines[start..length.map_or(lines.len(), |length| start + 1 + length)]
    };
    let found: Vec<_> = starts.map(extent).collect();
    if found.is_empty() { vec![lines] } else { found }
}

impl<'a> Preprocessor<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let (macros, included, chain, lines, warnings) = Default::default();
        Self {
            files,
            macros,
            included,
            chain,
            calls: 0,
            expanded: 0,
            lines,
            warnings,
        }
    }

    pub(super) fn run(&mut self, lines: &[Line]) -> Result<(), SpecError> {
        let mut conditions: Vec<Condition> = Vec::new();
        let mut lines = lines.iter().filter(|(_, line)| !line.starts_with('@'));
        while let Some((place, line)) = lines.next() {
            let active = conditions.last().is_none_or(|condition| condition.holds);
            let Some(directive) = line.strip_prefix('!') else {
                if active {
                    self.statement(place, line)?;
                }
                continue;
            };
            let mut cursor = Cursor::new(directive);
            for modifier in ["unquoted", "final", "global", "local"] {
                cursor.keyword(modifier);
            }
            let word = word_in(&mut cursor);
            match &*word.to_lowercase() {
                word @ ("if" | "ifdef" | "ifndef") => {
                    let holds = active && self.holds(word, cursor.rest(), place)?;
                    conditions.push(Condition {
                        holds,
                        settled: holds || !active,
                    });
                }
                word @ ("else" | "elseif") => {
                    if let Some(last) = conditions.last_mut() {
                        last.holds = !last.settled
                            && (word == "else" || self.holds("if", cursor.rest(), place)?);
                        last.settled |= last.holds;
                    }
                }
                "endif" => drop(conditions.pop()),
                kind @ ("definelong" | "procedure" | "function") => {
                    let is_end = |line: &str| {
                        line.replace(' ', "")
                            .eq_ignore_ascii_case(&format!("!end{kind}"))
                    };
                    let mut body = lines
                        .by_ref()
                        .take_while(|(_, line)| !is_end(line))
                        .map(|(_, line)| &**line);
                    let body = if cursor.rest().contains("!return") {
                        String::new()
                    } else {
                        body.join("\n")
                    };
                    // A function only computes text, which is left as it is called.
                    if active && kind != "function" {
                        self.define(&mut cursor, Some(body));
                    }
                }
                _ if active => self.directive(word, cursor, place)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn directive(
        &mut self,
        word: &str,
        mut cursor: Cursor<'_>,
        place: &Place,
    ) -> Result<(), SpecError> {
        match &*word.to_lowercase() {
            "theme" | "pragma" | "log" | "assert" | "dump_memory" | "startsub" | "endsub"
            | "option" => {}
            "define" => self.define(&mut cursor, None),
            "undef" => drop(self.macros.remove(cursor.rest())),
            kind @ ("include" | "include_once" | "include_many" | "includesub" | "includeurl") => {
                let target = self.substitute(cursor.rest(), place)?;
                self.include(kind, target.trim_matches('"'), place)?;
            }
            _ if cursor.rest().starts_with("?=") && self.macros.contains_key(word) => {}
            _ if cursor.eat("=") || cursor.eat("?=") => {
                let body = self.value(cursor.rest(), place)?;
                self.macros.insert(
                    word.to_owned(),
                    Macro {
                        parameters: None,
                        body,
                    },
                );
            }
            _ => return Err(unsupported(place, &format!("`!{word}`"))),
        }
        Ok(())
    }

    fn define(&mut self, cursor: &mut Cursor<'_>, body: Option<String>) {
        let has_parameters = cursor
            .rest()
            .trim_start_matches(is_word_char)
            .starts_with('(')
            || body.is_some();
        let name = word_in(cursor);
        let parameter = |text: &str| {
            let (name, default) = text.split_once('=').unwrap_or((text, ""));
            (name.trim().to_owned(), unquoted(default).to_owned())
        };
        let mut parameters = None;
        if has_parameters && let Some(list) = cursor.between("(", ")") {
            parameters = Some(
                split_unnested(list, &[','])
                    .into_iter()
                    .map(parameter)
                    .collect(),
            );
        }
        let body = body.unwrap_or_else(|| cursor.rest().to_owned());
        self.macros
            .insert(name.to_owned(), Macro { parameters, body });
    }

    fn value(&mut self, expression: &str, place: &Place) -> Result<String, SpecError> {
        let text = self.substitute(expression, place)?;
        Ok(match text.contains('"') {
            true => text.split('+').map(unquoted).collect(),
            false => unquoted(&text).to_owned(),
        })
    }

    /// Judges the conditions that need no arithmetic.
    fn holds(&mut self, word: &str, text: &str, place: &Place) -> Result<bool, SpecError> {
        if word != "if" {
            return Ok(self.macros.contains_key(text) == (word == "ifdef"));
        }
        let text = inside(text, '(', ')').unwrap_or(text).trim();
        let negation = text
            .strip_prefix("%not")
            .and_then(|rest| inside(rest, '(', ')'));
        let (negated, text) = (negation.is_some(), negation.unwrap_or(text));
        if let Some(name) = Cursor::new(text).between("%variable_exists(", ")") {
            return Ok(self.macros.contains_key(unquoted(name)) != negated);
        }
        let text = self
            .substitute(text, place)?
            .replace("%true()", "1")
            .replace("%false()", "0");
        if text.contains(['%', '&', '|', '<', '>']) {
            return Err(unsupported(place, "this condition"));
        }
        let holds = match (text.split_once("=="), text.split_once("!=")) {
            (Some((left, right)), _) => unquoted(left) == unquoted(right),
            (_, Some((left, right))) => unquoted(left) != unquoted(right),
            _ => !matches!(unquoted(&text), "" | "0") && !text.starts_with('$'),
        };
        Ok(holds != negated)
    }

    /// Expands a line. A procedure's body may hold directives of its own.
    fn statement(&mut self, place: &Place, line: &str) -> Result<(), SpecError> {
        let text = self.substitute(line, place)?;
        if text == line {
            self.lines.push((place.clone(), text));
            return Ok(());
        } else if self.chain.len() >= MAX_DEPTH {
            return Err(too_deep(place));
        }
        let lines: Vec<Line> = text
            .lines()
            .map(|line| (place.clone(), line.trim().to_owned()))
            .collect();
        self.chain.push(String::new());
        self.run(&lines)?;
        self.chain.pop();
        Ok(())
    }

    /// Replaces each macro by its body, once.
    fn substitute(&mut self, text: &str, place: &Place) -> Result<String, SpecError> {
        if self.macros.is_empty() {
            return Ok(text.to_owned());
        }
        let mut calls = 0;
        let expanded = replace_words(text, |word, after| {
            let called = self.macros.get(word)?;
            calls += 1;
            let Some(parameters) = &called.parameters else {
                return Some((called.body.clone(), 0));
            };
            let (close, _) = statecov_model::brackets::unnested(after)
                .nth(1)
                .filter(|_| after.starts_with('('))?;
            let arguments = arguments(&after[1..close]);
            let argument = |word: &str, _: &str| {
                let position = parameters.iter().position(|(name, _)| name == word)?;
                Some((
                    arguments
                        .get(position)
                        .map_or(&*parameters[position].1, |given| unquoted(given))
                        .to_owned(),
                    0,
                ))
            };
            Some((
                replace_words(&called.body, argument).replace("##", ""),
                close + 1,
            ))
        });
        self.calls += calls;
        self.expanded += expanded.len().saturating_sub(text.len());
        if self.calls > MAX_CALLS || self.expanded > MAX_EXPANSION {
            return Err(SpecError::new(
                Problem::Limit,
                place,
                "the macros expand to too much text",
                "check for a macro that calls itself",
            ));
        }
        Ok(expanded)
    }

    fn include(&mut self, kind: &str, target: &str, place: &Place) -> Result<(), SpecError> {
        // The standard library holds icons and themes.
        if target.starts_with('<') {
            return Ok(());
        }
        let (file, part) = target
            .rsplit_once('!')
            .map_or((target, None), |(file, part)| (file, Some(part)));
        let source = match self.files.include(file, place) {
            Err(error)
                if error.problem != Problem::Limit
                    && STYLE_WORDS
                        .iter()
                        .any(|word| file.to_lowercase().contains(word)) =>
            {
                let message = format!(
                    "{}; by its name it only holds styling, so it is passed over",
                    error.message
                );
                self.warnings.push(Warning::at(place, message));
                return Ok(());
            }
            other => other?,
        };
        let path = resolve(file, place)?;
        let key = format!("{}!{}", path.display(), part.unwrap_or_default());
        if self.chain.contains(&key) || (part.is_none() && source.start.file == place.file) {
            return Err(circle(place, file));
        } else if self.chain.len() >= MAX_DEPTH {
            return Err(too_deep(place));
        } else if part.is_none() && kind != "include_many" && self.included.contains(&path) {
            return Ok(());
        }
        let lines = clean_lines(&source);
        let lines = match part {
            Some(part) => section(&lines, kind, part).ok_or_else(|| {
                SpecError::new(
                    Problem::Reference,
                    place,
                    format!("`{file}` has no part `{part}`"),
                    "check what follows the `!`",
                )
            })?,
            None => diagrams(&lines)[0].to_vec(),
        };
        self.included.push(path);
        self.chain.push(key);
        self.run(&lines)?;
        self.chain.pop();
        Ok(())
    }
}

/// The `!startsub` blocks with a name, or the diagram with a number or an `(id=..)`.
fn section(lines: &[Line], kind: &str, part: &str) -> Option<Vec<Line>> {
    if kind == "includesub" {
        let blocks = lines.split(|(_, line)| line == "!endsub");
        let is_start = |(_, line): &Line| {
            line.strip_prefix("!startsub")
                .is_some_and(|name| name.trim() == part)
        };
        let found: Vec<Line> = blocks
            .flat_map(|block| block.iter().skip_while(|line| !is_start(line)))
            .cloned()
            .collect();
        return Some(found).filter(|found| !found.is_empty());
    }
    let diagrams = diagrams(lines);
    let by_id = || {
        diagrams.iter().find(|lines| {
            lines
                .first()
                .is_some_and(|(_, start)| start.contains(&format!("id={part})")))
        })
    };
    part.parse()
        .map_or_else(|_| by_id(), |number: usize| diagrams.get(number))
        .map(|lines| lines.to_vec())
}

fn word_in<'t>(cursor: &mut Cursor<'t>) -> &'t str {
    cursor
        .until(|rest| !rest.starts_with(is_word_char))
        .unwrap_or_default()
}

fn is_word_char(c: char) -> bool {
    is_identifier_char(c) || c == '$'
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// Splits at the commas outside quotes.
fn arguments(list: &str) -> Vec<&str> {
    let mut quoted = false;
    let is_separator = |c: char| {
        quoted ^= c == '"';
        c == ',' && !quoted
    };
    list.split(is_separator)
        .filter(|_| !list.trim().is_empty())
        .collect()
}

/// Offers each word, with the text after it, for a replacement and a count of further bytes that it takes.
fn replace_words(
    mut text: &str,
    mut replace: impl FnMut(&str, &str) -> Option<(String, usize)>,
) -> String {
    let mut result = String::new();
    while let Some(start) = text
        .find(is_word_char)
        .filter(|_| result.len() <= 2 * MAX_EXPANSION)
    {
        let after = text[start..]
            .strip_prefix('$')
            .unwrap_or(&text[start..])
            .trim_start_matches(is_identifier_char);
        let word = &text[start..text.len() - after.len()];
        let (replacement, taken) = replace(word, after).unwrap_or_else(|| (word.to_owned(), 0));
        result.extend([&text[..start], &replacement]);
        text = &after[taken..];
    }
    result + text
}

fn unsupported(place: &Place, what: &str) -> SpecError {
    let cure = "give statecov the output of `plantuml -preproc`";
    SpecError::new(
        Problem::Unsupported,
        place,
        format!("statecov cannot work out {what}"),
        cure,
    )
}
