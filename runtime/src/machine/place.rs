//! The places that hold states, so that a write through any reference can be told from its address and type.
//!
//! A place is a value on the way to a state or in it: the instance, a field, what a cell holds, a nested enum.
//! The table has addresses only. A state is always read through a reference that a probe brings.

use core::ptr::{from_ref, null_mut};
use core::sync::atomic::{
    AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, Ordering, Ordering::Relaxed,
};

use super::Machine;
use super::instance::{Instance, advance};
use super::reading::Value;
use crate::index::Index;
use crate::name::{ErasedRead, Exclusion, Stop, TypeName, is_cell_of};
use crate::store::NameId;

/// One machine's place at one address.
pub struct Place {
    pub machine: &'static Machine,
    of: TypeName,
    pub read: ErasedRead,
    pub is_root: bool,
    instance: AtomicPtr<Instance>,
    /// The instance's, when this became its place.
    tenure: AtomicU32,
    /// The place that it lies in or belongs to, which must still lead here.
    parent: AtomicPtr<Place>,
    child: AtomicPtr<Place>,
    /// See [`Fragment`].
    fragment: AtomicU64,
    exclusion: AtomicU8,
    /// What [`Place::is_up_to_date`] compares.
    layout: AtomicU64,
    changes: AtomicU32,
    /// Whether any walk has started here.
    is_walked: AtomicBool,
    bytes: AtomicPtr<Bytes>,
}

/// Where in a state's name the name of a place's value goes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fragment {
    /// The part of a tuple.
    pub part: u8,
    /// How many more levels of nested enums count.
    pub levels: u8,
    /// What stands before it in that part, such as `Open.`.
    pub prefix: Option<NameId>,
}

impl Fragment {
    pub fn pack(self) -> u64 {
        let prefix = self.prefix.map_or(0, |it| u64::from(it) + 1);
        prefix << 16 | u64::from(self.levels) << 8 | u64::from(self.part)
    }
}

/// The states that the values of one byte stand for. Reading a byte is ten times as quick as a walk.
pub struct Bytes {
    key: u64,
    offset: usize,
    values: [AtomicU64; 256],
}

static PLACES: Index<Place, { 1 << 18 }> = Index::new();
/// By the address of the function that reads them.
static BYTES: Index<Bytes, 1024> = Index::new();

fn pointer<T>(to: Option<&'static T>) -> *mut T {
    to.map_or(null_mut(), |to| from_ref(to).cast_mut())
}

#[inline(always)]
fn load<T>(pointer: &AtomicPtr<T>) -> Option<&'static T> {
    // SAFETY: these point into an index, which frees nothing.
    unsafe { pointer.load(Ordering::Acquire).as_ref() }
}

/// Stores a pointer, and says whether it is another.
fn replace<T>(slot: &AtomicPtr<T>, to: Option<&'static T>) -> bool {
    let differs = slot.load(Relaxed) != pointer(to);
    if differs {
        slot.store(pointer(to), Ordering::Release);
    }
    differs
}

