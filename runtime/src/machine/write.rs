//! The probes of writes, and of the fields that lead to a state. All but [`watch`] can stand in a `const fn`.

use core::any::type_name;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use super::calls::{self, may_be_place};
use super::watch::Watch;
use super::{Action, Claim, Reason, Site, marks};
use crate::constant::defer;
use crate::name::{Read, TypeName};
use crate::thread;

/// Evaluates a probe, and then a value.
#[inline(always)]
pub const fn then<T>(_: (), value: T) -> T {
    value
}

/// Evaluates a value, and then a probe.
#[inline(always)]
pub const fn first<T>(value: T, _: ()) -> T {
    value
}

/// Keeps a guard while a value is evaluated.
#[inline(always)]
pub fn guarded<G, T>(_guard: G, value: T) -> T {
    value
}

#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
const extern "C" fn tell(action: Action, site: &'static Site, value: *const (), of: TypeName) {
    defer(
        &mut (action, site, value, of),
        |&mut (action, site, value, of)| {
            // Most writes are not of a state, and end here.
            if action == Action::Unrelated || site.is(marks::SURE) || may_be_place(value.addr()) {
                calls::see(action, site, value, of);
            }
        },
    );
}

/// Tells what happens to a value, which may be a state.
#[inline(always)]
pub const fn see<T: ?Sized>(action: Action, site: &'static Site, value: &T) {
    tell(action, site, value as *const T as *const (), type_name::<T>);
}

/// The same, and gives the reference back.
#[inline(always)]
pub const fn seen<'a, T: ?Sized>(
    action: Action,
    site: &'static Site,
    value: &'a mut T,
) -> &'a mut T {
    tell(action, site, value as *const T as *const (), type_name::<T>);
    value
}

/// Tells of a write that has just been made through a value, if that is a pointer.
#[macro_export]
macro_rules! see_raw {
    ($site:expr, $pointer:expr) => {{
        use $crate::machine::write::NoPointer as _;
        $crate::machine::write::Raw(&$pointer).see($site)
    }};
}

/// What may be a pointer that has been written through.
pub struct Raw<'a, P: ?Sized>(pub &'a P);

/// A pointer that can be.
pub trait Writable {
    /// What it points to.
    type Target;

    /// Where that is.
    fn address(&self) -> *const Self::Target;
}

impl<T> Writable for *mut T {
    type Target = T;

    fn address(&self) -> *const T {
        *self
    }
}

impl<T> Writable for &mut T {
    type Target = T;

    fn address(&self) -> *const T {
        &raw const **self
    }
}

impl<T> Writable for NonNull<T> {
    type Target = T;

    fn address(&self) -> *const T {
        self.as_ptr()
    }
}

impl<P: Writable> Raw<'_, P> {
    /// Tells of the write.
    #[inline(always)]
    pub fn see(self, site: &'static Site) {
        tell(
            Action::Written,
            site,
            self.0.address().cast(),
            type_name::<P::Target>,
        );
    }
}

/// What a method call finds for any other value.
pub trait NoPointer: Sized {
    /// Does nothing.
    #[inline(always)]
    fn see(self, _: &'static Site) {}
}

impl<P: ?Sized> NoPointer for Raw<'_, P> {}

/// Says that a new value is no state, and passes it on.
#[inline(always)]
pub fn unrelated<P: Deref>(site: &'static Site, pointer: P) -> P {
    see(Action::Unrelated, site, &*pointer);
    pointer
}

/// A `&mut` whose value is seen again when the statement ends.
pub struct Watched<'a, T: ?Sized> {
    /// Not a reference, so that what the program does with its own reborrow is plain to the optimiser.
    value: *mut T,
    last: Action,
    site: &'static Site,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: it stands for the `&mut`.
unsafe impl<T: ?Sized + Send> Send for Watched<'_, T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized + Sync> Sync for Watched<'_, T> {}

/// Sees a value now, and when the result is dropped.
#[inline(always)]
pub fn watch<'a, T: ?Sized>(
    [now, last]: [Action; 2],
    site: &'static Site,
    value: &'a mut T,
) -> Watched<'a, T> {
    Watched {
        value: seen(now, site, value),
        last,
        site,
        borrow: PhantomData,
    }
}

impl<T: ?Sized> Deref for Watched<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the borrow lasts as long as this does.
        unsafe { &*self.value }
    }
}

impl<T: ?Sized> DerefMut for Watched<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { &mut *self.value }
    }
}

impl<T: ?Sized> Drop for Watched<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        tell(
            self.last,
            self.site,
            self.value as *const (),
            type_name::<T>,
        );
    }
}

