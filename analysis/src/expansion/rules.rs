//! Takes one step in expanding a `macro_rules!`.

use proc_macro2::TokenStream;

use super::fragment;
use super::pattern::{Pattern, Repetition, patterns, unknown_word};
use super::tree::{CrateId, Origin, Shape, Tree, trees};

/// Each rule's matcher and body.
pub(super) struct Rules(Vec<[Vec<Pattern>; 2]>);

/// What the variables of a matcher, or of one round of a repetition, have matched.
#[derive(Default)]
struct Matched<'r> {
    variables: Vec<(&'r str, Tree)>,
    repetitions: Vec<(&'r Repetition, Vec<Matched<'r>>)>,
}

impl Rules {
    pub fn read(tokens: TokenStream, home: CrateId) -> Self {
        let tokens = trees(tokens, &|_| Origin::Rule(home));
        let mut rules = Vec::new();
        for rule in tokens.split(|it| it.text() == ";") {
            if let [matcher, _, body] = rule {
                rules.push([
                    patterns(matcher.inside(), true),
                    patterns(body.inside(), false),
                ]);
            }
        }
        Self(rules)
    }

    /// What the first rule that matches makes of the arguments.
    pub fn expand(&self, arguments: &[Tree]) -> Option<Vec<Tree>> {
        let mut rules = self.0.iter();
        rules.find_map(|rule| expand(rule, arguments, Unknown::IsItself))
    }

    /// The same. If only the value of a variable among the arguments can decide, what each rule makes that it may choose.
    pub fn expansions(&self, arguments: &[Tree]) -> Vec<Vec<Tree>> {
        if let Some(only) = self.expand(arguments) {
            return vec![only];
        }
        let possible = |rule| expand(rule, arguments, Unknown::IsAnyToken);
        self.0.iter().filter_map(possible).collect()
    }
}

/// What an [`unknown_word`] matches.
#[derive(Clone, Copy, PartialEq)]
enum Unknown {
    IsItself,
    IsAnyToken,
}

fn expand(rule: &[Vec<Pattern>; 2], arguments: &[Tree], unknown: Unknown) -> Option<Vec<Tree>> {
    let ([matcher, body], mut matched) = (rule, Matched::default());
    unknown.take(matcher, arguments, true, &mut matched)?;
    Some(written(body, &[&matched]))
}

impl Unknown {
    /// Matches the start of the tokens, or `all` of them, and gives those that are left.
    fn take<'r, 't>(
        self,
        patterns: &'r [Pattern],
        mut tokens: &'t [Tree],
        all: bool,
        matched: &mut Matched<'r>,
    ) -> Option<&'t [Tree]> {
        for (at, pattern) in patterns.iter().enumerate() {
            let length = match pattern {
                Pattern::Token(token) => {
                    let given = tokens.first()?.text();
                    let is_any =
                        self == Self::IsAnyToken && given.len() > 1 && given.starts_with('$');
                    (is_any || given == token.text()).then_some(1)?
                }
                Pattern::Group(delimiter, _, inside) => {
                    let group = tokens
                        .first()
                        .filter(|it| it.delimiter() == Some(*delimiter))?;
                    self.take(inside, group.inside(), true, matched)?;
                    1
                }
                Pattern::Variable { name, kind, origin } => {
                    let length = fragment::length(kind, tokens)?;
                    let value = match &tokens[..length] {
                        [only] if only.is_fragment() || fragment::is_transparent(kind) => {
                            only.clone()
                        }
                        taken => Tree {
                            shape: Shape::Fragment(kind.clone(), taken.into()),
                            origin: *origin,
                        },
                    };
                    matched.variables.push((name, value));
                    length
                }
                Pattern::Repetition(it) => {
                    return self.take_repeated(it, &patterns[at + 1..], tokens, all, matched);
                }
            };
            tokens = &tokens[length..];
        }
        (!all || tokens.is_empty()).then_some(tokens)
    }

    /// Matches a repetition as often as the patterns after it allow, and then those.
    fn take_repeated<'r, 't>(
        self,
        repetition: &'r Repetition,
        after: &'r [Pattern],
        mut tokens: &'t [Tree],
        all: bool,
        matched: &mut Matched<'r>,
    ) -> Option<&'t [Tree]> {
        let (mut rounds, mut starts) = (Vec::new(), Vec::new());
        while rounds.len() < repetition.most {
            let separator = repetition.separator.as_ref().filter(|_| !rounds.is_empty());
            let next = match (separator, tokens) {
                (None, _) => tokens,
                (Some(separator), [first, rest @ ..]) if first.text() == separator.text() => rest,
                _ => break,
            };
            let mut round = Matched::default();
            let rest = self.take(&repetition.patterns, next, false, &mut round);
            let Some(rest) = rest.filter(|it| it.len() < tokens.len()) else {
                break;
            };
            rounds.push(round);
            starts.push(std::mem::replace(&mut tokens, rest));
        }
        while rounds.len() >= repetition.least {
            let mut more = Matched::default();
            if let Some(rest) = self.take(after, tokens, all, &mut more) {
                matched.variables.extend(more.variables);
                matched.repetitions.extend(more.repetitions);
                matched.repetitions.push((repetition, rounds));
                return Some(rest);
            }
            rounds.pop();
            tokens = starts.pop()?;
        }
        None
    }
}

/// A body with its variables filled in. `scopes` has the whole match, and the present round of each repetition.
fn written(body: &[Pattern], scopes: &[&Matched]) -> Vec<Tree> {
    let mut tokens = Vec::new();
    for pattern in body {
        match pattern {
            Pattern::Token(token) => tokens.push(token.clone()),
            Pattern::Group(delimiter, origin, inside) => tokens.push(Tree {
                shape: Shape::Group(*delimiter, written(inside, scopes).into()),
                origin: *origin,
            }),
            Pattern::Variable { name, origin, .. } => {
                let mut known = scopes.iter().flat_map(|it| &it.variables);
                tokens.push(match known.find(|(own, _)| *own == &**name) {
                    Some((_, value)) => value.clone(),
                    None => unknown_word(name, *origin),
                });
            }
            Pattern::Repetition(it) => write_repeated(it, scopes, &mut tokens),
        }
    }
    tokens
}

fn write_repeated(repetition: &Repetition, scopes: &[&Matched], tokens: &mut Vec<Tree>) {
    // A repetition of the matcher that an outer one here goes through has its round among the scopes.
    let is_entered = |rounds: &[Matched]| {
        let is_round =
            |scope: &&Matched| rounds.as_ptr_range().contains(&std::ptr::from_ref(*scope));
        scopes.iter().any(is_round)
    };
    let mut sources = Vec::new();
    for (source, rounds) in scopes.iter().flat_map(|it| &it.repetitions) {
        let is_used = source.names.iter().any(|it| repetition.names.contains(it));
        if is_used && !is_entered(rounds) {
            sources.push(rounds);
        }
    }
    // With none, it belongs to a macro that this one defines, or that defines this one.
    let count = sources.iter().map(|it| it.len()).min().unwrap_or(1);
    for round in 0..count {
        if round > 0 {
            tokens.extend(repetition.separator.clone());
        }
        let mut inner = scopes.to_vec();
        inner.extend(sources.iter().map(|rounds| &rounds[round]));
        tokens.extend(written(&repetition.patterns, &inner));
    }
}
