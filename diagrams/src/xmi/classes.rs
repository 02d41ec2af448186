//! Reads the classes of XMI 2.

use statecov_model::data::objects::{Association, Attribute, Class, ClassDiagram, End, Signature};
use statecov_model::expr::Multiplicity;
use statecov_model::{Problem, SpecError};

use super::store::{Store, class, id, is_extension, is_reference, text, written};
use crate::source::Files;
use crate::xml::Element;

pub fn read(root: &Element, files: &Files<'_>) -> Result<ClassDiagram, SpecError> {
    let (store, mut diagram) = (Store::new(root, files), ClassDiagram::default());
    let elements = root.descendants(is_extension).into_iter();
    for element in elements.filter(|it| !is_reference(it) && it.attribute("xmi.id").is_none()) {
        match class(&element) {
            "Class" | "Interface" | "Enumeration" => {
                diagram.classes.push(read_class(&store, &element)?)
            }
            "Association" => diagram.associations.push(association(&store, &element)?),
            _ => {}
        }
    }
    Ok(diagram)
}

fn name(element: &Element) -> String {
    text(element, "name").unwrap_or_default()
}

/// UML's primitive types are in files that are not at hand, and are known by the end of their address.
fn type_name(store: &Store<'_>, element: &Element) -> Result<String, SpecError> {
    let addresses = written(element, "type");
    let address = addresses.iter().find_map(|it| it.attribute("href"));
    if let Some((_, primitive)) = address
        .filter(|it| it.contains("://"))
        .and_then(|it| it.rsplit_once('#'))
    {
        return Ok(primitive.trim_start_matches('/').to_owned());
    }
    Ok(store
        .each(element, "type")?
        .iter()
        .flatten()
        .map(name)
        .collect())
}

/// A bound that is left out is 1, and a value that is left out is 0.
fn multiplicity(element: &Element) -> Result<Multiplicity, SpecError> {
    let bound = |feature| {
        written(element, feature)
            .first()
            .map_or("1".to_owned(), |it| {
                text(it, "value").unwrap_or("0".to_owned())
            })
    };
    let bounds = format!("{}..{}", bound("lowerValue"), bound("upperValue"));
    Multiplicity::read(&bounds).ok_or_else(|| {
        element.error(
            Problem::Syntax,
            format!("`{bounds}` is no multiplicity"),
            "give whole numbers, or `*`",
        )
    })
}

fn attribute(store: &Store<'_>, element: &Element) -> Result<Attribute, SpecError> {
    Ok(Attribute {
        name: name(element),
        of: format!("{}[{}]", type_name(store, element)?, multiplicity(element)?),
        place: element.place.clone(),
    })
}

fn read_class(store: &Store<'_>, element: &Element) -> Result<Class, SpecError> {
    let mut own = Class {
        name: name(element),
        place: element.place.clone(),
        is_abstract: element.attribute("isAbstract") == Some("true")
            || class(element) == "Interface",
        is_enumeration: class(element) == "Enumeration",
        ..Class::default()
    };
    for (feature, target) in [
        ("generalization", "general"),
        ("interfaceRealization", "contract"),
    ] {
        for link in written(element, feature) {
            own.parents
                .extend(store.all(&link, target)?.iter().map(name));
        }
    }
    for member in [
        written(element, "ownedAttribute"),
        written(element, "ownedLiteral"),
    ]
    .concat()
    {
        if member.attribute("association").is_none() {
            own.attributes.push(attribute(store, &member)?);
        }
    }
    for operation in written(element, "ownedOperation") {
        let mut signature = Signature::default();
        signature.head.name = name(&operation);
        for parameter in written(&operation, "ownedParameter") {
            match parameter.attribute("direction") {
                Some("return") => signature.head.of = attribute(store, &parameter)?.of,
                _ => signature.parameters.push(attribute(store, &parameter)?),
            }
        }
        own.operations.push(signature);
    }
    Ok(own)
}

fn association(store: &Store<'_>, element: &Element) -> Result<Association, SpecError> {
    let mut members = store.all(element, "memberEnd")?;
    if members.is_empty() {
        members = written(element, "ownedEnd");
    }
    let mut ends = Vec::new();
    for member in &members {
        // Tools leave the multiplicity out of an end that nobody has looked at.
        let is_given = ["lowerValue", "upperValue"]
            .iter()
            .any(|it| !written(member, it).is_empty())
            || !name(member).is_empty();
        ends.push(End {
            class: type_name(store, member)?,
            role: text(member, "name"),
            multiplicity: Some(multiplicity(member)?).filter(|_| is_given),
            is_ordered: member.attribute("isOrdered") == Some("true"),
        });
    }
    let ends = ends.try_into().map_err(|_| {
        let message = format!(
            "the association `{}` does not have two ends",
            id(element).unwrap_or_default()
        );
        element.error(
            Problem::Syntax,
            message,
            "make it a class with an association to each",
        )
    })?;
    Ok(Association {
        ends,
        place: element.place.clone(),
    })
}
