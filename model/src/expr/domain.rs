//! Variables, and the domains that they draw their values from.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use ordered_float::OrderedFloat;

use super::literal;
use super::value::{Type, Value};
use crate::{brackets, name};

/// The share of a float's size by which it may miss an effect, unless it has a tolerance. That is a few roundings of an `f32`.
const ROUNDING: f64 = 1e-6;
/// The longest collection that [`Domain::values`] lists.
const LONGEST_LISTED: usize = 256;

/// A variable of a machine, or a parameter of an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// What expressions call it.
    pub name: Arc<str>,
    /// The values that it may have.
    pub domain: Domain,
    /// Its value when the machine starts.
    pub initial: Value,
    /// The Rust expression that reads it, if the code has it.
    pub rust: Option<String>,
    /// How far its floats may be from what an effect makes them.
    pub tolerance: Option<OrderedFloat<f64>>,
}

/// Whether a value is the one that is due, but for a tolerance on floats. `before` is what it was worked out from.
fn is_close(due: &Value, found: &Value, before: &Value, tolerance: Option<f64>) -> bool {
    let are_close = |due, found| is_close(due, found, &Value::Unknown, tolerance);
    match (due, found) {
        _ if due == found => true,
        (Value::Real(a), Value::Real(b)) => {
            let size = a
                .abs()
                .max(b.abs())
                .max(before.number().unwrap_or(0.0).abs());
            size.is_finite() && (a - b).abs() <= tolerance.unwrap_or(size * ROUNDING)
        }
        (Value::Record(a), Value::Record(b)) => a.iter().zip(b).all(|(a, b)| are_close(&a.1, &b.1)),
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len()
                && a.iter()
                    .zip(b)
                    .all(|(a, b)| a.0 == b.0 && are_close(&a.1, &b.1))
        }
        (Value::Sequence(a), Value::Sequence(b)) | (Value::Set(a), Value::Set(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_close(a, b))
        }
        _ => false,
    }
}

impl Variable {
    /// One that only the model has, and that starts at its domain's default.
    pub fn new(name: &str, domain: Domain) -> Self {
        Self {
            name: name.into(),
            initial: domain.default_value(),
            domain,
            rust: None,
            tolerance: None,
        }
    }

    /// Whether it has the value that an effect has worked out from the one `before`.
    pub(crate) fn has_effect(&self, due: &Value, found: &Value, before: &Value) -> bool {
        is_close(due, found, before, self.tolerance.map(|it| it.0))
    }

    /// Its value among those that a program noted.
    pub(crate) fn read(&self, noted: &[(String, String)]) -> Value {
        let own = noted.iter().find(|(name, _)| *name == *self.name);
        own.and_then(|(_, text)| self.domain.read(text))
            .unwrap_or(Value::Unknown)
    }

    /// Why it may not have a value, if it may not.
    pub(crate) fn objection(&self, value: &Value) -> Option<String> {
        (!self.domain.contains(value))
            .then(|| format!("{} = {value} is outside {}", self.name, self.domain))
    }
}

/// The values that a variable may have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Domain {
    /// `false` and `true`.
    Bool,
    /// The integers from the first to the second, both included.
    Range(i128, i128),
    /// The floats from the first to the second. NaN is never one of them.
    Reals(OrderedFloat<f64>, OrderedFloat<f64>),
    /// Any string.
    Text,
    /// These, and `None`.
    Optional(Box<Domain>),
    /// Records with these fields, which are sorted by their names.
    Record(Vec<Variable>),
    /// Maps from the first to the second, of at most this many entries.
    Map(Box<Domain>, Box<Domain>, usize),
    /// These names.
    Enumeration(Vec<Arc<str>>),
    /// Sets of at most this many items.
    Set(Box<Domain>, usize),
    /// Sequences of at most this many items.
    Sequence(Box<Domain>, usize),
}

impl Domain {
    /// Every float.
    pub const REALS: Self =
        Self::Reals(OrderedFloat(f64::NEG_INFINITY), OrderedFloat(f64::INFINITY));

    /// Whether it has only booleans, integers and names, alone or in sets and sequences.
    pub fn is_plain(&self) -> bool {
        match self {
            Self::Bool | Self::Range(..) | Self::Enumeration(_) => true,
            Self::Set(item, _) | Self::Sequence(item, _) => item.is_plain(),
            _ => false,
        }
    }

    /// Whether [`Self::values`] has all of them.
    pub fn is_listed(&self) -> bool {
        match self {
            Self::Bool | Self::Range(..) | Self::Enumeration(_) => true,
            Self::Reals(..) | Self::Text | Self::Map(..) => false,
            Self::Optional(inner) => inner.is_listed(),
            Self::Set(item, most) | Self::Sequence(item, most) => {
                item.is_listed() && *most <= LONGEST_LISTED
            }
            Self::Record(fields) => fields.iter().all(|it| it.domain.is_listed()),
        }
    }

