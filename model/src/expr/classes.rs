//! The classes that expressions can speak of.

use std::sync::Arc;

use super::domain::Domain;
use super::term::Node;
use super::value::{ClassId, FeatureId, Lineage, Type};
use crate::{Place, name};

/// A class diagram with its queries.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    pub(crate) lineages: Vec<Arc<Lineage>>,
    pub(crate) features: Vec<Feature>,
    pub(crate) queries: Vec<Query>,
}

/// An attribute or a role.
#[derive(Clone, Debug)]
pub struct Feature {
    /// Its name.
    pub name: Arc<str>,
    /// The class that has it.
    pub owner: ClassId,
    /// Where it is drawn.
    pub place: Place,
    /// Which of the two it is.
    pub holds: Holding,
}

/// What a feature holds.
#[derive(Clone, Debug)]
pub enum Holding {
    /// A value.
    Attribute(Domain),
    /// Links to other objects.
    Role(Role),
}

/// One end of an association.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    /// The class at this end.
    pub target: ClassId,
    /// How many objects it may have.
    pub multiplicity: Multiplicity,
    /// Whether their order counts.
    pub is_ordered: bool,
    /// The other end, unless it was drawn as an attribute.
    pub opposite: Option<FeatureId>,
}

/// The least and the most objects of a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiplicity(pub usize, pub Option<usize>);

impl Multiplicity {
    /// `*`.
    pub const MANY: Self = Self(0, None);
    /// `0..1`.
    pub const OPTIONAL: Self = Self(0, Some(1));

    /// Reads `1`, `*`, `0..1` or `1..*`, where `n` and `many` are `*` too.
    pub fn read(text: &str) -> Option<Self> {
        let most = |text: &str| match text {
            "*" | "n" | "N" | "m" | "many" | "-1" => Some(None),
            _ => text.parse().ok().map(Some),
        };
        match text.split_once("..") {
            Some((least, rest)) => Some(Self(least.parse().ok()?, most(rest)?)),
            None => most(text).map(|most| Self(most.unwrap_or(0), most)),
        }
    }

    /// Whether its role gives one object, and no collection.
    pub fn is_single(self) -> bool {
        self.1 == Some(1)
    }

    pub(crate) fn admits(self, count: usize) -> bool {
        count >= self.0 && self.1.is_none_or(|most| count <= most)
    }
}

impl std::fmt::Display for Multiplicity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self(least, None) => write!(f, "{least}..*"),
            Self(least, Some(most)) if least == most => write!(f, "{least}"),
            Self(least, Some(most)) => write!(f, "{least}..{most}"),
        }
    }
}

/// A named expression on an object.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub name: Arc<str>,
    pub owner: ClassId,
    pub parameters: Vec<(Arc<str>, Type)>,
    pub result: Type,
    pub(super) body: Option<Node>,
}

impl Query {
    /// One whose body is not read yet.
    pub fn new(
        name: &str,
        owner: ClassId,
        parameters: Vec<(Arc<str>, Type)>,
        result: Type,
    ) -> Self {
        Self {
            name: name.into(),
            owner,
            parameters,
            result,
            body: None,
        }
    }
}

impl Feature {
    /// Its role, if it is one.
    pub fn role(&self) -> Option<Role> {
        match self.holds {
            Holding::Role(role) => Some(role),
            Holding::Attribute(_) => None,
        }
    }
}

impl Classes {
    /// The class with this name.
    pub fn class(&self, wanted: &str) -> Option<ClassId> {
        let found = self.lineages.iter().find(|it| name::same(&it.name, wanted));
        found.map(|it| it.id)
    }

    /// A class's name.
    pub fn name(&self, class: ClassId) -> &str {
        &self.lineages[class.0].name
    }

    /// Each class's.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.lineages.iter().map(|it| &*it.name)
    }

    /// Whether a class is another, or inherits from it.
    pub fn is_a(&self, class: ClassId, other: ClassId) -> bool {
        self.lineages[class.0].ancestors.contains(&other)
    }

    /// The type of a class's objects.
    pub fn object_type(&self, class: ClassId) -> Type {
        Type::Object(self.lineages[class.0].clone())
    }

    /// A class's own features, and those that it inherits.
    pub fn features(&self, class: ClassId) -> impl Iterator<Item = (FeatureId, &Feature)> {
        let all = self.features.iter().enumerate();
        all.filter(move |(_, it)| self.is_a(class, it.owner))
            .map(|(at, it)| (FeatureId(at), it))
    }

    /// The one of them that has this name.
    pub fn feature(&self, class: ClassId, wanted: &str) -> Option<FeatureId> {
        let found = self
            .features(class)
            .find(|(_, it)| name::same(&it.name, wanted));
        found.map(|(id, _)| id)
    }

    /// The type of what a feature gives.
    pub fn feature_type(&self, feature: FeatureId) -> Type {
        match &self[feature].holds {
            Holding::Attribute(domain) => domain.value_type(),
            Holding::Role(role) if role.multiplicity.is_single() => self.object_type(role.target),
            Holding::Role(role) if role.is_ordered => {
                Type::Sequence(self.object_type(role.target).into())
            }
            Holding::Role(role) => Type::Set(self.object_type(role.target).into()),
        }
    }

    /// The position of the query with this name that is nearest to a class.
    pub(crate) fn query(&self, class: ClassId, wanted: &str) -> Option<usize> {
        let of = |owner| {
            self.queries
                .iter()
                .position(|it| it.owner == owner && *it.name == *wanted)
        };
        self.lineages[class.0]
            .ancestors
            .iter()
            .copied()
            .find_map(of)
    }
}

impl std::ops::Index<FeatureId> for Classes {
    type Output = Feature;
    fn index(&self, id: FeatureId) -> &Feature {
        &self.features[id.0]
    }
}
