//! Plans a crate's probes with what cargo's call and the earlier rounds tell.

use std::cell::LazyCell;
use std::path::Path;
use std::{env, fs};

use path_clean::clean;
use statecov_analysis::krate::with_crate;
use statecov_analysis::load::{Build, Host};
use statecov_analysis::parts::Wanted;
use statecov_instrument::krate::{self, Planned, Request};
use statecov_instrument::options::Options;

use super::CrateBuild;
use crate::probing::blame::Concessions;
use crate::probing::mirror::Twins;
use crate::probing::{Settings, exported, libraries};

impl CrateBuild<'_> {
    pub(super) fn plan(&self, concessions: &Concessions) -> Planned {
        let Settings {
            root,
            stateful,
            include_tests,
            include_assertions,
            ..
        } = self.settings.clone();
        let edition = self
            .plain
            .value("--edition")
            .and_then(|year| year.parse().ok())
            .unwrap_or(2015);
        let own = self
            .settings
            .machines
            .iter()
            .enumerate()
            .filter(|(_, it)| it.package_folder == self.package_folder);
        let machines: Vec<Wanted> = own
            .map(|(position, it)| Wanted {
                position,
                named: &it.named,
                declaration: &it.declaration,
            })
            .collect();
        // Cargo sets this variable only for integration tests and benchmarks.
        let is_test_target = env::var_os("CARGO_TARGET_TMPDIR")
            .is_some_and(|folder| Path::new(&folder).starts_with(&self.settings.build_folder))
            || self
                .settings
                .examples
                .contains(&(self.name.to_owned(), clean(root.join(&self.root))));
        let options = LazyCell::new(|| {
            self.plain
                .clone()
                .with(["--print=cfg"])
                .command()
                .output()
                .ok()
        });
        let is_set = |option: &str| {
            let printed = options.as_ref().filter(|it| it.status.success())?;
            Some(
                String::from_utf8_lossy(&printed.stdout)
                    .lines()
                    .any(|line| line == option),
            )
        };
        let host = Host {
            variable: &|name| {
                self.variables.borrow_mut().insert(name.to_owned());
                env::var(name).ok()
            },
            locate: &|path| {
                let is_ours = clean(path).starts_with(&root) || self.is_generated(path);
                pathdiff::diff_paths(path, &root).filter(|_| is_ours)
            },
            is_generated: &|path| self.is_generated(path),
            mirror: &|path| self.mirror.of(path),
            libraries: &|user, name| libraries::named(&self.plain, user, name),
        };
        let build = Build {
            host: Some(&host),
            name: self.name,
            root: &self.root,
            edition,
            is_test_target,
            hidden: &concessions.hidden,
            is_set: &is_set,
            read: &|path| fs::read_to_string(root.join(path)).ok(),
        };
        let request = Request {
            base: &root,
            machines: &machines,
            values: &self.settings.values,
            leads: &self.leads,
            judged: &concessions.judged,
            is_spared: &|source, name| exported::is_spared(self.settings, source, name),
            options: &Options {
                stateful,
                metrics: self.settings.metrics,
                include_tests,
                include_generated: self.settings.include_generated,
                include_assertions,
                keeps_journal: self.settings.test_modules.is_some(),
                always_links: self.settings.blocks.any(),
                with_history: self.settings.with_history.clone(),
                reads_twins: concessions.twins == Twins::Given,
            },
        };
        with_crate(&build, |it| krate::plan(it, &request))
    }
}
