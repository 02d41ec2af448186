//! Finds the files of requirements, reads the TOML ones, and checks the refinements.

use std::collections::HashMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use statecov_model::overlay::Names;
use statecov_model::settings::{self, Spanned, TextOr, TomlFile};
use statecov_model::{Loader, Place, Problem, SpecError, name};

use super::columns::ColumnKeys;
use super::requirement::MANUAL;
use super::{LinkKind, Requirement, Requirements, sheet};

/// The value of `requirements` in statecov.toml.
pub type RequirementFiles = Spanned<TextOr<SourceKeys>>;

/// Files of requirements.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceKeys {
    /// One CSV or TOML file, or a list of them.
    file: Names,
    /// The encoding of the CSV files, such as `windows-1252`; by default UTF-8.
    encoding: Option<String>,
    /// The headings of the columns, where they are not the usual ones.
    #[serde(default)]
    columns: Box<ColumnKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileKeys {
    #[serde(alias = "requirements")]
    requirement: Vec<Spanned<RequirementKeys>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RequirementKeys {
    id: Names,
    #[serde(default, alias = "text", alias = "description")]
    title: String,
    machine: Option<String>,
    #[serde(default)]
    signals: Names,
    #[serde(default)]
    refines: Names,
    #[serde(default)]
    states: Names,
    #[serde(default, alias = "transitions")]
    arrows: Names,
    #[serde(default)]
    events: Names,
    #[serde(default)]
    tests: Names,
}

impl Requirements {
    /// Reads the files that the key `requirements` names in each statecov.toml.
    pub fn load<'a>(
        configs: impl IntoIterator<Item = (&'a TomlFile, &'a RequirementFiles)>,
        loader: Loader<'_>,
    ) -> Result<Self, Vec<SpecError>> {
        let mut all = Self::default();
        for (config, key) in configs {
            all.add_named_in(config, key, loader)
                .map_err(|error| vec![error.named_at(config.place(key))])?;
        }
        all.link_refinements()?;
        Ok(all)
    }

    fn add_named_in(
        &mut self,
        config: &TomlFile,
        key: &RequirementFiles,
        loader: Loader<'_>,
    ) -> Result<(), SpecError> {
        let place = config.place(key);
        let usual = ColumnKeys::default();
        let (files, label, columns) = match key.get_ref() {
            TextOr::Text(file) => (std::slice::from_ref(file), &None, &usual),
            TextOr::More(keys) => (&*keys.file.0, &keys.encoding, &*keys.columns),
        };
        let label = label.as_deref().unwrap_or("utf-8");
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).ok_or_else(|| {
            let message = format!("there is no encoding `{label}`");
            SpecError::new(
                Problem::Unsupported,
                &place,
                message,
                "write a name such as `windows-1252`",
            )
        })?;
        let mut headings = Vec::new();
        for path in files.iter().map(|file| config.beside(file)) {
            let place = Place::new(path.to_string_lossy(), 0);
            let read = if path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            {
                from_toml(&path, loader)?
            } else {
                let bytes = settings::load(&path, loader)?;
                let (text, _, is_garbled) = encoding.decode(&bytes);
                if is_garbled {
                    let cure =
                        "save it as CSV UTF-8, or name its `encoding` under `[requirements]`";
                    return Err(SpecError::new(
                        Problem::Syntax,
                        &place,
                        format!("the file is not {label}"),
                        cure,
                    ));
                }
                let sheet = sheet::read(&place, &text, columns, &mut self.warnings)?;
                headings.extend(sheet.headings);
                sheet.requirements
            };
            if read.is_empty() {
                return Err(SpecError::new(
                    Problem::Syntax,
                    &place,
                    "the file has no requirement",
                    "add one",
                ));
            }
            self.list.extend(read);
        }
        // A misspelt heading would leave its links out of the goals.
        if let Some(missing) = columns.named().find(|it| !name::is_among(it, &headings)) {
            let message = format!("no table of requirements has the column `{missing}`");
            let cure = name::suggest(missing, &headings, "write a heading of the table");
            return Err(SpecError::new(Problem::Reference, &place, message, cure));
        }
        Ok(())
    }

    fn link_refinements(&mut self) -> Result<(), Vec<SpecError>> {
        let mut errors = Vec::new();
        let mut refuse = |requirement: &Requirement, message: String, cure: String| {
            errors.push(SpecError::new(
                Problem::Reference,
                &requirement.place,
                message,
                cure,
            ));
        };
        let mut positions = HashMap::new();
        for (position, requirement) in self.list.iter().enumerate() {
            if let Some(first) = positions.insert(requirement.id.to_lowercase(), position) {
                let message = format!(
                    "`{}` is also the id at {}",
                    requirement.id, self.list[first].place
                );
                refuse(
                    requirement,
                    message,
                    "give each requirement an id of its own".into(),
                );
            }
        }
        self.refinements = vec![Vec::new(); self.list.len()];
        for (position, requirement) in self.list.iter().enumerate() {
            for parent in &requirement.refines {
                if let Some(&parent) = positions.get(&parent.to_lowercase()) {
                    self.refinements[parent].push(position);
                    continue;
                }
                let near = name::nearest(
                    parent,
                    self.list
                        .iter()
                        .map(|it| &*it.id)
                        .filter(|id| *id != requirement.id),
                );
                let cure = near.map_or("write the id of another requirement".into(), |id| {
                    format!("did you mean `{id}`?")
                });
                refuse(
                    requirement,
                    format!(
                        "`{}` refines `{parent}`, which is not there",
                        requirement.id
                    ),
                    cure,
                );
            }
        }
        let mut is_ordered = vec![false; self.list.len()];
        for position in self.refinements_first() {
            is_ordered[position] = true;
        }
        // Each one that is left has a refinement that is left, so following those ends up in a circle.
        let left = |candidates: &[usize]| {
            candidates
                .iter()
                .copied()
                .find(|&position| !is_ordered[position])
        };
        let first = is_ordered.iter().position(|is_ordered| !is_ordered);
        if let Some(position) =
            std::iter::successors(first, |&at| left(&self.refinements[at])).nth(self.list.len())
        {
            let requirement = &self.list[position];
            refuse(
                requirement,
                format!("`{}` refines itself in the end", requirement.id),
                "break the circle".into(),
            );
        }
        if errors.is_empty() {
            Ok(())
        } else {
            Err(errors)
        }
    }

    /// The positions, each after all that refine it. Those in or above a circle are left out.
    pub(super) fn refinements_first(&self) -> Vec<usize> {
        let mut parents = vec![Vec::new(); self.list.len()];
        for (parent, children) in self.refinements.iter().enumerate() {
            for &child in children.iter() {
                parents[child].push(parent);
            }
        }
        let mut waiting: Vec<usize> = self.refinements.iter().map(Vec::len).collect();
        let mut order: Vec<usize> = (0..waiting.len())
            .filter(|&position| waiting[position] == 0)
            .collect();
        let mut next = 0;
        while let Some(&child) = order.get(next) {
            next += 1;
            for &parent in &parents[child] {
                waiting[parent] -= 1;
                if waiting[parent] == 0 {
                    order.push(parent);
                }
            }
        }
        order
    }
}

fn from_toml(path: &Path, loader: Loader<'_>) -> Result<Vec<Requirement>, SpecError> {
    let file = TomlFile::open(path, loader)?;
    let read = |written: Spanned<RequirementKeys>| {
        let place = file.place(&written);
        let keys = written.into_inner();
        let kinds = [
            LinkKind::State,
            LinkKind::Arrow,
            LinkKind::Event,
            LinkKind::Test,
            LinkKind::Signal,
        ];
        let lists = kinds.into_iter().zip([
            keys.states,
            keys.arrows,
            keys.events,
            keys.tests,
            keys.signals,
        ]);
        let links = lists
            .flat_map(|(kind, names)| names.0.into_iter().map(move |name| (kind, name)))
            .collect();
        let Ok([id]) = <[String; 1]>::try_from(keys.id.0) else {
            return Err(SpecError::new(
                Problem::Syntax,
                &place,
                "a requirement has one id",
                "write `id = \"R1\"`",
            ));
        };
        Ok(Requirement {
            id,
            title: keys.title,
            refines: keys.refines.0,
            machine: keys.machine,
            links,
            place,
        })
    };
    file.parse::<FileKeys>(MANUAL)?
        .requirement
        .into_iter()
        .map(read)
        .collect()
}
