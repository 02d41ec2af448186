//! What goes into a crate's mirror, and how rustc is led there.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use path_clean::clean;
use statecov_instrument::krate::Planned;

use super::CrateBuild;
use crate::probing::blame::Concessions;
use crate::probing::invocation::Invocation;
use crate::probing::mirror::{self, Contents, Mirror};

impl CrateBuild<'_> {
    /// The call for the copy of the crate in a mirror.
    pub(super) fn in_mirror(&self, linked: &Invocation, mirror: &Mirror) -> Invocation {
        let remappings = mirror.remappings(self.plain.values("--remap-path-prefix"));
        let probed = linked.clone().with(remappings);
        match self.plain.root() {
            Some(root) => probed.with_root(&mirror.of(root)),
            None => probed,
        }
    }

    /// Fills a mirror with these texts of the planned files, and with what else the crate reads.
    pub(super) fn fill<'t>(
        &self,
        mirror: &Mirror,
        planned: &Planned,
        texts: impl Iterator<Item = &'t str>,
        concessions: &Concessions,
    ) -> io::Result<BTreeMap<PathBuf, &'t str>> {
        let root = &self.settings.root;
        let paths = planned.files.iter().map(|it| clean(root.join(&it.path)));
        let files = paths.zip(texts).collect();
        let routes = planned.routes.iter().chain(&planned.data_files);
        let mut routes: Vec<PathBuf> = routes.map(|it| root.join(it)).collect();
        let inputs = concessions.inputs.iter();
        routes.extend(inputs.map(|it| self.working_folder.join(it)));
        if concessions.needs_package {
            routes.extend(mirror::small_files(&self.package_folder, usize::MAX));
        }
        let contents = Contents {
            probed: &files,
            routes: &routes,
            twins: concessions.twins,
        };
        mirror.make(&self.working_folder, &contents).map(|()| files)
    }

    /// Has the next mirror hold all that the original reads. False if this one does.
    pub(super) fn learn_inputs(&self, concessions: &mut Concessions) -> io::Result<bool> {
        let inputs = self.original()?.inputs.iter();
        let lacking = inputs.filter(|it| it.is_file() && !self.mirror.of(it).exists());
        let known = concessions.inputs.len();
        concessions.inputs.extend(lacking.cloned());
        Ok(concessions.inputs.len() > known)
    }
}
