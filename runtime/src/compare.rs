//! The taps on a comparison's operands, which count the three places next to its boundary.
//!
//! A tap must accept any type, even one not yet inferred, so it has no bound. It passes on the operand's
//! address and the function that names its type, and the name tells numbers from the rest.

#![allow(improper_ctypes_definitions, reason = "only Rust calls these")]

use core::any::type_name;
#[cfg(not(statecov_remote))]
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::count::{Moment, hit_at, hit_large_vector};
use crate::layout::chunk;

/// Set in a probe's number when the tapped operand is the right one.
const FLIPPED: u64 = 1 << 63;

pub(crate) type TypeName = fn() -> &'static str;

/// What each tap saw last: a tag in the high bits and a [`Shape`] in the low byte.
#[cfg(not(statecov_remote))]
static SHAPES: [AtomicU64; 1 << 13] = [const { AtomicU64::new(0) }; 1 << 13];

/// Says whose type rustc names in a message. See `probing/operands.rs` of the command.
pub struct OperandLabel<const LABEL: u64>;

/// The type of a comparison's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Number {
    Other,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    Char,
    F32,
    F64,
}

impl Number {
    /// The type with this code.
    #[inline]
    fn of(code: u8) -> Self {
        use Number::*;
        const ALL: [Number; 14] = [
            Other, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, Char, F32, F64,
        ];
        ALL.get(usize::from(code)).copied().unwrap_or(Other)
    }
}

/// A [`Number`] in the low four bits, and the count of references before it in the high four.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
struct Shape(u8);

impl Shape {
    fn named(name: &str) -> Self {
        let (mut name, mut references) = (name, 0);
        while let Some(rest) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
            (name, references) = (rest, references + 1);
        }
        let number = match name {
            _ if references > 15 => Number::Other,
            "isize" if size_of::<isize>() == 4 => Number::I32,
            "usize" if size_of::<usize>() == 4 => Number::U32,
            "i8" => Number::I8,
            "i16" => Number::I16,
            "i32" => Number::I32,
            "i64" | "isize" => Number::I64,
            "i128" => Number::I128,
            "u8" => Number::U8,
            "u16" => Number::U16,
            "u32" => Number::U32,
            "u64" | "usize" => Number::U64,
            "u128" => Number::U128,
            "char" => Number::Char,
            "f32" => Number::F32,
            "f64" => Number::F64,
            _ => Number::Other,
        };
        Self(if number == Number::Other {
            0
        } else {
            number as u8 | references << 4
        })
    }

    #[inline(always)]
    fn number(self) -> Number {
        Number::of(self.0 & 15)
    }

    /// A target has no memory for a cache.
    #[cfg(statecov_remote)]
    fn cached(_tap: u64, _name: TypeName) -> Option<Self> {
        None
    }

    #[cfg(not(statecov_remote))]
    #[inline(always)]
    fn cached(tap: u64, name: TypeName) -> Option<Self> {
        let entry = SHAPES[tap as usize % SHAPES.len()].load(Relaxed);
        let code = entry ^ (tap ^ name as usize as u64) << 8;
        u8::try_from(code).ok().map(Self)
    }

    #[inline(always)]
    fn of(tap: u64, name: TypeName) -> Self {
        Self::cached(tap, name).unwrap_or_else(|| Self::remember(tap, name))
    }

    #[cold]
    fn remember(tap: u64, name: TypeName) -> Self {
        let shape = Self::named(name());
        #[cfg(not(statecov_remote))]
        {
            let entry = (tap ^ name as usize as u64) << 8 | u64::from(shape.0);
            SHAPES[tap as usize % SHAPES.len()].store(entry, Relaxed);
        }
        shape
    }

    /// An integer as itself, except that `u128` is moved down into range; a float as its bits.
    ///
    /// # Safety
    ///
    /// The address must hold a value of this shape.
    #[inline(always)]
    unsafe fn read(self, mut at: *const u8) -> i128 {
        // SAFETY: the caller's promise.
        unsafe {
            for _ in 0..self.0 >> 4 {
                at = *at.cast();
            }
            match self.number() {
                Number::Other => 0,
                Number::I8 => (*at.cast::<i8>()).into(),
                Number::I16 => (*at.cast::<i16>()).into(),
                Number::I32 => (*at.cast::<i32>()).into(),
                Number::I64 => (*at.cast::<i64>()).into(),
                Number::I128 => *at.cast(),
                Number::U8 => (*at).into(),
                Number::U16 => (*at.cast::<u16>()).into(),
                Number::U32 | Number::Char => (*at.cast::<u32>()).into(),
                Number::U64 => (*at.cast::<u64>()).into(),
                Number::U128 => *at.cast::<i128>() ^ i128::MIN,
                Number::F32 => f64::from(*at.cast::<f32>()).to_bits().into(),
                Number::F64 => (*at.cast::<u64>()).into(),
            }
        }
    }
}

