//! Values and their types.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use itertools::Itertools;
use ordered_float::OrderedFloat;

/// A variable of one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub(crate) usize);

impl VariableId {
    /// The position among the machine's variables.
    pub fn index(self) -> usize {
        self.0
    }
}

/// A class of one machine's class diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub(crate) usize);

/// An attribute or a role of such a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FeatureId(pub(crate) usize);

/// An object. It stays the same from one step to the next.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// Its most special class.
    pub class: ClassId,
    /// What messages call it: `Job 3`, or its name in a model test.
    pub name: Arc<str>,
}

/// A class, with those that it inherits from.
#[derive(Debug, PartialEq, Eq)]
pub struct Lineage {
    /// The class.
    pub id: ClassId,
    /// Its name.
    pub name: Arc<str>,
    /// Itself and all that it inherits from, the nearest first.
    pub ancestors: Vec<ClassId>,
    /// Those that it inherits from directly.
    pub parents: Vec<Arc<Lineage>>,
}

impl Lineage {
    /// The nearest class that both are.
    fn shared(self: &Arc<Self>, other: &Self) -> Option<Arc<Self>> {
        if other.ancestors.contains(&self.id) {
            return Some(self.clone());
        }
        self.parents.iter().find_map(|it| it.shared(other))
    }
}

/// A value. It is shown as an expression would write it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A value that was not recorded.
    Unknown,
    /// Rust's `None`, and OCL's undefined. `Some(x)` is `x`.
    Undefined,
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A float.
    Real(OrderedFloat<f64>),
    /// A string.
    Text(Arc<str>),
    /// A value of an enumeration, spelled as declared.
    Name(Arc<str>),
    /// Sorted, with no item twice.
    Set(Vec<Value>),
    /// Items in order.
    Sequence(Vec<Value>),
    /// Fields, sorted by their names.
    Record(Vec<(Arc<str>, Value)>),
    /// Entries, sorted, with no key twice.
    Map(Vec<(Value, Value)>),
    /// An object.
    Object(ObjectId),
}

impl Value {
    /// This float.
    pub fn real(number: f64) -> Self {
        Self::Real(number.into())
    }

    /// The number as a float, if it is one.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Real(number) => Some(number.0),
            _ => None,
        }
    }

    /// The map of these entries. Of those with one key, the first stays.
    pub fn map(mut entries: Vec<(Value, Value)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self::Map(entries)
    }

    /// The items of a set or a sequence, and else none.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::Set(items) | Self::Sequence(items) => items,
            _ => &[],
        }
    }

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
            Self::Undefined => f.write_str("None"),
            Self::Real(value) => write!(f, "{:?}", value.0),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Record(fields) => {
                let shown = fields.iter().map(|(name, it)| format!("{name}: {it}"));
                write!(f, "{{ {} }}", shown.format(", "))
            }
            Self::Map(entries) => {
                let shown = entries.iter().map(|(key, it)| format!("{key}: {it}"));
                write!(f, "{{{}}}", shown.format(", "))
            }
            Self::Name(name) | Self::Object(ObjectId { name, .. }) => f.write_str(name),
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

/// The type of an expression. A value of any type may be undefined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// `None`, and the items of an empty collection, which fit any type.
    Any,
    /// A boolean.
    Bool,
    /// An integer.
    Int,
    /// A float.
    Real,
    /// A string.
    Text,
    /// These fields, sorted by their names.
    Record(Vec<(Arc<str>, Type)>),
    /// Keys with their values.
    Map(Box<Type>, Box<Type>),
    /// An object of this class.
    Object(Arc<Lineage>),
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
            (Self::Object(a), Self::Object(b)) => a.shared(b).map(Self::Object),
            (Self::Record(a), Self::Record(b)) if a.len() == b.len() => {
                let fields = a.iter().zip(b).map(|((name, a), (other, b))| {
                    Some((name.clone(), a.common(b).filter(|_| name == other)?))
                });
                fields.collect::<Option<_>>().map(Self::Record)
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    pub(crate) fn item(&self) -> Option<&Self> {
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
            Self::Real => f.write_str("a float"),
            Self::Text => f.write_str("a string"),
            Self::Record(fields) => write!(
                f,
                "a record of {}",
                fields.iter().map(|it| &it.0).format(", ")
            ),
            Self::Map(_, value) => write!(f, "a map (each value {value})"),
            Self::Object(class) => write!(f, "an object of {}", class.name),
            Self::Enumeration(names) => write!(f, "one of {}", names.join(", ")),
            Self::Set(item) => write!(f, "a set (each item {item})"),
            Self::Sequence(item) => write!(f, "a sequence (each item {item})"),
        }
    }
}