impl Place {
    /// Those of any machine and type.
    #[inline(always)]
    pub fn all_at(address: usize) -> impl Iterator<Item = &'static Self> + Clone {
        PLACES.at(address)
    }

    /// The place, if it still belongs to an instance.
    #[inline(always)]
    pub fn find(
        key: u64,
        address: usize,
        of: TypeName,
    ) -> Option<(&'static Self, &'static Instance)> {
        let place = PLACES
            .at(address)
            .find(|it| it.machine.key == key && it.holds(of))?;
        Some((place, place.instance()?))
    }

    /// Whether its value has this type.
    #[inline(always)]
    pub fn holds(&self, of: TypeName) -> bool {
        self.of as usize == of as usize || (self.of)() == of()
    }

    /// Whether this is the type that `Cell::from_mut` makes of its value.
    pub fn is_seen_as_cell(&self, of: TypeName) -> bool {
        is_cell_of(of(), (self.of)())
    }

    pub fn of(&self) -> TypeName {
        self.of
    }

    /// None once the way to the state no longer leads through it.
    #[inline(always)]
    pub fn instance(&self) -> Option<&'static Instance> {
        /// Ends a cycle that stale places could form.
        const DEEPEST: usize = 32;
        let instance = load(&self.instance)
            .filter(|it| it.tenure.load(Relaxed) == self.tenure.load(Relaxed))?;
        let mut place = self;
        for _ in 0..DEEPEST {
            let Some(parent) = load(&place.parent) else {
                break;
            };
            if !core::ptr::eq(parent.child.load(Relaxed), place) {
                return None;
            }
            place = parent;
        }
        Some(instance)
    }

    #[inline(always)]
    pub fn fragment(&self) -> Fragment {
        let word = self.fragment.load(Relaxed);
        Fragment {
            part: word as u8,
            levels: (word >> 8) as u8,
            prefix: (word >> 16).checked_sub(1).map(|it| NameId(it as u32)),
        }
    }

    #[inline(always)]
    pub fn exclusion(&self) -> Exclusion {
        match self.exclusion.load(Relaxed) {
            code if code == Exclusion::Borrow as u8 => Exclusion::Borrow,
            code if code == Exclusion::Lock as u8 => Exclusion::Lock,
            _ => Exclusion::Turn,
        }
    }

    /// Whether the places from here on are as a walk has just found them. Without a layout, any will do.
    #[inline(always)]
    pub fn is_up_to_date(&self, instance: &Instance, layout: Option<u64>) -> bool {
        self.is_walked.load(Relaxed)
            && self.changes.load(Relaxed) == instance.changes.load(Relaxed)
            && layout.is_none_or(|layout| layout == self.layout.load(Relaxed))
    }

    /// The state, if it is a byte whose value has been learnt.
    ///
    /// # Safety
    ///
    /// The pointer must be good for reading a value of the place's type.
    #[inline(always)]
    pub unsafe fn read_byte(&self, value: *const ()) -> Option<Value> {
        let bytes = load(&self.bytes)?;
        // SAFETY: a walk found the state at this offset in a value of this type.
        let byte = unsafe { value.cast::<u8>().add(bytes.offset).read() };
        Value::unpack(bytes.values[usize::from(byte)].load(Relaxed))
    }

    /// Notes that the state is this value whenever the byte at an offset from here is.
    pub fn learn_byte(&self, offset: usize, byte: u8, value: Value) {
        let key = self.machine.key;
        let make = || Bytes {
            key,
            offset,
            values: [const { AtomicU64::new(0) }; 256],
        };
        let bytes = BYTES.find_or_add(
            self.read as usize,
            |it| it.key == key && it.offset == offset,
            make,
        );
        bytes.values[usize::from(byte)].store(value.pack(), Relaxed);
        replace(&self.bytes, Some(bytes));
    }

    /// Makes the stops of a walk an instance's places, and gives the first.
    ///
    /// `start` is the place at which the walk began, if that is one already.
    pub fn register(
        machine: &'static Machine,
        instance: &'static Instance,
        stops: impl Iterator<Item = (Stop, Fragment)>,
        start: Option<&'static Self>,
        layout: u64,
    ) -> Option<&'static Self> {
        let (mut first, mut last, mut has_changed) = (None, None::<&'static Self>, false);
        for (stop, fragment) in stops {
            let is_it = |it: &Self| it.machine.key == machine.key && it.holds(stop.of);
            let place = PLACES.find_or_add(stop.address, is_it, || Self::new(machine, stop));
            // A cell's value has the cell's address, and a newtype's reader may pass one value twice.
            if last.is_some_and(|last| core::ptr::eq(last, place)) {
                continue;
            }
            let parent = last.filter(|_| stop.is_owned);
            if let Some(last) = last {
                has_changed |= replace(&last.child, Some(place).filter(|_| stop.is_owned));
            }
            if !start.is_some_and(|start| core::ptr::eq(start, place)) {
                has_changed |= replace(&place.parent, parent);
                has_changed |= place.fragment.swap(fragment.pack(), Relaxed) != fragment.pack();
                place.exclusion.store(stop.exclusion as u8, Relaxed);
            }
            if place.fragment().prefix.is_some() {
                replace(&place.bytes, None);
            }
            let earlier = load(&place.instance);
            place.tenure.store(instance.tenure.load(Relaxed), Relaxed);
            if replace(&place.instance, Some(instance)) {
                place.is_walked.store(false, Relaxed);
                earlier.inspect(|earlier| advance(&earlier.changes));
            }
            (first, last) = (first.or(Some(place)), Some(place));
        }
        if last.is_some_and(|last| replace(&last.child, None)) || has_changed {
            advance(&instance.changes);
        }
        first.inspect(|first| {
            first.layout.store(layout, Relaxed);
            first.changes.store(instance.changes.load(Relaxed), Relaxed);
            first.is_walked.store(true, Relaxed);
        })
    }

    fn new(machine: &'static Machine, stop: Stop) -> Self {
        Self {
            machine,
            of: stop.of,
            read: stop.read,
            is_root: stop.is_root,
            instance: AtomicPtr::default(),
            tenure: AtomicU32::default(),
            parent: AtomicPtr::default(),
            child: AtomicPtr::default(),
            fragment: AtomicU64::default(),
            exclusion: AtomicU8::default(),
            layout: AtomicU64::default(),
            changes: AtomicU32::default(),
            is_walked: AtomicBool::default(),
            bytes: AtomicPtr::default(),
        }
    }
}
