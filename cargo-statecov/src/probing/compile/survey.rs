//! Has rustc only expand a crate, to learn which of the code that can have no probes the macros keep.
//!
//! It runs beside the compilation, in a mirror of its own.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::thread::{self, JoinHandle};
use std::{env, fs, io};

use statecov_instrument::krate::Planned;
use tracing::debug;

use super::calls::verdict;
use super::{CrateBuild, MIRROR, mirror_in};
use crate::probing::blame::{Attempt, Concessions};
use crate::probing::expander::ACTIVE_VARIABLE;
use crate::probing::invocation::Invocation;
use crate::probing::mirror::Mirror;
use crate::probing::settings::DATA_VARIABLE;
use crate::probing::{dep_info, diagnostic, stored};

/// As long as the other mirror's name, so that a path which is led here moves no byte after it.
const SURVEY: &str = "survey";
const _: () = assert!(SURVEY.len() == MIRROR.len());

/// One that has been started.
pub(super) struct Survey<'p> {
    attempts: Vec<Attempt<'p>>,
    mirror: Mirror,
    dep_info: PathBuf,
    compiler: JoinHandle<io::Result<Output>>,
}

impl CrateBuild<'_> {
    /// None if there is nothing to learn.
    pub(super) fn start_survey<'p>(
        &self,
        linked: &Invocation,
        planned: &'p Planned,
        concessions: &Concessions,
    ) -> io::Result<Option<Survey<'p>>> {
        let mut groups = planned.files.iter().flat_map(|it| &it.plan.groups);
        if !groups.any(|it| concessions.awaits_survey(it)) {
            return Ok(None);
        }
        let files = planned.files.iter();
        let attempts = Vec::from_iter(files.map(|it| Attempt::for_survey(it, concessions)));
        // An absolute path of an `include!` has been led to the other mirror.
        let [theirs, ours] = [MIRROR, SURVEY].map(|name| {
            let quoted = format!("{:?}", self.folder.path(name).to_string_lossy());
            quoted.trim_end_matches('"').to_owned()
        });
        let texts = Vec::from_iter(
            attempts
                .iter()
                .map(|it| it.probed.text.replace(&theirs, &ours)),
        );
        let mirror = mirror_in(
            self.folder.path(SURVEY),
            &self.working_folder,
            self.settings,
        );
        self.fill(
            &mirror,
            planned,
            texts.iter().map(String::as_str),
            concessions,
        )?;

        let dep_info = self.folder.path("survey.d");
        // It stays empty if rustc stops early.
        fs::write(&dep_info, "")?;
        let emit = format!("dep-info={}", dep_info.display());
        let mut command = self
            .checking(&self.in_mirror(linked, &mirror), &emit)
            .command();
        command
            .env(DATA_VARIABLE, "")
            .env(ACTIVE_VARIABLE, env::current_exe()?);
        Ok(Some(Survey {
            attempts,
            mirror,
            dep_info,
            compiler: thread::spawn(move || verdict(&mut command)),
        }))
    }

    /// False if it must be made again.
    pub(super) fn finish_survey(
        &self,
        survey: Survey,
        planned: &Planned,
        concessions: &mut Concessions,
    ) -> io::Result<bool> {
        let output = survey.compiler.join().expect("it only waits")?;
        let info = dep_info::take(&survey.dep_info, None, &stored::stamp(self.settings)?)?;
        let errors = diagnostic::errors(&output.stderr);
        debug!(?errors, "expanded with the probes that a macro may mind");
        // A file that the mirror lacks would hide what the macros do.
        if errors.iter().any(diagnostic::CompileError::may_lack_file)
            && self.learn_inputs(concessions)?
        {
            return Ok(false);
        }
        let find = |name: &str| {
            let original = survey.mirror.original(Path::new(name));
            self.position_of(
                planned,
                original
                    .as_deref()
                    .map_or(name, |it| it.to_str().unwrap_or(name)),
            )
        };
        concessions.note_survey(&info, &errors, &find, &survey.attempts);
        Ok(true)
    }
}
