//! Reads the `modelDescription.xml` of an FMU, in FMI 2 or 3.

use roxmltree::{Document, Node};
use statecov_model::name::is_identifier_char;

/// What an FMU says of itself.
#[derive(Clone, Debug)]
pub struct Description {
    /// 2 or 3.
    pub version: u8,
    /// The name of its library.
    pub identifier: String,
    /// What its library checks the description by.
    pub token: String,
    /// Whether its steps may differ in length.
    pub takes_short_steps: bool,
    /// Its variables that are single numbers or booleans.
    pub variables: Vec<Variable>,
}

/// One variable of an FMU.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name as a signal, with `_` for what no name may have.
    pub name: String,
    /// Its value reference.
    pub reference: u32,
    /// What its functions are named after: `Real`, `Float32`, `Boolean` and so on.
    pub kind: String,
    /// What it is to the outside.
    pub causality: Causality,
    /// Whether it may be given a first value.
    pub has_start: bool,
}

/// What a variable is to the outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Causality {
    /// It is set before each step.
    Input,
    /// It is a parameter that may be changed between steps.
    Tunable,
    /// It is a result.
    Output,
    /// Anything else.
    Other,
}

const NUMBERS: [&str; 13] = [
    "Real", "Integer", "Boolean", "Float32", "Float64", "Int8", "UInt8", "Int16", "UInt16",
    "Int32", "UInt32", "Int64", "UInt64",
];

/// `body.v[1]` as `body_v_1`.
pub(super) fn signal_name(name: &str) -> String {
    name.replace(|c| !is_identifier_char(c), "_")
        .trim_end_matches('_')
        .to_owned()
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|it| it.has_tag_name(name))
}

impl Description {
    /// Reads the XML, or says what is wrong with it.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let document = Document::parse(&text)
            .map_err(|error| format!("its description is not XML: {error}"))?;
        let root = document.root_element();
        let (version, token) = match root.attribute("fmiVersion").unwrap_or_default() {
            it if it.starts_with("2.") => (2, "guid"),
            it if it.starts_with("3.") => (3, "instantiationToken"),
            other => return Err(format!("it is for FMI `{other}`")),
        };
        let offered = |name| child(root, "CoSimulation")?.attribute(name);
        let identifier = offered("modelIdentifier");
        let identifier = identifier.ok_or("it is not for co-simulation")?;
        // It becomes part of a path.
        if !identifier
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            return Err(format!("its identifier `{identifier}` is no name of C"));
        }
        let listed = child(root, "ModelVariables")
            .into_iter()
            .flat_map(|it| it.children());
        Ok(Self {
            version,
            identifier: identifier.to_owned(),
            token: root.attribute(token).unwrap_or_default().to_owned(),
            takes_short_steps: matches!(
                offered("canHandleVariableCommunicationStepSize"),
                Some("true" | "1")
            ),
            variables: listed.filter_map(|it| variable(it, version)).collect(),
        })
    }

    /// Where its library for this system may lie in its archive, the best place first.
    pub fn libraries(&self) -> Vec<String> {
        use std::env::consts::{ARCH, DLL_SUFFIX, OS};
        let system = if OS == "macos" { "darwin" } else { OS };
        let mut folders = vec![format!("{ARCH}-{system}")];
        if self.version == 2 {
            folders.push(format!(
                "{}{}",
                system.replace("windows", "win"),
                usize::BITS
            ));
        }
        let library = |folder| format!("binaries/{folder}/{}{DLL_SUFFIX}", self.identifier);
        folders.into_iter().map(library).collect()
    }
}

fn variable(node: Node, version: u8) -> Option<Variable> {
    // FMI 2 has the type inside the variable.
    let typed = if version == 2 {
        node.first_element_child()?
    } else {
        node
    };
    let kind = match (typed.tag_name().name(), version) {
        ("Enumeration", 2) => "Integer",
        ("Enumeration", _) => "Int64",
        (kind, _) if NUMBERS.contains(&kind) && child(node, "Dimension").is_none() => kind,
        _ => return None,
    };
    let variability = node.attribute("variability");
    Some(Variable {
        name: signal_name(node.attribute("name")?),
        reference: node.attribute("valueReference")?.parse().ok()?,
        kind: kind.to_owned(),
        causality: match (node.attribute("causality"), variability) {
            (Some("input"), _) => Causality::Input,
            (Some("output"), _) => Causality::Output,
            (Some("parameter"), Some("tunable")) => Causality::Tunable,
            _ => Causality::Other,
        },
        has_start: typed.has_attribute("start")
            && variability != Some("constant")
            && node.attribute("initial") != Some("calculated"),
    })
}
