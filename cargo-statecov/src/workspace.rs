//! The user's workspace, as cargo describes it, with its statecov.toml files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, MetadataCommand, Target};
use statecov_analysis::krate::{Crate, with_crate};
use statecov_analysis::load::{Build, slashed};
use statecov_coverage::Run;

use crate::cargo_config::CargoConfig;
use crate::config::{Config, FILE_NAME, MachineEntry};
use crate::console;
use crate::error::{Error, OnFile, Result};
use crate::options::{Flags, Locate, Reporting, Selection};

/// A cargo workspace. All paths are absolute.
pub struct Workspace {
    /// The folder of the root Cargo.toml.
    pub root: PathBuf,
    /// statecov's folder in cargo's target folder.
    pub folder: PathBuf,
    /// Its packages.
    pub members: Vec<Member>,
    /// The statecov.toml files of its root and its packages.
    pub configs: Vec<Config>,
    /// The flags that `[report]` gives.
    report_keys: Flags,
    /// Cargo's own configuration.
    pub cargo: CargoConfig,
}

/// A package of the workspace.
pub struct Member {
    /// The folder of its Cargo.toml.
    pub folder: PathBuf,
    /// Whether cargo takes it when no package is named.
    pub is_default: bool,
    /// What cargo says of it.
    pub package: cargo_metadata::Package,
}

impl Workspace {
    /// Finds the workspace, reads its configuration, and applies cargo's choice of colour.
    pub fn load(locate: &Locate) -> Result<Self> {
        let mut workspace = Self::without_configs(locate)?;
        let mut folders = BTreeSet::from([&workspace.root]);
        folders.extend(workspace.members.iter().map(|member| &member.folder));
        for folder in folders {
            let path = workspace.relative(&folder.join(FILE_NAME));
            workspace.configs.extend(Config::load(folder, &path)?);
        }
        for Config {
            folder, file, keys, ..
        } in &workspace.configs
        {
            let is_root = *folder == workspace.root;
            let flags = keys.report.flags(file, folder, is_root)?;
            if is_root {
                workspace.report_keys = flags;
            }
        }
        Ok(workspace)
    }

    /// Like [`Workspace::load`], for commands that must work while a statecov.toml is broken.
    pub fn without_configs(locate: &Locate) -> Result<Self> {
        let cargo = CargoConfig::load(&locate.config)?;
        let configured = cargo.plain.term.color.map(|color| color.as_str());
        console::set_color(locate.color.as_deref().or(configured).unwrap_or("auto"));
        console::set_quiet(locate.quiet || cargo.plain.term.quiet == Some(true));

        let metadata = metadata(locate)?;
        let target = match &locate.target_dir {
            Some(folder) => std::path::absolute(folder).cannot("find", folder)?,
            None => metadata.target_directory.into(),
        };
        let members = metadata.packages.into_iter().map(|package| Member {
            folder: package
                .manifest_path
                .parent()
                .expect("a file is in a folder")
                .into(),
            is_default: metadata.workspace_default_members.contains(&package.id),
            package,
        });
        Ok(Self {
            root: metadata.workspace_root.into(),
            folder: target.join("statecov"),
            members: members.collect(),
            configs: Vec::new(),
            report_keys: Flags::default(),
            cargo,
        })
    }

    /// The flags of a report: those that are given, and the rest from `[report]`.
    pub fn reporting(&self, given: &Flags) -> Result<Reporting> {
        Reporting::new(&self.report_keys, given)
    }

    /// What `[report]` selects, for a command that is about all states.
    pub fn selection(&self) -> Result<Selection> {
        let mut selection = self.reporting(&Flags::default())?.selection;
        selection.state = None;
        Ok(selection)
    }

    /// Every `[[machine]]`.
    pub fn machines(&self) -> impl Iterator<Item = &MachineEntry> {
        self.configs.iter().flat_map(|config| &config.machines)
    }

    /// The `[[machine]]` entries that have this name.
    pub fn entries(&self, name: &str) -> impl Iterator<Item = &MachineEntry> {
        self.machines().filter(move |entry| entry.name == name)
    }

    /// The package in a folder.
    pub fn member_in(&self, folder: &Path) -> Option<&Member> {
        self.members.iter().find(|member| member.folder == folder)
    }

    /// The proc-macro packages, and the members that they depend on.
    pub fn macro_members(&self) -> Vec<&Member> {
        let is_macro = |it: &&Member| it.package.targets.iter().any(Target::is_proc_macro);
        let macros = self.members.iter().filter(is_macro).collect();
        self.with_dependencies(macros, |kind| kind == DependencyKind::Normal)
    }