/// Stands in for `mem::replace`.
#[inline(always)]
pub const fn replace<T>(site: &'static Site, place: &mut T, value: T) -> T {
    let old = core::mem::replace(seen(Action::Writing, site, place), value);
    see(Action::Written, site, place);
    old
}

/// Stands in for `mem::take`.
#[inline(always)]
pub fn take<T: Default>(site: &'static Site, place: &mut T) -> T {
    replace(site, place, T::default())
}

/// Stands in for `mem::swap`.
#[inline(always)]
pub const fn swap<T>([one_site, other_site]: &'static [Site; 2], one: &mut T, other: &mut T) {
    core::mem::swap(
        seen(Action::Writing, one_site, one),
        seen(Action::Writing, other_site, other),
    );
    see(Action::Written, one_site, one);
    see(Action::Written, other_site, other);
}

/// What `Option::insert` or the like has just given.
#[inline(always)]
pub const fn inserted<T>(option: &mut Option<T>) -> &mut T {
    option.as_mut().expect("it has just been filled")
}

/// Where a field is used, and whose state it leads to.
pub struct Use {
    /// Why.
    pub reason: Reason,
    /// Its `path:line`.
    pub at: &'static str,
    /// The machines.
    pub claims: &'static [Claim],
}

#[inline(never)]
const fn introduce(mut arguments: (&'static Use, TypeName, Watch)) {
    defer(&mut arguments, |(used, base, watch)| {
        for claim in used.claims {
            if claim.owner.is_empty() || mentions(base(), claim.owner) {
                thread::with(|recorder| recorder.claim(used.reason, used.at, claim, watch));
            }
        }
    });
}

/// Whether the name of a type has a path that ends like this.
fn mentions(name: &str, path: &str) -> bool {
    let is_in_path =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | 0x80..);
    let is_at = |at: usize| {
        let rest = name.as_bytes()[at..].strip_prefix(b"::");
        let rest = rest.and_then(|it| it.strip_prefix(path.as_bytes()));
        rest.is_some_and(|it| !it.first().is_some_and(is_in_path))
    };
    (0..name.len()).any(is_at)
}

/// Whether a value's type has this name, whatever its module and its arguments.
#[inline(always)]
pub fn is_of_type<T: ?Sized>(_: &T, name: &str) -> bool {
    crate::name::from_end(type_name::<T>(), &[name]).is_some()
}

/// The name of a value's type. The value need not be there.
#[inline(always)]
pub const fn base<T: ?Sized>(_: Option<&T>) -> TypeName {
    type_name::<T>
}

/// For a field whose owner is certain.
pub const ANY: TypeName = || "";

/// Says that a field leads to a state, and gives the reference back. `base` is the type that it was found from.
#[inline(always)]
pub const fn claim<'a, T: ?Sized>(
    used: &'static Use,
    base: TypeName,
    field: &'a T,
    read: Read<T>,
) -> &'a T {
    introduce((used, base, Watch::new(field, read)));
    field
}

/// The same for a `&mut`.
#[inline(always)]
pub const fn claim_mut<'a, T: ?Sized>(
    used: &'static Use,
    base: TypeName,
    field: &'a mut T,
    read: Read<T>,
) -> &'a mut T {
    introduce((used, base, Watch::new(field, read)));
    field
}

/// The same for a field's first value.
#[inline(always)]
pub const fn born<T>(used: &'static Use, value: T, read: Read<T>) -> T {
    introduce((used, ANY, Watch::new(&raw const value, read)));
    value
}

/// A variable that a pattern has bound to a field.
pub struct Bound<T>(pub T);

impl<'a, T: ?Sized> Bound<&'a &mut T> {
    /// The field.
    pub fn field(self) -> Option<&'a T> {
        Some(self.0)
    }
}

impl<'a, T: ?Sized> Bound<&'a &T> {
    /// The field.
    pub fn field(self) -> Option<&'a T> {
        Some(self.0)
    }
}

/// What a method call finds when the variable is a copy of the field.
pub trait Copied<'a, T> {
    /// Nothing.
    fn field(self) -> Option<&'a T>;
}

impl<'a, T> Copied<'a, T> for Bound<&'a T> {
    fn field(self) -> Option<&'a T> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn an_owner_is_told_from_types_with_like_names() {
        assert!(mentions("&mut net::tcp::Socket<'_>", "tcp::Socket"));
        assert!(mentions("core::pin::Pin<&mut net::Socket>", "Socket"));
        for other in [
            "net::udp::Socket",
            "net::tcp::SocketSet",
            "net::mptcp::Socket",
        ] {
            assert!(!mentions(other, "tcp::Socket"), "{other}");
        }
    }
}
