//! An arrow's label: `trigger, trigger [guard] / effect`.

use crate::brackets::{split_unnested, unnested};
use itertools::Itertools;

use crate::name::{is_identifier, is_identifier_char};

/// The parts of a label. Guard and effect are kept as text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// The whole label, for showing.
    pub text: String,
    /// Any one of these fires the arrow. An eventless arrow has none.
    pub triggers: Vec<Trigger>,
    /// The guard, without its brackets.
    pub guard: Option<String>,
    /// The effect, without its slash.
    pub effect: Option<String>,
}

/// One trigger as written: `connect`, `int Client::connect()`, `after(5s)` or `rcv SYN`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trigger {
    /// The text, trimmed.
    pub text: String,
}

impl Label {
    /// Splits a label into its parts. Any text is a label: what fits no other part is a trigger.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let Some(triggers) = stacked_triggers(text) else {
            return split_parts(text);
        };
        Self {
            text: text.to_owned(),
            triggers,
            ..Self::default()
        }
    }

    /// Builds a label, and its text, from parts that a format keeps apart.
    pub fn from_parts(triggers: Vec<Trigger>, guard: Option<&str>, effect: Option<&str>) -> Self {
        let (guard, effect) = (guard.and_then(present), effect.and_then(present));
        let names = triggers.iter().map(|trigger| &trigger.text).join(", ");
        let parts = [
            present(&names),
            guard.as_ref().map(|guard| format!("[{guard}]")),
            effect.as_ref().map(|effect| format!("/ {effect}")),
        ];
        Self {
            text: parts.into_iter().flatten().join(" "),
            triggers,
            guard,
            effect,
        }
    }

    /// What has the look of a guard, but stands where a label has none, as in `go [ready] (rarely)`.
    pub fn stray_guards(&self) -> Vec<&str> {
        let parts = [&self.effect, &self.guard].into_iter().flatten();
        let head = parts.fold(&*self.text, |head, part| {
            head.rsplit_once(&**part).map_or(head, |it| it.0)
        });
        let starts = unnested(head).filter(|&(_, c)| c == '[');
        starts
            .filter_map(|(at, _)| head[at + 1..].split(']').next())
            .filter(|it| !it.trim().is_empty())
            .collect()
    }

    /// The effects on its lines, if it stands for several arrows and so has none of its own.
    pub fn stray_effects(&self) -> Vec<String> {
        let lines = split_unnested(&self.text, &['\n'])
            .into_iter()
            .filter(|_| self.effect.is_none());
        lines.filter_map(|it| split_parts(it).effect).collect()
    }

    /// The condition on a way out of a choice, which needs no brackets: `else`, `if n > 5` or `n > 5`.
    pub fn bare_condition(&self) -> Option<&str> {
        let head = self
            .effect
            .as_ref()
            .and(self.text.split_once('/'))
            .map_or(&*self.text, |it| it.0.trim_end());
        let head = head.strip_prefix("if ").unwrap_or(head);
        Some(head).filter(|it| !it.is_empty() && self.guard.is_none())
    }

    /// Whether only time and change events fire it, which are not the event of the step that they occur in.
    pub fn is_spontaneous(&self) -> bool {
        !self.triggers.is_empty() && self.triggers.iter().all(Trigger::is_spontaneous)
    }

    /// This label with another guard.
    pub fn with_guard(&self, guard: Option<&str>) -> Self {
        Self::from_parts(self.triggers.clone(), guard, self.effect.as_deref())
    }
}

impl Trigger {
    /// A trigger with this text.
    pub fn new(text: &str) -> Self {
        Self {
            text: text.trim().to_owned(),
        }
    }

    /// The name that may bind to an event: a signature's or a path's last name, or else the whole text.
    pub fn name(&self) -> &str {
        match signature(&self.text) {
            Some((name, _)) => name,
            None if self.text.split("::").all(is_identifier) => {
                self.text.rsplit(':').next().unwrap_or_default()
            }
            None => &self.text,
        }
    }

    /// Whether it is a time or a change event.
    pub fn is_spontaneous(&self) -> bool {
        self.arguments().is_some() && matches!(self.name(), "after" | "at" | "when")
    }

    /// What stands between a signature's parentheses: `5s` in `after(5s)`.
    pub fn arguments(&self) -> Option<&str> {
        signature(&self.text).map(|(_, arguments)| arguments)
    }
}

fn split_parts(text: &str) -> Label {
    let (head, effect) = match unnested(text).find(|&(_, c)| c == '/') {
        Some((slash, _)) => (&text[..slash], present(&text[slash + 1..])),
        None => (text, None),
    };
    let head = head.trim_end();
    let (triggers, guard) = match unnested(head).find(|&(_, c)| c == '[') {
        Some((open, _)) if head.ends_with(']') => {
            (&head[..open], present(&head[open + 1..head.len() - 1]))
        }
        _ => (head, None),
    };
    Label {
        text: text.to_owned(),
        triggers: split_triggers(triggers),
        guard,
        effect,
    }
}

