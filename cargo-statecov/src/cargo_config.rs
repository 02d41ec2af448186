//! Cargo's configuration, as far as statecov replaces or extends it.
//!
//! `cargo_config2` reads the files and the variables. This adds what it does not know: `include` and `--config`.

use std::env;
use std::path::{Path, PathBuf};

use cargo_config2::Config;
use serde::Deserialize;

use crate::error::{OnFile, Result};

/// Deeper includes are a cycle, which cargo refuses.
const DEEPEST: usize = 16;

/// The keys that matter here, of one file or one `--config`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Layer {
    include: Vec<Include>,
    build: Build,
    env: toml::Table,
    /// The folder from which its paths start.
    #[serde(skip)]
    base: PathBuf,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Include {
    Path(PathBuf),
    Table { path: PathBuf },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Build {
    build_dir: Option<String>,
    rustc_wrapper: Option<String>,
    rustc_workspace_wrapper: Option<String>,
    rustdocflags: Option<Words>,
    target: Option<Words>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Words {
    Text(String),
    List(Vec<String>),
}

impl Words {
    fn list(&self) -> Vec<String> {
        match self {
            Self::Text(text) => text.split_whitespace().map(str::to_owned).collect(),
            Self::List(list) => list.clone(),
        }
    }
}

/// What cargo will go by.
pub struct CargoConfig {
    /// From the files and the variables alone.
    pub plain: Config,
    /// What those files include, the weakest first.
    included: Vec<Layer>,
    /// From `--config`, the weakest first.
    given: Vec<Layer>,
}

/// A file, after all that it includes. Cargo reports a file that cannot be read.
fn layers_of(file: &Path, depth: usize) -> Vec<Layer> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let mut layer: Layer = toml::from_str(&text).unwrap_or_default();
    layer.base = file.ancestors().nth(2).unwrap_or(file).to_owned();
    with_includes(layer, file.parent().unwrap_or(file), depth)
}

fn with_includes(layer: Layer, folder: &Path, depth: usize) -> Vec<Layer> {
    let mut layers = Vec::new();
    for Include::Path(path) | Include::Table { path } in &layer.include {
        if depth < DEEPEST {
            layers.extend(layers_of(&folder.join(path), depth + 1));
        }
    }
    layers.push(layer);
    layers
}

impl CargoConfig {
    /// `given` are the values of `--config`.
    pub fn load(given: &[String]) -> Result<Self> {
        let plain = Config::load().cannot("read", "cargo's configuration")?;
        let here = env::current_dir().cannot("find", "the current folder")?;
        let mut included = Vec::new();
        for file in cargo_config2::Walk::new(&here) {
            let mut layers = layers_of(&file, 0);
            layers.pop();
            included.splice(0..0, layers);
        }
        let of_value = |value: &String| match here.join(value) {
            file if file.is_file() => layers_of(&file, 0),
            _ => {
                let mut layer: Layer = toml::from_str(value).unwrap_or_default();
                layer.base.clone_from(&here);
                with_includes(layer, &here, 0)
            }
        };
        let given = given.iter().flat_map(of_value).collect();
        Ok(Self {
            plain,
            included,
            given,
        })
    }

    /// A key that has one value. `plain` is what the files and the variables say.
    fn pick<T>(&self, plain: Option<T>, key: impl Fn(&Layer) -> Option<T>) -> Option<T> {
        let last = |layers: &[Layer]| layers.iter().rev().find_map(&key);
        last(&self.given).or(plain).or_else(|| last(&self.included))
    }

    fn program(
        &self,
        variable: &str,
        plain: &Option<PathBuf>,
        key: fn(&Build) -> &Option<String>,
    ) -> Option<PathBuf> {
        // Unlike other variables, these outrank `--config`.
        if env::var_os(variable).is_some() {
            return plain.clone();
        }
        let found = self.pick(plain.clone(), |layer| {
            let name = key(&layer.build).as_ref()?;
            Some(if name.contains(std::path::is_separator) {
                layer.base.join(name)
            } else {
                name.into()
            })
        });
        found.filter(|it| !it.as_os_str().is_empty())
    }

    /// What runs rustc for every crate.
    pub fn wrapper(&self) -> Option<PathBuf> {
        self.program("RUSTC_WRAPPER", &self.plain.build.rustc_wrapper, |it| {
            &it.rustc_wrapper
        })
    }

    /// What runs rustc for the members.
    pub fn workspace_wrapper(&self) -> Option<PathBuf> {
        let plain = &self.plain.build.rustc_workspace_wrapper;
        self.program("RUSTC_WORKSPACE_WRAPPER", plain, |it| {
            &it.rustc_workspace_wrapper
        })
    }

    /// `build.target`.
    pub fn targets(&self) -> Vec<String> {
        let plain = self.plain.build.target.as_ref();
        let plain = plain.map(|all| all.iter().map(|it| it.triple().to_owned()).collect());
        self.pick(plain, |layer| layer.build.target.as_ref().map(Words::list))
            .unwrap_or_default()
    }

    /// Whether `--config` moves the build, which a variable cannot undo.
    pub fn moves_build(&self) -> bool {
        self.given.iter().any(|it| it.build.build_dir.is_some())
    }

    /// Whether `[env]` has a variable.
    pub fn sets(&self, variable: &str) -> bool {
        let mut layers = self.included.iter().chain(&self.given);
        self.plain.env.contains_key(variable) || layers.any(|it| it.env.contains_key(variable))
    }

    /// The flags that rustdoc gets for a target.
    pub fn rustdoc_flags(&self, target: &str) -> Vec<String> {
        let plain = self
            .plain
            .rustdocflags(target)
            .ok()
            .flatten()
            .unwrap_or_default()
            .flags;
        if ["CARGO_ENCODED_RUSTDOCFLAGS", "RUSTDOCFLAGS"]
            .iter()
            .any(|it| env::var_os(it).is_some())
        {
            return plain;
        }
        let of = |layers: &[Layer]| {
            let lists = layers
                .iter()
                .filter_map(|it| it.build.rustdocflags.as_ref());
            Vec::from_iter(lists.flat_map(Words::list))
        };
        [of(&self.included), plain, of(&self.given)].concat()
    }
}
