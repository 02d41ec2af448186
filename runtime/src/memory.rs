//! The runtime's own allocator. The program's may be probed code, and a signal handler may have interrupted it.
//!
//! It never waits: a caller that finds every pool in use gets fresh pages.

use core::ptr::{NonNull, null_mut};

use crate::lock::TryLock;
use crate::sys;

/// Blocks have a power of two of bytes, from this one on.
const SMALLEST: usize = 16;
/// From this size on, a block has pages of its own.
const SLAB: usize = 1 << 16;
const SIZES: usize = (SLAB / SMALLEST).ilog2() as usize;

struct Blocks {
    /// For each size, a list that is linked through the blocks' first words.
    freed: [*mut u8; SIZES],
    /// The part of the latest slab that has never been used.
    fresh: *mut u8,
    fresh_bytes: usize,
}

static POOLS: [TryLock<Blocks>; 4] = [const {
    TryLock::new(Blocks {
        freed: [null_mut(); SIZES],
        fresh: null_mut(),
        fresh_bytes: 0,
    })
}; 4];

fn with_any_pool<R>(mut work: impl FnMut(&mut Blocks) -> R) -> Option<R> {
    POOLS.iter().find_map(|pool| pool.with(&mut work))
}

fn block_bytes<T>(count: usize) -> usize {
    const { assert!(align_of::<T>() <= SMALLEST) };
    match size_of::<T>() * count {
        bytes if bytes > SLAB / 2 => bytes.next_multiple_of(SLAB),
        bytes => bytes.next_power_of_two().max(SMALLEST),
    }
}

impl Blocks {
    fn list(&mut self, bytes: usize) -> &mut *mut u8 {
        &mut self.freed[(bytes / SMALLEST).ilog2() as usize]
    }

    fn take(&mut self, bytes: usize) -> *mut u8 {
        let block = *self.list(bytes);
        if !block.is_null() {
            // SAFETY: a freed block has this size, and starts with the link.
            unsafe {
                *self.list(bytes) = block.cast::<*mut u8>().read();
                block.write_bytes(0, bytes);
            }
            return block;
        }
        if self.fresh_bytes < bytes {
            (self.fresh, self.fresh_bytes) = (sys::pages(SLAB).as_ptr(), SLAB);
        }
        self.fresh_bytes -= bytes;
        self.fresh.wrapping_add(self.fresh_bytes)
    }
}

/// Zeroed memory for `count` values.
pub fn allocate<T>(count: usize) -> NonNull<T> {
    let bytes = block_bytes::<T>(count);
    let pooled = if bytes < SLAB {
        with_any_pool(|blocks| blocks.take(bytes))
    } else {
        None
    };
    pooled
        .and_then(NonNull::new)
        .unwrap_or_else(|| sys::pages(bytes))
        .cast()
}

/// A value in memory of its own.
pub fn boxed<T>(value: T) -> NonNull<T> {
    let memory = allocate(1);
    // SAFETY: there is room for one.
    unsafe { memory.write(value) };
    memory
}

/// # Safety
///
/// The memory must come from [`allocate`] with this count, and not be used again.
pub unsafe fn free<T>(memory: NonNull<T>, count: usize) {
    let (bytes, block) = (block_bytes::<T>(count), memory.cast::<u8>());
    // SAFETY: the caller's promise.
    unsafe {
        if bytes >= SLAB {
            return sys::release(block, bytes);
        }
        with_any_pool(|blocks| {
            let next = core::mem::replace(blocks.list(bytes), block.as_ptr());
            block.cast::<*mut u8>().write(next);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_get_zeroed_blocks_that_do_not_overlap() {
        let work = |mark: u8| {
            for round in 0..200 {
                let sizes = [1, 17, 100 + round, 5000, 70_000];
                let blocks = sizes.map(|size| (allocate::<u8>(size), size));
                // SAFETY: each block has that size, and is this thread's until it is freed.
                unsafe {
                    let bytes = |(block, size): (NonNull<u8>, usize)| {
                        core::slice::from_raw_parts_mut(block.as_ptr(), size)
                    };
                    for block in blocks {
                        assert!(bytes(block).iter().step_by(13).all(|&byte| byte == 0));
                        bytes(block).fill(mark);
                    }
                    for block in blocks {
                        assert!(bytes(block).iter().step_by(13).all(|&byte| byte == mark));
                        free(block.0, block.1);
                    }
                }
            }
        };
        std::thread::scope(|scope| (1..=6).for_each(|mark| _ = scope.spawn(move || work(mark))));
    }
}
