//! All that bears on a test's result and is in no file that git knows.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::tree::{Checkout, Content};
use crate::error::Result;
use crate::measure::Job;
use crate::measure::built::Built;
use crate::probing::{COMMAND_VARIABLE, digest};
use crate::workspace::Workspace;

/// The starts of the variables that test libraries read.
const READ_BY_LIBRARIES: [&str; 4] = ["RUST_", "PROPTEST_", "QUICKCHECK_", "INSTA_"];

/// A digest of each thing, under the words that name it in a message.
pub type Surroundings = BTreeMap<String, String>;

pub fn of(
    workspace: &Workspace,
    job: &Job,
    built: &Built,
    checkout: &Checkout,
    sources: &[(PathBuf, String)],
) -> Result<Surroundings> {
    let mut things: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut add = |thing: String, digest: String| things.entry(thing).or_default().push(digest);

    let variables = built.setup.variables.iter();
    let lasting = Vec::from_iter(variables.filter(|it| it.0 != COMMAND_VARIABLE));
    add("statecov or one of its settings".into(), digest(&lasting));
    let arguments = (job.words.trailing(), job.words.has(&["--doc"]));
    add("the tests' arguments".into(), digest(&arguments));

    let is_member =
        |id: &cargo_metadata::PackageId| workspace.members.iter().any(|it| it.package.id == *id);
    for artifact in &built.products.artifacts {
        // The names of the files have a hash of the compiler, the flags and the features.
        let time = |file| fs::metadata(file).and_then(|it| it.modified()).ok();
        let files = artifact.filenames.iter();
        let times = files.filter(|_| !is_member(&artifact.package_id)).map(time);
        let build = (
            &artifact.filenames,
            &artifact.features,
            Vec::from_iter(times),
        );
        add(
            format!("the build of `{}`", artifact.target.name),
            digest(&build),
        );
    }
    for script in &built.products.scripts {
        if is_member(&script.package_id) {
            let output = (
                &script.cfgs,
                &script.env,
                Content::read(script.out_dir.as_ref()),
            );
            add("what a build script makes".into(), digest(&output));
        }
    }

    // Only what the sources name is taken, since the rest differs from one shell to the next.
    let quoted = sources.iter().flat_map(|it| it.1.split('"'));
    let named: HashSet<&str> = quoted.flat_map(|it| it.split('/')).collect();
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        let is_read = READ_BY_LIBRARIES.iter().any(|it| name.starts_with(it));
        if is_read || (named.contains(&*name) && name != "_") {
            add(format!("the variable {name}"), digest(&value));
        }
    }
    let is_named = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        named.contains(&*name)
            || name == "statecov.toml"
            || built.source_folders().any(|it| path.starts_with(it))
    };
    for path in checkout.ignored()?.iter().filter(|it| is_named(it)) {
        add(workspace.relative(path), digest(&Content::read(path)));
    }

    let in_any_order = |(thing, mut digests): (String, Vec<String>)| {
        digests.sort();
        (thing, digest(&digests))
    };
    Ok(things.into_iter().map(in_any_order).collect())
}