/// Drawing tools merge arrows into one, with a whole label on each line. No guard or effect is common to all.
fn stacked_triggers(text: &str) -> Option<Vec<Trigger>> {
    let lines = split_unnested(text, &['\n']);
    let labels = lines.into_iter().map(split_parts).collect_vec();
    let is_named = |label: &Label| {
        !label.triggers.is_empty()
            && label
                .triggers
                .iter()
                .all(|trigger| is_identifier(trigger.name()))
    };
    let qualified = labels
        .iter()
        .filter(|label| label.guard.is_some() || label.effect.is_some())
        .count();
    (qualified > 1 && labels.iter().all(is_named)).then(|| {
        labels
            .into_iter()
            .flat_map(|label| label.triggers)
            .collect()
    })
}

fn present(text: &str) -> Option<String> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

fn split_triggers(text: &str) -> Vec<Trigger> {
    // A comma in a return type, as in `map<int, int> read()`, separates nothing.
    let generic = |piece: &&str| {
        piece.matches('<').count() > piece.matches('>').count() && !piece.contains('(')
    };
    let pieces = split_unnested(text, &[',', '|']);
    // Nor does the tight one in the phrase `rcv SYN,ACK`.
    let is_phrase = |piece: &&str| piece.contains(' ') && signature(piece).is_none();
    let is_tight = !text.contains(['|', '\n']) && !text.contains(", ");
    if (pieces.iter().any(generic) && signature(text.trim()).is_some())
        || (is_tight && pieces.iter().any(is_phrase) && pieces.len() > 1)
    {
        return vec![Trigger::new(text)];
    }
    pieces
        .into_iter()
        .flat_map(alternatives)
        .map(Trigger::new)
        .collect()
}

/// Line breaks and `or` separate names, but they also occur inside prose.
fn alternatives(text: &str) -> Vec<&str> {
    let pieces: Vec<&str> = split_unnested(text, &['\n'])
        .into_iter()
        .flat_map(|line| line.split(" or "))
        .map(str::trim)
        .collect();
    let is_name = |piece: &&str| {
        is_identifier(Trigger::new(piece).name())
            && piece.matches('(').count() == piece.matches(')').count()
    };
    if pieces.iter().all(is_name) {
        pieces
    } else {
        vec![text]
    }
}

/// The name and arguments of `connect()`, `int Client::connect(int port) const` or `fn close(&mut self) -> bool`.
fn signature(text: &str) -> Option<(&str, &str)> {
    let mut parentheses = unnested(text).filter(|&(_, c)| c == '(' || c == ')');
    let ((open, '('), (close, ')')) = (parentheses.next()?, parentheses.next()?) else {
        return None;
    };
    let head = text[..open].trim_end();
    let before = head.trim_end_matches(is_identifier_char);
    let name = &head[before.len()..];
    let after = text[close + 1..].trim().trim_end_matches(';');
    let ends_well = after.starts_with("->")
        || after.starts_with(':')
        || after
            .split_whitespace()
            .all(|word| matches!(word, "const" | "noexcept" | "override"));
    // `wait for close (optional)` is prose with a remark, unlike `void close()` and `close (force)`.
    let is_remark = head.len() < open && before.ends_with(' ') && close > open + 1;
    (!name.is_empty() && ends_well && !is_remark).then(|| (name, text[open + 1..close].trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, names: &[&str], guard: Option<&str>, effect: Option<&str>) {
        let label = Label::parse(text);
        assert_eq!(
            label.triggers.iter().map(Trigger::name).collect_vec(),
            names
        );
        assert_eq!(
            (label.guard.as_deref(), label.effect.as_deref()),
            (guard, effect)
        );
    }

    #[test]
    fn labels_split_into_triggers_guard_and_effect() {
        check("", &[], None, None);
        check(
            "enter [cars < 3] / cars += 1",
            &["enter"],
            Some("cars < 3"),
            Some("cars += 1"),
        );
        check("[a[0] / 2 > 1]", &[], Some("a[0] / 2 > 1"), None);
        check("/ x = y / 2", &[], None, Some("x = y / 2"));
        check(
            "stop, abort | reset",
            &["stop", "abort", "reset"],
            None,
            None,
        );
        check(
            "stop or abort\nreset",
            &["stop", "abort", "reset"],
            None,
            None,
        );
        check(
            "timer fires or peer leaves",
            &["timer fires or peer leaves"],
            None,
            None,
        );
        check(
            "up / raise\ndown [low] / lower",
            &["up", "down"],
            None,
            None,
        );
        check(
            "up / a = 1\nb = c / 2",
            &["up"],
            None,
            Some("a = 1\nb = c / 2"),
        );
        check(
            "rcv SYN,ACK / snd ACK",
            &["rcv SYN,ACK"],
            None,
            Some("snd ACK"),
        );
        check("stop,abort", &["stop", "abort"], None, None);
        check("when(a or b)", &["when"], None, None);
    }

    #[test]
    fn a_signature_is_known_by_its_name() {
        check("connect()", &["connect"], None, None);
        check(
            "int Client::connect(char host[8], int port) const",
            &["connect"],
            None,
            None,
        );
        check("std::map<int, int> Client::read()", &["read"], None, None);
        check(
            "fn close(&mut self) -> bool [idle]",
            &["close"],
            Some("idle"),
            None,
        );
        check("Event::Start", &["Start"], None, None);
        check("timeout 2MSL", &["timeout 2MSL"], None, None);
        check(
            "wait for close (optional)",
            &["wait for close (optional)"],
            None,
            None,
        );
        assert_eq!(Trigger::new("after(5s)").arguments(), Some("5s"));
    }
}