    /// Whether a member's code could write the state of a machine that one of `others` declares.
    pub fn may_write_state(&self, member: &Member, others: &[&Member]) -> bool {
        let has_machine = |it: &Member| {
            it.uses_macros() || self.machines().any(|entry| entry.folder == it.folder)
        };
        let reached = self.with_dependencies(vec![member], |_| true);
        let is_reached = |other: &Member| reached.iter().any(|it| it.folder == other.folder);
        others.iter().any(|it| has_machine(it) && is_reached(it))
    }

    /// Some members, and those that they depend on in one of the ways that count.
    fn with_dependencies<'a>(
        &'a self,
        mut pending: Vec<&'a Member>,
        counts: fn(DependencyKind) -> bool,
    ) -> Vec<&'a Member> {
        let mut found = BTreeMap::new();
        while let Some(member) = pending.pop() {
            if found.insert(&member.folder, member).is_some() {
                continue;
            }
            for dependency in &member.package.dependencies {
                if let (true, Some(folder)) = (counts(dependency.kind), &dependency.path) {
                    pending.extend(self.member_in(folder.as_ref()));
                }
            }
        }
        found.into_values().collect()
    }

    /// The root files of each package's integration tests.
    pub fn test_roots(&self) -> BTreeMap<String, BTreeSet<String>> {
        let of_member = |member: &Member| {
            let tests = member.package.targets.iter().filter(|it| it.is_test());
            let roots = tests.map(|it| self.relative(&path_clean::clean(&it.src_path)));
            (member.package.name.to_string(), roots.collect())
        };
        self.members.iter().map(of_member).collect()
    }

    /// Loads a target's source for some work, without a build. Every `cfg` option is taken to be set.
    pub fn with_target<T>(&self, target: &Target, work: impl FnOnce(&Crate) -> T) -> T {
        let build = Build {
            name: &target.name.replace('-', "_"),
            root: &pathdiff::diff_paths(&target.src_path, &self.root).unwrap_or_default(),
            edition: edition(target),
            is_test_target: false,
            hidden: &BTreeSet::new(),
            host: None,
            is_set: &|_| Some(true),
            read: &|path: &Path| std::fs::read_to_string(self.root.join(path)).ok(),
        };
        with_crate(&build, work)
    }

    /// A path as reports show it: from the workspace's root if it lies inside, with `/` between its parts.
    pub fn relative(&self, path: &Path) -> String {
        slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }
}

impl Member {
    /// Whether its code can declare machines with the attribute.
    pub fn uses_macros(&self) -> bool {
        self.package
            .dependencies
            .iter()
            .any(|it| it.name == "statecov")
    }

    /// Whether a run has built any of its files.
    pub fn is_in(&self, run: &Run) -> bool {
        run.files()
            .iter()
            .any(|file| file.package == *self.package.name && file.unbuilt.is_none())
    }

    /// Whether cargo takes it when `-p` gives these specs, or none.
    pub fn is_chosen_by(&self, specs: &[String]) -> bool {
        if specs.is_empty() {
            self.is_default
        } else {
            self.is_among(specs)
        }
    }

    /// Whether one of cargo's package specs, such as `foo`, `foo@1.0` or `foo-*`, means this package.
    pub fn is_among(&self, specs: &[String]) -> bool {
        specs.iter().any(|spec| {
            let (pattern, _version) = spec.split_once('@').unwrap_or((spec, ""));
            *spec == self.package.id.repr
                || wildmatch::WildMatch::new(pattern).matches(&self.package.name)
        })
    }
}

/// Such as 2021.
pub fn edition(target: &Target) -> u16 {
    target.edition.as_str().parse().unwrap_or(2024)
}

/// Without dependencies, cargo resolves nothing: it needs no network and leaves the lockfile alone.
fn metadata(locate: &Locate) -> Result<cargo_metadata::Metadata> {
    let mut command = MetadataCommand::new();
    command.no_deps();
    command.other_options(
        locate
            .config
            .iter()
            .map(|value| format!("--config={value}"))
            .collect::<Vec<_>>(),
    );
    if let Some(path) = &locate.manifest_path {
        command.manifest_path(path);
    }
    tracing::debug!(command = ?command.cargo_command());
    command.exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => {
            let said = anstream::adapter::strip_str(&stderr).to_string();
            Error::new(said.trim().trim_start_matches("error: "))
        }
        error => Error::new(error).help("check that cargo is installed and on the PATH"),
    })
}
