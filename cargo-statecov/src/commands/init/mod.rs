//! `cargo statecov init`.

mod diagrams;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use cargo_metadata::Package;
use statecov_analysis::declaration::Declaration;
use statecov_analysis::discovery::Candidate;
use statecov_analysis::krate::with_crate;
use statecov_analysis::load::Build;
use statecov_analysis::parts::{Named, Wanted};
use statecov_model::show::counted;

use self::diagrams::Library;
use crate::config::FILE_NAME;
use crate::console;
use crate::driver::{self, Draft, toml_line};
use crate::error::{Error, Exit, OnFile, Result};
use crate::options::Locate;
use crate::workspace::{Member, Workspace};

const HEADING: &str = "\
# The state machines of this package, for `cargo statecov`. Delete any entry that is not one.
# `cargo statecov spec infer` draws what the tests did; name a diagram in `spec` to have it checked.
";

const TEMPLATE: &str = r#"
# Nothing here looked like a machine. Declare one like this:
# [[machine]]
# type = "module::Client"
# state = "self.state"
# spec = "client.mmd"
"#;

#[derive(clap::Args)]
pub struct Arguments {
    /// Look only in this package
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// Print the files instead of writing them
    #[arg(long)]
    dry_run: bool,
    /// Replace a statecov.toml that exists
    #[arg(long)]
    force: bool,
    /// Also draft a driver for each machine, for generated tests, and write the stubs that it needs
    #[arg(long, visible_alias = "stubs")]
    driver: bool,
    #[command(flatten)]
    locate: Locate,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::without_configs(&arguments.locate)?;
    let is_chosen =
        |member: &&Member| arguments.package.is_empty() || member.is_among(&arguments.package);
    let members: Vec<&Member> = workspace.members.iter().filter(is_chosen).collect();
    let Some(&first) = members.first() else {
        let error = Error::new(format!(
            "the workspace has no package `{}`",
            arguments.package.join("` or `")
        ));
        return Err(error.help("`cargo tree --workspace --depth 0` lists them"));
    };
    tracing::debug!("running rustc --print=cfg");
    let host = Command::from(workspace.cargo.plain.rustc())
        .arg("--print=cfg")
        .output()
        .cannot("run", "rustc")?;
    let host = String::from_utf8_lossy(&host.stdout);
    let mut found: Vec<_> = members
        .iter()
        .map(|&member| (member, search(member, &host)))
        .collect();
    found.retain(|(_, candidates)| !candidates.is_empty());
    let mut names = names(found.iter().flat_map(|(_, candidates)| candidates)).into_iter();
    if found.is_empty() {
        found.push((first, Vec::new()));
    }

    let is_taken = |member: &Member| {
        !arguments.force && !arguments.dry_run && member.folder.join(FILE_NAME).exists()
    };
    let only_taken = found.iter().all(|(member, _)| is_taken(member));
    let library = Library::of(&workspace.root);
    for (member, candidates) in &found {
        let path = member.folder.join(FILE_NAME);
        let shown = workspace.relative(&path);
        let driven = if arguments.driver {
            &candidates[..]
        } else {
            &[]
        };
        let (subjects, drivers) = drivers(&workspace, member, driven);
        let (mut text, mut drawn) = (HEADING.to_owned(), Vec::new());
        for (at, (candidate, name)) in candidates.iter().zip(&mut names).enumerate() {
            let diagram = library.find(&candidate.states, &member.folder);
            text += &entry(candidate, &name, diagram.as_deref());
            if let Some(Some(driver)) = drivers.get(at) {
                text += &format!("\n{}", driver.toml);
            }
            if let Some(diagram) = diagram.filter(|_| candidate.doubt.is_none()) {
                drawn.push(format!("{diagram}, which draws the states of `{name}`"));
            }
        }
        if candidates.is_empty() {
            text += TEMPLATE;
        }
        if only_taken {
            let help = "see what would be written with `--dry-run`, or replace it with `--force`";
            return Err(Error::new(format!("{shown} exists already")).help(help));
        } else if is_taken(member) {
            console::warn(format_args!("{shown} exists already, and is left as it is"));
        } else if arguments.dry_run {
            console::print(format_args!("# {shown}\n{text}\n"))?;
        } else {
            fs::write(&path, text).cannot("write", &path)?;
            if let Some(subject) = subjects.iter().find(|it| it.source.is_some()) {
                Draft::write_stubs(subject, drivers.iter().flatten())?;
            }
            let sure = candidates.iter().filter(|it| it.doubt.is_none()).count();
            let more = match candidates.len() - sure {
                0 => String::new(),
                doubted => format!(", and {doubted} more commented out"),
            };
            console::status(
                "Wrote",
                format_args!("{shown} with {}{more}", counted(sure, "machine")),
            );
            drawn.iter().for_each(|it| console::status("Found", it));
        }
    }
    Ok(Exit::Success)
}

/// Each candidate's code, and a driver for those that are surely machines and have a type.
fn drivers<'w>(
    workspace: &Workspace,
    member: &'w Member,
    candidates: &[Candidate],
) -> (Vec<driver::MachineUnderTest<'w>>, Vec<Option<Draft>>) {
    let named = |(at, it): (usize, &Candidate)| Declaration {
        name: Some(at.to_string()),
        ..it.declaration.clone()
    };
    let declarations: Vec<Declaration> = candidates.iter().enumerate().map(named).collect();
    let wanted = candidates.iter().zip(&declarations).enumerate();
    let wanted: Vec<Wanted> = wanted
        .map(|(position, (it, declaration))| Wanted {
            position,
            named: &it.named,
            declaration,
        })
        .collect();
    let subjects = driver::MachineUnderTest::of_wanted(workspace, member, &wanted);
    let draft = |(candidate, subject): (&Candidate, _)| {
        let is_driven = candidate.doubt.is_none() && matches!(candidate.named, Named::Types(_));
        is_driven
            .then(|| Draft::new(workspace, subject).ok())
            .flatten()
    };
    let drafts = candidates.iter().zip(&subjects).map(draft).collect();
    (subjects, drafts)
}

