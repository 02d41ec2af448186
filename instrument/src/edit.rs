//! Text to insert around ranges of a source, in groups that can be given up one at a time.

use std::cmp::Reverse;
use std::ops::Range;

/// Which of two wraps of the same range is outside. Among equals, the one added first is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// A whole function, signature included. It has no text, and tells which probes belong together.
    Function,
    /// A piece of code in a macro, on the same terms. Its probes are given up before those around it.
    Piece,
    /// A future that is awaited, a value that a method is called on, or what a macro that waits is given.
    Receiver,
    /// The counter of a piece.
    Counted,
    /// What opens a step.
    Call,
    /// A machine's probe at the head of a body, which must run before any counter there.
    Step,
    /// A body's cells.
    Body,
    /// A body's or a block's first counter.
    Block,
    /// A statement's counter.
    Statement,
    /// A branch, decision or comparison.
    Expression,
    /// What says where a state is, before the expression that uses it.
    Announcement,
    /// A machine's probe of a write, which must run before any counter after it.
    Write,
    /// What says where a state is, around a field that the write then uses.
    Claim,
    /// The outer half of text whose other half is around the expression's receiver, with nothing between them.
    Half,
    /// Source that is taken out.
    Erased,
}

/// What giving up a group means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It counts statements. Few such probes can fail, so they go after the others.
    Statement,
    /// It counts a branch, a decision or a comparison.
    Expression(&'static str),
    /// The function's other probes need it, so it goes last.
    Foundation,
    /// It opens a step. An error in [`labelled`] text is the user's to cure.
    Step,
    /// It notes a write of a state, which cannot be checked without it.
    Write,
    /// It notes that a state is lent. The same holds, unless the state is only moved there.
    Loan,
    /// It notes a write that the end of its step would otherwise find by sampling.
    Exactness,
    /// It reads a state that nothing else would: a getter's around a loan, or the one that a future gives.
    Sample,
    /// It reads the event of the machine with this name. Not every variable of that name need be one.
    Event(String),
    /// Nothing is lost without it.
    Optional,
}

/// Wraps that stand or fall together.
#[derive(Clone, Debug)]
pub struct Group {
    /// What it is for.
    pub purpose: Purpose,
    /// The line to report if it is given up.
    pub line: u32,
    /// The counters that are lost with it.
    pub slots: Vec<u32>,
    /// The regions whose markers are lost with it.
    pub regions: Vec<u64>,
    /// Why it cannot be used, if that is plain without a compiler.
    pub unusable: Option<&'static str>,
    /// Why a macro around it may expand to something else. It is then only used to learn what that macro keeps.
    pub harm: Option<&'static str>,
    /// Whether what it counts is code only if the macro around it takes the counter.
    pub is_tentative: bool,
}

/// A position in [`Plan::groups`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub usize);

/// Text around a range.
#[derive(Clone, Debug)]
pub struct Wrap {
    /// Its group.
    pub group: GroupId,
    /// Its layer.
    pub layer: Layer,
    /// The bytes that it encloses.
    pub range: Range<usize>,
    /// The text before them.
    pub before: String,
    /// The text after them.
    pub after: String,
    /// What to try instead of the two, if they do not compile.
    pub second_try: Option<(String, String)>,
}

/// How much of a group is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// As planned.
    #[default]
    Whole,
    /// With each wrap's second try.
    SecondTry,
    /// Not at all.
    Dropped,
}

/// One end of a wrap.
#[derive(Clone, Copy, Debug)]
pub struct Insertion<'a> {
    /// The byte before which it goes.
    pub at: usize,
    /// Its text.
    pub text: &'a str,
    /// The position in [`Plan::wraps`].
    pub wrap: usize,
    /// Whether it is the first end.
    pub opens: bool,
}

