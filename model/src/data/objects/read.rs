//! The objects that a run noted. Each class is a list of `{id: 3, salary: 10, boss: Some(2)}`.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::offence::Offence;
use super::{KEY, Objects, Source};
use crate::brackets::compound;
use crate::expr::literal::{field, wrapped};
use crate::expr::{ClassId, FeatureId, Holding, ObjectId, Value, World};

/// An id less the newtypes around it, so that `JobId(3)` finds the item at position 3.
fn bare(mut id: &str) -> &str {
    while let Some(inner) = wrapped(id) {
        id = inner;
    }
    id
}

/// The ids in what a role's expression gave: one, `None`, or a collection.
fn ids(text: &str) -> Vec<&str> {
    match bare(text) {
        "None" => Vec::new(),
        list if list.starts_with(['[', '{']) => compound(list)
            .into_iter()
            .flat_map(|it| it.1)
            .flat_map(ids)
            .collect(),
        id => vec![id],
    }
}

struct Reader<'a, 't> {
    world: World<'a>,
    by_id: HashMap<(ClassId, &'t str), ObjectId>,
    /// Each role as an object has it, before its ids are looked up.
    roles: Vec<(ObjectId, FeatureId, &'t str)>,
    offences: Vec<Offence>,
}

impl Objects {
    /// The objects among a step's values, and their links that lead nowhere or that the other end lacks.
    pub(crate) fn read(&self, noted: &[(String, String)]) -> (World<'_>, Vec<Offence>) {
        let classes = &self.classes;
        let mut reader = Reader {
            world: World::new(classes),
            by_id: HashMap::new(),
            roles: Vec::new(),
            offences: Vec::new(),
        };
        let mut listed = BTreeSet::new();
        for source in &self.sources {
            let own = noted
                .iter()
                .find(|(key, _)| key.strip_prefix(KEY) == Some(classes.name(source.class)));
            if let Some((_, items)) = own.and_then(|(_, text)| compound(text)) {
                listed.insert(source.class);
                items.into_iter().for_each(|it| reader.add(source, it));
            }
        }
        for lineage in &classes.lineages {
            let is_read = self.sources.iter().any(|it| it.class == lineage.id);
            let has_heirs = classes
                .lineages
                .iter()
                .any(|it| it.ancestors[1..].contains(&lineage.id));
            // A class that has heirs and no source of its own has only their objects.
            if !listed.contains(&lineage.id) && (is_read || !has_heirs) {
                reader.world.unlisted.extend(&lineage.ancestors);
            }
        }
        for (object, role, text) in std::mem::take(&mut reader.roles) {
            reader.link(&object, role, text);
        }
        for position in 0..classes.features.len() {
            reader.derive(FeatureId(position));
        }
        (reader.world, reader.offences)
    }
}

impl<'t> Reader<'_, 't> {
    fn object(&mut self, class: ClassId, id: &'t str) -> ObjectId {
        let classes = self.world.classes;
        let object = ObjectId {
            class,
            name: format!("{} {id}", classes.name(class)).into(),
        };
        self.world
            .objects
            .insert(object.clone(), vec![Value::Unknown; classes.features.len()]);
        if self.by_id.insert((class, id), object.clone()).is_some() {
            let message = format!("two objects are {}", object.name);
            self.offences.push(Offence {
                message,
                objects: vec![object.clone()],
                place: None,
            });
        }
        object
    }

    fn add(&mut self, source: &Source, text: &'t str) {
        let classes = self.world.classes;
        let mut fields = compound(text).into_iter().flat_map(|it| it.1).map(field);
        let Some((_, id)) = fields.next() else { return };
        let object = self.object(source.class, bare(id));
        for (name, text) in fields {
            let Some(&(feature, _)) = source
                .fields
                .iter()
                .find(|it| Some(&*classes[it.0].name) == name)
            else {
                continue;
            };
            match &classes[feature].holds {
                Holding::Attribute(domain) => {
                    self.world.objects[&object][feature.0] =
                        domain.read(text).unwrap_or(Value::Unknown)
                }
                Holding::Role(_) => self.roles.push((object.clone(), feature, text)),
            }
        }
    }

    fn link(&mut self, object: &ObjectId, role: FeatureId, text: &'t str) {
        let classes = self.world.classes;
        let (feature, mut linked) = (&classes[role], Vec::new());
        let Some(target) = feature.role().map(|it| it.target) else {
            return;
        };
        for id in ids(text) {
            let mut kinds = classes
                .lineages
                .iter()
                .filter(|it| it.ancestors.contains(&target));
            match kinds.find_map(|it| self.by_id.get(&(it.id, id))) {
                Some(found) => linked.push(Value::Object(found.clone())),
                // Of an object whose class is not read, only its id is known.
                None if self.world.unlisted.contains(&target) => {
                    linked.push(Value::Object(self.object(target, id)))
                }
                None => self.offences.push(Offence {
                    message: format!(
                        "`{}` of {} is {} {id}, which does not exist",
                        feature.name,
                        object.name,
                        classes.name(target)
                    ),
                    objects: vec![object.clone()],
                    place: Some(feature.place.clone()),
                }),
            }
        }
        self.world.objects[object][role.0] = Value::Sequence(linked);
    }

    /// Fills a role in from its opposite where it was not read, and where it was, checks that the two agree.
    fn derive(&mut self, role: FeatureId) {
        let classes = self.world.classes;
        let feature = &classes[role];
        let Some((target, opposite)) = feature
            .role()
            .and_then(|it| Some((it.target, it.opposite?)))
        else {
            return;
        };
        let Ok(others) = self.world.instances(target) else {
            return;
        };
        let mut due: HashMap<ObjectId, Vec<Value>> = HashMap::new();
        for other in others {
            let Value::Sequence(linked) = &self.world.objects[other][opposite.0] else {
                return;
            };
            for it in linked {
                if let Value::Object(own) = it {
                    due.entry(own.clone())
                        .or_default()
                        .push(Value::Object(other.clone()));
                }
            }
        }
        for (object, values) in &mut self.world.objects {
            let due = due.remove(object).unwrap_or_default();
            if values[role.0] == Value::Unknown && classes.is_a(object.class, feature.owner) {
                values[role.0] = Value::Sequence(due);
                continue;
            }
            let present: HashSet<&Value> = values[role.0].items().iter().collect();
            for other in due.iter().filter(|it| !present.contains(it)) {
                let Value::Object(other) = other else {
                    continue;
                };
                self.offences.push(Offence {
                    message: format!(
                        "`{}` of {} has {}, whose `{}` lacks it",
                        classes[opposite].name, other.name, object.name, feature.name
                    ),
                    objects: vec![other.clone(), object.clone()],
                    place: Some(feature.place.clone()),
                });
            }
        }
    }
}
