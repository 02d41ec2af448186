//! The `[report]` table.

use std::collections::BTreeMap;
use std::path::Path;

use clap::{Arg, ArgAction};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use statecov_model::settings::{Entries, TomlFile};

use crate::error::{Error, Result};
use crate::options::{Flags, Reporting};

/// A value for each of some flags.
#[derive(Default, Deserialize, JsonSchema)]
pub struct ReportKeys(#[schemars(schema_with = "by_flag")] Entries<toml::Value>);

fn by_flag(_: &mut SchemaGenerator) -> Schema {
    let property = |flag: &Arg| {
        let types: &[&str] = match flag.get_action() {
            ArgAction::SetTrue => &["boolean"],
            ArgAction::Append => &["string", "array"],
            _ => &["string", "number"],
        };
        let help = flag.get_help().map(ToString::to_string);
        json_schema!({ "description": help.unwrap_or_default(), "type": types })
    };
    let keys = Reporting::keys();
    let properties = BTreeMap::from_iter(keys.iter().map(|(name, flag)| (name, property(flag))));
    json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
}

impl ReportKeys {
    /// The flags that it stands for. `folder` is that of its file.
    pub fn flags(&self, file: &TomlFile, folder: &Path, is_at_root: bool) -> Result<Flags> {
        let (mut flags, mut errors) = (Flags::default(), Vec::new());
        let Some((first, _)) = self.0.0.first() else {
            return Ok(flags);
        };
        if !is_at_root {
            return Err(Error::new(
                "a report is of the whole workspace, and this `[report]` is one package's",
            )
            .at(file.place(first))
            .help("move it to a statecov.toml beside the workspace's Cargo.toml"));
        }
        for (key, value) in &self.0.0 {
            let added = flags.add_key(key.get_ref(), value, folder);
            errors.extend(added.map_err(|error| error.at(file.place(key))).err());
        }
        Error::check_all(errors)?;
        let help = "the keys of `[report]` go together as their flags do";
        Reporting::new(&flags, &Flags::default())
            .map_err(|it| it.at(file.place(first)).help(help))?;
        Ok(flags)
    }
}
