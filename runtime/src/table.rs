//! Collections on the runtime's own allocator.

use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use crate::memory::{allocate, free};

/// Spreads two words over one.
#[inline(always)]
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd1b5_4a32_d192_ed03);
    product as u64 ^ (product >> 64) as u64
}

/// Hashes text.
pub fn mix_text(seed: u64, text: &[u8]) -> u64 {
    text.iter()
        .fold(mix(seed, text.len() as u64), |hash, &byte| {
            mix(hash, byte.into())
        })
}

/// A growable array.
pub struct List<T> {
    items: NonNull<T>,
    length: usize,
    capacity: usize,
}

impl<T> List<T> {
    pub const fn new() -> Self {
        Self {
            items: NonNull::dangling(),
            length: 0,
            capacity: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.push_with(|| item);
    }

    /// Makes room first, so that a large item can be made in its place.
    #[inline(always)]
    pub fn push_with(&mut self, make: impl FnOnce() -> T) -> &mut T {
        if self.length == self.capacity {
            self.grow();
        }
        // SAFETY: there is room.
        unsafe {
            let mut slot = self.items.add(self.length);
            slot.write(make());
            self.length += 1;
            slot.as_mut()
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.length = self.length.checked_sub(1)?;
        // SAFETY: the item was written, and is no longer counted.
        Some(unsafe { self.items.add(self.length).read() })
    }

    /// Takes an item out, keeping the others in order.
    pub fn remove(&mut self, index: usize) -> Option<T> {
        self.get_mut(index..)
            .filter(|rest| !rest.is_empty())?
            .rotate_left(1);
        self.pop()
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        while self.pop().is_some() {}
    }

    #[inline(always)]
    pub fn truncate(&mut self, length: usize) {
        while self.length > length {
            self.length -= 1;
            // SAFETY: the item was written, and is no longer counted.
            unsafe { self.items.add(self.length).drop_in_place() };
        }
    }

    #[cold]
    fn grow(&mut self) {
        let capacity = (self.capacity * 2).max(8);
        let items = allocate::<T>(capacity);
        // SAFETY: the items move to the larger array, and the old one was ours.
        unsafe {
            items.copy_from_nonoverlapping(self.items, self.length);
            if self.capacity > 0 {
                free(self.items, self.capacity);
            }
        }
        (self.items, self.capacity) = (items, capacity);
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Extend<T> for List<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T> Deref for List<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `length` items are written.
        unsafe { core::slice::from_raw_parts(self.items.as_ptr(), self.length) }
    }
}

impl<T> DerefMut for List<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { core::slice::from_raw_parts_mut(self.items.as_ptr(), self.length) }
    }
}

impl<T> Drop for List<T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release<T>(list: &mut List<T>) {
            list.clear();
            // SAFETY: `grow` allocated it.
            unsafe { free(list.items, list.capacity) }
        }
        if self.capacity > 0 {
            release(self);
        }
    }
}

impl List<u8> {
    /// What was written, as text.
    pub fn text(&self) -> &str {
        core::str::from_utf8(self).unwrap_or_default()
    }
}

impl core::fmt::Write for List<u8> {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.extend(text.bytes());
        Ok(())
    }
}

/// Two words that name an entry of a [`Map`].
pub type Key = (u64, u64);

/// A hash map from which nothing is removed.
pub struct Map<V> {
    entries: List<Option<(Key, V)>>,
    used: usize,
}

impl<V: Copy> Map<V> {
    pub const fn new() -> Self {
        Self {
            entries: List::new(),
            used: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.used
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<V> {
        self.entries
            .get(self.position(key))?
            .map(|(_, value)| value)
    }

    /// Where the key is or would go.
    #[inline(always)]
    fn position(&self, key: Key) -> usize {
        let mask = self.entries.len().wrapping_sub(1);
        let mut at = mix(key.0, key.1) as usize & mask;
        while matches!(self.entries.get(at), Some(Some((other, _))) if *other != key) {
            at = (at + 1) & mask;
        }
        at
    }

    #[inline(never)]
    pub fn insert(&mut self, key: Key, value: V) -> V {
        if self.used * 2 >= self.entries.len() {
            let old = core::mem::take(&mut self.entries);
            self.entries
                .extend(core::iter::repeat_n(None, (old.len() * 2).max(32)));
            for &(key, value) in old.iter().flatten() {
                let at = self.position(key);
                self.entries[at] = Some((key, value));
            }
        }
        let at = self.position(key);
        self.used += usize::from(self.entries[at].replace((key, value)).is_none());
        value
    }
}

impl<V: Copy> Default for Map<V> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_agrees_with_the_standard_one_as_it_grows() {
        let (mut ours, mut standard) = (Map::new(), std::collections::HashMap::new());
        for n in 0..5000_u64 {
            let key = (n * 7 % 900, n % 3);
            assert_eq!(ours.get(key), standard.get(&key).copied());
            ours.insert(key, n);
            standard.insert(key, n);
        }
        assert_eq!(ours.len(), standard.len());
    }

    #[test]
    fn removing_from_a_list_keeps_its_order() {
        let mut list = List::new();
        list.extend(0..20);
        assert_eq!((list.remove(1), list.remove(19)), (Some(1), None));
        assert_eq!(list[..3], [0, 2, 3]);
    }
}
