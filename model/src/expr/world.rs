//! The objects that there are at one moment, with their attributes and links.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::classes::{Classes, Holding};
use super::fault::Fault;
use super::value::{ClassId, FeatureId, ObjectId, Value};

/// Objects in the order in which they were listed or made.
#[derive(Clone, Debug)]
pub struct World<'a> {
    /// Their classes.
    pub classes: &'a Classes,
    /// For each object a value for each feature of any class. That of a role is a sequence of objects.
    pub(crate) objects: IndexMap<ObjectId, Vec<Value>>,
    /// The classes that may have further objects.
    pub(crate) unlisted: BTreeSet<ClassId>,
}

impl<'a> World<'a> {
    /// One with no objects.
    pub fn new(classes: &'a Classes) -> Self {
        Self {
            classes,
            objects: IndexMap::new(),
            unlisted: BTreeSet::new(),
        }
    }

    /// The objects of a class, and of those that inherit from it.
    pub(crate) fn instances(
        &self,
        class: ClassId,
    ) -> Result<impl Iterator<Item = &ObjectId>, Fault> {
        if self.unlisted.contains(&class) {
            return Err(Fault::Unknown(self.classes.name(class).into()));
        }
        Ok(self
            .objects
            .keys()
            .filter(move |it| self.classes.is_a(it.class, class)))
    }

    /// What an object has for a feature. It is undefined for one that is not there.
    pub(crate) fn navigate(&self, object: &ObjectId, feature: FeatureId) -> Result<Value, Fault> {
        let Some(stored) = self.objects.get(object).map(|it| &it[feature.0]) else {
            return Ok(Value::Undefined);
        };
        let feature = &self.classes[feature];
        match (&feature.holds, stored.items()) {
            _ if *stored == Value::Unknown => Err(Fault::Unknown(feature.name.clone())),
            (Holding::Attribute(_), _) => Ok(stored.clone()),
            (Holding::Role(role), []) if role.multiplicity.is_single() => Ok(Value::Undefined),
            (Holding::Role(role), [only]) if role.multiplicity.is_single() => Ok(only.clone()),
            (Holding::Role(role), _) if role.multiplicity.is_single() => {
                Err(Fault::Several(feature.name.clone()))
            }
            (Holding::Role(role), _) if role.is_ordered => Ok(stored.clone()),
            (Holding::Role(_), linked) => Ok(Value::set(linked.to_vec())),
        }
    }

    /// The objects at one end of an object's links, unless they are not known.
    pub(crate) fn links_mut(
        &mut self,
        object: &ObjectId,
        role: FeatureId,
    ) -> Option<&mut Vec<Value>> {
        match &mut self.objects.get_mut(object)?[role.0] {
            Value::Sequence(linked) => Some(linked),
            _ => None,
        }
    }
}