    /// Itself, and the domains of all its parts.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        let inner: Vec<&Self> = match self {
            Self::Optional(item) | Self::Set(item, _) | Self::Sequence(item, _) => vec![item],
            Self::Map(key, value, _) => vec![key, value],
            Self::Record(fields) => fields.iter().map(|it| &it.domain).collect(),
            _ => Vec::new(),
        };
        [self]
            .into_iter()
            .chain(inner.into_iter().flat_map(Self::parts))
            .collect()
    }

    /// The type of its values.
    pub fn value_type(&self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Range(..) => Type::Int,
            Self::Reals(..) => Type::Real,
            Self::Text => Type::Text,
            Self::Optional(inner) => inner.value_type(),
            Self::Record(fields) => Type::Record(
                fields
                    .iter()
                    .map(|it| (it.name.clone(), it.domain.value_type()))
                    .collect(),
            ),
            Self::Map(key, value, _) => {
                Type::Map(key.value_type().into(), value.value_type().into())
            }
            Self::Enumeration(names) => Type::Enumeration(names.clone()),
            Self::Set(item, _) => Type::Set(item.value_type().into()),
            Self::Sequence(item, _) => Type::Sequence(item.value_type().into()),
        }
    }

    /// Whether the value is one of its own.
    pub fn contains(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Bool, Value::Bool(_))
            | (Self::Text, Value::Text(_))
            | (Self::Optional(_), Value::Undefined) => true,
            (Self::Optional(inner), value) => inner.contains(value),
            (Self::Reals(low, high), Value::Real(value)) => (low.0..=high.0).contains(&value.0),
            (Self::Record(fields), Value::Record(values)) => fields
                .iter()
                .zip(values)
                .all(|(field, (_, it))| field.domain.contains(it)),
            (Self::Map(key, value, most), Value::Map(entries)) => {
                entries.len() <= *most
                    && entries
                        .iter()
                        .all(|it| key.contains(&it.0) && value.contains(&it.1))
            }
            (Self::Range(low, high), Value::Int(value)) => (low..=high).contains(&value),
            (Self::Enumeration(names), Value::Name(name)) => names.contains(name),
            (Self::Set(item, most), Value::Set(items))
            | (Self::Sequence(item, most), Value::Sequence(items)) => {
                items.len() <= *most && items.iter().all(|value| item.contains(value))
            }
            _ => false,
        }
    }

    /// Every value, smallest first, or only some unless it [is listed](Self::is_listed). There may be very many.
    pub fn values(&self) -> Box<dyn Iterator<Item = Value> + '_> {
        match self {
            Self::Bool => Box::new([false, true].into_iter().map(Value::Bool)),
            Self::Reals(low, high) => {
                let some = [0.0, 1.0].map(|it: f64| it.clamp(low.0, high.0));
                Box::new(some.into_iter().dedup().map(Value::real))
            }
            Self::Text => Box::new(["", "a"].into_iter().map(|it| Value::Text(it.into()))),
            Self::Optional(inner) => Box::new([Value::Undefined].into_iter().chain(inner.values())),
            Self::Record(fields) => Box::new(records(fields).map(Value::Record)),
            Self::Map(key, value, most) => {
                let entries = key
                    .values()
                    .flat_map(|key| value.values().map(move |it| vec![(key.clone(), it)]));
                Box::new(
                    [Vec::new()]
                        .into_iter()
                        .chain(entries.take_while(|_| *most > 0))
                        .map(Value::Map),
                )
            }
            Self::Range(low, high) => Box::new((*low..=*high).map(Value::Int)),
            Self::Enumeration(names) => Box::new(names.iter().cloned().map(Value::Name)),
            Self::Set(item, most) => Box::new(
                (0..=LONGEST_LISTED.min(*most))
                    .flat_map(|length| item.lists(length, true))
                    .map(Value::Set),
            ),
            Self::Sequence(item, most) => Box::new(
                (0..=LONGEST_LISTED.min(*most))
                    .flat_map(|length| item.lists(length, false))
                    .map(Value::Sequence),
            ),
        }
    }

    fn lists(&self, length: usize, ascending: bool) -> Box<dyn Iterator<Item = Vec<Value>> + '_> {
        if length == 0 {
            return Box::new(std::iter::once(Vec::new()));
        }
        Box::new(self.lists(length - 1, ascending).flat_map(move |front| {
            self.values().filter_map(move |next| {
                let fits = !ascending || front.last().is_none_or(|last| *last < next);
                fits.then(|| front.iter().cloned().chain([next]).collect())
            })
        }))
    }

    /// Every value, unless there are more than `most`.
    pub fn few_values(&self, most: usize) -> Option<Vec<Value>> {
        let values = self.values().take(most.saturating_add(1)).collect_vec();
        (values.len() <= most && self.is_listed()).then_some(values)
    }

    /// The value of a variable that declares none: zero if it may be, or else the first.
    pub fn default_value(&self) -> Value {
        if let Self::Record(fields) = self {
            return Value::Record(
                fields
                    .iter()
                    .map(|it| (it.name.clone(), it.initial.clone()))
                    .collect(),
            );
        }
        let zero = Some(Value::Int(0)).filter(|zero| self.contains(zero));
        zero.or_else(|| self.values().next())
            .unwrap_or(Value::Unknown)
    }

    /// Makes a list into a set, where this domain holds sets.
    pub(crate) fn shape(&self, value: Value) -> Value {
        match (self, value) {
            (Self::Optional(inner), value) => inner.shape(value),
            (Self::Set(..), Value::Sequence(items)) => Value::set(items),
            (Self::Sequence(..), Value::Set(items)) => Value::Sequence(items),
            (_, value) => value,
        }
    }

    /// Reads a value as Rust's `Debug` writes it. It has this domain's type, but may lie outside it.
    pub fn read(&self, text: &str) -> Option<Value> {
        let text = text.trim();
        match self {
            Self::Optional(_) if text == "None" => Some(Value::Undefined),
            Self::Optional(inner) => inner.read(
                text.strip_prefix("Some(")
                    .and_then(|it| it.strip_suffix(')'))
                    .unwrap_or(text),
            ),
            Self::Bool | Self::Range(..) | Self::Reals(..)
                if let Some(inside) = literal::wrapped(text) =>
            {
                self.read(inside)
            }
            Self::Reals(..) => text.parse().ok().map(Value::real),
            Self::Text => Some(Value::Text(
                match literal::wrapped(text).and_then(literal::string) {
                    Some(inside) => inside.into(),
                    None => literal::string(text).as_deref().unwrap_or(text).into(),
                },
            )),
            Self::Record(fields) => {
                let written =
                    Vec::from_iter(brackets::compound(text)?.1.into_iter().map(literal::field));
                let read = |field: &Variable| {
                    let (_, text) = written
                        .iter()
                        .find(|(name, _)| *name == Some(&*field.name))?;
                    Some((field.name.clone(), field.domain.read(text)?))
                };
                fields
                    .iter()
                    .map(read)
                    .collect::<Option<_>>()
                    .map(Value::Record)
            }
            // Each entry is a pair.
            Self::Map(key, value, _) => {
                let read = |entry| match brackets::compound(entry)?.1[..] {
                    [first, second] => Some((key.read(first)?, value.read(second)?)),
                    _ => None,
                };
                brackets::compound(text)?
                    .1
                    .into_iter()
                    .map(read)
                    .collect::<Option<_>>()
                    .map(Value::map)
            }
            Self::Bool => text.parse().ok().map(Value::Bool),
            Self::Range(..) => text.parse().ok().map(Value::Int),
            Self::Enumeration(names) => {
                let variant = text.trim_matches('"').split(['(', '{']).next()?.trim();
                let outermost = variant.split('.').next()?;
                let declared = [variant, outermost]
                    .into_iter()
                    .find_map(|it| names.iter().find(|name| name::same(name, it)));
                Some(Value::Name(
                    declared.cloned().unwrap_or_else(|| variant.into()),
                ))
            }
            Self::Set(item, _) | Self::Sequence(item, _) => {
                let inside = text.strip_prefix(['[', '{'])?.strip_suffix([']', '}'])?;
                let items = brackets::items(inside)
                    .into_iter()
                    .map(|text| item.read(text));
                Some(self.shape(Value::Sequence(items.collect::<Option<_>>()?)))
            }
        }
    }
}

