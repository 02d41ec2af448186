//! Finds a foreign enum's variant at the start of its `Debug` text.

use core::fmt::{self, Debug, Write};

use super::Name;

/// How wrappers begin their own text. They use `try_lock` and the like, so they never block.
const WRAPPERS: [&str; 7] = [
    "Cell { value: ",
    "RefCell { value: ",
    "Mutex { data: ",
    "RwLock { data: ",
    "AtomicCell { value: ",
    "Some(",
    "Ok(",
];

/// Keeps the start of a text, and stops the writer before any payload, which another thread may be changing.
struct Start<'a> {
    type_name: &'a str,
    bytes: [u8; 128],
    length: usize,
}

impl Write for Start<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = text.len().min(self.bytes.len() - self.length);
        let part = (0..=room)
            .rev()
            .find_map(|end| text.get(..end))
            .unwrap_or_default();
        self.bytes[self.length..][..part.len()].copy_from_slice(part.as_bytes());
        self.length += part.len();
        let so_far = core::str::from_utf8(&self.bytes[..self.length]).unwrap_or_default();
        let is_wrapper = |word: &str| {
            WRAPPERS
                .iter()
                .any(|it| it.split(['(', ' ']).next() == Some(word))
        };
        let has_variant = text.starts_with(['(', ' '])
            && variant(so_far, self.type_name)
                .is_some_and(|it| !it.is_empty() && it.chars().all(is_name) && !is_wrapper(it));
        if part.len() < text.len() || has_variant {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

/// Writes the name of a value whose type is called `type_name`.
pub fn name(value: &dyn Debug, type_name: &str, out: &mut Name) {
    out.mute();
    let mut start = Start {
        type_name,
        bytes: [0; 128],
        length: 0,
    };
    let _ = write!(start, "{value:?}");
    match variant(
        core::str::from_utf8(&start.bytes[..start.length]).unwrap_or_default(),
        type_name,
    ) {
        // Only a state can be a whole value. An argument that is no enum is no event.
        Some(variant) if !out.is_event || variant.chars().all(is_name) => out.text(variant),
        _ => out.unreadable(),
    }
    out.unlisted();
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | ':')
}

fn variant<'a>(mut text: &'a str, type_name: &str) -> Option<&'a str> {
    let mut holder = None;
    while let Some((wrapper, rest)) = WRAPPERS
        .iter()
        .find_map(|&wrapper| Some((wrapper, text.strip_prefix(wrapper)?)))
    {
        (text, holder) = (rest, wrapper.strip_suffix('(').or(holder));
    }
    if text.starts_with('<') {
        return None;
    }
    let word = text[..text.find(|c| !is_name(c)).unwrap_or(text.len())]
        .rsplit("::")
        .next()?;
    // A struct's text starts with the name of its type, which is no variant.
    let is_struct = type_name
        .split(['<', '>', ','])
        .any(|path| path.rsplit("::").next() == Some(word));
    let is_variant = word.starts_with(char::is_alphabetic) && !is_struct;
    match holder {
        Some(holder) if !is_variant => Some(holder),
        // A newtype such as `Code(200)` has its state inside.
        None if word.is_empty() || is_struct => Some(text),
        _ => Some(word),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::io::{ErrorKind, SeekFrom};
    use std::sync::Mutex;
    use std::time::Duration;

    use super::*;

    #[track_caller]
    fn check<T: Debug>(value: &T, expected: Option<&str>) {
        assert_eq!(
            variant(&format!("{value:?}"), std::any::type_name::<T>()),
            expected
        );
    }

    #[test]
    fn the_variant_is_found_inside_wrappers_and_without_its_payload() {
        check(&SeekFrom::End(3), Some("End"));
        check(&Mutex::new(Some(ErrorKind::TimedOut)), Some("TimedOut"));
        check(&Some(Duration::ZERO), Some("Some"));
        check(&None::<ErrorKind>, Some("None"));
        let cell = RefCell::new(ErrorKind::Other);
        let _borrowed = cell.borrow_mut();
        check(&cell, None);
    }
}
