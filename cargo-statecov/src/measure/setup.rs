//! The environment in which cargo builds with probes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::toolchain;
use crate::console;
use crate::error::{Error, OnFile, Result};
use crate::options::{CargoWords, Probes};
use crate::probing::{self, Configured, Remote, Settings};
use crate::store::{HELD_VARIABLE, Store};
use crate::workspace::{Member, Workspace};
use statecov_analysis::narrowing::tuple_parts;
use statecov_coverage::{Run, Spec};

const STACK_VARIABLE: &str = "RUST_MIN_STACK";
const CFG_COVERAGE: &str = "--cfg=coverage";

/// The wrapper's settings, stored where it finds them.
pub struct Setup {
    /// What the wrapper was told.
    pub settings: Settings,
    /// What cargo, and the programs that it builds, must have in their environment.
    pub variables: Vec<(&'static str, OsString)>,
    /// Whether the programs send what they run among their output.
    pub is_remote: bool,
    held: OsString,
}

impl Setup {
    /// Prepares probes for every member but those that `unprobed` names. `words` are cargo's.
    pub fn new(
        workspace: &Workspace,
        store: &Store,
        probes: &Probes,
        unprobed: &[String],
        words: &CargoWords,
    ) -> Result<Self> {
        toolchain::check_version(workspace)?;
        let targets = toolchain::targets(workspace, words, probes)?;
        let settings = settings(workspace, store, probes, unprobed)?;
        store.make_data_folder()?;
        let text = serde_json::to_string(&settings).cannot("write", store.settings_file())?;
        console::deliver(text, Some(&store.settings_file()))?;
        let variables = settings.environment(store.target_folder());
        let mut variables = variables.cannot("prepare", store.folder())?;
        // Probes make frames larger, so a test that just fits the usual 2 MiB would overflow.
        let is_set =
            std::env::var_os(STACK_VARIABLE).is_some() || workspace.cargo.sets(STACK_VARIABLE);
        if !is_set && toolchain::is_64_bit(workspace, &targets[0]) && !are_addresses_rationed() {
            variables.push((STACK_VARIABLE, (16 << 20).to_string().into()));
        }
        // Doctests must see the crate as rustc did.
        let mut flags = workspace.cargo.rustdoc_flags(&targets[0]);
        if !probes.no_cfg_coverage && !flags.iter().any(|it| it == CFG_COVERAGE) {
            flags.push(CFG_COVERAGE.to_owned());
            variables.push(("CARGO_ENCODED_RUSTDOCFLAGS", flags.join("\x1f").into()));
        }
        // This overrides a `build.build-dir` of the user's, and moves the build where we pass no `--target-dir`.
        variables.push((
            "CARGO_BUILD_BUILD_DIR",
            settings.build_folder.clone().into(),
        ));
        if let Some(visits) = probes.visits {
            variables.push(("STATECOV_VISITS", visits.to_string().into()));
        }
        Ok(Self {
            settings,
            variables,
            is_remote: targets.iter().any(|it| probing::is_remote(it)),
            held: store.folder().into(),
        })
    }

    /// Has the tests record each detour, if a diagram has history or a state may pass several values on its way.
    pub fn prepare_for(&mut self, run: &Run, specs: &BTreeMap<String, Spec>) {
        let needs_detours = run.machines().iter().any(|(name, machine)| {
            let has_many_parts = || tuple_parts(&machine.code().state_expression).len() > 2;
            specs
                .get(name)
                .is_some_and(|it| it.model.has_history() || has_many_parts())
        });
        if needs_detours {
            self.variables.push(("STATECOV_DETOURS", "1".into()));
        }
    }

    /// A cargo command in this environment. `arguments` start with its subcommand.
    pub(super) fn cargo(&self, workspace: &Workspace, arguments: &[OsString]) -> Command {
        let mut command = self.plain_cargo(workspace, arguments);
        command
            .envs(self.variables.iter().cloned())
            .env(HELD_VARIABLE, &self.held);
        command
    }

