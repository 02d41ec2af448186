//! From a class diagram to classes with typed features, and the keys that say where the code has them.

use std::sync::Arc;

use itertools::Itertools;

use super::diagram::{Association, Attribute, Class, ClassDiagram, End};
use super::{Objects, Source};
use crate::data::keys::ClassKeys;
use crate::data::variable::named_domain;
use crate::expr::literal::last_name;
use crate::expr::{
    ClassId, Domain, ExprError, Feature, FeatureId, Holding, Lineage, Multiplicity, Role, Type,
};
use crate::settings::{Entries, Text, TomlFile};
use crate::{Place, SpecError, name};

/// How deep classes may inherit.
const DEEPEST: usize = 64;

/// A written type as its items' name, how many it has if that is said, and whether their order counts.
fn parts(written: &str) -> (&str, Option<Multiplicity>, bool) {
    let written = written.trim();
    if let Some((item, count)) = written.strip_suffix(']').and_then(|it| it.rsplit_once('[')) {
        return (
            item.trim(),
            Multiplicity::read(count.trim()).or(Some(Multiplicity::MANY)),
            true,
        );
    }
    let generic = written
        .strip_suffix(['>', ')'])
        .and_then(|it| it.split_once(['<', '(']));
    match generic.map(|(outer, item)| (last_name(outer.trim()), item.trim())) {
        Some(("Option" | "Optional", item)) => (item, Some(Multiplicity::OPTIONAL), false),
        Some((outer, item)) if outer.ends_with("Set") => (item, Some(Multiplicity::MANY), false),
        Some((
            "Vec" | "VecDeque" | "List" | "ArrayList" | "Sequence" | "Bag" | "Collection",
            item,
        )) => (item, Some(Multiplicity::MANY), true),
        _ => (written.trim_end_matches('?'), None, false),
    }
}

impl Objects {
    /// Reads no expression yet.
    pub(crate) fn declare(
        diagram: ClassDiagram,
        keys: &Entries<ClassKeys>,
        file: &TomlFile,
    ) -> Result<Self, SpecError> {
        let mut objects = Self {
            diagram: diagram.clone(),
            ..Self::default()
        };
        let classes = Vec::from_iter(diagram.classes.iter().filter(|it| !it.is_enumeration));
        let mut lineages = vec![None; classes.len()];
        for position in 0..classes.len() {
            objects
                .classes
                .lineages
                .push(lineage(&classes, position, &mut lineages, 0)?);
        }
        for association in &diagram.associations {
            objects.associate(association)?;
        }
        for (position, class) in classes.iter().enumerate() {
            for attribute in &class.attributes {
                objects.add_attribute(ClassId(position), attribute);
            }
        }
        let describe = |it: &Feature| match &it.holds {
            Holding::Attribute(domain) => format!("{} {domain}", it.name),
            Holding::Role(role) => format!("{} {}", it.name, role.multiplicity),
        };
        objects.wording = objects.classes.features.iter().map(describe).collect();
        for (name, keys) in &keys.0 {
            objects.add_source(objects.class_named(name, file)?, keys, file)?;
        }
        Ok(objects)
    }

    pub(super) fn class_named(&self, name: &Text, file: &TomlFile) -> Result<ClassId, SpecError> {
        self.classes.class(name.get_ref()).ok_or_else(|| {
            let cure = name::suggest(
                name.get_ref(),
                self.classes.names(),
                "draw it in the diagram that `classes` names",
            );
            ExprError::new(format!("there is no class `{}`", name.get_ref()), cure)
                .at(&file.place(name))
        })
    }

    fn associate(&mut self, Association { ends, place }: &Association) -> Result<(), SpecError> {
        let [Some(first), Some(second)] = ends.each_ref().map(|it| self.classes.class(&it.class))
        else {
            // A line to an enumeration only shows an attribute's type.
            return Ok(());
        };
        let position = self.classes.features.len();
        for (owner, target, end, opposite) in [
            (second, first, &ends[0], position + 1),
            (first, second, &ends[1], position),
        ] {
            let role = Role {
                target,
                multiplicity: end.multiplicity.unwrap_or(Multiplicity::MANY),
                is_ordered: end.is_ordered,
                opposite: Some(FeatureId(opposite)),
            };
            let name = self.role_name(owner, end, place)?;
            self.classes.features.push(Feature {
                name,
                owner,
                place: place.clone(),
                holds: Holding::Role(role),
            });
        }
        Ok(())
    }

    /// An end with no role has its class's name, with a number where that is taken.
    fn role_name(&self, owner: ClassId, end: &End, place: &Place) -> Result<Arc<str>, SpecError> {
        let is_free = |name: &String| self.classes.feature(owner, name).is_none();
        match &end.role {
            Some(role) if is_free(role) => Ok(role.as_str().into()),
            Some(role) => {
                let message = format!("`{}` has a role `{role}` already", self.classes.name(owner));
                Err(ExprError::new(message, "give one of them another name").at(place))
            }
            None => {
                let bare = end.class.to_lowercase();
                let mut names = [bare.clone()]
                    .into_iter()
                    .chain((2..).map(|number| format!("{bare}{number}")));
                Ok(names.find(is_free).unwrap_or_default().into())
            }
        }
    }

