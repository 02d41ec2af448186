//! The machines of a workspace, as its source shows them. Nothing is built.

use std::cell::OnceCell;
use std::path::PathBuf;

use cargo_metadata::{Metadata, MetadataCommand, Target};
use statecov_analysis::declaration::Declared;
use statecov_analysis::parts::Wanted;
use statecov_coverage::Run;
use statecov_coverage::Spec;
use statecov_instrument::krate::{self, Request};
use statecov_instrument::options::Options;
use statecov_instrument::unit::Unit;
use statecov_model::Code;
use statecov_model::expr::Variable;
use statecov_testgen::survey::{self, Dependency, Survey};

use crate::error::{Error, Result};
use crate::specs;
use crate::workspace::{Member, Workspace, edition};

/// A machine to write tests for.
#[derive(Default)]
pub struct MachineUnderTest<'w> {
    /// Its name.
    pub name: String,
    /// Its spec, if it has one.
    pub spec: Option<Spec>,
    /// Its variables and contracts, if it has those and no diagram.
    pub undrawn: Option<Spec>,
    /// What its code declares; empty if that is not found.
    pub code: Code,
    /// Its code, if that is found.
    pub source: Option<Source<'w>>,
}

/// Where a machine's code is.
pub struct Source<'w> {
    /// Its package.
    pub member: &'w Member,
    /// Its crate.
    pub target: &'w Target,
    /// Its impls.
    pub parts: Vec<Declared>,
}

impl<'w> MachineUnderTest<'w> {
    /// Every machine of the libraries and programs, and those that only statecov.toml knows.
    pub fn all(workspace: &'w Workspace) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = Vec::new();
        for member in &workspace.members {
            let mut targets: Vec<&Target> = member
                .package
                .targets
                .iter()
                .filter(|it| is_product(it))
                .collect();
            targets.sort_by_key(|target| target.is_bin());
            for target in targets {
                let package_folder = workspace.relative(&member.folder);
                let unit = Unit {
                    package_folder,
                    machines: declared(workspace, member, target),
                    ..Unit::default()
                };
                for (name, machine) in Run::new(vec![unit]).map_err(Error::new)?.machines() {
                    if all.iter().all(|known| known.name != *name) {
                        let parts = machine
                            .parts
                            .iter()
                            .map(|part| part.declared.clone())
                            .collect();
                        let any = specs::load_any(workspace, name, machine.spec())?;
                        let (spec, undrawn) = match any {
                            Some(it) if !it.is_drawn() => (None, Some(it)),
                            drawn => (drawn, None),
                        };
                        let source = Some(Source {
                            member,
                            target,
                            parts,
                        });
                        all.push(Self {
                            name: name.clone(),
                            spec,
                            undrawn,
                            code: machine.code(),
                            source,
                        });
                    }
                }
            }
        }
        for entry in workspace.machines() {
            if all.iter().all(|known| known.name != entry.name) {
                let spec = specs::load(workspace, &entry.name, None)?;
                all.push(Self {
                    name: entry.name.clone(),
                    spec,
                    ..Self::default()
                });
            }
        }
        Ok(all)
    }

    /// The machines of a package that are not configured yet, in the order wanted.
    pub fn of_wanted(workspace: &Workspace, member: &'w Member, wanted: &[Wanted]) -> Vec<Self> {
        let targets = member.package.targets.iter().filter(|it| is_product(it));
        let found: Vec<_> = targets
            .map(|target| (target, parts(workspace, target, wanted)))
            .collect();
        let subject = |wanted: &Wanted| {
            let source = found.iter().find_map(|(target, all)| {
                let parts: Vec<Declared> = all
                    .iter()
                    .filter(|it| it.configured == Some(wanted.position))
                    .cloned()
                    .collect();
                (!parts.is_empty()).then_some(Source {
                    member,
                    target,
                    parts,
                })
            });
            Self {
                source,
                ..Self::default()
            }
        };
        wanted.iter().map(subject).collect()
    }

