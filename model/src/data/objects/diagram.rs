//! A class diagram as it is drawn, whatever its format.

use crate::brackets::{compound, split_unnested};
use crate::expr::Multiplicity;
use crate::{Place, name};

/// Classes and the associations between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClassDiagram {
    /// The classes, in the order in which they are first named.
    pub classes: Vec<Class>,
    /// The associations.
    pub associations: Vec<Association>,
}

/// A class or an enumeration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Class {
    /// Its name.
    pub name: String,
    /// Where it is first named.
    pub place: Place,
    /// Whether only the classes that inherit from it have objects.
    pub is_abstract: bool,
    /// Whether its attributes are the values of an enumeration.
    pub is_enumeration: bool,
    /// The names of those that it inherits from.
    pub parents: Vec<String>,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// Its operations.
    pub operations: Vec<Signature>,
}

/// An attribute, or a parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// Its type as it is written, such as `Option<Job>` or `Job[1..*]`. It may be empty.
    pub of: String,
    /// Where it is written.
    pub place: Place,
}

/// The head of an operation or a query.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// Its name and the type of its result.
    pub head: Attribute,
    /// Its parameters.
    pub parameters: Vec<Attribute>,
}

/// Links between the objects of two classes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Association {
    /// Its two ends.
    pub ends: [End; 2],
    /// Where it is drawn.
    pub place: Place,
}

/// One end of an association.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct End {
    /// The class there.
    pub class: String,
    /// What the other end calls its objects.
    pub role: Option<String>,
    /// How many of them one object of the other end has.
    pub multiplicity: Option<Multiplicity>,
    /// Whether their order counts.
    pub is_ordered: bool,
}

impl ClassDiagram {
    /// The class with this name, which is added if there is none.
    pub fn class(&mut self, name: &str, place: &Place) -> &mut Class {
        let position = self.classes.iter().position(|it| it.name == name);
        match position {
            Some(position) => &mut self.classes[position],
            None => self.classes.push_mut(Class {
                name: name.to_owned(),
                place: place.clone(),
                ..Class::default()
            }),
        }
    }
}

impl Attribute {
    /// Reads `name: Type`, `Type name` or a name alone, less any first value.
    pub fn read(text: &str, place: &Place) -> Option<Self> {
        let text = text.split('=').next()?.trim();
        let colon = text
            .split_once(':')
            .filter(|(_, rest)| !rest.starts_with(':'));
        let (name, of) = colon
            .or(text.rsplit_once(' ').map(|(of, name)| (name, of)))
            .unwrap_or((text, ""));
        name::is_identifier(name.trim()).then(|| Self {
            name: name.trim().to_owned(),
            of: of.trim().to_owned(),
            place: place.clone(),
        })
    }
}

impl Signature {
    /// Reads `name(parameters): Type` or `Type name(parameters)`, where all but the name is optional.
    pub fn read(text: &str, place: &Place) -> Option<Self> {
        let Some(close) = text
            .match_indices(')')
            .map(|(at, _)| at)
            .find(|&at| compound(&text[..=at]).is_some())
        else {
            return Attribute::read(text, place).map(|head| Self {
                head,
                parameters: Vec::new(),
            });
        };
        let (front, inside) = text[..close].split_once('(')?;
        let mut head = Attribute::read(front, place)?;
        head.of += text[close + 1..]
            .trim_start_matches([' ', ':', '-', '>'])
            .trim();
        let written = split_unnested(inside, &[','])
            .into_iter()
            .filter(|it| !it.ends_with("self"));
        let parameters = written
            .map(|it| Attribute::read(it, place))
            .collect::<Option<_>>()?;
        Some(Self { head, parameters })
    }
}
