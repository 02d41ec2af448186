//! Finds the diagram that a repository already has of a machine.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use statecov_model::{Binding, Code, Model, Overlay, name};
use walkdir::{DirEntry, WalkDir};

use crate::specs;

const EXTENSIONS: [&str; 20] = [
    "mmd", "mermaid", "puml", "plantuml", "pu", "iuml", "wsd", "uml", "scxml", "xmi", "dot", "gv",
    "md", "markdown", "adoc", "txt", "snap", "rs", "drawio", "svg",
];
/// Files of these kinds may be compressed, so their text tells nothing.
const PACKED: [&str; 2] = ["drawio", "svg"];
const LARGEST_FILE: u64 = 2 << 20;

/// The files of a workspace that may hold diagrams.
pub struct Library(Vec<File>);

struct File {
    path: PathBuf,
    /// Its text as names are compared. None if that tells nothing.
    key: Option<String>,
    models: OnceCell<Vec<Model>>,
}

fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_built = name == "node_modules" || entry.path().join("CACHEDIR.TAG").exists();
    entry.depth() == 0 || !(name.starts_with('.') || is_built)
}

impl Library {
    pub fn of(root: &Path) -> Self {
        let walk = WalkDir::new(root).sort_by_file_name().into_iter();
        let file = |entry: DirEntry| {
            let extension = entry.path().extension()?.to_str()?.to_lowercase();
            if !EXTENSIONS.contains(&&*extension) || entry.metadata().ok()?.len() > LARGEST_FILE {
                return None;
            }
            let text = std::fs::read_to_string(entry.path()).ok();
            Some(File {
                path: entry.into_path(),
                key: text
                    .filter(|_| !PACKED.contains(&&*extension))
                    .map(|it| name::key(&it)),
                models: OnceCell::new(),
            })
        };
        Self(
            walk.filter_entry(is_source)
                .flatten()
                .filter_map(file)
                .collect(),
        )
    }

    /// The value of `spec`, from a package's folder, for the diagram that best draws these states.
    pub fn find(&self, states: &[String], package: &Path) -> Option<String> {
        let keys = Vec::from_iter(states.iter().map(|it| name::key(it)));
        let may_draw = |file: &&File| {
            let count = |text: &String| keys.iter().filter(|&it| text.contains(it)).count();
            file.key.as_ref().is_none_or(|it| count(it) > 1)
        };
        let mut found = Vec::new();
        for file in self.0.iter().filter(may_draw) {
            let read = || statecov_diagrams::read(&file.path.to_string_lossy(), &specs::read_file);
            let models = file.models.get_or_init(|| read().unwrap_or_default());
            let path = pathdiff::diff_paths(&file.path, package)?;
            let path = path
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            for (number, model) in (1..).zip(models) {
                let pick = if models.len() > 1 {
                    format!("#{number}")
                } else {
                    String::new()
                };
                let is_near = file.path.starts_with(package);
                found.extend(
                    likeness(model, states).map(|it| ((it, is_near), path.clone() + &pick)),
                );
            }
        }
        // Of equals, the first.
        let best = found.into_iter().rev().max_by_key(|it| it.0);
        best.map(|it| it.1)
    }
}

/// In percent, how many of all the states both have. None unless that is most of each one's.
fn likeness(model: &Model, states: &[String]) -> Option<usize> {
    let code = Code {
        states: states.to_vec(),
        ..Code::default()
    };
    let binding = Binding::new(model, &Overlay::default(), &code);
    let shared = states
        .iter()
        .filter(|it| !binding.meanings(it).is_empty())
        .count();
    let drawn = model.state_ids().filter(|&id| model.is_leaf(id)).count();
    let most = drawn.max(states.len());
    (shared > 1 && 2 * shared >= most).then(|| 100 * shared / most)
}