/// The features that a plain build of a package has, spelled as `cfg` options.
fn default_features(package: &Package) -> BTreeSet<String> {
    let (mut pending, mut options) = (vec!["default"], BTreeSet::new());
    while let Some(feature) = pending.pop() {
        if let Some(implied) = package.features.get(feature)
            && options.insert(format!("feature={feature:?}"))
        {
            pending.extend(implied.iter().map(String::as_str));
        }
    }
    options
}

/// The candidates in a package's library and programs. `host` has a line for each of rustc's own `cfg` options.
fn search(member: &Member, host: &str) -> Vec<Candidate> {
    let features = default_features(&member.package);
    let is_product = |target: &&cargo_metadata::Target| {
        let is_other = target.is_test()
            || target.is_bench()
            || target.is_example()
            || target.is_custom_build();
        !is_other && !target.is_proc_macro() && target.required_features.is_empty()
    };
    let mut found = Vec::new();
    for target in member.package.targets.iter().filter(is_product) {
        let root = target.src_path.as_std_path();
        let build = Build {
            name: &target.name,
            root: root.strip_prefix(&member.folder).unwrap_or(root),
            is_test_target: false,
            hidden: &BTreeSet::new(),
            host: None,
            edition: target.edition.as_str().parse().unwrap_or(2024),
            is_set: &|option| {
                Some(features.contains(option) || host.lines().any(|line| line == option))
            },
            read: &|path: &Path| fs::read_to_string(member.folder.join(path)).ok(),
        };
        found.extend(with_crate(&build, |it| it.candidates()));
    }
    // A program may take in the library's modules.
    let mut seen = BTreeSet::new();
    found.retain(|it| seen.insert((it.place.clone(), it.evidence.clone())));
    found.sort_by_key(|it| it.doubt.is_some());
    found
}

/// The key that names a candidate's code, and its value.
fn subject(candidate: &Candidate) -> (&'static str, &str) {
    match &candidate.named {
        Named::Types(paths) => ("type", &paths[0]),
        Named::Function(path) => ("function", path),
    }
}

/// For each candidate, the shortest name that no other has. Entries with one name would be one machine.
fn names<'a>(candidates: impl Iterator<Item = &'a Candidate> + Clone) -> Vec<String> {
    let is_main = |it: &Candidate| it.declaration.state.ends_with(".state");
    let mains = Vec::from_iter(candidates.clone().filter(|it| is_main(it)).map(subject));
    let choices = |candidate: &Candidate| {
        let segments: Vec<&str> = subject(candidate).1.split("::").collect();
        let mut choices: Vec<String> = (0..segments.len())
            .rev()
            .map(|at| segments[at..].join("_"))
            .collect();
        choices.push(
            candidate
                .declaration
                .state
                .replacen("self", &choices[0], 1)
                .replace(|it: char| !it.is_alphanumeric(), "_"),
        );
        // Of a type's several states, the one that is called so has the type's name.
        if !is_main(candidate) && mains.contains(&subject(candidate)) {
            choices.drain(..segments.len());
        }
        choices
    };
    let all: Vec<(bool, Vec<String>)> = candidates
        .map(|it| (it.doubt.is_some(), choices(it)))
        .collect();
    let name = |(at, (is_doubted, own)): (usize, &(bool, Vec<String>))| {
        // An entry that is commented out gives way to one that is not.
        let rivals = || all.iter().filter(|(other, _)| other <= is_doubted);
        let is_unique = |name: &&String| {
            rivals()
                .filter(|(_, choices)| choices.contains(name))
                .count()
                == 1
        };
        own.iter()
            .find(is_unique)
            .cloned()
            .unwrap_or_else(|| format!("{}_{}", own[0], at + 1))
    };
    all.iter().enumerate().map(name).collect()
}

/// One `[[machine]]`, which is commented out if there is a doubt.
fn entry(candidate: &Candidate, name: &str, diagram: Option<&str>) -> String {
    let Candidate {
        declaration,
        place,
        evidence,
        doubt,
        ..
    } = candidate;
    let (kind, path) = subject(candidate);
    let mut lines = vec![
        "[[machine]]".to_owned(),
        toml_line("name", name),
        toml_line(kind, path),
        toml_line("state", &*declaration.state),
    ];
    if let Some(event) = declaration.event.as_deref() {
        lines.push(toml_line("event", event));
    }
    if !declaration.transient.is_empty() {
        lines.push(toml_line("transient", declaration.transient.clone()));
    }
    lines.push(match diagram {
        Some(found) => toml_line("spec", found),
        None => format!(
            "# {}",
            toml_line("spec", format!("{}.mmd", name.to_lowercase()))
        ),
    });
    let mark = if doubt.is_some() { "# " } else { "" };
    let doubt = doubt
        .map(|doubt| format!("# It is left out, since {doubt}.\n"))
        .unwrap_or_default();
    let keys: String = lines.iter().map(|line| format!("{mark}{line}\n")).collect();
    format!("\n# {}: {evidence}.\n{doubt}{keys}", place.escape_debug())
}