/// All that is inserted in one source.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The groups.
    pub groups: Vec<Group>,
    /// The wraps. Their ranges nest or lie apart.
    pub wraps: Vec<Wrap>,
    /// The bytes of each macro call that has wraps in its arguments, inner before outer.
    pub calls: Vec<Range<usize>>,
}

/// Enclose a label and its text until the text is inserted. No source of a probe has these characters.
const LABEL: char = '\u{2}';
const LABEL_END: char = '\u{3}';

/// Marks text that the user wrote, or that rests on it, so that an error there can be put down to them.
pub(crate) fn labelled(label: &str, text: &str) -> String {
    format!("{LABEL}{label}{LABEL}{text}{LABEL_END}")
}

/// A source with its insertions.
#[derive(Clone, Debug, Default)]
pub struct Probed {
    /// The text.
    pub text: String,
    /// Where each wrap came to lie, with what it encloses. Empty for one that is not used.
    pub extents: Vec<Range<usize>>,
    /// Where each [`labelled`] text came to lie, outer before inner.
    pub labels: Vec<(Range<usize>, String)>,
    /// Where each stretch of the source came to lie, with its first byte in the source.
    copies: Vec<(Range<usize>, usize)>,
}

impl Probed {
    /// The position in the source of a byte of the text. None if it was inserted.
    pub fn original(&self, byte: usize) -> Option<usize> {
        let (copy, start) = self
            .copies
            .get(self.copies.partition_point(|(copy, _)| copy.end <= byte))?;
        Some(start + byte.checked_sub(copy.start)?)
    }

    /// Where a range of the source came to lie, with what was inserted in it.
    pub fn extent(&self, source: &Range<usize>) -> Range<usize> {
        let position = |byte: usize| {
            let later = self.copies.partition_point(|(_, start)| *start <= byte);
            let (copy, start) = &self.copies[later - 1];
            copy.end.min(copy.start + byte - start)
        };
        position(source.start)..position(source.end - 1) + 1
    }

    fn copy(&mut self, source: &str, range: Range<usize>) {
        self.copies
            .push((self.text.len()..self.text.len() + range.len(), range.start));
        self.text += &source[range];
    }

    /// Adds the text of an insertion.
    pub(crate) fn insert(&mut self, mut text: &str) {
        let mut open = Vec::new();
        while let Some(at) = text.find([LABEL, LABEL_END]) {
            self.text += &text[..at];
            let here = self.text.len();
            if let Some((label, rest)) = text[at..]
                .strip_prefix(LABEL)
                .and_then(|it| it.split_once(LABEL))
            {
                open.push(self.labels.len());
                self.labels.push((here..here, label.to_owned()));
                text = rest;
            } else {
                if let Some(label) = open.pop() {
                    self.labels[label].0.end = here;
                }
                text = &text[at + 1..];
            }
        }
        self.text += text;
    }
}

impl Plan {
    pub(crate) fn group(&mut self, purpose: Purpose, line: usize) -> GroupId {
        self.groups.push(Group {
            purpose,
            line: line as u32,
            slots: Vec::new(),
            regions: Vec::new(),
            unusable: None,
            harm: None,
            is_tentative: false,
        });
        GroupId(self.groups.len() - 1)
    }

    pub(crate) fn wrap(
        &mut self,
        group: GroupId,
        layer: Layer,
        range: Range<usize>,
        before: impl Into<String>,
        after: impl Into<String>,
    ) -> &mut Wrap {
        self.wraps.push(Wrap {
            group,
            layer,
            range,
            before: before.into(),
            after: after.into(),
            second_try: None,
        });
        let last = self.wraps.len() - 1;
        &mut self.wraps[last]
    }

    /// Marks the bytes of a function, from its signature on.
    pub(crate) fn function(&mut self, first: proc_macro2::Span, body: &syn::Block) {
        let group = self.group(Purpose::Foundation, first.start().line);
        let range = statecov_analysis::syntax::between((first, body.brace_token.span.close()));
        self.wrap(group, Layer::Function, range, "", "");
    }

