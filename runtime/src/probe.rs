//! The probes of branches and decisions. The generic ones are compiled unoptimised, so they stay tiny.

use core::ops::ControlFlow;
use core::task::Poll;

pub use crate::count::{Moment, now};
use crate::count::{hit, hit_and_give, hit_at, hit_large_vector};
use crate::layout::chunk;

/// See [`Moment::NOW`].
pub const NOW: Moment = Moment::NOW;

/// Marks the start of a test, so that threads which it starts can be told to work for it. The result lives as long.
pub fn test(module: &'static str, name: &'static str) -> impl Sized {
    crate::thread::begin_test(module, name)
}

/// Counts, and is true.
#[inline(never)]
pub extern "C" fn yes(probe: u64) -> bool {
    hit_and_give(probe, true)
}

/// Counts, and is false.
#[inline(never)]
pub extern "C" fn no(probe: u64) -> bool {
    hit_and_give(probe, false)
}

/// Counts `probe` if the value is false and the next if it is true.
#[inline(never)]
pub extern "C" fn either(moment: Moment, value: bool, probe: u64) -> bool {
    hit_at(moment, probe + u64::from(value), value)
}

/// Counts a decision's vector, and passes its outcome on.
#[inline(never)]
pub extern "C" fn vector(outcome: bool, moment: Moment, vector: u64, probe: u64) -> bool {
    if vector < chunk::SIZE as u64 {
        return hit_at(moment, probe + vector, outcome);
    }
    hit_large_vector(moment, probe, vector);
    outcome
}

/// Notes an operand of `&`, `|` or `^` in a decision's vector, and passes it on.
#[inline(always)]
pub const fn mark(value: bool, vector: &mut u64, bit: u64) -> bool {
    if value {
        *vector |= bit;
    }
    value
}

/// Does something before a condition, where a block would drop the condition's temporaries early.
#[inline(always)]
pub const fn after(_: (), value: bool) -> bool {
    value
}

/// What `?` can be applied to.
pub trait Tried {
    /// Whether `?` returns early.
    fn leaves(&self) -> bool;
}

macro_rules! tried {
    ($(<$($generic:ident),*> $type:ty => $leaves:pat,)*) => {$(
        impl<$($generic),*> Tried for $type {
            #[inline(always)]
            #[allow(clippy::redundant_pattern_matching, reason = "a method would be a call in an unoptimised build")]
            fn leaves(&self) -> bool {
                matches!(self, $leaves)
            }
        }
    )*};
}

tried! {
    <T> Option<T> => None,
    <T, E> Result<T, E> => Err(_),
    <B, C> ControlFlow<B, C> => ControlFlow::Break(_),
    <T, E> Poll<Result<T, E>> => Poll::Ready(Err(_)),
    <T, E> Poll<Option<Result<T, E>>> => Poll::Ready(Some(Err(_))),
}

/// Counts `probe` if `?` goes on and the next if it returns.
#[inline(always)]
pub fn tried<T: Tried>(value: T, probe: u64) -> T {
    either(Moment::NOW, value.leaves(), probe);
    value
}

/// The iterator of a `for` loop that may be left early. It counts when it runs out.
pub struct Each<I>(I, u64);

/// See [`Each`].
#[inline(always)]
pub fn each<I: IntoIterator>(items: I, probe: u64) -> Each<I::IntoIter> {
    Each(items.into_iter(), probe)
}

impl<I: Iterator> Iterator for Each<I> {
    type Item = I::Item;

    #[inline(always)]
    #[expect(
        clippy::redundant_pattern_matching,
        reason = "`is_none` would be a call in an unoptimised build"
    )]
    fn next(&mut self) -> Option<I::Item> {
        let item = self.0.next();
        if let None = item {
            hit(self.1);
        }
        item
    }
}