/// Where two values of one type lie, if next to the boundary: -1, 0 or 1.
#[inline(always)]
fn nearness(number: Number, a: i128, b: i128) -> Option<i64> {
    match number {
        Number::Other => None,
        Number::F32 | Number::F64 => {
            let (a, b) = (f64::from_bits(a as u64), f64::from_bits(b as u64));
            let width = (0.01 * a.abs().max(b.abs())).max(1e-5);
            let near = a == b || ((a - b).abs() <= width && width.is_finite());
            near.then(|| i64::from(a > b) - i64::from(a < b))
        }
        _ => a
            .checked_sub(b)
            .filter(|difference| (-1..=1).contains(difference))
            .map(|near| near as i64),
    }
}

/// The probe for a nearness.
#[inline(always)]
fn probe(tap: u64, nearness: i64) -> u64 {
    let nearness = if tap & FLIPPED == 0 {
        nearness
    } else {
        -nearness
    };
    (tap & !FLIPPED).wrapping_add_signed(1 + nearness)
}

#[inline(always)]
fn count(moment: Moment, tap: u64, nearness: Option<i64>) {
    /// Apart, so that an operand far from the boundary saves no register.
    #[inline(never)]
    extern "C" fn near(moment: Moment, tap: u64, nearness: i64) {
        hit_at(moment, probe(tap, nearness), ());
    }
    if let Some(nearness) = nearness {
        near(moment, tap, nearness);
    }
}

/// The same for two values of any type.
#[inline(always)]
fn count_any(moment: Moment, tap: u64, number: Number, a: i128, b: i128) {
    match (number, nearness(number, a, b)) {
        (Number::F32 | Number::F64, Some(nearness)) => {
            hit_large_vector(moment, probe(tap, nearness), chunk::OF_FLOATS)
        }
        (_, nearness) => count(moment, tap, nearness),
    }
}

/// A left operand that waits for the right one.
#[derive(Clone, Copy)]
pub struct Operand {
    value: i128,
    number: Number,
    moment: Moment,
}

impl Operand {
    /// What a function's cell starts as.
    pub const NONE: Self = Self {
        value: 0,
        number: Number::Other,
        moment: Moment::NOW,
    };
}

/// Runs `$usual` with `$value` as the operand, if its cached shape is a plain integer of at most 64 bits.
///
/// Each type gets its own copy of the code, and every other case is a tail call, so nothing is saved or
/// widened on the way.
macro_rules! by_integer {
    ($shape:expr, |$read:ident| $usual:expr, $otherwise:expr) => {
        by_integer!($shape, $read, $usual, $otherwise, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, Char u32)
    };
    ($shape:expr, $read:ident, $usual:expr, $otherwise:expr, $($number:ident $type:ty),*) => {
        match $shape {
            $(Some(Shape(code)) if code == Number::$number as u8 => {
                // SAFETY: the shape is that of the operand's type.
                let $read = |at: *const u8| (Number::$number, i128::from(unsafe { *at.cast::<$type>() }));
                $usual
            })*
            _ => $otherwise,
        }
    };
}

#[inline(always)]
fn count_integers(moment: Moment, tap: u64, a: i128, b: i128) {
    let difference = a - b;
    count(
        moment,
        tap,
        (-1..=1).contains(&difference).then_some(difference as i64),
    );
}

// SAFETY, in all that follow: the generic taps below pass each address with the name of its own type.

#[inline(never)]
pub(crate) unsafe extern "C" fn tap_against(
    moment: Moment,
    at: *const u8,
    name: TypeName,
    literal: i64,
    tap: u64,
) {
    #[inline(never)]
    unsafe extern "C" fn any(
        moment: Moment,
        at: *const u8,
        name: TypeName,
        literal: i64,
        tap: u64,
    ) {
        let shape = Shape::of(tap, name);
        let literal = i128::from(literal)
            ^ if shape.number() == Number::U128 {
                i128::MIN
            } else {
                0
            };
        count_any(
            moment,
            tap,
            shape.number(),
            unsafe { shape.read(at) },
            literal,
        );
    }
    by_integer!(
        Shape::cached(tap, name),
        |read| count_integers(moment, tap, read(at).1, literal.into()),
        unsafe { any(moment, at, name, literal, tap) }
    )
}

#[inline(never)]
pub(crate) unsafe extern "C" fn tap_left(
    moment: Moment,
    at: *const u8,
    name: TypeName,
    cell: &mut Operand,
    tap: u64,
) {
    #[inline(never)]
    unsafe extern "C" fn any(
        moment: Moment,
        at: *const u8,
        name: TypeName,
        cell: &mut Operand,
        tap: u64,
    ) {
        let shape = Shape::of(tap + 1, name);
        *cell = Operand {
            value: unsafe { shape.read(at) },
            number: shape.number(),
            moment,
        };
    }
    let mut keep = |(number, value)| {
        *cell = Operand {
            value,
            number,
            moment,
        }
    };
    by_integer!(
        Shape::cached(tap + 1, name),
        |read| keep(read(at)),
        unsafe { any(moment, at, name, cell, tap) }
    )
}

