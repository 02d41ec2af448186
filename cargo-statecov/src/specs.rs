//! The one place that turns a machine's `spec` into a model.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use statecov_coverage::requirements::Requirements;
use statecov_coverage::{Coverage, Run};
use statecov_coverage::{Options, Spec};
use statecov_diagrams::read_one;
use statecov_model::data::{self, Declarations};
use statecov_model::settings::MAX_BYTES;
use statecov_model::{Code, Loader, Model, Overlay, name};

use crate::error::{Error, Result};
use crate::workspace::Workspace;

/// Reads a diagram's file, or enough of it to know that it is too large.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads the specs that statecov.toml names, so that an error in one need not wait for the build.
pub fn check_configured(workspace: &Workspace) -> Result<()> {
    let loaded = workspace.machines().map(|machine| match machine.named {
        Some(_) => load_any(workspace, &machine.name, None),
        None => load(workspace, &machine.name, None),
    });
    Error::check_all(
        loaded
            .filter_map(Result::err)
            .chain(requirements(workspace).err()),
    )
}

/// The spec of each machine of a run that has one, checked against what its code declares.
pub fn of_run(workspace: &Workspace, run: &Run) -> Result<BTreeMap<String, Spec>> {
    let mut specs = BTreeMap::new();
    let mut errors = Vec::new();
    for (name, machine) in run.machines() {
        // A run remembers the statecov.toml of its build, which may have changed since.
        let in_code = machine.parts.iter().any(|part| {
            part.declared.configured.is_none() && part.declared.declaration.spec.is_some()
        });
        let declared = machine
            .spec()
            .filter(|_| in_code || workspace.entries(name).next().is_none());
        match load_any(workspace, name, declared) {
            Ok(Some(spec)) => {
                errors.extend(validate(&spec, &machine.code_for(Some(&spec))).err());
                if !machine.suits(&spec) {
                    let message = format!(
                        "the spec of `{name}` has changed, and the run kept only the values that the old one needed"
                    );
                    errors.push(Error::new(message).help("run the tests again"));
                }
                specs.insert(name.clone(), spec);
            }
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
        for entry in workspace
            .entries(name)
            .filter(|_| !specs.get(name).is_some_and(Spec::is_drawn))
        {
            let mut overlay = Overlay::default();
            entry.add_to(&mut overlay);
            if errors.is_empty()
                && (overlay != Overlay::default() || !entry.keys.aspects.is_empty())
            {
                let message =
                    format!("machine `{name}` has settings for a diagram, and no diagram");
                errors.push(entry.error(message).help("add `spec = \"FILE\"`"));
            }
        }
    }
    Error::check_all(errors).map(|()| specs)
}

/// Refuses all in a spec that does not fit the code.
pub fn validate(spec: &Spec, code: &Code) -> Result<()> {
    let mut errors = spec.data.validate(code);
    if spec.is_drawn() {
        errors.splice(
            ..0,
            statecov_model::validate(&spec.model, &spec.overlay, code),
        );
    }
    Error::check_all(errors)
}

/// A machine's spec: the one in statecov.toml, or else the one that the code `declared`, from the root.
pub fn load(workspace: &Workspace, name: &str, declared: Option<String>) -> Result<Option<Spec>> {
    let mut configured = None;
    let mut overlay = Overlay::default();
    let mut declarations = None;
    for entry in workspace.entries(name) {
        if let Some(spec) = &entry.keys.spec {
            let path = workspace.relative(&entry.folder.join(spec.get_ref()));
            let (first, _) = configured.get_or_insert((path.clone(), entry.file.place(spec)));
            if *first != path {
                return Err(entry
                    .error(format!("machine `{name}` has another `spec` already"))
                    .help(
                        "entries with the same name are one machine; give this one its own `name`",
                    ));
            }
        }
        entry.add_to(&mut overlay);
        if let Some(data) = entry.data()
            && declarations.replace(data).is_some()
        {
            return Err(entry
                .error(format!(
                    "another entry already has data or aspects for machine `{name}`"
                ))
                .help("put them all in one `[[machine]]`"));
        }
    }
    let loader = &loader(workspace);
    let model = match (configured, declared) {
        (Some((path, place)), _) => {
            read_one(&path, loader).map_err(|error| error.named_at(place))?
        }
        (None, Some(path)) => read_one(&path, loader)?,
        (None, None) => return Ok(None),
    };
    weave(model, overlay, &declarations.unwrap_or_default(), loader).map(Some)
}

/// The same, or else one with no states for a machine that has only variables, contracts or objects.
pub fn load_any(
    workspace: &Workspace,
    name: &str,
    declared: Option<String>,
) -> Result<Option<Spec>> {
    if let Some(spec) = load(workspace, name, declared)? {
        return Ok(Some(spec));
    }
    let mut with_data = workspace
        .entries(name)
        .filter_map(|it| Some((it, it.data()?)));
    let Some((entry, data)) = with_data.find(|(_, data)| data.aspects.is_empty()) else {
        return Ok(None);
    };
    let model = Model::new(name, entry.place.clone());
    weave(model, Overlay::default(), &data, &loader(workspace)).map(Some)
}

/// The spec that is only a diagram, whose path is from the current folder.
pub fn of_diagram(path: &str) -> Result<Spec> {
    weave(
        read_one(path, &read_file)?,
        Overlay::default(),
        &Declarations::default(),
        &read_file,
    )
}

fn weave(
    model: Model,
    overlay: Overlay,
    declarations: &Declarations,
    loader: Loader,
) -> Result<Spec> {
    let data::Spec {
        model,
        data,
        aspects,
    } = data::Spec::load(model, &overlay, declarations, loader)?;
    Ok(Spec {
        model,
        overlay,
        data,
        aspects,
    })
}

/// The requirements that the statecov.toml files name.
pub fn requirements(workspace: &Workspace) -> Result<Requirements> {
    let configs = workspace
        .configs
        .iter()
        .filter_map(|config| Some((&config.file, config.keys.requirements.as_ref()?)));
    let requirements = Requirements::load(configs, &loader(workspace))?;
    let has_plant = workspace.machines().any(|it| it.keys.plant.is_some());
    Ok(if has_plant {
        requirements
    } else {
        requirements.without_signals()
    })
}

/// Refuses the links of requirements that name nothing in a build.
pub fn check_links(workspace: &Workspace, run: &Run, specs: BTreeMap<String, Spec>) -> Result<()> {
    let requirements = requirements(workspace)?;
    // A build of some of the packages lacks machines that the links may be about.
    let is_whole = workspace
        .members
        .iter()
        .all(|it| !it.uses_macros() || it.is_in(run))
        && workspace
            .machines()
            .all(|it| run.machines().contains_key(&it.name));
    if requirements.list().is_empty() || !is_whole {
        return Ok(());
    }
    let coverage = Coverage::new(run.clone(), specs, &Options::default()).map_err(Error::new)?;
    Error::check_all(requirements.faults(&coverage))
}

/// Reads files by their paths from the root.
pub fn loader(workspace: &Workspace) -> impl Fn(&Path) -> io::Result<Vec<u8>> {
    |path| read_file(&workspace.root.join(path))
}

/// The cure where no machine has a spec.
pub const NO_SPEC: &str = "name a diagram's file, or give a machine a `spec`";

/// Keeps the machine that is wanted, or all of them. `kind` says what they are, as in "with a spec".
pub fn narrow<T>(
    wanted: Option<&str>,
    machines: &mut Vec<T>,
    name_of: fn(&T) -> &str,
    kind: &str,
    cure: &str,
) -> Result<()> {
    if machines.is_empty() {
        return Err(Error::new(format!("there is no machine {kind}")).help(cure));
    }
    let Some(wanted) = wanted else { return Ok(()) };
    let help = name_one_of(machines, name_of);
    machines.retain(|machine| name::same(wanted, name_of(machine)));
    if machines.is_empty() {
        return Err(Error::new(format!("there is no machine `{wanted}` {kind}")).help(help));
    }
    Ok(())
}

/// The cure that lists machines to choose from.
pub fn name_one_of<T>(machines: &[T], name_of: fn(&T) -> &str) -> String {
    let names: Vec<&str> = machines.iter().map(name_of).collect();
    format!("name one of `{}` with `--machine`", names.join("`, `"))
}
