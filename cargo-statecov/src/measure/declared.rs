//! Checks that each `[[machine]]` found the code that it is about.

use statecov_coverage::Run;
use statecov_instrument::unit::Unit;
use statecov_model::name;

use crate::error::{Error, Result};
use crate::probing::{Configured, Settings};
use crate::workspace::Workspace;
use statecov_analysis::lex;
use statecov_analysis::parts::{self, Named};

const MOST_SUGGESTED: usize = 5;

/// Refuses a `type` or `function` that its package was built without.
pub(super) fn check_found(
    workspace: &Workspace,
    settings: &Settings,
    units: &[Unit],
) -> Result<()> {
    let mut errors = Vec::new();
    for (position, machine) in settings.machines.iter().enumerate() {
        let own: Vec<&Unit> = units
            .iter()
            .filter(|unit| workspace.root.join(&unit.package_folder) == machine.package_folder)
            .collect();
        let mut declared = own.iter().flat_map(|unit| &unit.machines);
        // A package that was not built says nothing about its machines.
        if !own.is_empty() && !declared.any(|it| it.configured == Some(position)) {
            errors.push(not_found(machine, &own).at(&machine.place));
        }
    }
    Error::check_all(errors)
}

fn not_found(machine: &Configured, units: &[&Unit]) -> Error {
    let (kind, wanted) = match &machine.named {
        Named::Types(paths) => ("type", &paths[0]),
        Named::Function(path) => ("function", path),
    };
    let paths = || {
        units
            .iter()
            .flat_map(|unit| &unit.paths)
            .map(String::as_str)
    };
    if paths().any(|path| path == wanted.trim_start_matches("crate::")) {
        return Error::new(format!(
            "this build has no function that makes a step of `{wanted}`"
        ))
        .help("name the type whose methods take `self`, and turn on the features that they need");
    }
    let near = near_paths(wanted, paths());
    let help = if near.is_empty() {
        "write the path where it is defined, from the crate's root, and turn on the features that it needs"
            .to_owned()
    } else {
        format!("did you mean `{}`?", near.join("` or `"))
    };
    Error::new(format!(
        "package `{}` has no {kind} `{wanted}`",
        units[0].package
    ))
    .help(help)
}

/// The paths that end in much the same name, the most alike first.
fn near_paths<'a>(wanted: &str, paths: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let last = |path: &str| parts::names(path).pop().unwrap_or_default();
    let mut near: Vec<&str> = paths
        .filter(|path| name::nearest(&last(wanted), [&*last(path)]).is_some())
        .collect();
    near.sort_by_cached_key(|path| {
        (
            strsim::levenshtein(&last(wanted), &last(path)),
            strsim::levenshtein(wanted, path),
            *path,
        )
    });
    near.dedup();
    near.truncate(MOST_SUGGESTED);
    near
}

/// [`check_attached`] before any test, unless a macro may yet turn out to declare the machine.
pub(super) fn check_attached_early(workspace: &Workspace, run: &Run) -> Result<()> {
    let may_declare = |source: &str| {
        ["macro_rules", "statecov"]
            .iter()
            .all(|word| lex::words(source).any(|it| it == *word))
    };
    if run.files().iter().any(|file| may_declare(&file.source)) {
        Ok(())
    } else {
        check_attached(workspace, run)
    }
}

/// Refuses an entry with only a `name` that no machine of its package has, since its spec would check nothing.
pub fn check_attached(workspace: &Workspace, run: &Run) -> Result<()> {
    let mut errors = Vec::new();
    for entry in workspace.machines() {
        let is_built = match workspace.member_in(&entry.folder) {
            Some(member) => member.is_in(run),
            None => workspace
                .members
                .iter()
                .all(|it| !it.is_default || it.is_in(run)),
        };
        // Classes that no code is read for are a model on its own.
        let is_model = entry.keys.classes.is_some()
            && entry.keys.spec.is_none()
            && !entry.keys.objects.0.iter().any(|(_, it)| it.is_read());
        if is_built
            && !is_model
            && entry.named.is_none()
            && !run.machines().contains_key(&entry.name)
        {
            errors.push(
                entry
                    .error(format!("the code declares no machine `{}`", entry.name))
                    .help("add `type` and `state` to declare it here")
                    .suggest(&entry.name, run.machines().keys()),
            );
        }
    }
    Error::check_all(errors)
}
