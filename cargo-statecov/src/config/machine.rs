//! One `[[machine]]` of statecov.toml, and what its keys give the other crates.

use std::path::{Path, PathBuf};

use path_clean::PathClean;
use statecov_analysis::declaration::Declaration;
use statecov_coverage::gate::{Gate, Target};
use statecov_coverage::{Metric, OwnKeys};
use statecov_model::data::{Declarations, Readers};
use statecov_model::overlay::Names;
use statecov_model::settings::{Placed, Spanned, Text, TomlFile};
use statecov_model::{Overlay, Place};

use super::keys::MachineKeys;
use crate::error::{Error, Result};
use statecov_analysis::parts::{self, Named};

/// One `[[machine]]`.
#[derive(Clone, Default)]
pub struct MachineEntry {
    /// Its `name`, or else that of its type or function.
    pub name: String,
    /// The folder of its statecov.toml; absolute.
    pub folder: PathBuf,
    /// That file.
    pub file: TomlFile,
    /// Its first line.
    pub place: Place,
    /// The code that it declares a machine. None if it adds to a machine that the code declares.
    pub named: Option<Named>,
    /// The keys that the attribute has too, with `name` filled in.
    pub declaration: Declaration,
    /// Its keys as they are written.
    pub keys: MachineKeys,
}

impl MachineEntry {
    pub(super) fn new(
        folder: &Path,
        file: &TomlFile,
        written: Spanned<MachineKeys>,
    ) -> Result<Self> {
        let place = file.place(&written);
        let keys = written.into_inner();
        let refuse = |message, help| Err(Error::new(message).at(&place).help(help));
        let path = keys.r#type.iter().next().or(keys.function.as_deref());
        let Some(name) = keys.name.clone().or(path.map(last_segment)) else {
            let help = "add `type = \"path::to::Type\"`, or the `name` of a machine that the code declares";
            return refuse("this machine has no `type`, `function` or `name`", help);
        };
        let named = if keys.r#type.is_empty() {
            keys.function.clone().map(Named::Function)
        } else if keys.function.is_none() {
            Some(Named::Types(keys.r#type.0.clone()))
        } else {
            return refuse(
                "this machine has both `type` and `function`",
                "keep one of them",
            );
        };
        let mut declaration = Declaration {
            name: Some(name.clone()),
            state: keys.state.clone().unwrap_or_default(),
            event: keys.event.clone(),
            spec: keys.spec.clone().map(Text::into_inner),
            transient: keys.transient.0.clone(),
            names: keys.names.clone(),
            depth: keys.depth.map(|it| it.max(1)),
        };
        if keys.state.is_none() && keys.classes.is_some() && !keys.r#type.is_empty() {
            // Its one state is its type, whatever that type's arguments are.
            (declaration.state, declaration.depth) = ("type".to_owned(), Some(0));
        }
        if named.is_some() && declaration.state.trim().is_empty() {
            let help = "say where the state is, as in `state = \"self.state\"`";
            return refuse("this machine has no `state`", help);
        }
        let steers_probes = keys.state.is_some()
            || keys.event.is_some()
            || keys.depth.is_some()
            || !keys.transient.is_empty()
            || !keys.names.is_empty();
        if named.is_none() && steers_probes {
            return refuse(
                "`state`, `event`, `transient`, `names` and `depth` need a `type` or a `function`",
                "add one, or move these keys to the machine's attribute",
            );
        }
        Ok(Self {
            name,
            folder: folder.into(),
            file: file.clone(),
            place,
            named,
            declaration,
            keys,
        })
    }