    fn add_attribute(&mut self, owner: ClassId, Attribute { name, of, place }: &Attribute) {
        // People draw a role both as a line and as an attribute.
        if self.classes.feature(owner, name).is_some() {
            return;
        }
        let (item, count, is_ordered) = parts(of);
        let holds = match self.classes.class(last_name(item)) {
            Some(target) => Holding::Role(Role {
                target,
                multiplicity: count.unwrap_or(Multiplicity::OPTIONAL),
                is_ordered,
                opposite: None,
            }),
            None => Holding::Attribute(Domain::Optional(self.domain(of).into())),
        };
        self.classes.features.push(Feature {
            name: name.as_str().into(),
            owner,
            place: place.clone(),
            holds,
        });
    }

    /// A value of a type that is not known is its `Debug` text.
    fn domain(&self, written: &str) -> Domain {
        let (item, count, is_ordered) = parts(written);
        let name = last_name(item);
        let enumeration = self
            .diagram
            .classes
            .iter()
            .find(|it| it.is_enumeration && it.name == name);
        let integers = [
            "Integer",
            "int",
            "EInt",
            "long",
            "short",
            "byte",
            "UnlimitedNatural",
            "u128",
            "i128",
        ];
        match (count, enumeration) {
            (Some(count), _) if count.is_single() => self.domain(item),
            (Some(_), _) if is_ordered => Domain::Sequence(self.domain(item).into(), usize::MAX),
            (Some(_), _) => Domain::Set(self.domain(item).into(), usize::MAX),
            (None, Some(class)) => Domain::Enumeration(
                class
                    .attributes
                    .iter()
                    .map(|it| it.name.as_str().into())
                    .collect(),
            ),
            _ if name::is_among(name, integers) => Domain::Range(i128::MIN, i128::MAX),
            _ if name::is_among(name, ["double", "EDouble", "EFloat"]) => Domain::REALS,
            _ if name == "EBoolean" => Domain::Bool,
            _ => named_domain(name).unwrap_or(Domain::Text),
        }
    }

    /// The type of a parameter or a result. One that is not written fits any.
    pub(super) fn written_type(&self, written: &str) -> Type {
        let (item, count, is_ordered) = parts(written);
        let class = self.classes.class(last_name(item));
        match (
            class.map(|it| self.classes.object_type(it)),
            count.filter(|it| !it.is_single()),
        ) {
            _ if written.is_empty() => Type::Any,
            (None, _) => self.domain(written).value_type(),
            (Some(object), None) => object,
            (Some(object), Some(_)) if is_ordered => Type::Sequence(object.into()),
            (Some(object), Some(_)) => Type::Set(object.into()),
        }
    }

    fn add_source(
        &mut self,
        class: ClassId,
        keys: &ClassKeys,
        file: &TomlFile,
    ) -> Result<(), SpecError> {
        let mut fields = Vec::new();
        for (field, rust) in &keys.fields.0 {
            let refuse = |message: String, cure: String| {
                ExprError::new(message, cure).at(&file.place(field))
            };
            let feature = self
                .classes
                .feature(class, field.get_ref())
                .ok_or_else(|| {
                    let names = self.classes.features(class).map(|(_, it)| &it.name);
                    refuse(
                        format!(
                            "`{}` has no attribute or role `{}`",
                            self.classes.name(class),
                            field.get_ref()
                        ),
                        name::suggest(field.get_ref(), names, "draw it in the class diagram"),
                    )
                })?;
            if keys.rust.is_none() {
                return Err(refuse(
                    "this class has `fields`, and no `rust`".into(),
                    "add `rust = \"self.items.iter()\"`".into(),
                ));
            }
            fields.push((feature, rust.clone()));
        }
        self.sources.extend(keys.rust.clone().map(|rust| Source {
            class,
            rust,
            fields,
        }));
        Ok(())
    }
}

fn lineage(
    classes: &[&Class],
    position: usize,
    known: &mut [Option<Arc<Lineage>>],
    depth: usize,
) -> Result<Arc<Lineage>, SpecError> {
    let (class, id) = (classes[position], ClassId(position));
    if let Some(lineage) = &known[position] {
        return Ok(lineage.clone());
    }
    if depth > DEEPEST {
        let message = format!(
            "`{}` inherits from itself, or from more than {DEEPEST} classes",
            class.name
        );
        return Err(ExprError::new(message, "take a generalisation out").at(&class.place));
    }
    let mut parents = Vec::new();
    for parent in classes
        .iter()
        .positions(|it| class.parents.contains(&it.name))
    {
        parents.push(lineage(classes, parent, known, depth + 1)?);
    }
    let inherited = parents.iter().flat_map(|it| &it.ancestors).copied();
    let ancestors = [id].into_iter().chain(inherited).unique().collect();
    let lineage = Lineage {
        id,
        name: class.name.as_str().into(),
        ancestors,
        parents,
    };
    Ok(known[position].insert(lineage.into()).clone())
}