fn records(fields: &[Variable]) -> Box<dyn Iterator<Item = Vec<(Arc<str>, Value)>> + '_> {
    let Some((last, others)) = fields.split_last() else {
        return Box::new(std::iter::once(Vec::new()));
    };
    Box::new(records(others).flat_map(move |front| {
        let with = move |value| [&front[..], &[(last.name.clone(), value)]].concat();
        last.domain.values().map(with)
    }))
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("{false, true}"),
            Self::Range(low, high) => write!(f, "{low}..={high}"),
            Self::Reals(..) if *self == Self::REALS => f.write_str("the numbers"),
            Self::Reals(low, high) => write!(f, "{:?}..={:?}", low.0, high.0),
            Self::Text => f.write_str("the strings"),
            Self::Optional(inner) => write!(f, "{inner} and None"),
            Self::Record(fields) => {
                let shown = fields
                    .iter()
                    .map(|it| format!("{}: {}", it.name, it.domain));
                write!(f, "{{ {} }}", shown.format(", "))
            }
            Self::Map(key, value, usize::MAX) => write!(f, "maps from {key} to {value}"),
            Self::Map(key, value, most) => {
                write!(f, "maps of at most {most} from {key} to {value}")
            }
            Self::Set(item, usize::MAX) => write!(f, "sets from {item}"),
            Self::Sequence(item, usize::MAX) => write!(f, "sequences from {item}"),
            Self::Enumeration(names) => write!(f, "{{{}}}", names.join(", ")),
            Self::Set(item, most) => write!(f, "sets of at most {most} from {item}"),
            Self::Sequence(item, most) => write!(f, "sequences of at most {most} from {item}"),
        }
    }
}