    /// Puts text in the place of a range, whose newlines stay.
    pub(crate) fn replace(&mut self, group: GroupId, range: Range<usize>, text: impl Into<String>) {
        self.wrap(group, Layer::Erased, range, text, "");
    }

    /// Both ends of every wrap in use, in the order of the text.
    pub fn insertions(&self, usage: &dyn Fn(GroupId) -> Usage) -> Vec<Insertion<'_>> {
        let mut all = Vec::with_capacity(self.wraps.len() * 2);
        for (index, wrap) in self.wraps.iter().enumerate() {
            let (before, after) = match (usage(wrap.group), &wrap.second_try) {
                (Usage::Dropped, _) => continue,
                _ if self.groups[wrap.group.0].unusable.is_some() => continue,
                (Usage::SecondTry, Some((before, after))) => (before, after),
                _ => (&wrap.before, &wrap.after),
            };
            all.push(Insertion {
                at: wrap.range.start,
                text: before,
                wrap: index,
                opens: true,
            });
            all.push(Insertion {
                at: wrap.range.end,
                text: after,
                wrap: index,
                opens: false,
            });
        }
        all.sort_by_cached_key(|insertion| {
            let wrap = &self.wraps[insertion.wrap];
            let outer_first = (Reverse(wrap.range.len()), wrap.layer, insertion.wrap);
            match insertion.opens {
                true => (insertion.at, 1, Some(outer_first), None),
                false => (
                    insertion.at,
                    if wrap.range.is_empty() { 2 } else { 0 },
                    None,
                    Some(Reverse(outer_first)),
                ),
            }
        });
        all
    }

    /// The source with the insertions.
    pub fn apply(&self, source: &str, usage: &dyn Fn(GroupId) -> Usage) -> Probed {
        let mut probed = Probed {
            text: String::with_capacity(source.len() * 2),
            extents: vec![0..0; self.wraps.len()],
            ..Probed::default()
        };
        let mut copied = 0;
        for Insertion {
            at,
            text,
            wrap,
            opens,
        } in self.insertions(usage)
        {
            let passed = std::mem::replace(&mut copied, at)..at;
            if !opens && self.wraps[wrap].layer == Layer::Erased {
                probed.text.extend(source[passed].matches('\n'));
            } else {
                probed.copy(source, passed);
            }
            if opens {
                probed.extents[wrap].start = probed.text.len();
            }
            // The spaces keep inserted tokens from merging with the user's.
            if !text.is_empty() {
                probed.insert(&format!(" {text} "));
            }
            probed.extents[wrap].end = probed.text.len();
        }
        probed.copy(source, copied..source.len());
        probed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(source: &str, wraps: &[(Layer, Range<usize>, &str, &str)]) -> String {
        let mut plan = Plan::default();
        let group = plan.group(Purpose::Optional, 1);
        for (layer, range, before, after) in wraps {
            plan.wrap(group, *layer, range.clone(), *before, *after);
        }
        plan.apply(source, &|_| Usage::Whole).text.replace(' ', "")
    }

    #[test]
    fn wraps_nest_by_range_and_then_by_layer() {
        let wraps = [
            (Layer::Write, 0..1, "w(", ")w"),
            (Layer::Block, 0..1, "b(", ")b"),
            (Layer::Write, 0..2, "[", "]"),
            (Layer::Step, 1..2, "<", ">"),
        ];
        assert_eq!(applied("xy", &wraps), "[b(w(x)w)b<y>]");
        assert_eq!(
            applied(
                "{}",
                &[(Layer::Block, 1..1, "b", ""), (Layer::Step, 1..1, "(", ")")]
            ),
            "{(b)}"
        );
    }

    #[test]
    fn erased_source_keeps_its_newlines() {
        assert_eq!(
            applied("a\nb\nc", &[(Layer::Erased, 0..3, "x", "")]),
            "x\n\nc"
        );
    }
}