    /// An error in this entry.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).at(&self.place)
    }

    /// The file or folder that one of its values names, which must exist.
    pub fn existing(&self, named: &Text) -> Result<PathBuf> {
        let path = self.folder.join(named.get_ref());
        if path.exists() {
            return Ok(path);
        }
        Err(Error::new(format!("there is no file {}", named.get_ref()))
            .at(self.file.place(named))
            .help("give its path from this folder"))
    }

    /// Adds what it says that the diagram leaves out.
    pub fn add_to(&self, overlay: &mut Overlay) {
        let Self { file, keys, .. } = self;
        overlay.strict |= keys.strict;
        for (own, all) in [
            (&keys.aliases, &mut overlay.aliases),
            (&keys.triggers, &mut overlay.triggers),
        ] {
            // Another entry of the machine may have the same key.
            for (drawn, in_code) in own {
                let add =
                    |known: &mut Placed<Names>| known.value.0.extend(in_code.get_ref().0.clone());
                all.entry(drawn.clone())
                    .and_modify(add)
                    .or_insert_with(|| file.placed(in_code));
            }
        }
        overlay
            .allow
            .extend(keys.allow.iter().map(|it| file.placed(it)));
        overlay
            .unimplemented
            .extend(keys.unimplemented.iter().map(|it| file.placed(it)));
    }

    /// What it says of the machine's own code. `shown` gives a path as reports show it.
    pub fn own_keys(&self, shown: impl Fn(&Path) -> String) -> Result<OwnKeys> {
        let mut keys = OwnKeys {
            machine: self.name.clone(),
            event_list: self.keys.event_list.0.clone(),
            ..OwnKeys::default()
        };
        for named in &self.keys.also_count.0 {
            keys.also_count.push(shown(&self.existing(named)?.clean()));
        }
        for written in &self.keys.never {
            let mut never = self.file.placed(written);
            if never.reason.trim().is_empty() || never.states.is_empty() {
                let help = "give its `states`, and a `reason` why it is never done in them";
                return Err(Error::new("this entry lacks a state or a reason")
                    .at(&never.place)
                    .help(help));
            }
            never.value.path = shown(&self.folder.join(&never.path).clean());
            keys.never.push(never);
        }
        Ok(keys)
    }

    /// Its variables, invariants, contracts and aspects, if it has any.
    pub fn data(&self) -> Option<Declarations> {
        let MachineKeys {
            variables,
            invariants,
            events,
            clock,
            aspects,
            classes,
            objects,
            ..
        } = self.keys.clone();
        let data = Declarations {
            file: self.file.clone(),
            variables,
            invariants,
            events,
            clock,
            aspects,
            classes,
            objects,
            readers: Some(Readers {
                classes: statecov_diagrams::classes::read,
                states: statecov_diagrams::read_one,
            }),
        };
        (!data.is_empty()).then_some(data)
    }

    /// Its gates.
    pub fn gates(&self) -> Vec<Gate> {
        let Self { name, keys, .. } = self;
        let mut gates = keys.fail_under.gates(Target::Machine(name.clone()));
        let named = keys.fail_under_in.iter().filter(|(state, _)| *state != "*");
        for (state, minimums) in named.clone() {
            gates.extend(minimums.gates(Target::State(name.clone(), state.clone())));
        }
        for (&metric, least) in keys.fail_under_in.get("*").into_iter().flat_map(|it| &it.0) {
            // A state's own gate on a metric takes the place of this one.
            let exempt = named.clone().filter(|(_, own)| own.0.contains_key(&metric));
            let exempt = exempt.map(|(state, _)| state.clone()).collect();
            gates.push(least.gate(Target::OtherStates(name.clone(), exempt), metric.0));
        }
        for (aspect, least) in &keys.fail_under_aspect {
            gates.push(least.gate(
                Target::Aspect(name.clone(), aspect.clone()),
                Metric::Aspects,
            ));
        }
        for (class, least) in &keys.fail_under_fault_class {
            gates.push(least.gate(
                Target::FaultClass(name.clone(), class.clone()),
                Metric::Aspects,
            ));
        }
        gates
    }
}

/// `Socket` for `tcp::Socket<'a>`.
fn last_segment(path: &str) -> String {
    parts::names(path).pop().unwrap_or_default()
}
