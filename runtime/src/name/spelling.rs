//! A name as this process's recorder wants it: as a hash, or as text.

use core::fmt::{Display, Write};

use super::trail::Trail;
use super::types;
use crate::layout::sample;
use crate::table::{List, mix, mix_text};

/// What a [`Name`] is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Want {
    /// Only a hash, by which a name seen before is found without spelling it.
    Hash,
    Text,
    Listing,
    /// The text, and the places that were passed.
    Places,
    /// The values of the machine's variables instead.
    Values,
}

/// A name being written.
pub struct Name {
    pub(crate) hash: u64,
    pub(crate) text: List<u8>,
    pub(crate) readable: bool,
    pub(crate) trail: Trail,
    pub(super) want: Want,
    pub(super) is_event: bool,
    /// How many more levels of nested enums count.
    pub(super) levels: u8,
}

impl Name {
    /// A state has a depth of at least 1, and an event of 0.
    #[inline(always)]
    pub(crate) fn new(want: Want, depth: u8) -> Self {
        Self {
            hash: 0,
            text: List::new(),
            readable: true,
            trail: Trail::default(),
            want,
            is_event: depth == 0,
            levels: depth.saturating_sub(1),
        }
    }

    /// Adds text that lives for good, so that its address can stand for it.
    #[inline(never)]
    pub fn piece(&mut self, text: &'static str) {
        self.derived(text, 0, |text, out| out.extend(text.bytes()));
    }

    /// Adds text that `spell` works out from `source` alone. Each way of spelling has its own `way`.
    #[inline(always)]
    fn derived(&mut self, source: &'static str, way: u64, spell: fn(&str, &mut List<u8>)) {
        self.hash = mix(
            self.hash ^ source.as_ptr().addr() as u64,
            source.len() as u64 | way << 32,
        );
        if self.want != Want::Hash {
            spell(source, &mut self.text);
        }
    }

    /// Adds any text.
    pub fn text(&mut self, text: &str) {
        self.hash = mix_text(self.hash, text.as_bytes());
        self.spell(text);
    }

    /// Adds a number.
    #[inline(never)]
    pub fn number(&mut self, negative: bool, size: u128) {
        self.hash = mix(
            self.hash ^ size as u64,
            (size >> 64) as u64 ^ u64::from(negative) << 63,
        );
        self.spell(format_args!("{}{size}", if negative { "-" } else { "" }));
    }

    fn spell(&mut self, text: impl Display) {
        if self.want != Want::Hash {
            let _ = write!(self.text, "{text}");
        }
    }

    /// Adds a type's own name, without its path or arguments.
    #[inline(never)]
    pub fn type_itself(&mut self, name: &'static str) {
        self.unlisted();
        self.derived(name, 1, |name, out| out.extend(types::itself(name).bytes()));
    }

    /// Adds a typestate's name: the type's last type argument, or else the type itself.
    #[inline(never)]
    pub fn type_state(&mut self, name: &'static str) {
        self.unlisted();
        self.derived(name, 2, types::spell_state);
    }

    /// How long the text is.
    pub(super) fn length(&self) -> usize {
        self.text.len()
    }

    /// Whether values are wanted rather than a name.
    #[inline(always)]
    pub fn wants_values(&self) -> bool {
        matches!(self.want, Want::Values)
    }

    /// Adds one value under a key, unless it cannot be read now.
    pub fn value(&mut self, key: &str, write: &dyn Fn(&mut Name)) {
        let mut value = Name::new(Want::Text, 1);
        if crate::sys::survives(|| write(&mut value)) && value.readable {
            let _ = write!(
                self.text,
                "{}{key}{}{}",
                sample::ENTRY,
                sample::FIELD,
                value.text.text()
            );
        }
    }

    /// Says that the value cannot be read now, as when a lock is held.
    pub fn unreadable(&mut self) {
        self.readable = false;
    }

    /// Whether all the names are wanted rather than one.
    #[inline(always)]
    pub fn is_listing(&self) -> bool {
        matches!(self.want, Want::Listing)
    }

    /// Goes into a nested enum, if that level counts. [`Name::ascend`] must follow.
    pub fn descend(&mut self) -> bool {
        let Some(levels) = self.levels.checked_sub(1) else {
            return false;
        };
        self.levels = levels;
        self.wind();
        self.piece(".");
        true
    }

    /// Comes back from a nested enum.
    pub fn ascend(&mut self) {
        self.levels += 1;
    }
}
