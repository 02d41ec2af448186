//! Values, their types, and the finite domains that variables draw them from.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use itertools::Itertools;

use crate::{brackets, name};

/// A variable of one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub(crate) usize);

impl VariableId {
    /// The position among the machine's variables.
    pub fn index(self) -> usize {
        self.0
    }
}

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
}

impl Variable {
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

/// A value. It is shown as an expression would write it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A value that was not recorded.
    Unknown,
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A value of an enumeration, spelled as declared.
    Name(Arc<str>),
    /// Sorted, with no item twice.
    Set(Vec<Value>),
    /// Items in order.
    Sequence(Vec<Value>),
}

impl Value {
    /// The set of these items.
    pub fn set(mut items: Vec<Value>) -> Self {
        items.sort();
        items.dedup();
        Self::Set(items)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("?"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Name(name) => f.write_str(name),
            Self::Set(items) => write!(f, "{{{}}}", items.iter().format(", ")),
            Self::Sequence(items) => write!(f, "[{}]", items.iter().format(", ")),
        }
    }
}

/// A value for each variable of a machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Valuation(pub Vec<Value>);

impl Index<VariableId> for Valuation {
    type Output = Value;
    fn index(&self, id: VariableId) -> &Value {
        &self.0[id.0]
    }
}

impl IndexMut<VariableId> for Valuation {
    fn index_mut(&mut self, id: VariableId) -> &mut Value {
        &mut self.0[id.0]
    }
}

/// The names and values of an event's parameters, in the order of declaring.
pub type Arguments = Vec<(Arc<str>, Value)>;

/// The type of an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// The items of an empty collection, which fit any type.
    Any,
    /// A boolean.
    Bool,
    /// An integer.
    Int,
    /// One of these names.
    Enumeration(Vec<Arc<str>>),
    /// A set.
    Set(Box<Type>),
    /// A sequence.
    Sequence(Box<Type>),
}

impl Type {
    /// The type that holds the values of both, if they can be compared. A list may stand for a set.
    pub(super) fn common(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Any, known) | (known, Self::Any) => Some(known.clone()),
            (Self::Enumeration(a), Self::Enumeration(b)) => {
                let related = a.iter().any(|name| b.contains(name));
                let all = a.iter().chain(b).unique();
                related.then(|| Self::Enumeration(all.cloned().collect()))
            }
            (Self::Sequence(a), Self::Sequence(b)) => Some(Self::Sequence(a.common(b)?.into())),
            (Self::Set(a) | Self::Sequence(a), Self::Set(b) | Self::Sequence(b)) => {
                Some(Self::Set(a.common(b)?.into()))
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    pub(super) fn item(&self) -> Option<&Self> {
        match self {
            Self::Set(item) | Self::Sequence(item) => Some(item),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("anything"),
            Self::Bool => f.write_str("a boolean"),
            Self::Int => f.write_str("an integer"),
            Self::Enumeration(names) => write!(f, "one of {}", names.join(", ")),
            Self::Set(item) => write!(f, "a set (each item {item})"),
            Self::Sequence(item) => write!(f, "a sequence (each item {item})"),
        }
    }
}

/// The values that a variable may have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Domain {
    /// `false` and `true`.
    Bool,
    /// The integers from the first to the second, both included.
    Range(i128, i128),
    /// These names.
    Enumeration(Vec<Arc<str>>),
    /// Sets of at most this many items.
    Set(Box<Domain>, usize),
    /// Sequences of at most this many items.
    Sequence(Box<Domain>, usize),
}

impl Domain {
    /// The type of its values.
    pub fn value_type(&self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Range(..) => Type::Int,
            Self::Enumeration(names) => Type::Enumeration(names.clone()),
            Self::Set(item, _) => Type::Set(item.value_type().into()),
            Self::Sequence(item, _) => Type::Sequence(item.value_type().into()),
        }
    }

    /// Whether the value is one of its own.
    pub fn contains(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Bool, Value::Bool(_)) => true,
            (Self::Range(low, high), Value::Int(value)) => (low..=high).contains(&value),
            (Self::Enumeration(names), Value::Name(name)) => names.contains(name),
            (Self::Set(item, most), Value::Set(items))
            | (Self::Sequence(item, most), Value::Sequence(items)) => {
                items.len() <= *most && items.iter().all(|value| item.contains(value))
            }
            _ => false,
        }
    }

    /// Every value, smallest first. There may be very many.
    pub fn values(&self) -> Box<dyn Iterator<Item = Value> + '_> {
        match self {
            Self::Bool => Box::new([false, true].into_iter().map(Value::Bool)),
            Self::Range(low, high) => Box::new((*low..=*high).map(Value::Int)),
            Self::Enumeration(names) => Box::new(names.iter().cloned().map(Value::Name)),
            Self::Set(item, most) => Box::new(
                (0..=*most)
                    .flat_map(|length| item.lists(length, true))
                    .map(Value::Set),
            ),
            Self::Sequence(item, most) => Box::new(
                (0..=*most)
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
        (values.len() <= most).then_some(values)
    }

    /// The value of a variable that declares none: zero if it may be, or else the first.
    pub fn default_value(&self) -> Value {
        let zero = Some(Value::Int(0)).filter(|zero| self.contains(zero));
        zero.or_else(|| self.values().next())
            .unwrap_or(Value::Unknown)
    }

    /// Makes a list into a set, where this domain holds sets.
    pub(crate) fn shape(&self, value: Value) -> Value {
        match (self, value) {
            (Self::Set(..), Value::Sequence(items)) => Value::set(items),
            (Self::Sequence(..), Value::Set(items)) => Value::Sequence(items),
            (_, value) => value,
        }
    }

    /// Reads a value as Rust's `Debug` writes it. It has this domain's type, but may lie outside it.
    pub fn read(&self, text: &str) -> Option<Value> {
        let text = text.trim();
        match self {
            // A newtype, or `Some`.
            Self::Bool | Self::Range(..) if text.ends_with(')') => {
                self.read(text.trim_end_matches(')').rsplit('(').next()?)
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

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("{false, true}"),
            Self::Range(low, high) => write!(f, "{low}..={high}"),
            Self::Enumeration(names) => write!(f, "{{{}}}", names.join(", ")),
            Self::Set(item, most) => write!(f, "sets of at most {most} from {item}"),
            Self::Sequence(item, most) => write!(f, "sequences of at most {most} from {item}"),
        }
    }
}