    /// The machine that is named, or else the only one. Those with a spec come first.
    pub fn pick(workspace: &'w Workspace, wanted: Option<&str>, needs_spec: bool) -> Result<Self> {
        let mut all = Self::all(workspace)?;
        if needs_spec || (wanted.is_none() && all.iter().any(|it| it.spec.is_some())) {
            all.retain(|it| it.spec.is_some());
        }
        specs::narrow(
            wanted,
            &mut all,
            |it| &it.name,
            "with a spec",
            specs::NO_SPEC,
        )?;
        if all.len() > 1 {
            return Err(Error::new(if needs_spec {
                "several machines have a spec"
            } else {
                "there are several machines"
            })
            .help(specs::name_one_of(&all, |it| &it.name)));
        }
        Ok(all.remove(0))
    }

    /// Its spec, with or without a diagram.
    pub fn any_spec(&self) -> Option<&Spec> {
        self.spec.as_ref().or(self.undrawn.as_ref())
    }

    /// The parameters that its spec declares for an event.
    pub fn parameters(&self, event: &str) -> &[Variable] {
        let declared = self.any_spec().and_then(|spec| spec.data.event(event));
        declared.map_or(&[], |event| &event.parameters)
    }

    /// Its code, or an error that says it was not found.
    pub fn source(&self) -> Result<&Source<'w>> {
        self.source.as_ref().ok_or_else(|| {
            Error::new(format!("the code of machine `{}` was not found", self.name)).help(
                "check its `type`; a machine that only a macro declares needs one in statecov.toml",
            )
        })
    }
}

impl Source<'_> {
    /// What code outside the crate calls it.
    pub fn crate_name(&self) -> String {
        self.target.name.replace('-', "_")
    }

    /// What the code offers a test. Dependencies are read only if `for_stubs`.
    pub fn survey(&self, workspace: &Workspace, for_stubs: bool) -> Survey {
        let metadata = OnceCell::new();
        let find = |name: &str| {
            let manifest = &self.member.package.manifest_path;
            let load = || {
                if !for_stubs {
                    return None;
                }
                tracing::debug!(%manifest, "running cargo metadata");
                MetadataCommand::new().manifest_path(manifest).exec().ok()
            };
            dependency(metadata.get_or_init(load).as_ref()?, self.member, name)
        };
        workspace.with_target(self.target, |krate| {
            survey::survey(krate, &self.parts, &find)
        })
    }
}

fn is_product(target: &Target) -> bool {
    !(target.is_test()
        || target.is_bench()
        || target.is_example()
        || target.is_custom_build()
        || target.is_proc_macro())
}

fn declared(workspace: &Workspace, member: &Member, target: &Target) -> Vec<Declared> {
    let own = workspace
        .machines()
        .filter(|entry| entry.folder == member.folder)
        .enumerate();
    let wanted: Vec<Wanted> = own
        .filter_map(|(position, it)| {
            Some(Wanted {
                position,
                named: it.named.as_ref()?,
                declaration: &it.declaration,
            })
        })
        .collect();
    if wanted.is_empty() && !member.uses_macros() {
        return Vec::new();
    }
    parts(workspace, target, &wanted)
}

fn parts(workspace: &Workspace, target: &Target, wanted: &[Wanted]) -> Vec<Declared> {
    let options = Options {
        stateful: true,
        ..Options::default()
    };
    let request = Request {
        machines: wanted,
        ..Request::new(&workspace.root, &options)
    };
    let planned = workspace.with_target(target, |it| krate::plan(it, &request));
    planned
        .machines
        .into_iter()
        .map(|(declared, _)| declared)
        .collect()
}

fn dependency(metadata: &Metadata, member: &Member, name: &str) -> Option<Dependency> {
    let node = metadata
        .resolve
        .as_ref()?
        .nodes
        .iter()
        .find(|node| node.id == member.package.id)?;
    let package = &metadata[&node.deps.iter().find(|it| it.name == name)?.pkg];
    let target = package
        .targets
        .iter()
        .find(|it| is_product(it) && !it.is_bin())?;
    let folder = PathBuf::from(package.manifest_path.parent()?);
    Some(Dependency {
        root: pathdiff::diff_paths(&target.src_path, &folder)?,
        folder,
        edition: edition(target),
    })
}