    /// The same in the user's environment, so that it builds without probes in the same folder.
    pub(super) fn plain_cargo(&self, workspace: &Workspace, arguments: &[OsString]) -> Command {
        let subcommand = if arguments[0] == "nextest" { 2 } else { 1 };
        let mut command = Command::new(workspace.cargo.plain.cargo());
        command.args(&arguments[..subcommand]);
        let is_archive = |word: &OsString| word.to_string_lossy().starts_with("--archive-file");
        if arguments.starts_with(&["nextest".into(), "archive".into()])
            || !arguments.iter().any(is_archive)
        {
            command.arg("--target-dir").arg(&self.settings.build_folder);
        }
        let rest = &arguments[subcommand..];
        let end = rest
            .iter()
            .position(|word| word == "--")
            .unwrap_or(rest.len());
        command.args(&rest[..end]);
        if workspace.cargo.moves_build() {
            let folder = toml::Value::from(&*self.settings.build_folder.to_string_lossy());
            command.arg(format!("--config=build.build-dir={folder}"));
        }
        command.args(&rest[end..]);
        tracing::debug!(?command);
        command
    }
}

/// Larger stacks would then leave room for fewer threads.
fn are_addresses_rationed() -> bool {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    let limit: Option<u64> = None;
    limit.is_some()
}

/// The settings under which the data files were made. After a `clean`, only `show-env`'s variables tell.
pub(super) fn of_data(workspace: &Workspace, store: &Store) -> Result<Settings> {
    let stored = std::fs::read_to_string(store.settings_file())
        .ok()
        .and_then(|text| serde_json::from_str(&text).ok());
    let mut known = stored.into_iter().chain(Settings::in_environment());
    known
        .find(|it| it.data_folder == store.data_folder())
        .map_or_else(|| settings(workspace, store, &Probes::default(), &[]), Ok)
}

fn remote(workspace: &Workspace) -> Result<Remote> {
    let mut tables = workspace
        .configs
        .iter()
        .filter_map(|it| Some((it.keys.target.as_ref()?, &it.file)));
    let Some((keys, file)) = tables.next() else {
        return Ok(Remote::default());
    };
    if let Some((second, other)) = tables.next() {
        return Err(
            Error::new(format!("{} has a `[target]` already", file.place(keys)))
                .at(other.place(second))
                .help("keep one, which holds for the whole workspace"),
        );
    }
    if keys.get_ref().lacks_room() {
        return Err(
            Error::new("the recorder would leave the log in memory no room")
                .at(file.place(keys))
                .help("make `ram` at least `512B`"),
        );
    }
    Ok(keys.get_ref().remote())
}

fn settings(
    workspace: &Workspace,
    store: &Store,
    probes: &Probes,
    unprobed: &[String],
) -> Result<Settings> {
    let mut machines = Vec::new();
    for entry in workspace.machines() {
        let Some(named) = entry.named.clone() else {
            continue;
        };
        if workspace.member_in(&entry.folder).is_none() {
            return Err(entry
                .error(
                    "a `type` or `function` is looked for in one package, and this folder has none",
                )
                .help("move this entry to a statecov.toml beside that package's Cargo.toml"));
        }
        machines.push(Configured {
            package_folder: entry.folder.clone(),
            named,
            declaration: entry.declaration.clone(),
            place: entry.place.to_string(),
        });
    }
    let reported = Vec::from_iter(workspace.members.iter().filter(|it| !it.is_among(unprobed)));
    // The report leaves out such a member's lines, but not the transitions that it makes.
    let (unreported, probed): (Vec<&Member>, Vec<&Member>) = workspace
        .members
        .iter()
        .partition(|it| it.is_among(unprobed) && !workspace.may_write_state(it, &reported));
    let folders = |members: Vec<&Member>| members.iter().map(|it| it.folder.clone()).collect();
    // Under `show-env` the wrapper is already a statecov.
    let is_users = |wrapper: &PathBuf| {
        !wrapper.starts_with(store.folder())
            && wrapper
                .file_stem()
                .is_none_or(|name| name != env!("CARGO_PKG_NAME"))
    };
    let targets = || workspace.members.iter().flat_map(|it| &it.package.targets);
    let blocks = probes.blocks();
    Ok(Settings {
        root: workspace.root.clone(),
        build_folder: blocks.build_folder(store.build_folder()),
        data_folder: store.data_folder(),
        members: folders(probed),
        unreported: folders(unreported),
        macro_members: folders(workspace.macro_members()),
        examples: targets()
            .filter(|it| it.is_example())
            .map(|it| (it.name.replace('-', "_"), path_clean::clean(&it.src_path)))
            .collect(),
        has_dylib: targets().any(|it| it.is_dylib()),
        no_cfg_coverage: probes.no_cfg_coverage,
        stateful: !machines.is_empty() || workspace.members.iter().any(Member::uses_macros),
        machines,
        values: super::values::wanted(workspace)?,
        with_history: super::values::with_history(workspace)?,
        metrics: probes.metrics,
        include_tests: probes.include_tests,
        include_build_script: probes.include_build_script,
        include_generated: probes.include_generated,
        include_assertions: probes.include_assertions,
        inner_wrapper: workspace.cargo.workspace_wrapper().filter(is_users),
        outer_wrapper: workspace.cargo.wrapper().filter(is_users),
        remote: remote(workspace)?,
        blocks,
        test_modules: probes.test_modules.clone(),
    })
}
