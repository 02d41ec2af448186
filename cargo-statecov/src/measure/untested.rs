//! The libraries and programs that cargo builds for no test, though nothing has taken them out of the totals.

use std::ffi::OsString;

use cargo_metadata::Target;
use statecov_instrument::krate::{self, Request};
use statecov_instrument::options::Options;
use statecov_instrument::unit::Unit;

use super::{Job, Tool};
use crate::options::CargoWords;
use crate::probing::{self, Products, Settings};
use crate::workspace::{Member, Workspace};

/// The flags by which the user picks targets. `--all-targets` leaves none out.
const PICKING: &[&str] = &[
    "--bench",
    "--benches",
    "--bin",
    "--bins",
    "--doc",
    "--example",
    "--examples",
    "--lib",
    "--test",
    "--tests",
];

/// The flags of `cargo test` that `cargo build` lacks, or that [`arguments`] sets itself.
const NOT_FOR_BUILD: &[&str] = &[
    "--all-targets",
    "--exclude",
    "--no-fail-fast",
    "--no-run",
    "--timings",
];

/// One such target.
pub(super) struct Untested<'w> {
    member: &'w Member,
    target: &'w Target,
    /// Whether `--exclude-from-test` names its package.
    is_excluded: bool,
}

/// Those that are not among the `products` of a job's build, which cargo made with these `arguments`.
pub(super) fn find<'w>(
    workspace: &'w Workspace,
    job: &Job,
    arguments: &[OsString],
    products: &Products,
) -> Vec<Untested<'w>> {
    let words = CargoWords::new(arguments);
    let runs_own_tests = job.tool != Tool::Run && job.probes.test_modules.is_none();
    if !runs_own_tests {
        return Vec::new();
    }
    let named = words.values(&["-p", "--package"]);
    let excluded = words.values(&["--exclude"]);
    let mut found = Vec::new();
    for member in &workspace.members {
        let is_chosen = words.has(&["--workspace", "--all"]) || member.is_chosen_by(&named);
        if !is_chosen || member.is_among(&job.unprobed) {
            continue;
        }
        for target in &member.package.targets {
            let is_test_code = target.is_test() || target.is_bench() || target.is_example();
            let untested = Untested {
                member,
                target,
                is_excluded: member.is_among(&excluded),
            };
            let is_missed = if untested.is_excluded {
                is_picked(target, &words)
            } else {
                // Only its `required-features` keep cargo from building a target that is picked or tested.
                !words.has(PICKING) && !target.test
            };
            let is_product = !is_test_code && !target.is_custom_build();
            if is_product && is_missed && !untested.is_among(products) {
                found.push(untested);
            }
        }
    }
    found.sort_by_key(|it| (it.needs_features(), it.is_excluded));
    found
}

/// Whether the flags that pick targets take in a library or a program.
fn is_picked(target: &Target, words: &CargoWords) -> bool {
    let of_its_kind: &[&str] = if target.is_bin() {
        &["--bins"]
    } else {
        &["--lib", "--doc"]
    };
    !words.has(PICKING) || words.has(of_its_kind) || (target.test && words.has(&["--tests"]))
}

/// The arguments of a cargo that builds these targets as the one with `for_tests` would have.
pub(super) fn arguments(for_tests: &[OsString], batch: &[Untested]) -> Vec<OsString> {
    let given = CargoWords::new(for_tests);
    let is_kept = |flag: &str| {
        flag.starts_with('-') && !NOT_FOR_BUILD.contains(&flag) && !PICKING.contains(&flag)
    };
    let mut words = CargoWords::new(given.select(is_kept));
    let is_wanted = |spec: &String| {
        let spec = std::slice::from_ref(spec);
        batch.iter().any(|it| it.member.is_among(spec))
    };
    let excluded = given.values(&["--exclude"]);
    words.add_values("--exclude", excluded.iter().filter(|it| !is_wanted(it)));
    let has_profile = given.has(&["--profile", "--release", "-r"]);
    words.add_if(!has_profile, "--profile=test");
    // These are built already. With them the features are those of the tests, and so no dependency is built twice.
    words.add_if(!batch.iter().any(|it| it.is_excluded), "--tests");
    words.add_if(batch.iter().any(|it| !it.target.is_bin()), "--lib");
    let programs = batch.iter().filter(|it| it.target.is_bin());
    words.add_values("--bin", programs.map(|it| &it.target.name));
    let mut arguments = vec!["build".into(), "--keep-going".into()];
    arguments.extend(words.select(|_| true));
    arguments
}

impl Untested<'_> {
    /// Such as ``program `server` ``.
    pub fn name(&self) -> String {
        let kind = if self.target.is_bin() {
            "program"
        } else {
            "library"
        };
        format!("{kind} `{}`", self.target.name)
    }

    /// Whether it has `required-features`. Cargo tells that one is off by refusing the whole call.
    pub fn needs_features(&self) -> bool {
        !self.target.required_features.is_empty()
    }

    /// Whether one call of cargo can build both.
    pub fn goes_with(&self, other: &Self) -> bool {
        !self.needs_features() && !other.needs_features() && self.is_excluded == other.is_excluded
    }

    pub fn is_among(&self, products: &Products) -> bool {
        products.has(&self.member.package.id, self.target)
    }

    /// Its code as the source alone shows it, for when it does not build.
    pub fn unit(&self, workspace: &Workspace, settings: &Settings) -> Unit {
        let options = Options {
            metrics: settings.metrics,
            include_assertions: settings.include_assertions,
            ..Options::default()
        };
        let request = Request::new(&workspace.root, &options);
        let planned = workspace.with_target(self.target, |it| krate::plan(it, &request));
        let mut unit = Unit {
            package: self.member.package.name.to_string(),
            ..Unit::default()
        };
        let paths = planned.files.iter().map(|it| it.path.clone().into());
        probing::fill_uncovered(&mut unit, &planned, &paths.collect());
        unit.files.extend(planned.unprobed);
        unit
    }
}