#[inline(never)]
pub(crate) unsafe extern "C" fn tap_right(at: *const u8, name: TypeName, left: &Operand, tap: u64) {
    #[inline(never)]
    unsafe extern "C" fn any(at: *const u8, name: TypeName, left: &Operand, tap: u64) {
        let shape = Shape::of(tap, name);
        if shape.number() == left.number {
            count_any(left.moment, tap, left.number, left.value, unsafe {
                shape.read(at)
            });
        }
    }
    let shape = Shape::cached(tap, name).filter(|shape| shape.0 == left.number as u8);
    by_integer!(
        shape,
        |read| count_integers(left.moment, tap, left.value, read(at).1),
        unsafe { any(at, name, left, tap) }
    )
}

#[inline(never)]
pub(crate) unsafe extern "C" fn tap_pair(
    moment: Moment,
    a: *const u8,
    name: TypeName,
    b: *const u8,
    other: TypeName,
    tap: u64,
) {
    #[inline(never)]
    unsafe extern "C" fn any(
        moment: Moment,
        a: *const u8,
        name: TypeName,
        b: *const u8,
        other: TypeName,
        tap: u64,
    ) {
        let mut left = Operand::NONE;
        unsafe {
            tap_left(moment, a, name, &mut left, tap);
            tap_right(b, other, &left, tap);
        }
    }
    // One function names one type. Two may too, and are then found alike the long way.
    let shape = Shape::cached(tap, other).filter(|_| name as usize == other as usize);
    if shape != Some(Shape(Number::Other as u8)) {
        by_integer!(
            shape,
            |read| count_integers(moment, tap, read(a).1, read(b).1),
            unsafe { any(moment, a, name, b, other, tap) }
        )
    }
}

/// Taps an operand whose other side is an integer literal.
#[inline(always)]
pub fn against<T: ?Sized>(moment: Moment, operand: &T, literal: i64, tap: u64) -> &T {
    // SAFETY: the name is that of the operand's type.
    unsafe {
        tap_against(
            moment,
            operand as *const T as *const u8,
            type_name::<T>,
            literal,
            tap,
        )
    };
    operand
}

/// Taps an operand whose other side is a plain name, which can be read twice.
#[inline(always)]
pub fn pair<'a, T: ?Sized, U: ?Sized>(
    moment: Moment,
    operand: &'a T,
    other: &U,
    tap: u64,
) -> &'a T {
    let (a, b) = (
        operand as *const T as *const u8,
        other as *const U as *const u8,
    );
    // SAFETY: each name is that of its operand's type.
    unsafe { tap_pair(moment, a, type_name::<T>, b, type_name::<U>, tap) };
    operand
}

/// Taps a left operand.
#[inline(always)]
pub fn left<'a, T: ?Sized>(moment: Moment, operand: &'a T, cell: &mut Operand, tap: u64) -> &'a T {
    // SAFETY: the name is that of the operand's type.
    unsafe {
        tap_left(
            moment,
            operand as *const T as *const u8,
            type_name::<T>,
            cell,
            tap,
        )
    };
    operand
}

/// Taps the right operand that goes with [`left`].
#[inline(always)]
pub fn right<'a, T: ?Sized>(operand: &'a T, left: &Operand, tap: u64) -> &'a T {
    // SAFETY: the name is that of the operand's type.
    unsafe { tap_right(operand as *const T as *const u8, type_name::<T>, left, tap) };
    operand
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near<T>(a: T, b: T) -> Option<i64> {
        let shape = Shape::named(type_name::<T>());
        // SAFETY: the shape is that of `T`.
        unsafe {
            nearness(
                shape.number(),
                shape.read((&raw const a).cast()),
                shape.read((&raw const b).cast()),
            )
        }
    }

    #[test]
    fn integers_are_near_only_within_one_even_at_the_extremes() {
        assert_eq!(
            [near(4_u8, 5), near(5_i16, 5), near(6_usize, 5), near(7, 5)],
            [Some(-1), Some(0), Some(1), None]
        );
        assert_eq!(
            [
                near(i128::MIN, i128::MAX),
                near(u128::MAX, 0),
                near(0, u64::MAX),
                near(255_u8, 0)
            ],
            [None; 4]
        );
        assert_eq!(near(1_u128 << 127, (1 << 127) - 1), Some(1));
        assert_eq!([near(&&'a', &&'b'), near("a", "a")], [Some(-1), None]);
    }

    #[test]
    fn floats_are_near_within_one_percent_or_a_small_floor() {
        assert_eq!(
            [
                near(99.5, 100.0),
                near(98.9, 100.0),
                near(0.000_009_f32, 0.0)
            ],
            [Some(-1), None, Some(1)]
        );
        assert_eq!(
            [
                near(f64::NAN, 1.0),
                near(f64::INFINITY, 1.0),
                near(0.000_02, 0.0)
            ],
            [None; 3]
        );
    }
}
