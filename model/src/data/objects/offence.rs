//! What is wrong with some objects, and those objects as a report shows them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Place;
use crate::expr::{ObjectId, Value, World};

/// The most objects that one violation shows.
const MOST_SHOWN: usize = 12;

/// One thing that is wrong.
#[derive(Clone, Debug)]
pub struct Offence {
    /// What it is.
    pub message: String,
    /// The objects at fault, if there are any.
    pub objects: Vec<ObjectId>,
    /// Where the spec says otherwise, if that is one line.
    pub place: Option<Place>,
}

/// An object at fault, as statecov.json has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShownObject {
    /// Its class and its id.
    pub name: String,
    /// Each attribute with its value.
    pub attributes: Vec<(String, String)>,
    /// Each role with the name of an object there that is shown too.
    pub links: Vec<(String, String)>,
}

/// The objects that have too few or too many links.
pub(crate) fn broken_multiplicities(world: &World<'_>) -> Vec<Offence> {
    let mut offences = Vec::new();
    for (object, values) in &world.objects {
        for (id, feature) in world.classes.features(object.class) {
            let (Some(role), Value::Sequence(linked)) = (feature.role(), &values[id.0]) else {
                continue;
            };
            if !role.multiplicity.admits(linked.len()) {
                let others = linked.iter().filter_map(|it| match it {
                    Value::Object(other) => Some(other),
                    _ => None,
                });
                offences.push(Offence {
                    message: format!(
                        "{} has {} as `{}`, against {}",
                        object.name,
                        linked.len(),
                        feature.name,
                        role.multiplicity
                    ),
                    objects: [object].into_iter().chain(others).cloned().collect(),
                    place: Some(feature.place.clone()),
                });
            }
        }
    }
    offences
}

/// The first objects of some offences, with the links among them.
pub(crate) fn show(world: &World<'_>, offences: &[Offence]) -> Vec<ShownObject> {
    let all = offences.iter().flat_map(|it| &it.objects).unique();
    let shown = all
        .filter(|it| world.objects.contains_key(*it))
        .take(MOST_SHOWN)
        .collect_vec();
    let show = |object: &ObjectId| {
        let mut own = ShownObject {
            name: object.name.to_string(),
            ..ShownObject::default()
        };
        for (id, feature) in world.classes.features(object.class) {
            let value = &world.objects[object][id.0];
            if feature.role().is_some() {
                let linked = value
                    .items()
                    .iter()
                    .filter(|it| matches!(it, Value::Object(other) if shown.contains(&other)));
                own.links
                    .extend(linked.map(|it| (feature.name.to_string(), it.to_string())));
            } else if *value != Value::Unknown {
                own.attributes
                    .push((feature.name.to_string(), value.to_string()));
            }
        }
        own
    };
    shown.iter().copied().map(show).collect()
}
